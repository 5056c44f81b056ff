"""What a plot shows. A picture holds no widget, so a worker thread can make it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ransac_explorer.core.arrays import Floats, Ints
from ransac_explorer.gui.plots.axes import Axis
from ransac_explorer.gui.plots.canvas import Mark


@dataclass(frozen=True, eq=False)
class Placed:
    """Where each row of the data lies in a picture, for hovering, selecting and editing."""

    ids: Ints
    x: Floats
    y: Floats


@dataclass(frozen=True, eq=False)
class Picture:
    """Marks in painting order. The axes hold still until `key` changes or the marks outgrow them."""

    marks: Sequence[Mark] = ()
    x: Axis = Axis()
    y: Axis = Axis()
    title: str = ""
    note: str = ""
    key: Any = None
    rows: Placed | None = None
    hint: str = ""  # stands in for the note on screen, and is left out of a figure
    right: Axis | None = None  # a second scale, whose limits line up with those of y
    equal: bool = False  # whether a unit is as long on one axis as on the other
    solid: Any = None  # the `Solid` that this is a view of
