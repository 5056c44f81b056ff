"""The list of files under the large plot. It follows the analysis on show, and a click shows a file."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFrame

from ransac_explorer.batch import Analysis, DataFile, data_files
from ransac_explorer.core.notes import counted
from ransac_explorer.core.parameters import in_form_words
from ransac_explorer.core.settings import Settings
from ransac_explorer.formats.project import is_project, source_path
from ransac_explorer.gui.exporting.dialogs import ask_destination
from ransac_explorer.gui.exporting.exports import Exports
from ransac_explorer.gui.fit.view import FitView
from ransac_explorer.gui.importing.importer import Importer
from ransac_explorer.gui.many_files.export import BatchExport
from ransac_explorer.gui.many_files.jobs import FILE, Batch, Listing, first_to_open, is_from, list_parameters
from ransac_explorer.gui.panels.parameter_browser import ParameterBrowser
from ransac_explorer.gui.panels.parameter_pages import FitLine
from ransac_explorer.gui.panels.row_pages import Page
from ransac_explorer.gui.panels.widgets import Button, OneLine, column, label, row, styled
from ransac_explorer.gui.runner import Lane
from ransac_explorer.gui.window import Window
from ransac_explorer.state.state import State, TableSource

_MOST_CAUSES = 20  # above the table, which has them all
_PAUSE_MILLISECONDS = 150  # gathers a burst of changes into one run


class FilesPanel(QFrame):
    """`listing` is the one on show. Opening other data closes the panel."""

    def __init__(self, window: Window) -> None:
        super().__init__()
        styled(self, "card")
        self._window, self._lane, self._opening = window, Lane(window.runner, self), Lane(window.runner, self)
        self._view: FitView = window.view_named("Fit")
        self._document, self.files = self._view.document, list[DataFile]()
        self.listing: Listing | None = None
        self._listed: State | None = None  # whose analysis the listing is of
        self._origin: tuple[int, Path | None] | None = None  # the data that the analysis was set up on
        self._first = Path()  # the file that is being opened
        self._waited_from = 0  # the document's `opened` before that file
        self.browser, self.count = ParameterBrowser(self), OneLine(kind="muted")
        self.again = Button("Fit them", hint="Go on with the files that were stopped.", kind="link")
        self.export = Button(
            "Export all…", hint="Write one table of parameters, and each file's rows and figure.", kind="link"
        )
        self.plotting = Button("Plot", "series", "Plot one parameter across the files", "tool")
        self.plotting.setCheckable(True)
        self.closer = Button(picture="close", hint="Close the list of files")
        heading = row(
            label("Files", "heading"),
            self.count,
            self.again,
            self.export,
            self.browser.choice,
            self.plotting,
            self.closer,
        )
        body = row(self.browser.table, self.browser.plot)
        for place in range(2):
            body.setStretch(place, 1)
        self.failures = OneLine(kind="problem")
        self.setLayout(column(heading, self.failures, body, spacing=3, margin=7))
        self._view.splitters["centre"].addWidget(self)
        for widget in (self, self.again, self.failures, self.browser.plot, self.browser.choice):
            widget.hide()
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MILLISECONDS)
        self._pause.timeout.connect(self._run)
        menu = window.menus["File"]
        action = window.add_action(None, "Appl&y to other files…", self._ask_for_files)
        menu.insertAction(menu.actions()[1], action)
        window.document_changed.connect(
            lambda: action.setEnabled(
                window.view is self._view and isinstance(self._document.state.source, TableSource)
            )
        )
        action.setEnabled(False)
        window.files_requested.connect(self.open)
        window.openers.append(self._open_folder)
        for widget in (self.browser.plot, self.browser.choice):
            self.plotting.toggled.connect(widget.setVisible)
        self.browser.picked.connect(self._show_file)
        self.again.clicked.connect(self._run)
        self.export.clicked.connect(self._export)
        self.closer.clicked.connect(self.dismiss)
        for signal in (self._document.changed, self._document.gesture_ended, self._view.cover_changed):
            signal.connect(self._follow)
        self._document.focus_changed.connect(self._mark)
        window.runner.jobs_changed.connect(self._offer_to_go_on)

    def open(self, paths: list[Path]) -> None:
        """A project among the paths gives the analysis. Otherwise the one on show does, if it suits."""
        projects, state = [path for path in paths if is_project(path)], self._document.state
        tables = [path for path in paths if path not in projects]
        if len(projects) > 1:
            self._window.complain("Open one project at a time. Tables that come with it get its analysis.")
        elif projects:
            self._opening.submit(
                lambda run: data_files(tables), partial(self._take, projects[0]), label="Reading"
            )
        else:
            self._opening.submit(
                partial(first_to_open, tables, state),
                lambda found: self._take(found[1] and found[1].path, found[0]),
                label="Reading",
            )

    def dismiss(self) -> None:
        self._pause.stop()
        self._lane.stop()
        self.files, self.listing, self._listed = [], None, None
        self.browser.show([], Page())
        self.failures.hide()
        self.hide()

    def _open_folder(self, path: Path) -> bool:
        if is_folder := path.is_dir():
            self.open([path])
        return is_folder

    def _ask_for_files(self) -> None:
        def take(paths: list[str]) -> None:
            self._opening.submit(lambda run: data_files(paths), partial(self._take, None), label="Reading")

        self._window.findChildren(Importer)[0].ask_for_files("Apply this analysis to other files", take)

    def _take(self, first: Path | None, files: list[DataFile]) -> None:
        """With a `first` file to open, the list waits for it."""
        self.dismiss()
        self.files, self._origin, self._waited_from = files, None, self._document.opened
        if first is None:
            self._window.show_view("Fit")
            self._show_list()
        else:
            self._first = first.resolve()
            self._window.open_path(first)

    def _show_list(self) -> None:
        self._origin = self._document.opened, source_path(self._document.state)
        self.show()
        centre = self._view.splitters["centre"]
        height, sizes = centre.height(), centre.sizes()
        rows = height // 4 if sizes[1] else 0
        centre.setSizes([height - height // 3 - rows, rows, height // 3])
        self._follow()

    def _follow(self) -> None:
        state, document = self._document.state, self._document
        if not self.files:
            return
        if self._origin is None:
            if document.opened != self._waited_from:
                if self._is_awaited(state):
                    self._show_list()
                else:
                    self.dismiss()
            return
        path = source_path(state)
        is_origin = document.opened == self._origin[0] or (path is not None and path == self._origin[1])
        if not isinstance(state.source, TableSource) or not (
            is_origin or any(is_from(state, file) for file in self.files)
        ):
            self.dismiss()
        elif self._view.covered:
            self._lane.stop()
            self._listed = None
            self.export.setEnabled(False)
            self.count.setText(f"{len(self.files):,} wait for you to choose the columns")
        elif self._listed is None or not _lists_alike(self._listed, state):
            self._lane.stop()
            self.browser.model.outdated = True
            self.browser.table.viewport().update()
            self._listed = None
            if not document.in_gesture:
                self._pause.start()
        self._mark()

    def _is_awaited(self, state: State) -> bool:
        return is_project(self._first) or (
            (path := source_path(state)) is not None and path.resolve() == self._first
        )

    def _run(self) -> None:
        if self.files and not self._view.covered:
            self._listed = state = self._document.state
            self.listing = None
            self.export.setEnabled(True)
            self.count.setText(f"fitting {counted(len(self.files), 'file')}…")
            self._lane.submit(
                partial(list_parameters, Batch(self.files, state)),
                self._show,
                progress=self._show,
                label="Fitting the files",
            )

    def _show(self, listing: Listing) -> None:
        self.listing, self.browser.model.outdated = listing, False
        self.browser.show(listing.lines, listing.page)
        causes = [
            f"{line.title}: {in_form_words(line.summary.failure, Settings)}"
            for line in listing.lines
            if line.summary.failure
        ]
        self.failures.setText("  ·  ".join(causes[:_MOST_CAUSES]))
        self.failures.setVisible(bool(causes))
        failed = f", {listing.failed:,} with no fit" if listing.failed else ""
        self.count.setText(f"{listing.done - listing.failed:,} of {listing.total:,} fitted{failed}")
        self._mark()

    def _offer_to_go_on(self) -> None:
        unfinished = self.listing is None or self.listing.done < self.listing.total
        self.again.setVisible(self._listed is not None and unfinished and not self._lane.busy)

    def _mark(self) -> None:
        names = {file.name for file in self.files if is_from(self._document.state, file)}
        own = [line for line in self.browser.lines if line.labels[FILE] in names]
        self.browser.mark(
            next((line for line in own if line.summary.name == self._document.focus), own[0] if own else None)
        )

    def _show_file(self, line: FitLine) -> None:
        def show(state: State) -> None:
            if state is not self._document.state:
                if not self._window.may_discard(self._document):
                    return
                self._document.open(state)
            self._document.set_focus(line.summary.name or None)

        file = next(file for file in self.files if file.name == line.labels[FILE])
        self._window.banner.clear()
        self._opening.submit(
            partial(Batch(self.files, self._document.state).state_of, file), show, label="Reading"
        )

    def _export(self) -> None:
        if path := ask_destination(
            self._window,
            "Export the parameters of every file",
            ("csv", "xlsx", "tsv"),
            "parameters",
            named=False,
        ):
            wide = self._window.findChildren(Exports)[0].wide.isChecked()
            BatchExport(self._view, Batch(self.files, self._document.state), path, wide)


def _lists_alike(old: State, new: State) -> bool:
    """Showing another of the files changes no line, unless either has a range of rows or hand edits."""
    plain = not any(state.edits or state.source.selection.rows for state in (old, new))
    return old.same_as(new) or (plain and repr(Analysis.of(old)) == repr(Analysis.of(new)))
