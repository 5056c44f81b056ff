"""Fits that stay on the plot, to compare others with."""

import math
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, QSize
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QWidget

from ransac_explorer.core.arrays import Floats, Ints, Mask
from ransac_explorer.core.parameters import parameters_of
from ransac_explorer.core.run import Run
from ransac_explorer.datasets import Recipe
from ransac_explorer.formats.pin_record import SavedPin
from ransac_explorer.gui.document import Answer
from ransac_explorer.gui.exporting.projects import Attachment, Projects
from ransac_explorer.gui.fit.document import ONE_CURVE
from ransac_explorer.gui.fit.view import FitView
from ransac_explorer.gui.panels.widgets import Button, OneLine, column, label, row, styled, tip
from ransac_explorer.gui.plots.axes import show_number
from ransac_explorer.gui.plots.canvas import Canvas, Viewport
from ransac_explorer.gui.plots.marks import Line
from ransac_explorer.gui.runner import Lane
from ransac_explorer.gui.theme import themes
from ransac_explorer.gui.tuning.buttons import command_button
from ransac_explorer.gui.tuning.curves import CurveLayer
from ransac_explorer.gui.tuning.map_plot import show_setting
from ransac_explorer.state.state import State, TableSource
from ransac_explorer.study.plane import true_error

# Colours that the large plot gives no other meaning, and a dash of its own for each.
LOOKS = {"A": ("series-4", "solid"), "B": ("series-8", "dash"), "C": ("series-5", "dot")}
_HINT = "Pin a fit, then change a setting: its curve stays for comparison."


@dataclass(frozen=True, eq=False)
class Pin:
    """What is worth keeping of an answer; its trials would hold on to far more memory."""

    state: State
    predictor: Any
    ids: Ints
    flagged: Mask
    error: float

    @classmethod
    def of(cls, answer: Answer) -> "Pin":
        rows, result = answer.rows, answer.result
        assert rows is not None
        return cls(answer.state, result.predictor, rows.ids, ~result.inlier_mask, true_error(result, rows))

    @property
    def figures(self) -> str:
        error = "" if math.isnan(self.error) else f"true error {show_number(self.error, 3)} · "
        return f"{error}{np.count_nonzero(self.flagged):,} flagged"

    def judged_otherwise(self, other: "Pin") -> Ints:
        """The ids of the rows that both have, and that only one of them flags."""
        if np.array_equal(self.ids, other.ids):
            return self.ids[self.flagged != other.flagged]
        ids, own, others = np.intersect1d(self.ids, other.ids, assume_unique=True, return_indices=True)
        return ids[self.flagged[own] != other.flagged[others]]

    def differences(self, state: State) -> str:
        """Its settings and data, where they are not those of `state`."""
        mine, words = self.state, []
        if mine.settings.paper_mode != state.settings.paper_mode:
            words.append("Paper" if mine.settings.paper_mode else "Automatic")
        for name in _changed(mine.settings, state.settings):
            value = getattr(mine.settings, name)
            if name != "refinement":  # which is the mode, and named above
                words.append(value if name == "method" else show_setting(name, value))
        if isinstance(mine.source, Recipe) and isinstance(state.source, Recipe):
            labels = parameters_of(Recipe)
            for name in _changed(mine.source, state.source):
                value = getattr(mine.source, name)
                words.append(
                    f"ξ {value:.0%}" if name == "outlier_share" else f"data {labels[name].label} {value}"
                )
        elif mine.source is not state.source:
            words.append("other rows")
        if mine.edits is not state.edits and (mine.edits or state.edits):
            words.append("other hand edits" if mine.edits else "no hand edits")
        return ", ".join(words) or "the fit on show"


def _changed(one: Any, other: Any) -> list[str]:
    return [
        item.name for item in fields(one) if repr(getattr(one, item.name)) != repr(getattr(other, item.name))
    ]


def _curve(letter: str, x: Any = (), y: Any = ()) -> Line:
    return Line(x, y, LOOKS[letter][0], 2, LOOKS[letter][1], label=f"pin {letter}")


class _Swatch(QWidget):
    def __init__(self, letter: str) -> None:
        super().__init__()
        self._letter = letter
        themes.changed.connect(self.updateGeometry)

    def sizeHint(self) -> QSize:
        return QSize(18, 12) * themes.current.scale

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            canvas = Canvas(painter, themes.current, Viewport(0, 1, 0, 1, 1, 1))
            _curve(self._letter).swatch(canvas, QPointF(self.rect().center()))


class PinRow(QWidget):
    def __init__(self, letter: str) -> None:
        super().__init__()
        self.otherwise: Ints = np.empty(0, np.int64)
        self.differences, self.figures = OneLine(), OneLine(kind="muted")
        self.verdicts = Button(
            hint="Select the rows that this pin and the fit on show judge differently", kind="link"
        )
        self.back = Button("go back", hint="Return to this pin's settings and data", kind="link")
        self.remove = Button(picture="close", hint=f"Remove pin {letter}")
        first = row(
            _Swatch(letter), label(letter, "heading"), self.differences, self.back, self.remove, spacing=4
        )
        self.setLayout(column(first, row(self.figures, self.verdicts), spacing=0))

    def write(self, pin: Pin, current: Pin, otherwise: Ints) -> None:
        self.otherwise = otherwise
        self.differences.setText(pin.differences(current.state))
        self.differences.setToolTip(tip(self.differences.text()))
        self.figures.setText(pin.figures)
        count = len(otherwise)
        self.verdicts.setText(
            {0: "same verdicts", 1: "1 verdict differs"}.get(count, f"{count:,} verdicts differ")
        )
        self.verdicts.setEnabled(count > 0)


