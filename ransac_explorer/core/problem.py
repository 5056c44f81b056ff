"""The data that a method is asked to fit."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from ransac_explorer.core.arrays import Floats, Ints, Mask

FORCED_IN, FORCED_OUT = 1, -1
MAX_INPUTS = 500
_MOST_ERROR_RATIO = 1e6  # to the typical error: beyond it, least squares loses the other rows to rounding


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


DISTANCE = Variable("distance")  # the target of points that are to lie on a shape


@dataclass(frozen=True, eq=False)
class Problem:
    """Finite float64 `inputs` (rows × variables) and `target`. The arrays are never changed in place.

    `forced` holds `FORCED_IN`, `FORCED_OUT` or 0 for each row. A classifier's target is a category.
    `errors` holds each target's standard deviation, up to one common factor, where those are known.
    `missing` marks the inputs that have no value, if any: they hold a stand-in, which a fit replaces.
    `group` is the place of the input, a category, whose levels each get a fit of their own.
    Unless it `has_target`, the inputs are the coordinates of points, for a shape.
    """

    inputs: Floats
    target: Floats
    variables: tuple[Variable, ...]
    target_variable: Variable
    forced: Ints
    errors: Floats | None = None
    missing: Mask | None = None
    group: int | None = None
    has_target: bool = True

    @classmethod
    def from_arrays(
        cls,
        inputs: ArrayLike,
        target: ArrayLike,
        variables: tuple[Variable, ...] | None = None,
        target_variable: Variable | None = None,
        forced: ArrayLike | None = None,
        errors: ArrayLike | None = None,
        missing: ArrayLike | None = None,
        group: int | None = None,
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
        gaps = None if missing is None or not np.any(missing) else np.array(missing, bool).reshape(x.shape)
        if gaps is not None:
            _put_stand_ins(x, gaps)
        require_finite(x, variables)
        require_finite(y[:, None], (target_variable,))
        marks = np.zeros(len(y), np.int8) if forced is None else np.array(forced, np.int8)
        if marks.shape != y.shape:
            raise ValueError(f"forced needs one value for each of the {len(y)} rows.")
        return cls(x, y, variables, target_variable, marks, _checked_errors(errors, len(y)), gaps, group)

    @classmethod
    def of_points(
        cls, points: ArrayLike, variables: tuple[Variable, ...] | None = None, forced: ArrayLike | None = None
    ) -> "Problem":
        """For a shape. The target is each point's distance from it, which should be 0."""
        shape = np.shape(points)
        if len(shape) != 2:
            raise ValueError(f"Expected a row of coordinates for each point, not shape {shape}.")
        variables = variables or (tuple(map(Variable, "xyz"[: shape[1]])) if shape[1] <= 3 else None)
        return replace(
            cls.from_arrays(points, np.zeros(shape[0]), variables, DISTANCE, forced), has_target=False
        )

    @property
    def as_points(self) -> "Problem":
        """With the target as the last coordinate."""
        return self._points if self.has_target else self

    @cached_property
    def _points(self) -> "Problem":
        if self.missing is not None:
            raise ValueError(
                "A shape needs every coordinate of every point. Leave out the rows that lack one."
            )
        if self.errors is not None:
            raise ValueError("A shape takes no known errors. Set the errors to none.")
        points = np.column_stack([self.inputs, self.target])
        variables = (*self.variables, self.target_variable)
        return Problem(points, np.zeros(self.n_rows), variables, DISTANCE, self.forced, has_target=False)

    @cached_property
    def typical_error(self) -> float:
        """The median error, or 1 if there are none. The noise level is that of a row with this error."""
        return 1.0 if self.errors is None or not self.n_rows else float(np.median(self.errors))

    def relative_errors(self, rows: Any = slice(None)) -> Floats:
        """Each row's error over the typical one."""
        if self.errors is None:
            return np.ones(self.n_rows)[rows]
        return (self.errors[rows] / self.typical_error).clip(1 / _MOST_ERROR_RATIO, _MOST_ERROR_RATIO)

    @property
    def n_rows(self) -> int:
        return len(self.target)

    @property
    def n_inputs(self) -> int:
        return self.inputs.shape[1]

    @property
    def gaps(self) -> Mask:
        """`missing`, as an array even if no input is."""
        return np.broadcast_to(False, self.inputs.shape) if self.missing is None else self.missing

    @property
    def incomplete(self) -> Mask:
        """The rows that lack an input."""
        return np.asarray(self.gaps.any(axis=1))

    def take(self, rows: Ints | Mask) -> "Problem":
        """The same problem on some of its rows."""
        errors = None if self.errors is None else self.errors[rows]
        missing = self.missing[rows] if self.missing is not None and self.missing[rows].any() else None
        inputs, target, forced = self.inputs[rows], self.target[rows], self.forced[rows]
        return replace(self, inputs=inputs, target=target, forced=forced, errors=errors, missing=missing)


def _put_stand_ins(inputs: Floats, missing: Mask) -> None:
    """Fill each gap with its column's lower median: a value that occurs, so it suits a category too."""
    for column in np.flatnonzero(missing.any(axis=0)):
        known = inputs[~missing[:, column], column]
        inputs[missing[:, column], column] = np.quantile(known, 0.5, method="lower") if len(known) else 0.0


def _checked_errors(errors: ArrayLike | None, n_rows: int) -> Floats | None:
    if errors is None:
        return None
    try:
        values = np.array(errors, np.float64)
    except (TypeError, ValueError):
        raise ValueError("errors must hold numbers.") from None
    if values.shape != (n_rows,):
        raise ValueError(f"errors needs one value for each of the {n_rows} rows.")
    if (bad := ~((values > 0) & (values < np.inf))).any():
        row = int(bad.argmax())
        raise ValueError(f"errors must be finite and above 0, but row {row + 1} has {values[row]:g}.")
    return values


def require_finite(values: Floats, variables: tuple[Variable, ...]) -> None:
    """Raise `ValueError` at the first NaN or infinity in `values` (rows × variables)."""
    finite = np.isfinite(values)
    if not finite.all():
        row, column = np.argwhere(~finite)[0]
        found = "NaN" if np.isnan(values[row, column]) else "infinity"
        raise ValueError(f"Column '{variables[column].name}' holds {found} in row {row + 1}.")
