"""Pictures in three dimensions, projected into an ordinary plot.

A mark in space keeps its two level coordinates in `x`, as one complex number, and its height in `y`. So any
mark can be placed in space, and turning it is one multiplication.
"""

import cmath
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, Qt

from ransac_explorer.core.arrays import Floats
from ransac_explorer.core.problem import Variable
from ransac_explorer.gui.plots.area import Area
from ransac_explorer.gui.plots.axes import Axis, round_ticks, show_value
from ransac_explorer.gui.plots.canvas import Mark
from ransac_explorer.gui.plots.marks import Line, Text
from ransac_explorer.gui.plots.picture import Picture, Placed
from ransac_explorer.gui.plots.plot import Plot, Tool
from ransac_explorer.gui.plots.points import MOST_SYMBOLS, Points

_RADIANS_A_PIXEL, _CLICK_PIXELS = 0.008, 4
_FAR = 1e6  # box lengths: further points are clipped, so that they fit in single precision
_TICK_GAP, _NAME_GAP = 0.055, 0.15  # of the box's longest side
_SHORTEST_SIDE = 0.12  # as seen: numbers along a shorter one would run together
_FARTHEST_SHADE, _CROWD = 0.45, 1000


@dataclass(frozen=True)
class Camera:
    """It stands `azimuth` round from the front of the box, and looks down by `elevation`, in radians."""

    azimuth: float = 0.55
    elevation: float = 0.4

    def turned(self, right: float, down: float) -> "Camera":
        """After the near side is pulled by these angles."""
        elevation = min(max(self.elevation + down, -math.pi / 2), math.pi / 2)
        return Camera((self.azimuth - right) % math.tau, elevation)

    @property
    def directions(self) -> Floats:
        """In the box: to the right, up, and away."""
        (cos, sin), (level, steep) = ((math.cos(a), math.sin(a)) for a in (self.azimuth, self.elevation))
        return np.array(
            [[cos, sin, 0], [-sin * steep, cos * steep, level], [-sin * level, cos * level, -steep]]
        )

    def project(self, x: Any, y: Any) -> tuple[Floats, Floats]:
        turned = np.asarray(x) * cmath.exp(-1j * self.azimuth)
        return turned.real, np.asarray(y) * math.cos(self.elevation) + turned.imag * math.sin(self.elevation)

    def depth(self, x: Any, y: Any) -> Floats:
        away = self.directions[2]
        return x.real * away[0] + x.imag * away[1] + y * away[2]


@dataclass(frozen=True, eq=False)
class Box:
    """It reaches from `low` to `high` in each variable, and is drawn about 0 with these `sides`."""

    variables: tuple[Variable, ...]
    low: Floats
    high: Floats
    sides: Floats

    @property
    def centre(self) -> Floats:
        return self.low / 2 + self.high / 2

    @property
    def scales(self) -> Floats:
        """The variables' units in one of the box's."""
        return (self.high - self.low) / self.sides

    def place(self, coordinates: Sequence[Floats] | Floats) -> tuple[Any, Floats]:
        """The `x` and `y` of a mark at these values of the three variables."""
        with np.errstate(all="ignore"):
            across, away, up = (
                ((values - centre) / scale).clip(-_FAR, _FAR).astype(np.float32)
                for values, centre, scale in zip(coordinates, self.centre, self.scales, strict=True)
            )
        return across + 1j * away, up

    def walls(self, camera: Camera) -> list[Mark]:
        """The three far walls with their grid lines, and each variable's ticks along an outer edge."""
        half, (right, up, away) = self.sides / 2, camera.directions
        far, marks, rulings = np.where(away >= 0, half, -half), list[Mark](), []

        def seen(points: Any) -> tuple[Floats, Floats]:
            return np.asarray(points) @ right, np.asarray(points) @ up

        for axis, (first, second) in enumerate(((1, 2), (0, 2), (0, 1))):
            corners = np.tile(far, (5, 1))
            corners[:, first] *= 1, 1, -1, -1, 1
            corners[:, second] *= 1, -1, -1, 1, 1
            marks += [Area(*seen([corners]), "border", 0.2), Line(*seen(corners), "faint", 1)]
            values = round_ticks(self.low[axis], self.high[axis], self.variables[axis].kind == "category")
            places = (np.array(values) - self.centre[axis]) / self.scales[axis]
            for place in places:
                ruling = np.tile(far, (4, 1))
                ruling[:, axis], ruling[0, first], ruling[2, second] = place, -far[first], -far[second]
                ruling[3] = np.nan
                rulings.append(ruling)
            if math.hypot(right[axis], up[axis]) * self.sides[axis] < _SHORTEST_SIDE:
                continue
            # The floor's near edge for a level axis, and the leftmost edge for the upright one.
            edge = np.where(right >= 0, -half, half) if axis == 2 else far * [-1, -1, 1]
            edge[axis] = 0
            outwards = np.array([up[axis], -right[axis]]) / math.hypot(right[axis], up[axis])
            # Words are wider than they are tall, so they need more room sideways.
            outwards *= np.sign(outwards @ seen(edge)) * np.array([1.5, 1])
            for value, place in zip(values, places, strict=True):
                x, y = seen(edge + place * np.eye(3)[axis]) + _TICK_GAP * outwards
                marks.append(Text(show_value(self.variables[axis], value, 9)[:14], x, y, size=0.82))
            x, y = seen(edge) + _NAME_GAP * outwards
            marks.append(Text(self.variables[axis].label[:24], x, y, "ink", 0.92))
        return [Line(*seen(np.concatenate([np.empty((0, 3)), *rulings])), "border", 1), *marks]


