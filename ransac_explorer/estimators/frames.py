"""From an estimator's `X` and `y`, arrays or data frames, to the numbers that the engine takes.

A frame's text and date columns are read as the window reads them, so both give the same fit. `X` may
also be a `Problem`, for its inputs and what they stand for.
"""

from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from ransac_explorer.core.arrays import Floats
from ransac_explorer.core.notes import listed
from ransac_explorer.core.problem import Problem, Variable, require_finite
from ransac_explorer.tables.encoding import Encoded, encode
from ransac_explorer.tables.memory import table_of
from ransac_explorer.tables.selection import Selection, select
from ransac_explorer.tables.table import Table

# The engine's own check names the row and the column.
_AS_NUMBERS: dict[str, Any] = {"dtype": np.float64, "ensure_all_finite": False}


def learn_inputs(
    estimator: Any, X: Any, min_rows: int = 1, group: int | None = None
) -> tuple[Floats, tuple[Variable, ...] | None]:
    """The inputs and variables for `Problem.from_arrays`. Sets `n_features_in_` and `feature_names_in_`.

    The column at `group` becomes categories, whatever it holds.
    """
    vars(estimator).pop("_picks_columns_by_name", None)
    X, variables = (X.inputs, X.variables) if isinstance(X, Problem) else (X, None)
    has_categories = group is not None and (variables is None or variables[group].kind != "category")
    # scikit-learn's checks would add a third to a small fit.
    if _is_plain(X, 2) and len(X) >= min_rows and not has_categories:
        vars(estimator).pop("feature_names_in_", None)
        estimator.n_features_in_ = X.shape[1]
        return X, variables
    if not (_is_frame(X) or _holds(X, "M") or has_categories):
        return validate_data(estimator, _numeric(X, "X"), ensure_min_samples=min_rows, **_AS_NUMBERS), None
    validate_data(estimator, X, skip_check_array=True)
    table = _own_columns(X)
    levels = None if group is None else table.names[group]
    selected = select(table, Selection(table.row_number.name, table.names, group=levels))
    _require_complete(selected)
    return selected.problem.inputs, selected.problem.variables


def group_place(X: Any, group: str | int | None) -> int | None:
    """The position in `X` of the column that `group` names, or numbers from 0. A problem knows its own."""
    if group is None:
        return X.group if isinstance(X, Problem) else None
    names = [item.name for item in X.variables] if isinstance(X, Problem) else list(getattr(X, "columns", ()))
    count = len(names) or (np.shape(X)[1] if np.ndim(X) == 2 else 0)
    if isinstance(group, str) and group in names:
        return names.index(group)
    if isinstance(group, Integral) and not isinstance(group, bool) and -count <= group < count:
        return int(group) % count
    known = f"one of {listed([str(name) for name in names])}, or " if names else ""
    raise ValueError(
        f"group must be a column of X: {known}a position from 0 to {max(count - 1, 0)}, not {group!r}."
    )


def encode_inputs(estimator: Any, X: Any, variables: tuple[Variable, ...] | None = None) -> Floats:
    """`X` as finite, C-ordered float64 in the encoding of `variables`, by default the fitted predictor's."""
    if not hasattr(estimator, "predictor_"):
        check_is_fitted(estimator, "predictor_")
    variables = variables or estimator.predictor_.variables
    if isinstance(X, Problem):
        if X.variables != variables:
            raise ValueError("X is a problem with other inputs than those that were fitted.")
        return X.inputs if X.missing is None else estimator.predictor_.completed(X.inputs, X.missing)
    if isinstance(X, Table):
        return _encoded(X, variables)
    if hasattr(estimator, "_picks_columns_by_name") and _is_frame(X):
        return _encoded(table_of(X), variables)
    if _is_frame(X) or _holds(X, "M") or any(variable.kind == "category" for variable in variables):
        validate_data(estimator, X, reset=False, skip_check_array=True)
        table = _own_columns(X)
        named = (replace(c, name=variable.name) for c, variable in zip(table.columns, variables, strict=True))
        return _encoded(Table(tuple(named), table.lines), variables)
    if not (_is_plain(X, 2) and X.shape[1] == len(variables)) or hasattr(estimator, "feature_names_in_"):
        X = validate_data(estimator, _numeric(X, "X"), reset=False, **_AS_NUMBERS)
    return _on_scale(np.array(X, np.float64, order="C"), variables)


