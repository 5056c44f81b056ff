"""The shape, and how many structures to find."""

from PySide6.QtWidgets import QSizePolicy, QWidget

from ransac_explorer.core.catalog import SHAPES
from ransac_explorer.core.parameters import AUTO
from ransac_explorer.gui.fit.document import FitDocument
from ransac_explorer.gui.panels.widgets import Choice, row

_CURVE, _MOST_LISTED = "curve", 8


class StructurePicker(QWidget):
    def __init__(self, document: FitDocument) -> None:
        super().__init__()
        self._document = document
        self.count = Choice(hint="How many shapes or curves the rows hold", letters=2)
        shapes = {name: name for name in (_CURVE, *SHAPES.names)}
        self.shape = Choice(shapes, "A curve of the target, or a shape by perpendicular distance", letters=2)
        for choice in (self.count, self.shape):
            choice.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setLayout(row(self.count, self.shape, spacing=3))
        self.count.chosen.connect(lambda count: document.set(n_structures=count))
        self.shape.chosen.connect(lambda name: document.set(shape=None if name == _CURVE else name))
        document.reconfigured.connect(self.refresh)
        document.refitted.connect(self.refresh)
        self.refresh()

    def refresh(self) -> None:
        settings, result = self._document.state.settings, self._document.single
        found = f": {len(result.structures)}" if result and settings.n_structures == AUTO else ""
        counts = dict.fromkeys([*range(1, _MOST_LISTED + 1), settings.n_structures])
        if not self.count.is_open:
            self.count.offer({count: str(count) for count in counts} | {AUTO: AUTO + found})
            self.count.show_value(settings.n_structures)
        self.shape.show_value(settings.shape or _CURVE)
