"""How much of a prediction each input accounts for."""

from collections.abc import Callable

import numpy as np

from ransac_explorer.core.arrays import Floats
from ransac_explorer.core.problem import Variable

_STEPS = 8


def contributions(
    predict: Callable[[Floats], Floats], typical: Floats, inputs: Floats, variables: tuple[Variable, ...]
) -> Floats:
    """Rows × inputs, which add up to each row's prediction less that of the `typical` row.

    The inputs move from one to the other together, in small steps (Aumann and Shapley), so that inputs which
    go together are never far apart. A category changes half way.
    """
    start = np.where(np.isnan(typical), inputs, typical)
    here, out = start.copy(), np.zeros(inputs.shape)
    last, columns = predict(here), list(enumerate(variables))
    for step in range(1, _STEPS + 1):
        for column, variable in columns[:: 1 if step % 2 else -1]:  # to and fro, so that none is always first
            share = float(2 * step > _STEPS) if variable.kind == "category" else step / _STEPS
            here[:, column] = (1 - share) * start[:, column] + share * inputs[:, column]
            now = predict(here)
            out[:, column] = out[:, column] + now - last
            last = now
    return out
