"""The expectation step: each component's odds and density in each row, for one curve."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ransac_explorer.core.arrays import Floats
from ransac_explorer.mixture import kernels
from ransac_explorer.mixture.faults.protocol import Fault, Misfit
from ransac_explorer.mixture.likelihoods.protocol import Likelihood
from ransac_explorer.mixture.sample import Sample
from ransac_explorer.models.protocol import Fit

_PASSES = 3  # updates of the rates and the noise level for each training of the curve, which costs far more
FITTED, HELD_OUT = 0, 1


class Training(NamedTuple):
    """A curve, with what it was trained on: working `targets`, and the `noise` and its `variances`."""

    fit: Fit
    targets: Floats
    precision: Floats
    noise: Likelihood
    variances: Floats


class Posterior(NamedTuple):
    """Each row's probability of being noise about the curve, of being good, and of having each fault."""

    noise: Floats
    n_noise: float
    good: Floats
    n_good: float
    faults: Floats
    rates: Floats


class Expectation:
    """`deviations`, `standardised` residuals and `deviates` each have two rows: `FITTED` and `HELD_OUT`.

    `shrunk` are the held-out residuals, less the part that the curve's own variance explains.
    """

    def __init__(self, sample: Sample, training: Training, faults: Sequence[Fault]) -> None:
        self.sample, self.training, self.faults = sample, training, faults
        fit, targets, precision, noise, variances = training
        found = kernels.hold_out(sample.y, targets, fit.fitted, fit.variance, precision, variances)
        self.shrunk = found[1]
        self.deviations, self._slopes, self.standardised = found[2:4], found[4:6], found[6:]
        self.misfit = misfit = Misfit(
            sample, found[0], found[2], fit.fitted, noise, noise.variance**0.5, noise.units(sample.warped)
        )
        self.deviates = self.standardised
        if not noise.gaussian:
            self.deviates, slopes = noise.deviates(self.standardised, fit.fitted)
            self._slopes *= slopes
        self._odds = np.empty((len(faults), len(targets)))
        self._densities = np.empty((len(faults), len(targets)))
        for place, fault in enumerate(faults):
            self._odds[place], self._densities[place] = fault.odds(misfit), fault.density(misfit)
        if sample.has_repeated:
            self._slopes *= sample.unrepeated
            for place, fault in enumerate(faults):
                if not fault.discrete:
                    self._densities[place] *= sample.unrepeated
        if sample.constrained:
            self._slopes *= sample.trainable
            self._odds *= sample.free

    def densities(self, rates: Floats) -> tuple[Floats, float, Floats]:
        """The mixture's density in each row, its log likelihood, and how many rows each fault holds."""
        return kernels.densities(
            self.deviates[FITTED],
            self._slopes[FITTED],
            self._odds,
            self._densities,
            rates,
            self.sample.counted,
        )

    def posterior(self, rates: Floats) -> Posterior:
        """Each row's weight comes from its leave-one-out residual.

        So a curve cannot win a row by bending to it. And where the curve is uncertain, as at the edge of a
        rejected stretch, it can take rows back.
        """
        sample = self.sample
        least = -1.0 if sample.given_variance else sample.least / self.training.noise.variance
        found = kernels.expect(
            self.deviates[HELD_OUT], self._slopes[HELD_OUT], self._odds, self._densities, rates,
            _kinds(*map(type, self.faults)), sample.counted, sample.most_outliers, least, _PASSES,
        )  # fmt: skip
        return Posterior(*found)


@lru_cache(maxsize=256)
def _kinds(*kinds: type[Fault]) -> Floats:
    """For each kind of fault, its highest rate (0 if the rate is fixed) and whether it is benign."""
    rows = [(kind.most_rate if kind.has_rate else 0, kind.benign) for kind in kinds]
    return np.array(rows, float).reshape(-1, 2)
