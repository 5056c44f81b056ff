"""The map's controls, and keeping it true to the document."""

import math
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtGui import QGuiApplication, QHideEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QFrame

from ransac_explorer.core.parameters import AUTO
from ransac_explorer.gui.fit.document import ONE_CURVE, one_curve
from ransac_explorer.gui.fit.method_panel import unavailable
from ransac_explorer.gui.fit.view import FitView
from ransac_explorer.gui.panels.widgets import Button, Choice, column, label, row, styled
from ransac_explorer.gui.runner import Job
from ransac_explorer.gui.theme import themes
from ransac_explorer.gui.tuning.map_plot import PARAMETERS, ColourBar, MapPlot, caption
from ransac_explorer.result import Result
from ransac_explorer.state.state import THINNED_ROWS
from ransac_explorer.study.plane import (
    AXES,
    FLAGGED,
    HELD_OUT,
    TRUTH,
    Plane,
    Scale,
    counts_support,
    map_plane,
)

_MEASURES = {TRUTH: "true error", HELD_OUT: "held-out error", FLAGGED: "share flagged"}
_MEASURES_HINT = (
    "What the colours show.\n"
    "True error: RMSE against the true function, for generated data.\n"
    "Held-out error: fitted to three rows in four, and scored on the rest without their outliers.\n"
    "Share flagged: how many of the rows are called outliers."
)
_ZOOM_MILLISECONDS = 250
_LEAST_HEIGHT, _TALLEST = 200, 1.5


