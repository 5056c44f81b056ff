"""Generated tables whose inputs go together."""

import numpy as np
import pandas as pd


def stones(n_rows=400, seed=0):
    """Length, width and weight all follow from a stone's size, and `polish` from nothing."""
    random = np.random.default_rng(seed)
    size, polish = random.lognormal(1.7, 0.2, n_rows), random.normal(5, 1, n_rows)
    length, width, weight = (
        scale * size**power * random.normal(1, 0.01, n_rows)
        for scale, power in ((1, 1), (0.6, 1), (0.004, 3))
    )
    price = 30 * length + 20 * polish + random.normal(0, 2, n_rows)
    return pd.DataFrame(
        {"length": length, "width": width, "weight": weight, "polish": polish, "price": price}
    ).round(3)
