"""The text of a column's cells, in forms that cost less than one string for each cell."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import TYPE_CHECKING

import numpy as np

from ransac_explorer.core.arrays import Ints

if TYPE_CHECKING:
    import polars as pl

_KEPT_BYTES, _VIEW_BYTES = 300_000_000, 16


class CellType(IntEnum):
    """How a workbook or a data frame stored a cell. Projects keep these numbers."""

    UNTYPED = 0
    TEXT = 1
    NUMBER = 2
    BOOLEAN = 3
    DATE = 4
    TIME = 5
    DURATION = 6


@dataclass(frozen=True, eq=False)
class CodedText:
    """Cell i is `texts[codes[i]]`. Only `gather` uses polars, which hangs in a forked process."""

    texts: tuple[str, ...]
    codes: Ints

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, row: int) -> str:
        return self.texts[self.codes[row]]

    def gather(self, rows: Ints) -> "pl.Series":
        import polars as pl

        return pl.Series(self.texts, dtype=pl.String).gather(self.codes[rows])


class Pieces:
    """The text of a large file's cells, split a piece at a time and only when somebody asks for it."""

    def __init__(self, sizes: list[int], split: "Callable[[int], pl.DataFrame]") -> None:
        self.starts = np.cumsum([0, *sizes])
        self._split = split
        self._frames: dict[int, pl.DataFrame] = {}
        self._latest: dict[int, pl.DataFrame] = {}
        self._bytes = 0.0

    def column(self, piece: int, column: int, keep: bool) -> "pl.Series":
        """Pieces stay split up to a budget, so that a pass down a huge file never holds all of its text."""
        frame = (self._frames | self._latest).get(piece)
        if frame is None:
            frame = self._split(piece)
            self._latest = {piece: frame}
        if piece not in self._frames and (keep or self._bytes < _KEPT_BYTES):
            self._frames[piece] = frame
            self._bytes += frame.estimated_size() + _VIEW_BYTES * frame.height * frame.width
        return frame.to_series(column)


@dataclass(frozen=True, eq=False)
class DeferredText:
    """One column of `Pieces`, with the part of a polars Series' interface that a `Column` uses."""

    pieces: Pieces
    column: int
    rows: Ints | None = None

    def __len__(self) -> int:
        return int(self.pieces.starts[-1]) if self.rows is None else len(self.rows)

    def __getitem__(self, row: int) -> str:
        return self.gather(np.array([row]))[0]

    def gather(self, rows: Ints) -> "pl.Series":
        import polars as pl

        rows = np.asarray(rows, np.intp)
        if (np.diff(rows) < 0).any():
            ascending, places = np.unique(rows, return_inverse=True)
            return self.gather(ascending).gather(places)
        is_whole = 2 * len(rows) > self.pieces.starts[-1]  # The other columns will be asked for next.
        rows = rows if self.rows is None else self.rows[rows]
        starts = self.pieces.starts
        groups = np.split(rows, np.searchsorted(rows, starts[1:-1]))
        parts = [
            self.pieces.column(piece, self.column, is_whole).gather(group - starts[piece])
            for piece, group in enumerate(groups)
            if len(group)
        ]
        return pl.concat(parts) if parts else pl.Series(dtype=pl.String)

    def take(self, rows: Ints) -> "DeferredText":
        return DeferredText(self.pieces, self.column, rows if self.rows is None else self.rows[rows])
