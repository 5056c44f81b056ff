"""One round of the guarded rule: weighted, shrunken least squares for every pair of classes."""

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints
from ransac_explorer.core.kernel import inner, kernel

_BLOCK = 512
_ROWS_TO_IGNORE_LEVERAGE = 100  # for each feature


@inner
def _moments(features: Floats, weights: Floats, mean: Floats, scatter: Floats) -> None:
    n_rows, n_features = features.shape
    total = weights.sum()
    for row in range(n_rows):
        for column in range(n_features):
            mean[column] += weights[row] / total * features[row, column]
    for start in range(0, n_rows, _BLOCK):
        block = np.empty((min(_BLOCK, n_rows - start), n_features))
        for row in range(len(block)):
            root = np.sqrt(weights[start + row])
            for column in range(n_features):
                block[row, column] = root * (features[start + row, column] - mean[column])
        product = np.dot(block.T, block)
        for first in range(n_features):
            for second in range(n_features):
                scatter[first, second] += product[first, second]


@inner
def _shrinkage(covariance: Floats, n_effective: float) -> float:
    """What to add to the diagonal: the oracle-approximating shrinkage of Chen and others (2010)."""
    size = len(covariance)
    trace, squares = 0.0, 0.0
    for first in range(size):
        trace += covariance[first, first]
        for second in range(size):
            squares += covariance[first, second] ** 2
    share = min(0.99, (squares + trace**2) / ((n_effective + 1) * max(squares - trace**2 / size, 1e-12)))
    return share / (1 - share) * trace / size


@kernel
def fit_pairs(
    features: Floats, bounds: Ints, weights: Floats, ridge: float, leave_out: bool
) -> tuple[Floats, Floats, float]:
    """The coefficients, each row's error against its closest rival, and the mean ridge.

    Class c holds rows `bounds[c]` to `bounds[c + 1]`. A negative `ridge` is chosen for each pair; it then
    only turns the boundary, since the outputs are stretched back onto their targets. With `leave_out`, the
    errors are those of a fit without the row.
    """
    n_classes, size = len(bounds) - 1, features.shape[1]
    totals, squares = np.zeros(n_classes), np.zeros(n_classes)
    means, scatters = np.zeros((n_classes, size)), np.zeros((n_classes, size, size))
    for label in range(n_classes):
        low, high = bounds[label], bounds[label + 1]
        for row in range(low, high):
            totals[label] += weights[row]
            squares[label] += weights[row] ** 2
        _moments(features[low:high], weights[low:high], means[label], scatters[label])

    # Spreads under the weights, so that rejected rows have no say in how the penalty is shared.
    spreads, everything = np.ones(size), totals.sum()
    for column in range(size if ridge < 0 else 0):
        middle, variance = 0.0, 0.0
        for label in range(n_classes):
            middle += totals[label] * means[label, column] / everything
        for label in range(n_classes):
            variance += scatters[label, column, column] + totals[label] * (means[label, column] - middle) ** 2
        spreads[column] = np.sqrt(max(variance / everything, 1e-3))

    coefficients = np.zeros((n_classes * (n_classes - 1) // 2, size + 1))
    errors = np.full(len(features), -np.inf)
    gram, gap, centre = np.empty((size, size)), np.empty(size), np.empty(size)
    pair, ridges = 0, 0.0
    for first in range(n_classes):
        for second in range(first + 1, n_classes):
            total = totals[first] + totals[second]
            between = totals[first] * totals[second] / total**2
            for i in range(size):
                gap[i] = (means[second, i] - means[first, i]) / spreads[i]
                centre[i] = (totals[first] * means[first, i] + totals[second] * means[second, i]) / total
                for j in range(size):
                    within = scatters[first, i, j] + scatters[second, i, j]
                    gram[i, j] = within / (total * spreads[i] * spreads[j])
            n_effective = total**2 / (squares[first] + squares[second])
            penalty = _shrinkage(gram, n_effective) if ridge < 0 else ridge / total
            ridges += penalty * total
            for i in range(size):
                for j in range(size):
                    gram[i, j] += between * gap[i] * gap[j]
                gram[i, i] += penalty + 1e-10 * (1 + gram[i, i])
            _cholesky(gram)
            slopes = _solved(gram, gap)
            explained = np.dot(slopes, gap)
            stretch = 1.0
            if ridge < 0 and explained > 1e-12:
                stretch = explained / max(explained - penalty * np.dot(slopes, slopes), 1e-3 * explained)
            line = coefficients[pair]
            line[size] = (totals[second] - totals[first]) / total
            for i in range(size):
                line[i] = 2 * between * stretch * slopes[i] / spreads[i]
                line[size] -= line[i] * centre[i]
            for label, target in ((first, -1.0), (second, 1.0)):
                low, high = bounds[label], bounds[label + 1]
                leverages = np.zeros(high - low)
                if leave_out and high - low < _ROWS_TO_IGNORE_LEVERAGE * size:
                    _leverages(features[low:high], centre, spreads, gram, leverages)
                for row in range(low, high):
                    value = line[size]
                    for i in range(size):
                        value += line[i] * features[row, i]
                    own_pull = weights[row] / total * (1 + stretch * leverages[row - low])
                    errors[row] = max(errors[row], (1 - target * value) / (1 - min(own_pull, 0.9)))
            pair += 1
    return coefficients, errors, ridges / pair


@inner
def _cholesky(matrix: Floats) -> None:
    """In place, into the lower triangle. It cannot fail: a pivot lost to rounding is made tiny instead."""
    for i in range(len(matrix)):
        for j in range(i + 1):
            value = matrix[i, j]
            for k in range(j):
                value -= matrix[i, k] * matrix[j, k]
            matrix[i, j] = value / matrix[j, j] if j < i else np.sqrt(max(value, 1e-11 * matrix[i, i]))


@inner
def _solved(root: Floats, vector: Floats) -> Floats:
    out = vector.copy()
    for i in range(len(out)):
        for k in range(i):
            out[i] -= root[i, k] * out[k]
        out[i] /= root[i, i]
    for i in range(len(out) - 1, -1, -1):
        out[i] /= root[i, i]
        for k in range(i):
            out[k] -= root[i, k] * out[i]
    return out


@inner
def _leverages(features: Floats, centre: Floats, spreads: Floats, root: Floats, out: Floats) -> None:
    """Forward substitution for a block of rows at once, which vectorises across them."""
    for start in range(0, len(features), 64):
        count = min(64, len(features) - start)
        white = np.empty((len(centre), count))
        for i in range(len(centre)):
            line = white[i]
            for row in range(count):
                line[row] = (features[start + row, i] - centre[i]) / spreads[i]
            for k in range(i):
                factor, earlier = root[i, k], white[k]
                for row in range(count):
                    line[row] -= factor * earlier[row]
            for row in range(count):
                line[row] /= root[i, i]
                out[start + row] += line[row] ** 2
