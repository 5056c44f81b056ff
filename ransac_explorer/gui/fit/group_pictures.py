"""The large plot for a fit with groups: each group's rows and curve in a colour of its own."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints, Mask
from ransac_explorer.core.problem import Variable
from ransac_explorer.groups.result import Group, GroupedResult
from ransac_explorer.groups.splitting import rows_by_level
from ransac_explorer.gui.fit.data_picture import forced_marks, marker_size
from ransac_explorer.gui.fit.projections import (
    CURVES,
    LOG_CURVE,
    LOG_LOG,
    PREDICTED,
    RESIDUALS,
    Projection,
    axis_for,
    curve_kinds,
    on_log_axes,
    places_along,
    residual_axis,
)
from ransac_explorer.gui.fit.results_picture import replicate_means
from ransac_explorer.gui.plots.canvas import Mark
from ransac_explorer.gui.plots.error_bars import ErrorBars
from ransac_explorer.gui.plots.marks import Band, Line, Rule, joined
from ransac_explorer.gui.plots.picture import Picture, Placed
from ransac_explorer.gui.plots.points import FILLED_SYMBOLS, MOST_SYMBOLS, Points
from ransac_explorer.gui.theme import series

_MOST_NAMED, _MOST_BANDS, _MOST_CURVES = 12, 4, 60
_CURVE_POINTS, _FEWEST_POINTS, _MOST_POINTS = 12_000, 150, 2000  # over all the curves, and on each
_NOWHERE = np.full(1, np.nan)
_FADED = 0.22


def group_colour(place: int) -> str:
    return series(place)


def group_kinds(result: GroupedResult) -> dict[str, tuple[str, str]]:
    variables, problem = result.fits[0][1].predictor.variables, result.problem
    curves = curve_kinds(variables[0], problem.target_variable) if len(variables) == 1 else {}
    return curves | {
        PREDICTED: ("Predicted", "Observed against predicted"),
        RESIDUALS: ("Residuals", "Residuals against the fit"),
    }


@dataclass(frozen=True, eq=False)
class Trace:
    """One group's curve where it is drawn: at `x`, for these `inputs`."""

    group: Group
    x: Floats
    inputs: Floats
    y: Floats


