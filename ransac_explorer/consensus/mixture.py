"""Refinement by expectation-maximisation, scored so that any two refinements can be compared.

A row is weighed by how well the curve predicts it when trained *without* it. So a model cannot earn a row
by bending to it, and where the curve is in doubt, at the edge of a rejected stretch, it can grow back in.
"""

from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ransac_explorer import theory
from ransac_explorer.consensus import mixture_kernels as kernels
from ransac_explorer.consensus.data import Data, random_rows
from ransac_explorer.consensus.forms import Form, chosen
from ransac_explorer.consensus.noise import ALONG_FIT, Noise, learn_profile
from ransac_explorer.consensus.predictor import Curve
from ransac_explorer.consensus.result import Round
from ransac_explorer.consensus.settings import Settings
from ransac_explorer.consensus.starts import Start
from ransac_explorer.consensus.targets import rounding_step, shells
from ransac_explorer.core.arrays import Floats, Ints
from ransac_explorer.core.parameters import AUTO
from ransac_explorer.core.problem import FORCED_IN, FORCED_OUT
from ransac_explorer.core.run import Run
from ransac_explorer.models.protocol import Family, Fit, Model

_MOST_OUTLIERS = 0.92
_PRICE_OF_OUTLIERS = 2.0  # nats, for believing in any at all


class Sample:
    """The rows that refinements are run and compared on, and what the user fixed about the mixture."""

    def __init__(self, data: Data, settings: Settings, most_rows: int, run: Run) -> None:
        self.data, self.settings, self.run = data, settings, run
        rows = random_rows(data.usable.nonzero()[0], most_rows)
        if len(rows) < data.n_usable and data.problem.forced.any():
            rows = np.union1d(rows, (data.problem.forced == FORCED_IN).nonzero()[0])
        self.rounding = rounding_step(data.y[random_rows(rows, 20_000)])
        self.covers_all = len(rows) == data.n_usable
        self.rows = rows if self.rounding else _without_copies(data, rows)
        self.y, self.forced = data.y[self.rows], data.problem.forced[self.rows]
        self.far = data.far_input[self.rows] >= 0
        self.warped = data.features(data.warped).take(self.rows, axis=1)
        self.shells, self.widths = shells(self.y)
        self.most_outliers = min(chosen(settings.outlier_fraction, 1.0), _MOST_OUTLIERS)
        self.held = (
            None
            if settings.noise == AUTO
            else np.clip(settings.noise / data.target_scale.scale, 1e-12, 1e30) ** 2
        )
        # Targets cannot be more exact than their rounding, nor than floating point lets the inputs be.
        coarsest = float((abs(data.straight.centres) / data.straight.scales).max())
        offset = abs(data.target_scale.centre) / data.target_scale.scale
        typical = max(float(np.median(abs(self.y))), 1.0)
        self.least = max(self.rounding**2 / 12, (typical * (1e-7 + 1e-15 * coarsest) + 1e-15 * offset) ** 2)
        self._families: dict[Any, Family] = {}

    def family(self, form: Form, first_dof: float) -> Family:
        key = (form.name, form.size, form.seed, first_dof if form.model == "spline" else 0)
        if key not in self._families:
            self._families[key] = form.family(self.data, self.rows, self.run, first_dof=first_dof)
        return self._families[key]


def _without_copies(data: Data, rows: Ints) -> Ints:
    """A copied row is no new evidence: it would vouch for its twin, and the noise would seem to be nil."""
    if len(rows) > 50_000 or len(np.unique(data.y[rows])) > 0.75 * len(rows):
        return rows
    table = np.column_stack([data.problem.inputs[rows], data.y[rows], data.problem.forced[rows]])
    firsts = np.sort(np.unique(table, axis=0, return_index=True)[1])
    return rows[firsts] if data.n_features + 4 <= len(firsts) <= 0.75 * len(rows) else rows


@dataclass(frozen=True, eq=False)
class _Step:
    form: Form
    fit: Fit
    weights: Floats
    variance: float
    sample: Sample


