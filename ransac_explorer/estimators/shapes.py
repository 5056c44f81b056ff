"""Finding shapes among points, as a scikit-learn estimator."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from ransac_explorer.core.arrays import Floats, Ints
from ransac_explorer.core.problem import Problem
from ransac_explorer.core.settings import Settings
from ransac_explorer.core.sheet import Sheet
from ransac_explorer.estimators.frames import encode_inputs, learn_inputs
from ransac_explorer.estimators.jobs import run_of
from ransac_explorer.estimators.parameters import checked_marks, documented, settings_given
from ransac_explorer.fit import fit
from ransac_explorer.mixture.verdict import Verdict
from ransac_explorer.structures.scene import Structure


class _Attributes(BaseEstimator):
    """Attributes
    ----------
    labels_ : int array of shape (n_samples,)
        Each point's structure from 0, largest first, or -1 for an outlier.
    structures_ : tuple
        Each structure's `parameters` and `standard_errors` (dicts), its `noise` and its `size`.
    inlier_mask_, outlier_score_, reasons_ : arrays of shape (n_samples,)
        Whether each point is on a structure, how many deviations it lies from its own, and why it is not.
    noise_, threshold_ : float
        The noise level σ of the largest structure and the distance t, in the points' units.
    n_trials_, model_supports_, point_supports_, refinement_history_, plan_, notes_, result_
        As for the regressors.
    """


@documented(Settings, "n_jobs : int, default=-1", "    Cores to use. The result does not depend on it.")
@dataclass(repr=False, eq=False)
class ShapeRANSAC(_Attributes):
    """Lines, circles, ellipses, planes, spheres or cylinders among points, by perpendicular distance."""

    shape: str = "line"
    _: KW_ONLY
    n_structures: int | str = Settings.n_structures
    method: str = Settings.method
    outlier_fraction: float | str = Settings.outlier_fraction
    subset_size: int | str = Settings.subset_size
    noise: float | str = Settings.noise
    n_trials: int | str = Settings.n_trials
    min_support: int | float | str = Settings.min_support
    early_stop: bool | str = Settings.early_stop
    stop_share: float = Settings.stop_share
    span: float | str = Settings.span
    support_share: float = Settings.support_share
    min_distance: float | str = Settings.min_distance
    confidence: float = Settings.confidence
    inlier_probability: float = Settings.inlier_probability
    refinement: str = Settings.refinement
    false_discovery_rate: float = Settings.false_discovery_rate
    pretest: bool | str = Settings.pretest
    n_jobs: int | None = -1
    random_state: int | np.random.RandomState | None = Settings.random_state

    def fit(self, X: ArrayLike, y: Any = None, *, forced: ArrayLike | None = None) -> Self:
        """Find the shapes among the points `X` (n_samples, 2 or 3). `y` is ignored.

        `forced` (n_samples,) holds 1 for a point that must be on a structure, -1 for one that must not, or 0.
        """
        if self.shape is None:
            raise ValueError("shape must name a shape, such as 'circle'.")
        settings, run = Settings(**settings_given(self, Settings)), run_of(self)
        points, variables = learn_inputs(self, X, 2)
        self.result_ = result = fit(
            Problem.of_points(points, variables, checked_marks(forced)), settings, run
        )
        self.predictor_: Any = result.predictor
        self.labels_, self.inlier_mask_ = result.verdict.labels, result.inlier_mask
        self.outlier_score_, self.notes_, self.plan_ = result.verdict.score, result.notes, result.plan
        self.noise_, self.threshold_ = result.plan.noise, result.plan.threshold
        self.n_trials_, self.model_supports_ = result.votes.n_trials, result.votes.model_supports
        self.point_supports_, self.refinement_history_ = result.votes.point_supports, result.rounds
        return self

    def fit_predict(self, X: ArrayLike, y: Any = None) -> Ints:
        return self.fit(X).labels_

    def predict(self, X: ArrayLike) -> Ints:
        """Each point's structure, or -1."""
        return self.judge(X).labels

    def judge(self, X: ArrayLike) -> Verdict:
        """The verdict on new points, with no refit: `labels`, `inliers`, `score` and `reasons()`."""
        points = encode_inputs(self, X)
        return self.predictor_.judge(points, np.zeros(len(points)))

    def transform(self, X: ArrayLike) -> Floats:
        """Each point's distance from each structure, of shape (n_samples, n_structures)."""
        points = encode_inputs(self, X)
        distances = [abs(item.predict(points)) for item in self.structures_]
        return np.array(distances).reshape(len(distances), len(points)).T

    def summary(self) -> str:
        """The results sheet as text."""
        return self.sheet_.text()

    @property
    def structures_(self) -> tuple[Structure, ...]:
        check_is_fitted(self, "predictor_")
        return self.predictor_.structures

    @property
    def coefficients_(self) -> tuple[Any, ...] | None:
        return self.predictor_.coefficients

    @property
    def reasons_(self) -> np.ndarray:
        return self.result_.verdict.reasons()

    @property
    def sheet_(self) -> Sheet:
        check_is_fitted(self, "predictor_")
        return self.result_.sheet if hasattr(self, "result_") else vars(self)["_saved_sheet"]
