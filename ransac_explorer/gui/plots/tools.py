"""Tools that change the document by hand: drag a point, spray, erase, move a rule."""

from collections.abc import Callable
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, Qt

from ransac_explorer.core.arrays import Floats
from ransac_explorer.gui.document import Document
from ransac_explorer.gui.plots.plot import Plot, Tool
from ransac_explorer.gui.plots.points import Points
from ransac_explorer.gui.plots.row_plot import RowPlot

BRUSH_PIXELS = 16


def _clamped(plot: Plot, at: QPointF) -> QPointF:
    view = plot.view
    return QPointF(min(max(at.x(), 0), view.width), min(max(at.y(), 0), view.height))


class _Gesture(Tool):
    def __init__(self, document: Document) -> None:
        self.document = document
        self._source: Any = None

    def _may_edit(self, plot: Plot) -> bool:
        """Only rows that are on show: other data may have been opened, and not be drawn yet."""
        answer, self._source = self.document.answer, self.document.state.source
        return plot.picture.rows is not None and answer is not None and answer.state.source is self._source

    @property
    def _same_data(self) -> bool:
        return self.document.state.source is self._source

    def release(self, plot: Plot, at: QPointF) -> None:
        plot.overlay("_hand")
        self.document.end_gesture()


class DragPoint(_Gesture):
    """`shifted(values, dx, dy)` gives a row's inputs and target once its point has moved by that much."""

    def __init__(self, document: Document, shifted: Callable[[Floats, float, float], Floats]) -> None:
        super().__init__(document)
        self._shifted = shifted

    def cursor(self, plot: Plot, at: QPointF) -> Qt.CursorShape | None:
        assert isinstance(plot, RowPlot)
        return None if plot.nearest(at) is None else Qt.CursorShape.OpenHandCursor

    def press(self, plot: Plot, at: QPointF, modifiers: Qt.KeyboardModifier) -> bool:
        assert isinstance(plot, RowPlot)
        index, placed = plot.nearest(at), plot.picture.rows
        if index is None or placed is None or not self._may_edit(plot):
            return False
        rows = self.document.rows()
        found = rows.find(placed.ids[index : index + 1])
        if not len(found):
            return False
        self._id, self._start, self._moved = placed.ids[index], at, False
        self._point, self._modifiers = (placed.x[index], placed.y[index]), modifiers
        self._values = np.append(rows.problem.inputs[found[0]], rows.problem.target[found[0]])
        self.document.begin_gesture()
        return True

    def move(self, plot: Plot, at: QPointF) -> None:
        self._moved = self._moved or (at - self._start).manhattanLength() > 2
        if self._moved and self._same_data:
            (x0, y0), (x1, y1) = plot.view.data(self._start), plot.view.data(_clamped(plot, at))
            values = self._shifted(self._values, x1 - x0, y1 - y0)
            self.document.edit(self.document.state.edits.place([self._id], values))
            x, y = self._point[0] + x1 - x0, self._point[1] + y1 - y0
            plot.overlay_with_next("_hand", [Points([x], [y], "selection", size=13, hollow=True)])

    def release(self, plot: Plot, at: QPointF) -> None:
        super().release(plot, at)
        if not self._moved:
            plot.click(at, self._modifiers)


class Spray(_Gesture):
    """A click adds one point, and a drag a scatter. `rows_at(x, y)` gives their inputs and target."""

    def __init__(self, document: Document, rows_at: Callable[[Floats, Floats], Floats]) -> None:
        super().__init__(document)
        self._rows_at = rows_at
        self._random = np.random.default_rng(0)
        self._last = QPointF()

    def cursor(self, plot: Plot, at: QPointF) -> Qt.CursorShape | None:
        return Qt.CursorShape.CrossCursor

    def press(self, plot: Plot, at: QPointF, modifiers: Qt.KeyboardModifier) -> bool:
        if not self._may_edit(plot):
            return False
        self.document.begin_gesture()
        self._add(plot, [at])
        self._last = at
        return True

    def move(self, plot: Plot, at: QPointF) -> None:
        at = _clamped(plot, at)
        count = int((at - self._last).manhattanLength() / 5)
        if count and self._same_data:
            scatter = self._random.normal(0, BRUSH_PIXELS / 2, (count, 2))
            along = [self._last + (at - self._last) * ((step + 1) / count) for step in range(count)]
            self._add(plot, [point + QPointF(*blur) for point, blur in zip(along, scatter, strict=True)])
            self._last = at

    def _add(self, plot: Plot, pixels: list[QPointF]) -> None:
        x, y = np.array([plot.view.data(pixel) for pixel in pixels]).T
        self.document.edit(self.document.state.edits.add(self._rows_at(x, y)))
        plot.overlay("_hand", [Points(x, y, "unjudged")])


class Erase(_Gesture):
    """Removes the rows under a round brush."""

    def cursor(self, plot: Plot, at: QPointF) -> Qt.CursorShape | None:
        return Qt.CursorShape.CrossCursor

    def press(self, plot: Plot, at: QPointF, modifiers: Qt.KeyboardModifier) -> bool:
        if not self._may_edit(plot):
            return False
        self.document.begin_gesture()
        self._last = at
        self.move(plot, at)
        return True

    def move(self, plot: Plot, at: QPointF) -> None:
        assert isinstance(plot, RowPlot)
        rows, edits, reach = plot.picture.rows, self.document.state.edits, BRUSH_PIXELS * plot.theme.scale
        # A quick hand skips pixels, so brush the whole way from the last position.
        steps = min(8, int((at - self._last).manhattanLength() / reach) + 1)
        path = [self._last + (at - self._last) * ((step + 1) / steps) for step in range(steps)]
        self._last = at
        if rows is not None and self._same_data:
            ids = rows.ids[np.unique(np.concatenate([plot.within(point, reach) for point in path]))]
            if not np.isin(ids, edits.erased).all():
                self.document.edit(edits.erase(ids))
        x, y = plot.view.data(at)
        plot.overlay("_hand", [Points([x], [y], "muted", size=2 * BRUSH_PIXELS, hollow=True)])


class DragRule(_Gesture):
    """Moves a level line. `level()` says where it is, or None if there is none."""

    def __init__(
        self, document: Document, level: Callable[[], float | None], moved: Callable[[float], None]
    ) -> None:
        super().__init__(document)
        self._level, self._moved = level, moved

    def cursor(self, plot: Plot, at: QPointF) -> Qt.CursorShape | None:
        level, view = self._level(), plot.view
        if level is None:
            return None
        reach = (10 if at.x() > view.width - 60 * plot.theme.scale else 5) * plot.theme.scale
        near = abs(np.clip(view.y_pixels(level), 0, view.height) - at.y()) <= reach
        return Qt.CursorShape.SizeVerCursor if near else None

    def press(self, plot: Plot, at: QPointF, modifiers: Qt.KeyboardModifier) -> bool:
        if self.cursor(plot, at) is None:
            return False
        self.document.begin_gesture()
        return True

    def move(self, plot: Plot, at: QPointF) -> None:
        self._moved(plot.view.data(_clamped(plot, at))[1])
