"""What a study is."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ransac_explorer.core.run import Run
from ransac_explorer.study.charts import Chart, Table
from ransac_explorer.study.results import Key, Measurement, Results, key_of


@dataclass(frozen=True, eq=False)
class Task:
    """One run. `labels` holds the study's key columns, and `work(run)` returns its measures.

    `work` must pickle, for a cluster, and depend on nothing but its own arguments.
    """

    labels: Measurement
    work: Callable[[Run], Measurement]


class Study(ABC):
    """A list of tasks, and how to present any part of their results.

    `results.csv` has the columns `keys`, then `measures`, then `error`.
    """

    name: str
    title: str
    about: str  # plain text: what is run and how it is scored
    keys: tuple[str, ...]
    measures: tuple[str, ...]
    runs: int
    n_inputs = 1  # of its data, the most; some rivals take only one
    offered: Mapping[str, Any] = {}  # what `Options.methods` may name; each has a `label`
    methods: Sequence[Any] = ()  # those of them that are run
    exclusive = False  # tasks time this machine, so they run here and one at a time

    @abstractmethod
    def identity(self) -> dict[str, Any]:
        """As JSON values, all that decides a task's result besides its labels.

        Stored results are reused only under an equal identity. So leave out the number of runs and the
        choice of methods: adding more of either then keeps what is finished.
        """

    @abstractmethod
    def tasks(self) -> Iterator[Task]:
        """Every task, with the first run of each case first, so that a rough picture comes early."""

    @abstractmethod
    def charts(self, results: Results) -> dict[str, Chart]:
        """The charts by file name, the main one first. Called often, on partial or empty results."""

    @abstractmethod
    def tables(self, results: Results) -> list[Table]:
        """The tables, the main one first. Called often, on partial or empty results."""

    def illustrations(self, run: Run) -> dict[str, Chart]:
        """Charts that need fits of their own, made once."""
        return {}

    def key(self, record: Measurement) -> Key:
        return key_of(record, self.keys)
