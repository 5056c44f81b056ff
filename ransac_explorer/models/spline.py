"""A penalised spline in one input, whose stiffness follows the data: loose at a peak, firm beside it."""

from dataclasses import dataclass

import numpy as np

from ransac_explorer.core.arrays import Floats
from ransac_explorer.models import spline_kernels as kernels
from ransac_explorer.models.protocol import Fit, Model, require_shape, weighted_moments

MAX_INTERVALS = 4096
EVEN = 1e12  # a reach that gives one stiffness everywhere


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
    """`covariance` is the band of the coefficients' covariance; `stiffness` penalises each second difference."""

    knots: Knots
    coefficients: Floats
    covariance: Floats
    stiffness: Floats
    dof: float
    n_features: int = 1

    def __post_init__(self) -> None:
        require_shape(self.coefficients, (max(len(self.coefficients), 4),))
        require_shape(self.covariance, (len(self.coefficients), 4))

    @property
    def description(self) -> str:
        return f"spline, {self.dof:.0f} degrees of freedom"

    def predict(self, x: Floats) -> Floats:
        return self.evaluate(x)[0]

    def variance(self, x: Floats) -> Floats:
        return self.evaluate(x)[1]

    def evaluate(self, x: Floats) -> tuple[Floats, Floats]:
        """The predictions and their variances."""
        return kernels.evaluate(self.knots.locate(x[0]), self.coefficients, self.covariance)


class SplineFamily:
    """Stiffness is pooled over about `reach` degrees of freedom. A first fit has about `first_dof` of them."""

    def __init__(
        self, x: Floats, knots: Knots, first_dof: float, reach: float = 2.0, passes: int = 2
    ) -> None:
        self.knots, self.first_dof, self.reach, self.passes = knots, first_dof, reach, passes
        self.positions = knots.locate(x[0])

    def fit(self, y: Floats, precision: Floats, previous: Model | None) -> Fit:
        mean, spread = weighted_moments(y, precision)
        stiffness = self._stiffness(precision, previous)
        coefficients, covariance, stiffness, shares, complexity = kernels.smooth(
            self.positions, y - mean, precision, stiffness, spread, self.reach, self.passes
        )
        coefficients += mean
        dof = float(shares.sum()) + 2
        fitted, variance = kernels.evaluate(self.positions, coefficients, covariance)
        # Each stiffness that is learnt is a parameter too.
        complexity += 1 + 0.5 * (dof - 2) / self.reach
        return Fit(
            Spline(self.knots, coefficients, covariance, stiffness, dof), fitted, variance, dof, complexity
        )

    def _stiffness(self, precision: Floats, previous: Model | None) -> Floats:
        count = self.knots.n_intervals
        if not isinstance(previous, Spline):
            # A smoothing spline's kernel is as wide as the fourth root of stiffness over information.
            return np.full(count + 1, precision.sum() / count * (count / (8**0.5 * self.first_dof)) ** 4)
        if previous.knots is self.knots:
            return previous.stiffness
        old = len(previous.stiffness) - 1
        carried = np.interp(np.linspace(0, old, count + 1), np.arange(old + 1), previous.stiffness)
        return carried * (count / old) ** 3
