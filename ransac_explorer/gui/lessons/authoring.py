"""A teacher's own lessons and lectures: making, saving, opening and exporting them."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject

from ransac_explorer.formats.project import SUFFIX, Project
from ransac_explorer.gui.exporting.column_dialogs import ask_columns_to_keep
from ransac_explorer.gui.exporting.dialogs import ask_destination
from ransac_explorer.gui.exporting.recent import RecentFiles
from ransac_explorer.gui.lessons.editor import LessonEditor
from ransac_explorer.gui.lessons.handout import HandoutExport
from ransac_explorer.gui.lessons.lecture_editor import LectureEditor
from ransac_explorer.gui.lessons.lessons import Lessons
from ransac_explorer.gui.runner import Lane
from ransac_explorer.gui.tuning.panel import TunePanel
from ransac_explorer.gui.window import Window
from ransac_explorer.gui.workspace import Workspace
from ransac_explorer.lessons.lecture import Lecture, course, is_lecture, load_lecture, save_lecture
from ransac_explorer.lessons.lesson import Lesson


class Authoring(QObject):
    """`lecture` is the teacher's own that was last opened or edited. It outlasts leaving its lessons, so
    that another view can be set up and added to it.
    """

    def __init__(self, window: Window, lessons: Lessons) -> None:
        super().__init__(window)
        self._window, self._lessons = window, lessons
        self.lecture: Lecture | None = None
        (self._tuning,), (self._recent,) = window.findChildren(TunePanel), window.findChildren(RecentFiles)
        self._opening = Lane(window.runner, self)
        add = partial(window.add_action, "Lessons")
        self._save = add("&Save as a lesson…", self.save_lesson)
        add("&Make a lecture…", partial(self.edit_lecture, is_new=True))
        self._edit = add("&Edit the lecture…", self.edit_lecture)
        add("&Open a lesson or a lecture…", window.open_requested.emit)
        self._export = add("", self._ask_to_export)
        window.openers.append(self._open)
        window.document_changed.connect(self._refresh)
        lessons.changed.connect(self._refresh)
        self._refresh()

    def save_lesson(self) -> None:
        """Ask for the words and the controls, and write the view's present state with them."""
        window, view, lesson = self._window, self._window.view, self._ask_for_lesson()
        if lesson is None or not isinstance(view, Workspace):
            return
        if (path := ask_destination(window, "Save as a lesson", (SUFFIX[1:],), "lesson")) is None:
            return

        def done(_: None) -> None:
            self._recent.add(path)
            if view.document.state is lesson.project.state:
                view.document.mark_saved()
                self._lessons.begin(lesson, view)
                window.show_view(window.view.name)  # takes the mark off the title
            window.say(f"Saved the lesson as {path}")

        window.runner.start(lambda run: lesson.save(path), done, label="Saving", essential=True)

    def edit_lecture(self, is_new: bool = False) -> None:
        window, path = self._window, None
        editor = LectureEditor(window, None if is_new else self.lecture, self._ask_for_lesson)
        while path is None and editor.exec():
            path = ask_destination(window, "Save the lecture", (SUFFIX[1:],), editor.lecture().title, False)
        lecture = editor.lecture()
        editor.deleteLater()
        if path is None:
            return

        def done(_: None) -> None:
            for view in window.views.values():
                if view.document and any(one.project.state is view.document.state for one in lecture.lessons):
                    view.document.mark_saved()
            self._give(lecture, path)
            window.say(f"Saved the lecture as {path}. F5 presents it.")

        self.lecture = lecture  # should saving fail, it can be edited and saved again
        self._refresh()
        window.runner.start(lambda run: save_lecture(path, lecture), done, label="Saving", essential=True)

    def _ask_for_lesson(self) -> Lesson | None:
        view = self._window.view
        if not isinstance(view, Workspace):
            return None
        project = Project.of(view.document.state, view.document.result, display=view.display())
        tuning = self._tuning.display() if view is self._tuning.view else None
        editor = LessonEditor(view, self._lessons.lesson if view is self._lessons.view else None)
        script = editor.script(tuning) if editor.exec() else None
        editor.deleteLater()
        keep = None if script is None else ask_columns_to_keep(self._window, project.state)
        return None if script is None or keep is None else Lesson(project, script, keep=keep)

    def _open(self, path: Path) -> bool:
        if taken := is_lecture(path):
            self._opening.submit(
                lambda run: load_lecture(path), partial(self._give, path=path.resolve()), label="Opening"
            )
        return taken

    def _give(self, lecture: Lecture, path: Path) -> None:
        self.lecture = lecture
        self._recent.add(path)
        self._lessons.open(lecture.lessons[0], lecture)

    def _on_show(self) -> Lecture:
        lesson = self._lessons.lesson
        return self._lessons.lecture or (course() if lesson is None else Lecture(lesson.title, (lesson,)))

    def _ask_to_export(self) -> None:
        lecture = self._on_show()
        if path := ask_destination(self._window, "Export a web page", ("html",), lecture.title, named=False):
            HandoutExport(self._window, lecture, path)

    def _refresh(self) -> None:
        lessons = self._lessons
        self._save.setEnabled(self._window.document is not None)
        self._edit.setEnabled(self.lecture is not None)
        is_own = lessons.lesson is not None and (lessons.lecture is None or lessons.lecture is not course())
        what = "course" if not is_own else "lecture" if lessons.lecture else "lesson"
        self._export.setText(f"Export the {what} as a &web page…")
