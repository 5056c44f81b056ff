"""The table in a text file."""

import math
import re
from dataclasses import replace

import charset_normalizer
import numpy as np

from ransac_explorer.core.run import Run
from ransac_explorer.tables.charsets import ENCODING_ADVICE, foreign_sample
from ransac_explorer.tables.options import MAX_ROWS, ReadOptions, require_within_limits
from ransac_explorer.tables.reading.assembly import Found
from ransac_explorer.tables.reading.content import Content, count_lines
from ransac_explorer.tables.reading.delimited import PIECE_BYTES, Splitter
from ransac_explorer.tables.reading.dialect import NO_SEPARATOR, Dialect
from ransac_explorer.tables.reading.layout import Layout
from ransac_explorer.tables.reading.shapes import VALUE
from ransac_explorer.tables.reading.signatures import require_plain_text
from ransac_explorer.tables.reading.sniffing import sniff

_PLAIN_NUMBER = re.compile(r"\s*[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?\s*")
_MAYBE_THOUSANDS = re.compile(r"\s*[-+]?[1-9]\d{0,2}\.\d{3}\s*")
_SCALE = re.compile(rb"(?m)^ *(1\.0+[eE][-+]\d+) \* *\r?$")  # As a console prints a matrix.
CONTEXT_LINES = 20  # sampled above a header line or first line that the user gives
_FOOTER_LINES = 1000
_HEAD_BYTES = 1 << 16


class TextFile:
    """Bytes of any usual encoding and line end, held as UTF-8."""

    def __init__(self, data: Content, encoding: str | None) -> None:
        self.data, self.encoding = _as_utf8(data, encoding)
        require_plain_text(self.data[:4096])
        is_guess = encoding is None and self.encoding == "cp1252"
        self.notes = [_encoding_note(self.data)] if is_guess else []

    def first_lines(self, count: int) -> tuple[str, ...]:
        lines = self.data[: count * 2000].decode(errors="ignore").split("\n")
        return tuple(line.rstrip("\r")[:2000] for line in lines[:count])

    def find(self, options: ReadOptions, run: Run, from_line: int = 1) -> Found:
        given = options.header_line or options.first_line or 0
        line = max(from_line, given - CONTEXT_LINES)
        sniffed = sniff(self.data, self._line_start(line), line, options, run)
        if sniffed is None:
            raise ValueError("It has no rows of data." if re.search(rb"\S", self.data) else "It is empty.")
        layout, separator = sniffed.layout, sniffed.dialect.separator
        if not given and sniffed.dialect.aligned and (scale := _SCALE.search(self.data, 0, _HEAD_BYTES)):
            place = 1 + count_lines(self.data, 0, scale.start())
            raise ValueError(
                f"Line {place} multiplies the numbers under it by {scale[1].decode()}, so they are not the "
                f"real values. Save them in full, or read them as they stand with --first-line {place + 1}."
            )
        plain, decimal = _plain_columns(layout, separator, options)
        width = layout.pattern.width if sniffed.dialect.aligned else layout.width
        ends_in_text = width - 1 in layout.pattern.used and width - 1 not in layout.pattern.typed
        end = self._line_start(options.last_line + 1) if options.last_line else len(self.data)
        splitter = Splitter(self.data, sniffed.dialect, width, plain, decimal or ".", ends_in_text)
        start = sniffed.starts[layout.first_line]
        # Counting lines is quicker than splitting them, so a file that may be too long is counted first.
        if (end - start) / (1 + len(layout.body[0].raw)) > MAX_ROWS / 2:
            require_within_limits(count_lines(self.data, start, end) - _FOOTER_LINES, width)
        grid = splitter.grid(start, end, layout.first_line, run)
        if end == len(self.data) and self.data[-1:] != b"\n":
            # A logger that stopped in mid-line may have cut a number short too.
            last, _ = sniffed.dialect.record(self.data, self.data.rfind(b"\n") + 1)
            shortest = min((len(row.cells) for row in layout.fitting[:-1]), default=0)
            is_short = len(last) < min(shortest, max(layout.pattern.typed, default=0) + 1)
            grid.misshapen[-1] |= is_short and not any('"' in cell for cell in last)
        for column in _quoted_columns(layout, sniffed.dialect):
            grid.columns[column] = replace(grid.columns[column], kind="text")
        separator_found = None if separator == NO_SEPARATOR else separator
        found = replace(options, separator=separator_found, encoding=self.encoding)
        return Found(layout, grid, found, decimal)

    def has_text_on(self, line: int) -> list[int]:
        """The lines before this one that are not blank."""
        lines = self.data[: self._line_start(line)].split(b"\n")
        return [number for number, text in enumerate(lines, 1) if text.strip(b' \t\r,;"')]

    def _line_start(self, line: int) -> int:
        start = 0
        for _ in range(line - 1):
            start = self.data.find(b"\n", start) + 1
            if not start:
                return len(self.data)
        return start


