"""Opening, resetting and saving lessons; presenting; the animation."""

import subprocess
import sys
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QMessageBox

from ransac_explorer import cli
from ransac_explorer.formats.project import Project, save_project
from ransac_explorer.gui.lessons.animation import Animation, storyboard
from ransac_explorer.gui.lessons.editor import LessonEditor
from ransac_explorer.gui.lessons.lessons import Lessons
from ransac_explorer.gui.lessons.welcome import Welcome
from ransac_explorer.gui.panels.timeline import Stage
from ransac_explorer.gui.theme import themes
from ransac_explorer.gui.tuning.panel import TunePanel
from ransac_explorer.lessons import course_terms, lesson_files
from ransac_explorer.lessons.lecture import course
from ransac_explorer.lessons.lesson import Lesson
from ransac_explorer.tables.memory import table_from
from tests.gui.answering import answering
from tests.gui.driving import (
    choose,
    click,
    count_colour,
    drag,
    pixels,
    press,
    settle,
    slide,
    type_into,
    wait_until,
)
from tests.gui.legibility import cut_text
from tests.gui.teaching import click_row, mark, open_lesson, pick, present, step, uses

FIRST_NAMES = (
    *("one-point", "one-trial", "votes", "two-algorithms", "choosing-sigma", "subset-size", "choosing-h"),
    *("refinement", "breakdown", "many-inputs", "map", "sensor", "wrong-labels", "collapsing-scale"),
)


def test_the_command_lists_the_lessons_without_qt_or_numpy():
    code = (
        "import sys; from ransac_explorer.cli import main; main(['lessons']); "
        "assert not {'PySide6', 'numpy'} & set(sys.modules)"
    )
    names = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert (
        names.splitlines() == list(lesson_files())
        and " " not in names
        and set(FIRST_NAMES) <= set(names.split())
    )


