"""Compiles the kernels that no fit has needed yet, once the window is idle.

That takes a process of its own: numba holds the GIL, and a lock that any other fit would wait for.
"""

import os
import subprocess
import sys
from contextlib import suppress

from PySide6.QtCore import QObject, QTimer

from ransac_explorer.core.processes import start_module
from ransac_explorer.core.run import Run
from ransac_explorer.gui.window import Window

_IDLE_MILLISECONDS = 300


class IdleCompiler(QObject):
    """Closing the window ends the process. What it had compiled is kept, and the next window goes on."""

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._runner = window.runner
        self.process: subprocess.Popen[bytes] | None = None
        self._poll = QTimer(self, interval=_IDLE_MILLISECONDS)
        self._poll.timeout.connect(self._start_if_idle)
        self._poll.start()
        window.closed.connect(self.stop)

    def _start_if_idle(self) -> None:
        if not self._runner.busy:
            self._poll.stop()
            # If it cannot start, each kernel is still compiled when a fit needs it.
            self._runner.start(_is_needed, self._start, failed=lambda message: None)

    def _start(self, is_needed: bool) -> None:
        if is_needed:
            with suppress(OSError):
                self.process = _start_at_lowest_priority("ransac_explorer.warm_up")

    def stop(self) -> None:
        self._poll.stop()
        if self.process is not None:
            self.process.kill()
            self.process.wait()


def _is_needed(run: Run) -> bool:
    from ransac_explorer import warm_up

    return warm_up.is_needed()


def _start_at_lowest_priority(module: str) -> "subprocess.Popen[bytes]":
    silent = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    if sys.platform == "win32":
        # From the start, since a virtual environment's Python only starts another, which inherits it.
        return start_module(module, creationflags=subprocess.IDLE_PRIORITY_CLASS, **silent)
    process = start_module(module, **silent)
    os.setpriority(os.PRIO_PROCESS, process.pid, 19)
    return process
