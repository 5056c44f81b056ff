"""A penalised spline in one input, whose stiffness follows the data: loose at a peak, firm beside it."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import log2

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints, require_shape
from ransac_explorer.core.records import ArrayRecord
from ransac_explorer.core.run import Run
from ransac_explorer.core.settings import Settings
from ransac_explorer.models import spline_kernels as kernels
from ransac_explorer.models.additive import AdditiveLearner, AdditiveRecord
from ransac_explorer.models.least_squares import weighted_moments
from ransac_explorer.models.network import network_trial
from ransac_explorer.models.polynomial import TrialPolynomial
from ransac_explorer.models.protocol import Family, Fit, Learner, Model, ModelRecord, Trial, spare_rows
from ransac_explorer.prepare.data import Data

MAX_INTERVALS = 16_384
# How many degrees of freedom pool their stiffness: all of them, a few, or hardly one.
EVEN, SMOOTH, SHARP = 1e12, 2.0, 0.35
_VARIANTS = ((EVEN, 2), (SHARP, 2), (SMOOTH, 3), (EVEN, 3), (SHARP, 3))  # reach, order
# A sum of splines is tried unasked if it has at most so many terms, with so many rows for each.
_MOST_SUMMED, _ROWS_PER_SUMMED = 80, 12


def usual_intervals(n_rows: int) -> int:
    return max(64, 4 * int(n_rows**0.5))


def finest_doublings(n_rows: int) -> int:
    """How often the usual knots must be doubled to give a knot every two rows."""
    return max(round(log2(n_rows / 2 / usual_intervals(n_rows))), 0)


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

    @cached_property
    def n_intervals(self) -> int:
        return round(float(self.positions[-1]))

    def locate(self, values: Floats) -> Floats:
        slope = self.positions[-1] / (self.places[-1] - self.places[0])
        if len(self.places) == 2:
            return (values - self.places[0]) * slope
        inside = values.clip(self.places[0], self.places[-1])
        return np.interp(inside, self.places, self.positions) + (values - inside) * slope


@dataclass(frozen=True, eq=False)
class Spline(Model):
    """`covariance` is the band of the coefficients' covariance; `stiffness` penalises each bend."""

    knots: Knots
    coefficients: Floats
    covariance: Floats
    stiffness: Floats
    dof: float
    tightest: float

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

    def record(self) -> "SplineRecord":
        arrays = self.knots.places, self.knots.positions, self.coefficients, self.covariance
        places, positions, coefficients, covariance = map(ArrayRecord.of, arrays)
        return SplineRecord(places, positions, coefficients, covariance, self.dof)


class SplineRecord(ModelRecord, frozen=True, tag="spline"):
    knot_places: ArrayRecord
    knot_positions: ArrayRecord
    coefficients: ArrayRecord
    covariance: ArrayRecord
    degrees_of_freedom: float

    def model(self, n_features: int) -> Spline:
        require_shape(np.empty(n_features), (1,))
        knots = Knots(self.knot_places.floats(), self.knot_positions.floats())
        coefficients, covariance = self.coefficients.floats(), self.covariance.floats()
        require_shape(coefficients, (max(len(coefficients), 4),))
        require_shape(covariance, (len(coefficients), 4))
        return Spline(knots, coefficients, covariance, np.empty(0), self.degrees_of_freedom, 0.0)


