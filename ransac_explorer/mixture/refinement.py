"""Refinement by expectation-maximisation, scored so that any two refinements can be compared.

A row is weighed by how well the curve predicts it when trained *without* it. So a model cannot earn a row
by bending to it, and where the curve is in doubt, at the edge of a rejected stretch, it can grow back in.
"""

import math
from copy import copy
from dataclasses import dataclass, replace

import numpy as np

from ransac_explorer import theory
from ransac_explorer.consensus.forms import BUILT_IN, Form
from ransac_explorer.consensus.starts import Start
from ransac_explorer.core.arrays import Floats, Mask
from ransac_explorer.core.problem import FORCED_IN, FORCED_OUT
from ransac_explorer.mixture import mixture_kernels as kernels
from ransac_explorer.mixture.noise import ALONG_FIT, Noise, learn_profile
from ransac_explorer.mixture.predictor import Curve
from ransac_explorer.mixture.sample import Sample
from ransac_explorer.models.protocol import Fit, Model
from ransac_explorer.models.spline import SplineFamily
from ransac_explorer.result import Round

# Nats a row: losing a real feature is worse than keeping a burst of faults that a curve can follow.
_PRICE_IN_FEATURE = 6.0
_IDLE_NOISE = 0.03  # of the overall level: a machine at rest or at its limit tells nothing finer


@dataclass(frozen=True, eq=False)
class _Step:
    form: Form
    model: Model
    weights: Floats
    fitted: Floats
    variance: float
    sample: Sample


