"""The import preview: how a file was read, with a control for each guess."""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QPoint, Qt, Signal
from PySide6.QtGui import QFontDatabase, QKeyEvent, QRegularExpressionValidator
from PySide6.QtWidgets import QDialog, QFrame, QHeaderView, QLineEdit, QMenu, QPushButton, QTableView, QWidget

from ransac_explorer.gui.importing.loading import Loaded
from ransac_explorer.gui.importing.preview_models import CellsModel, LinesModel
from ransac_explorer.gui.panels.column_widener import ColumnWidener
from ransac_explorer.gui.panels.notice import Notice
from ransac_explorer.gui.panels.widgets import Button, Choice, card, column, holder, label, row, styled, tip
from ransac_explorer.tables.charsets import ENCODING_ADVICE, ENCODINGS, samples
from ransac_explorer.tables.options import DATE_ORDERS, DECIMALS, NUMBER_ADVICE, SEPARATORS, ReadOptions
from ransac_explorer.tables.table import Table

_ADVICE = {
    ENCODING_ADVICE: "choose another under Encoding",
    NUMBER_ADVICE: "right-click the column",
}
_MOST_NOTES = 6
_ONLY_IF_OPEN = "A column whose own cells prove another format keeps that format."
# Each option's caption, tooltip and values.
_CHOICES: dict[str, tuple[str, str, dict[Any, str]]] = {
    "sheet": ("Sheet", "The sheet that holds the table.", {}),
    "separator": ("Separator", "What stands between the cells.", {v: k for k, v in SEPARATORS.items()}),
    "decimal": ("Decimal mark", f"What 1,234 means. {_ONLY_IF_OPEN}", {v: k for k, v in DECIMALS.items()}),
    "date_order": ("Dates", f"What 01/02/03 means. {_ONLY_IF_OPEN}", DATE_ORDERS),
    "encoding": ("Encoding", "Change this if letters such as é or ° look wrong.", ENCODINGS),
    "across": ("Series in", "Whether each series runs down or across.", {False: "columns", True: "rows"}),
}
_LINES = {
    "header_line": ("Names on line", "The column names are on this line"),
    "first_line": ("First line", "The data starts on this line"),
    "last_line": ("Last line", "The data ends on this line"),
}