@dataclass(frozen=True, eq=False)
class Solid:
    """The marks and rows of a picture in space, and the camera that it was last seen by."""

    box: Box
    marks: Sequence[Mark]
    rows: Placed | None
    camera: Camera = Camera()


def seen_by(camera: Camera, picture: Picture, most_points: int | None = None) -> Picture:
    """A picture's `solid`, projected. Beyond `most_points`, an even share of each mark's points is kept."""
    solid: Solid = replace(picture.solid, camera=camera)
    rows, sides = solid.rows, solid.box.sides
    stride = 1 + (len(rows.ids) - 1) // most_points if rows is not None and most_points else 1
    radius, marks = float(np.linalg.norm(sides)) / 2, solid.box.walls(camera)
    mark: Any
    for mark in _far_first(solid.marks, camera):
        if isinstance(mark, Points):
            kept = slice(None, None, stride if len(mark.x) > MOST_SYMBOLS else 1)
            shade = None if mark.shade is None else mark.shade[kept]
            mark = replace(mark, x=mark.x[kept], y=mark.y[kept], shade=shade)
            if len(mark.x) <= MOST_SYMBOLS and shade is None and mark.edge:  # the far side is fainter
                depth = camera.depth(mark.x, mark.y) / radius
                mark = replace(mark, shade=np.interp(depth, [-0.3, 0.8], [1, _FARTHEST_SHADE]))
        x, y = camera.project(mark.x, mark.y)
        marks.append(replace(mark, x=x, y=y))
    placed = Placed(rows.ids, *camera.project(rows.x, rows.y)) if rows is not None and stride == 1 else None
    across, up = math.hypot(*sides[:2]) / 2 + 1.7 * _NAME_GAP, 0.9 * radius + _TICK_GAP
    x_axis, y_axis = Axis("", (-across, across), ticks=()), Axis("", (-up - _TICK_GAP, up), ticks=())
    return replace(picture, marks=marks, x=x_axis, y=y_axis, rows=placed, equal=True, solid=solid)


def _far_first(marks: Sequence[Mark], camera: Camera) -> list[Mark]:
    """Crowds of points hide one another, so the nearest is painted last. The legend keeps its order."""
    crowds = [m for m in marks if isinstance(m, Points) and m.edge and len(m.x) > _CROWD]
    crowds = [crowd for crowd in crowds if crowd.shade is None and crowd.colour != "outlier"]
    if len(crowds) < 2:
        return list(marks)
    step = max(len(crowd.x) for crowd in crowds) // _CROWD
    ordered = iter(sorted(crowds, key=lambda m: -float(np.median(camera.depth(m.x[::step], m.y[::step])))))
    arranged: list[Mark] = []
    for mark in marks:
        if isinstance(mark, Points) and mark in crowds:
            arranged += [replace(mark, x=mark.x[:0], y=mark.y[:0]), replace(next(ordered), label="")]
        else:
            arranged.append(mark)
    return arranged


class Turn(Tool):
    """Turns a solid picture. With Ctrl it leaves the drag to the plot, which pans."""

    def __init__(self, turning: Callable[[float, float], None], done: Callable[[], None]) -> None:
        self._turning, self._done = turning, done

    def cursor(self, plot: Plot, at: QPointF) -> Qt.CursorShape | None:
        return None if plot.picture.solid is None else Qt.CursorShape.SizeAllCursor

    def press(self, plot: Plot, at: QPointF, modifiers: Qt.KeyboardModifier) -> bool:
        self._last, self._moved, self._modifiers = at, False, modifiers
        return plot.picture.solid is not None and not modifiers & Qt.KeyboardModifier.ControlModifier

    def move(self, plot: Plot, at: QPointF) -> None:
        if self._moved or (at - self._last).manhattanLength() > _CLICK_PIXELS:
            step = (at - self._last) * _RADIANS_A_PIXEL
            self._last, self._moved = at, True
            self._turning(step.x(), step.y())

    def release(self, plot: Plot, at: QPointF) -> None:
        if self._moved:
            self._done()
        else:
            plot.click(at, self._modifiers)