class Refinement:
    """One line of descent from a starting set. `score` is its log evidence: higher is better.

    A `trusting` refinement holds that there are no outliers; a `varying` one lets the noise vary.
    """

    fit: Fit
    squares: Floats
    doubts: Floats
    _noise_price = 0.0

    def __init__(self, sample: Sample, form: Form, start: Start, noise: float, first_dof: float) -> None:
        self.sample, self.start = sample, start
        self.score, self.gain, self.trusting, self.varying = -np.inf, np.inf, False, False
        self.steps: tuple[_Step, ...] = ()
        self.noise = Noise(sample.held or max(noise**2, sample.least), 1.0)
        self.variances = np.full(len(sample.y), self.noise.variance)
        self._adopt(form, start.rows[sample.rows].astype(float), first_dof)
        self.shares = self._shares_of(np.maximum(self.weights, start.benefit_of_doubt))
        self.step(reweigh=False)
        if isinstance(self.family, SplineFamily):  # what it learnt of its stiffness rested on a guessed noise
            self._adopt(form, self.weights, first_dof)

    def _adopt(self, form: Form, weights: Floats, first_dof: float | None) -> None:
        """Take up `form`; afresh if `first_dof` says how supple a first spline should be."""
        self.form, self.family = form, self.sample.family(form)
        self.weights = self._obeying(weights)
        if first_dof is not None:
            self.model: Model | None = None
            if isinstance(self.family, SplineFamily):
                self.model = self.family.untrained(self.weights / self.variances, first_dof)

    def _obeying(self, weights: Floats) -> Floats:
        standing = self.sample.standing
        weights = np.where(standing == FORCED_OUT, 0, np.maximum(weights, standing == FORCED_IN))
        return weights if weights.sum() >= 2 else np.ones(len(weights))

    def _shares_of(self, weights: Floats) -> Floats:
        lost = np.bincount(self.sample.shells, (1 - weights) * (self.sample.standing == 0)) + 0.1
        return lost * min(1 / (len(weights) + 3 + 0.1 * len(lost)), self.sample.most_outliers / lost.sum())

    def branch(self, form: Form | None = None) -> "Refinement":
        """A copy to go on with separately, perhaps with another form."""
        other = copy(self)
        other.shares, other.score, other.gain = self.shares.copy(), -np.inf, np.inf
        if form is not None:
            related = (form.name, form.seed) == (self.form.name, self.form.seed)
            other._adopt(form, self.weights, None if related else 6)
        return other

    def with_noise(self, along: int | None) -> "Refinement":
        """A copy whose noise varies `along` a feature or the fit, or is even."""
        other = self.branch()
        other.varying = along is not None
        other.noise = Noise(self.noise.variance, self.noise.dof, along=ALONG_FIT if along is None else along)
        other.variances = np.full(len(self.weights), self.noise.variance)
        other._noise_price = other._learn_noise()
        return other

    def trusting_all(self) -> "Refinement":
        other = self.branch()
        other.trusting, other.weights = True, self._obeying(np.where(self.sample.far, self.weights, 1))
        return other

    def doubting(self) -> "Refinement":
        """A copy that may have outliers again, and starts by expecting some."""
        other = self.branch()
        if self.trusting:
            other.trusting, other.shares = False, self._shares_of(0.9 * self.weights)
        return other

    def flipped(self, rows: Mask, form: Form) -> "Refinement":
        """A fresh start for `form` from these weights, with the opposite ones for `rows`."""
        other = self.branch()
        other._adopt(form, np.where(rows, 1 - self.weights, self.weights), 10)
        return other

    def moved_to(self, sample: Sample) -> "Refinement":
        """The same refinement on other rows, which it first weighs by its present curve."""
        other = self.branch()
        x = sample.data.features(self.form.encoding(sample.data)).take(sample.rows, axis=1)
        fitted, other.doubts = self.fit.model.predict(x), self.fit.model.variance(x)
        other.sample, other.trusting, other.squares = sample, False, (sample.y - fitted) ** 2
        other.variances = self.noise.at(sample.warped, fitted)[0] + np.zeros(len(fitted))
        other._adopt(self.form, (other.squares < 9 * (other.variances + other.doubts)).astype(float), None)
        other.shares = other._shares_of(other.weights)
        other._weigh(passes=2)
        return other

    @property
    def outlier_share(self) -> float:
        return 1 - float(self.weights.sum()) / len(self.weights)

    def advance(self, most_steps: int, enough: float) -> "Refinement":
        """Step until the score changes by less than `enough`."""
        for _ in range(most_steps):
            if abs(self.gain) < enough:
                break
            self.step()
        return self

    def step(self, reweigh: bool = True, precision: Floats | None = None) -> None:
        """Train on the weighed rows (or with a `precision` of the caller's), then weigh them again."""
        sample = self.sample
        sample.run.check()
        if precision is None:
            # A wrapped regressor takes no weights: it picks its rows by their chance of being good.
            precision = self.weights / self.variances if self.form.name in BUILT_IN else self.weights
        self.fit = fit = self.family.fit(sample.y, precision, self.model)
        self.model = fit.model
        self.squares, self.doubts = kernels.hold_out(sample.y, fit.fitted, fit.variance, precision)
        self.steps += (_Step(self.form, fit.model, self.weights, fit.fitted, self.noise.variance, sample),)
        score = self._evidence()
        self.score, self.gain = score, score - self.score
        if reweigh and not self.trusting:
            self._weigh(passes=3)
        self._noise_price = self._learn_noise()

    def _evidence(self) -> float:
        """Taken under the noise that the curve was trained with, so that it never flatters."""
        sample, fit, shares = self.sample, self.fit, self.shares * (not self.trusting)
        chances = kernels.densities(sample.y, fit.fitted, self.variances, sample.blur, *sample.prior, shares)
        score = float(np.log(chances + 1e-300) @ sample.say) - fit.complexity - self._noise_price
        # A curve that spends most of its rows on itself has too few left to be checked by.
        spare = float(self.weights.sum()) - fit.dof
        score -= max(fit.dof - spare, 0) ** 2 / (2 * max(spare, 0) + 2)
        if not self.trusting:
            # For believing in outliers at all, and for believing in many.
            score -= 1 + 0.5 * math.log(len(sample.y)) - 3 * math.log1p(-float(shares.sum()))
            score -= _PRICE_IN_FEATURE * sample.rows_in_features(self.weights, fit.fitted)
        return score if math.isfinite(score) else -1e300

    def _weigh(self, passes: int) -> None:
        sample, most = self.sample, self.sample.most_outliers
        least = -1.0 if sample.held or self.varying else sample.least / self.noise.variance
        weights, rescale = kernels.weigh(
            self.squares, self.doubts, self.variances, *sample.prior, self.shares, most, least, passes
        )
        if weights.sum() >= 2:
            self.weights, self.variances = weights, self.variances * rescale

    def noise_weights(self) -> Floats:
        """A pile of equal values has no scatter to tell of."""
        weights = self.weights * self.sample.say
        return weights if weights.sum() >= 2 else self.weights

    def noise_squares(self) -> Floats:
        """Each row's held-out squared residual, less the part that doubt about the curve explains."""
        return self.squares * (self.variances / (self.variances + self.doubts))

    def _learn_noise(self) -> float:
        """Update the noise from the weighed residuals. Returns the price of describing it."""
        sample = self.sample
        if sample.held:
            self.noise = Noise(sample.held, 1e12)
            return 0.0
        squares, weights = self.noise_squares(), self.noise_weights()
        total = float(weights.sum())
        variance, dof = max(float(weights @ squares) / total, sample.least), max(total - self.fit.dof, 1.0)
        if not self.varying:
            self.noise, self.variances = Noise(variance, dof), np.full(len(squares), variance)
            return 0.5 * math.log(dof)
        values = self.fit.fitted if self.noise.along == ALONG_FIT else sample.warped[self.noise.along]
        noise = replace(self.noise, variance=variance, dof=dof)
        floor = max(sample.least, _IDLE_NOISE**2 * variance * sample.has_piles)
        self.noise, price = learn_profile(noise, values, squares, weights, self.variances, floor)
        self.variances = self.noise.at(sample.warped, self.fit.fitted)[0]
        # It was one choice among several, and the evidence flatters a supple profile on few rows.
        supple = self.noise.profile.dof if self.noise.profile else 0
        return price + 2 + math.log(len(sample.warped) + 1) + (24 + 5 * supple**2) / dof

    def rounds(self) -> tuple[Round, ...]:
        data, alpha = self.sample.data, self.sample.settings.inlier_probability
        scale, rounds = data.target_scale.scale, []
        for step in self.steps:
            trained, rows = step.weights >= 0.5, step.sample.rows
            residuals = (step.sample.y - step.fitted)[trained]
            rounds.append(
                Round(
                    Curve(step.form.encoding(data), step.model, data.target_scale),
                    round(len(residuals) * data.n_usable / len(rows)),
                    float(residuals @ residuals / max(len(residuals), 1)) ** 0.5 * scale,
                    theory.distance_threshold(step.variance**0.5, alpha) * scale,
                    trained,
                    None if len(rows) == data.n_rows else rows,
                )
            )
        return tuple(rounds)
