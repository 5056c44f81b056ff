"""Splitting the body of a text file: the bulk with polars, and the odd line in Python."""

from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import polars as pl

from ransac_explorer.core.arrays import Ints, Mask
from ransac_explorer.core.run import Run
from ransac_explorer.tables.options import LoadProgress, require_within_limits
from ransac_explorer.tables.reading.content import Content, count_lines
from ransac_explorer.tables.reading.dialect import NO_SEPARATOR, TOKEN, Dialect
from ransac_explorer.tables.reading.grid import Cells, Grid
from ransac_explorer.tables.reading.numerals import plain_numbers
from ransac_explorer.tables.reading.shapes import VALUE, kind_of
from ransac_explorer.tables.written import DeferredText, Pieces

PIECE_BYTES = 1 << 23
_BLANKS_TO_SPACES = bytes.maketrans(b"\t\r", b"  ")
_SWAP_MARKS = bytes.maketrans(b".,", b",.")


@dataclass
class _Piece:
    """A few megabytes of the file, split into cells.

    `lines` counts from the piece's first line, and `remarks` holds words past the last column.
    """

    frame: pl.DataFrame
    end: int
    n_lines: int
    lines: Ints
    misshapen: Mask
    remarks: dict[int, str] = field(default_factory=dict)

    @classmethod
    def regular(cls, frame: pl.DataFrame, end: int) -> "_Piece":
        return cls(frame, end, len(frame), np.arange(len(frame)), np.zeros(len(frame), bool))


