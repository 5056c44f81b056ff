"""Opening the window, from Python or from the command line. Qt is imported only once it can start."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ransac_explorer.gui.display import require_display

if TYPE_CHECKING:
    from ransac_explorer.gui.window import Window


def explore(X: Any = None, y: Any = None) -> "Window":
    """Open the explorer on arrays, a data frame, a table or a path; with nothing, on the paper's example.

    `y` is the target's values, or its column's name. The call returns when the window is closed, unless a
    Qt application is running already.
    """
    window = _run(_opener(X, y))
    if not window.isVisible():
        window.runner.close(patience=60)  # Python goes on, so even a compilation must end first
    return window


def _opener(X: Any, y: Any) -> Callable[["Window"], Any]:
    if isinstance(X, str | os.PathLike):
        if y is None:
            path = _existing(X)
            return lambda window: window.open_path(path)
        from ransac_explorer.tables.reader import read_table

        X = read_table(Path(X))
    if X is None:
        return lambda window: None
    from ransac_explorer.tables.memory import table_from

    table, selection = table_from(X, y)
    return lambda window: window.open_table(table, selection)


def launch(path: str | Path | None = None, lesson: str | None = None) -> int:
    """Run the window as the whole program, and return its exit status."""
    if lesson is not None:
        from ransac_explorer.lessons import lesson_content

        lesson_content(lesson)  # a wrong name is refused before any window opens
    file = None if path is None else _existing(path)

    def prepare(window: "Window") -> None:
        if lesson is not None:
            window.lesson_requested.emit(lesson)
        if file is not None:
            window.open_path(file)

    window = _run(prepare)
    if not window.runner.close(patience=0):
        # Compiling, or another library's fit, cannot be interrupted, and holds nothing worth waiting for.
        sys.stdout.flush()
        os._exit(0)
    return 0


def _existing(path: Any) -> Path:
    if not Path(path).exists():
        raise ValueError(f"There is no file '{path}'.")
    return Path(path)


def _run(prepare: Callable[["Window"], Any]) -> "Window":
    if (
        "PySide6.QtWidgets" not in sys.modules
        or sys.modules["PySide6.QtWidgets"].QApplication.instance() is None
    ):
        require_display()
    from PySide6.QtCore import QThread
    from PySide6.QtWidgets import QApplication

    from ransac_explorer.gui.assembly import build_window
    from ransac_explorer.gui.window import TITLE

    application = QApplication.instance() or QApplication(["ransac-explorer"])
    application.setApplicationName(TITLE)
    window = build_window()
    window.show()
    application.processEvents()  # paint first: a fit imports numba, which would hold that up
    window.activateWindow()
    prepare(window)
    if QThread.currentThread().loopLevel() == 0:
        with _as_the_program(window):
            application.exec()
    return window


@contextmanager
def _as_the_program(window: "Window") -> Iterator[None]:
    """Send uncaught errors to the window's banner, and let Ctrl+C close it."""
    from ransac_explorer.gui.runner import error_report

    hook, sys.excepthook = sys.excepthook, lambda _, error, __: window.show_report(error_report(error))
    in_main_thread = threading.current_thread() is threading.main_thread()
    handler = signal.signal(signal.SIGINT, lambda *_: window.close()) if in_main_thread else None
    try:
        yield
    finally:
        sys.excepthook = hook
        if handler is not None:
            signal.signal(signal.SIGINT, handler)
