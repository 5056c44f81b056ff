import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from PySide6.QtWidgets import QDialog

from ransac_explorer.formats.project import Project, load_project, save_private_copy
from ransac_explorer.gui.exporting.dialogs import Choice
from ransac_explorer.gui.exporting.projects import Projects
from ransac_explorer.gui.exporting.recent import RecentFiles
from ransac_explorer.gui.exporting.recovery import Recovery
from ransac_explorer.gui.study.rivals import RivalCurves
from ransac_explorer.gui.tuning.pins import LOOKS, PinsCard
from ransac_explorer.state.edits import Edits
from ransac_explorer.state.sharing import unused_columns
from ransac_explorer.tables.selection import choose
from tests.gui.answering import answering, go_on
from tests.gui.driving import click, count_colour, press, settle, wait_until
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
    with answering(first, *[go_on] * bool(unused_columns(first.document.state)), tmp_path / "work"):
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


def opened(make_window, path):
    window = make_window()
    window.open_path(path)
    settle(window)
    return window


def saved(window, tmp_path, name="file"):
    window.document.open(STATES[name](tmp_path))
    settle(window)
    with answering(window, tmp_path / "work.ransac"):
        press(window, "Ctrl+S")
    return tmp_path / "work.ransac"


def test_a_second_window_never_erases_the_first_ones_save_unasked(make_window, tmp_path):
    first = make_window()
    path = saved(first, tmp_path)
    second = opened(make_window, path)
    edit(first)
    with answering(first):
        first.findChild(Projects).save()
    theirs = path.read_bytes()
    second.document.set(noise=0.3)
    for answers in ([Choice.Cancel], [QDialog.reject], [Choice.Save, None]):
        with answering(second, *answers):
            second.findChild(Projects).save()
    with answering(second, Choice.Save, Choice.Cancel):
        second.close()
    assert path.read_bytes() == theirs and second.isVisible() and second.document.modified
    with answering(second, Choice.Yes):
        second.findChild(Projects).save()
    assert load_project(path).state.settings.noise == 0.3
    with answering(first, Choice.Save, tmp_path / "copy.ransac") as asked:
        first.findChild(Projects).save()
    assert "has changed" in asked[0] and asked[1] == "line-copy.ransac"
    assert load_project(tmp_path / "copy.ransac").state.edits and not load_project(path).state.edits


def pin(window):
    window.findChild(PinsCard).pin()
    settle(window)


def show_a_rival(window):
    next(iter(window.findChild(RivalCurves).curves.values())).action.trigger()


def take_fewer_rows(window):
    source = window.document.state.source
    window.document.change(source=replace(source, selection=replace(source.selection, rows=(1, 40))))


CHANGES = {
    "a setting": lambda window: window.document.set(noise=0.3),
    "both methods": lambda window: window.document.change(both=True),
    "the rows": take_fewer_rows,
    "edits discarded": lambda window: window.document.edit(Edits()),
    "a pin": pin,
    "a rival": show_a_rival,
}


@pytest.mark.parametrize("change", CHANGES)
def test_any_change_to_a_project_is_marked_and_asked_about(window, tmp_path, change):
    path = saved(window, tmp_path, "edited file")
    assert "•" not in window.windowTitle()
    before = load_project(path).stamp
    CHANGES[change](window)
    settle(window)
    assert "•" in window.windowTitle()
    with answering(window, Choice.Cancel):
        window.close()
    with answering(window, Choice.Save):
        window.close()
    assert not window.isVisible() and load_project(path).stamp != before


def test_a_change_that_is_taken_back_is_none_and_other_data_are_not_the_project(window, tmp_path):
    saved(window, tmp_path)
    window.document.set(noise=0.3)
    window.document.set(noise="auto")
    assert "•" not in window.windowTitle()
    with answering(window):
        window.open_path(line_file(tmp_path, "other.csv"))
    window.document.set(noise=0.3)
    assert not window.document.modified


@pytest.mark.parametrize("name", ["file", "generated"])
def test_pins_and_rivals_come_back(make_window, tmp_path, name):
    first = make_window()
    first.document.open(STATES[name](tmp_path))
    settle(first)
    pin(first)
    if name == "file":
        take_fewer_rows(first)
    else:
        first.document.change(source=replace(first.document.state.source, outlier_share=0.2))
    first.document.set(model="tree", n_trials=5)
    pin(first)
    first.document.edit(Edits().erase([3]))
    first.document.set(model="linear")
    show_a_rival(first)
    settle(first)
    with answering(first, tmp_path / "work.ransac"):
        press(first, "Ctrl+S")
    second = opened(make_window, tmp_path / "work.ransac")
    then, now = (window.findChild(PinsCard) for window in (first, second))
    inputs = first.document.result.problem.inputs
    assert list(now.pins) == ["A", "B"] and not second.document.modified
    for letter, old in then.pins.items():
        new = now.pins[letter]
        assert new.predictor.predict(inputs).tolist() == old.predictor.predict(inputs).tolist()
        assert new.state.rows().problem.target.tolist() == old.state.rows().problem.target.tolist()
        for part in ("differences", "figures", "verdicts"):
            assert getattr(now.rows[letter], part).text() == getattr(then.rows[letter], part).text()
    assert all(count_colour(second.view.data_plot, LOOKS[letter][0]) > 20 for letter in now.pins)
    assert [curve.action.isChecked() for curve in second.findChild(RivalCurves).curves.values()][:2] == [
        True,
        False,
    ]


def test_saving_says_what_the_file_holds_and_keeps_only_the_columns_ticked(make_window, tmp_path):
    def keep_all(dialog):
        assert "It leaves out 'id'" in dialog.summary.text()
        click(dialog.all)
        assert "leaves out" not in dialog.summary.text()
        go_on(dialog)

    def names(name):
        return load_project(tmp_path / name).state.source.table.names

    window = make_window()
    window.document.open(STATES["mixed file"](tmp_path))
    with answering(window, go_on, tmp_path / "used.ransac", keep_all, tmp_path / "all.ransac"):
        press(window, "Ctrl+S")
        settle(window)
        assert "all 90 rows of 'when', 'site', 'dose' and 'level'" in window.status.currentMessage()
        window.findChild(Projects).save(ask=True)
    assert names("all.ransac") == ("id", *names("used.ransac"))
    for name in ("used.ransac", "all.ransac"):  # a project may be a column's only copy
        before, again = names(name), opened(make_window, tmp_path / name)
        source = again.document.state.source
        again.document.change(
            source=replace(source, selection=choose(source.table, "level", ["dose"])), edits=Edits()
        )
        with answering(again):
            again.findChild(Projects).save()
        assert names(name) == before and not again.document.modified


def test_a_recovered_change_of_settings_is_still_unsaved(make_window, tmp_path):
    (folder := tmp_path / "config" / "ransac-explorer" / "recovery" / "dead").mkdir(parents=True)
    state = replace(STATES["mixed file"](tmp_path), edits=Edits())
    save_private_copy(folder / "Fit.ransac", Project(state))
    window = make_window()
    click(window.findChild(Recovery).notice.action)
    settle(window)
    table = window.document.state.source.table
    assert window.document.modified and "id" in table.names and table.source == tmp_path / "mixed.csv"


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
