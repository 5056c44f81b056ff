"""How right the regressors are. The tests hold them to these targets; this prints the figures."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np

from ransac_explorer import datasets
from ransac_explorer.core.settings import PAPER_SETTINGS, Settings
from tests.benchmarks.harness import Figure
from tests.consensus import cases

GENERATORS = {"I": datasets.case_1, "II": datasets.case_2}


def measure():
    for case, share, method, limit in (
        ("I", 0.4, "point-wise", 0.0864),
        ("I", 0.4, "model-wise", 0.1266),
        ("I", 0.5, "point-wise", 0.1),
        ("II", 0.4, "point-wise", 0.1),
    ):
        error = cases.mean_rmse(GENERATORS[case], share, replace(PAPER_SETTINGS, method=method))
        yield Figure(
            f"the paper's settings, {method}, Case {case} at {share:.0%}", error, "RMSE", target=f"≤ {limit}"
        )
    limits = {"I": {0: 0.033, 0.4: 0.04, 0.5: 0.045, 0.7: 0.06, 0.8: 0.08}, "II": {0.5: 0.04, 0.6: 0.045}}
    for case, shares in limits.items():
        for share, limit in shares.items():
            error = cases.mean_rmse(GENERATORS[case], share, Settings())
            yield Figure(f"default, Case {case} at {share:.0%}", error, "RMSE", target=f"≤ {limit}")
    for kind, limit in (("replaced", 0.35), ("raised", 0.35), ("far input", 0.55)):
        draws = (cases.spoilt_friedman(kind, seed) for seed in range(5))
        errors = [
            cases.rms(cases.fitted(x, y).predictor.predict(test) - cases.friedman(test))
            for x, y, test in draws
        ]
        yield Figure(f"default, Friedman, 40% {kind}", np.mean(errors), "RMSE", target=f"≤ {limit}")
    outcomes = [
        (
            len(y),
            not cases.fitted(x, y).inlier_mask.all(),
            1 - cases.fitted(x, moved).inlier_mask[rows].mean(),
        )
        for x, y, moved, rows in cases.gaussian_sets(draws=18)
    ]
    sizes, alarms, recalls = np.array(outcomes).T
    yield Figure(
        f"clean Gaussian sets with any flag, of {len(sizes)}", 100 * alarms.mean(), "%", target="≤ 5%"
    )
    yield Figure("rows moved by 8σ to 12σ that are flagged", 100 * recalls.mean(), "%", target="≥ 95%")
    yield Figure("the same, in the sets of 60 rows alone", 100 * recalls[sizes == 60].mean(), "%")
    if folder := os.environ.get("RANSAC_EXPLORER_DATA"):
        yield from real_data(Path(folder))


def real_data(folder):
    result = cases.fitted(*cases.r_table(folder / "curves" / "mcycle.csv"))
    yield Figure("mcycle, flagged", len(cases.flagged(result)), "rows", target="≤ 4")
    for name, certified in (("Eckerle4", 0.00676), ("Chwirut1", 3.36), ("ENSO", 2.227)):
        y, x = np.loadtxt(folder / "curves" / f"{name}.dat", skiprows=60).T
        result = cases.fitted(x, y)
        yield Figure(f"{name}, flagged", 100 * (1 - result.inlier_mask.mean()), "%", target="≤ 3%")
        yield Figure(
            f"{name}, residual RMS over the certified",
            cases.rms(result.verdict.residuals) / certified,
            "×",
            target="≤ 1.2×",
        )
    speed, power = cases.wind(folder)
    flags = 100.0 * ~cases.fitted(speed, power).inlier_mask
    yield Figure(
        "wind turbine, stoppages flagged", flags[(power <= 0) & (speed > 6)].mean(), "%", target="≥ 98%"
    )
    yield Figure("wind turbine, all rows flagged", flags.mean(), "%", target="≤ 10%")
    for name in ("auto-mpg", "diabetes", "building2"):
        x, y = cases.real_table(folder, name)
        for reach, where in ((0, "within y's range"), (1, "to 1 range beyond"), (3, "to 3 ranges beyond")):
            ours, theirs = np.mean(
                [cases.errors_beside_boosting(x, y, reach, seed) for seed in range(5)], axis=0
            )
            yield Figure(f"{name}, 30% junk {where}", ours, "RMSE", "absolute-error boosting", theirs, "≥ 1×")