def _as_utf8(data: Content, encoding: str | None) -> tuple[Content, str]:
    if encoding is not None:
        try:
            data = str(data, encoding).replace("\ufeff", "").encode()
        except LookupError:
            raise ValueError(f"There is no encoding named '{encoding}'.") from None
        except UnicodeError as error:
            raise ValueError(f"It is not {encoding} text: {error}.") from None
    elif end := _ascii_from(data):
        head, encoding = _decoded(data[:end])
        data = data if head == data[:end] else head + memoryview(data)[end:]
    ends = data[:_HEAD_BYTES] + data[-_HEAD_BYTES:]
    for padding, where in ((b"\0", data), (b"\x1a", ends), (NO_SEPARATOR.encode(), ends)):
        data = data[:].replace(padding, b"") if where.find(padding) >= 0 else data
    if b"\x1b" in ends:  # A terminal's colour codes.
        data = re.sub(rb"\x1b\[[0-9;]*m", b"", data)
    if data.find(b"\r") >= 0 and _has_bare_returns(data):
        data = data[:].replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data, (encoding or "utf-8").replace("_", "-")


def _ascii_from(data: Content) -> int:
    """Where the plain ASCII at the end begins, to the nearest block. It needs no decoding."""
    marks, starts = np.frombuffer(data, np.int8), reversed(range(0, len(data), _HEAD_BYTES))
    return next((start + _HEAD_BYTES for start in starts if marks[start : start + _HEAD_BYTES].min() <= 0), 0)


def _decoded(data: bytes) -> tuple[bytes, str]:
    # A sample of one character keeps the library from judging by looks, which takes UTF-8's ° for Â°.
    match = charset_normalizer.from_bytes(
        data,
        steps=1,
        chunk_size=1,
        threshold=math.inf,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise ValueError(f"It is not UTF-8, UTF-16 or Windows-1252 text. If it is text, {ENCODING_ADVICE}.")
    return str(match).replace("\ufeff", "").encode(), match.encoding


def _encoding_note(data: Content) -> str:
    start = next((found.start() for found in re.finditer(rb"[\x80-\xff]", data)), 0)
    sample = foreign_sample(data[max(0, start - 40) : start + 200].decode(errors="ignore"))
    return (
        f"The file is not Unicode, and is read as Western (Windows-1252): '{sample}'. "
        f"If those letters are wrong, {ENCODING_ADVICE}."
    )


def _quoted_columns(layout: Layout, dialect: Dialect) -> list[int]:
    """The columns that are marked as text, as an export does it: only they have name and cells in quotes."""
    heading = next((row for row in layout.above if layout.header and row.line == layout.header.line), None)
    if heading is None or dialect.aligned or '"' not in heading.raw:
        return []
    rows = [
        (row.cells, dialect.quoted(row.raw))
        for row in layout.body[:200]
        if row.kinds[1:].strip() and not row.comment
    ]
    marked, is_selective = [], False
    for column, (name, is_quoted) in enumerate(zip(heading.cells, dialect.quoted(heading.raw), strict=False)):
        cells = [(text[column], marks[column]) for text, marks in rows if any(text[column : column + 1])]
        needless = [not {dialect.separator, '"', "\n"} & set(text) for text in (name, *(t for t, _ in cells))]
        if is_quoted and cells and all(quoted for _, quoted in cells):
            if any(needless) and column < layout.width:
                marked.append(column)
        elif cells and not any(
            free and quoted for free, (_, quoted) in zip(needless[1:], cells, strict=True)
        ):
            # R and many loggers quote every name, whatever is under it.
            is_selective |= not (is_quoted and needless[0]) or (not column and name.startswith(("ID", "#")))
    return marked if is_selective else []


def _has_bare_returns(data: Content) -> bool:
    marks = np.frombuffer(data, np.uint8)
    parts = (marks[start : start + PIECE_BYTES + 1] for start in range(0, len(marks), PIECE_BYTES))
    return data[-1:] == b"\r" or any(
        (part[np.flatnonzero(part[:-1] == 13) + 1] != 10).any() for part in parts
    )


def _plain_columns(layout: Layout, separator: str, options: ReadOptions) -> tuple[frozenset[int], str | None]:
    """The columns that polars can parse as it splits, and the decimal mark if the sample proves one."""
    columns = {
        column: [row.cells[column] for row in layout.fitting if row.kinds[column : column + 1] == VALUE]
        for column in layout.pattern.typed
    }
    has_commas = any("," in cell for cells in columns.values() for cell in cells)
    for mark in ".,":
        plain, proving = set(), set()
        for column, written in columns.items():
            cells = written if mark == "." else [cell.replace(".", "?").replace(",", ".") for cell in written]
            if cells and all(map(_PLAIN_NUMBER.fullmatch, cells)):
                plain.add(column)
                if any("." in cell and not _MAYBE_THOUSANDS.fullmatch(cell) for cell in cells):
                    proving.add(column)
        # A column that proves nothing itself goes with the file, unless the file or the user says otherwise.
        follows = options.decimal in (None, mark) and not (mark == "." and has_commas)
        if proving:
            return frozenset(plain if follows else proving), mark
        if mark == "." and follows and separator == ",":
            return frozenset(plain), None
    return frozenset(), None
