"""The Show menu: what the Fit view draws beside the fit."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QWidget

from ransac_explorer.gui.fit.projections import CURVE
from ransac_explorer.gui.fit.scene import MOST_SQUARES
from ransac_explorer.gui.panels.widgets import tip
from ransac_explorer.state.state import Rows

# Each entry's caption, and whether it starts on. The names are fields of `Request` and keys of a display.
_ENTRIES = {
    "start": ("The starting set and its curve", True),
    "plain": ("The plain least-squares fit", True),
    "means": ("Replicates as their mean ± SD", False),
    "truth": ("The truth, with the true error, precision and recall", False),
    "squares": ("The squares of least squares", False),
    "buckets": ("The buckets that trials draw from", False),
    "stepped": ("Each trial as draw, fit and count", False),
    "success": ("Success against trials", False),
}
_FOR_TEACHING = ("squares", "buckets", "stepped", "success")


class ShowMenu(QMenu):
    """`entries` holds its checkable actions by name."""

    toggled = Signal()

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, toolTipsVisible=True)
        self.entries: dict[str, QAction] = {}
        for name, (caption, starts_on) in _ENTRIES.items():
            self.entries[name] = QAction(caption, parent, checkable=True, checked=starts_on)
            self.entries[name].toggled.connect(self.toggled)
        self.addActions(list(self.entries.values()))

    def display(self) -> dict[str, Any]:
        return {name: action.isChecked() for name, action in self.entries.items()}

    def set_display(self, display: Mapping[str, Any]) -> None:
        for name, (_, starts_on) in _ENTRIES.items():
            self.entries[name].setChecked(bool(display.get(name, starts_on)))

    def hide_teaching_aids(self) -> None:
        for name in _FOR_TEACHING:
            self.entries[name].setChecked(False)

    def offer_for(self, rows: Rows, kind: str) -> None:
        """Disable the entries that do not apply to these rows in this kind of plot, and say why."""
        has_squares = kind == CURVE and len(rows.ids) <= MOST_SQUARES
        self._offer("squares", has_squares, f"For a curve, and up to {MOST_SQUARES:,} rows.")
        self._offer("truth", hasattr(rows.sample, "outlier_mask"), "Only generated data has a known truth.")

    def _offer(self, name: str, applies: bool, why_not: str) -> None:
        self.entries[name].setEnabled(applies)
        self.entries[name].setToolTip("" if applies else tip(why_not))
