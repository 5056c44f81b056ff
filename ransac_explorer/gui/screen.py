"""Keeps the window and its dialogs on the screen, whatever its size and scaling."""

from PySide6.QtCore import QEvent, QMargins, QObject, QRect, QSize, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QApplication, QFrame, QScrollArea, QWidget

_UNBOUNDED = QRect(0, 0, 100_000, 100_000)
_ROOM_FOR_BARS = QSize(20, 140)  # the frame, the title, the menus and the status bar


def usable_area(widget: QWidget) -> QRect:
    """Its screen without the desktop's panels. The offscreen platform's screen is made up, and no bound."""
    return (
        _UNBOUNDED if QGuiApplication.platformName() == "offscreen" else widget.screen().availableGeometry()
    )


def keep_on_screen(window: QWidget) -> None:
    """Shrink and move a top-level widget until all of it shows, with its frame."""
    if window.isMaximized() or window.isFullScreen():
        return
    area, inner, outer = usable_area(window), window.geometry(), window.frameGeometry()
    if area.contains(outer):
        return
    before, after = inner.topLeft() - outer.topLeft(), outer.bottomRight() - inner.bottomRight()
    area = area.marginsRemoved(QMargins(before.x(), before.y(), after.x(), after.y()))
    size = inner.size().boundedTo(area.size()).expandedTo(window.minimumSize())
    left = max(area.left(), min(inner.left(), area.right() + 1 - size.width()))
    top = max(area.top(), min(inner.top(), area.bottom() + 1 - size.height()))
    window.setGeometry(left, top, size.width(), size.height())


class ScreenKeeper(QObject):
    """Fits a window and each of its dialogs when it first gets the focus, since only then has it a frame.

    Where the user puts it afterwards is left alone.
    """

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusWindowChanged.connect(self._fit_newcomer)

    def _fit_newcomer(self) -> None:
        active = owner = QApplication.activeWindow()
        while owner is not None and owner is not self._window:
            owner = owner.parentWidget()
        if active is not None and owner is not None and not active.property("fitted"):
            active.setProperty("fitted", True)
            keep_on_screen(active)


class Overflow(QScrollArea):
    """Asks for the room that its content needs, and scrolls instead where the screen has not that much."""

    def __init__(self, content: QWidget) -> None:
        super().__init__(widgetResizable=True)
        self._content = content
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setWidget(content)

    def minimumSizeHint(self) -> QSize:
        return self._content.minimumSizeHint().boundedTo(usable_area(self).size() - _ROOM_FOR_BARS)

    def sizeHint(self) -> QSize:
        return self._content.sizeHint().boundedTo(usable_area(self).size() - _ROOM_FOR_BARS)

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:
            self.updateGeometry()
        return super().viewportEvent(event)
