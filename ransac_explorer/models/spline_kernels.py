"""Penalised cubic splines on unit-spaced knots, solved in their band.

A banded symmetric matrix is stored as band[i, k] = matrix[i, i + k]. Positions run from 0 to the number of
intervals; beyond that a spline goes on straight.
"""

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints
from ransac_explorer.core.kernel import inner, kernel


@inner
def _basis(position: float, n_intervals: int) -> tuple[int, float, float, float, float]:
    """The first of the four B-splines that reach `position`, and their values."""
    inside = min(max(position, 0.0), float(n_intervals)) if position == position else 0.0
    cell = min(int(inside), n_intervals - 1)
    t, beyond = inside - cell, position - inside
    s = 1 - t
    first, last = s * s * s / 6 - beyond * s * s / 2, t * t * t / 6 + beyond * t * t / 2
    second = (3 * t * t * t - 6 * t * t + 4) / 6 + beyond * (1.5 * t * t - 2 * t)
    return cell, first, second, 1 - first - second - last, last


@kernel
def evaluate(positions: Floats, coefficients: Floats, covariance: Floats) -> tuple[Floats, Floats]:
    """The spline at `positions`, and its variance there from the band of the coefficients' covariance."""
    values, variances = np.empty(len(positions)), np.empty(len(positions))
    for row in range(len(positions)):
        cell, a, b, c, d = _basis(positions[row], len(coefficients) - 3)
        i, j, k, m = np.uint64(cell), np.uint64(cell + 1), np.uint64(cell + 2), np.uint64(cell + 3)
        values[row] = a * coefficients[i] + b * coefficients[j] + c * coefficients[k] + d * coefficients[m]
        variance = (
            a
            * (
                a * covariance[i, 0]
                + 2 * (b * covariance[i, 1] + c * covariance[i, 2] + d * covariance[i, 3])
            )
            + b * (b * covariance[j, 0] + 2 * (c * covariance[j, 1] + d * covariance[j, 2]))
            + c * (c * covariance[k, 0] + 2 * d * covariance[k, 1])
            + d * d * covariance[m, 0]
        )
        variances[row] = max(variance, 0.0)
    return values, variances


@inner
def _accumulate(positions: Floats, y: Floats, precision: Floats, n_intervals: int) -> Floats:
    """The band of the normal equations, with their right side as a fifth column."""
    system = np.zeros((n_intervals + 3, 5))
    for row in range(len(y)):
        if precision[row] > 0:
            cell, a, b, c, d = _basis(positions[row], n_intervals)
            values = (a, b, c, d)
            for i in range(4):
                weighted, line = precision[row] * values[i], np.uint64(cell + i)
                for k in range(4 - i):
                    system[line, k] += weighted * values[i + k]
                system[line, 4] += weighted * y[row]
    return system


@inner
def _multiplied(logarithm: float, product: float, factor: float) -> tuple[float, float]:
    """A running product that needs a logarithm only now and then."""
    if 1e-100 < product * factor < 1e100:
        return logarithm, product * factor
    return logarithm + np.log(product) + np.log(factor), 1.0


@inner
def _solve(
    system: Floats, stencil: Floats, stiffness: Floats, ridge: float, coefficients: Floats, covariance: Floats
) -> float:
    """Solve with the penalty added, fill in the band of the inverse, and return the log determinant."""
    size = len(system)
    band = np.zeros((size + 3, 5))  # spare rows save tests at the edge
    for i in range(size):
        for k in range(5):
            band[i, k] = system[i, k]
        band[i, 0] += ridge + 1e-13 * system[i, 0]
    for i in range(len(stiffness)):
        for j in range(4):
            for k in range(4 - j):
                band[i + j, k] += stiffness[i] * stencil[j] * stencil[j + k]
    log_determinant, product = 0.0, 1.0
    for i in range(size):
        pivot = max(band[i, 0], ridge)
        log_determinant, product = _multiplied(log_determinant, product, pivot)
        band[i, 0] = inverse = 1 / pivot
        for k in range(1, 4):
            factor = band[i, k] * inverse
            for m in range(k, 4):
                band[i + k, m - k] -= factor * band[i, m]
            band[i + k, 4] -= factor * band[i, 4]
            band[i, k] = factor
    # Takahashi's recurrence gives the inverse within the band, which is all that a variance needs.
    b1 = b2 = b3 = s11 = s12 = s13 = s22 = s23 = s33 = 0.0
    for i in range(size - 1, -1, -1):
        l1, l2, l3 = band[i, 1], band[i, 2], band[i, 3]
        b1, b2, b3 = band[i, 4] * band[i, 0] - l1 * b1 - l2 * b2 - l3 * b3, b1, b2
        s01 = -(l1 * s11 + l2 * s12 + l3 * s13)
        s02 = -(l1 * s12 + l2 * s22 + l3 * s23)
        s03 = -(l1 * s13 + l2 * s23 + l3 * s33)
        s00 = band[i, 0] - l1 * s01 - l2 * s02 - l3 * s03
        coefficients[i] = b1
        covariance[i, 0], covariance[i, 1], covariance[i, 2], covariance[i, 3] = s00, s01, s02, s03
        s11, s12, s13, s22, s23, s33 = s00, s01, s02, s11, s12, s22
    return log_determinant + np.log(product)


