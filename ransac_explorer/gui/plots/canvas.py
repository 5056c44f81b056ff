"""What a mark is painted on."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QPainter, QPen

from ransac_explorer.core.arrays import Floats
from ransac_explorer.gui.theme import Theme

STYLES = {"solid": Qt.PenStyle.SolidLine, "dash": Qt.PenStyle.DashLine, "dot": Qt.PenStyle.DotLine}


@dataclass(frozen=True)
class Viewport:
    """The map between data and the pixels of a plot's inner area, whose origin is at the top left.

    Mapping here, in float64, keeps timestamps exact where a painter's or an SVG's transform would not.
    With `log_y`, `bottom` and `top` are logarithms of the data, and a value of 0 or less lies far below.
    """

    left: float
    right: float
    bottom: float
    top: float
    width: float
    height: float
    log_y: bool = False

    @property
    def y_range(self) -> tuple[float, float]:
        """The lowest and the highest value in view."""
        return self.data(QPointF(0, self.height))[1], self.data(QPointF())[1]

    def x_pixels(self, x: ArrayLike) -> Floats:
        with np.errstate(all="ignore"):
            return (np.asarray(x, np.float64) - self.left) * (self.width / (self.right - self.left))

    def y_pixels(self, y: ArrayLike) -> Floats:
        with np.errstate(all="ignore"):
            levels = np.log10(np.maximum(y, 0.0)) if self.log_y else np.asarray(y, np.float64)
            return (self.top - levels) * (self.height / (self.top - self.bottom))

    def pixel(self, x: float, y: float) -> QPointF:
        return QPointF(float(self.x_pixels(x)), float(self.y_pixels(y)))

    def data(self, pixel: QPointF) -> tuple[float, float]:
        level = self.top - pixel.y() / self.height * (self.top - self.bottom)
        return (
            self.left + pixel.x() / self.width * (self.right - self.left),
            10.0 ** min(level, 300) if self.log_y else level,
        )


@dataclass(frozen=True)
class Canvas:
    """`vector` asks for shapes instead of sprites, for a figure that will be scaled."""

    painter: QPainter
    theme: Theme
    view: Viewport
    vector: bool = False

    def pen(self, colour: str, width: float = 1.0, style: str = "solid", opacity: float = 1.0) -> QPen:
        pen = QPen(self.theme.colour(colour, opacity), width * self.theme.scale, STYLES[style])
        pen.setCapStyle(Qt.PenCapStyle.FlatCap)
        pen.setJoinStyle(Qt.PenJoinStyle.BevelJoin)
        return pen


class Mark(Protocol):
    """Something to draw. Marks hold no Qt object until painted, so a worker thread can make them."""

    @property
    def label(self) -> str:
        """The mark's entry in the legend; "" for none."""

    def paint(self, canvas: Canvas) -> None: ...

    def swatch(self, canvas: Canvas, centre: QPointF) -> None:
        """Draw the legend's sample, about 16 pixels wide."""
