"""A candidate is a curve × a likelihood × fault components, fitted by expectation-maximisation."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ransac_explorer.consensus.starts import Start
from ransac_explorer.core.arrays import Floats
from ransac_explorer.mixture.evidence import evidence
from ransac_explorer.mixture.expectation import HELD_OUT, Expectation, Training
from ransac_explorer.mixture.faults import usual_faults
from ransac_explorer.mixture.faults.protocol import Fault
from ransac_explorer.mixture.likelihoods.protocol import Likelihood, Residuals
from ransac_explorer.mixture.sample import Sample
from ransac_explorer.models.protocol import Family, Fit, Model

_MOST_STEPS = 30
_FORESIGHT = 4.0  # a candidate may yet gain this many times what its last step did
_FIRST_DOF = 6.0  # for a curve that takes over from another: stiff, since the evidence soon loosens it
_FIRST_SHARE = 0.1  # the share of the rows that newly added faults are expected to hold
_DISPUTABLE = 8.0  # σ: another noise model might yet explain a rejected row this near


class Step(NamedTuple):
    """One round of EM: the rows' weights, and the curve and noise variance that they gave."""

    family: Family
    model: Model
    weights: Floats
    fitted: Floats
    variance: float
    sample: Sample
    dof: float


class Candidate:
    """One run of EM from a starting set. `gain` is what its last step added to its `evidence`.

    `weights` are the rows' probabilities of being good, and `noise_weights` of being draws from the `noise`.
    The `with_` methods give a copy with one part exchanged, which has yet to take a step.
    """

    expectation: Expectation
    densities: Floats
    weights: Floats
    n_good: float
    _n_noise: float
    _rates: Floats
    _model: Model | None

    def __init__(
        self,
        sample: Sample,
        family: Family,
        start: Start,
        noise: Likelihood,
        first: Model | float,
        suspected: Sequence[Fault] = (),
    ) -> None:
        """It starts from the `first` model, or from an untrained one with so many degrees of freedom."""
        self.sample, self.family, self.start = sample, family, start
        self.evidence, self.gain = -np.inf, np.inf
        self.steps: tuple[Step, ...] = ()
        self.faults: tuple[Fault, ...] = ()
        self._set_noise(noise, sample.y)
        self._set_weights(start.rows[sample.rows].astype(float))
        if any(not item.essential for item in suspected):
            share = 0.0
        else:
            share = 1 - np.maximum(self.weights, start.benefit_of_doubt).mean()
        self._set_faults([*usual_faults(sample), *suspected], share)
        self._restart(first)
        self.step(reweigh=False)
        self._restart(first)  # the smoothness that it learnt rested on a guessed noise
        self.evidence = -np.inf  # the next step trains on the same rows, and must not pass for convergence

    @property
    def fit(self) -> Fit:
        return self.expectation.training.fit

    @property
    def outlier_share(self) -> float:
        return 1 - self.n_good / len(self.weights)

    @property
    def trusting(self) -> bool:
        """Whether it has no outlier component, apart from the essential ones."""
        return all(fault.essential for fault in self.faults)

    def step(self, reweigh: bool = True, to_mean: bool = False) -> None:
        """Train on the weighted rows, score the result, update the weights, and learn the noise from them.

        `to_mean` trains by plain least squares, which follows a long tail wherever it is heavier.
        """
        sample = self.sample
        sample.run.check()
        targets, variances = sample.y, self.variances
        if not to_mean:
            targets, variances = self.noise.working(targets, self._fitted, variances)
        if sample.has_repeated:
            targets = np.where(sample.repeated, sample.y, targets)
            variances = variances + sample.resolution**2 * sample.repeated
        precision = self.weights / variances if self.family.weighted else self.weights
        offsets = self._offsets(sample)
        fit = sample.learner(self.family).fit(
            targets - sum(offsets) if offsets else targets, precision, self._model
        )
        fit = replace(fit, fitted=sum(offsets, fit.fitted)) if offsets else fit
        self._model = fit.model
        self.steps += (
            Step(self.family, fit.model, self.weights, fit.fitted, self.noise.variance, sample, fit.dof),
        )
        self.expectation = Expectation(
            sample, Training(fit, targets, precision, self.noise, self.variances), self.faults
        )
        self.densities, log_likelihood, counts = self.expectation.densities(self._rates)
        score = evidence(self.expectation, log_likelihood, self.family, counts.tolist(), self.n_good)
        self.evidence, self.gain = score, score - self.evidence
        if reweigh:
            self._reweigh()
        self._learn_noise()

    def settle(self, enough: float, bar: float, fewest: int) -> "Candidate":
        """Step until the evidence gains less than `enough` or, after the `fewest` steps, cannot reach `bar`.

        Leave-one-out weights do not always raise the evidence, so it returns to its best state at the end.
        """
        best = vars(self).copy()
        for done in range(_MOST_STEPS):
            hopeless = bar == np.inf or self.evidence + _FORESIGHT * max(self.gain, 0) < bar
            falling = self.evidence < best["evidence"] and self.gain < 0 and done > 1
            if abs(self.gain) < enough * self.family.tolerance or (done >= fewest and (hopeless or falling)):
                break
            self.step()
            if self.evidence > best["evidence"] - enough:
                best = vars(self).copy()
        if bar != np.inf and self.evidence < best["evidence"]:
            vars(self).update(best, gain=0.0)
        return self

    def _offsets(self, sample: Sample) -> list[Floats]:
        """What faults add to the curve. The `fit` that the rows are compared with includes them."""
        return [found for fault in self.faults if (found := fault.offsets(sample)) is not None]

    def _reweigh(self) -> None:
        posterior, misfit = self.expectation.posterior(self._rates), self.expectation.misfit
        if posterior.n_good >= 2:
            self.noise_weights, self._n_noise, self.weights, self.n_good, chances, self._rates = posterior
            self.faults = tuple(
                [
                    fault.learnt(misfit, chances[place], self.weights)
                    for place, fault in enumerate(self.faults)
                ]
            )

    def _learn_noise(self) -> None:
        residuals = self.residuals()
        self._set_noise(
            self.noise.learnt(residuals) if residuals.total > 0.5 else self.noise, residuals.fitted
        )

    def residuals(self, lenient: bool = False) -> Residuals:
        """With `lenient`, each rejected row that is near the curve gets a weight of a half."""
        sample, expectation, weights = self.sample, self.expectation, self.noise_weights
        total, good, fit = self._n_noise, self.weights, expectation.training.fit
        if lenient:
            near = (abs(expectation.standardised[HELD_OUT]) < _DISPUTABLE) & sample.trainable
            least = 0.5 * sample.unrepeated * near
            weights, good = np.maximum(weights, least), np.maximum(good, least)
            total = float(weights.sum())
        values, variances = expectation.shrunk, expectation.training.variances
        if sample.errors is not None:  # the noise model describes a row of typical error
            values, variances = values / sample.errors, variances / sample.errors**2
        return Residuals(
            sample, fit.fitted, values, variances, weights, total, good, max(self.n_good - fit.dof, 1.0)
        )

    def _set_noise(self, noise: Likelihood, fitted: Floats) -> None:
        sample = self.sample
        self.noise, self._fitted = noise, fitted
        variances = noise.at(sample.warped, fitted)[0]
        if sample.errors is not None:
            variances = variances * sample.errors**2
        self.variances = np.maximum(variances, sample.least_variances)

    def _set_weights(self, weights: Floats) -> None:
        weights = np.maximum(weights * self.sample.trainable, ~self.sample.free)
        self.weights = weights if weights.sum() >= 2 else np.ones(len(weights))
        self.noise_weights = self.weights * self.sample.unrepeated
        self.n_good, self._n_noise = float(self.weights.sum()), float(self.noise_weights.sum())

    def _set_faults(self, faults: Sequence[Fault], share: float) -> None:
        """Those that are new are expected to hold `share` of the rows between them."""
        known = dict(zip(self.faults, self._rates, strict=True)) if self.faults else {}
        n_rows, share = len(self.weights), min(share, self.sample.most_outliers)
        odds = (
            (share * n_rows + 0.2)
            / ((1 - share) * n_rows + 3)
            / max(sum(item.has_rate for item in faults), 1)
        )
        self._rates = np.array(
            [known.get(item, min(odds, item.most_rate) if item.has_rate else 1.0) for item in faults]
        )
        self.faults = tuple(faults)

    def _restart(self, first: Model | float) -> None:
        learner = self.sample.learner(self.family)
        self._model = (
            first if isinstance(first, Model) else learner.untrained(self.weights / self.variances, first)
        )

    def _copy(self) -> "Candidate":
        other = object.__new__(Candidate)
        vars(other).update(vars(self), evidence=-np.inf, gain=np.inf)
        return other

    def with_family(self, family: Family) -> "Candidate":
        other = self._copy()
        other.family = family
        if family.name != self.family.name:
            other._restart(_FIRST_DOF)
        return other

    def with_noise(self, noise: Likelihood, reweigh: bool = True) -> "Candidate":
        other = self._copy()
        other._set_noise(noise, self.fit.fitted)
        if reweigh:
            other._expect_afresh()
            other._learn_noise()
        return other

    def with_weights(self, weights: Floats) -> "Candidate":
        other = self._copy()
        other._set_weights(weights)
        return other

    def with_faults(self, added: Sequence[Fault]) -> "Candidate":
        """With these faults beside its own, and beside the usual ones if it was trusting."""
        other = self._copy()
        missing = [item for item in usual_faults(self.sample) if not item.essential] if self.trusting else []
        other._set_faults([*self.faults, *missing, *added], _FIRST_SHARE)
        other._expect_afresh()
        return other

    def with_trust(self) -> "Candidate":
        other, sample = self._copy(), self.sample
        other._set_weights(np.where(sample.remote | sample.repeated, self.weights, 1))
        other._set_faults([fault for fault in self.faults if fault.essential], 0.0)
        other._learn_noise()
        return other

    def with_sample(self, sample: Sample) -> "Candidate":
        """On other rows, which it first weighs by its present curve."""
        other, fit = self._copy(), self.fit
        x = sample.data.features(self.family.encoding(sample.data), sample.rows)
        fitted = sum(self._offsets(sample), fit.model.predict(x))
        fit = Fit(fit.model, fitted, fit.model.variance(x), fit.dof, fit.complexity)
        other.sample = sample
        other._set_noise(self.noise, fit.fitted)
        other._set_weights(np.ones(len(sample.y)))
        found = [fault for fault in self.faults if not type(fault).usual(self.sample)]
        other._set_faults([*usual_faults(sample), *found], self.outlier_share)
        untrained = Training(fit, sample.y, np.zeros(len(sample.y)), self.noise, other.variances)
        other.expectation = Expectation(sample, untrained, other.faults)
        other._reweigh()
        return other

    def _expect_afresh(self) -> None:
        """Weigh the rows by the present curve, under the noise and the faults as they now are."""
        old = self.expectation.training
        training = Training(old.fit, old.targets, old.precision, self.noise, self.variances)
        self.expectation = Expectation(self.sample, training, self.faults)
        self._reweigh()
