"""The noise of counts: a variance in proportion to the fit, and Poisson's skew to the right."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ransac_explorer.core.arrays import Floats
from ransac_explorer.mixture.likelihoods.proportional import Proportional, ProportionalRecord
from ransac_explorer.mixture.sample import Sample

_MOST_SKEWNESS = 2.0  # a Poisson's at a mean of a quarter, below which nearly every count is 0


class CountsRecord(ProportionalRecord, frozen=True, tag="counts"):
    def likelihood(self, n_features: int) -> "Counts":
        return Counts(
            self.variance, self.degrees_of_freedom, zero=self.zero, floor=self.floor, mean=self.mean
        )


@dataclass(frozen=True, eq=False)
class Counts(Proportional):
    """The 2/3 power of a Poisson count is close to Gaussian, far into both tails."""

    name = "counts"
    record_type = CountsRecord
    gaussian = False
    power = 1

    @classmethod
    def suits(cls, sample: Sample) -> bool:
        return sample.on_ratio_scale and sample.whole_numbers

    def deviates(self, standardised: Floats, fitted: Floats) -> tuple[Floats, Any]:
        skewness = self._skewness(fitted)
        ratios = 1 + skewness * standardised  # the count over its mean
        # A count of 0 stands for the whole cell up to a half, over which the slope is finite.
        roots = np.cbrt(abs(ratios) + skewness**2 / 6)
        return 1.5 * (ratios / roots - 1) / skewness + skewness / 4, 1 / roots

    def residuals_at(self, deviates: Any, fitted: Floats) -> Any:
        skewness = self._skewness(fitted)
        powers = 1 + (deviates - skewness / 4) * skewness / 1.5
        ratios = powers
        for _ in range(20):  # each pass gains half a digit
            ratios = powers * np.cbrt(abs(ratios) + skewness**2 / 6)
        return (ratios - 1) / skewness

    def _skewness(self, fitted: Floats) -> Floats:
        levels = abs(fitted - self.zero) + self.floor
        return np.sqrt(self.variance / (self.mean * levels)).clip(1e-6, _MOST_SKEWNESS)
