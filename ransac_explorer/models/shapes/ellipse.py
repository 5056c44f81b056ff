"""Ellipses."""

from dataclasses import dataclass

import numpy as np

from ransac_explorer.core.arrays import Floats
from ransac_explorer.core.kernel import kernel
from ransac_explorer.models.shapes.protocol import Geometry, Pose, Unit, centred, solved
from ransac_explorer.models.shapes.spheres import algebraic_sphere

_STEPS = 5  # towards the nearest point; each about squares the error


@dataclass(frozen=True)
class Ellipse(Geometry):
    """Its sizes are its semi-axes, along the axes of its frame."""

    name = "ellipse"
    n_coordinates, n_sizes, minimal = 2, 2, 5
    shifts, turns = (0, 1), ((0, 1),)

    def guess(self, x: Floats, weights: Floats) -> Pose:
        """The conic whose squared terms add up to 1. Where that is no ellipse, the best circle."""
        mean, about = centred(x, weights)
        u, v = about[..., 0, :], about[..., 1, :]
        terms = np.stack([u * u - v * v, 2 * u * v, u, v, np.ones(u.shape)], axis=-2)
        a, b, d, e, f = np.moveaxis(solved(terms, -(u * u + v * v) / 2, weights), -1, 0)
        lean, angle = np.hypot(a, b), np.arctan2(b, a) / 2
        with np.errstate(all="ignore"):
            centre = (
                np.stack([b * e - (0.5 - a) * d, b * d - (0.5 + a) * e], -1) / (0.5 - 2 * lean**2)[..., None]
            )
            level = -f - (d * centre[..., 0] + e * centre[..., 1]) / 2
            sizes = np.sqrt(level[..., None] / np.stack([0.5 + lean, 0.5 - lean], -1))
        middle, radius = algebraic_sphere(about, weights)
        closed = ((sizes > 0) & (sizes < np.inf)).all(axis=-1, keepdims=True)
        frame = np.stack([np.cos(angle), np.sin(angle), -np.sin(angle), np.cos(angle)], -1)
        return Pose(
            mean + np.where(closed, centre, middle),
            frame.reshape(*angle.shape, 2, 2),
            np.where(closed, sizes, radius[..., None]),
        )

    def linearised(self, local: Floats, sizes: Floats) -> tuple[Floats, Floats, Floats]:
        nearest = _nearest(local, sizes)
        normals = nearest / sizes[:, None]
        normals /= np.sqrt(normals[0] ** 2 + normals[1] ** 2)
        residuals = ((local - sizes[:, None] * nearest) * normals).sum(axis=0)
        return residuals[None], normals[None], -(normals * nearest)[None]

    def scoring(self, pose: Pose) -> tuple[Floats, Floats, Floats]:
        radius = np.sqrt(pose.sizes.prod(axis=-1))
        return pose.frame, radius, radius[..., None] / pose.sizes

    def anchored(self, pose: Pose, x: Floats, weights: Floats) -> Pose:
        middle = pose.local(x) @ weights / pose.sizes
        return pose._replace(phase=float(np.arctan2(middle[1], middle[0])))

    def along(self, pose: Pose, local: Floats) -> Floats:
        angles = np.arctan2(local[1] * pose.sizes[0], local[0] * pose.sizes[1]) - pose.phase
        return ((angles + np.pi) % (2 * np.pi) - np.pi)[None] * _mean_radius(pose)

    def at(self, pose: Pose, along: Floats) -> Floats:
        angles = along[0] / _mean_radius(pose) + pose.phase
        return pose.sizes[:, None] * np.array([np.cos(angles), np.sin(angles)])

    def spans(self, pose: Pose) -> Floats:
        return np.array([2 * np.pi * _mean_radius(pose)])

    def parameters(self, pose: Pose) -> dict[str, tuple[Unit, Floats]]:
        major = pose.frame[pose.sizes.argmax()]
        return {
            "centre": ("place", pose.origin),
            "axes": ("length", np.sort(pose.sizes)[::-1]),
            "angle": ("angle", np.arctan2(major[1], major[0]) % np.pi),
        }


def _mean_radius(pose: Pose) -> float:
    """The perimeter over 2π, to a few parts in a thousand."""
    return float(np.mean(pose.sizes**1.5) ** (1 / 1.5))


@kernel
def _nearest(local: Floats, sizes: Floats) -> Floats:
    """The cosine and sine of each nearest point on the ellipse, by steps on its circle of curvature."""
    out, a, b = np.empty(local.shape), sizes[0], sizes[1]
    for row in range(local.shape[1]):
        u, v, cos, sin = abs(local[0, row]), abs(local[1, row]), 0.5**0.5, 0.5**0.5
        for _ in range(_STEPS):
            centre_u, centre_v = (a * a - b * b) * cos**3 / a, (b * b - a * a) * sin**3 / b
            squared = (a * cos - centre_u) ** 2 + (b * sin - centre_v) ** 2
            ratio = np.sqrt(squared / ((u - centre_u) ** 2 + (v - centre_v) ** 2 + 1e-300))
            cos = min(max((centre_u + (u - centre_u) * ratio) / a, 1e-150), 1.0)
            sin = min(max((centre_v + (v - centre_v) * ratio) / b, 1e-150), 1.0)
            length = np.sqrt(cos * cos + sin * sin)
            cos, sin = cos / length, sin / length
        out[0, row], out[1, row] = np.copysign(cos, local[0, row]), np.copysign(sin, local[1, row])
    return out


ELLIPSE = Ellipse()
