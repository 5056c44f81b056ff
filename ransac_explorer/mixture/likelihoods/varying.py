"""Gaussian noise whose level is a smooth function of one input, or of the fit."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, cast

import numpy as np

from ransac_explorer.core.arrays import Floats, stable_order
from ransac_explorer.mixture.likelihoods.protocol import Likelihood, NoiseRecord, Residuals
from ransac_explorer.models.spline import EVEN, Knots, Spline, SplineLearner, SplineRecord

ALONG_FIT = -1
_MEAN_LOG_SQUARE, _VARIANCE_OF_LOG_SQUARE = -1.27, 4.93  # of a standard Gaussian
_FEWEST_ROWS = 20  # fewer cannot show a profile
_WORTH_TRYING = 4.0  # nats that a level for each fifth of the rows must gain: twice what chance gives
_PRICE = 2.0  # nats, so that a noise model that needs no profile wins a tie
_PRICE_OVER_DOF = 24.0, 5.0  # (first + second × dof²) / residual dof: Laplace's method overrates few rows
_FEWEST_INTERVALS, _MOST_INTERVALS, _ROWS_PER_INTERVAL = 4, 32, 6
_GROUPS = 5  # of rows, in the quick test of each feature
_RANKS = 17  # quantiles that place the knots
_COVERED = 0.1  # the knots span the rows that have this share of the largest weight
_OUTGROWN = 1.05  # the knots move once those rows span so many times their range
_FAR_TOO_HIGH = 0.7  # an excess in the mean log variance that scoring would need several steps to remove
_OVERSHOOTING = 3.0  # times its variance, beyond which a squared residual's step is shortened
_LARGEST_LOG = 300.0  # stays finite when squared


class VaryingRecord(NoiseRecord, frozen=True, tag="varying"):
    profile: SplineRecord
    along: int
    floor: float

    def likelihood(self, n_features: int) -> "Varying":
        if not ALONG_FIT <= self.along < n_features:
            raise ValueError("its noise varies along no input")
        return Varying(
            self.variance, self.degrees_of_freedom, 0.0, self.profile.model(1), self.along, self.floor
        )


@dataclass(frozen=True, eq=False)
class Varying(Likelihood):
    """The relative variance is exp(`profile`) + `floor`, `along` a feature or the fit."""

    name = "varying"
    record_type = VaryingRecord
    profile: Spline | None = None
    along: int = ALONG_FIT
    floor: float = 0.0

    @classmethod
    def proposals(cls, residuals: Residuals, present: Likelihood, asked: bool) -> Sequence[Self]:
        if type(present) is cls or present.wraps or (len(residuals.values) < _FEWEST_ROWS and not asked):
            return []
        gains = _unevenness(residuals)
        along = int(gains.argmax())
        if gains[along] < _WORTH_TRYING and not asked:
            return []
        return [cls(along=ALONG_FIT if along == len(gains) - 1 else along).learnt(residuals)]

    def learnt(self, residuals: Residuals) -> Self:
        """One scoring step of a gamma regression of the squared residuals."""
        sample, weights, profile = residuals.sample, residuals.weights, self.profile
        values = residuals.fitted if self.along == ALONG_FIT else sample.warped[self.along]
        covered = values[weights >= _COVERED * weights.max()]
        knots = profile.knots if profile else None
        # A fit's range can grow as it is refined.
        if knots is None or np.ptp(covered) > _OUTGROWN * np.ptp(knots.places):
            knots = _knots(covered)
        learner = SplineLearner(values.clip(knots.places[0], knots.places[-1])[None], knots, EVEN)
        squares, variances = np.maximum(residuals.values**2, sample.least), residuals.variances
        logarithms = np.log(squares) - _MEAN_LOG_SQUARE
        if profile is None or weights @ (logarithms - np.log(variances)) < -_FAR_TOO_HIGH * residuals.total:
            # Scoring lowers the variance by a factor e at most; the logarithms reach any level at once.
            rough = learner.fit(logarithms, weights / _VARIANCE_OF_LOG_SQUARE, profile)
            profile = cast(Spline, rough.model)
            variances = np.exp(rough.fitted.clip(-_LARGEST_LOG, _LARGEST_LOG)) + sample.least
        # A large square gets a shorter step and more weight, which keeps the solution and ends overshooting.
        ratios = squares / variances
        damping = np.maximum(ratios / _OVERSHOOTING, 1)
        fit = learner.fit(np.log(variances) + (ratios - 1) / damping, weights * damping / 2, profile)
        highest = 2 * math.log(3 * sample.widths.max())  # no noise is wider than all the targets
        levels = np.exp(np.minimum(fit.fitted, highest)) + sample.least
        mean, profile = float(weights @ levels) / residuals.total, cast(Spline, fit.model)
        price = fit.complexity + _PRICE + math.log(len(sample.warped) + 1)  # one choice among the features
        price += (_PRICE_OVER_DOF[0] + _PRICE_OVER_DOF[1] * fit.dof**2) / residuals.dof
        profile = replace(profile, coefficients=np.minimum(profile.coefficients, highest) - math.log(mean))
        return type(self)(*residuals.level(mean), price, profile, self.along, sample.least / mean)

    def record(self) -> NoiseRecord:
        return VaryingRecord(
            self.variance, self.dof, cast(Spline, self.profile).record(), self.along, self.floor
        )

    def relative(self, features: Floats, fitted: Floats) -> Any:
        return self.at(features, fitted)[0] / self.variance

    def at(self, features: Floats, fitted: Floats) -> tuple[Any, Any]:
        assert self.profile is not None
        places = self.profile.knots.places
        values = (fitted if self.along == ALONG_FIT else features[self.along]).clip(places[0], places[-1])
        logarithm, uncertainty = self.profile.evaluate(values[None])
        variances = self.variance * (np.exp(np.minimum(logarithm, _LARGEST_LOG)) + self.floor)
        return variances, 1 / (1 / self.dof + uncertainty / 3)


def _unevenness(residuals: Residuals) -> Floats:
    """For each feature and then the fit, the nats that a noise level for each fifth of it would gain."""
    sample, squares, weights = residuals.sample, residuals.values**2 / residuals.variances, residuals.weights
    order = np.vstack([sample.orders, stable_order(residuals.fitted)])
    groups = np.linspace(0, len(squares), _GROUPS + 1).astype(int)[:-1]
    counts = np.add.reduceat(weights[order], groups, axis=1) + 1e-9
    overall = weights @ squares / weights.sum() + 1e-300
    levels = (np.add.reduceat((weights * squares)[order], groups, axis=1) / overall + 1e-30) / counts
    varies = np.append(sample.data.n_levels > 1, np.ptp(residuals.fitted) > 0)
    return -0.5 * (counts * np.log(levels)).sum(axis=1) * varies


def _knots(values: Floats) -> Knots:
    """Knots halfway between even in value and even in rank."""
    n_intervals = int(np.clip(len(values) // _ROWS_PER_INTERVAL, _FEWEST_INTERVALS, _MOST_INTERVALS))
    places = np.unique(np.sort(values)[np.linspace(0, len(values) - 1, _RANKS).round().astype(int)])
    if len(places) < 2:
        places = places[0] + np.array([-1.0, 1.0]) * max(1.0, abs(places[0]))
    blend = (places - places[0]) / (places[-1] - places[0]) + np.linspace(0, 1, len(places))
    return Knots(places, blend * (n_intervals / 2))
