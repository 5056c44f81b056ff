"""In another program's process, the package leaves everything as it found it."""

import subprocess
import sys

import pytest

# What the libraries do as they are imported is their own affair, so they come first.
PRELUDE = """
import gc, locale, logging, os, random, signal, sys, threading, time, warnings
import numpy as np, psutil, threadpoolctl
import numba.core.event, numba.np.arraymath, polars, pyqtgraph, scipy.stats, sklearn.ensemble, sklearn.svm
from PySide6.QtCore import QEvent, QTimer
from PySide6.QtWidgets import QApplication

def state():
    now = {
        "collector": (gc.isenabled(), gc.get_threshold(), gc.get_freeze_count() > 1000, list(gc.callbacks)),
        "switch interval": sys.getswitchinterval(),
        "hooks": (sys.excepthook, sys.unraisablehook, threading.excepthook, sys.stdout, sys.stderr),
        "interrupts": signal.getsignal(signal.SIGINT),
        "warnings": list(warnings.filters),
        "logging": (logging.root.level, list(logging.root.handlers)),
        "environment": dict(os.environ),
        "paths": (os.getcwd(), list(sys.path)),
        "locale": locale.setlocale(locale.LC_ALL),
        "numpy": (np.geterr(), np.get_printoptions(), np.random.get_state()[1].tolist(), random.getstate()),
        "threads of BLAS": [pool["num_threads"] for pool in threadpoolctl.threadpool_info()],
        "numba": list(numba.core.event._registered["numba:compile"]),
        "pyqtgraph": dict(pyqtgraph.CONFIG_OPTIONS),
        "processes": psutil.Process().children(),
    }
    if host:
        now["look"] = host.applicationName(), host.style().name(), host.palette(), host.font()
    return now

def changes():
    return [name for name, value in state().items() if value != before[name]]

host = None
"""

ALONE = """
before = state()
import importlib, pkgutil, ransac_explorer
for module in pkgutil.walk_packages(ransac_explorer.__path__, "ransac_explorer."):
    if not module.name.endswith(("jcamp", "ply")):  # they bring libraries with settings of their own
        importlib.import_module(module.name)
assert not changes(), changes()

X, y = sample = ransac_explorer.datasets.case_1(n_rows=60)
ransac_explorer.baselines.fit_rival("huber", sample.problem)
assert not changes(), changes()

from ransac_explorer import warm_up
from ransac_explorer.gui.window import Window
warm_up.is_needed = lambda: True

def close_once_compiling(window, event):
    def look():
        if window.document.result and psutil.Process().children():
            assert {"collector", "hooks", "numba", "processes"} < set(changes())
            window.close()
    QTimer(window, interval=20, timeout=look).start()

Window.showEvent = close_once_compiling
assert not ransac_explorer.explore(X, y).report
assert not changes(), changes()
"""

HOSTED = """
from ransac_explorer import explore
host = QApplication([])
host.setStyle("Windows")
host.setQuitOnLastWindowClosed(False)
gc.freeze()
sys.setswitchinterval(0.02)
before, release, seen = state(), threading.Event(), []

def wait(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        host.processEvents()
        time.sleep(0.005)

def visit():
    first, second = explore(), explore()
    started = threading.Event()
    second.runner.start(lambda run: started.set() or release.wait())  # unstoppable, like a compilation
    started.wait()
    wait(lambda: first.document.result and second.document.result)
    first.close()
    seen.append(gc.isenabled())
    second.close()
    seen.append(gc.isenabled())
    release.set()
    wait(gc.isenabled)
    seen.append(changes())
    explore().deleteLater()
    host.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    wait(gc.isenabled)
    seen.append(changes())
    seen.append(explore().isVisible())  # and this one is still open when Python exits

QTimer.singleShot(0, lambda: (visit(), host.exit()))
host.exec()
assert seen == [False, False, [], [], True], seen
"""


@pytest.mark.parametrize("program", [ALONE, HOSTED], ids=["a script", "a Qt program"])
def test_importing_fitting_and_exploring_leave_the_interpreter_as_it_was(program, monkeypatch):
    monkeypatch.setenv("LC_ALL", "C.UTF-8")  # which Qt would adopt in full, and Python only for text
    monkeypatch.setenv("PYQTGRAPH_QT_LIB", "PySide6")
    done = subprocess.run(
        [sys.executable, "-c", PRELUDE + program], capture_output=True, text=True, timeout=200
    )
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