class SplineLearner(Learner):
    """Each fit learns the stiffness `passes` times, pooled over about `reach` degrees of freedom."""

    def __init__(self, x: Floats, knots: Knots, reach: float, order: int = 2, passes: int = 2) -> None:
        self.knots, self.reach, self.order, self.passes = knots, reach, order, passes
        self.positions = knots.locate(x[0])

    def untrained(self, precision: Floats, dof: float) -> Spline:
        """A spline to start from, stiff enough to give about `dof` degrees of freedom."""
        count = self.knots.n_intervals
        # A smoothing spline's kernel is as wide as the (2 × order)th root of stiffness over information.
        stiffness = np.full(
            count + 3 - self.order, precision.sum() / count * (count / (2.9 * dof)) ** (2 * self.order)
        )
        return Spline(self.knots, np.zeros(count + 3), np.zeros((count + 3, 4)), stiffness, dof, 0.0)

    def fit(self, y: Floats, precision: Floats, previous: Model | None) -> Fit:
        if not isinstance(previous, Spline):
            previous = self.untrained(precision, self.knots.n_intervals / 4)
        stiffness = self.carried(previous, precision)
        coefficients, covariance, stiffness, tightest, fitted, variance, dof, complexity = kernels.fit(
            self.positions, y, precision, *weighted_moments(y, precision), self.order, stiffness, self.reach,
            self.passes,
        )  # fmt: skip
        spline = Spline(self.knots, coefficients, covariance, stiffness, dof, tightest)
        return Fit(spline, fitted, variance, dof, complexity)

    def carried(self, previous: Spline, precision: Floats) -> Floats:
        """A stiffness for this family's knots and order that smooths as widely as `previous`'s did."""
        old, count = previous.knots.n_intervals, self.knots.n_intervals
        old_order = old + 3 - len(previous.stiffness)
        if (old, old_order) == (count, self.order):
            return previous.stiffness
        widths = (previous.stiffness * old / precision.sum()) ** (0.5 / old_order) * (count / old)
        widths = np.interp(np.linspace(0, 1, count + 3 - self.order), np.linspace(0, 1, len(widths)), widths)
        return widths ** (2 * self.order) * precision.sum() / count


def trend_learner(times: Floats, n_intervals: int, reach: float = SMOOTH) -> SplineLearner:
    return SplineLearner(times[None], Knots.covering(times, n_intervals), reach)


def near_features(data: Data, x: Floats, rows: Ints | slice) -> Floats:
    """The features `x` of some `rows`, without far inputs, which would stretch the knots' range."""
    near = x[:, ((data.far_input < 0) & data.usable)[rows]]
    return near if near.size else x


@dataclass(frozen=True)
class SplineFamily(Family):
    """One spline, whose knots are doubled `doublings` times; with several inputs, a sum of one for each."""

    doublings: int = 0
    reach: float = SMOOTH
    order: int = 2
    name = "spline"
    records = (SplineRecord, AdditiveRecord)
    guides = ("linear",)
    automatic = True
    smooth = False
    price = 2.5  # so that a line or a parabola beats a spline that is nearly one
    growth = 1.0

    def learner(self, data: Data, rows: Ints | slice, run: Run, plain: bool = False) -> Learner:
        x = data.features(data.warped, rows)
        near = near_features(data, x, rows)
        if not data.one_dimensional:
            return AdditiveLearner(x, near, data.n_levels)
        n_intervals = min(data.n_levels[0] + 4, usual_intervals(x.shape[1])) << self.doublings
        knots = Knots.covering(near[0], min(n_intervals, MAX_INTERVALS))
        return SplineLearner(x, knots, self.reach, self.order, passes=6 if plain else 2)

    def trial(self, data: Data, settings: Settings) -> Trial:
        if data.one_dimensional:
            return Trial(TrialPolynomial(data.curved, 1, "local line", local=True), data.warped)
        return network_trial(data, settings)

    def starting_trials(self, data: Data, settings: Settings, contaminated: bool) -> list[Trial]:
        return [network_trial(data, settings), self.trial(data, settings)] if data.one_dimensional else []

    def candidates(self, data: Data, settings: Settings, n_inliers: float) -> list[Family]:
        affordable = data.n_features <= max(min(_MOST_SUMMED, data.n_usable / _ROWS_PER_SUMMED), 1)
        competes = any(data.curved) and affordable and spare_rows(data, settings) >= 2
        return [self] if competes or settings.asked_model == self.name else []

    def successors(self, fit: Fit, data: Data, settings: Settings, n_inliers: float) -> list[Family]:
        if not isinstance(fit.model, Spline):
            return []
        bends = (self.reach, self.order) == (SMOOTH, 2) and fit.dof > 4
        variants = [replace(self, reach=reach, order=order) for reach, order in _VARIANTS if bends]
        if fit.model.needs_knots(data.n_levels[0]):
            variants.append(replace(self, doublings=self.doublings + 2))
        return list(variants)

    def detailed(self, data: Data, n_rows: int) -> Family | None:
        return SplineFamily(finest_doublings(n_rows)) if data.one_dimensional else None

    def most_rows(self, data: Data, dof: float) -> int:
        return 50_000 if data.one_dimensional else super().most_rows(data, dof)


SPLINE = SplineFamily()
