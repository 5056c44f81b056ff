"""The large plot: every row with its weight, and the robust and plain boundaries."""

from typing import Any

import numpy as np
from contourpy import contour_generator

from ransac_explorer.classify.predictor import ClassPredictor, features_of
from ransac_explorer.core.arrays import Floats, Ints, Mask
from ransac_explorer.gui.classify.plane import Plane
from ransac_explorer.gui.plots.marks import Image, Line
from ransac_explorer.gui.plots.points import MOST_SYMBOLS, SYMBOLS, Points
from ransac_explorer.gui.theme import series

Extent = tuple[float, float, float, float]  # left, right, bottom, top

MOST_NAMED_CLASSES = 12
_FILLED = [symbol for symbol in SYMBOLS if symbol not in ("plus", "cross")]
_GRID = 64, 48


def class_points(
    x: Floats,
    y: Floats,
    labels: Ints,
    levels: tuple[str, ...],
    weights: Floats | None = None,
    suspect: Mask | None = None,
    size: float = 6.5,
    named: bool = True,
) -> list[Points]:
    """A colour and a shape for each class. Weight shows as depth of colour, and a suspect is hollow."""
    marks = []
    present = np.bincount(labels).nonzero()[0].tolist()
    # A crowd of suspects in their own colours would paint over the classes that they lie in.
    crowd = suspect if suspect is not None and np.count_nonzero(suspect) > MOST_SYMBOLS else None
    for label in present:
        look: dict[str, Any] = {
            "colour": series(label),
            "symbol": _FILLED[label % len(_FILLED)],
            "size": size,
        }
        own = labels == label
        trusted = own if suspect is None else own & ~suspect
        shade = None if weights is None else 0.25 + 0.75 * weights[trusted]
        name = levels[label][:24] if named and len(present) <= MOST_NAMED_CLASSES else ""
        marks.append(Points(x[trusted], y[trusted], shade=shade, edge=True, label=name, **look))
        if suspect is not None and crowd is None:
            marks.append(Points(x[own & suspect], y[own & suspect], hollow=True, edge=True, **look))
    if suspect is not None:
        at = (x[:0], y[:0]) if crowd is None else (x[crowd], y[crowd])
        name = "suspect label" if named else ""
        marks.append(Points(*at, "muted", size=size, opacity=0.5, hollow=True, label=name))
    return sorted(marks, key=lambda mark: mark.hollow)


class Field:
    """A grid over part of the plane, on which classifiers are drawn. Rows of `inputs` lie at `x` and `y`."""

    def __init__(self, plane: Plane, extent: Extent, inputs: Floats, x: Floats, y: Floats) -> None:
        self._plane, self._rows = plane, (inputs, x, y)
        self._x, self._y = np.linspace(*extent[:2], _GRID[0]), np.linspace(*extent[2:], _GRID[1])

    def margins(self, predictor: ClassPredictor) -> Floats:
        """Classes × y × x."""
        x, y = np.tile(self._x, _GRID[1]), np.repeat(self._y, _GRID[0])
        return self.margins_at(predictor, x, y).reshape(-1, _GRID[1], _GRID[0])

    def margins_at(self, predictor: ClassPredictor, x: Floats, y: Floats) -> Floats:
        """The margins for the features that are typical of each place.

        The plane holds each category at one level, which would misplace a class that the category predicts.
        So the levels' indicator features get their linear trend over the plane instead.
        """

        def on_plane(x: Floats, y: Floats) -> Floats:
            return features_of(predictor.encoding, self._plane.inputs_at(x, y))

        features, (inputs, *places) = on_plane(x, y), self._rows
        kinds = np.array([variable.kind for variable in predictor.variables])
        if (
            len(kinds) > 2
            and len(inputs)
            and (levels := kinds[predictor.encoding.sources] == "category").any()
        ):
            missed = (features_of(predictor.encoding, inputs) - on_plane(*places))[:, levels]
            centre, size = np.mean(places, axis=1), np.maximum(np.std(places, axis=1), 1e-300)
            known, wanted = (
                np.column_stack([np.ones(len(at[0])), (np.transpose(at) - centre) / size])
                for at in (places, [x, y])
            )
            features[:, levels] += wanted @ np.linalg.lstsq(known, missed)[0]
        return predictor.model.margins(features)

    def regions(self, margins: Floats, classes: Ints) -> Image:
        """A faint wash of the class predicted at each place."""
        half_x, half_y = (self._x[1] - self._x[0]) / 2, (self._y[1] - self._y[0]) / 2
        extent = self._x[0] - half_x, self._x[-1] + half_x, self._y[0] - half_y, self._y[-1] + half_y
        winners = np.where(margins.any(axis=0), margins.argmax(axis=0), np.nan)
        return Image(winners, extent, tuple(map(series, classes)), opacity=0.07, smooth=True)

    def boundary(self, margins: Floats, **look: Any) -> Line:
        """Each stretch is traced for only one of its two classes, or dashes would fill each other in."""
        pieces, gap = [], np.full((1, 2), np.nan)
        winners = margins.argmax(axis=0)
        for label in np.unique(winners)[:-1]:
            lead = margins[label] - margins[label + 1 :].max(axis=0)
            for piece in map(np.asarray, contour_generator(z=lead).lines(0)):
                column, row = np.rint(piece).astype(np.intp).T
                pieces += [np.where((winners[row, column] >= label)[:, None], piece, np.nan), gap]
        column, row = np.concatenate([gap, *pieces]).T
        x, y = (axis[0] + at * (axis[1] - axis[0]) for axis, at in ((self._x, column), (self._y, row)))
        return Line(x, y, **look)
