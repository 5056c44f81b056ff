"""The rows that structures are fitted on, and the space in which they and the junk have their densities."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints
from ransac_explorer.core.parameters import AUTO
from ransac_explorer.core.problem import FORCED_IN
from ransac_explorer.core.run import Run
from ransac_explorer.core.settings import Settings
from ransac_explorer.mixture.sample import Sample
from ransac_explorer.models.protocol import Family, Learner, Model
from ransac_explorer.models.shapes.family import Shape, ShapeLearner
from ransac_explorer.models.shapes.protocol import centred
from ransac_explorer.prepare.cloud import Cloud
from ransac_explorer.prepare.data import Data

# Each side of the junk's box is at least this share of the longest, or a line or plane would pass for junk.
_THINNEST_SCENE = 0.35
_ROUNDEST = 0.4  # a blob of junk's least width over its greatest
_IN_BLOB = 0.9  # the share of the junk that is in the blob
_PRICE_OF_BLOB = 4.0  # nats for each coordinate
_WIDEST = 0.02  # share of the scene: for a wider band, the scene's own edges would pass for a contrast
_FINEST = 1e-9  # share of the scene
_THIN = 3.0  # σ: a shape whose radii, or whose points' spread along it, are smaller is only a blob
_BAND = 5.0  # σ, within which points take part in a shape's final fit
_MOST_ROWS = 50_000  # in a curve's final fit
_WIDEST_CURVE = 0.1  # the largest σ of a curve, as a share of the targets' range
_MOST_AXES = 3  # inputs in which a curve has ends
_MARKS = 33  # quantiles that rank a row in each of those inputs


class Space(ABC):
    """`given_variance` is the scaled noise variance if the user gave σ. Only `free` rows can be junk.
    Each row's `precision` is relative to the typical row's.

    No structure's band is wider than `widest`, and its rows stray from it in `across` directions.
    """

    volume: float
    widest: float
    across = 1
    finest_threshold = 1e-6  # trials are scored in single precision
    ranks: "Ranks | None" = None

    def __init__(self, data: Data, settings: Settings, rows: Ints, run: Run) -> None:
        self.data, self.settings, self.rows, self.run = data, settings, rows, run
        self.y = data.y[rows]
        self.precision = (
            np.ones(len(self.y)) if data.problem.errors is None else data.problem.relative_errors(rows) ** -2
        )
        self.free = (data.problem.forced[rows] != FORCED_IN) & (settings.outlier_fraction != 0)
        self.given_variance = (
            None if settings.noise == AUTO else data.target_scale.scaled_length(settings.noise) ** 2
        )
        self._learners: dict[Family, Learner] = {}

    def learner(self, family: Family) -> Learner:
        if family not in self._learners:
            self._learners[family] = family.learner(self.data, self.rows, self.run)
        return self._learners[family]

    def junk(self, weights: Floats) -> tuple[Floats | float, float]:
        """The junk's density and its price, given each row's probability of being junk."""
        return 1 / self.volume, 0.0

    @abstractmethod
    def along(self, model: Model) -> tuple[Floats, Floats]:
        """Where along a structure each row lies, and the whole length of each such coordinate."""

    @abstractmethod
    def least_variance(self, model: Model) -> float: ...

    @abstractmethod
    def is_structure(self, model: Model, deviation: float, weights: Floats) -> bool: ...

    @abstractmethod
    def widened(self, bands: list[tuple[Model, float]]) -> tuple["Space", float]:
        """The space for the final fit of these models, each with its σ, and its ratio of rows to ours."""


class ShapeSpace(Space):
    """Junk fills the scene's box evenly, or gathers in one roundish Gaussian blob."""

    data: Cloud

    def __init__(self, data: Cloud, settings: Settings, rows: Ints, run: Run, across: int) -> None:
        super().__init__(data, settings, rows, run)
        self.x, self.across = data.features(data.straight, rows), across
        # A few points fall short of their box's sides by about a gap.
        sides = np.maximum(data.sides, _THINNEST_SCENE) * (data.n_usable + 1) / (data.n_usable - 1)
        self.volume, self.diameter = float(sides.prod()), float(np.linalg.norm(data.sides))
        self.widest, self.finest_threshold = self.diameter * _WIDEST, max(float(data.steps.max()), 1e-6)

    def junk(self, weights: Floats) -> tuple[Floats | float, float]:
        weights = weights * (abs(self.x).max(axis=0) <= 1)
        if (total := float(weights.sum())) < 3 * len(self.x):
            return super().junk(weights)
        about = (self.x - (self.x @ weights / total)[:, None]).clip(-9, 9)
        variances, axes = np.linalg.eigh((about * weights) @ about.T / total)
        variances = np.maximum(variances, _ROUNDEST**2 * variances[-1] + _FINEST)
        bell = np.exp(-0.5 * np.minimum((1 / variances) @ (axes.T @ about) ** 2, 200))
        density = (
            bell * (_IN_BLOB / math.sqrt(math.prod(2 * math.pi * variances))) + (1 - _IN_BLOB) / self.volume
        )
        price = _PRICE_OF_BLOB * len(self.x)
        return (density, price) if weights @ np.log(density * self.volume) > price else super().junk(weights)

    def along(self, model: Model) -> tuple[Floats, Floats]:
        assert isinstance(model, Shape)
        spans = model.geometry.spans(model.pose)
        lengths = np.where(spans < np.inf, np.minimum(spans, math.pi * self.diameter), self.diameter)
        return model.along(self.x), lengths

    def least_variance(self, model: Model) -> float:
        """At least that of rounding, so that a scanner's layers of equal depth do not pass for planes."""
        assert isinstance(model, Shape)
        return max(
            model.geometry.rounding(model.pose, self.data.steps) ** 2 / 12, self.data.finest**2, _FINEST**2
        )

    def is_structure(self, model: Model, deviation: float, weights: Floats) -> bool:
        assert isinstance(model, Shape)
        along, sizes = centred(model.along(self.x), weights)[1], model.pose.sizes
        spreads = np.sqrt(np.square(along) @ weights / weights.sum())
        return bool(np.append(spreads, sizes).min() > _THIN * deviation and model.bends)

    def widened(self, bands: list[tuple[Model, float]]) -> tuple[Space, float]:
        data, near = self.data, self.data.problem.forced == FORCED_IN
        for model, deviation in bands:
            near |= abs(model.predict(data.features(data.straight))) < _BAND * deviation
        wider = ShapeSpace(data, self.settings, np.flatnonzero(near & data.usable), self.run, self.across)
        wider._learners = {
            family: ShapeLearner(learner.geometry, wider.x, anchors=False)
            for family, learner in self._learners.items()
            if isinstance(learner, ShapeLearner)
        }
        return wider, data.n_usable / len(self.y)


