"""Filled polygons."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPainter

from ransac_explorer.gui.plots.canvas import Canvas
from ransac_explorer.gui.plots.marks import Band, polygon


@dataclass(frozen=True, eq=False)
class Area:
    """`x` and `y` have a row of corners for each polygon. One with an unknown corner is left out."""

    x: Any
    y: Any
    colour: str = "ink"
    opacity: float = 0.14
    label: str = ""

    def paint(self, canvas: Canvas) -> None:
        painter, x, y = canvas.painter, canvas.view.x_pixels(self.x), canvas.view.y_pixels(self.y)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(canvas.theme.colour(self.colour, self.opacity))
        # Smoothed edges would leave a seam between neighbours.
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, len(x) == 1)
        for place in np.flatnonzero(~np.isnan(x + y).any(axis=1)):
            painter.drawPolygon(polygon(x[place], y[place]), Qt.FillRule.WindingFill)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)

    def swatch(self, canvas: Canvas, centre: QPointF) -> None:
        Band((), (), (), self.colour, self.opacity).swatch(canvas, centre)
