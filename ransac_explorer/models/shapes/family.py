"""A kind of shape as a family of curves: its trials, its geometric fit, and its parameters."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints, require_shape
from ransac_explorer.core.catalog import SHAPES
from ransac_explorer.core.problem import Variable
from ransac_explorer.core.records import ArrayRecord
from ransac_explorer.core.run import Run
from ransac_explorer.core.settings import Settings
from ransac_explorer.core.sheet import Coefficient
from ransac_explorer.models.least_squares import covariance_root
from ransac_explorer.models.protocol import Family, Fit, Learner, Model, ModelRecord, Trial, TrialModel
from ransac_explorer.models.shapes import kernels
from ransac_explorer.models.shapes.protocol import Geometry, Pose
from ransac_explorer.prepare.data import Data, random_rows
from ransac_explorer.prepare.inputs import Encoding
from ransac_explorer.prepare.targets import TargetScale

_MOST_STEPS, _MOST_HALVINGS = 30, 8
_SETTLED = 1e-3  # noise variances: a smaller gain moves the fit by a thirtieth of a standard error
_GUESSED_FROM = 2000  # the most points that a first guess uses
_KNOWN_TO = 1 / 3  # with a larger relative standard error of a size, the points hardly show a bend
_LARGEST = 1000.0  # widths of the scene: a larger radius is a straight line with rounding error
_NUDGE = 1e-6  # the scaled step of the numerical derivatives of the named parameters


def geometry_of(name: str, n_coordinates: int) -> Geometry:
    for geometry in SHAPES[name]:
        if geometry.n_coordinates == n_coordinates:
            return geometry
    wanted = " or ".join(str(geometry.n_coordinates) for geometry in SHAPES[name])
    raise ValueError(f"A {name} needs points with {wanted} coordinates, and these have {n_coordinates}.")


@dataclass(frozen=True, eq=False)
class Shape(Model):
    """It predicts each point's distance from it."""

    geometry: Geometry
    pose: Pose
    covariance_root: Floats
    extrapolates = has_parameters = True

    @property
    def description(self) -> str:
        return self.geometry.name

    def predict(self, x: Floats) -> Floats:
        return self.geometry.distances(self.pose.local(x), self.pose.sizes)

    def along(self, x: Floats) -> Floats:
        return self.geometry.along(self.pose, self.pose.local(x))

    def at(self, along: Floats) -> Floats:
        return self.pose.placed(self.geometry.at(self.pose, along))

    @property
    def bends(self) -> bool:
        """Whether the points determine its sizes. A circle through points on a line has none to speak of."""
        errors = np.linalg.norm(
            self.covariance_root[:, len(self.covariance_root) - len(self.pose.sizes) :], axis=0
        )
        return bool(((errors < _KNOWN_TO * self.pose.sizes) & (self.pose.sizes < _LARGEST)).all())

    def named(self, encoding: Encoding, pose: Pose | None = None) -> dict[str, Any]:
        """Its parameters in the user's units: a number, or an array with one for each coordinate or axis."""
        scale, found = encoding.scales[0], {}
        for name, (unit, value) in self.geometry.parameters(pose or self.pose).items():
            if unit in ("place", "length"):
                value = value * scale
            if unit == "place":
                value = encoding.centres + value
            found[name] = np.array(value) if np.ndim(value) else float(value)
        return found

    def standard_errors(self, encoding: Encoding) -> dict[str, Any]:
        """In the form of `named`. A `point` is free along its shape, so each part gets its error across."""
        # Without the centres, whose size would swallow the digits of so small a change.
        about, slopes = replace(encoding, centres=0 * encoding.centres), []
        for step in _NUDGE * np.eye(self.geometry.n_parameters):
            ends = [self.named(about, self.geometry.moved(self.pose, side * step)) for side in (1, -1)]
            slopes.append(
                {name: _change(ends[0][name], ends[1][name], name) / (2 * _NUDGE) for name in ends[0]}
            )
        errors = {
            name: np.linalg.norm(self.covariance_root @ np.array([item[name] for item in slopes]), axis=0)
            for name in slopes[0]
        }
        if "point" in errors:
            errors["point"] = np.full(len(errors["point"]), np.linalg.norm(errors["point"]))
        return {name: value if np.ndim(value) else float(value) for name, value in errors.items()}

    def parameters(
        self, encoding: Encoding, target: TargetScale, variables: tuple[Variable, ...], reach: float
    ) -> tuple[Coefficient, ...]:
        errors, found = self.standard_errors(encoding), []
        for name, values in self.named(encoding).items():
            parts = ("major", "minor") if name == "axes" else [item.name for item in variables]
            labels = [f"{name} {part}" for part in parts] if np.ndim(values) else [name]
            for label, value, error in zip(
                labels, np.ravel(values).tolist(), np.ravel(errors[name]).tolist(), strict=True
            ):
                most = 1.0 if name in ("direction", "normal") else math.inf  # of a unit vector
                ends = max(value - reach * error, -most), min(value + reach * error, most)
                found.append(Coefficient(label, value, error, *ends))
        return tuple(found)

    def written(self, coefficients: tuple[Coefficient, ...], target: Variable) -> str:
        values: dict[str, list[str]] = {}
        for item in coefficients:
            values.setdefault(item.name.split()[0], []).append(f"{item.value:.6g}")
        parts = (
            f"{name} ({', '.join(own)})" if len(own) > 1 else f"{name} {own[0]}"
            for name, own in values.items()
        )
        return f"{self.description} with {', '.join(parts)}"

    def record(self) -> ModelRecord:
        arrays = map(ArrayRecord.of, (*self.pose[:3], self.covariance_root))
        origin, frame, sizes, root = arrays
        return ShapeRecord(self.geometry.name, origin, frame, sizes, self.pose.phase, root)


