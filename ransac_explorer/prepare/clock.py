"""Which input, if any, orders the rows as time does."""

from dataclasses import dataclass

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints
from ransac_explorer.core.problem import Problem
from ransac_explorer.prepare.survey import Survey

FEWEST_TIMES = 24  # fewer show neither a cycle nor a run
_DISTINCT = 0.9  # share of distinct times: with more ties, neighbours are replicates and have no order
_ON_GRID = 0.6  # the share of the gaps that equal the usual one when a logger wrote the rows


@dataclass(frozen=True, eq=False)
class Clock:
    """The `rows` in the order of one `feature`, with their `times` and the usual `step` in its scaled units.

    It is `regular` if the rows lie on a grid, and `strict` if hardly any two share a time.
    """

    feature: int
    rows: Ints
    times: Floats
    step: float
    regular: bool
    strict: bool

    @property
    def span(self) -> float:
        return float(self.times[-1] - self.times[0])


class Clocks:
    """The features that might be the time of some `rows`, which are in the order of the first input."""

    def __init__(self, problem: Problem, survey: Survey, rows: Ints) -> None:
        self._problem, self._survey, self._rows = problem, survey, rows
        self._dated = [problem.variables[source].kind == "date" for source in survey.straight.sources]
        self._ranked = sorted(
            range(len(self._dated)), key=lambda feature: (not self._dated[feature], -survey.n_levels[feature])
        )

    def evident(self, n_surveyed: int) -> Clock | None:
        for feature in self._ranked:
            n_levels, dated = self._survey.n_levels[feature], self._dated[feature]
            ordered = 2 * n_levels > n_surveyed and not self._survey.domain.encoding.knees[feature]
            worth_a_look = n_levels >= FEWEST_TIMES and (dated or ordered)
            if worth_a_look and (clock := self._along(feature, trusted=dated)):
                return clock
        return None

    def likeliest(self) -> Clock | None:
        return self._along(self._ranked[0], trusted=True)

    def _along(self, feature: int, trusted: bool) -> Clock | None:
        """Unless `trusted`, the values must be distinct and, if there are other inputs, evenly spaced."""
        encoding, alone = self._survey.straight, len(self._ranked) == 1
        values = self._problem.inputs[:, encoding.sources[feature]]
        # A plain sort spares putting the values in the order of the rows first, which would be slower.
        ordered = values[self._rows] if alone or len(self._rows) < len(values) else values
        ordered = (ordered if alone else np.sort(ordered)).clip(-1e300, 1e300)
        times = (ordered - encoding.centres[feature]) / encoding.scales[feature]
        gaps = np.diff(times)
        apart = gaps[gaps > 0]
        if len(apart) < 3:
            return None
        some = apart[:: len(apart) // 5000 + 1]
        usual = float(np.partition(some, len(some) // 2)[len(some) // 2])
        # Times that were written with few digits are a little off their grid.
        on_grid = abs(apart - usual) < 0.1 * usual
        regular = bool(np.count_nonzero(on_grid) >= _ON_GRID * len(apart))
        strict = len(apart) >= _DISTINCT * len(gaps)
        if not (trusted or (strict and (alone or regular))):
            return None
        rows = self._rows if alone else self._rows[values[self._rows].argsort(kind="stable")]
        return Clock(
            feature, rows, times, float(apart[on_grid].mean()) if regular else usual, regular, strict
        )
