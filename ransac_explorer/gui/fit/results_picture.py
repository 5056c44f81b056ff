"""What the plots add for a user's own result: error bars, the confidence band, and the residuals."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from ransac_explorer.core.arrays import Floats, Mask
from ransac_explorer.gui.fit.data_picture import classed_points, curves_of, has_several, marker_size
from ransac_explorer.gui.fit.projections import Projection, residual_axis
from ransac_explorer.gui.fit.replay import RESULT, Moment
from ransac_explorer.gui.plots.canvas import Mark
from ransac_explorer.gui.plots.error_bars import ErrorBars
from ransac_explorer.gui.plots.marks import Band, Line, Rule, joined
from ransac_explorer.gui.plots.picture import Picture, Placed
from ransac_explorer.gui.plots.points import MOST_SYMBOLS, Points

OWN_LIMIT = "not judged by this band"
_ON_THE_EDGE = 0.01  # of the band's width
_WIDER = 1.2  # times the usual band, for a gap to be worth marking


def with_error_bars(picture: Picture, moment: Moment, projection: Projection) -> Picture:
    """Each row then has its own limit, so one band for all of them would contradict the verdicts."""
    errors, rows = moment.result.problem.errors, picture.rows
    if errors is None:
        return picture
    marks = [mark for mark in picture.marks if moment.stage != RESULT or not isinstance(mark, Band)]
    if rows is not None and projection.grid is not None and len(errors) <= MOST_SYMBOLS:
        marks.insert(0, ErrorBars(rows.x, rows.y, errors))
    return replace(picture, marks=marks)


def with_input_faults(picture: Picture, moment: Moment) -> Picture:
    """Rings on the rows whose verdict the band does not explain."""
    result, rows = moment.result, picture.rows
    if moment.stage != RESULT or rows is None:
        return picture
    size, contradictory = marker_size(len(rows.x)), result.verdict.cells.rows
    rings = []
    apart = _against_the_band(picture, moment)
    if result.problem.missing is not None:
        lacking = result.problem.incomplete
        lacking[lacking] = result.verdict.noise[lacking] > _WIDER * result.predictor.noise(
            result.problem.inputs[lacking]
        )
        apart &= ~lacking
        rings.append(
            Points(
                rows.x[lacking],
                rows.y[lacking],
                "muted",
                size=size + 3,
                opacity=0.6,
                hollow=True,
                label="lacks an input: a wider band",
            )
        )
    if len(contradictory):
        rings.append(
            Points(
                rows.x[contradictory],
                rows.y[contradictory],
                "outlier",
                "square",
                size + 5,
                hollow=True,
                label="inputs contradict",
            )
        )
    if apart.any():
        x, y = rows.x[apart], rows.y[apart]
        rings.append(Points(x, y, "ink", "diamond", size + 6, 0.7, hollow=True, label=OWN_LIMIT))
    return replace(picture, marks=[*picture.marks, *rings])


def _against_the_band(picture: Picture, moment: Moment) -> Mask:
    """The inliers that are drawn outside the band and the outliers inside it, that no other mark explains.

    One band stands for many: a row has the limit of its own inputs, and may be flagged as one of a run.
    """
    result, rows = moment.result, picture.rows
    bands = [mark for mark in picture.marks if isinstance(mark, Band)]
    assert rows is not None
    if len(bands) != 1 or len(rows.x) > MOST_SYMBOLS:
        return np.zeros(len(rows.x), bool)
    edges = np.array(np.broadcast_arrays(bands[0].x, bands[0].low, bands[0].high), float)
    x, *sides = edges[:, np.isfinite(edges).all(axis=0)]
    if not len(x):
        return np.zeros(len(rows.x), bool)
    (low, high), (below, above) = (np.interp(rows.x, x, side) for side in sides), moment.flagged_sides
    y, middle = rows.y, low / 2 + high / 2
    if wrap := result.predictor.curve.target.wrap:  # an angle is near the band if it is near a turn from it
        y = middle + wrap.shortest(y - middle)
    beyond = np.maximum(low - y if below else -np.inf, y - high if above else -np.inf)
    apart = np.where(result.inlier_mask, beyond, -beyond) > _ON_THE_EDGE * (high - low)
    apart[result.verdict.cells.rows] = False
    return apart & (result.problem.forced == 0) & (rows.x >= x[0]) & (rows.x <= x[-1])


def as_means(picture: Picture, moment: Moment) -> Picture:
    """The inliers at each x as one point with a bar. Outliers stay as they are, and count in no mean."""
    if moment.stage != RESULT or picture.rows is None or has_several(moment):
        return picture
    x, y, deviations = replicate_means(picture.rows.x[moment.members], picture.rows.y[moment.members])
    means = Points(x, y, "inlier", size=marker_size(len(x)), edge=True, label="mean")
    bars = [ErrorBars(x, y, deviations, colour="inlier", label="± SD")] if len(x) <= MOST_SYMBOLS else []
    marks = [
        means if isinstance(mark, Points) and mark.colour == "inlier" else mark
        for mark in picture.marks
        if not isinstance(mark, ErrorBars)
    ]
    return replace(picture, marks=[*bars, *marks])


def replicate_means(x: Floats, y: Floats) -> tuple[Floats, Floats, Floats]:
    """Each distinct x, with the mean and the standard deviation of its y, which is 0 for a lone one."""
    places, which, counts = np.unique(x, return_inverse=True, return_counts=True)
    means = np.bincount(which, y) / counts
    return places, means, np.sqrt(np.bincount(which, (y - means[which]) ** 2) / np.maximum(counts - 1, 1))


def with_confidence(picture: Picture, moment: Moment, projection: Projection) -> Picture:
    """The confidence band is the filled one, and the limit for flagging becomes dotted lines."""
    from ransac_explorer.mixture import reading_off  # loads numba

    if moment.stage != RESULT or projection.grid is None:
        return picture
    marks: list[Mark] = []
    with suppress(ValueError):  # not every model knows its own uncertainty
        curves = curves_of(moment, projection.grid, moment.result.settings.method)
        for item, (colour, y, _) in zip(moment.result.structures, curves, strict=True):
            ends = reading_off.interval(item.predictor, projection.grid, 0.95, "confidence")
            low, high = np.where(np.isnan(y), np.nan, ends)
            marks.append(Band(projection.grid_x, low, high, colour, 0.2, "95% confidence"))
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
    axis = residual_axis("residual", final, result.inlier_mask)
    marks = [
        Rule(y=0, colour=result.settings.method),
        *classed_points(x, y, moment, marker_size(len(x)) - 2, False),
    ]
    return Picture(marks, picture.x, axis, key=picture.key, rows=Placed(picture.rows.ids, x, y))
