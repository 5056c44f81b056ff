"""Plots as PNG, SVG or PDF figures: light, at a fixed print size, whatever the window looks like.

A `Panel` is taken on the GUI thread and holds no widget, so the slow part can run on any thread.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QBuffer, QIODevice, QMarginsF, QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QImage, QPageSize, QPaintDevice, QPainter, QPdfWriter, QPen, QPicture
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QApplication

from ransac_explorer.core.atomic import PathLike, write_bytes
from ransac_explorer.gui.application import new_application
from ransac_explorer.gui.plots.canvas import Canvas, Mark, Viewport
from ransac_explorer.gui.plots.plot import Plot
from ransac_explorer.gui.theme import Theme

FORMATS = ("png", "svg", "pdf")
PIXELS_PER_INCH, PRINT_DPI = 96, 300
# Seven inches: a journal's full text width.
WIDTH, HEIGHT, SMALL_HEIGHT = 672, 420, 240
_GAP = 10


@dataclass(frozen=True, eq=False)
class Panel:
    """One plot at print size. `frame` has its axes and legend; `marks` go in `view`, from `corner`."""

    title: str
    width: int
    height: int
    frame: QPicture
    corner: QPointF
    view: Viewport
    marks: Sequence[Mark]
    theme: Theme

    @classmethod
    def of(cls, plot: Plot, width: int = WIDTH, height: int = HEIGHT, theme: Theme | None = None) -> "Panel":
        """What `plot` shows now, zoom included. Call it on the GUI thread."""
        copy, frame = plot.replica(width, height, theme), QPicture()
        copy.box.setOpacity(0)
        for axis in copy.axes.values():
            axis.setPen(QPen(copy.theme.colour("muted"), 0.8))
            axis.setTextPen(copy.theme.colour("ink"))
            axis.setStyle(tickLength=-4, tickAlpha=255, maxTickLevel=1)
            axis.setLabel(axis.labelText, color=copy.theme.colour("ink").name())
        with QPainter(frame) as painter:
            copy.paint_into(painter, QRectF(0, 0, width, height))
        corner = copy.box.mapToScene(QPointF()) - copy.item.geometry().topLeft()
        panel = cls(plot.picture.title, width, height, frame, corner, copy.view, copy.marks, copy.theme)
        copy.hide()
        copy.deleteLater()
        return panel

    def paint(self, painter: QPainter) -> None:
        painter.drawPicture(0, 0, self.frame)
        painter.translate(self.corner)
        painter.setClipRect(QRectF(0, 0, self.view.width, self.view.height))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        canvas = Canvas(painter, self.theme, self.view, vector=True)
        for mark in self.marks:
            mark.paint(canvas)


def sheet_of(plots: Sequence[Plot]) -> list[Panel]:
    """The first plot at full width, and the others in pairs below it."""
    return [Panel.of(plots[0]), *(Panel.of(plot, WIDTH // 2, SMALL_HEIGHT) for plot in plots[1:])]


def ensure_application() -> QApplication:
    """The running application, or else one that needs no display."""
    if not isinstance(application := QApplication.instance(), QApplication):
        # On Windows the offscreen platform finds no fonts, and there is always a display.
        application = new_application("" if os.name == "nt" else "offscreen")
    return application


def figure_format(path: PathLike) -> str:
    kind = Path(path).suffix.lower().removeprefix(".")
    if kind not in FORMATS:
        raise ValueError(f"A figure's name must end in .png, .svg or .pdf, and '{Path(path).name}' does not.")
    return kind


def save_figure(path: PathLike, panels: Sequence[Panel], *sources: PathLike | None) -> None:
    """Write the panels as one figure, in the format that `path` ends in."""
    write_bytes(path, render(panels, figure_format(path)), *sources)


def render(panels: Sequence[Panel], kind: str, dpi: int = PRINT_DPI) -> bytes:
    """A figure's file. Panels fill each line from the left, as far as the widest of them reaches."""
    output, size = QBuffer(), _arranged(panels)[1]
    output.open(QIODevice.OpenModeFlag.WriteOnly)
    title, resolution = ", ".join(panel.title for panel in panels if panel.title), _own_resolution()
    scale = resolution / PIXELS_PER_INCH
    if kind == "png":
        image_of(panels, dpi).save(output, "PNG")  # type: ignore[call-overload]
    elif kind == "svg":
        drawing = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)
        drawing.setOutputDevice(output)
        drawing.setResolution(resolution)
        drawing.setSize((size * scale).toSize())
        drawing.setViewBox(QRectF(QPointF(), size * scale))
        drawing.setTitle(title)
        drawing.setDescription("Made with RANSAC Explorer")
        _paint(drawing, panels, scale)
    else:
        page, exactly = QPdfWriter(output), QPageSize.SizeMatchPolicy.ExactMatch
        page.setResolution(resolution)
        page.setPageSize(QPageSize(size / PIXELS_PER_INCH, QPageSize.Unit.Inch, "", exactly))
        page.setPageMargins(QMarginsF())
        page.setTitle(title)
        page.setCreator("RANSAC Explorer")
        _paint(page, panels, scale)
    return bytes(output.data().data())


def image_of(panels: Sequence[Panel], dpi: int = PRINT_DPI) -> QImage:
    scale = dpi / PIXELS_PER_INCH
    image = QImage((_arranged(panels)[1] * scale).toSize(), QImage.Format.Format_RGB32)
    _set_resolution(image, _own_resolution())
    _paint(image, panels, scale)
    _set_resolution(image, dpi)
    return image


def _own_resolution() -> int:
    """A QPicture plays back at its true size only on a device of this resolution."""
    return QPicture().logicalDpiX()


def _set_resolution(image: QImage, dpi: int) -> None:
    image.setDotsPerMeterX(round(dpi / 0.0254))
    image.setDotsPerMeterY(round(dpi / 0.0254))


def _paint(device: QPaintDevice, panels: Sequence[Panel], scale: float) -> None:
    places, size = _arranged(panels)
    with QPainter(device) as painter:
        painter.scale(scale, scale)
        painter.fillRect(QRectF(QPointF(), size).adjusted(0, 0, 1, 1), Qt.GlobalColor.white)
        for panel, place in zip(panels, places, strict=True):
            painter.save()
            painter.translate(place)
            panel.paint(painter)
            painter.restore()


def _arranged(panels: Sequence[Panel]) -> tuple[list[QPointF], QSizeF]:
    width, places = max(panel.width for panel in panels), []
    left = top = bottom = 0
    for panel in panels:
        if left + panel.width > width:
            left, top = 0, bottom + _GAP
        places.append(QPointF(left, top))
        left, bottom = left + panel.width, max(bottom, top + panel.height)
    return places, QSizeF(width, bottom)
