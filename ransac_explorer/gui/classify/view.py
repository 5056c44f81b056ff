"""The Classify view: it wires the document to the panels, the plots and the timeline."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtWidgets import QCheckBox

from ransac_explorer.classify.result import COLLAPSED_SCALE, NO_STRAIGHT_BOUNDARY, SUSPECTS_TOGETHER
from ransac_explorer.classify.settings import GUARDED, KERNEL_LMS, ClassifierSettings
from ransac_explorer.core.arrays import Floats
from ransac_explorer.datasets.classes import CLASS_SETS, ClassRecipe
from ransac_explorer.gui.classify import small_pictures as small
from ransac_explorer.gui.classify.document import ClassifyDocument
from ransac_explorer.gui.classify.listing import RANK, SUSPECTS, describe_row, listing
from ransac_explorer.gui.classify.panels import FLIP_SPANS, FlipPanel, MethodPanel, SuspectPanel
from ransac_explorer.gui.classify.plane_picker import PlanePicker
from ransac_explorer.gui.classify.scene import TITLE, Request, Scene, draw
from ransac_explorer.gui.classify.tools import FlipLabel
from ransac_explorer.gui.data_panel import DataPanel
from ransac_explorer.gui.document import Answer
from ransac_explorer.gui.panels.changes import ChangeLine
from ransac_explorer.gui.panels.controls import Span
from ransac_explorer.gui.panels.timeline import Stage
from ransac_explorer.gui.panels.widgets import Choice, tip
from ransac_explorer.gui.plots.plot import Plot
from ransac_explorer.gui.plots.row_plot import RowPlot
from ransac_explorer.gui.plots.tools import DragPoint, Erase, Spray
from ransac_explorer.gui.runner import Lane
from ransac_explorer.gui.window import Window
from ransac_explorer.gui.workspace import Workspace
from ransac_explorer.state.state import State, TableSource

FIRST_EXAMPLE = ClassRecipe("blobs", flipped_share=0.35, flip_kind="one-sided")
_CURVED = ("moons", "rings")
_SPANS = {
    **FLIP_SPANS,
    "flip_kind": Span(0, 1),
    "cluster_share": Span(0, 0.3, percent=True),
    "spread": Span(0.1, 1.5),
}


def _example(shape: str) -> ClassRecipe:
    if shape == FIRST_EXAMPLE.shape:
        return FIRST_EXAMPLE
    return ClassRecipe(shape, flipped_share=0.0 if shape in ("far-cluster", "imbalanced", "blank") else 0.2)


class ClassifyView(Workspace):
    def __init__(self, window: Window) -> None:
        document = ClassifyDocument(window.runner, State(FIRST_EXAMPLE, ClassifierSettings()))
        super().__init__(window, document)
        self.scene: Scene | None = None
        self._lane = Lane(window.runner, self)
        self._unused: set[str] = set()
        self._options_width = self._opened = 0
        examples = {kind.label: _example(shape) for shape, kind in CLASS_SETS.items()}
        reshaping = "n_rows", "n_inputs", "n_classes"
        self.data_panel = DataPanel(
            window, document, examples, self._open_example, ClassRecipe, _SPANS, reshaping=reshaping
        )
        self.flip_panel, self.method_panel = FlipPanel(document), MethodPanel(document)
        self.suspect_panel = SuspectPanel(document)
        self.data_plot = RowPlot(document, self._describe_row, TITLE)
        self.weight_plot = RowPlot(document, self._describe_row, small.WEIGHTS, header_lines=1)
        self.learning_plot, self.confusion_plot = Plot(small.LEARNING), Plot(small.CONFUSION, header_lines=1)
        self.data_plot.grid = self.confusion_plot.grid = False
        self.learning_plot.hold_during(document)
        self.brush = Choice(hint="The class of the points that you spray", letters=6)
        self.picker = PlanePicker()
        self.plain = QCheckBox("Plain")
        self.plain.setChecked(True)
        self.plain.setToolTip(
            tip("Also draw the boundary of the plain method, in which every row has full weight.")
        )
        tools = {
            "flip": FlipLabel(document, self._shows_current_source),
            "drag": DragPoint(document, self._shifted),
            "spray": Spray(document, self._rows_at),
            "erase": Erase(document),
        }
        self.arrange(
            [self.data_panel, self.flip_panel, self.method_panel, self.suspect_panel],
            [self.data_plot],
            {"weights": self.weight_plot, "learning": self.learning_plot, "confusion": self.confusion_plot},
            tools,
            [self.brush, self.picker, self.plain],
            listing,
        )
        self.changes = ChangeLine(document)
        self.plot_column.addWidget(self.changes)
        self.parts |= self.data_panel.parts | self.method_panel.parts
        self.parts |= {"flips": self.flip_panel, "suspects": self.suspect_panel}
        document.changed.connect(self._hide_unused)
        document.answered.connect(self._take_answer)
        for signal in (self.timeline.moved, self.picker.picked, self.plain.toggled):
            signal.connect(self.redraw)
        self.data_plot.reframed.connect(self._cover_view)
        self.toolbar.picked.connect(self._show_options)
        self.suspect_panel.listing_requested.connect(self.list_suspects)
        self.learning_plot.clicked.connect(self._go_to_step)
        self._hide_unused()
        self._show_options()
        document.refit()

    def open_table(self, source: TableSource) -> None:
        self.set_display({})
        self.document.open_table(source)

    def list_suspects(self) -> None:
        self.table_button.setChecked(True)
        self.table.list_group(SUSPECTS, RANK)

    def display(self) -> dict[str, Any]:
        return {**super().display(), **self.picker.display(), "plain": self.plain.isChecked()}

    def set_display(self, display: dict[str, Any]) -> None:
        self.picker.set_display(display)
        self.plain.setChecked(bool(display.get("plain", True)))
        super().set_display(display)

    def show_only(self, names: Iterable[str] | None) -> None:
        super().show_only(names)
        for name in self._unused:
            self.parts[name].hide()

    def _open_example(self, recipe: ClassRecipe) -> None:
        """The settings stay, unless the example needs the other kind of boundary."""
        settings = self.document.state.settings
        if (recipe.shape in _CURVED) != (settings.method == KERNEL_LMS) and recipe.shape != "blank":
            settings = ClassifierSettings(KERNEL_LMS) if recipe.shape in _CURVED else ClassifierSettings()
        self.picker.set_display({})
        self.timeline.set_place(None)
        self.show_all.setChecked(False)
        self.document.open(State(recipe, settings))
        if recipe.shape == "blank":
            self.toolbar.pick("spray")

    def _hide_unused(self) -> None:
        source, unused = self.document.state.source, self.method_panel.unused_parts()
        if isinstance(source, ClassRecipe):
            read = CLASS_SETS[source.shape].reads
            unused |= {
                "flips",
                *(f"data.{name}" for name in self.data_panel.form.controls if name not in read),
            }
        if unused != self._unused:
            self._unused = unused
            self.show_only(self.shown_parts)

    def _take_answer(self) -> None:
        answer = self.document.answer
        assert answer is not None
        self.timeline.set_stages(_stages(answer.result) if answer.result else [])
        if answer.state.source is self.document.state.source:  # or the data before would be framed afresh
            self._opened = self.document.opened
        self.redraw()

    def _tell_of(self, answer: Answer) -> None:
        self.set_status(_status(answer.result, answer.preview) if answer.result else "")
        if answer.error and answer.rows is not None and not answer.rows.sample.problem.n_rows:
            self.mark("")
            self.tell([answer.error])  # an empty sheet is no mistake
        else:
            self.tell_of(answer, self._remedy(answer.result) if answer.result else None)

    def _remedy(self, result: Any) -> tuple[str, Any] | None:
        codes = {note.code for note in result.notes}
        if COLLAPSED_SCALE in codes:
            return "Switch", partial(self.document.set, rule=GUARDED)
        if codes & {NO_STRAIGHT_BOUNDARY, SUSPECTS_TOGETHER}:
            return "Try it", partial(self.document.set, method=KERNEL_LMS)
        return None

    def redraw(self) -> None:
        answer = self.document.answer
        if answer is None:
            return
        views = self.data_plot.view, self.weight_plot.view
        request = Request(
            answer,
            self.timeline.step,
            self.picker.choice,
            self.plain.isChecked(),
            self._opened,
            self.data_plot.picture.key,
            views,
        )
        self._lane.submit(lambda run: draw(request), self._show)

    def _show(self, scene: Scene) -> None:
        if self.scene is None or self.scene.request.answer is not scene.request.answer:
            self._tell_of(scene.request.answer)
        self.scene = scene
        worded = self.wording.picture
        self.weight_plot.show_picture(worded(scene.weight_function))
        self.learning_plot.show_picture(worded(scene.learning))
        self.confusion_plot.show_picture(worded(scene.confusion))
        self.data_plot.show_picture(worded(scene.data))
        self.timeline.set_caption(self.wording.text(scene.caption))
        self._show_options()
        self._cover_view()
        self.drawn.emit()

    def _cover_view(self) -> None:
        """Trace the boundaries again once the view leaves them, or has come much closer."""
        if self.scene is None or self.scene.extent is None:
            return
        view, (left, right, bottom, top) = self.data_plot.view, self.scene.extent
        inside = left <= view.left and view.right <= right and bottom <= view.bottom and view.top <= top
        if not inside or view.right - view.left < 0.7 * (right - left):
            self.redraw()

    def _show_options(self) -> None:
        rows = self.scene.request.answer.rows if self.scene else None
        if rows is not None:
            self.brush.offer(dict(enumerate(rows.problem.target_variable.levels[:100])))
        self.brush.setVisible(self.toolbar.current == "spray")
        self.picker.show_plane(self.scene.plane if self.scene else None)
        self.plain.setEnabled(self.document.state.settings.robust)
        if self._options_width != (width := self.options.sizeHint().width()):
            self._options_width = width
            self.fit_toolbar()

    def _shows_current_source(self) -> bool:
        return self.scene is not None and self.scene.request.answer.state.source is self.document.state.source

    def _shifted(self, values: Floats, dx: float, dy: float) -> Floats:
        if self.scene is None or self.scene.plane is None or not self._shows_current_source():
            return values
        return np.append(self.scene.plane.shifted(values[:-1], dx, dy), values[-1])

    def _rows_at(self, x: Floats, y: Floats) -> Floats:
        assert self.scene is not None and self.scene.plane is not None
        return np.column_stack([self.scene.plane.inputs_at(x, y), np.full(len(x), self.brush.value or 0)])

    def _describe_row(self, number: int) -> str:
        return describe_row(self.scene.request.answer, self.scene.weights, number) if self.scene else ""

    def _go_to_step(self, x: float, y: float) -> None:
        self.timeline.go(int(np.clip(round(x), 0, max(self.timeline.n_steps - 1, 0))))


def _stages(result: Any) -> list[Stage]:
    count, online = len(result.steps), result.settings.online
    middle = Stage("Epochs" if online else "Reweighting", count - 2, slow=not online and count < 25)
    return [Stage("Start", min(count - 1, 1), slow=True), middle, Stage("Result")]


def _status(result: Any, preview: bool) -> str:
    flagged, count = np.count_nonzero(result.suspect), result.problem.n_rows
    parts = (
        f"{count - flagged:,} trusted",
        f"{flagged:,} suspect",
        f"{len(result.predictor.classes)} classes",
        f"{result.settings.title} ({result.predictor.description}) in {1000 * result.seconds:,.0f} ms",
    )
    return ("Preview on a sample: " if preview else "") + " · ".join(parts)
