"""The rows under the header, split into cells but not yet interpreted."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from ransac_explorer.core.arrays import Floats, Ints, Mask
from ransac_explorer.tables.written import DeferredText


@dataclass(frozen=True, eq=False)
class Cells:
    """One column. `known` holds the numbers that need no interpreting, and NaN elsewhere.

    `open_text` is the text of the other cells that are not empty, and `open_rows` their rows.
    `types` holds each cell's `CellType` on a sheet. `kind` is what an export says the column is.
    """

    known: Floats
    open_rows: Ints
    open_text: pl.Series
    written: pl.Series | DeferredText
    types: np.ndarray | None = None
    kind: str = ""

    @classmethod
    def from_text(
        cls, written: pl.Series, known: Floats | None = None, types: np.ndarray | None = None
    ) -> "Cells":
        known = np.full(len(written), np.nan) if known is None else known
        is_open = np.isnan(known)
        text = written.filter(is_open).str.strip_chars()
        filled = (text != "").to_numpy()
        return cls(known, np.flatnonzero(is_open)[filled], text.filter(filled), written, types)

    def where(self, test: pl.Series) -> Mask:
        """A test of `open_text`, as a mask over all rows."""
        mask = np.zeros(len(self.known), bool)
        mask[self.open_rows] = test.to_numpy()
        return mask

    @property
    def is_text(self) -> bool:
        return self.kind == "text"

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
            written.gather(rows) if isinstance(written, pl.Series) else written.take(rows),
            None if self.types is None else self.types[rows],
            self.kind,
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
