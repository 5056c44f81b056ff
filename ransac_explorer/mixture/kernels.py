"""The expectation step. Arrays of components × rows hold each fault's prior odds, and its density."""

import numpy as np

from ransac_explorer.core.arrays import Floats
from ransac_explorer.core.kernel import inner, kernel

_ROOT_TWO_PI = 2.5066282746310002
_NEGLIGIBLE = 1e-4  # a smaller weight is 0, so that an extreme target cannot pull the curve
# Pseudo-counts of rows on the curve and in each fault, which keep every rate off its limits.
_PRIOR_GOOD, _PRIOR_FAULTY = 3.0, 0.1


@inner
def _gaussian(square: float) -> float:
    """exp(−square / 2), in arithmetic that vectorises."""
    q = min(square, 400.0) / 512
    value = 1 / (1 + q * (1 + q * (1 / 2 + q * (1 / 6 + q * (1 / 24 + q * (1 / 120 + q / 720))))))
    for _ in range(8):
        value *= value
    return value


@kernel
def hold_out(
    y: Floats, targets: Floats, fitted: Floats, uncertainty: Floats, precision: Floats, variances: Floats
) -> Floats:
    """Leave-one-out residuals and their scales, in eight rows.

    0: each residual, had the curve been trained without its row. 1: that, shrunk to the noise's deviation.
    2, 3: the deviations, as fitted and held out. 4, 5: their inverses. 6, 7: the residuals over them.
    """
    out = np.empty((8, len(y)))
    for row in range(len(y)):
        stretch = 1 / max(1 - precision[row] * uncertainty[row], 1e-6)
        own, held = np.sqrt(variances[row]), np.sqrt(variances[row] + uncertainty[row] * stretch)
        residual = y[row] - fitted[row] + (targets[row] - fitted[row]) * (stretch - 1)
        out[0, row], out[1, row], out[2, row], out[3, row] = residual, residual / held * own, own, held
        out[4, row], out[5, row] = 1 / own, 1 / held
        out[6, row], out[7, row] = (y[row] - fitted[row]) / own, residual / held
    return out


@kernel
def densities(
    deviates: Floats, slopes: Floats, odds: Floats, faulty: Floats, rates: Floats, counted: Floats
) -> tuple[Floats, float, Floats]:
    """The mixture's density in each row; over the `counted` rows, its log likelihood and each fault's count.

    `slopes` are the deviates' derivatives by the target. Where one is 0, the row cannot be on the curve.
    """
    out, total, counts = np.empty(len(deviates)), np.ones(len(deviates)), np.empty(len(rates))
    for row in range(len(out)):
        out[row] = slopes[row] / _ROOT_TWO_PI * _gaussian(deviates[row] * deviates[row]) + 1e-300
    for fault in range(len(rates)):
        for row in range(len(out)):
            out[row] += rates[fault] * odds[fault, row] * faulty[fault, row]
            total[row] += rates[fault] * odds[fault, row]
    for fault in range(len(rates)):
        count = 0.0
        for row in range(len(out)):
            count += counted[row] * (odds[fault, row] * faulty[fault, row] / out[row])
        counts[fault] = rates[fault] * count
    for row in range(len(out)):
        out[row] = max(out[row] / total[row], 1e-300)
    # A running product needs a logarithm only now and then.
    logarithm, product = 0.0, 1.0
    for row in range(len(out)):
        density = out[row] if counted[row] else 1.0
        if not 1e-100 < product * density < 1e100:
            logarithm, product = logarithm + np.log(product) + np.log(density), 1.0
        else:
            product *= density
    return out, logarithm + np.log(product), counts


@kernel
def expect(
    deviates: Floats,
    slopes: Floats,
    odds: Floats,
    faulty: Floats,
    rates: Floats,
    kinds: Floats,
    counted: Floats,
    most_faulty: float,
    least_rescale: float,
    passes: int,
) -> tuple[Floats, float, Floats, float, Floats, Floats]:
    """The fields of a `Posterior`.

    `kinds` has each fault's highest rate (0 if it is fixed), and whether it is benign. Between passes the
    rates are learnt, and so is a factor on the noise variance unless `least_rescale` is negative.
    """
    n_faults, n_rows = odds.shape
    noise, good, posteriors = np.empty(n_rows), np.empty(n_rows), np.empty((n_faults, n_rows))
    inverse, prior, learnt, held = np.empty(n_rows), np.empty(n_rows), rates.copy(), np.zeros(n_faults)
    rescale = 1.0
    for _ in range(passes):
        height = 1 / (_ROOT_TWO_PI * np.sqrt(rescale))
        for row in range(n_rows):
            noise[row] = slopes[row] * height * _gaussian(deviates[row] * deviates[row] / rescale)
            inverse[row], prior[row] = noise[row] + 1e-300, 1.0
        for fault in range(n_faults):
            for row in range(n_rows):
                inverse[row] += learnt[fault] * odds[fault, row] * faulty[fault, row]
                prior[row] += learnt[fault] * odds[fault, row]
        found = expected = squares = everyone = 0.0
        for row in range(n_rows):
            inverse[row], prior[row] = 1 / inverse[row], counted[row] / prior[row]
            chance = noise[row] * inverse[row]
            noise[row] = good[row] = chance if chance > _NEGLIGIBLE else 0.0
            found, expected = found + counted[row] * noise[row], expected + prior[row]
            squares += counted[row] * noise[row] * min(deviates[row] * deviates[row], 1e6)
            everyone += counted[row]
        if least_rescale >= 0 and found > 1:
            rescale = max(squares / found, least_rescale)
        # Iterative scaling: each rate moves by how far its rows exceed those that its odds predict.
        lost = 0.0
        for fault in range(n_faults):
            rate, total, exposure = learnt[fault], 0.0, 1e-9
            for row in range(n_rows):
                posteriors[fault, row] = rate * odds[fault, row] * faulty[fault, row] * inverse[row]
                total += counted[row] * posteriors[fault, row]
                exposure += odds[fault, row] * prior[row]
            if kinds[fault, 1]:
                for row in range(n_rows):
                    good[row] += posteriors[fault, row] if posteriors[fault, row] > _NEGLIGIBLE else 0.0
            if kinds[fault, 0]:
                rate = (total + _PRIOR_FAULTY) / (exposure + 1e-3) * expected / (found + _PRIOR_GOOD)
                learnt[fault] = min(rate, kinds[fault, 0])
                held[fault] = 0.0 if kinds[fault, 1] else 1.0
                lost += held[fault] * total
        if lost > most_faulty * everyone:
            share = lost / everyone
            shrink = most_faulty * (1 - share + 1e-3) / (share * (1 - most_faulty + 1e-3))
            for fault in range(n_faults):
                learnt[fault] *= shrink if held[fault] else 1.0
    return noise, noise.sum(), good, good.sum(), posteriors, learnt
