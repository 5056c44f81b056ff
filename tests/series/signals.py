"""Generated series with a known truth, for the tests and the benchmark. The noise has σ = 1."""

import numpy as np

SHAPES = {
    "sine": lambda turns: np.sin(2 * np.pi * turns),
    "two humps": lambda turns: 0.5 * np.sin(2 * np.pi * turns) + 0.8 * np.cos(4 * np.pi * turns + 1),
    "square": lambda turns: np.where((turns + 0.013) % 1 < 0.4, 1.0, -1.0),
}


def cyclic(n_rows, period, draw, shape="sine", uneven=False):
    """Times and clean targets: a bending trend and one cycle."""
    random = np.random.default_rng([n_rows, round(period), draw])
    times = np.sort(random.uniform(0, n_rows, n_rows)) if uneven else np.arange(n_rows, dtype=float)
    trend = 50 + random.uniform(-10, 10) * times / n_rows + 3 * np.sin(5 * times / n_rows + draw)
    return times, trend + random.uniform(5, 15) * SHAPES[shape](times / period) + random.normal(size=n_rows)


def office(n_rows, draw):
    """Hours, and a load that is high from 9 to 17 on working days."""
    hours = np.arange(n_rows, dtype=float)
    working = (hours % 24 >= 9) & (hours % 24 < 17) & (hours // 24 % 7 < 5)
    return hours, 25 + 15 * working + np.random.default_rng([n_rows, draw]).normal(size=n_rows)


def wandering(n_rows, memory, draw):
    """Each row keeps a share of the last one's error; with all of it, a random walk."""
    from scipy.signal import lfilter

    shocks = np.random.default_rng([n_rows, draw]).normal(size=n_rows)
    return np.arange(n_rows, dtype=float), 100 + lfilter([1], [1, -memory], shocks)


def spoilt(y, draw, junk=0.0, runs=True):
    """Damaged targets, and the rows of each kind of damage. Junk falls within the runs too."""
    random, n_rows, y = np.random.default_rng([len(y), draw, 1]), len(y), y.copy()
    low, high = y.min() - np.ptp(y) / 2, y.max() + np.ptp(y) / 2
    rows = {kind: np.zeros(n_rows, bool) for kind in ("stuck", "shifted", "spike", "junk")}
    length = min(max(n_rows // 30, 20), 300)
    if runs:
        first, second = (random.uniform((0.1, 0.55), (0.3, 0.8)) * n_rows).astype(int)
        rows["stuck"][first : first + length] = rows["shifted"][second : second + length] = True
        y[rows["stuck"]] = y[first]
        y[rows["shifted"]] += random.choice([-1, 1]) * random.uniform(8, 16)
    rows["junk"] = random.random(n_rows) < junk
    free = np.flatnonzero(~np.any(list(rows.values()), axis=0))
    rows["spike"][random.choice(free, max(n_rows // 100, 4), replace=False)] = True
    y += rows["spike"] * 8 * random.choice([-1, 1], n_rows)
    y[rows["junk"]] = random.uniform(low, high, rows["junk"].sum())
    return y, rows
