"""Saving and opening projects. Saving never overwrites unseen changes, and closing drops none unasked."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from weakref import ref

from PySide6.QtCore import QEventLoop, QObject, Signal

from ransac_explorer.core.run import Run
from ransac_explorer.formats.project import (
    SUFFIX,
    Project,
    changed_on_disk,
    is_project,
    load_project,
    save_project,
)
from ransac_explorer.gui.document import Document
from ransac_explorer.gui.exporting.column_dialogs import ask_columns_to_keep
from ransac_explorer.gui.exporting.dialogs import Choice, ask_about_conflict, ask_destination, ask_to_save
from ransac_explorer.gui.exporting.figure_style import FigureStyle
from ransac_explorer.gui.exporting.recent import RecentFiles
from ransac_explorer.gui.runner import Lane
from ransac_explorer.gui.window import Window
from ransac_explorer.state.sharing import contents, used_columns
from ransac_explorer.state.state import State, TableSource


@dataclass(frozen=True)
class Attachment:
    """Something beside a document's state that its project keeps, such as its pins."""

    take: Callable[[], tuple[Any, ...]]
    restore: Callable[[Any], None]


@dataclass(frozen=True, eq=False)
class Revision:
    """All that saving would keep of a document, but for its result and how it is displayed on screen."""

    state: State
    attached: dict[str, tuple[Any, ...]]
    figure: FigureStyle

    def same_as(self, other: "Revision | None") -> bool:
        return (
            other is not None
            and self.state.same_as(other.state)
            and (self.attached, self.figure) == (other.attached, other.figure)
        )


@dataclass(frozen=True, eq=False)
class _ProjectFile:
    """The file that some `data` are saved in, and what it held when last seen. Recovered work has no file.

    Saving there again keeps its `columns`, used or not, since it may be their only copy.
    """

    data: Any
    path: Path | None = None
    revision: Revision | None = None
    stamp: int | None = None
    columns: tuple[str, ...] = ()


class Projects(QObject):
    opened = Signal(object)  # the `Project`, once its view shows it
    saved = Signal()

    def __init__(self, window: Window, recent: RecentFiles) -> None:
        super().__init__(window)
        self._window, self._recent = window, recent
        self._files: dict[Document, _ProjectFile] = {}
        self._attachments: dict[Document, dict[str, Attachment]] = {}
        self._opening = Lane(window.runner, self)
        self._saving = False
        self._actions = [
            window.add_action("File", "&Save project", self.save, "Ctrl+S"),
            window.add_action("File", "Save project &as…", lambda: self.save(ask=True), "Ctrl+Shift+S"),
        ]
        window.openers.append(self._open)
        window.guards.append(self._may_discard)
        window.view_changed.connect(self._refresh)

    def attach(self, document: Document, name: str, attachment: Attachment) -> None:
        """`name` is a field of `Project`. Call `refresh_mark` whenever the attachment changes."""
        self._attachments.setdefault(document, {})[name] = attachment

    def refresh_mark(self) -> None:
        """Put the mark of unsaved work on the title, or take it off."""
        self._window.show_view(self._window.view.name)

    def path_of(self, document: Document) -> Path | None:
        """The project file of the document's data. Other data never takes that file's place unasked."""
        file = self._file_of(document)
        return None if file is None else file.path

    def revision_of(self, document: Document) -> Revision:
        attached = {name: item.take() for name, item in self._attachments.get(document, {}).items()}
        return Revision(document.state, attached, FigureStyle.of(self._view_of(document).figure))

    def snapshot(self, document: Document) -> Callable[[], Project]:
        """A function that builds the project of the document as it is now. Call that on a worker thread."""
        revision, result = self.revision_of(document), document.result
        display = self._view_of(document).display()
        return lambda: Project.of(revision.state, result, display=display, **revision.attached)

    def save(self, ask: bool = False) -> None:
        """Save the current view's document in the background."""
        if (document := self._window.document) is None:
            return
        self._wait_for_saving()
        file = self._file_of(document) or _ProjectFile(None)
        path, keep = file.path, file.columns
        if ask or path is None:
            chosen = ask_columns_to_keep(self._window, document.state)
            if chosen is None or (path := self._ask_where()) is None:
                return
            keep = chosen
        stamp = file.stamp if path == file.path else None
        if stamp is not None and changed_on_disk(path, stamp):
            choice, stamp = ask_about_conflict(self._window, path), None
            if choice != Choice.Yes:
                path = self._ask_where("copy") if choice == Choice.Save else None
        if path is not None:
            self._start_saving(document, path, keep, stamp)

    def show(self, project: Project, path: Path | None) -> Document | None:
        """Put a project in its view; None if the user keeps what is there. With no `path` it is unsaved."""
        view = self._window.view_named("Classify" if project.classifies else "Fit")
        document = view.document
        if not self._window.may_discard(document):
            return None
        document.open(project.state, project.settle)
        self._window.show_view(view.name)
        with suppress(AttributeError, LookupError, TypeError, ValueError):  # no reason to refuse the work
            view.set_display(project.display)
        for name, attachment in self._attachments.get(document, {}).items():
            attachment.restore(getattr(project, name))
        if path is None:
            self._bind_to_file(document, _ProjectFile(_identity(document)))
        else:
            self._recent.add(path)
            if project.lesson is None:  # Ctrl+S must not turn a lesson into a plain project
                source = project.state.source
                columns = source.table.names if isinstance(source, TableSource) else ()
                self._bind_to_file(
                    document,
                    _ProjectFile(
                        _identity(document), path, self.revision_of(document), project.stamp, columns
                    ),
                )
        self.opened.emit(project)
        return document

    def _open(self, path: Path) -> bool:
        def show(project: Project) -> None:
            self.show(project, path.resolve())

        if taken := is_project(path):
            self._opening.submit(lambda run: load_project(path), show, label="Opening")
        return taken

    def _ask_where(self, what: str = "") -> Path | None:
        path = ask_destination(self._window, "Save project", (SUFFIX[1:],), what)
        return None if path is None else path.resolve()

    def _file_of(self, document: Document) -> _ProjectFile | None:
        file = self._files.get(document)
        return file if file is not None and file.data == _identity(document) else None

    def _bind_to_file(self, document: Document, file: _ProjectFile) -> None:
        def differs() -> bool:
            return self._file_of(document) is file and not self.revision_of(document).same_as(file.revision)

        self._files[document], document.differs_from_file = file, differs
        self.refresh_mark()

    def _start_saving(self, document: Document, path: Path, keep: tuple[str, ...], stamp: int | None) -> None:
        revision, data, project = self.revision_of(document), _identity(document), self.snapshot(document)
        source = revision.state.source
        columns = (*keep, *used_columns(source)) if isinstance(source, TableSource) else ()

        def write(run: Run) -> int:
            return save_project(path, project(), keep, replacing=stamp)

        def done(stamp: int) -> None:
            if data == _identity(document):
                document.mark_saved(revision.state)
            self._bind_to_file(
                document, _ProjectFile(data, path, revision, stamp, tuple(dict.fromkeys(columns)))
            )
            self._recent.add(path)
            self._window.say(f"Saved {path.name}. {contents(revision.state, keep)}".strip())

        self._saving = True
        self._window.runner.start(write, done, ended=self._end_saving, label="Saving", essential=True)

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
    """What tells one data set from another, while its settings, columns and edits change."""
    source = document.state.source
    return ref(source.table) if isinstance(source, TableSource) else (type(source), document.opened)
