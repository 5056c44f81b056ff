"""A fit to two inputs, as an image or as a surface in space."""

from typing import Any

import numpy as np

from ransac_explorer.core.arrays import Floats
from ransac_explorer.gui.fit.data_picture import curves_of, model_name
from ransac_explorer.gui.fit.projections import SPACE, Projection, axis_for
from ransac_explorer.gui.fit.replay import Moment
from ransac_explorer.gui.plots.area import Area
from ransac_explorer.gui.plots.axes import Axis
from ransac_explorer.gui.plots.canvas import Mark
from ransac_explorer.gui.plots.colour_bar import ColourBar
from ransac_explorer.gui.plots.marks import Image, Line, joined
from ransac_explorer.gui.plots.solid import Box
from ransac_explorer.result import Result

_IMAGE_GRID, _MESH_GRID = 72, 17
_BAR_ROOM = 0.15  # of the first input's range
_SIDES = np.array([1.0, 1.0, 0.75])


def project_surface(result: Result, kind: str) -> Projection:
    problem, inliers = result.problem, result.inlier_mask
    columns = [np.ascontiguousarray(values) for values in problem.inputs.T]
    axes = [axis_for(*pair, inliers) for pair in zip(problem.variables, columns, strict=True)]
    return (_in_space if kind == SPACE else _as_image)(result, columns, axes)


def surface_marks(x: Any, y: Floats, colour: str, name: str) -> list[Mark]:
    """A see-through surface and its mesh, from a grid of its points."""
    across, up = (
        np.stack([grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]], axis=-1).reshape(-1, 4)
        for grid in (x, y)
    )
    return [
        Area(across, up, colour, 0.16, name),
        Line(joined([*x, *x.T]), joined([*y, *y.T]), colour, 1, opacity=0.55),
    ]


def _inputs(axes: list[Axis], places: list[Floats]) -> Floats:
    kept = [
        steps.round() if axis.kind == "category" else steps for axis, steps in zip(axes, places, strict=True)
    ]
    return np.column_stack([mesh.ravel() for mesh in np.meshgrid(*kept)])


def _as_image(result: Result, columns: list[Floats], axes: list[Axis]) -> Projection:
    grid = _inputs(axes, [np.linspace(*axis.limits, 2 * _IMAGE_GRID + 1)[1::2] for axis in axes])
    fitted = result.fitted[result.inlier_mask] if result.inlier_mask.any() else result.fitted
    limits, (left, right) = (float(fitted.min()), float(fitted.max())), axes[0].limits

    def guides(moment: Moment, colour: str) -> list[Mark]:
        values, colours = moment.predict(grid).reshape(_IMAGE_GRID, -1), ("series-4", "paper", colour)
        image = Image(values, (left, right, *axes[1].limits), colours, limits, 0.6, True)
        return [image, ColourBar(image, result.problem.target_variable)]

    across = Axis(axes[0].label, (left, right + _BAR_ROOM * (right - left)), axes[0].kind, axes[0].levels)
    note = "the image is that of the largest structure" if len(result.structures) > 1 else ""
    return Projection(across, axes[1], lambda _: (columns[0], columns[1]), guides, note=note)


def _in_space(result: Result, columns: list[Floats], axes: list[Axis]) -> Projection:
    problem = result.problem
    upright = axis_for(problem.target_variable, problem.target, result.inlier_mask)
    low, high = np.array([axis.limits for axis in (*axes, upright)]).T
    box = Box((*problem.variables, problem.target_variable), low, high, _SIDES)
    ends = [np.clip([own.min(), own.max()], *axis.limits) for own, axis in zip(columns, axes, strict=True)]
    grid = _inputs(axes, [np.linspace(first, last, _MESH_GRID) for first, last in ends])
    places = box.place([*columns, problem.target])

    def guides(moment: Moment, colour: str) -> list[Mark]:
        curves, marks = curves_of(moment, grid, colour), []
        for own, heights, _ in curves:
            inside = (heights >= 2 * low[2] - high[2]) & (heights <= 2 * high[2] - low[2])
            points = np.vstack([grid.T, np.where(inside, heights, np.nan)]).reshape(3, _MESH_GRID, -1)
            name = model_name(moment, colour) if len(curves) == 1 else ""
            marks += surface_marks(*box.place(points), own, name)
        return marks

    return Projection(axes[0], axes[1], lambda _: places, guides, box=box)
