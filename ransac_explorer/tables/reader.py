"""The one reader behind `read_table`, the window and every command."""

import io
import os
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from ransac_explorer.core.run import Run
from ransac_explorer.tables.memory import table_of
from ransac_explorer.tables.options import Reading, ReadOptions
from ransac_explorer.tables.reading.assembly import PREVIEW_LINES, assemble
from ransac_explorer.tables.reading.cells import Conventions, as_values, parse_columns, text_column
from ransac_explorer.tables.reading.content import Content, load
from ransac_explorer.tables.reading.grid import Cells
from ransac_explorer.tables.reading.signatures import format_of, is_jcamp
from ransac_explorer.tables.reading.text import TextFile
from ransac_explorer.tables.stacking import Layout, stacked
from ransac_explorer.tables.table import Column, Table

_HEAD_BYTES = 4096


def read_table(path: str | os.PathLike[str], *, run: Run | None = None, **options: Any) -> Table:
    """Read a text table, a workbook, a .npy array, a PLY cloud or JCAMP-DX spectra, whatever the extension.

    The keywords correct the reader's guesses: `sheet`, `encoding`, `separator`, `decimal`, `date_order`,
    `header_line`, `first_line`, `last_line`, `across`, `text_columns`, `number_columns` and `stack`
    (see `ReadOptions`). A file that holds no table raises `ValueError` naming the cause.
    """
    asked, path = ReadOptions(**options), Path(path).expanduser()
    if path.suffix.lower() == ".ransac":
        raise ValueError(f"'{path.name}' is a project, not a table. Open it with: ransac-explorer FILE")
    return replace(read_bytes(load(path), asked, run, f"'{path.name}'"), source=path)


def read_bytes(data: Content, options: ReadOptions, run: Run | None = None, title: str = "the data") -> Table:
    """Read a file's contents or pasted text; `title` names it in a message."""
    try:
        run = run or Run()
        table = _with_given_kinds(_unwrapped(_read(data, options, run), options, run), options)
        if not options.stack:
            return table
        table = stacked(replace(table, options=replace(options, stack=())), options.stack)
        return _with_given_kinds(table, table.options)
    except ValueError as error:
        raise ValueError(f"Cannot read {title}. {error}") from None


def settle(table: Table, options: ReadOptions) -> Table:
    """Read a table's ambiguous columns again from their own text, for when there is no file to go back to."""
    cells = {column.name: Cells.from_text(column.cells) for column in table.columns if column.ambiguity}
    again = {column.name: column for column in parse_columns(cells, table.lines, Conventions(options), Run())}
    columns = tuple(
        replace(again[c.name], unit=c.unit, cell_types=c.cell_types).without(table.misshapen)
        if c.ambiguity and _settles(options, c)
        else c
        for c in table.columns
    )
    return _with_given_kinds(replace(table, columns=columns), options)


def _settles(options: ReadOptions, column: Column) -> bool:
    return column.ambiguity is not None and getattr(options, column.ambiguity.option) is not None


def first_lines(content: Path | bytes, options: ReadOptions) -> tuple[str, ...]:
    """The top of a text file that could not be read, so that the user can see why; () for any other file."""
    with suppress(ValueError):
        data = content if isinstance(content, bytes) else load(content)
        is_text = bool(data) and format_of(data[:_HEAD_BYTES]) == "text"
        for encoding in (options.encoding, "latin-1") if is_text else ():
            with suppress(ValueError):
                return TextFile(data[:1_000_000], encoding).first_lines(PREVIEW_LINES)
    return ()


def _with_given_kinds(table: Table, options: ReadOptions) -> Table:
    conventions, given = Conventions(), {}
    # A stacked table has some columns only before it is stacked, and others only after.
    absent = (
        {*options.stack, *Layout.of([str(key) for key in options.stack]).names} - set(table.names)
        if options.stack
        else ()
    )
    as_text, as_numbers = (
        [table.column(key) for key in keys if key not in absent]
        for keys in (options.text_columns, options.number_columns)
    )
    for column in as_text:
        if column.kind != "text":
            given[column] = replace(
                text_column(column.name, column.cells, conventions), cell_types=column.cell_types
            )
    for column in as_numbers:
        given[column] = as_values(column, table) if column.kind == "text" else column
        if given[column].kind == "text":
            raise ValueError(f"Column '{column.name}' holds no numbers.")
    outdated = tuple(f"'{column.name}' h" for column in given)
    notes = (*(note for note in table.reading.notes if not note.startswith(outdated)), *conventions.notes)
    columns = tuple(given.get(column, column) for column in table.columns)
    return replace(table, columns=columns, options=options, reading=replace(table.reading, notes=notes))


def _read(data: Content, options: ReadOptions, run: Run) -> Table:
    """The libraries for each format are imported only when a file needs them."""
    form = format_of(data[:_HEAD_BYTES])
    if form == "array":
        return replace(table_of(_array(data[:])), reading=Reading(form))
    if form == "ply":
        from ransac_explorer.tables.reading.ply import read_vertices

        vertices, notes = read_vertices(data[:])
        return replace(table_of(vertices), reading=Reading(form, notes=tuple(notes)))
    if form == "workbook":
        from ransac_explorer.tables.reading.workbook import Workbook

        book = Workbook(data[:], options.sheet, run)
        table = assemble(book, options, run)
        return replace(table, reading=replace(table.reading, format=form, sheets=book.sheets))
    text = TextFile(data, options.encoding)
    if not is_jcamp(text.data) or options.first_line:
        return assemble(text, options, run)
    from ransac_explorer.tables.reading.jcamp import read_spectra

    columns, notes = read_spectra(text.data[:].decode())
    return Table(
        tuple(columns), np.arange(1, len(columns[0]) + 1), reading=Reading("jcamp-dx", notes=tuple(notes))
    )


def _unwrapped(table: Table, options: ReadOptions, run: Run) -> Table:
    """Split the rows of a CSV file that a spreadsheet took for one column and saved so."""
    (column, *others), found = table.columns, table.reading.found
    if others or column.kind != "text" or options.separator or not re.search("[,;\t]", column.text(0)):
        return table
    lines = [""] * int(table.lines[-1])
    if found.header_line:
        lines[found.header_line - 1] = column.name
    for line, text in zip(table.lines.tolist(), column.cells, strict=True):
        lines[line - 1] = text.replace("\n", " ")
    split = assemble(TextFile("\n".join(lines).encode(), "utf-8"), options, run)
    if len(split.columns) < 2 or all(part.kind == "text" for part in split.columns):
        return table
    notes = ("Each row was one cell, which has been split.", *split.reading.notes)
    found = replace(split.reading.found, sheet=found.sheet, encoding=found.encoding, separator=None)
    return replace(split, reading=replace(table.reading, found=found, notes=notes))


def _array(data: bytes) -> np.ndarray:
    try:
        return np.load(io.BytesIO(data), allow_pickle=False)
    except (ValueError, EOFError, MemoryError, SyntaxError, TokenError, TypeError) as error:
        if "allow_pickle" in str(error):
            raise ValueError(
                "It holds pickled objects, which are never loaded. Save plain numbers."
            ) from None
        raise ValueError(f"The array is damaged ({error}).") from None
