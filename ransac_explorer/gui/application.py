"""The process's one Qt application, which may be another program's."""

import locale
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ransac_explorer.core.overlap import while_any
from ransac_explorer.gui.display import usable_platform

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

PROGRAM = "ransac-explorer"


def start_application() -> None:
    """Make one unless there is one. Raises `OSError` where no window can open."""
    widgets = sys.modules.get("PySide6.QtWidgets")
    if widgets and widgets.QApplication.instance():
        return
    new_application(usable_platform())


def new_application(platform: str) -> "QApplication":
    """An empty name leaves the choice of platform to Qt."""
    from PySide6.QtWidgets import QApplication

    # Qt adopts the user's locale, which would change how Python's own libraries read and write dates.
    before = locale.setlocale(locale.LC_ALL)
    application = QApplication([PROGRAM, *(["-platform", platform] if platform else [])])
    locale.setlocale(locale.LC_ALL, before)
    application.setDesktopFileName(PROGRAM)
    return application


@while_any
def borrowed_look() -> Iterator[None]:
    """The theme is set on the whole application, so the look that it had is put back afterwards."""
    from PySide6.QtWidgets import QApplication

    from ransac_explorer.gui.theme import themes
    from ransac_explorer.gui.window import TITLE

    name, style = QApplication.applicationName(), QApplication.style().name()
    palette, font = QApplication.palette(), QApplication.font()
    QApplication.setApplicationName(TITLE)
    yield
    QApplication.setApplicationName(name)
    QApplication.setStyle(style)
    QApplication.setPalette(palette)
    QApplication.setFont(font)
    themes.forget()
