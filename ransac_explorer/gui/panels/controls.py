"""A control for each setting, made from its `Parameter`."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

from PySide6.QtCore import QObject, QSignalBlocker, Qt
from PySide6.QtGui import QFontMetrics, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QCheckBox, QLineEdit, QSlider, QWidget

from ransac_explorer.core.parameters import AUTO, Parameter, in_form_words, parameters_of
from ransac_explorer.gui.document import Document
from ransac_explorer.gui.panels.widgets import Choice, OneLine, column, label, restyle, row, styled, tip
from ransac_explorer.gui.theme import themes

_LOG_STEPS = 240
_HANDLE_PIXELS = 14
_FIELD_PADDING = 14


@dataclass(frozen=True)
class Span:
    """What a slider covers; any accepted value can still be typed. A whole `step` gives whole numbers."""

    low: float
    high: float
    step: float = 0.01
    log: bool = False
    percent: bool = False

    @property
    def steps(self) -> int:
        return _LOG_STEPS if self.log else max(1, round((self.high - self.low) / self.step))

    def value(self, position: int) -> float:
        if self.log:
            value = float(f"{self.low * (self.high / self.low) ** (position / _LOG_STEPS):.2g}")
        else:
            value = float(f"{self.low + position * self.step:.10g}")
        return round(value) if isinstance(self.step, int) else value

    def position(self, value: float) -> int:
        value = min(max(value, self.low), self.high)
        if self.log:
            return round(_LOG_STEPS * math.log(value / self.low) / math.log(self.high / self.low))
        return round((value - self.low) / self.step)


def _short(value: float) -> str:
    """Four digits, in a form that can be typed back."""
    return f"{value:.0f}" if 1e4 <= abs(value) < 1e7 else re.sub(r"e\+?(-?)0*", r"e\1", f"{value:.4g}")


class Slider(QSlider):
    """Jumps to the pointer and follows it."""

    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def value_at(self, left: float) -> int:
        share = (left - _HANDLE_PIXELS / 2) / max(self.width() - _HANDLE_PIXELS, 1)
        return round(self.minimum() + share * (self.maximum() - self.minimum()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.setSliderDown(True)
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.isSliderDown():
            self.setSliderPosition(self.value_at(event.position().x()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.setSliderDown(False)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # the wheel scrolls the panel, and must not change a setting on its way


class Control(QWidget):
    """One setting, as a `NumberControl` or a `ChoiceControl`, whichever suits its parameter.

    `apply` is called with each new value; if it raises `ValueError`, the message is shown here.
    """

    def __new__(cls, parameter: Parameter, *_: Any, **__: Any) -> "Control":
        return QWidget.__new__(NumberControl if {int, float} & set(parameter.kinds) else ChoiceControl)

    def __init__(
        self,
        parameter: Parameter,
        apply: Callable[[Any], None],
        span: Span | None = None,
        captions: Mapping[Any, str] | None = None,
    ) -> None:
        super().__init__()
        self.parameter, self.span, self._apply = parameter, span, apply
        self._captions = {True: "on", False: "off", **(captions or {})}
        self.name = OneLine(f"{parameter.symbol}  {parameter.label}".strip())
        self.message = label(kind="muted", wrap=True)
        self.setToolTip(tip(parameter.help))
        self._shown: tuple[Any, Any, str] = None, None, ""
        self._editors: tuple[QWidget, ...] = ()
        self._build()

    def show_value(self, value: Any, chosen: Any = None, unavailable: str = "") -> None:
        """`chosen` is what a word such as "auto" came to; `unavailable` says why this has no effect."""
        is_new = repr(value) != repr(self._shown[0])
        self._shown = value, chosen, unavailable
        for widget in (self.name, *self._editors):
            widget.setEnabled(not unavailable)
        if is_new or unavailable or self.message.property("kind") == "muted":
            self._say(unavailable, "muted")
        self._display(value, chosen, is_new)

    def shows(self, value: Any, chosen: Any, unavailable: str) -> bool:
        """Whether `show_value` is sure to change nothing."""
        return False

    def _arrange(self, beside: tuple[QWidget, ...], below: tuple[QWidget, ...] = ()) -> None:
        self._editors = *beside, *below
        self.setLayout(column(row(self.name, *beside, spacing=3), *below, self.message, spacing=1))
        self.message.hide()
        for widget in self._editors:
            widget.setAccessibleName(self.parameter.label)
        themes.changed.connect(self._resize)
        self._resize()

    def _build(self) -> None:
        raise NotImplementedError

    def _display(self, value: Any, chosen: Any, is_new: bool) -> None:
        raise NotImplementedError

    def _resize(self) -> None:
        raise NotImplementedError

    def _say(self, text: str, kind: str) -> None:
        styled(self.message, kind).setText(text)
        self.message.setVisible(bool(text))

    def _edit(self, value: Any) -> None:
        self._say("", "muted")
        try:
            self._apply(value)
        except ValueError as error:
            self.show_value(*self._shown)
            self._say(str(error), "problem")


class ChoiceControl(Control):
    """A list of words, or on and off."""

    def _build(self) -> None:
        self.choice = Choice()
        self.choice.chosen.connect(self._picked)
        self._arrange((self.choice,))

    def _display(self, value: Any, chosen: Any, is_new: bool) -> None:
        values = [*self.parameter.words, *([True, False] if bool in self.parameter.kinds else [])]
        options = {option: self._captions.get(option, str(option)) for option in values}
        if value == AUTO and chosen is not None:
            options[AUTO] = f"auto: {self._captions.get(chosen, chosen)}"
        if isinstance(value, str) and value not in options:  # an equation
            options[None], value = value[:40], None
        elif not isinstance(value, str | bool):  # the user's own regressor
            options[None], value = type(value).__name__, None
        if not self.choice.is_open:
            self.choice.offer(options)
            self.choice.show_value(value)

    def _picked(self, value: Any) -> None:
        if value is not None:
            self._edit(value)

    def _resize(self) -> None:
        self.choice.setFixedWidth(round(132 * themes.current.scale))


class NumberControl(Control):
    """A typed number, with an auto tick if it can be automatic and a slider if it has a `span`."""

    def _build(self) -> None:
        self._displayed = ""
        self.field, self.auto, self.slider = QLineEdit(), QCheckBox("auto"), Slider()
        styled(self.field, "value").setAlignment(Qt.AlignmentFlag.AlignRight)
        styled(self.auto, "muted").setToolTip(tip("Choose this from the data, and show what was chosen."))
        self.auto.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._arrange((self.auto, self.field), (self.slider,))
        self.auto.setVisible(AUTO in self.parameter.words)
        self.slider.setVisible(self.span is not None)
        self.auto.clicked.connect(self._toggle_auto)
        self.field.editingFinished.connect(self._typed)
        self.field.returnPressed.connect(self._leave_field)
        self.slider.valueChanged.connect(self._slid)

    def _display(self, value: Any, chosen: Any, is_new: bool) -> None:
        automatic = value == AUTO
        self._displayed = "" if self.slider.isSliderDown() else repr((*self._shown, self.span))
        self.auto.setChecked(automatic)
        if is_new or not self.field.isModified():
            # The chosen value is a placeholder, so it looks as provisional as it is.
            self.field.setText(
                "" if automatic or (value is None and AUTO not in self.parameter.words) else self._text(value)
            )
            self.field.setPlaceholderText("" if chosen is None else self._text(chosen))
            self.field.setCursorPosition(0)
            self._resize()
        if self.span is None:
            return
        self.slider.setVisible(self.slider.isEnabledTo(self))  # its place goes to the reason
        if self.slider.property("auto") != automatic:
            self.slider.setProperty("auto", automatic)
            restyle(self.slider)
        # A setting that takes a count or a share slides over counts.
        is_share = isinstance(value, float) and int in self.parameter.kinds
        number = chosen if isinstance(value, str) or is_share else value
        if not self.slider.isSliderDown():
            with QSignalBlocker(self.slider):
                self.slider.setRange(0, self.span.steps)
                if isinstance(number, Real) and self.span.value(self.slider.value()) != number:
                    self.slider.setValue(self.span.position(float(number)))

    def shows(self, value: Any, chosen: Any, unavailable: str) -> bool:
        return self._displayed == repr((value, chosen, unavailable, self.span))

    def _text(self, value: Any) -> str:
        if isinstance(value, tuple):
            return ", ".join(f"{item:.10g}" for item in value)
        if not isinstance(value, float):
            return str(value)
        is_share = int in self.parameter.kinds or (self.span and self.span.percent)
        return f"{100 * value:.3g}%" if is_share else _short(value)

    def _typed(self) -> None:
        if not self.field.isModified():
            return
        self.field.setModified(False)
        text = self.field.text().strip().replace("−", "-")
        value = self.parameter.parse(text.removesuffix("%") or AUTO)
        in_percent = self.span is not None and self.span.percent
        if isinstance(value, int | float) and (text.endswith("%") or (in_percent and value >= 1)):
            value = value / 100
        self.show_value(*self._shown)
        if self.parameter.accepts(value):
            self._edit(value)
        else:
            name, expected = self.parameter.label, self.parameter.expected
            self._say(f"The {name} must be {expected}, not '{text[:30]}'.", "problem")

    def _leave_field(self) -> None:
        """Give Space, Home and End back to the timeline."""
        self.field.clearFocus()
        if self.slider.isVisible():
            self.slider.setFocus()

    def _toggle_auto(self, automatic: bool) -> None:
        chosen = self._shown[1]
        chosen = float(f"{chosen:.4g}") if isinstance(chosen, float) else chosen
        if automatic or self.parameter.accepts(chosen):
            self._edit(AUTO if automatic else chosen)
        else:  # there is nothing to hold yet, so wait for a typed value
            self.auto.setChecked(True)
            self.field.setFocus()

    def _slid(self, position: int) -> None:
        if self.span is not None:
            self._edit(self.span.value(position))

    def _resize(self) -> None:
        """A number that is cut short reads as another, so the field grows to hold it."""
        theme, text = themes.current, self.field.text() or self.field.placeholderText()
        needed = QFontMetrics(theme.font()).horizontalAdvance(text[:16]) + _FIELD_PADDING
        self.field.setFixedWidth(max(round(64 * theme.scale), needed))


class Form(QObject):
    """The `controls` of a settings class, by name, for the caller to lay out.

    `apply(name=value)` makes a change. With a `document`, a slider's drag is one gesture.
    """

    def __init__(
        self,
        settings_class: type,
        apply: Callable[..., None],
        parent: QWidget,
        document: Document | None = None,
        spans: Mapping[str, Span] | None = None,
        captions: Mapping[str, Mapping[Any, str]] | None = None,
        omit: tuple[str, ...] = (),
    ) -> None:
        super().__init__(parent)
        self._apply, self._settings_class = apply, settings_class
        self.controls: dict[str, Control] = {}
        for name, parameter in parameters_of(settings_class).items():
            if name in omit:
                continue
            control = Control(
                parameter, self._setter(name), (spans or {}).get(name), (captions or {}).get(name)
            )
            self.controls[name] = control
            if document is not None and isinstance(control, NumberControl):
                control.slider.sliderPressed.connect(document.begin_gesture)
                control.slider.sliderReleased.connect(document.end_gesture)

    def __getitem__(self, name: str) -> Control:
        return self.controls[name]

    def show(
        self,
        settings: Any,
        chosen: Mapping[str, Any] | None = None,
        unavailable: Mapping[str, str] | None = None,
    ) -> None:
        for name, control in self.controls.items():
            shown = getattr(settings, name), (chosen or {}).get(name), (unavailable or {}).get(name, "")
            if not control.shows(*shown):  # a drag changes one or two of some thirty
                control.show_value(*shown)

    def _setter(self, name: str) -> Callable[[Any], None]:
        def apply(value: Any) -> None:
            try:
                self._apply(**{name: value})
            except ValueError as error:
                raise ValueError(in_form_words(str(error), self._settings_class)) from error

        return apply
