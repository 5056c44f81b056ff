"""Scatter marks: symbols while they are few, and a density image, which drops no row, once they are many."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QPainter, QPainterPath, QPen, QPixmap, QPolygonF

from ransac_explorer.core.arrays import Floats
from ransac_explorer.gui.plots.canvas import Canvas, Mark, Viewport
from ransac_explorer.gui.plots.records import first_record
from ransac_explorer.gui.theme import Theme

MOST_SYMBOLS = 6000
_CELL = 2  # pixels
_CHUNK = 1 << 15  # rows at a time, to stay in the processor's cache

_STAR = [
    (radius * math.sin(k * math.pi / 5), -radius * math.cos(k * math.pi / 5))
    for k, radius in enumerate([1.0, 0.45] * 5)
]
_CORNERS: dict[str, list[tuple[float, float]]] = {
    "square": [(-0.85, -0.85), (0.85, -0.85), (0.85, 0.85), (-0.85, 0.85)],
    "diamond": [(0, -1.15), (1.15, 0), (0, 1.15), (-1.15, 0)],
    "up": [(0, -1), (1, 0.8), (-1, 0.8)],
    "down": [(0, 1), (1, -0.8), (-1, -0.8)],
    "left": [(-1, 0), (0.8, 1), (0.8, -1)],
    "right": [(1, 0), (-0.8, 1), (-0.8, -1)],
    "star": _STAR,
}
_STROKES: dict[str, list[tuple[float, ...]]] = {
    "cross": [(-0.8, -0.8, 0.8, 0.8), (-0.8, 0.8, 0.8, -0.8)],
    "plus": [(-1, 0, 1, 0), (0, -1, 0, 1)],
}
FILLED_SYMBOLS = ("dot", "square", "up", "diamond", "down", "star")
SYMBOLS = (*FILLED_SYMBOLS, "plus", "left", "right", "cross")


def _draw_symbol(
    painter: QPainter, theme: Theme, symbol: str, colour: str, size: float, hollow: bool, at: QPointF
) -> None:
    radius, ink = size * theme.scale / 2, theme.colour(colour)
    path = QPainterPath()
    if symbol in _STROKES:
        for x0, y0, x1, y1 in _STROKES[symbol]:
            path.moveTo(at + QPointF(x0, y0) * radius)
            path.lineTo(at + QPointF(x1, y1) * radius)
    elif symbol in _CORNERS:
        path.addPolygon(QPolygonF([at + QPointF(x, y) * radius for x, y in _CORNERS[symbol]]))
        path.closeSubpath()
    else:
        path.addEllipse(at, radius, radius)
    if hollow or symbol in _STROKES:
        width = min(1.6, 0.8 + size / 12) * theme.scale
        painter.strokePath(path, QPen(ink, width, c=Qt.PenCapStyle.RoundCap))
    else:
        painter.fillPath(path, ink)


@lru_cache(maxsize=256)
def _sprite(theme: Theme, symbol: str, colour: str, size: float, hollow: bool, ratio: float) -> QImage:
    side = 2 * math.ceil((0.6 * size * theme.scale + 1.5) * ratio)
    image = QImage(side, side, QImage.Format.Format_ARGB32_Premultiplied)
    image.fill(0)
    painter = QPainter(image)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.scale(ratio, ratio)
    _draw_symbol(painter, theme, symbol, colour, size, hollow, QPointF(side, side) / (2 * ratio))
    painter.end()
    return image


@dataclass(frozen=True, eq=False)
class _Layout:
    """Where the points fall in one viewport: as pixels with their indices, or as a density per cell."""

    view: Viewport
    beyond: dict[str, tuple[Any, Any]]
    shown: Any = None
    density: Floats | None = None


@dataclass(frozen=True, eq=False)
class Points:
    """`shade` (0 to 1) fades each point and `scale` resizes it. `edge` marks those beyond the frame."""

    x: Any
    y: Any
    colour: str = "ink"
    symbol: str = "dot"
    size: float = 5.5
    opacity: float = 1.0
    hollow: bool = False
    shade: Floats | None = None
    scale: Floats | None = None
    edge: bool = False
    label: str = ""
    _layouts: list[_Layout] = field(default_factory=list, repr=False, init=False)

    def lay_out(self, view: Viewport) -> _Layout:
        """The costly part of painting, which a worker thread may do beforehand."""
        latest = self._layouts[-1:]
        if latest and latest[0].view == view:
            return latest[0]
        x, y = np.atleast_1d(self.x), np.atleast_1d(self.y)
        columns, rows = math.ceil(view.width / _CELL), math.ceil(view.height / _CELL)
        cells = _cells(x, y, view, columns, rows)
        layout = None
        if len(x) > MOST_SYMBOLS:
            size = (rows + 2) * (columns + 2)
            counts = np.bincount(cells, minlength=size + 1)[:size].reshape(rows + 2, -1)
            beyond = _beyond(np.flatnonzero(counts) if self.edge else cells[:0], columns, rows, view)
            inner = counts[1:-1, 1:-1]
            if inner.sum() > MOST_SYMBOLS:
                full = max(20, 25 * inner.mean())  # the count at which a cell is opaque
                density = np.where(inner > 0, 0.42 + 0.58 * np.sqrt(np.minimum(inner / full, 1)), 0)
                if self.shade is not None:
                    total = np.bincount(cells, self.shade, size + 1)[:size].reshape(rows + 2, -1)
                    density *= total[1:-1, 1:-1] / np.maximum(inner, 1)
                layout = _Layout(view, beyond, density=density)
        else:
            beyond = _beyond(cells if self.edge else cells[:0], columns, rows, view)
        if layout is None:
            inside = np.zeros((rows + 3, columns + 2), bool)
            inside[1:-2, 1:-1] = True
            layout = _Layout(view, beyond, shown=np.flatnonzero(inside.ravel()[cells]))
        self._layouts[:] = [layout]
        return layout

    def paint(self, canvas: Canvas) -> None:
        view, layout = canvas.view, self.lay_out(canvas.view)
        if layout.density is not None:
            rows, columns = layout.density.shape
            colour = canvas.theme.colour(self.colour).rgb() & 0xFFFFFF
            pixels = (layout.density * (255 * self.opacity)).astype(np.uint32) << 24 | np.uint32(colour)
            image = QImage(pixels.data, columns, rows, 4 * columns, QImage.Format.Format_ARGB32)
            canvas.painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, False)
            canvas.painter.drawImage(QRectF(0, 0, columns * _CELL, rows * _CELL), image.copy())
        elif len(shown := layout.shown):
            x, y = view.x_pixels(np.atleast_1d(self.x)[shown]), view.y_pixels(np.atleast_1d(self.y)[shown])
            opacity = self.opacity * (1.0 if self.shade is None else self.shade[shown])
            scale = 1.0 if self.scale is None else self.scale[shown]
            self._stamp(canvas, self.symbol, self.size, self.hollow, x, y, opacity, scale)
        for symbol, (x, y) in layout.beyond.items():
            self._stamp(canvas, symbol, 6, False, x, y, 0.8 * self.opacity, 1.0)

    def _stamp(
        self, canvas: Canvas, symbol: str, size: float, hollow: bool, x: Any, y: Any, opacity: Any, scale: Any
    ) -> None:
        painter = canvas.painter
        if canvas.vector:
            for at_x, at_y, alpha, factor in zip(*np.broadcast_arrays(x, y, opacity, scale), strict=True):
                painter.setOpacity(alpha)
                at = QPointF(at_x, at_y)
                _draw_symbol(painter, canvas.theme, symbol, self.colour, size * factor, hollow, at)
            painter.setOpacity(1)
            return
        ratio = painter.device().devicePixelRatioF()
        sprite = QPixmap.fromImage(_sprite(canvas.theme, symbol, self.colour, size, hollow, ratio))
        fragments = np.empty((len(x), 10))
        values = x, y, 0, 0, sprite.width(), sprite.height(), scale / ratio, scale / ratio, 0, opacity
        for column, value in zip(fragments.T, values, strict=True):
            column[:] = value
        # Copying a sprite to whole pixels is several times quicker than blending it between them.
        smooth = np.ndim(scale) > 0
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, smooth)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, smooth)
        painter.drawPixmapFragments(first_record(fragments, QPainter.PixmapFragment), len(x), sprite)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)

    def swatch(self, canvas: Canvas, centre: QPointF) -> None:
        size = min(max(self.size, 6), 10)
        _draw_symbol(canvas.painter, canvas.theme, self.symbol, self.colour, size, self.hollow, centre)


def lay_out_crowds(marks: Iterable[Mark], view: Viewport) -> None:
    """Do the costly part of painting large `Points` now, on a worker thread."""
    for mark in marks:
        if isinstance(mark, Points) and len(mark.x) > MOST_SYMBOLS:
            mark.lay_out(view)


def _cells(x: Floats, y: Floats, view: Viewport, columns: int, rows: int) -> Any:
    """Each point's cell in a grid with a border for what lies beyond; one more cell takes every NaN."""
    cells = np.empty(len(x), np.intp)
    for start in range(0, len(x), _CHUNK):
        part = slice(start, start + _CHUNK)
        column = np.floor(np.clip(view.x_pixels(x[part]), -1, columns * _CELL) * (1 / _CELL))
        row = np.floor(np.clip(view.y_pixels(y[part]), -1, rows * _CELL) * (1 / _CELL))
        cells[part] = np.fmin(row * (columns + 2) + column + (columns + 3), (rows + 2) * (columns + 2))
    return cells


def _beyond(cells: Any, columns: int, rows: int, view: Viewport) -> dict[str, tuple[Any, Any]]:
    """Where to put the arrows for the points in the border's cells."""
    if not len(cells):
        return {}
    row, column = np.divmod(cells, columns + 2)
    level = (row > 0) & (row <= rows)
    sides = {"up": row == 0, "down": row == rows + 1, "left": level & (column == 0)}
    sides["right"] = level & (column == columns + 1)
    return {
        symbol: (
            np.clip((column[side] - 0.5) * _CELL, 4, view.width - 4),
            np.clip((row[side] - 0.5) * _CELL, 4, view.height - 4),
        )
        for symbol, side in sides.items()
        if side.any()
    }
