"""Other fits' curves on the large plot, kept in step with what it shows."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import QObject

from ransac_explorer.core.arrays import Floats
from ransac_explorer.gui.fit.replay import trial_at
from ransac_explorer.gui.fit.view import FitView
from ransac_explorer.gui.plots.canvas import Mark
from ransac_explorer.gui.runner import Lane

Painter = Callable[[Floats, list[Floats]], Sequence[Mark]]


class CurveLayer(QObject):
    """Predicts on a worker thread, and only when the fits or the plot's grid change."""

    def __init__(self, view: FitView, name: str) -> None:
        super().__init__(view)
        self._view, self._name = view, name
        self._lane = Lane(view.main_window.runner, self)
        self._predictors: Sequence[Any] = ()
        self._paint: Painter = lambda x, curves: ()
        self._grid: Floats | None = None
        view.drawn.connect(self._follow)

    def show(self, predictors: Sequence[Any], paint: Painter) -> None:
        """`paint` makes the marks from the x of the curves and each predictor's y."""
        self._predictors, self._paint, self._grid = predictors, paint, None
        self._follow()

    def _follow(self) -> None:
        scene, predictors, paint = self._view.scene, self._predictors, self._paint
        grid, x = (None, None) if scene is None else (scene.curve_inputs, scene.curve_x)
        if scene is not None and scene.answer.rows is not None and predictors:
            crowded = trial_at(scene.request.place) is not None  # by the curves of earlier trials
            if crowded or scene.answer.rows.problem.variables != predictors[0].variables:
                grid = None
        if grid is None or x is None or not predictors:
            self._grid = None
            self._lane.stop()
            self._view.data_plot.overlay(self._name)
        elif self._grid is None or not np.array_equal(grid, self._grid):
            self._grid = grid
            self._lane.submit(
                lambda run: paint(x, [predictor.predict(grid) for predictor in predictors]),
                lambda marks: self._view.data_plot.overlay(self._name, marks),
            )
