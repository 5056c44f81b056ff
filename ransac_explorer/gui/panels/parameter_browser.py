"""A sortable table of many fits' parameters, and a plot of one parameter across them."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QModelIndex, QObject, QSize, Qt, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QAbstractItemView, QWidget

from ransac_explorer.gui.panels.column_widener import ColumnWidener
from ransac_explorer.gui.panels.parameter_pages import (
    NOISE,
    FitLine,
    most_telling,
    parameter_picture,
    term_names,
)
from ransac_explorer.gui.panels.row_model import PageModel, page_view, show_sorting, size_columns, size_rows
from ransac_explorer.gui.panels.row_pages import Page, arranged
from ransac_explorer.gui.panels.widgets import Choice
from ransac_explorer.gui.plots.plot import Plot
from ransac_explorer.gui.theme import themes


class ParameterBrowser(QObject):
    """Its owner lays out the `table`, the `plot` and the `choice` of parameter."""

    picked = Signal(object)  # a `FitLine`, by a click in either
    reordered = Signal()

    def __init__(self, parent: QWidget, narrow: bool = False) -> None:
        super().__init__(parent)
        self._narrow = narrow
        self.lines: Sequence[FitLine] = ()
        self._chosen: FitLine | None = None
        self._sorting, self._wanted = ("", False), ""
        self._is_asked = False  # whether the user chose the parameter that is plotted
        self.model = PageModel(parent)
        self.table, self.plot = page_view(self.model), Plot("Parameter", header_lines=1)
        self.choice = Choice(hint="The parameter to plot", letters=7)
        self.table.setAccessibleName("Parameters")
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        self.table.setIconSize(QSize(9, 9))
        self._widener = ColumnWidener(self.table)
        self.table.horizontalHeader().sortIndicatorChanged.connect(self._sort)
        self.table.clicked.connect(self._pick)
        self.table.selectionModel().currentRowChanged.connect(self._follow_keys)
        self.choice.chosen.connect(self._plot_parameter)
        self.plot.clicked.connect(self._pick_in_plot)
        themes.changed.connect(self._rescale)
        self._rescale()

    @property
    def in_order(self) -> list[FitLine]:
        return [self.lines[place] for place in self.model.page.order.tolist()]

    def show(self, lines: Sequence[FitLine], page: Page) -> None:
        """`page` is the `parameter_page` of the lines, which a worker thread can make."""
        retitled = [item.title for item in page.columns] != [item.title for item in self.model.page.columns]
        self.lines, self._chosen = lines, None
        self.choice.offer({name: name for name in (*term_names(lines), NOISE)})
        if self._wanted not in (*term_names(lines), NOISE) or (retitled and not self._is_asked):
            self._wanted, self._is_asked = most_telling(lines), False
        self.choice.show_value(self._wanted)
        self._arrange(page)
        if retitled:
            self._rescale()
        self._widener.widen()

    def mark(self, line: FitLine | None) -> None:
        self._chosen = line
        self.model.chosen = np.array([item is line for item in self.lines], bool)
        if len(places := np.flatnonzero(self.model.chosen[self.model.page.order])):
            self.table.scrollTo(self.model.index(int(places[0]), max(self.table.columnAt(0), 0)))
        self.table.viewport().update()
        self._draw()

    def _arrange(self, page: Page) -> None:
        position = self.table.verticalScrollBar().value()
        self.model.beginResetModel()
        self.model.page = arranged(page, np.ones(len(page.ids), bool), "", self._sorting)
        self.model.chosen = np.array([item is self._chosen for item in self.lines], bool)
        self.model.endResetModel()
        self.table.doItemsLayout()
        self.table.verticalScrollBar().setValue(position)
        show_sorting(self.table, page, *self._sorting)
        self._draw()

    def _draw(self) -> None:
        self.plot.show_picture(parameter_picture(self.in_order, self.choice.value or NOISE, self._chosen))

    def _sort(self, place: int, order: Qt.SortOrder) -> None:
        if 0 <= place < len(self.model.page.columns):
            title = self.model.page.columns[place].title
            self._sorting = title, order == Qt.SortOrder.DescendingOrder
            self.choice.show_value(title)
            self._wanted, self._is_asked = self.choice.value, True
            self.table.scrollToTop()
            self._arrange(self.model.page)
            self.reordered.emit()

    def _plot_parameter(self, name: str) -> None:
        self._wanted, self._is_asked = name, True
        self._draw()

    def _pick(self, index: QModelIndex) -> None:
        self.picked.emit(self.lines[self.model.page.order[index.row()]])

    def _follow_keys(self, index: QModelIndex, before: QModelIndex) -> None:
        """Neither a click, which is answered on release, nor the focus arriving."""
        if index.isValid() and before.isValid() and not QGuiApplication.mouseButtons():
            self._pick(index)

    def _pick_in_plot(self, x: float, y: float) -> None:
        if 0 <= round(x) < len(self.lines):
            self.picked.emit(self.in_order[round(x)])

    def _rescale(self) -> None:
        size_rows(self.table, 1 + (self._narrow and bool(term_names(self.lines))))
        size_columns(self.table, self.model.page)
