"""Small building blocks with the window's look. None of them reads its text as HTML."""

import html
from collections.abc import Mapping
from typing import Any, TypeVar

from PySide6.QtCore import QEvent, QSize, Qt, Signal
from PySide6.QtGui import QHelpEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QButtonGroup,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QSizePolicy,
    QStyle,
    QStyleOptionComboBox,
    QStylePainter,
    QToolButton,
    QToolTip,
    QVBoxLayout,
    QWidget,
)

from ransac_explorer.gui.keys import with_local_keys
from ransac_explorer.gui.panels.icons import icon
from ransac_explorer.gui.theme import themes

Widget = TypeVar("Widget", bound=QWidget)
Part = QWidget | QLayout | None


def styled(widget: Widget, kind: str) -> Widget:
    """Give a widget one of the style sheet's looks."""
    if widget.property("kind") != kind:
        widget.setProperty("kind", kind)
        restyle(widget)
    return widget


def restyle(widget: QWidget) -> None:
    """Apply the style sheet again after a property has changed."""
    if widget.testAttribute(Qt.WidgetAttribute.WA_WState_Polished):
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def tip(text: str) -> str:
    """Plain text as a tooltip that wraps."""
    return f"<p>{html.escape(with_local_keys(text)).replace(chr(10), '<br>')}</p>" if text else ""


def label(text: str = "", kind: str = "", wrap: bool = False) -> QLabel:
    """`kind` is "", "heading", "muted" or "problem"."""
    made = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    if wrap:  # or one long word would widen the panel
        policy = made.sizePolicy()
        policy.setHorizontalPolicy(QSizePolicy.Policy.Ignored)
        made.setSizePolicy(policy)
    return styled(made, kind)


def _fill(layout: QBoxLayout, parts: tuple[Part, ...], spacing: int, margin: int) -> Any:
    layout.setSpacing(spacing)
    layout.setContentsMargins(margin, margin, margin, margin)
    for part in parts:
        if part is None:
            layout.addStretch()
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part, 1 if isinstance(part, OneLine) and isinstance(layout, QHBoxLayout) else 0)
    return layout


def row(*parts: Part, spacing: int = 6, margin: int = 0) -> QHBoxLayout:
    """Side by side; None is a stretch."""
    return _fill(QHBoxLayout(), parts, spacing, margin)


def column(*parts: Part, spacing: int = 6, margin: int = 0) -> QVBoxLayout:
    """One under another; None is a stretch."""
    return _fill(QVBoxLayout(), parts, spacing, margin)


