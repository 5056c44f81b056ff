"""The always-visible choice of target, inputs, log scales and rows."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QRegularExpressionValidator
from PySide6.QtWidgets import QCheckBox, QFrame, QGridLayout, QLineEdit, QWidget

from ransac_explorer.gui.document import Document
from ransac_explorer.gui.importing.importer import Importer
from ransac_explorer.gui.importing.inputs_list import InputsList
from ransac_explorer.gui.panels.widgets import Button, Choice, OneLine, column, label, row, styled, tip
from ransac_explorer.state.state import TableSource
from ransac_explorer.tables.roles import could_be_classes, default_inputs
from ransac_explorer.tables.selection import Selection

_LOG_HINT = "Use the logarithm of {}. Rows with a value of zero or less are skipped."
_CLASSES_HINT = "Treat the target's values as class labels, in the Classify view."
_MOST_LETTERS = 80


class ColumnPanel(QWidget):
    def __init__(self, document: Document, importer: Importer) -> None:
        super().__init__()
        self._document, self._importer = document, importer
        self.target, self.inputs = Choice(hint="The column to predict", letters=4), InputsList()
        self.target_log, self.inputs_log = (styled(QCheckBox("log"), "muted") for _ in range(2))
        self.errors = Choice(
            hint="The column with each target's standard deviation, if there is one", letters=4
        )
        self._errors_caption = label("Errors")
        self.classes = styled(QCheckBox("classes"), "muted")
        self.first, self.last = _row_field("First row"), _row_field("Last row")
        self.total, self.names = OneLine(kind="muted"), label(kind="muted", wrap=True)
        self.confirm = Button("Keep it", hint="Accept the target, or pick another above.", kind="link")
        self.guess = styled(QFrame(), "note")
        self.guess.setLayout(row(OneLine("Guessed target"), self.confirm))
        self.guess.layout().setContentsMargins(7, 1, 3, 1)  # type: ignore[union-attr]
        self.review = Button("How it was read…", hint="See and correct the reader's guesses.", kind="link")
        grid = QGridLayout()
        grid.setSpacing(5)
        for line, caption, choice, log in (
            (0, "Target", self.target, self.target_log),
            (2, "Inputs", self.inputs, self.inputs_log),
        ):
            for place, widget in enumerate((label(caption), choice, log)):
                grid.addWidget(widget, line, place)
        grid.addWidget(self.guess, 1, 1, 1, 2)
        grid.addWidget(self.names, 3, 1, 1, 2)
        grid.addWidget(self._errors_caption, 4, 0)
        grid.addWidget(self.errors, 4, 1)
        grid.addWidget(label("Rows"), 5, 0)
        grid.addLayout(row(self.first, label("to", "muted"), self.last, self.total, spacing=4), 5, 1, 1, 2)
        grid.setColumnStretch(1, 1)
        self.setLayout(column(grid, row(self.review, None, self.classes), spacing=3))

        self.target.chosen.connect(self._choose_target)
        self.errors.chosen.connect(self._choose_errors)
        self.inputs.picked.connect(self._choose_inputs)
        self.inputs.all_wanted.connect(self._choose_usable)
        self.target_log.clicked.connect(self._scale_target)
        self.inputs_log.clicked.connect(self._scale_inputs)
        self.classes.clicked.connect(self._switch_classes)
        self.first.editingFinished.connect(self._choose_rows)
        self.last.editingFinished.connect(self._choose_rows)
        self.confirm.clicked.connect(importer.confirm)
        self.review.clicked.connect(self._review)
        document.changed.connect(self._refresh_if_other)
        importer.guess_changed.connect(self.refresh)
        self.refresh()

    @property
    def _source(self) -> TableSource:
        return self._document.state.source

    def _refresh_if_other(self) -> None:
        if self._source is not self._shown:
            self.refresh()

    def refresh(self) -> None:
        self._shown = self._source
        if not isinstance(self._source, TableSource):
            return
        table, selection = self._source.table, self._source.selection
        target = table.column(selection.target)
        self.target.offer({entry.name: entry.name for entry in (*table.columns, *table.joined)})
        self.target.show_value(target.name)
        self.target.setToolTip(tip(f"The column to predict: {target.name}"))
        self.inputs.show_selection([entry for entry in table.choices if entry is not target], selection)
        listed = ", ".join(selection.inputs)
        self.names.setText(listed if len(listed) <= _MOST_LETTERS else listed[: _MOST_LETTERS - 1] + "…")
        self.names.setToolTip(self.inputs.toolTip())
        self.names.setVisible(len(selection.inputs) > 1)
        self.guess.setVisible(selection is self._importer.unconfirmed)

        spare = [entry.name for entry in table.columns if entry.kind == "number" and entry is not target]
        self.errors.offer({"": "none"} | {name: name for name in spare})
        self.errors.show_value(selection.errors or "")
        for widget in (self.errors, self._errors_caption):
            widget.setVisible(not selection.classify and (len(spare) > 1 or bool(selection.errors)))

        has_log = target.kind == "number" and not selection.classify
        _offer(self.target_log, target.name in selection.log, has_log, _LOG_HINT.format("the target"))
        logged = any(name in selection.log for name in selection.inputs)
        subject = "the input" if len(selection.inputs) == 1 else "each input that is always above zero"
        _offer(self.inputs_log, logged, logged or bool(self._scalable()), _LOG_HINT.format(subject))
        self.classes.setChecked(selection.classify)
        self.classes.setEnabled(target.kind != "text")
        self.classes.setToolTip(
            tip("A text target is always classes." if target.kind == "text" else _CLASSES_HINT)
        )

        for field, number in zip((self.first, self.last), selection.rows or (1, table.n_rows), strict=True):
            field.setText(str(number))
            field.setFixedWidth(field.fontMetrics().horizontalAdvance(f"{table.n_rows:05}") + 16)
        self.total.setText(f"of {table.n_rows:,}" if selection.rows else "(all)")
        self.review.setVisible(self._importer.can_review(table))

    def _scalable(self) -> list[str]:
        inputs = [self._source.table.column(name) for name in self._source.selection.inputs]
        numbers = [entry for entry in inputs if entry.kind == "number"]
        return [c.name for c in numbers if len(inputs) == 1 or (c.extent is not None and c.extent[0] > 0)]

    def _change(self, **fields: Any) -> None:
        selection: Selection = replace(self._source.selection, **fields)
        used = (*selection.inputs, *(() if selection.classify else (selection.target,)))
        if selection.classify or selection.errors in used:
            selection = replace(selection, errors=None)
        selection = replace(selection, log=tuple(name for name in selection.log if name in used))
        if selection != self._source.selection:
            self._importer.use(self._document, replace(self._source, selection=selection))
        self.refresh()

    def _choose_target(self, name: str) -> None:
        table, old = self._source.table, self._source.selection
        target = table.column(name)
        if name == old.target:
            self._importer.confirm()
            return
        inputs = tuple(entry for entry in old.inputs if entry != name)
        if not inputs or old.inputs == self._usable_inputs(old.target):
            inputs = self._usable_inputs(name)
        classify = target.kind == "text" or (old.classify and could_be_classes(target))
        self._change(target=name, inputs=inputs, classify=classify)

    def _choose_errors(self, name: str) -> None:
        old = self._source.selection
        others = tuple(entry for entry in self._usable_inputs(old.target) if entry != name)
        inputs = tuple(entry for entry in old.inputs if entry != name)
        self._change(errors=name or None, inputs=inputs or others or (self._source.table.row_number.name,))

    def _usable_inputs(self, target: str) -> tuple[str, ...]:
        table = self._source.table
        names = tuple(entry.name for entry in default_inputs(table, table.column(target)))
        return tuple(name for name in names if name != self._source.selection.errors) or names

    def _choose_usable(self) -> None:
        self._change(inputs=self._usable_inputs(self._source.selection.target))

    def _choose_inputs(self, names: tuple[str, ...], log: tuple[str, ...]) -> None:
        old = self._source.selection
        row_number = self._source.table.row_number.name
        if old.inputs == (row_number,) and len(names) > 1:  # It only stood in for want of an input.
            names = tuple(name for name in names if name != row_number)
        self._change(inputs=names or (row_number,), log=(*log, *(n for n in old.log if n == old.target)))

    def _scale_target(self, on: bool) -> None:
        old = self._source.selection
        self._change(log=(*(name for name in old.log if name != old.target), *[old.target] * on))

    def _scale_inputs(self, on: bool) -> None:
        old = self._source.selection
        self._change(log=(*(self._scalable() if on else ()), *(n for n in old.log if n == old.target)))

    def _switch_classes(self, on: bool) -> None:
        self._change(classify=on)

    def _choose_rows(self) -> None:
        if isinstance(self._source, TableSource):
            count = self._source.table.n_rows
            typed = int(self.first.text() or 1), int(self.last.text() or count)
            first, last = sorted(min(max(number, 1), count) for number in typed)
            self._change(rows=None if (first, last) == (1, count) else (first, last))

    def _review(self) -> None:
        self._importer.review(self._source)


def _row_field(name: str) -> QLineEdit:
    field = styled(QLineEdit(alignment=Qt.AlignmentFlag.AlignRight), "value")
    field.setValidator(QRegularExpressionValidator(r"[0-9]{0,9}", field))
    field.setAccessibleName(name)
    field.setToolTip(tip(f"{name} to use, counting from 1. The others are kept, but not fitted."))
    return field


def _offer(box: QCheckBox, ticked: bool, possible: bool, hint: str) -> None:
    box.setChecked(ticked)
    box.setEnabled(possible)
    box.setToolTip(tip(hint if possible else "Only numbers above zero have a logarithm."))
