"""What consensus regression asks of a model.

Everything here works on scaled values. Features `x` are float64 with the rows on the last axis.
"""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from ransac_explorer.core.arrays import Floats, Ints


class Model(Protocol):
    """A trained curve."""

    @property
    def n_features(self) -> int: ...

    @property
    def description(self) -> str: ...

    def predict(self, x: Floats) -> Floats: ...

    def variance(self, x: Floats) -> Floats:
        """The variance of each prediction: how little the training rows pin the curve down there."""


@dataclass(frozen=True, eq=False)
class Fit:
    """A model with its predictions for the family's rows, and their variances.

    `dof` counts the parameters that the data determine. `complexity` is what they cost, in nats: minus the
    log of the Occam factor, so that likelihood less complexity compares models of any family and size.
    """

    model: Model
    fitted: Floats
    variance: Floats
    dof: float
    complexity: float


class Family(Protocol):
    """A kind of curve, bound to the features of the rows that it will be trained on."""

    def fit(self, y: Floats, precision: Floats, previous: Model | None) -> Fit:
        """Minimise Σ precision × residual², going on from `previous` if that is of this family."""


class TrialModel(Protocol):
    """A small model that is trained on many subsets at once. Equal values train alike."""

    @property
    def n_weights(self) -> int:
        """The fewest rows that determine it."""

    @property
    def batch(self) -> int:
        """Subsets are given in whole batches of this many."""

    def fit_subsets(self, x: Floats, y: Floats, subsets: Ints) -> NDArray[Any]:
        """One row of weights for each row of `subsets`."""

    def prepare(self, x: Floats) -> Floats:
        """`x` in the form that `predict_trials` takes, still with the rows last."""

    def predict_trials(self, weights: NDArray[Any], prepared: Floats) -> Floats:
        """Trials × rows."""


def weighted_moments(y: Floats, precision: Floats) -> tuple[float, float]:
    """The weighted mean of the rows being fitted, and their spread about it, which is at least their noise.

    Every such row counts alike in the spread: a model must be able to reach the noisy ones too.
    """
    total, used = precision.sum(), np.sign(precision)
    mean, count = precision @ y / total, used.sum()
    return float(mean), float(np.square(y - mean) @ used / count + count / total) ** 0.5
