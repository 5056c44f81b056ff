"""Generated tables with several groups."""

import numpy as np
import pandas as pd

DOSES = np.repeat(np.geomspace(0.01, 100, 10), 2)


def plates(n_groups=4, seed=0, noise=3.0, tops=100.0, bad=True, spread=2):
    """Dose responses of 20 rows, with EC50s from 1 / `spread` to `spread`. A `bad` well is 60 too high."""
    random, frames = np.random.default_rng(seed), []
    settings = np.broadcast_arrays(np.geomspace(1 / spread, spread, n_groups), noise, tops)
    for place, (ec50, sigma, top) in enumerate(zip(*settings, strict=True)):
        spoilt = bad & (np.arange(len(DOSES)) == random.integers(len(DOSES)))
        response = 5 + (top - 5) / (1 + ec50 / DOSES) + random.normal(0, sigma, len(DOSES)) + 60 * spoilt
        columns = {"drug": f"d{place:04}", "dose": DOSES, "response": response, "bad": spoilt, "ec50": ec50}
        frames.append(pd.DataFrame(columns))
    return pd.concat(frames, ignore_index=True)


def lines(seed=0, slopes=(2.0, 2.0, 2.0), noises=(0.3, 0.3, 0.3), n_rows=15):
    random, x = np.random.default_rng(seed), np.linspace(0, 10, n_rows)
    parts = [
        pd.DataFrame(
            {"site": f"s{place}", "x": x, "y": 3 * place + slope * x + random.normal(0, noise, n_rows)}
        )
        for place, (slope, noise) in enumerate(zip(slopes, noises, strict=True))
    ]
    return pd.concat(parts, ignore_index=True)


def terms(model):
    return {(item.group, item.name): item for item in model.coefficients_}
