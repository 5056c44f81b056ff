"""A fitted model: all that is needed to predict and to judge new rows, and nothing of the run behind it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints, Mask, require_shape
from ransac_explorer.core.problem import FORCED_IN, Variable
from ransac_explorer.mixture.noise import Noise
from ransac_explorer.mixture.verdict import Verdict, normal_score, studentised_at
from ransac_explorer.models.polynomial import Polynomial
from ransac_explorer.models.protocol import Model
from ransac_explorer.prepare.inputs import Domain, Encoding
from ransac_explorer.prepare.targets import TargetScale

_FAR_DEVIATIONS = 5.0
_MOST_DOUBT = 400.0  # scaled: a deviation well beyond the targets' central range
_ALL_VARIANCES_UP_TO = 20_000


@dataclass(frozen=True, eq=False)
class Curve:
    """A model together with the scaling of its inputs and its target."""

    encoding: Encoding
    model: Model
    target: TargetScale

    def __post_init__(self) -> None:
        require_shape(self.encoding.sources, (self.model.n_features,))

    def predict(self, inputs: Floats) -> Floats:
        return self.target.unscaled(self.model.predict(self.encoding.features(inputs)))


@dataclass(frozen=True)
class Coefficient:
    name: str
    value: float
    standard_error: float


@dataclass(frozen=True, eq=False)
class Predictor:
    """A row is an outlier if it lies beyond the paper's `threshold` or, with none, scores above `cutoff`.

    Half the scaled `rounding` step of the targets is forgiven.
    """

    variables: tuple[Variable, ...]
    target_variable: Variable
    curve: Curve
    domain: Domain
    scatter: Noise
    threshold: float | None
    cutoff: float = 0.0
    rounding: float = 0.0

    @property
    def description(self) -> str:
        return self.curve.model.description

    def predict(self, inputs: Floats) -> Floats:
        return self.curve.predict(inputs)

    def noise(self, inputs: Floats) -> Floats:
        """σ at each row."""
        variances = self._scatter_at(inputs)[0] + np.zeros(len(inputs))
        return np.sqrt(variances) * self.curve.target.scale

    def band(self, inputs: Floats) -> Floats:
        """How far from the curve a new row may lie before it is flagged."""
        if self.threshold is not None:
            return np.full(len(inputs), self.threshold)
        variances, dof = self._scatter_at(inputs)
        model, far = self.curve.model, self.domain.far_input(inputs) >= 0
        doubt = excusable(model.variance(self.curve.encoding.features(inputs)), model, far, variances)
        width = studentised_at(self.cutoff, dof) * np.sqrt(variances + doubt) + self.rounding / 2
        return np.minimum(width, 1e308 / max(self.curve.target.scale, 1.0)) * self.curve.target.scale

    def _scatter_at(self, inputs: Floats) -> tuple[Any, Any]:
        if self.scatter.profile is None:
            return self.scatter.variance, self.scatter.dof
        fitted = self.curve.model.predict(self.curve.encoding.features(inputs))
        return self.scatter.at(self.domain.encoding.features(inputs), fitted)

    def judge(self, inputs: Floats, target: Floats) -> Verdict:
        """The verdict on new rows, each judged alone, at the cut-off that the fit arrived at."""
        warped = self.domain.encoding.features(inputs)
        x = warped if self.curve.encoding is self.domain.encoding else self.curve.encoding.features(inputs)
        fitted, far_input = self.curve.model.predict(x), self.domain.far_input(inputs)
        scores = None
        if self.threshold is None:
            scores = self.scores(x, warped, self.curve.target.scaled(target), fitted, far_input)
        unforced = np.zeros(len(target), np.int8)
        return self.verdict(target, fitted, scores, warped, self.domain.distance(warped), far_input, unforced)

    def scores(self, x: Floats, warped: Floats, y: Floats, fitted: Floats, far_input: Ints) -> Floats:
        """The scores of rows that the curve was not trained on."""
        variances, dof = self.scatter.at(warped, fitted)
        distances = np.maximum(abs(y - fitted) - self.rounding / 2, 0)
        # Among very many rows the curve's own variance is tiny, and worth its cost only for suspects.
        rows: Any = slice(None) if len(y) <= _ALL_VARIANCES_UP_TO else distances**2 > 4 * variances
        doubt: Floats = np.zeros(len(y))
        doubt[rows] = self.curve.model.variance(np.ascontiguousarray(x[:, rows]))
        doubt = excusable(doubt, self.curve.model, far_input >= 0, variances)
        return normal_score(distances / np.sqrt(variances + doubt), dof)

    def verdict(
        self,
        target: Floats,
        fitted: Floats,
        scores: Floats | None,
        warped: Floats,
        distance: Floats,
        far_input: Ints,
        forced: Ints,
    ) -> Verdict:
        """Gather a verdict from scaled predictions; the paper's rule needs no `scores`."""
        noise = np.sqrt(self.scatter.at(warped, fitted)[0]) * self.curve.target.scale + np.zeros(len(target))
        fitted = self.curve.target.unscaled(fitted)
        with np.errstate(over="ignore"):
            residuals = (
                np.nan_to_num(target - fitted)
                if len(target) and abs(target).max() > 1e300
                else target - fitted
            )
            if scores is None:
                scores, inliers = (
                    np.minimum(abs(residuals) / noise, 1e300),
                    abs(residuals) <= (self.threshold or 0),
                )
            else:
                inliers = scores <= self.cutoff
        if forced.any():
            inliers = np.where(forced == 0, inliers, forced == FORCED_IN)
        unusual = ((distance > _FAR_DEVIATIONS) & (far_input < 0)).nonzero()[0]
        if len(unusual):
            far_input, deviations = far_input.copy(), abs(warped[:, unusual])
            named = self.domain.encoding.sources[deviations.argmax(axis=0)]
            far_input[unusual] = np.where(deviations.max(axis=0) > _FAR_DEVIATIONS, named, -1)
        return Verdict(self.variables, fitted, residuals, noise, scores, inliers, distance, far_input, forced)

    @property
    @np.errstate(all="ignore")  # in extreme units a coefficient may be past the range of a float
    def coefficients(self) -> tuple[Coefficient, ...] | None:
        """A linear or polynomial model's terms in the user's units, intercept first; otherwise None."""
        model, encoding, target = self.curve.model, self.curve.encoding, self.curve.target
        if not isinstance(model, Polynomial):
            return None
        values, errors = (part * target.scale for part in model.unscaled(encoding.centres, encoding.scales))
        values[0] += target.centre
        names = [self._feature_name(*pair) for pair in zip(encoding.sources, encoding.levels, strict=True)]
        return tuple(
            Coefficient(_term_name(term, names), float(value), float(error))
            for term, value, error in zip(model.terms, values, errors, strict=True)
            if all(names[feature] for feature in term)
        )

    def _feature_name(self, source: int, level: int) -> str:
        variable = self.variables[source]
        if level < 0:
            return f"log₁₀ {variable.name}" if variable.log else variable.name
        return f"{variable.name} = {variable.levels[level]}" if level < len(variable.levels) else ""


def excusable(doubt: Floats, model: Model, far: Mask, noise_variance: Any) -> Floats:
    """The part of the curve's own variance that may excuse a residual.

    None does for a flexible model far out, and not knowing a category at all excuses no wild value in it.
    """
    bounded = np.minimum(doubt, np.maximum(_MOST_DOUBT, 100 * noise_variance))
    return bounded if isinstance(model, Polynomial) else np.where(far, 0, bounded)


def _term_name(term: tuple[int, ...], names: list[str]) -> str:
    powers = {names[feature]: term.count(feature) for feature in term}
    return (
        " × ".join(name if power == 1 else f"{name}^{power}" for name, power in powers.items()) or "intercept"
    )
