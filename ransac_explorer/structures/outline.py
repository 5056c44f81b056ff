"""Where a shape or a curve is drawn, in the user's units."""

import numpy as np

from ransac_explorer.consensus.votes import Votes
from ransac_explorer.core.arrays import Floats, Mask
from ransac_explorer.models.curve import Curve
from ransac_explorer.models.shapes.family import Shape, ShapeFamily, ShapeLearner
from ransac_explorer.prepare.data import Data
from ransac_explorer.structures.extent import Extent
from ransac_explorer.structures.scene import Scene, Structure

# Points to draw: along a line or a ring, and along a surface's closed and straight sides.
_ON_A_CURVE, _AROUND, _STRAIGHT = 181, 25, 5
_ENDLESS = 3.0  # how far a line with no ends is drawn on each side, in widths of the scene
_STRAYS = 0.01  # the share of points that an extent leaves out at each end
_PLAIN_ROWS = 5000


def outline(curve: Curve, extent: Extent | None = None) -> Floats:
    """Points of a shape as (coordinates, n), or of a surface as a grid (coordinates, n, m).

    With no `extent`, it is the whole of a closed shape, and an open one reaches well beyond the scene.
    """
    shape = curve.model
    assert isinstance(shape, Shape)
    spans = shape.geometry.spans(shape.pose)
    high = np.where(spans < np.inf, spans / 2, _ENDLESS)
    low = -high
    if extent is not None and len(extent.low):
        low, high = extent.low.clip(low, high), extent.high.clip(low, high)
    counts = [_ON_A_CURVE] if len(spans) == 1 else np.where(spans < np.inf, _AROUND, _STRAIGHT)
    steps = [np.linspace(0, 1, count) for count in counts]
    if len(spans) == 2 and (spans < np.inf).all():  # even steps of height would give a sphere pointed poles
        steps[0] = (1 - np.cos(np.pi * steps[0][::2])) / 2
    along = np.array(np.meshgrid(*steps, indexing="ij"))
    scaled = shape.at(low[:, None] + (high - low)[:, None] * along.reshape(len(spans), -1))
    points = curve.encoding.centres[:, None] + curve.encoding.scales[:, None] * scaled
    return points.reshape(-1, *along.shape[1:])


def extent_of(curve: Curve, points: Floats) -> Extent:
    """The part of a shape that these points cover, but for a few strays. A closed direction stays whole."""
    assert isinstance(curve.model, Shape)
    along = curve.model.along(curve.encoding.features(points))
    spans = curve.model.geometry.spans(curve.model.pose)
    low, high = np.quantile(along, [_STRAYS, 1 - _STRAYS], axis=1)
    return Extent(np.where(spans < np.inf, -spans, low), np.where(spans < np.inf, spans, high), spans, 0.0)


def trial_shape(votes: Votes, family: ShapeFamily, trial: int) -> Curve:
    data, geometry = votes.trials.data, family.geometry
    x = data.features(data.straight, votes.subset(trial))
    unknown = np.full((geometry.n_parameters,) * 2, np.nan)
    shape = Shape(geometry, geometry.guess(x, np.ones(x.shape[1])), unknown)
    return Curve(data.straight, shape, data.target_scale)


def plain_shape(data: Data, family: ShapeFamily) -> Curve:
    """The least-squares fit to every point, outliers and all."""
    x = data.features(data.straight, data.sample(_PLAIN_ROWS))
    model = ShapeLearner(family.geometry, x).fit(np.zeros(x.shape[1]), np.ones(x.shape[1]), None).model
    return Curve(data.straight, model, data.target_scale)


def own_stretch(scene: Scene, structure: Structure, inputs: Floats) -> Mask:
    """The places that lie within the ends of one of several curves."""
    if not len(structure.extent.low):
        return np.ones(len(inputs), bool)
    return structure.extent.holds(scene.along(structure, inputs))
