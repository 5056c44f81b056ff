"""The tables that a result can be written as, by the name of the flag or the menu entry that asks for one."""

from collections.abc import Callable
from typing import Any

from ransac_explorer.export.curves import curve_columns
from ransac_explorer.export.rows import (
    blanked_columns,
    cleaned_columns,
    inlier_columns,
    result_columns,
    source_table,
)
from ransac_explorer.export.wide import side_by_side
from ransac_explorer.export.writer import Output
from ransac_explorer.state.state import Rows

_LONG: dict[str, Callable[[Rows, Any], Output]] = {
    "rows": result_columns,
    "inliers": inlier_columns,
    "cleaned": cleaned_columns,
    "curve": lambda rows, result: curve_columns(result, rows),
}
# Side by side, an outlier cannot take its row away, so it leaves an empty cell.
_WIDE: dict[str, Callable[[Rows, Any], Output]] = {
    "rows": result_columns,
    "inliers": blanked_columns,
    "cleaned": cleaned_columns,
}


def table_of_result(kind: str, rows: Rows, result: Any, wide: bool = False) -> Output:
    """With `wide`, the rows of a stacked table go back to the shape of its file."""
    table = source_table(rows)
    if wide and kind in _WIDE and table is not None and table.options.stack:
        return side_by_side(_WIDE[kind](rows, result), table)
    return _LONG[kind](rows, result)
