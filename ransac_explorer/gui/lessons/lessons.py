"""Opening, resetting and leaving lessons."""

from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction

from ransac_explorer.formats.project import SUFFIX, Project
from ransac_explorer.gui.exporting.column_dialogs import ask_columns_to_keep
from ransac_explorer.gui.exporting.dialogs import ask_destination
from ransac_explorer.gui.exporting.projects import Projects
from ransac_explorer.gui.exporting.recent import RecentFiles
from ransac_explorer.gui.lessons.card import LessonCard
from ransac_explorer.gui.lessons.editor import LessonEditor
from ransac_explorer.gui.panels.widgets import Fold
from ransac_explorer.gui.tuning.panel import TunePanel
from ransac_explorer.gui.view import View
from ransac_explorer.gui.window import Window
from ransac_explorer.gui.workspace import Workspace
from ransac_explorer.lessons import lesson_content, lesson_files
from ransac_explorer.lessons.lesson import Lesson

_CARD = "lesson"


class Lessons(QObject):
    """One lesson at a time, in the view that it is about. It ends when other data are opened there.

    `usual_parts` says what a view shows, by its name, while it has no lesson; if absent, everything.
    """

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window = window
        self.lesson: Lesson | None = None
        self.usual_parts: dict[str, tuple[str, ...]] = {}
        self._view: Workspace | None = None
        # By the document's count of openings, so that Undo takes the lesson along.
        self._begun: dict[int, Lesson] = {}
        self._opening = False
        (self._tuning,), (self._recent,) = window.findChildren(TunePanel), window.findChildren(RecentFiles)
        (projects,) = window.findChildren(Projects)
        self.card = LessonCard()
        self.card.setParent(window)
        self.card.hide()
        self._entries: dict[str, QAction] = {}
        for number, name in enumerate(lesson_files(), 1):
            title = f"{number}.  {lesson_content(name)['title']}"
            self._entries[name] = window.add_action("Lessons", title, partial(self.open_named, name))
            self._entries[name].setCheckable(True)
        add = partial(window.add_action, "Lessons")
        window.menus["Lessons"].addSeparator()
        add("&Next lesson", partial(self._move, 1), "Ctrl+PgDown")
        self._during = [
            add("The lesson &before", partial(self._move, -1), "Ctrl+PgUp"),
            add("&Reset the lesson", self.reset, "R"),
            add("&Leave the lesson", self.leave),
        ]
        window.menus["Lessons"].addSeparator()
        self._save = add("&Save as a lesson…", self.save)
        add("&Open a saved lesson…", window.open_requested.emit)
        self.card.previous.clicked.connect(partial(self._move, -1))
        self.card.next.clicked.connect(partial(self._move, 1))
        self.card.reset.clicked.connect(self.reset)
        self.card.leave.clicked.connect(self.leave)
        window.lesson_requested.connect(self.open_named)
        window.document_changed.connect(self._follow_document)
        window.view_built.connect(self.arrange)
        projects.opened.connect(self._adopt)
        self._refresh_menu()

    def open_named(self, name: str) -> None:
        self.open(Lesson.built_in(name))

    def open(self, lesson: Lesson) -> None:
        """What was done within a lesson is given up unasked, since Undo brings it back."""
        view = self._window.view_named("Classify" if lesson.project.classifies else "Fit")
        if view is self._view or self._window.may_discard(view.document):
            if self._view is not None and view is not self._view:
                self._view.document.mark_saved()
            self._opening = True
            view.document.open(lesson.project.state, lesson.project.settle)
            self._window.show_view(view.name)
            view.set_display(lesson.project.display)
            self._begin(lesson, view)
        self._refresh_menu()

    def reset(self) -> None:
        if self.lesson is not None:
            self.open(self.lesson)

    def leave(self) -> None:
        """The data and settings stay, with every control beside them."""
        view, self._view, self.lesson, self._begun = self._view, None, None, {}
        if view is not None:
            del view.parts[_CARD]
            self.card.hide()
            self.arrange(view)
        self._refresh_menu()

    def arrange(self, view: View) -> None:
        """Show the parts that the view's lesson asks for, or else the usual ones."""
        names = self.lesson.show if self.lesson is not None and view is self._view else None
        names = self.usual_parts.get(view.name) if names is None else names
        wanted = [view.parts[name] for name in names or () if name in view.parts]
        view.show_only(None if names is None else (*names, _CARD))
        for fold in view.findChildren(Fold):
            needed = any(fold.body.isAncestorOf(part) for part in wanted)
            fold.button.setVisible(not needed)
            fold.set_open(needed)
        if view is self._tuning.view:
            self._tuning.arrange()

    def save(self) -> None:
        """Ask for the words and the controls, and write the view's present state with them."""
        window, view = self._window, self._window.view
        if not isinstance(view, Workspace):
            return
        document = view.document
        project = Project(document.state, display=view.display())
        tuning = self._tuning.display() if view is self._tuning.view else None
        editor = LessonEditor(view, self.lesson if view is self._view else None)
        lesson = editor.lesson(project, tuning) if editor.exec() else None
        editor.deleteLater()
        keep = None if lesson is None else ask_columns_to_keep(window, project.state)
        if (
            lesson is None
            or keep is None
            or not (path := ask_destination(window, "Save as a lesson", (SUFFIX[1:],), "lesson"))
        ):
            return
        result = document.result if document.state is project.state else None

        def done(_: None) -> None:
            self._recent.add(path)
            if document.state is project.state:
                document.mark_saved()
                self._begin(lesson, view)
                window.show_view(window.view.name)  # takes the mark off the title
            window.say(f"Saved the lesson as {path}")

        window.runner.start(lambda run: lesson.save(path, result, keep), done, label="Saving", essential=True)

    def _adopt(self, project: Project) -> None:
        try:
            lesson = Lesson.saved_in(project)
        except ValueError as error:
            self._window.complain(str(error))
            return
        if lesson is not None and isinstance(view := self._window.view, Workspace):
            self._begin(lesson, view)

    def _begin(self, lesson: Lesson, view: Workspace) -> None:
        if view is not self._view:
            self.leave()
            view.panels.insertWidget(0, self.card)
            view.parts[_CARD] = self.card
        self.lesson, self._view, self._opening = lesson, view, False
        self._begun[view.document.opened] = lesson
        self.card.write(lesson)
        self.arrange(view)
        if view is self._tuning.view:
            self._tuning.set_display(lesson.tuning)
        view.sidebar.verticalScrollBar().setValue(0)
        self._window.setFocus()  # so that Space and R are the lesson's, whatever had the focus
        self._refresh_menu()

    def _move(self, steps: int) -> None:
        names = list(lesson_files())
        place = names.index(self.lesson.name) + steps if self.lesson and self.lesson.name else 0
        if 0 <= place < len(names):
            self.open_named(names[place])

    def _follow_document(self) -> None:
        self._save.setEnabled(self._window.document is not None)
        if self._view is not None and not self._opening:
            lesson = self._begun.get(self._view.document.opened)
            if lesson is None:
                self.leave()
            elif lesson is not self.lesson:
                self._begin(lesson, self._view)

    def _refresh_menu(self) -> None:
        for name, entry in self._entries.items():
            entry.setChecked(self.lesson is not None and self.lesson.name == name)
        for action in self._during:
            action.setEnabled(self.lesson is not None)
