"""The part of a line, a curve or a surface that a structure's rows occupy."""

import math
from dataclasses import dataclass

import numpy as np

from ransac_explorer.core.arrays import Floats, Mask
from ransac_explorer.core.kernel import inner, kernel

_MOST_ROWS = 2000  # of those near a structure, that are used to place its ends
_PASSES = 2  # each estimates a side's ends, and then the density of rows between them
_SHORTEST = 1e-3  # the shortest side, as a share of the span
_PRIOR_ROWS = 0.5  # a pseudo-count beyond the ends, so that a row there is never impossible


@dataclass(frozen=True, eq=False)
class Extent:
    """A box from `low` to `high`, in coordinates along a structure that run from -spans/2 to spans/2.

    A share of its rows, the `leak`, may lie anywhere along it: real rows thin out towards their ends.
    """

    low: Floats
    high: Floats
    spans: Floats
    leak: float

    @classmethod
    def fitted(cls, along: Floats, spans: Floats, weights: Floats, odds: Floats) -> "Extent":
        """The most likely box. `weights` are the rows' probabilities of belonging to the structure.

        `odds` is each row's density across the structure, divided by the intensity of everything else.
        """
        low, high, beyond, count = _best_box(along, spans, weights, odds)
        return cls(low, high, spans, (beyond + _PRIOR_ROWS) / (count + 2 * _PRIOR_ROWS))

    def holds(self, along: Floats) -> Mask:
        return _within(along, self.low, self.high)

    def lengthened(self, share: float) -> "Extent":
        """With each end moved out by this share of its side."""
        reach = share * (self.high - self.low)
        return Extent(self.low - reach, self.high + reach, self.spans, self.leak)

    @property
    def densities(self) -> tuple[float, float]:
        """The density of a row's place along the structure: beyond the ends, and within them."""
        beyond = self.leak / math.prod(self.spans.tolist())
        return beyond, beyond + (1 - self.leak) / math.prod((self.high - self.low).tolist())

    def price(self, count: float) -> float:
        return sum(_price_of_ends(count, share) for share in ((self.high - self.low) / self.spans).tolist())


NO_EXTENT = Extent(np.empty(0), np.empty(0), np.empty(0), 0.0)


@kernel
def _price_of_ends(count: float, share: float) -> float:
    """The cost in nats of estimating two ends, each known to about the gap between two rows."""
    return 2 * np.log1p(count / share / 3) if share < 1 else 0.0


@kernel
def _within(along: Floats, low: Floats, high: Floats) -> Mask:
    out = np.ones(along.shape[1], np.bool_)
    for axis in range(len(along)):
        for row in range(len(out)):
            out[row] &= (along[axis, row] >= low[axis]) & (along[axis, row] <= high[axis])
    return out


@inner
def _best_stretch(places: Floats, odds: Floats, rate: float) -> tuple[float, float, float, float]:
    """The ends, row count and gain of the stretch that best suits rows at this `rate` (Kadane's method)."""
    total = count = first = 0.0
    highest, best = -1.0, (0.0, 0.0, 1.0, 0.0)
    for index in range(len(places)):
        total -= rate * (places[index] - places[max(index - 1, 0)])
        if total <= 0:
            total, count, first = 0.0, 0.0, places[index]
        ratio = rate * odds[index]
        total, count = total + np.log1p(ratio), count + ratio / (1 + ratio)
        if total > highest:
            highest, best = total, (first, places[index], max(count, 1.0), total)
    return best


@kernel
def _best_box(
    along: Floats, spans: Floats, weights: Floats, odds: Floats
) -> tuple[Floats, Floats, float, float]:
    """The box's two corners, the weight of the rows beyond it, and the weight of all the rows.

    It starts as the bounding box of the structure's rows, and each side is then shrunk in turn.
    """
    count, most = weights.sum(), weights.max()
    low, high = np.full(len(along), np.inf), np.full(len(along), -np.inf)
    for axis in range(len(along)):
        for row in range(len(weights)):
            if weights[row] >= most / 2:
                low[axis], high[axis] = min(low[axis], along[axis, row]), max(high[axis], along[axis, row])
    for axis in range(len(along)):
        sides = np.maximum(high - low, _SHORTEST * spans)
        side, area = sides[axis], sides.prod()
        low[axis], high[axis] = -np.inf, np.inf
        near = np.flatnonzero(_within(along, low, high) & (odds > 0.01 * area / count))
        stride = len(near) // _MOST_ROWS + 1
        near = near[::stride]
        near = near[np.argsort(along[axis][near])]
        places, scaled = along[axis][near], odds[near] * (stride * side / area)
        first, last, held, gain = 0.0, 0.0, count / stride, 0.0
        for _ in range(_PASSES):
            first, last, held, gain = _best_stretch(places, scaled, held / side)
            # The outermost rows fall short of the ends by about a gap.
            side = min(
                max((last - first) * (held + 1) / max(held - 1, 1), _SHORTEST * spans[axis]), spans[axis]
            )
        low[axis], high[axis] = (first + last - side) / 2, (first + last + side) / 2
        # Ends must gain more than they cost, or a chance gap would cut a piece from a whole circle.
        whole = (
            np.log1p(count / stride / spans[axis] * scaled * (np.abs(places) <= spans[axis] / 2)).sum()
            - count / stride
        )
        if whole > gain - 2 - _price_of_ends(held, side / spans[axis]):
            low[axis], high[axis] = -spans[axis] / 2, spans[axis] / 2
    return low, high, float((weights * ~_within(along, low, high)).sum()), count
