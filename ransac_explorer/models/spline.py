"""A penalised spline in one input, whose stiffness follows the data: loose at a peak, firm beside it."""

from dataclasses import dataclass

import numpy as np

from ransac_explorer.core.arrays import Floats, require_shape
from ransac_explorer.models import spline_kernels as kernels
from ransac_explorer.models.protocol import Fit, Model, weighted_moments

MAX_INTERVALS = 16_384
# How many degrees of freedom pool their stiffness: all of them, a few, or hardly one.
EVEN, SMOOTH, SHARP = 1e12, 2.0, 0.35


def usual_intervals(n_rows: int) -> int:
    return max(64, 4 * int(n_rows**0.5))


@dataclass(frozen=True, eq=False)
class Knots:
    """A piecewise-linear map from an input to knot positions, which spends few knots on wide gaps."""

    places: Floats
    positions: Floats

    def __post_init__(self) -> None:
        require_shape(self.places, (max(len(self.places), 2),))
        require_shape(self.positions, self.places.shape)

    @classmethod
    def covering(cls, values: Floats, n_intervals: int) -> "Knots":
        distinct = np.unique(values)
        if len(distinct) < 2:
            distinct = distinct[0] + np.array([-1.0, 1.0])
        gaps = np.diff(distinct)
        # No gap may be longer than a share of all the ordinary ones together.
        ordered = np.sort(gaps)
        ordinary = np.cumsum(ordered) * max(0.1, 8 / len(gaps))
        too_long = (ordered[1:] > ordinary[:-1]).nonzero()[0]
        too_long = too_long[too_long >= 0.8 * len(gaps) - 1]
        longest = ordinary[too_long[0]] if len(too_long) else np.inf
        corners = np.ones(len(distinct), bool)
        corners[1:-1] = (gaps[1:] > longest) | (gaps[:-1] > longest)
        lengths = np.concatenate([[0], np.cumsum(np.minimum(gaps, longest))])[corners]
        return cls(distinct[corners], lengths * (n_intervals / lengths[-1]))

    @property
    def n_intervals(self) -> int:
        return round(self.positions[-1])

    def locate(self, values: Floats) -> Floats:
        slope = self.positions[-1] / (self.places[-1] - self.places[0])
        if len(self.places) == 2:
            return (values - self.places[0]) * slope
        inside = values.clip(self.places[0], self.places[-1])
        return np.interp(inside, self.places, self.positions) + (values - inside) * slope


@dataclass(frozen=True, eq=False)
class Spline:
    """`covariance` is the band of the coefficients' covariance; `stiffness` penalises each bend."""

    knots: Knots
    coefficients: Floats
    covariance: Floats
    stiffness: Floats
    dof: float
    tightest: float
    n_features: int = 1

    def __post_init__(self) -> None:
        require_shape(self.coefficients, (max(len(self.coefficients), 4),))
        require_shape(self.covariance, (len(self.coefficients), 4))

    @property
    def description(self) -> str:
        return f"spline, {self.dof:.0f} degrees of freedom"

    def needs_knots(self, n_distinct: int) -> bool:
        """Whether it bends somewhere as fast as its knots allow, while the data could show more."""
        if self.knots.n_intervals >= min(2 * n_distinct, MAX_INTERVALS // 2):
            return False
        return self.tightest > 0.75

    def predict(self, x: Floats) -> Floats:
        return self.evaluate(x)[0]

    def variance(self, x: Floats) -> Floats:
        return self.evaluate(x)[1]

    def evaluate(self, x: Floats) -> tuple[Floats, Floats]:
        """The predictions and their variances."""
        return kernels.evaluate(self.knots.locate(x[0]), self.coefficients, self.covariance)


class SplineFamily:
    """Each fit learns the stiffness `passes` times, pooled over about `reach` degrees of freedom."""

    def __init__(self, x: Floats, knots: Knots, reach: float, order: int = 2, passes: int = 2) -> None:
        self.knots, self.reach, self.order, self.passes = knots, reach, order, passes
        self.positions = knots.locate(x[0])

    def untrained(self, precision: Floats, dof: float) -> Spline:
        """A spline to go on from, stiff enough to give about `dof` degrees of freedom."""
        count = self.knots.n_intervals
        # A smoothing spline's kernel is as wide as the (2 × order)th root of stiffness over information.
        stiffness = np.full(
            count + 3 - self.order, precision.sum() / count * (count / (2.9 * dof)) ** (2 * self.order)
        )
        return Spline(self.knots, np.zeros(count + 3), np.zeros((count + 3, 4)), stiffness, dof, 0.0)

    def fit(self, y: Floats, precision: Floats, previous: Model | None) -> Fit:
        if not isinstance(previous, Spline):
            previous = self.untrained(precision, self.knots.n_intervals / 4)
        mean, spread = weighted_moments(y, precision)
        coefficients, covariance, stiffness, shares, complexity = kernels.smooth(
            self.positions,
            y - mean,
            precision,
            self.order,
            self._carried(previous, precision),
            spread,
            self.reach,
            self.passes,
        )
        coefficients += mean
        dof = float(shares.sum()) + self.order
        fitted, variance = kernels.evaluate(self.positions, coefficients, covariance)
        complexity += 1 + (dof - self.order) / (
            1 + 1.5 * self.reach
        )  # each stiffness that is learnt is a parameter too
        spline = Spline(self.knots, coefficients, covariance, stiffness, dof, float(shares.max()))
        return Fit(spline, fitted, variance, dof, complexity)

    def _carried(self, previous: Spline, precision: Floats) -> Floats:
        """A stiffness for this family's knots and order that smooths as widely as `previous`'s did."""
        old, count = previous.knots.n_intervals, self.knots.n_intervals
        old_order = old + 3 - len(previous.stiffness)
        if (old, old_order) == (count, self.order):
            return previous.stiffness
        widths = (previous.stiffness * old / precision.sum()) ** (0.5 / old_order) * (count / old)
        widths = np.interp(np.linspace(0, 1, count + 3 - self.order), np.linspace(0, 1, len(widths)), widths)
        return widths ** (2 * self.order) * precision.sum() / count
