"""The ways to lay the rows out in the large plot."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ransac_explorer.core.arrays import Floats, Mask
from ransac_explorer.core.problem import Problem, Variable
from ransac_explorer.gui.fit.replay import RESULT, Moment
from ransac_explorer.gui.plots.axes import USUAL_ROOM, ZERO_MARGIN, Axis, framing
from ransac_explorer.gui.plots.canvas import Mark
from ransac_explorer.gui.plots.marks import Band, Line, Rule
from ransac_explorer.gui.plots.points import MOST_SYMBOLS
from ransac_explorer.gui.plots.solid import Box
from ransac_explorer.result import Result

CURVE, PREDICTED, RESIDUALS, ORDER = "curve", "predicted", "residuals", "order"
QUANTILES, MAP, SURFACE, SPACE = "q-q", "outlier-map", "surface", "3-d"
LOG_CURVE, LOG_Y, LOG_LOG = "log-curve", "log-y", "log-log"
CURVES = CURVE, LOG_CURVE, LOG_Y, LOG_LOG
_ZERO_GAP = 0.8  # decades between the place of 0 and the least value above it
_RESIDUAL_ROOM = 8.0  # a wider frame than usual, since residuals have no curve that it would flatten
_CYCLE_GRID = 20_000
_SAME_SCALE = 0.05
_SLICE = "slice-"
_GRID, _FINE_GRID, _SAMPLE = 400, 2000, 4000


def kinds(problem: Problem) -> dict[str, tuple[str, str]]:
    """Those that suit these inputs, each with a short name and a title; the first is the default."""
    variables = problem.variables
    general = {
        PREDICTED: ("Predicted", "Observed against predicted"),
        RESIDUALS: ("Residuals", "Residuals against the fit"),
        ORDER: ("By row", "Residuals by row"),
        QUANTILES: ("Q-Q plot", "Q-Q plot of the residuals"),
        MAP: ("Outlier map", "Outlier map"),
    }
    if len(variables) == 1:
        return curve_kinds(variables[0], problem.target_variable) | general
    surfaces = {SPACE: ("3-D", "Data and fitted surface"), SURFACE: ("Surface", "Fitted surface")}
    surface = surfaces if len(variables) == 2 else {}
    names = enumerate(variable.name[:40] for variable in variables)
    return (
        general | surface | {f"{_SLICE}{k}": (f"Slice: {name}", f"Slice along {name}") for k, name in names}
    )


def curve_kinds(across: Variable, up: Variable) -> dict[str, tuple[str, str]]:
    """The data with its fit, on each choice of log axes that the two variables allow."""
    x, y = (item.kind == "number" and not item.log for item in (across, up))
    names = {CURVE: "Curve"}
    if x:
        names[LOG_CURVE] = "Log x"
    if y:
        names[LOG_Y] = "Log y"
    if x and y:
        names[LOG_LOG] = "Log x and y"
    return {kind: (name, "Data and fit") for kind, name in names.items()}


def moves_target(kind: str) -> bool:
    """Whether moving a point up raises its target by as much."""
    return kind not in (QUANTILES, MAP, SURFACE, SPACE)


@dataclass(frozen=True, eq=False)
class Projection:
    """`place` gives each row's x and y at a moment. The axes suit the result, and stay for every moment.

    Any model can be drawn as a curve of `grid_x` against its predictions at `grid`. Where there is no grid,
    `guides` gives the marks that stand for the moment's model, in a colour.

    With a `box`, all are placed in space. Where rows are points, `plane` has the values of the one at
    (0, 0), and their change for a unit of x and of y.
    """

    x: Axis
    y: Axis
    place: Callable[[Moment], tuple[Floats, Floats]]
    guides: Callable[[Moment, str], list[Mark]] = lambda moment, colour: []
    grid: Floats | None = None
    grid_x: Floats | None = None
    note: str = ""
    equal: bool = False
    box: Box | None = None
    plane: Floats | None = None


def axis_for(variable: Variable, values: Floats, core: Mask, room: float = USUAL_ROOM) -> Axis:
    axis = Axis.of(replace(variable, log=False), *framing(values, values[core], room))
    return replace(axis, kind="log") if variable.log else axis


def residual_axis(label: str, residuals: Floats, inliers: Mask) -> Axis:
    """It always shows 0."""
    return Axis(label, framing(residuals, np.r_[residuals[inliers], 0], _RESIDUAL_ROOM)[0])


def bulk(values: Floats) -> Mask:
    """With no verdict to go by, the values that are not wildly far from the middle half."""
    if len(values) < 8:
        return np.ones(len(values), bool)
    low, high = np.quantile(_sample(values), [0.25, 0.75], method="nearest")
    with np.errstate(over="ignore", invalid="ignore"):
        return (values >= low - 5 * (high - low)) & (values <= high + 5 * (high - low)) | (low == high)


def project(result: Result, kind: str) -> Projection:
    if kind in CURVES:
        return on_log_axes(_slice(result, 0), kind, result.problem.inputs[:, 0], result.problem.target)
    if kind.startswith(_SLICE):
        return _slice(result, int(kind.removeprefix(_SLICE)))
    makers = {
        PREDICTED: _predicted,
        QUANTILES: _quantiles,
        MAP: _outlier_map,
    }
    return makers[kind](result) if kind in makers else _residuals(result, by_row=kind == ORDER)


def _sample(values: Floats) -> Floats:
    return values[:: max(1, len(values) // _SAMPLE)]


def _named(problem: Problem, role: str) -> Variable:
    return replace(problem.target_variable, name=f"{role} {problem.target_variable.name}")


def _residual(moment: Moment) -> Floats:
    with np.errstate(over="ignore"):
        return moment.result.problem.target - moment.fitted


def _typical_band(moment: Moment) -> Floats:
    return np.median(moment.band(_sample(moment.result.problem.inputs)), axis=1)


def places_along(variable: Variable, values: Floats, axis: Axis, count: int) -> Floats:
    """Places for a curve: many within the frame, and a few out to the farthest rows."""
    if variable.kind == "category":
        return (np.arange(len(variable.levels))[:, None] + [-0.35, 0.35]).ravel()
    low, high = np.clip([values.min(), values.max()], *(axis.whole or axis.limits))
    inner = np.linspace(max(low, axis.limits[0]), min(high, axis.limits[1]), count)
    return np.unique(np.r_[np.linspace(low, inner[0], 20), inner, np.linspace(inner[-1], high, 20)])


def _slice(result: Result, column: int) -> Projection:
    """With several inputs the others are held at their middle, and each row keeps its place in the band."""
    problem, inliers = result.problem, result.inlier_mask
    variable, x, y = problem.variables[column], problem.inputs[:, column], problem.target
    good = _sample(problem.inputs[inliers] if inliers.any() else problem.inputs)
    held = np.quantile(good, 0.5, axis=0, method="nearest")

    def inputs_at(values: Floats) -> Floats:
        inputs = np.tile(held, (len(values), 1))
        inputs[:, column] = values.round() if variable.kind == "category" else values
        return inputs

    x_axis = axis_for(variable, x, inliers)
    grid_x = places_along(variable, x, x_axis, _GRID if result.family.smooth else _FINE_GRID)
    if (
        result.predictor.curve.periods
        and _FINE_GRID / 2 < len(x) <= _CYCLE_GRID
        and variable.kind != "category"
    ):
        grid_x = np.unique(x)  # an even grid would beat against a quick cycle
    rescaled = False
    if problem.n_inputs > 1:
        at = grid_x.round() if variable.kind == "category" else grid_x
        y, nearest = result.verdict.residuals.copy(), result.verdict.nearest
        if result.is_one_curve and problem.errors is None and not result.settings.paper_mode:
            stretch = _stretch_to_slice(result, x, at, inputs_at(grid_x))
            y, rescaled = y * stretch, bool((abs(stretch - 1) > _SAME_SCALE).mean() > 0.5)
        for label, item in enumerate(result.structures):
            own = slice(None) if nearest is None else nearest == label
            y[own] += np.interp(x[own], at, item.predict(inputs_at(grid_x)))
    kept = "their place in the band" if rescaled else "their residuals"
    note = f"other inputs at their medians; rows keep {kept}" if problem.n_inputs > 1 else ""
    y_axis, places = axis_for(problem.target_variable, y, inliers), (np.ascontiguousarray(x), y)
    return Projection(x_axis, y_axis, lambda _: places, grid=inputs_at(grid_x), grid_x=grid_x, note=note)


def _stretch_to_slice(result: Result, x: Floats, grid_x: Floats, grid: Floats) -> Floats:
    """The factor on each residual that keeps its row's place in the band, when drawn beside the slice.

    It is the slice's band over the row's own, on the row's side. The two differ where the noise does.
    """
    if len(x) > MOST_SYMBOLS:  # a band for each row would be slow, so their noise stands for it
        return np.interp(x, grid_x, result.predictor.noise(grid)) / result.verdict.noise
    drawn = np.array([np.interp(x, grid_x, side) for side in result.predictor.band(grid)])
    below, above = drawn / result.predictor.band(result.problem.inputs)
    return np.nan_to_num(np.where(result.verdict.residuals < 0, below, above), nan=1.0, posinf=1.0)


def on_log_axes(plain: Projection, kind: str, x: Floats, y: Floats) -> Projection:
    """Only the axes change, and not the fit, so a value of 0 is kept. It is drawn at the edge."""
    across = _along_log_x(plain, x, y) if kind in (LOG_CURVE, LOG_LOG) else plain
    return _along_log_y(across, y) if kind in (LOG_Y, LOG_LOG) else across


def _along_log_y(plain: Projection, y: Floats) -> Projection:
    if not len(levels := np.log10(y[y > 0])):
        return replace(plain, note="a log axis cannot show these values of y")
    axis = Axis(plain.y.label, framing(levels, levels)[0], "log", plain_marks=True)
    lost = "a y of 0 or less is an arrow on the lower edge" if len(levels) < len(y) else ""
    return replace(plain, y=axis, note=plain.note or lost)


def _along_log_x(plain: Projection, x: Floats, y: Floats) -> Projection:
    if x.min() < 0 or x.max() == 0:
        return replace(plain, note="a log axis cannot show these values of x")
    low, high = np.log10([x[x > 0].min(), x.max()])
    zero = float(low - _ZERO_GAP) if x.min() == 0 else None
    grid_x = np.linspace(low if zero is None else zero + 2 * ZERO_MARGIN, high, _FINE_GRID // 2)
    grid, places = 10.0**grid_x, np.log10(x, out=np.full(len(x), zero or 0.0), where=x > 0)
    if zero is not None:  # a short level stretch, apart from the rest of the curve
        grid_x = np.r_[zero - ZERO_MARGIN / 2, zero + ZERO_MARGIN / 2, np.nan, grid_x]
        grid = np.r_[0, 0, 0, grid]
    axis = Axis(plain.x.label, framing(places, places)[0], "log", zero=zero)
    return Projection(axis, plain.y, lambda _: (places, y), grid=grid[:, None], grid_x=grid_x)


def _band_by_fit(moment: Moment, limits: tuple[float, float]) -> tuple[Floats, Floats]:
    """The usual reach of the band, below and above, at each level of the fit."""
    if moment.stage != RESULT:
        return np.array(limits), np.full((2, 2), moment.threshold)
    fitted, widths = _sample(moment.fitted), moment.band(_sample(moment.result.problem.inputs))
    groups = np.array_split(np.argsort(fitted), min(24, max(len(fitted) // 12, 1)))
    levels = np.linspace(*limits, 60)
    middles, *usual = ([np.median(values[group]) for group in groups] for values in (fitted, *widths))
    return levels, np.array([np.interp(levels, middles, side) for side in usual])


def _predicted(result: Result) -> Projection:
    problem, inliers = result.problem, result.inlier_mask
    x_axis = axis_for(_named(problem, "predicted"), result.fitted, inliers)

    def guides(moment: Moment, colour: str) -> list[Mark]:
        x, width = _band_by_fit(moment, x_axis.limits)
        return [
            Band(x, x - width[0], x + width[1], colour, label=moment.band_name),
            Line(x, x, colour, label="a perfect fit"),
        ]

    y_axis = axis_for(_named(problem, "observed"), problem.target, inliers)
    return Projection(x_axis, y_axis, lambda moment: (moment.fitted, problem.target), guides)


def _residuals(result: Result, by_row: bool) -> Projection:
    problem, inliers = result.problem, result.inlier_mask
    order = np.arange(1.0, problem.n_rows + 1)
    x_axis = axis_for(_named(problem, "fitted"), result.fitted, inliers)
    if by_row:
        x_axis = Axis("rows in order", framing(order, order)[0], "count")

    def guides(moment: Moment, colour: str) -> list[Mark]:
        if by_row:
            x, width = np.array(x_axis.limits), np.tile(_typical_band(moment)[:, None], 2)
        else:
            x, width = _band_by_fit(moment, x_axis.limits)
        return [
            Band(x, -width[0], width[1], colour, label=moment.band_name),
            Rule(y=0, colour=colour, width=2, label="the fit"),
        ]

    residual = replace(_named(problem, "residual of"), kind="number")
    residuals = result.verdict.residuals
    y_axis = Axis.of(residual, *framing(residuals, residuals[inliers], _RESIDUAL_ROOM))
    return Projection(x_axis, y_axis, lambda m: (order if by_row else m.fitted, _residual(m)), guides)


def _standardised(moment: Moment) -> Floats:
    with np.errstate(all="ignore"):
        return _residual(moment) / moment.result.verdict.noise


def _deviations_axis(result: Result) -> Axis:
    with np.errstate(all="ignore"):
        deviations = result.verdict.residuals / result.verdict.noise
    return Axis.of(
        Variable("residual ÷ σ"),
        *framing(deviations, np.r_[deviations[result.inlier_mask], -3, 3], _RESIDUAL_ROOM),
    )


def _quantiles(result: Result) -> Projection:
    def place(moment: Moment) -> tuple[Floats, Floats]:
        from scipy.special import ndtri

        deviations = _standardised(moment)
        good = np.sort(deviations[result.inlier_mask] if result.inlier_mask.any() else deviations)
        order = np.argsort(deviations)  # searching for sorted values is many times quicker
        ranks = np.empty(len(order))
        ranks[order] = np.searchsorted(good, deviations[order])
        return ndtri((np.minimum(ranks, len(good) - 1) + 0.5) / len(good)), deviations

    reach = np.sqrt(2 * np.log(result.problem.n_rows + 2))
    return Projection(
        Axis("normal quantile among the inliers", (-reach, reach)),
        _deviations_axis(result),
        place,
        lambda moment, colour: [Line([-9, 9], [-9, 9], colour, label="Gaussian noise of size σ")],
    )


def _outlier_map(result: Result) -> Projection:
    distance = result.verdict.distance
    x_axis = Axis.of(
        Variable("robust distance among the inputs"), *framing(distance, distance[bulk(distance)])
    )

    def guides(moment: Moment, colour: str) -> list[Mark]:
        width = _typical_band(moment) / np.median(_sample(result.verdict.noise))
        return [
            Band(np.array(x_axis.whole), -width[0], width[1], colour, label=moment.band_name),
            Rule(y=0, colour=colour),
        ]

    note = "up or down: off the fit; to the right: unusual inputs"
    return Projection(
        x_axis, _deviations_axis(result), lambda m: (distance, _standardised(m)), guides, note=note
    )
