"""Generated data with each kind of noise and fault, for the tests and the benchmarks."""

import numpy as np

from ransac_explorer import datasets

TRENDS = {
    "line": lambda x: 0.1 + 2 * x,
    "growth": lambda x: 0.1 * np.exp(3 * x),
    "saturation": lambda x: 0.05 + 2 * x / (x + 0.2),
}
SIZES = (8, 15, 40, 200, 1000)
NOISES = ("proportional", "counts", "log-normal")


def clean_set(noise, n_rows, draw):
    """x and y with proportional, count or log-normal noise, on each trend in turn."""
    random = np.random.default_rng([len(noise), n_rows, draw])
    x = (np.linspace(0, 1, n_rows), random.random(n_rows), np.geomspace(0.003, 1, n_rows))[draw // 3 % 3]
    mean = list(TRENDS.values())[draw % 3](x)
    if noise == "proportional":
        return x, mean * (1 + random.choice([0.02, 0.05, 0.12]) * random.normal(size=n_rows))
    if noise == "counts":
        return x, random.poisson(random.choice([3, 20, 200]) * mean) * 1.0
    scatter = random.lognormal(0, random.choice([0.3, 0.6, 1.0]), n_rows)
    return x, mean * scatter if noise == "log-normal" else mean + 0.2 * scatter


def calibration(n_rows, draw):
    """A line of slope 3 with proportional scatter, on even or doubling standards."""
    random = np.random.default_rng([n_rows, draw])
    x = np.geomspace(1, 1000, n_rows) if draw % 2 else np.linspace(1, 100, n_rows)
    return x, 3 * x * (1 + random.choice([0.03, 0.08]) * random.normal(size=n_rows))


def one_bad_standard(draw):
    """Eight standards on a line, of which one is 10σ off."""
    random, x = np.random.default_rng(draw), np.array([0.0, 1, 2, 5, 10, 20, 50, 100])
    y = (
        1
        + 2 * x
        + random.choice([0.2, 0.5, 1])
        * (random.normal(size=8) + 10 * (np.arange(8) == draw % 8) * random.choice([-1, 1]))
    )
    return x, y, draw % 8


def mostly_zero(n_rows, draw):
    """A curve, its targets with over half of them 0, and those rows."""
    random = np.random.default_rng([1, n_rows, draw])
    x = random.uniform(0, 10, n_rows)
    truth = (10 + 2 * x, 20 + 5 * np.sin(x), -40 + x * x / 5)[draw % 3]
    zeros = random.random(n_rows) < random.choice([0.55, 0.7])
    return x, np.where(zeros, 0, truth + 0.7 * random.normal(size=n_rows)), truth, zeros


def rain(n_rows, draw):
    random = np.random.default_rng([2, n_rows, draw])
    wet = random.random(n_rows) < (0.08, 0.15, 0.3)[draw % 3]
    amounts = random.gamma(0.7, 2, n_rows) if draw % 2 else random.lognormal(0, 0.9, n_rows)
    return np.arange(float(n_rows)), np.round(wet * amounts, 1 + draw // 3 % 2)


def floor_and_wall(n_rows, draw):
    """Points of a room's floor, with σ = 0.005, and of one wall; and the wall's rows."""
    random = np.random.default_rng([3, n_rows, draw])
    x, wall = random.uniform(0, 4, (n_rows, 2)), np.arange(n_rows) >= (0.6, 0.75)[draw % 2] * n_rows
    x[wall, draw // 2 % 2] = (4, 0, 2.5)[draw % 3] + 0.005 * random.normal(size=wall.sum())
    floor = 0.02 * (draw % 3) * x[:, 0] + 0.005 * random.normal(size=n_rows)
    return x, floor + wall * random.uniform(0, 2.5, n_rows), wall


def saturating(n_rows, draw):
    """A line that levels off, and the rows that are over 8σ from it."""
    random, x = np.random.default_rng([4, n_rows, draw]), np.linspace(0, 100, n_rows)
    shortfall = (1.8, 2.0, 1.5)[draw % 3] * np.maximum(x - (70, 80)[draw % 2], 0)
    return x, 2 * x - shortfall + 0.5 * random.normal(size=n_rows), shortfall


def burst(n_rows, draw):
    """A curve with σ = 0.1 and a stretch of junk, and each row's error."""
    random, x = np.random.default_rng([5, n_rows, draw]), np.linspace(0, 1, n_rows)
    truth = (10 + 5 * x, 12 + 2 * np.sin(7 * x))[draw % 2]
    rows = np.arange(n_rows // 8) + random.integers(n_rows - n_rows // 8)
    y = truth + 0.1 * random.normal(size=n_rows)
    y[rows] = (
        truth[rows] + 3 * random.normal(size=len(rows)) if draw % 3 == 2 else random.uniform(8, 18, len(rows))
    )
    return x, y, y - truth


def giants(n_rows, draw):
    """A loose line, and a few rows far out in x that a parabola would reach; they come last."""
    random, count = np.random.default_rng([6, n_rows, draw]), max(n_rows // 12, 3)
    x = np.append(random.normal(4.4, 0.11, n_rows), random.normal(3.4, 0.01, count))
    return x, np.append(3 * x[:n_rows] - 8.2, np.full(count, 6)) + 0.33 * random.normal(size=len(x)), count


def clumped(shape, seed, extra_column=False):
    """A sample with 40% of its rows in three clumps, its inputs, and clean inputs with their true targets."""
    sample = datasets.generate(shape, outlier_kind="clustered", seed=seed)
    random = np.random.default_rng(seed)
    test = random.uniform(-2, 2, (1000, sample.X.shape[1]))
    x, wide = (
        np.column_stack([part, random.random((len(part), int(extra_column)))]) for part in (sample.X, test)
    )
    return x, sample.y, wide, sample.truth(test)
