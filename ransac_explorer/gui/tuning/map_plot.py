"""Drawing a map of fits, and its colour bar."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QLinearGradient, QPainter, QPaintEvent, QPolygonF
from PySide6.QtWidgets import QSizePolicy, QWidget

from ransac_explorer.core.arrays import Floats
from ransac_explorer.core.parameters import in_form_words, parameters_of
from ransac_explorer.core.settings import MODEL_WISE, Settings
from ransac_explorer.gui.plots.axes import Axis, show_number
from ransac_explorer.gui.plots.canvas import Mark
from ransac_explorer.gui.plots.marks import VIRIDIS, Image, Line, Text
from ransac_explorer.gui.plots.picture import Picture
from ransac_explorer.gui.plots.plot import Plot
from ransac_explorer.gui.plots.points import Points
from ransac_explorer.gui.theme import themes
from ransac_explorer.result import Result
from ransac_explorer.study.plane import FLAGGED, Cell, Plane, Scale

TITLE = "Map"
PARAMETERS = parameters_of(Settings)
_ORANGES = ("#fff4e6", "#fdc58b", "#ee8329", "#b94a00", "#5e2200")
_WIDEST_RATIO = 8  # a few broken fits must not use up the colours
# The cells look the same in both themes, so what is drawn on them does too.
_DARK, _LIGHT = "#14161c", "#ffffff"


@dataclass(frozen=True)
class Colouring:
    """Errors are coloured by their logarithm, the least brightest. `clipped` values lie beyond `high`."""

    low: float
    high: float
    shares: bool
    clipped: bool = False

    @classmethod
    def of(cls, values: Floats, measure: str) -> "Colouring | None":
        known = values[np.isfinite(values)]
        if not len(known):
            return None
        low, high = float(known.min()), float(known.max())
        if measure == FLAGGED:
            return cls(math.floor(10 * low) / 10, min(math.floor(10 * high) / 10 + 0.1, 1.1), True)
        low = max(low, 1e-9 * high, 1e-300)
        top = min(max(float(np.quantile(known, 0.96)), 1.5 * low), _WIDEST_RATIO * low)
        return cls(low, top, False, high > top)

    @property
    def colours(self) -> tuple[str, ...]:
        return _ORANGES if self.shares else VIRIDIS[::-1]

    def position(self, values: Any) -> Any:
        """From 0 to 1 along the colours."""
        if self.shares:
            return np.clip((values - self.low) / (self.high - self.low), 0, 1)
        return np.log(np.clip(values, self.low, self.high) / self.low) / math.log(self.high / self.low)

    def text(self, position: float) -> str:
        if self.shares:
            return f"{min(self.low + position * (self.high - self.low), 1):.0%}"
        value = self.low * (self.high / self.low) ** position
        text = show_number(value, 2)
        return f"≥ {text}" if self.clipped and position == 1 else text


class ColourBar(QWidget):
    """A pointer marks the value of the cell in use, or of the one under the mouse."""

    def __init__(self) -> None:
        super().__init__()
        self.colouring: Colouring | None = None
        self.marked = math.nan
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setAccessibleName("Colour bar")
        themes.changed.connect(self.updateGeometry)

    def sizeHint(self) -> QSize:
        return QSize(110, round(30 * themes.current.scale))

    def show_scale(self, colouring: Colouring | None, marked: float) -> None:
        self.colouring, self.marked = colouring, marked
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.colouring is not None:
            with QPainter(self) as painter:
                self._paint(painter, self.colouring)

    def _paint(self, painter: QPainter, colouring: Colouring) -> None:
        theme, colours = themes.current, colouring.colours
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        bar = QRectF(4, 6 * theme.scale, self.width() - 8, 9 * theme.scale)
        ramp = QLinearGradient(bar.topLeft(), bar.topRight())
        ramp.setStops(
            [(index / (len(colours) - 1), theme.colour(name)) for index, name in enumerate(colours)]
        )
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(ramp)
        painter.drawRoundedRect(bar, 2, 2)
        if not math.isnan(self.marked):
            tip = QPointF(bar.left() + bar.width() * colouring.position(self.marked), bar.top())
            painter.setBrush(theme.colour("ink"))
            painter.drawPolygon(QPolygonF([tip + QPointF(x, y) * theme.scale for x, y in _POINTER]))
        painter.setFont(theme.font(0.88))
        painter.setPen(theme.colour("muted"))
        below, align = QRectF(bar.bottomLeft(), QPointF(bar.right(), self.height())), Qt.AlignmentFlag
        texts = {align.AlignLeft: 0, align.AlignHCenter: 0.5, align.AlignRight: 1}
        low, middle, high = (
            painter.fontMetrics().horizontalAdvance(colouring.text(at)) for at in texts.values()
        )
        if middle + 2 * max(low, high) + 12 > bar.width():  # it would run into the ends
            del texts[align.AlignHCenter]
        for side, position in texts.items():
            painter.drawText(below, side | align.AlignVCenter, colouring.text(position))


_POINTER = (0, 1), (-4, -5), (4, -5)


def caption(name: str) -> str:
    return f"{PARAMETERS[name].symbol}  {PARAMETERS[name].label}"


def show_setting(name: str, value: Any) -> str:
    """For example "σ 0.12" or "H 30%"."""
    if isinstance(value, float):
        value = (
            f"{100 * value:.3g}%" if name in ("outlier_fraction", "min_support") else show_number(value, 3)
        )
    elif not isinstance(value, str | int):
        value = type(value).__name__
    return f"{PARAMETERS[name].symbol or PARAMETERS[name].label} {value}"


def _axis(scale: Scale) -> Axis:
    kind = "log" if scale.log else "count" if scale.whole else "percent"
    return Axis(caption(scale.name), scale.edges, kind)


class MapPlot(Plot):
    """`hovered` gives the value under the mouse. `reset` asks for the usual ranges."""

    picked = Signal(object)
    hovered = Signal(float)
    reset = Signal()

    def __init__(self) -> None:
        super().__init__(TITLE, header_lines=1)
        self.grid = False
        self.plane: Plane | None = None
        self.colouring: Colouring | None = None
        self.values: Floats = np.empty((0, 0))
        self.here: tuple[float, float] | None = None
        self._measure = self._starved = ""

    def draw(self, plane: Plane, measure: str, result: Result | None, stale: bool) -> None:
        """`result` is the fit on show. A `stale` map, which is about to be replaced, is drawn faintly."""
        self.plane, self._measure, self.values = plane, measure, plane.grid(measure)
        self.colouring = colouring = Colouring.of(self.values, measure)
        marks: list[Mark] = []
        extent = (*plane.across.edges, *plane.up.edges)
        self.here = None if result is None else (plane.across.place_of(result), plane.up.place_of(result))
        self._starved = "σ too small" if result and result.settings.method == MODEL_WISE else "H too high"
        if colouring is not None:
            opacity = 0.35 if stale else 1.0
            marks.append(Image(colouring.position(self.values), extent, colouring.colours, (0, 1), opacity))
        if starved := [cell for cell, score in plane.scores.items() if score.starved]:
            veil = np.full(self.values.shape, np.nan)
            veil[tuple(zip(*starved, strict=True))] = 0
            x, y = zip(*map(self._centre, starved), strict=True)
            marks.append(Image(veil, extent, ("paper",), opacity=0.62))
            marks.append(Points(x, y, "muted", "cross", 4, opacity=0.7, label=self._starved))
        if refused := [cell for cell, score in plane.scores.items() if score.refusal]:
            x, y = zip(*map(self._centre, refused), strict=True)
            marks.append(Points(x, y, "faint", size=3, label="no fit"))
        if measure != FLAGGED and plane.done == plane.total and (best := plane.best) is not None:
            marks += self._outlined(self._centre(best), "star", 15, "least error")
        if self.here is not None:
            marks += self._outlined(self.here, "dot", 11, "you are here")
        axes = _axis(plane.across), _axis(plane.up)
        self.show_picture(Picture(marks, *axes, key=(plane.across, plane.up)))

    def say(self, message: str) -> None:
        """Words in place of a map."""
        self.plane, self.colouring = None, None
        self.show_picture(replace(self.picture, marks=[Text(message, colour="ink")]))

    def replica(self, *arguments: Any, **options: Any) -> Plot:
        """A figure has no colour bar beside it, so its legend gives the scale."""
        copy = super().replica(*arguments, **options)
        if self.colouring is not None:
            name = "share flagged" if self._measure == FLAGGED else "error"
            scale = f"{name}, {self.colouring.text(0)} to {self.colouring.text(1)}"
            marks = [replace(m, label=scale) if isinstance(m, Image) else m for m in self.picture.marks]
            copy.show_picture(replace(self.picture, marks=marks))
            copy.item.layout.activate()
        return copy

    def reframe(self, force: bool = False) -> None:
        super().reframe(force)
        if force:
            self.reset.emit()

    def cell_at(self, x: float, y: float) -> Cell | None:
        if self.plane is None:
            return None
        up, across = self.plane.up.index_at(y), self.plane.across.index_at(x)
        return None if up is None or across is None else (up, across)

    def click(self, at: QPointF, modifiers: Qt.KeyboardModifier) -> None:
        if self.plane is not None and (cell := self.cell_at(*self.view.data(at))) is not None:
            self.picked.emit(self.plane.settings_at(cell))

    def hover(self, at: QPointF | None) -> None:
        cell = None if at is None else self.cell_at(*self.view.data(at))
        if self.plane is None or cell is None:
            self.overlay("_hover")
            self.hovered.emit(math.nan)
            return
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        (x, y), across, up = self._centre(cell), self.plane.across, self.plane.up
        right, top = across.first - across.edges[0], up.first - up.edges[0]
        box = x + right * np.array([-1, 1, 1, -1, -1]), y + top * np.array([-1, -1, 1, 1, -1])
        words = Text(self.describe(cell), x, y, size=0.92, callout=True)
        self.overlay("_hover", [Line(*box, _DARK, 3), Line(*box, _LIGHT, 1.4), words])
        self.hovered.emit(float(self.values[cell]))

    def describe(self, cell: Cell) -> str:
        assert self.plane is not None
        lines = [", ".join(show_setting(*setting) for setting in self.plane.settings_at(cell).items())]
        score = self.plane.scores.get(cell)
        if score is None or score.refusal:
            return "\n".join([*lines, in_form_words(score.refusal, Settings) if score else "not fitted yet"])
        if not math.isnan(score.error):
            lines.append(f"error {show_number(score.error, 3)}")
        lines.append(f"{score.flagged:.0%} flagged")
        if score.starved:
            lines.append(f"{self._starved}: began from the best-supported half")
        return "\n".join(lines)

    def _centre(self, cell: Cell) -> tuple[float, float]:
        assert self.plane is not None
        return self.plane.across.places[cell[1]], self.plane.up.places[cell[0]]

    def _outlined(self, at: tuple[float, float], symbol: str, size: float, label: str) -> list[Mark]:
        x, y = [at[0]], [at[1]]
        return [
            Points(x, y, _LIGHT, symbol, size),
            Points(x, y, _DARK, symbol, size, hollow=True, edge=True),
            Points([], [], "ink", symbol, size, hollow=True, label=label),
        ]
