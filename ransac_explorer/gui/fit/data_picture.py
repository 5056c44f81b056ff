"""The large plot: the rows, the model at the current step, and the curves that it is compared with."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ransac_explorer.core.arrays import Floats, Mask
from ransac_explorer.core.problem import FORCED_IN, FORCED_OUT
from ransac_explorer.core.settings import MODEL_WISE
from ransac_explorer.gui.fit.projections import Projection, axis_for, bulk
from ransac_explorer.gui.fit.replay import COUNT, DRAW, REFINEMENT, RESULT, START, TRIALS, Function, Moment
from ransac_explorer.gui.plots.axes import Axis, show_number
from ransac_explorer.gui.plots.canvas import Mark
from ransac_explorer.gui.plots.colour_bar import ColourBar
from ransac_explorer.gui.plots.marks import Band, Line, Rule, Text
from ransac_explorer.gui.plots.picture import Picture, Placed
from ransac_explorer.gui.plots.points import FILLED_SYMBOLS, MOST_SYMBOLS, Points
from ransac_explorer.gui.plots.squares import Squares
from ransac_explorer.gui.theme import series
from ransac_explorer.state.state import Blank, Rows

FADING_TRIALS = 8
_STRUCTURE_COLOURS = 0, 2, 4, 3, 6, 7, 5, 9, 1, 8  # those most like an outlier's come last
_MOST_NAMED = 10  # structures in the legend
_SHEET = (0.0, 10.0)


@dataclass(frozen=True, eq=False)
class Comparisons:
    """What to show beside the fit. `other` is the second method's name and curve."""

    start: bool = True
    plain: Function | None = None
    truth: Function | None = None
    other: tuple[str, Function] | None = None
    beside: Sequence[Mark] = ()  # for a model that is no curve
    squares: bool = False  # of the plain fit
    buckets: bool = False
    curves: dict[Any, Floats] = field(default_factory=dict)  # predictions on the grid, kept between steps


def marker_size(n_rows: int) -> float:
    return 9 if n_rows <= 30 else 7 if n_rows <= 300 else 5.5 if n_rows <= 1200 else 4


def structure_colour(label: int) -> str:
    return series(_STRUCTURE_COLOURS[label % len(_STRUCTURE_COLOURS)])


def has_several(moment: Moment) -> bool:
    """Whether several structures are on show. The steps before the result are those of one."""
    return moment.stage == RESULT and len(moment.result.structures) > 1


def model_name(moment: Moment, colour: str) -> str:
    if moment.picked is not None:
        return "your trial"
    return {TRIALS: "this trial", START: "its curve", REFINEMENT: "this round"}.get(
        moment.stage, f"{colour} fit"
    )


def curves_of(moment: Moment, grid: Floats, colour: str) -> list[tuple[str, Floats, Floats]]:
    """Each curve's colour, its values on a grid, and its band. One of several is NaN beyond its ends."""
    from ransac_explorer.structures.outline import own_stretch  # loads numba

    if not has_several(moment):
        return [(colour, moment.predict(grid), moment.band(grid))]
    scene: Any = moment.result.predictor
    return [
        (
            structure_colour(label),
            np.where(own_stretch(scene, item, grid), item.predict(grid), np.nan),
            scene.limit(item) * moment.flagged_sides[:, None],
        )
        for label, item in enumerate(scene.structures)
    ]


def classed_points(x: Floats, y: Floats, moment: Moment, size: float, named: bool = True) -> list[Mark]:
    """The rows as the moment divides them, in the same colours and shapes in every plot."""
    inside, outside = moment.members, ~moment.members

    def entry(name: str) -> str:
        return name if named else ""

    if moment.stage == TRIALS:
        voted = _voted_points(x, y, moment, size, entry("votes so far"))
        if moment.phase != COUNT:
            return voted
        agreeing = Points(x[inside], y[inside], "trial", size=size + 3.5, hollow=True, label=entry("agrees"))
        return [agreeing, *voted]
    if has_several(moment):
        labels = moment.result.verdict.labels
        marks: list[Mark] = [
            Points(
                x[outside], y[outside], "outlier", "cross", size - 1, 0.55, edge=True, label=entry("outlier")
            )
        ]
        for label in range(len(moment.result.structures)):
            own, symbol = labels == label, FILLED_SYMBOLS[label % len(FILLED_SYMBOLS)]
            name = entry(f"structure {label}") if label < _MOST_NAMED else ""
            marks.append(Points(x[own], y[own], structure_colour(label), symbol, size, edge=True, label=name))
        return marks
    looks = {
        START: (("start", "starting set"), ("unjudged", "dot", "left out")),
        REFINEMENT: (("inlier", "in the set"), ("unjudged", "dot", "left out")),
        RESULT: (("inlier", "inlier"), ("outlier", "cross", "outlier")),
    }
    (colour, name), (other_colour, symbol, other_name) = looks[moment.stage]
    return [
        Points(x[inside], y[inside], colour, size=size, edge=True, label=entry(name)),
        Points(x[outside], y[outside], other_colour, symbol, size, 0.8, edge=True, label=entry(other_name)),
    ]


