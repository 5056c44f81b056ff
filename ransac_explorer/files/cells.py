"""From the text of a column's cells to numbers, dates or categories."""

import polars as pl

from ransac_explorer.files.table import Column


def parse_columns(cells: dict[str, pl.Series]) -> list[Column]:
    columns = []
    for name, text in cells.items():
        numbers = text.str.strip_chars().cast(pl.Float64, strict=False)
        is_number = numbers.null_count() < len(text) / 2
        columns.append(
            Column(name, "number" if is_number else "text", numbers.to_numpy() if is_number else None, text)
        )
    return columns