def test_a_wrong_lesson_name_is_one_plain_line(capsys):
    assert cli.main(["--lesson", "sigma"]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "no lesson 'sigma'" in line and "choosing-sigma" in line


def test_a_lesson_asked_for_at_the_start_opens(make_window):
    window = make_window()
    window.lesson_requested.emit("refinement")
    settle(window)
    assert window.findChild(Lessons).card.title.text() == "Refinement"


def words_in(view):
    """All that the plots say."""
    pictures = [plot.picture for plot in view.plots().values()]
    parts = [
        (
            one.title,
            one.note,
            one.x.label,
            (one.right or one.y).label,
            one.y.label,
            *(m.label for m in one.marks),
        )
        for one in pictures
    ]
    return " | ".join([*chain(*parts), view.timeline.caption.text() * view.timeline.isVisible()])


def test_the_clicker_gives_the_whole_course_and_every_page_fits_the_projector(window):
    lessons, unexplained = window.findChild(Lessons), {*course_terms(), "precision", "recall", "β", "RMSE"}
    step(window, "Ctrl+PgDown")
    present(window)
    for lesson in course().lessons:
        view, pages = window.view, []
        unexplained -= set(lesson.script.terms)
        assert (
            lessons.lesson is lesson
            and lessons.card.isVisible()
            and lesson.script.text
            and lesson.script.task
        )
        assert all(view.parts[part].isVisible() for part in set(lesson.script.show) - {"coefficients"})
        assert not view.parts["data.source"].isVisible() and not view.parts["data.n_rows"].isVisible()
        while lessons.lesson is lesson and len(set(pages)) < len(lesson.pages) + (
            lesson is not course().lessons[-1]
        ):
            if lessons.page not in pages or view.timeline.place is None:
                where = lesson.name, lessons.page
                assert view.sidebar.verticalScrollBar().maximum() == 0 and not cut_text(view), where
                assert window.size().toTuple() == (1280, 720) and view.document.result is not None, where
                assert not [term for term in unexplained if uses(term, words_in(view))], where
            pages.append(lessons.page)
            if (
                view.timeline.place is not None
                and lesson.script.walked
                and len(pages) == 2
                and not lessons.page
            ):
                step(window, "End")
            else:
                step(window)
        assert sorted(set(pages)) == list(range(len(lesson.pages))), lesson.name
    assert window.status.currentMessage() == "That was the last lesson."


def test_the_clicker_takes_a_few_trials_singly_plays_the_rest_and_goes_back_the_same_way(window):
    timeline, lessons = open_lesson(window, "votes").timeline, window.findChild(Lessons)
    step(window, times=7)
    assert timeline.step == 7  # until the lesson is presented, the keys are the timeline's
    step(window, "R")
    present(window)
    step(window, times=5)
    assert timeline.step == 5 and not timeline.playing
    press(window, "PgDown")
    wait_until(lambda: timeline.step > 8)
    step(window)
    assert timeline.place == ("Trials", 168) and not timeline.playing
    step(window, "PgUp")
    assert timeline.step == 5
    timeline.play_to(9, 0.01)
    wait_until(lambda: not timeline.playing)
    step(window, "Home")
    step(window, "PgUp")
    assert lessons.lesson.name == "buckets"


def test_a_stray_click_leaves_the_plot_that_is_being_taught(window):
    view = open_lesson(window, "breakdown")
    click_row(view.data_plot, 40)
    assert len(view.document.selection) == 1 and view.named_plots["breakdown"].isVisible()
    followed = open_lesson(window, "votes").document.selection.tolist()
    click(view.data_plot, QPoint(view.data_plot.width() - 25, view.data_plot.height() - 60))
    step(window, "Esc")
    assert view.document.selection.tolist() == followed and view.named_plots["followed"].isVisible()
    click(window.findChild(Lessons).card.leave)
    step(window, "Esc")
    assert not len(view.document.selection) and view.named_plots["breakdown"].isVisible()


def test_a_choice_and_a_number_are_checked(window):
    lessons = window.findChild(Lessons)
    card, box = lessons.card, lessons.card.question
    open_lesson(window, "how-many-trials")
    click(card.onward)
    for reply, verdict in (
        ("many", "Type a number"),
        ("48", "Too low"),
        ("50", "Too high"),
        ("49", "✓ Right"),
    ):
        type_into(box.reply, reply)
        assert box.verdict.text().startswith(verdict)
    settle(window)
    assert (
        mark(window.view.named_plots["success"], "observed")
        and window.document.state.source.outlier_share == 0.7
    )
    click(card.onward)
    click(box.options[0])
    assert box.verdict.text().startswith("Not A") and not lessons.lesson.pages[lessons.page].answered
    click(box.options[1].button)
    assert box.verdict.text().startswith("✓ Right") and card.onward.text().startswith("Next lesson")
    click(card.back)
    assert card.text.isVisible() and window.document.state.same_as(lessons.lesson.project.state)


def test_a_goal_follows_the_fit(window):
    view, card = open_lesson(window, "choosing-h"), window.findChild(Lessons).card
    click(card.onward)
    settle(window)
    assert "✓" not in card.question.reading.text() and not card.question.verdict.isVisible()
    drag(view.named_plots["point-supports"], (0, 1), (0, 35))
    settle(window)
    assert card.question.reading.text().endswith("✓") and card.question.verdict.text().startswith("Done")
    assert card.onward.text().startswith("Next lesson")
    type_into(view.parts["min_support"].field, "1")
    settle(window)
    assert not card.question.verdict.isVisible() and card.onward.text() == "Show the answer"


@pytest.mark.parametrize("way", ["Learn RANSAC", "Open my data…", "Explore an example"])
def test_the_first_start_offers_three_ways_in_once(window, way):
    welcome = window.findChild(Welcome)
    window.started_empty.emit()
    settle(window)
    assert welcome.isVisible() and not cut_text(welcome) and window.size().toTuple() == (1280, 720)
    click(welcome.buttons[way])
    settle(window)
    dialog, examples = window.findChild(QFileDialog), window.view.data_panel.source
    taken = window.findChild(Lessons).lesson is course().lessons[0], dialog is not None, examples.is_open
    assert taken == tuple(way == name for name in welcome.buttons)
    examples.hidePopup()
    if dialog is not None:
        dialog.reject()
    window.started_empty.emit()
    assert not welcome.isVisible()
    pick(window, "Help", "Ways to begin")
    assert welcome.isVisible()
    window.open_table(*table_from(np.arange(20.0), np.arange(20.0)))
    assert not welcome.isVisible()


def test_one_key_resets_a_lesson_and_undo_takes_that_back(window):
    view = open_lesson(window, "one-point")
    opening = pixels(view.data_plot)
    drag(view.data_plot, (1.64, -2.2), (0, -1))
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
        settle(window)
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
    assert lesson.title == "Kept" and all(view.parts[name].isVisible() for name in lesson.script.show)
    assert window.findChild(TunePanel).display() == lesson.script.tuning and view.toolbar.current == "drag"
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
    for name in (*steps, "votes"):
        if name == "F5":
            present(window)
        elif name == "Esc":
            press(window, name)
            window.resize(1280, 720)
            settle(window)
            assert themes.current.scale == 1 and not window.status.currentMessage()
        else:
            open_lesson(window, name)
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