@dataclass(frozen=True)
class Splitter:
    """Splits `data` into `width` columns. Those in `plain` mostly hold numbers with that `decimal` mark."""

    data: Content = field(repr=False)
    dialect: Dialect
    width: int
    plain: frozenset[int]
    decimal: str
    ends_in_text: bool

    def grid(self, start: int, end: int, line: int, run: Run) -> Grid:
        pieces, bounds, lines = [], [], []
        numbers, first, n_rows = {column: _NumberColumn(self.decimal) for column in self.plain}, start, 0
        while start < end:
            run.check()
            bounds.append((start, self.data.find(b"\n", start + PIECE_BYTES, end) + 1 or end))
            piece = self._piece(*bounds[-1], self.plain)
            n_rows += len(piece.frame)
            require_within_limits(n_rows, self.width)
            expected = n_rows + int(1.25 * n_rows * max(0, end - piece.end) / (piece.end - first))
            for column, gathered in numbers.items():
                gathered.extend(piece.frame.to_series(column), expected)
            piece.frame = piece.frame.drop(str(column) for column in self.plain)
            pieces.append(piece)
            lines.append(piece.lines + line)
            start, line = piece.end, line + piece.n_lines
            run.report(LoadProgress(start, end))
        text = Pieces([len(part) for part in lines], lambda index: self._piece(*bounds[index]).frame)
        columns = [
            numbers[column].cells(DeferredText(text, column))
            if column in self.plain
            else Cells.from_text(pl.concat([piece.frame[str(column)] for piece in pieces]))
            for column in run.serial().map(int, range(self.width))
        ]
        remarks = {
            int(text.starts[index] + row): words
            for index, piece in enumerate(pieces)
            for row, words in piece.remarks.items()
        }
        if remarks:
            blank = pl.repeat("", int(text.starts[-1]), eager=True)
            columns.append(Cells.from_text(blank.scatter(list(remarks), list(remarks.values()))))
        return Grid(columns, np.concatenate(lines), np.concatenate([piece.misshapen for piece in pieces]))

    def _piece(self, start: int, stop: int, plain: frozenset[int] = frozenset()) -> _Piece:
        chunk, separator = self.data[start:stop], self.dialect.separator
        if self.dialect.aligned:
            return self._aligned_piece(chunk, stop, plain)
        mark = pl.escape_regex(separator)
        cell = rf'(?:"(?:[^"]|"")*"|[^"{mark}]*)'
        lines = _lines(chunk) if b'"' in chunk else None
        irregular = None if lines is None else ~lines.str.contains(rf"^{cell}(?:{mark}{cell})*$")
        if irregular is None or not irregular.any():
            frame = self._bulk(chunk, separator, plain, quoted=lines is not None)
            if frame is not None:
                return _Piece.regular(frame, stop)
        lines = _lines(chunk) if lines is None else lines
        too_long = (
            lines.str.replace_all('"[^"]*"', "").str.count_matches(separator, literal=True) >= self.width
        )
        return self._mended_piece(
            lines, (too_long if irregular is None else too_long | irregular), start, stop
        )

    def _bulk(self, chunk: bytes, separator: str, plain: frozenset[int], quoted: bool) -> pl.DataFrame | None:
        """One row for each line; None if some line has too many cells, or the first too few."""
        # polars would take 1.234 for a fraction among decimal commas, so the marks change places instead.
        swapped = self.decimal == "," and separator != ","
        for numbers in dict.fromkeys((plain, frozenset[int]())):
            swap = swapped and bool(numbers)
            with suppress(pl.exceptions.PolarsError, OSError):
                frame = pl.read_csv(
                    chunk.translate(_SWAP_MARKS) if swap else chunk,
                    has_header=False,
                    separator=separator,
                    quote_char='"' if quoted else None,
                    schema={str(i): pl.Float64 if i in numbers else pl.String for i in range(self.width)},
                )
                text = pl.col(pl.String).fill_null("")
                return frame.with_columns(text.str.replace_many([".", ","], [",", "."]) if swap else text)
        return None

    def _frame(self, lines: pl.Series, separator: str, quoted: bool, plain: frozenset[int]) -> pl.DataFrame:
        """Split lines that are known to be regular."""
        # Blank cells go first: polars counts the columns there, and might take text for the start of gzip.
        chunk = "\n".join([separator * (self.width - 1), *lines.to_list(), ""]).encode()
        frame = self._bulk(chunk, separator, plain, quoted)
        if frame is None or len(frame) != len(lines) + 1:
            raise ValueError("The text cannot be split into cells. Check the separator and the quotes.")
        return frame.slice(1)

    def _mended_piece(self, lines: pl.Series, irregular: pl.Series, start: int, stop: int) -> _Piece:
        """Split the irregular lines one by one; a cell with a line break may run past `stop`."""
        breaks = np.flatnonzero(np.frombuffer(self.data, np.uint8, stop - start, start) == ord("\n"))
        starts = np.concatenate([[0], breaks + 1]) + start
        begins_row, records, reached = np.ones(len(lines), bool), {}, 0
        for line in irregular.arg_true().to_list():
            if line >= reached:
                records[line], end = self.dialect.record(self.data, int(starts[line]))
                reached = line + 1 + count_lines(self.data, int(starts[line]), end - 1)
                begins_row[line + 1 : reached] = False
                stop = max(stop, end)
        regular = lines.set(irregular, "").filter(begins_row)
        piece = _Piece.regular(self._frame(regular, self.dialect.separator, True, frozenset()), stop)
        piece.lines, piece.n_lines = np.flatnonzero(begins_row), max(len(lines), reached)
        self._patch(piece, np.searchsorted(piece.lines, list(records)).tolist(), list(records.values()))
        return piece

    def _aligned_piece(self, chunk: bytes, stop: int, plain: frozenset[int]) -> _Piece:
        if self.dialect.cuts:
            return self._cut_piece(_lines(chunk), stop)
        if not any(mark in chunk for mark in (b'"', b":")):
            frame = self._bulk(_single_spaced(chunk), " ", plain, quoted=False)
            if frame is not None and (_is_empty(frame[:, 0]) == _is_empty(frame[:, -1])).all():
                return _Piece.regular(frame, stop)
        lines = _lines(chunk)
        tokens = lines.str.extract_all(TOKEN)
        counts = tokens.list.len().to_numpy()
        irregular = (counts != self.width) & (counts > 0)
        joined = tokens.list.join(NO_SEPARATOR).set(pl.Series(irregular), "")
        if b'"' in chunk:
            joined = joined.str.replace_all(f'"*(^|{NO_SEPARATOR}|$)"*', "$1")
        frame = self._frame(joined, NO_SEPARATOR, False, frozenset() if irregular.any() else plain)
        piece = _Piece.regular(frame, stop)
        rows = np.flatnonzero(irregular)
        self._patch(piece, rows.tolist(), tokens.gather(rows).to_list())
        # With a cell absent from a line of blanks, nothing shows which.
        piece.misshapen |= irregular & (counts < self.width - self.ends_in_text)
        return piece

    def _cut_piece(self, lines: pl.Series, stop: int) -> _Piece:
        cuts = self.dialect.cuts
        cells = [*(lines.str.slice(a, b - a) for a, b in pairwise((0, *cuts))), lines.str.slice(cuts[-1])]
        cells = [cell.str.strip_chars().str.strip_chars('"').alias(str(i)) for i, cell in enumerate(cells)]
        piece = _Piece.regular(pl.DataFrame(cells), stop)
        for cut in cuts:
            piece.misshapen |= lines.str.slice(cut - 1, 2).str.contains(r"^\S\S$").to_numpy()
        return piece

    def _patch(self, piece: _Piece, rows: list[int], records: list[list[str]]) -> None:
        if not rows:
            return
        last = self.width - 1
        for row, cells in zip(rows, records, strict=True):
            extra = [cell for cell in cells[self.width :] if cell.strip()]
            # A number past the last column means that some cell was split, and the others moved.
            piece.misshapen[row] = (
                bool(extra)
                and kind_of(extra[0]) == VALUE
                and not (self.ends_in_text and self.dialect.aligned)
            )
            if extra and (piece.misshapen[row] or self.ends_in_text):
                cells[last] = self.dialect.separator.join(cells[last:])
            elif extra:
                piece.remarks[row] = self.dialect.separator.join(extra)
            cells += [""] * (self.width - len(cells))
        piece.frame = pl.DataFrame(
            column.scatter(rows, [cells[index] for cells in records])
            for index, column in enumerate(piece.frame)
        )


