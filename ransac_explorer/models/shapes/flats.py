"""Lines and planes."""

from dataclasses import dataclass

import numpy as np

from ransac_explorer.core.arrays import Floats
from ransac_explorer.models.shapes.protocol import Geometry, Pose, Unit, centred, principal_axes, upright


@dataclass(frozen=True)
class Flat(Geometry):
    """It lies along the first `n_along` axes of its frame."""

    name: str
    n_coordinates: int
    n_along: int
    n_sizes = 0
    guess_is_best = True

    def __post_init__(self) -> None:
        across = tuple(range(self.n_along, self.n_coordinates))
        turns = tuple((axis, other) for axis in across for other in range(self.n_along))
        vars(self).update(minimal=self.n_along + 1, across=len(across), shifts=across, turns=turns)

    def guess(self, x: Floats, weights: Floats) -> Pose:
        mean, about = centred(x, weights)
        return Pose(mean, principal_axes(about, weights), mean[..., :0])

    def linearised(self, local: Floats, sizes: Floats) -> tuple[Floats, Floats, Floats]:
        gradient = np.eye(self.n_coordinates)[self.n_along :, :, None]
        return local[..., self.n_along :, :], gradient, gradient[:, :0]

    def distances(self, local: Floats, sizes: Floats) -> Floats:
        return local[-1] if self.across == 1 else np.sqrt(local[-1] ** 2 + local[-2] ** 2)

    def scoring(self, pose: Pose) -> tuple[Floats, Floats, Floats]:
        axes = pose.frame[..., self.n_along :, :]
        return axes, np.zeros(axes.shape[:-2]), np.ones(axes.shape[:-1])

    def anchored(self, pose: Pose, x: Floats, weights: Floats) -> Pose:
        """A fit is centred already. A square has no longest axis, so the frame is turned to its sides."""
        if self.n_along == 1:
            return pose
        u, v = pose.local(x)[:2]
        angle = np.angle(-(weights @ (u + 1j * v) ** 4)) / 4
        turn = np.array([[np.cos(angle), np.sin(angle), 0], [-np.sin(angle), np.cos(angle), 0], [0, 0, 1]])
        # The product of fourth moments stands for the area of a rectangle about the points.
        areas = [
            np.prod(np.square(np.square(places)) @ weights) for places in ([u, v], turn[:2, :2] @ [u, v])
        ]
        return pose._replace(frame=turn @ pose.frame) if areas[1] < areas[0] else pose

    def along(self, pose: Pose, local: Floats) -> Floats:
        return local[: self.n_along]

    def at(self, pose: Pose, along: Floats) -> Floats:
        return np.vstack([along, np.zeros((self.across, along.shape[1]))])

    def spans(self, pose: Pose) -> Floats:
        return np.full(self.n_along, np.inf)

    def parameters(self, pose: Pose) -> dict[str, tuple[Unit, Floats]]:
        name, axis = ("direction", 0) if self.n_along == 1 else ("normal", -1)
        return {"point": ("place", pose.origin), name: ("direction", upright(pose.frame[axis]))}

    def rounding(self, pose: Pose, steps: Floats) -> float:
        return float(np.linalg.norm(pose.frame[self.n_along :] * steps)) / self.across**0.5


LINE, LINE_IN_SPACE, PLANE = Flat("line", 2, 1), Flat("line", 3, 1), Flat("plane", 3, 2)
