"""Points with no target. A shape predicts each point's distance from it, which should be 0."""

from functools import cached_property

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints, Mask
from ransac_explorer.core.kernel import kernel
from ransac_explorer.core.problem import FORCED_IN, FORCED_OUT, Problem
from ransac_explorer.prepare.clock import Clock
from ransac_explorer.prepare.data import Data, sorted_rows
from ransac_explorer.prepare.inputs import Domain, Encoding
from ransac_explorer.prepare.targets import TargetScale

_STRAYS = 0.02  # the share of points, on each side, that may lie anywhere without stretching the scene
_SURVEYED = 20_000
_FEWEST_LEVELS = 5  # distinct values that a coordinate needs for its ties to show a grid
_WINDOWS = 4096  # runs of neighbouring points that trials draw from
_LOCAL_SIZES, _SHRINKING = 4, 3.0  # there are so many sizes of run, each so many times shorter than the last
_FEWEST_NEIGHBOURS = 4  # the shortest run, in subsets


class Cloud(Data):
    """Every coordinate has one scale, which makes the scene's longest side 1. `sides` has them all."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.n_rows, self.n_features = problem, problem.n_rows, problem.n_inputs
        if named := [item.name for item in problem.variables if item.kind == "category"]:
            raise ValueError(f"A shape needs coordinates, and '{named[0]}' holds categories.")
        self.usable = problem.forced != FORCED_OUT
        self.n_usable = int(np.count_nonzero(self.usable))
        if self.n_usable < 3:
            raise ValueError(f"Too few points: a shape needs at least 3, and there are {self.n_usable}.")
        points = problem.inputs if self.n_usable == self.n_rows else problem.inputs[self.usable]
        low, high = _bounds(points.T.clip(-1e300, 1e300, order="C"))
        if not (scale := float((high - low).max())) > 1e-300:
            raise ValueError("The points are all in one place, so they hold no shape.")
        zeros, sources = np.zeros(self.n_features), np.arange(self.n_features)
        self.straight = self.warped = Encoding(
            sources, np.full(self.n_features, -1), zeros, zeros, (low + high) / 2, zeros + scale
        )
        fences = np.tile([-np.inf, np.inf], (self.n_features, 1))
        self.domain = Domain(
            np.column_stack([low, high]), fences, self.straight, zeros, np.eye(self.n_features)
        )
        self.sides = (high - low) / scale
        self.target_scale, self.y = TargetScale(0.0, scale), problem.target
        self.n_levels = np.full(self.n_features, self.n_usable)
        self.far_input = np.full(self.n_rows, -1, np.int16)
        self._features, self._kept = {}, {}

    @cached_property
    def order(self) -> Ints:
        """Along a Z-order curve, so that a run of rows is a neighbourhood. The file's order plays no part."""
        return sorted_rows(
            [_z_order(self.features(self.straight)), *self.problem.inputs.T, self.problem.forced]
        )

    def neighbourhoods(self, n_rows: int, subset_size: int) -> Ints:
        """A third of the trials draw from all the points, and the others from ever shorter runs of them."""
        levels = np.maximum(np.arange(_WINDOWS) % (_LOCAL_SIZES + 2) - 1, 0)
        fewest = min(_FEWEST_NEIGHBOURS * subset_size, n_rows)
        sizes = np.maximum(n_rows / _SHRINKING**levels, fewest).astype(int)
        # The golden ratio spreads any number of them evenly.
        middles = (np.arange(_WINDOWS) * 0.6180339887 % 1 * n_rows).astype(int)
        firsts = (middles - sizes // 2).clip(0, n_rows - sizes)
        return np.column_stack([firsts, firsts + sizes])

    def distinct_sample(self, count: int) -> Ints:
        """A `sample` and the rows forced in, with each place once: any shape fits one point's copies."""
        rows = self.sample(count)
        if self.problem.forced.any():
            wanted = self.problem.forced == FORCED_IN
            wanted[rows] = True
            rows = self.in_order(wanted)
        points = self.problem.inputs[rows]
        return rows[np.append((points[1:] != points[:-1]).any(axis=1), True)]

    @property
    def finest(self) -> float:
        """The scaled distance that the coordinates' own rounding hides."""
        return 1e-15 * float(abs(self.straight.centres).max()) / self.target_scale.scale

    @cached_property
    def steps(self) -> Floats:
        """Each coordinate's scaled step, where its values lie on a grid, or else 0."""
        x = np.sort(self.features(self.straight, self.sample(_SURVEYED // 5)), axis=1)
        gaps = [item[item > 0] for item in np.diff(x)]
        return np.array(
            [np.median(item) if _FEWEST_LEVELS <= len(item) + 1 <= x.shape[1] / 2 else 0 for item in gaps]
        )

    @cached_property
    def repeated_values(self) -> Floats:
        return np.empty(0)

    @cached_property
    def repeated(self) -> Mask:
        return np.zeros(self.n_rows, bool)

    @cached_property
    def clock(self) -> Clock | None:
        return None

    @cached_property
    def span(self) -> float:
        return self.target_scale.scale


def _bounds(points: Floats) -> tuple[Floats, Floats]:
    """The scene's corners: those of the points, unless a few lie far beyond the rest. Reorders `points`."""
    n_points = points.shape[1]
    strays = int(_STRAYS * n_points) or int(n_points > 8)
    points.partition(strays)
    points[:, strays + 1 :].partition(n_points - 2 - 2 * strays)
    low, high = points[:, strays], points[:, -1 - strays]
    reach = (high - low).max() / 2 or np.inf
    lowest, highest = points[:, : strays + 1].min(axis=1), points[:, -1 - strays :].max(axis=1)
    return np.maximum(lowest, low - reach), np.minimum(highest, high + reach)


@kernel
def _z_order(x: Floats) -> Ints:
    codes = np.zeros(x.shape[1], np.int64)
    for axis in range(len(x)):
        for row in range(len(codes)):
            bits = np.int64(min(max(x[axis, row] + 0.5, 0.0), 1.0) * (2**20 - 1))
            bits = (bits | bits << 32) & 0x1F00000000FFFF
            bits = (bits | bits << 16) & 0x1F0000FF0000FF
            bits = (bits | bits << 8) & 0x100F00F00F00F00F
            bits = (bits | bits << 4) & 0x10C30C30C30C30C3
            codes[row] |= ((bits | bits << 2) & 0x1249249249249249) << axis
    return codes
