"""Where a series jumps from one level to another, and which jumps come back."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints, Mask
from ransac_explorer.core.kernel import kernel

_SIDE = 7  # rows on each side of a jump that give its levels; a shorter stretch is a few spikes
_WIDE_SIDE = 4 * _SIDE  # rows on each side that must bear it out
_COMPANY, _AGREEING = 4, 3  # a row is no junk if, of this many on each side, so many agree with it
_AGREES = 2.0  # deviations of the difference between neighbours
_SMALLEST = 3.8  # the same deviations, for a jump: about 5.4σ of white noise
_WANDERS = 1.4  # times what white noise would give, which chance seldom reaches
_DOUBTFUL, _MOST_ASTRAY = 0.65, 3  # the share of a sure jump, and the rows astray, that junk may leave
_OVERSTATED = 1.5  # a few dozen rows can make the noise seem so much larger
_ABRUPT = 0.5  # of a jump, that must come between two neighbours; a steep slope has none
_LONGEST_GAP = 12.0  # usual steps: across a longer one, any trend looks like a jump
_CANCELS = 0.35  # of a jump, by which the way back may differ
_LONGEST_STRETCH = 0.3  # of the rows: a longer one is as likely the true level as the rest
_QUARTILE = 0.3186  # the lower quartile of a Gaussian's distance from its mean, in deviations
_MEDIAN = 0.6745


@dataclass(frozen=True)
class Jump:
    """The level changes by `size` between two places."""

    before: int
    after: int
    size: float
    sure: bool


def find_jumps(times: Floats, y: Floats, step: float) -> list[Jump]:
    places, sizes = _jumps(times, y, _LONGEST_GAP * step)
    pairs = zip(places.tolist(), sizes.tolist(), strict=True)
    return [Jump(before, after, size, bool(sure)) for (before, after, sure), size in pairs]


def paired(jumps: list[Jump], n_rows: int) -> tuple[list[tuple[Jump, Jump]], list[Jump]]:
    """The jumps that cancel, two by two; and those that last. A sure jump vouches for a doubtful way back."""
    pairs: list[tuple[Jump, Jump]] = []
    left = [jump for jump in jumps if jump.sure]
    for doubtful in ([], [jump for jump in jumps if not jump.sure]):
        # The shortest stretches are matched first, since the gap between two cancels as well.
        left = sorted(left + doubtful, key=lambda jump: jump.after)
        found = [(away, back) for away, back in pairwise(left) if _cancel(away, back, n_rows)]
        taken: set[Jump] = set()
        for pair in sorted(found, key=lambda pair: pair[1].after - pair[0].after):
            if taken.isdisjoint(pair):
                pairs.append(pair)
                taken.update(pair)
        left = [jump for jump in left if jump.sure and jump not in taken]
    return pairs, left


def _cancel(away: Jump, back: Jump, n_rows: int) -> bool:
    alike = abs(away.size + back.size) < _CANCELS * max(abs(away.size), abs(back.size))
    return alike and (away.sure or back.sure) and back.after - away.before <= _LONGEST_STRETCH * n_rows


@kernel
def roughness(y: Floats, share: float, deviations: float) -> float:
    """The deviation of the difference between neighbours, from a quantile that lies so many from 0."""
    gaps = np.abs(y[1:] - y[:-1])[:: len(y) // 4000 + 1]
    gaps = gaps[gaps > 0]
    return np.quantile(gaps, share) / deviations if len(gaps) else 0.0


@kernel
def _in_company(y: Floats, reach: float) -> Mask:
    out = np.empty(len(y), np.bool_)
    for place in range(len(y)):
        count = -1
        for other in range(max(place - _COMPANY, 0), min(place + _COMPANY + 1, len(y))):
            count += abs(y[other] - y[place]) <= reach
        out[place] = count >= _AGREEING
    return out


@kernel
def _middle(values: Floats) -> float:
    """The median of a few values, odd in number, with nothing allocated."""
    for value in values:
        below = equal = 0
        for other in values:
            below += other < value
            equal += other == value
        if below <= len(values) // 2 < below + equal:
            return value
    return np.nan


@kernel
def _holding(kept: Floats, starts: Ints, sizes: Floats) -> Mask:
    """Whether each new level holds, or is left by a jump back. In a long series, junk can fake one edge."""
    out = np.empty(len(starts), np.bool_)
    for index, at in enumerate(starts):
        size, first, end = sizes[index], max(at - _WIDE_SIDE, 0), at + _WIDE_SIDE
        for other in range(max(index - 1, 0), min(index + 2, len(starts))):
            if abs(size + sizes[other]) < _CANCELS * max(abs(size), abs(sizes[other])):
                first, end = (
                    (max(first, starts[other]), end) if other < index else (first, min(end, starts[other]))
                )
        out[index] = (np.median(kept[at:end]) - np.median(kept[first:at])) / size > 0.5
    return out


@kernel
def _jumps(times: Floats, y: Floats, longest_gap: float) -> tuple[Ints, Floats]:
    """For each jump, the places before and after it and whether it is sure; and its size."""
    places = np.flatnonzero(_in_company(y, _AGREES * roughness(y, 0.25, _QUARTILE)))
    kept, found, latest, best = y[places], 0, -_SIDE, 0.0
    jumps, sizes = np.empty((len(kept) // _SIDE + 1, 3), np.int64), np.empty(len(kept) // _SIDE + 1)
    # Noise that wanders parts the two sides further than it parts neighbours.
    rough, strides = roughness(kept, 0.5, _MEDIAN), kept[::_SIDE]
    wander = roughness(strides[1:] - strides[:-1], 0.5, _MEDIAN) / 3**0.5
    least = _SMALLEST * (wander if wander > _WANDERS * rough else rough)
    for at in range(_SIDE, len(kept) - _SIDE + 1):
        leap = kept[at] - kept[at - 1]
        if (
            abs(leap) <= _DOUBTFUL * _ABRUPT * least
            or times[places[at]] - times[places[at - 1]] > longest_gap
        ):
            continue
        before, after = kept[at - _SIDE : at], kept[at : at + _SIDE]
        low, high = _middle(before), _middle(after)
        size, middle = high - low, (low + high) / 2
        if abs(size) <= _DOUBTFUL * least or leap / size < _DOUBTFUL * _ABRUPT:
            continue
        # Each side keeps to its own level, the nearest rows above all.
        astray = ((before - middle) * size >= 0).sum() + ((after - middle) * size <= 0).sum()
        nearest = max(np.abs(before[-2:] - low).max(), np.abs(after[:2] - high).max())
        local = (
            _SMALLEST * roughness(kept[max(at - 3 * _SIDE, 0) : at + 3 * _SIDE], 0.5, _MEDIAN) / _OVERSTATED
        )
        sure = (
            astray <= 1
            and nearest < abs(size) / 2
            and abs(size) > max(least, local)
            and leap / size >= _ABRUPT
        )
        merit = _SIDE * sure - astray + min(leap / size, 1.0)
        rival = at - latest < _SIDE
        if astray <= _MOST_ASTRAY and not (rival and merit <= best):
            found -= rival
            jumps[found, 0], jumps[found, 1], jumps[found, 2], sizes[found] = (
                places[at - 1],
                places[at],
                sure,
                size,
            )
            found, latest, best = found + 1, at, merit
    holding = _holding(kept, np.searchsorted(places, jumps[:found, 1]), sizes[:found])
    return jumps[:found][holding], sizes[:found][holding]
