"""What the plots add for a user's own result: error bars, the confidence band, and the residuals."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from PySide6.QtCore import QLineF, QPointF

from ransac_explorer.core.arrays import Floats
from ransac_explorer.gui.fit.data_picture import classed_points, marker_size
from ransac_explorer.gui.fit.projections import Projection
from ransac_explorer.gui.fit.replay import RESULT, Moment
from ransac_explorer.gui.plots.axes import Axis, framing
from ransac_explorer.gui.plots.canvas import Canvas, Mark
from ransac_explorer.gui.plots.marks import Band, Line, Rule, joined
from ransac_explorer.gui.plots.plot import Picture, Placed
from ransac_explorer.gui.plots.points import MOST_SYMBOLS

_CAP, _FAR = 2.5, 1e5  # pixels
_RESIDUAL_ROOM = 8.0  # residuals have no shape to squash


@dataclass(frozen=True, eq=False)
class ErrorBars:
    x: Floats
    y: Floats
    errors: Floats
    colour: str = "muted"
    label: str = "± error"

    def paint(self, canvas: Canvas) -> None:
        view = canvas.view
        pixels = (
            view.x_pixels(self.x),
            view.y_pixels(self.y - self.errors),
            view.y_pixels(self.y + self.errors),
        )
        self._draw(canvas, np.clip(pixels, -_FAR, _FAR).T.tolist())

    def swatch(self, canvas: Canvas, centre: QPointF) -> None:
        self._draw(canvas, [[centre.x(), centre.y() - 2 * _CAP, centre.y() + 2 * _CAP]])

    def _draw(self, canvas: Canvas, bars: list[list[float]]) -> None:
        canvas.painter.setPen(canvas.pen(self.colour))
        caps = [QLineF(x - _CAP, end, x + _CAP, end) for x, *ends in bars for end in ends]
        canvas.painter.drawLines([*caps, *(QLineF(x, low, x, high) for x, low, high in bars)])


def with_error_bars(picture: Picture, moment: Moment, projection: Projection) -> Picture:
    """Each row then has its own limit, so one band for all of them would contradict the verdicts."""
    errors, rows = moment.result.problem.errors, picture.rows
    if errors is None:
        return picture
    marks = [mark for mark in picture.marks if moment.stage != RESULT or not isinstance(mark, Band)]
    if rows is not None and projection.grid is not None and len(errors) <= MOST_SYMBOLS:
        marks.insert(0, ErrorBars(rows.x, rows.y, errors))
    return replace(picture, marks=marks)


def with_confidence(picture: Picture, moment: Moment, projection: Projection) -> Picture:
    """The confidence band is the filled one, and the limit for flagging becomes dotted lines."""
    from ransac_explorer.mixture import reading_off  # loads numba

    if moment.stage != RESULT or projection.grid is None:
        return picture
    marks: list[Mark] = []
    with suppress(ValueError):  # not every model knows its own uncertainty
        low, high = reading_off.interval(moment.result.predictor, projection.grid, 0.95, "confidence")
        marks.append(Band(projection.grid_x, low, high, moment.result.settings.method, 0.2, "95% confidence"))
    for mark in picture.marks:
        if isinstance(mark, Band):
            edges = np.array([mark.low, mark.high])[moment.flagged_sides]
            x, y = joined([mark.x] * len(edges)), joined(edges)
            marks.append(Line(x, y, "muted", 1, "dot", label="flagged beyond here"))
        else:
            marks.append(mark)
    return replace(picture, marks=marks)


def residuals_under(picture: Picture, moment: Moment) -> Picture:
    assert picture.rows is not None
    result, x = moment.result, picture.rows.x
    with np.errstate(over="ignore"):
        y, final = result.problem.target - moment.fitted, result.verdict.residuals
    axis = Axis("residual", framing(final, np.r_[final[result.inlier_mask], 0], _RESIDUAL_ROOM)[0])
    marks = [
        Rule(y=0, colour=result.settings.method),
        *classed_points(x, y, moment, marker_size(len(x)) - 2, False),
    ]
    return Picture(marks, picture.x, axis, key=picture.key, rows=Placed(picture.rows.ids, x, y))
