"""Gaussian noise with its own σ in each level of a category, as for several sensors in one table."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints, require_shape
from ransac_explorer.core.records import ArrayRecord
from ransac_explorer.mixture.likelihoods.protocol import Likelihood, NoiseRecord, Residuals, averaged_over
from ransac_explorer.mixture.sample import Sample
from ransac_explorer.prepare.levels import NO_FACTOR, Factor, FactorRecord

# The log variances are Gaussian about their mean, with one of these deviations.
_SPREADS = np.array([0.4, 0.8, 1.6, 3.2, 6.4])[:, None]
_SPREAD_PRIOR = np.log(np.full(len(_SPREADS), 1 / len(_SPREADS)))
_PRICE = 2.0  # nats, so that a noise model that needs no levels wins a tie
_FEWEST_ROWS = 4  # in a typical level
_PLAINLY_UNEVEN = 4.0  # from this ratio of two levels' scatter, constant noise is a poor start


class ByLevelRecord(NoiseRecord, frozen=True, tag="by-level"):
    factor: FactorRecord
    ratios: ArrayRecord
    level_degrees_of_freedom: ArrayRecord

    def likelihood(self, n_features: int) -> "ByLevel":
        factor = self.factor.factor(n_features)
        ratios, dofs = self.ratios.floats(), self.level_degrees_of_freedom.floats()
        require_shape(ratios, (factor.n_levels,))
        require_shape(dofs, (factor.n_levels,))
        return ByLevel(self.variance, self.degrees_of_freedom, 0.0, factor, ratios, dofs)


@dataclass(frozen=True, eq=False)
class ByLevel(Likelihood):
    """Each level's variance is the overall one times its entry in `ratios`, and is known to its `dofs`."""

    name = "varying"
    record_type = ByLevelRecord
    factor: Factor = NO_FACTOR
    ratios: Any = None
    dofs: Any = None

    @property
    def description(self) -> str:
        return f"varying with {self.factor.name}"

    @classmethod
    def measured(cls, sample: Sample) -> Self | None:
        for factor in _factors(sample):
            scatter = found[1] if (found := sample.data.near_in_level(factor)) else np.zeros(1)
            known = scatter[scatter > 0]
            if len(known) and known.max() > _PLAINLY_UNEVEN * known.min():
                variances = np.where(scatter > 0, scatter, known.max()) ** 2
                overall = math.exp(np.log(variances).mean())
                return cls(overall, 1.0, _PRICE, factor, variances / overall, np.ones(len(scatter)))
        return None

    @classmethod
    def proposals(cls, residuals: Residuals, present: Likelihood, asked: bool) -> Sequence[Self]:
        own = present.factor if isinstance(present, ByLevel) else None
        factors = [] if present.wraps else _factors(residuals.sample)
        return [cls(factor=factor).learnt(residuals) for factor in factors if factor != own]

    def learnt(self, residuals: Residuals) -> Self:
        """Each level's log variance is shrunk towards the others', the more so the fewer rows it has."""
        sample, size = residuals.sample, self.factor.n_levels
        levels = _levels(sample, self.factor)
        counts = np.bincount(levels, residuals.weights, size) + 1e-9
        squares = np.bincount(levels, residuals.weights * residuals.values**2, size)
        own = np.log(np.maximum(squares / counts, sample.least))
        dofs = counts * min(residuals.dof / residuals.total, 1.0)
        errors = 2 / dofs  # the variance of each logarithm
        widths = _SPREADS**2 + errors
        means = (own / widths).sum(axis=1, keepdims=True) / (1 / widths).sum(axis=1, keepdims=True)
        best, price = averaged_over(
            -0.5 * (np.log(widths) + (own - means) ** 2 / widths).sum(axis=1), _SPREAD_PRIOR
        )
        mean, prior = float(means[best, 0]), float(_SPREADS[best, 0]) ** 2
        logarithms = mean + (own - mean) * prior / (prior + errors)
        price += 0.5 * float((np.log1p(prior / errors) + (logarithms - mean) ** 2 / prior).sum())
        price += _PRICE + math.log(len(sample.data.factors))
        # The overall σ is a typical level's, so that one noisy level does not set the size of every fault.
        overall = math.exp(float(logarithms @ counts / counts.sum()))
        ratios = np.exp(logarithms) / overall
        return type(self)(*residuals.level(overall), price, self.factor, ratios, dofs + 2 / prior)

    def record(self) -> NoiseRecord:
        ratios, dofs = ArrayRecord.of(self.ratios), ArrayRecord.of(self.dofs)
        return ByLevelRecord(self.variance, self.dof, self.factor.record(), ratios, dofs)

    def relative(self, features: Floats, fitted: Floats) -> Any:
        return self.ratios[self.factor.levels(features)]

    def units(self, features: Floats) -> Floats | None:
        return np.sqrt(self.ratios)[self.factor.levels(features)]

    def at(self, features: Floats, fitted: Floats) -> tuple[Any, Any]:
        levels = self.factor.levels(features)
        return self.variance * self.ratios[levels], self.dofs[levels]


def _factors(sample: Sample) -> list[Factor]:
    return [factor for factor in sample.data.factors if len(sample.y) >= _FEWEST_ROWS * factor.n_levels]


def _levels(sample: Sample, factor: Factor) -> Ints:
    return sample.remember(factor, lambda: factor.levels(sample.warped))
