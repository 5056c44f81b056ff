"""Observed failure rates over the Fit view's breakdown curves."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtWidgets import QCheckBox

from ransac_explorer.gui.document import Answer
from ransac_explorer.gui.panels.widgets import styled, tip
from ransac_explorer.gui.plots.axes import Axis
from ransac_explorer.gui.plots.marks import Line
from ransac_explorer.gui.plots.plot import Picture
from ransac_explorer.gui.plots.points import Points
from ransac_explorer.gui.study.live import LiveStudy
from ransac_explorer.gui.study.pictures import picture_of
from ransac_explorer.study.scoring import FAILURE

if TYPE_CHECKING:
    from ransac_explorer.gui.fit.view import FitView
    from ransac_explorer.study.base import Study

RUNS = 20
MOST_ROWS = 2000
_HELP = (
    f"Refit {RUNS} times at each true outlier share, with these settings and at most {MOST_ROWS:,} rows, and "
    f"mark how often the fit fails, with a 95% interval. {FAILURE} With your own data, the present inliers "
    "and fit stand for the truth."
)


class ObservedBreakdown(QObject):
    """A tick in the plot's corner. While it is on the axis is linear, since rates are seldom tiny."""

    def __init__(self, view: "FitView") -> None:
        super().__init__(view)
        self._view, self._plot = view, view.named_plots["breakdown"]
        self.live = LiveStudy(view.main_window.runner, "Observing breakdown", self)
        self.box = styled(QCheckBox("observed", self._plot), "muted")
        self.box.setToolTip(tip(_HELP))
        self.box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._answer: Answer | None = None  # the one that is being observed
        view.parts["observed"] = self.box
        self._plot.installEventFilter(self)
        self.box.toggled.connect(self._toggled)
        self.live.changed.connect(self._draw)
        view.drawn.connect(self._follow)
        view.document.changed.connect(self._forget)
        view.document.gesture_ended.connect(self._follow)
        self._place()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.LayoutRequest):
            self._place()
        return False

    def _place(self) -> None:
        self.box.adjustSize()
        self.box.move(8, self._plot.height() - self.box.height() - 2)
        self.box.raise_()

    def _toggled(self, wanted: bool) -> None:
        self._forget()
        if not wanted and self._view.scene is not None and "breakdown" in self._view.scene.pictures:
            self._plot.show_picture(self._view.scene.pictures["breakdown"])
        self._follow()

    def _forget(self) -> None:
        """Marks measured under other settings would mislead, and measuring would slow a drag."""
        if self._answer is not None:
            self._answer = None
            self.live.close()

    def _follow(self) -> None:
        document = self._view.document
        ready = document.one_curve is not None and not document.in_gesture
        if self.box.isChecked() and ready and document.answer is not self._answer:
            self._answer = document.answer
            self.live.open(partial(_study, document.answer))
        self._draw()

    def _draw(self) -> None:
        scene, snapshot = self._view.scene, self.live.snapshot
        theory = scene.pictures.get("breakdown") if scene is not None and self.box.isChecked() else None
        if theory is None or not theory.marks:
            return
        marks = [*map(_linear, theory.marks), Line([], [], "muted", 1.3, "dash", label="the paper's model")]
        if snapshot is not None and self._answer is not None:
            marks += picture_of(snapshot.charts["failures"]).marks
        axes = replace(theory.x, limits=(-0.03, 1.0)), Axis("fits that fail", (-0.08, 1.08), "percent")
        self._plot.show_picture(Picture(marks, *axes, theory.title, key="observed"))


def _linear(mark: Any) -> Any:
    if isinstance(mark, Line):
        return replace(mark, y=10**mark.y, width=1.3, style="dash")
    return replace(mark, y=10**mark.y, hollow=True, label="") if isinstance(mark, Points) else mark


def _study(answer: Any) -> "Study":
    from ransac_explorer.gui.study.plan_panel import recipe_of
    from ransac_explorer.study.draws import Generated, Population
    from ransac_explorer.study.failures import AroundFit, OwnFailures

    recipe = recipe_of(answer.state)
    source: Population
    if recipe is None:
        source = AroundFit.of(answer.result, MOST_ROWS)
    else:
        source = Generated(replace(recipe, outlier_share=0.0, n_rows=min(recipe.n_rows, MOST_ROWS)))
    return OwnFailures(source, answer.state.settings, RUNS)
