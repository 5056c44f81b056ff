"""A control for each setting, made from its `Parameter`."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QCheckBox, QLineEdit, QSlider, QWidget

from ransac_explorer.core.parameters import AUTO, Parameter, parameters_of
from ransac_explorer.gui.document import Document
from ransac_explorer.gui.panels.widgets import Choice, OneLine, column, label, restyle, row, styled, tip
from ransac_explorer.gui.theme import themes

_LOG_STEPS = 240
_HANDLE_PIXELS = 14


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
    """A name, then a list of words, or a typed number with an auto tick and a slider as they apply.

    `apply` is called with each new value; if it raises `ValueError`, the message is shown here.
    """

    def __init__(
        self,
        parameter: Parameter,
        apply: Callable[[Any], None],
        span: Span | None = None,
        captions: Mapping[Any, str] | None = None,
    ) -> None:
        super().__init__()
        self.parameter, self.span = parameter, span
        self._apply, self._captions = apply, captions or {}
        self._value: Any = None
        self._chosen: Any = None
        self._showing = False
        self.name = OneLine(f"{parameter.symbol}  {parameter.label}".strip())
        self.message = label(kind="muted", wrap=True)
        self.choice, self.field, self.auto, self.slider = Choice(), QLineEdit(), QCheckBox("auto"), Slider()
        numeric = bool({int, float} & set(parameter.kinds))
        self._has_slider = numeric and span is not None
        self.setLayout(
            column(row(self.name, self.auto, self.field, self.choice), self.slider, self.message, spacing=1)
        )
        self.message.hide()
        self.choice.setVisible(not numeric)
        self.field.setVisible(numeric)
        self.auto.setVisible(numeric and AUTO in parameter.words)
        self.slider.setVisible(self._has_slider)
        self.setToolTip(tip(parameter.help))
        for widget in (self.choice, self.field, self.slider):
            widget.setAccessibleName(parameter.label)
        styled(self.auto, "muted").setToolTip(tip("Choose this from the data, and show what was chosen."))
        self.auto.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        styled(self.field, "value").setAlignment(Qt.AlignmentFlag.AlignRight)
        self.choice.chosen.connect(self._edit)
        self.auto.clicked.connect(self._toggle_auto)
        self.field.editingFinished.connect(self._typed)
        self.field.returnPressed.connect(self._leave_field)
        self.slider.valueChanged.connect(self._slid)
        themes.changed.connect(self._resize)
        self._resize()

    def show_value(self, value: Any, chosen: Any = None, unavailable: str = "") -> None:
        """`chosen` is what a word such as "auto" came to; `unavailable` says why this has no effect."""
        if repr(value) != repr(self._value):
            self.field.setModified(False)
            self._say("", "muted")
        self._value, self._chosen = value, chosen
        automatic = isinstance(value, str) and value == AUTO
        # A setting that takes a count or a share slides over counts.
        is_share = isinstance(value, float) and int in self.parameter.kinds
        number = chosen if isinstance(value, str) or is_share else value
        self.auto.setChecked(automatic)
        if not self.choice.isHidden():
            self._show_choices(value, chosen)
        elif not self.field.isModified():
            # The chosen value is a placeholder, so it looks as provisional as it is.
            self.field.setText("" if automatic or value is None else self._text(value))
            self.field.setPlaceholderText("" if chosen is None else self._text(chosen))
            self.field.setCursorPosition(0)
        if self.span is not None and not self.slider.isSliderDown():
            self._show_position(self.span, number, automatic)
        for widget in (self.name, self.choice, self.field, self.auto, self.slider):
            widget.setEnabled(not unavailable)
        if unavailable or self.message.property("kind") == "muted":
            self._say(unavailable, "muted")
        self.slider.setVisible(self._has_slider and not unavailable)

    def _show_position(self, span: Span, number: Any, automatic: bool) -> None:
        self._showing = True
        self.slider.setRange(0, span.steps)
        if isinstance(number, Real) and span.value(self.slider.value()) != number:
            self.slider.setValue(span.position(float(number)))
        self._showing = False
        if self.slider.property("auto") != automatic:
            self.slider.setProperty("auto", automatic)
            restyle(self.slider)

    def _show_choices(self, value: Any, chosen: Any) -> None:
        values = [*self.parameter.words, *([True, False] if bool in self.parameter.kinds else [])]
        options = {option: self._caption(option) for option in values}
        if value == AUTO and chosen is not None:
            options[AUTO] = f"auto: {self._caption(chosen)}"
        if not isinstance(value, str | bool):
            options[type(value)], value = type(value).__name__, type(value)
        if not self.choice.view().isVisible():
            self.choice.offer(options)
            self.choice.show_value(value)

    def _caption(self, option: Any) -> str:
        return self._captions.get(option) or {True: "on", False: "off"}.get(option) or str(option)

    def _text(self, value: Any) -> str:
        if isinstance(value, float):
            is_share = int in self.parameter.kinds or (self.span and self.span.percent)
            return f"{100 * value:.3g}%" if is_share else f"{value:.4g}"
        return str(value)

    def _say(self, text: str, kind: str) -> None:
        styled(self.message, kind).setText(text)
        self.message.setVisible(bool(text))

    def _edit(self, value: Any) -> None:
        if isinstance(value, type):  # the user's own regressor, which is in force already
            return
        try:
            self._apply(value)
        except ValueError as error:
            self._say(str(error), "problem")
        else:
            if self.message.property("kind") == "problem":
                self._say("", "muted")

    def _typed(self) -> None:
        if not self.field.isModified():
            return
        self.field.setModified(False)
        text = self.field.text().strip().replace("−", "-")
        value = self.parameter.parse(text.removesuffix("%") or AUTO)
        percent = text.endswith("%") or (
            self.span and self.span.percent and not isinstance(value, str) and value >= 1
        )
        if percent and not isinstance(value, str):
            value = value / 100
        self.show_value(self._value, self._chosen)
        if self.parameter.accepts(value):
            self._edit(value)
        else:
            self._say(
                f"The {self.parameter.label} must be {self.parameter.expected}, not '{text[:30]}'.", "problem"
            )

    def _leave_field(self) -> None:
        """Give Space, Home and End back to the timeline."""
        self.field.clearFocus()
        if self.slider.isVisible():
            self.slider.setFocus()

    def _toggle_auto(self, automatic: bool) -> None:
        chosen = float(f"{self._chosen:.4g}") if isinstance(self._chosen, float) else self._chosen
        if automatic or self.parameter.accepts(chosen):
            self._edit(AUTO if automatic else chosen)
        else:  # there is nothing to hold yet, so wait for a typed value
            self.auto.setChecked(True)
            self.field.setFocus()

    def _slid(self, position: int) -> None:
        if self.span is not None and not self._showing:
            self._edit(self.span.value(position))

    def _resize(self) -> None:
        self.field.setFixedWidth(round(62 * themes.current.scale))
        self.choice.setFixedWidth(round(132 * themes.current.scale))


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
        self._apply = apply
        self.controls: dict[str, Control] = {}
        for name, parameter in parameters_of(settings_class).items():
            if name in omit:
                continue
            control = Control(
                parameter, self._setter(name), (spans or {}).get(name), (captions or {}).get(name)
            )
            self.controls[name] = control
            if document is not None:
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
            control.show_value(
                getattr(settings, name), (chosen or {}).get(name), (unavailable or {}).get(name, "")
            )

    def _setter(self, name: str) -> Callable[[Any], None]:
        return lambda value: self._apply(**{name: value})
