"""The rows under the header, split into cells but not yet interpreted."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from ransac_explorer.core.arrays import Floats, Ints, Mask


class Pieces:
    """The text of a large file's cells, split a piece at a time and only when somebody asks for it."""

    def __init__(self, sizes: list[int], split: Callable[[int], pl.DataFrame]) -> None:
        self.starts = np.cumsum([0, *sizes])
        self._split = split
        self._frames: dict[int, pl.DataFrame] = {}

    def column(self, piece: int, column: int) -> pl.Series:
        if piece not in self._frames:
            self._frames[piece] = self._split(piece)
        return self._frames[piece].to_series(column)


@dataclass(frozen=True, eq=False)
class DeferredText:
    """One column of `Pieces`, with the part of a polars Series' interface that a `Column` uses."""

    pieces: Pieces
    column: int
    rows: Ints | None = None

    def __getitem__(self, row: int) -> str:
        return self.gather(np.array([row]))[0]

    def gather(self, rows: Ints) -> pl.Series:
        rows = np.asarray(rows, np.intp)
        if (np.diff(rows) < 0).any():
            ascending, places = np.unique(rows, return_inverse=True)
            return self.gather(ascending).gather(places)
        rows = rows if self.rows is None else self.rows[rows]
        starts = self.pieces.starts
        groups = np.split(rows, np.searchsorted(rows, starts[1:-1]))
        parts = [
            self.pieces.column(piece, self.column).gather(group - starts[piece])
            for piece, group in enumerate(groups)
            if len(group)
        ]
        return pl.concat(parts) if parts else pl.Series(dtype=pl.String)


@dataclass(frozen=True, eq=False)
class Cells:
    """One column. `known` holds the numbers that need no interpreting, and NaN elsewhere.

    `open_text` is the text of the other cells that are not empty, and `open_rows` their rows.
    """

    known: Floats
    open_rows: Ints
    open_text: pl.Series
    written: pl.Series | DeferredText

    @classmethod
    def from_text(cls, written: pl.Series, known: Floats | None = None) -> "Cells":
        known = np.full(len(written), np.nan) if known is None else known
        is_open = np.isnan(known)
        text = written.filter(is_open).str.strip_chars()
        filled = (text != "").to_numpy()
        return cls(known, np.flatnonzero(is_open)[filled], text.filter(filled), written)

    def where(self, test: pl.Series) -> Mask:
        """A test of `open_text`, as a mask over all rows."""
        mask = np.zeros(len(self.known), bool)
        mask[self.open_rows] = test.to_numpy()
        return mask

    @property
    def filled(self) -> Mask:
        mask = ~np.isnan(self.known)
        mask[self.open_rows] = True
        return mask

    def take(self, keep: Mask, rows: Ints) -> "Cells":
        kept = keep[self.open_rows]
        written = self.written
        return Cells(
            self.known[rows],
            np.searchsorted(rows, self.open_rows[kept]),
            self.open_text.filter(kept),
            written.gather(rows)
            if isinstance(written, pl.Series)
            else DeferredText(written.pieces, written.column, rows),
        )


@dataclass(frozen=True, eq=False)
class Grid:
    """Columns of equal length. A `misshapen` row's cells cannot be matched to the columns."""

    columns: list[Cells]
    lines: Ints
    misshapen: Mask = field(repr=False)

    def rows(self, rows: Ints) -> list[list[str]]:
        """The text of some rows."""
        columns = [column.written.gather(rows).to_list() for column in self.columns]
        return [list(cells) for cells in zip(*columns, strict=True)]

    def take(self, keep: Mask) -> "Grid":
        if keep.all():
            return self
        rows = np.flatnonzero(keep)
        return Grid(
            [column.take(keep, rows) for column in self.columns], self.lines[rows], self.misshapen[rows]
        )
