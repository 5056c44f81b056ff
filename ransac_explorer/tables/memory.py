"""Tables from arrays and data frames, whose types are kept. It runs no polars, which hangs after a fork."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from ransac_explorer.core.problem import Problem
from ransac_explorer.tables.options import DATE_ORDERS, require_within_limits
from ransac_explorer.tables.selection import Selection, choose
from ransac_explorer.tables.table import Ambiguity, Column, Kind, Table, distinct_names, writable_dates
from ransac_explorer.tables.written import CellType, CodedText

_EPOCH = datetime(1970, 1, 1)
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
# Day, month and year. A period such as 2024-01 or a version such as 1.2.10 is no date.
_WHOLE_DATE = re.compile(
    r"(?=.*(\d{4}|/.*/|[a-z]{3}))(\w+\W+){2}\w.*\d.*|(\w+\W+){2}\d{4}|\d{4}(\W\d\d?){2}", re.I
)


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
    return [(f"{stem}{number}", _recovered(values)) for number, values in enumerate(array.T, 1)]


def _recovered(values: np.ndarray) -> np.ndarray:
    """numpy turns every number of a matrix into text if one cell is text, so that type is not the user's."""
    if values.dtype.kind in "US":
        with suppress(ValueError):
            return values.astype(np.float64)
    return values


def _table(named: list[tuple[str, Any]]) -> Table:
    names = distinct_names(name for name, _ in named)
    arrays = [_array(values) for _, values in named]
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


def _array(values: Any) -> np.ndarray:
    if isinstance(values, list | tuple):
        return np.array(values, object)
    # polars converts all but plain numbers on its threads.
    is_polars = hasattr(values, "has_nulls")
    if is_polars and not (values.dtype.is_numeric() and not values.has_nulls()):
        return np.array(values.to_list(), object)
    return np.asarray(values)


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
        return Column(name, "date", writable_dates(seconds))
    if kind == "m":
        return _durations(name, array / np.timedelta64(1, "s"))
    return _object_column(name, array.tolist(), as_text)


def _durations(name: str, seconds: np.ndarray) -> Column:
    types = np.full(len(seconds), CellType.DURATION, np.uint8)
    return Column(name, "number", seconds, unit="s", cell_types=types)


def _object_column(name: str, cells: list[Any], as_text: bool) -> Column:
    """The kind is that of most cells, by their own types; any others are strays."""
    places: dict[tuple[CellType, str], int] = {}
    codes = np.array([places.setdefault(_typed(cell), len(places)) for cell in cells], np.intp)
    written = CodedText(tuple(text for _, text in places), codes)
    stored = np.array([kind for kind, _ in places], np.uint8)
    types = stored[codes]
    counts = np.bincount(types, minlength=len(CellType))[1:]
    usual = CellType(1 + int(counts.argmax())) if counts.any() else CellType.NUMBER
    if as_text or usual in (CellType.TEXT, CellType.BOOLEAN):
        dates = None if as_text else _text_dates(name, written)
        return replace(dates or Column(name, "text", None, written), cell_types=types)
    values = np.array([_value(*place) if place[0] == usual else np.nan for place in places])[codes]
    if usual == CellType.DURATION:
        return _durations(name, values)
    kind: Kind = "number" if usual == CellType.NUMBER else "date"
    return Column(name, kind, values, written, clock=usual == CellType.TIME, cell_types=types)


def _typed(cell: Any) -> tuple[CellType, str]:
    """A cell's type and text; a missing cell has neither."""
    if isinstance(cell, str):
        return CellType.TEXT if cell else CellType.UNTYPED, str(cell)
    if isinstance(cell, np.generic):
        cell = (cell.astype(f"{cell.dtype.kind}8[us]") if cell.dtype.kind in "mM" else cell).item()
    if cell is None or (not isinstance(cell, bytes) and str(cell).lower() in ("nan", "nat", "<na>")):
        return CellType.UNTYPED, ""
    if isinstance(cell, bool):
        return CellType.BOOLEAN, str(cell)
    if isinstance(cell, Real | Decimal):
        return CellType.NUMBER, str(cell) if isinstance(cell, int) else repr(float(cell)).removesuffix(".0")
    if isinstance(cell, datetime) and cell.tzinfo is not None:
        cell = cell.astimezone(UTC).replace(tzinfo=None)
    if isinstance(cell, date | time):
        return CellType.DATE if isinstance(cell, date) else CellType.TIME, cell.isoformat()
    if isinstance(cell, timedelta):
        return CellType.DURATION, repr(cell.total_seconds())
    return CellType.TEXT, cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)


def _value(kind: CellType, text: str) -> float:
    if kind not in (CellType.DATE, CellType.TIME):
        return float(text) if abs(float(text)) < np.inf else np.nan
    moment = datetime.fromisoformat(text if kind == CellType.DATE else f"1970-01-01T{text}")
    return moment.timestamp() if moment.tzinfo else (moment - _EPOCH).total_seconds()


def _text_dates(name: str, written: CodedText) -> Column | None:
    """Text that is all whole dates is dates, since that is how `pandas.read_csv` leaves them."""
    texts = written.texts
    filled = np.array([bool(text) for text in texts])
    if not all(_WHOLE_DATE.fullmatch(text.strip()) for text in texts if text):
        return None
    with suppress(ValueError):
        if all(_ISO_DATE.match(text) for text in texts if text):
            seconds = np.array([_value(CellType.DATE, text) if text else np.nan for text in texts])
            return Column(name, "date", seconds[written.codes], written)
    from ransac_explorer.tables.reading.dates import read_dates

    readings = {order: v for order, v in read_dates(texts).items() if np.isfinite(v[filled]).all()}
    if not readings:
        return None
    order, seconds = next(iter(readings.items()))
    differs, doubt = np.abs(readings.get("mdy", seconds) - seconds) > 0, None
    if differs.any() and not re.match(r"\d+\.", example := texts[differs.argmax()]):
        cause = f"Column '{name}' has {example}, and nothing shows which part is the day and which the month."
        doubt = Ambiguity("date_order", cause, tuple((key, DATE_ORDERS[key]) for key in (order, "mdy")))
    return Column(name, "date", seconds[written.codes], written, ambiguity=doubt)