@inner
def _learn_stiffness(bends: Floats, shares: Floats, reach: float, stiffest: float, out: Floats) -> None:
    """The Fellner-Schall update, pooled over neighbours within about `reach` degrees of freedom."""
    size = len(bends)
    bend_sums, share_sums, fading = np.empty(size), np.empty(size), np.empty(size)
    for i in range(size):
        fading[i] = 1 / (1 + shares[i] / reach * (1 + 0.5 * shares[i] / reach))
    bend = share = 0.0
    for i in range(size):
        bend, share = bend * fading[i] + bends[i], share * fading[i] + shares[i]
        bend_sums[i], share_sums[i] = bend, share
    bend = share = 0.0
    for i in range(size - 1, -1, -1):
        bend, share = bend * fading[i], share * fading[i]
        out[i] = min((share_sums[i] + share + 1e-3) / (bend_sums[i] + bend + 1e-300), stiffest)
        bend, share = bend + bends[i], share + shares[i]


@kernel
def smooth(
    positions: Floats,
    y: Floats,
    precision: Floats,
    order: int,
    stiffness: Floats,
    spread: float,
    reach: float,
    passes: int,
) -> tuple[Floats, Floats, Floats, Floats, float]:
    """Fit centred `y` with a penalty on each squared difference of `order` 2 or 3, and learn its `stiffness`.

    Returns the coefficients, the band of their covariance, the stiffness to go on with, the degrees of
    freedom that each difference uses, and minus the log of the Occam factor.
    """
    n_bends = len(stiffness)
    size = n_bends + order
    stencil = np.empty(4)
    stencil[0], stencil[1], stencil[2], stencil[3] = (1, -2, 1, 0) if order == 2 else (1, -3, 3, -1)
    system = _accumulate(positions, y, precision, size - 3)
    information = 0.0
    for i in range(size):
        information += system[i, 0] / size
    stiffest, ridge = 1e10 * information, 1e-6 / (size * spread * spread)
    coefficients, covariance = np.zeros(size + 1), np.zeros((size + 1, 4))
    bends, shares, learned = np.empty(n_bends), np.empty(n_bends), np.empty(n_bends)
    for i in range(n_bends):
        learned[i] = min(stiffness[i], stiffest)
    # The line or parabola that the penalty leaves free has a prior as wide as the targets.
    free = np.log(3 * spread**2 / size) + 1 if order == 2 else np.log(80 * spread**3 / size**3) + 1.5
    complexity = 0.0
    for index in range(passes):
        complexity = 0.5 * _solve(system, stencil, learned, ridge, coefficients, covariance) + free
        logarithm, product = 0.0, 1.0
        for i in range(n_bends):
            bend = doubt = 0.0
            for j in range(4):
                bend += stencil[j] * coefficients[i + j]
                doubt += stencil[j] * stencil[j] * covariance[i + j, 0]
                for k in range(1, 4 - j):
                    doubt += 2 * stencil[j] * stencil[j + k] * covariance[i + j, k]
            bends[i], shares[i] = bend * bend, min(max(1 - learned[i] * doubt, 1e-9), 1.0)
            if index == passes - 1:
                complexity += 0.5 * learned[i] * bends[i]
                logarithm, product = _multiplied(logarithm, product, learned[i])
        complexity -= 0.5 * (logarithm + np.log(product))
        _learn_stiffness(bends, shares, reach, stiffest, learned)
    return coefficients[:size], covariance[:size], learned, shares, complexity


@kernel
def fit(
    positions: Floats,
    y: Floats,
    precision: Floats,
    mean: float,
    spread: float,
    order: int,
    stiffness: Floats,
    reach: float,
    passes: int,
) -> tuple[Floats, Floats, Floats, float, Floats, Floats, float, float]:
    """As `smooth`, about a `mean`, with the tightest bend's share; then the other fields of a `Fit`."""
    coefficients, covariance, learned, shares, complexity = smooth(
        positions, y - mean, precision, order, stiffness, spread, reach, passes
    )
    coefficients += mean
    fitted, variance = evaluate(positions, coefficients, covariance)
    # Each stiffness that is learnt is a parameter too.
    complexity += 1 + shares.sum() / (1 + 1.5 * reach)
    return coefficients, covariance, learned, shares.max(), fitted, variance, shares.sum() + order, complexity


@kernel
def predict_lines(weights: Floats, x: Floats, starts: Ints, count: int) -> Floats:
    """Trials × `count`: each trial's intercept and slope, on the rows of `x` from its own start."""
    out = np.empty((len(weights), count))
    for trial in range(len(weights)):
        intercept, slope, rows = weights[trial, 0], weights[trial, 1], x[starts[trial] :]
        for row in range(count):
            out[trial, row] = intercept + slope * rows[row]
    return out
