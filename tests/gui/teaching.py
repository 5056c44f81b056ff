"""Reaching the lessons and presentation mode as a user does."""

import re

from ransac_explorer.gui.lessons.lessons import Lessons
from ransac_explorer.lessons import lesson_content
from tests.gui.driving import click, press, settle


def _entries(menu):
    for action in menu.actions():
        yield from _entries(action.menu()) if action.menu() else [(menu, action)]


def pick(window, menu_name, words):
    """Open a menu, or the submenu that has it, and click the entry that holds these words."""
    entries = _entries(window.menus[menu_name])
    menu, action = next(entry for entry in entries if words in entry[1].text().replace("&", ""))
    menu.popup(window.mapToGlobal(window.rect().topLeft()))
    click(menu, menu.actionGeometry(action).center())
    window.activateWindow()
    settle(window)


def step(window, key="PgDown", times=1):
    for _ in range(times):
        press(window, key)
        settle(window)


def mark(plot, label):
    """The one whose legend entry begins so, or None."""
    return next((mark for mark in plot.marks if mark.label.startswith(label)), None)


def uses(term, text):
    return re.search(rf"(?<![\w-]){re.escape(term)}s?(?![\w′-])", text, 0 if len(term) < 3 else re.I)


def click_row(plot, row):
    placed = plot.picture.rows
    click(plot, (placed.x[row], placed.y[row]))
    settle(plot.window())


def open_lesson(window, name):
    """Returns the view that shows it."""
    pick(window, "Lessons", f".  {lesson_content(name)['title']}")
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
