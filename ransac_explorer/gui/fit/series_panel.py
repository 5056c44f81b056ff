"""The Series panel, which takes the large plot's place: the parts of a series, and its faults by stretch."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QListWidget, QWidget

from ransac_explorer.core.periods import time_in_words
from ransac_explorer.core.problem import FORCED_IN, FORCED_OUT
from ransac_explorer.gui.document import Document
from ransac_explorer.gui.fit import summary
from ransac_explorer.gui.fit.document import one_curve
from ransac_explorer.gui.fit.series_pictures import SeriesScene, series_scene, time_column
from ransac_explorer.gui.panels.widgets import Button, Choice, column, label, row
from ransac_explorer.gui.plots.row_plot import RowPlot
from ransac_explorer.gui.runner import Lane, Runner
from ransac_explorer.result import Result

_OVER_TIME = ""
_MARGIN = 1.5  # of a stretch's length, shown on each side of it
_LISTED = 4  # stretches in sight


class SeriesPanel(QWidget):
    """`button` opens it, and is there only while the data are a series."""

    drawn = Signal()
    offer_changed = Signal()  # the button came or went

    def __init__(self, document: Document, runner: Runner) -> None:
        super().__init__()
        self.document, self._lane = document, Lane(runner, self)
        self.scene: SeriesScene | None = None
        self.button = Button(
            "Series", "series", "Trend, cycles and residual, and the faults by stretch", "tool"
        )
        self.button.setCheckable(True)
        self.stack = [
            RowPlot(document, self._describe, title, 1) for title in ("Trend", "Cycles", "Residual")
        ]
        self.folded = RowPlot(document, self._describe, "Folded", 1)
        self.fold = Choice({_OVER_TIME: "Over time"}, "Lay the rows out over time, or fold them on a period")
        self.faults = QListWidget()
        self.faults.setAccessibleName("Faults by stretch")
        self.accept = Button("Accept", hint="The stretch is real: keep its rows (A)", kind="link")
        self.reject = Button("Reject", hint="The stretch is faulty: force its rows out (X)", kind="link")
        self.heading = label("", "heading")
        bar = row(self.heading, self.accept, self.reject, None, self.fold, spacing=8)
        layout = column(*self.stack, self.folded, bar, self.faults, spacing=1)
        for place in range(len(self.stack) + 1):
            layout.setStretch(place, 1)
        self.setLayout(layout)
        for widget in (self, self.folded, self.button):
            widget.hide()

        for plot in self.stack:
            plot.box.sigXRangeChanged.connect(self._share_time)
        for key, button, mark in (("A", self.accept, FORCED_IN), ("X", self.reject, FORCED_OUT)):
            button.clicked.connect(partial(self._force, mark))
            QShortcut(QKeySequence(key), self, button.click, context=Qt.ShortcutContext.WindowShortcut)
        self.faults.currentRowChanged.connect(self._zoom)
        self.fold.chosen.connect(self._show_fold)
        self.button.toggled.connect(self.refresh)
        document.answered.connect(self.refresh)

    def refresh(self) -> None:
        answer = self.document.answer
        if answer is None or answer.preview:
            return
        result, rows = one_curve(answer.result), answer.rows
        # On a generated curve or a drawing the button would only be in the way.
        dated = result is not None and any(item.kind == "date" for item in result.problem.variables)
        offered = (
            result is not None
            and time_column(result) is not None
            and (dated or self.button.isChecked() or _has_parts(result))
        )
        if offered == self.button.isHidden():
            self.button.setVisible(offered)
            self.offer_changed.emit()
        if not offered:
            self.button.setChecked(False)
        elif self.button.isChecked() and result is not None and rows is not None:
            key = self.document.opened
            self._lane.submit(lambda _: series_scene(result, rows, key), self._show)

    def _describe(self, number: int) -> str:
        return summary.describe_row(self.document.answer, number)

    def _show(self, scene: SeriesScene | None) -> None:
        if scene is None:
            return
        self.scene, time = scene, scene.rows.problem.variables[scene.time]
        for plot, picture in zip(self.stack, scene.stack, strict=True):
            plot.show_picture(picture)
        self.faults.clear()
        self.faults.addItems(
            [
                f"{item.reason}: {time_in_words(item.first, time)} to {time_in_words(item.last, time)}, "
                f"{len(item.rows):,} rows"
                for item in scene.faults
            ]
        )
        self.faults.setVisible(bool(scene.faults))
        self.faults.setFixedHeight(
            max(self.faults.sizeHintForRow(0), 0) * min(len(scene.faults), _LISTED) + 6
        )
        self.heading.setText("Faults by stretch" if scene.faults else "No faulty stretch")
        self._zoom(-1)
        shown = self.fold.currentData()
        self.fold.offer({_OVER_TIME: "Over time"} | {name: f"Folded: {name}" for name in scene.folds})
        self._show_fold(shown if shown in scene.folds else _OVER_TIME)
        self.drawn.emit()

    def _show_fold(self, name: str) -> None:
        self.fold.show_value(name)
        has_cycles = self.scene is None or bool(self.scene.folds)
        for plot, wanted in zip(self.stack, (True, has_cycles, True), strict=True):
            plot.setVisible(wanted and not name)
        self.fold.setVisible(has_cycles)
        self.folded.setVisible(bool(name))
        if name and self.scene is not None:
            self.folded.show_picture(self.scene.folds[name])

    def _share_time(self, _: object, limits: tuple[float, float]) -> None:
        for plot in self.stack:
            if tuple(plot.box.viewRange()[0]) != tuple(limits):
                plot.box.setXRange(*limits, padding=0)

    def _zoom(self, place: int) -> None:
        for button in (self.accept, self.reject):
            button.setEnabled(place >= 0)
        if place < 0 or self.scene is None:
            return
        stretch = self.scene.faults[place]
        margin = _MARGIN * (stretch.last - stretch.first)
        self._show_fold(_OVER_TIME)
        for plot in self.stack:
            assert plot.picture.rows is not None
            y, (low, high) = plot.picture.rows.y[stretch.rows], plot.picture.y.limits
            plot.box.setRange(
                xRange=(stretch.first - margin, stretch.last + margin),
                yRange=(min(low, y.min()), max(high, y.max())),
                padding=0.03,
            )
            plot.zoomed = True

    def _force(self, mark: int) -> None:
        if self.scene is not None and (place := self.faults.currentRow()) >= 0:
            ids = self.scene.rows.ids[self.scene.faults[place].rows]
            self.document.edit(self.document.state.edits.force(ids, mark))


def _has_parts(result: Result) -> bool:
    curve = result.predictor.curve
    return bool(curve.periods or curve.steps or any(len(rows) for _, rows in result.verdict.faults))
