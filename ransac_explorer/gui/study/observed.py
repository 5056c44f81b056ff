"""Observed failure rates on the Fit view's breakdown plot, measured while the window is idle."""

import time
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtWidgets import QCheckBox

from ransac_explorer.core.run import Run
from ransac_explorer.core.settings import MODEL_WISE, POINT_WISE
from ransac_explorer.gui.document import Answer
from ransac_explorer.gui.fit.breakdown import BreakdownPicture
from ransac_explorer.gui.panels.widgets import styled, tip
from ransac_explorer.gui.plots.canvas import Mark
from ransac_explorer.gui.plots.points import Points
from ransac_explorer.gui.runner import Job
from ransac_explorer.gui.study.pictures import Estimates
from ransac_explorer.study.failures import SHARES
from ransac_explorer.study.reruns import (
    MOST_ROWS,
    STRUCTURE_FAILURE,
    FreshData,
    Reruns,
    rerun_fails,
    reruns_of,
)
from ransac_explorer.study.results import wilson_interval
from ransac_explorer.study.scoring import FAILURE

if TYPE_CHECKING:
    from ransac_explorer.gui.fit.view import FitView

RUNS_HERE, RUNS_A_SHARE = 200, 20
IDLE_MILLISECONDS = 600
_PAUSE_MILLISECONDS, _SLICE_SECONDS = 15, 0.2
_MOST_SECONDS = 45  # for one answer, so that a window left open does not keep a core busy
_FEWEST_QUOTED = 10
_HELP = (
    "While the window is idle, repeat the fit with these settings and mark how often it fails, with 95% "
    "intervals. Untick it to stop, and to see the paper's curves alone on a log scale."
)

Cell = tuple[str, float | None]  # a method, and an outlier share or None for data like those on show


@dataclass(eq=False)
class Observation:
    """Whether each rerun failed, for one answer. `missed` has the methods whose fit on show is a failure."""

    answer: Answer
    reruns: Reruns | None
    missed: set[str]
    outcomes: dict[Cell, list[bool]] = field(default_factory=lambda: defaultdict(list))
    seconds: float = 0.0

    @property
    def methods(self) -> list[str]:
        return [POINT_WISE, MODEL_WISE] if self.answer.state.both else [self.answer.state.settings.method]

    @property
    def key(self) -> Any:
        """What the curve depends on, where it outlives a change of the true share or of a seed."""
        if not isinstance(self.reruns, FreshData):
            return self
        settings = replace(self.answer.state.settings, method=POINT_WISE, random_state=0)
        return replace(self.reruns.recipe, outlier_share=0.0, seed=0), repr(settings)

    def due(self) -> list[tuple[Cell, int]]:
        """The reruns still to do, in an order that fills every cell at the same pace."""
        if self.reruns is None or self.seconds > _MOST_SECONDS:
            return []
        wanted = {share: RUNS_HERE if share is None else RUNS_A_SHARE for share in (None, *SHARES)}
        runs = [
            ((method, share), index)
            for share, count in wanted.items()
            for method in self.methods
            for index in range(len(self.outcomes[method, share]), count)
        ]
        return sorted(runs, key=lambda item: item[1] / wanted[item[0][1]])

    def note(self) -> str:
        outcomes = [self.outcomes[method, None] for method in self.methods]
        if self.reruns is None or min(map(len, outcomes)) < _FEWEST_QUOTED:
            return "this fit has failed" if self.missed and len(outcomes) == 1 else ""
        count = min(map(len, outcomes))
        tally = f"{' and '.join(str(sum(own[:count])) for own in outcomes)} of {count}"
        verb = "fail" if self.reruns.is_generated else "differ"
        if len(outcomes) > 1:
            return f"{tally} {verb}"
        if self.missed:
            return f"failed, as do {tally}"
        return f"{tally} {'reruns' if self.reruns.is_generated else 'seeds'} {verb}"

    def marks(self) -> list[Mark]:
        marks: list[Mark] = []
        for method in self.methods:
            shares = [share for share in SHARES if self.outcomes[method, share]]
            runs = [self.outcomes[method, share] for share in shares]
            rates, counts = np.array([np.mean(own) for own in runs]), np.array([len(own) for own in runs])
            marks.append(Estimates(np.array(shares), rates, *wilson_interval(rates, counts), method))
            here = self.outcomes[method, None]
            if isinstance(self.reruns, FreshData) and len(here) >= _FEWEST_QUOTED:
                marks.append(Points([self.reruns.recipe.outlier_share], [np.mean(here)], method, "star", 13))
        return marks

    def explanation(self) -> str:
        if self.reruns is None:
            return "Too few rows are inliers for failures to be measured."
        rule = FAILURE if self.answer.result.is_one_curve else STRUCTURE_FAILURE
        sample = f" Each has {MOST_ROWS:,} rows." if self.answer.result.problem.n_rows > MOST_ROWS else ""
        order = " The point-wise count comes first." if len(self.methods) > 1 else ""
        if self.reruns.is_generated:
            how = "Observed: how often reruns on fresh data fail. The star and count are for data like these."
        else:
            how = (
                "Observed: the present fit stands for the truth. The count is of other seeds that end far "
                "from it on the same rows. For the curve, a share of its inliers is turned into outliers."
            )
        return f"{how}{sample}{order} {rule}"