class Preview(QDialog):
    """Emits `corrected` with new options, and is then shown what came of them."""

    corrected = Signal(object)
    loaded: Loaded

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.choices = {name: Choice(hint=hint, letters=7) for name, (_, hint, _) in _CHOICES.items()}
        self.fields = {name: self._line_field(name) for name in _LINES}
        captions = {name: words[0] for name, words in (_CHOICES | _LINES).items()}
        controls: dict[str, QWidget] = {**self.choices, **self.fields}
        self._controls = {
            name: holder(column(label(captions[name], "muted"), control, spacing=2))
            for name, control in controls.items()
        }
        self.question, self.answers = label(wrap=True), [QPushButton(autoDefault=False) for _ in DATE_ORDERS]
        self._asking = styled(QFrame(), "note")
        self._asking.setLayout(column(self.question, row(*self.answers, None), margin=9))
        self.problem = Notice()
        self.notes = label(kind="muted", wrap=True)
        self.size_label = label(kind="heading")
        self.lines, self.cells = _table_view(), _table_view()
        self.lines.horizontalHeader().hide()
        self.lines.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.lines.setShowGrid(False)
        self._lines_card = card(
            row(label("The file", "heading"), None, label("Right-click a line to say what it is", "muted")),
            self.lines,
        )
        self._cells_card = card(
            row(self.size_label, None, label("Right-click a column to change its kind", "muted")),
            self.cells,
        )
        self.again = Button("Guess again", hint="Forget your corrections.", kind="link")
        self.closer = QPushButton()
        self.closer.setMinimumWidth(90)
        layout = column(
            self._asking,
            self.problem,
            row(*self._controls.values(), None, spacing=8),
            self._lines_card,
            self._cells_card,
            row(self.notes, self.again, self.closer, spacing=10),
            spacing=8,
            margin=10,
        )
        layout.setStretch(3, 4)
        layout.setStretch(4, 5)
        layout.itemAt(5).layout().setStretch(0, 1)  # type: ignore[union-attr]
        self.setLayout(layout)
        self.resize(800, 600)
        # To the right, so that the choice of columns and some of the fit stay in sight.
        self.move(parent.mapToGlobal(QPoint(max(0, parent.width() - self.width() - 8), 40)))
        self._sheets: tuple[str, ...] = ()
        for name, choice in self.choices.items():
            choice.chosen.connect(partial(self._correct, name))
        for index, button in enumerate(self.answers):
            button.clicked.connect(partial(self._answer, index))
        self.lines.customContextMenuRequested.connect(self._offer_line_parts)
        self.cells.customContextMenuRequested.connect(self._offer_kinds)
        self.cells.horizontalHeader().setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.cells.horizontalHeader().customContextMenuRequested.connect(self._offer_kinds)
        self.again.clicked.connect(self._guess_again)
        self.closer.clicked.connect(self.accept)

    def present(self, loaded: Loaded) -> None:
        self.loaded, table = loaded, loaded.table
        self.setWindowTitle(f"How {loaded.origin.title} is read".replace("[*]", "[*][*]"))
        self._show_options(table.reading.found if table else loaded.options)
        self._show_question()
        self.problem.tell([_in_window_words(loaded.error)] if loaded.error else [], error=True)
        notes = [_in_window_words(note) for note in table.reading.notes] if table else []
        more = (
            [f"And {len(notes) - _MOST_NOTES} more notes."]
            if len(notes) > _MOST_NOTES + 1
            else notes[_MOST_NOTES:]
        )
        self.notes.setText("\n".join([*notes[:_MOST_NOTES], *more]))
        self.notes.setToolTip(tip("\n".join(notes)) if len(notes) > _MOST_NOTES + 1 else "")
        self.again.setVisible(bool(loaded.options.given().keys() - {"sheet"}))
        is_shown = not (loaded.error or loaded.question)
        self.closer.setText("Looks right" if is_shown else "Cancel")
        self.closer.setAutoDefault(is_shown)
        self.closer.setDefault(is_shown)
        _set_model(self.lines, LinesModel(loaded))
        self._lines_card.setVisible(bool(loaded.lines))
        self._cells_card.setVisible(table is not None)
        if not self.isVisible():
            self.show()
            (self.answers[0] if loaded.question else self.closer).setFocus()
        if table is not None:
            self.size_label.setText(f"As read: {table.n_rows:,} rows, {len(table.columns):,} columns")
            _set_model(self.cells, CellsModel(table))
            top = max(0, (table.reading.found.header_line or int(table.lines[0])) - 4)
            self.lines.scrollTo(self.lines.model().index(top, 0), QTableView.ScrollHint.PositionAtTop)

    def _show_options(self, found: ReadOptions) -> None:
        table = self.loaded.table
        self._sheets = table.reading.sheets if table else self._sheets
        for name, choice in self.choices.items():
            offered: dict[Any, str] = dict(_CHOICES[name][2]) or {sheet: sheet for sheet in self._sheets}
            value = bool(found.across) if name == "across" else getattr(found, name)
            if name == "encoding":
                # Few people know a file's code page, but anybody can pick out their language.
                shown = samples(self.loaded.lines, found.encoding if table and found.encoding else "latin-1")
                offered |= {key: f"{offered[key]}: {word}" for key, word in shown.items()}
            choice.offer(offered if value in offered else {value: str(value or "—"), **offered})
            choice.show_value(value)
        for name, field in self.fields.items():
            field.setText(str(getattr(found, name) or ""))
        absent = {"separator", "encoding"} if self._sheets else {"sheet"}
        if isinstance(self.loaded.origin.content, Table) or (
            table and table.reading.format not in ("text", "workbook")
        ):
            absent = {"sheet", "separator", "encoding", "across", *_LINES}
        for name, control in self._controls.items():
            control.setVisible(name not in absent)

    def _show_question(self) -> None:
        question = self.loaded.question
        self._asking.setVisible(question is not None)
        if question is not None:
            self.question.setText(f"{question.cause} Which is it?")
            for button in self.answers:
                button.hide()
            for button, (value, meaning) in zip(self.answers, question.choices, strict=False):
                button.setText(f"{meaning}  ({DATE_ORDERS.get(value, f'decimal {value}')})")
                button.show()

    def _answer(self, index: int) -> None:
        if question := self.loaded.question:
            self._correct(question.option, question.choices[index][0])

    def _line_field(self, name: str) -> QLineEdit:
        field = QLineEdit(placeholderText="none" if name == "header_line" else "")
        field.setMaximumWidth(76)
        field.setValidator(QRegularExpressionValidator(r"[0-9]{0,9}", field))
        field.setAccessibleName(_LINES[name][0])
        field.setToolTip(tip(f"{_LINES[name][1]}."))
        field.editingFinished.connect(partial(self._line_typed, name))
        return field

    def _line_typed(self, name: str) -> None:
        field = self.fields[name]
        if field.isModified():
            field.setModified(False)
            self._correct(name, int(field.text() or 0) or (0 if name == "header_line" else None))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        # Enter in a field applies it; the user will want to see the outcome before leaving.
        if not (isinstance(self.focusWidget(), QLineEdit) and event.text() == "\r"):
            super().keyPressEvent(event)

    def _correct(self, name: str, value: Any) -> None:
        options = ReadOptions() if name == "sheet" else self.loaded.options
        if name in ("header_line", "separator", "across"):
            options = replace(options, first_line=None)
        if name in ("header_line", "separator", "across", "encoding"):  # The names may change.
            options = replace(options, text_columns=(), number_columns=())
        try:
            self.corrected.emit(replace(options, **{name: value}))
        except ValueError:
            self.problem.tell(["The data must start below the line of names."], error=True)

    def _guess_again(self) -> None:
        self.corrected.emit(ReadOptions(sheet=self.loaded.options.sheet))

    def _offer_line_parts(self, place: QPoint) -> None:
        if line := self.lines.rowAt(place.y()) + 1:
            self._offer(self.lines, place, {words: (name, line) for name, (_, words) in _LINES.items()})

    def _offer_kinds(self, place: QPoint) -> None:
        index, table = self.cells.columnAt(place.x()), self.loaded.table
        if index < 0 or table is None:
            return
        name, options = table.names[index], self.loaded.options
        option = "number_columns" if table.columns[index].kind == "text" else "text_columns"
        other = "text_columns" if option == "number_columns" else "number_columns"
        if name in (forced := getattr(options, other)):
            words = "Read as values again" if other == "text_columns" else "Use as categories"
            entry = {words: (other, tuple(n for n in forced if n != name))}
        else:
            words = "Use as categories" if option == "text_columns" else "Read as numbers"
            entry = {words: (option, (*getattr(options, option), name))}
        self._offer(self.cells, place, entry)

    def _offer(self, view: QTableView, place: QPoint, entries: dict[str, Any]) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for words, correction in entries.items():
            menu.addAction(words, partial(self._correct, *correction))
        menu.popup(view.viewport().mapToGlobal(place))


def _in_window_words(note: str) -> str:
    for flags, words in _ADVICE.items():
        note = note.replace(flags, words)
    return note


def _table_view() -> QTableView:
    view = QTableView(wordWrap=False)
    view.setTabKeyNavigation(False)
    view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
    view.setSelectionMode(QTableView.SelectionMode.NoSelection)
    view.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
    view.horizontalHeader().setResizeContentsPrecision(20)
    ColumnWidener(view)
    rows = view.verticalHeader()
    rows.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
    rows.setMinimumSectionSize(1)
    rows.setDefaultSectionSize(view.fontMetrics().height() + 6)
    rows.setDefaultAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
    rows.setStyleSheet("QHeaderView::section { border: none; padding: 0 6px; }")
    view.setStyleSheet("QAbstractScrollArea::corner { background: transparent; }")
    return view


def _set_model(view: QTableView, model: QAbstractTableModel) -> None:
    old = view.model(), view.selectionModel()
    model.setParent(view)
    view.setModel(model)
    for part in filter(None, old):
        part.deleteLater()
    for index in range(min(model.columnCount(), 30)):
        view.resizeColumnToContents(index)
