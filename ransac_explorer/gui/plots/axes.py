"""What an axis measures, and its ticks."""

import html
import math
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetricsF

from ransac_explorer.core.arrays import Floats
from ransac_explorer.core.problem import Variable
from ransac_explorer.gui.theme import Theme

ZERO_MARGIN = 0.2  # decades that a value of 0 takes up, on each side
USUAL_ROOM = 2.5  # times the core of the values, that a frame may widen to for the others
_LARGEST = 1e150  # pyqtgraph squares its ranges
_FIRST_DATE, _LAST_DATE = -6e10, 2.5e11
_SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass(frozen=True)
class Axis:
    """`kind` is "number", "count", "percent" (of 1), "log" (values are log₁₀), "date" or "category".

    The plot frames `limits`; "show all" frames `whole` instead. `core` is the part of `limits` that has to
    stay in view: while it does, the frame need not follow them.
    """

    label: str = ""
    limits: tuple[float, float] = (0.0, 1.0)
    kind: str = "number"
    levels: tuple[str, ...] = ()
    whole: tuple[float, float] | None = None
    core: tuple[float, float] | None = None
    zero: float | None = None  # where a log axis shows the value 0
    plain_marks: bool = False  # whether marks hold plain values on this log axis, which must be upright
    ticks: tuple[tuple[float, str], ...] | None = None  # places with their texts, instead of the usual ones

    def position(self, value: float) -> float:
        """Where a value in the user's units lies; NaN if nowhere."""
        if self.kind != "log":
            return value
        if value == 0 and self.zero is not None:
            return self.zero - ZERO_MARGIN
        return math.log10(value) if value > 0 else math.nan

    @classmethod
    def of(
        cls, variable: Variable, limits: tuple[float, float], whole: Any = None, core: Any = None
    ) -> "Axis":
        if variable.kind == "category":
            limits, whole, core = (-0.5, len(variable.levels) - 0.5), None, None
        return cls(variable.label, limits, variable.kind, variable.levels, whole, core)


_NOTHING = Axis()


def padded(low: float, high: float, share: float = 0.05) -> tuple[float, float]:
    """A range with a margin, never empty, NaN or too wide to draw."""
    low, high = (float(np.clip(np.nan_to_num(edge), -_LARGEST, _LARGEST)) for edge in (low, high))
    size = max(abs(low), abs(high))
    margin = share * (high - low) if high - low > max(1e-12 * size, 1e-150) else 0.05 * size or 0.5
    return low - margin, high + margin


def round_up(value: float) -> float:
    """The next of 1, 2, 5, 10, 20, ... for a positive number."""
    value = min(value, _LARGEST)
    power = 10.0 ** math.floor(math.log10(value))
    return next(factor * power for factor in (1, 2, 5, 10, 20) if factor * power >= value)


def round_ticks(low: float, high: float, whole: bool = False) -> list[float]:
    """A few round values within a range."""
    if not 1e-300 < high - low < _LARGEST:
        return [low]
    step = max(round_up((high - low) / 6), whole)
    return [float(f"{step * k:.12g}") for k in range(math.ceil(low / step), math.floor(high / step) + 1)]


def extent(values: Floats) -> tuple[float, float]:
    """The padded range of the values that are not NaN."""
    return padded(np.fmin.reduce(values), np.fmax.reduce(values)) if len(values) else (0.0, 1.0)


def framing(values: Floats, core: Floats, most: float = USUAL_ROOM) -> tuple[tuple[float, float], ...]:
    """An axis's `limits`, `whole` and `core`, from all its values and the `core` ones, such as the inliers'.

    The limits hold every value, unless that takes over `most` times the core's range.
    """
    whole = extent(values)
    if not len(core):
        return whole, whole, whole
    low, high = extent(core)
    if whole[1] - whole[0] <= most * (high - low):
        return whole, whole, (low, high)
    room = (most - 1) / 7.5 * (high - low)
    return (max(low - room, min(whole[0], low)), min(high + room, max(whole[1], high))), whole, (low, high)


def show_number(value: float, digits: int = 4) -> str:
    """A short form that keeps whole numbers whole."""
    if not math.isfinite(value):
        return "" if math.isnan(value) else "∞" if value > 0 else "−∞"
    text = f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e15 else f"{value + 0.0:.{digits}g}"
    return text.replace("-", "−")


