"""A shifted stretch: the series jumps away, goes on as before, and jumps back."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ransac_explorer.core.arrays import Floats
from ransac_explorer.mixture.faults.protocol import Fault, Misfit
from ransac_explorer.mixture.sample import Sample

_PRICE = 6.0  # nats, for its size, and because such stretches are rare


@dataclass(frozen=True, eq=False)
class Shifted(Fault):
    """Between each of `firsts` and `lasts` of one `feature`, the targets are off by one of `sizes`.

    With that taken away they are rows like any other, so they still train the curve beneath them.
    """

    feature: int
    firsts: Floats
    lasts: Floats
    sizes: Floats
    reason = "shifted"
    has_rate = False
    essential = stands_apart = whole = True

    @classmethod
    def outlined(cls, sample: Sample) -> Sequence[Self]:
        data, outline = sample.data, sample.outline
        if not outline or not outline.shifts or data.any_clock is None:
            return ()
        feature = data.any_clock.feature
        rows = np.array([(shift.first, shift.last) for shift in outline.shifts])
        firsts, lasts = data.features(data.warped, rows.T.ravel())[feature].reshape(2, -1)
        return [cls(feature, firsts, lasts, np.array([shift.size for shift in outline.shifts]))]

    def _inside(self, features: Floats) -> Any:
        """Stretches × rows."""
        times = features[self.feature]
        return (times >= self.firsts[:, None]) & (times <= self.lasts[:, None])

    def offsets(self, sample: Sample) -> Any:
        return self.sizes @ self._inside(sample.warped)

    def odds(self, misfit: Misfit) -> Any:
        return 0.0

    def density(self, misfit: Misfit) -> Any:
        return 0.0

    def learnt(self, misfit: Misfit, posterior: Floats, good: Floats) -> Self:
        weights = self._inside(misfit.sample.warped) * (good * ~misfit.sample.repeated)
        # The size that the jumps showed counts as one row, which is all there is where a sample has none.
        return replace(self, sizes=self.sizes + weights @ misfit.residuals / (weights.sum(axis=1) + 1))

    def price(self, sample: Sample, count: float) -> float:
        return len(self.sizes) * (_PRICE + 2 * math.log(sample.data.n_usable))

    def claims(self, y: Floats, features: Floats) -> Any:
        inside = np.zeros(len(y), bool)
        for first, last in zip(self.firsts, self.lasts, strict=True):
            inside |= (features[self.feature] >= first) & (features[self.feature] <= last)
        return inside
