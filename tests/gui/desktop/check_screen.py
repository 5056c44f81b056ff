"""The window's size, full screen and the themes, as the screen shows them."""

from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QScrollArea

from ransac_explorer.gui.screen import Overflow
from ransac_explorer.gui.theme import themes
from tests.gui.desktop.seat import count_on_screen, key, on_screen, wait_for_picture
from tests.gui.driving import settle, wait_until


def shows(window, condition):
    wait_until(lambda: condition() and not window.runner.busy)
    wait_for_picture(window)


def steps_through_the_timeline(window):
    """The green fit gives way to an amber trial, and comes back."""
    green = count_on_screen(window, "point-wise")
    key("Home")
    shows(
        window, lambda: window.view.timeline.step == 0 and count_on_screen(window, "point-wise") < green - 300
    )
    key("End")
    shows(window, lambda: count_on_screen(window, "point-wise") > green - 100)


def test_the_window_opens_within_the_screen_and_every_part_can_be_reached(make_window):
    first = make_window()
    shows(first, first.isActiveWindow)
    assert first.frameGeometry().height() > first.height(), "there is no window manager"
    overflow: QScrollArea = first.findChild(Overflow)
    assert overflow.horizontalScrollBar().isVisible() == (first.screen().size().width() < 890)
    assert not overflow.verticalScrollBar().isVisible()

    first.setGeometry(300, 300, 3000, 2000)  # as on a larger screen that is then unplugged
    first.close()
    second = make_window()
    shows(second, second.isActiveWindow)


def test_full_screen_and_the_other_theme_keep_painting(window):
    shows(window, window.isActiveWindow)
    size, screen = window.size(), window.screen().geometry()
    for leave in ("F5", "Escape"):
        key("F5")
        shows(
            window, lambda: window.isFullScreen() and window.geometry() == screen and window.isActiveWindow()
        )
        assert themes.current.scale == {1920: 1.9, 1280: 1.4, 853: 1.0}[screen.width()]
        assert screen.contains(window.status.mapToGlobal(QPoint(0, window.status.height() - 1)))
        steps_through_the_timeline(window)
        key("ctrl+d")
        shows(window, lambda leave=leave: (on_screen(window)[::8, ::8].mean() < 70) == (leave == "F5"))
        settle(window)
        key(leave)
        shows(window, lambda: not window.isFullScreen() and window.size() == size and window.isActiveWindow())
        assert themes.current.scale == 1
    steps_through_the_timeline(window)
