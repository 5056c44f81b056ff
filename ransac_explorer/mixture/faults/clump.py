"""A clump: extra rows, close together in the inputs and the target, beside the curve's own."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints
from ransac_explorer.mixture.faults.protocol import Fault, Misfit
from ransac_explorer.mixture.sample import Sample

# In an input's own deviations: a wider clump is not confined in that input, and a narrower one is a tie.
_WIDEST, _NARROWEST = 0.35, 0.01
_EVEN_RANGE = math.sqrt(12)  # of evenly spread rows with unit deviation, which sets their usual density
_APART = 3.0  # σ from the curve: a crowd of rows any nearer is the curve's own
_PRICE_OF_PARAMETER = 2.5  # nats: each is known to about a twelfth of its range
_EDGE = 12.0  # nearly all its rows lie within this squared distance, plus two for each dimension
# The search for crowded places compares each pair of bins, about a clump wide, with pairs on either side.
_BINS, _REACH, _BESIDE = 32, 2.5, 3  # bins; deviations that they cover each way; bins to the compared pair
_CROWDED, _DENSER = 3.0, 1.5  # the standard errors, and the factor, by which a place must outnumber those
_SEED_SHARE = 0.75  # this share of a place's extra rows, the closest in the target, starts the clump
_MOST, _STEPS = 6, 6  # clumps, and steps of EM for each


@dataclass(frozen=True, eq=False)
class Clump(Fault):
    """A Gaussian in some `features` and, last in `centre` and `spread`, the target.

    Its odds are its rows' density among the inputs over the usual one, as if the curve's rows ran on
    beneath it. So a stretch that is merely unlike its neighbours, as a peak is, makes a poor clump.
    """

    features: Ints
    centre: Floats
    spread: Floats
    share: float
    reason = "in a clump"
    has_rate = False

    @classmethod
    def suspected(cls, sample: Sample) -> Sequence["Clump"]:
        return _crowded_places(sample)

    @classmethod
    def around(cls, sample: Sample, weights: Floats) -> Self:
        total = float(weights.sum()) + 1e-9
        values = np.vstack([sample.warped, sample.y.clip(-1e6, 1e6)])
        centre = values @ weights / total
        spread = np.sqrt(np.square(values - centre[:, None]) @ weights / total)
        features = np.flatnonzero((spread[:-1] < _WIDEST) & sample.continuous)
        if not len(features):
            features = np.array([spread[:-1].argmin()])
        kept = np.append(features, -1)
        least = np.append(np.full(len(features), _NARROWEST), sample.least**0.5)
        spread = np.maximum(spread[kept], least)
        spread[:-1] = np.minimum(spread[:-1], _WIDEST)
        return cls(features, centre[kept], spread, total / len(weights))

    def odds(self, misfit: Misfit) -> Any:
        return self._odds(misfit.sample)

    def _odds(self, sample: Sample) -> Floats:
        peak = np.prod(_EVEN_RANGE / math.sqrt(2 * math.pi) / self.spread[:-1])
        return self.share * peak * np.exp(-0.5 * self._squares(sample.warped))

    def density(self, misfit: Misfit) -> Any:
        apart = -np.expm1(-((misfit.residuals / (_APART * misfit.sigmas)).clip(-9, 9) ** 4))
        return apart * self._density(misfit.sample.y, max(self.spread[-1], misfit.typical))

    def _density(self, y: Floats, spread: float) -> Floats:
        return np.exp(-0.5 * ((y - self.centre[-1]) / spread) ** 2) / (math.sqrt(2 * math.pi) * spread)

    def learnt(self, misfit: Misfit, posterior: Floats, good: Floats) -> Self:
        return self.around(misfit.sample, posterior)

    def price(self, sample: Sample, count: float) -> float:
        return min(count, 1) * _PRICE_OF_PARAMETER * (2 * len(self.centre) + 1)

    def claims(self, y: Floats, features: Floats) -> Any:
        across = (y - self.centre[-1]) / self.spread[-1]
        return self._squares(features) + across**2 < _EDGE + 2 * len(self.centre)

    def _squares(self, features: Floats) -> Floats:
        offsets = (features[self.features] - self.centre[:-1, None]) / self.spread[:-1, None]
        return np.square(offsets).sum(axis=0)


def _crowded_places(sample: Sample) -> list[Clump]:
    """Clumps where an input has more rows than on either side, found without any curve."""
    clumps: list[Clump] = []
    left, features = sample.counted * ~sample.repeated, np.flatnonzero(sample.continuous)
    bins = ((sample.warped[features] + _REACH) * (_BINS / (2 * _REACH))).clip(-1, _BINS).astype(np.intp) + 1
    places = bins + (_BINS + 2) * np.arange(len(features))[:, None]
    while len(features) and len(clumps) < _MOST:
        counts = np.bincount(places.ravel(), np.tile(left, len(features)), (_BINS + 2) * len(features))
        pairs = counts.reshape(len(features), -1)
        pairs = pairs[:, 1:-2] + pairs[:, 2:-1]
        beside = np.pad(pairs, ((0, 0), (_BESIDE, _BESIDE)))
        even = 2 * left.sum() * (2 * _REACH / _BINS) / _EVEN_RANGE
        usual = np.maximum((beside[:, : -2 * _BESIDE] + beside[:, 2 * _BESIDE :]) / 2, even)
        excess = 2 * (np.sqrt(pairs) - np.sqrt(usual))
        which, place = np.unravel_index(excess.argmax(), excess.shape)
        if excess[which, place] < _CROWDED or pairs[which, place] < _DENSER * usual[which, place]:
            break
        rows = np.flatnonzero((left > 0.5) & np.isin(bins[which] - place, (1, 2)))
        count = min(max(int(_SEED_SHARE * (pairs[which, place] - usual[which, place])), 2), len(rows) - 1)
        rows = rows[sample.y[rows].argsort(kind="stable")]
        first = (sample.y[rows[count:]] - sample.y[rows[:-count]]).argmin()
        posterior = np.zeros(len(left))
        posterior[rows[first : first + count]] = 1
        background = 1 / sample.widths[0]
        for _ in range(_STEPS):
            clump = Clump.around(sample, posterior)
            own = clump._odds(sample) * clump._density(sample.y, clump.spread[-1])
            posterior = left * own / (own + background)
        clumps.append(clump)
        left = left - posterior
        left[rows[first : first + count]] = 0
    return clumps
