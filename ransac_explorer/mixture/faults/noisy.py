"""A noisy stretch: for a while the rows scatter about the curve many times as widely, and then stop."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ransac_explorer.core.arrays import Floats
from ransac_explorer.mixture.faults.burst import best_stretch
from ransac_explorer.mixture.faults.protocol import Fault, Misfit
from ransac_explorer.mixture.sample import Sample
from ransac_explorer.theory import MEDIAN_TO_SIGMA

_FEWEST_ROWS = 8
_LONGEST = 0.35  # share of the rows: a longer stretch is the process's own noise
_ODDS = 1000.0  # against a good row within the stretch
_NARROWEST = 5.0  # in σ: a milder increase is left to the varying noise model
_TRIED = (6.0, 20.0)  # widths in σ, each of which finds a stretch within a factor of three
_PRICE = 4.0  # nats, for estimating its width, and because such stretches are rare
_TURNING = 0.25  # the least share of neighbours on opposite sides of the curve; a missed peak keeps to one


@dataclass(frozen=True, eq=False)
class Noisy(Fault):
    """Where `feature` is from `first` to `last`, residuals are Gaussian with a deviation of `width`."""

    feature: int
    first: float
    last: float
    width: float
    reason = "noisy stretch"
    has_rate = False
    stands_apart = True

    @classmethod
    def proposals(
        cls, misfit: Misfit, densities: Floats, good: Floats, present: Sequence[Fault]
    ) -> Sequence[Self]:
        sample, clock = misfit.sample, misfit.sample.data.clock
        if clock is None or not clock.strict or len(good) - good.sum() < _FEWEST_ROWS / 2:
            return ()
        order, counted = sample.orders[clock.feature], sample.counted * ~sample.repeated
        best, found = 0.0, []
        for width in _TRIED:
            gains = counted * np.log(_gaussian(misfit.residuals, width * misfit.typical) / densities + 1e-3)
            _, first, last = best_stretch(gains, order[None])
            rows = order[first : last + 1]
            if not _FEWEST_ROWS <= len(rows) <= _LONGEST * len(good):
                continue
            residuals, times = misfit.residuals[rows], sample.warped[clock.feature, rows]
            spread = MEDIAN_TO_SIGMA * float(np.median(abs(residuals)))
            fault = cls(clock.feature, float(times[0]), float(times[-1]), spread)
            gain = np.log(fault.density(misfit)[rows] / densities[rows] + 1e-3) @ counted[rows]
            turning = np.mean(residuals[1:] * residuals[:-1] < 0) >= _TURNING
            if turning and (gain := gain - fault.price(sample, len(rows))) > best:
                best, found = gain, [fault]
        return found

    def odds(self, misfit: Misfit) -> Any:
        return _ODDS * self.claims(misfit.sample.y, misfit.sample.warped)

    def density(self, misfit: Misfit) -> Any:
        return _gaussian(misfit.residuals, max(self.width, _NARROWEST * misfit.typical))

    def learnt(self, misfit: Misfit, posterior: Floats, good: Floats) -> Self:
        squares = posterior @ misfit.residuals.clip(-1e12, 1e12) ** 2 + self.width**2
        return replace(self, width=math.sqrt(squares / (posterior.sum() + 1)))

    def price(self, sample: Sample, count: float) -> float:
        return _PRICE + 2 * math.log(len(sample.y))

    def claims(self, y: Floats, features: Floats) -> Any:
        return (features[self.feature] >= self.first) & (features[self.feature] <= self.last)


def _gaussian(residuals: Floats, width: float) -> Floats:
    return np.exp(-0.5 * (residuals / width).clip(-30, 30) ** 2) / (width * math.sqrt(2 * math.pi))
