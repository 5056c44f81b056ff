"""A drop-down list in which any number of columns are ticked as inputs."""

from collections.abc import Sequence

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QFrame, QHeaderView, QTreeWidget, QTreeWidgetItem

from ransac_explorer.gui.panels.widgets import Button, Choice, card, column, label, row, tip
from ransac_explorer.gui.theme import themes
from ransac_explorer.tables.selection import Selection
from ransac_explorer.tables.table import Column

NAME, LOG, ONLY = range(3)
_TICKED, _CLEAR = Qt.CheckState.Checked, Qt.CheckState.Unchecked
_MOST_ROWS = 14


class _List(QTreeWidget):
    """A click anywhere on a cell works its box, and not only a click on the box itself."""

    toggled = Signal(object, int)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        index = self.indexAt(event.position().toPoint())
        if index.isValid():
            self.setCurrentIndex(index)
            self.toggled.emit(self.currentItem(), index.column())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.toggled.emit(self.currentItem(), ONLY)
        elif event.key() in (Qt.Key.Key_Space, Qt.Key.Key_L):
            self.toggled.emit(self.currentItem(), NAME if event.key() == Qt.Key.Key_Space else LOG)
        else:
            super().keyPressEvent(event)


class InputsList(Choice):
    """Emits the names ticked, and the names among them on a log scale."""

    picked = Signal(object, object)
    all_wanted = Signal()

    def __init__(self) -> None:
        super().__init__(letters=4)
        self.setAccessibleName("Inputs")
        self._columns: Sequence[Column] = ()
        self._selection = Selection("", ())
        self.list = _List(columnCount=3)
        self.list.setHeaderHidden(True)
        self.list.setRootIsDecorated(False)
        self.list.setUniformRowHeights(True)
        self.list.setFrameShape(QFrame.Shape.NoFrame)
        self.list.setSelectionMode(QTreeWidget.SelectionMode.NoSelection)
        header = self.list.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(NAME, QHeaderView.ResizeMode.Stretch)
        self.everything = Button("All usable", hint="Every column but labels and counters.", kind="link")
        self.popup = QFrame(self, Qt.WindowType.Popup)
        footer = row(self.everything, None, label("Space ticks · L log · Enter only", "muted"))
        self.popup.setLayout(column(card(self.list, footer, spacing=3, margin=5)))
        self.list.setStyleSheet("QTreeView::item { padding: 3px 2px; }")
        self.popup.setAttribute(Qt.WidgetAttribute.WA_NoMouseReplay)
        self.list.toggled.connect(self._toggle)
        self.everything.clicked.connect(self.all_wanted)

    def show_selection(self, columns: Sequence[Column], selection: Selection) -> None:
        self._columns, self._selection = columns, selection
        names = selection.inputs
        self.offer({"": names[0] if len(names) == 1 else f"{len(names)} columns"})
        self.setToolTip(tip("The columns to predict from: " + ", ".join(names)[:1000]))
        if self.popup.isVisible():
            self._fill()

    def showPopup(self) -> None:
        self._fill()
        self.list.setCurrentIndex(self.list.model().index(0, 0))
        widest = max((self.fontMetrics().horizontalAdvance(c.name) for c in self._columns), default=0)
        self.list.setFixedHeight(self.list.sizeHintForRow(0) * min(len(self._columns), _MOST_ROWS) + 4)
        self.popup.setFixedWidth(min(max(widest + 170, 290), 620))
        self.popup.adjustSize()
        self.popup.move(self.mapToGlobal(QPoint(0, self.height())))
        self.popup.show()
        self.list.setFocus()

    def _fill(self) -> None:
        # Items are reused, so that the list keeps its place while it is ticked.
        while self.list.topLevelItemCount() > len(self._columns):
            self.list.takeTopLevelItem(0)
        for index, entry in enumerate(self._columns):
            item = self.list.topLevelItem(index) or QTreeWidgetItem(self.list)
            item.setFlags(Qt.ItemFlag.ItemIsEnabled)
            item.setText(NAME, entry.name)
            item.setToolTip(NAME, tip(f"{entry.name} ({entry.kind})"))
            item.setCheckState(NAME, _TICKED if entry.name in self._selection.inputs else _CLEAR)
            logged = _TICKED if entry.name in self._selection.log else _CLEAR
            item.setData(LOG, Qt.ItemDataRole.CheckStateRole, logged if entry.kind == "number" else None)
            item.setText(LOG, "log" if entry.kind == "number" else entry.kind)
            item.setForeground(LOG, themes.current.colour("muted"))
            item.setText(ONLY, "only")
            item.setForeground(ONLY, themes.current.colour("accent"))

    def _toggle(self, item: QTreeWidgetItem, part: int) -> None:
        name, inputs, log = item.text(NAME), set(self._selection.inputs), set(self._selection.log)
        if part == ONLY:
            self.popup.hide()
            inputs = {name}
        elif part == LOG and self._columns[self.list.indexOfTopLevelItem(item)].kind == "number":
            inputs, log = inputs | {name}, log ^ {name}
        else:
            inputs ^= {name}
        names = tuple(entry.name for entry in self._columns if entry.name in inputs)
        self.picked.emit(names, tuple(name for name in names if name in log))
