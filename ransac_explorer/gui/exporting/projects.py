"""Saving and opening projects, and asking before hand edits are lost."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any
from weakref import ref

from PySide6.QtCore import QEventLoop, QObject, Signal

from ransac_explorer.core.run import Run
from ransac_explorer.formats.project import SUFFIX, Project, is_project, load_project, save_project
from ransac_explorer.gui.document import Document
from ransac_explorer.gui.exporting.dialogs import Choice, ask_destination, ask_to_save
from ransac_explorer.gui.exporting.recent import RecentFiles
from ransac_explorer.gui.runner import Lane
from ransac_explorer.state.state import TableSource

if TYPE_CHECKING:
    from ransac_explorer.gui.window import Window


class Projects(QObject):
    opened = Signal(object)  # the `Project`, once its view shows it
    saved = Signal()

    def __init__(self, window: "Window", recent: RecentFiles) -> None:
        super().__init__(window)
        self._window, self._recent = window, recent
        self._homes: dict[Document, tuple[Any, Path]] = {}
        self._opening = Lane(window.runner, self)
        self._saving = False
        self._actions = [
            window.add_action("File", "&Save project", self.save, "Ctrl+S"),
            window.add_action("File", "Save project &as…", lambda: self.save(ask=True), "Ctrl+Shift+S"),
        ]
        window.openers.append(self._open)
        window.guards.append(self._may_discard)
        window.view_changed.connect(self._refresh)

    def path_of(self, document: Document) -> Path | None:
        """The project file of the document's data. Other data never takes that file's place unasked."""
        data, path = self._homes.get(document, (None, None))
        return path if data == _identity(document) else None

    def writer(self, document: Document, path: Path) -> Callable[[Run], None]:
        """A job that saves the document as it is now."""
        state, result = document.state, document.result
        display = self._view_of(document).display()
        return lambda run: save_project(path, Project.of(state, result, display=display))

    def save(self, ask: bool = False) -> None:
        """Save the current view's document in the background."""
        if (document := self._window.document) is not None:
            self._wait_for_saving()
            if path := (None if ask else self.path_of(document)) or self._ask():
                self._start_saving(document, path)

    def show(self, project: Project, path: Path | None) -> Document | None:
        """Put a project in its view; None if the user keeps what is there."""
        view = self._window.view_named("Classify" if project.classifies else "Fit")
        if not self._window.may_discard(view.document):
            return None
        view.document.open(project.state, project.settle)
        self._window.show_view(view.name)
        with suppress(AttributeError, LookupError, TypeError, ValueError):  # no reason to refuse the work
            view.set_display(project.display)
        if path is not None:
            self._recent.add(path)
            if project.lesson is None:  # Ctrl+S must not turn a lesson into a plain project
                self._homes[view.document] = _identity(view.document), path
        self.opened.emit(project)
        return view.document

    def _open(self, path: Path) -> bool:
        def show(project: Project) -> None:
            self.show(project, path.absolute())

        if taken := is_project(path):
            self._opening.submit(lambda run: load_project(path), show, label="Opening")
        return taken

    def _ask(self) -> Path | None:
        return ask_destination(self._window, "Save project", (SUFFIX[1:],))

    def _start_saving(self, document: Document, path: Path) -> None:
        state, data, window = document.state, _identity(document), self._window

        def done(_: None) -> None:
            self._homes[document] = data, path
            if data == _identity(document):
                document.mark_saved(state)
            self._recent.add(path)
            window.show_view(window.view.name)  # takes the mark off the title
            window.say(f"Saved {path}")

        self._saving = True
        window.runner.start(
            self.writer(document, path), done, ended=self._end_saving, label="Saving", essential=True
        )

    def _end_saving(self) -> None:
        self._saving = False
        self.saved.emit()

    def _wait_for_saving(self) -> None:
        """The window goes on painting meanwhile, but takes no input."""
        if self._saving:
            loop = QEventLoop()
            self.saved.connect(loop.quit)
            loop.exec(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)

    def _may_discard(self, document: Document) -> bool:
        self._wait_for_saving()
        if not document.modified:
            return True
        self._window.show_view(self._view_of(document).name)
        choice = ask_to_save(self._window, document.state.source.title)
        if choice == Choice.Save:
            self.save()
            self._wait_for_saving()
        return choice == Choice.Discard or not document.modified

    def _view_of(self, document: Document) -> Any:
        return next(view for view in self._window.views.values() if view.document is document)

    def _refresh(self) -> None:
        for action in self._actions:
            action.setEnabled(self._window.document is not None)


def _identity(document: Document) -> Any:
    source = document.state.source
    return ref(source.table) if isinstance(source, TableSource) else (type(source), document.opened)
