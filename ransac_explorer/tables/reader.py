"""The one reader behind `read_table`, the window and every command."""

import codecs
import io
import os
import re
from dataclasses import replace
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from ransac_explorer.core.run import Run
from ransac_explorer.tables.memory import table_of
from ransac_explorer.tables.options import Reading, ReadOptions
from ransac_explorer.tables.reading.assembly import PREVIEW_LINES, assemble
from ransac_explorer.tables.reading.cells import Conventions, parse_columns
from ransac_explorer.tables.reading.content import Content, load
from ransac_explorer.tables.reading.grid import Cells
from ransac_explorer.tables.reading.text import TextFile
from ransac_explorer.tables.table import Column, Table

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_ARRAY_START = b"\x93NUMPY"


def read_table(path: str | os.PathLike[str], *, run: Run | None = None, **options: Any) -> Table:
    """Read a text table, a workbook or a .npy array, whatever its extension.

    The keywords correct the reader's guesses: `sheet`, `encoding`, `separator`, `decimal`, `date_order`,
    `header_line`, `first_line`, `last_line` and `text_columns` (see `ReadOptions`). A file that holds no
    table raises `ValueError` naming the cause.
    """
    asked, path = ReadOptions(**options), Path(path).expanduser()
    if path.suffix.lower() == ".ransac":
        raise ValueError(f"'{path.name}' is a project, not a table. Open it with: ransac-explorer FILE")
    return replace(read_bytes(load(path), asked, run, f"'{path.name}'"), source=path)


def read_bytes(data: Content, options: ReadOptions, run: Run | None = None, title: str = "the data") -> Table:
    """Read a file's contents or pasted text; `title` names it in a message."""
    try:
        run = run or Run()
        return _with_text_columns(_unwrapped(_read(data, options, run), options, run), options)
    except ValueError as error:
        raise ValueError(f"Cannot read {title}. {error}") from None


def settle(table: Table, options: ReadOptions) -> Table:
    """Read a table's ambiguous columns again from their own text, for when there is no file to go back to."""
    cells = {column.name: Cells.from_text(column.cells) for column in table.columns if column.ambiguity}
    again = {column.name: column for column in parse_columns(cells, table.lines, Conventions(options), Run())}
    columns = tuple(
        replace(again[c.name], unit=c.unit).without(table.misshapen)
        if c.ambiguity and _settles(options, c)
        else c
        for c in table.columns
    )
    return _with_text_columns(replace(table, columns=columns), options)


def _settles(options: ReadOptions, column: Column) -> bool:
    return column.ambiguity is not None and getattr(options, column.ambiguity.option) is not None


def first_lines(content: Path | bytes, options: ReadOptions) -> tuple[str, ...]:
    """The top of a text file that could not be read, so that the user can see why; () for any other file."""
    try:
        data = content if isinstance(content, bytes) else load(content)
        if not data or data[:16].startswith((*_WORKBOOK_STARTS, _ARRAY_START)):
            return ()
        is_wide = data[:16].startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        text = data[:1_000_000].decode(options.encoding or ("utf-16" if is_wide else "utf-8"), "replace")
        return TextFile(text.encode(), "utf-8").first_lines(PREVIEW_LINES)
    except (ValueError, LookupError):
        return ()


def _with_text_columns(table: Table, options: ReadOptions) -> Table:
    as_text = [table.column(key) for key in options.text_columns]
    columns = tuple(Column(c.name, "text", None, c.cells) if c in as_text else c for c in table.columns)
    return replace(table, columns=columns, options=options)


def _read(data: Content, options: ReadOptions, run: Run) -> Table:
    if data[:16].startswith(_ARRAY_START):
        return replace(table_of(_array(data[:])), reading=Reading("array"))
    if not data[:16].startswith(_WORKBOOK_STARTS):
        return assemble(TextFile(data, options.encoding), options, run)
    from ransac_explorer.tables.reading.workbook import Workbook

    book = Workbook(data[:], options.sheet, run)
    table = assemble(book, options, run)
    notes = table.reading.notes
    if book.has_choice and options.sheet is None:
        notes = (f"Read sheet '{book.sheet.name}' of {', '.join(map(repr, book.sheets))}.", *notes)
    return replace(table, reading=replace(table.reading, format="workbook", sheets=book.sheets, notes=notes))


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
