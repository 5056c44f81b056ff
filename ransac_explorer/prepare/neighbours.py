"""How far each row lies from those beside it, which needs no curve and no window wider than a feature."""

import numpy as np

from ransac_explorer.core.arrays import Floats, Mask

_NEAR_SHARE = 0.7


def near_neighbours(y: Floats) -> tuple[Mask, float]:
    """Which targets, taken in order, are nearest the median of their four neighbours; and a rough σ."""
    padded = np.pad(y, 2, mode="reflect")
    beside = np.array([padded[:-4], padded[1:-3], padded[3:-1], padded[4:]])
    gaps = abs(y - np.sort(beside, axis=0)[1:3].mean(axis=0))
    limit = float(np.quantile(gaps, _NEAR_SHARE))
    return gaps <= limit, limit / 2