def show_quoted(value: float, error: float) -> str:
    """To the second digit of its error, as a value is quoted, and with an exponent where that is shorter."""
    if not (0 < error < math.inf and 0 < abs(value) < math.inf):
        return show_number(value)
    digits = min(max(2 + math.floor(math.log10(abs(value))) - math.floor(math.log10(error)), 2), 8)
    if 10 ** (digits - 1) <= abs(value) < 1e7:
        return show_number(value, digits)
    text = f"{value:#.{digits}g}".rstrip(".")  # a last zero is a digit like any other
    return text.replace("e-0", "e-").replace("e+0", "e+").replace("-", "−")


def show_value(variable: Variable, value: float, digits: int = 6) -> str:
    """A problem's number as the user knows it: a category's name, a date, or a quantity."""
    if variable.kind == "category" and not math.isnan(value):
        return variable.levels[int(np.clip(round(value), 0, len(variable.levels) - 1))]
    if variable.kind == "date" and _FIRST_DATE < value < _LAST_DATE:
        moment = datetime(1970, 1, 1) + timedelta(seconds=round(value))
        return moment.isoformat(" ").removesuffix(" 00:00:00")
    return show_number(value, digits)


def _period(start: float, end: float) -> str:
    """What the ticks of a date axis leave out: they name only the part that changes."""
    margin = 0.05 * (end - start)  # which holds no data, and may reach into another month
    first, last = (datetime(1970, 1, 1) + timedelta(seconds=edge) for edge in (start + margin, end - margin))
    if end - start > 4e7 or -86400 < start < end < 2 * 86400:  # years, or bare times of day
        return ""
    form = "%b %Y" if end - start > 3 * 86400 else "%d %b %Y"
    return f" ({' – '.join(dict.fromkeys(moment.strftime(form) for moment in (first, last)))})"


