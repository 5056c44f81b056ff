"""Which trials stand out from the rows around them, at whatever distance. It needs no σ."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ransac_explorer.consensus.trials import Trials
from ransac_explorer.core.arrays import Floats, Ints
from ransac_explorer.core.kernel import kernel
from ransac_explorer.core.run import Run
from ransac_explorer.prepare.data import random_rows

_MOST_ROWS = 800
_WIDER = 8  # a trial's band is compared with one of so many times the area
_BINS, _FIRST_BIN = 96, 190  # half an octave each, which is a float32's exponent and one more bit, from 2⁻³²


def contrasts(
    trials: Trials, weights: NDArray[Any], rows: Ints, reach: tuple[float, float], across: int, run: Run
) -> tuple[Floats, Floats]:
    """For each trial, the nats by which its band is fuller of `rows` than a wider one, and that band's t.

    t is sought within `reach`. Rows stray from a trial in `across` directions.
    """
    view, found = trials.view_of(random_rows(rows, _MOST_ROWS)), np.empty((2, len(weights)))
    first, last = (int(np.float32(min(end, 1e30)).view(np.int32) >> 22) - _FIRST_BIN for end in reach)
    # A trial passes through its own rows, of which this share are in the view.
    own = trials.design.model.n_weights * view.width / len(rows)
    for part, predicted, _ in trials.predictions(np.arange(len(weights)), weights, view):
        run.check()
        found[:, part] = _contrasts(predicted, view.y, first, last, 6 // across, own)
    return found[0], found[1]


@kernel
def _contrasts(predicted: Floats, y: Floats, first: int, last: int, wider: int, own: float) -> Floats:
    distances, out = np.empty(len(y), np.float32), np.zeros((2, len(predicted)))
    bits, counts, edge = distances.view(np.int32), np.empty(_BINS, np.int32), np.empty(1, np.int32)
    first, last = min(max(first, 0), _BINS - 2 - wider), min(max(last, 0), _BINS - 2 - wider)
    for trial in range(len(predicted)):
        for row in range(len(y)):
            distances[row] = abs(predicted[trial, row] - y[row])
        for row in range(len(y)):
            bits[row] = min(max((bits[row] >> 22 & 511) - _FIRST_BIN, 0), _BINS - 1)
        counts[:] = 0
        for row in range(len(y)):
            counts[np.uint32(bits[row])] += 1
        for place in range(1, _BINS):
            counts[place] += counts[place - 1]
        best, edge[0] = 0.0, (last + 1 + _FIRST_BIN) << 22
        for place in range(min(first, last), last + 1):
            near, around = counts[place] - own, counts[place + wider] - own
            if near * _WIDER > around > 0 and near * np.log(_WIDER) > best:
                # The likelihood ratio of a binomial share.
                gain = near * np.log(near * _WIDER / around)
                gain += (around - near) * np.log(max(around - near, 1e-9) / (around * (1 - 1 / _WIDER)))
                if gain > best:
                    best, edge[0] = gain, (place + 1 + _FIRST_BIN) << 22
        out[0, trial], out[1, trial] = best, edge.view(np.float32)[0]
    return out