def holder(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def card(*parts: Part, title: str = "", spacing: int = 5, margin: int = 9) -> QFrame:
    """A rounded panel."""
    frame = styled(QFrame(), "card")
    heading = (label(title, "heading"),) if title else ()
    frame.setLayout(column(*heading, *parts, spacing=spacing, margin=margin))
    return frame


def _show_whole_text(widget: QWidget, event: QEvent, text: str, room: int) -> bool:
    """Show in a tooltip the whole of a text that is cut short; whether it was."""
    if not isinstance(event, QHelpEvent) or themes.current.fitted(text, widget.font(), room)[0] == text:
        return False
    about = widget.toolTip() or (parent.toolTip() if (parent := widget.parentWidget()) else "")
    QToolTip.showText(event.globalPos(), tip(text[:1000]) + about, widget)
    return True


class OneLine(QLabel):
    """A line that takes the room it is given, and is cut short with an ellipsis."""

    def __init__(self, text: str = "", kind: str = "") -> None:
        super().__init__(text, textFormat=Qt.TextFormat.PlainText)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        styled(self, kind)

    def paintEvent(self, event: QPaintEvent) -> None:
        area = self.contentsRect()
        text, font = themes.current.fitted(self.text(), self.font(), area.width())
        with QPainter(self) as painter:
            painter.setFont(font)
            painter.drawText(area, self.alignment() | Qt.TextFlag.TextSingleLine, text)

    def event(self, event: QEvent) -> bool:
        is_tip = event.type() == QEvent.Type.ToolTip
        return (
            is_tip and _show_whole_text(self, event, self.text(), self.contentsRect().width())
        ) or super().event(event)


class Button(QToolButton):
    """A flat button that leaves the focus where it was, unless reached by Tab."""

    def __init__(self, text: str = "", picture: str = "", hint: str = "", kind: str = "") -> None:
        super().__init__()
        self._picture = picture
        self.setText(text)
        self.setToolTip(tip(hint))
        self.setAccessibleName(text or hint)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        styled(self, kind)
        if picture:
            if text:
                self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
            themes.changed.connect(self._redraw)
            self._redraw()

    def sizeHint(self) -> QSize:
        # Qt leaves a wide gap after a tool's name, which the toolbar cannot spare.
        named = self.toolButtonStyle() == Qt.ToolButtonStyle.ToolButtonTextBesideIcon
        return super().sizeHint() - QSize(2 if named and self.property("kind") == "tool" else 0, 0)

    def set_picture(self, picture: str) -> None:
        if picture != self._picture:
            self._picture = picture
            self._redraw()

    def _redraw(self) -> None:
        folding = self.property("kind") == "fold"
        self.setIcon(icon(self._picture, "muted" if folding else "ink"))
        self.setIconSize(QSize(1, 1) * round((11 if folding else 15) * themes.current.scale))


class Choice(QComboBox):
    """A list of values with their captions. `chosen` is emitted only for the user's own picks."""

    chosen = Signal(object)

    def __init__(self, options: Mapping[Any, str] | None = None, hint: str = "", letters: int = 8) -> None:
        super().__init__()
        self._options: dict[Any, str] = {}
        self.is_open = False
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(letters)
        self.setMaxVisibleItems(20)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setToolTip(tip(hint))
        self.setAccessibleName(hint)
        self.offer(options or {})
        self.activated.connect(self._picked)

    def offer(self, options: Mapping[Any, str]) -> None:
        if list(options.items()) != list(self._options.items()):
            value, self._options = self.value, dict(options)
            self.clear()
            self.addItems(list(options.values()))
            self.show_value(value)

    @property
    def value(self) -> Any:
        return list(self._options)[self.currentIndex()] if self.currentIndex() >= 0 else None

    def show_value(self, value: Any) -> None:
        if value in self._options:
            self.setCurrentIndex(list(self._options).index(value))

    @property
    def room(self) -> int:
        """The pixels that the caption may take."""
        option = QStyleOptionComboBox()
        self.initStyleOption(option)
        field = QStyle.SubControl.SC_ComboBoxEditField
        return self.style().subControlRect(QStyle.ComplexControl.CC_ComboBox, option, field, self).width()

    def paintEvent(self, event: QPaintEvent) -> None:
        # Qt would cut a long caption through a letter, with no sign that there is more.
        option = QStyleOptionComboBox()
        self.initStyleOption(option)
        option.currentText, font = themes.current.fitted(self.currentText(), self.font(), self.room)
        painter = QStylePainter(self)
        with painter:
            painter.drawComplexControl(QStyle.ComplexControl.CC_ComboBox, option)
            painter.setFont(font)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)

    def event(self, event: QEvent) -> bool:
        is_tip = event.type() == QEvent.Type.ToolTip
        return (is_tip and _show_whole_text(self, event, self.currentText(), self.room)) or super().event(
            event
        )

    def showPopup(self) -> None:
        self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 24, 600))
        self.is_open = True
        super().showPopup()

    def hidePopup(self) -> None:
        self.is_open = False
        super().hidePopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # the wheel scrolls the panel, and must not change a setting on its way

    def _picked(self) -> None:
        self.chosen.emit(self.value)


class Switch(QFrame):
    """A few choices side by side. `options` maps each value to its caption and tooltip."""

    chosen = Signal(object)

    def __init__(self, options: Mapping[Any, tuple[str, str]]) -> None:
        super().__init__()
        styled(self, "switch")
        self.buttons = {
            value: Button(text, hint=hint, kind="segment") for value, (text, hint) in options.items()
        }
        self._group = QButtonGroup(self)
        for index, button in enumerate(self.buttons.values()):
            button.setCheckable(True)
            button.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
            self._group.addButton(button, index)
        self.setLayout(row(*self.buttons.values(), spacing=0, margin=1))
        self._group.idClicked.connect(self._picked)

    def show_value(self, value: Any) -> None:
        self.buttons[value].setChecked(True)

    def _picked(self, index: int) -> None:
        self.chosen.emit(list(self.buttons)[index])


class Fold(QWidget):
    """A caption that opens to show more."""

    def __init__(self, caption: str, *parts: Part) -> None:
        super().__init__()
        self.button = Button(caption, "on", kind="fold")
        self.body = holder(column(*parts, spacing=5))
        self.body.hide()
        self.header = row(self.button, None)
        self.setLayout(column(self.header, self.body, spacing=4))
        self.button.clicked.connect(self._toggle)

    def set_open(self, is_open: bool) -> None:
        self.body.setVisible(is_open)
        self.button.set_picture("down" if is_open else "on")

    def _toggle(self) -> None:
        self.set_open(self.body.isHidden())
