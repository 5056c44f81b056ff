"""Simulated dose responses."""

import numpy as np

EC50, NOISE = 1.0, 4.0
DOSES = np.geomspace(0.01, 100, 10)


def response(dose):
    return 5 + 95 / (1 + EC50 / dose)


def plate(seed, replicates=3, bad_share=0.0):
    """Doses as a column, and responses of which some may be anything within the assay's range."""
    random, dose = np.random.default_rng(seed), np.repeat(DOSES, replicates)
    y = response(dose) + random.normal(0, NOISE, len(dose))
    bad = random.choice(len(dose), round(bad_share * len(dose)), replace=False)
    y[bad] = random.uniform(-20, 130, len(bad))
    return dose[:, None], y


def one_bad_well(seed):
    """Ten single doses, and the well that is 20σ off."""
    random, noise = np.random.default_rng(seed), 2.0
    y, well = response(DOSES) + random.normal(0, noise, len(DOSES)), seed % len(DOSES)
    y[well] += 20 * noise * random.choice([-1, 1])
    return DOSES[:, None], y, well
