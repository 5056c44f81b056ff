"""One value in many rows. It is a fault where it stands apart from the curve, and a floor where it touches.

Both are point masses, so neither the curve's density nor any other is counted in their rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ransac_explorer.core.arrays import Floats
from ransac_explorer.mixture.faults.protocol import Fault, Misfit
from ransac_explorer.mixture.sample import Sample


@dataclass(frozen=True, eq=False)
class RepeatedValue(Fault):
    """An error code or a dropout: as likely in any row, whatever the curve says."""

    value: float
    reason = "repeated value"
    essential = stands_apart = discrete = True

    @classmethod
    def usual(cls, sample: Sample) -> Sequence[Self]:
        return [cls(float(value)) for value in sample.repeated_values]

    def density(self, misfit: Misfit) -> Any:
        return misfit.sample.y == self.value

    def claims(self, y: Floats, features: Floats) -> Any:
        return y == self.value


@dataclass(frozen=True, eq=False)
class Floor(RepeatedValue):
    """A limit or a state of rest, such as a dry hour: likely only where the noise reaches it."""

    benign = True

    def odds(self, misfit: Misfit) -> Any:
        sample = misfit.sample
        gaps = self.value - sample.y + misfit.residuals
        deviates = misfit.noise.deviates(gaps / np.hypot(misfit.sigmas, sample.resolution), misfit.fitted)[0]
        return np.exp(-0.5 * deviates * deviates)
