"""Starting, themes, layout and help."""

import os
import shutil
import socket
import subprocess
import sys

import numpy as np
import pytest
from PySide6.QtGui import QFontMetricsF
from PySide6.QtWidgets import QAbstractButton, QLabel

from ransac_explorer.gui import display
from ransac_explorer.gui.help import Help
from ransac_explorer.gui.theme import Theme, themes
from tests.gui.driving import click, count_colour, pixels, press, settle

# Closes the window once its fit is painted, and prints what it saw.
VISITOR = """
import sys
import numpy as np
from ransac_explorer import explore
from ransac_explorer.gui.window import Window
from PySide6.QtCore import QTimer
from PySide6.QtGui import QGuiApplication

def shown(window, event):
    print("heavy:", [name for name in ("numba", "sklearn", "pandas", "scipy.stats") if name in sys.modules])
    def look():
        scene = window.view.scene
        if scene and scene.answer.result and not window.runner.busy:
            screen = window.screen().grabWindow(window.winId()).toImage()
            green = window.view.data_plot.theme.colour("point-wise").rgb()
            drawn = (np.frombuffer(screen.constBits(), np.uint32) | 0xFF000000) == green
            if drawn.sum() > 200:
                inliers = scene.answer.result.inlier_mask.sum()
                print(QGuiApplication.platformName(), inliers, "sklearn" in sys.modules)
                window.close()
    QTimer(window, interval=50, timeout=look).start()

Window.showEvent = shown
x = np.arange(50.0)
explore(x, np.where(x == 7, 500, 2 * x + np.sin(x * x)))
"""


def python(*arguments, prefix=(), **environment):
    unset = ("DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET", "XDG_SESSION_TYPE", "QT_QPA_PLATFORM")
    inherited = {name: value for name, value in os.environ.items() if name not in unset}
    command = [*prefix, sys.executable, *arguments]
    return subprocess.run(command, env=inherited | environment, capture_output=True, text=True, timeout=150)


@pytest.mark.skipif(not shutil.which("xvfb-run"), reason="needs Xvfb")
def test_a_real_window_shows_before_numba_is_imported_and_then_draws_its_fit():
    done = python("-c", VISITOR, prefix=("xvfb-run", "-a", "-s", "-screen 0 1280x720x24"))
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines() == ["heavy: []", "xcb 49 False"]
    assert "Traceback" not in done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can lack a display")
