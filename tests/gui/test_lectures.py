"""Questions as a teacher writes them; making, opening and exporting a lecture."""

import io
import zipfile
from base64 import b64decode
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from PySide6.QtTest import QTest

from ransac_explorer import cli
from ransac_explorer.core.settings import Settings
from ransac_explorer.formats.project import Project, save_project
from ransac_explorer.gui.lessons.authoring import Authoring
from ransac_explorer.gui.lessons.editor import LessonEditor
from ransac_explorer.gui.lessons.handout import HandoutExport
from ransac_explorer.gui.lessons.lessons import Lessons
from ransac_explorer.lessons.changes import Change
from ransac_explorer.lessons.lecture import Lecture, course, load_lecture, save_lecture
from ransac_explorer.lessons.lesson import Lesson, Script
from ransac_explorer.lessons.questions import ChoiceQuestion, Goal, NumberQuestion, Question, number_in
from ransac_explorer.state.state import State, TableSource
from ransac_explorer.tables.memory import table_of
from ransac_explorer.tables.selection import choose
from tests.gui.answering import answering
from tests.gui.driving import click, press, settle, wait_until
from tests.gui.teaching import open_lesson, pick, step

VERSION_1 = Path(__file__).parent / "samples" / "lesson-1.ransac"


def lecture_of(*names, title="Mine"):
    return Lecture(title, tuple(map(Lesson.built_in, names)))


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    @property
    def pictures(self):
        sources = (
            found["src"].removeprefix("data:image/png;base64,") for tag, found in self.tags if tag == "img"
        )
        return [np.asarray(Image.open(io.BytesIO(b64decode(source))).convert("RGB")) for source in sources]


@pytest.mark.parametrize(
    ("text", "value"),
    [("0,25", 0.25), (" 1 / 4", 0.25), ("25 %", 0.25), ("1,250", 1250), ("0,125", 0.125), ("−1e3", -1000)],
)
def test_a_number_is_read_as_people_write_it(text, value):
    assert number_in(text) == value


@settings(max_examples=150, derandomize=True)
@given(st.text("0123456789,./%e-naif ", max_size=8))
def test_any_reply_is_a_finite_number_or_plainly_refused(text):
    try:
        assert np.isfinite(number_in(text))
    except ValueError as error:
        assert "Type a number" in str(error)


def test_a_percentage_is_right_with_its_sign_without_it_and_as_a_fraction():
    question = NumberQuestion(ask="?", answer=12.5, within=0.5, unit="%")
    assert [question.miss(reply) for reply in ("12.5%", "13", "1/8", "0.125", "13.1")] == [0, 0, 0, -1, 1]


@pytest.mark.parametrize(
    "content",
    [
        {"kind": "choice", "ask": "?", "options": ["a", "b"], "answer": "c"},
        {"kind": "choice", "ask": "?", "options": ["a", "a"], "answer": "a"},
        {"kind": "number", "ask": " ", "answer": 1},
        {"kind": "number", "ask": "?", "answer": 1, "within": -1},
        {"kind": "goal", "ask": "?", "measure": "luck", "most": 1},
        {"kind": "goal", "ask": "?", "measure": "outliers"},
        {"kind": "goal", "ask": "?", "measure": "outliers", "least": 2, "most": 1},
    ],
)
def test_a_question_that_nobody_could_answer_is_refused(content):
    with pytest.raises(msgspec.ValidationError):
        msgspec.convert(content, Question)


def test_the_whole_course_survives_a_lecture_file(tmp_path):
    save_lecture(tmp_path / "all.ransac", course())
    for before, after in zip(course().lessons, load_lecture(tmp_path / "all.ransac").lessons, strict=True):
        assert (after.script, after.project.display) == (before.script, before.project.display)
        old, new = before.project.state, after.project.state
        assert (old.source, old.settings, old.both) == (new.source, new.settings, new.both)
        assert np.array_equal(old.rows().problem.target, new.rows().problem.target)


def test_a_lecture_holds_only_the_columns_that_were_chosen(tmp_path):
    table = table_of({"x": np.arange(9.0), "secret": list("abcdefghi"), "y": np.arange(9.0)})
    project = Project(State(TableSource(table, choose(table, "y", ["x"])), Settings()))
    lessons = Lesson(project, Script("Without")), Lesson(project, Script("With"), keep=("secret",))
    save_lecture(path := tmp_path / "a.ransac", Lecture("Mine", lessons))
    save_lecture(path, load_lecture(path))
    held = ["secret" in lesson.project.state.source.table.names for lesson in load_lecture(path).lessons]
    assert held == [False, True]


