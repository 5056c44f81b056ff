"""The large plot for shapes: points on equal axes, flat or in space, with the current step's shape."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from ransac_explorer.core.arrays import Floats
from ransac_explorer.core.problem import Problem
from ransac_explorer.core.settings import MODEL_WISE
from ransac_explorer.gui.fit.data_picture import FADING_TRIALS, best_name, model_name, structure_colour
from ransac_explorer.gui.fit.projections import SPACE, Projection, axis_for, bulk
from ransac_explorer.gui.fit.replay import DRAW, RESULT, TRIALS, Moment
from ransac_explorer.gui.fit.surfaces import surface_marks
from ransac_explorer.gui.plots.area import Area
from ransac_explorer.gui.plots.canvas import Mark
from ransac_explorer.gui.plots.marks import Line
from ransac_explorer.gui.plots.solid import Box
from ransac_explorer.result import Result

POINTS = "points"
_FLAT = {POINTS: (0, 1), "top": (0, 1), "front": (0, 2), "side": (1, 2)}
_THINNEST_BOX = 0.08  # of its longest side
_PLACING_ENDS = 2000  # points

Placing = Callable[[Any], tuple[Any, Floats]]


def shape_kinds(problem: Problem) -> dict[str, tuple[str, str]]:
    """As `projections.kinds`."""
    if problem.n_inputs == 2:
        return {POINTS: ("Points", "Points and shapes")}
    flat = {
        "top": ("Top", "From above"),
        "front": ("Front", "From the front"),
        "side": ("Side", "From the side"),
    }
    return {SPACE: ("3-D", "Points and shapes")} | flat


def project_points(result: Result, kind: str) -> Projection:
    problem = result.problem
    columns = [np.ascontiguousarray(values) for values in problem.inputs.T]
    axes = [
        axis_for(variable, values, result.inlier_mask | bulk(values))
        for variable, values in zip(problem.variables, columns, strict=True)
    ]
    low, high = np.array([axis.limits for axis in axes]).T
    shown = list(_FLAT.get(kind, (0, 1)))
    placing, box = _flat(*shown), None
    if kind == SPACE:
        margins = np.maximum(_THINNEST_BOX * (high - low).max() - (high - low), 0) / 2
        low, high = low - margins, high + margins
        box = Box(problem.variables, low, high, (high - low) / (high - low).max())
        placing = box.place
    places = placing(columns)
    middle = low / 2 + high / 2
    middle[shown] = 0
    return Projection(
        axes[shown[0]],
        axes[shown[1]],
        place=lambda _: places,
        guides=lambda moment, colour: list(_shapes(moment, colour, placing)),
        equal=True,
        box=box,
        plane=None if box else np.vstack([middle, np.eye(len(axes))[shown]]),
    )


def plain_marks(result: Result) -> list[Mark]:
    """Least squares on every point, for one shape in a flat scene."""
    from ransac_explorer.structures.outline import outline, plain_shape  # loads numba

    if result.problem.n_inputs == 2 and len(result.structures) == 1:
        family: Any = result.family
        with suppress(np.linalg.LinAlgError), np.errstate(all="ignore"):
            x, y = outline(plain_shape(result.votes.trials.data, family))
            return [Line(x, y, "plain", 1.6, "dash", label="plain fit")]
    return []


def _flat(across: int, up: int) -> Placing:
    return lambda points: (points[across], points[up])


def _shapes(moment: Moment, colour: str, placing: Placing) -> Iterator[Mark]:
    from ransac_explorer.structures.outline import extent_of, outline, trial_shape  # loads numba

    result, name = moment.result, model_name(moment, colour)
    family: Any = result.family
    is_flat, votes = result.problem.n_inputs == 2, result.votes
    if moment.stage == RESULT:
        scene: Any = result.predictor
        alone = len(scene.structures) == 1
        for label, item in enumerate(scene.structures):
            own, curve = colour if alone else structure_colour(label), item.predictor.curve
            if is_flat and item.shape.pose.sizes.size:  # the rest of an arc's circle
                x, y = outline(curve)
                yield Line(x, y, own, 1, "dot")
            points = outline(curve, item.extent)
            entry, band = (name, "band") if alone else ("", "")
            yield from _drawn(points, placing, own, entry, scene.limit(item), band)
        return
    if moment.stage != TRIALS:
        curve = result.rounds[moment.index].curve
    else:
        curve = trial_shape(moment.votes, family, moment.index)
        n_fading = min(moment.index, FADING_TRIALS) if is_flat else 0
        for age in range(n_fading, 0, -1):
            x, y = outline(trial_shape(votes, family, moment.index - age))
            yield Line(x, y, "muted", 1, opacity=0.5 * 0.75**age)
        if is_flat and moment.best_trial is not None:
            x, y = outline(trial_shape(votes, family, moment.best_trial))
            yield Line(x, y, MODEL_WISE, 1.8, label=best_name(moment))
        if moment.phase == DRAW:
            return
    # A trial that is not yet counted gets the ends that it will have.
    members = np.flatnonzero(
        moment.votes.consensus(moment.index) if moment.stage == TRIALS else moment.members
    )
    members = members[:: 1 + len(members) // _PLACING_ENDS]
    extent = None if is_flat or not len(members) else extent_of(curve, result.problem.inputs[members])
    yield from _drawn(outline(curve, extent), placing, colour, name, moment.threshold, moment.band_name)


def _drawn(points: Floats, placing: Placing, colour: str, name: str, reach: float, band: str) -> list[Mark]:
    """In a flat scene, with the band that reaches this far to each side."""
    if points.ndim == 3:
        return surface_marks(*placing(points), colour, name)
    line = Line(*placing(points), colour, 2.6, label=name)
    if len(points) == 3:
        return [line]
    with np.errstate(all="ignore"):
        tangents = np.gradient(path := points[0] + 1j * points[1], edge_order=2)
        offsets = 1j * reach * tangents / abs(tangents)
    edge = np.append(path + offsets, (path - offsets)[::-1])
    return [Area([edge.real], [edge.imag], colour, label=band), replace(line, width=2.6 if name else 2)]
