"""What dragging, spraying and erasing do to the rows of the Fit view."""

from collections.abc import Callable

import numpy as np

from ransac_explorer.core.arrays import Floats
from ransac_explorer.gui.document import Document
from ransac_explorer.gui.fit.projections import CURVE, LOG_Y, moves_target
from ransac_explorer.gui.fit.scene import Scene
from ransac_explorer.gui.plots.plot import Tool
from ransac_explorer.gui.plots.row_plot import Lasso
from ransac_explorer.gui.plots.tools import DragPoint, Erase, Spray

_PLAIN_X = CURVE, LOG_Y  # the plots whose x is the input itself


def hand_tools(document: Document, shown: Callable[[], Scene | None]) -> dict[str, Tool]:
    """`shown` gives the scene in which a tool is being used."""
    return {
        "drag": DragPoint(document, lambda values, dx, dy: _shifted(shown(), values, dx, dy)),
        "spray": Spray(document, lambda x, y: _sprayed(shown(), x, y)),
        "erase": Erase(document),
        "select": Lasso(),
    }


def unavailable_tools(scene: Scene) -> dict[str, str]:
    """Why each tool cannot be used in this scene; empty where it can."""
    rows, tiled = scene.answer.rows, scene.request.panels is not None and scene.run is None
    grouped = rows is not None and rows.problem.group is not None
    spray = trial = ""
    if scene.run is None:
        trial = "A trial by hand needs one fit to compare with. With groups, go to Consensus."
    elif scene.run.votes.trials.local:
        trial = "These trials each see only one stretch of the data. Choose Paper mode to make one by hand."
    if scene.plane is not None:
        return {"spray": "", "drag": "", "trial": trial}
    if tiled or scene.kind not in _PLAIN_X or rows is None or rows.problem.n_inputs != 1 + grouped:
        spray = "Points can be added to data with one input, in the plot of data and fit."
    elif grouped and scene.group is None:
        spray = "Choose the group to add points to."
    drag = "Points cannot be dragged in this plot." if tiled or not moves_target(scene.kind) else ""
    return {"spray": spray, "trial": trial, "drag": drag}


def _shifted(scene: Scene | None, values: Floats, dx: float, dy: float) -> Floats:
    if scene is not None and scene.plane is not None and scene.plane.shape[1] == len(values):
        return values + np.array([dx, dy]) @ scene.plane[1:]
    moved = values.copy()
    moved[-1] += dy
    if scene is not None and scene.kind in _PLAIN_X and scene.pictures["data"].x.kind != "category":
        moved[0] += dx
    return moved


def _sprayed(scene: Scene | None, x: Floats, y: Floats) -> Floats:
    if scene is not None and scene.plane is not None:
        return scene.plane[0] + np.column_stack([x, y]) @ scene.plane[1:]
    levels = scene.pictures["data"].x.levels if scene else ()
    group = [np.full(len(x), scene.group.level)] if scene and scene.group else []
    return np.column_stack([np.clip(x.round(), 0, len(levels) - 1) if levels else x, *group, y])
