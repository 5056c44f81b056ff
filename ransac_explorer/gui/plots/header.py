"""A plot's title, note and legend, flowed into lines above it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFont, QFontMetricsF, QPainter

from ransac_explorer.gui.plots.canvas import Canvas, Mark, Viewport
from ransac_explorer.gui.theme import Theme

_LOOKS = ("label", "colour", "colours", "size", "symbol", "hollow", "style", "width", "opacity")
_NOWHERE = Viewport(0, 1, 0, 1, 1, 1)
_LINE, _SWATCH, _GAP = 15, 20, 9


@dataclass(frozen=True)
class Words:
    """A `hint` is shown only where there is no note and it takes nothing else's room."""

    title: str = ""
    note: str = ""
    hint: str = ""


class Header(pg.GraphicsWidget):
    """At least `lines` high, so that the plot stays put while its legend changes."""

    def __init__(self, lines: int) -> None:
        super().__init__()
        self.lines = lines
        self.needed_height = 0.0
        self.cut: list[str] = []  # the whole of each text that is cut short
        self._theme = Theme()
        self._content: Any = None
        self._pieces: list[tuple[QRectF, str, QFont, str, Mark | None]] = []

    def write(self, words: Words, marks: Sequence[Mark], theme: Theme, width: float, roomy: bool) -> None:
        """A long note gets a line of its own in a `roomy` plot, and is cut short in any other."""
        entries = list({mark.label: mark for mark in reversed(marks) if mark.label}.values())[::-1]
        looks = [(type(mark), *(getattr(mark, name, None) for name in _LOOKS)) for mark in entries]
        if self._content == (content := (words, looks, theme, width, roomy)):
            return
        self._content, self._theme, self._pieces, self.cut = content, theme, [], []
        small, height = theme.font(0.88), round(_LINE * theme.scale)
        swatch, gap = _SWATCH * theme.scale, _GAP * theme.scale
        advance = QFontMetricsF(small).horizontalAdvance
        left, line = 0.0, 0

        def put(text: str, font: QFont, colour: str, mark: Mark | None = None, wraps: bool = True) -> None:
            nonlocal left, line
            metrics, indent = QFontMetricsF(font), 0 if mark is None else swatch
            needed = indent + metrics.horizontalAdvance(text) + 1
            if wraps and left and left + needed > width:
                left, line = 0, line + 1
            whole = " ".join(text.split())
            text, font = theme.fitted(whole, font, width - left - indent)
            if text != whole:
                self.cut.append(whole)
            self._pieces.append(
                (QRectF(left + indent, line * height, needed, height), text, font, colour, mark)
            )
            left += needed + gap

        legend = sum(swatch + advance(mark.label) + 1 + gap for mark in entries) - gap
        own_line = self.lines > 1 and legend <= width
        if words.title:
            put(words.title, theme.font(bold=True), "ink")
        if words.note:
            put(words.note, small, "muted", wraps=roomy)
        elif words.hint and own_line and left + advance(words.hint) < width:
            put(words.hint, small, "muted")
        if entries and own_line and left:
            left, line = 0, line + 1
        for mark in entries:
            put(mark.label, small, "muted", mark)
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
