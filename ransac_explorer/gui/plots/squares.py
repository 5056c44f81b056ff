"""The squares of least squares."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from ransac_explorer.core.arrays import Floats
from ransac_explorer.gui.plots.canvas import Canvas
from ransac_explorer.gui.plots.marks import FAR_PIXELS

_COLOUR = "start"


@dataclass(frozen=True, eq=False)
class Squares:
    """One on each residual, from `y` to `fitted`. They are square on the screen, whatever the axes' units."""

    x: Floats
    y: Floats
    fitted: Floats
    label: str = ""

    def _placed(self, canvas: Canvas) -> list[QRectF]:
        view = canvas.view
        x, ends = view.x_pixels(self.x), view.y_pixels([self.y, self.fitted]).clip(-FAR_PIXELS, FAR_PIXELS)
        top, side = ends.min(axis=0), np.ptp(ends, axis=0)
        left = np.where(x + side > view.width, x - side, x)
        shown = np.flatnonzero((abs(x) < FAR_PIXELS) & ~np.isnan(side))
        return [QRectF(left[row], top[row], side[row], side[row]) for row in shown]

    def paint(self, canvas: Canvas) -> None:
        self._draw(canvas, self._placed(canvas))

    def swatch(self, canvas: Canvas, centre: QPointF) -> None:
        reach = QPointF(5, 5) * canvas.theme.scale
        self._draw(canvas, [QRectF(centre - reach, centre + reach)])

    def _draw(self, canvas: Canvas, squares: list[QRectF]) -> None:
        canvas.painter.setPen(canvas.pen(_COLOUR))
        canvas.painter.setBrush(canvas.theme.colour(_COLOUR, 0.18))
        canvas.painter.drawRects(squares)
