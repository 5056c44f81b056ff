"""A study's charts as pictures for a plot. Nothing here touches a widget, so any thread may call it."""

from dataclasses import dataclass, field, replace

import numpy as np
from PySide6.QtCore import QLineF, QPointF

from ransac_explorer.core.arrays import Floats
from ransac_explorer.gui.plots import axes
from ransac_explorer.gui.plots.canvas import Canvas, Mark
from ransac_explorer.gui.plots.marks import Line, Text
from ransac_explorer.gui.plots.picture import Picture
from ransac_explorer.gui.plots.points import Points
from ransac_explorer.study.charts import Axis, Chart, Series

# Each colour keeps one shape, for readers who cannot tell the colours apart.
_SYMBOLS = {
    "accent": "star",
    "ink": "plus",
    "point-wise": "dot",
    "model-wise": "square",
    "plain": "cross",
    "series-1": "up",
    "series-2": "plus",
    "series-3": "cross",
    "series-4": "diamond",
    "series-5": "down",
    "series-6": "plus",
    "series-7": "left",
    "series-8": "right",
    "series-9": "square",
}
_DODGE = 0.3  # of the smallest gap between values: the room that neighbouring bars share
_MOST_DECADES = 9


@dataclass(frozen=True, eq=False)
class Estimates:
    """Symbols with error bars, joined by a line or not, as one entry of the legend."""

    x: Floats
    y: Floats
    low: Floats | None
    high: Floats | None
    colour: str
    joined: bool = True
    label: str = ""
    _parts: list[Mark] = field(default_factory=list, repr=False, init=False)

    def __post_init__(self) -> None:
        symbol = _SYMBOLS.get(self.colour, "dot")
        size = (9 if symbol == "star" else 6) * (1 if self.joined else 1.25)
        if self.joined:
            self._parts.append(Line(self.x, self.y, self.colour, 1.5))
        self._parts.append(Points(self.x, self.y, self.colour, symbol, size))

    def paint(self, canvas: Canvas) -> None:
        if self.low is not None and self.high is not None:
            view = canvas.view
            ends = view.y_pixels(np.array([self.low, self.high])).clip(-1, view.height + 1)
            bars = np.column_stack([view.x_pixels(self.x), *ends])
            canvas.painter.setPen(canvas.pen(self.colour, 1.0, opacity=0.55))
            for left, low, high in bars[np.isfinite(bars).all(axis=1)].tolist():
                canvas.painter.drawLine(QLineF(left, low, left, high))
        for part in self._parts:
            part.paint(canvas)

    def swatch(self, canvas: Canvas, centre: QPointF) -> None:
        for part in self._parts:
            part.swatch(canvas, centre)


def picture_of(chart: Chart) -> Picture:
    series = [
        replace(
            one,
            x=_placed(one.x, chart.x),
            y=_placed(one.y, chart.y),
            low=None if one.low is None else _placed(one.low, chart.y),
            high=None if one.high is None else _placed(one.high, chart.y),
        )
        for one in chart.series
    ]
    series = _dodged(series, bool(chart.x.names))
    heights = [values for one in series for values in (one.y, one.low, one.high) if values is not None]
    marks = [_mark(one) for one in series]
    if chart.if_empty and not any(np.isfinite(one.y).any() for one in series):
        marks.append(Text(chart.if_empty))
    across, up = _axis(chart.x, [one.x for one in series]), _axis(chart.y, heights)
    return Picture(marks, across, up, chart.title, chart.caption, (chart.title, across))


def _placed(values: Floats, axis: Axis) -> Floats:
    if not axis.log:
        return values
    return np.log10(np.where(values <= 0, 10.0**-_MOST_DECADES, values))


def _dodged(series: list[Series], in_groups: bool) -> list[Series]:
    """Move series with bars a little apart, so that no bar hides another."""
    barred = [one for one in series if one.low is not None]
    if len(barred) < 2 or len(barred[0].x) < 2:
        return series
    room = np.diff(barred[0].x).min() * _DODGE * (2 if in_groups and barred[0].style == "marks" else 1)
    step = room / max(len(barred) - 1, 4)
    shifts = {one: step * (index - (len(barred) - 1) / 2) for index, one in enumerate(barred)}
    return [replace(one, x=one.x + shifts.get(one, 0)) for one in series]


def _axis(axis: Axis, values: list[Floats]) -> axes.Axis:
    if axis.names:
        return axes.Axis(axis.label, (-0.5, len(axis.names) - 0.5), "category", axis.names)
    known = np.concatenate([*values, np.empty(0)])
    known = known[np.isfinite(known)]
    if axis.limits is not None:
        limits = axes.padded(*axis.limits, 0.03)
    elif axis.log:
        low, high = (known.min(), known.max()) if len(known) else (-2.0, 0.0)
        # At least wide enough to hold two ticks.
        spare = max(0.0, 0.7 - (high - low)) / 2
        limits = axes.padded(low - spare, high + spare)
    else:
        limits = axes.extent(known)
    kind = "log" if axis.log else "percent" if axis.percent else "count" if axis.whole else "number"
    return axes.Axis(axis.label, limits, kind)


def _mark(one: Series) -> Mark:
    if one.style == "dots":
        return Points(one.x, one.y, one.tone, size=3.5, label=one.label)
    if one.style == "line":
        return Line(one.x, one.y, one.tone, 1.8, label=one.label)
    if one.style == "dashed":
        return Line(one.x, one.y, one.tone, 1.3, "dash", label=one.label)
    return Estimates(one.x, one.y, one.low, one.high, one.tone, one.style == "joined", one.label)
