"""The table on a sheet of an xlsx, xls or ods workbook."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, time, timedelta
from itertools import islice
from typing import Any

import numpy as np
import polars as pl
import python_calamine as calamine

from ransac_explorer.core.run import Run
from ransac_explorer.tables.options import (
    MAX_SHEET_CELLS,
    MAX_UNPACKED_BYTES,
    LoadProgress,
    ReadOptions,
    require_within_limits,
)
from ransac_explorer.tables.reading.assembly import Found
from ransac_explorer.tables.reading.grid import Cells, Grid
from ransac_explorer.tables.reading.layout import Layout, find_layout
from ransac_explorer.tables.reading.shapes import Row
from ransac_explorer.tables.reading.sniffing import SAMPLE_SIZES, ends_in_table

_DAMAGED = "It is not a workbook that can be read; it may be damaged or have a password"
_BATCH_CELLS = 100_000


class Workbook:
    """One sheet: the one asked for, or else the first that holds a table about as large as any."""

    def __init__(self, data: bytes, wanted: str | int | None, run: Run) -> None:
        if data.startswith(b"PK"):
            _require_bounded(data, run)
        try:
            book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
            sheets = [s for s in book.sheets_metadata if s.typ == calamine.SheetTypeEnum.WorkSheet]
            self.sheets = tuple(sheet.name for sheet in sheets)
            visible = [s.name for s in sheets if s.visible == calamine.SheetVisibleEnum.Visible]
            self.has_choice = len(visible) > 1
            self._choose(book, (visible or self.sheets) if wanted is None else [self._name(wanted)], run)
        except calamine.CalamineError as error:
            raise ValueError(f"{_DAMAGED} ({error}).") from None

    def _name(self, wanted: str | int) -> str:
        names = {
            str(number): name for number, name in enumerate(self.sheets, 1) if isinstance(wanted, str | int)
        }
        if isinstance(wanted, str):
            names |= {name.strip().casefold(): name for name in self.sheets}
        name = names.get(str(wanted).strip().casefold())
        if name is None:
            raise ValueError(
                f"There is no sheet '{wanted}'. The sheets are {', '.join(map(repr, self.sheets))}."
            )
        return name

    def _choose(self, book: Any, names: list[str] | tuple[str, ...], run: Run) -> None:
        sizes = []
        for name in names:
            run.check()
            self.sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            layout = self._layout(ReadOptions(), 1, run) if len(names) > 1 else None
            sizes.append((self.sheet, len(layout.fitting) * len(layout.pattern.typed) if layout else 0))
            if sizes[-1][1] >= 100:
                break
        if not sizes:
            raise ValueError("It has no worksheet.")
        largest = max(size for _, size in sizes)
        self.sheet = next(sheet for sheet, size in sizes if size >= largest / 2)
        self.has_choice &= (
            len(sizes) < len(names) or len(names) == 1 or sum(s.height > 0 for s, _ in sizes) > 1
        )

    def _rows(self, line: int = 1, last: int | None = None) -> Iterator[list[Any]]:
        """The rows from `line` on, less the empty columns on the left."""
        if not self.sheet.height:
            return iter(())
        return islice(self.sheet.iter_rows(preserve_errors=True), line - 1, last)

    def first_lines(self, count: int) -> tuple[str, ...]:
        return tuple("\t".join(map(_text, row))[:2000] for row in self._rows(1, count))

    def has_text_on(self, line: int) -> list[int]:
        return [number for number, row in enumerate(self._rows(1, line - 1), 1) if any(map(_text, row))]

    def _layout(self, options: ReadOptions, from_line: int, run: Run) -> Layout | None:
        require_within_limits(1, self.sheet.width or 1)
        line = max(from_line, (options.header_line or options.first_line or 0) - 20)
        for size in SAMPLE_SIZES:
            run.check()
            sample = islice(self._rows(line, options.last_line), size)
            rows = [Row(number, list(map(_text, row))) for number, row in enumerate(sample, line)]
            layout = find_layout(rows, options)
            if len(rows) < size or (layout and ends_in_table(layout)):
                break
        return layout

    def find(self, options: ReadOptions, run: Run, from_line: int = 1) -> Found:
        layout = self._layout(options, from_line, run)
        if layout is None:
            raise ValueError(f"Sheet '{self.sheet.name}' has no rows of data.")
        rows, count = self._rows(layout.first_line, options.last_line), 0
        parts: list[list[tuple[pl.Series, pl.Series]]] = [[] for _ in range(layout.pattern.width)]
        while batch := list(islice(rows, 1 + _BATCH_CELLS // len(parts))):
            run.check()
            for part, cells in zip(parts, zip(*batch, strict=True), strict=True):
                part.append(_numbers_and_text(cells))
            count += len(batch)
            run.report(LoadProgress(count, self.sheet.height))
        columns = [
            Cells.from_text(pl.concat(text for _, text in part), pl.concat(n for n, _ in part).to_numpy())
            for part in parts
        ]
        grid = Grid(columns, np.arange(count) + layout.first_line, np.zeros(count, bool))
        return Found(layout, grid, replace(options, sheet=self.sheet.name))


def _numbers_and_text(cells: tuple[Any, ...]) -> tuple[pl.Series, pl.Series]:
    """Cells stored as numbers are known; only those stored as text need interpreting."""
    numbers = pl.Series([cell if type(cell) in (float, int) else None for cell in cells], dtype=pl.Float64)
    numbers = numbers.set(~numbers.is_finite().fill_null(True), None)
    text = numbers.cast(pl.String).str.strip_suffix(".0")
    others = numbers.is_null().arg_true().to_list()
    return numbers, text.scatter(others, [_text(cells[row]) for row in others]) if others else text


def _text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(abs(cell.total_seconds()), 60)
        clock = f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")
        return "-" * (cell < timedelta(0)) + clock
    if isinstance(cell, date | time):
        return str(cell)
    return cell.value if isinstance(cell, calamine.CellError) else repr(cell).removesuffix(".0")


def _require_bounded(data: bytes, run: Run) -> None:
    """Refuse what would unpack to too much, or span more cells than memory holds (a sheet is kept dense)."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
            if unpacked > MAX_UNPACKED_BYTES:
                raise ValueError(
                    f"It unpacks to {unpacked / 1e9:.1f} GB; the limit for a workbook is "
                    f"{MAX_UNPACKED_BYTES / 1e9:g} GB. Save the sheet as CSV."
                )
            for name in archive.namelist():
                if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                    _require_compact(archive, name, run)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError) as error:
        raise ValueError(f"{_DAMAGED} ({error}).") from None


def _require_compact(archive: zipfile.ZipFile, name: str, run: Run) -> None:
    with archive.open(name) as sheet:
        part = sheet.read(1 << 16)
        declared = re.search(rb'<dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"', part)
        if declared and _area([declared.groups()]) <= MAX_SHEET_CELLS:
            return
        corners: list[tuple[bytes, ...]] = []
        while part:  # The declared size counts cells that are only formatted, so look at the real ones.
            run.check()
            cells = re.findall(rb'<c r="([A-Z]+)(\d+)"[^>/]*>', part)
            corners += [max(cells, key=lambda cell: (len(cell[0]), cell[0])), cells[-1]] if cells else []
            part = sheet.read(1 << 22)
    if _area(corners) > MAX_SHEET_CELLS:
        raise ValueError(
            f"A sheet spans {_area(corners):,} cells; the limit is {MAX_SHEET_CELLS:,}. "
            "Delete any stray cell far from the table, or save the sheet as CSV."
        )


def _area(cells: list[tuple[bytes, ...]]) -> int:
    widths = [sum((mark - 64) * 26**place for place, mark in enumerate(cell[0][::-1])) for cell in cells]
    return max(widths, default=0) * max((int(cell[1]) for cell in cells), default=0)
