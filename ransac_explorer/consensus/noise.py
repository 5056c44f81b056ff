"""The scatter of good rows: one level, or a smooth function of an input or of the fit."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ransac_explorer.core.arrays import Floats
from ransac_explorer.models.spline import EVEN, Knots, Spline, SplineFamily

ALONG_FIT = -1
_LOWEST_SHARE = 0.03  # of the overall level: an idle machine's run of exact zeros says nothing finer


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
        return np.exp(logarithm) + self.floor, 1 / (1 / self.dof + doubt / 2)


def learn_profile(
    noise: Noise, values: Floats, squares: Floats, weights: Floats, variances: Any, least: float
) -> tuple[Noise, float]:
    """One scoring step of a gamma regression of `squares` on `values`; and the profile's price in nats."""
    knots = noise.profile.knots if noise.profile else _knots(values[weights >= 0.5 * weights.max()])
    values = values.clip(knots.places[0], knots.places[-1])
    floor = max(least, _LOWEST_SHARE**2 * noise.variance)
    working = np.log(variances) + (np.maximum(squares, floor) / variances - 1).clip(-1, 8)
    fit = SplineFamily(values[None], knots, first_dof=4, reach=EVEN).fit(working, weights / 2, noise.profile)
    assert isinstance(fit.model, Spline)
    return replace(noise, profile=fit.model, floor=floor), fit.complexity


def unevenness(values: Floats, squares: Floats, weights: Floats) -> Floats:
    """For each row of `values`, about the nats that a noise level for each fifth of its range would gain."""
    groups = np.linspace(0, len(squares), 6).astype(int)[:-1]
    order = values.argsort(axis=1)
    counts = np.add.reduceat(weights[order], groups, axis=1) + 1e-9
    overall = weights @ squares / weights.sum() + 1e-300
    levels = (np.add.reduceat((weights * squares)[order], groups, axis=1) / overall + 1) / (counts + 1)
    return -0.5 * (counts * np.log(levels)).sum(axis=1)


def _knots(values: Floats) -> Knots:
    """Knots halfway between even in value and even in rank."""
    n_intervals = int(np.clip(len(values) // 6, 4, 32))
    places = np.unique(np.sort(values)[np.linspace(0, len(values) - 1, 17).round().astype(int)])
    if len(places) < 2:
        places = places[0] + np.array([-1.0, 1.0]) * max(1.0, abs(places[0]))
    blend = (places - places[0]) / (places[-1] - places[0]) + np.linspace(0, 1, len(places))
    return Knots(places, blend * (n_intervals / 2))