def test_a_teacher_writes_each_kind_of_question(window, tmp_path):
    def fill_in(editor):
        form = editor.questions
        QTest.keyClicks(editor.title, "Quiz")
        click(editor.tabs.buttons[1])
        for kind, typed in {
            "choice": {"ask": "Which?", "options": "this\n* that"},
            "number": {"ask": "How many?", "answer": "1/4", "within": "0.01", "why": "Because."},
            "goal": {"ask": "Lower it.", "most": "0.01"},
        }.items():
            click(form.adders[kind])
            assert not editor.save_button.isEnabled() and "Question" in editor.problem.text()
            for name, text in typed.items():
                form.fields[name].setPlainText(text) if "\n" in text else QTest.keyClicks(
                    form.fields[name], text
                )
        click(editor.save_button)

    with answering(window, fill_in, tmp_path / "quiz.ransac"):
        pick(window, "Lessons", "Save as a lesson")
    (lesson,) = load_lecture(tmp_path / "quiz.ransac").lessons
    assert lesson.script.questions == (
        ChoiceQuestion(ask="Which?", options=("this", "that"), answer="that"),
        NumberQuestion(ask="How many?", answer=0.25, within=0.01, why="Because."),
        Goal(ask="Lower it.", measure="true-error", most=0.01),
    )


def test_saving_a_lesson_again_keeps_its_demonstration_only_while_it_opens_the_same(window):
    view, lesson = open_lesson(window, "three-points"), window.findChild(Lessons).lesson
    assert LessonEditor(view, lesson).script(None).questions == lesson.script.questions
    assert LessonEditor(view, lesson).script(None).demonstration == lesson.script.demonstration
    view.document.set(noise=0.05)
    script = LessonEditor(view, lesson).script(None)
    assert not script.demonstration and script.questions[0].solution is None


def test_a_teacher_makes_a_lecture_reorders_it_and_clicks_through_it(make_window, tmp_path):
    window, path = make_window(), tmp_path / "week-1.ransac"

    def make(editor):
        assert not editor.save_button.isEnabled()
        QTest.keyClicks(editor.title, "Week 1")
        editor.from_course.menu().actions()[0].menu().actions()[0].trigger()
        editor.add(load_lecture(VERSION_1).lessons)
        for _ in range(3):
            click(editor.up)
        editor.list.setCurrentRow(3)
        click(editor.remove)
        click(editor.save_button)

    # Giving up on the file's name goes back to the list, which is still there.
    with answering(window, make, None, lambda editor: click(editor.save_button), path):
        pick(window, "Lessons", "Make a lecture")

    other = make_window()
    other.open_path(path)
    settle(other)
    lessons, seen = other.findChild(Lessons), []
    assert lessons.lecture.title == "Week 1" and lessons.card.place.text() == "Lesson 1 of 3"
    assert np.flatnonzero(~other.document.result.inlier_mask).tolist() == [10]
    while not other.status.currentMessage():
        seen.append((lessons.lesson.title, lessons.page))
        step(other)
    titles = "Kept", "Least squares", "One point ruins least squares"
    assert seen == [
        (title, page) for title, count in zip(titles, (1, 4, 5), strict=True) for page in range(count)
    ]

    def swap(editor):
        click(editor.up)
        click(editor.save_button)

    with answering(other, swap, path):
        pick(other, "Lessons", "Edit the lecture")
    assert [lesson.title for lesson in load_lecture(path).lessons] == [titles[0], titles[2], titles[1]]


def test_a_lecture_that_could_not_be_saved_is_not_lost(window, tmp_path, monkeypatch):
    def make(editor):
        QTest.keyClicks(editor.title, "Kept")
        editor.add(course().lessons[:2])
        click(editor.save_button)

    monkeypatch.setattr(
        "ransac_explorer.gui.lessons.authoring.ask_destination", lambda *_: tmp_path / "no" / "a"
    )
    with answering(window, make):
        pick(window, "Lessons", "Make a lecture")
    assert (
        "Could not write" in window.banner.messages[0]
        and len(window.findChild(Authoring).lecture.lessons) == 2
    )


