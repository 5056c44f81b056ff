"""The expectation step of eq. 3's mixture: Gaussian inliers among flatly spread outliers.

Each row has a standing: free, forced in or out, or `REMOTE`. A remote row lies far from the others among
the inputs, where the bulk's share of outliers says nothing, so its prior is even.
"""

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints
from ransac_explorer.core.kernel import inner, kernel

REMOTE = 2
_NARROWEST = 6.0  # in σ: rows that spread no wider than the noise are not outliers
_JUMP = 0.75  # of a run's greatest distance from the curve, between two neighbours
_ROOT_TWO_PI = 2.5066282746310002


@inner
def _bell(square: float) -> float:
    """exp(−square / 2), in arithmetic that vectorises."""
    q = min(square, 400.0) / 512
    value = 1 / (1 + q * (1 + q * (1 / 2 + q * (1 / 6 + q * (1 / 24 + q * (1 / 120 + q / 720))))))
    for _ in range(8):
        value *= value
    return value


@inner
def _priors(
    sigmas: Floats,
    narrowest: float,
    standing: Ints,
    shells: Ints,
    widths: Floats,
    shares: Floats,
    good: Floats,
    flat: Floats,
) -> None:
    """Each row's prior chance of being an inlier, and its density as an outlier."""
    inliers = 1.0
    for shell in range(len(shares)):
        inliers -= shares[shell]
    for row in range(len(sigmas)):
        own, kind = np.uint32(shells[row]), standing[row]
        share = 0.5 if kind == REMOTE or kind < 0 else 0.0 if kind == 1 else shares[own]
        good[row] = 0.5 if kind == REMOTE else 0.0 if kind < 0 else 1.0 if kind == 1 else inliers
        flat[row] = share / max(widths[own], narrowest * sigmas[row])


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
    standing: Ints,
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
    weights, good, flat, sigmas = np.empty(n_rows), np.empty(n_rows), np.empty(n_rows), np.empty(n_rows)
    lost = np.empty(len(shares))
    for row in range(n_rows):
        sigmas[row] = np.sqrt(noise[row])
    rescale = 1.0
    for _ in range(passes):
        _priors(sigmas, _NARROWEST * np.sqrt(rescale), standing, shells, widths, shares, good, flat)
        total = spread = free = all_lost = 0.0
        for row in range(n_rows):
            inverse = 1 / (rescale * noise[row] + doubts[row])
            square = squares[row] * inverse
            inlier = good[row] / _ROOT_TWO_PI * np.sqrt(inverse) * _bell(square)
            weight = inlier / (inlier + flat[row])
            weight = weight if weight > 1e-4 else 0.0
            weights[row] = weight
            counts = 1.0 if standing[row] == 0 else 0.0
            total, spread = total + counts * weight, spread + counts * weight * square
            flat[row] = counts * (1 - weight)
            free, all_lost = free + counts, all_lost + flat[row]
        if least_rescale >= 0 and total > 1:
            rescale = max(rescale * spread / total, least_rescale)
        for shell in range(len(shares)):
            lost[shell] = all_lost if len(shares) == 1 else 0.0
        if len(shares) > 1:
            for row in range(n_rows):
                lost[np.uint32(shells[row])] += flat[row]
        # A few imagined inliers, and a trace of an outlier in each shell, keep every share off its limits.
        shrink = min(1 / (free + 3 + 0.1 * len(shares)), most_outliers / (all_lost + 0.1 * len(shares)))
        for shell in range(len(shares)):
            shares[shell] = (lost[shell] + 0.1) * shrink
    return weights, rescale


@kernel
def densities(
    y: Floats,
    fitted: Floats,
    noise: Floats,
    blur: Floats,
    standing: Ints,
    shells: Ints,
    widths: Floats,
    shares: Floats,
) -> Floats:
    """The mixture's density at each row. `blur` adds to the variance of an inlier."""
    good, out, sigmas = np.empty(len(y)), np.empty(len(y)), np.empty(len(y))
    for row in range(len(y)):
        sigmas[row] = np.sqrt(noise[row])
    _priors(sigmas, _NARROWEST, standing, shells, widths, shares, good, out)
    for row in range(len(y)):
        residual, inverse = y[row] - fitted[row], 1 / (noise[row] + blur[row])
        out[row] += good[row] / _ROOT_TWO_PI * np.sqrt(inverse) * _bell(residual * residual * inverse)
    return out


@kernel
def rows_in_features(weights: Floats, y: Floats, fitted: Floats, say: Floats, order: Ints) -> float:
    """The rows in runs of rejections that are too long for chance, and leave the curve without a jump.

    A fault begins abruptly; a peak or a steep tail does not. A jump that never returns counts by its
    length, as a step. The more rejections there are elsewhere, the less a run counts.
    """
    rejected = 0
    for row in range(len(weights)):
        rejected += weights[row] < 0.5
    total, run, shortest = 0.0, 0, 3 if rejected < 100 else 5
    for place in range(len(order) + 1):
        lost = int(place < len(order) and weights[order[place]] < 0.5)
        if run * (1 - lost) >= shortest:
            elsewhere = (rejected - run + 1) / (len(order) - run + 2)
            if len(order) * elsewhere**run < 0.01:
                first = max(place - run - 1, 0)
                before, furthest, jump = y[order[first]] - fitted[order[first]], 0.0, 0.0
                for step in range(first, min(place + 1, len(order))):
                    residual = y[order[step]] - fitted[order[step]]
                    furthest, jump = max(furthest, abs(residual)), max(jump, abs(residual - before))
                    before = residual
                if jump < _JUMP * furthest:
                    total += run * (1 - elsewhere) ** 3
                elif (place == run or place == len(order)) and say[order[place - 1]] > 0:
                    total += run * (1 - elsewhere) ** 3 * run / len(order)
        run = (run + 1) * lost
    return total
