"""Spikes: rows that follow the curve but carry a gross error, many times the noise."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ransac_explorer.core.arrays import Floats
from ransac_explorer.core.kernel import kernel
from ransac_explorer.mixture.faults.protocol import Fault, Misfit
from ransac_explorer.mixture.sample import Sample

_SMALLEST = 8.0  # the least typical size, in σ: a spike stands apart from the noise
_SHAPE = 8  # of the log-logistic: nine spikes in ten are within a factor of 1.5 of the typical size
# The size is taken from the other faults' rows beyond `_NEAR` of the least size, as long as there are fewer
# spikes than `_FEW`, and than `_FEW_OF_OTHERS` of those rows.
_FEW, _FEW_OF_OTHERS, _NEAR = 2.0, 0.1, 0.6
_PRICE_OF_SIZE = 1.0  # nats, for its size and side


@dataclass(frozen=True, eq=False)
class Spike(Fault):
    """Errors are log-logistic about a typical `size`, and a share of them go `upward`."""

    size: float = 0.0
    upward: float = 0.5
    stands_apart = True
    most_rate = 0.3  # any more, and such rows are a second population

    @classmethod
    def usual(cls, sample: Sample) -> Sequence[Self]:
        return [cls()]

    def density(self, misfit: Misfit) -> Any:
        size, units = max(self.size, _SMALLEST * misfit.typical), misfit.units
        if units is None:
            return _densities(misfit.residuals, size, self.upward)
        return _densities(misfit.residuals / units, size, self.upward) / units

    def learnt(self, misfit: Misfit, posterior: Floats, good: Floats) -> Self:
        least = _SMALLEST * misfit.typical
        residuals = misfit.residuals if misfit.units is None else misfit.residuals / misfit.units
        return type(self)(*_learnt(residuals, posterior, good, max(self.size, least), least))

    def price(self, sample: Sample, count: float) -> float:
        return super().price(sample, count) + _PRICE_OF_SIZE * min(count, 1)


@kernel
def _densities(residuals: Floats, size: float, upward: float) -> Floats:
    out = np.empty(len(residuals))
    for row in range(len(out)):
        ratio = min(abs(residuals[row]) / size, 1e10)
        power = ratio ** (_SHAPE - 1)
        side = upward if residuals[row] > 0 else 1 - upward
        out[row] = side * _SHAPE * power / (size * (1 + power * ratio) ** 2)
    return out


@kernel
def _learnt(
    residuals: Floats, posterior: Floats, good: Floats, size: float, least: float
) -> tuple[float, float]:
    """The size after one scoring step, and the upward share. A pseudo-count on each side steadies both.

    With no spike yet, the size moves to the harmonic mean of the other faulty residuals, where some may be.
    """
    total = upward = pull = others = inverses = 0.0
    for row in range(len(residuals)):
        distance = abs(residuals[row])
        power = min(distance / size, 1e10) ** _SHAPE
        total += posterior[row]
        upward += posterior[row] if residuals[row] > 0 else 0.0
        pull += posterior[row] * (power - 1) / (power + 1)
        faulty = 1 - good[row] if distance > _NEAR * least else 0.0
        others, inverses = others + faulty, inverses + faulty / max(distance, 1e-300)
    if total < min(_FEW_OF_OTHERS * others, _FEW):
        return others / inverses, (upward + 1) / (total + 2)
    return size * np.exp(4 / _SHAPE * pull / (total + 2)), (upward + 1) / (total + 2)
