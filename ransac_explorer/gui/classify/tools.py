"""Changing labels by hand."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QPointF, Qt

from ransac_explorer.core.arrays import Ints
from ransac_explorer.gui.document import Document
from ransac_explorer.gui.plots.plot import Plot, Tool
from ransac_explorer.gui.plots.row_plot import RowPlot
from ransac_explorer.state.edits import Edits
from ransac_explorer.state.state import Rows


def relabelled(edits: Edits, rows: Rows, indices: Ints, labels: Ints) -> Edits:
    """`edits`, with new labels for some of the `rows` that they gave."""
    if not len(indices):
        return edits
    return edits.place(rows.ids[indices], np.column_stack([rows.problem.inputs[indices], labels]))


class FlipLabel(Tool):
    """A click gives a point the next class. A drag that starts away from any point pans."""

    def __init__(self, document: Document, ready: Callable[[], bool]) -> None:
        self._document, self._ready = document, ready

    def cursor(self, plot: Plot, at: QPointF) -> Qt.CursorShape | None:
        assert isinstance(plot, RowPlot)
        return None if plot.nearest(at) is None else Qt.CursorShape.PointingHandCursor

    def press(self, plot: Plot, at: QPointF, modifiers: Qt.KeyboardModifier) -> bool:
        assert isinstance(plot, RowPlot)
        index, placed = plot.nearest(at), plot.picture.rows
        if index is None or placed is None or not self._ready():
            return False
        rows = self._document.rows()
        found = rows.find(placed.ids[index : index + 1])
        labels = (rows.problem.target[found].astype(np.intp) + 1) % len(rows.problem.target_variable.levels)
        self._document.edit(relabelled(self._document.state.edits, rows, found, labels))
        return True
