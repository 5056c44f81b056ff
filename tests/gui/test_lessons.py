"""Opening, resetting and saving lessons; presenting; the animation."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMessageBox

from ransac_explorer import cli
from ransac_explorer.formats.project import Project, save_project
from ransac_explorer.gui.lessons.animation import Animation, storyboard
from ransac_explorer.gui.lessons.editor import LessonEditor
from ransac_explorer.gui.lessons.lessons import Lessons
from ransac_explorer.gui.panels.timeline import Stage
from ransac_explorer.gui.theme import themes
from ransac_explorer.gui.tuning.panel import TunePanel
from ransac_explorer.lessons import lesson_files
from ransac_explorer.lessons.lesson import Lesson
from ransac_explorer.tables.memory import table_from
from tests.gui.answering import answering
from tests.gui.driving import choose, click, count_colour, drag, pixels, press, settle, slide, wait_until
from tests.gui.teaching import open_lesson, pick, present


def test_the_command_lists_the_lessons_without_qt_or_numpy():
    code = (
        "import sys; from ransac_explorer.cli import main; main(['lessons']); "
        "assert not {'PySide6', 'numpy'} & set(sys.modules)"
    )
    names = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert names.splitlines() == list(lesson_files()) and " " not in names and len(names.split()) >= 11


def test_a_wrong_lesson_name_is_one_plain_line(capsys):
    assert cli.main(["--lesson", "sigma"]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "no lesson 'sigma'" in line and "choosing-sigma" in line


def test_a_lesson_asked_for_at_the_start_opens(make_window):
    window = make_window()
    window.lesson_requested.emit("refinement")
    settle(window)
    assert window.findChild(Lessons).card.title.text() == "Refinement"


@pytest.mark.parametrize("presenting", [False, True])
def test_every_lesson_fits_shows_only_its_controls_and_steps(window, presenting):
    lessons = window.findChild(Lessons)
    if presenting:
        present(window)
    for name in lesson_files():
        press(window, "Ctrl+PgDown")
        settle(window)
        view, lesson = window.view, lessons.lesson
        assert lesson.name == name and lessons.card.isVisible() and lesson.text and lesson.task
        assert all(view.parts[part].isVisible() for part in lesson.show if part != "far-rows"), name
        assert not view.parts["data.source"].isVisible() and not view.parts["data.n_rows"].isVisible()
        assert view.sidebar.verticalScrollBar().maximum() == 0, name
        assert window.size().toTuple() == (1280, 720), name
        if not presenting:
            opening, keys = (
                pixels(view.large[0]),
                ("PgUp", "PgDown") if view.timeline.step else ("PgDown", "PgUp"),
            )
            for key, same in zip(keys, (False, True), strict=True):
                press(window, key)
                settle(window)
                assert np.array_equal(pixels(view.large[0]), opening) == same, name


def test_one_key_resets_a_lesson_and_undo_takes_that_back(window):
    view = open_lesson(window, "one-point")
    opening = pixels(view.data_plot)
    drag(view.data_plot, (1.64, -2.2), (0, -1))
    press(window, "Home")
    settle(window)
    edited = view.document.state
    press(window, "R")
    settle(window)
    assert np.array_equal(pixels(view.data_plot), opening)
    press(window, "Ctrl+Z")
    assert view.document.state is edited and window.findChild(Lessons).lesson is not None


def test_leaving_or_opening_other_data_brings_every_control_back(window):
    lessons, before, parts = window.findChild(Lessons), window.document.state, window.view.parts
    usual = {name for name, part in parts.items() if part.isVisible()}
    for leave in (
        lambda: press(window, "Ctrl+Z"),
        lambda: click(lessons.card.leave),
        lambda: window.open_table(*table_from(np.arange(20.0), np.arange(20.0))),
    ):
        open_lesson(window, "many-inputs")
        leave()
        assert lessons.lesson is None and not lessons.card.isVisible()
        click(window.view.tabs.buttons["Consensus"])  # a table opens on Results
        shown = {name for name, part in parts.items() if part.isVisible()}
        assert {name for name in shown ^ usual if not name.startswith("data.")} <= {"far-rows"}
        window.document.open(before)
        settle(window)


def test_a_lesson_asks_before_it_replaces_hand_edits(window):
    window.document.edit(window.document.state.edits.erase([3]))
    edited = window.document.state
    with answering(window, QMessageBox.StandardButton.Cancel):
        press(window, "Ctrl+PgDown")
    assert window.document.state is edited and window.findChild(Lessons).lesson is None


def test_a_teacher_saves_any_state_and_opens_it_again(make_window, tmp_path):
    window, path = make_window(), tmp_path / "mine.ransac"
    sample = replace(window.document.state.source, n_rows=80).sample()
    window.open_table(*table_from(sample.X, sample.y))
    window.document.set(refinement="threshold", noise=0.2, n_trials=40)
    window.document.edit(window.document.state.edits.erase([0, 1]))
    press(window, "Ctrl+M")
    settle(window)
    choose(window.findChild(TunePanel).map.up, "s")
    window.view.timeline.go(7)
    settle(window)

    def fill_in(editor):
        assert isinstance(editor, LessonEditor) and not editor.save_button.isEnabled()
        QTest.keyClicks(editor.title, "<b>Mine</b>")
        QTest.keyClicks(editor.task, "Slide it.")
        click(editor.none)
        QTest.keyClick(editor.ticks["noise"], " ")
        click(editor.save_button)

    with answering(window, fill_in, path):
        pick(window, "Lessons", "Save as a lesson")
    assert not window.document.modified

    other = make_window()
    other.open_path(path)
    settle(other)
    view, card = other.view, other.findChild(Lessons).card
    assert (card.title.text(), card.task.text()) == ("<b>Mine</b>", "Try it: Slide it.")
    assert view.parts["noise"].isVisible() and not view.parts["subset_size"].isVisible()
    assert other.findChild(TunePanel).display()["up"] == "subset_size"
    slide(view.parts["noise"].slider, 0.2, 0.9)
    press(other, "End")
    press(other, "R")
    settle(other)
    assert view.timeline.step == 7 and view.document.result.problem.n_rows == 78
    assert np.array_equal(view.document.result.fitted, window.document.result.fitted)


def test_a_lesson_saved_by_the_first_version_opens(window):
    window.open_path(Path(__file__).parent / "samples" / "lesson-1.ransac")
    settle(window)
    lesson, view = window.findChild(Lessons).lesson, window.view
    assert lesson.title == "Kept" and all(view.parts[name].isVisible() for name in lesson.show)
    assert window.findChild(TunePanel).display() == lesson.tuning and view.toolbar.current == "drag"
    assert np.flatnonzero(~view.document.result.inlier_mask).tolist() == [10]


@pytest.mark.parametrize("content", [[], {}, {"title": "T", "show": 3}, {"title": "T", "tuning": [1]}])
def test_a_damaged_lesson_still_opens_its_data(window, tmp_path, content):
    state = Lesson.built_in("one-point").project.state
    save_project(tmp_path / "odd.ransac", Project(state, lesson=content))
    window.open_path(tmp_path / "odd.ransac")
    settle(window)
    assert "damaged" in window.banner.messages[0] and window.document.result.problem.n_rows == 12


def test_presenting_enlarges_type_and_lines_and_escape_ends_it(window):
    view = window.view
    type_size, sizes = view.timeline.caption.font().pixelSize(), view.splitters["columns"].sizes()
    line = count_colour(view.data_plot, "point-wise", near=(-1, 1.0), reach=14)
    present(window)
    assert view.timeline.caption.font().pixelSize() >= 1.35 * type_size
    assert count_colour(view.data_plot, "point-wise", near=(-1, 1.0), reach=14) > 1.2 * line
    assert window.size().toTuple() == (1280, 720) and view.sidebar.verticalScrollBar().maximum() == 0
    assert all(plot.view.height > 150 for plot in view.plots().values())
    window.resize(1920, 1080)
    wait_until(lambda: themes.current.scale > 1.8)
    press(window, "Esc")
    window.resize(1280, 720)
    settle(window)
    assert themes.current.scale == 1 and not window.isFullScreen() and len(view.plots()) == 5
    assert view.splitters["columns"].sizes() == pytest.approx(sizes, abs=3)


@pytest.mark.parametrize(
    "steps",
    [
        ("map", "one-point"),
        ("one-point", "F5", "one-trial", "Esc"),
        ("one-point", "F5", "Esc"),
        ("F5", "map", "Esc", "one-point"),
    ],
)
def test_small_plots_that_were_hidden_come_back_at_their_usual_width(window, steps):
    small_plots = window.view.parts["plots"]
    usual = small_plots.width()
    for step in (*steps, "votes"):
        if step == "F5":
            present(window)
        elif step == "Esc":
            press(window, step)
            window.resize(1280, 720)
            settle(window)
            assert themes.current.scale == 1 and not window.status.currentMessage()
        else:
            open_lesson(window, step)
    assert small_plots.width() == pytest.approx(usual, abs=30)


@pytest.mark.parametrize("lengths", [(1, 1), (6, 2), (7, 0), (169, 3), (1_000_000, 400)])
def test_a_storyboard_is_short_and_visits_every_stage_in_order(lengths):
    stages = [Stage("a", lengths[0]), Stage("b", slow=True), Stage("c", lengths[1], slow=True), Stage("d")]
    steps = [step for step, _ in storyboard([stage for stage in stages if stage.steps])]
    assert steps == sorted(set(steps)) and len(steps) <= 35
    assert {0, lengths[0] - 1, lengths[0], sum(lengths), sum(lengths) + 1} <= set(steps)


@pytest.mark.parametrize("name", ["one-trial", "wrong-labels"])
def test_the_gif_holds_the_real_steps_and_the_timeline_is_put_back(window, tmp_path, name):
    view, path = open_lesson(window, name), tmp_path / "film.gif"
    with answering(window, path):
        pick(window, "Lessons", "GIF")
    settle(window)
    shots = storyboard(view.timeline.track.stages)
    assert view.timeline.step == 0
    with Image.open(path) as film:
        assert film.n_frames == len(shots) and film.info["loop"] == 0
        for index in (0, 2, len(shots) - 1):
            view.timeline.go(shots[index][0])
            settle(window)
            film.seek(index)
            difference = np.abs(np.asarray(film.convert("RGB"), int) - pixels(view)[:, -film.width :])
            assert (difference > 40).mean() < 1e-4 and film.info["duration"] == shots[index][1]


def test_a_gif_that_is_stopped_or_overtaken_writes_nothing(window, tmp_path):
    path, animation = tmp_path / "film.gif", window.findChild(Animation)
    for interrupt in (lambda: press(window, "Esc"), lambda: window.document.set(noise=0.3)):
        animation.export(path)
        wait_until(lambda: window.view.timeline.place is not None)
        interrupt()
        settle(window)
        assert not path.exists() and window.view.timeline.place is None
    assert "No GIF was written" in window.banner.messages[0]
    animation.export(tmp_path / "missing" / "film.gif")
    settle(window)
    assert "missing" in window.banner.messages[0]
