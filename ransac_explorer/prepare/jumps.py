"""Where a series jumps from one level to another, and which jumps come back."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints
from ransac_explorer.core.kernel import inner, kernel

_SIDE = 7  # rows on each side of a jump that give its levels; a shorter stretch is a few spikes
_WIDE_SIDE = 5 * _SIDE  # rows on each side that may confirm it
_COMPANY, _AGREEING = 4, 3  # a row is not junk if, of this many on each side, so many agree with it
_AGREES = 2.0  # two rows agree within so many standard deviations of the difference between neighbours
_SMALLEST = 3.8  # the same deviations, for a jump of strength 1: about 5.4σ of white noise
_ABRUPT = 0.5  # the share of such a jump that must come between two neighbours, unlike on a steep slope
_WEAKEST = 0.65  # a jump of this strength is kept only if a full one cancels it
_OVERSTATED = 1.5  # an estimate from a few dozen rows can overstate the noise by this factor
_DRIFT = 1 / 6  # the share of a jump by which the level may move beside it
_MARGIN = 3.0  # nats, beyond the cost of choosing its place, by which a jump must beat noise and junk
_PRICE_OF_LEVEL = 3.0  # further nats against the junk, which could have agreed at any level
_WIDEST_JUNK = 10.0  # times a jump: junk that spreads wider is treated as spreading this wide
_LEAST_JUNK = 0.02  # the least odds of junk
_LONGEST_GAP = 12.0  # usual time steps: across a longer gap any trend looks like a jump, so it counts as weak
_CANCELS = 0.35  # the share of a jump by which the way back may differ
_LONGEST_STRETCH = 0.3  # share of the rows: a longer stretch is as likely the true level as the rest
_QUARTILE = 0.3186  # the lower quartile of a Gaussian's distance from its mean, in deviations
_MEDIAN = 0.6745


@dataclass(frozen=True)
class Jump:
    """The level changes by `size` between two rows. Below a `strength` of 1, it counts only in a pair."""

    before: int
    after: int
    size: float
    strength: float


def find_jumps(times: Floats, y: Floats, step: float) -> list[Jump]:
    found = _jumps(times, y, _LONGEST_GAP * step).tolist()
    return [Jump(int(before), int(after), size, strength) for before, after, size, strength in found]


def paired(jumps: list[Jump], n_rows: int) -> tuple[list[tuple[Jump, Jump]], list[Jump]]:
    """The jumps that cancel, two by two; and those that last."""
    pairs: list[tuple[Jump, Jump]] = []
    left = [jump for jump in jumps if jump.strength >= 1]
    for weak in ([], [jump for jump in jumps if jump.strength < 1]):
        # The shortest stretches are matched first, since the gap between two cancels as well.
        left = sorted(left + weak, key=lambda jump: jump.after)
        found = [(away, back) for away, back in pairwise(left) if _cancel(away, back, n_rows)]
        taken: set[Jump] = set()
        for pair in sorted(found, key=lambda pair: pair[1].after - pair[0].after):
            if taken.isdisjoint(pair):
                pairs.append(pair)
                taken.update(pair)
        left = [jump for jump in left if jump.strength >= 1 and jump not in taken]
    return pairs, left


def _cancel(away: Jump, back: Jump, n_rows: int) -> bool:
    alike = abs(away.size + back.size) < _CANCELS * max(abs(away.size), abs(back.size))
    strong = away.strength + back.strength >= 1 + _WEAKEST
    return alike and strong and back.after - away.before <= _LONGEST_STRETCH * n_rows


@kernel
def roughness(y: Floats, share: float, deviations: float) -> float:
    """The standard deviation of the difference between neighbours.

    It comes from the quantile `share` of their sizes, which for a Gaussian is so many `deviations`.
    """
    stride = len(y) // 4000 + 1
    gaps = np.abs(y[1::stride] - y[:-1:stride])
    gaps = gaps[gaps > 0]
    return np.quantile(gaps, share) / deviations if len(gaps) else 0.0


@kernel
def _in_company(y: Floats, reach: float) -> Ints:
    counts = np.zeros(len(y), np.int8)
    for lag in range(1, _COMPANY + 1):
        earlier, later = y[:-lag], y[lag:]
        for own in (counts[:-lag], counts[lag:]):
            for place in range(len(own)):
                own[place] += abs(later[place] - earlier[place]) <= reach
    return np.flatnonzero(counts >= _AGREEING)


@inner
def _middle(values: Floats, first: int) -> float:
    """The median of one side's values, with nothing allocated."""
    for one in range(first, first + _SIDE):
        below = equal = 0
        for other in range(first, first + _SIDE):
            below += values[other] < values[one]
            equal += values[other] == values[one]
        if below <= _SIDE // 2 < below + equal:
            return values[one]
    return np.nan


