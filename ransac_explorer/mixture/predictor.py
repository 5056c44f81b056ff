"""A fitted model: all that is needed to predict and to judge new rows, and nothing of the run behind it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints, Mask
from ransac_explorer.core.problem import FORCED_IN, Problem, Variable
from ransac_explorer.core.sheet import Coefficient
from ransac_explorer.mixture.likelihoods.protocol import Likelihood
from ransac_explorer.mixture.verdict import Verdict, normal_score, studentised_at
from ransac_explorer.models.curve import Curve
from ransac_explorer.models.protocol import Model
from ransac_explorer.prepare.angles import shortest
from ransac_explorer.prepare.contributions import contributions
from ransac_explorer.prepare.inputs import Domain
from ransac_explorer.prepare.relations import Relations

_FAR_DEVIATIONS = 5.0  # of one input, at which it is named as the reason
_MOST_UNCERTAINTY = 400.0  # scaled: a deviation well beyond the targets' central range
_ALL_VARIANCES_UP_TO = 20_000  # rows; among more, the curve's own variance is tiny
_EXTRAPOLATING = 0.25  # of an input's range: fresh rows from the same source seldom lie further outside it


@dataclass(frozen=True, eq=False)
class Assessment:
    """How rows compare with a curve, in scaled units, before any cut-off is applied."""

    fitted: Floats
    variances: Floats
    scores: Floats
    distance: Floats
    far_input: Ints


@dataclass(frozen=True, eq=False)
class Predictor:
    """A row is an outlier if it lies beyond the paper's `threshold` or, with none, scores above `cutoff`.

    Half the scaled `rounding` step of the targets is forgiven. A long tail lowers a row's score by a
    factor of `tail_excuse` at most, and a short one is never known well enough to raise it.
    """

    variables: tuple[Variable, ...]
    target_variable: Variable
    curve: Curve
    domain: Domain
    likelihood: Likelihood
    threshold: float | None
    cutoff: float = 0.0
    rounding: float = 0.0
    tail_excuse: float = np.inf
    residual_dof: float | None = None  # behind the standard errors, where they do not rest on `likelihood`
    # If errors are known: a row of scaled fitted values, and a row of the usual relative error at each.
    error_profile: Floats | None = None
    side: int = 0  # the sign of the only residuals that may be flagged, or 0
    relations: Relations | None = None  # among several inputs

    @property
    def description(self) -> str:
        return self.curve.model.description

    def predict(self, inputs: Floats) -> Floats:
        return self.curve.predict(inputs)

    def extrapolation(self, inputs: Floats) -> str:
        """Words for the rows that lie well outside the inputs that were fitted; empty if none does."""
        return extrapolation_words(self.extrapolates_at(inputs))

    def extrapolates_at(self, inputs: Floats) -> Mask:
        return self.domain.beyond(inputs) > _EXTRAPOLATING

    def contributions(self, inputs: Floats) -> Floats:
        """Rows × inputs: what each input adds to the fit, on the way to the row from a typical one."""
        typical = self.domain.typical_row(self.variables)
        return contributions(self.curve.scaled, typical, inputs, self.variables) * self.curve.target.scale

    def noise(self, inputs: Floats) -> Floats:
        """σ at each row."""
        variances = self.likelihood.at(self.domain.encoding.features(inputs), self.curve.scaled(inputs))[0]
        return np.sqrt(variances + np.zeros(len(inputs))) * self.curve.target.scale

    def band(self, inputs: Floats) -> Floats:
        """How far below and above the curve a good row may lie, as two rows."""
        if self.threshold is not None:
            return np.full((2, len(inputs)), self.threshold)
        model, x, likelihood = self.curve.model, self.curve.encoding.features(inputs), self.likelihood
        fitted = model.predict(x)
        variances, dof = likelihood.at(self.domain.encoding.features(inputs), fitted)
        uncertainty = self.uncertainty(model.variance(x), inputs, variances)
        reach = studentised_at(self.cutoff, dof) + np.zeros(len(inputs))
        tails = -likelihood.residuals_at(-reach, fitted), likelihood.residuals_at(reach, fitted)
        furthest = studentised_at(min(self.cutoff * self.tail_excuse, 1e6), dof)
        width = (
            np.maximum(np.minimum(tails, furthest), reach) * np.sqrt(variances + uncertainty)
            + self.rounding / 2
        )
        return np.minimum(width, 1e308 / max(self.curve.target.scale, 1.0)) * self.curve.target.scale

    def uncertainty(self, own: Floats, inputs: Floats, noise_variance: Any) -> Floats:
        """The variance of the curve itself at each row, from the model's `own`.

        Outside the data, a curve with no formula may stray by the targets' spread for each input range
        travelled.
        """
        bounded = bounded_uncertainty(own, noise_variance)
        return (
            bounded
            if self.curve.model.extrapolates
            else bounded + self.domain.beyond(inputs) ** 2 * np.maximum(noise_variance, 1)
        )

    @property
    def fillable_inputs(self) -> list[int]:
        """The places of those that a new row may lack."""
        return list(range(len(self.variables))) if self.relations else []

    def completed(self, inputs: Floats, missing: Mask | None) -> Floats:
        """With what the rest of its row suggests in the place of each `missing` input."""
        if missing is None or not missing.any():
            return inputs
        if self.relations is None:
            raise ValueError(
                "This model cannot fill in a missing input. Fit it again, with default settings."
            )
        return self.relations.completed(inputs, missing)

    def added_noise(self, completed: Floats, missing: Mask) -> Floats:
        """The standard deviation by which each row's fit may err, for want of its missing inputs."""
        if self.relations is None:
            return np.zeros(len(completed))
        return (
            np.sqrt(self.relations.added_variance(self.curve.scaled, completed, missing))
            * self.curve.target.scale
        )

    def judge(self, inputs: Floats, target: Floats, missing: Mask | None = None) -> Verdict:
        """The verdict on new rows, each judged alone, at the cut-off that the fit arrived at."""
        inputs = self.completed(inputs, missing)
        errors = np.ones(len(target))
        unforced = np.zeros(len(target), np.int8)
        if missing is not None:
            errors = np.hypot(1, self.added_noise(inputs, missing) / self.noise(inputs))
        verdict = self.verdict(target, self.assess(inputs, target, errors), unforced, errors)
        if self.relations is None:
            return verdict
        gaps = np.zeros(inputs.shape, bool) if missing is None else missing
        return verdict.with_cells(self.relations.suspect_cells(inputs, gaps, unforced != 0))

    def restored_verdict(self, problem: Problem, inliers: Mask, scores: Floats, fitted: Floats) -> Verdict:
        """A verdict that was saved, with the rest worked out again."""
        fresh = self.judge(problem.inputs, problem.target, problem.missing)
        residuals = problem.target - fitted
        return replace(
            fresh, fitted=fitted, residuals=residuals, score=scores, inliers=inliers, forced=problem.forced
        )

    def for_errors_times(self, factor: float) -> "Predictor":
        """The same model, with a row whose error is `factor` times the typical one taken as typical."""
        return replace(
            self,
            likelihood=replace(self.likelihood, variance=self.likelihood.variance * factor**2),
            threshold=self.threshold and self.threshold * factor,
            error_profile=None if self.error_profile is None else self.error_profile / np.c_[[1, factor]],
        )

    def assess(
        self, inputs: Floats, target: Floats, errors: Floats | None = None, scored: bool = True
    ) -> Assessment:
        """For rows that the curve was not trained on. `errors` are relative to the typical row's.

        Unless they are `scored`, the scores are left at 0 for the caller to fill in.
        """
        errors = np.ones(len(target)) if errors is None else errors
        y, few = self.curve.target.scaled(target), len(target) <= _ALL_VARIANCES_UP_TO
        parts = [
            self._assess(inputs[rows], y[rows], errors[rows], few, scored)
            for rows in self.domain.encoding.blocks(len(y))
        ]
        return Assessment(*(parts[0] if len(parts) == 1 else map(np.concatenate, zip(*parts, strict=True))))

    def _assess(self, inputs: Floats, y: Floats, errors: Floats, few: bool, scored: bool) -> tuple[Any, ...]:
        model, encoding = self.curve.model, self.domain.encoding
        warped, far_input = encoding.features(inputs), self.domain.far_input(inputs)
        x = warped if self.curve.encoding is encoding else self.curve.encoding.features(inputs)
        fitted, distance = model.predict(x), self.domain.distance(warped)
        variances, dof = self.likelihood.at(warped, fitted)
        variances = variances * errors**2
        residuals: Floats = y - fitted
        if wrap := self.curve.target.wrap:
            residuals = shortest(residuals, wrap.turn / self.curve.target.scale)
        if not scored:
            scores: Floats = np.zeros(len(y))
        elif self.threshold is None:
            rows: Any = slice(None) if few else (residuals**2 > 4 * variances).nonzero()[0]
            excuse = np.zeros(len(y))
            own = model.variance(np.ascontiguousarray(x[:, rows]))
            excuse[rows] = self.uncertainty(own, inputs[rows], variances[rows])
            deviations = np.sqrt(variances + excusable(excuse, model, far_input >= 0))
            scores = self.scores(residuals, fitted, deviations, dof)
        else:
            scores = abs(residuals) / np.sqrt(variances)
        if len(unusual := ((distance > _FAR_DEVIATIONS) & (far_input < 0)).nonzero()[0]):
            deviations = abs(warped[:, unusual])
            named = encoding.sources[deviations.argmax(axis=0)]
            far_input[unusual] = np.where(deviations.max(axis=0) > _FAR_DEVIATIONS, named, -1)
        return fitted, variances, scores, distance, far_input

    def scores(
        self, residuals: Floats, fitted: Floats, deviations: Floats, dof: Any, spread: Any = 1.0
    ) -> Floats:
        """The Gaussian deviate that is as rare as each held-out residual, if deviates have that `spread`."""
        if self.rounding:
            residuals = residuals - residuals.clip(-self.rounding / 2, self.rounding / 2)
        standardised = residuals / deviations
        plain = normal_score(standardised / spread, dof)
        if self.likelihood.gaussian:
            return plain
        tailed = normal_score(self.likelihood.deviates(standardised, fitted)[0] / spread, dof)
        return np.minimum(plain, np.maximum(tailed, plain / self.tail_excuse))

    def verdict(self, target: Floats, rows: Assessment, forced: Ints, errors: Any = 1.0) -> Verdict:
        fitted = self.curve.target.unscaled(rows.fitted)
        with np.errstate(over="ignore"):
            noise = np.sqrt(rows.variances) * self.curve.target.scale
            residuals: Floats = target - fitted
        if wrap := self.curve.target.wrap:
            residuals = wrap.shortest(residuals)
        if len(target) and abs(target).max() > 1e300:
            residuals = np.nan_to_num(residuals)
        inliers = (
            rows.scores <= self.cutoff
            if self.threshold is None
            else abs(residuals) <= self.threshold * errors
        )
        if self.side:
            inliers = inliers | (self.side * residuals < 0)
            rows = replace(rows, scores=rows.scores * (self.side * residuals >= 0))
        if forced.any():
            inliers = np.where(forced == 0, inliers, forced == FORCED_IN)
        return Verdict(
            self.variables,
            fitted,
            residuals,
            noise,
            rows.scores,
            inliers,
            rows.distance,
            rows.far_input,
            forced,
        )

    @property
    @np.errstate(all="ignore")  # in extreme units a coefficient may be past the range of a float
    def coefficients(self) -> tuple[Coefficient, ...] | None:
        """The model's parameters in the user's units; None if it has no formula."""
        model, encoding, target = self.curve.model, self.curve.encoding, self.curve.target
        if not model.has_parameters:
            return None
        return model.parameters(encoding, target, self.variables, self.reach())

    def reach(self, level: float = 0.95) -> float:
        """How many standard errors an interval at this level spans on each side."""
        from scipy.special import stdtrit  # slow to import

        return float(stdtrit(self.residual_dof or self.likelihood.dof, (1 + level) / 2))

    def concluded(self) -> "Predictor":
        return replace(self, curve=replace(self.curve, model=self.curve.model.concluded(self.reach())))

    def usual_errors(self, fitted: Floats) -> Any:
        """The relative error to expect of a new row: that of the rows with a like fit."""
        return (
            1.0
            if self.error_profile is None
            else np.interp(fitted, self.error_profile[0], self.error_profile[1])
        )


def extrapolation_words(outside: Mask) -> str:
    rows = f"{np.count_nonzero(outside):,} of {len(outside):,} rows"
    words = f"The model extrapolates in {rows}, which lie far outside the inputs that it was fitted to."
    return words if outside.any() else ""


def bounded_uncertainty(uncertainty: Floats, noise_variance: Any) -> Floats:
    """Cap the curve's variance, so that an extreme value is flagged even in a category never seen."""
    return np.minimum(uncertainty, np.maximum(_MOST_UNCERTAINTY, 100 * noise_variance))


def excusable(uncertainty: Floats, model: Model, far: Mask) -> Floats:
    """The part of the curve's variance that may lower a row's score.

    An input far from the data is itself a fault, so there only a model with a formula keeps its variance.
    """
    return uncertainty if model.extrapolates else np.where(far, 0, uncertainty)
