"""Small multiples: a panel for each group, all on the same axes, drawn as tiles of one plot."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ransac_explorer.core.arrays import Floats
from ransac_explorer.core.problem import Variable
from ransac_explorer.groups.result import Group
from ransac_explorer.gui.fit.data_picture import marker_size
from ransac_explorer.gui.fit.group_pictures import GroupLayout, confidence_band, group_colour
from ransac_explorer.gui.plots.axes import Axis, round_up, show_number, show_value
from ransac_explorer.gui.plots.canvas import Mark
from ransac_explorer.gui.plots.error_bars import ErrorBars
from ransac_explorer.gui.plots.marks import Band, Line, Rule, Text
from ransac_explorer.gui.plots.picture import Picture, Placed
from ransac_explorer.gui.plots.points import Points
from ransac_explorer.gui.texts import shortened

PAGE = 20
_ACROSS, _UP = (0.03, 0.97), (0.02, 0.84)  # of a tile, whose top holds the name
_NAME_LETTERS = 90  # across the whole plot


@dataclass(frozen=True)
class _Side:
    """The map from an axis into the stretch `span` of each tile."""

    axis: Axis
    span: tuple[float, float]

    @np.errstate(all="ignore")
    def shares(self, values: Any) -> Floats:
        low, high = self.axis.limits
        return (
            (np.log10(np.maximum(values, 0.0)) if self.axis.plain_marks else np.asarray(values)) - low
        ) / (high - low)

    def at(self, values: Any, tile: int, clipped: bool = True) -> Floats:
        """Where values lie in a tile. One beyond the frame is on its edge if `clipped`, or else NaN."""
        shares = self.shares(values)
        shares = shares.clip(0, 1) if clipped else np.where((shares < 0) | (shares > 1), np.nan, shares)
        return tile + self.span[0] + shares * (self.span[1] - self.span[0])

    def tiled(self, count: int, margin: float) -> Axis:
        plain, ticks = replace(self, axis=replace(self.axis, plain_marks=False)), _ticks(self.axis, margin)
        places = [(float(plain.at(value, tile)), text) for tile in range(count) for value, text in ticks]
        return Axis(self.axis.label, (0, count), ticks=tuple(places))


def panels(layout: GroupLayout, order: Sequence[Group], focus: Group | None, means: bool) -> Picture:
    """The page of `order` that holds the `focus`."""
    first = order.index(focus) // PAGE * PAGE if focus else 0
    page = order[first : first + PAGE]
    places = {group: place for place, group in enumerate(layout.result.groups)}
    n_columns = math.ceil(math.sqrt(min(len(order), PAGE)))
    n_lines = math.ceil(min(len(order), PAGE) / n_columns)
    across, up = _Side(layout.projection.x, _ACROSS), _Side(layout.projection.y, _UP)
    traces = {trace.group: trace for trace in layout.traces(page)}
    marks: list[Mark] = []
    placed = []
    for number, group in enumerate(page):
        tile, colour = (number % n_columns, n_lines - 1 - number // n_columns), group_colour(places[group])
        own: list[Any] = layout.guides()
        if trace := traces.get(group):
            own += [*confidence_band(trace, colour), Line(trace.x, trace.y, colour, 1.5)]
        size = marker_size(len(group.rows)) - 1 - n_columns / 2 * (len(group.rows) <= 100)
        own += layout.points(
            layout.x, layout.y, layout.members == places[group], size, means=means and trace is not None
        )
        marks += [
            _frame(tile, group is focus),
            *(part for mark in own for part in _in_tile(mark, across, up, *tile)),
        ]
        name = shortened(group.name, _NAME_LETTERS // n_columns)
        marks.append(Text(name, tile[0] + 0.5, tile[1] + (1 + _UP[1]) / 2 - 0.01, "ink", 0.9))
        placed.append(
            (
                layout.ids[group.rows],
                across.at(layout.x[group.rows], tile[0]),
                up.at(layout.y[group.rows], tile[1]),
            )
        )
    note = f"{first + 1:,} to {first + len(page):,} of {len(order):,}; the table leads to the others"
    rows = Placed(*map(np.concatenate, zip(*placed, strict=True)))
    return Picture(
        [*marks, *layout.legend(means)],
        across.tiled(n_columns, margin=0.02 * n_columns),
        up.tiled(n_lines, margin=0.04),
        note=note if len(order) > PAGE else "",
        rows=rows,
    )


def _frame(tile: tuple[int, int], chosen: bool) -> Line:
    x, y = (np.add(span, place) for span, place in zip((_ACROSS, _UP), tile, strict=True))
    return Line(
        x[[0, 1, 1, 0, 0]], y[[0, 0, 1, 1, 0]], "selection" if chosen else "faint", 2 if chosen else 1
    )


def _in_tile(mark: Any, across: _Side, up: _Side, column: int, line: int) -> list[Mark]:
    if isinstance(mark, Rule):
        mark = Line(np.array(across.axis.limits), np.full(2, mark.y), mark.colour, 1)
    x = across.at(mark.x, column, not isinstance(mark, Line | Band))
    if isinstance(mark, Band):
        return [replace(mark, x=x, low=up.at(mark.low, line), high=up.at(mark.high, line))]
    if isinstance(mark, Line):
        # Two ends would leave nothing of a straight line that runs out of its frame.
        steps = np.linspace(0, len(mark.x) - 1, 100) if len(mark.x) == 2 else np.arange(len(mark.x))
        x, y = (
            np.interp(steps, np.arange(len(values)), values) if len(values) == 2 else values
            for values in (mark.x, mark.y)
        )
        return [replace(mark, x=across.at(x, column, False), y=up.at(y, line, False), label="")]
    y = up.at(mark.y, line)
    if isinstance(mark, ErrorBars):
        low, high = (up.at(mark.y + way * mark.errors, line) for way in (-1, 1))
        return [replace(mark, x=x, y=y, errors=y - low, above=high - y)]
    sideways, upright = across.shares(mark.x), up.shares(mark.y)
    beyond = {"up": upright > 1, "down": upright < 0, "left": sideways < 0, "right": sideways > 1}
    inside = ~np.any(list(beyond.values()), axis=0)
    arrows = [Points(x[rows], y[rows], mark.colour, way, 6) for way, rows in beyond.items() if rows.any()]
    return [replace(mark, x=x[inside], y=y[inside], edge=False), *arrows]


def _ticks(axis: Axis, margin: float) -> list[tuple[float, str]]:
    """Two to four for a tile. The share `margin` at each end keeps them clear of its neighbours'."""
    margin *= axis.limits[1] - axis.limits[0]
    low, high = axis.limits[0] + margin, axis.limits[1] - margin
    if axis.kind in ("date", "category"):
        middle = (low + high) / 2 if axis.kind == "date" else (low + high) // 2
        return [(middle, show_value(Variable("", axis.kind, axis.levels), middle)[:10])]  # type: ignore[arg-type]
    step, low = round_up((high - low) / 3), low if axis.zero is None else axis.zero + 0.5
    if math.floor(high / step) <= math.ceil(low / step):
        step = round_up(0.39 * step)  # the round step below
    step = max(round(step), 1) if axis.kind == "log" and high - low > 1.5 else step
    values = [step * count for count in range(math.ceil(low / step), math.floor(high / step) + 1)]
    if axis.kind == "log":
        return [(value, show_number(10.0 ** min(value, 300), 2)) for value in values]
    return [(value, show_number(value, 6)) for value in values]
