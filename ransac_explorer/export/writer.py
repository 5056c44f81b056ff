"""Columns out, as CSV, TSV or xlsx. No cell's text becomes a formula on the way."""

import errno
import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import polars as pl

from ransac_explorer.core.atomic import PathLike, atomic_file, check_destination
from ransac_explorer.core.run import Run
from ransac_explorer.tables.table import Column

SHEET_ROWS, CELL_CHARACTERS = 1_048_575, 32_767
_CSV_ROWS_AT_ONCE, _SHEET_CELLS_AT_ONCE = 100_000, 10_000
_OTHER_FORMATS = (".xls", ".xlsm", ".xlsb", ".ods", ".npy", ".json", ".parquet", ".ransac")

_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
_DIGITS = r"[\d.,'\s]*\d[\d.,]*([eE][+-]?\d+)?"
_HARMLESS = rf"^\s*([+-]?{_DIGITS}\s*%?|-+|\+)\s*$"
# A spreadsheet would drop the zeros of 00042, and every digit of an identifier past the fifteenth.
_SPOILT_AS_NUMBER = r"^\s*[+-]?(0\d|\d{16,}\s*$)"
_PLAIN_DATE = r"^\s*(19(0[1-9]|[1-9]\d)|[2-9]\d{3})-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d{1,3}0*)?)?)?\s*$"
_DAYS_BEFORE_1970 = 25_569


def check_table_destination(path: PathLike, *sources: PathLike | None) -> None:
    """`check_destination`, and that the name does not promise a format that is not written."""
    check_destination(path, *sources)
    if (suffix := Path(path).suffix.lower()) in _OTHER_FORMATS:
        raise ValueError(f"Rows cannot be written as {suffix}. End the name in .csv, .tsv or .xlsx.")


def write_columns(
    path: PathLike, columns: Sequence[Column], *sources: PathLike | None, run: Run | None = None
) -> None:
    """Write a workbook if `path` ends in .xlsx, tab-separated text for .tsv, and otherwise CSV."""
    check_table_destination(path, *sources)
    suffix, run = Path(path).suffix.lower(), run or Run()
    with atomic_file(path, *sources) as file:
        if suffix == ".xlsx":
            _write_workbook(file, columns, run)
        else:
            _write_text(file, columns, "\t" if suffix == ".tsv" else ",", run)


def _write_text(file: BinaryIO, columns: Sequence[Column], separator: str, run: Run) -> None:
    header = pl.DataFrame([[name] for name in _defused(pl.Series([column.name for column in columns]))])
    frame = pl.DataFrame({str(index): _text_cells(column) for index, column in enumerate(columns)})
    words = [column.cells for column in columns if column.kind == "text"]
    if not all(map(_is_ascii, [*header, *words])):
        file.write(b"\xef\xbb\xbf")  # without this mark, Excel reads µ as Âµ
    for part in (header, *frame.iter_slices(_CSV_ROWS_AT_ONCE)):
        run.check()
        # Through a buffer, since polars hides the cause of a failed write.
        buffer = io.BytesIO()
        part.write_csv(buffer, include_header=False, separator=separator)
        file.write(buffer.getbuffer())


def _text_cells(column: Column) -> pl.Series:
    """Strings or numbers, with null for an empty cell, which polars would otherwise put in quotes."""
    if column.kind == "number" and column.written is None:
        numbers = pl.Series(column.values, nan_to_null=True)
        whole = not (abs(column.values) > 1e15).any() and not (column.values % 1 > 0).any()
        return numbers.cast(pl.Int64) if whole else numbers
    cells = column.cells
    # What was read as a number or a date is no formula, unless it was written as one: ="007".
    if column.kind == "text" or column.missing or cells.str.starts_with("=").any():
        cells = _defused(cells)
        return cells.set(cells == "", None)
    return cells


