"""The expectation step of eq. 3's mixture: Gaussian inliers among flatly spread outliers."""

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints
from ransac_explorer.core.kernel import inner, kernel

_NARROWEST = 12.0  # in σ: rows that spread no wider than the noise are not outliers
_ROOT_TWO_PI = 2.5066282746310002


@inner
def _bell(square: float) -> float:
    """exp(−square / 2), in arithmetic that vectorises."""
    q = min(square, 400.0) / 512
    value = 1 / (1 + q * (1 + q * (1 / 2 + q * (1 / 6 + q * (1 / 24 + q * (1 / 120 + q / 720))))))
    for _ in range(8):
        value *= value
    return value


@kernel
def hold_out(y: Floats, fitted: Floats, variance: Floats, precision: Floats) -> tuple[Floats, Floats]:
    """Each row's squared residual, and the curve's variance at it, had the curve been trained without it."""
    squares, doubts = np.empty(len(y)), np.empty(len(y))
    for row in range(len(y)):
        stretch = 1 / max(1 - precision[row] * variance[row], 1e-6)
        residual = (y[row] - fitted[row]) * stretch
        squares[row], doubts[row] = residual * residual, variance[row] * stretch
    return squares, doubts


@kernel
def weigh(
    squares: Floats,
    doubts: Floats,
    noise: Floats,
    forced: Ints,
    shells: Ints,
    widths: Floats,
    shares: Floats,
    most_outliers: float,
    least_rescale: float,
    passes: int,
) -> tuple[Floats, float]:
    """Each row's chance of being an inlier, and the factor by which the `noise` variances should change.

    Updates each shell's share of outliers in place. The noise is held if `least_rescale` is negative.
    """
    n_rows = len(squares)
    weights, flat, lost = np.empty(n_rows), np.empty(n_rows), np.empty(len(shares))
    sigmas = np.empty(n_rows)
    for row in range(n_rows):
        sigmas[row] = np.sqrt(noise[row])
    rescale = 1.0
    for _ in range(passes):
        good, narrowest = 1.0, _NARROWEST * np.sqrt(rescale)
        for shell in range(len(shares)):
            good, lost[shell] = good - shares[shell], 0.0
        for row in range(n_rows):
            shell = np.uint32(shells[row])
            flat[row] = shares[shell] / max(widths[shell], narrowest * sigmas[row])
        total = spread = 0.0
        for row in range(n_rows):
            inverse = 1 / (rescale * noise[row] + doubts[row])
            square = squares[row] * inverse
            inlier = good / _ROOT_TWO_PI * np.sqrt(inverse) * _bell(square)
            weight = inlier / (inlier + flat[row])
            weight = 1.0 if forced[row] > 0 else 0.0 if forced[row] < 0 or weight < 1e-9 else weight
            weights[row] = weight
            total, spread = total + weight, spread + weight * square
        if least_rescale >= 0 and total > 0:
            rescale = max(rescale * spread / total, least_rescale)
        if len(shares) == 1:
            lost[0] = n_rows - total
        else:
            for row in range(n_rows):
                lost[np.uint32(shells[row])] += 1 - weights[row]
        # A few imagined inliers, and a trace of an outlier in each shell, keep every share off its limits.
        shrink = min(1 / (n_rows + 3), most_outliers / (n_rows - total + 0.1 * len(shares)))
        for shell in range(len(shares)):
            shares[shell] = (lost[shell] + 0.1) * shrink
    return weights, rescale


@kernel
def densities(
    y: Floats, fitted: Floats, noise: Floats, forced: Ints, shells: Ints, widths: Floats, shares: Floats
) -> Floats:
    """The mixture's density at each row; that of one part alone where a row is forced."""
    good = 1.0
    for shell in range(len(shares)):
        good -= shares[shell]
    out = np.empty(len(y))
    for row in range(len(y)):
        shell = np.uint32(shells[row])
        out[row] = shares[shell] / max(widths[shell], _NARROWEST * np.sqrt(noise[row]))
    for row in range(len(y)):
        residual = y[row] - fitted[row]
        inlier = good / _ROOT_TWO_PI / np.sqrt(noise[row]) * _bell(residual * residual / noise[row])
        out[row] = inlier if forced[row] > 0 else out[row] + 1e-300 if forced[row] < 0 else inlier + out[row]
    return out
