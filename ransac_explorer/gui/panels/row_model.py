"""A page of rows as Qt's views read and paint it."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QFontMetrics
from PySide6.QtWidgets import (
    QStyle,
    QStyledItemDelegate,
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
        if role not in (_DISPLAY, _TOOLTIP, _ALIGN, _INK):
            return None
        item, at = self.page.columns[index.column()], self.page.order[index.row()]
        if role == _DISPLAY:
            return item.cell(at)
        if role == _TOOLTIP:
            return tip(item.cell(at)[:1000]) if item.levels else None
        if role == _ALIGN:
            return _alignment(item)
        if self.outdated:
            return themes.current.colour("muted")
        is_tinted = item.colours and not self.chosen[at]
        return themes.current.text_colour(item.colours[int(item.values[at])] if is_tinted else "ink")


_DISPLAY, _TOOLTIP, _ALIGN, _INK = (
    getattr(Qt.ItemDataRole, f"{name}Role").value
    for name in ("Display", "ToolTip", "TextAlignment", "Foreground")
)


def _alignment(item: TableColumn) -> int:
    side = Qt.AlignmentFlag.AlignLeft if item.levels else Qt.AlignmentFlag.AlignRight
    return int(side | Qt.AlignmentFlag.AlignVCenter)


def column_width(item: TableColumn, cells: Iterable[str]) -> int:
    """Only words and headings are ever cut short, and their tooltips have the rest."""
    advance, most = (
        QFontMetrics(themes.current.font()).horizontalAdvance,
        _WIDEST_WORDS * themes.current.scale,
    )
    widest = max(map(advance, cells), default=0)
    return (
        round(max(min(advance(item.title) + 8, most), min(widest, most) if item.levels else widest))
        + CELL_PADDING
    )


class Cells(QStyledItemDelegate):
    """Paints the document's selection, because Qt's own cannot hold a lasso of a million scattered rows."""

    def paint(self, painter: Any, option: Any, index: Index) -> None:
        model = index.model()
        assert isinstance(model, PageModel)
        is_chosen = model.chosen[model.page.order[index.row()]]
        # Opaque either way, since the view has already painted its own highlight here.
        painter.fillRect(option.rect, themes.current.colour("selected-row" if is_chosen else "paper"))
        option.state &= ~QStyle.StateFlag.State_Selected
        super().paint(painter, option, index)
