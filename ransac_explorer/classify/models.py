"""Trained decision rules over standardised features. Using one needs no numba.

Targets are ±1. A row's *margin* for a class is how far that class leads its closest rival on that scale,
so 1 is on target, 0 is on a boundary and −1 is on the rival's target. Its *error* is 1 minus the margin.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints, require_shape

_BLOCK_CELLS = 1 << 18  # rows are scored in blocks that stay in the cache


@cache
def class_pairs(n_classes: int) -> Ints:
    """(pairs, 2): each pair's output aims at −1 for its first class and +1 for its second."""
    return np.column_stack(np.triu_indices(n_classes, 1))


@cache
def one_per_class(n_classes: int) -> Floats:
    """(classes, outputs): each output's target for a row of each class. Two classes share one output."""
    return np.array([[-1.0], [1.0]]) if n_classes == 2 else 2 * np.eye(n_classes) - 1


@cache
def one_per_pair(n_classes: int) -> Floats:
    """As `one_per_class`, with 0 where an output does not learn from a class."""
    first, second = class_pairs(n_classes).T
    classes = np.arange(n_classes)[:, None]
    return (classes == second).astype(np.float64) - (classes == first)


@dataclass(frozen=True, eq=False)
class DecisionRule:
    """`coefficients` has a row for each output: one for each pair of classes if `pairwise`."""

    n_classes: int
    pairwise: bool
    coefficients: Floats

    def outputs(self, features: Floats) -> Floats:
        """Outputs × rows, from rows × features."""
        raise NotImplementedError

    @property
    def n_features(self) -> int:
        raise NotImplementedError

    def margins(self, features: Floats) -> Floats:
        """Classes × rows. The largest in a column names the predicted class."""
        margins = np.empty((self.n_classes, len(features)))
        block = max(256, _BLOCK_CELLS // max(self.coefficients.shape))
        for start in range(0, len(features), block):
            rows = slice(start, start + block)
            margins[:, rows] = self.lead(self.outputs(features[rows]))
        return margins

    def errors(self, features: Floats, classes: Ints) -> Floats:
        return 1 - self.margins(features)[classes, np.arange(len(classes))]

    def lead(self, outputs: Floats) -> Floats:
        """The margins that these outputs give."""
        margins = np.empty((self.n_classes, outputs.shape[1]))
        if self.n_classes == 2:
            margins[0], margins[1] = -outputs[0], outputs[0]
        elif self.pairwise:
            first, second = class_pairs(self.n_classes).T
            for index in range(self.n_classes):
                margins[index] = np.vstack([-outputs[first == index], outputs[second == index]]).min(axis=0)
        else:
            runner_up, best = np.partition(outputs, -2, axis=0)[-2:]
            margins[:] = (outputs - np.where(outputs == best, runner_up, best)) / 2
        return margins

    def _require_outputs(self, width: int) -> None:
        count = self.n_classes
        outputs = count * (count - 1) // 2 if self.pairwise or count == 2 else count
        require_shape(self.coefficients, (outputs, width))


@dataclass(frozen=True, eq=False)
class LinearModel(DecisionRule):
    """The last column of `coefficients` is the intercept."""

    def __post_init__(self) -> None:
        self._require_outputs(self.coefficients.shape[1])

    @property
    def n_features(self) -> int:
        return self.coefficients.shape[1] - 1

    def outputs(self, features: Floats) -> Floats:
        return self.coefficients[:, :-1] @ features.T + self.coefficients[:, -1:]


@dataclass(frozen=True, eq=False)
class KernelModel(DecisionRule):
    """A column of `coefficients` for each of the `centres`. A `width` of 0 is the linear kernel 1 + x·c."""

    centres: Floats
    width: float

    def __post_init__(self) -> None:
        self._require_outputs(len(self.centres))

    @property
    def n_features(self) -> int:
        return self.centres.shape[1]

    def outputs(self, features: Floats) -> Floats:
        return self.coefficients @ self.nearness(features)

    def nearness(self, features: Floats) -> Floats:
        """The kernel, as centres × rows."""
        near = self.centres @ features.T
        if not self.width:
            return near + 1
        near -= np.einsum("ij,ij->i", self.centres, self.centres)[:, None] / 2
        near -= np.einsum("ij,ij->i", features, features) / 2
        near /= self.width**2
        # The floor keeps exp on its fast path, and lets the nearest centre decide far from all of them.
        near -= np.minimum(near.max(axis=0, initial=-np.inf) + 200, 0)
        return np.exp(near.clip(-600, 0, out=near), out=near)
