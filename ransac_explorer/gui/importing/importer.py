"""Opening a table by dialog, drop or paste, and acting on corrections to how it was read."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np
from PySide6.QtCore import QEvent, QLocale, QMimeData, QObject, Qt, Signal
from PySide6.QtGui import QDropEvent, QGuiApplication
from PySide6.QtWidgets import QFileDialog

from ransac_explorer.core.run import Run
from ransac_explorer.gui.document import Document
from ransac_explorer.gui.importing.loading import Loaded, Origin, ambiguity_in, load
from ransac_explorer.gui.importing.preview import Preview
from ransac_explorer.gui.importing.roles import is_other_role
from ransac_explorer.gui.runner import Job
from ransac_explorer.state.state import TableSource
from ransac_explorer.tables.options import TABLE_SUFFIXES, ReadOptions
from ransac_explorer.tables.selection import Selection, choose
from ransac_explorer.tables.stacking import stacked
from ransac_explorer.tables.table import Table

if TYPE_CHECKING:
    from ransac_explorer.gui.window import Window

_FILTERS = (
    f"Tables and projects ({' '.join(f'*{suffix}' for suffix in TABLE_SUFFIXES)} *.ransac)",
    "All files (*)",
)
_FOLDER = "open folder"


class Importer(QObject):
    """`unconfirmed` is the selection, if any, whose target was guessed and not yet accepted."""

    guess_changed = Signal()

    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        self._window = window
        self.unconfirmed: Selection | None = None
        self.preview: Preview | None = None
        self._job: Job | None = None
        self._wanted: Selection | None = None
        self._previewed: object = None
        self._origins: WeakKeyDictionary[Table, Origin] = WeakKeyDictionary()
        window.add_action("File", "&Open…", self.ask_for_file, "Ctrl+O")
        window.menus["Edit"].addSeparator()
        window.add_action("Edit", "&Paste a table", self.paste, "Ctrl+V")
        window.open_requested.connect(self.ask_for_file)
        window.openers.append(self._open_file)
        window.document_changed.connect(self._close_outdated_preview)
        window.closed.connect(self._close_preview)
        window.setAcceptDrops(True)
        window.installEventFilter(self)

    def ask_for_file(self) -> None:
        self.ask_for_files("Open a table, a project or several tables", self._window.open_paths)

    def ask_for_files(self, title: str, take: Callable[[list[str]], None]) -> None:
        folder = str(self._window.preferences.value(_FOLDER) or Path.cwd())
        dialog = QFileDialog(self._window, title, folder, ";;".join(_FILTERS))
        dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.filesSelected.connect(take)
        dialog.open()

    def paste(self) -> None:
        data = QGuiApplication.clipboard().mimeData()
        if data is None or not self._take(data):
            self._window.complain("The clipboard holds no text. Copy some cells from a spreadsheet first.")

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QDropEvent) and (_files(event.mimeData()) or event.mimeData().hasText()):
            # Accepting a move would let the source delete what was dragged.
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()
            if event.type() == QEvent.Type.Drop:
                self._take(event.mimeData())
            return True
        return False

    def confirm(self) -> None:
        self.unconfirmed = None
        self.guess_changed.emit()

    def can_review(self, table: Table) -> bool:
        return table in self._origins

    def review(self, source: TableSource) -> None:
        """Show how the table was read, and any question that its selection raises."""
        table, self._wanted = source.table, source.selection
        origin = self._origins.get(table) or Origin(table, source.title)
        self._show(Loaded(origin, table.options, table.reading.first_lines, table, source.selection))

    def use(self, document: Document, source: TableSource) -> None:
        """Give a document another selection or reading of its table, keeping what edits still apply."""
        old = document.state.source
        if ambiguity_in(source.table, source.selection):
            self.review(source)
        elif source.selection.classify != old.selection.classify or not _same_rows(source.table, old.table):
            self._window.open_table(source.table, source.selection, source.name)
        else:
            edits = document.state.edits
            if not _same_encoding(source, old):
                if len(edits.placed) and document.modified and not self._window.may_discard(document):
                    return
                edits = edits.for_other_columns()
            if is_other_role(old.selection, source.selection) and old.selection is self.unconfirmed:
                self.unconfirmed = source.selection
            document.change(source=source, edits=edits, settings=document.settings_for(source))

    def stack(self, document: Document, names: Sequence[str]) -> None:
        """Open the document's table again, with these columns one under another."""
        source = document.state.source

        def work(run: Run) -> tuple[Table, Selection]:
            table = stacked(source.table, names)
            return table, choose(table, table.names[-1])

        def done(found: tuple[Table, Selection]) -> None:
            if (origin := self._origins.get(source.table)) is not None:
                self._origins[found[0]] = origin
            if getattr(document.state.source, "table", None) is source.table:
                self._window.open_table(*found, source.name)

        self._window.runner.start(work, done, label="Stacking")

    def _take(self, data: QMimeData) -> bool:
        files, text = _files(data), data.text()
        if files:
            self._window.open_paths(files)
        elif text.strip():
            # One column copied from a spreadsheet has no tabs, and is in the user's own number format.
            is_local = "\t" not in text and QLocale().decimalPoint() == ","
            origin = Origin(text.encode(errors="replace"), "Pasted data")
            self._open(origin, ReadOptions(decimal="," if is_local else None))
        return bool(files or text.strip())

    def _open_file(self, path: Path) -> bool:
        self._window.preferences.setValue(_FOLDER, str(path.absolute().parent))
        self._open(Origin(path.absolute()), ReadOptions())
        return True

    def _open(self, origin: Origin, options: ReadOptions) -> None:
        self._close_preview()
        self._wanted = None
        self._load(origin, options)

    def _load(self, origin: Origin, options: ReadOptions) -> None:
        if self._job is not None:
            self._job.stop()
        source = self._source_from(origin)
        wanted = self._wanted or (
            source.selection if source and source.selection is not self.unconfirmed else None
        )
        work = partial(load, origin, options, wanted, self._window.view.name == "Classify")
        self._job = self._window.runner.start(work, self._loaded, label="Reading")

    def _loaded(self, loaded: Loaded) -> None:
        loaded = self._like_the_last(loaded)
        self._job, table, selection = None, loaded.table, loaded.selection
        if table is not None and not isinstance(loaded.origin.content, Table):
            self._origins[table] = loaded.origin
        if table is not None and selection is not None and loaded.question is None:
            # The fit does not wait for the preview; a correction there replaces it.
            if not self._apply(loaded.origin, table, selection, loaded.is_guess):
                return
            if not table.reading.notes and (self.preview is None or self.preview.loaded.question):
                self._close_preview()
                return
        if loaded.error and self.preview is None:
            action = ("Correct how it is read…", partial(self._show, loaded)) if loaded.lines else None
            self._window.banner.tell([loaded.error], error=True, action=action)
        else:
            self._show(loaded)

    def _like_the_last(self, loaded: Loaded) -> Loaded:
        """Another file with the columns on screen keeps the target, the inputs and their log scales."""
        source = self._window.document and self._window.document.state.source
        if (
            not isinstance(source, TableSource)
            or self._source_from(loaded.origin)
            or loaded.selection is None
        ):
            return loaded
        if loaded.table is None or not source.has_columns_of(loaded.table):
            return loaded
        is_guess = source.selection is self.unconfirmed
        return replace(loaded, selection=replace(source.selection, rows=None), is_guess=is_guess)

    def _apply(self, origin: Origin, table: Table, selection: Selection, is_guess: bool) -> bool:
        self.unconfirmed, self._wanted = selection if is_guess else None, None
        document = self._window.document
        if document is not None and self._source_from(origin):
            self.use(document, TableSource(table, selection, origin.name))
            return True
        return self._window.open_table(table, selection, origin.name, is_guess)

    def _source_from(self, origin: Origin) -> TableSource | None:
        """The source on screen, if it was read from `origin`."""
        source = self._window.document and self._window.document.state.source
        if isinstance(source, TableSource) and (
            self._origins.get(source.table) is origin
            or (isinstance(origin.content, Table) and origin.content.lines is source.table.lines)
        ):
            return source
        return None

    def _show(self, loaded: Loaded) -> None:
        if self.preview is None:
            self.preview = Preview(self._window)
            self.preview.corrected.connect(self._correct)
            self.preview.finished.connect(self._close_preview)
        self._previewed = self._window.document and self._window.document.state.source
        self.preview.present(loaded)

    def _correct(self, options: ReadOptions) -> None:
        if self.preview is not None:
            self._load(self.preview.loaded.origin, options)

    def _close_outdated_preview(self) -> None:
        """Once other data is on screen, a correction would bring the old data back unasked."""
        source = self._window.document and self._window.document.state.source
        if (
            self.preview
            and source is not self._previewed
            and not self._source_from(self.preview.loaded.origin)
        ):
            self._close_preview()

    def _close_preview(self) -> None:
        preview, self.preview, self._previewed = self.preview, None, None
        if preview is not None:
            preview.hide()
            preview.deleteLater()
            self._window.activateWindow()


def _files(data: QMimeData) -> list[str]:
    return [url.toLocalFile() for url in data.urls() if url.isLocalFile()]


def _same_encoding(source: TableSource, old: TableSource) -> bool:
    """Whether a point placed by hand means the same in both. Categories are numbered within the rows kept."""
    selection = source.selection
    has_categories = (
        selection.classify
        or selection.group is not None
        or any(source.table.column(n).kind == "text" for n in selection.inputs)
    )
    comparable = selection if has_categories else replace(selection, rows=old.selection.rows)
    return source.table is old.table and comparable == old.selection


def _same_rows(table: Table, other: Table) -> bool:
    return table.reading.found.sheet == other.reading.found.sheet and np.array_equal(table.lines, other.lines)
