"""A series taken apart: its trend, cycles and residuals on one time axis, and its rows folded on a period."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ransac_explorer.core.arrays import Floats
from ransac_explorer.core.periods import period_in_words
from ransac_explorer.export.stretches import Stretch, stretches
from ransac_explorer.gui.fit.data_picture import marker_size
from ransac_explorer.gui.fit.projections import axis_for
from ransac_explorer.gui.plots.axes import Axis
from ransac_explorer.gui.plots.marks import Line, Rule
from ransac_explorer.gui.plots.picture import Picture, Placed
from ransac_explorer.gui.plots.points import Points
from ransac_explorer.result import Result
from ransac_explorer.state.state import Rows

_LINE_POINTS, _BOLD_TURNS = 4000, 30
_ROOM = 6.0  # times the inliers' range, that a faulty stretch may widen a plot to


@dataclass(frozen=True, eq=False)
class SeriesScene:
    """`stack` has the trend, the cycles and the residuals; `folds` a picture for each period, by its name."""

    stack: tuple[Picture, Picture, Picture]
    folds: dict[str, Picture]
    faults: list[Stretch]
    rows: Rows
    time: int


def time_column(result: Result) -> int | None:
    """The input that the result treats as time, if there is one."""
    data = result.votes.trials.data
    clock = data.any_clock if result.predictor.curve.periods else data.clock
    return None if clock is None else int(data.straight.sources[clock.feature])


def series_scene(result: Result, rows: Rows, key: Any) -> SeriesScene | None:
    if (column := time_column(result)) is None:
        return None
    problem, curve, good = result.problem, result.predictor.curve, result.inlier_mask
    times, residuals = np.ascontiguousarray(problem.inputs[:, column]), result.verdict.residuals
    parts, scale = curve.model.parts(curve.encoding.features(problem.inputs)), curve.target.scale
    trend, cycles = curve.target.unscaled(parts.trend), [cycle * scale for cycle in parts.cycles]
    time, target, colour = problem.variables[column], problem.target_variable, result.settings.method
    change, across = replace(target, kind="number"), axis_for(time, times, np.ones(len(times), bool))

    def picture(title: str, x: Floats, axis: Axis, part: Floats, named: Any, lined: bool = True) -> Picture:
        """Each row lies its residual away from the part, and over the line, so that the fit hides none."""
        y, size = part + residuals, min(marker_size(len(x)), 4)
        drawn = x.argsort(kind="stable")[:: len(x) // _LINE_POINTS + 1]
        turns = np.count_nonzero(np.diff(np.sign(np.diff(part[drawn])))) / 2
        width, opacity = (1.6, 1.0) if turns <= _BOLD_TURNS else (1, 0.35)  # so many would hide the rows
        marks = [
            Line(x[drawn], part[drawn], colour, width, opacity=opacity)
            if lined
            else Rule(y=0, colour=colour),
            Points(x[good], y[good], "inlier", size=size - 0.5, opacity=0.75),
            Points(x[~good], y[~good], "outlier", "cross", size + 1, 0.8, edge=True),
        ]
        up = axis_for(named, y, good, _ROOM)
        return Picture(
            marks, axis, up, title, key=(key, title, problem.variables), rows=Placed(rows.ids, x, y)
        )

    names = [period_in_words(period, time) for period in curve.periods]
    nothing = np.zeros(len(times))
    above = replace(across, label="")  # the lowest plot names the time for all
    stack = (
        picture("Trend", times, above, trend, target),
        picture(f"Cycles: {', '.join(names) or 'none'}", times, above, sum(cycles, nothing), change),
        picture("Residual", times, across, nothing, change, lined=False),
    )
    folds = {}
    for name, period in zip(names, curve.periods, strict=True):
        # A week's picture has its days in it.
        turns = [period / other for other in curve.periods]
        within = [
            cycle for cycle, count in zip(cycles, turns, strict=True) if abs(count - round(count)) < 1e-6
        ]
        unit, words = _phase_unit(period) if time.kind == "date" else (1.0, time.label)
        axis = Axis(f"{words} into the cycle", (-0.02 * period / unit, 1.02 * period / unit))
        folds[name] = picture(f"Folded: {name}", times % period / unit, axis, sum(within, nothing), change)
    return SeriesScene(stack, folds, stretches(result.outcome, times), rows, column)


def _phase_unit(period: float) -> tuple[float, str]:
    units = ((86_400.0, "days"), (3600.0, "hours"), (60.0, "minutes"))
    return next((unit for unit in units if period > 2 * unit[0]), (1.0, "seconds"))
