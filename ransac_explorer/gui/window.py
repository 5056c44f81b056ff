"""The main window: it holds the views, and what the other parts of the program plug into."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from PySide6.QtCore import QByteArray, QSettings, QSize, Qt, Signal
from PySide6.QtGui import QAction, QCloseEvent, QGuiApplication, QIcon, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QStackedWidget, QWidget

from ransac_explorer.gui.document import Document
from ransac_explorer.gui.panels.notice import Notice
from ransac_explorer.gui.panels.widgets import Switch, column, holder, row
from ransac_explorer.gui.runner import Runner
from ransac_explorer.gui.screen import Overflow, ScreenKeeper, usable_area
from ransac_explorer.gui.status import StatusBar
from ransac_explorer.gui.theme import ART, system_is_dark, themes
from ransac_explorer.gui.view import View
from ransac_explorer.state.state import TableSource
from ransac_explorer.tables.selection import Selection
from ransac_explorer.tables.table import Table

TITLE = "RANSAC Explorer"
_MESSAGE_MILLISECONDS = 6000


def preferences() -> QSettings:
    """What is remembered between sessions."""
    return QSettings(QSettings.Format.IniFormat, QSettings.Scope.UserScope, "ransac-explorer", "window")


def use_remembered_theme() -> None:
    remembered = preferences().value("theme")
    themes.use(dark=remembered == "dark" if remembered else system_is_dark(), scale=1.0)


class Window(QMainWindow):
    """Features extend it through `add_action`, `add_bar`, `openers`, `guards`, `steppers` and `column_panel`.

    `hints` has each view's tooltip by its name, and `build_view` makes a view when it is first needed.
    """

    view_changed = Signal()
    view_built = Signal(object)
    document_changed = Signal()  # the current view's state, or which view is current
    open_requested = Signal()
    files_requested = Signal(list)  # several paths, or a folder, to be analysed alike
    table_opened = Signal(bool)  # whether its columns' roles are only a guess
    lesson_requested = Signal(str)
    example_requested = Signal()
    started_empty = Signal()  # the program was started with nothing to open
    escaped = Signal()
    closed = Signal()

    def __init__(
        self,
        hints: Mapping[str, str],
        build_view: Callable[["Window", str], View],
        workers: int | None = None,
    ) -> None:
        super().__init__()
        self.hints, self.build_view = hints, build_view
        self.preferences = preferences()
        self._restyle()
        themes.changed.connect(self._restyle)
        self.runner = Runner(self, workers)
        self.views: dict[str, View] = {}
        self.openers: list[Callable[[Path], bool]] = []  # tried from the last, until one takes the path
        self.guards: list[Callable[[Document], bool]] = []  # whether hand edits may be lost
        self.steppers: list[Callable[[int], bool]] = []  # may take Page Down (1) and Page Up (−1)
        self.column_panel: Callable[[Document], QWidget] | None = None
        self.report = ""
        self.setWindowIcon(QIcon(str(ART / "icon.svg")))
        self.switch = Switch({name: (f" {name} ", hint) for name, hint in hints.items()})
        self.banner, self._stack, self._bars = Notice(closable=True), QStackedWidget(), column()
        self._bars.setContentsMargins(6, 0, 6, 0)
        self.add_bar(self.banner)
        layout = column(self._bars, Overflow(self._stack), spacing=4)
        layout.setStretch(1, 1)
        self.setCentralWidget(holder(layout))
        self.status = StatusBar(self.runner)
        self.setStatusBar(self.status)
        self.menuBar().setNativeMenuBar(False)  # a native one has no room for the switch
        corner = row(self.switch)
        corner.setContentsMargins(0, 0, 2, 0)
        self._corner = holder(corner)
        self.menuBar().setCornerWidget(self._corner)
        names = ("File", "Edit", "View", "Tune", "Lessons", "Help")
        self.menus: dict[str, QMenu] = {name: self.menuBar().addMenu(f"&{name}") for name in names}
        self.row_actions: list[QAction] = []
        self.switch.chosen.connect(self.show_view)
        self.status.stopper.clicked.connect(self.stop)
        self.runner.refused.connect(self.complain)
        self.runner.crashed.connect(self.show_report)
        ScreenKeeper(self)

    def restore_layout(self) -> None:
        """Take the remembered sizes, once the features have added their parts."""
        for view in self.views.values():
            self._restore_splitters(view)
        wanted = QSize(1280, 720).expandedTo(self.screen().availableSize() * 0.8)
        self.resize(wanted.boundedTo(usable_area(self).size()))
        if isinstance(geometry := self.preferences.value("geometry"), QByteArray):
            self.restoreGeometry(geometry)
        self.setFocus()

    @property
    def view(self) -> View:
        view = self._stack.currentWidget()
        assert isinstance(view, View)
        return view

    @property
    def document(self) -> Document | None:
        return self.view.document

    def view_named(self, name: str) -> Any:
        """The view, built if need be."""
        if name not in self.views:
            view = self.build_view(self, name)
            view.name, self.views[name] = name, view
            self._stack.addWidget(view)
            view.status_changed.connect(self._show_status)
            if view.document is not None:
                view.document.changed.connect(self._document_changed)
            self.view_built.emit(view)
            self._restore_splitters(view)
        return self.views[name]

    def show_view(self, name: str) -> Any:
        view = self.view_named(name)
        self._stack.setCurrentWidget(view)
        self.switch.show_value(name)
        self._show_status()
        self._document_changed()
        self.view_changed.emit()
        return view

    def add_action(self, menu: str | None, text: str, slot: Callable[[], Any], *keys: str) -> QAction:
        """A command whose keys work anywhere in the window."""
        action = QAction(text, self)
        action.setShortcuts([QKeySequence(key) for key in keys])
        action.triggered.connect(lambda: slot())
        self.addAction(action)
        if menu is not None:
            self.menus[menu].addAction(action)
        return action

    def add_bar(self, bar: QWidget) -> None:
        """A strip above every view."""
        self._bars.addWidget(bar)

    def say(self, message: str) -> None:
        """Report a success in the status bar, for a few seconds."""
        self.status.showMessage(message, _MESSAGE_MILLISECONDS)

    def complain(self, message: str) -> None:
        """Report a failure above the view, until it is dismissed or other data is opened."""
        self.banner.tell([message], error=True)

    def show_report(self, report: str) -> None:
        self.report = report
        cause = report.strip().splitlines()[-1][:200]
        copy = "Copy the report", lambda: QGuiApplication.clipboard().setText(report)
        self.banner.tell([f"An unexpected error occurred ({cause}). Your work is intact."], True, copy)

    def may_discard(self, document: Document) -> bool:
        """Ask before a document's data is replaced."""
        return all(guard(document) for guard in self.guards)

    def open_path(self, path: str | Path) -> None:
        """Open a table, a project or a folder of tables, in the background."""
        self.banner.clear()
        self.status.clearMessage()  # which would hide the new fit's summary
        any(opener(Path(path)) for opener in reversed(self.openers))

    def open_paths(self, paths: Sequence[str | Path]) -> None:
        if len(paths) == 1:
            self.open_path(paths[0])
        else:
            self.files_requested.emit(list(map(Path, paths)))

    def open_table(self, table: Table, selection: Selection, name: str = "", is_guess: bool = False) -> bool:
        """Show the table in the view that suits it, with every setting automatic; False if declined."""
        view = self.view_named("Classify" if selection.classify else "Fit")
        if not self.may_discard(view.document):
            return False
        self.banner.clear()
        view.open_table(TableSource(table, selection, name))
        self.show_view(view.name)
        self.table_opened.emit(is_guess)
        return True

    def stop(self) -> None:
        """Stop whatever is running or playing; if nothing is, clear the selection."""
        timeline = self.view.timeline
        active = any(job.label and not job.stopped for job in self.runner.jobs)
        for view in self.views.values():
            if view.document is not None:
                view.document.stop()
        self.runner.stop_all()
        if timeline is not None and timeline.playing:
            timeline.pause()
        elif not active and not self.view.let_go():
            self.banner.clear()
            self.escaped.emit()

    def closeEvent(self, event: QCloseEvent) -> None:
        if not all(self.may_discard(view.document) for view in self.views.values() if view.document):
            event.ignore()
            return
        if not self.windowState() & Qt.WindowState.WindowFullScreen:
            self.preferences.setValue("geometry", self.saveGeometry())
        for name, view in self.views.items():
            if view.shown_parts is None and themes.current.scale == 1:
                for key, splitter in view.splitters.items():
                    self.preferences.setValue(f"{name}/{key}", splitter.saveState())
        self.preferences.sync()
        self.closed.emit()
        self.hide()
        self.runner.close(patience=0.3)
        event.accept()

    def _restyle(self) -> None:
        self.setStyleSheet(themes.style_sheet)

    def _restore_splitters(self, view: View) -> None:
        for key, splitter in view.splitters.items():
            if isinstance(sizes := self.preferences.value(f"{view.name}/{key}"), QByteArray):
                splitter.restoreState(sizes)

    def _show_status(self) -> None:
        self.status.summary.setText(self.view.status_line())

    def _document_changed(self) -> None:
        document = self.document
        unsaved = " •" if document is not None and document.modified else ""
        name = "" if document is None else f"{document.state.source.title}{unsaved} — "
        self.setWindowTitle(name.replace("[*]", "[*][*]") + TITLE)
        self.document_changed.emit()
