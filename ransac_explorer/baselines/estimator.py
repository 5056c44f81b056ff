"""The paper's baselines as a scikit-learn regressor."""

from dataclasses import dataclass
from typing import Self

from numpy.random import RandomState
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from ransac_explorer.baselines.catalog import NETWORK_LOSSES, fit_rival
from ransac_explorer.core.arrays import Floats
from ransac_explorer.core.parameters import AUTO
from ransac_explorer.core.problem import Problem
from ransac_explorer.core.settings import Settings
from ransac_explorer.estimators.frames import encode_inputs, encode_target, learn_inputs
from ransac_explorer.estimators.parameters import settings_given


@dataclass(eq=False, repr=False)
class NetworkRegressor(RegressorMixin, BaseEstimator):
    """A network with one tanh layer, trained on every row.

    Parameters
    ----------
    loss : {"mse", "lmls", "lmeds"}
        The mean of r²; the mean of ln(1 + r²/2), in the units of `y`; or the median of r², which is
        lowered by simulated annealing.
    hidden_units : int
    random_state : int, RandomState or None
    """

    loss: str = "mse"
    hidden_units: int = 10
    random_state: int | RandomState | None = 0

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit to `X` (n_samples, n_features) and `y` (n_samples,)."""
        if self.loss not in NETWORK_LOSSES:
            raise ValueError(f"loss must be {' or '.join(map(repr, NETWORK_LOSSES))}, not {self.loss!r}.")
        if self.hidden_units == AUTO:
            raise ValueError("hidden_units must be a whole number: a baseline chooses nothing for itself.")
        seed = Settings(**settings_given(self, Settings)).random_state
        inputs, variables = learn_inputs(self, X, min_rows=2)
        target, target_variable = encode_target(self, y)
        problem = Problem.from_arrays(inputs, target, variables, target_variable)
        self.predictor_ = fit_rival(self.loss, problem, seed, hidden_units=self.hidden_units)
        self.variables_ = problem.variables
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """The fitted curve at `X`, of shape (n_samples,)."""
        check_is_fitted(self)
        return self.predictor_.predict(encode_inputs(self, X, self.variables_))
