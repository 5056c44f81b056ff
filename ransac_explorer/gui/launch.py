"""Opening the window, from Python or from the command line. Qt is imported only once it can start."""

import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ransac_explorer.gui.application import borrowed_look, start_application
from ransac_explorer.gui.display import usable_platform
from ransac_explorer.gui.other_qt import other_binding, run_apart

if TYPE_CHECKING:
    from ransac_explorer.gui.window import Window


def explore(X: Any = None, y: Any = None) -> "Window | None":
    """Open the explorer on arrays, a data frame, a table or a path; with nothing, on the paper's example.

    `y` is the target's values, or its column's name. The call returns when the window is closed, unless a
    Qt application is running already. Once PyQt is imported the window runs in a process of its own, and
    None is returned.
    """
    content = _content(X, y)
    if binding := other_binding():
        usable_platform()  # so that the caller gets the error
        run_apart(binding, content)
        return None
    window = _run(partial(_open, content))
    if not window.isVisible():
        window.runner.close(patience=60)  # Python goes on, so even a compilation must end first
    return window


def _content(X: Any, y: Any) -> Any:
    """None, a path, or the arguments of `Window.open_table`."""
    if isinstance(X, str | os.PathLike):
        if y is None:
            return _existing(X)
        from ransac_explorer.tables.reader import read_table

        X = read_table(Path(X))
    if X is None:
        return None
    from ransac_explorer.tables.memory import table_from
    from ransac_explorer.tables.roles import target_is_a_guess

    table, selection = table_from(X, y)
    return table, selection, "", y is None and target_is_a_guess(table)


def _open(content: Any, window: "Window") -> None:
    if isinstance(content, Path):
        window.open_path(content)
    elif content is not None:
        window.open_table(*content)
    else:
        window.started_empty.emit()


def launch(path: str | Path | None = None, lesson: str | None = None) -> int:
    """Run the window as the whole program, and return its exit status."""
    if lesson is not None:
        from ransac_explorer.lessons import lesson_content

        lesson_content(lesson)  # a wrong name is refused before any window opens
    file = None if path is None else _existing(path)

    def prepare(window: "Window") -> None:
        if lesson is not None:
            window.lesson_requested.emit(lesson)
        if lesson is None or file is not None:
            _open(file, window)

    return _run_as_program(prepare)


def show_failure(message: str) -> None:
    """For a program that has neither a window nor a console to say it in."""
    start_application()
    from PySide6.QtCore import Qt
    from PySide6.QtWidgets import QMessageBox

    box = QMessageBox(QMessageBox.Icon.Critical, "RANSAC Explorer", message)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.exec()


def _run_as_program(prepare: Callable[["Window"], Any]) -> int:
    window = _run(prepare)
    if not window.runner.close(patience=0):
        # Compiling, or another library's fit, cannot be interrupted, and holds nothing worth waiting for.
        from ransac_explorer.groups.helpers import stop_helpers

        stop_helpers()
        sys.stdout.flush()
        os._exit(0)
    return 0


def _existing(path: Any) -> Path:
    if not Path(path).exists():
        raise ValueError(f"There is no file '{path}'.")
    return Path(path)


def _run(prepare: Callable[["Window"], Any]) -> "Window":
    start_application()
    from PySide6.QtCore import QThread
    from PySide6.QtWidgets import QApplication

    from ransac_explorer.gui.assembly import build_window
    from ransac_explorer.gui.idle_compiler import IdleCompiler

    with ExitStack() as borrowed:
        borrowed.enter_context(borrowed_look())
        window = build_window()
        window.runner.at_the_end(borrowed.pop_all().close)
    IdleCompiler(window)
    window.show()
    QApplication.processEvents()  # paint first: a fit imports numba, which would hold that up
    window.activateWindow()
    prepare(window)
    if QThread.currentThread().loopLevel() == 0:
        with _as_the_program(window):
            QApplication.exec()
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


if __name__ == "__main__":  # as `run_apart` starts it
    sys.exit(_run_as_program(partial(_open, pickle.load(sys.stdin.buffer))))
