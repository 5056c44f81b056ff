"""Levenberg-Marquardt for a network with one tanh layer.

With d inputs and H units, a weight vector holds each unit's d weights and bias, then the H output
weights, then the output bias. Many small networks train side by side, one in each vector lane; one large
network is vectorised along its rows.
"""

from typing import Any

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints
from ransac_explorer.core.kernel import inner, kernel

LANES = 64
_ROW_BLOCK = 256
_f32 = np.float32


@inner
def _tanh(z: Any) -> Any:
    # Lambert's continued fraction, good to 1e-5; libm's tanh does not vectorise. The constants are exact
    # in float32, which keeps the result in the precision of `z`.
    z = min(max(z, _f32(-6.25)), _f32(6.25))
    q = z * z
    top = _f32(34459425) + q * (_f32(4729725) + q * (_f32(135135) + q * (_f32(990) + q)))
    bottom = _f32(34459425) + q * (_f32(16216200) + q * (_f32(945945) + q * (_f32(13860) + q * _f32(45))))
    return z * top / bottom


@inner
def _forward(weights: Floats, x: Floats, first: int, count: int, units: Floats, out: Floats) -> None:
    """The hidden activations and the outputs for `count` rows from `first`."""
    n_inputs, n_units = x.shape[0], units.shape[0]
    start = np.uint64(first)  # an unsigned index needs no wrap-around test, which would stop vectorising
    for row in range(count):
        out[row] = weights[-1]
    for unit in range(n_units):
        base = unit * (n_inputs + 1)
        bias, gain = weights[base + n_inputs], weights[n_units * (n_inputs + 1) + unit]
        slope = weights[base]
        for row in range(count):
            units[unit, row] = bias + slope * x[0, start + np.uint64(row)]
        for feature in range(1, n_inputs):
            slope = weights[base + feature]
            for row in range(count):
                units[unit, row] += slope * x[feature, start + np.uint64(row)]
        for row in range(count):
            activation = _tanh(units[unit, row])
            units[unit, row] = activation
            out[row] += gain * activation