class GroupLayout:
    """Where the rows and the curves of a result lie in one kind of plot."""

    def __init__(self, result: GroupedResult, ids: Ints, kind: str) -> None:
        self.result, self.kind, self.ids = result, kind, ids
        problem, inliers, target = result.problem, result.inlier_mask, result.problem.target_variable
        self.members = np.empty(problem.n_rows, np.intp)
        for place, group in enumerate(result.groups):
            self.members[group.rows] = place
        if kind in CURVES:
            column = int(problem.group == 0)
            self._variable = problem.variables[column]
            self._values = np.ascontiguousarray(problem.inputs[:, column])
            x, y, across = self._values, problem.target, self._variable
        else:
            x, across = result.fitted, _renamed(target, "predicted")
            y = problem.target if kind == PREDICTED else result.verdict.residuals
        up = (
            axis_for(target, y, inliers)
            if kind != RESIDUALS
            else residual_axis(f"residual of {target.name}", y, inliers)
        )
        shown = Projection(axis_for(across, x, inliers), up, lambda _: (x, y))
        self.projection = on_log_axes(shown, kind, x, y) if kind in CURVES else shown
        self.x, self.y = self.projection.place(None)  # type: ignore[arg-type]

    def traces(self, groups: Sequence[Group]) -> list[Trace]:
        """Each curve keeps to its own group's stretch of the input."""
        if self.kind not in CURVES:
            return []
        count = min(max(_CURVE_POINTS // max(len(groups), 1), _FEWEST_POINTS), _MOST_POINTS)
        traces = []
        for group in groups:
            if group.fit is not None:
                x, inputs = self._grid(self._values[group.rows], count)
                traces.append(Trace(group, x, inputs[:, None], group.fit.predictor.predict(inputs[:, None])))
        return traces

    def _grid(self, values: Floats, count: int) -> tuple[Floats, Floats]:
        grid, x = self.projection.grid, self.projection.grid_x
        if self.kind in (LOG_CURVE, LOG_LOG) and grid is not None and x is not None:
            inputs, step = grid[:, 0], max(len(grid) // count, 1)
            within = np.flatnonzero(
                (inputs >= values.min() * (1 - 1e-9)) & (inputs <= values.max() * (1 + 1e-9))
            )
            kept = within[
                (inputs[within] == 0)
                | (within % step == 0)
                | np.isin(within, within[[0, -1]] if len(within) else [])
            ]
            return x[kept], inputs[kept]
        x = places_along(self._variable, values, self.projection.x, count)
        return x, x.round() if self._variable.kind == "category" else x

    def guides(self) -> list[Mark]:
        """The reference line of a plot that shows no curve."""
        if self.kind == PREDICTED:
            ends = np.array(self.projection.x.limits)
            return [Line(ends, ends, "muted", 1.2, label="a perfect fit")]
        return [Rule(y=0)] if self.kind == RESIDUALS else []

    def points(
        self,
        x: Floats,
        y: Floats,
        shown: Mask,
        size: float,
        opacity: float = 1.0,
        means: bool = False,
        named: bool = False,
    ) -> list[Mark]:
        """Groups that look alike share their marks, so that thousands cost no more than a few."""
        outcome, groups = self.result.outcome, self.result.groups
        few, marks = len(groups) <= _MOST_NAMED, list[Mark]()
        looks = self.members % (len(groups) if few else 10)
        for look in np.unique(looks[shown]).tolist():
            own, colour = shown & (looks == look), group_colour(look)
            good, bad = np.flatnonzero(own & outcome.accepted), own & outcome.flagged
            across, up = x[good], y[good]
            if means and len(good):
                parts = [
                    replicate_means(across[rows], up[rows])
                    for _, rows in rows_by_level(self.members[good].astype(float))
                ]
                across, up, deviations = map(np.concatenate, zip(*parts, strict=True))
                if len(across) <= MOST_SYMBOLS:
                    bar_colour = colour if opacity == 1 else "border"
                    marks.append(ErrorBars(across, up, deviations, colour=bar_colour, label=""))
            name = self.name(groups[look]) if named else ""
            # There are only ten colours, so the symbol too tells named groups apart.
            symbol = FILLED_SYMBOLS[look % len(FILLED_SYMBOLS)] if few else "dot"
            marks.append(Points(across, up, colour, symbol, size, opacity, edge=True, label=name))
            marks.append(Points(x[bad], y[bad], colour, "cross", size + 3, opacity, edge=True, label=name))
        unjudged = shown & ~outcome.accepted & ~outcome.flagged
        if unjudged.any():
            marks.append(
                Points(
                    x[unjudged],
                    y[unjudged],
                    "unjudged",
                    size=size,
                    opacity=opacity,
                    hollow=True,
                    label="no fit" if named else "",
                )
            )
        return marks

    def legend(self, means: bool, names: bool = False) -> list[Mark]:
        """Marks that only add legend entries: the groups in order, and the kinds of mark that all use."""
        entries: list[Mark] = [
            Points(_NOWHERE, _NOWHERE, label=self.name(group))
            for group in self.result.groups[:_MOST_NAMED]
            if names
        ]
        if means:
            entries.append(ErrorBars(_NOWHERE, _NOWHERE, _NOWHERE, label="mean ± SD"))
        if self.result.outcome.flagged.any():
            entries.append(Points(_NOWHERE, _NOWHERE, "ink", "cross", 8, label="outlier"))
        return entries

    def name(self, group: Group) -> str:
        """Its entry in the legend, and its layer in a figure. Too many would crowd out the plot."""
        return group.name[:40] if len(self.result.groups) <= _MOST_NAMED else ""


def together(layout: GroupLayout, focus: Group | None, means: bool) -> Picture:
    """With a `focus`, the other groups fade."""
    result, x, y, groups = layout.result, layout.x, layout.y, layout.result.groups
    front = np.ones(len(x), bool) if focus is None else layout.members == groups.index(focus)
    size, errors = marker_size(len(x)), result.problem.errors
    drawn = list(dict.fromkeys([*groups[:_MOST_CURVES], *([focus] if focus else [])]))
    bands, behind, curves = list[Mark](), list[Mark](), list[Mark]()
    for trace in layout.traces(drawn):
        colour = group_colour(groups.index(trace.group))
        cyclic = trace.group.fit and trace.group.fit.predictor.curve.periods
        if focus not in (None, trace.group):
            behind.append(Line(trace.x, trace.y, colour, 1, opacity=_FADED, label=layout.name(trace.group)))
            continue
        thin = cyclic or (focus is None and len(groups) > _MOST_NAMED)
        curves.append(
            Line(
                trace.x,
                trace.y,
                colour,
                1 if thin else 2.2 if focus or len(groups) <= _MOST_BANDS else 1.4,
                label=layout.name(trace.group),
            )
        )
        if focus or len(groups) <= _MOST_BANDS:
            bands += confidence_band(trace, colour, "95% confidence")
            if focus is not None and errors is None:
                bands += _limits(trace)
    if errors is not None and layout.kind != RESIDUALS and not means and front.sum() <= MOST_SYMBOLS:
        bands.append(ErrorBars(x[front], y[front], errors[front]))
    means = means and layout.kind in CURVES
    marks = [
        *layout.points(x, y, ~front, size, _FADED, means, named=True),
        *behind,
        *bands,
        *layout.guides(),
        *layout.points(
            x,
            y,
            front,
            size if focus is None else max(size, marker_size(len(focus.rows)) - 2),
            means=means,
            named=True,
        ),
        *curves,
        *layout.legend(means, names=True),
        *forced_marks(x, y, result.problem.forced),
    ]
    note = ""
    if focus is not None:
        note = f"{result.predictor.group_variable.name} = {focus.name}"
    elif curves and len(groups) > _MOST_CURVES:
        note = f"curves for the first {_MOST_CURVES} of {len(groups):,} groups"
    return Picture(
        marks,
        layout.projection.x,
        layout.projection.y,
        note=note or layout.projection.note,
        rows=Placed(layout.ids, x, y),
    )


def residuals_together(layout: GroupLayout, focus: Group | None) -> Picture:
    result, x, y = layout.result, layout.x, layout.result.verdict.residuals
    front = np.ones(len(x), bool) if focus is None else layout.members == result.groups.index(focus)
    size = marker_size(len(x)) - 2
    marks = [Rule(y=0), *layout.points(x, y, ~front, size, _FADED), *layout.points(x, y, front, size)]
    return Picture(
        marks,
        layout.projection.x,
        residual_axis("residual", y, result.inlier_mask),
        rows=Placed(layout.ids, x, y),
    )


def confidence_band(trace: Trace, colour: str, label: str = "") -> list[Mark]:
    from ransac_explorer.mixture import reading_off  # loads numba

    assert trace.group.fit is not None
    with suppress(ValueError):  # not every model knows its own uncertainty
        low, high = reading_off.interval(trace.group.fit.predictor, trace.inputs, 0.95, "confidence")
        return [Band(trace.x, low, high, colour, 0.17, label)]
    return []


def _limits(trace: Trace) -> list[Mark]:
    assert trace.group.fit is not None
    predictor, sides = trace.group.fit.predictor, np.array([-1, 1])
    edges = (trace.y + sides[:, None] * predictor.band(trace.inputs))[sides * predictor.side >= 0]
    return [
        Line(joined([trace.x] * len(edges)), joined(edges), "muted", 1, "dot", label="flagged beyond here")
    ]


def _renamed(variable: Variable, role: str) -> Variable:
    return replace(variable, name=f"{role} {variable.name}")