class Refinement:
    """One line of descent from a starting set. `score` is its log evidence: higher is better."""

    def __init__(self, sample: Sample, form: Form, start: Start, noise: float, first_dof: float = 12) -> None:
        self.sample, self.start = sample, start
        self.score, self.gain, self.trusting, self.varying = -np.inf, np.inf, False, False
        self.model: Model | None = None
        self.steps: tuple[_Step, ...] = ()
        self._adopt(form, first_dof)
        self.weights = self._obeying(start.rows[sample.rows].astype(float))
        self.noise = Noise(sample.held or max(noise**2, sample.least), 1.0)
        self.variances = np.full(len(sample.y), self.noise.variance)
        self.shares = self._shares_of(np.maximum(self.weights, 0.5))

    def _adopt(self, form: Form, first_dof: float) -> None:
        self.form, self.family, sample = form, self.sample.family(form, first_dof), self.sample
        self.forced = sample.forced
        if not form.rigid and sample.far.any():  # a flexible model would bend to a far row, and hide it
            self.forced = np.where(sample.far & (sample.forced == 0), FORCED_OUT, sample.forced).astype(
                np.int8
            )

    def _obeying(self, weights: Floats) -> Floats:
        weights = np.where(self.forced == 0, weights, self.forced == FORCED_IN)
        return weights if weights.sum() >= 2 else np.ones(len(weights))

    def _shares_of(self, weights: Floats) -> Floats:
        lost = np.bincount(self.sample.shells, 1 - weights) + 0.1
        return lost * min(1 / (len(weights) + 3), self.sample.most_outliers / lost.sum())

    def branch(self, form: Form | None = None, first_dof: float = 12) -> "Refinement":
        """A copy to go on with separately, perhaps with another form."""
        other = copy(self)
        other.shares, other.score, other.gain = self.shares.copy(), -np.inf, np.inf
        if form is not None:
            other._adopt(form, first_dof)
            other.weights = other._obeying(self.weights)
            if form.name != self.form.name or form.seed != self.form.seed:
                other.model = None
        return other

    def with_varying_noise(self, along: int) -> "Refinement":
        other = self.branch()
        other.varying, other.noise = True, Noise(self.noise.variance, self.noise.dof, along=along)
        return other

    def trusting_all(self) -> "Refinement":
        """The rival in which no row is an outlier."""
        other = self.branch()
        other.trusting, other.weights = True, self._obeying(np.ones(len(self.weights)))
        return other

    def moved_to(self, sample: Sample) -> "Refinement":
        """The same refinement on other rows, which it first weighs by its present curve."""
        other = self.branch()
        other.sample = sample
        other._adopt(self.form, 12)
        x = sample.data.features(self.form.encoding(sample.data)).take(sample.rows, axis=1)
        fitted, doubts = self.fit.model.predict(x), self.fit.model.variance(x)
        other.variances = self.noise.at(sample.warped, fitted)[0] + np.zeros(len(fitted))
        other.squares, other.doubts = (sample.y - fitted) ** 2, doubts
        other.shares = other._shares_of((other.squares < 9 * (other.variances + doubts)).astype(float))
        other.trusting = False
        other._weigh(passes=2)
        return other

    @property
    def outlier_share(self) -> float:
        return 1 - float(self.weights.mean())

    def advance(self, most_steps: int, enough: float = 0.05) -> "Refinement":
        """Step until the score changes by less than `enough`."""
        for _ in range(most_steps):
            if abs(self.gain) < enough:
                break
            self.step()
        return self

    def train(self) -> None:
        """The maximisation step: fit the curve to the rows as they are now weighed."""
        self.sample.run.check()
        precision = self.weights / self.variances
        if self.form.name not in ("network", "linear", "polynomial", "spline"):
            precision = self.weights  # a wrapped regressor only picks rows, by weight
        self.fit = fit = self.family.fit(self.sample.y, precision, self.model)
        self.model = fit.model
        self.squares, self.doubts = kernels.hold_out(self.sample.y, fit.fitted, fit.variance, precision)
        self.steps += (_Step(self.form, fit, self.weights, self.noise.variance, self.sample),)

    def step(self, reweigh: bool = True) -> None:
        sample = self.sample
        self.train()
        if reweigh and not self.trusting:
            self._weigh(passes=3)
        price = self._learn_noise() + self.fit.complexity
        shares = self.shares
        if self.trusting:
            shares = self._shares_of(self.weights) * (self.weights.min() < 1)
        if not self.trusting or self.weights.min() < 1:
            price += _PRICE_OF_OUTLIERS
        chances = kernels.densities(
            sample.y, self.fit.fitted, self.variances, self.forced, sample.shells, sample.widths, shares
        )
        score = float(np.log(chances).sum()) - price
        self.score, self.gain = score, score - self.score

    def _weigh(self, passes: int) -> None:
        sample = self.sample
        least = -1.0 if sample.held or self.varying else sample.least / self.noise.variance
        weights, rescale = kernels.weigh(
            self.squares, self.doubts, self.variances, self.forced, sample.shells, sample.widths,
            self.shares, sample.most_outliers, least, passes,
        )  # fmt: skip
        if weights.sum() >= 2:
            self.weights, self.variances = weights, self.variances * rescale

    def noise_squares(self) -> Floats:
        """Each row's held-out squared residual, less the part that doubt about the curve explains."""
        return self.squares * (self.variances / (self.variances + self.doubts))

    def _learn_noise(self) -> float:
        """Update the noise from the weighed residuals. Returns the price of describing it."""
        sample, squares, total = self.sample, self.noise_squares(), float(self.weights.sum())
        if sample.held:
            self.noise = Noise(sample.held, 1e12)
            return 0.0
        variance, dof = (
            max(float(self.weights @ squares) / total, sample.least),
            max(total - self.fit.dof, 1.0),
        )
        if not self.varying:
            self.noise, self.variances = Noise(variance, dof), np.full(len(squares), variance)
            return 0.5 * np.log(dof)
        values = self.fit.fitted if self.noise.along == ALONG_FIT else sample.warped[self.noise.along]
        self.noise, price = learn_profile(
            replace(self.noise, variance=variance, dof=dof),
            values,
            squares,
            self.weights,
            self.variances,
            sample.least,
        )
        self.variances = self.noise.at(sample.warped, self.fit.fitted)[0]
        return price

    def rounds(self) -> tuple[Round, ...]:
        data, alpha = self.sample.data, self.sample.settings.inlier_probability
        scale, rounds = data.target_scale.scale, []
        for step in self.steps:
            trained, rows = step.weights >= 0.5, step.sample.rows
            residuals = (step.sample.y - step.fit.fitted)[trained]
            rounds.append(
                Round(
                    Curve(step.form.encoding(data), step.fit.model, data.target_scale),
                    round(len(residuals) * data.n_usable / len(rows)),
                    float(residuals @ residuals / max(len(residuals), 1)) ** 0.5 * scale,
                    theory.distance_threshold(step.variance**0.5, alpha) * scale,
                    trained,
                    None if len(rows) == data.n_rows else rows,
                )
            )
        return tuple(rounds)
