"""Bars with caps, from below each point to above it."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QLineF, QPointF

from ransac_explorer.core.arrays import Floats
from ransac_explorer.gui.plots.canvas import Canvas

_CAP, _FAR = 2.5, 1e5  # pixels


@dataclass(frozen=True, eq=False)
class ErrorBars:
    """Each bar reaches `errors` below its point, and `above` over it. Without `above` it is symmetric."""

    x: Floats
    y: Floats
    errors: Floats
    above: Floats | None = None
    colour: str = "muted"
    label: str = "± error"

    def paint(self, canvas: Canvas) -> None:
        view = canvas.view
        pixels = (
            view.x_pixels(self.x),
            view.y_pixels(self.y - self.errors),
            view.y_pixels(self.y + (self.errors if self.above is None else self.above)),
        )
        bars = np.clip(pixels, -_FAR, _FAR).T
        self._draw(canvas, bars[~np.isnan(bars).any(axis=1)].tolist())

    def swatch(self, canvas: Canvas, centre: QPointF) -> None:
        self._draw(canvas, [[centre.x(), centre.y() - 2 * _CAP, centre.y() + 2 * _CAP]])

    def _draw(self, canvas: Canvas, bars: list[list[float]]) -> None:
        canvas.painter.setPen(canvas.pen(self.colour))
        caps = [QLineF(x - _CAP, end, x + _CAP, end) for x, *ends in bars for end in ends]
        canvas.painter.drawLines([*caps, *(QLineF(x, low, x, high) for x, low, high in bars)])
