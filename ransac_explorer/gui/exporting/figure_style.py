"""How a figure departs from the plot on screen. It is kept in a view's display, and so in a project."""

from dataclasses import dataclass, field, replace
from typing import Annotated, Any

import msgspec

from ransac_explorer.gui.exporting.figures import PIXELS_PER_INCH, Panel
from ransac_explorer.gui.plots.axes import Axis
from ransac_explorer.gui.plots.plot import Plot
from ransac_explorer.gui.theme import Theme

SIZES, FONT_SIZES = (40, 400), (5, 24)  # millimetres; points
_MM_PER_INCH = 25.4
_TICK_POINTS = 8.0  # the size of a plot's text at a theme's scale of 1
Size = Annotated[float, msgspec.Meta(ge=SIZES[0], le=SIZES[1])]
Limits = tuple[float | None, float | None]


@dataclass(frozen=True)
class FigureStyle:
    """By default it is one and a half journal columns wide, with no title or grid.

    An empty or None field means as on screen. `names` renames layers in the legend and `hidden` leaves layers
    out. Both refer to a layer by its usual name.
    """

    width: Size = 120.0
    height: Size = 85.0
    font: str = ""
    font_size: Annotated[float, msgspec.Meta(ge=FONT_SIZES[0], le=FONT_SIZES[1])] = _TICK_POINTS
    title: str = ""
    x_label: str = ""
    y_label: str = ""
    x_range: Limits = (None, None)
    y_range: Limits = (None, None)
    names: dict[str, str] = field(default_factory=lambda: {"point-wise fit": "fit", "model-wise fit": "fit"})
    hidden: tuple[str, ...] = ("plain fit", "flagged beyond here")
    greyscale: bool = False

    @classmethod
    def of(cls, stored: Any) -> "FigureStyle":
        try:
            return msgspec.convert(stored or {}, cls)
        except msgspec.ValidationError:
            return cls()

    def stored(self) -> dict[str, Any]:
        return msgspec.json.decode(msgspec.json.encode(self))

    def panel(self, plot: Plot) -> Panel:
        """Call it on the GUI thread. Raises `ValueError` for a range that cannot be drawn."""
        picture, (across, up) = plot.picture, plot.box.viewRange()
        marks: list[Any] = [mark for mark in plot.figure_marks if mark.label not in self.hidden]
        named = [
            replace(mark, label=self.names[mark.label]) if mark.label in self.names else mark
            for mark in filter(_has_rows, marks)
        ]
        theme = Theme(scale=self.font_size / _TICK_POINTS, family=self.font, grey=self.greyscale)
        source = Plot(theme=theme)
        source.grid = False
        try:
            x = _axis(picture.x, self.x_label, self.x_range, across)
            y = _axis(picture.y, self.y_label, self.y_range, up)
            source.show_picture(replace(picture, marks=named, x=x, y=y, title=self.title))
            width, height = (
                round(size / _MM_PER_INCH * PIXELS_PER_INCH) for size in (self.width, self.height)
            )
            return Panel.of(source, width, height, theme)
        finally:
            source.deleteLater()


def _has_rows(mark: Any) -> bool:
    """A legend should not explain outliers that there are none of."""
    return not hasattr(getattr(mark, "x", None), "__len__") or len(mark.x) > 0


def _axis(axis: Axis, label: str, limits: Limits, shown: list[float]) -> Axis:
    low, high = (
        edge if value is None else axis.position(value) for value, edge in zip(limits, shown, strict=True)
    )
    if not -1e150 < low < high < 1e150:
        raise ValueError("A range must run from a lower number to a higher one, above 0 on a log axis.")
    return replace(axis, label=label or axis.label, limits=(low, high), whole=None, core=None)
