"""A user's hands and eyes: real mouse and key events, and drawn pixels."""

import time
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QCoreApplication, QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QImage, QKeySequence, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractScrollArea, QApplication

from ransac_explorer.gui.theme import themes

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


def wait_until(condition, seconds=90):
    """Run the event loop, leaving the GIL to the workers in between (QTest.qWait does not)."""
    deadline = time.perf_counter() + seconds
    while True:
        QCoreApplication.processEvents()
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        if condition():
            return
        assert time.perf_counter() < deadline, "waited in vain"
        time.sleep(0.001)


def settle(window, seconds=90):
    """Wait until every job has ended and its outcome is painted."""
    for _ in range(2):
        wait_until(lambda: not window.runner.busy, seconds)


def _target(widget):
    return widget.viewport() if isinstance(widget, QAbstractScrollArea) else widget


def _point(widget, at):
    """A QPoint as it is, (x, y) in a plot's data, or else the middle."""
    if at is None:
        return _target(widget).rect().center()
    return at if isinstance(at, QPoint) else widget.position_of(*at)


def click(widget, at=None, modifiers=PLAIN):
    QTest.mouseClick(_target(widget), LEFT, modifiers, _point(widget, at))


def hover(widget, at):
    """Through the window, since Qt's move on a widget only places the system's pointer."""
    top = widget.window()
    QTest.mouseMove(top.windowHandle(), _target(widget).mapTo(top, _point(widget, at)))


def drag(widget, *path, modifiers=PLAIN, steps=4, each=None, release=True):
    """Press at the first point and move through the rest, calling `each` after every move."""
    target, points = _target(widget), [_point(widget, at) for at in path]
    QTest.mousePress(target, LEFT, modifiers, points[0])
    for start, end in pairwise(points):
        for step in range(1, steps + 1):
            QTest.mouseMove(target, start + (end - start) * (step / steps))
            (each or QCoreApplication.processEvents)()
    if release:
        QTest.mouseRelease(target, LEFT, modifiers, points[-1])


def scroll(widget, turn, at=None):
    target, point = _target(widget), QPointF(_point(widget, at))
    still, phase = Qt.MouseButton.NoButton, Qt.ScrollPhase.NoScrollPhase
    wheel = QWheelEvent(
        point, target.mapToGlobal(point), QPoint(), QPoint(0, turn), still, PLAIN, phase, False
    )
    QApplication.sendEvent(target, wheel)


def slide(slider, *shares, **options):
    """Drag a slider through these shares of its length."""
    points = [QPoint(round(7 + share * (slider.width() - 14)), slider.height() // 2) for share in shares]
    drag(slider, *points, **options)


def press(window, keys):
    """For example "Ctrl+Z", sent to whatever has the focus."""
    combination = QKeySequence(keys)[0]
    QTest.keyClick(QApplication.focusWidget() or window, combination.key(), combination.keyboardModifiers())


def type_into(field, text):
    field.setFocus()
    field.selectAll()
    QTest.keyClick(field, Qt.Key.Key_Backspace)
    QTest.keyClicks(field, text)
    QTest.keyClick(field, Qt.Key.Key_Return)


def choose(combo, caption):
    """Open the list and click the entry that starts so."""
    index = combo.findText(caption, Qt.MatchFlag.MatchStartsWith)
    assert index >= 0, f"no {caption!r} among {[combo.itemText(k) for k in range(combo.count())]}"
    combo.showPopup()
    combo.view().setCurrentIndex(combo.model().index(index, 0))
    QTest.keyClick(combo.view(), Qt.Key.Key_Return)
    combo.window().activateWindow()
    QCoreApplication.processEvents()


def pixels(widget):
    """What the widget draws, as (height, width, 3) bytes."""
    return as_bytes(widget.grab())


def as_bytes(pixmap):
    image = pixmap.toImage().convertToFormat(QImage.Format.Format_RGBA8888)
    return np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), -1, 4)[..., :3].copy()


def count_colour(plot, name, near=None, reach=8, tolerance=40):
    """How many pixels of the plot's inner area, or of those `near` a data point, have a theme's colour."""
    area = plot.box.sceneBoundingRect().toRect()
    if near is not None:
        at = plot.position_of(*near)
        area.setCoords(max(at.x() - reach, 0), max(at.y() - reach, 0), at.x() + reach, at.y() + reach)
    shown = pixels(plot)[area.top() : area.bottom() + 1, area.left() : area.right() + 1].astype(int)
    return int((np.abs(shown - themes.current.colour(name).getRgb()[:3]).max(axis=2) <= tolerance).sum())
