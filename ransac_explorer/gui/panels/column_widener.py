"""Keeps a table's numbers from being cut short, since part of one reads as another."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QTableView

from ransac_explorer.gui.theme import themes

CELL_PADDING = 18
_RIGHT = Qt.AlignmentFlag.AlignRight.value


class ColumnWidener(QTimer):
    """Widens right-aligned columns for the cells in sight, as measuring every row would take too long."""

    def __init__(self, view: QTableView) -> None:
        super().__init__(view, singleShot=True, interval=0)
        self._view = view
        self.timeout.connect(self.widen)
        for bar in (view.verticalScrollBar(), view.horizontalScrollBar()):
            bar.valueChanged.connect(self._widen_soon)
            bar.rangeChanged.connect(self._widen_soon)
        themes.changed.connect(self._widen_soon)

    def widen(self) -> None:
        view, model = self._view, self._view.model()
        if model is None or (top := view.rowAt(0)) < 0:
            return
        area, advance = view.viewport().rect(), view.fontMetrics().horizontalAdvance
        rows = range(top, min(top + area.height() // view.rowHeight(top) + 2, model.rowCount()))
        for column in range(max(view.columnAt(0), 0), model.columnCount()):
            if view.columnViewportPosition(column) > area.right():
                break
            if int(model.data(model.index(top, column), Qt.ItemDataRole.TextAlignmentRole) or 0) & _RIGHT:
                cells = (model.data(model.index(row, column), Qt.ItemDataRole.DisplayRole) for row in rows)
                widest = max(advance(line) for cell in cells for line in cell.split("\n"))
                if (needed := widest + CELL_PADDING) > view.columnWidth(column):
                    view.setColumnWidth(column, needed)

    def _widen_soon(self) -> None:
        self.start()
