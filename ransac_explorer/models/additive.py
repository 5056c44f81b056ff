"""The spline with several inputs: a sum of one penalised spline for each."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints, require_shape
from ransac_explorer.core.records import ArrayRecord
from ransac_explorer.models import spline_kernels as kernels
from ransac_explorer.models.least_squares import (
    MAX_TERMS,
    combine,
    row_blocks,
    solve_ridge,
    variances,
    weighted_moments,
)
from ransac_explorer.models.protocol import Fit, Learner, Model, ModelRecord

# In nats. Each prior width that is learnt is a parameter, and learning them gains evidence even on a plane.
_PRICE, _PRICE_OF_FEATURE = 1.5, 0.5


@lru_cache(maxsize=16)
def _waves(count: int) -> Floats:
    """Spline coefficients of the `count` smoothest basis curves, scaled so that each has the same penalty."""
    differences = np.diff(np.eye(2 * count + 3), 2, axis=0)
    penalties, shapes = np.linalg.eigh(differences.T @ differences)
    waves = (shapes[:, 2 : count + 2] * np.sqrt(penalties[2] / penalties[2 : count + 2])).T
    # An eigenvector's sign is arbitrary, and a stored model must mean the same on every machine.
    return np.ascontiguousarray(waves * np.sign(waves[:, :1]) * np.sqrt(waves.shape[1]))


def _expand(x: Floats, ranges: Floats, n_waves: Ints) -> Floats:
    basis = [np.ones(x.shape[1]), *x]
    for values, (low, high), count in zip(x, ranges, n_waves, strict=True):
        if count:
            positions = (values - low) * (2 * count / (high - low))
            no_covariance = np.zeros((2 * count + 3, 4))
            basis += [kernels.evaluate(positions, wave, no_covariance)[0] for wave in _waves(int(count))]
    return np.array(basis)


@dataclass(frozen=True, eq=False)
class Additive(Model):
    """A linear term in every feature, and `n_waves` smooth basis curves across each one's range."""

    ranges: Floats
    n_waves: Ints
    coefficients: Floats
    covariance_root: Floats
    prior: Floats
    dof: float

    def __post_init__(self) -> None:
        require_shape(self.ranges, (self.n_features, 2))
        require_shape(self.coefficients, (1 + self.n_features + int(abs(self.n_waves).sum()),))
        require_shape(self.covariance_root, self.coefficients.shape * 2)

    @property
    def n_features(self) -> int:
        return len(self.n_waves)

    @property
    def description(self) -> str:
        return f"sum of splines, {self.dof:.0f} degrees of freedom"

    def predict(self, x: Floats) -> Floats:
        return np.concatenate([combine(self.coefficients, self._basis(block)) for block in row_blocks(x)])

    def variance(self, x: Floats) -> Floats:
        return np.concatenate(
            [variances(self.covariance_root, self._basis(block)) for block in row_blocks(x)]
        )

    def _basis(self, x: Floats) -> Floats:
        return _expand(x, self.ranges, self.n_waves)

    def record(self) -> "AdditiveRecord":
        arrays = self.ranges, self.n_waves, self.coefficients, self.covariance_root
        ranges, n_waves, coefficients, root = map(ArrayRecord.of, arrays)
        return AdditiveRecord(ranges, n_waves, coefficients, root, self.dof)


class AdditiveRecord(ModelRecord, frozen=True, tag="additive"):
    ranges: ArrayRecord
    n_waves: ArrayRecord
    coefficients: ArrayRecord
    covariance_root: ArrayRecord
    degrees_of_freedom: float

    def model(self, n_features: int) -> Additive:
        require_shape(n_waves := self.n_waves.ints(), (n_features,))
        coefficients, root = self.coefficients.floats(), self.covariance_root.floats()
        return Additive(
            self.ranges.floats(), n_waves, coefficients, root, np.empty(0), self.degrees_of_freedom
        )


class AdditiveLearner(Learner):
    """Each feature's linear term and its curves get the prior width that the evidence favours."""

    def __init__(self, x: Floats, near: Floats, n_levels: Ints) -> None:
        """The curves span the range of the features `near`. `n_levels` counts each one's distinct values."""
        ranges = np.column_stack([near.min(axis=1), near.max(axis=1)])
        n_levels = np.where(ranges[:, 0] < ranges[:, 1], n_levels, 1)
        most = int(np.clip((min(MAX_TERMS, 160) - len(x)) // max(int((n_levels > 2).sum()), 1), 1, 10))
        self.ranges, self.n_waves = ranges, (n_levels - 2).clip(0, most)
        self.basis = _expand(x, ranges, self.n_waves)
        features = np.arange(len(x))
        self.groups = np.r_[0, 1 + features, 1 + len(x) + np.repeat(features, self.n_waves)]

    def fit(self, y: Floats, precision: Floats, previous: Model | None) -> Fit:
        mean, spread = weighted_moments(y, precision)
        prior = previous.prior if isinstance(previous, Additive) else np.full(len(self.basis), 10 / spread**2)
        found = solve_ridge(self.basis, np.zeros(len(prior)), y - mean, precision, prior)
        coefficients, root, determined, _, fitted, variance = found
        complexity = 0.5 * (prior @ coefficients**2 - np.log(prior).sum()) - np.log(np.diag(root)).sum()
        used, sizes = np.bincount(self.groups, determined), np.bincount(self.groups, coefficients**2)
        learned = ((used + 0.1) / (sizes + 0.1 * 1e-4 * spread**2))[self.groups]
        learned[0] = 1 / spread**2
        complexity += used.clip(0, 1).sum() + _PRICE + _PRICE_OF_FEATURE * len(self.ranges)
        coefficients[0] += mean
        dof = float(determined.sum())
        model = Additive(self.ranges, self.n_waves, coefficients, root, learned, dof)
        return Fit(model, fitted + mean, variance, dof, complexity)
