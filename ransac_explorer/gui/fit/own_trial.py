"""A trial by hand: the rows that have been clicked for it."""

from collections.abc import Callable

from PySide6.QtCore import QPointF, Qt

from ransac_explorer.gui.plots.plot import Plot, Tool
from ransac_explorer.gui.plots.row_plot import RowPlot


class PickRows(Tool):
    """`picked` holds row ids. Once they make a subset of `size()`, the next click begins another."""

    def __init__(self, size: Callable[[], int], changed: Callable[[], None]) -> None:
        self.picked: tuple[int, ...] = ()
        self._size, self._changed = size, changed

    def cursor(self, plot: Plot, at: QPointF) -> Qt.CursorShape | None:
        assert isinstance(plot, RowPlot)
        return None if plot.nearest(at) is None else Qt.CursorShape.PointingHandCursor

    def press(self, plot: Plot, at: QPointF, modifiers: Qt.KeyboardModifier) -> bool:
        assert isinstance(plot, RowPlot)
        index, rows = plot.nearest(at), plot.picture.rows
        if index is None or rows is None:
            return False
        row, before = int(rows.ids[index]), tuple(one for one in self.picked if one in rows.ids)
        if len(before) >= self._size():
            self.picked = (row,)
        else:
            self.picked = tuple(one for one in before if one != row) if row in before else (*before, row)
        self._changed()
        return True
