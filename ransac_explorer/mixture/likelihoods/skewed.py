"""Noise with a long tail, on one side or both: Johnson's SU family, about any other model's level."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, Self

import numpy as np

from ransac_explorer.core.arrays import Floats
from ransac_explorer.core.kernel import kernel
from ransac_explorer.core.records import Json, as_json
from ransac_explorer.mixture.likelihoods.constant import Constant
from ransac_explorer.mixture.likelihoods.proportional import Proportional
from ransac_explorer.mixture.likelihoods.protocol import (
    Likelihood,
    NoiseRecord,
    Residuals,
    averaged_over,
    restored_likelihood,
)
from ransac_explorer.mixture.likelihoods.varying import Varying

# The shapes that are tried. An edge is where the short tail ends, in σ, and a knee how softly it does. The
# spread is limited, or the tails would take in every fault; only beside a sharp edge may one be very long.
_EDGES = (0.35, 0.5, 0.7, 1.0, 1.4, 2.0, 2.8, 4.0, 6.0)
_SKEWED = ((0.05, 1.2), (0.25, 0.5), (0.7, 0.4))  # the knee over the edge, and the largest spread
_SYMMETRIC = ((1.0, 0.5), (1.7, 0.5), (2.8, 0.5))  # the knee, and the largest spread
_SIDES = (0.5, 0.25, 0.25)  # prior chances that the long tail is on the right, on both sides, on the left
_PRICE, _PRICE_OVER_DOF = 1.0, 30.0  # nats; the second is over the dof, since few rows fit some edge by luck
_BINS, _BIN_REACH, _BIN_KNEE = 256, 6.0, 0.25  # residuals are binned evenly in asinh(residual / knee)
_WORTH_TRYING = -2.0  # nats over a Gaussian, which taking in the rejected rows may yet make up


@cache
def _shapes() -> tuple[Floats, Floats, Floats]:
    """Each shape's edge, knee and largest spread; its log prior; its value, square and log slope by bin."""
    skewed = [
        (side * edge, soft * edge, most) for side in (-1, 1) for edge in _EDGES for soft, most in _SKEWED
    ]
    shapes = np.array([*skewed, *((0, *shape) for shape in _SYMMETRIC)])
    edges, knees = shapes[:, :1], shapes[:, 1:2]
    sides = np.sign(edges[:, 0]).astype(int) + 1
    places = (_BIN_KNEE * np.sinh(np.linspace(-_BIN_REACH, _BIN_REACH, _BINS)) - edges) / knees
    tables = np.vstack([np.arcsinh(places), np.arcsinh(places) ** 2, -np.log(knees * np.hypot(places, 1))])
    return shapes, np.log(_SIDES / np.bincount(sides))[sides], tables


class SkewedRecord(NoiseRecord, frozen=True, tag="skewed"):
    level: Json
    edge: float
    knee: float
    centre: float
    spread: float

    def likelihood(self, n_features: int) -> "Skewed":
        level = restored_likelihood(self.level, n_features)
        return Skewed(
            self.variance, self.degrees_of_freedom, 0.0, level, self.edge, self.knee, self.centre, self.spread
        )


