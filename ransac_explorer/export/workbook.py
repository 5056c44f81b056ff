"""Columns as an xlsx workbook, each cell with the type that it came with."""

import errno
import io
import re
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import xlsxwriter

from ransac_explorer.core.run import Run
from ransac_explorer.tables.options import KIND_PROPERTIES
from ransac_explorer.tables.reading.lookalikes import could_be_misread
from ransac_explorer.tables.table import Column
from ransac_explorer.tables.written import CellType

SHEET_ROWS, CELL_CHARACTERS = 1_048_575, 32_767
_CELLS_AT_ONCE, _PROPERTY_CHARACTERS = 10_000, 255

_PLAIN_NUMBER = r"^\s*[+-]?[\d.,'\s]*\d[\d.,]*([eE][+-]?\d+)?\s*$"
# A spreadsheet would drop the zeros of 00042, and every digit of an identifier past the fifteenth.
_SPOILT_AS_NUMBER = r"^\s*[+-]?(0\d|\d{16,}\s*$)"
_PLAIN_DATE = r"^\s*(19(0[1-9]|[1-9]\d)|[2-9]\d{3})-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d{1,3}0*)?)?)?\s*$"
_DAY_ZERO = datetime(1899, 12, 30)
_STYLES = {"day": "yyyy-mm-dd", "moment": "yyyy-mm-dd hh:mm:ss", "time": "hh:mm:ss", "duration": "[h]:mm:ss"}


class _Exact(float):
    """xlsxwriter asks for 16 digits, which is one too few to give every float back."""

    def __format__(self, form: str) -> str:
        return float.__repr__(self).upper().removesuffix(".0")


def write_workbook(file: BinaryIO, columns: Sequence[Column], run: Run) -> None:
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
    styles = {name: book.add_format({"num_format": form}) for name, form in _STYLES.items()}
    bold, types = book.add_format({"bold": True}), [_cell_types(column) for column in columns]
    has_times = [c.kind == "date" and bool((c.values % 86400 > 0).any()) for c in columns]
    for index, column in enumerate(columns):
        sheet.set_column(index, index, min(40, max(20 if has_times[index] else 12, len(column.name) + 2)))
        sheet.write_string(0, index, column.name, bold)
        is_spelt = column.kind == "number" and (types[index] == CellType.TEXT)[~np.isnan(column.values)].any()
        if (is_spelt or could_be_misread(column)) and len(column.name) <= _PROPERTY_CHARACTERS:
            book.set_custom_property(f"{KIND_PROPERTIES[column.kind]} {index + 1}", column.name, "text")
    sheet.freeze_panes(1, 0)
    step = 1 + _CELLS_AT_ONCE // len(columns)
    for start in range(0, len(columns[0]), step):
        run.check()
        rows = slice(start, start + step)
        block = (_sheet_cells(*parts, rows) for parts in zip(columns, types, has_times, strict=True))
        for row, cells in enumerate(zip(*block, strict=True), start + 1):
            for index, cell in enumerate(cells):
                if type(cell) is float:
                    sheet.write_number(row, index, _Exact(cell))
                elif type(cell) is tuple:
                    sheet.write_number(row, index, _Exact(cell[0]), styles[cell[1]])
                elif type(cell) is bool:
                    sheet.write_boolean(row, index, cell)
                elif cell:
                    sheet.write_string(row, index, cell)


def _cell_types(column: Column) -> np.ndarray:
    """A cell that came with no type is a number or a date if that says all that its text does."""
    kind, is_value = CellType.NUMBER, np.zeros(len(column), bool)
    if column.kind != "text" and column.ambiguity is None:
        is_value = np.isfinite(column.values)
        if column.kind == "date":
            kind, is_value = CellType.DATE, is_value & column.cells.str.contains(_PLAIN_DATE).to_numpy()
        elif column.written is not None:
            plain = column.cells.str.contains(_PLAIN_NUMBER) & ~column.cells.str.contains(_SPOILT_AS_NUMBER)
            is_value &= plain.to_numpy()
    guessed = np.where(is_value, np.uint8(kind), np.uint8(CellType.TEXT))
    return guessed if column.cell_types is None else np.where(column.cell_types, column.cell_types, guessed)


def _sheet_cells(column: Column, types: np.ndarray, has_times: bool, rows: slice) -> list[Any]:
    kinds = types[rows]
    values = column.values[rows] if column.kind == "number" else np.full(len(kinds), np.nan)
    cells = values.tolist()
    others = np.flatnonzero((kinds != CellType.NUMBER) | ~(np.abs(values) < 1e15))
    if len(others):
        texts = column.cells[rows].gather(others).to_list()
        for row, kind, text in zip(others.tolist(), kinds[others].tolist(), texts, strict=True):
            cells[row] = text if kind == CellType.TEXT or not text else _stored(kind, text, has_times)
    return cells


def _stored(kind: int, text: str, has_times: bool) -> Any:
    """From a typed cell's text: a float, a Boolean, days with their style, or text as a last resort."""
    if kind == CellType.BOOLEAN:
        return text.lower() == "true"
    if kind == CellType.NUMBER:
        number = float(text) if re.fullmatch(r"-?[\d.]+([eE][-+]?\d+)?", text) else np.inf
        return number if abs(number) < np.inf and not (text.isdigit() and int(text) != number) else text
    if kind == CellType.DATE:
        if not re.match(_PLAIN_DATE, text):
            return text
        days = (datetime.fromisoformat(text.strip()) - _DAY_ZERO).total_seconds() / 86400
        return days, "moment" if has_times or days % 1 else "day"
    if not re.fullmatch(r"-?[\d:.e]+(-\d+)?", text):
        return text
    seconds = sum(float(part) * 60**place for place, part in enumerate(reversed(text.lstrip("-").split(":"))))
    return (-seconds if text[0] == "-" else seconds) / 86400, "time" if kind == CellType.TIME else "duration"
