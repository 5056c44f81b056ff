"""The one reader behind `read_table`, the window and every command."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from ransac_explorer.core.run import Run
from ransac_explorer.files.cells import parse_columns
from ransac_explorer.files.options import ReadOptions
from ransac_explorer.files.table import Table


def read_table(path: str | os.PathLike[str], *, run: Run | None = None, **options: Any) -> Table:
    """Read a file; the keywords are those of `ReadOptions`."""
    asked = ReadOptions(**options)
    frame = pl.read_csv(Path(path).read_bytes(), infer_schema=False, separator=asked.separator or ",")
    columns = parse_columns({column.name: column.fill_null("") for column in frame})
    return Table(tuple(columns), np.arange(2, len(frame) + 2), Path(path), asked)
