"""Tables from arrays and data frames."""

from collections.abc import Mapping
from datetime import UTC, date, datetime
from numbers import Real
from typing import Any

import numpy as np

from ransac_explorer.core.problem import Problem
from ransac_explorer.core.run import Run
from ransac_explorer.tables.options import require_within_limits
from ransac_explorer.tables.selection import Selection, choose
from ransac_explorer.tables.table import Column, Table, distinct_names


def table_from(data: Any, target: Any = None) -> tuple[Table, Selection]:
    """A table and its selection from `explore`'s arguments.

    `data` is a table, an array, a dict of arrays or a data frame. `target` is an array of its own (then
    all of `data` is input), or a column's name, or None for the usual guess.
    """
    table = data if isinstance(data, Table) else None
    if target is None or isinstance(target, str | int):
        table = table or table_of(data)
        return table, choose(table, target, classify=None)
    inputs = _named_arrays(table.to_pandas() if table else data, "x")
    targets = _named_arrays(target, "y")
    if len(targets) != 1:
        raise ValueError(f"y must be one column, not {len(targets)}.")
    table = _table([*inputs, *targets])
    return table, choose(table, table.names[-1], table.names[:-1], classify=None)


def table_of(data: Any) -> Table:
    """The table of an array, a dict of arrays or a pandas or polars data frame."""
    named = _named_arrays(data, "column ")
    index = getattr(data, "index", None)
    if getattr(getattr(index, "dtype", None), "kind", "") == "M":  # A pandas time series.
        named.insert(0, (str(getattr(index, "name", None) or "time"), index))
    return _table(named)


def table_from_problem(problem: Problem) -> tuple[Table, Selection]:
    """Generated or edited data as a table, so that it exports like a file."""
    variables = (*problem.variables, problem.target_variable)
    names = distinct_names(f"log10 {item.name}" if item.log else item.name for item in variables)
    columns = []
    for name, variable, values in zip(names, variables, (*problem.inputs.T, problem.target), strict=True):
        if variable.kind == "category":
            columns.append(_column(name, np.array(variable.levels)[values.astype(int)], as_text=True))
        else:
            columns.append(Column(name, variable.kind, np.ascontiguousarray(values), unit=variable.unit))
    table = Table(tuple(columns), np.arange(1, problem.n_rows + 1))
    return table, Selection(names[-1], tuple(names[:-1]), classify=variables[-1].kind == "category")


def _named_arrays(data: Any, stem: str) -> list[tuple[str, Any]]:
    if isinstance(data, Mapping):
        return [(str(name), values) for name, values in data.items()]
    if hasattr(data, "get_columns"):
        return [(column.name, column) for column in data.get_columns()]
    if hasattr(data, "columns") and hasattr(data, "items"):
        return [
            (name if isinstance(name, str) else f"{stem}{number}", values)
            for number, (name, values) in enumerate(data.items(), 1)
        ]
    array = np.asarray(data)
    if array.dtype.names:
        return [(name, array[name]) for name in array.dtype.names]
    if np.ma.isMaskedArray(data):
        array = np.ma.filled(data.astype(np.float64), np.nan)
    if array.ndim == 1 or (array.ndim == 2 and array.shape[1] == 1):
        return [(str(getattr(data, "name", None) or (stem if len(stem) == 1 else "")), array.ravel())]
    if array.ndim != 2:
        raise ValueError(f"A table needs an array of rows and columns, not one of shape {array.shape}.")
    require_within_limits(*array.shape)
    return [(f"{stem}{number}", values) for number, values in enumerate(array.T, 1)]


def _table(named: list[tuple[str, Any]]) -> Table:
    names = distinct_names(name for name, _ in named)
    arrays = [np.asarray(values) for _, values in named]
    for name, array in zip(names, arrays, strict=True):
        if array.ndim != 1 or len(array) != len(arrays[0]):
            raise ValueError(
                f"Column '{name}' has shape {array.shape}, but '{names[0]}' has {arrays[0].shape}."
            )
    if not arrays or not len(arrays[0]):
        raise ValueError("There are no rows of data.")
    require_within_limits(len(arrays[0]), len(arrays))
    columns = tuple(
        _column(name, array, as_text=str(getattr(values, "dtype", "")).lower().startswith(("categ", "enum")))
        for name, array, (_, values) in zip(names, arrays, named, strict=True)
    )
    return Table(columns, np.arange(1, len(arrays[0]) + 1))


def _column(name: str, array: np.ndarray, as_text: bool = False) -> Column:
    kind = array.dtype.kind
    if kind == "c":
        raise ValueError(f"Column '{name}' holds complex numbers; give their real parts or their sizes.")
    if kind in "iuf" and not as_text:
        values = array.astype(np.float64)
        values[np.isinf(values)] = np.nan
        return Column(name, "number", values)
    if kind == "M":
        seconds = (array.astype("datetime64[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "s")
        return Column(name, "date", np.where((seconds > -6.2e10) & (seconds < 2.5e11), seconds, np.nan))
    if kind == "m":
        return Column(name, "number", array.astype("timedelta64[ns]") / np.timedelta64(1, "s"), unit="s")
    import polars as pl

    from ransac_explorer.tables.reading.cells import Conventions, parse_columns
    from ransac_explorer.tables.reading.grid import Cells

    cells = pl.Series([_cell_text(value) for value in array.tolist()], dtype=pl.String)
    if as_text:
        return Column(name, "text", None, cells)
    lines = np.arange(1, len(cells) + 1)
    return parse_columns({name: Cells.from_text(cells)}, lines, Conventions(separator=","), Run())[0]


def _cell_text(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, datetime) and value.tzinfo is not None:
        value = value.astimezone(UTC).replace(tzinfo=None)
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Real) and not isinstance(value, bool | int):
        return repr(float(value)).removesuffix(".0")
    return "" if value is None else str(value)
