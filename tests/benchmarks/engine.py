"""The regressors beside scikit-learn's RANSAC and statsmodels' LOWESS; threads; the kernels' arithmetic."""

import os
import subprocess
import sys
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.linear_model import HuberRegressor, RANSACRegressor
from sklearn.neural_network import MLPRegressor
from statsmodels.nonparametric.smoothers_lowess import lowess
from threadpoolctl import threadpool_limits

from ransac_explorer import ModelWiseRANSAC, PointWiseRANSAC, datasets
from ransac_explorer.core.run import threaded_run
from ransac_explorer.core.settings import PAPER_SETTINGS
from ransac_explorer.fit import fit
from ransac_explorer.models import network_kernels
from ransac_explorer.models.network import initial_weights
from tests.benchmarks.harness import Figure, seconds
from tests.consensus.cases import friedman, spoilt_friedman, wind

PAPER = {
    "model": "network",
    "hidden_units": 10,
    "outlier_fraction": 0.4,
    "subset_size": 7,
    "noise": 0.05,
    "n_trials": 163,
    "refinement": "threshold",
}
PEAK_MEMORY = """
from ransac_explorer import PointWiseRANSAC, datasets
PointWiseRANSAC().fit(*datasets.generate("case-1", n_rows=1_000_000))
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


def measure():
    warnings.simplefilter("ignore")
    yield from paper_fit()
    yield from default_fit()
    yield from families()
    yield from arithmetic()


def paper_fit():
    x, y = sample = datasets.case_1(0.4)
    network = MLPRegressor(hidden_layer_sizes=(10,), activation="tanh", solver="lbfgs", random_state=0)
    peer = RANSACRegressor(
        network, min_samples=7, residual_threshold=0.098, max_trials=163, stop_probability=1, random_state=0
    )
    with threadpool_limits(1):  # its quickest setting on so few rows
        theirs = seconds(lambda: peer.fit(x, y), 3)
    assert peer.n_trials_ == 163
    for estimator in (ModelWiseRANSAC(**PAPER), PointWiseRANSAC(**PAPER, min_support="median")):
        ours = seconds(lambda estimator=estimator: estimator.fit(x, y), 200)
        name = f"the paper's fit, 163 trials, {type(estimator).__name__}"
        yield Figure(
            name, ours, peer="RANSACRegressor(MLP)", peer_value=theirs, target="≥ 500×, towards 2000×"
        )
    many = replace(PAPER_SETTINGS, n_trials=30_000)
    works = [lambda jobs=jobs: fit(sample.problem, many, threaded_run(jobs)) for jobs in (1, 2)]
    one, two = np.median([[seconds(work, 1) for work in works] for _ in range(41)], axis=0)  # in turns
    yield Figure("30,000 trials on two threads", two, peer="one thread", peer_value=one, target="≥ 1.8×")


def default_fit():
    for n_rows, target in ((501, "≥ 0.4×"), (10_000, ""), (100_000, "≥ 1×"), (1_000_000, "≥ 2×")):
        x, y = sample = datasets.generate("case-1", n_rows=n_rows)
        repeats = 21 if n_rows < 50_000 else 5
        ours = seconds(lambda x=x, y=y: PointWiseRANSAC().fit(x, y), repeats)
        theirs = seconds(lambda x=x, y=y: lowess(y, x[:, 0], frac=0.15, it=6, delta=0.04), repeats)
        yield Figure(
            f"default fit, Case I, {n_rows:,} rows", ours, peer="LOWESS", peer_value=theirs, target=target
        )
        if n_rows in (501, 1_000_000):
            fits = (
                PointWiseRANSAC().fit(x, y).predict(x),
                lowess(y, x[:, 0], frac=0.15, it=6, delta=0.04, return_sorted=False),
            )
            errors = [np.sqrt(np.mean((fitted - sample.truth(x)) ** 2)) for fitted in fits]
            yield Figure("the same: the error from the true curve", errors[0], "RMSE", "LOWESS", errors[1])
    without = seconds(lambda: PointWiseRANSAC(pretest=False).fit(x, y), 3)
    yield Figure("a million rows, for the pre-test", ours, peer="pretest=False", peer_value=without)
    if sys.platform == "linux":
        kilobytes = int(subprocess.check_output([sys.executable, "-c", PEAK_MEMORY]))
        yield Figure("a million rows, peak memory of the process", kilobytes / 1024, "MB", target="≤ 1 GB")
    x, y, _ = spoilt_friedman("replaced", seed=5)
    yield Figure(
        "default fit, Friedman, 2000 × 10", seconds(lambda: PointWiseRANSAC().fit(x, y)), target="about 0.5 s"
    )
    if folder := os.environ.get("RANSAC_EXPLORER_DATA"):
        speed, power = wind(Path(folder))
        ours = seconds(lambda: PointWiseRANSAC().fit(speed[:, None], power))
        yield Figure("default fit, wind turbine, 50,530 rows", ours, target="about 1 s")


def families():
    for n_rows in (500, 50_000):
        x, y = datasets.generate("sine", n_rows=n_rows, outlier_share=0.25, seed=11)
        for model in ("polynomial", "spline", "network", "tree", "svm"):
            ours = seconds(lambda x=x, y=y, model=model: PointWiseRANSAC(model=model).fit(x, y), 3)
            yield Figure(f"{model}, one input, {n_rows:,} rows", ours)
    for n_rows, n_inputs, peer, target in (
        (500, 5, HuberRegressor(), "≥ 1×"),
        (100_000, 5, RANSACRegressor(random_state=0), "≥ 2×"),
        (2000, 50, HuberRegressor(), "≥ 0.5×"),
        (100_000, 50, RANSACRegressor(random_state=0), ""),
    ):
        random = np.random.default_rng(n_inputs)
        x = random.random((n_rows, n_inputs))
        junk = (random.random(n_rows) < 0.2) * random.uniform(-50, 50, n_rows) + random.normal(size=n_rows)
        truth, size = x @ random.normal(0, 5, n_inputs), f"{n_rows:,} × {n_inputs}"
        models, name = (PointWiseRANSAC(model="linear"), peer), type(peer).__name__
        repeats = 21 if n_rows < 50_000 else 3
        ours, theirs = (seconds(lambda m=m, x=x, y=truth + junk: m.fit(x, y), repeats) for m in models)
        yield Figure(f"linear, {size}", ours, peer=name, peer_value=theirs, target=target)
        ours, theirs = (np.sqrt(np.mean((model.predict(x) - truth) ** 2)) for model in models)
        yield Figure("the same: the error from the true line", ours, "RMSE", name, theirs)
        curved = friedman(x) + junk
        ours = seconds(lambda x=x, y=curved: PointWiseRANSAC().fit(x, y), 1, False)
        yield Figure(f"default fit, curved, {size}", ours)


def arithmetic():
    """Rates on one core, against a large float32 matrix product, which runs close to the machine's peak."""
    random = np.random.default_rng(0)
    square = random.random((2048, 2048), np.float32)
    with threadpool_limits(1):
        peak = 2 * 2048**3 / seconds(lambda: square @ square) / 1e9
    x, y = random.normal(size=(10, 2048)), random.normal(size=2048)
    weights, ones = initial_weights(10, 12, 0), np.ones(2048)
    trials, line = random.random((512, 7), np.float32), x[:1, :512].astype(np.float32)
    subsets = random.integers(2048, size=(1024, 7))
    work = {
        # Each unit costs 18 operations, one of them a division; a step of training a trial about 1,500.
        "scoring trials": (512 * 512 * 2 * 18, lambda: network_kernels.predict(trials, line)),
        "training trials": (
            1024 * 20 * 1500,
            lambda: network_kernels.train_subsets(x[:1], y, subsets, initial_weights(1, 2, 0), 3e-3, 20),
        ),
        "a large network's curvature": (
            2048 * 145 * 146,
            lambda: network_kernels.train(weights, x, y, ones, ones[:145], 0.0, 0, 0.0),
        ),
    }
    for name, (operations, run) in work.items():
        yield Figure(
            f"kernel: {name}", operations / seconds(run, 51) / 1e9, "GFLOP/s", "matrix product", peak
        )
