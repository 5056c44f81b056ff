"""Flagged rows gathered into the stretches of time that they fill."""

from dataclasses import dataclass

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints
from ransac_explorer.core.outcome import Outcome
from ransac_explorer.mixture.verdict import OFF_THE_CURVE

_FEWEST_ROWS = 5  # junk falls in shorter runs by chance
_LONGEST_BREAK = 3  # rows with another verdict or reason, within a stretch


@dataclass(frozen=True, eq=False)
class Stretch:
    """The flagged `rows` from the time `first` to `last`, which share a `reason`."""

    reason: str
    first: float
    last: float
    rows: Ints


def stretches(outcome: Outcome, times: Floats) -> list[Stretch]:
    """In the order of time. Rows with no named fault form a stretch only if it is too long for chance."""
    order = times.argsort(kind="stable")
    flagged, codes, found = outcome.flagged[order], outcome.reasons.codes[order], []
    texts = np.array(outcome.reasons.texts)
    for reason in dict.fromkeys(texts[np.unique(codes[flagged])].tolist()):
        places = np.flatnonzero(flagged & (texts == reason)[codes])
        longest_break, fewest = _LONGEST_BREAK, _FEWEST_ROWS
        if reason == OFF_THE_CURVE:
            chance = min(len(places) / len(order), 0.5)
            longest_break, fewest = 0, max(fewest, np.log(100 * len(order)) / -np.log(chance))
        breaks = np.flatnonzero(np.diff(places) > 1 + longest_break) + 1
        starts, ends = np.append(0, breaks), np.append(breaks, len(places))
        for start, end in zip(starts[ends - starts >= fewest], ends[ends - starts >= fewest], strict=True):
            rows = order[places[start:end]]
            found.append(Stretch(reason, float(times[rows[0]]), float(times[rows[-1]]), rows))
    return sorted(found, key=lambda stretch: stretch.first)
