"""Lists whose entries paint themselves: a small scatter plot for a pair, and a line for a column."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np
from PySide6.QtCore import QAbstractListModel, QRectF, QSize, Qt
from PySide6.QtGui import QKeyEvent, QPainter, QResizeEvent
from PySide6.QtWidgets import QFrame, QListView, QStyle, QStyledItemDelegate

from ransac_explorer.core.arrays import Floats, Ints
from ransac_explorer.gui.fit.projections import bulk
from ransac_explorer.gui.panels.row_model import Index
from ransac_explorer.gui.panels.widgets import tip
from ransac_explorer.gui.plots.axes import framing
from ransac_explorer.gui.plots.canvas import Canvas, Viewport
from ransac_explorer.gui.plots.points import Points
from ransac_explorer.gui.theme import series, themes
from ransac_explorer.tables.overview import Pair
from ransac_explorer.tables.table import Column

_LEFT, _RIGHT, _MIDDLE = (
    Qt.AlignmentFlag.AlignLeft,
    Qt.AlignmentFlag.AlignRight,
    Qt.AlignmentFlag.AlignHCenter,
)
_LINE, _HISTOGRAM_WIDTH = 15, 66  # pixels
_PLAIN_WIDTH = 180  # pixels: the dots of a wider tile grow with it
_JITTER = 0.3  # of the gap between two categories, each way


class Tile(Protocol):
    @property
    def text(self) -> str:
        """For the tooltip and for a screen reader."""

    def paint(self, painter: QPainter, area: QRectF) -> None: ...


@dataclass(frozen=True, eq=False)
class PairTile:
    pair: Pair
    marks: Sequence[Points]
    limits: tuple[float, float, float, float]

    @classmethod
    def of(cls, pair: Pair, rows: Ints, groups: Floats | None) -> "PairTile":
        """`groups` holds the place of each row's group, which gives its colour."""
        x, y = pair.x.values[rows], pair.y.values[rows]
        if pair.x.kind == "text":
            x = x + np.random.default_rng(0).uniform(-_JITTER, _JITTER, len(x))
        size, opacity = (4.5, 0.9) if len(x) <= 60 else (3, 0.7) if len(x) <= 500 else (2, 0.5)
        looks = np.zeros(len(x)) if groups is None else groups % 10
        marks = [
            Points(
                x[looks == look],
                y[looks == look],
                "inlier" if groups is None else series(int(look)),
                size=size,
                opacity=opacity,
                edge=True,
            )
            for look in np.unique(looks[~np.isnan(looks)])
        ]
        return cls(pair, marks, (*_frame(x), *_frame(y)))

    @property
    def text(self) -> str:
        return f"{self.pair.y.name} against {self.pair.x.name}: strength {self.pair.strength:.2f}"

    def paint(self, painter: QPainter, area: QRectF) -> None:
        line, strength = _LINE * themes.current.scale, f"{self.pair.strength:.2f}"
        top, bottom = (QRectF(area.left(), y, area.width(), line) for y in (area.top(), area.bottom() - line))
        taken = _write(painter, top, strength, "muted", _RIGHT)
        _write(painter, top.adjusted(0, 0, -taken - 5, 0), f"↑ {self.pair.y.name}", "ink")
        _write(painter, bottom, f"→ {self.pair.x.name}", "ink", _MIDDLE)
        inner = area.adjusted(0, line + 1, 0, -line - 1)
        painter.translate(inner.topLeft())
        canvas = Canvas(painter, themes.current, Viewport(*self.limits, inner.width(), inner.height()))
        growth = min(max(inner.width() / _PLAIN_WIDTH, 1) ** 0.5, 2)
        for mark in self.marks:
            replace(mark, size=mark.size * growth).paint(canvas)


def _frame(values: Floats) -> tuple[float, float]:
    known = values[~np.isnan(values)]
    return framing(known, known[bulk(known)], 1.5)[0]


