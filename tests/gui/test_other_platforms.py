"""What Windows and macOS need, as far as any platform can show it."""

import sys
from importlib import import_module
from inspect import getsource

import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QWidget

from ransac_explorer import cli
from ransac_explorer.cli import windowed
from ransac_explorer.gui import keys
from ransac_explorer.gui.help import Help
from tests.gui.driving import press, settle
from tests.outputs.examples import line_file


def test_a_mac_is_told_of_its_own_keys(make_window, monkeypatch):
    monkeypatch.setattr(keys, "_IS_MAC", True)
    window = make_window()
    press(window, "F1")
    tips = " ".join(widget.toolTip() for widget in window.findChildren(QWidget))
    assert "(⌘O)" in tips and "Ctrl" not in tips
    assert "hold ⌘ too" in window.findChild(Help).text.toPlainText()
    assert keys.with_local_keys("Ctrl+Shift+S on Ctrl and Ctrl+drug") == "⇧⌘S on Ctrl and Ctrl+drug"


@pytest.mark.parametrize("key", ["Del", "Backspace"])
def test_either_delete_key_erases_the_selected_rows(window, key):
    window.document.select([3, 4])
    press(window, key)
    settle(window)
    assert window.document.result.problem.n_rows == 499


def test_commands_work_with_no_console(tmp_path, monkeypatch):
    words = ["fit", str(line_file(tmp_path, "data.csv")), "--output", str(tmp_path / "rows.csv")]
    monkeypatch.setattr(sys, "stdout", None)
    monkeypatch.setattr(sys, "stderr", None)
    assert cli.main(words) == 0 and (tmp_path / "rows.csv").exists()
    sys.stdout.close()
    sys.stderr.close()


@pytest.mark.parametrize("word", ["<b>absent.csv", "--wrong"])
def test_the_windowed_program_says_in_a_box_why_it_does_not_start(qapp, monkeypatch, word):
    shown = []

    def read():
        shown.append(QApplication.activeModalWidget().text())
        QApplication.activeModalWidget().accept()

    monkeypatch.setattr(sys, "argv", ["ransac-explorer-window", word])
    monkeypatch.setattr(sys, "stderr", None)
    QTimer.singleShot(0, read)
    assert windowed.main() > 0 and word in shown[0]


@pytest.mark.parametrize("name", ["regressors", "classifiers", "shapes"])
def test_the_estimators_load_without_docstrings_as_under_python_oo(name):
    """Only their own module is stripped: recompiling every library would take many seconds."""
    module = import_module(f"ransac_explorer.estimators.{name}")
    names = {"__name__": module.__name__}
    exec(compile(getsource(module), module.__file__, "exec", optimize=2), names)
    assert names.keys() >= {key for key in vars(module) if not key.startswith("__")}