def _voted_points(x: Floats, y: Floats, moment: Moment, size: float, name: str) -> list[Mark]:
    """Where votes count, rows turn from grey to blue as they come in, so that none is ever faint."""
    if moment.result.settings.method == MODEL_WISE or moment.picked is not None:
        return [Points(x, y, "inlier", size=size, edge=True)]
    share = moment.supports / max(int(moment.supports.max()), 1)
    if len(x) > MOST_SYMBOLS:  # a density has no room for two layers
        return [Points(x, y, "inlier", size=size, shade=0.5 + 0.5 * share, edge=True, label=name)]
    return [
        Points(x, y, "unjudged", size=size - 1, edge=True),
        Points(x, y, "inlier", size=size + 1, shade=share, scale=0.75 + 0.25 * share, label=name),
    ]


def _squares(x: Floats, y: Floats, fitted: Floats) -> Mark:
    with np.errstate(over="ignore"):
        return Squares(x, y, fitted, f"squares, total {show_number(float(np.sum((y - fitted) ** 2)), 3)}")


def best_name(moment: Moment) -> str:
    return "best so far" if moment.picked is None else "machine's best"


def data_marks(
    moment: Moment, projection: Projection, shown: Comparisons
) -> tuple[list[Mark], Floats, Floats]:
    """The marks, and the x and y of each row."""
    result, (x, y) = moment.result, projection.place(moment)
    size = marker_size(len(x))
    colour = {TRIALS: "trial", START: "start"}.get(moment.stage, result.settings.method)
    model = (
        projection.guides(moment, colour)
        if projection.grid is None
        else _curves(moment, projection, shown, colour)
    )
    if moment.phase != COUNT:  # the curve comes with the fit, and its band with the count
        later = {moment.band_name}
        if moment.phase == DRAW:
            later.add(model_name(moment, colour))
        model = [mark for mark in model if mark.label not in later]
    if has_several(moment) and projection.grid is None:  # each has a band of its own
        model = [mark for mark in model if not isinstance(mark, Band)]
    model = [*(shown.beside if moment.stage != TRIALS else ()), *model]
    if result.predictor.curve.periods and moment.stage != TRIALS:
        # So many turns of a bold line would hide the rows, and a thin one goes beneath them.
        model = [replace(mark, width=1, opacity=0.45) if isinstance(mark, Line) else mark for mark in model]
    above = [
        mark for mark in model if isinstance(mark, ColourBar) or (isinstance(mark, Line) and mark.width > 1)
    ]
    marks = [mark for mark in model if mark not in above]
    if shown.start and moment.stage in (REFINEMENT, RESULT) and not has_several(moment):
        start = result.start
        marks.append(Points(x[start], y[start], "start", size=size + 5, opacity=0.3, label="starting set"))
    marks += [*classed_points(x, y, moment, size), *above]
    if moment.stage == TRIALS:
        drawn, name = moment.drawn, "drawn" if moment.picked is None else "picked"
        marks.append(Points(x[drawn], y[drawn], "paper", "diamond", 15))
        marks.append(Points(x[drawn], y[drawn], "ink", "diamond", 11, edge=True, label=name))
    elif shown.squares and shown.plain is not None and projection.grid is not None:
        marks.insert(0, _squares(x, y, shown.plain(result.problem.inputs)))
    return [*marks, *forced_marks(x, y, result.problem.forced)], x, y


