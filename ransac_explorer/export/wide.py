"""The rows of a stacked table, side by side again as its file had them."""

from dataclasses import replace

import numpy as np

from ransac_explorer.export.columns import patched
from ransac_explorer.export.writer import Output
from ransac_explorer.tables.stacking import Layout
from ransac_explorer.tables.table import Column, Table, distinctly_named


def side_by_side(columns: Output, table: Table) -> Output:
    """`columns` has every row of the stacked `table`, then any drawn by hand, which go in the first series.

    Each column that is not the table's own is written once for each stacked one, as in "Rep1 verdict".
    """
    names, size = table.options.stack, len(columns[0])
    layout = Layout.of(names)
    drawn = np.full((size - table.n_rows, len(names)), size)  # row `size` is an empty one
    drawn[:, 0] = np.arange(table.n_rows, size)
    places = np.vstack([np.arange(table.n_rows).reshape(-1, len(names)), drawn])
    wide: list[Column] = []
    for column in columns:
        if column.name == layout.value or column.name not in table.names:
            suffix = "" if column.name == layout.value else f" {column.name}"
            padded = patched(column, size + 1) if len(drawn) else column
            wide += [
                replace(padded.take(rows), name=name + suffix)
                for name, rows in zip(names, places.T, strict=True)
            ]
        elif column.name not in layout.labels:
            wide.append(column.take(places[:, 0]))
    return Output(distinctly_named(wide), table)
