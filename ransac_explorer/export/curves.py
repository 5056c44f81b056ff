"""The fit and its band on a grid, as columns."""

from dataclasses import replace
from typing import TYPE_CHECKING, cast

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints, Mask
from ransac_explorer.core.problem import Variable
from ransac_explorer.export.columns import decoded, text_column
from ransac_explorer.export.rows import source_table
from ransac_explorer.export.writer import Output
from ransac_explorer.groups.result import GroupedResult
from ransac_explorer.result import Result
from ransac_explorer.state.state import Rows
from ransac_explorer.tables.table import Column, distinctly_named

if TYPE_CHECKING:
    from ransac_explorer.structures.scene import Scene

LINE_POINTS, SURFACE_POINTS, SLICE_POINTS = 501, 51, 101


def curve_columns(result: Result | GroupedResult, rows: Rows | None = None) -> Output:
    """The fit and its band over the inliers' range, in the notation of the file that `rows` came from.

    One or two inputs get a full grid. With more, each input is varied in turn while the rest stay typical.
    Each group or structure gets a grid of its own, and a shape its outline.
    """
    problem, predictor = result.problem, result.predictor
    if isinstance(result, Result) and not result.is_one_curve:
        return Output(distinctly_named(_of_structures(result)), source_table(rows) if rows else None)
    if isinstance(result, Result):
        names = problem.variables
        grid, varied = _grid(names, problem.inputs, result.inlier_mask)
    else:
        names = result.fits[0][1].predictor.variables
        parts = [_grid(names, fit.inputs, fit.verdict.inliers) for _, fit in result.fits]
        levels = np.repeat([group.level for group, _ in result.fits], [len(part) for part, _ in parts])
        grid, varied = map(np.concatenate, zip(*parts, strict=True))
        grid = np.insert(grid, result.predictor.group, levels, axis=1)
    columns = [text_column("varied", [item.name for item in names], varied)] if len(varied) else []
    columns += [
        decoded(item.name, item, values) for item, values in zip(problem.variables, grid.T, strict=True)
    ]
    centre = predictor.predict(grid)
    below, above = predictor.band(grid)
    curves = {"fit": centre, "lower": centre - below, "upper": centre + above}
    columns += [decoded(name, problem.target_variable, values) for name, values in curves.items()]
    return Output(distinctly_named(columns), source_table(rows) if rows else None)


def _of_structures(result: Result) -> list[Column]:
    from ransac_explorer.structures.outline import outline  # loads numba

    problem, labels, scene = result.problem, result.verdict.labels, cast("Scene", result.predictor)
    if not scene.structures:
        raise ValueError(f"There is {scene.description} to export.")
    parts, varied = [], []
    for label, item in enumerate(scene.structures):
        if item.shape:
            parts.append(outline(item.predictor.curve, item.extent).reshape(problem.n_inputs, -1).T)
        else:
            grid, changing = _grid(problem.variables, problem.inputs, labels == label)
            reach = scene.limit(item) * np.array([0, -1, 1])
            parts.append(np.column_stack([grid, item.predict(grid)[:, None] + reach]))
            varied.append(changing)
    names = [item.name for item in problem.variables]
    curves = [replace(problem.target_variable, name=name) for name in ("fit", "lower", "upper")]
    owners = np.repeat(np.arange(len(parts), dtype=float), [len(part) for part in parts])
    columns = [Column("structure", "number", owners)]
    if any(map(len, varied)):
        columns.append(text_column("varied", names, np.concatenate(varied)))
    pairs = zip((*problem.variables, *curves), np.concatenate(parts).T, strict=False)
    return columns + [decoded(variable.name, variable, values) for variable, values in pairs]


def _grid(variables: tuple[Variable, ...], inputs: Floats, inliers: Mask) -> tuple[Floats, Ints]:
    """The rows of the grid, and the input that varies in each; none for a full grid."""
    count = {1: LINE_POINTS, 2: SURFACE_POINTS}.get(len(variables), SLICE_POINTS)
    pairs = list(zip(variables, (inputs[inliers] if inliers.any() else inputs).T, strict=True))
    axes = [_steps(variable, values, count) for variable, values in pairs]
    if len(axes) <= 2:
        return np.column_stack([axis.ravel() for axis in np.meshgrid(*axes, indexing="ij")]), np.arange(0)
    varied = np.repeat(np.arange(len(axes)), [len(axis) for axis in axes])
    grid = np.tile([_typical(variable, values) for variable, values in pairs], (len(varied), 1))
    grid[np.arange(len(varied)), varied] = np.concatenate(axes)
    return grid, varied


def _steps(variable: Variable, values: Floats, count: int) -> Floats:
    if variable.kind == "category":
        return np.arange(len(variable.levels), dtype=np.float64)
    return np.unique(np.linspace(values.min(), values.max(), count))


def _typical(variable: Variable, values: Floats) -> float:
    return float(
        np.bincount(values.astype(int)).argmax() if variable.kind == "category" else np.median(values)
    )
