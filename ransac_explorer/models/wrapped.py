"""Any scikit-learn regressor as a model. scikit-learn is imported only once one is used."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from ransac_explorer.core.arrays import Floats, Ints
from ransac_explorer.models.polynomial import row_blocks
from ransac_explorer.models.protocol import Fit, Model, weighted_moments

_FOLDS = 5
_MAX_PRESET_ROWS = {"tree": 20_000, "svm": 1_500}  # an SVM's cost grows with the square of its rows


@dataclass(frozen=True, eq=False)
class Wrapped:
    """`offset` + `scale` × a fitted regressor's prediction."""

    regressor: Any
    offset: float
    scale: float
    n_features: int

    @property
    def description(self) -> str:
        return type(self.regressor).__name__

    def predict(self, x: Floats) -> Floats:
        if x.shape[1] == 0:
            return np.empty(0)
        parts = [np.ravel(self.regressor.predict(block.T)) for block in row_blocks(x)]
        return self.offset + self.scale * np.concatenate(parts)

    def variance(self, x: Floats) -> Floats:
        return np.zeros(x.shape[1])


@dataclass(frozen=True)
class Blueprint:
    """The preset `"tree"` or `"svm"`, or the user's regressor, which is trained in the user's own units."""

    source: Any = field(compare=False)
    target_centre: float
    target_scale: float
    seed: int
    fingerprint: str = field(init=False)

    def __post_init__(self) -> None:
        from joblib import hash as fingerprint

        object.__setattr__(self, "fingerprint", fingerprint(self.source))

    def train(self, x: Floats, y: Floats) -> Wrapped:
        if isinstance(self.source, str):
            stride = -(-len(y) // _MAX_PRESET_ROWS[self.source])
            x, y = x[:, ::stride], y[::stride]
            offset, scale = weighted_moments(y, np.full(len(y), 1e18))
        else:
            offset, scale = -self.target_centre / self.target_scale, 1 / self.target_scale
        return Wrapped(self._untrained(*x.shape).fit(x.T, (y - offset) / scale), offset, scale, len(x))

    def _untrained(self, n_features: int, n_rows: int) -> Any:
        from sklearn.base import clone
        from sklearn.svm import SVR
        from sklearn.tree import DecisionTreeRegressor

        if self.source == "svm":
            return SVR(C=10.0, gamma=(1.0 if n_features == 1 else 0.5 / n_features))
        if self.source == "tree":
            return DecisionTreeRegressor(
                min_samples_leaf=max(1, round(n_rows ** (1 / 3)) - 1), random_state=0
            )
        regressor = clone(self.source)
        unseeded = [name for name, value in regressor.get_params().items() if value is None]
        return regressor.set_params(**{name: self.seed for name in unseeded if name.endswith("random_state")})


@dataclass(frozen=True, eq=False)
class WrappedFamily:
    """Trains on the rows that have at least half the full precision.

    A flexible regressor can fit any row that it has seen, so with `cross_validates` the fit reports
    each row's prediction from a copy that was trained without it.
    """

    x: Floats
    blueprint: Blueprint
    cross_validates: bool
    check: Callable[[], None] = lambda: None

    def fit(self, y: Floats, precision: Floats, previous: Model | None) -> Fit:
        rows = (precision >= 0.5 * precision.max()).nonzero()[0]
        model = self.blueprint.train(self.x[:, rows], y[rows])
        fitted = model.predict(self.x)
        if self.cross_validates and len(rows) >= 2 * _FOLDS:
            folds = np.random.default_rng(0).permutation(len(y))[rows] % _FOLDS
            for fold in np.unique(folds):
                self.check()
                kept, held = rows[folds != fold], rows[folds == fold]
                fitted[held] = self.blueprint.train(self.x[:, kept], y[kept]).predict(self.x[:, held])
        if not np.isfinite(fitted).all():
            raise ValueError(
                f"model = {model.description} predicts NaN or infinity for rows that it was not trained on."
            )
        return Fit(model, fitted, np.zeros(len(y)), 0.0, 0.0)


@dataclass(frozen=True)
class TrialRegressor:
    """A trial's "weights" are one fitted copy of the regressor."""

    blueprint: Blueprint
    n_weights: ClassVar[int] = 1
    batch: ClassVar[int] = 4

    def fit_subsets(self, x: Floats, y: Floats, subsets: Ints) -> NDArray[Any]:
        try:
            trained = np.array(
                [[self.blueprint.train(x[:, rows], y[rows])] for rows in subsets], dtype=object
            )
            trained[0, 0].predict(x[:, :1])  # some regressors only now notice that they have too few rows
        except ValueError as error:
            size = subsets.shape[1]
            raise ValueError(f"model cannot be trained on subset_size = {size} rows: {error}") from error
        return trained

    def prepare(self, x: Floats) -> Floats:
        return x

    def predict_trials(self, weights: NDArray[Any], prepared: Floats) -> Floats:
        return np.array([model.predict(prepared) for model in weights[:, 0]])
