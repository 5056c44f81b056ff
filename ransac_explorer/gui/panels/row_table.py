"""A sortable, filterable table of rows that shares the document's selection."""

import operator
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QSignalBlocker, Qt
from PySide6.QtGui import QFontMetrics, QShowEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QHeaderView,
    QLineEdit,
    QStyle,
    QStyledItemDelegate,
    QTableView,
    QWidget,
)

from ransac_explorer.core.arrays import Floats, Ints, Mask
from ransac_explorer.core.outcome import Outcome
from ransac_explorer.core.problem import Variable
from ransac_explorer.gui.document import Answer, Document
from ransac_explorer.gui.panels.column_widener import CELL_PADDING, ColumnWidener
from ransac_explorer.gui.panels.widgets import Choice, column, label, row, tip
from ransac_explorer.gui.plots.axes import show_number, show_value
from ransac_explorer.gui.runner import Lane, Runner
from ransac_explorer.gui.theme import themes
from ransac_explorer.state.state import TableSource

ALL, SELECTED, BY_HAND, SKIPPED = "All rows", "Selected", "Changed by hand", "Skipped"
_COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt, "=": operator.eq}
_CONDITION = re.compile(r"(.+?)\s*(>=|<=|>|<|=)\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)")
_WIDEST_WORDS = 240
Index = QModelIndex | QPersistentModelIndex


@dataclass(frozen=True, eq=False)
class TableColumn:
    """`values` are sorted on. With `levels` they are codes of those words, and `colours` may tint each."""

    title: str
    values: Any
    text: Callable[[float], str] = show_number
    levels: Sequence[str] = ()
    colours: Sequence[str] = ()

    @classmethod
    def of(cls, variable: Variable, values: Floats) -> "TableColumn":
        return cls(variable.label, values, lambda value: show_value(variable, value, 5), variable.levels)

    @classmethod
    def of_verdicts(cls, outcome: Outcome) -> "TableColumn":
        return cls(
            "verdict", outcome.flagged.astype(np.int8), levels=outcome.verdicts, colours=("ink", "outlier")
        )

    @classmethod
    def of_words(cls, title: str, words: Sequence[str]) -> "TableColumn":
        codes: dict[str, int] = {}
        values = np.fromiter((codes.setdefault(word, len(codes)) for word in words), np.int64, len(words))
        return cls(title, values, levels=list(codes))

    def cell(self, index: int) -> str:
        return self.levels[int(self.values[index])] if self.levels else self.text(float(self.values[index]))


@dataclass(frozen=True, eq=False)
class Listing:
    """What a view adds to each row's number and values: its `columns`, and `groups` to filter by."""

    columns: Sequence[TableColumn] = ()
    groups: Mapping[str, Mask] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class _Page:
    columns: Sequence[TableColumn] = ()
    ids: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    order: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    groups: Mapping[str, Mask] = field(default_factory=dict)


def _numbering(answer: Answer, ids: Ints) -> list[TableColumn]:
    number = TableColumn("row", np.where(ids < 0, ids, ids + 1), lambda n: f"{n:,.0f}".replace("-", "drawn "))
    table = getattr(answer.rows and answer.rows.sample, "table", None)
    if table is None or not table.source:
        return [number]
    return [number, TableColumn("line", np.where(ids < 0, np.nan, table.lines[np.maximum(ids, 0)]))]


def _whole_page(answer: Answer, listing: Listing) -> _Page:
    assert answer.rows is not None
    problem, ids = answer.rows.problem, answer.rows.ids
    values = [TableColumn.of(problem.target_variable, problem.target)]
    values += [TableColumn.of(name, problem.inputs[:, k]) for k, name in enumerate(problem.variables)]
    by_hand = np.isin(ids, answer.state.edits.placed) | (problem.forced != 0)
    columns = [*_numbering(answer, ids), *listing.columns, *values]
    return _Page(columns, ids, np.arange(len(ids)), {**listing.groups, BY_HAND: by_hand})


def _skipped_page(answer: Answer) -> _Page:
    assert answer.rows is not None
    ids = getattr(answer.rows.sample, "skipped", np.empty(0, np.int64))
    reasons = answer.rows.sample.reasons()[ids] if len(ids) else []
    return _Page(
        [*_numbering(answer, ids), TableColumn.of_words("reason", reasons)], ids, np.arange(len(ids))
    )


def _matching(page: _Page, query: str) -> Mask:
    """Rows that meet a condition such as "score > 3", hold the words, or have that number."""
    if condition := _CONDITION.fullmatch(query):
        name, sign, number = condition.groups()
        named = [item for item in page.columns if item.title.casefold().startswith(name)]
        if named:
            return _COMPARISONS[sign](min(named, key=lambda item: len(item.title)).values, float(number))
    found = page.ids + 1 == float(query) if query.isdecimal() else np.zeros(len(page.ids), bool)
    for item in page.columns:
        if codes := [code for code, word in enumerate(item.levels) if query in word.casefold()]:
            found |= np.isin(item.values, codes)
    return found


def _arranged(page: _Page, kept: Mask, query: str, sorting: tuple[str, bool]) -> _Page:
    order = np.flatnonzero(kept & _matching(page, query) if query else kept)
    key = next((item for item in page.columns if item.title == sorting[0]), None)
    if key is not None:
        values = key.values[order].astype(np.float64)
        if key.levels:
            values = np.argsort(np.argsort(key.levels))[values.astype(np.intp)]
        order = order[np.argsort(-values if sorting[1] else values, kind="stable")]
    return replace(page, order=order)


