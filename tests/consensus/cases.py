"""Data and shorthands for the engine's tests and benchmarks."""

import numpy as np

from ransac_explorer.core.problem import Problem
from ransac_explorer.core.settings import Settings
from ransac_explorer.fit import fit

SHAPES = {
    "line": lambda x: 2 * x,
    "flat": lambda x: 0 * x,
    "sine": lambda x: np.sin(4 * np.pi * x),
    "peak": lambda x: 3 * np.exp(-(((x - 0.4) / 0.05) ** 2)),
    "two peaks": lambda x: 4 / (1 + ((x - 0.3) / 0.03) ** 2) + 2 / (1 + ((x - 0.7) / 0.06) ** 2),
    "growth": lambda x: np.exp(6 * x) / 40,
    "steep tail": lambda x: 0.3 / (x + 0.03),
    "chirp": lambda x: np.sin(25 * x * x),
    "sigmoid": lambda x: 2 * np.tanh(25 * (x - 0.5)),
    "cusp": lambda x: 2 * abs(x - 0.5) ** 0.5,
    "ringing": lambda x: 3 * np.exp(-4 * x) * np.cos(25 * x),
}


def fitted(x, y, **settings):
    return fit(Problem.from_arrays(x, y), Settings(**settings))


def flagged(result):
    """Row numbers, from 1."""
    return (np.flatnonzero(~result.inlier_mask) + 1).tolist()


def rms(values):
    return float(np.sqrt(np.mean(np.square(values))))


def mean_rmse(generate, share, settings, draws=50):
    samples = [generate(share, seed=seed) for seed in range(draws)]
    return float(np.mean([sample.rmse(fit(sample.problem, settings).predictor) for sample in samples]))


def gaussian_sets(draws):
    """Clean x and y, then y with a tenth of its rows moved by 8σ to 12σ, and those rows."""
    for index, curve in enumerate(SHAPES.values()):
        for n_rows in (60, 150, 400, 1000):
            for draw in range(draws):
                random = np.random.default_rng([index, n_rows, draw])
                x = random.random(n_rows) if draw % 2 else np.linspace(0, 1, n_rows)
                noise = (0.1, 0.03, 0.2)[draw % 3]
                y = curve(x) + noise * random.normal(size=n_rows)
                rows, moved = random.permutation(n_rows)[: n_rows // 10], y.copy()
                moved[rows] += noise * random.uniform(8, 12, len(rows)) * random.choice([-1, 1], len(rows))
                yield x, y, moved, rows


def friedman(x):
    return 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2 + 10 * x[:, 3] + 5 * x[:, 4]


def spoilt_friedman(kind, seed=0):
    """2000 rows of which 40% are spoilt, and clean test inputs."""
    random = np.random.default_rng(seed)
    x, rows = random.random((2000, 10)), random.permutation(2000)[:800]
    y = friedman(x) + 0.5 * random.normal(size=2000)
    if kind == "replaced":
        y[rows] = random.uniform(-30, 60, 800)
    elif kind == "raised":
        y[rows] += random.uniform(5, 25, 800)
    else:
        x[rows, random.integers(10, size=800)] = 10
    return x, y, random.random((2000, 10))


def r_table(path):
    """A table with row names first and the target last."""
    table = np.genfromtxt(path, delimiter=",", skip_header=1)
    return table[:, 1:-1], table[:, -1]


def wind(folder):
    path = folder / "curves" / "wind_T1.csv"
    power, speed = np.loadtxt(path, delimiter=",", skiprows=1, usecols=(1, 2), encoding="latin-1").T
    return speed, power


def real_table(folder, name):
    if name == "diabetes":
        from sklearn.datasets import load_diabetes

        return load_diabetes(return_X_y=True)
    if name == "building2":
        table = np.loadtxt(folder / "paper" / "building2.dt", skiprows=7)
        return table[:, :14], table[:, 14]
    table = np.genfromtxt(
        folder / "curves" / "auto-mpg.data", usecols=range(8), invalid_raise=False, comments='"'
    )
    table = table[np.isfinite(table).all(axis=1)]
    return table[:, 1:], table[:, 0]


def errors_beside_boosting(x, y, reach, seed):
    """Our test RMSE and boosting's, with 30% of training targets uniform to `reach` ranges beyond y's own."""
    from sklearn.ensemble import HistGradientBoostingRegressor
    from threadpoolctl import threadpool_limits

    random = np.random.default_rng(seed)
    train, test = np.split(random.permutation(len(y)), [min(int(0.7 * len(y)), 2104)])
    spoilt, junk = y[train].copy(), random.permutation(len(train))[: int(0.3 * len(train))]
    spoilt[junk] = random.uniform(y.min() - reach * np.ptp(y), y.max() + reach * np.ptp(y), len(junk))
    with threadpool_limits(1):  # its threads spin for minutes on a busy machine
        boosting = HistGradientBoostingRegressor(loss="absolute_error", random_state=0).fit(x[train], spoilt)
    return [rms(model.predict(x[test]) - y[test]) for model in (fitted(x[train], spoilt).predictor, boosting)]