def _lines(chunk: bytes) -> pl.Series:
    return pl.read_lines(b"\n" + chunk).to_series()[1:]  # The empty line first, lest text pass for gzip.


def _single_spaced(chunk: bytes) -> bytes:
    """The lines with one space between their words and none around them."""
    marks = np.frombuffer(chunk.translate(_BLANKS_TO_SPACES).removesuffix(b"\n") + b"\n", np.uint8)
    is_word = (marks != ord(" ")) & (marks != ord("\n"))
    squeezed = marks[(marks != ord(" ")) | np.roll(is_word, 1)]
    return squeezed.tobytes().replace(b" \n", b"\n")


def _is_empty(column: pl.Series) -> pl.Series:
    return column == "" if column.dtype == pl.String else column.is_null()


class _NumberColumn:
    """A plain column, gathered piece by piece into one array, since fresh memory costs as much as parsing."""

    def __init__(self, decimal: str) -> None:
        self._decimal, self._known, self._count = decimal, np.empty(0), 0
        self._open_rows, self._open_text = [np.zeros(0, np.intp)], list[str]()

    def extend(self, column: pl.Series, expected_rows: int) -> None:
        start, self._count = self._count, self._count + len(column)
        if self._count > len(self._known):
            self._known, filled = np.empty(max(self._count, expected_rows)), self._known[:start]
            self._known[:start] = filled
        known = self._known[start : self._count]
        if column.dtype == pl.String:
            pointed = column if self._decimal == "." else column.str.replace_many([".", ","], [",", "."])
            known[:] = plain_numbers(pointed)
            unread = np.flatnonzero(np.isnan(known))
            known[unread] = plain_numbers(pointed.gather(unread).str.strip_chars())
        else:
            np.concatenate([chunk.to_numpy() for chunk in column.get_chunks()], out=known)
        unread = np.flatnonzero(~np.isfinite(known))
        if len(unread):
            known[unread] = np.nan
            cells = Cells.from_text(column.gather(unread).cast(pl.String).fill_null(""))
            self._open_rows.append(start + unread[cells.open_rows])
            # Copied, since a slice would keep all of the piece's text alive.
            self._open_text += cells.open_text.to_list()

    def cells(self, written: DeferredText) -> Cells:
        is_small = len(written.pieces.starts) == 2
        return Cells(
            self._known[: self._count],
            np.concatenate(self._open_rows),
            pl.Series(self._open_text, dtype=pl.String),
            written.gather(np.arange(self._count)) if is_small else written,
        )
