"""The two tables of the import preview: the file's own lines, and the cells as they were read."""

from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt

from ransac_explorer.gui.importing.loading import Loaded
from ransac_explorer.gui.panels.widgets import tip
from ransac_explorer.gui.texts import shortened
from ransac_explorer.gui.theme import themes
from ransac_explorer.tables.table import Column, Table

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
_ROOT = QModelIndex()
_MIDDLE = Qt.AlignmentFlag.AlignVCenter
_LONGEST_NAME = 24


class LinesModel(QAbstractTableModel):
    """The first lines, each with the part that it plays."""

    def __init__(self, loaded: Loaded) -> None:
        super().__init__()
        self._lines, table = loaded.lines, loaded.table
        self._parts = dict.fromkeys(table.lines[: len(self._lines)].tolist(), "data") if table else {}
        if table is not None and (found := table.reading.found).across:
            last = min(found.last_line or 0, len(self._lines))
            self._parts = dict.fromkeys(range(found.first_line or 1, last + 1), "series")
        elif table is not None:
            self._parts |= dict.fromkeys(table.reading.unit_lines, "heading")
            self._parts[table.reading.found.header_line or 0] = "names"
        self._is_read = table is not None

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self._lines)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 2

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        return str(section + 1) if role == Role.DisplayRole else None

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        text, part = self._lines[index.row()], self._parts.get(index.row() + 1, "")
        if role == Role.DisplayRole:
            left_out = "left out" if self._is_read and text.strip() else ""
            return text.replace("\t", " → ") if index.column() else part or left_out
        if role == Role.ForegroundRole:
            is_used = index.column() and (part or not self._is_read)
            return themes.current.colour("accent" if part == "names" else "ink" if is_used else "muted")
        return None


class CellsModel(QAbstractTableModel):
    """Values as they were understood, so that a misreading shows; other text as the file had it."""

    def __init__(self, table: Table) -> None:
        super().__init__()
        self._table = table

    def rowCount(self, parent: Index = _ROOT) -> int:
        return self._table.n_rows

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self._table.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Vertical:
            return str(self._table.lines[section]) if role == Role.DisplayRole else None
        column = self._table.columns[section]
        if role == Role.DisplayRole:
            return f"{shortened(column.name, _LONGEST_NAME)}\n{_kind(column)}"
        if role == Role.ToolTipRole:
            return tip(f"{column.name}\n{_kind(column)}; {column.missing:,} rows without a value")
        return _alignment(column) if role == Role.TextAlignmentRole else None

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        column, row = self._table.columns[index.column()], index.row()
        is_absent = column.parsed is not None and bool(np.isnan(column.parsed[row]))
        if role == Role.DisplayRole:
            if column.parsed is None or is_absent or column.ambiguity:
                return column.text(row)[:200]
            return column.show(column.parsed[row]).replace("T", " ")
        if role == Role.BackgroundRole and (is_absent or column.ambiguity):
            is_stray = is_absent and column.is_stray(row)
            return themes.current.colour("problem" if is_stray else "window" if is_absent else "note")
        return _alignment(column) if role == Role.TextAlignmentRole else None


def _kind(column: Column) -> str:
    kind = "time of day" if column.clock else column.kind
    return f"{kind}, ambiguous" if column.ambiguity else f"{kind}, {column.unit}" if column.unit else kind


def _alignment(column: Column) -> Qt.AlignmentFlag:
    return _MIDDLE | (Qt.AlignmentFlag.AlignRight if column.kind == "number" else Qt.AlignmentFlag.AlignLeft)
