"""Finished runs, and the statistics drawn from them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ransac_explorer.core.arrays import Floats

Measurement = dict[str, Any]
Key = tuple[str, ...]
ERROR = "error"
SPREAD_CAPTION = "Means; bars hold the middle 80% of the runs."
_Z_95 = 1.959964


def key_of(record: Measurement, columns: Sequence[str]) -> Key:
    """Values as text, so that a record is the same one after a trip through a file."""
    return tuple(str(record[column]) for column in columns)


@dataclass(frozen=True, eq=False)
class Summary:
    """One measure at each of several levels; NaN where no run has given it."""

    mean: Floats
    deviation: Floats
    median: Floats
    low: Floats  # 10th percentile
    high: Floats  # 90th
    count: Floats


class Results:
    """Records, one for each finished task. A failed run has an `error` and no measures."""

    def __init__(self, records: Iterable[Measurement] = ()) -> None:
        self._records = list(records)
        self._groups: dict[tuple[str, ...], dict[Key, list[Measurement]]] = {}

    def __len__(self) -> int:
        return len(self._records)

    def __iter__(self) -> Iterator[Measurement]:
        return iter(self._records)

    def where(self, **labels: Any) -> "Results":
        """The records with these labels."""
        columns = tuple(labels)
        if columns not in self._groups:
            self._groups[columns] = defaultdict(list)
            for record in self._records:
                self._groups[columns][key_of(record, columns)].append(record)
        return Results(self._groups[columns].get(key_of(labels, columns), ()))

    @property
    def failures(self) -> list[Measurement]:
        return [record for record in self._records if record.get(ERROR)]

    def values(self, measure: str) -> Floats:
        """The measure, from the runs that gave it."""
        values = np.array([record.get(measure) for record in self._records], dtype=float)
        return values[~np.isnan(values)]

    def mean(self, measure: str) -> float:
        values = self.values(measure)
        return float(values.mean()) if len(values) else np.nan

    def summary(self, measure: str, by: str, levels: Sequence[Any]) -> Summary:
        """The measure at each of the `levels` of the column `by`."""
        table = np.full((6, len(levels)), np.nan)
        for index, level in enumerate(levels):
            values = np.sort(self.where(**{by: level}).values(measure))
            if count := len(values):
                # np.interp, since np.quantile would be most of the cost of a live redraw.
                quantiles = np.interp(np.array([0.5, 0.1, 0.9]) * (count - 1), np.arange(count), values)
                deviation = values.std(ddof=1) if count > 1 else np.nan
                table[:, index] = values.mean(), deviation, *quantiles, count
        return Summary(*table)


def wilson_interval(rate: Floats, count: Floats) -> tuple[Floats, Floats]:
    """The 95% interval of a rate seen in `count` runs. Unlike ± 2 errors, it has width at 0 and 1."""
    pull = _Z_95**2 / count
    middle = (rate + pull / 2) / (1 + pull)
    half = np.sqrt(pull * (rate * (1 - rate) + pull / 4)) / (1 + pull)
    return np.clip(middle - half, 0, 1), np.clip(middle + half, 0, 1)
