"""Labelled data whose true classes are known: a recipe, and the sample that it always gives."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints, Mask
from ransac_explorer.core.parameters import check, setting
from ransac_explorer.core.problem import Problem, Variable

FLIP_KINDS = {"symmetric": "Any class to any other", "one-sided": "First class to the others"}
HELD_OUT_ROWS = 1000
HELD_OUT_SHARE = 0.3
_LETTERS = "ABCDEF"


def _blobs(classes: Ints, n_classes: int, along: Floats) -> Floats:
    """Neighbouring centres are 2 apart."""
    angles = 2 * np.pi * classes / n_classes + 1.15 * np.pi
    return np.column_stack([np.cos(angles), np.sin(angles)]) / np.sin(np.pi / n_classes)


def _moons(classes: Ints, n_classes: int, along: Floats) -> Floats:
    arc = np.column_stack([np.cos(np.pi * along) - 0.5, np.sin(np.pi * along) - 0.25])
    return 3 * arc * (1 - 2 * classes)[:, None]


def _rings(classes: Ints, n_classes: int, along: Floats) -> Floats:
    angles = 2 * np.pi * along
    return np.column_stack([np.cos(angles), np.sin(angles)]) * (1 + 2.5 * classes)[:, None]


class ClassSet(NamedTuple):
    """`centres` places rows before their scatter is added. `reads` names the recipe's fields that apply."""

    label: str
    reads: tuple[str, ...]
    centres: Callable[[Ints, int, Floats], Floats] | None = None


_FLIPS = ("flipped_share", "flip_kind", "seed")
_DRAWN = ("n_rows", "n_inputs", "spread", *_FLIPS)
CLASS_SETS = {
    "blobs": ClassSet("Blobs", ("n_classes", *_DRAWN), _blobs),
    "far-cluster": ClassSet("A far mislabelled cluster", ("cluster_share", *_DRAWN), _blobs),
    "imbalanced": ClassSet("Imbalanced, 90 to 10", _DRAWN, _blobs),
    "moons": ClassSet("Moons", _DRAWN, _moons),
    "rings": ClassSet("Rings", ("n_classes", *_DRAWN), _rings),
    "iris": ClassSet("Iris", _FLIPS),
    "wine": ClassSet("Wine", _FLIPS),
    "breast-cancer": ClassSet("Breast cancer", _FLIPS),
    "blank": ClassSet("Draw your own", ("n_classes",)),
}


@dataclass(frozen=True)
class ClassRecipe:
    """Everything that decides a sample. `ClassRecipe(**dataclasses.asdict(recipe))` survives JSON."""

    shape: str = setting("blobs", "example", "The set of labelled rows.", words=tuple(CLASS_SETS))
    n_rows: int = setting(400, "rows", "How many points to make.", kinds=(int,), low=10, high=2_000_000)
    n_classes: int = setting(
        2, "classes", "How many classes to make.", kinds=(int,), low=2, high=len(_LETTERS)
    )
    n_inputs: int = setting(
        2, "inputs", "Inputs after the first two are noise alone.", kinds=(int,), low=2, high=50
    )
    spread: float = setting(
        0.45, "spread", "The scatter of each class. More makes them overlap.", kinds=(float,), low=0, high=100
    )
    cluster_share: float = setting(
        0.2,
        "far cluster",
        "The share of the rows in the mislabelled cluster.",
        kinds=(float,),
        low=0,
        high=0.5,
    )
    flipped_share: float = setting(
        0.0,
        "flipped labels",
        "The share of the labels that are made wrong; if one-sided, the share of the first class's labels.",
        kinds=(float,),
        low=0,
        high=1,
    )
    flip_kind: str = setting(
        "symmetric", "flips", "Whether every class loses labels, or only the first.", words=tuple(FLIP_KINDS)
    )
    seed: int = setting(0, "seed", "Another seed draws another sample.", kinds=(int,), low=0, high=2**32 - 1)

    def __post_init__(self) -> None:
        check(self)

    @property
    def title(self) -> str:
        return CLASS_SETS[self.shape].label

    def sample(self) -> "ClassSample":
        """Draw the data. Changing only `spread` or `flipped_share` changes the same points."""
        if self.shape == "blank":
            return ClassSample(self, self._draw(0, 0), np.empty(0, np.intp), None)
        if CLASS_SETS[self.shape].centres is None:
            whole = _bundled(self.shape)
            held = held_out_rows(whole.target.astype(np.intp), self.seed)
            problem, held_out = whole.take(~held), whole.take(held)
        else:
            problem, held_out = self._draw(self.n_rows, 0), self._draw(HELD_OUT_ROWS, 1)
        truth = problem.target.astype(np.intp)
        labels = flip_labels(truth, self.flipped_share, self.flip_kind, self.seed)
        if self.shape == "far-cluster":
            # The last rows move far behind the first class, and get the second's label.
            far = np.arange(self.n_rows) >= round((1 - self.cluster_share) * self.n_rows)
            problem.inputs[far, :2] += np.array([-5.0, -0.5]) - _blobs(truth[far], 2, np.empty(0))
            truth[far], labels[far] = 0, 1
        return ClassSample(self, replace(problem, target=labels.astype(np.float64)), truth, held_out)

    def _draw(self, count: int, stream: int) -> Problem:
        kind = CLASS_SETS[self.shape]
        n_classes = self.n_classes if "n_classes" in kind.reads else 2
        rows = np.arange(count)
        classes = (rows % 10 == 9).astype(np.intp) if self.shape == "imbalanced" else rows % n_classes
        width = self.n_inputs if kind.centres else 2
        inputs = self.spread * np.random.default_rng([self.seed, stream, 0]).normal(size=(count, width))
        if kind.centres:
            along = np.random.default_rng([self.seed, stream, 1]).random(count)
            inputs[:, :2] += kind.centres(classes, n_classes, along)
        target = Variable("class", "category", tuple(_LETTERS[:n_classes]))
        return Problem.from_arrays(inputs, classes, target_variable=target)


