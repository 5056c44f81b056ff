"""A page of rows as Qt's views read and paint it."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QSignalBlocker, Qt
from PySide6.QtGui import QFontMetrics
from PySide6.QtWidgets import (
    QAbstractItemView,
    QHeaderView,
    QStyle,
    QStyledItemDelegate,
    QTableView,
    QWidget,
)

from ransac_explorer.gui.panels.column_widener import CELL_PADDING
from ransac_explorer.gui.panels.row_pages import Page, TableColumn
from ransac_explorer.gui.panels.widgets import tip
from ransac_explorer.gui.theme import themes

_WIDEST_WORDS = 240
Index = QModelIndex | QPersistentModelIndex


class PageModel(QAbstractTableModel):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.page = Page()
        self.chosen = np.zeros(0, bool)
        self.outdated = False

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.page.order)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.page.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation == Qt.Orientation.Horizontal and section < len(self.page.columns):
            item = self.page.columns[section]
            return {_DISPLAY: item.title, _TOOLTIP: tip(item.title), _ALIGN: _alignment(item)}.get(role)
        return None

    def data(self, index: Index, role: int = 0) -> Any:
        if role not in (_DISPLAY, _TOOLTIP, _ALIGN, _INK, _SWATCH):
            return None
        item, at = self.page.columns[index.column()], self.page.order[index.row()]
        if role == _DISPLAY:
            return item.cell(at)
        if role == _TOOLTIP:
            return tip(item.cell(at)[:1000]) if item.holds_words else None
        if role == _ALIGN:
            return _alignment(item)
        if role == _SWATCH:
            return themes.current.colour(item.swatches[at]) if item.swatches else None
        if self.outdated:
            return themes.current.colour("muted")
        if at in item.marked:
            return themes.current.text_colour("outlier")
        is_tinted = item.colours and not self.chosen[at]
        return themes.current.text_colour(item.colours[int(item.values[at])] if is_tinted else "ink")


_DISPLAY, _TOOLTIP, _ALIGN, _INK, _SWATCH = (
    getattr(Qt.ItemDataRole, f"{name}Role").value
    for name in ("Display", "ToolTip", "TextAlignment", "Foreground", "Decoration")
)


def _alignment(item: TableColumn) -> int:
    side = Qt.AlignmentFlag.AlignLeft if item.holds_words else Qt.AlignmentFlag.AlignRight
    return int(side | Qt.AlignmentFlag.AlignVCenter)


def _width(item: TableColumn, cells: Iterable[str]) -> int:
    """Only words and headings are ever cut short, and their tooltips have the rest."""
    advance = QFontMetrics(themes.current.font()).horizontalAdvance
    most = _WIDEST_WORDS * themes.current.scale
    widest = max((advance(line) for cell in cells for line in cell.split("\n")), default=0)
    heading = min(advance(item.title) + 8, most)
    content = min(widest, most) if item.holds_words else widest
    return round(max(heading, content)) + CELL_PADDING * (2 if item.swatches else 1)


def size_columns(view: QTableView, page: Page) -> None:
    """By rows from all over the table, so that few columns have to widen later."""
    sample = np.linspace(0, len(page.ids) - 1, min(len(page.ids), 12)).astype(np.intp)
    for place, item in enumerate(page.columns):
        view.setColumnWidth(place, _width(item, [*item.levels[:50], *map(item.cell, sample)]))


def page_view(model: PageModel) -> QTableView:
    """A table of whole rows, whose headings sort it."""
    view = QTableView(showGrid=False, wordWrap=False)
    view.setTabKeyNavigation(False)
    view.setModel(model)
    view.setItemDelegate(_Cells(view))
    view.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
    view.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
    view.verticalHeader().hide()
    view.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
    header = view.horizontalHeader()
    header.setHighlightSections(False)  # which would ask about every selected row
    header.setSortIndicatorShown(True)
    header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
    return view


def size_rows(view: QTableView, n_lines: int = 1) -> None:
    view.verticalHeader().setDefaultSectionSize(QFontMetrics(themes.current.font()).height() * n_lines + 6)


def show_sorting(view: QTableView, page: Page, title: str, falling: bool) -> None:
    titles = [item.title for item in page.columns]
    order = Qt.SortOrder.DescendingOrder if falling else Qt.SortOrder.AscendingOrder
    with QSignalBlocker(header := view.horizontalHeader()):
        header.setSortIndicator(titles.index(title) if title in titles else -1, order)


class _Cells(QStyledItemDelegate):
    """Paints the document's selection, because Qt's own cannot hold a lasso of a million scattered rows."""

    def paint(self, painter: Any, option: Any, index: Index) -> None:
        model = index.model()
        assert isinstance(model, PageModel)
        at = model.page.order[index.row()]
        is_marked = at in model.page.columns[index.column()].marked and not model.outdated
        # Opaque either way, since the view has already painted its own highlight here.
        painter.fillRect(
            option.rect,
            themes.current.colour(
                "problem" if is_marked else "selected-row" if model.chosen[at] else "paper"
            ),
        )
        option.state &= ~QStyle.StateFlag.State_Selected
        super().paint(painter, option, index)
