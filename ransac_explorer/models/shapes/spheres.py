"""Circles and spheres."""

from dataclasses import dataclass

import numpy as np

from ransac_explorer.core.arrays import Floats
from ransac_explorer.models.shapes.protocol import Geometry, Pose, Unit, centred, principal_axes, solved


@dataclass(frozen=True)
class Sphere(Geometry):
    """The first axis of its frame points to the middle of its points."""

    name: str
    n_coordinates: int
    turns = ()
    n_sizes = 1

    def __post_init__(self) -> None:
        vars(self).update(minimal=self.n_coordinates + 1, shifts=tuple(range(self.n_coordinates)))

    def guess(self, x: Floats, weights: Floats) -> Pose:
        centre, radius = algebraic_sphere(x, weights)
        frame = np.broadcast_to(np.eye(self.n_coordinates), (*centre.shape, self.n_coordinates))
        return Pose(centre, frame, radius[..., None])

    def linearised(self, local: Floats, sizes: Floats) -> tuple[Floats, Floats, Floats]:
        return about_centre(local, sizes)

    def distances(self, local: Floats, sizes: Floats) -> Floats:
        return np.sqrt(np.einsum("ij,ij->j", local, local)) - sizes[0]

    def scoring(self, pose: Pose) -> tuple[Floats, Floats, Floats]:
        return pose.frame, pose.sizes[..., 0], np.ones(pose.origin.shape)

    def anchored(self, pose: Pose, x: Floats, weights: Floats) -> Pose:
        towards = x @ weights / weights.sum() - pose.origin
        frame = principal_axes(towards[:, None], np.ones(1))
        return pose._replace(frame=frame if frame[0] @ towards >= 0 else -frame)

    def along(self, pose: Pose, local: Floats) -> Floats:
        """On a sphere, the height and the longitude, which keep areas (Archimedes)."""
        angles = np.arctan2(local[-1], local[-2])
        if self.n_coordinates == 2:
            return pose.sizes * angles[None]
        return pose.sizes * np.array([local[0] / (np.linalg.norm(local, axis=0) + 1e-300), angles])

    def at(self, pose: Pose, along: Floats) -> Floats:
        ring = np.array([np.cos(angles := along[-1] / pose.sizes), np.sin(angles)])
        if self.n_coordinates == 2:
            return pose.sizes * ring
        heights = along[0].clip(-pose.sizes, pose.sizes)
        return np.vstack([heights, np.sqrt(pose.sizes**2 - heights**2) * ring])

    def spans(self, pose: Pose) -> Floats:
        return pose.sizes * np.array([2, 2 * np.pi][3 - self.n_coordinates :])

    def parameters(self, pose: Pose) -> dict[str, tuple[Unit, Floats]]:
        return {"centre": ("place", pose.origin), "radius": ("length", pose.sizes[0])}


def algebraic_sphere(x: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The centre and the radius that fit the squared distances best (Kåsa), and a minimal subset exactly."""
    mean, about = centred(x, weights)
    squares = (about * about).sum(axis=-2)
    offset = solved(about, squares / 2, weights)
    typical = (squares * weights).sum(axis=-1) / weights.sum(axis=-1)
    return mean + offset, np.sqrt(typical + (offset * offset).sum(axis=-1))


def about_centre(local: Floats, sizes: Floats) -> tuple[Floats, Floats, Floats]:
    """`Geometry.linearised` for the distance from the origin, less a radius."""
    lengths = np.sqrt((local * local).sum(axis=-2, keepdims=True))
    return lengths - sizes[..., None], (local / (lengths + 1e-300))[..., None, :, :], -np.ones((1, 1, 1))


CIRCLE, SPHERE = Sphere("circle", 2), Sphere("sphere", 3)
