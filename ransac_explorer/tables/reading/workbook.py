"""The table on a sheet of an xlsx, xls or ods workbook."""

import io
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from itertools import islice
from typing import Any

import numpy as np
import polars as pl
import python_calamine as calamine

from ransac_explorer.core.run import Run
from ransac_explorer.tables.options import KIND_PROPERTIES, LoadProgress, ReadOptions, require_within_limits
from ransac_explorer.tables.reading.assembly import Found
from ransac_explorer.tables.reading.grid import Cells, Grid
from ransac_explorer.tables.reading.layout import Layout, find_layout
from ransac_explorer.tables.reading.shapes import Row
from ransac_explorer.tables.reading.sniffing import SAMPLE_SIZES, ends_in_table
from ransac_explorer.tables.reading.text import CONTEXT_LINES
from ransac_explorer.tables.reading.xlsx import DAMAGED, require_bounded, uncalculated
from ransac_explorer.tables.written import CellType

_BATCH_CELLS = 100_000
_TYPES = {
    str: CellType.TEXT,
    bool: CellType.BOOLEAN,
    date: CellType.DATE,
    datetime: CellType.DATE,
    time: CellType.TIME,
    timedelta: CellType.DURATION,
}


class Workbook:
    """One sheet: the one asked for, or else the first that holds a table about as large as any."""

    def __init__(self, data: bytes, wanted: str | int | None, run: Run) -> None:
        if data.startswith(b"PK"):
            require_bounded(data, run)
        self._data, self.notes = data, list[str]()
        try:
            book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
            sheets = [s for s in book.sheets_metadata if s.typ == calamine.SheetTypeEnum.WorkSheet]
            self.sheets = tuple(sheet.name for sheet in sheets)
            visible = [s.name for s in sheets if s.visible == calamine.SheetVisibleEnum.Visible]
            self.has_choice = len(visible) > 1
            self._choose(book, (visible or self.sheets) if wanted is None else [self._name(wanted)], run)
            properties = book.workbook_properties.custom_properties
        except calamine.CalamineError as error:
            raise ValueError(f"{DAMAGED} ({error}).") from None
        self._kinds = {
            name: kind
            for key, name in properties.items()
            for kind, start in KIND_PROPERTIES.items()
            if key.startswith(start)
        }
        if self.has_choice and wanted is None:
            self.notes.append(f"Read sheet '{self.sheet.name}' of {', '.join(map(repr, self.sheets))}.")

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
        line = max(from_line, (options.header_line or options.first_line or 0) - CONTEXT_LINES)
        for size in SAMPLE_SIZES:
            run.check()
            sample = islice(self._rows(line, options.last_line), size)
            rows = [_row(number, cells) for number, cells in enumerate(sample, line)]
            layout = find_layout(rows, options)
            if len(rows) < size or (layout and ends_in_table(layout)):
                break
        return layout

    def find(self, options: ReadOptions, run: Run, from_line: int = 1) -> Found:
        layout = self._layout(options, from_line, run)
        if layout is None:
            raise ValueError(f"Sheet '{self.sheet.name}' has no rows of data.")
        rows, count = self._rows(layout.first_line, options.last_line), 0
        parts: list[list[tuple[pl.Series, pl.Series, np.ndarray]]] = [[] for _ in range(layout.pattern.width)]
        while batch := list(islice(rows, 1 + _BATCH_CELLS // len(parts))):
            run.check()
            for part, cells in zip(parts, zip(*batch, strict=True), strict=True):
                part.append(_stored(cells))
            count += len(batch)
            run.report(LoadProgress(count, self.sheet.height))
        names = layout.header.cells if layout.header else []
        kinds = dict(enumerate(self._kinds.get(name, "") for name in names))
        columns = [replace(_column(part), kind=kinds.get(index, "")) for index, part in enumerate(parts)]
        grid = Grid(columns, np.arange(count) + layout.first_line, np.zeros(count, bool))
        return Found(
            layout, grid, replace(options, sheet=self.sheet.name), notes=self._formula_notes(grid, run)
        )

    def _formula_notes(self, grid: Grid, run: Run) -> tuple[str, ...]:
        # Looking means unpacking the sheet again, so only where there are gaps or nothing but zeros.
        if all(cells.filled.all() and cells.known.any() for cells in grid.columns):
            return ()
        if not (cells := uncalculated(self._data, self.sheet.name, run)):
            return ()
        places = (
            f"Cell {cells[0]} holds" if len(cells) == 1 else f"{len(cells):,} cells from {cells[0]} on hold"
        )
        return (
            f"{places} a formula with no stored result. Recalculate and save the workbook in a spreadsheet.",
        )


def _row(line: int, cells: list[Any]) -> Row:
    row = Row(line, list(map(_text, cells)))
    row.comment &= all(isinstance(cell, str) for cell in cells)  # Nobody comments out stored values.
    return row


def _stored(cells: tuple[Any, ...]) -> tuple[pl.Series, pl.Series, np.ndarray]:
    """The numbers, the text and the types. Only cells that are no numbers need interpreting."""
    numbers = pl.Series([cell if type(cell) in (float, int) else None for cell in cells], dtype=pl.Float64)
    numbers = numbers.set(~numbers.is_finite().fill_null(True), None)
    text = numbers.cast(pl.String).str.strip_suffix(".0")
    types = np.full(len(cells), CellType.NUMBER, np.uint8)
    if others := numbers.is_null().arg_true().to_list():
        text.scatter(others, [_text(cells[row]) for row in others])
        types[others] = [_TYPES.get(type(cells[row]), CellType.TEXT) for row in others]
    return numbers, text, types


def _column(batches: list[tuple[pl.Series, pl.Series, np.ndarray]]) -> Cells:
    numbers, text = pl.concat(batch[0] for batch in batches), pl.concat(batch[1] for batch in batches)
    types = np.concatenate([batch[2] for batch in batches])
    _mend_long_times(text, types)
    return Cells.from_text(text, numbers.to_numpy(), types)


def _mend_long_times(text: pl.Series, types: np.ndarray) -> None:
    """Under a format such as hh:mm, calamine gives a day or more as a date in the calendar's first year."""
    dated, times = np.flatnonzero(types == CellType.DATE), types == CellType.TIME
    year = text[int(dated[0])][:4] if len(dated) else ""
    if year not in ("1900", "1904") or not (stamps := text.gather(dated)).str.starts_with(year).all():
        return
    if times.any() or (year == "1900" and stamps.str.contains(":").any()):
        moments = [datetime.fromisoformat(stamp) for stamp in stamps]
        # The 1900 calendar starts on 0 January, and has a 29 February.
        days = [0 if year == "1904" else 1 + (moment.month > 2) for moment in moments]
        start = datetime(int(year), 1, 1)
        text.scatter(dated, [_text(at - start + timedelta(n)) for at, n in zip(moments, days, strict=True)])
        types[dated] = types[times] = CellType.DURATION


def _text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(abs(cell.total_seconds()), 60)
        clock = f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")
        return f"-{clock}" if cell < timedelta(0) else clock
    if isinstance(cell, date | time):
        return str(cell)
    return cell.value if isinstance(cell, calamine.CellError) else repr(cell).removesuffix(".0")
