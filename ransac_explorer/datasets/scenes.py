"""Generated points on shapes, amid uniform clutter, in the unit square or cube."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints, Mask
from ransac_explorer.core.outcome import FLAGGED
from ransac_explorer.core.parameters import AUTO, check, chosen, setting
from ransac_explorer.core.problem import Problem, Variable

# Places one structure's points. It takes the structure's number, the count of structures, two uniform numbers
# for each point, and a generator of its own.
Layout = Callable[[int, int, Floats, Floats, np.random.Generator], Floats]


@dataclass(frozen=True)
class SceneKind:
    label: str
    shape: str
    n_coordinates: int
    n_structures: int
    layout: Layout


def _around(turns: Floats) -> Floats:
    return np.column_stack([np.cos(2 * np.pi * turns), np.sin(2 * np.pi * turns)])


def _segments(number: int, count: int, u: Floats, v: Floats, random: np.random.Generator) -> Floats:
    ends = random.random((64, 2, 2))
    first, last = ends[(np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1) > 0.6).argmax()]
    return first + u[:, None] * (last - first)


def _star(number: int, count: int, u: Floats, v: Floats, random: np.random.Generator) -> Floats:
    """Each line joins a corner of a regular polygon to the next but one."""
    first, last = 0.5 + 0.48 * _around(0.25 + np.array([number, number + 2]) / max(count, 3))
    return first + u[:, None] * (last - first)


def _circles(number: int, count: int, u: Floats, v: Floats, random: np.random.Generator) -> Floats:
    radius = random.uniform(0.15, 0.3) if count > 1 else random.uniform(0.25, 0.35)
    return random.uniform(radius, 1 - radius, 2) + radius * _around(u)


def _ellipses(number: int, count: int, u: Floats, v: Floats, random: np.random.Generator) -> Floats:
    ((cos, sin),) = _around(random.random(1))
    ring = _around(u) * random.uniform((0.3, 0.12), (0.4, 0.22))
    return random.uniform(0.4, 0.6, 2) + ring @ np.array([[cos, sin], [-sin, cos]])


def _planes(number: int, count: int, u: Floats, v: Floats, random: np.random.Generator) -> Floats:
    slopes = random.uniform(-0.3, 0.3, 2)
    return np.column_stack([u, v, random.uniform(0.35, 0.65) + slopes[0] * (u - 0.5) + slopes[1] * (v - 0.5)])


def _room(number: int, count: int, u: Floats, v: Floats, random: np.random.Generator) -> Floats:
    """The floor, two walls, a table top, and then shelves."""
    if number < 3:
        return np.insert(np.column_stack([u, v]), (2, 0, 1)[number], float(number == 2), axis=1)
    low = random.uniform(0.2, 0.5, 2)
    return np.column_stack([low[0] + 0.45 * u, low[1] + 0.4 * v, np.full(len(u), 0.35 + 0.13 * (number - 3))])


def _spheres(number: int, count: int, u: Floats, v: Floats, random: np.random.Generator) -> Floats:
    radius, heights = random.uniform(0.2, 0.35), 2 * v - 1
    ball = np.column_stack([np.sqrt(1 - heights**2)[:, None] * _around(u), heights])
    return random.uniform(radius, 1 - radius, 3) + radius * ball


def _pipes(number: int, count: int, u: Floats, v: Floats, random: np.random.Generator) -> Floats:
    pipe = np.column_stack([random.uniform(0.08, 0.2) * _around(u), 0.8 * (v - 0.5)])
    return random.uniform(0.4, 0.6, 3) + pipe @ np.linalg.qr(random.normal(size=(3, 3)))[0]


SCENES = {
    "line": SceneKind("A line of points", "line", 2, 1, _segments),
    "ring": SceneKind("A ring", "circle", 2, 1, _circles),
    "ellipse": SceneKind("An ellipse", "ellipse", 2, 1, _ellipses),
    "star": SceneKind("A star of lines", "line", 2, 5, _star),
    "circles": SceneKind("Overlapping circles", "circle", 2, 4, _circles),
    "plane": SceneKind("A plane", "plane", 3, 1, _planes),
    "room": SceneKind("A room", "plane", 3, 4, _room),
    "sphere": SceneKind("A sphere", "sphere", 3, 1, _spheres),
    "pipe": SceneKind("A pipe", "cylinder", 3, 1, _pipes),
}


@dataclass(frozen=True)
class SceneRecipe:
    """Everything that decides a scene."""

    scene: str = setting("ring", "scene", "The shapes that the good points lie on.", words=tuple(SCENES))
    n_rows: int = setting(500, "points", "How many points to make.", kinds=(int,), low=10, high=2_000_000)
    n_structures: Any = setting(
        AUTO, "structures", "How many shapes to make.", words=(AUTO,), kinds=(int,), low=1, high=8
    )
    noise: float = setting(
        0.0075, "noise", "The standard deviation of each coordinate's noise.", kinds=(float,), low=0, high=1
    )
    outlier_share: float = setting(
        0.4,
        "outliers",
        "The share of the points that really are outliers.",
        symbol="ξ",
        kinds=(float,),
        low=0,
        high=1,
        high_open=True,
    )
    seed: int = setting(0, "seed", "Another seed draws another scene.", kinds=(int,), low=0, high=2**32 - 1)

    def __post_init__(self) -> None:
        check(self)

    @property
    def title(self) -> str:
        return SCENES[self.scene].label

    @property
    def shape(self) -> str:
        return SCENES[self.scene].shape

    @property
    def structure_count(self) -> int:
        """`n_structures`, with "auto" resolved."""
        return chosen(self.n_structures, SCENES[self.scene].n_structures)

    def sample(self) -> "SceneSample":
        """Draw the points. Changing only `noise` or `outlier_share` moves the same ones."""
        kind, count = SCENES[self.scene], self.structure_count
        random = np.random.default_rng([self.seed, 0])
        u, v = random.random((2, self.n_rows))
        labels = np.arange(self.n_rows) % count
        points = self.noise * random.normal(size=(self.n_rows, kind.n_coordinates))
        for number in range(count):
            own = slice(number, None, count)
            points[own] += kind.layout(
                number, count, u[own], v[own], np.random.default_rng([self.seed, 1, number])
            )
        clutter = random.random(points.shape)
        first = self.n_rows - round(self.outlier_share * self.n_rows)
        points[first:], labels[first:] = clutter[first:], FLAGGED
        *across, up = map(Variable, "xyz"[: kind.n_coordinates])
        return SceneSample(
            self, Problem.from_arrays(points[:, :-1], points[:, -1], tuple(across), up), labels
        )


@dataclass(frozen=True, eq=False)
class SceneSample:
    """Generated points, with each one's true structure, or −1. The problem's target is the last axis."""

    recipe: SceneRecipe
    problem: Problem
    labels: Ints

    @property
    def points(self) -> Floats:
        return self.problem.as_points.inputs

    @property
    def outlier_mask(self) -> Mask:
        return self.labels == FLAGGED

    def mislabelled(self, labels: Ints) -> float:
        return mislabelled(labels, self.labels)


def scene(name: str = "ring", **recipe: Any) -> SceneSample:
    """One of `SCENES`. The other arguments are those of `SceneRecipe`."""
    return SceneRecipe(name, **recipe).sample()


def mislabelled(labels: Ints, truth: Ints) -> float:
    """The share of rows with the wrong label, once the structures are matched as well as they can be."""
    from scipy.optimize import linear_sum_assignment  # slow to import

    counts = np.zeros((labels.max() + 2, truth.max() + 2))
    np.add.at(counts, (labels + 1, truth + 1), 1)
    matched = counts[1:, 1:][linear_sum_assignment(counts[1:, 1:], maximize=True)]
    return float(1 - (counts[0, 0] + matched.sum()) / len(truth))
