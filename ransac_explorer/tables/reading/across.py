"""A table with one series to a row, turned so that each series is a column."""

import re
from itertools import pairwise

import numpy as np
import polars as pl

from ransac_explorer.tables.reading.grid import Cells, Grid
from ransac_explorer.tables.reading.layout import Layout
from ransac_explorer.tables.reading.shapes import QUANTITY_CELL, VALUE, Row, kind_of
from ransac_explorer.tables.table import TIME

_LEAST_POINTS, _TOP_ROWS = 4, 6
_UNIT = r"(?:\s*[(\[/].*|[ _](?:nr|no|s|sec|min|h|nm)\.?)?"
_ANY_AXIS = re.compile(rf"(?i)(?:x|t|(?:elapsed |kinetic )?time|zeit|temps|tiempo|cycles?|years?){_UNIT}")
# Followed by 1, 2, 3 or by years, these words may name the labels under them and not an axis.
_MEASURED_AXIS = re.compile(
    rf"(?i)(?:wave ?(?:length|number)|freq(?:uency)?|dose|conc(?:entration)?\.?|temp(?:erature)?\.?|depth"
    rf"|distance|date|days?|weeks?|hours?|min(?:utes)?|sec(?:onds)?){_UNIT}"
)


def start_across(layout: Layout) -> int | None:
    """The first line of a table of labelled rows, if each row is a series.

    It is if the heading is a sorted row such as `Time, 0, 10, 20`, or if there is none over a few long rows.
    """
    typed, header = layout.pattern.typed, layout.header
    if len(typed) < _LEAST_POINTS or not typed[0]:
        return None
    top = [*layout.above[-_TOP_ROWS:], *layout.body[:_TOP_ROWS]]
    series = [row for row in top if len(_points(row, typed)) > 0.8 * len(typed) and not row.comment]
    labels = [tuple(row.cells[: typed[0]]) for row in layout.fitting]
    if len(set(labels)) < len(labels):
        return None
    axis = next((row for row in series if _is_axis(row, typed, is_top=row is series[0])), None)
    if axis is None or axis is layout.body[-1]:
        is_long = header is None and 1 < len(labels) < len(typed) / _LEAST_POINTS and all(map(any, labels))
        return layout.first_line if is_long else None
    if _are_clock_times(_points(layout.body[-1], typed)) and not _names_axis(axis.cells[0].strip()):
        return None  # Split times in a race.
    if header and header.line not in [row.line for row in series] and axis.line not in header.other_lines:
        return None
    start = top.index(axis)
    while start and top[start - 1] in series and not top[start].after_gap:
        start -= 1
    return top[start].line


def turned(grid: Grid, n_labels: int) -> tuple[list[str], Grid]:
    """Each row's name, from its first `n_labels` cells, and its other cells as a column."""
    rows = grid.rows(np.arange(len(grid.lines)))
    places = [place for place, cells in enumerate(grid.columns) if place >= n_labels and cells.filled.any()]
    known = np.array([grid.columns[place].known for place in places]).T
    types = [kinds for place in places if (kinds := grid.columns[place].types) is not None]
    names, columns = [], []
    for index, row in enumerate(rows):
        labels = [cell.strip() for cell in row[:n_labels] if cell.strip()]
        text = pl.Series([row[place] for place in places], dtype=pl.String)
        if labels and _names_axis(labels[-1]):
            names.append(labels[-1])
        else:  # Over times, the corner names the rows under it.
            names.append(TIME if not index and _are_clock_times(text.to_list()) else " ".join(labels))
        stored = np.array([kinds[index] for kinds in types], np.uint8) if types else None
        columns.append(Cells.from_text(text, known[index].copy(), stored))
    return names, Grid(columns, np.array(places) + 1, np.zeros(len(places), bool))


def _points(row: Row, typed: tuple[int, ...]) -> list[str]:
    cells = [row.cells[column] for column in typed if column < len(row.cells)]
    return [cell for cell in cells if kind_of(cell) in (VALUE, QUANTITY_CELL)]


def _are_clock_times(cells: list[str]) -> bool:
    return all(re.fullmatch(r"\s*(\d+:\d\d(:\d\d)?|[\d.,]+ ?(s|sec|min|h))\s*", cell) for cell in cells)


def _names_axis(label: str) -> bool:
    return bool(_ANY_AXIS.fullmatch(label) or _MEASURED_AXIS.fullmatch(label))


def _is_axis(row: Row, typed: tuple[int, ...], is_top: bool) -> bool:
    label = next((cell.strip() for cell in reversed(row.cells[: typed[0]]) if cell.strip()), "")
    if not (_names_axis(label) or (is_top and _are_clock_times(_points(row, typed)))):
        return False
    # Number by number, so that 0:10:00 and 600s sort as 0.5 does.
    points = [
        [
            float(part.replace(",", "."))
            for part in re.findall(r"(?:^-)?\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?", cell)
        ]
        for cell in map(str.strip, _points(row, typed))
    ]
    is_sorted = all(a < b for a, b in pairwise(points)) or all(a > b for a, b in pairwise(points))
    counts = points == [[number + 1] for number in range(len(points))]
    are_years = all(len(point) == 1 and 1900 <= point[0] <= 2100 for point in points)
    return is_sorted and not (_MEASURED_AXIS.fullmatch(label) and (counts or are_years))
