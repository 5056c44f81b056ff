"""The chance that each label is wrong, given where its row lies.

Lying on the wrong side is not enough, since classes overlap. So the margins are calibrated together with a
table of how often each true class gets each label. Overlap fades away from a boundary; wrong labels do not.
"""

import math

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints
from ransac_explorer.core.kernel import kernel

_CALIBRATION_CELLS = 20_000
_ROUNDS = 30


def true_class_chances(margins: Floats, classes: Ints) -> Floats:
    """Classes × rows: the chance of each true class, given a row's `margins` and its label."""
    n_classes, n_rows = margins.shape
    typical = float(np.median(abs(margins.max(axis=0)[:: max(1, n_rows // 5000)])))
    scores = (margins / max(typical, 1e-300)).clip(-4, 4)
    rows = (
        np.random.default_rng(0).integers(n_rows, size=_CALIBRATION_CELLS) if n_rows > 20_000 else slice(None)
    )
    slope, biases, labelling = _calibrate(np.ascontiguousarray(scores[:, rows].T), classes[rows])
    scores *= slope
    scores += biases[:, None] - scores.max(axis=0)
    chances = np.exp(scores, out=scores) * labelling[:, classes]
    return chances / chances.sum(axis=0)


@kernel
def _calibrate(scores: Floats, classes: Ints) -> tuple[float, Floats, Floats]:
    """EM for P(true) = softmax(slope × scores + biases), and `labelling[true, given]`."""
    n_rows, n_classes = scores.shape
    slope, biases = 2.0, np.zeros(n_classes)
    labelling = np.full((n_classes, n_classes), 0.05 / (n_classes - 1))
    for label in range(n_classes):
        labelling[label, label] = 0.95
    prior = np.empty(n_classes)
    for _ in range(_ROUNDS):
        counts = np.full((n_classes, n_classes), 0.1 / n_classes)
        pull, stiffness = np.zeros(n_classes), np.ones(n_classes)
        slope_pull, slope_stiffness = 0.0, 0.1
        for row in range(n_rows):
            given = classes[row]
            total, evidence, mean, square = 0.0, 0.0, 0.0, 0.0
            for label in range(n_classes):
                prior[label] = math.exp(slope * scores[row, label] + biases[label])
                total += prior[label]
                evidence += prior[label] * labelling[label, given]
            for label in range(n_classes):
                before, after = prior[label] / total, prior[label] * labelling[label, given] / evidence
                counts[label, given] += after
                pull[label] += after - before
                stiffness[label] += 2 * before * (1 - before)
                slope_pull += (after - before) * scores[row, label]
                mean += before * scores[row, label]
                square += before * scores[row, label] ** 2
            slope_stiffness += square - mean * mean
        slope = min(max(slope + min(slope_pull / slope_stiffness, 1.0), slope / 2), 10.0)
        for label in range(n_classes):
            biases[label] += min(max((pull[label] - biases[label]) / stiffness[label], -1.0), 1.0)
            counts[label, label] += 1
            total = counts[label].sum()
            for given in range(n_classes):
                labelling[label, given] = counts[label, given] / total
    return slope, biases, labelling
