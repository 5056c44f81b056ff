"""Rivals' curves over the Fit view's large plot."""

from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, QSignalBlocker
from PySide6.QtGui import QAction

from ransac_explorer.baselines.catalog import RIVALS, fit_rival, unsuited
from ransac_explorer.core.run import Run
from ransac_explorer.gui.exporting.projects import Attachment, Projects
from ransac_explorer.gui.fit.document import ONE_CURVE, one_curve
from ransac_explorer.gui.panels.widgets import tip
from ransac_explorer.gui.plots.axes import show_number
from ransac_explorer.gui.plots.marks import Line
from ransac_explorer.gui.runner import Lane

if TYPE_CHECKING:
    from ransac_explorer.gui.fit.scene import Scene
    from ransac_explorer.gui.fit.view import FitView

_USUAL_HIDDEN_UNITS = 10


class RivalCurves(QObject):
    """Adds a Rivals submenu to the view's Show menu."""

    def __init__(self, view: "FitView") -> None:
        super().__init__(view)
        self._view = view
        view.show_menu.addSeparator()
        self.menu = view.show_menu.addMenu("Rivals")
        self.menu.setToolTipsVisible(True)
        self.curves = {name: _RivalCurve(view, name) for name in RIVALS}
        self.menu.addActions([curve.action for curve in self.curves.values()])
        self.menu.aboutToShow.connect(self._offer)
        (self._projects,) = view.main_window.findChildren(Projects)
        self._projects.attach(view.document, "rivals", Attachment(self._shown, self._show))
        for curve in self.curves.values():
            curve.action.toggled.connect(self._projects.refresh_mark)

    def _shown(self) -> tuple[str, ...]:
        return tuple(name for name, curve in self.curves.items() if curve.action.isChecked())

    def _show(self, names: tuple[str, ...]) -> None:
        """They follow with the next picture: the one on show is still of the data before."""
        for name, curve in self.curves.items():
            with QSignalBlocker(curve.action):
                curve.action.setChecked(name in names)

    def _offer(self) -> None:
        rows, result = self._view.scene and self._view.scene.answer.rows, self._view.document.result
        for name, curve in self.curves.items():
            reason = unsuited(name, rows.problem.n_inputs if rows else 1)
            reason = ONE_CURVE if result is not None and one_curve(result) is None else reason
            curve.action.setEnabled(curve.action.isChecked() or not reason)
            curve.action.setToolTip(tip(reason or RIVALS[name].help))


class _RivalCurve(QObject):
    """Each rival has a lane of its own, so that a slow one does not hold up the others during a drag."""

    def __init__(self, view: "FitView", name: str) -> None:
        super().__init__(view)
        self._view, self._name, self._rival = view, name, RIVALS[name]
        self.action = QAction(self._rival.label, self, checkable=True)
        self._lane = Lane(view.main_window.runner, self)
        self._asked: tuple[Any, ...] = ()
        self._frame: Any = None  # the data and the kind of plot that the curve on show belongs to
        self._fitted: tuple[Any, Any] = (None, None)  # a key and its model; only the lane's job uses it
        self.action.toggled.connect(self._toggled)
        view.drawn.connect(self._follow)

    def _toggled(self, wanted: bool) -> None:
        scene = self._view.scene
        if wanted and scene is not None and scene.curve_inputs is None and scene.answer.rows is not None:
            self._view.set_kind("curve" if scene.answer.rows.problem.n_inputs == 1 else "slice-0")
        self._follow()

    def _follow(self) -> None:
        scene = self._view.scene
        result = one_curve(scene.answer.result) if scene is not None and self.action.isChecked() else None
        if result is not None and unsuited(self._name, result.problem.n_inputs):
            self.action.setChecked(False)
            return
        if scene is None or result is None or scene.curve_inputs is None:
            self._clear()
            return
        if (frame := (scene.request.opened, scene.kind, result.problem.variables)) != self._frame:
            self._clear()
            self._frame = frame
        # A step of the timeline changes none of these.
        if (asked := (result, scene.request.truth)) != self._asked and not scene.answer.preview:
            self._asked = asked
            work, label = partial(self._line, scene), f"Fitting {self._rival.label}"
            self._lane.submit(work, partial(self._draw, frame), failed=self._refuse, label=label)

    def _clear(self) -> None:
        if self._frame is not None:
            self._lane.stop()
            self._asked, self._frame = (), None
            self._view.data_plot.overlay(f"rival {self._name}")

    def _line(self, scene: "Scene", run: Run) -> Line:
        result, rows = scene.answer.result, scene.answer.rows
        asked = result.settings.hidden_units
        key = result.problem, asked if isinstance(asked, int) else _USUAL_HIDDEN_UNITS
        if key != self._fitted[0]:
            self._fitted = key, fit_rival(self._name, result.problem, 0, run, key[1])
        model, label = self._fitted[1], self._rival.label
        if scene.request.truth and rows is not None and rows.truth is not None:
            label += f", true error {show_number(rows.sample.rmse(model), 3)}"
        return Line(
            scene.curve_x, model.predict(scene.curve_inputs), self._rival.colour, 1.8, "dash", label=label
        )

    def _draw(self, frame: Any, line: Line) -> None:
        if frame == self._frame:
            self._view.data_plot.overlay(f"rival {self._name}", [line])

    def _refuse(self, message: str) -> None:
        self.action.setChecked(False)
        self._view.main_window.complain(f"{self._rival.label} could not be fitted. {message}")