class MapCard(QFrame):
    """Maps while it is visible. Moving along its two axes moves the mark, and fits nothing again."""

    def __init__(self, view: FitView) -> None:
        super().__init__()
        styled(self, "card")
        self._view, self._document = view, view.document
        settings = {name: caption(name) for name in AXES}
        self.up = Choice(settings, "The setting up the map", letters=1)
        self.across = Choice(settings, "The setting across the map", letters=1)
        self.measure = Choice(_MEASURES, _MEASURES_HINT, letters=11)
        self.plot, self.bar = MapPlot(), ColourBar()
        self.note, self.resume = label(kind="muted", wrap=True), Button("Map again", kind="link")
        self._axes = axes = row(self.up, label("against", "muted"), self.across, spacing=3)
        footer = row(self.note, self.resume)
        footer.setStretch(0, 1)
        heading = row(label("Map of the settings", "heading"), None, label("click to go there", "muted"))
        layout = column(heading, axes, self.plot, row(self.measure, self.bar), footer, spacing=4, margin=9)
        layout.setStretch(2, 1)
        self.setLayout(layout)
        self.plane: Plane | None = None
        self._job: Job | None = None
        self._stale = True  # the cells on show are those of an earlier state
        self._mapped: Any = None  # all that the cells depend on
        self._scales: dict[Any, Scale] = {}
        self._by_hand: set[Scale] = set()
        self._names, self._measure = ("noise", "min_support"), TRUTH
        self._zoom = QTimer(self, singleShot=True, interval=_ZOOM_MILLISECONDS)
        self._zoom.timeout.connect(self._map_what_is_in_view)
        self.set_display({})
        self.across.chosen.connect(lambda name: self._choose_axis(0, name))
        self.up.chosen.connect(lambda name: self._choose_axis(1, name))
        self.measure.chosen.connect(lambda measure: self.set_display(self.display() | {"measure": measure}))
        self.resume.clicked.connect(self._start_again)
        self.plot.picked.connect(lambda values: self._document.set(**values))
        self.plot.hovered.connect(self._mark_value)
        self.plot.reframed.connect(self._zoom.start)
        self.plot.reset.connect(self._usual_ranges)
        self._document.changed.connect(self._drop_if_outdated)
        for signal in (self._document.settled, self._document.gesture_ended):
            signal.connect(self.refresh)

    def display(self) -> dict[str, Any]:
        return {"across": self._names[0], "up": self._names[1], "measure": self._measure}

    def set_display(self, display: dict[str, Any]) -> None:
        names = display.get("across"), display.get("up")
        self._names = names if set(names) <= set(AXES) and names[0] != names[1] else ("noise", "min_support")  # type: ignore[assignment]
        self._measure = display["measure"] if display.get("measure") in _MEASURES else TRUTH
        self.across.show_value(self._names[0])
        self.up.show_value(self._names[1])
        for choice in (self.up, self.across):
            self._axes.setStretchFactor(choice, len(choice.currentText()) + 4)
        self.refresh()

    def refresh(self) -> None:
        """Draw the mark, and map again if anything else that matters has changed."""
        document, result = self._document, self._document.one_curve
        if not self.isVisible() or not document.is_settled:
            return
        state, rows = document.state, document.answer.rows if document.answer else None
        if result is None or rows is None:
            if self._mapped is None:
                self._refuse(ONE_CURVE if document.result else "There is no fit to start from.")
            return
        self.measure.offer({key: text for key, text in _MEASURES.items() if key != TRUTH or rows.truth})
        self.measure.show_value(HELD_OUT if self._measure == TRUTH and not rows.truth else self._measure)
        across, up = (self._scale(name, result) for name in self._names)
        held_out = self.measure.value == HELD_OUT
        wanted = self._inputs(), across, up, held_out
        if wanted != self._mapped:
            self._stop()
            if not document.in_gesture:
                self._mapped = wanted
                if self.plane is None or (self.plane.across, self.plane.up) != (across, up):
                    self.plane = Plane(across, up, {})
                self._job = self._view.main_window.runner.start(
                    lambda run: map_plane(rows, state.settings, across, up, held_out, run),
                    self._receive,
                    progress=self._receive,
                    failed=self._refuse,
                    ended=self._write_note,
                    label="Mapping",
                )
        self._draw()

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        if self._job is not None and self._job.running:
            self._stop()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.plot.setMinimumHeight(round(_LEAST_HEIGHT * themes.current.scale))
        self.setMaximumHeight(max(round(_TALLEST * self.width()), self.minimumSizeHint().height()))

    def _drop_if_outdated(self) -> None:
        if self._mapped is not None and self._mapped[0] != self._inputs():
            self._stop()
            self._draw()

    def _inputs(self) -> Any:
        state = self._document.state
        return state.source, state.edits, replace(state.settings, **dict.fromkeys(self._names, AUTO))

    def _scale_key(self, name: str, result: Result) -> Any:
        counted = name == "min_support" and counts_support(result.settings, self._names)
        voters = counted and result.plan.n_trials
        return name, voters, self._document.opened, result.problem.target_variable, result.settings.paper_mode

    def _scale(self, name: str, result: Result) -> Scale:
        """An axis stays as it is until the fit leaves it."""
        key = self._scale_key(name, result)
        scale = self._scales.get(key)
        has_left = scale is not None and scale.index_at(scale.place_of(result)) is None
        if scale is None or (has_left and scale not in self._by_hand and not self._document.in_gesture):
            scale = self._scales[key] = Scale.usual(
                name, result, counts_support(result.settings, self._names)
            )
        return scale

    def _choose_axis(self, side: int, name: str) -> None:
        across, up = self._names[::-1] if name == self._names[1 - side] else self._names
        self.set_display(self.display() | {"across": across, "up": up, ("across", "up")[side]: name})

    def _map_what_is_in_view(self) -> None:
        result = self._document.one_curve
        if QGuiApplication.mouseButtons():
            self._zoom.start()
        elif self.plot.zoomed and self.plane is not None and result is not None:
            for scale, (low, high) in zip(
                (self.plane.across, self.plane.up), self.plot.box.viewRange(), strict=True
            ):
                half = (high - low) / scale.count / 2
                zoomed = self._scales[self._scale_key(scale.name, result)] = scale.zoomed(
                    low + half, high - half
                )
                self._by_hand.add(zoomed)
            self.plot.zoomed = False
            self.refresh()

    def _usual_ranges(self) -> None:
        if self._by_hand:
            self._by_hand, self._scales = set(), {}
            self.refresh()

    def _start_again(self) -> None:
        self._mapped = None
        self.refresh()

    def _stop(self) -> None:
        if self._job is not None:
            self._job.stop()
        self._job, self._mapped, self._stale = None, None, True

    def _receive(self, plane: Plane) -> None:
        self.plane, self._stale = plane, False
        self._draw()

    def _refuse(self, message: str) -> None:
        self._stop()
        self.plane = None
        self.plot.say(message)
        self.bar.show_scale(None, math.nan)
        self._write_note()

    def _draw(self) -> None:
        if self.plane is not None and (answer := self._document.answer) is not None:
            self.plot.draw(self.plane, self.measure.value, one_curve(answer.result), self._stale)
            self._mark_value(math.nan)
        self._write_note()

    def _mark_value(self, value: float) -> None:
        here = self.plot.here
        if math.isnan(value) and here is not None and (cell := self.plot.cell_at(*here)) is not None:
            value = float(self.plot.values[cell])
        self.bar.show_scale(self.plot.colouring, value)

    def _write_note(self) -> None:
        state, result = self._document.state, self._document.one_curve
        stopped = self._job is not None and self._job.stopped
        notes = ["Stopped before the map was full."] if stopped else []
        if self.plane is not None and result is not None:
            reasons = unavailable(replace(state, both=False), result)
            if state.settings.paper_mode and (state.settings.n_trials != AUTO or "n_trials" in self._names):
                reasons["outlier_fraction"] = "In Paper mode it only sets an automatic N′."
            notes += [
                f"{PARAMETERS[n].symbol} changes nothing. {reasons[n]}" for n in self._names if n in reasons
            ]
            if result.problem.n_rows > THINNED_ROWS:
                notes.append(f"Mapped on a sample of {THINNED_ROWS:,} rows.")
        self.note.setText(" ".join(notes))
        self.note.setVisible(bool(notes))
        self.resume.setVisible(stopped)
