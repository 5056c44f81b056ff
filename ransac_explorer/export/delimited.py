"""Columns as CSV or TSV, written a slice at a time."""

import io
from collections.abc import Sequence
from typing import BinaryIO

import numpy as np
import polars as pl

from ransac_explorer.core.run import Run
from ransac_explorer.tables.reading.lookalikes import could_be_misread
from ransac_explorer.tables.reading.shapes import COMMENT_MARK
from ransac_explorer.tables.shield import shielded
from ransac_explorer.tables.table import Column
from ransac_explorer.tables.written import CodedText, DeferredText

_CELLS_AT_ONCE = 1_000_000


def write_delimited(
    file: BinaryIO, columns: Sequence[Column], separator: str, decimal: str, run: Run
) -> None:
    """Text that would be read back as something else has its name and cells in quotes."""
    marked = list(run.serial().map(could_be_misread, columns))
    names = shielded(pl.Series([column.name for column in columns]))
    # Excel takes a file that starts with ID for SYLK.
    guarded = [marked[0] or bool(names[:1].str.contains(f"^ID|{COMMENT_MARK}")[0]), *marked[1:]]
    if not (_is_ascii(names) and all(_is_ascii(_words(column)) for column in columns)):
        file.write(b"\xef\xbb\xbf")  # without this mark, Excel reads µ as Âµ
    heading = (_quoted(names[n : n + 1], separator, always)[0] for n, always in enumerate(guarded))
    file.write(f"{separator.join(heading)}\n".encode())
    are_whole, step = [_is_whole(column) for column in columns], 1 + _CELLS_AT_ONCE // len(columns)
    for start in range(0, len(columns[0]), step):
        run.check()
        rows = np.arange(start, min(start + step, len(columns[0])))
        cells = (_cells(c.take(rows), decimal, whole) for c, whole in zip(columns, are_whole, strict=True))
        part = {str(n): _quoted(column, separator, marked[n]) for n, column in enumerate(cells)}
        # Through a buffer, since polars hides the cause of a failed write.
        buffer = io.BytesIO()
        pl.DataFrame(part).write_csv(buffer, include_header=False, separator=separator, quote_style="never")
        file.write(buffer.getbuffer())


def _is_whole(column: Column) -> bool:
    if column.kind != "number" or column.written is not None:
        return False
    values = column.values
    return not (abs(values) > 1e15).any() and np.array_equal(np.rint(values), values, equal_nan=True)


def _cells(column: Column, decimal: str, is_whole: bool) -> pl.Series:
    if column.kind == "number" and column.written is None:
        numbers = pl.Series(column.values, nan_to_null=True)
        if is_whole or decimal == ".":
            return numbers.cast(pl.Int64) if is_whole else numbers
        return numbers.cast(pl.String).str.replace(".", decimal, literal=True)
    cells = column.cells
    if column.kind == "text":
        return shielded(cells)
    # What was read as a number or a date is no formula, unless it was written as one: ="007".
    rows = np.flatnonzero(np.isnan(column.values) | cells.str.starts_with("=").to_numpy())
    return cells.clone().scatter(rows, shielded(cells.gather(rows))) if len(rows) else cells


def _quoted(cells: pl.Series, separator: str, always: bool) -> pl.Series:
    if cells.dtype != pl.String:
        return cells
    rows = (cells != "" if always else cells.str.contains_any([separator, '"', "\n", "\r"])).arg_true()
    if not len(rows):
        return cells
    return cells.clone().scatter(
        rows, '"' + cells.gather(rows).str.replace_all('"', '""', literal=True) + '"'
    )


def _words(column: Column) -> pl.Series:
    """The cells that may hold more than ASCII."""
    if isinstance(column.written, CodedText):
        return pl.Series(column.written.texts, dtype=pl.String)
    if isinstance(column.written, DeferredText):
        return column.written.gather(column.strays)
    return pl.Series(dtype=pl.String) if column.written is None else column.written


def _is_ascii(cells: pl.Series) -> bool:
    return cells.str.len_bytes().sum() == cells.str.len_chars().sum()
