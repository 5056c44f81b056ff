"""Equations: NIST's problems with no start, the coverage of intervals, and speed beside scipy."""

import os
import warnings
from itertools import count
from pathlib import Path

import numpy as np
from scipy.optimize import least_squares

from ransac_explorer import ExtrapolationWarning, PointWiseRANSAC
from tests.benchmarks.harness import Figure, seconds
from tests.equations import assays, nist

SEEDS, PLATES = 20, 1000


def share(name, outcomes, target):
    return Figure(name, 100 * float(np.mean(list(outcomes))), "%", target=target)


def dose_response():
    return PointWiseRANSAC(model="dose-response")


def certified(folder):
    reached, near = [], []
    for name in nist.FILES:
        problem = nist.certified(folder, name)
        for seed in range(SEEDS):
            plain = PointWiseRANSAC(
                model=problem.text, noise_model="constant", outlier_fraction=0, random_state=seed
            )
            reached.append(nist.reaches(plain.fit(problem.x, problem.y), problem))
            if len(problem.y) > 30:
                robust = PointWiseRANSAC(model=problem.text).fit(problem.x, nist.with_junk(problem, seed))
                gaps = robust.predict(problem.x) - plain.predict(problem.x)
                near.append(np.sqrt(np.mean(gaps**2)) < problem.noise)
    yield share("NIST: the certified sum of squares and standard errors", reached, "≥ 95%")
    yield share("NIST with 30% junk: the curve within σ (RMS)", near, "≥ 90%")


def coverage():
    ec50, inverse = [], []
    for seed in range(PLATES):
        model, random = dose_response().fit(*assays.plate(seed, 3, 0.1)), np.random.default_rng([1, seed])
        dose = assays.EC50 * 10 ** random.uniform(-0.5, 0.5)
        _, lower, upper = model.invert(assays.response(dose) + random.normal(0, assays.NOISE))
        ec50.append(model.coefficients_[2].lower <= assays.EC50 <= model.coefficients_[2].upper)
        inverse.append(lower <= dose <= upper)
    yield share("10% bad wells: the EC50's interval covers", ec50, "93% to 97%")
    yield share("10% bad wells: the interval of `invert` covers", inverse, "93% to 97%")
    clean = (dose_response().fit(*assays.plate(seed)) for seed in range(PLATES))
    yield share("clean plates with a flag", (not model.inlier_mask_.all() for model in clean), "≤ 3%")
    for name, model, scale, target in (
        ("given the equation", dose_response(), np.asarray, "≥ 85%"),
        ("nothing set", PointWiseRANSAC(), np.asarray, "≥ 60%"),
        ("nothing set, on log doses", PointWiseRANSAC(), np.log10, "≥ 60%"),
    ):
        wells = map(assays.one_bad_well, range(200))
        found = (not model.fit(scale(x), y).inlier_mask_[well] for x, y, well in wells)
        yield share(f"one bad well in ten is found, {name}", found, target)


def speed():
    plates = [assays.plate(seed, 3, 0.1) for seed in range(20)]

    def cauchy(x, y):
        def residuals(p):
            return p[0] + (p[1] - p[0]) / (1 + (x[:, 0] / p[2]) ** -p[3]) - y

        return least_squares(residuals, (y.min(), y.max(), 1.5, 1), loss="cauchy", f_scale=assays.NOISE)

    ours = seconds(lambda: [dose_response().fit(*plate).coefficients_ for plate in plates]) / len(plates)
    theirs = seconds(lambda: [cauchy(*plate) for plate in plates]) / len(plates)
    yield Figure("30 wells, with intervals", ours, "s", "scipy, Cauchy loss, a good start", theirs, "≥ 2×")
    texts = (f"y = a{number} * exp(-x / tau) + c" for number in count())
    for n_rows, target in ((500, "≤ 100 ms"), (100_000, "≤ 1 s")):
        random = np.random.default_rng(0)
        x = random.uniform(0, 10, (n_rows, 1))
        y = 5 * np.exp(-x[:, 0] / 2) + random.normal(0, 0.1, n_rows)
        y[::10] = random.uniform(0, 5, n_rows // 10)
        taken = seconds(lambda x=x, y=y: PointWiseRANSAC(model=next(texts)).fit(x, y))
        yield Figure(f"a new equation on {n_rows:,} rows", taken, target=target)


def measure():
    warnings.simplefilter("ignore", ExtrapolationWarning)
    yield from speed()
    yield from coverage()
    if folder := os.environ.get("RANSAC_EXPLORER_DATA"):
        yield from certified(Path(folder))
