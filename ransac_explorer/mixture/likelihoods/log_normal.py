"""Noise that multiplies the curve: prices, concentrations, incomes. The curve stays the mean."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ransac_explorer.core.arrays import Floats
from ransac_explorer.mixture.likelihoods.protocol import Likelihood, NoiseRecord, Residuals
from ransac_explorer.mixture.sample import Sample

_SOFTNESS = 0.03  # share of the fit: the logarithm levels off below it, so that a target of 0 is possible
_AT_ONE = 1 + math.hypot(1, _SOFTNESS)
_LARGEST_SPREAD = 1.3  # of the logarithm: beyond it the mean is all in the tail, and cannot be fitted
_WORTH_TRYING = 0.12  # a smaller spread has no skew to speak of, and proportional noise serves
_FIRST_SPREAD = 0.5  # wide, so that the first round rejects little
_PRICE = 0.5  # nats, so that constant noise wins a tie


class LogNormalRecord(NoiseRecord, frozen=True, tag="log-normal"):
    zero: float
    side: float
    floor: float
    mean: float
    spread: float

    def likelihood(self, n_features: int) -> "LogNormal":
        return LogNormal(
            self.variance,
            self.degrees_of_freedom,
            0.0,
            self.zero,
            self.side,
            self.floor,
            self.mean,
            self.spread,
        )


@dataclass(frozen=True, eq=False)
class LogNormal(Likelihood):
    """A target's distance from `zero`, on the given `side`, is the fit's times a log-normal of mean 1.

    The fit's distance is at least `floor`, and has the mean square `mean`. `spread` is the logarithm's σ.
    """

    name = "skewed"
    record_type = LogNormalRecord
    gaussian = False
    zero: float = 0.0
    side: float = 1.0
    floor: float = 1.0
    mean: float = 1.0
    spread: float = _FIRST_SPREAD

    @property
    def description(self) -> str:
        return "log-normal"

    @classmethod
    def _for(cls, sample: Sample) -> Self:
        variance = math.expm1(_FIRST_SPREAD**2)
        return cls(variance, price=_PRICE, zero=sample.zero, side=sample.side, floor=sample.smallest / 2)

    @classmethod
    def first(cls, sample: Sample) -> Self | None:
        return cls._for(sample) if sample.on_ratio_scale else None

    @classmethod
    def proposals(cls, residuals: Residuals, present: Likelihood, asked: bool) -> Sequence[Self]:
        if type(present) is cls or not residuals.sample.on_ratio_scale:
            return []
        noise = cls._for(residuals.sample).learnt(residuals)
        return [noise] if asked or noise.spread > _WORTH_TRYING else []

    def learnt(self, residuals: Residuals) -> Self:
        weights, total, levels = residuals.weights, residuals.total, self._levels(residuals.fitted)
        logarithms = _soft_log(1 + self.side * residuals.values / levels)[0]
        logarithms -= weights @ logarithms / total
        square = min(float(weights @ (logarithms * logarithms)) / total, _LARGEST_SPREAD**2)
        mean = float(weights @ (levels * levels)) / total
        variance, dof = residuals.level(mean * math.expm1(square))
        spread = max(math.log1p(variance / mean) ** 0.5, 1e-150)
        return type(self)(variance, dof, self.price, self.zero, self.side, self.floor, mean, spread)

    def _levels(self, fitted: Floats) -> Floats:
        return np.sqrt((fitted - self.zero) ** 2 + self.floor**2)

    def record(self) -> NoiseRecord:
        return LogNormalRecord(
            self.variance, self.dof, self.zero, self.side, self.floor, self.mean, self.spread
        )

    def relative(self, features: Floats, fitted: Floats) -> Any:
        return self._levels(fitted) ** 2 / self.mean

    def deviates(self, standardised: Floats, fitted: Floats) -> tuple[Floats, Any]:
        variation = math.expm1(self.spread**2) ** 0.5
        logarithms, slopes = _soft_log(1 + self.side * variation * standardised)
        deviates = (logarithms + self.spread**2 / 2) * (self.side / self.spread)
        return deviates, slopes * (variation / self.spread)

    def residuals_at(self, deviates: Any, fitted: Floats) -> Any:
        growth = np.exp(np.clip(self.side * self.spread * deviates - self.spread**2 / 2, -200, 200))
        ratios = growth * _AT_ONE - _SOFTNESS**2 / (growth * _AT_ONE)
        return self.side * (ratios / 2 - 1) / math.expm1(self.spread**2) ** 0.5

    def working(self, y: Floats, fitted: Floats, variances: Floats) -> tuple[Floats, Floats]:
        levels = self._levels(fitted)
        logarithms = _soft_log(1 + self.side * (y - fitted) / levels)[0] + self.spread**2 / 2
        targets = fitted + self.side * levels * logarithms
        return targets, variances * (self.spread**2 / math.expm1(self.spread**2))


def _soft_log(ratios: Floats) -> tuple[Floats, Floats]:
    """A logarithm that goes on through 0 and below, and its slope."""
    logarithms = np.arcsinh(ratios / _SOFTNESS) - math.asinh(1 / _SOFTNESS)
    return logarithms, 1 / np.sqrt(ratios * ratios + _SOFTNESS**2)
