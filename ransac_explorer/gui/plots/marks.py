"""Lines, bands, rules, images and text. Colours are the theme's names; text is always plain."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from pyqtgraph.functions import create_qpolygonf, ndarray_from_qpolygonf
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetricsF, QImage, QPainter, QPolygonF

from ransac_explorer.core.arrays import Floats
from ransac_explorer.gui.plots.canvas import Canvas
from ransac_explorer.gui.plots.records import first_record

FAR_PIXELS = 20_000  # coordinates are clipped to this, since dashing a line to 1e300 would never end
_SWATCH = 8


def polygon(x: Floats, y: Floats) -> QPolygonF:
    shape = create_qpolygonf(len(x))
    corners = ndarray_from_qpolygonf(shape)
    corners[:, 0], corners[:, 1] = np.clip(x, -FAR_PIXELS, FAR_PIXELS), np.clip(y, -FAR_PIXELS, FAR_PIXELS)
    return shape


def joined(curves: Iterable[Floats]) -> Floats:
    """Several curves' x or y as those of one mark, with a break after each."""
    return np.concatenate([np.empty(0), *(np.append(values, np.nan) for values in curves)])


def _stretches(x: Floats, known: Any, width: float) -> list[Any]:
    """Indices of each unbroken run of `known` points, leaving out those far to the left or right."""
    if len(x) > 1 and known.all() and x.min() > -width and x.max() < 2 * width:
        return [np.arange(len(x))]
    before, after = np.r_[x[:1], x[:-1]], np.r_[x[1:], x[-1:]]
    near = (np.maximum(np.maximum(before, after), x) >= 0) & (
        np.minimum(np.minimum(before, after), x) <= width
    )
    indices = np.flatnonzero(known & (near | np.isnan(before) | np.isnan(after)))
    return [run for run in np.split(indices, np.flatnonzero(np.diff(indices) > 1) + 1) if len(run) > 1]


