"""Handing Qt many lines or sprites in one call, with no Python object for each."""

from typing import Any

import numpy as np
from shiboken6 import wrapInstance

from ransac_explorer.core.arrays import Floats


def first_record(rows: Floats, kind: type) -> Any:
    """A pointer to the rows as an array of `kind`, a Qt structure of doubles. `rows` must outlive it."""
    assert rows.flags.c_contiguous and rows.dtype == np.float64
    return wrapInstance(rows.ctypes.data, kind)