@dataclass(frozen=True, eq=False)
class Skewed(Likelihood):
    """(asinh((residual / σ − `edge`) / `knee`) − `centre`) / `spread` is Gaussian, and σ follows `level`.

    `slope` is that map's mean slope. `lean` is the mean residual over σ, which is not 0 where other good
    rows lie on a floor. `gain` is the log likelihood that the shape has over a Gaussian.
    """

    name = "skewed"
    record_type = SkewedRecord
    gaussian, wraps = False, True
    level: Likelihood = field(default_factory=Constant)
    edge: float = 0.0
    knee: float = 1e3
    centre: float = 0.0
    spread: float = 1e-3
    slope: float = 1.0
    lean: float = 0.0
    gain: float = 0.0

    @property
    def description(self) -> str:
        shape = "skewed" if self.edge else "long-tailed"
        return shape if isinstance(self.level, Constant) else f"{shape} and {self.level.description}"

    @classmethod
    def proposals(cls, residuals: Residuals, present: Likelihood, asked: bool) -> Sequence[Self]:
        if residuals.sample.rounding > present.variance**0.5 and not asked:
            return []  # so coarse a grid shows no shape
        levels: list[Likelihood]
        if isinstance(present, Skewed):
            gaussian, kinds = present._gaussian(residuals), (Proportional, Varying)
            levels = [level for kind in kinds for level in kind.proposals(gaussian, present.level, False)]
        else:
            levels = [present] if present.gaussian else []
        shaped = [cls()._shaped(residuals, level) for level in levels]
        return [
            noise for noise in shaped if asked or noise.gain - noise.price + noise.level.price > _WORTH_TRYING
        ]

    def learnt(self, residuals: Residuals) -> Self:
        level = (
            self.level if isinstance(self.level, Constant) else self.level.learnt(self._gaussian(residuals))
        )
        return self._shaped(residuals, level)

    def _gaussian(self, residuals: Residuals) -> Residuals:
        """A level is learnt from the deviates, or a few rows in the tail would decide it."""
        sigmas = np.sqrt(residuals.variances)
        return residuals._replace(
            values=self.deviates(residuals.values / sigmas, residuals.fitted)[0] * sigmas
        )

    def _shaped(self, residuals: Residuals, level: Likelihood) -> Self:
        sample, weights, total = residuals.sample, residuals.weights, residuals.total
        values = residuals.values / np.sqrt(level.relative(sample.warped, residuals.fitted))
        # The next curve will pass through the mean of the good rows, so the shape is taken about that.
        values -= values @ residuals.good / residuals.good.sum()
        variance, dof = residuals.level(float(weights @ (values * values)) / total)
        values /= variance**0.5
        shapes, prior, tables = _shapes()
        scores, centres, spreads = _fits(
            tables @ _histogram(np.arcsinh(values / _BIN_KNEE), weights),
            shapes,
            (sample.least / variance) ** 0.5,
        )
        best, price = averaged_over(total * scores, prior)
        (edge, knee), spread = shapes[best, :2].tolist(), float(spreads[best])
        slope = float(weights @ (1 / np.hypot(values - edge, knee))) / (total * spread)
        price += level.price + _PRICE + _PRICE_OVER_DOF / residuals.dof
        lean, gain = float(weights @ values) / total, total * (float(scores[best]) + 0.5)
        return type(self)(
            variance, dof, price, level, edge, knee, float(centres[best]), spread, slope, lean, gain
        )

    def record(self) -> NoiseRecord:
        return SkewedRecord(
            self.variance,
            self.dof,
            as_json(self.level.record()),
            self.edge,
            self.knee,
            self.centre,
            self.spread,
        )

    def relative(self, features: Floats, fitted: Floats) -> Any:
        return self.level.relative(features, fitted)

    def units(self, features: Floats) -> Floats | None:
        return self.level.units(features)

    def at(self, features: Floats, fitted: Floats) -> tuple[Any, Any]:
        variances, dof = replace(self.level, dof=self.dof).at(features, fitted)
        return variances * (self.variance / self.level.variance), dof

    def deviates(self, standardised: Floats, fitted: Floats) -> tuple[Floats, Any]:
        places = (standardised - self.edge) / self.knee
        slopes = (1 / (self.knee * self.spread)) / np.sqrt(places * places + 1)
        return (np.arcsinh(places) - self.centre) / self.spread, slopes

    def residuals_at(self, deviates: Any, fitted: Floats) -> Any:
        return self.edge + self.knee * np.sinh(np.clip(self.centre + self.spread * deviates, -200, 200))

    def working(self, y: Floats, fitted: Floats, variances: Floats) -> tuple[Floats, Floats]:
        sigmas = np.sqrt(variances)
        # The shape was taken about the mean, which the deviates' own mean will move the curve to.
        deviates = (np.arcsinh(((y - fitted) / sigmas - self.edge) / self.knee) - self.centre) / self.spread
        slope = max(self.slope, 0.5)
        return fitted + sigmas * (deviates / slope + self.lean), variances / slope**2


@kernel
def _histogram(places: Floats, weights: Floats) -> Floats:
    shares, total = np.zeros(_BINS), weights.sum()
    for row in range(len(places)):
        place = (min(max(places[row], -_BIN_REACH), _BIN_REACH) / _BIN_REACH + 1) * (_BINS - 1) / 2
        shares[int(place + 0.5) if place == place else 0] += weights[row] / total
    return shares


@kernel
def _fits(moments: Floats, shapes: Floats, finest: float) -> tuple[Floats, Floats, Floats]:
    """Each shape's mean log likelihood at its best centre and spread, then the centres and the spreads.

    No shape's peak is narrower than the `finest` σ, or it would close in on rounded or exact targets.
    """
    count = len(shapes)
    scores, spreads = np.empty(count), np.empty(count)
    for shape in range(count):
        variance = max(moments[count + shape] - moments[shape] ** 2, 1e-8)
        narrowest = finest / (shapes[shape, 1] * np.cosh(moments[shape]))
        spreads[shape] = spread = max(min(np.sqrt(variance), shapes[shape, 2]), narrowest)
        scores[shape] = moments[2 * count + shape] - np.log(spread) - 0.5 * variance / spread**2
    return scores, moments[:count], spreads
