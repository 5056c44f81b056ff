"""What the window needs from each of its views."""

from collections.abc import Iterable
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSplitter, QWidget

from ransac_explorer.gui.document import Document
from ransac_explorer.gui.panels.timeline import Timeline
from ransac_explorer.gui.plots.plot import Plot
from ransac_explorer.state.state import TableSource


class View(QWidget):
    """One page of the window. `parts` names the widgets that a lesson may hide."""

    status_changed = Signal()

    name = ""

    def __init__(self) -> None:
        super().__init__()
        self.document: Document | None = None
        self.timeline: Timeline | None = None
        self.parts: dict[str, QWidget] = {}
        self.splitters: dict[str, QSplitter] = {}  # whose sizes are remembered
        self.status = ""
        self.figure: dict[str, Any] = {}  # the figure dialog's settings
        self.shown_parts: tuple[str, ...] | None = None

    def set_status(self, text: str) -> None:
        """The view's line in the status bar."""
        self.status = text
        self.status_changed.emit()

    def status_line(self) -> str:
        return self.status

    def plots(self) -> dict[str, Plot]:
        """The visible plots by title, the main one first."""
        visible = [plot for plot in self.findChildren(Plot) if plot.isVisibleTo(self)]
        return {plot.picture.title or plot.accessibleName(): plot for plot in visible}

    def display(self) -> dict[str, Any]:
        """How the view shows its state, as JSON values."""
        return {}

    def set_display(self, display: dict[str, Any]) -> None:
        """The reverse of `display`. What is missing or unknown takes its default."""

    def let_go(self) -> bool:
        """Drop what is selected, and say whether there was anything."""
        return False

    def open_table(self, source: TableSource) -> None:
        """Start afresh on the user's data."""
        raise NotImplementedError

    def show_only(self, names: Iterable[str] | None) -> None:
        """Show these parts, what holds them and what they hold; None shows everything."""
        self.shown_parts = None if names is None else tuple(names)
        wanted = [self.parts[name] for name in self.shown_parts or () if name in self.parts]
        for part in self.parts.values():
            related = any(part.isAncestorOf(other) or other.isAncestorOf(part) for other in wanted)
            part.setVisible(names is None or related)
