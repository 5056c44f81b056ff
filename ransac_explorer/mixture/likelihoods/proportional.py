"""Noise whose deviation is in proportion to the fit, above a floor: most instruments and assays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from ransac_explorer.core.arrays import Floats
from ransac_explorer.core.kernel import kernel
from ransac_explorer.mixture.likelihoods.protocol import Likelihood, NoiseRecord, Residuals, averaged_over
from ransac_explorer.mixture.sample import Sample

# The floor is tried at so many places between the smallest target and the largest fit, on a log scale.
# Most of the prior is on the lowest, which is as good as no floor.
_FLOORS = 8
_FLOOR_PRIOR = np.log([0.75, *[0.25 / (_FLOORS - 1)] * (_FLOORS - 1)])
_PRICE = 1.0  # nats, so that constant noise wins a tie
_FIRST_SCATTER = 0.3  # σ as a share of each target: wide, so that the first round rejects little


class ProportionalRecord(NoiseRecord, frozen=True, tag="proportional"):
    zero: float
    floor: float
    mean: float

    def likelihood(self, n_features: int) -> Likelihood:
        return Proportional(
            self.variance, self.degrees_of_freedom, zero=self.zero, floor=self.floor, mean=self.mean
        )


@dataclass(frozen=True, eq=False)
class Proportional(Likelihood):
    """The relative variance is (|fit − `zero`| ** power + `floor`) / `mean`."""

    name = "proportional"
    record_type: ClassVar[type[ProportionalRecord]] = ProportionalRecord
    power: ClassVar[int] = 2
    zero: float = 0.0
    floor: float = 1.0
    mean: float = 1.0

    @classmethod
    def suits(cls, sample: Sample) -> bool:
        return sample.on_ratio_scale

    @classmethod
    def first(cls, sample: Sample) -> Self | None:
        if not cls.suits(sample):
            return None
        floor = sample.smallest**cls.power
        return cls(variance=_FIRST_SCATTER**2, zero=sample.zero, floor=floor, price=_PRICE)

    @classmethod
    def proposals(cls, residuals: Residuals, present: Likelihood, asked: bool) -> Sequence[Self]:
        sample = residuals.sample
        new = type(present) is not cls and not present.wraps
        return [cls(zero=sample.zero).learnt(residuals)] if new and (asked or cls.suits(sample)) else []

    def learnt(self, residuals: Residuals) -> Self:
        weights, total = residuals.weights, residuals.total
        lowest = (residuals.sample.smallest / 2) ** self.power
        mean, floors, variances, squares = _tried(
            residuals.fitted, residuals.values, weights, self.zero, self.power, lowest
        )
        best, price = averaged_over(
            (np.log(variances) @ weights + total * np.log(squares)) / -2, _FLOOR_PRIOR
        )
        floor = float(floors[best])
        variance, dof = residuals.level(float(squares[best]) * (mean + floor) / total)
        return type(self)(variance, dof, price + _PRICE, self.zero, floor, mean + floor)

    def record(self) -> NoiseRecord:
        return self.record_type(self.variance, self.dof, self.zero, self.floor, self.mean)

    def relative(self, features: Floats, fitted: Floats) -> Any:
        return _levels(fitted, self.zero, self.power, self.floor, self.mean)


@kernel
def _levels(fitted: Floats, zero: float, power: int, floor: float, mean: float) -> Floats:
    out = np.empty(len(fitted))
    for row in range(len(out)):
        size = abs(fitted[row] - zero)
        out[row] = ((size * size if power == 2 else size) + floor) / mean
    return out


@kernel
def _tried(
    fitted: Floats, values: Floats, weights: Floats, zero: float, power: int, lowest: float
) -> tuple[float, Floats, Floats, Floats]:
    """The mean level; and for each floor, its value, each row's variance and the weighted sum of squares."""
    levels, mean = _levels(fitted, zero, power, 0.0, 1.0), 0.0
    for row in range(len(levels)):
        mean += levels[row] * weights[row]
    mean /= weights.sum()
    floors, variances, squares = np.empty(_FLOORS), np.empty((_FLOORS, len(levels))), np.empty(_FLOORS)
    for place in range(_FLOORS):
        floor, total = lowest * max(mean / lowest, 1.0) ** (place / (_FLOORS - 1)), 1e-300
        for row in range(len(levels)):
            variances[place, row] = levels[row] + floor
            total += weights[row] * values[row] * values[row] / (levels[row] + floor)
        floors[place], squares[place] = floor, total
    return mean, floors, variances, squares
