"""Simulated annealing of a network's median squared residual."""

from typing import Any

import numpy as np

from ransac_explorer.core.arrays import Floats
from ransac_explorer.core.kernel import inner, kernel
from ransac_explorer.models.network_kernels import predict

_HALVINGS = 12


@inner
def _covers_half(squares: Floats, bound: float) -> Any:
    limit, count = np.float32(bound), np.int32(0)
    for row in range(len(squares)):
        count = np.int32(count + (squares[row] <= limit))
    return count > len(squares) // 2


@inner
def _median_below(squares: Floats, high: float) -> float:
    """The median to 1 part in 4,000, by bisection: counting vectorises, and selection does not."""
    while high > 1e-30 and _covers_half(squares, high / 2):
        high /= 2
    low = high / 2
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        low, high = (low, middle) if _covers_half(squares, middle) else (middle, high)
    return high


@kernel
def anneal(
    weights: Floats, best: Floats, least: float, x: Floats, y: Floats, moves: Floats, slack: Floats
) -> tuple[float, int]:
    """Try each of `moves` on one unit after another, changing `weights` in place.

    A move shifts a unit's weights, bias and output weight, and the output bias. It is accepted if the median
    grows by less than its factor `slack`. Weights whose median is under `least` are copied to `best`.
    Returns the new `least`, and how many moves were accepted.
    """
    width, n_rows = x.shape[0] + 1, len(y)
    n_units = (len(weights) - 1) // (width + 1)
    parts = np.zeros((n_units, width + 2), np.float32)  # each unit as a network of its own
    for unit in range(n_units):
        for index in range(width):
            parts[unit, index] = weights[unit * width + index]
        parts[unit, width] = weights[n_units * width + unit]
    parts[0, width + 1] = weights[-1]
    outputs, moved = predict(parts, x), np.empty((1, width + 2), np.float32)
    residuals, squares = np.empty(n_rows, np.float32), np.empty(n_rows, np.float32)
    for row in range(n_rows):
        residuals[row] = y[row]
        for unit in range(n_units):
            residuals[row] -= outputs[unit, row]
        squares[row] = residuals[row] * residuals[row]
    median, accepted = _median_below(squares, 1e38), 0
    for move in range(len(moves)):
        if median < least:
            least = median
            for index in range(len(weights)):
                best[index] = weights[index]
        unit = move % n_units
        for index in range(width + 2):
            moved[0, index] = parts[unit, index] + moves[move, index]
        output = predict(moved, x)[0]
        for row in range(n_rows):
            residual = residuals[row] + outputs[unit, row] - output[row]
            squares[row] = residual * residual
        if not _covers_half(squares, median * slack[move]):
            continue
        median, accepted = _median_below(squares, median * slack[move]), accepted + 1
        for row in range(n_rows):
            residuals[row] += outputs[unit, row] - output[row]
            outputs[unit, row] = output[row]
        for index in range(width + 2):
            parts[unit, index] = moved[0, index]
        for index in range(width):
            weights[unit * width + index] = moved[0, index]
        weights[n_units * width + unit] = moved[0, width]
        weights[-1] += moves[move, width + 1]
    return least, accepted
