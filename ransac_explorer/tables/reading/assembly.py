"""From the rows found in a text file or on a sheet to a finished table."""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
import polars as pl

from ransac_explorer.core.run import Run
from ransac_explorer.tables.options import DATE_ORDERS, DECIMALS, Reading, ReadOptions, require_within_limits
from ransac_explorer.tables.reading.across import start_across, turned
from ransac_explorer.tables.reading.cells import Conventions, parse_columns
from ransac_explorer.tables.reading.grid import Grid
from ransac_explorer.tables.reading.layout import Layout
from ransac_explorer.tables.reading.series import Parts, with_blocks, with_time
from ransac_explorer.tables.reading.shapes import VALUE, Row
from ransac_explorer.tables.reading.tidy import Tidied, name_lines, tidy
from ransac_explorer.tables.shield import unshielded
from ransac_explorer.tables.table import Column, Table, distinct_names, distinctly_named

PREVIEW_LINES = 300


@dataclass(frozen=True)
class Found:
    """`decimal` is the mark, if any, that the numbers parsed while splitting prove."""

    layout: Layout
    grid: Grid
    options: ReadOptions
    decimal: str | None = None
    notes: tuple[str, ...] = ()


class GridFinder(Protocol):
    notes: list[str]

    def find(self, options: ReadOptions, run: Run, from_line: int = 1) -> Found: ...

    def has_text_on(self, line: int) -> list[int]: ...

    def first_lines(self, count: int) -> tuple[str, ...]: ...


def assemble(source: GridFinder, options: ReadOptions, run: Run) -> Table:
    found, tidied, is_across = _rows_of_data(source, options, run)
    grid, header = found.grid.take(tidied.keep), found.layout.header
    if not len(grid.lines):
        raise ValueError("It has no rows of data.")
    require_within_limits(len(grid.lines), len(grid.columns))
    first_line, last_line = int(grid.lines[0]), int(grid.lines[-1])
    notes = [*source.notes, *_heading_notes(source, found.layout, is_across), *tidied.notes, *found.notes]
    names, units = (header.names, header.units) if header else ([], [])
    if len(misshapen := np.flatnonzero(grid.misshapen)):
        notes.append(f"Too many or too few cells to be used: {name_lines(grid.lines[misshapen])}.")
    if is_across:
        require_within_limits(len(grid.columns), len(grid.lines))
        names, grid = turned(grid.take(~grid.misshapen), max(1, min(found.layout.pattern.typed, default=1)))
        misshapen = misshapen[:0]
    conventions = Conventions(options, found.options.separator or "", set(found.decimal or ""))
    columns = [column.without(misshapen) for column in _columns(grid, names, units, conventions, run)]
    notes += conventions.notes
    parts = Parts(found.grid, tidied.keep, found.layout)
    for add in () if is_across else (with_time, with_blocks):
        columns, added = add(columns, parts)
        notes += added
    settled = replace(
        found.options,
        decimal=options.decimal or conventions.shown(DECIMALS),
        date_order=options.date_order or conventions.shown(DATE_ORDERS),
        header_line=header.line if header else 0,
        first_line=first_line,
        last_line=last_line,
        across=is_across or options.across,
    )
    heading = header.other_lines if header else ()
    reading = Reading("text", settled, (), tuple(notes), source.first_lines(PREVIEW_LINES), heading)
    return Table(tuple(distinctly_named(columns)), grid.lines, None, options, reading, misshapen)


def _rows_of_data(source: GridFinder, options: ReadOptions, run: Run) -> tuple[Found, Tidied, bool]:
    """The table's cells, which of its rows are data, and whether each row is a series."""
    found, whole = source.find(options, run), options.last_line is not None
    start, header = None, found.layout.header
    if options.across:
        start = header.line if header else found.layout.first_line
    elif options.across is None and options.header_line is None:
        start = start_across(found.layout)
    if start is not None:
        found = source.find(replace(options, header_line=0, first_line=start), run)
    may_move = not (options.header_line or options.first_line or start)
    tidied = tidy(found.grid, found.layout, run, whole, may_move)
    if tidied.larger_table is not None:
        found = source.find(options, run, tidied.larger_table)
        tidied = tidy(found.grid, found.layout, run, whole, may_move=False)
    return found, tidied, start is not None


def _columns(
    grid: Grid, names: list[str], units: list[str], conventions: Conventions, run: Run
) -> list[Column]:
    """Empty columns with no name, left and right of the table, are left out."""
    names, units = ([*texts, *[""] * len(grid.columns)] for texts in (names, units))
    present = [index for index, cells in enumerate(grid.columns) if names[index] or cells.filled.any()]
    if not present:
        raise ValueError("It has no rows of data.")
    span = slice(present[0], present[-1] + 1)
    if grid.columns[0].types is None:
        names = unshielded(pl.Series(names)).to_list()
    named = dict(zip(distinct_names(names[span]), grid.columns[span], strict=True))
    return [
        replace(column, unit=column.unit or (unit if column.kind == "number" else ""))
        for column, unit in zip(parse_columns(named, grid.lines, conventions, run), units[span], strict=True)
    ]


def _heading_notes(source: GridFinder, layout: Layout, is_across: bool) -> list[str]:
    header, notes = layout.header, []
    heading = (header.line, *header.other_lines) if header else ()
    # A name may have line breaks in it.
    inner = range(header.line, header.line + 1 + "".join(header.cells).count("\n")) if header else range(0)
    above = [line for line in source.has_text_on(layout.first_line) if line not in (*heading, *inner)]
    if above:
        notes.append(f"Left out above the data: {name_lines(above)}.")
    if is_across:
        return [*notes, "Each row is a series, so the table is read across, and 'line' means its column."]
    if header is None:
        return [*notes, "There are no column names, so the columns are numbered."]
    if Row(header.line, header.cells).count(VALUE, layout.pattern.typed):
        notes.append(f"Line {header.line} holds numbers, but is taken as the column names.")
    if header.other_lines:
        notes.append(f"Taken as units or further headings: {name_lines(list(header.other_lines))}.")
    if layout.pattern.aligned and (nameless := header.names[: layout.pattern.width].count("")):
        notes.append(f"The names are placed by position, and {nameless} of the columns have none.")
    if not header.is_complete:
        notes.append(f"Line {header.line} has fewer names than there are columns; the last have none.")
    return notes