def _defused(cells: pl.Series) -> pl.Series:
    rows = cells.str.contains(_FORMULA).arg_true()
    rows = rows.filter(~cells.gather(rows).str.contains(_HARMLESS))
    return cells.clone().scatter(rows, "'" + cells.gather(rows)) if len(rows) else cells


def _is_ascii(cells: pl.Series) -> bool:
    return cells.str.len_bytes().sum() == cells.str.len_chars().sum()


def _write_workbook(file: BinaryIO, columns: Sequence[Column], run: Run) -> None:
    import xlsxwriter

    _require_room(columns)
    buffer = io.BytesIO()
    book = xlsxwriter.Workbook(buffer, {"constant_memory": True, "use_zip64": True})
    sheet = book.add_worksheet("rows")
    try:
        _fill(book, sheet, columns, run)
    except BaseException:
        sheet.row_data_fh.close()
        Path(sheet.row_data_filename).unlink()
        raise
    try:
        book.close()
    except xlsxwriter.exceptions.FileCreateError as error:
        raise OSError(errno.EIO, f"its temporary files could not be made ({error})") from error
    file.write(buffer.getbuffer())


def _require_room(columns: Sequence[Column]) -> None:
    if len(columns[0]) > SHEET_ROWS:
        raise ValueError(f"A sheet holds {SHEET_ROWS:,} rows, not {len(columns[0]):,}. Write CSV instead.")
    for column in columns:
        if column.written is not None and (column.cells.str.len_chars() > CELL_CHARACTERS).any():
            raise ValueError(f"Column '{column.name}' holds text too long for a workbook. Write CSV instead.")


def _fill(book: Any, sheet: Any, columns: Sequence[Column], run: Run) -> None:
    bold, styles = book.add_format({"bold": True}), []
    for index, column in enumerate(columns):
        has_times = column.kind == "date" and (column.values % 86400 > 0).any()
        date_style = {"num_format": "yyyy-mm-dd hh:mm:ss" if has_times else "yyyy-mm-dd"}
        styles.append(book.add_format(date_style) if column.kind == "date" else None)
        sheet.set_column(index, index, min(40, max(20 if has_times else 12, len(column.name) + 2)))
        sheet.write_string(0, index, column.name, bold)
    sheet.freeze_panes(1, 0)
    numbers = [_sheet_numbers(column) for column in columns]
    step = 1 + _SHEET_CELLS_AT_ONCE // len(columns)
    for start in range(0, len(columns[0]), step):
        run.check()
        block = (
            _sheet_cells(c, n, slice(start, start + step)) for c, n in zip(columns, numbers, strict=True)
        )
        for row, cells in enumerate(zip(*block, strict=True), start + 1):
            for index, cell in enumerate(cells):
                if type(cell) is float:
                    sheet.write_number(row, index, cell, styles[index])
                elif cell:
                    sheet.write_string(row, index, cell)


def _sheet_numbers(column: Column) -> np.ndarray:
    """Each cell's number in a sheet, or NaN where only its text says all that it holds."""
    if column.kind == "text" or column.ambiguity is not None:
        return np.full(len(column), np.nan)
    if column.kind == "date":
        days = column.values / 86400 + _DAYS_BEFORE_1970
        return np.where(column.cells.str.contains(_PLAIN_DATE).to_numpy(), days, np.nan)
    if column.written is None:
        return column.values
    plain = column.cells.str.contains(rf"^\s*[+-]?{_DIGITS}\s*$") & ~column.cells.str.contains(
        _SPOILT_AS_NUMBER
    )
    return np.where(plain.to_numpy(), column.values, np.nan)


def _sheet_cells(column: Column, numbers: np.ndarray, rows: slice) -> list[float | str]:
    cells, as_text = numbers[rows].astype(object), ~np.isfinite(numbers[rows])
    if as_text.any():
        cells[as_text] = column.cells[rows].to_numpy()[as_text]
    return cells.tolist()
