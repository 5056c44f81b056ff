"""Every window test gets its own preferences, and fails on a Qt warning, a crash or a thread left running."""

import gc

import pytest
from PySide6.QtCore import QCoreApplication, QEvent, QSettings, QtMsgType
from shiboken6 import isValid

from ransac_explorer.gui.assembly import build_window
from tests.gui.driving import settle

# What the offscreen platform says of itself, whatever the program does.
PLATFORM_REMARKS = ("This plugin does not support", "XDG_RUNTIME_DIR")


@pytest.fixture(autouse=True)
def private_home(tmp_path, monkeypatch):
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path / "config"))
    for name in ("CONFIG", "DATA", "STATE"):
        monkeypatch.setenv(f"XDG_{name}_HOME", str(tmp_path / name.lower()))


@pytest.fixture(autouse=True)
def never_idle(monkeypatch):
    """Reruns that began whenever a test paused would cost time, and redraw a plot under it."""
    monkeypatch.setattr("ransac_explorer.gui.study.observed.IDLE_MILLISECONDS", 10**8)


@pytest.fixture
def make_window(qapp, qtlog):
    """Opens a settled window at 1280×720. Set `window.report = ""` after a crash that a test expects."""
    made = []

    def make(**options):
        window = build_window(**options)
        made[:] = [*filter(isValid, made), window]
        window.show()
        window.activateWindow()
        settle(window)
        return window

    yield make
    for window in filter(isValid, made):
        window.guards.clear()
        window.close()
        assert window.runner.close(patience=30), "a thread outlived the window"
        report = window.report
        window.deleteLater()
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        assert not report, report
    gc.collect(1)
    warnings = [record.message for record in qtlog.records if record.type != QtMsgType.QtDebugMsg]
    assert not [text for text in warnings if not any(remark in text for remark in PLATFORM_REMARKS)]


@pytest.fixture
def window(make_window):
    return make_window()
