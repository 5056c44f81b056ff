"""Running the window in a process of its own, since two bindings of Qt cannot share one."""

import pickle
import subprocess
import sys
import threading
from contextlib import suppress
from typing import Any

from ransac_explorer.core.processes import start_module

_OTHER_BINDINGS = ("PyQt6", "PyQt5", "PySide2")


def other_binding() -> str:
    """The name of one that this process has imported, if any."""
    return next((name for name in _OTHER_BINDINGS if sys.modules.get(name)), "")


def run_apart(binding: str, content: Any) -> None:
    """Show `content`, and wait for the window to close unless that would freeze the binding's own windows."""
    sent = pickle.dumps(content, pickle.HIGHEST_PROTOCOL)
    process = start_module(f"{__package__}.launch", stdin=subprocess.PIPE)
    core = sys.modules.get(f"{binding}.QtCore")
    if core is not None and core.QThread.currentThread().loopLevel() > 0:
        assert process.stdin is not None
        with suppress(BrokenPipeError), process.stdin:  # here, so that the caller may end before the window
            process.stdin.write(sent)
        threading.Thread(target=process.wait, daemon=True).start()
        return
    process.communicate(sent)
    if process.returncode:
        raise OSError(f"The window's process ended with status {process.returncode}.")
