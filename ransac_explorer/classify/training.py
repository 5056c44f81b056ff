"""What every learner takes and gives."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ransac_explorer.classify.models import DecisionRule, LinearModel, one_per_pair
from ransac_explorer.core.arrays import Floats, Ints, Mask

if TYPE_CHECKING:
    from ransac_explorer.classify.weighting import Weighting


@dataclass(frozen=True, eq=False)
class Examples:
    """Standardised rows × `features`, with `classes` from 0. A `trusted` row always has full weight."""

    features: Floats
    classes: Ints
    trusted: Mask
    n_classes: int

    def __len__(self) -> int:
        return len(self.classes)

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.classes, minlength=self.n_classes)

    @cached_property
    def shares(self) -> Floats:
        """Row weights that sum to 1 and make the classes count equally."""
        return (balance(self.counts) / len(self))[self.classes]

    def take(self, rows: Ints | Mask) -> Examples:
        return replace(
            self, features=self.features[rows], classes=self.classes[rows], trusted=self.trusted[rows]
        )

    def thinned(self, size: int, generator: np.random.Generator) -> Examples:
        """At most about `size` rows in their order, taken equally from each class as far as it goes."""
        if len(self) <= size:
            return self
        chance = (max(size // self.n_classes, 100) / np.maximum(self.counts, 1))[self.classes]
        return self.take(generator.random(len(self)) < chance)


@dataclass(frozen=True, eq=False)
class Step:
    """The model after one round or epoch, and the weighting that follows from it.

    Only the textbook rule has several `weightings`: one for each class's own output.
    """

    model: DecisionRule
    weightings: tuple[Weighting, ...]
    caption: str

    def errors(self, features: Floats, classes: Ints) -> Floats:
        """The error that decides each row's weight."""
        if len(self.weightings) == 1:
            return self.model.errors(features, classes)
        return 1 - self.model.outputs(features)[classes, np.arange(len(classes))]

    def weights(self, errors: Floats, classes: Ints) -> Floats:
        if len(self.weightings) == 1:
            return self.weightings[0](errors)
        weights = np.empty(len(errors))
        for index, weighting in enumerate(self.weightings):
            weights[classes == index] = weighting(errors[classes == index])
        return weights


@dataclass(frozen=True, eq=False)
class Training:
    """The last of the `steps` holds the final model. `chosen` has the value taken for each "auto"."""

    steps: list[Step]
    chosen: dict[str, Any] = field(default_factory=dict)


def some_rows(n_rows: int, most: int) -> Ints:
    """Every row, or always the same `most` at random. A stride could miss classes that alternate."""
    return (
        np.arange(n_rows) if n_rows <= most else np.random.default_rng(0).choice(n_rows, most, replace=False)
    )


def balance(counts: Ints) -> Floats:
    """The weight of a row of each class that gives every class present the same total, and a mean of 1."""
    return counts.sum() / np.count_nonzero(counts) / np.maximum(counts, 1)


def median_model(examples: Examples) -> LinearModel:
    """A boundary halfway between the medians of each pair of classes: crude, but hard to mislead."""
    count, size = examples.n_classes, examples.features.shape[1]
    sample = examples.thinned(4000, np.random.default_rng(0))
    medians = np.zeros((count, size))
    for label in sample.counts.nonzero()[0]:
        medians[label] = np.median(sample.features[sample.classes == label], axis=0)
    targets = one_per_pair(count).T
    gaps, middles = targets @ medians, abs(targets) @ medians / 2
    # Never steeper than the spread along the gap warrants, or close medians would reject nearly every row.
    lengths = np.linalg.norm(gaps, axis=1) + 1e-12
    slopes = gaps / lengths[:, None]
    offsets = (slopes * middles).sum(axis=1)
    reach = np.median(abs(sample.features[some_rows(len(sample), 500)] @ slopes.T - offsets), axis=0)
    return LinearModel(
        count, True, np.column_stack([slopes, -offsets]) / np.maximum(lengths / 2, reach + 1e-3)[:, None]
    )
