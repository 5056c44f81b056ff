"""A sortable, filterable table of rows that shares the document's selection."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import (
    QLineEdit,
    QWidget,
)

from ransac_explorer.gui.document import Answer, Document
from ransac_explorer.gui.panels.column_widener import ColumnWidener
from ransac_explorer.gui.panels.row_model import PageModel, page_view, show_sorting, size_columns, size_rows
from ransac_explorer.gui.panels.row_pages import (
    ALL,
    SELECTED,
    SKIPPED,
    Listing,
    Page,
    arranged,
    skipped_page,
    whole_page,
)
from ransac_explorer.gui.panels.widgets import Choice, column, label, row
from ransac_explorer.gui.runner import Lane, Runner
from ransac_explorer.gui.theme import themes
from ransac_explorer.state.state import TableSource


def _is_other_data(source: Any, other: Any) -> bool:
    """A recipe's sliders move the same rows, and so do not count."""
    if isinstance(source, TableSource) or isinstance(other, TableSource):
        return source is not other
    return bool(source.title != other.title)


class RowTable(QWidget):
    """`listing(answer)` runs on a worker thread, and only for an answer with a result.

    Verdicts on another table or other columns are never listed. Those of earlier settings stay until the
    next are ready, and are marked as out of date if that takes a while.
    """

    def __init__(self, document: Document, runner: Runner, listing: Callable[[Answer], Listing]) -> None:
        super().__init__()
        self.document, self._listing = document, listing
        self._lane = Lane(runner, self)
        self._whole: tuple[Answer | None, Page] = None, Page()
        self._sorting = "", False
        self._source, self._opened = document.state.source, document.opened
        self._selecting = self._just_opened = False
        self._position = 0  # to scroll back to, once there are rows again
        self.group = Choice({ALL: ALL}, "Which rows to list", letters=12)
        self.search = QLineEdit(placeholderText="Filter: a word, a row number, or score > 3", maxLength=200)
        self.search.setAccessibleName("Filter the rows")
        self.count = label(kind="muted")
        self.model = PageModel(self)
        self.view = page_view(self.model)
        self._widener = ColumnWidener(self.view)
        self.setLayout(column(row(self.group, self.search, self.count), self.view, spacing=4))
        self.view.horizontalHeader().sortIndicatorChanged.connect(self._sort)
        self.view.selectionModel().selectionChanged.connect(self._select_from_view)
        for signal in (self.group.chosen, self.search.textChanged, document.answered, document.gesture_ended):
            signal.connect(self.refresh)
        document.selection_changed.connect(self._show_selection)
        document.changed.connect(self._follow_data)
        document.stopped.connect(self.mark_outdated)
        themes.changed.connect(self._rescale)
        self._rescale()

    def showEvent(self, event: QShowEvent) -> None:
        self._just_opened = not event.spontaneous()
        self.refresh()

    def list_group(self, group: str, sort_by: str = "") -> None:
        """List one of the listing's groups, in rising order of the column with that title."""
        if self.group.findText(group) < 0:
            self.group.offer({ALL: ALL, group: group})
        self.group.show_value(group)
        self._sorting, self._just_opened = (sort_by, False), False
        self.search.clear()
        self.refresh()

    def mark_outdated(self) -> None:
        """Say that the verdicts listed are those of earlier settings."""
        if self.model.page.groups and not self.model.outdated:
            self.model.outdated = True
            self.count.setText("out of date")
            self.view.viewport().update()

    def refresh(self) -> None:
        document, state, answer = self.document, self.document.state, self.document.answer
        if answer is None or not self.isVisible():
            return
        if answer.preview or _is_other_data(answer.state.source, state.source):
            answer = self._whole[0]  # the last that covered every row
        if answer is not None and _is_other_data(answer.state.source, state.source):
            answer = None
        if document.in_gesture and answer and answer.rows and len(answer.rows.ids) > 5000:
            self.mark_outdated()
            return
        group, query, sorting = self.group.value, self.search.text().strip().casefold(), self._sorting
        selection = document.selection

        def arrange(_: Any) -> Page:
            listed = answer or Answer(state, document.rows(state))
            if listed.rows is None:
                return Page()
            known, page = self._whole
            if known is not listed:
                page = whole_page(listed, Listing() if listed.result is None else self._listing(listed))
            if answer is None:
                page = replace(page, groups={})
            else:
                self._whole = answer, page
            if group == SKIPPED:
                page = replace(skipped_page(listed), groups=page.groups)
            unknown = np.full(len(page.ids), answer is not None or group in (ALL, SKIPPED))
            kept = np.isin(page.ids, selection) if group == SELECTED else page.groups.get(group, unknown)
            return arranged(page, kept, query, sorting)

        def show(page: Page) -> None:
            self._show(page)
            is_provisional = document.answer is not None and document.answer.preview
            if not document.is_settled and (is_provisional or not document.fitting):
                self.mark_outdated()

        # Data that cannot be used are reported by the fit.
        self._lane.submit(arrange, show, failed=None if answer else lambda _: None)

    def _follow_data(self) -> None:
        document, before = self.document, self._source
        self._source = document.state.source
        is_new = self._opened != document.opened
        if is_new or _is_other_data(before, self._source):
            self._opened, self._whole = document.opened, (None, Page())
            self._position = 0 if is_new else self.view.verticalScrollBar().value()
            self._lane.stop()
            self._show(Page())
            if is_new:
                self.list_group(ALL)
            else:
                self.refresh()

    def _show(self, page: Page) -> None:
        old, chosen = self.model.page, np.isin(page.ids, self.document.selection)
        retitled = [item.title for item in page.columns] != [item.title for item in old.columns]
        reshaped = retitled or len(page.order) != len(old.order)
        position = self.view.verticalScrollBar().value() if old.columns else self._position
        if reshaped:
            self.model.beginResetModel()
        self.model.page, self.model.chosen, self.model.outdated = page, chosen, False
        if reshaped:
            self.model.endResetModel()
            self.view.doItemsLayout()
            self.view.verticalScrollBar().setValue(position)
        if retitled:
            size_columns(self.view, page)
        self._widener.widen()
        show_sorting(self.view, page, *self._sorting)
        self.view.viewport().update()
        if page.groups:  # until there are verdicts, the choice among them is kept
            self.group.offer({name: name for name in (ALL, *page.groups, SELECTED, SKIPPED)})
        self.count.setText(f"{len(page.order):,} of {len(page.ids):,}")
        if self._just_opened:
            self._just_opened = False
            self._reveal_selection()

    def _rescale(self) -> None:
        size_rows(self.view)
        size_columns(self.view, self.model.page)

    def _sort(self, place: int, order: Qt.SortOrder) -> None:
        if 0 <= place < len(self.model.page.columns):
            self._sorting = self.model.page.columns[place].title, order == Qt.SortOrder.DescendingOrder
            self.view.scrollToTop()
            self.refresh()

    def _select_from_view(self) -> None:
        if not self._selecting:
            page, ranges = self.model.page, self.view.selectionModel().selection().toList()
            rows = [page.order[part.top() : part.bottom() + 1] for part in ranges]
            self._selecting = True
            self.document.select(page.ids[np.concatenate(rows)] if rows else [])
            self._selecting = False

    def _show_selection(self) -> None:
        if not self.isVisible():
            return
        page = self.model.page
        self.model.chosen = np.isin(page.ids, self.document.selection)
        self.view.viewport().update()
        if self._selecting:
            return
        self._selecting = True
        self.view.clearSelection()
        self._selecting = False
        if self.group.value == SELECTED:
            self.refresh()
        else:
            self._reveal_selection()

    def _reveal_selection(self) -> None:
        page = self.model.page
        newest = np.flatnonzero(np.isin(page.ids[page.order], self.document.selection[-1:]))
        if len(newest):
            self.view.scrollTo(self.model.index(int(newest[0]), max(self.view.columnAt(0), 0)))
