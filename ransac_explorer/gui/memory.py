"""Gives freed memory back to the system, which glibc otherwise keeps after large data have been closed."""

import ctypes
import platform
import threading

from PySide6.QtCore import QTimer

from ransac_explorer.gui.runner import Runner

IDLE_MILLISECONDS = 2000


def release_freed_memory() -> None:
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def release_when_idle(runner: Runner) -> None:
    def release() -> None:
        if not runner.busy:  # on a thread, since it takes a frame or two
            threading.Thread(target=release_freed_memory, daemon=True).start()

    timer = QTimer(runner, singleShot=True, interval=IDLE_MILLISECONDS)
    timer.timeout.connect(release)
    runner.jobs_changed.connect(timer.start)
