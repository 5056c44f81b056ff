"""Reading y from x, or x from y, for values that are typed, pasted or in a file."""

import html
import re
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFileDialog, QLineEdit, QWidget

from ransac_explorer.core.problem import Variable
from ransac_explorer.core.run import Run
from ransac_explorer.gui.fit.document import FitDocument
from ransac_explorer.gui.panels.widgets import Button, Switch, column, label, row
from ransac_explorer.gui.plots.axes import show_value
from ransac_explorer.gui.runner import Lane, Runner

FORWARD, INVERSE = "y from x", "x from y"
MOST_VALUES, _LISTED = 1000, 12
_DIRECTIONS = {
    FORWARD: (FORWARD, "The curve at each x, with its 95% confidence interval."),
    INVERSE: (INVERSE, "The x of each measured y. Its 95% interval includes the noise of that measurement."),
}
Readings = list[tuple[str, ...]]


class ReadOff(QWidget):
    """`readings` has a row for each value: as given, its answer, the interval's ends, and a remark."""

    def __init__(self, document: FitDocument, runner: Runner) -> None:
        super().__init__()
        self._lane, self._loading = Lane(runner, self), Lane(runner, self)
        self._direction = INVERSE
        self._predictor: Any = None
        self.readings: Readings = []
        self.direction, self.field = Switch(_DIRECTIONS), QLineEdit(placeholderText="type or paste values")
        self.direction.show_value(self._direction)
        self.field.setAccessibleName("Values to read off")
        self.open, self.copy = Button("from a file…", kind="link"), Button("copy", kind="link")
        self.table, self.message = label(wrap=True), label(kind="problem", wrap=True)
        self.table.setTextFormat(Qt.TextFormat.RichText)
        heading = row(label("Read off", "heading"), None, self.copy, self.open)
        self.setLayout(column(heading, self.direction, self.field, self.message, self.table, spacing=4))
        self.direction.chosen.connect(self._turn)
        self.field.textChanged.connect(self._ask)
        self.open.clicked.connect(self._ask_for_file)
        self.copy.clicked.connect(self._copy)
        document.data_replaced.connect(self._clear)
        self._show([])

    def follow(self, predictor: Any) -> None:
        suits = len(predictor.variables) == 1 and predictor.variables[0].kind == "number"
        self._predictor = predictor if suits else None
        self.setVisible(suits)
        self._ask()

    def read_file(self, path: str) -> None:
        """Takes the column that is named as in the model, or else the only one."""
        predictor = self._predictor
        name = (predictor.target_variable if self._direction == INVERSE else predictor.variables[0]).name
        self._loading.submit(partial(_values_in, path, name), self.field.setText, failed=self._complain)

    def _clear(self) -> None:
        """Values meant for one curve would be read off the next, perhaps in other units."""
        self._loading.stop()
        self._lane.stop()
        self.field.clear()
        self._show([])

    def _turn(self, direction: str) -> None:
        self._direction = direction
        self._ask()

    def _ask(self) -> None:
        if self._predictor is not None and (self.field.text().strip() or self._lane.busy):
            work = partial(_read, self._predictor, self.field.text(), self._direction == INVERSE)
            self._lane.submit(work, self._show, failed=self._complain)
        else:
            self._show([])

    def _ask_for_file(self) -> None:
        dialog = QFileDialog(self, "Read off the values in a table")
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.fileSelected.connect(self.read_file)
        dialog.open()

    def _show(self, readings: Readings) -> None:
        self.readings = readings
        lines = [
            f"<tr><td>{given} →</td><td><b>{found}</b></td>"
            f"<td>{low and f'{low} to {high}'} <i>{remark}</i></td></tr>"
            for given, found, low, high, remark in (map(html.escape, item) for item in readings[:_LISTED])
        ]
        unlisted = len(readings) - _LISTED
        more = f"and {unlisted:,} more, which “copy” includes" if unlisted > 0 else ""
        self.table.setText(f"<table width='100%'>{''.join(lines)}</table>{more}")
        self.table.setVisible(bool(readings))
        self.copy.setVisible(bool(readings))
        self.message.hide()

    def _complain(self, message: str) -> None:
        self._show([])
        self.message.setText(message)
        self.message.show()

    def _copy(self) -> None:
        lines = [("given", self._direction[0], "lower", "upper", "remark"), *self.readings]
        text = "\n".join(map("\t".join, lines))
        QGuiApplication.clipboard().setText(text.replace("−", "-").replace(",", ""))


@np.errstate(all="ignore")
def _read(predictor: Any, text: str, inverse: bool, run: Run) -> Readings:
    from ransac_explorer.mixture import reading_off  # loads numba

    # A comma with no space after it may be a decimal mark, so it is refused and not guessed at.
    words = [word for word in re.split(r",?\s+|;|,$", text.replace("−", "-")) if word]
    if len(words) > MOST_VALUES:
        raise ValueError(
            f"The window reads off {MOST_VALUES:,} values at most. The predict command takes more."
        )
    values = np.array([_number(word) for word in words])
    source, answer = predictor.variables[0], predictor.target_variable
    if inverse:
        source, answer = answer, source
    given = np.log10(values) if source.log else values
    if inverse:
        found = reading_off.invert(predictor, given, 0.95, reading_off.PREDICTION)
    else:
        found = (
            predictor.predict(given[:, None]),
            *reading_off.interval(predictor, given[:, None], 0.95, "confidence"),
        )
    outside = reading_off.extrapolated(predictor, (found[0] if inverse else given)[:, None])
    readings: Readings = []
    for word, numbers, is_outside in zip(words, np.transpose(found), outside.tolist(), strict=True):
        if np.isnan(numbers[0]):
            readings.append((word, "", "", "", "reached never, or twice" if inverse else "no value"))
        else:
            texts = (_shown(answer, number) for number in numbers)
            readings.append((word, *texts, "extrapolated" if is_outside else ""))
    return readings


def _number(word: str) -> float:
    try:
        return float(word)
    except ValueError:
        raise ValueError(
            f"'{word[:30]}' is not a number. Use a decimal point, and spaces between values."
        ) from None


def _shown(variable: Variable, value: float) -> str:
    return show_value(variable, 10.0**value if variable.log else value, 4)


def _values_in(path: str, name: str, run: Run) -> str:
    from ransac_explorer.tables.reader import read_table

    table = read_table(path, run=run)
    found = table.columns[0] if len(table.columns) == 1 else table.find(name)
    if found is None or found.kind != "number":
        raise ValueError(f"The file needs a number column '{name}'. Its columns are {table.listing()}.")
    found.require_settled()
    return " ".join(map(repr, found.values[: MOST_VALUES + 1].tolist()))
