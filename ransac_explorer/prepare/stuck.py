"""The runs in which a sensor was stuck at one reading."""

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints, Mask
from ransac_explorer.core.kernel import kernel
from ransac_explorer.prepare.clock import FEWEST_TIMES

_LONGEST_BREAK = 6  # rows of junk that may interrupt a stuck run
_FEWEST_STUCK, _LONGEST = 6, 0.5  # rows; and the share of them beyond which a run is the usual state
_SURPRISE = 12.0  # nats, beyond the cost of choosing its place, by which a stuck run must beat chance
_LIMIT = 0.005  # a value with a smaller share of the rows beyond it is a limit, where runs are natural
_WAVERS, _NEAR = 3, 0.05  # so many breaks in a run, within this share of the targets' spread, are not junk
# Readings approach a limit gradually, from one side, and hardly ever pass it.
_NEARING = 0.5  # the last few come within this share of the other neighbours' distance from the value
_ONE_SIDED = 0.85  # the share of the neighbours on one side, which leaves room for junk
_CLOSE, _PASSED = 0.1, 0.15  # within this share of the spread, so few readings lie past it for each inside
_ELSEWHERE = 4.0  # a value that occurs in so many times its run's rows is a state of rest


def stuck_runs(y: Floats) -> list[Ints]:
    """The places in each run of one value that is too long for chance, given how often neighbours tie."""
    firsts, ties = _chains(y)
    counts = np.bincount(firsts)
    found: list[Ints] = []
    for first in np.flatnonzero(counts >= _FEWEST_STUCK).tolist():
        count = int(counts[first])
        places = first + np.flatnonzero(firsts[first : first + count * (_LONGEST_BREAK + 1)] == first)
        reach, last = max(count, FEWEST_TIMES), places[-1] + 1
        if last - first > _LONGEST * len(y):
            continue
        around = np.r_[max(first - reach, 0) : first, last : min(last + reach, len(y))]
        chance = (ties[around].sum() + 1) / (len(around) + 2)
        if chance > 0.5 or count < (last - first) / 2:
            continue
        surprising = -(count - 1) * np.log(chance) > np.log(len(y)) + _SURPRISE
        if surprising and not (_is_rest(y, y[first], count) or _is_calm(y, first, last)):
            found.append(places)
    return found


def _is_calm(y: Floats, first: int, last: int) -> bool:
    """Whether the readings only waver about the value, or come to rest at it gradually, as at a limit."""
    gaps = abs(y[first:last] - y[first])
    spread = np.ptp(np.quantile(y[:: len(y) // 2000 + 1], [0.05, 0.95]))
    if np.count_nonzero(gaps) >= _WAVERS and np.median(gaps[gaps > 0]) < _NEAR * spread:
        return True
    sides = [side - y[first] for side in (y[:first][::-1][:FEWEST_TIMES], y[last:][:FEWEST_TIMES])]
    above = np.mean(np.concatenate(sides) > 0)
    nearing = [
        np.median(abs(side[:3])) <= _NEARING * np.quantile(abs(side[3:]), 0.25)
        for side in sides
        if len(side) > 3
    ]
    # The crest of a cycle is neared from one side too, but other readings pass it by a little.
    offsets = (y - y[first]) * (1 if above > 0.5 else -1) / (_CLOSE * spread or 1.0)
    inside, past = (np.count_nonzero(abs(offsets - middle) < 0.5) for middle in (0.5, -0.5))
    return bool(max(above, 1 - above) >= _ONE_SIDED and all(nearing) and past <= _PASSED * inside + 1)


def _is_rest(y: Floats, value: float, count: int) -> bool:
    """Whether the readings return to the value at other times, as they do to a dry hour's."""
    beyond = min(np.count_nonzero(y < value), np.count_nonzero(y > value))
    below, above = y[y < value].max(initial=-np.inf), y[y > value].min(initial=np.inf)
    # Among rounded targets every value recurs, so it is compared with those next to it.
    usual = max(np.count_nonzero(y == below), np.count_nonzero(y == above))
    held = np.count_nonzero(y == value)
    return bool(
        held > count + _FEWEST_STUCK if beyond <= _LIMIT * len(y) else held > _ELSEWHERE * (count + usual)
    )


@kernel
def _chains(y: Floats) -> tuple[Ints, Mask]:
    """The first place of each row's chain of equal values, and whether it goes on from an earlier row."""
    firsts, ties = np.arange(len(y)), np.zeros(len(y), np.bool_)
    for place in range(1, len(y)):
        for back in range(1, min(_LONGEST_BREAK + 1, place) + 1):
            if y[place - back] == y[place]:
                firsts[place], ties[place] = firsts[place - back], True
                break
    return firsts, ties