class ObservedBreakdown(QObject):
    """Reruns go in short slices on one thread, and only while nothing else is running or moving."""

    def __init__(self, view: "FitView") -> None:
        super().__init__(view)
        self._view, self._plot, self._runner = view, view.named_plots["breakdown"], view.main_window.runner
        self.observation: Observation | None = None
        self._job: Job | None = None
        self.box = styled(QCheckBox("observed", self._plot), "muted")
        self.box.setChecked(True)
        self.box.setToolTip(tip(_HELP))
        self.box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._idle = QTimer(self, singleShot=True)
        self._idle.timeout.connect(self.measure)
        view.parts["observed"] = self.box
        self._plot.installEventFilter(self)
        for signal in (self.box.toggled, view.drawn):
            signal.connect(self._draw)
        for signal in (self.box.toggled, view.drawn, view.document.changed, view.document.gesture_ended):
            signal.connect(self._wait)
        self._place()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.LayoutRequest):
            self._place()
        elif event.type() == QEvent.Type.Show:
            self._wait()
        return False

    def _place(self) -> None:
        self.box.adjustSize()
        self.box.move(8, self._plot.height() - self.box.height() - 2)
        self.box.raise_()

    def _wait(self) -> None:
        if self._job is not None:
            self._job.stop()
        self._idle.start(IDLE_MILLISECONDS)

    @property
    def _current(self) -> Observation | None:
        """Marks measured under other settings would mislead."""
        scene, known = self._view.scene, self.observation
        return known if known is not None and scene is not None and known.answer is scene.answer else None

    def measure(self) -> None:
        """Run the next slice, if the window is idle and the plot is in sight."""
        document, known = self._view.document, self._current
        if not (self.box.isChecked() and self._plot.isVisible() and document.single is not None):
            return
        assert document.answer is not None
        if self._runner.busy or document.in_gesture:
            self._idle.start(IDLE_MILLISECONDS)
        elif known is None:
            self._job = self._runner.start(partial(begin_observing, document.answer), self._adopt)
        elif due := known.due():
            self._job = self._runner.start(partial(rerun_some, known, due), partial(self._add, known))

    def _adopt(self, new: Observation) -> None:
        if self.observation is not None and self.observation.key == new.key:
            new.outcomes |= {
                cell: own for cell, own in self.observation.outcomes.items() if cell[1] is not None
            }
        self.observation = new
        self._add(new, ([], 0.0))

    def _add(self, observation: Observation, done: tuple[list[tuple[Cell, bool]], float]) -> None:
        for cell, failed in done[0]:
            observation.outcomes[cell].append(failed)
        observation.seconds += done[1]
        self._draw()
        self._idle.start(_PAUSE_MILLISECONDS)

    def _draw(self) -> None:
        scene = self._view.scene
        picture = None if scene is None else scene.pictures.get("breakdown")
        if scene is None or not isinstance(picture, BreakdownPicture):
            self._plot.overlay("observed")
            self._plot.about = ""
            return
        known = self._current if self.box.isChecked() and picture.of_whole_run else None
        self._plot.about = tip(picture.explanation) + (tip(known.explanation()) if known else "")
        self._plot.overlay("observed", known.marks() if known else ())
        wording = scene.request.wording
        if known is not None:
            self._plot.show_picture(replace(picture, note=wording.text(known.note())))
        elif not self.box.isChecked():
            self._plot.show_picture(wording.picture(picture.logarithmic))
        elif self._plot.picture is not picture:
            self._plot.show_picture(picture)


def begin_observing(answer: Answer, run: Run) -> Observation:
    assert answer.rows is not None
    reruns, missed = reruns_of(answer.state, answer.rows.problem, answer.result), set()
    if reruns is not None and reruns.is_generated:
        case = reruns.present()
        fits = filter(None, (answer.result, answer.details.other))
        missed = {result.settings.method for result in fits if case.is_missed_by(result)}
    return Observation(answer, reruns, missed)


def rerun_some(
    observation: Observation, due: list[tuple[Cell, int]], run: Run
) -> tuple[list[tuple[Cell, bool]], float]:
    assert observation.reruns is not None
    started, done, alone = time.perf_counter(), [], replace(run.serial(), progress=None)
    for (method, share), index in due:
        run.check()
        settings = replace(observation.answer.state.settings, method=method)
        done.append(((method, share), rerun_fails(observation.reruns, settings, share, index, alone)))
        if time.perf_counter() - started > _SLICE_SECONDS:
            break
    return done, time.perf_counter() - started
