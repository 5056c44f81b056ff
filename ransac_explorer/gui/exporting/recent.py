"""The menu of recently used tables and projects."""

from functools import partial
from pathlib import Path
from weakref import WeakSet

from PySide6.QtCore import QObject

from ransac_explorer.gui.window import Window
from ransac_explorer.state.state import TableSource
from ransac_explorer.tables.table import Table

MOST = 9
_KEY = "recent files"


class RecentFiles(QObject):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window = window
        self._noted: WeakSet[Table] = WeakSet()
        self.menu = window.menus["File"].addMenu("Open &recent")
        self.menu.aboutToShow.connect(self._fill)
        window.document_changed.connect(self._note_table)

    @property
    def paths(self) -> list[Path]:
        """The newest first."""
        stored = self._window.preferences.value(_KEY) or []
        return [Path(str(text)) for text in (stored if isinstance(stored, list) else [stored])]

    def add(self, path: Path) -> None:
        self._store(list(dict.fromkeys([path.resolve(), *self.paths]))[:MOST])

    def _store(self, paths: list[Path]) -> None:
        self._window.preferences.setValue(_KEY, [str(path) for path in paths])

    def _note_table(self) -> None:
        document = self._window.document
        if document is None or not isinstance(document.state.source, TableSource):
            return
        table = document.state.source.table
        # A project's table names the file that it once came from, but was not read from it.
        if table not in self._noted and table.source is not None and table.reading.format != "memory":
            self._noted.add(table)
            self.add(table.source)

    def _fill(self) -> None:
        self.menu.clear()
        for number, path in enumerate(self.paths, 1):
            name = f"{path.name}   ({path.parent.name or path.anchor})".replace("&", "&&")
            self.menu.addAction(f"&{number}  {name}", partial(self._open, path)).setStatusTip(str(path))
        self.menu.addSeparator()
        self.menu.addAction("Clear the list", partial(self._store, [])).setEnabled(bool(self.paths))

    def _open(self, path: Path) -> None:
        if path.exists():
            self._window.open_path(path)
        else:
            self._store([other for other in self.paths if other != path])
            self._window.complain(f"'{path}' is no longer there.")