@dataclass(frozen=True, eq=False)
class Ranks:
    """A row's place along a curve is its rank in each of some `columns`, by their `quantiles`."""

    columns: Ints
    quantiles: Floats

    def of(self, inputs: Floats) -> Floats:
        shares = np.linspace(-0.5, 0.5, self.quantiles.shape[1])
        ranks = [
            np.interp(inputs[:, column], own, shares)
            for column, own in zip(self.columns, self.quantiles, strict=True)
        ]
        return np.array(ranks).reshape(len(self.columns), len(inputs))


class CurveSpace(Space):
    """The inputs are ranked, so that junk is even among them, and no structure gains by their spacing."""

    def __init__(self, sample: Sample, ranks: Ranks | None = None) -> None:
        data = sample.data
        super().__init__(data, sample.settings, sample.rows, sample.run)
        self.sample = sample
        inputs = data.problem.inputs[sample.rows]
        columns = data.straight.sources[np.flatnonzero(data.curved)[:_MOST_AXES]]
        quantiles = np.quantile(inputs[:, columns], np.linspace(0, 1, _MARKS), axis=0).T
        self.ranks = ranks or Ranks(columns, quantiles.reshape(len(columns), _MARKS))
        self._along = self.ranks.of(inputs)
        low, high = np.quantile(sample.y, [0.02, 0.98])
        self.volume = max(min(float(np.ptp(sample.y)), 2 * float(high - low)), 1.0)
        self.widest = self.volume * _WIDEST

    def along(self, model: Model) -> tuple[Floats, Floats]:
        return self._along, np.ones(len(self._along))

    def least_variance(self, model: Model) -> float:
        return self.sample.least

    def is_structure(self, model: Model, deviation: float, weights: Floats) -> bool:
        return deviation < _WIDEST_CURVE * self.volume

    def widened(self, bands: list[tuple[Model, float]]) -> tuple[Space, float]:
        wider = CurveSpace(Sample(self.data, self.settings, _MOST_ROWS, self.run), self.ranks)
        return wider, len(wider.y) / len(self.y)