@pytest.mark.parametrize(
    ("member", "content", "message"),
    [
        ("lessons/2.ransac", b"PK broken", "Lesson 2 of .* cannot be opened. It is a damaged project"),
        ("lessons/1.ransac", None, "damaged lecture"),
        ("lecture.json", b'{"format": "ransac-explorer-lecture", "version": 2}', "newer version"),
        (
            "lecture.json",
            b'{"format": "ransac-explorer-lecture", "version": 1, "title": "", "lessons": []}',
            "no lessons",
        ),
    ],
)
def test_a_damaged_lecture_is_refused_in_words(tmp_path, member, content, message):
    save_lecture(path := tmp_path / "a.ransac", lecture_of("one-point", "plane"))
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()} | {member: content}
    with zipfile.ZipFile(path, "w") as archive:
        for name in filter(members.get, members):
            archive.writestr(name, members[name])
    with pytest.raises(ValueError, match=message):
        load_lecture(path)


def test_a_step_that_does_not_suit_the_data_is_reported_and_the_lesson_goes_on(window):
    lesson, lessons = Lesson.built_in("one-point"), window.findChild(Lessons)
    steps = Change(data={"colour": 1}), Change(settings={"noise": -1})
    lessons.open(replace(lesson, script=Script("Odd", demonstration=steps)))
    for words in ("does not suit", "noise"):
        click(lessons.card.demonstrate)
        assert words in window.banner.messages[0] and lessons.card.isVisible()


def test_a_lesson_whose_display_is_damaged_can_still_be_clicked_through(window):
    lesson, lessons = Lesson.built_in("two-points"), window.findChild(Lessons)
    odd = {"place": ["Trials", "x"], "selection": [1e99, "a", 2**70], "picked": 3, "tool": "trial"}
    lesson = replace(lesson, project=replace(lesson.project, display=odd))
    lessons.open(lesson, Lecture("Odd", (lesson,)))
    settle(window)
    step(window)
    assert lessons.page == 1 and window.view.own_support is not None


def test_the_web_page_holds_every_picture_and_word_and_loads_nothing(window, tmp_path):
    hostile = "<script>alert(1)</script>"
    own = Script(hostile, hostile, hostile, (), chapter=hostile, terms={hostile: hostile})
    lessons = lecture_of("one-point", "wrong-labels").lessons
    lecture, path = Lecture(hostile, (*lessons, replace(lessons[0], script=own))), tmp_path / "page.html"
    window.findChild(Lessons).open(lecture.lessons[0], lecture)
    state = window.document.state
    with answering(window, path):
        pick(window, "Lessons", "Export the lecture")
    page = Page(path)
    assert window.document.state is state and page.text.count(hostile) == 10
    assert not {"script", "link", "iframe"} & {tag for tag, _ in page.tags}
    assert all(found["href"].startswith("#") for _, found in page.tags if "href" in found)
    for lesson in lessons:
        (question,) = lesson.script.questions
        parts = *lesson.script.text.split("\n\n"), question.ask, question.why, *question.options
        assert all(part in page.text for part in parts)
    pictures = page.pictures
    assert len(pictures) == 3 + 2 * 3 + 1 and all(np.ptp(picture) > 150 for picture in pictures)
    assert len({picture.tobytes() for picture in pictures}) == len(pictures)


def test_an_export_that_is_stopped_writes_nothing(window, tmp_path):
    export = HandoutExport(window, course(), tmp_path / "page.html")
    wait_until(lambda: export.job.share)
    press(window, "Esc")
    settle(window)
    assert not list(tmp_path.glob("*.html"))


def test_the_command_exports_a_saved_lesson_and_refuses_plainly(qapp, tmp_path, capsys):
    page, project = tmp_path / "page.html", tmp_path / "plain.ransac"
    assert cli.main(["lessons", "--html", str(page), "--lecture", str(VERSION_1)]) == 0
    assert "Kept" in Page(page).text and Page(page).pictures
    save_project(project, Project(Lesson.built_in("one-point").project.state))
    save_lecture(lecture := tmp_path / "a.ransac", lecture_of("one-point"))
    for words, message in (
        (["--html", page, "--lecture", project], "no lesson"),
        (["--html", lecture, "--lecture", lecture], "never overwritten"),
        (["--lecture", lecture], "goes with --html"),
    ):
        assert cli.main(["lessons", *map(str, words)]) == 1 and message in capsys.readouterr().err
