"""Adding and removing the apostrophe that keeps a spreadsheet from running a CSV cell as a formula."""

import polars as pl

# Text that already starts with apostrophes gets one more, so that taking one off is always right.
_FORMULA = r"'*(\s*[=+\-@]|[\t\r])"
_HARMLESS = r"\s*([+-]?[\d.,'\s]*\d[\d.,]*([eE][+-]?\d+)?\s*%?|-+|\+)\s*$"


def shielded(cells: pl.Series) -> pl.Series:
    rows = _risky(cells, cells.str.contains(f"^{_FORMULA}").arg_true())
    return cells.clone().scatter(rows, "'" + cells.gather(rows)) if len(rows) else cells


def unshielded(cells: pl.Series) -> pl.Series:
    rows = cells.str.starts_with("'").arg_true()
    if not len(rows):
        return cells
    rows = _risky(cells, rows.filter(cells.gather(rows).str.contains(f"^'{_FORMULA}")))
    return cells.clone().scatter(rows, cells.gather(rows).str.slice(1))


def _risky(cells: pl.Series, rows: pl.Series) -> pl.Series:
    return rows.filter(~cells.gather(rows).str.contains(f"^'*{_HARMLESS}"))
