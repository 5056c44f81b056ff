"""The window's own commands. Each acts on whichever view is current."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QAbstractButton, QApplication

from ransac_explorer.core.problem import FORCED_IN, FORCED_OUT
from ransac_explorer.gui.document import Document
from ransac_explorer.gui.panels.timeline import Timeline
from ransac_explorer.gui.theme import themes
from ransac_explorer.gui.view import View
from ransac_explorer.gui.window import Window
from ransac_explorer.gui.workspace import Workspace
from ransac_explorer.state.edits import Edits


class Menus(QObject):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window = window
        add, edit, view = window.add_action, window.menus["Edit"], window.menus["View"]
        self.undo = add("Edit", "&Undo", self._with_document(Document.undo), "Ctrl+Z")
        self.redo = add("Edit", "&Redo", self._with_document(Document.redo), "Ctrl+Shift+Z", "Ctrl+Y")
        edit.addSeparator()
        window.row_actions += [
            add("Edit", "Force the selected rows &in", partial(self._force, FORCED_IN), "I"),
            add("Edit", "Force the selected rows &out", partial(self._force, FORCED_OUT), "O"),
            add("Edit", "&Leave the selected rows to the fit", partial(self._force, 0), "U"),
            add("Edit", "&Erase the selected rows", self._with_document(_erase), "Del", "Backspace"),
        ]
        self.discard = add("Edit", "&Discard hand edits", self._with_document(lambda d: d.edit(Edits())))
        edit.addSeparator()
        for number, name in enumerate(window.switch.buttons, 1):
            add("View", name, partial(window.show_view, name), f"Ctrl+{number}")
        view.addSeparator()
        self.table = add("View", "Table of &rows", self._toggle_table, "Ctrl+T")
        add("View", "Reset the plots' &views", self._reframe, "Ctrl+0")
        self.dark = add("View", "&Dark theme", self._toggle_theme, "Ctrl+D")
        self.dark.setCheckable(True)
        view.addSeparator()
        self.steps = [
            add("View", "&Play or pause", self._play, "Space"),
            add("View", "One step on", partial(self._step, 1), "PgDown"),
            add("View", "One step back", partial(self._step, -1), "PgUp"),
            add("View", "First step", self._with_timeline(Timeline.first), "Home"),
            add("View", "Last step", self._with_timeline(Timeline.last), "End"),
        ]
        add("View", "&Stop", window.stop, "Esc")
        view.addSeparator()
        add("Help", "&Keys and mouse", partial(self._help, "Keys and mouse"), "F1")
        add("Help", "&Glossary", partial(self._help, "Glossary"))
        add("Help", "&About", partial(self._help, "About"))
        themes.changed.connect(self.refresh)
        window.document_changed.connect(self.refresh)
        window.view_built.connect(self._follow)

    def refresh(self) -> None:
        if not self._window.views:
            return
        view, document = self._window.view, self._window.document
        self.undo.setEnabled(document is not None and document.can_undo)
        self.redo.setEnabled(document is not None and document.can_redo)
        self.discard.setEnabled(document is not None and bool(document.state.edits))
        self.table.setEnabled(isinstance(view, Workspace))
        self.dark.setChecked(themes.current.dark)
        for action in self._window.row_actions:
            action.setEnabled(document is not None and len(document.selection) > 0)
        for action in self.steps:
            action.setEnabled(view.timeline is not None)

    def _follow(self, view: View) -> None:
        if view.document is not None:
            view.document.selection_changed.connect(self.refresh)

    def _with_document(self, command: Callable[[Document], None]) -> Callable[[], None]:
        return lambda: None if self._window.document is None else command(self._window.document)

    def _with_timeline(self, command: Callable[[Timeline], None]) -> Callable[[], None]:
        return lambda: None if self._window.view.timeline is None else command(self._window.view.timeline)

    def _step(self, direction: int) -> None:
        if not any(stepper(direction) for stepper in self._window.steppers):
            self._with_timeline(Timeline.forward if direction > 0 else Timeline.back)()

    def _force(self, mark: int) -> None:
        if (document := self._window.document) is not None:
            document.edit(document.state.edits.force(document.selection, mark))

    def _play(self) -> None:
        focused = QApplication.focusWidget()
        uses_tab = self._window.testAttribute(Qt.WidgetAttribute.WA_KeyboardFocusChange)
        if uses_tab and isinstance(focused, QAbstractButton):
            focused.click()
        else:
            self._with_timeline(Timeline.toggle)()

    def _toggle_table(self) -> None:
        if isinstance(view := self._window.view, Workspace):
            view.table_button.toggle()

    def _reframe(self) -> None:
        for plot in self._window.view.plots().values():
            plot.reframe(force=True)

    def _toggle_theme(self) -> None:
        themes.use(dark=not themes.current.dark)
        self._window.preferences.setValue("theme", "dark" if themes.current.dark else "light")

    def _help(self, page: str) -> None:
        from ransac_explorer.gui.help import Help

        (self._window.findChild(Help) or Help(self._window)).show_page(page)


def _erase(document: Document) -> None:
    document.edit(document.state.edits.erase(document.selection))
    document.select([])
