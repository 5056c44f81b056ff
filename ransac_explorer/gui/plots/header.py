"""A plot's title, note and legend, flowed into lines above it."""

from collections.abc import Sequence
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFont, QFontMetricsF, QPainter

from ransac_explorer.gui.plots.canvas import Canvas, Mark, Viewport
from ransac_explorer.gui.theme import Theme

_LOOKS = ("colour", "colours", "size", "symbol", "hollow", "style", "width", "opacity")
_NOWHERE = Viewport(0, 1, 0, 1, 1, 1)


class Header(pg.GraphicsWidget):
    """At least `lines` high, so that the plot stays put while its legend changes."""

    def __init__(self, lines: int) -> None:
        super().__init__()
        self.lines = lines
        self.needed_height = 0.0
        self._theme = Theme()
        self._content: Any = None
        self._pieces: list[tuple[QRectF, str, QFont, str, Mark | None]] = []

    def write(
        self, title: str, note: str, marks: Sequence[Mark], theme: Theme, width: float, roomy: bool
    ) -> None:
        entries = list({mark.label: mark for mark in reversed(marks) if mark.label}.values())[::-1]
        looks = [
            (type(mark), mark.label, *(getattr(mark, name, None) for name in _LOOKS)) for mark in entries
        ]
        if self._content == (content := (title, note, looks, theme, width, roomy)):
            return
        self._content, self._theme, self._pieces = content, theme, []
        small, height = theme.font(0.88), round(15 * theme.scale)
        pieces: list[tuple[str, QFont, str, Mark | None]] = [(title, theme.font(bold=True), "ink", None)]
        pieces += [(note, small, "muted", None), *((mark.label, small, "muted", mark) for mark in entries)]
        left, line, gap = 0.0, 0, 9 * theme.scale
        legend = sum(
            QFontMetricsF(small).horizontalAdvance(mark.label) + 21 * theme.scale + gap for mark in entries
        )
        own_line = self.lines > 1 and legend - gap <= width
        for text, font, colour, mark in pieces:
            if not text:
                continue
            metrics, indent = QFontMetricsF(font), 0 if mark is None else 20 * theme.scale
            needed = indent + metrics.horizontalAdvance(text) + 1
            starts_legend = mark is entries[0] if entries else False
            if left and (left + needed > width or (starts_legend and own_line)):
                # A note is cut short before it costs a small plot a line.
                left, line = (left, line) if mark is None and not roomy else (0, line + 1)
            text = metrics.elidedText(
                " ".join(text.split()), Qt.TextElideMode.ElideRight, width - left - indent
            )
            self._pieces.append(
                (QRectF(left + indent, line * height, needed, height), text, font, colour, mark)
            )
            left += needed + gap
        self.needed_height = max(self.lines, line + 1 if self._pieces else 0) * height + 4
        self.resize(width, self.needed_height - 4)  # clear of the marks, or each would repaint with them
        self.update()

    def paint(self, painter: QPainter, *_: Any) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        canvas = Canvas(painter, self._theme, _NOWHERE)
        for box, text, font, colour, mark in self._pieces:
            if mark is not None:
                mark.swatch(canvas, QPointF(box.left() - 11 * self._theme.scale, box.center().y()))
            painter.setFont(font)
            painter.setPen(self._theme.colour(colour))
            painter.drawText(box, Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextDontClip, text)