@kernel
def predict(weights: Floats, x: Floats) -> Floats:
    """Networks × rows, for one row of `weights` a network, in the precision of `x`."""
    n_rows = x.shape[1]
    units = np.empty(((weights.shape[1] - 1) // (x.shape[0] + 2), 2 * _ROW_BLOCK), x.dtype)
    out = np.empty((weights.shape[0], n_rows), x.dtype)
    for first in range(0, n_rows, 2 * _ROW_BLOCK):
        count = min(2 * _ROW_BLOCK, n_rows - first)
        for network in range(weights.shape[0]):
            _forward(weights[network], x, first, count, units, out[network, first : first + count])
    return out


@inner
def _differentiate(
    weights: Floats, x: Floats, first: int, count: int, units: Floats, scale: Floats, out: Floats
) -> None:
    """The output's derivative by each weight, times each row's `scale`."""
    n_inputs, n_units = x.shape[0], units.shape[0]
    start, gains = np.uint64(first), n_units * (n_inputs + 1)
    for unit in range(n_units):
        base, gain = unit * (n_inputs + 1), weights[gains + unit]
        for row in range(count):
            out[gains + unit, row] = units[unit, row] * scale[row]
            out[base + n_inputs, row] = gain * (1 - units[unit, row] * units[unit, row]) * scale[row]
        for feature in range(n_inputs):
            for row in range(count):
                out[base + feature, row] = out[base + n_inputs, row] * x[feature, start + np.uint64(row)]
    for row in range(count):
        out[gains + n_units, row] = scale[row]


@kernel
def jacobian(weights: Floats, x: Floats) -> Floats:
    """Weights × rows, in float32."""
    n_rows = x.shape[1]
    units = np.empty(((len(weights) - 1) // (x.shape[0] + 2), n_rows))
    out = np.empty((len(weights), n_rows), np.float32)
    scale = np.empty(n_rows)
    first: Any = np.int64(0)  # a literal would compile both helpers a second time
    _forward(weights, x, first, n_rows, units, scale)
    for row in range(n_rows):
        scale[row] = 1.0
    _differentiate(weights, x, first, n_rows, units, scale, out)
    return out


@inner
def _add_products(rows: Floats, count: int, total: Floats) -> None:
    """Add the lower triangle of rows @ rows.T to `total`, in tiles that stay in registers."""
    for i in range(0, rows.shape[0], 4):
        for j in range(0, i + 1, 4):
            a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = c0 = c1 = c2 = c3 = d0 = d1 = d2 = d3 = _f32(0)
            for k in range(count):
                a, b, c, d = rows[i, k], rows[i + 1, k], rows[i + 2, k], rows[i + 3, k]
                p, q, r, s = rows[j, k], rows[j + 1, k], rows[j + 2, k], rows[j + 3, k]
                a0, a1, a2, a3 = a0 + a * p, a1 + a * q, a2 + a * r, a3 + a * s
                b0, b1, b2, b3 = b0 + b * p, b1 + b * q, b2 + b * r, b3 + b * s
                c0, c1, c2, c3 = c0 + c * p, c1 + c * q, c2 + c * r, c3 + c * s
                d0, d1, d2, d3 = d0 + d * p, d1 + d * q, d2 + d * r, d3 + d * s
            tile = (a0, a1, a2, a3, b0, b1, b2, b3, c0, c1, c2, c3, d0, d1, d2, d3)
            for cell in range(16):
                total[i + cell // 4, j + cell % 4] += tile[cell]


@inner
def _solve(system: Floats, size: int, step: Floats) -> None:
    """Solve by Cholesky in place. `system` holds the upper triangle, and the right side in column `size`."""
    for i in range(size):
        pivot = system[i, i : size + 1]
        inverse = 1 / np.sqrt(pivot[0])
        for k in range(len(pivot)):
            pivot[k] *= inverse
        for j in range(i + 1, size):
            factor, start = system[i, j], np.uint64(j)
            for k in range(size + 1 - j):
                system[j, start + np.uint64(k)] -= factor * system[i, start + np.uint64(k)]
    for i in range(size - 1, -1, -1):
        total, start = system[i, size], np.uint64(i + 1)
        for k in range(size - i - 1):
            total -= system[i, start + np.uint64(k)] * step[start + np.uint64(k)]
        step[i] = total / system[i, i]


@inner
def _loss(
    weights: Floats, x: Floats, y: Floats, root: Floats, decay: Floats, units: Floats, out: Floats
) -> float:
    total = 0.0
    for index in range(len(weights)):
        total += decay[index] * weights[index] * weights[index]
    for first in range(0, len(y), _ROW_BLOCK):
        count = min(_ROW_BLOCK, len(y) - first)
        _forward(weights, x, first, count, units, out)
        targets, roots = y[first:], root[first:]
        for row in range(count):
            residual = (targets[row] - out[row]) * roots[row]
            total += residual * residual
    return total


@kernel
def train(
    weights: Floats,
    x: Floats,
    y: Floats,
    root: Floats,
    decay: Floats,
    damping: float,
    steps: int,
    enough: float,
) -> tuple[Floats, float, bool]:
    """Lower Σ (root × residual)² + Σ decay × weight², changing `weights` in place.

    Stops once a step gains under `enough`. Returns the lower triangle of the data's curvature before the
    last step, the damping to go on with, and whether it has converged. With no steps it only measures.
    """
    size = len(weights)
    padded = (size + 4) // 4 * 4  # room for the residuals as one more row, in whole tiles
    units, out = np.empty(((size - 1) // (x.shape[0] + 2), _ROW_BLOCK)), np.empty(_ROW_BLOCK)
    rows, products = np.empty((padded, _ROW_BLOCK), np.float32), np.empty((padded, padded))
    system, step, moved = np.empty((size, size + 1)), np.empty(size), np.empty(size)
    loss = _loss(weights, x, y, root, decay, units, out)
    for _ in range(max(steps, 1)):
        for i in range(padded):
            for j in range(padded):
                products[i, j] = 0.0
        for first in range(0, len(y), _ROW_BLOCK):
            count = min(_ROW_BLOCK, len(y) - first)
            targets, roots = y[first:], root[first:]
            _forward(weights, x, first, count, units, out)
            _differentiate(weights, x, first, count, units, roots, rows)
            for row in range(count):
                rows[size, row] = (targets[row] - out[row]) * roots[row]
            whole = (count + 31) // 32 * 32
            for i in range(padded):
                for row in range(count if i <= size else 0, whole):
                    rows[i, row] = 0.0
            _add_products(rows, whole, products)
        if steps == 0:
            break
        gain = 0.0
        for _attempt in range(8):
            for i in range(size):
                for j in range(i, size):
                    system[i, j] = products[j, i]
                system[i, i] += decay[i] + damping * products[size - 1, size - 1]
                system[i, size] = products[size, i] - decay[i] * weights[i]
            _solve(system, size, step)
            for i in range(size):
                moved[i] = weights[i] + step[i]
            gain = loss - _loss(moved, x, y, root, decay, units, out)
            if gain > 0:
                break
            damping *= 5
        if not gain > 0:
            return products, 1e-3, True
        for i in range(size):
            weights[i] = moved[i]
        loss -= gain
        damping = max(damping / 4, 1e-10)
        if gain < enough and damping < 1e-3:
            return products, damping, True
    return products, damping, False


@inner
def _lane_losses(
    w: Floats, x: Floats, y: Floats, decay: Any, units: Floats, errors: Floats, loss: Floats
) -> None:
    """Activations, residuals and penalised loss of each lane. `x` ends with a feature of ones."""
    n_features, n_rows, lanes = x.shape
    n_units = units.shape[0]
    for lane in range(lanes):
        loss[lane] = 0
    for index in range(len(w)):
        for lane in range(lanes):
            loss[lane] += decay * w[index, lane] * w[index, lane]
    for row in range(n_rows):
        for lane in range(lanes):
            errors[row, lane] = y[row, lane] - w[len(w) - 1, lane]
        for unit in range(n_units):
            for lane in range(lanes):
                units[unit, row, lane] = w[unit * n_features + n_features - 1, lane]
            for feature in range(n_features - 1):
                for lane in range(lanes):
                    units[unit, row, lane] += w[unit * n_features + feature, lane] * x[feature, row, lane]
            for lane in range(lanes):
                activation = _tanh(units[unit, row, lane])
                units[unit, row, lane] = activation
                errors[row, lane] -= w[n_units * n_features + unit, lane] * activation
        for lane in range(lanes):
            loss[lane] += errors[row, lane] * errors[row, lane]


@inner
def _lane_equations(
    w: Floats, x: Floats, units: Floats, errors: Floats, slopes: Floats, system: Floats
) -> None:
    """Add each lane's normal equations to `system`: the lower triangle, then the right side as a last row."""
    n_features, n_rows, lanes = x.shape
    n_units, size = units.shape[0], len(w)
    gains = n_units * n_features
    for row in range(n_rows):
        for unit in range(n_units):
            for feature in range(n_features):
                for lane in range(lanes):
                    slope = w[gains + unit, lane] * (
                        _f32(1) - units[unit, row, lane] * units[unit, row, lane]
                    )
                    slopes[unit * n_features + feature, lane] = slope * x[feature, row, lane]
            for lane in range(lanes):
                slopes[gains + unit, lane] = units[unit, row, lane]
        for lane in range(lanes):
            slopes[size - 1, lane] = 1
            slopes[size, lane] = errors[row, lane]
        for i in range(size + 1):
            for j in range(min(i + 1, size)):
                for lane in range(lanes):
                    system[i, j, lane] += slopes[i, lane] * slopes[j, lane]


@inner
def _lane_solve(system: Floats) -> None:
    """Cholesky in each lane, leaving the solution in the last row."""
    size, lanes = system.shape[1], system.shape[2]
    for j in range(size):
        for lane in range(lanes):
            system[j, j, lane] = _f32(1) / np.sqrt(system[j, j, lane])
        for i in range(j + 1, size + 1):
            for lane in range(lanes):
                system[i, j, lane] *= system[j, j, lane]
            for k in range(j + 1, min(i + 1, size)):
                for lane in range(lanes):
                    system[i, k, lane] -= system[i, j, lane] * system[k, j, lane]
    for j in range(size - 1, -1, -1):
        for lane in range(lanes):
            system[size, j, lane] *= system[j, j, lane]
        for k in range(j):
            for lane in range(lanes):
                system[size, k, lane] -= system[j, k, lane] * system[size, j, lane]


@kernel
def train_subsets(x: Floats, y: Floats, subsets: Ints, initial: Floats, decay: float, steps: int) -> Floats:
    """Train one network on each subset, from `initial`. The subsets fill whole sets of `LANES`.

    Each subset's targets are standardised for training, so that `decay` means the same in any units.
    """
    n_inputs, n_rows, size = x.shape[0], subsets.shape[1], len(initial)
    n_units, lanes = (size - 1) // (n_inputs + 2), min(LANES, len(subsets))
    trained = np.empty((len(subsets), size), np.float32)
    xs, units = np.empty((n_inputs + 1, n_rows, lanes), _f32), np.empty((n_units, n_rows, lanes), _f32)
    ys, errors = np.empty((n_rows, lanes), _f32), np.empty((n_rows, lanes), _f32)
    w, moved = np.empty((size, lanes), _f32), np.empty((size, lanes), _f32)
    slopes, system = np.empty((size + 1, lanes), _f32), np.empty((size + 1, size, lanes), _f32)
    loss, new_loss, damping = np.empty(lanes, _f32), np.empty(lanes, _f32), np.empty(lanes, _f32)
    means, spreads, ridge = np.empty(lanes), np.empty(lanes), _f32(decay)
    for first in range(0, len(subsets), lanes):
        for lane in range(lanes):
            mean = square = 0.0
            for row in range(n_rows):
                mean += y[subsets[first + lane, row]] / n_rows
            for row in range(n_rows):
                square += (y[subsets[first + lane, row]] - mean) * (y[subsets[first + lane, row]] - mean)
            means[lane], spreads[lane], damping[lane] = mean, np.sqrt(square / n_rows) + 1e-100, 0.1
            for row in range(n_rows):
                ys[row, lane] = (y[subsets[first + lane, row]] - mean) / spreads[lane]
                xs[n_inputs, row, lane] = 1
                for feature in range(n_inputs):
                    xs[feature, row, lane] = x[feature, subsets[first + lane, row]]
            for index in range(size):
                w[index, lane] = initial[index]
        for _ in range(steps):
            _lane_losses(w, xs, ys, ridge, units, errors, loss)
            for i in range(size):
                for j in range(i):
                    for lane in range(lanes):
                        system[i, j, lane] = 0
                for lane in range(lanes):
                    system[i, i, lane] = ridge + damping[lane]
                for lane in range(lanes):
                    system[size, i, lane] = -ridge * w[i, lane]
            _lane_equations(w, xs, units, errors, slopes, system)
            _lane_solve(system)
            for index in range(size):
                for lane in range(lanes):
                    moved[index, lane] = w[index, lane] + system[size, index, lane]
            _lane_losses(moved, xs, ys, ridge, units, errors, new_loss)
            for index in range(size):
                for lane in range(lanes):
                    if new_loss[lane] < loss[lane]:
                        w[index, lane] = moved[index, lane]
            for lane in range(lanes):
                damping[lane] *= _f32(0.3) if new_loss[lane] < loss[lane] else _f32(6)
        for lane in range(lanes):
            for index in range(size):
                trained[first + lane, index] = w[index, lane] * (
                    spreads[lane] if index >= size - 1 - n_units else 1
                )
            trained[first + lane, size - 1] += means[lane]
    return trained