class PinsCard(QFrame):
    """Pins last until other data or other columns are opened, and are saved in a project."""

    def __init__(self, view: FitView) -> None:
        super().__init__()
        styled(self, "card")
        self._view, self._document = view, view.document
        self.pins: dict[str, Pin] = {}
        self._subject: Any = None
        self._pin_next = False
        self._layer, self._lane = CurveLayer(view, "pins"), Lane(view.main_window.runner, self)
        self.button = command_button("Pin this fit", f"{_HINT} (Ctrl+P)")
        self.now = label(_HINT, "muted", wrap=True)
        self.rows = {letter: PinRow(letter) for letter in LOOKS}
        heading = row(label("Compare", "heading"), None, self.button)
        self.setLayout(column(heading, self.now, *self.rows.values(), spacing=3, margin=9))
        self.button.clicked.connect(self.pin)
        for letter, pin_row in self.rows.items():
            pin_row.hide()
            pin_row.remove.clicked.connect(partial(self._remove, letter))
            pin_row.back.clicked.connect(partial(self._go_back, letter))
            pin_row.verdicts.clicked.connect(partial(self._select, letter))
        self._document.changed.connect(self._clear_if_other_data)
        self._document.settled.connect(self._compare)
        self._refitting = Lane(view.main_window.runner, self)
        (self._projects,) = view.main_window.findChildren(Projects)
        self._projects.attach(self._document, "pins", Attachment(self._saved, self._restore))

    def pin(self) -> None:
        """Pin the fit on show, or the one that is on its way."""
        if len(self.pins) == len(LOOKS):
            self._view.main_window.say(f"There is room for {len(LOOKS)} pins. Remove one first.")
        elif self._document.is_settled and self._document.one_curve is None:
            self._view.main_window.say(ONE_CURVE if self._document.result else "There is no fit to pin.")
        else:
            self._pin_next, self._subject = True, self._data()
            self._compare()

    def clear(self) -> None:
        self._lane.stop()
        self._refitting.stop()
        self.pins, self._pin_next = {}, False
        self._show_pins()

    def _saved(self) -> tuple[SavedPin, ...]:
        return tuple(
            SavedPin(letter, pin.state, pin.predictor, pin.ids, pin.flagged, pin.error)
            for letter, pin in sorted(self.pins.items())
        )

    def _restore(self, saved: tuple[SavedPin, ...]) -> None:
        """A curve that had no stored form is fitted again."""

        def refit(run: Run) -> dict[Pin, Any]:
            from ransac_explorer.fit import fit

            return {pin: fit(pin.state.rows().problem, pin.state.settings, run).predictor for pin in lacking}

        def complete(predictors: dict[Pin, Any]) -> None:
            self.pins = {
                letter: replace(pin, predictor=predictors[pin]) if pin in predictors else pin
                for letter, pin in self.pins.items()
            }
            self._show_pins()
            self._compare()

        self.clear()
        self._subject = self._data()
        self.pins = {
            pin.letter: Pin(pin.state, pin.predictor, pin.ids, pin.flagged, pin.error)
            for pin in saved
            if pin.letter in LOOKS
        }
        self._show_pins()
        if lacking := [pin for pin in self.pins.values() if pin.predictor is None]:
            self._refitting.submit(refit, complete, label="Fitting the pins")

    def _data(self) -> Any:
        source = self._document.state.source
        if isinstance(source, TableSource):
            selection = source.selection
            return (
                id(source.table),
                selection.target,
                selection.inputs,
                selection.log,
                selection.errors,
                selection.group,
            )
        return self._document.opened, source.title, getattr(source, "input_count", 1)

    def _clear_if_other_data(self) -> None:
        if (self.pins or self._pin_next) and self._subject != self._data():
            self.clear()

    def _compare(self) -> None:
        answer, pins = self._document.answer, dict(self.pins)
        if not (pins or self._pin_next) or answer is None or self._document.one_curve is None:
            return

        def work(run: Run) -> tuple[Pin, dict[Pin, Ints]]:
            current = Pin.of(answer)
            return current, {pin: pin.judged_otherwise(current) for pin in pins.values()}

        self._lane.submit(work, lambda outcome: self._write(*outcome))

    def _write(self, current: Pin, otherwise: dict[Pin, Ints]) -> None:
        if self._pin_next and current.state is self._document.state:
            self._pin_next = False
            if all(pin.state is not current.state for pin in self.pins.values()):
                self.pins[next(letter for letter in LOOKS if letter not in self.pins)] = current
                self._show_pins()
                self._projects.refresh_mark()
        for letter, pin in self.pins.items():
            self.rows[letter].write(pin, current, otherwise.get(pin, current.ids[:0]))
        unseen = "\nChoose a slice to see the curves." if len(current.predictor.variables) > 1 else ""
        self.now.setText(f"Now: {current.figures}{unseen}" if self.pins else _HINT)

    def _show_pins(self) -> None:
        letters = sorted(letter for letter, pin in self.pins.items() if pin.predictor is not None)

        def paint(x: Floats, curves: list[Floats]) -> list[Line]:
            return [_curve(letter, x, y) for letter, y in zip(letters, curves, strict=True)]

        self._layer.show([self.pins[letter].predictor for letter in letters], paint)
        for letter, pin_row in self.rows.items():
            pin_row.setVisible(letter in self.pins)
        self.button.setEnabled(len(self.pins) < len(LOOKS))
        if not self.pins:
            self.now.setText(_HINT)

    def _remove(self, letter: str) -> None:
        del self.pins[letter]
        self._show_pins()
        self._projects.refresh_mark()

    def _go_back(self, letter: str) -> None:
        state = self.pins[letter].state
        self._document.change(**{item.name: getattr(state, item.name) for item in fields(state)})

    def _select(self, letter: str) -> None:
        self._document.select(self.rows[letter].otherwise)
