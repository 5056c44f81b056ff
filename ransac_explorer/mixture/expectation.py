"""The expectation step: each component's odds and density in each row, for one curve."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ransac_explorer.core.arrays import Floats
from ransac_explorer.mixture import kernels
from ransac_explorer.mixture.faults.protocol import Fault, Misfit
from ransac_explorer.mixture.likelihoods.protocol import Likelihood
from ransac_explorer.mixture.sample import Sample
from ransac_explorer.models.protocol import Fit

_PASSES = 3  # over the rates and the noise level, for each training of the curve, which costs far more
FITTED, HELD_OUT = 0, 1


@dataclass(frozen=True, eq=False)
class Training:
    """A curve, with what it was trained on: working `targets`, and the `noise` and its `variances`."""

    fit: Fit
    targets: Floats
    precision: Floats
    noise: Likelihood
    variances: Floats


@dataclass(frozen=True, eq=False)
class Posterior:
    """Each row's chance of being noise about the curve, of being good, and of having each fault."""

    noise: Floats
    good: Floats
    faults: Floats
    rates: Floats


class Expectation:
    """`deviations`, `standardised` residuals and `deviates` each have two rows: `FITTED` and `HELD_OUT`."""

    def __init__(self, sample: Sample, training: Training, faults: Sequence[Fault]) -> None:
        self.sample, self.training, self.faults = sample, training, faults
        fit, noise = training.fit, training.noise
        residuals, self.deviations, self.standardised = kernels.hold_out(
            sample.y, training.targets, fit.fitted, fit.variance, training.precision, training.variances
        )
        self.misfit = misfit = Misfit(sample, residuals, self.deviations[FITTED], fit.fitted, noise)
        self.deviates, slopes = noise.deviates(self.standardised, fit.fitted)
        self._slopes = slopes / self.deviations
        self._odds, self._densities = np.empty((2, len(faults), len(residuals)))
        for place, fault in enumerate(faults):
            self._odds[place], self._densities[place] = fault.odds(misfit), fault.density(misfit)
        if sample.has_repeated:
            self._slopes *= ~sample.repeated
            self._densities[[not fault.discrete for fault in faults]] *= ~sample.repeated
        if sample.constrained:
            self._slopes *= sample.trainable
            self._odds *= sample.free

    def densities(self, rates: Floats) -> tuple[Floats, Floats]:
        """The mixture's density in each row, and how many rows each fault holds."""
        return kernels.densities(
            self.deviates[FITTED],
            self._slopes[FITTED],
            self._odds,
            self._densities,
            rates,
            self.sample.counted,
        )

    def posterior(self, rates: Floats) -> Posterior:
        """A row is weighed by how well the curve predicts it when trained *without* it.

        So a curve cannot earn a row by bending to it, and where the curve is uncertain, at the edge of a
        rejected stretch, it can grow back in.
        """
        sample = self.sample
        kinds = np.array(
            [(fault.most_rate if fault.has_rate else 0, fault.benign) for fault in self.faults], float
        ).reshape(-1, 2)
        least = -1.0 if sample.held else sample.least / self.training.noise.variance
        found = kernels.expect(
            self.deviates[HELD_OUT], self._slopes[HELD_OUT], self._odds, self._densities, rates, kinds,
            sample.counted, sample.most_outliers, least, _PASSES,
        )  # fmt: skip
        return Posterior(*found)
