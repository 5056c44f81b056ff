"""The always-visible choice of target, inputs, group, errors, log scales and rows."""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QRegularExpressionValidator
from PySide6.QtWidgets import QCheckBox, QFrame, QGridLayout, QLineEdit, QWidget

from ransac_explorer.gui.document import Document
from ransac_explorer.gui.importing import roles
from ransac_explorer.gui.importing.importer import Importer
from ransac_explorer.gui.importing.inputs_list import InputsList
from ransac_explorer.gui.importing.offers import Offers
from ransac_explorer.gui.panels.widgets import Button, Choice, OneLine, column, label, row, styled, tip
from ransac_explorer.gui.texts import shortened
from ransac_explorer.state.state import TableSource
from ransac_explorer.tables.hints import Hint
from ransac_explorer.tables.roles import hint, left_out, left_out_in_words
from ransac_explorer.tables.selection import Selection, has_gaps
from ransac_explorer.tables.table import Column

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
        self.group = Choice(hint="The column whose levels each get a fit of their own", letters=4)
        self._errors_caption, self._group_caption = label("Errors"), label("Group")
        self.incomplete = styled(QCheckBox("judge rows that lack an input"), "muted")
        self.incomplete.setToolTip(
            tip("Judge them by their other inputs, with a wider band. Otherwise they are skipped.")
        )
        self.swap = Button("swap with the target", hint="Exchange the target and the input.", kind="link")
        self.left_out, self.offers = label(kind="muted", wrap=True), Offers(document, importer, most=2)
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
        self._target_caption, self._inputs_caption = label("Target"), label("Inputs")
        for line, *widgets in (
            (0, self._target_caption, self.target, self.target_log),
            (2, self._inputs_caption, self.inputs, self.inputs_log),
        ):
            for place, widget in enumerate(widgets):
                grid.addWidget(widget, line, place)
        grid.addWidget(self.guess, 1, 1, 1, 2)
        grid.addLayout(column(self.names, row(self.swap, None), spacing=0), 3, 1, 1, 2)
        for line, heading, choice in (
            (4, self._group_caption, self.group),
            (5, self._errors_caption, self.errors),
        ):
            grid.addWidget(heading, line, 0)
            grid.addWidget(choice, line, 1)
        grid.addWidget(label("Rows"), 6, 0)
        grid.addLayout(row(self.first, label("to", "muted"), self.last, self.total, spacing=4), 6, 1, 1, 2)
        grid.setColumnStretch(1, 1)
        self.setLayout(
            column(
                grid,
                self.incomplete,
                self.left_out,
                self.offers,
                row(self.review, None, self.classes),
                spacing=3,
            )
        )

        self.target.chosen.connect(self._choose_target)
        self.errors.chosen.connect(partial(self._choose_role, "errors"))
        self.group.chosen.connect(partial(self._choose_role, "group"))
        self.incomplete.clicked.connect(lambda on: self._change(incomplete=on))
        self.swap.clicked.connect(self._swap)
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
        self._shown: Any = None
        self._refresh_if_other()

    @property
    def _source(self) -> TableSource:
        return self._document.state.source

    def _refresh_if_other(self) -> None:
        has_shape = getattr(self._document.state.settings, "shape", None)  # which has no target
        self._target_caption.setText("Up" if has_shape else "Target")
        self._inputs_caption.setText("Across" if has_shape else "Inputs")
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
        self.names.setText(shortened(", ".join(selection.inputs), _MOST_LETTERS))
        self.names.setToolTip(self.inputs.toolTip())
        self.names.setVisible(len(selection.inputs) > 1)
        self.guess.setVisible(selection is self._importer.unconfirmed)

        spare = [entry.name for entry in table.columns if entry.kind == "number" and entry is not target]
        self.errors.offer({"": "none"} | {name: name for name in spare})
        self.errors.show_value(selection.errors or "")
        for widget in (self.errors, self._errors_caption):
            widget.setVisible(not selection.classify and (len(spare) > 1 or bool(selection.errors)))

        self._show_other_roles(target)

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

    def _show_other_roles(self, target: Column) -> None:
        table, selection = self._source.table, self._source.selection
        others = sorted(
            (entry for entry in table.columns if entry is not target),
            key=lambda entry: hint(entry) != Hint.GROUP,
        )
        self.group.offer({"": "none"} | {entry.name: entry.name for entry in others})
        self.group.show_value(selection.group or "")
        for widget in (self.group, self._group_caption):
            widget.setVisible(not selection.classify and (len(others) > 1 or bool(selection.group)))
        self.incomplete.setChecked(selection.incomplete)
        self.incomplete.setVisible(has_gaps(table, selection))
        kinds = [
            table.column(name).kind for name in (*selection.inputs, selection.target) if name in table.names
        ]
        self.swap.setVisible(
            len(selection.inputs) == 1 and kinds == ["number"] * 2 and not selection.classify
        )
        words = left_out_in_words(
            {name: why for name, why in left_out(table, target).items() if name not in selection.names}
        )
        self.left_out.setText(shortened(words, _MOST_LETTERS))
        self.left_out.setToolTip(tip(words[:2000]))
        self.left_out.setVisible(bool(words))
        self.offers.refresh()

    def _scalable(self) -> list[str]:
        inputs = [self._source.table.column(name) for name in self._source.selection.inputs]
        numbers = [entry for entry in inputs if entry.kind == "number"]
        return [c.name for c in numbers if len(inputs) == 1 or (c.extent is not None and c.extent[0] > 0)]

    def _change(self, **fields: Any) -> None:
        self._use(roles.changed(self._source, **fields))

    def _use(self, selection: Selection) -> None:
        if selection != self._source.selection:
            self._importer.use(self._document, replace(self._source, selection=selection))
        self.refresh()

    def _choose_target(self, name: str) -> None:
        if name == self._source.selection.target:
            self._importer.confirm()
        else:
            self._use(roles.with_target(self._source, name))

    def _choose_role(self, role: str, name: str) -> None:
        self._use(roles.with_role(self._source, role, name or None))

    def _swap(self) -> None:
        old = self._source.selection
        self._use(roles.with_pair(self._source, old.target, old.inputs[0]))

    def _choose_usable(self) -> None:
        self._change(inputs=roles.usable_inputs(self._source, self._source.selection.target))

    def _choose_inputs(self, names: tuple[str, ...], log: tuple[str, ...]) -> None:
        old = self._source.selection
        row_number = self._source.table.row_number.name
        if old.inputs == (row_number,) and len(names) > 1:  # It only stood in for want of an input.
            names = tuple(name for name in names if name != row_number)
        self._change(inputs=names or (row_number,), log=(*log, *(n for n in old.log if n == old.target)))

    def _scale_target(self, on: bool) -> None:
        old = self._source.selection
        inputs = tuple(name for name in old.log if name != old.target)
        self._change(log=(*inputs, old.target) if on else inputs)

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


def _offer(box: QCheckBox, ticked: bool, possible: bool, about: str) -> None:
    box.setChecked(ticked)
    box.setEnabled(possible)
    box.setToolTip(tip(about if possible else "Only numbers above zero have a logarithm."))
