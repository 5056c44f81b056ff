"""The chance that each label is wrong, given where its row lies.

Lying on the wrong side is not enough, since classes overlap. So the margins are calibrated together with a
table of how often each true class gets each label. Overlap fades away from a boundary; wrong labels do not.
"""

import math

import numpy as np

from ransac_explorer.classify.training import some_rows
from ransac_explorer.core.arrays import Floats, Ints, Mask
from ransac_explorer.core.kernel import kernel

_CALIBRATION_ROWS = 10_000
_ROUNDS = 30


def true_class_chances(margins: Floats, classes: Ints) -> Floats:
    """Classes × rows: the chance of each true class, given a row's `margins` and its label."""
    rows = some_rows(len(classes), _CALIBRATION_ROWS)
    typical = float(np.median(abs(margins[:, rows].max(axis=0))))
    scores = (margins / max(typical, 1e-150)).clip(-4, 4)
    sample, given = scores[:, rows], classes[rows]
    clear = sample.max(axis=0) >= 1
    wrong = np.mean(sample.argmax(axis=0)[clear] != given[clear]) if clear.any() else 0.0
    slope, biases, labelling = _calibrate(np.ascontiguousarray(sample.T), given, min(max(wrong, 0.005), 0.45))
    scores *= slope
    scores += biases[:, None] - scores.max(axis=0)
    chances = np.exp(scores, out=scores) * labelling[:, classes]
    return chances / chances.sum(axis=0)


@kernel
def _calibrate(scores: Floats, classes: Ints, wrong: float) -> tuple[float, Floats, Floats]:
    """EM for P(true) = softmax(slope × scores + biases), and for `labelling[true, given]`.

    It starts from a guess at the share of labels that are `wrong`.
    """
    n_rows, n_classes = scores.shape
    slope, biases = 3.0, np.zeros(n_classes)
    labelling = np.full((n_classes, n_classes), wrong / (n_classes - 1))
    for label in range(n_classes):
        labelling[label, label] = 1 - wrong
    prior = np.empty(n_classes)
    for _ in range(_ROUNDS):
        counts = np.full((n_classes, n_classes), 1 / n_classes)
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
        slope = min(max(slope + min(slope_pull / slope_stiffness, 1.0), slope / 2), 20.0)
        for label in range(n_classes):
            biases[label] += min(max((pull[label] - biases[label]) / stiffness[label], -1.0), 1.0)
            counts[label, label] += 1
            total = counts[label].sum()
            for given in range(n_classes):
                labelling[label, given] = counts[label, given] / total
    return slope, biases, labelling


def lie_together(features: Floats, classes: Ints, suspect: Mask) -> bool:
    """Whether most suspects' nearest neighbours have the same label, which random flips would not give."""
    rows = some_rows(len(classes), 2000)
    features, classes, asked = features[rows], classes[rows], suspect[rows].nonzero()[0]
    asked = asked[some_rows(len(asked), 60)]
    if len(asked) < 15:
        return False
    squares = np.einsum("ij,ij->i", features, features) - 2 * features[asked] @ features.T
    squares[np.arange(len(asked)), asked] = np.inf
    return bool(np.mean(classes[squares.argmin(axis=1)] == classes[asked]) > 0.75)
