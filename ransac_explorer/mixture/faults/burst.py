"""A burst: a stretch of one input where junk takes the place of the curve's rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints
from ransac_explorer.core.kernel import kernel
from ransac_explorer.mixture.faults.protocol import Fault, Misfit
from ransac_explorer.mixture.sample import Sample

_FEWEST_ROWS = 5
_ODDS = 50.0  # against a good row within the stretch
_NARROWEST = 12.0  # in σ: a stretch of rows that agree more closely is a feature of the curve
_PRICE = 6.0  # nats, for estimating its range of targets, and because bursts are rare


@dataclass(frozen=True, eq=False)
class Burst(Fault):
    """Where `feature` is from `first` to `last`, targets are uniform from `low` to `high`."""

    feature: int
    first: float
    last: float
    low: float
    high: float
    reason = "in a burst"
    has_rate, stands_apart = False, True

    @classmethod
    def proposals(
        cls, misfit: Misfit, densities: Floats, good: Floats, present: Sequence[Fault]
    ) -> Sequence[Self]:
        sample = misfit.sample
        features, counted = np.flatnonzero(sample.data.curved), sample.counted * ~sample.repeated
        rejected = (1 - good) * counted
        for fault in present:
            rejected *= 1 - fault.claims(sample.y, sample.warped)
        if not len(features) or (count := float(rejected.sum())) < _FEWEST_ROWS:
            return ()
        # The stretch whose rejected rows most outnumber the others, each counted by how surprising it is.
        gains = rejected * -math.log(min(count / len(good), 0.5)) - (counted - rejected) * math.log(_ODDS)
        which, first, last = best_stretch(gains, sample.orders[features])
        feature, rows = int(features[which]), sample.orders[features[which], first : last + 1]
        if not _FEWEST_ROWS <= len(rows) <= len(good) / 2:
            return ()
        x, y = sample.warped[feature, rows], np.sort(sample.y[rows])
        # An extreme value among them would stretch the range, so it is left to the junk.
        reach = y[-1 - len(y) // 4] - y[len(y) // 4]
        y = y[abs(y - y[len(y) // 2]) <= 3 * reach]
        burst = cls(feature, float(x[0]), float(x[-1]), float(y[0]), float(y[-1]))
        inside = burst.claims(sample.y, sample.warped)
        gain = np.log(1 / (1 + _ODDS) + burst.density(misfit) / densities)[inside] @ counted[inside]
        return [burst] if gain > burst.price(sample, len(rows)) else ()

    def odds(self, misfit: Misfit) -> Any:
        return _ODDS * self.claims(misfit.sample.y, misfit.sample.warped)

    def density(self, misfit: Misfit) -> Any:
        width = max(self.high - self.low, _NARROWEST * misfit.typical)
        return (abs(misfit.sample.y - (self.low + self.high) / 2) <= 0.500001 * width) / width

    def price(self, sample: Sample, count: float) -> float:
        return _PRICE + math.log(len(sample.y) ** 2 * len(sample.warped))

    def claims(self, y: Floats, features: Floats) -> Any:
        return (features[self.feature] >= self.first) & (features[self.feature] <= self.last)


@kernel
def best_stretch(gains: Floats, orders: Ints) -> tuple[int, int, int]:
    """The row of `orders`, and the first and last place in it, of the run with the highest sum (Kadane)."""
    highest, best = -np.inf, (0, 0, 0)
    for which in range(len(orders)):
        total, first = 0.0, 0
        for place in range(len(gains)):
            if total <= 0:
                total, first = 0.0, place
            total += gains[orders[which, place]]
            if total > highest:
                highest, best = total, (which, first, place)
    return best