def test_with_no_display_the_command_says_so_and_points_to_fit():
    done = python("-m", "ransac_explorer")
    assert done.returncode != 0 and "no display" in done.stderr and "ransac-explorer fit" in done.stderr
    assert len(done.stderr.splitlines()) <= 2


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux needs these libraries")
def test_a_missing_library_is_named_by_its_package(monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    monkeypatch.setenv("DISPLAY", ":0")
    for name in ("WAYLAND_DISPLAY", "XDG_SESSION_TYPE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(display, "_loads", lambda library: "cursor" not in library)
    with pytest.raises(OSError, match=r"apt-get install libxcb-cursor0$"):
        display.usable_platform()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has Wayland")
@pytest.mark.parametrize("named", [{}, {"QT_QPA_PLATFORM": "wayland"}, {"QT_QPA_PLATFORM": "wayland;xcb"}])
def test_a_stale_wayland_display_is_named_instead_of_aborting(tmp_path, named):
    done = python("-m", "ransac_explorer", WAYLAND_DISPLAY="gone", XDG_RUNTIME_DIR=str(tmp_path), **named)
    assert done.returncode > 0 and "'gone' does not answer" in done.stderr
    assert len(done.stderr.splitlines()) <= 2


@pytest.mark.skipif(not shutil.which("xvfb-run"), reason="needs Xvfb")
def test_with_a_stale_wayland_display_the_window_opens_on_x11(tmp_path):
    stale = {"WAYLAND_DISPLAY": "gone", "XDG_RUNTIME_DIR": str(tmp_path), "QT_QPA_PLATFORM": "wayland"}
    done = python("-c", VISITOR, prefix=("xvfb-run", "-a", "-s", "-screen 0 1280x720x24"), **stale)
    assert done.returncode == 0 and "xcb 49" in done.stdout, done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has Wayland")
def test_a_wayland_display_is_taken_only_while_it_listens(monkeypatch, tmp_path):
    for name in ("QT_QPA_PLATFORM", "DISPLAY", "WAYLAND_SOCKET"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(tmp_path)  # a socket's path must be short
    monkeypatch.setenv("XDG_RUNTIME_DIR", ".")
    monkeypatch.setenv("WAYLAND_DISPLAY", "compositor")
    monkeypatch.setattr(display, "_loads", lambda library: True)
    with socket.socket(socket.AF_UNIX) as compositor:
        compositor.bind("compositor")
        compositor.listen()
        assert display.usable_platform() == "wayland"
    with pytest.raises(OSError, match="'compositor' does not answer"):
        display.usable_platform()


@pytest.mark.parametrize("before", ["import PyQt6", "os.environ['PYQTGRAPH_QT_LIB'] = 'PyQt6'"])
def test_explore_works_beside_pyqt(tmp_path, before):
    """The window's process, whichever that is, takes the visitor from its path."""
    (tmp_path / "PyQt6.py").touch()
    setup, _, call = VISITOR.partition("x = np.arange")
    (tmp_path / "sitecustomize.py").write_text(setup)
    visit = "" if before == "import PyQt6" else setup
    script = f"import os, sys; sys.path.insert(0, {str(tmp_path)!r}); {before}\n{visit}"
    script += f"\nimport numpy as np\nfrom ransac_explorer import explore\nx = np.arange{call}"
    script += "print('PySide6' in sys.modules, os.environ.get('PYQTGRAPH_QT_LIB'))"
    done = python("-c", script, QT_QPA_PLATFORM="offscreen")
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines()[1:] == ["offscreen 49 False", "True PyQt6" if visit else "False None"]


def test_a_missing_file_is_refused_before_any_window_opens(tmp_path):
    done = python("-m", "ransac_explorer", str(tmp_path / "absent.csv"))
    assert done.returncode != 0 and "absent.csv" in done.stderr and "Traceback" not in done.stderr


def test_theme_and_layout_are_remembered(make_window):
    first = make_window()
    assert pixels(first).mean() > 200
    press(first, "Ctrl+D")
    assert pixels(first).mean() < 70 and count_colour(first.view.data_plot, "inlier") > 1000
    first.view.splitters["columns"].moveSplitter(340, 1)
    width = first.view.sidebar.width()
    first.close()
    themes.use(dark=False)
    second = make_window()
    second.resize(first.size())  # which the offscreen platform's small screen has cut
    settle(second)
    assert themes.current.dark and second.view.sidebar.width() == width > 300


@pytest.mark.parametrize("name", ["Fit", "Classify", "Study"])
def test_each_view_is_built_when_first_shown_and_fits_a_small_screen(window, name):
    assert list(window.views) == ["Fit"]
    click(window.switch.buttons[name])
    if name == "Study":
        press(window, "Esc")
    settle(window)
    assert window.view.name == name and (window.width(), window.height()) == (1280, 720)
    for widget in (*window.findChildren(QLabel), *window.findChildren(QAbstractButton)):
        wraps = isinstance(widget, QLabel) and widget.wordWrap()
        if widget.isVisible() and widget.text() and not wraps:
            assert widget.width() >= widget.sizeHint().width() - 4, widget.text()
    if name == "Fit":
        assert not window.view.sidebar.verticalScrollBar().isVisible()


def test_a_lesson_can_show_only_some_parts(window):
    view = window.view
    view.show_only(["noise", "point-supports"])
    visible = {name for name, part in view.parts.items() if part.isVisible()}
    assert visible == {"noise", "settings", "sidebar", "point-supports", "plots"}
    view.show_only(None)
    assert view.parts["data"].isVisible() and view.timeline.isVisible()


def test_a_display_restores_the_same_picture(window):
    view = window.view
    view.set_display({"kind": "residuals", "place": ["Trials", 5], "selection": [3], "plain": False})
    settle(window)
    stored, before = view.display(), pixels(view.data_plot)
    view.set_display({})
    settle(window)
    assert view.scene.kind == "curve" and view.timeline.place is None
    view.set_display(stored)
    settle(window)
    np.testing.assert_array_equal(pixels(view.data_plot), before)


def test_help_lists_the_keys_and_the_symbols(window):
    assert not window.windowIcon().pixmap(32).isNull()
    press(window, "F1")
    dialog = window.findChild(Help)
    assert all(
        key in dialog.text.toPlainText() for key in ("Ctrl+O", "Ctrl+S", "Space", "PgDown", "Esc", "F5")
    )
    click(dialog.switch.buttons["Glossary"])
    assert {*"εsσHtβξ", "N′"} <= set(dialog.text.toPlainText().split())
    dialog.close()


def test_enlarged_type_shrinks_to_its_usual_size_before_it_is_cut(qapp):
    words, large, usual = "Outliers found", Theme(scale=1.5), Theme()
    room = QFontMetricsF(usual.font()).horizontalAdvance(words) + 1
    assert large.fitted(words, large.font(), 2 * room) == (words, large.font())
    assert large.fitted(words, large.font(), room) == (words, usual.font())
    for theme in (large, usual):
        text, font = theme.fitted(words, theme.font(), room / 2)
        assert text.endswith("…") and font == usual.font()
