"""Consensus regression as scikit-learn regressors."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from ransac_explorer.core.arrays import Floats, Ints
from ransac_explorer.core.equation import is_equation
from ransac_explorer.core.notes import listed
from ransac_explorer.core.problem import Problem
from ransac_explorer.core.settings import MODEL_WISE, POINT_WISE, Settings
from ransac_explorer.core.sheet import GroupSummary, SharingTest, Sheet
from ransac_explorer.estimators.frames import encode_inputs, encode_target, group_place, learn_inputs
from ransac_explorer.estimators.jobs import run_of
from ransac_explorer.estimators.parameters import checked_marks, documented, settings_given
from ransac_explorer.groups.driver import fit_problem
from ransac_explorer.groups.predictor import GroupedPredictor, for_each_group
from ransac_explorer.groups.result import GroupedResult
from ransac_explorer.mixture import reading_off
from ransac_explorer.mixture.predictor import Predictor
from ransac_explorer.models.polynomial import Polynomial
from ransac_explorer.structures.scene import Structure, structures_of

if TYPE_CHECKING:
    from ransac_explorer.mixture.verdict import Verdict
    from ransac_explorer.models.equation.ranking import Suggestion

_documented = documented(
    Settings,
    "group : str or int, default=None",
    "    A column of X, by name or by position from 0. Each of its levels gets a fit of its own.",
    "n_jobs : int, default=-1",
    "    Cores to use. The result does not depend on it.",
)


class ExtrapolationWarning(UserWarning):
    """Some rows lie far outside the inputs that the model was fitted to."""


@dataclass(kw_only=True, repr=False, eq=False)
class ConsensusRegressor(RegressorMixin, BaseEstimator):
    """Attributes
    ----------
    inlier_mask_ : bool array of shape (n_samples,)
        The rows that the returned model accepts.
    labels_ : int array of shape (n_samples,)
        Each row's structure from 0, largest first, or -1 for an outlier.
    structures_ : tuple
        Each structure's `parameters`, `standard_errors`, `noise` and `size`, and its own `predict`.
    outlier_score_ : array of shape (n_samples,)
        Higher is more suspect.
    reasons_ : str array of shape (n_samples,)
        Why each outlier was flagged; empty for an inlier.
    noise_, threshold_ : float
        The noise level σ and the distance t, in the units of y. With `errors`, σ is the factor on them.
    periods_ : tuple of float
        The period of each cycle in the model, shortest first, in the input's units (seconds for dates).
    steps_ : tuple of (float, float)
        The time and the height of each lasting step in the model.
    n_trials_ : int
        The trials that were run.
    model_supports_ : int array of shape (n_trials_,)
        The size of each trial's consensus set.
    point_supports_ : int array of shape (n_samples,)
        How many voting trials agreed with each row.
    refinement_history_ : tuple
        Each round's `size`, `rmse`, `threshold` and `curve`.
    plan_ : Plan
        The value chosen for each `"auto"`, under the parameter's name.
    notes_ : tuple of str
        Reasons to doubt the fit. Each has a `code`.
    coefficients_ : tuple or None
        Each term's `name`, `value`, `standard_error`, and 95% interval from `lower` to `upper`,
        for a line, a polynomial or an equation.
    statistics_ : dict
        `r_squared`, `rmse`, `dof` and `aicc`, over the inliers.
    intercept_, coef_ : float, array
        The values of a line or a polynomial.
    groups_ : dict
        With `group`: by each group's name, its `n_rows`, `n_flagged`, `model`, `noise`, `r_squared` and
        `failure`. Each coefficient then names its `group`, and `noise_` is that of the middle group.
    sharing_test_ : SharingTest or None
        With `shared`: the F test's `statistic`, `dof` and `p_value`, and whether sharing is `justified`.
    result_ : Result
        The whole run, with every trial.
    """

    _method: ClassVar[str]
    _saved_sheet = None  # a loaded model's

    model: Any = Settings.model
    group: str | int | None = None
    shared: Any = Settings.shared
    n_structures: int | str = Settings.n_structures
    noise_model: str = Settings.noise_model
    period: Any = Settings.period
    outlier_side: str = Settings.outlier_side
    wrap: float | str | None = Settings.wrap
    hidden_units: int | str = Settings.hidden_units
    trial_hidden_units: int | str = Settings.trial_hidden_units
    degree: int | str = Settings.degree
    outlier_fraction: float | str = Settings.outlier_fraction
    subset_size: int | str = Settings.subset_size
    noise: float | str = Settings.noise
    n_trials: int | str = Settings.n_trials
    early_stop: bool | str = Settings.early_stop
    n_buckets: int = Settings.n_buckets
    min_distance: float | str = Settings.min_distance
    confidence: float = Settings.confidence
    inlier_probability: float = Settings.inlier_probability
    refinement: str = Settings.refinement
    false_discovery_rate: float = Settings.false_discovery_rate
    pretest: bool | str = Settings.pretest
    n_jobs: int | None = -1
    random_state: int | np.random.RandomState | None = Settings.random_state

    def fit(
        self, X: ArrayLike, y: ArrayLike, *, forced: ArrayLike | None = None, errors: ArrayLike | None = None
    ) -> Self:
        """Fit to `X` (n_samples, n_features) and `y` (n_samples,).

        `X` may be a data frame with text and date columns. `forced` (n_samples,) holds 1 for a row that
        must be an inlier, -1 for one that must be an outlier, and 0 elsewhere. `errors` (n_samples,) holds
        each row's standard deviation up to one common factor, which is `noise`: 1 makes them absolute.
        """
        settings, run = self._settings(), run_of(self)
        group = group_place(X, self.group)
        missing = X.missing if isinstance(X, Problem) else None
        inputs, variables = learn_inputs(self, X, 2, group)
        target, target_variable = encode_target(self, y)
        if isinstance(X, Problem) and y is X.target:  # an equation has to know of a log scale
            target_variable = X.target_variable if is_equation(self.model) else target_variable
        problem = Problem.from_arrays(
            inputs, target, variables, target_variable, checked_marks(forced), errors, missing, group
        )
        result = fit_problem(problem, settings, run)
        self.result_: Any = result
        self.predictor_: Any = result.predictor
        self.notes_ = result.notes
        self.inlier_mask_ = result.inlier_mask
        self.outlier_score_ = result.verdict.score
        if isinstance(result, GroupedResult):  # each group has a plan, trials and rounds of its own
            self.noise_, self.threshold_, self.n_trials_ = result.noise, result.threshold, result.n_trials
            self.point_supports_ = result.point_supports
            for name in ("plan_", "model_supports_", "refinement_history_"):
                self.__dict__.pop(name, None)
            return self
        self.plan_ = result.plan
        self.noise_ = result.plan.noise
        self.threshold_ = result.plan.threshold
        self.n_trials_ = result.votes.n_trials
        self.model_supports_ = result.votes.model_supports
        self.point_supports_ = result.votes.point_supports
        self.refinement_history_ = result.rounds
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """The fitted curve at `X`, of shape (n_samples,). Far outside the data, it warns."""
        inputs = encode_inputs(self, X)
        if words := self.predictor_.extrapolation(inputs):
            warnings.warn(words, ExtrapolationWarning, stacklevel=2)
        return self._in_target_units(self.predictor_.predict(inputs))

    def predict_noise(self, X: ArrayLike) -> Floats:
        """The scatter of good rows at `X`, of shape (n_samples,)."""
        inputs = encode_inputs(self, X)
        return self.predictor_.noise(inputs)

    def predict_band(self, X: ArrayLike) -> tuple[Floats, Floats]:
        """The lower and upper edge of the band that the window draws, each of shape (n_samples,)."""
        inputs = encode_inputs(self, X)
        centre = self.predictor_.predict(inputs)
        below, above = self.predictor_.band(inputs)
        return self._in_target_units(centre - below), self._in_target_units(centre + above)

    def predict_interval(
        self, X: ArrayLike, level: float = 0.95, kind: str = "confidence"
    ) -> tuple[Floats, Floats]:
        """The lower and upper ends, for the curve ("confidence") or for a new good row ("prediction")."""
        inputs = encode_inputs(self, X)
        lower, upper = for_each_group(
            self.predictor_, inputs, partial(reading_off.interval, level=level, kind=kind), 2
        )
        return self._in_target_units(lower), self._in_target_units(upper)

    def invert(
        self, y: ArrayLike, level: float = 0.95, kind: str = "prediction", group: Any = None
    ) -> tuple[Floats, Floats, Floats]:
        """The input at which the curve is `y`, and its interval's lower and upper ends, each shaped as `y`.

        They are NaN where the curve does not reach `y`, or does so more than once. By default `y` is one new
        measurement, with its own noise; with `kind="confidence"` it is exact. Far outside the data, it warns.
        A model with groups needs the name of the `group` whose curve is read.
        """
        predictor, values = self._one_curve(group), np.asarray(y, np.float64)
        with np.errstate(all="ignore"):
            wanted = np.log10(values) if predictor.target_variable.log else values
            found = np.array(reading_off.invert(predictor, wanted.ravel(), level, kind))
            if words := predictor.extrapolation(found[0][:, None]):
                warnings.warn(words, ExtrapolationWarning, stacklevel=2)
            x, lower, upper = (10.0**found if predictor.variables[0].log else found).reshape(3, *values.shape)
        return x, lower, upper

    def contributions(self, X: ArrayLike) -> Floats:
        """What each input adds to the fit of a typical row, of shape (n_samples, n_features)."""
        inputs = encode_inputs(self, X)
        return self.predictor_.contributions(inputs)

    def summary(self) -> str:
        """The results sheet as text."""
        return self.sheet_.text()

    def suggest(self) -> list[Suggestion]:
        """The library's equations, the best first, as fitted to the inliers. Each has a `name`."""
        check_is_fitted(self, "result_")
        if isinstance(self.result_, GroupedResult):
            raise ValueError(
                "Equations are ranked on one curve. Fit the rows of one group to get a suggestion."
            )
        return self.result_.suggestions(run_of(self))

    @property
    def sheet_(self) -> Sheet:
        check_is_fitted(self, "predictor_")
        if (sheet := self.result_.sheet if hasattr(self, "result_") else self._saved_sheet) is None:
            raise AttributeError("This model was saved without its results sheet. Fit it again to get one.")
        return sheet

    @property
    def statistics_(self) -> dict[str, float]:
        return dict(self.sheet_.fit.statistics)

    @property
    def groups_(self) -> dict[str, GroupSummary]:
        return {item.name: item for item in self.sheet_.groups}

    @property
    def sharing_test_(self) -> SharingTest | None:
        return self.sheet_.sharing

    def judge(self, X: ArrayLike, y: ArrayLike) -> Verdict:
        """The verdict on new rows, with no refit: `inliers`, `score`, `residuals` and `reasons()`."""
        inputs = encode_inputs(self, X)
        target, variable = encode_target(self, y, self.predictor_.target_variable)
        rows = Problem.from_arrays(inputs, target, self.predictor_.variables, variable)
        return self.predictor_.judge(rows.inputs, rows.target, X.missing if isinstance(X, Problem) else None)

    @property
    def periods_(self) -> tuple[float, ...]:
        return self._curve.periods

    @property
    def steps_(self) -> tuple[tuple[float, float], ...]:
        return tuple((place, height) for _, place, height in self._curve.steps)

    @property
    def labels_(self) -> Ints:
        return self.result_.verdict.labels

    @property
    def structures_(self) -> tuple[Structure, ...]:
        if isinstance(self.predictor_, GroupedPredictor):
            raise AttributeError("Each group has a curve of its own. See coefficients_ and groups_.")
        if hasattr(self, "result_"):
            return self.result_.structures
        return structures_of(self.predictor_, self._saved_sheet.fit.n_rows if self._saved_sheet else 0)

    @property
    def reasons_(self) -> np.ndarray:
        return self.result_.verdict.reasons()

    @property
    def coefficients_(self) -> tuple[Any, ...] | None:
        return self.predictor_.coefficients

    @property
    def intercept_(self) -> float:
        return float(self._coefficient_values()[0])

    @property
    def coef_(self) -> Floats:
        return self._coefficient_values()[1:]

    def _coefficient_values(self) -> Floats:
        if not isinstance(self._curve.model, Polynomial):
            raise AttributeError(f"This model ({self.predictor_.description}) has no linear coefficients.")
        return np.array([term.value for term in self.structures_[0].predictor.coefficients or ()])

    @property
    def _curve(self) -> Any:
        if isinstance(self.predictor_, GroupedPredictor):
            raise AttributeError("Each group has a curve of its own. See coefficients_ and groups_.")
        return self.predictor_.curve

    def _one_curve(self, group: Any) -> Predictor:
        check_is_fitted(self, "predictor_")
        if not isinstance(self.predictor_, GroupedPredictor):
            if group is not None:
                raise ValueError("group is given, but this model has no groups.")
            return self.predictor_
        members = self.predictor_.fitted_members
        if (found := members.get(str(group)) or members.get(str(group).removesuffix(".0"))) is None:
            raise ValueError(f"group must be one of {listed(list(members))}, not {group!r}.")
        return found

    def _settings(self) -> Settings:
        return Settings(method=self._method, **settings_given(self, Settings))

    def _in_target_units(self, values: Floats) -> Floats:
        # Only a model saved from the window or the command can have a log scale.
        return 10.0**values if self.predictor_.target_variable.log else values


@_documented
@dataclass(kw_only=True, repr=False, eq=False)
class PointWiseRANSAC(ConsensusRegressor):
    """Robust regression that starts from the rows which many random trials agree with."""

    _method = POINT_WISE

    min_support: int | float | str = Settings.min_support
    span: float | str = Settings.span
    support_share: float = Settings.support_share


@_documented
@dataclass(kw_only=True, repr=False, eq=False)
class ModelWiseRANSAC(ConsensusRegressor):
    """Robust regression that starts from the random trial which most rows agree with."""

    _method = MODEL_WISE

    stop_share: float = Settings.stop_share
