"""One cycle of a series: a penalised spline in the phase, so that its shape may be smooth or sharp."""

from dataclasses import dataclass, replace

import numpy as np

from ransac_explorer.core.arrays import Floats, require_shape
from ransac_explorer.core.kernel import kernel
from ransac_explorer.core.records import ArrayRecord, Record
from ransac_explorer.models import spline_kernels as kernels
from ransac_explorer.models.spline import EVEN

_TURNS = 3  # the shape is fitted over so many turns, and the middle one is kept: its ends then meet
_BINS = 4  # per knot interval; the rows in a bin of the phase are pooled
_FIRST_DOF = 24.0  # flexible, since a stiff start would take a sharp shape's corners for faults
_ROWS_A_DOF = 4.0  # with enough rows, it starts more flexible still
# The order of the penalised differences, the degrees of freedom over which their stiffness is pooled, and the
# passes that learn it.
_SHARP, _SMOOTH = (2, 0.7, 3), (3, EVEN, 5)
_DISPUTED = 4.0  # standard errors of disagreement, from which a round period is also tried as a free one
_LARGEST_SLIP = 0.05  # turns, by which one step of the period may shift the phase at the series' ends


@dataclass(frozen=True, eq=False)
class Cycle:
    """`period` is in the scaled input's units. `slip` is its distance from the best one, in standard errors.

    Phases count from the `origin`, which is a row's time: a spline through rows between its knots would ring.
    """

    period: float
    origin: float
    coefficients: Floats
    covariance: Floats
    stiffness: Floats
    dof: float = 0.0
    complexity: float = 0.0
    slip: float = 0.0

    def __post_init__(self) -> None:
        require_shape(self.coefficients, (max(len(self.coefficients), 4),))
        require_shape(self.covariance, (len(self.coefficients), 4))

    @classmethod
    def flat(cls, period: float, origin: float, n_knots: int) -> "Cycle":
        return cls(period, origin, np.zeros(n_knots + 3), np.zeros((n_knots + 3, 4)), np.empty(0))

    @property
    def n_knots(self) -> int:
        return len(self.coefficients) - 3

    @property
    def disputed(self) -> bool:
        return self.slip > _DISPUTED

    def with_knots(self, n_knots: int) -> "Cycle":
        """Roughly the same shape on other knots, as a warm start."""
        if n_knots == self.n_knots:
            return self
        shape = self.at(np.arange(-1, n_knots + 2) % n_knots * (self.n_knots / n_knots))[0]
        return replace(self.flat(self.period, self.origin, n_knots), coefficients=shape)

    def positions(self, times: Floats) -> Floats:
        return _positions(times - self.origin, 1 / self.period, self.n_knots)

    def at(self, positions: Floats) -> tuple[Floats, Floats]:
        """Its values and their variances."""
        return kernels.evaluate(positions, self.coefficients, self.covariance)

    def refitted(
        self, positions: Floats, y: Floats, precision: Floats, spread: float, smooth: bool
    ) -> "Cycle":
        """With a mean of 0 over the rows, since the level is the trend's. A `smooth` one bends evenly."""
        count, stiffness = self.n_knots, self.stiffness
        order, reach, passes = _SMOOTH if smooth else _SHARP
        places, means, weights = _folded(positions, y, precision, count)
        if len(stiffness) != (n_bends := _TURNS * count + 3 - order):
            dof = _FIRST_DOF if smooth else max(_FIRST_DOF, len(y) / _ROWS_A_DOF)
            width = count / (2.9 * min(dof, 2.0 * count))
            stiffness = np.full(n_bends, precision.sum() / count * width ** (2 * order))
        coefficients, covariance, stiffness, shares, complexity = kernels.smooth(
            places, means, weights, order, stiffness, spread, reach, passes
        )
        middle, dof = slice(count, 2 * count + 3), float(shares[count : 2 * count].sum())
        complexity = max(complexity / _TURNS, 0.0) + dof / (1 + 1.5 * reach)
        return Cycle(
            self.period, self.origin, coefficients[middle], covariance[middle], stiffness, dof, complexity
        )

    def retimed(
        self, times: Floats, positions: Floats, residuals: Floats, precision: Floats, free: bool
    ) -> "Cycle":
        """After a Gauss-Newton step of the frequency, if that is `free`. Times are centred on 0."""
        pull, information = _frequency_score(times, positions, self.coefficients, residuals, precision)
        if not free:
            return replace(self, slip=abs(pull) / information**0.5)
        reach = _LARGEST_SLIP / float(abs(times).max())
        frequency = 1 / self.period + min(max(pull / information, -reach), reach)
        # The phase at time 0, the middle of the series, stays as it was.
        return replace(self, period=1 / frequency, origin=self.origin / self.period / frequency)

    def record(self) -> "CycleRecord":
        return CycleRecord(
            self.period, self.origin, ArrayRecord.of(self.coefficients), ArrayRecord.of(self.covariance)
        )


class CycleRecord(Record, frozen=True):
    period: float
    origin: float
    coefficients: ArrayRecord
    covariance: ArrayRecord

    def cycle(self) -> Cycle:
        if not self.period > 0:
            raise ValueError("a period is not positive")
        return Cycle(
            self.period, self.origin, self.coefficients.floats(), self.covariance.floats(), np.empty(0)
        )


@kernel
def _positions(times: Floats, frequency: float, count: int) -> Floats:
    out = np.empty(len(times))
    for row in range(len(times)):
        turns = times[row] * frequency
        out[row] = (turns - np.floor(turns)) * count
    return out


@kernel
def _folded(positions: Floats, y: Floats, precision: Floats, count: int) -> tuple[Floats, Floats, Floats]:
    """The mean place, centred mean target and total precision of each bin of the phase, over every turn."""
    n_bins = count * _BINS + 1
    sums = np.zeros((n_bins, 3))
    for row in range(len(y)):
        if precision[row] > 0:
            place = min(max(int(positions[row] * _BINS), 0), n_bins - 1)
            sums[place, 0] += precision[row] * positions[row]
            sums[place, 1] += precision[row] * y[row]
            sums[place, 2] += precision[row]
    level = sums[:, 1].sum() / sums[:, 2].sum()
    places, means, weights = np.zeros(_TURNS * n_bins), np.zeros(_TURNS * n_bins), np.zeros(_TURNS * n_bins)
    for turn in range(_TURNS):
        for place in range(n_bins):
            at, total = turn * n_bins + place, sums[place, 2]
            if total > 0:
                places[at], weights[at] = sums[place, 0] / total + turn * count, total
                means[at] = sums[place, 1] / total - level
    return places, means, weights


@kernel
def _frequency_score(
    times: Floats, positions: Floats, coefficients: Floats, residuals: Floats, precision: Floats
) -> tuple[float, float]:
    """The log likelihood's slope in the frequency, and its curvature."""
    count, pull, information = len(coefficients) - 3, 0.0, 1e-300
    for row in range(len(times)):
        if precision[row] > 0:
            cell = min(max(int(positions[row]), 0), count - 1)
            t = positions[row] - cell
            a, b, c, d = (
                coefficients[cell],
                coefficients[cell + 1],
                coefficients[cell + 2],
                coefficients[cell + 3],
            )
            slope = (b - a) * (1 - t) ** 2 / 2 + (c - b) * (0.5 + t - t * t) + (d - c) * t * t / 2
            slope *= count * times[row]
            pull += precision[row] * slope * residuals[row]
            information += precision[row] * slope * slope
    return pull, information