def forced_marks(x: Floats, y: Floats, forced: Any) -> list[Mark]:
    looks: Mapping[int, tuple[str, str]] = {
        FORCED_IN: ("square", "forced in"),
        FORCED_OUT: ("down", "forced out"),
    }
    marks: list[Mark] = []
    for mark, (symbol, name) in looks.items():
        rows: Mask = forced == mark
        if rows.any():
            marks.append(Points(x[rows], y[rows], "ink", symbol, 12, hollow=True, label=name))
    return marks


def _curves(moment: Moment, projection: Projection, shown: Comparisons, colour: str) -> list[Mark]:
    grid, x, result = projection.grid, projection.grid_x, moment.result
    assert grid is not None

    def on_grid(name: str, predict: Function) -> Floats:
        if name not in shown.curves:
            shown.curves[name] = predict(grid)
        return shown.curves[name]

    curves, band = curves_of(moment, grid, colour), moment.band_name
    marks: list[Mark] = [Band(x, y - below, y + above, own, label=band) for own, y, (below, above) in curves]
    if moment.stage == TRIALS:
        marks += _earlier_trials(moment, projection, shown.buckets)
    else:
        if shown.plain is not None:
            width = 2.6 if shown.squares else 1.6
            marks.append(Line(x, on_grid("plain", shown.plain), "plain", width, "dash", label="plain fit"))
        if shown.start and moment.stage != START and len(curves) == 1:
            start = on_grid("start", result.rounds[0].curve.predict)
            marks.append(Line(x, start, "start", 1.4, label="starting curve"))
        if shown.other is not None and moment.stage == RESULT:
            marks.append(
                Line(x, on_grid("other", shown.other[1]), shown.other[0], 1.4, label=f"{shown.other[0]} fit")
            )
    name = model_name(moment, colour) if len(curves) == 1 else ""
    marks += [Line(x, y, own, 2.6, label=name) for own, y, _ in curves]
    if shown.truth is not None:
        marks.append(Line(x, on_grid("truth", shown.truth), "truth", 1.6, "dot", label="truth"))
    return marks


def _earlier_trials(moment: Moment, projection: Projection, buckets: bool) -> list[Mark]:
    assert projection.grid is not None and projection.grid_x is not None
    votes, edges = moment.result.votes, moment.result.votes.bucket_edges
    coarse = slice(None, None, 1 if votes.trials.local or len(projection.grid) < 200 else 3)
    grid, x = np.ascontiguousarray(projection.grid[coarse]), projection.grid_x[coarse]
    marks: list[Mark] = []
    if buckets and edges is not None and len(edges) <= 60 and (grid[:, 0] == x).all():
        marks += [Rule(x=edge, style="dash", label="buckets") for edge in edges]
    for age in range(min(moment.index, FADING_TRIALS), 0, -1):
        curve = votes.trial_curve(moment.index - age, grid)
        marks.append(Line(x, curve, "muted", 1, opacity=0.5 * 0.75**age))
    if moment.best_trial is not None:
        marks.append(
            Line(x, votes.trial_curve(moment.best_trial, grid), MODEL_WISE, 1.8, label=best_name(moment))
        )
    return marks


def bare_picture(rows: Rows | None, message: str, key: Any) -> Picture:
    """The rows before any fit, or when there can be none."""
    words: Sequence[Mark] = [Text(message, colour="ink")] if message else []
    if rows is None:
        return Picture(words, key=None)
    problem = rows.problem
    x, y = problem.inputs[:, 0], problem.target
    axes = axis_for(problem.variables[0], x, bulk(x)), axis_for(problem.target_variable, y, bulk(y))
    points = Points(x, y, "unjudged", size=marker_size(len(x)), edge=True, label="not fitted")
    return Picture([points, *words], *on_sheet(rows, *axes), key=key, rows=Placed(rows.ids, x, y))


def on_sheet(rows: Rows, x: Axis, y: Axis) -> tuple[Axis, Axis]:
    """The axes to use. A drawing gets fixed ones, which never move while points are added."""
    if isinstance(rows.sample, Blank):
        problem = rows.problem
        for_x, for_y = (
            Axis(axis.label, _SHEET, whole=(values.min(initial=_SHEET[0]), values.max(initial=_SHEET[1])))
            for axis, values in ((x, problem.inputs[:, 0]), (y, problem.target))
        )
        return for_x, for_y
    return x, y
