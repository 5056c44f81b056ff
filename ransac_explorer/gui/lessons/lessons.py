"""Opening, resetting and leaving lessons, and turning their pages."""

from functools import partial
from itertools import groupby

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QAction

from ransac_explorer.formats.project import Project
from ransac_explorer.gui.exporting.projects import Projects
from ransac_explorer.gui.lessons.card import LessonCard
from ransac_explorer.gui.lessons.staging import show_change, teaching_of
from ransac_explorer.gui.panels.widgets import Fold
from ransac_explorer.gui.runner import Lane
from ransac_explorer.gui.tuning.panel import TunePanel
from ransac_explorer.gui.view import View
from ransac_explorer.gui.window import Window
from ransac_explorer.gui.workspace import Workspace
from ransac_explorer.lessons import lesson_content, lesson_files
from ransac_explorer.lessons.changes import Change
from ransac_explorer.lessons.lecture import Lecture, course
from ransac_explorer.lessons.lesson import Lesson
from ransac_explorer.lessons.measures import MEASURES, Attempt
from ransac_explorer.lessons.questions import Goal

_CARD = "lesson"


class Lessons(QObject):
    """One `lesson` at a time, in the `view` that it is about. It ends when other data are opened there.

    `lecture` is the one that it belongs to, if any: the course, or a teacher's own.
    `usual_parts` says what a view shows, by its name, while it has no lesson; if absent, everything.
    """

    changed = Signal()

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window = window
        self.lesson: Lesson | None = None
        self.lecture: Lecture | None = None
        self.view: Workspace | None = None
        self.page = 0
        self.usual_parts: dict[str, tuple[str, ...]] = {}
        # By the document's `opened`, so that undoing back to a lesson's data brings the lesson back too.
        self._begun: dict[int, tuple[Lesson, Lecture | None]] = {}
        self._opening = False
        self._measuring = Lane(window.runner, self)
        (self._tuning,), (projects,) = window.findChildren(TunePanel), window.findChildren(Projects)
        self.card = LessonCard()
        self.card.setParent(window)
        self.card.hide()
        self._entries: dict[str, QAction] = {}
        self._list_course()
        add = partial(window.add_action, "Lessons")
        add("&Next lesson", partial(self.move, 1), "Ctrl+PgDown")
        self._during = [
            add("The lesson &before", partial(self.move, -1), "Ctrl+PgUp"),
            add("&Reset the lesson", self.reset, "R"),
            add("&Leave the lesson", self.leave),
        ]
        self.card.previous.clicked.connect(partial(self.move, -1))
        self.card.next.clicked.connect(partial(self.move, 1))
        self.card.reset.clicked.connect(self.reset)
        self.card.leave.clicked.connect(self.leave)
        self.card.page_wanted.connect(self.turn_to)
        self.card.question.solved.connect(lambda: self.turn_to(self.page + 1))
        window.lesson_requested.connect(self.open_named)
        window.document_changed.connect(self._follow_document)
        window.view_built.connect(self.arrange)
        projects.opened.connect(self._adopt)
        self._refresh_menu()

    def _list_course(self) -> None:
        menu = self._window.menus["Lessons"]
        contents = {name: lesson_content(name) for name in lesson_files()}
        for chapter, names in groupby(contents, lambda name: contents[name]["chapter"]):
            submenu = menu.addMenu(chapter)
            for name in names:
                self._entries[name] = submenu.addAction(
                    f"{len(self._entries) + 1}.  {contents[name]['title']}"
                )
                self._entries[name].setCheckable(True)
                self._entries[name].triggered.connect(lambda _=False, name=name: self.open_named(name))
        menu.addSeparator()

    def open_named(self, name: str) -> None:
        self.open(course().lessons[list(lesson_files()).index(name)], course())

    def open(self, lesson: Lesson, lecture: Lecture | None = None) -> None:
        """Changes made within a lesson are dropped without asking, since Undo brings them back."""
        view = self._window.view_named(lesson.view_name)
        if view is self.view or self._window.may_discard(view.document):
            if self.view is not None and view is not self.view:
                self.view.document.mark_saved()
            self._opening = True
            view.document.open(lesson.project.state, lesson.project.settle)
            self._window.show_view(view.name)
            self.begin(lesson, view, lecture)
            show_change(view, lesson, Change())
        self._refresh_menu()

    def begin(self, lesson: Lesson, view: Workspace, lecture: Lecture | None = None) -> None:
        """Make a lesson of what the view shows already."""
        if view is not self.view:
            self.leave()
            view.panels.insertWidget(0, self.card)
            view.parts[_CARD] = self.card
            view.drawn.connect(self._measure)
        self.lesson, self.lecture, self.view = lesson, lecture, view
        self._opening = False
        self._begun[view.document.opened] = lesson, lecture
        view.teach(teaching_of(lesson))
        self._write(0)
        self.arrange(view)
        if view is self._tuning.view:
            self._tuning.set_display(lesson.script.tuning)
        self._refresh_menu()

    def turn_to(self, number: int) -> None:
        """A page before the first is the lesson before, and one after the last is the next."""
        if self.lesson is None or self.view is None:
            return
        if not 0 <= number < len(self.lesson.pages):
            self.move(1 if number > 0 else -1)
            return
        pages = self.lesson.pages
        change = pages[number].change
        if change is None and number < self.page:  # the view as it was on the way here
            change = next(page.change for page in pages[number::-1] if page.change is not None)
        self._write(number)
        try:
            if change is not None:
                show_change(self.view, self.lesson, change)
        except ValueError as error:
            self._window.complain(str(error))
        self._measure()

    def move(self, steps: int) -> None:
        """To another lesson of the lecture; from outside one, to the start of the course."""
        lecture = self.lecture or course()
        place = lecture.lessons.index(self.lesson) + steps if self.lesson and self.lecture else 0
        if place == len(lecture.lessons):
            self._window.say("That was the last lesson.")
        elif place >= 0 and (self.lecture or steps > 0):
            self.open(lecture.lessons[place], lecture)

    def reset(self) -> None:
        if self.lesson is not None:
            self.open(self.lesson, self.lecture)

    def leave(self) -> None:
        """The data and settings stay, with every control beside them."""
        view = self.view
        self.view = self.lesson = self.lecture = None
        self._begun = {}
        if view is not None:
            del view.parts[_CARD]
            view.drawn.disconnect(self._measure)
            view.teach(None)
            self.card.hide()
            self.arrange(view)
        self._refresh_menu()

    def arrange(self, view: View) -> None:
        """Show the parts that the view's lesson asks for, or else the usual ones."""
        names = self.lesson.script.show if self.lesson is not None and view is self.view else None
        names = self.usual_parts.get(view.name) if names is None else names
        wanted = [view.parts[name] for name in names or () if name in view.parts]
        view.show_only(None if names is None else (*names, _CARD))
        for fold in view.findChildren(Fold):
            needed = any(fold.body.isAncestorOf(part) for part in wanted)
            fold.button.setVisible(not needed)
            fold.set_open(needed)
        if view is self._tuning.view:
            self._tuning.arrange()

    def _write(self, page: int) -> None:
        assert self.lesson is not None and self.view is not None
        self.page = page
        self._window.setFocus()  # so that Space and R are the lesson's, whatever had the focus
        self.card.write(self.lesson, page, self.lecture)
        self.view.sidebar.verticalScrollBar().setValue(0)

    def _measure(self) -> None:
        goal, view = self.lesson and self.lesson.pages[self.page].question, self.view
        if not isinstance(goal, Goal) or view is None or not view.document.is_settled:
            return
        document, box = view.document, self.card.question
        if document.result is None:
            self._measuring.stop()
            box.measure(None)
            return
        attempt = Attempt(document.rows(), document.result, view.own_support)
        self._measuring.submit(
            lambda run: MEASURES[goal.measure].of(attempt),
            lambda value: box.measure(value) if box.question is goal else None,
        )

    def _adopt(self, project: Project) -> None:
        try:
            lesson = Lesson.saved_in(project)
        except ValueError as error:
            self._window.complain(str(error))
            return
        if lesson is not None and isinstance(view := self._window.view, Workspace):
            self.begin(lesson, view)

    def _follow_document(self) -> None:
        if self.view is not None and not self._opening:
            lesson, lecture = self._begun.get(self.view.document.opened, (None, None))
            if lesson is None:
                self.leave()
            elif lesson is not self.lesson:
                self.begin(lesson, self.view, lecture)

    def _refresh_menu(self) -> None:
        for name, entry in self._entries.items():
            entry.setChecked(self.lesson is not None and self.lesson.name == name)
        for action in self._during:
            action.setEnabled(self.lesson is not None)
        self.changed.emit()
