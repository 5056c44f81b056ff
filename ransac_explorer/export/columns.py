"""Making the columns of an export from a problem's numbers."""

from dataclasses import replace
from typing import Any

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints
from ransac_explorer.core.problem import Variable
from ransac_explorer.tables.table import Column, writable_dates
from ransac_explorer.tables.written import CellType, CodedText


def text_column(name: str, texts: Any, codes: Any) -> Column:
    return Column(name, "text", None, CodedText(tuple(texts), codes.astype(np.int32, copy=False)))


def decoded(name: str, variable: Variable, values: Floats) -> Column:
    """A problem's numbers as the user knows them; NaN becomes an empty cell."""
    if variable.kind == "category":
        return text_column(
            name, [*variable.levels, ""], np.nan_to_num(np.rint(values), nan=len(variable.levels))
        )
    if variable.kind == "date":
        values = writable_dates(values)
    with np.errstate(over="ignore"):
        return Column(name, variable.kind, np.ascontiguousarray(10.0**values if variable.log else values))


def patched(column: Column, size: int, places: Ints | None = None, new: Column | None = None) -> Column:
    """`column`, lengthened to `size` rows, with the `new` cells at `places`."""
    if new is None and size == len(column):
        return column
    cells = column.cells.clone().extend_constant("", size - len(column))
    values = None if column.parsed is None else np.append(column.parsed, np.full(size - len(column), np.nan))
    types = column.cell_types
    types = None if types is None else np.pad(types, (0, size - len(column)))
    if new is not None and places is not None:
        if types is not None:
            # A duration or a time of day stays one; other new cells are typed by what they hold.
            kept = [kind for kind in (CellType.DURATION, CellType.TIME) if kind in types]
            types[places] = kept[0] if kept and column.kind != "text" else CellType.UNTYPED
        cells.scatter(places, new.cells)
        if values is not None:
            values[places] = np.nan if new.parsed is None else new.parsed
    return replace(column, parsed=values, written=cells, cell_types=types)