@dataclass(frozen=True, eq=False)
class ClassSample:
    """Training rows with some wrong labels, and `held_out` rows with none. `X, y = sample` unpacks it."""

    recipe: ClassRecipe
    problem: Problem
    true_labels: Ints
    held_out: Problem | None

    @property
    def X(self) -> Floats:
        return self.problem.inputs

    @property
    def y(self) -> Ints:
        return self.problem.target.astype(np.intp)

    @property
    def outlier_mask(self) -> Mask:
        """The rows whose label is wrong."""
        return self.y != self.true_labels

    def __iter__(self) -> Any:
        return iter((self.X, self.y))


def labelled(shape: str = "blobs", **recipe: Any) -> ClassSample:
    """A sample of any set in `CLASS_SETS`; the keywords are the fields of `ClassRecipe`."""
    return ClassRecipe(shape, **recipe).sample()


def flip_labels(labels: Ints, share: float, kind: str = "symmetric", seed: int = 0) -> Ints:
    """A copy with `share` of the labels changed to another class. A larger share adds to the same flips."""
    ClassRecipe(flipped_share=share, flip_kind=kind, seed=seed)  # refuses a bad value
    names = np.unique(labels)
    codes = names.searchsorted(labels)
    if len(names) < 2:
        return np.array(labels)
    generator = np.random.default_rng([seed, 2])
    order, shifts = generator.permutation(len(codes)), generator.integers(1, len(names), len(codes))
    order = order[codes[order] == 0] if kind == "one-sided" else order
    chosen = order[: round(share * len(order))]
    codes[chosen] = (codes[chosen] + shifts[chosen]) % len(names)
    return names[codes]


def held_out_rows(labels: Ints, seed: int = 0) -> Mask:
    """Three in ten of each class, at random. A class always keeps a row to train on."""
    order = np.random.default_rng([seed, 3]).permutation(len(labels))
    held = np.zeros(len(labels), bool)
    for label in np.bincount(labels).nonzero()[0]:
        rows = order[labels[order] == label]
        held[rows[: round(HELD_OUT_SHARE * len(rows))]] = True
    return held


@cache
def _bundled(name: str) -> Problem:
    """One of the sets that come with scikit-learn, whose descriptions credit their makers."""
    from sklearn import datasets

    bunch = getattr(datasets, f"load_{name.replace('-', '_')}")()
    variables = tuple(Variable(str(column)) for column in bunch.feature_names)
    target = Variable("class", "category", tuple(map(str, bunch.target_names)))
    return Problem.from_arrays(bunch.data, bunch.target, variables, target)
