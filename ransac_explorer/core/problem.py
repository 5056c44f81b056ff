"""The data that a method is asked to fit."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from ransac_explorer.core.arrays import Floats, Ints, Mask

FORCED_IN, FORCED_OUT = 1, -1
MAX_INPUTS = 500


@dataclass(frozen=True)
class Variable:
    """How one column became numbers.

    A date is seconds since 1970, a category is an index into `levels`, and `log` means log₁₀.
    """

    name: str
    kind: Literal["number", "date", "category"] = "number"
    levels: tuple[str, ...] = ()
    log: bool = False
    unit: str = ""

    @property
    def label(self) -> str:
        """Plain text for an axis or a message."""
        text = f"{self.name} ({self.unit})" if self.unit else self.name
        return f"log₁₀ {text}" if self.log else text


@dataclass(frozen=True, eq=False)
class Problem:
    """Finite float64 `inputs` (rows × variables) and `target`. The arrays are never changed in place.

    `forced` holds `FORCED_IN`, `FORCED_OUT` or 0 for each row. A classifier's target is a category.
    """

    inputs: Floats
    target: Floats
    variables: tuple[Variable, ...]
    target_variable: Variable
    forced: Ints

    @classmethod
    def from_arrays(
        cls,
        inputs: ArrayLike,
        target: ArrayLike,
        variables: tuple[Variable, ...] | None = None,
        target_variable: Variable | None = None,
        forced: ArrayLike | None = None,
    ) -> "Problem":
        """Copy and check the arrays; a `ValueError` names the first bad row and column."""
        x = np.array(inputs, dtype=np.float64, order="C")
        y = np.array(target, dtype=np.float64)
        if x.ndim == 1:
            x = x[:, None]
        if x.ndim != 2 or y.ndim != 1 or len(x) != len(y):
            raise ValueError(f"Expected one target for each row of inputs, not shapes {x.shape}, {y.shape}.")
        if not 1 <= x.shape[1] <= MAX_INPUTS:
            raise ValueError(f"There are {x.shape[1]} inputs; a fit takes from 1 to {MAX_INPUTS}.")
        if variables is None:
            names = ["x"] if x.shape[1] == 1 else [f"x{column + 1}" for column in range(x.shape[1])]
            variables = tuple(Variable(name) for name in names)
        target_variable = target_variable or Variable("y")
        require_finite(x, variables)
        require_finite(y[:, None], (target_variable,))
        marks = np.zeros(len(y), np.int8) if forced is None else np.array(forced, np.int8)
        if marks.shape != y.shape:
            raise ValueError(f"forced needs one value for each of the {len(y)} rows.")
        return cls(x, y, variables, target_variable, marks)

    @property
    def n_rows(self) -> int:
        return len(self.target)

    @property
    def n_inputs(self) -> int:
        return self.inputs.shape[1]

    def take(self, rows: Ints | Mask) -> "Problem":
        """The same problem on some of its rows."""
        return replace(self, inputs=self.inputs[rows], target=self.target[rows], forced=self.forced[rows])


def require_finite(values: Floats, variables: tuple[Variable, ...]) -> None:
    """Raise `ValueError` at the first NaN or infinity in `values` (rows × variables)."""
    finite = np.isfinite(values)
    if not finite.all():
        row, column = np.argwhere(~finite)[0]
        found = "NaN" if np.isnan(values[row, column]) else "infinity"
        raise ValueError(f"Column '{variables[column].name}' holds {found} in row {row + 1}.")
