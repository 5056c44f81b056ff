"""Names for the array types in signatures, and a check of shape."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Ints = NDArray[np.integer]
Mask = NDArray[np.bool_]


def require_shape(values: NDArray[Any], shape: tuple[int, ...]) -> None:
    """Kernels do not check bounds, so a model read from a file must have the shapes that they assume."""
    if values.shape != shape:
        raise ValueError(f"Expected an array of shape {shape}, not {values.shape}.")


def stable_order(values: Floats) -> Ints:
    """The result of a stable `argsort`. That sort is ten times slower, so it runs only if there are ties."""
    order = values.argsort()
    ordered = values[order]
    return order if (ordered[1:] > ordered[:-1]).all() else values.argsort(kind="stable")