def _change(after: Any, before: Any, name: str) -> Any:
    """The change in a parameter, allowing for a direction that flips and an angle that wraps round."""
    if name == "angle":
        return (after - before + np.pi / 2) % np.pi - np.pi / 2
    return after + before if name in ("direction", "normal") and after @ before < 0 else after - before


class ShapeRecord(ModelRecord, frozen=True, tag="shape"):
    shape: str
    origin: ArrayRecord
    frame: ArrayRecord
    sizes: ArrayRecord
    phase: float
    covariance_root: ArrayRecord

    def model(self, n_features: int) -> Shape:
        if self.shape not in SHAPES.names:
            raise ValueError(f"'{self.shape}' is no shape")
        geometry, root = geometry_of(self.shape, n_features), self.covariance_root.floats()
        pose = Pose(self.origin.floats(), self.frame.floats(), self.sizes.floats(), self.phase)
        require_shape(pose.origin, (n_features,))
        require_shape(pose.frame, (n_features, n_features))
        require_shape(pose.sizes, (geometry.n_sizes,))
        require_shape(root, (geometry.n_parameters,) * 2)
        return Shape(geometry, pose, root)


class ShapeLearner(Learner):
    """With `anchors`, each fit recentres the coordinates along the shape on its points."""

    def __init__(self, geometry: Geometry, x: Floats, anchors: bool = True) -> None:
        self.geometry, self.x, self.anchors = geometry, x, anchors

    def fit(self, y: Floats, precision: Floats, previous: Model | None) -> Fit:
        """Gauss-Newton on the perpendicular distances."""
        geometry, rows = self.geometry, precision.nonzero()[0]
        x, weights = self.x.take(rows, axis=1), precision[rows]
        if geometry.guess_is_best and self.anchors:
            pose, root = geometry.guess(x, weights), None
        elif isinstance(previous, Shape):
            pose, root = self._descended(previous.pose, x, weights)
        else:
            some = random_rows(np.arange(len(rows)), _GUESSED_FROM)
            pose, root = self._descended(geometry.guess(x[:, some], weights[some]), x, weights)
        if self.anchors or root is None:
            pose = geometry.anchored(pose, x, weights)
            root = covariance_root(geometry.slopes(pose, x)[1], np.tile(weights, geometry.across))
        # Each parameter could have been anywhere in a scene of width 1.
        complexity = sum(0.5 * math.log1p(1 / (2 * math.pi * error**2)) for error in root.diagonal().tolist())
        shape = Shape(geometry, pose, root)
        return Fit(shape, shape.predict(self.x), np.zeros(len(y)), geometry.n_parameters, complexity)

    def _descended(self, pose: Pose, x: Floats, weights: Floats) -> tuple[Pose, Floats]:
        """The best pose near one, and a root of its covariance."""
        geometry, weights = self.geometry, np.tile(weights, self.geometry.across)
        residuals, jacobian = geometry.slopes(pose, x)
        for _ in range(_MOST_STEPS):
            root, cost = covariance_root(jacobian, weights), weights @ residuals**2
            whitened = root @ (jacobian @ (weights * residuals))
            if not whitened @ whitened > _SETTLED * min(float(cost) / len(weights), 1.0):
                break
            for halvings in range(_MOST_HALVINGS):
                moved = geometry.moved(pose, whitened @ root / -(4.0**halvings))
                residuals, jacobian = geometry.slopes(moved, x)
                if weights @ residuals**2 < cost:
                    break
            else:
                break
            pose = moved
        return pose, root


@dataclass(frozen=True)
class TrialShape(TrialModel):
    geometry: Geometry

    @property
    def name(self) -> str:  # type: ignore[override]
        return self.geometry.name

    @property
    def n_weights(self) -> int:
        return self.geometry.minimal

    def fit_subsets(self, x: Floats, y: Floats, subsets: Ints) -> Floats:
        pose = self.geometry.guess(x.T[subsets].swapaxes(1, 2), np.ones(subsets.shape))
        return kernels.packed(pose.origin, *self.geometry.scoring(pose))

    def prepare(self, x: Floats) -> Floats:
        out = np.zeros((3, x.shape[1]), np.float32)
        out[: len(x)] = x
        return out

    def predict_trials(self, weights: Floats, prepared: Floats) -> Floats:
        return kernels.distances(weights, prepared)


@dataclass(frozen=True)
class ShapeFamily(Family):
    geometry: Geometry
    records = (ShapeRecord,)
    extrapolates = True

    @property
    def name(self) -> str:  # type: ignore[override]
        return self.geometry.name

    def learner(self, data: Data, rows: Ints | slice, run: Run, plain: bool = False) -> Learner:
        return ShapeLearner(self.geometry, data.features(data.straight, rows))

    def trial(self, data: Data, settings: Settings) -> Trial:
        return Trial(TrialShape(self.geometry), data.straight)
