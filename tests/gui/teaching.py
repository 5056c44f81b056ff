"""Reaching the lessons and presentation mode as a user does."""

from ransac_explorer.gui.lessons.lessons import Lessons
from ransac_explorer.lessons import lesson_content
from tests.gui.driving import click, press, settle


def pick(window, menu_name, words):
    """Open a menu and click the entry that holds these words."""
    menu = window.menus[menu_name]
    action = next(action for action in menu.actions() if words in action.text().replace("&", ""))
    menu.popup(window.mapToGlobal(window.rect().topLeft()))
    click(menu, menu.actionGeometry(action).center())
    window.activateWindow()
    settle(window)


def open_lesson(window, name):
    """Returns the view that shows it."""
    pick(window, "Lessons", lesson_content(name)["title"])
    assert window.findChild(Lessons).lesson.name == name
    return window.view


def present(window):
    """F5 on a projector of 1280×720, whatever screen the test has."""
    press(window, "F5")
    assert window.isFullScreen()
    window.showNormal()
    window.resize(1280, 720)
    window.activateWindow()
    settle(window)
