"""From the rows found in a text file or on a sheet to a finished table."""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from ransac_explorer.core.run import Run
from ransac_explorer.tables.options import DATE_ORDERS, DECIMALS, Reading, ReadOptions, require_within_limits
from ransac_explorer.tables.reading.cells import Conventions, parse_columns
from ransac_explorer.tables.reading.grid import Grid
from ransac_explorer.tables.reading.layout import Layout
from ransac_explorer.tables.reading.shapes import VALUE, Row
from ransac_explorer.tables.reading.tidy import name_lines, tidy
from ransac_explorer.tables.table import Table, distinct_names

PREVIEW_LINES = 300


@dataclass(frozen=True)
class Found:
    """`decimal` is the mark, if any, that the numbers parsed while splitting prove."""

    layout: Layout
    grid: Grid
    options: ReadOptions
    decimal: str | None = None


class GridFinder(Protocol):
    def find(self, options: ReadOptions, run: Run, from_line: int = 1) -> Found: ...

    def has_text_on(self, line: int) -> list[int]: ...

    def first_lines(self, count: int) -> tuple[str, ...]: ...


def assemble(source: GridFinder, options: ReadOptions, run: Run) -> Table:
    found = source.find(options, run)
    whole = options.last_line is not None
    tidied = tidy(
        found.grid, found.layout, run, whole, may_move=not (options.header_line or options.first_line)
    )
    if tidied.larger_table is not None:
        found = source.find(options, run, tidied.larger_table)
        tidied = tidy(found.grid, found.layout, run, whole, may_move=False)
    grid, header = found.grid.take(tidied.keep), found.layout.header
    if not len(grid.lines):
        raise ValueError("It has no rows of data.")
    require_within_limits(len(grid.lines), len(grid.columns))

    blank = [""] * len(grid.columns)
    names, units = ([*header.names, *blank], [*header.units, *blank]) if header else (blank, blank)
    present = [index for index, cells in enumerate(grid.columns) if names[index] or cells.filled.any()]
    span = slice(present[0], present[-1] + 1)
    conventions = Conventions(options, found.options.separator or "", set(found.decimal or ""))
    named = dict(zip(distinct_names(names[span]), grid.columns[span], strict=True))
    columns = [
        replace(column, unit=column.unit or (unit if column.kind == "number" else ""))
        for column, unit in zip(parse_columns(named, grid.lines, conventions, run), units[span], strict=True)
    ]
    settled = replace(
        found.options,
        decimal=options.decimal or conventions.shown(DECIMALS),
        date_order=options.date_order or conventions.shown(DATE_ORDERS),
        header_line=header.line if header else 0,
        first_line=int(grid.lines[0]),
        last_line=int(grid.lines[-1]),
    )
    misshapen = np.flatnonzero(grid.misshapen)
    notes = [*_heading_notes(source, found.layout), *tidied.notes, *conventions.notes]
    if len(misshapen):
        notes.append(f"Too many or too few cells to be used: {name_lines(grid.lines[misshapen])}.")
    heading = header.other_lines if header else ()
    reading = Reading("text", settled, (), tuple(notes), source.first_lines(PREVIEW_LINES), heading)
    columns = [column.without(misshapen) for column in columns]
    return Table(tuple(columns), grid.lines, None, options, reading, misshapen)


def _heading_notes(source: GridFinder, layout: Layout) -> list[str]:
    header, notes = layout.header, []
    heading = (header.line, *header.other_lines) if header else ()
    # A name may have line breaks in it.
    inner = range(header.line, header.line + 1 + "".join(header.cells).count("\n")) if header else range(0)
    above = [line for line in source.has_text_on(layout.first_line) if line not in (*heading, *inner)]
    if above:
        notes.append(f"Left out above the data: {name_lines(above)}.")
    if header is None:
        return [*notes, "There are no column names, so the columns are numbered."]
    if Row(header.line, header.cells).count(VALUE, layout.pattern.typed):
        notes.append(f"Line {header.line} holds numbers, but is taken as the column names.")
    if header.other_lines:
        notes.append(f"Taken as units or further headings: {name_lines(list(header.other_lines))}.")
    if not header.is_complete:
        notes.append(f"Line {header.line} has fewer names than there are columns; the last have none.")
    return notes
