"""A slider and a lock for each of an equation's parameters, to tune the curve by eye."""

import math
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from ransac_explorer.core.equation import Equation, equation_of
from ransac_explorer.core.sheet import Coefficient
from ransac_explorer.gui.fit.document import FitDocument
from ransac_explorer.gui.panels.controls import Slider, Span
from ransac_explorer.gui.panels.widgets import Fold, OneLine, column, holder, label, row, styled, tip
from ransac_explorer.gui.texts import typed_number

_STEPS = 200
_RATIO = 10.0  # the slider of a positive parameter reaches this factor each way
_ERRORS = 4.0  # any other reaches the value's own size or this many standard errors, whichever is more


class ParameterRow(QWidget):
    """Moving the slider, or typing a value, locks the parameter there; the others are fitted around it."""

    def __init__(self, owner: "ParameterSliders", name: str, meaning: str) -> None:
        super().__init__()
        self.name, self.value, self._span = name, 0.0, Span(0, 1)
        self.slider, self.lock = Slider(), styled(QCheckBox("lock"), "muted")
        self.field = styled(QLineEdit(alignment=Qt.AlignmentFlag.AlignRight), "value")
        self.field.setFixedWidth(self.field.fontMetrics().horizontalAdvance("-0.0001234") + 10)
        for widget in (self.slider, self.field, self.lock):
            widget.setAccessibleName(name)
        self.setToolTip(tip(meaning))
        self.setLayout(row(OneLine(name), self.slider, self.field, self.lock, spacing=4))
        self.layout().setStretch(1, 1)  # type: ignore[union-attr]
        self.limits = [
            styled(QLineEdit(placeholderText=part), "value") for part in ("start", "lower", "upper")
        ]
        self.more = holder(row(OneLine(name), *self.limits, spacing=4))  # the owner lays it out
        for field in self.limits:
            field.setAccessibleName(f"{name}, {field.placeholderText()}")
            field.setFixedWidth(self.field.maximumWidth())
            field.editingFinished.connect(lambda: self._limits_typed(owner))
        self.slider.sliderPressed.connect(owner.document.begin_gesture)
        self.slider.sliderReleased.connect(owner.document.end_gesture)
        self.slider.valueChanged.connect(lambda position: owner.fix(name, self._at(position)))
        self.lock.clicked.connect(lambda locked: owner.fix(name, self.value if locked else None))
        self.field.editingFinished.connect(lambda: self._typed(owner))

    def show_value(self, item: Coefficient, equation: Equation) -> None:
        self.value, locked = item.value, item.name in equation.fixed
        self.lock.setChecked(locked)
        if not self.field.isModified():
            self.field.setText(f"{item.value:.4g}")
        given = equation.start.get(item.name), *equation.bounds.get(item.name, (None, None))
        for field, value in zip(self.limits, given, strict=True):
            if not field.isModified():
                field.setText("" if value is None else f"{value:.12g}")
        if self.slider.isSliderDown():
            return
        if not (locked and self.slider.property("ranged") and self._span.low < item.value < self._span.high):
            self._span = _span_around(item, *equation.limits(item.name))
            self.slider.setProperty("ranged", True)
        with QSignalBlocker(self.slider):
            self.slider.setRange(0, self._span.steps)
            self.slider.setValue(self._span.position(item.value))

    def _at(self, position: int) -> float:
        return min(max(self._span.value(position), self._span.low), self._span.high)

    def _limits_typed(self, owner: "ParameterSliders") -> None:
        if any(field.isModified() for field in self.limits):
            for field in self.limits:
                field.setModified(False)
            start, low, high = (field.text().strip() or None for field in self.limits)
            owner.change(self.name, start=start, bounds=(low, high) if low or high else None)

    def _typed(self, owner: "ParameterSliders") -> None:
        if self.field.isModified():
            self.field.setModified(False)
            owner.fix(self.name, self.field.text())


def _span_around(item: Coefficient, low: float, high: float) -> Span:
    if low == 0 and 1e-300 < item.value < 1e300:
        return Span(item.value / _RATIO, min(item.value * _RATIO, high), log=True)
    error = item.standard_error if math.isfinite(item.standard_error) else 0.0
    reach = min(max(abs(item.value), min(_ERRORS * error, _RATIO**2 * abs(item.value))), 1e300) or 1.0
    low, high = max(item.value - reach, low), min(item.value + reach, high)
    return Span(low, high, (high - low) / _STEPS or 1.0)


class ParameterSliders(QWidget):
    def __init__(self, document: FitDocument) -> None:
        super().__init__()
        self.document, self.message = document, label(kind="problem", wrap=True)
        self.rows: dict[str, ParameterRow] = {}
        self._equation: Equation | None = None
        self.more = Fold("Starts and bounds")
        self._column = column(self.more, self.message, spacing=2)
        self.setLayout(self._column)
        self.message.hide()
        document.data_replaced.connect(self.message.hide)

    def show_values(self, equation: Equation | None, terms: tuple[Coefficient, ...]) -> None:
        self._equation, terms = equation, terms if equation else ()
        if list(self.rows) != [item.name for item in terms]:
            for old in self.rows.values():
                for widget in (old, old.more):
                    widget.hide()
                    widget.deleteLater()
            meanings = equation.entry.parameters if equation and equation.entry else {}
            self.rows = {
                item.name: ParameterRow(self, item.name, meanings.get(item.name, ("",))[0]) for item in terms
            }
            for place, new in enumerate(self.rows.values()):
                self._column.insertWidget(place, new)
                self.more.body.layout().addWidget(new.more)  # type: ignore[union-attr]
        self.more.setVisible(bool(terms))
        for item in terms:
            assert equation is not None
            self.rows[item.name].show_value(item, equation)

    def fix(self, name: str, value: float | str | None) -> None:
        self.change(name, fixed=value)

    def change(self, name: str, **parts: Any) -> None:
        """Set a parameter's `start`, `bounds` or `fixed` value. None takes it away."""
        equation = equation_of(self.document.state.settings.model) or self._equation
        assert equation is not None
        try:
            for part, value in parts.items():
                others = {key: given for key, given in getattr(equation, part).items() if key != name}
                parts[part] = others if value is None else others | {name: _numbers(value)}
            changed = replace(equation, **parts)
            self.document.set(model=changed if len(changed.given) > 1 else changed.text)
            self.message.setText("")
        except ValueError as error:
            self.message.setText(str(error))
        self.message.setVisible(bool(self.message.text()))


def _numbers(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_numbers, value))
    return typed_number(value) if isinstance(value, str) else value
