import os
import subprocess
import sys
from pathlib import Path

import pytest

from ransac_explorer.formats.project import load_project
from ransac_explorer.gui.exporting.dialogs import Choice
from ransac_explorer.gui.exporting.recent import RecentFiles
from ransac_explorer.gui.exporting.recovery import Recovery
from tests.gui.answering import answering
from tests.gui.driving import click, press, settle, wait_until
from tests.outputs.examples import STATES, hand_edits, judgement, line_file


def edit(window):
    window.document.edit(hand_edits(window.document.state))
    settle(window)


def copies(window):
    return list(Path(window.preferences.fileName()).parent.glob("recovery/*/*.ransac"))


@pytest.mark.parametrize(
    ("name", "view"), [("mixed file", "Fit"), ("generated", "Fit"), ("labels", "Classify")]
)
def test_a_project_reopens_as_it_was_on_screen(make_window, tmp_path, name, view):
    first = make_window()
    first.show_view(view).document.open(STATES[name](tmp_path))
    first.view.table_button.setChecked(True)
    settle(first)
    with answering(first, tmp_path / "work"):
        press(first, "Ctrl+S")
    for source in tmp_path.glob("*.csv"):
        source.unlink()
    second = make_window()
    second.open_path(tmp_path / "work.ransac")
    settle(second)
    assert (second.view.name, second.windowTitle()) == (view, first.windowTitle())
    assert judgement(second.document.result) == judgement(first.document.result)
    assert second.view.display() == first.view.display() and not second.document.modified


def test_ctrl_s_asks_once_for_the_same_data_and_again_for_other_data(window, tmp_path):
    with answering(window, tmp_path / "work.ransac"):
        press(window, "Ctrl+S")
    edit(window)
    assert "•" in window.windowTitle()
    with answering(window):
        press(window, "Ctrl+S")
    assert "•" not in window.windowTitle() and load_project(tmp_path / "work.ransac").state.edits
    window.open_path(line_file(tmp_path))
    settle(window)
    with answering(window, None) as asked:
        press(window, "Ctrl+S")
    assert asked == ["line.ransac"]


def test_closing_asks_about_hand_edits(window, tmp_path):
    edit(window)
    for answers in ([Choice.Cancel], [Choice.Save, None]):
        with answering(window, *answers):
            window.close()
        assert window.isVisible() and window.document.modified
    with answering(window, Choice.Save, tmp_path / "work.ransac"):
        window.close()
    assert not window.isVisible() and load_project(tmp_path / "work.ransac").state.edits


def test_a_failed_save_keeps_the_window_and_the_edits(window, tmp_path):
    (folder := tmp_path / "gone").mkdir()
    with answering(window, folder / "work.ransac"):
        press(window, "Ctrl+S")
    folder.rename(tmp_path / "moved")
    edit(window)
    with answering(window, Choice.Save):
        window.close()
    assert (
        window.isVisible()
        and window.document.modified
        and "folder does not exist" in window.banner.messages[0]
    )


def test_opening_asks_too_and_a_damaged_project_changes_nothing(window, tmp_path):
    with answering(window, tmp_path / "work.ransac"):
        press(window, "Ctrl+S")
    edit(window)
    (tmp_path / "cut.ransac").write_bytes((tmp_path / "work.ransac").read_bytes()[:900])
    with answering(window):
        window.open_path(tmp_path / "cut.ransac")
    assert "damaged project" in window.banner.messages[0]
    for choice in (Choice.Cancel, Choice.Discard):
        assert window.document.state.edits
        with answering(window, choice):
            window.open_path(tmp_path / "work.ransac")
    assert not window.document.state.edits


def test_recent_files(make_window, tmp_path):
    first, table = make_window(), line_file(tmp_path, "R&D.csv")
    first.open_path(table)
    settle(first)
    with answering(first, tmp_path / "work.ransac"):
        press(first, "Ctrl+S")
    first.close()
    second = make_window()
    recent = second.findChild(RecentFiles)
    recent.menu.aboutToShow.emit()
    assert recent.paths == [tmp_path / "work.ransac", table] and "R&&D.csv" in recent.menu.actions()[1].text()
    table.unlink()
    recent.menu.actions()[1].trigger()
    assert "no longer there" in second.banner.messages[0]
    recent.menu.actions()[0].trigger()
    settle(second)
    assert "R&D.csv" in second.windowTitle() and recent.paths == [tmp_path / "work.ransac"]


CRASH = """
import os
from PySide6.QtWidgets import QApplication
application = QApplication([])
from ransac_explorer.gui.assembly import build_window
from tests.gui.test_exporting_projects import copies, edit, wait_until
window = build_window()
edit(window)
wait_until(lambda: copies(window))
os._exit(9)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the other process finds the preferences through XDG")
def test_edits_are_recovered_after_a_crash(make_window):
    crashed = subprocess.run([sys.executable, "-c", CRASH], env=os.environ, cwd=Path(__file__).parents[2])
    assert crashed.returncode == 9
    window = make_window()
    recovery = window.findChild(Recovery)
    assert "Case I" in recovery.notice.messages[0] and recovery.bar.isVisible()
    click(recovery.notice.action)
    settle(window)
    assert window.document.modified and window.document.state.edits.erased.tolist() == [7]
    assert len(copies(window)) == 1 and not recovery.bar.isVisible()
    assert not make_window().findChild(Recovery).bar.isVisible(), "a living window's copy is not on offer"


def test_a_copy_lasts_only_while_there_are_unsaved_edits(window):
    recovery = window.findChild(Recovery)
    for undo in (window.document.undo, window.close):
        edit(window)
        recovery.update_copies()
        wait_until(lambda: copies(window) and not window.runner.busy)
        with answering(window, *[Choice.Discard] * (undo == window.close)):
            undo()
        recovery.update_copies()
        assert not copies(window)


def test_a_copy_can_be_discarded(make_window, tmp_path):
    (folder := tmp_path / "config" / "ransac-explorer" / "recovery" / "dead").mkdir(parents=True)
    (folder / "Fit.ransac").write_bytes(b"PK cut short")
    window = make_window()
    recovery = window.findChild(Recovery)
    click(recovery.notice.action)
    settle(window)
    assert "damaged" in window.banner.messages[0] and recovery.bar.isVisible()
    click(recovery.discard_button)
    assert not recovery.bar.isVisible() and not copies(window)
