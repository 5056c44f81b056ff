"""The scatter of good rows: one level, or a smooth function of an input or of the fit."""

from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from ransac_explorer.core.arrays import Floats
from ransac_explorer.models.spline import EVEN, Knots, Spline, SplineFamily

ALONG_FIT = -1
_MEAN_LOG_SQUARE, _VARIANCE_OF_LOG_SQUARE = -1.27, 4.93  # of a standard Gaussian


@dataclass(frozen=True, eq=False)
class Noise:
    """Scaled noise with overall `variance`, known to `dof` degrees of freedom.

    A `profile` gives its logarithm `along` a feature, or along the fit, above a `floor`.
    """

    variance: float
    dof: float
    profile: Spline | None = None
    along: int = ALONG_FIT
    floor: float = 0.0

    def at(self, features: Floats, fitted: Floats) -> tuple[Any, Any]:
        """Each row's variance and its degrees of freedom; two plain numbers where they do not vary."""
        if self.profile is None:
            return self.variance, self.dof
        places = self.profile.knots.places
        values = (fitted if self.along == ALONG_FIT else features[self.along]).clip(places[0], places[-1])
        logarithm, doubt = self.profile.evaluate(values[None])
        return np.exp(np.minimum(logarithm, 300)) + self.floor, 1 / (1 / self.dof + doubt / 3)


def learn_profile(
    noise: Noise, values: Floats, squares: Floats, weights: Floats, variances: Any, floor: float
) -> tuple[Noise, float]:
    """One scoring step of a gamma regression of `squares` on `values`; and the profile's price in nats."""
    covered = values[weights >= 0.1 * weights.max()]
    knots = noise.profile.knots if noise.profile else None
    if knots is None or np.ptp(covered) > 1.05 * np.ptp(knots.places):  # a fit can climb as it is refined
        knots = _knots(covered)
    values = values.clip(knots.places[0], knots.places[-1])
    squares = np.maximum(squares, floor)
    family, profile = SplineFamily(values[None], knots, EVEN), noise.profile
    logarithms = np.log(squares) - _MEAN_LOG_SQUARE
    if profile is None or weights @ (logarithms - np.log(variances)) < -0.7 * weights.sum():
        # Scoring lowers the variance by a factor e at most; the logarithms reach any level at once.
        rough = family.fit(logarithms, weights / _VARIANCE_OF_LOG_SQUARE, profile)
        profile, variances = cast(Spline, rough.model), np.exp(rough.fitted.clip(-300, 300)) + floor
    # A large square gets a shorter step and more weight, which keeps the solution and ends overshooting.
    ratios = squares / variances
    damping = np.maximum(ratios / 3, 1)
    fit = family.fit(np.log(variances) + (ratios - 1) / damping, weights * damping / 2, profile)
    return replace(noise, profile=cast(Spline, fit.model), floor=floor), fit.complexity


def unevenness(values: Floats, squares: Floats, weights: Floats) -> Floats:
    """For each row of `values`, about the nats that a noise level for each fifth of its range would gain."""
    groups = np.linspace(0, len(squares), 6).astype(int)[:-1]
    order = values.argsort(axis=1)
    counts = np.add.reduceat(weights[order], groups, axis=1) + 1e-9
    overall = weights @ squares / weights.sum() + 1e-300
    levels = (np.add.reduceat((weights * squares)[order], groups, axis=1) / overall + 1e-30) / counts
    return -0.5 * (counts * np.log(levels)).sum(axis=1) * (np.ptp(values, axis=1) > 0)


def _knots(values: Floats) -> Knots:
    """Knots halfway between even in value and even in rank."""
    n_intervals = int(np.clip(len(values) // 6, 4, 32))
    places = np.unique(np.sort(values)[np.linspace(0, len(values) - 1, 17).round().astype(int)])
    if len(places) < 2:
        places = places[0] + np.array([-1.0, 1.0]) * max(1.0, abs(places[0]))
    blend = (places - places[0]) / (places[-1] - places[0]) + np.linspace(0, 1, len(places))
    return Knots(places, blend * (n_intervals / 2))
