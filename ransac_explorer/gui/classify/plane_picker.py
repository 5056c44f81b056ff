"""Choosing how more than two inputs are drawn."""

from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from ransac_explorer.gui.classify.plane import INPUTS, PROJECTIONS, Plane, PlaneChoice, projections_for
from ransac_explorer.gui.panels.widgets import Choice, row


class PlanePicker(QWidget):
    picked = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.choice = PlaneChoice()
        self.projection = Choice(hint="How the inputs are brought down to two", letters=10)
        self.columns = Choice(hint="The input across", letters=4), Choice(hint="The input upwards", letters=4)
        self.setLayout(row(self.projection, *self.columns, spacing=4))
        for box in (self.projection, *self.columns):
            box.chosen.connect(self._pick)
        self.hide()

    def show_plane(self, plane: Plane | None) -> None:
        self.setVisible(plane is not None and len(plane.variables) > 2)
        if plane is None or len(plane.variables) <= 2:
            return
        self.projection.offer({name: PROJECTIONS[name] for name in projections_for(plane.variables)})
        self.projection.show_value(plane.choice.projection)
        for box, column in zip(self.columns, plane.choice.columns, strict=True):
            box.offer({index: variable.name for index, variable in enumerate(plane.variables)})
            box.show_value(column)
            box.setVisible(plane.choice.projection == INPUTS)

    def display(self) -> dict[str, Any]:
        return {"projection": self.choice.projection, "columns": list(self.choice.columns)}

    def set_display(self, display: dict[str, Any]) -> None:
        columns = display.get("columns")
        valid = (
            isinstance(columns, list) and len(set(columns)) == 2 and all(c in range(10**6) for c in columns)
        )
        self.choice = PlaneChoice(str(display.get("projection", "")), tuple(columns) if valid else (0, 1))  # type: ignore[arg-type]

    def _pick(self) -> None:
        across, up = (box.value for box in self.columns)
        if across == up:  # picking the other axis's input swaps the two
            up, across = self.choice.columns
        self.choice = PlaneChoice(self.projection.value, (across, up))
        self.picked.emit()