def _is_other_data(source: Any, other: Any) -> bool:
    """A recipe's sliders move the same rows, and so do not count."""
    if isinstance(source, TableSource) or isinstance(other, TableSource):
        return source is not other
    return bool(source.title != other.title)


class _Model(QAbstractTableModel):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.page = _Page()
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


def _width(item: TableColumn, cells: Iterable[str]) -> int:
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


class _Cells(QStyledItemDelegate):
    """Paints the document's selection, because Qt's own cannot hold a lasso of a million scattered rows."""

    def paint(self, painter: Any, option: Any, index: Index) -> None:
        model = index.model()
        assert isinstance(model, _Model)
        is_chosen = model.chosen[model.page.order[index.row()]]
        # Opaque either way, since the view has already painted its own highlight here.
        painter.fillRect(option.rect, themes.current.colour("selected-row" if is_chosen else "paper"))
        option.state &= ~QStyle.StateFlag.State_Selected
        super().paint(painter, option, index)


class RowTable(QWidget):
    """`listing(answer)` runs on a worker thread, and only for an answer with a result.

    Verdicts on another table or other columns are never listed. Those of earlier settings stay until the
    next are ready, and are marked as out of date if that takes a while.
    """

    def __init__(self, document: Document, runner: Runner, listing: Callable[[Answer], Listing]) -> None:
        super().__init__()
        self.document, self._listing = document, listing
        self._lane = Lane(runner, self)
        self._whole: tuple[Answer | None, _Page] = None, _Page()
        self._sorting = "", False
        self._source, self._opened = document.state.source, document.opened
        self._selecting = self._just_opened = False
        self._position = 0  # to scroll back to, once there are rows again
        self.group = Choice({ALL: ALL}, "Which rows to list", letters=12)
        self.search = QLineEdit(placeholderText="Filter: a word, a row number, or score > 3", maxLength=200)
        self.search.setAccessibleName("Filter the rows")
        self.count = label(kind="muted")
        self.model, self.view = (
            _Model(self),
            QTableView(showGrid=False, wordWrap=False),
        )
        self.view.setTabKeyNavigation(False)
        self.view.setModel(self.model)
        self._widener = ColumnWidener(self.view)
        self.view.setItemDelegate(_Cells(self.view))
        self.view.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.view.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.view.verticalHeader().hide()
        self.view.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        header = self.view.horizontalHeader()
        header.setHighlightSections(False)  # which would ask about every selected row
        header.setSortIndicatorShown(True)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.setLayout(column(row(self.group, self.search, self.count), self.view, spacing=4))
        header.sortIndicatorChanged.connect(self._sort)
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

        def arrange(_: Any) -> _Page:
            listed = answer or Answer(state, document.rows(state))
            if listed.rows is None:
                return _Page()
            known, page = self._whole
            if known is not listed:
                page = _whole_page(listed, Listing() if listed.result is None else self._listing(listed))
            if answer is None:
                page = replace(page, groups={})
            else:
                self._whole = answer, page
            if group == SKIPPED:
                page = replace(_skipped_page(listed), groups=page.groups)
            unknown = np.full(len(page.ids), answer is not None or group in (ALL, SKIPPED))
            kept = np.isin(page.ids, selection) if group == SELECTED else page.groups.get(group, unknown)
            return _arranged(page, kept, query, sorting)

        def show(page: _Page) -> None:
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
            self._opened, self._whole = document.opened, (None, _Page())
            self._position = 0 if is_new else self.view.verticalScrollBar().value()
            self._lane.stop()
            self._show(_Page())
            if is_new:
                self.list_group(ALL)
            else:
                self.refresh()

    def _show(self, page: _Page) -> None:
        old, chosen = self.model.page, np.isin(page.ids, self.document.selection)
        retitled = [item.title for item in page.columns] != [item.title for item in old.columns]
        reshaped, position = (
            retitled or len(page.order) != len(old.order),
            self.view.verticalScrollBar().value() if old.columns else self._position,
        )
        if reshaped:
            self.model.beginResetModel()
        self.model.page, self.model.chosen, self.model.outdated = page, chosen, False
        if reshaped:
            self.model.endResetModel()
            self.view.doItemsLayout()
            self.view.verticalScrollBar().setValue(position)
        if retitled:
            self._size_columns()
        self._widener.widen()
        self._show_sorting()
        self.view.viewport().update()
        if page.groups:  # until there are verdicts, the choice among them is kept
            self.group.offer({name: name for name in (ALL, *page.groups, SELECTED, SKIPPED)})
        self.count.setText(f"{len(page.order):,} of {len(page.ids):,}")
        if self._just_opened:
            self._just_opened = False
            self._reveal_selection()

    def _rescale(self) -> None:
        self.view.verticalHeader().setDefaultSectionSize(QFontMetrics(themes.current.font()).height() + 6)
        self._size_columns()

    def _size_columns(self) -> None:
        """By rows from all over the table, so that few columns have to widen later."""
        page = self.model.page
        sample = np.linspace(0, len(page.ids) - 1, min(len(page.ids), 12)).astype(np.intp)
        for place, item in enumerate(page.columns):
            self.view.setColumnWidth(place, _width(item, [*item.levels[:50], *map(item.cell, sample)]))

    def _show_sorting(self) -> None:
        (title, falling), header = self._sorting, self.view.horizontalHeader()
        titles = [item.title for item in self.model.page.columns]
        order = Qt.SortOrder.DescendingOrder if falling else Qt.SortOrder.AscendingOrder
        with QSignalBlocker(header):
            header.setSortIndicator(titles.index(title) if title in titles else -1, order)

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
