"""Work for a command that needs the window's plots, but no display."""

from PySide6.QtCore import QEventLoop

from ransac_explorer.core.atomic import PathLike
from ransac_explorer.gui.assembly import bare_window
from ransac_explorer.gui.exporting.figures import ensure_application
from ransac_explorer.gui.lessons.handout import HandoutExport
from ransac_explorer.gui.theme import themes
from ransac_explorer.lessons.lecture import Lecture


def write_handout(path: PathLike, lecture: Lecture, source: PathLike | None) -> None:
    """`source` is the lecture's own file. Raises `ValueError` if the page cannot be written."""
    ensure_application()
    themes.use(dark=False, scale=1.0)
    window, loop, failures = bare_window(), QEventLoop(), list[Exception]()
    window.runner.refused.connect(lambda message: failures.append(ValueError(message)))
    window.runner.crashed.connect(lambda report: failures.append(RuntimeError(report)))
    HandoutExport(window, lecture, path, source).ended.connect(loop.quit)
    loop.exec()
    window.runner.close(patience=60)
    window.deleteLater()
    if failures:
        raise failures[0]
