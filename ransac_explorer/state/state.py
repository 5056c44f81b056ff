"""Everything that decides what a view shows: a source of data, hand edits and settings."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints, Mask
from ransac_explorer.core.problem import Problem
from ransac_explorer.state.edits import Edits
from ransac_explorer.tables.selection import Selected, Selection, select
from ransac_explorer.tables.table import Table

THINNED_ROWS = 2000


class Source(Protocol):
    """A generator's recipe or a table. Its sample has a `problem`, and may have `rows` (their ids),
    `truth(inputs)` and an `outlier_mask`.
    """

    @property
    def title(self) -> str: ...

    def sample(self) -> Any: ...


@dataclass(frozen=True, eq=False)
class TableSource:
    """The user's own data. A row's id is its index in the table."""

    table: Table
    selection: Selection
    name: str = ""

    @property
    def title(self) -> str:
        return self.name or (self.table.source.name if self.table.source else "Your data")

    def has_columns_of(self, table: Table) -> bool:
        """Whether the two tables have the same names and kinds of column, in any order."""
        own, other = ({(column.name, column.kind) for column in one.columns} for one in (self.table, table))
        return own == other

    def sample(self) -> Selected:
        return select(self.table, self.selection)


@dataclass(frozen=True)
class Blank:
    """No rows at all, to draw on. It is its own sample."""

    title = "Draw your own"

    @property
    def problem(self) -> Problem:
        return Problem.from_arrays(np.empty((0, 1)), np.empty(0))

    def sample(self) -> "Blank":
        return self


@dataclass(frozen=True, eq=False)
class State:
    """`both` asks for the other consensus method beside the one in `settings`."""

    source: Any
    settings: Any
    edits: Edits = field(default_factory=Edits)
    both: bool = False

    def rows(self) -> "Rows":
        return Rows.of(self.source.sample(), self.edits)

    def same_as(self, other: "State") -> bool:
        """Whether nothing was changed between the two, or was changed back."""
        mine, theirs = self.source, other.source
        if isinstance(mine, TableSource) and isinstance(theirs, TableSource):
            mine, theirs = (mine.table, mine.selection), (theirs.table, theirs.selection)
        same_edits = self.edits is other.edits or not (self.edits or other.edits)
        # Types count: a minimum support of 1 is one trial, and of 1.0 is all of them.
        same_settings = repr(self.settings) == repr(other.settings) and self.both == other.both
        return bool(mine == theirs and same_edits and same_settings)


@dataclass(frozen=True, eq=False)
class Rows:
    """The problem that is fitted, edits applied. `ids` names each of its rows, as `Edits` does.

    `origin` is each row's index in `sample.problem`, or -1 for a point drawn by hand.
    """

    problem: Problem
    ids: Ints
    origin: Ints
    sample: Any

    @classmethod
    def of(cls, sample: Any, edits: Edits) -> "Rows":
        ids = getattr(sample, "rows", None)
        ids = np.arange(sample.problem.n_rows) if ids is None else ids
        return cls(*edits.apply(sample.problem, ids), sample)

    @property
    def truth(self) -> Callable[[Floats], Floats] | None:
        """The true function of generated data."""
        return getattr(self.sample, "truth", None)

    @property
    def true_outliers(self) -> Mask | None:
        """The rows that the generator spoiled."""
        mask = getattr(self.sample, "outlier_mask", None)
        return None if mask is None else mask[self.origin] & (self.origin >= 0)

    def find(self, ids: Ints) -> Ints:
        """The indices of those of `ids` that are here, in the order given if they are few."""
        found = np.flatnonzero(np.isin(self.ids, ids)) if len(ids) else np.empty(0, np.int64)
        if len(ids) <= 16:
            order = ids.tolist()
            found = np.array(sorted(found, key=lambda row: order.index(self.ids[row])), np.int64)
        return found

    def name(self, row: int) -> str:
        """For example "row 12 (line 15)"."""
        number = int(self.ids[row])
        if number < 0:
            return f"drawn point {-number}"
        table = getattr(self.sample, "table", None)
        line = f" (line {table.lines[number]:,})" if table is not None and table.source else ""
        return f"row {number + 1:,}{line}"

    @cached_property
    def thinned(self) -> "Rows":
        """A sample that is quick to fit, the same one every time."""
        count = min(THINNED_ROWS, len(self.ids))
        chosen = np.sort(np.random.default_rng(0).choice(len(self.ids), count, replace=False, shuffle=False))
        return replace(
            self, problem=self.problem.take(chosen), ids=self.ids[chosen], origin=self.origin[chosen]
        )


class RowsCache:
    """The latest state's rows, so that a change of settings samples nothing again. Any thread may ask."""

    def __init__(self) -> None:
        self._latest: tuple[Any, Edits, Rows] | None = None

    def of(self, state: State) -> Rows:
        source, edits, rows = self._latest or (None, None, None)
        if rows is None or source is not state.source:
            rows = state.rows()
        elif edits is not state.edits:
            rows = Rows.of(rows.sample, state.edits)
        self._latest = state.source, state.edits, rows
        return rows
