"""What a fit asks of a kind of shape. Points are coordinates × rows, in the cloud's scaled units.

Whatever has a leading `...` in its shape may be a batch, one entry for each trial.
"""

from abc import ABC, abstractmethod
from typing import Literal, NamedTuple

import numpy as np

from ransac_explorer.core.arrays import Floats
from ransac_explorer.models.shapes import kernels

Unit = Literal["place", "length", "direction", "angle"]


class Pose(NamedTuple):
    """An `origin` (..., d), a `frame` (..., d, d) with the shape's own axes as rows, and `sizes` (..., k).

    Where a shape goes round, the middle of its points is at the angle `phase`.
    """

    origin: Floats
    frame: Floats
    sizes: Floats
    phase: float = 0.0

    def local(self, x: Floats) -> Floats:
        if self.origin.ndim > 1:
            return self.frame @ (x - self.origin[..., None])
        return kernels.local(*map(np.ascontiguousarray, (self.origin, self.frame, x)))

    def placed(self, local: Floats) -> Floats:
        return self.frame.T @ local + self.origin[:, None]


class Geometry(ABC):
    """Subclass it as a frozen dataclass. A fit may move a pose along the axes in `shifts`, turn each pair of
    axes in `turns`, and change its sizes. Points stray from the shape in `across` directions.
    """

    name: str
    n_coordinates: int
    minimal: int  # points in a trial's subset
    shifts: tuple[int, ...]
    turns: tuple[tuple[int, int], ...]
    n_sizes: int
    across = 1
    guess_is_best = False  # whether `guess` is the geometric fit already

    @property
    def n_parameters(self) -> int:
        return len(self.shifts) + len(self.turns) + self.n_sizes

    @abstractmethod
    def guess(self, x: Floats, weights: Floats) -> Pose:
        """An algebraic fit to points (..., d, n) with weights (..., n)."""

    @abstractmethod
    def linearised(self, local: Floats, sizes: Floats) -> tuple[Floats, Floats, Floats]:
        """The residuals (..., across, n); their slopes in the point (..., across, d, n) and in the sizes."""

    def distances(self, local: Floats, sizes: Floats) -> Floats:
        """Signed where there is one direction across."""
        return self.linearised(local, sizes)[0][0]

    @abstractmethod
    def scoring(self, pose: Pose) -> tuple[Floats, Floats, Floats]:
        """For `kernels.distances`: some axes (..., m, d), the radius about them, and each one's stretch."""

    @abstractmethod
    def anchored(self, pose: Pose, x: Floats, weights: Floats) -> Pose:
        """The same shape, with its places `along` counted from the middle of these points."""

    @abstractmethod
    def along(self, pose: Pose, local: Floats) -> Floats:
        """Where on the shape each point lies, in coordinates that keep lengths or areas."""

    @abstractmethod
    def at(self, pose: Pose, along: Floats) -> Floats:
        """The local points of the shape at these places."""

    @abstractmethod
    def spans(self, pose: Pose) -> Floats:
        """The whole length of each coordinate `along`; infinite where the shape has no end."""

    @abstractmethod
    def parameters(self, pose: Pose) -> dict[str, tuple[Unit, Floats]]: ...

    def rounding(self, pose: Pose, steps: Floats) -> float:
        """The step, across the shape, of a grid that has these `steps` along the coordinates."""
        return float(steps.min())

    def slopes(self, pose: Pose, x: Floats) -> tuple[Floats, Floats]:
        """The residuals (..., across × n), and their Jacobian (..., parameters, across × n)."""
        local = pose.local(x)
        residuals, gradient, by_size = self.linearised(local, pose.sizes)
        rows = [-gradient[..., axis, :] for axis in self.shifts]
        rows += [
            gradient[..., i, :] * local[..., None, j, :] - gradient[..., j, :] * local[..., None, i, :]
            for i, j in self.turns
        ]
        rows += [by_size[..., size, :] for size in range(self.n_sizes)]
        jacobian = np.empty((*residuals.shape[:-2], len(rows), *residuals.shape[-2:]))
        for place, row in enumerate(rows):
            jacobian[..., place, :, :] = row
        return residuals.reshape(*residuals.shape[:-2], -1), jacobian.reshape(*jacobian.shape[:-2], -1)

    def moved(self, pose: Pose, step: Floats) -> Pose:
        """After a `step` (..., parameters), in the order of the Jacobian."""
        n_shifts, frame = len(self.shifts), pose.frame
        origin = pose.origin + (step[..., None, :n_shifts] @ frame[..., self.shifts, :])[..., 0, :]
        if self.turns:
            half, identity = np.zeros((*step.shape[:-1], *frame.shape[-2:])), np.eye(self.n_coordinates)
            for place, (i, j) in enumerate(self.turns, n_shifts):
                half[..., i, j], half[..., j, i] = step[..., place] / 2, -step[..., place] / 2
            frame = np.linalg.solve(identity - half, (identity + half) @ frame)  # Cayley's rotation
        return Pose(origin, frame, abs(pose.sizes + step[..., n_shifts + len(self.turns) :]), pose.phase)


def centred(x: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The weighted mean of points (..., d, n), and the points about it."""
    mean = (x @ weights[..., None])[..., 0] / weights.sum(axis=-1)[..., None]
    return mean, x - mean[..., None]


def principal_axes(about_mean: Floats, weights: Floats) -> Floats:
    """As rows, the longest first."""
    scatter = (about_mean * weights[..., None, :]) @ about_mean.swapaxes(-1, -2)
    return np.linalg.eigh(scatter)[1].swapaxes(-1, -2)[..., ::-1, :]


def solved(terms: Floats, targets: Floats, weights: Floats) -> Floats:
    """Weighted least squares on terms (..., p, n). A degenerate subset gets a useless answer, no error."""
    weighted = terms * weights[..., None, :]
    products = weighted @ terms.swapaxes(-1, -2)
    diagonal = np.einsum("...ii->...i", products)
    diagonal += 1e-13 * diagonal.sum(axis=-1, keepdims=True) + 1e-100
    return np.linalg.solve(products, weighted @ targets[..., None])[..., 0]


def upright(direction: Floats) -> Floats:
    """Of a direction and its opposite, the one whose largest component is positive."""
    return direction * np.sign(direction[abs(direction).argmax()])
