"""Cylinders, from points alone: they need no normals."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from ransac_explorer.core.arrays import Floats
from ransac_explorer.models.shapes.protocol import (
    Geometry,
    Pose,
    Unit,
    centred,
    principal_axes,
    solved,
    upright,
)
from ransac_explorer.models.shapes.spheres import about_centre, algebraic_sphere

_DIRECTIONS = 24  # directions of the axis that a guess tries
_STEPS = 5  # Gauss-Newton steps from the best of them


@dataclass(frozen=True)
class Cylinder(Geometry):
    """Its axis is the first of its frame, and the second points to the middle of its points."""

    name = "cylinder"
    n_coordinates, n_sizes = 3, 1
    minimal = 6  # five points lie on up to six cylinders, and one more tells them apart
    shifts, turns = (1, 2), ((1, 0), (2, 0))

    def guess(self, x: Floats, weights: Floats) -> Pose:
        """Seen along the axis, the points lie on a circle. Their principal axes are tried, for long pipes."""
        mean, about = centred(x, weights)
        frames = _frames() @ principal_axes(about, weights)[..., None, :, :]
        seen, each = frames[..., 1:, :] @ about[..., None, :, :], weights[..., None, :]
        centres, radii = algebraic_sphere(seen, each)
        gaps = np.linalg.norm(seen - centres[..., None], axis=-2) - radii[..., None]
        best = np.nan_to_num((each * gaps * gaps).sum(axis=-1), nan=np.inf).argmin(axis=-1)
        chosen = (*np.indices(best.shape), best)
        origin = mean + (centres[chosen][..., None, :] @ frames[chosen][..., 1:, :])[..., 0, :]
        pose = Pose(origin, frames[chosen], radii[chosen][..., None])
        for _ in range(_STEPS):
            residuals, jacobian = self.slopes(pose, x)
            step = -solved(jacobian, residuals, weights)
            pose = self.moved(pose, step / np.maximum(2 * abs(step[..., 2:4]).max(axis=-1, keepdims=True), 1))
        return pose

    def linearised(self, local: Floats, sizes: Floats) -> tuple[Floats, Floats, Floats]:
        return about_centre(local * np.array([[0.0], [1.0], [1.0]]), sizes)

    def distances(self, local: Floats, sizes: Floats) -> Floats:
        return np.sqrt(local[1] ** 2 + local[2] ** 2) - sizes[0]

    def scoring(self, pose: Pose) -> tuple[Floats, Floats, Floats]:
        return pose.frame[..., 1:, :], pose.sizes[..., 0], np.ones(pose.origin[..., 1:].shape)

    def anchored(self, pose: Pose, x: Floats, weights: Floats) -> Pose:
        middle, (axis, first, second) = pose.local(x) @ weights / weights.sum(), pose.frame
        cos, sin = np.cos(angle := np.arctan2(middle[2], middle[1])), np.sin(angle)
        frame = np.array([axis, cos * first + sin * second, cos * second - sin * first])
        return Pose(pose.origin + middle[0] * axis, frame, pose.sizes)

    def along(self, pose: Pose, local: Floats) -> Floats:
        return np.array([local[0], pose.sizes[0] * np.arctan2(local[2], local[1])])

    def at(self, pose: Pose, along: Floats) -> Floats:
        radius = pose.sizes[0]
        return np.array([along[0], radius * np.cos(along[1] / radius), radius * np.sin(along[1] / radius)])

    def spans(self, pose: Pose) -> Floats:
        return np.array([np.inf, 2 * np.pi * pose.sizes[0]])

    def parameters(self, pose: Pose) -> dict[str, tuple[Unit, Floats]]:
        return {
            "point": ("place", pose.origin),
            "direction": ("direction", upright(pose.frame[0])),
            "radius": ("length", pose.sizes[0]),
        }


@cache
def _frames() -> Floats:
    """Frames whose first axes are the coordinates' own, and then cover a half sphere evenly."""
    heights, angles = (np.arange(_DIRECTIONS) + 0.5) / _DIRECTIONS, np.arange(_DIRECTIONS) * 2.399963
    widths = np.sqrt(1 - heights**2)
    axes = np.vstack(
        [np.eye(3), np.column_stack([heights, widths * np.cos(angles), widths * np.sin(angles)])]
    )
    return principal_axes(axes[:, :, None], np.ones(1))


CYLINDER = Cylinder()
