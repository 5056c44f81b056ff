"""The same fit with other seeds: how far its curve moves, and which rows change verdict."""

import numpy as np
from PySide6.QtWidgets import QFrame

from ransac_explorer.core.arrays import Floats
from ransac_explorer.gui.document import Answer
from ransac_explorer.gui.fit.document import ONE_CURVE
from ransac_explorer.gui.fit.view import FitView
from ransac_explorer.gui.panels.widgets import Button, column, label, row, styled
from ransac_explorer.gui.plots.axes import Axis, extent, padded, show_number
from ransac_explorer.gui.plots.canvas import Mark
from ransac_explorer.gui.plots.marks import Line
from ransac_explorer.gui.plots.picture import Picture
from ransac_explorer.gui.plots.plot import Plot
from ransac_explorer.gui.plots.points import Points
from ransac_explorer.gui.runner import Job
from ransac_explorer.gui.theme import themes
from ransac_explorer.gui.tuning.buttons import command_button
from ransac_explorer.gui.tuning.curves import CurveLayer
from ransac_explorer.result import Result
from ransac_explorer.study.seeds import SEEDS, SeedSpread, try_seeds

_COLOUR = "series-6"
_HINT = "The trials are random. See how much the answer depends on the draw."
_PLOT_HEIGHT = 125
_NEGLIGIBLE = 0.01


class SeedsCard(QFrame):
    """What it shows belongs to one state, and goes when that changes."""

    def __init__(self, view: FitView) -> None:
        super().__init__()
        styled(self, "card")
        self._view, self._document = view, view.document
        self.spread: SeedSpread | None = None
        self._answer: Answer | None = None
        self._job: Job | None = None
        self._start_next = False
        self._layer = CurveLayer(view, "seeds")
        self.button = command_button(f"Try {SEEDS} seeds", f"{_HINT} (Ctrl+R)")
        self.closer = Button(picture="close", hint="Take the seeds off the plot")
        self.summary = label(_HINT, "muted", wrap=True)
        self.verdicts = Button(hint="Select the rows that some seeds flag and others keep", kind="link")
        self.plot = Plot("Spread between seeds", header_lines=0)
        heading = row(label("Chance", "heading"), None, self.verdicts, self.button, self.closer)
        self.setLayout(column(heading, self.summary, self.plot, spacing=3, margin=9))
        self.button.clicked.connect(self.start)
        self.closer.clicked.connect(self.clear)
        self.verdicts.clicked.connect(self._select)
        self._document.changed.connect(self.clear)
        self._document.settled.connect(self._start_if_asked)
        view.drawn.connect(self._ring_rows)
        self.clear()

    def start(self) -> None:
        """Try the fit on show, or the one that is on its way."""
        self.clear()
        self._start_next = True
        if self._document.is_settled:
            self._start_if_asked()

    def clear(self) -> None:
        if self._job is not None:
            self._job.stop()
        self._job, self._start_next = None, False
        self._show(None)

    def _start_if_asked(self) -> None:
        asked, result = self._start_next, self._document.one_curve
        self._start_next = False
        if asked and result is None:
            self.summary.setText(ONE_CURVE if self._document.result else "There is no fit to repeat.")
        elif asked and result is not None:
            self._answer = self._document.answer
            self._job = self._view.main_window.runner.start(
                lambda run: try_seeds(result, run),
                self._show,
                progress=self._show,
                failed=self.summary.setText,
                label="Trying seeds",
            )

    def _show(self, spread: SeedSpread | None) -> None:
        self.spread = spread
        for widget in (self.plot, self.verdicts, self.closer):
            widget.setVisible(spread is not None)
        self.button.setVisible(spread is None)
        self._layer.show(spread.predictors if spread else (), _fan)
        self._ring_rows()
        if spread is None or self._answer is None:
            self._answer = None
            self.summary.setText(_HINT)
            return
        result, count = self._answer.result, int(np.count_nonzero(spread.wavering))
        self.summary.setText(in_words(spread, result.typical_noise))
        words = {0: "no row changes verdict", 1: "1 row changes verdict"}
        self.verdicts.setText(words.get(count, f"{count:,} rows change verdict"))
        self.verdicts.setEnabled(count > 0)
        self.plot.setFixedHeight(round(_PLOT_HEIGHT * themes.current.scale))
        self.plot.show_picture(_departures(spread, result))

    def _ring_rows(self) -> None:
        scene, placed, rings = self._view.scene, self._view.data_plot.picture.rows, []
        at_result = scene is not None and scene.answer is self._answer and scene.request.place is None
        if (
            self.spread is not None
            and placed is not None
            and at_result
            and (rows := self.spread.wavering).any()
        ):
            x, y = placed.x[rows], placed.y[rows]
            rings = [Points(x, y, _COLOUR, "square", 10, hollow=True, edge=True, label="changes verdict")]
        self._view.data_plot.overlay("wavering", rings)

    def _select(self) -> None:
        if self.spread is not None and self._answer is not None and self._answer.rows is not None:
            self._document.select(self._answer.rows.ids[self.spread.wavering])


def in_words(spread: SeedSpread, noise: float) -> str:
    """The plot beside it shows the farthest departure, so the typical one alone would not do."""
    if spread.farthest < _NEGLIGIBLE * noise:
        return f"All {spread.done} seeds give the same fit, to within {_NEGLIGIBLE:.0%} of the noise σ."
    return (
        f"Over {spread.done} seeds the fit typically varies by ±{show_number(spread.spread, 2)}, and at most "
        f"by {show_number(spread.farthest, 2)}, which is {spread.farthest / noise:.0%} of the noise σ."
    )


def _fan(x: Floats, curves: list[Floats]) -> list[Mark]:
    return [Line(x, y, _COLOUR, 1, opacity=0.4, label="other seeds") for y in curves[1:]]


def _departures(spread: SeedSpread, result: Result) -> Picture:
    """Each seed's departure from the median fit: along the input if there is one, or else along the fit."""
    problem, departures = result.problem, spread.departures
    marks: list[Mark]
    if problem.n_inputs == 1:
        x = problem.inputs[spread.probes, 0]
        along = Axis.of(problem.variables[0], extent(x))
        marks = [Line(x, y, _COLOUR, 1, opacity=0.45) for y in departures[1:]]
        marks.append(Line(x, departures[0], result.settings.method, 2))
    else:
        x = spread.fitted[0]
        along = Axis(f"fitted {problem.target_variable.label}", extent(x))
        marks = [Points(np.tile(x, spread.done), departures.ravel(), _COLOUR, size=2.5, opacity=0.4)]
    reach = max(spread.farthest, 10 * _NEGLIGIBLE * result.typical_noise)
    return Picture(marks, along, Axis("fit − median", padded(-reach, reach)), key=spread.done)
