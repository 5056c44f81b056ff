"""The Fit view: it asks for a scene whenever something changes, and shows the one that arrives."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, cast

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QStackedWidget, QToolButton, QWidget

from ransac_explorer.core.notes import ANOTHER_STRUCTURE
from ransac_explorer.core.parameters import AUTO
from ransac_explorer.core.progress import Progress
from ransac_explorer.core.run import Run
from ransac_explorer.core.settings import POINT_WISE
from ransac_explorer.datasets import SceneRecipe
from ransac_explorer.groups.result import GroupedResult
from ransac_explorer.gui.document import Answer
from ransac_explorer.gui.fit import diagnostics, summary
from ransac_explorer.gui.fit.document import FitDocument, opening_state, single
from ransac_explorer.gui.fit.examples import FitDataPanel, example_state
from ransac_explorer.gui.fit.groups_panel import PANELS, TOGETHER, GroupsPanel
from ransac_explorer.gui.fit.hand_tools import hand_tools, unavailable_tools
from ransac_explorer.gui.fit.method_panel import CoefficientsPanel, MethodPanel
from ransac_explorer.gui.fit.model_panel import ModelPanel
from ransac_explorer.gui.fit.own_trial import PickRows
from ransac_explorer.gui.fit.plot_set import make_plots
from ransac_explorer.gui.fit.projections import CURVE
from ransac_explorer.gui.fit.replay import place_of_trial, stages, trial_at
from ransac_explorer.gui.fit.results_panel import ResultsPanel
from ransac_explorer.gui.fit.scene import Director, Request, Scene, is_being_drawn
from ransac_explorer.gui.fit.series_panel import SeriesPanel
from ransac_explorer.gui.fit.show_menu import ShowMenu
from ransac_explorer.gui.fit.structure_picker import StructurePicker
from ransac_explorer.gui.fit.turning import Turning
from ransac_explorer.gui.panels.changes import ChangeLine
from ransac_explorer.gui.panels.widgets import Button, Choice, Switch, column, holder
from ransac_explorer.gui.plots.plot import Plot
from ransac_explorer.gui.plots.points import lay_out_crowds
from ransac_explorer.gui.plots.row_plot import FOLLOWED, RowPlot
from ransac_explorer.gui.plots.solid import Camera
from ransac_explorer.gui.plots.tools import DragRule
from ransac_explorer.gui.runner import Lane
from ransac_explorer.gui.window import Window
from ransac_explorer.gui.workspace import PATIENCE_MILLISECONDS, Workspace, row_ids
from ransac_explorer.state.state import Blank, TableSource

RESULTS, CONSENSUS = "Results", "Consensus"
_TABS = {
    RESULTS: (RESULTS, "The answer: parameters, intervals, and values read off the curve."),
    CONSENSUS: (CONSENSUS, "How it was found: the trials, the votes and the refinement."),
}


@dataclass(frozen=True)
class Cover:
    """What replaces the large plot, the column beside it and the status line."""

    centre: QWidget
    side: QWidget
    status: str


class FitView(Workspace):
    """`scene` is what the plots show, and `drawn` is emitted each time it is replaced."""

    figure_wanted = Signal()
    cover_changed = Signal()

    document: FitDocument

    def __init__(self, window: Window) -> None:
        super().__init__(window, FitDocument(window.runner, opening_state()))
        document = self.document
        self.scene: Scene | None = None
        self._director, self._lane = Director(), Lane(window.runner, self)
        self.tab = CONSENSUS
        self._cover: Cover | None = None
        self._kind = ""  # of the large plot; empty for the usual one
        self._opened = 0  # the document's `opened` for the data on show
        self._progress_due = 0.0  # the time from which a slow fit's progress is drawn
        self._make_panels()
        self._make_plots()
        self._make_options()
        self.own_trial = PickRows(self._subset_size, lambda: self.timeline.set_place(None))
        tools = hand_tools(document, lambda: self.scene) | {"trial": self.own_trial}
        small = {
            name: self._breakdown_slot if name == "breakdown" else self.named_plots[name]
            for name in diagnostics.TITLES
        }
        panels = self.data_panel, self.model_panel, self.method_panel, self.coefficients
        large = self.data_plot, self.other_plot
        self.series = SeriesPanel(document, window.runner)
        options = self.series.button, self.kind, self.show_button
        self.arrange(panels, large, small, tools, options, summary.listing)
        self.plot_row.addWidget(self.series)
        self.plot_row.addWidget(self.named_plots["success"])
        self.named_plots["success"].hide()
        self._picking = False
        self.toolbar.picked.connect(self._follow_tool)
        self.shown["stepped"].toggled.connect(self._set_stepped)
        self.series.button.toggled.connect(self._choose_large)
        self.series.offer_changed.connect(self.fit_toolbar)
        self.other_plot.hide()
        self._make_tabs()
        self.changes = ChangeLine(document)
        self.plot_column.addWidget(self.changes)
        for place, share in enumerate((9, 11, 13, 9)):
            self.small_column.setStretch(place, share)
        (picker,) = self.method_panel.more.findChildren(StructurePicker)
        self.parts |= {
            **self.data_panel.parts,
            **self.method_panel.parts,
            "more.structures": cast(QWidget, picker.parentWidget()),
            "changes": self.changes,
            "kind": self.kind,
            "show": self.show_button,
        }
        document.changed.connect(self._state_changed)
        document.answered.connect(self._answered)
        document.progressed.connect(self._show_progress)
        for signal in (
            document.selection_changed,
            document.focus_changed,
            self.groups.layout_changed,
            self.timeline.moved,
        ):
            signal.connect(self.redraw)
        # The first fit imports numba, which would hold up the window's first painting.
        window.runner.start(lambda run: opening_state().rows(), self._begin)

    def _make_panels(self) -> None:
        self.data_panel = FitDataPanel(self.main_window, self.document, self.open_example)
        self.scene_form = self.data_panel.scene_form
        self.method_panel, self.coefficients = MethodPanel(self.document), CoefficientsPanel(self.document)
        window = self.main_window
        self.model_panel = ModelPanel(self.document, window.runner, window.preferences)
        self.results = ResultsPanel(self.document, window.runner)
        self.groups = GroupsPanel(self.document, window.runner)
        for panel in (self.results, self.groups):
            panel.figure.clicked.connect(self.figure_wanted)

    def side_column(self, small_plots: QWidget) -> QWidget:
        self._consensus, self._pages, self.tabs = small_plots, QStackedWidget(), Switch(_TABS)
        for page in (small_plots, self.results, self.groups):
            self._pages.addWidget(page)
        return holder(column(self.tabs, self._pages, spacing=4))

    def _make_tabs(self) -> None:
        self.parts["tabs"] = self.tabs
        self.plot_column.addWidget(self.residuals_plot, 1)
        self.plot_column.setStretch(1, 3)
        self.residuals_plot.hide()
        self.data_plot.refreshed.connect(self._align_residuals)
        self.tabs.chosen.connect(self.set_tab)
        self.set_tab(CONSENSUS)

    def set_tab(self, tab: str) -> None:
        self.tab = RESULTS if tab == RESULTS else CONSENSUS
        self.tabs.show_value(self.tab)
        self._choose_side()
        self._show_side_panels()
        self.redraw()

    def set_cover(self, cover: Cover | None) -> None:
        """Put something else in the place of the plots and the results, or take it away."""
        self.setFocus()  # or hiding a cover would pass the focus on to some button
        for shown, item in ((False, self._cover), (True, cover)):
            if item is not None:
                self.plot_row.addWidget(item.centre)
                self._pages.addWidget(item.side)
                item.centre.setVisible(shown)
        self._cover = cover
        for widget in (self.tabs, self.toolbar, self.timeline, self.model_panel, self.method_panel):
            widget.setVisible(cover is None)
        if cover is None:
            self.show_only(self.shown_parts)
        self._choose_side()
        self._choose_large()
        self._tell_of_scene()
        self.cover_changed.emit()

    @property
    def covered(self) -> bool:
        return self._cover is not None

    def tell(self, messages: Sequence[str], error: bool = False, action: Any = None) -> None:
        """A cover hides the fit, so there is nothing to say of it."""
        super().tell([] if self._cover else messages, error, action)

    def _choose_side(self) -> None:
        grouped = self.scene is not None and isinstance(self.scene.answer.result, GroupedResult)
        page = self._consensus if self.tab == CONSENSUS else self.groups if grouped else self.results
        self._pages.setCurrentWidget(self._cover.side if self._cover else page)
        if self.shown_parts is None:  # all the groups together have no steps to show
            self.timeline.setVisible(not self.covered and page is not self.groups)

    def _show_side_panels(self) -> None:
        asked = self.shown_parts is None or "coefficients" in self.shown_parts
        self.coefficients.wanted = asked and self.tab == CONSENSUS
        self.coefficients.refresh()
        self.model_panel.setVisible(self.tab == RESULTS and self.shown_parts is None and not self.covered)
        self.model_panel.refresh()
        self.method_panel.beside_model = not self.model_panel.isHidden()
        self.method_panel.refresh()

    def _align_residuals(self) -> None:
        if not self.residuals_plot.isHidden():
            self.residuals_plot.box.setRange(xRange=self.data_plot.box.viewRange()[0], padding=0)

    def plots(self) -> dict[str, Plot]:
        """The four small plots count on either tab, so that a report always has them."""
        small = [plot for plot in self._consensus.findChildren(Plot) if plot.isVisibleTo(self._consensus)]
        shown = {title: plot for title, plot in super().plots().items() if plot is not self.residuals_plot}
        has_run = self.scene is None or not isinstance(self.scene.answer.result, GroupedResult)
        return shown | {plot.picture.title: plot for plot in small if self.tab == RESULTS and has_run}

    def _make_plots(self) -> None:
        self.named_plots = make_plots(self.document)
        self.data_plot, self.other_plot, self.supports_plot, self.residuals_plot = (
            cast(RowPlot, self.named_plots[name]) for name in ("data", "other", "point-supports", "residuals")
        )
        self.residuals_plot.setParent(self)
        self._breakdown_slot = QStackedWidget()
        for name in ("breakdown", "followed"):
            self._breakdown_slot.addWidget(self.named_plots[name])
        self.turning = Turning(self, (self.data_plot, self.other_plot))
        self.turning.ended.connect(self.redraw)
        self.supports_plot.tools.insert(0, DragRule(self.document, self._min_support, self._set_min_support))
        self.named_plots["model-supports"].clicked.connect(self._show_trial)

    def _make_options(self) -> None:
        self.kind = Choice({CURVE: "Curve"}, "What the large plot shows", letters=8)
        self.kind.chosen.connect(self.set_kind)
        self.show_menu = ShowMenu(self)
        self.show_menu.addAction(self.show_all)
        self.show_menu.toggled.connect(self.redraw)
        self.shown = self.show_menu.entries
        self.show_button = Button("Show", "eye", "What to draw beside the fit", "tool")
        self.show_button.setMenu(self.show_menu)
        self.show_button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        for plot in (self.data_plot, self.other_plot):
            plot.menu_builders.append(
                lambda menu: menu.addActions([menu.addSeparator(), *self.show_menu.actions()])
            )

    def open_table(self, source: TableSource) -> None:
        self.document.open_table(source)
        self._start_afresh()
        self.show_menu.hide_teaching_aids()
        self.set_tab(RESULTS)

    def open_example(self, source: Any) -> None:
        before, is_scene = self.document.state, isinstance(source, SceneRecipe)
        if is_scene != isinstance(before.source, SceneRecipe):
            # The rings around the starting set would hide a shape's thin band.
            self.shown["start"].setChecked(not is_scene)
        self.document.open(example_state(source, before))
        self._start_afresh()
        self.set_tab(CONSENSUS)
        if isinstance(source, Blank):
            self.toolbar.set_unavailable("spray", "")
            self.toolbar.pick("spray")

    def set_kind(self, kind: str) -> None:
        self._kind = kind
        self.redraw()

    def display(self) -> dict[str, Any]:
        shown = self.show_menu.display()
        shown["series"] = self.series.button.isChecked()
        if self.own_trial.picked:
            shown["picked"] = list(self.own_trial.picked)
        if self.turning.camera != Camera():
            shown["camera"] = self.turning.display()
        shown |= {"focus": self.document.focus, "panels": self.groups.panel_order is not None}
        return {**super().display(), "kind": self._kind, "tab": self.tab, "figure": self.figure, **shown}

    def set_display(self, display: dict[str, Any]) -> None:
        self._kind = str(display.get("kind", ""))
        self.turning.set_display(display.get("camera"))
        self.own_trial.picked = row_ids(display.get("picked"))
        self.show_menu.set_display(display)
        for name in ("drag", "spray", "trial"):  # until the next scene says otherwise
            self.toolbar.set_unavailable(name, "")
        self.figure = figure if isinstance(figure := display.get("figure"), dict) else {}
        self.groups.switch.show_value(PANELS if display.get("panels") else TOGETHER)
        self.document.set_focus(focus if isinstance(focus := display.get("focus"), str) else None)
        self.set_tab(str(display.get("tab")))
        self.series.button.setChecked(bool(display.get("series")))
        super().set_display(display)

    def show_only(self, names: Iterable[str] | None) -> None:
        super().show_only(names)
        self._show_side_panels()

    def keep_waiting(self) -> None:
        """While the fit of new data is slow in coming, show those data unfitted."""
        if self._opened != self.document.opened:
            self._opened = self.document.opened
            self._ask_for(None)
        super().keep_waiting()

    def redraw(self) -> None:
        """Ask for the scene of the latest answer."""
        if self.document.answer is not None:
            self._ask_for(self._last_good(self.document.answer))

    def _last_good(self, answer: Answer) -> Answer:
        """A setting that cannot work, such as a half-typed equation, leaves the last fit on show."""
        before = self.scene.answer if self.scene else answer
        same_data = before.state.source is answer.state.source and before.state.edits is answer.state.edits
        is_whole = before.result is not None and not before.preview
        return before if answer.error and same_data and is_whole else answer

    def request(self) -> Request:
        """What is to be shown of an answer."""
        selection = self.document.selection
        # A lesson that opened on the breakdown plot keeps it, whatever is clicked.
        follows = self.teaching is None or self.shown_parts is None or bool(self.teaching.selected)
        return Request(
            self.timeline.place,
            self._kind,
            **self.show_menu.display(),
            followed=tuple(selection.tolist()) if follows and len(selection) <= FOLLOWED else (),
            opened=self._opened,
            results=self.tab == RESULTS,
            focus=self.document.focus,
            panels=self.groups.panel_order,
            camera=self.turning.camera,
            picked=self.own_trial.picked if self._picking and self.timeline.place is None else None,
            wording=self.wording,
        )

    def _ask_for(self, answer: Answer | None) -> None:
        """Have a worker make the scene of an answer or, with none, of the current rows unfitted."""
        document, request = self.document, self.request()
        state, before = document.state, self.scene
        views = {name: plot.view for name, plot in self.named_plots.items()}

        def work(run: Run) -> Scene:
            scene = self._director.scene(answer or Answer(state, document.rows(state)), request, before, run)
            for name, picture in scene.pictures.items():
                lay_out_crowds(picture.marks, views[name])
            return scene

        self._lane.submit(work, self._show, failed=self.main_window.complain if answer else lambda _: None)

    def _start_afresh(self) -> None:
        """New data are first seen in their usual plot."""
        self._kind = ""
        self.figure = {}
        self.turning.camera = Camera()
        self.series.button.setChecked(False)
        self.groups.switch.show_value(TOGETHER)
        self.show_all.setChecked(False)
        self.own_trial.picked = ()
        self.toolbar.pick("pan")
        self.timeline.set_place(None)

    def _begin(self, _: Any) -> None:
        if self.document.answer is None:
            self._ask_for(None)
            if not self.document.fitting:
                self.document.refit()

    def _state_changed(self) -> None:
        self._progress_due = time.perf_counter() + PATIENCE_MILLISECONDS / 1000

    def _answered(self) -> None:
        answer = self.document.answer
        assert answer is not None
        if answer.state.source is self.document.state.source:
            self._opened = self.document.opened
        if self._last_good(answer) is not answer:
            self._tell_of_scene()
            return
        if not isinstance(answer.result, GroupedResult):  # with groups, the scene says whose steps are shown
            self._set_stages(answer.result)
        self._ask_for(answer)

    def _set_stages(self, run: Any) -> None:
        self.timeline.set_stages(stages(run, self.shown["stepped"].isChecked()) if run else [])

    def _set_stepped(self, stepped: bool) -> None:
        trial = trial_at(self.timeline.place)
        self._set_stages(self.scene and self.scene.run)
        if trial is not None:
            self.timeline.set_place(place_of_trial(trial, stepped))

    def _follow_tool(self) -> None:
        if self._picking != (picking := self.toolbar.current == "trial"):
            self._picking = picking
            self.timeline.set_place(None if picking else self.timeline.place)

    def _subset_size(self) -> int:
        return self.scene.run.plan.subset_size if self.scene and self.scene.run else 0

    @property
    def own_support(self) -> int | None:
        return self.scene.own_support if self.scene else None

    def _show(self, scene: Scene) -> None:
        is_new = self.scene is None or self.scene.answer is not scene.answer
        self.scene, result = scene, scene.answer.result
        if grouped := isinstance(result, GroupedResult):
            self._set_stages(scene.run)
        self._choose_side()
        self._choose_large()
        self._breakdown_slot.setCurrentIndex(int("followed" in scene.pictures))
        for name, picture in scene.pictures.items():
            if picture is not self.named_plots[name].picture:
                self.named_plots[name].show_picture(self.turning.up_to_date(picture))
        self.timeline.set_caption(scene.caption)
        self._offer_what_applies(scene)
        self._align_residuals()
        if is_new:
            self.results.follow(single(result))
            self.groups.follow(result if grouped else None)
            self._tell_of_scene()
        self.drawn.emit()

    def _tell_of_scene(self) -> None:
        if self.scene is not None:
            answer, workers = self.scene.answer, self.main_window.runner.workers
            latest = self.document.answer or answer
            outdated = self._last_good(latest) is not latest
            status = summary.status_line(answer, workers, outdated)
            self.set_status(self._cover.status if self._cover else status)
            if outdated:
                self.tell_of(replace(latest, error=f"{latest.error} {summary.LAST_GOOD}"))
                return
            holds_another = any(
                note.code == ANOTHER_STRUCTURE for note in getattr(answer.result, "notes", ())
            )
            fit_all = "Fit them all", partial(self.document.set, n_structures=AUTO)
            self.tell_of(
                replace(answer, error="") if is_being_drawn(answer) else answer,
                fit_all if holds_another else None,
            )

    def _choose_large(self) -> None:
        """The Series panel or a cover replaces the large plots, whose options are disabled meanwhile."""
        hidden = self.series.button.isChecked() or self._cover is not None
        self.data_plot.setVisible(not hidden)
        pictures = self.scene.pictures if self.scene else {}
        for name in ("other", "residuals", "success"):
            self.named_plots[name].setVisible(not hidden and name in pictures)
        self.series.setVisible(hidden and self._cover is None)
        self.show_button.setEnabled(not hidden)
        self.kind.setEnabled(not hidden and self.scene is not None and self.scene.answer.result is not None)

    def _offer_what_applies(self, scene: Scene) -> None:
        rows = scene.answer.rows
        if rows is None:
            return
        self.kind.offer({kind: short for kind, (short, _) in scene.kinds.items()})
        self.kind.show_value(scene.kind)
        for name, reason in unavailable_tools(scene).items():
            self.toolbar.set_unavailable(name, reason)
        self.show_menu.offer_for(rows, scene.kind)

    def _show_progress(self, progress: Progress) -> None:
        is_due = time.perf_counter() >= self._progress_due
        previewed = self.document.answer is not None and self.document.answer.preview
        if is_due and not self.document.in_gesture and not previewed:
            for name, picture in diagnostics.in_progress(progress, self.supports_plot.picture).items():
                self.named_plots[name].show_picture(picture)

    def _show_trial(self, x: float, y: float) -> None:
        """Go to the trial nearest to a click in the plot of model supports."""
        if self.scene is not None and self.scene.run is not None:
            sizes = self.scene.run.votes.model_supports
            view = self.named_plots["model-supports"].view
            at = view.pixel(x, y)
            gaps = np.hypot(
                view.x_pixels(np.arange(1, len(sizes) + 1)) - at.x(), view.y_pixels(sizes) - at.y()
            )
            self.timeline.set_place(place_of_trial(int(gaps.argmin()), self.shown["stepped"].isChecked()))

    def _min_support(self) -> float | None:
        result = self.scene.run if self.scene else None
        return result.plan.min_support if result and result.settings.method == POINT_WISE else None

    def _set_min_support(self, level: float) -> None:
        if self.scene is not None and (result := self.scene.run) is not None:
            self.document.set(min_support=int(np.clip(round(level), 0, result.votes.voters.sum())))
