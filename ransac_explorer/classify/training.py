"""What every learner takes and gives."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ransac_explorer.classify.models import Model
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

    model: Model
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


def balance(counts: Ints) -> Floats:
    """The weight of a row of each class that gives every class present the same total, and a mean of 1."""
    return counts.sum() / np.count_nonzero(counts) / np.maximum(counts, 1)