class AxisItem(pg.DateAxisItem):
    """Few, round ticks for any kind of `Axis`, and a label that is never read as HTML."""

    def __init__(self, orientation: str) -> None:
        self.axis, self.theme = Axis(), Theme()
        super().__init__(orientation, utcOffset=0)
        self.enableAutoSIPrefix(False)
        self.setStyle(tickLength=0, tickTextOffset=4, hideOverlappingLabels=False, textFillLimits=[(0, 2)])
        self._written: Any = None

    def linkToView(self, view: Any) -> None:
        pg.AxisItem.linkToView(self, view)  # a date axis would limit the view to the years 1 to 9999

    def describe(self, axis: Axis, theme: Theme, length: float) -> None:
        """Take the axis, and the room that its text needs."""
        font = theme.font(0.88)
        self.fontMetrics = metrics = QFontMetricsF(font)
        self.axis, self.theme = axis, theme
        label = " ".join(axis.label.split()) + (_period(*self.range) if axis.label and self._dated() else "")
        label, small = theme.fitted(label, font, length + 20, Qt.TextElideMode.ElideMiddle)
        written = label, small, axis.kind, axis.levels, axis.ticks, axis == _NOTHING, theme
        if written != self._written:
            self._written = written
            self.setTickFont(font)
            self.setPen(theme.colour("border"))
            self.setTextPen(theme.colour("muted"))
            self.label.setFont(small)
            self.label.document().setDocumentMargin(2)
            self.setLabel(html.escape(label), color=theme.colour("muted").name())
            self.resizeEvent()  # which centres the label
        if self.orientation == "bottom":
            room = round((2 if axis.label or axis == _NOTHING else 1.2) * metrics.height() + 3)
            if room != self.fixedHeight:
                self.setHeight(room)
            return
        spacing, ticks = self.tickValues(self.range[0], self.range[1], max(length, 1.0))[-1]
        widest = max(map(metrics.horizontalAdvance, self.tickStrings(ticks, 1, spacing)), default=0)
        room = round(max(widest, metrics.horizontalAdvance("−0.00")) + metrics.height() + 6)
        if room != self.fixedWidth:
            self.setWidth(room)

    def _dated(self) -> bool:
        return self.axis.kind == "date" and _FIRST_DATE < self.range[0] < self.range[1] < _LAST_DATE

    def tickValues(self, low: float, high: float, size: float) -> list[tuple[float, list[float]]]:
        if self.axis.ticks is not None:
            return [(1, [place for place, _ in self.axis.ticks if low <= place <= high])]
        levels, zero = self._ticks(low, high, size), self.axis.zero
        if zero is None:
            return levels
        spacing, ticks = levels[0]
        ticks = [tick for tick in ticks if tick > zero + 2 * ZERO_MARGIN]
        return [(spacing, [zero, *ticks] if low <= zero <= high else ticks)]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        if self.axis.ticks is not None:
            return [dict(self.axis.ticks).get(value, "") for value in values]
        texts = self._texts(values, scale, spacing)
        return ["0" if value == self.axis.zero else text for value, text in zip(values, texts, strict=True)]

    def _ticks(self, low: float, high: float, size: float) -> list[tuple[float, list[float]]]:
        if self.axis == _NOTHING:
            return [(1, [])]
        if self._dated():
            levels: list[tuple[float, list[float]]] = []
            least = 34 * self.theme.scale * (high - low) / size
            for spacing, ticks in super().tickValues(low, high, 0.8 * size):
                taken = [tick for _, coarser in levels for tick in coarser]
                levels.append((spacing, [t for t in ticks if all(abs(t - other) > least for other in taken)]))
            return levels or [(1, [])]
        kind, upright = self.axis.kind, self.orientation != "bottom"
        room = (34 if upright else 68) * self.theme.scale
        if not upright and kind in ("number", "date") and max(abs(low), abs(high)) > 1e3 * (high - low):
            room *= 2  # long numbers
        rough = (high - low) / min(max(size / room, 3.2), 9)
        if not 1e-300 < rough < _LARGEST:
            return [(1, [])]
        if kind == "log" and high - low < 3:
            factors = (
                (1, 2, 5)
                if high - low > 0.8
                else range(1, 10)
                if high - low > 0.25
                else np.arange(1, 10, 0.2)
            )
            decades = range(math.floor(low), math.ceil(high) + 1)
            ticks = [t for decade in decades for f in factors if low <= (t := decade + math.log10(f)) <= high]
            return [(0.3, ticks[:: max(1, round(0.6 * len(ticks) * room / size))])]
        step = round_up(0.8 * rough)
        if kind == "percent" and step == 0.5:
            step = 0.25
        if kind == "log" and step == 5:
            step = 4
        if kind in ("count", "category", "log"):
            step = max(step, 1)
        ticks = [step * index for index in range(math.ceil(low / step), math.floor(high / step) + 1)]
        if kind == "category":
            ticks = [tick for tick in ticks if 0 <= tick < len(self.axis.levels)]
        return [(step, ticks)]

    def _texts(self, values: list[float], scale: float, spacing: float) -> list[str]:
        kind = self.axis.kind
        if self._dated():
            return super().tickStrings(values, scale, spacing)
        if kind == "category":
            room = 90 if self.orientation == "left" else self.width() / max(len(values), 1) - 6
            elided = self.fontMetrics.elidedText
            return [elided(self.axis.levels[round(v)], Qt.TextElideMode.ElideRight, room) for v in values]
        if kind == "log" and spacing < 1:
            return [show_number(10.0 ** min(value, 300), 3) for value in values]
        if kind == "log":
            plain = {-2: "0.01", -1: "0.1", 0: "1", 1: "10", 2: "100"}
            return [plain.get(round(v)) or "10" + str(round(v)).translate(_SUPERSCRIPT) for v in values]
        if kind == "percent":
            return [f"{100 * value:.6g}%" for value in values]
        largest = max(map(abs, values), default=0)
        for unit, suffix in ((1e6, "M"), (1e3, "k")):
            if kind == "count" and largest >= max(unit, 1e4) and spacing >= unit / 10:
                return [f"{value / unit:g}{suffix}" if value else "0" for value in values]
        if spacing < 1e-5 or spacing >= 1e7:
            digits = max(1, math.ceil(math.log10(max(largest, spacing) / spacing)) + 1)
            return [f"{value:.{digits}g}".replace("-", "−") for value in values]
        decimals = max(0, -math.floor(math.log10(spacing) + 1e-9))
        comma = "," if largest >= 1e4 else ""
        return [f"{value + 0.0:{comma}.{decimals}f}".replace("-", "−") for value in values]