def _simplified(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Leave out the points that lie within a tenth of a pixel of a chord, since stroking is costly."""
    for _ in range(4):
        if len(x) < 32:
            break
        ax, ay, bx, by, cx, cy = x[:-2:2], y[:-2:2], x[1:-1:2], y[1:-1:2], x[2::2], y[2::2]
        bend = np.abs((bx - ax) * (cy - ay) - (by - ay) * (cx - ax))
        between = (bx - ax) * (cx - bx) + (by - ay) * (cy - by) >= 0
        kept = np.ones(len(x), bool)
        kept[1:-1:2] = (bend > 0.08 * np.hypot(cx - ax, cy - ay)) | ~between
        x, y = x[kept], y[kept]
    return x, y


@dataclass(frozen=True, eq=False)
class Line:
    """A curve, broken at each NaN. `style` is "solid", "dash" or "dot"."""

    x: Any
    y: Any
    colour: str = "ink"
    width: float = 2.0
    style: str = "solid"
    opacity: float = 1.0
    label: str = ""

    def paint(self, canvas: Canvas) -> None:
        x, y = canvas.view.x_pixels(self.x), canvas.view.y_pixels(self.y)
        pen = canvas.pen(self.colour, self.width, self.style, self.opacity)
        # Qt fills a wide polyline as one shape, at a cost that grows with the square of its wiggles.
        in_pieces = self.style == "solid" and self.opacity == 1 and pen.widthF() > 1 and not canvas.vector
        if in_pieces:
            pen.setCapStyle(Qt.PenCapStyle.SquareCap)
        canvas.painter.setPen(pen)
        for run in _stretches(x, ~np.isnan(x + y), canvas.view.width):
            run_x, run_y = x[run].clip(-FAR_PIXELS, FAR_PIXELS), y[run].clip(-FAR_PIXELS, FAR_PIXELS)
            if pen.widthF() > 1:
                run_x, run_y = _simplified(run_x, run_y)
            if in_pieces and len(run_x) > 150:
                pieces = np.column_stack([run_x[:-1], run_y[:-1], run_x[1:], run_y[1:]]).astype(float)
                canvas.painter.drawLines(first_record(pieces, QLineF), len(pieces))
            else:
                canvas.painter.drawPolyline(polygon(run_x, run_y))

    def swatch(self, canvas: Canvas, centre: QPointF) -> None:
        _swatch_line(canvas, centre, self.colour, self.width, self.style, self.opacity)


def _swatch_line(
    canvas: Canvas, centre: QPointF, colour: str, width: float, style: str, opacity: float = 1.0
) -> None:
    reach = QPointF(_SWATCH * canvas.theme.scale, 0)
    canvas.painter.setPen(canvas.pen(colour, width, style, max(opacity, 0.4)))
    canvas.painter.drawLine(centre - reach, centre + reach)


@dataclass(frozen=True, eq=False)
class Band:
    """The area between two curves."""

    x: Any
    low: Any
    high: Any
    colour: str = "ink"
    opacity: float = 0.14
    label: str = ""

    def paint(self, canvas: Canvas) -> None:
        view, painter = canvas.view, canvas.painter
        x, low, high = np.broadcast_arrays(view.x_pixels(self.x), *map(view.y_pixels, (self.low, self.high)))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(canvas.theme.colour(self.colour, self.opacity))
        for run in _stretches(x, ~(np.isnan(x) | np.isnan(low) | np.isnan(high)), view.width):
            edge = np.clip(np.r_[x[run], x[run[::-1]]], -FAR_PIXELS, FAR_PIXELS)
            painter.drawPolygon(
                polygon(
                    *_simplified(edge, np.clip(np.r_[low[run], high[run[::-1]]], -FAR_PIXELS, FAR_PIXELS))
                )
            )

    def swatch(self, canvas: Canvas, centre: QPointF) -> None:
        reach = QPointF(_SWATCH, 4.5) * canvas.theme.scale
        colour = canvas.theme.colour(self.colour, min(1.0, 1.6 * self.opacity))
        canvas.painter.fillRect(QRectF(centre - reach, centre + reach), colour)


@dataclass(frozen=True, eq=False)
class Rule:
    """A line across the plot at `x` or at `y`. `text` is written on it; with `handle`, as a tab to drag."""

    x: float | None = None
    y: float | None = None
    colour: str = "muted"
    width: float = 1.0
    style: str = "solid"
    opacity: float = 1.0
    label: str = ""
    text: str = ""
    handle: bool = False

    def paint(self, canvas: Canvas) -> None:
        view, painter = canvas.view, canvas.painter
        painter.setPen(canvas.pen(self.colour, self.width, self.style, self.opacity))
        if self.x is not None:
            at = QPointF(float(np.clip(view.x_pixels(self.x), -FAR_PIXELS, FAR_PIXELS)), 0)
            painter.drawLine(at, QPointF(at.x(), view.height))
        else:
            at = QPointF(view.width, float(np.clip(view.y_pixels(self.y or 0), -FAR_PIXELS, FAR_PIXELS)))
            painter.drawLine(QPointF(0, at.y()), at)
        if self.text and (self.handle or (0 <= at.x() <= view.width and 0 <= at.y() <= view.height)):
            text = f"↕ {self.text}" if self.handle and not canvas.vector else self.text
            box = _text_box(canvas, text, 0.88, padding=(4, 1))
            box.moveCenter(at if self.handle or self.x is not None else QPointF(0, at.y()))
            _write(canvas, box, text, *(("paper", self.colour) if self.handle else (self.colour, "paper")))

    def swatch(self, canvas: Canvas, centre: QPointF) -> None:
        _swatch_line(canvas, centre, self.colour, self.width, self.style, self.opacity)


@dataclass(frozen=True, eq=False)
class Text:
    """Words centred on a point; with no point, in the middle of the plot or in its top right `corner`.

    A `callout` is boxed beside its point.
    """

    text: str
    x: float | None = None
    y: float | None = None
    colour: str = "muted"
    size: float = 1.0
    callout: bool = False
    corner: bool = False
    label: str = ""

    def paint(self, canvas: Canvas) -> None:
        view = canvas.view
        box = _text_box(canvas, self.text, self.size, padding=(7, 4))
        if self.x is None or self.y is None:
            box.moveCenter(QPointF(view.width, 0) if self.corner else QPointF(view.width, view.height) / 2)
            _write(canvas, box, self.text, self.colour, "paper")
            return
        at = view.pixel(self.x, self.y)
        if self.callout:
            left = at.x() + 12 if at.x() + 12 + box.width() < view.width else at.x() - 12 - box.width()
            box.moveTo(left, at.y() - box.height() - 8 if at.y() > box.height() + 8 else at.y() + 12)
            _write(canvas, box, self.text, "ink", "paper", border="faint")
        elif 0 <= at.x() <= view.width and 0 <= at.y() <= view.height:
            box.moveCenter(at)
            _write(canvas, box, self.text, self.colour, None)

    def swatch(self, canvas: Canvas, centre: QPointF) -> None:
        pass


_WRAPPED = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextWordWrap


def _text_box(canvas: Canvas, text: str, size: float, padding: tuple[float, float]) -> QRectF:
    font = canvas.theme.font(size)
    canvas.painter.setFont(font)
    room = QRectF(0, 0, min(canvas.view.width - 20, 420 * canvas.theme.scale), 1000)
    return (
        QFontMetricsF(font).boundingRect(room, _WRAPPED, text).adjusted(0, 0, 2 * padding[0], 2 * padding[1])
    )


def _write(canvas: Canvas, box: QRectF, text: str, colour: str, fill: str | None, border: str = "") -> None:
    view, painter = canvas.view, canvas.painter
    if fill is not None:
        box.moveTo(
            max(0.5, min(box.left(), view.width - box.width() - 0.5)),
            max(0.5, min(box.top(), view.height - box.height() - 0.5)),
        )
        painter.setPen(canvas.pen(border) if border else Qt.PenStyle.NoPen)
        painter.setBrush(canvas.theme.colour(fill, 0.94))
        painter.drawRoundedRect(box, 4, 4)
    painter.setPen(canvas.theme.colour(colour))
    if border:
        painter.drawText(box.adjusted(7, 0, -6, 0), _WRAPPED, text)
    else:
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, text)


@dataclass(frozen=True, eq=False)
class Image:
    """A grid of `values` (rows from the bottom up) over `extent`, which is (left, right, bottom, top).

    Values from `limits[0]` to `limits[1]` run through `colours`; with no limits, they index them.
    NaN is left blank.
    """

    values: Any
    extent: tuple[float, float, float, float]
    colours: tuple[str, ...]
    limits: tuple[float, float] | None = None
    opacity: float = 1.0
    smooth: bool = False
    label: str = ""

    def _pixels(self, canvas: Canvas, values: Floats) -> QImage:
        stops = np.array([canvas.theme.colour(name).getRgb() for name in self.colours], float)
        place = np.nan_to_num(values)
        if self.limits is not None:
            low, high = self.limits
            place = (np.clip(place, low, high) - low) / ((high - low) or 1.0) * (len(stops) - 1)
        rgba = np.empty((*values.shape, 4), np.uint8)
        for channel in range(3):
            rgba[..., channel] = np.interp(place, np.arange(len(stops)), stops[:, channel])
        rgba[..., 3] = np.where(np.isnan(values), 0, round(255 * self.opacity))
        height, width = values.shape
        return QImage(rgba.data, width, height, 4 * width, QImage.Format.Format_RGBA8888).copy()

    def paint(self, canvas: Canvas) -> None:
        left, right, bottom, top = self.extent
        area = QRectF(canvas.view.pixel(left, top), canvas.view.pixel(right, bottom))
        if max(area.width(), area.height()) < 50 * FAR_PIXELS:
            canvas.painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, self.smooth)
            canvas.painter.drawImage(area, self._pixels(canvas, np.asarray(self.values, np.float64)[::-1]))

    def swatch(self, canvas: Canvas, centre: QPointF) -> None:
        reach = QPointF(_SWATCH, 4.5) * canvas.theme.scale
        low, high = self.limits or (0.0, len(self.colours) - 1.0)
        ramp = np.linspace(low, high, 16)[None]
        canvas.painter.drawImage(QRectF(centre - reach, centre + reach), self._pixels(canvas, ramp))


VIRIDIS = ("#440154", "#414487", "#2a788e", "#22a884", "#7ad151", "#fde725")
