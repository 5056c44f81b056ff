"""The Fit view: it asks for a scene whenever something changes, and shows the one that arrives."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, cast

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QStackedWidget, QToolButton, QWidget

from ransac_explorer.core.notes import ANOTHER_STRUCTURE
from ransac_explorer.core.parameters import AUTO
from ransac_explorer.core.progress import Progress
from ransac_explorer.core.run import Run
from ransac_explorer.core.settings import POINT_WISE, Settings
from ransac_explorer.datasets import OUTLIER_KINDS, SCENES, SHAPES, Recipe, SceneRecipe
from ransac_explorer.groups.result import GroupedResult
from ransac_explorer.gui.data_panel import DataPanel
from ransac_explorer.gui.document import Answer
from ransac_explorer.gui.fit import diagnostics, success_picture, summary
from ransac_explorer.gui.fit.document import FitDocument, opening_state, scene_settings, single
from ransac_explorer.gui.fit.groups_panel import PANELS, TOGETHER, GroupsPanel
from ransac_explorer.gui.fit.hand_tools import hand_tools, unavailable_tools
from ransac_explorer.gui.fit.method_panel import CoefficientsPanel, MethodPanel
from ransac_explorer.gui.fit.model_panel import ModelPanel
from ransac_explorer.gui.fit.own_trial import PickRows
from ransac_explorer.gui.fit.projections import CURVE
from ransac_explorer.gui.fit.replay import place_of_trial, stages, trial_at
from ransac_explorer.gui.fit.results_panel import ResultsPanel
from ransac_explorer.gui.fit.scene import MOST_SQUARES, Director, Request, Scene, is_being_drawn
from ransac_explorer.gui.fit.series_panel import SeriesPanel
from ransac_explorer.gui.fit.structure_picker import StructurePicker
from ransac_explorer.gui.fit.turning import Turning
from ransac_explorer.gui.panels.changes import ChangeLine
from ransac_explorer.gui.panels.controls import Span
from ransac_explorer.gui.panels.widgets import Button, Choice, Switch, column, holder, tip
from ransac_explorer.gui.plots.plot import Plot
from ransac_explorer.gui.plots.points import MOST_SYMBOLS, Points
from ransac_explorer.gui.plots.row_plot import FOLLOWED, RowPlot
from ransac_explorer.gui.plots.solid import Camera
from ransac_explorer.gui.plots.tools import DragRule
from ransac_explorer.gui.runner import Lane
from ransac_explorer.gui.window import Window
from ransac_explorer.gui.workspace import PATIENCE_MILLISECONDS, Workspace, row_ids
from ransac_explorer.state.state import Blank, State, TableSource

RESULTS, CONSENSUS = "Results", "Consensus"
_TABS = {
    RESULTS: (RESULTS, "The answer: parameters, intervals, and values read off the curve."),
    CONSENSUS: (CONSENSUS, "How it was found: the trials, the votes and the refinement."),
}
_DATA_SPANS = {
    "n_rows": Span(10, 1_000_000, 1, log=True),
    "noise": Span(0, 1),
    "outlier_share": Span(0, 0.9, percent=True),
}
_SCENE_SPANS = _DATA_SPANS | {"noise": Span(0, 0.05, 0.0005)}
# Each entry of the Show menu: its caption, and whether it starts on.
_SHOWN = {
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


@dataclass(frozen=True)
class Cover:
    """What stands in for the large plot, the column beside it and the status line."""

    centre: QWidget
    side: QWidget
    status: str


def _chosen_by(recipe: Recipe | SceneRecipe) -> dict[str, Any]:
    if isinstance(recipe, SceneRecipe):
        return {"n_structures": recipe.structure_count}
    return {"n_inputs": recipe.input_count, "outlier_kind": recipe.kind}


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
        self._kind, self._opened, self._progress_due = "", 0, 0.0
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
        self.toolbar.picked.connect(self._take_tool)
        self.shown["stepped"].toggled.connect(self._restep)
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
        sources: list[Any] = [*map(Recipe, SHAPES), *map(SceneRecipe, SCENES), Blank()]
        examples = {source.title: source for source in sources}
        captions = {"outlier_kind": {kind: caption.lower() for kind, caption in OUTLIER_KINDS.items()}}
        self.data_panel = DataPanel(
            self.main_window, self.document, examples, self.open_example, Recipe, _DATA_SPANS, captions
        )
        self.scene_form, more = self.data_panel.add_recipe(SceneRecipe, _SCENE_SPANS, omit=("scene",))
        self.parts |= {f"scene.{name}": control for name, control in self.scene_form.controls.items()}
        self.parts["scene.more"], self.data_panel.chosen = more, _chosen_by
        self.data_panel.refresh()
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
        def describe(number: int) -> str:
            return summary.describe_row(self.document.answer, number)

        titles = diagnostics.TITLES
        self.data_plot, self.other_plot = (
            RowPlot(self.document, describe, title) for title in ("Data", "Other")
        )
        self.supports_plot = RowPlot(self.document, describe, titles["point-supports"])
        self.named_plots: dict[str, Plot] = {
            name: Plot(title, 3 if name == "breakdown" else 2)
            for name, title in titles.items()
            if name != "point-supports"
        }
        self.named_plots |= {
            "data": self.data_plot,
            "other": self.other_plot,
            "point-supports": self.supports_plot,
        }
        self.residuals_plot = self.named_plots["residuals"] = RowPlot(self.document, describe, "Residuals", 0)
        self.residuals_plot.setParent(self)
        self.named_plots["followed"] = Plot("Rows followed")
        self.named_plots["success"] = Plot(success_picture.TITLE)
        self.named_plots["success"].about = tip(success_picture.ABOUT)
        self._breakdown_slot = QStackedWidget()
        for name in ("breakdown", "followed"):
            self._breakdown_slot.addWidget(self.named_plots[name])
        for plot in self.named_plots.values():
            if not isinstance(plot, RowPlot):
                plot.hold_during(self.document)
        for name, text in diagnostics.ABOUT.items():
            self.named_plots[name].about = tip(text)
        self.data_plot.link(self.other_plot)
        self.turning = Turning(self, (self.data_plot, self.other_plot))
        self.turning.ended.connect(self.redraw)
        self.supports_plot.tools.insert(0, DragRule(self.document, self._min_support, self._set_min_support))
        self.named_plots["model-supports"].clicked.connect(self._show_trial)

    def _make_options(self) -> None:
        self.kind = Choice({CURVE: "Curve"}, "What the large plot shows", letters=8)
        self.kind.chosen.connect(self.set_kind)
        self.show_menu = QMenu(self, toolTipsVisible=True)
        self.shown: dict[str, QAction] = {}
        for name, (caption, starts_on) in _SHOWN.items():
            self.shown[name] = QAction(caption, self, checkable=True, checked=starts_on)
            self.shown[name].toggled.connect(self.redraw)
        self.show_menu.addActions([*self.shown.values(), self.show_all])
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
        for name in _FOR_TEACHING:
            self.shown[name].setChecked(False)
        self.set_tab(RESULTS)

    def open_example(self, source: Any) -> None:
        """Settings and the recipe's sliders carry over between examples that they suit equally."""
        state, old = self.document.state, self.document.state.source
        settings = Settings(method=state.settings.method)
        if isinstance(source, Recipe) and isinstance(old, Recipe):
            source = replace(
                old, shape=source.shape, n_inputs=source.n_inputs, outlier_kind=source.outlier_kind
            )
            is_alike = source.input_count == old.input_count and not SHAPES[source.shape].runs
            settings = state.settings if is_alike else settings
        elif isinstance(source, SceneRecipe):
            settings = scene_settings(source)
        if isinstance(source, SceneRecipe) != isinstance(old, SceneRecipe):  # halos would hide a thin band
            self.shown["start"].setChecked(not isinstance(source, SceneRecipe))
        self.document.open(State(source, settings, both=state.both))
        self._start_afresh()
        self.set_tab(CONSENSUS)
        if isinstance(source, Blank):
            self.toolbar.set_unavailable("spray", "")
            self.toolbar.pick("spray")

    def set_kind(self, kind: str) -> None:
        self._kind = kind
        self.redraw()

    def display(self) -> dict[str, Any]:
        shown: dict[str, Any] = {name: action.isChecked() for name, action in self.shown.items()}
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
        for name, (_, starts_on) in _SHOWN.items():
            self.shown[name].setChecked(bool(display.get(name, starts_on)))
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
        """New data are shown unfitted meanwhile."""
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
            **{name: action.isChecked() for name, action in self.shown.items()},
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
        """With no answer, the bare rows of the current state."""
        document, request = self.document, self.request()
        state, before, views = (
            document.state,
            self.scene,
            {name: plot.view for name, plot in self.named_plots.items()},
        )

        def work(run: Run) -> Scene:
            scene = self._director.scene(answer or Answer(state, document.rows(state)), request, before, run)
            for name, picture in scene.pictures.items():
                for mark in picture.marks:
                    if isinstance(mark, Points) and len(mark.x) > MOST_SYMBOLS:
                        mark.lay_out(views[name])
            return scene

        self._lane.submit(work, self._show, failed=self.main_window.complain if answer else lambda _: None)

    def _start_afresh(self) -> None:
        """New data are first seen in their usual plot."""
        self._kind, self.figure, self.turning.camera = "", {}, Camera()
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
        if not isinstance(answer.result, GroupedResult):  # whose steps are those of the group in the scene
            self._set_stages(answer.result)
        self._ask_for(answer)

    def _set_stages(self, run: Any) -> None:
        self.timeline.set_stages(stages(run, self.shown["stepped"].isChecked()) if run else [])

    def _restep(self, stepped: bool) -> None:
        trial = trial_at(self.timeline.place)
        self._set_stages(self.scene and self.scene.run)
        if trial is not None:
            self.timeline.set_place(place_of_trial(trial, stepped))

    def _take_tool(self) -> None:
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
        """The Series panel or a cover takes the place of the large plots, whose options rest meanwhile."""
        hidden = self.series.button.isChecked() or self._cover is not None
        self.data_plot.setVisible(not hidden)
        self.other_plot.setVisible(not hidden and self.scene is not None and "other" in self.scene.pictures)
        self.residuals_plot.setVisible(
            not hidden and self.scene is not None and "residuals" in self.scene.pictures
        )
        self.named_plots["success"].setVisible(
            not hidden and self.scene is not None and "success" in self.scene.pictures
        )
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
        self.shown["squares"].setEnabled(has_squares := scene.kind == CURVE and len(rows.ids) <= MOST_SQUARES)
        self.shown["squares"].setToolTip(
            tip(f"For a curve, and up to {MOST_SQUARES:,} rows." * (not has_squares))
        )
        self.shown["truth"].setEnabled(is_known := hasattr(rows.sample, "outlier_mask"))
        self.shown["truth"].setToolTip(tip("" if is_known else "Only generated data has a known truth."))

    def _show_progress(self, progress: Progress) -> None:
        now, previewed = (
            time.perf_counter(),
            self.document.answer is not None and self.document.answer.preview,
        )
        if now >= self._progress_due and not self.document.in_gesture and not previewed:
            for name, picture in diagnostics.in_progress(progress, self.supports_plot.picture).items():
                self.named_plots[name].show_picture(picture)

    def _show_trial(self, x: float, y: float) -> None:
        if self.scene is not None and self.scene.run is not None:
            sizes, view = (
                self.scene.run.votes.model_supports,
                self.named_plots["model-supports"].view,
            )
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