@inner
def _support(y: Floats, first: int, step: int, own: float, other: float, noise: float, junk: float) -> float:
    """The most nats by which the rows from `first` on favour their `own` level, when any may be junk.

    `junk` is its density times its odds. So junk that happens to agree, among the curve's rows, gains none.
    """
    width = max(noise, _DRIFT * abs(own - other))
    floor, total, most = junk * width * np.sqrt(2 * np.pi), 0.0, 0.0
    for place in range(first, min(max(first + step * _WIDE_SIDE, -1), len(y)), step):
        near, far = (y[place] - own) / width, (y[place] - other) / width
        total += np.log((np.exp(-0.5 * near * near) + floor) / (np.exp(-0.5 * far * far) + floor))
        most = max(most, total)
    return most


@kernel
def _jumps(times: Floats, y: Floats, longest_gap: float) -> Floats:
    """A row of the fields of each `Jump`."""
    # Junk inflates the first estimate, and the rows that it leaves give a better one.
    rough = roughness(y, 0.25, _QUARTILE)
    rough = min(rough, roughness(y[_in_company(y, _AGREES * rough)], 0.5, _MEDIAN))
    places = _in_company(y, _AGREES * rough)
    kept, jumps = y[places], np.empty((len(places) // _SIDE + 1, 4))
    rough = roughness(kept, 0.5, _MEDIAN)
    if len(kept) < 2 * _SIDE or rough == 0:
        return jumps[:0]
    # A random walk separates the two sides further than neighbours. `drift` is the variance it adds a row.
    strides = kept[::_SIDE]
    wander = roughness(strides[1:] - strides[:-1], 0.5, _MEDIAN) / 3**0.5
    drift = max(wander**2 - rough**2, 0) / (2 * _SIDE / 3 - 1)
    least = _SMALLEST * max(rough, wander / (1 + 2 / len(strides) ** 0.5))  # less what chance may add
    bar = np.log(len(y)) + _MARGIN
    found, latest, best = 0, -_SIDE, 0.0
    for at in range(_SIDE, len(kept) - _SIDE + 1):
        before, after, leap = places[at - 1], places[at], kept[at] - kept[at - 1]
        if abs(leap) <= _WEAKEST * _ABRUPT * least:
            continue
        low, high = _middle(kept, at - _SIDE), _middle(kept, at)
        size, between = high - low, drift * (after - before - 1)
        # Where the noise wanders the two neighbours measure a jump best, and elsewhere the two medians do.
        of_medians = rough**2 * np.pi / (2 * _SIDE) + drift * 2 * _SIDE / 3
        surprise = max(leap**2 / (rough**2 + between), size**2 / (of_medians + between)) / 2
        if surprise <= bar or abs(size) <= _WEAKEST * least or leap / size < _WEAKEST * _ABRUPT:
            continue
        local = roughness(kept[max(at - 3 * _SIDE, 0) : at + 3 * _SIDE], 0.5, _MEDIAN) / _OVERSTATED
        strength = min(abs(size) / max(least, _SMALLEST * local), leap / size / _ABRUPT)
        if times[after] - times[before] > longest_gap:
            strength = min(strength, _WEAKEST)
        # Junk is judged nearby, since in a rough stretch the rows that agree are a lucky few.
        first, end = max(before - _WIDE_SIDE, 0), min(after + _WIDE_SIDE, len(y))
        odds = max(
            (end - first) / (np.searchsorted(places, end) - np.searchsorted(places, first)) - 1, _LEAST_JUNK
        )
        junk = odds / min(float(np.ptp(y[first:end])), _WIDEST_JUNK * abs(size))
        noise = max(rough, local) / 2**0.5
        ahead = _support(y, after, 1, high, low, noise, junk)
        behind = _support(y, before, -1, low, high, noise, junk)
        rival = at - latest < _SIDE
        if (
            strength >= _WEAKEST
            and min(ahead, behind) > bar + _PRICE_OF_LEVEL
            and not (rival and strength <= best)
        ):
            found -= rival
            jumps[found, 0], jumps[found, 1], jumps[found, 2], jumps[found, 3] = before, after, size, strength
            found, latest, best = found + 1, at, strength
    return jumps[:found]
