"""A plot whose points are rows of the document: hovering names one, and a selection shows in all."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QImage, QPainter, QPolygonF

from ransac_explorer.core.arrays import Ints
from ransac_explorer.gui.document import Document
from ransac_explorer.gui.plots.marks import Line, Text
from ransac_explorer.gui.plots.picture import Picture
from ransac_explorer.gui.plots.plot import Plot, Tool
from ransac_explorer.gui.plots.points import Points
from ransac_explorer.gui.theme import series

FOLLOWED = 4
_REACH = 9
_ADDING = Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.ControlModifier


def followed_colour(place: int) -> str:
    """The first few series look like inliers, outliers and fits, so followed rows take later ones."""
    return series(4 + place)


class RowPlot(Plot):
    """`describe` gives the hover text for a row's id. Shift and a drag is always a lasso."""

    def __init__(
        self, document: Document, describe: Callable[[int], str], title: str = "", header_lines: int = 2
    ) -> None:
        super().__init__(title, header_lines)
        self.document = document
        self.describe = describe
        self.tools = [Lasso(with_shift=True)]
        document.selection_changed.connect(self._ring_selection)
        self.hold_during(document)

    def show_picture(self, picture: Picture) -> None:
        super().show_picture(picture)
        self._ring_selection()
        self.overlay("_hover")

    def within(self, at: QPointF, radius: float, edge: bool = False) -> Ints:
        """Indices into `picture.rows` of the points near a pixel, nearest first.

        With `edge`, a point beyond the frame counts as being where its arrow is.
        """
        rows, view = self.picture.rows, self.view
        if rows is None:
            return np.empty(0, np.int64)
        (left, top), (right, bottom) = (view.data(at + QPointF(r, r)) for r in (-radius, radius))
        if edge:
            left, right = (-np.inf if left < view.left else left), (np.inf if right > view.right else right)
            lowest, highest = view.y_range
            bottom, top = (-np.inf if bottom < lowest else bottom), (np.inf if top > highest else top)
        near = np.flatnonzero((rows.x >= left) & (rows.x <= right) & (rows.y >= bottom) & (rows.y <= top))
        x, y = view.x_pixels(rows.x[near]), view.y_pixels(rows.y[near])
        distance = np.hypot(x.clip(0, view.width) - at.x(), y.clip(0, view.height) - at.y())
        if not edge:
            distance[(x < 0) | (x > view.width) | (y < 0) | (y > view.height)] = np.inf
        return near[np.argsort(distance, kind="stable")][: np.count_nonzero(distance <= radius)]

    def nearest(self, at: QPointF, edge: bool = False) -> int | None:
        near = self.within(at, _REACH * self.theme.scale, edge)
        return int(near[0]) if len(near) else None

    def hover(self, at: QPointF | None) -> None:
        index, rows = None if at is None else self.nearest(at, edge=True), self.picture.rows
        if index is None or rows is None:
            self.overlay("_hover")
            return
        across, up = self.box.viewRange()[0], self.view.y_range
        x, y = np.clip(rows.x[index], *across), np.clip(rows.y[index], *up)
        text = Text(self.describe(int(rows.ids[index])), x, y, size=0.92, callout=True)
        self.overlay("_hover", [Points([x], [y], "selection", size=11, hollow=True), text])

    def click(self, at: QPointF, modifiers: Qt.KeyboardModifier) -> None:
        """A click adds a row to the last few clicked, or takes it away; one on nothing clears them."""
        index, rows, chosen = self.nearest(at, edge=True), self.picture.rows, self.document.selection
        if index is None or rows is None:
            self.document.select(chosen if modifiers & _ADDING else [])
        elif rows.ids[index] in chosen:
            self.document.select(chosen[chosen != rows.ids[index]])
        else:
            if not modifiers & _ADDING:
                chosen = chosen[1 - FOLLOWED :] if len(chosen) <= FOLLOWED else chosen[:0]
            self.document.select(np.append(chosen, rows.ids[index]))
        super().click(at, modifiers)

    def _ring_selection(self) -> None:
        rows, chosen = self.picture.rows, self.document.selection
        rings = []
        if rows is not None and len(chosen) > FOLLOWED:
            found = np.isin(rows.ids, chosen)
            rings = [Points(rows.x[found], rows.y[found], "selection", size=9, hollow=True, opacity=0.8)]
        elif rows is not None:
            for place, number in enumerate(chosen):
                found = rows.ids == number
                x, y = rows.x[found], rows.y[found]
                rings.append(Points(x, y, "selection", size=10, hollow=True))
                rings.append(Points(x, y, followed_colour(place), size=14, hollow=True, edge=True))
        self.overlay("_selection", rings)


class Lasso(Tool):
    """Selects the rows inside a loop; with Ctrl, adds them."""

    def __init__(self, with_shift: bool = False) -> None:
        self._with_shift = with_shift
        self._loop: list[QPointF] = []
        self._modifiers = Qt.KeyboardModifier.NoModifier

    def cursor(self, plot: Plot, at: QPointF) -> Qt.CursorShape | None:
        return None if self._with_shift else Qt.CursorShape.CrossCursor

    def press(self, plot: Plot, at: QPointF, modifiers: Qt.KeyboardModifier) -> bool:
        self._loop, self._modifiers = [at], modifiers
        return not self._with_shift or bool(modifiers & Qt.KeyboardModifier.ShiftModifier)

    def move(self, plot: Plot, at: QPointF) -> None:
        self._loop.append(at)
        x, y = zip(*map(plot.view.data, [*self._loop, self._loop[0]]), strict=True)
        plot.overlay("_lasso", [Line(x, y, "selection", 1.2, "dash")])

    def release(self, plot: Plot, at: QPointF) -> None:
        assert isinstance(plot, RowPlot)
        plot.overlay("_lasso")
        loop, rows, view = QPolygonF([*self._loop, at]), plot.picture.rows, plot.view
        if loop.boundingRect().width() + loop.boundingRect().height() < 6:
            plot.click(at, self._modifiers)
        elif rows is not None:
            # Looking each point up in a painted stencil takes the same time for any loop.
            stencil = QImage(int(view.width) + 3, int(view.height) + 3, QImage.Format.Format_RGB32)
            stencil.fill(0)
            painter = QPainter(stencil)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(Qt.GlobalColor.white)
            painter.drawPolygon(loop.translated(1, 1), Qt.FillRule.WindingFill)
            painter.end()
            inside = np.frombuffer(stencil.constBits(), np.uint8)[::4].reshape(stencil.height(), -1)
            column = np.fmin(np.fmax(view.x_pixels(rows.x) + 1, 0), stencil.width() - 1).astype(np.intp)
            row = np.fmin(np.fmax(view.y_pixels(rows.y) + 1, 0), stencil.height() - 1).astype(np.intp)
            caught = inside[row, column] > 0
            if self._modifiers & Qt.KeyboardModifier.ControlModifier:
                caught |= np.isin(rows.ids, plot.document.selection)
            plot.document.select(rows.ids[caught])
