"""Asking which unused columns go into a file that may be shared. None does unless it is chosen."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QLayout, QListWidget, QListWidgetItem, QWidget

from ransac_explorer.core.notes import listed
from ransac_explorer.gui.exporting.dialogs import accept_or_cancel
from ransac_explorer.gui.panels.widgets import Button, Choice, column, label, row
from ransac_explorer.gui.theme import themes
from ransac_explorer.state.sharing import contents, unused_columns, used_columns
from ransac_explorer.state.state import State

_WIDTH = 420
_LISTED_AT_ONCE = 8


class _Question(QDialog):
    def ask(self, title: str, *parts: QWidget | QLayout) -> bool:
        self.setWindowTitle(title)
        _, buttons = accept_or_cancel(self, "Continue…")
        self.setLayout(column(*parts, buttons, spacing=8, margin=12))
        self.setMinimumWidth(round(_WIDTH * themes.current.scale))
        accepted = bool(self.exec())
        self.deleteLater()
        return accepted


class KeptColumns(_Question):
    def __init__(self, parent: QWidget, state: State) -> None:
        super().__init__(parent)
        self._state = state
        self.summary, self.list = label(wrap=True), QListWidget()
        self.list.setAccessibleName("Unused columns")
        self._items = {name: QListWidgetItem(name, self.list) for name in unused_columns(state)}
        shown = min(len(self._items), _LISTED_AT_ONCE)
        self.all, self.none = Button("all", kind="link"), Button("none", kind="link")
        self.all.clicked.connect(lambda: self._tick_all(Qt.CheckState.Checked))
        self.none.clicked.connect(lambda: self._tick_all(Qt.CheckState.Unchecked))
        self.list.itemChanged.connect(self._describe)
        self._tick_all(Qt.CheckState.Unchecked)
        self.list.setFixedHeight(shown * self.list.sizeHintForRow(0) + 8)
        self.list.setFocus()

    @property
    def kept(self) -> tuple[str, ...]:
        return tuple(name for name, item in self._items.items() if item.checkState() == Qt.CheckState.Checked)

    def _tick_all(self, tick: Qt.CheckState) -> None:
        self.list.blockSignals(True)
        for item in self._items.values():
            item.setCheckState(tick)
        self.list.blockSignals(False)
        self._describe()

    def _describe(self) -> None:
        self.summary.setText(
            f"Anyone with the project can read its data. {contents(self._state, set(self.kept))}"
        )


def ask_columns_to_keep(parent: QWidget, state: State) -> tuple[str, ...] | None:
    """The unused columns that a project is to hold; None if the user gives up."""
    if not unused_columns(state):
        return ()
    dialog = KeptColumns(parent, state)
    heading = row(label("Unused columns to keep", "heading"), None, dialog.all, dialog.none)
    return dialog.kept if dialog.ask("Save project", heading, dialog.list, dialog.summary) else None


def ask_row_label(parent: QWidget, state: State) -> str | None:
    """The unused column that names the rows of a report, or "" for none; None if the user gives up."""
    if not (unused := unused_columns(state)):
        return ""
    choice = Choice({"": "their numbers only", **{name: name for name in unused}}, "The row label", 24)
    shown = label(
        f"The report lists the flagged rows with {listed(used_columns(state.source))}. "
        "It holds no other column, unless you choose one to name them.",
        wrap=True,
    )
    asked = _Question(parent).ask("Export the report", shown, row(label("Name the rows by"), choice, None))
    return choice.value if asked else None