@dataclass(frozen=True, eq=False)
class ColumnTile:
    """`role` says what the column is used as, and `remark` why it is left out or else what it holds."""

    column: Column
    counts: Ints
    role: str
    remark: str

    @property
    def text(self) -> str:
        return ". ".join(filter(None, (self.column.name, self.role, self._missing, self.remark)))

    @property
    def _missing(self) -> str:
        return f"{self.column.missing:,} missing" if self.column.missing else ""

    def paint(self, painter: QPainter, area: QRectF) -> None:
        width, half = _HISTOGRAM_WIDTH * themes.current.scale, area.height() / 2
        for place, count in enumerate(self.counts.tolist()):
            step = width / len(self.counts)
            height = max(count / self.counts.max() * area.height(), 1) if count else 0
            bar = QRectF(area.left() + place * step, area.bottom() - height, max(step - 1, 1), height)
            is_level = self.role == "group" and self.column.kind == "text"  # these bars are the plots' legend
            painter.fillRect(bar, themes.current.colour(series(place) if is_level else "inlier"))
        top = QRectF(area.left() + width + 8, area.top(), area.width() - width - 8, half)
        taken = _write(painter, top, self._missing, "outlier-text", _RIGHT)
        taken += _write(painter, top.adjusted(0, 0, -taken - 6 * bool(taken), 0), self.role, "accent", _RIGHT)
        _write(painter, top.adjusted(0, 0, -taken - 12, 0), self.column.name, "ink", bold=True)
        _write(painter, top.translated(0, half), self.remark, "muted")


def _write(
    painter: QPainter,
    area: QRectF,
    text: str,
    colour: str,
    side: Qt.AlignmentFlag = _LEFT,
    bold: bool = False,
) -> float:
    """Returns the width that it took."""
    theme = themes.current
    text, font = theme.fitted(" ".join(text.split()), theme.font(0.92, bold), area.width())
    painter.setFont(font)
    painter.setPen(theme.colour(colour))
    painter.drawText(area, side | Qt.AlignmentFlag.AlignVCenter, text)
    return painter.fontMetrics().horizontalAdvance(text)


class _Tiles(QAbstractListModel):
    tiles: Sequence[Any] = ()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.tiles)

    def data(self, index: Index, role: int = 0) -> Any:
        text = self.tiles[index.row()].text
        return {
            Qt.ItemDataRole.ToolTipRole.value: tip(text),
            Qt.ItemDataRole.AccessibleTextRole.value: text,
        }.get(role)


class _Painter(QStyledItemDelegate):
    def sizeHint(self, option: Any, index: Index) -> QSize:
        return self.parent().gridSize()  # type: ignore[union-attr]

    def paint(self, painter: Any, option: Any, index: Index) -> None:
        view, theme, state = self.parent(), themes.current, QStyle.StateFlag
        assert isinstance(view, TileList)
        active = option.state & (state.State_MouseOver | state.State_HasFocus)
        area = (
            QRectF(option.rect).adjusted(2.5, 2.5, -2.5, -2.5)
            if view.in_grid
            else QRectF(option.rect).adjusted(0.5, 0.5, -0.5, -0.5)
        )
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(theme.colour("accent" if active else "border" if view.in_grid else "paper"))
        painter.setBrush(theme.colour("selected-row" if option.state & state.State_Selected else "paper"))
        painter.drawRoundedRect(area, 5, 5)
        view.tiles[index.row()].paint(painter, area.adjusted(5, 3, -5, -3))
        painter.restore()


class TileList(QListView):
    """Tiles of about `width` × `height` pixels, in a grid; with no `width`, one to a line."""

    def __init__(self, name: str, height: int, width: int = 0) -> None:
        super().__init__()
        self._width, self._height, self.in_grid = width, height, bool(width)
        self._model = _Tiles(self)
        self.setModel(self._model)
        self.setItemDelegate(_Painter(self))
        self.setAccessibleName(name)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setMouseTracking(True)
        self.setUniformItemSizes(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setFlow(QListView.Flow.LeftToRight)
        self.setWrapping(True)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        themes.changed.connect(self._size_tiles)

    @property
    def tiles(self) -> Sequence[Any]:
        return self._model.tiles

    def show_tiles(self, tiles: Sequence[Tile]) -> None:
        """As many tiles as before leave the list where it was, with the same ones chosen."""
        if is_other := len(tiles) != len(self.tiles):
            self._model.beginResetModel()
        self._model.tiles = tiles
        if is_other:
            self._model.endResetModel()
        self._size_tiles()
        self.viewport().update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.currentIndex().isValid():
            self.clicked.emit(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._size_tiles()
        super().resizeEvent(event)

    def _size_tiles(self) -> None:
        scale, room = themes.current.scale, self.width() - self.verticalScrollBar().sizeHint().width() - 2
        width, height = max(room, 1), self._height * scale
        if self.in_grid:
            # A few tiles grow to fill the list, but not beyond it.
            side = max(math.ceil(len(self.tiles) ** 0.5), 2)
            across = min(max(int(room / (self._width * scale)), 1), side)
            width, lines = max(room // across, 1), max(math.ceil(len(self.tiles) / across), 1)
            height = max(min(self._height * width / self._width, (self.height() - 2) // lines), height)
        self.setGridSize(QSize(width, round(height)))