def encode_target(estimator: Any, y: Any, variable: Variable | None = None) -> tuple[Floats, Variable]:
    """A regressor's target as numbers on the scale of `variable`, which is named after `y` if not given."""
    if y is None:
        raise ValueError(f"{type(estimator).__name__} requires y to be passed, but the target y is None.")
    if variable is None:
        name = getattr(y, "name", None)
        variable = Variable(name if isinstance(name, str) and name else "y")
    if _holds(y, "Mm"):
        raise ValueError("y holds dates or durations; give it as numbers, in the unit that you want.")
    if not _is_plain(y, 1):
        y = column_or_1d(
            check_array(_numeric(y, "y"), ensure_2d=False, input_name="y", **_AS_NUMBERS), warn=True
        )
    return _on_scale(np.array(y, np.float64)[:, None], (variable,))[:, 0], variable


def _numeric(values: Any, name: str) -> Any:
    """scikit-learn would use the values under a mask, and would not say where a stray word is."""
    if np.ma.isMaskedArray(values):
        return np.ma.filled(values.astype(np.float64), np.nan)
    cells = np.asarray(values) if isinstance(values, list | tuple) or _holds(values, "OU") else np.zeros(0)
    if cells.ndim and _holds(cells, "OU"):
        for (row, *rest), cell in np.ndenumerate(cells):
            try:
                float(cell if isinstance(cell, str) else 0)
            except ValueError:
                place = f"row {row + 1}, column {rest[0] + 1}" if rest else f"row {row + 1}"
                raise ValueError(f"{name} holds '{cell}' in {place}, which is not a number.") from None
    return values


def _is_plain(values: Any, dimensions: int) -> bool:
    return (
        type(values) is np.ndarray and values.ndim == dimensions and values.size > 0 and _holds(values, "fiu")
    )


def _holds(values: Any, kinds: str) -> bool:
    return getattr(getattr(values, "dtype", None), "kind", "?") in kinds


def _is_frame(X: Any) -> bool:
    return hasattr(X, "columns") and hasattr(X, "shape")


def _own_columns(X: Any) -> Table:
    """The table of `X` without a frame's index, which scikit-learn never counts as a feature."""
    if np.ndim(X) != 2:
        raise ValueError("X must have one row for each sample. For a single input, use X.reshape(-1, 1).")
    table = table_of(np.array(X, object) if isinstance(X, list | tuple) else X)
    return Table(table.columns[-np.shape(X)[1] :], table.lines)


def _encoded(table: Table, variables: tuple[Variable, ...]) -> Floats:
    encoded = encode(table, variables)
    _require_complete(encoded)
    return np.ascontiguousarray(encoded.values)


def _require_complete(encoded: Encoded) -> None:
    if len(encoded.skipped):
        row = encoded.skipped[0]
        reason = encoded.reason(row).replace("is missing", "is missing (NaN or infinity)")
        raise ValueError(f"Row {row + 1} of X cannot be used: {reason}.")


def _on_scale(values: Floats, variables: tuple[Variable, ...]) -> Floats:
    require_finite(values, variables)
    for column, variable in zip(values.T, variables, strict=True):
        if variable.log:
            if (column <= 0).any():
                row = np.argmax(column <= 0) + 1
                raise ValueError(
                    f"Column '{variable.name}' has a log scale, but is not above 0 in row {row}."
                )
            np.log10(column, out=column)
    return values
