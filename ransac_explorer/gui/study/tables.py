"""A study's tables, one at a time."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableView, QWidget

from ransac_explorer.gui.panels.widgets import Button, Choice, column, row
from ransac_explorer.gui.theme import themes
from ransac_explorer.study.charts import Table

Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
_EMPTY = Table("", (), ())
_PADDING = 16


class _Model(QAbstractTableModel):
    table = _EMPTY

    def show(self, table: Table) -> None:
        if table.rows and (table.header, len(table.rows)) == (self.table.header, len(self.table.rows)):
            self.table = table  # with no reset, which would scroll back to the top
            self.dataChanged.emit(self.index(0, 0), self.index(self.rowCount() - 1, self.columnCount() - 1))
        else:
            self.beginResetModel()
            self.table = table
            self.endResetModel()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self.table.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.table.header)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.DisplayRole:
            return self.table.rows[index.row()][index.column()]
        if role == Qt.ItemDataRole.TextAlignmentRole:
            return Qt.AlignmentFlag.AlignCenter
        if role == Qt.ItemDataRole.FontRole and (index.row(), index.column()) in self.table.best:
            return themes.current.font(bold=True)
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        named = orientation == Qt.Orientation.Horizontal and role == Qt.ItemDataRole.DisplayRole
        return self.table.header[section] if named else None


class Tables(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._tables: list[Table] = []
        self.model = _Model(self)
        self.choice = Choice(hint="Which table to show. The lowest error of each row is bold.", letters=44)
        self.copy = Button("Copy", hint="Copy this table, to paste in a spreadsheet.", kind="link")
        self.view = QTableView(showGrid=False, wordWrap=False)
        self.view.setModel(self.model)
        self.view.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        self.view.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.view.setTabKeyNavigation(False)
        self.view.verticalHeader().hide()
        self.view.verticalHeader().setMinimumSectionSize(1)
        self.view.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.setLayout(column(row(self.choice, None, self.copy), self.view, spacing=3))
        self.choice.chosen.connect(self._show_chosen)
        self.copy.clicked.connect(self._copy)

    def show_tables(self, tables: list[Table]) -> None:
        self._tables = tables
        self.choice.offer({table.title: table.title for table in tables})
        self._show_chosen()

    def _show_chosen(self) -> None:
        table = self._tables[self.choice.currentIndex()] if self._tables else _EMPTY
        self.model.show(table)
        self.view.verticalHeader().setDefaultSectionSize(round(17 * themes.current.scale))
        # By the longest text, since asking Qt to measure every cell would stall each redraw.
        measure = self.fontMetrics().horizontalAdvance
        columns = list(zip(table.header, *table.rows, strict=True))
        widths = [1.12 * measure(max(cells, key=len)) + _PADDING for cells in columns]
        spare = max(0, self.view.viewport().width() - sum(widths)) / max(len(widths), 1)
        for index, width in enumerate(widths):
            self.view.setColumnWidth(index, int(width + min(spare, 60)))

    def _copy(self) -> None:
        table = self.model.table
        QGuiApplication.clipboard().setText(
            "\n".join("\t".join(cells) for cells in (table.header, *table.rows))
        )

    def resizeEvent(self, event: Any) -> None:
        self._show_chosen()
