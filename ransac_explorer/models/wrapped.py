"""Any scikit-learn regressor as a model. scikit-learn is imported only once one is used."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ransac_explorer.core.arrays import Floats, Ints
from ransac_explorer.core.run import Run
from ransac_explorer.core.settings import Settings
from ransac_explorer.models.least_squares import row_blocks, weighted_moments
from ransac_explorer.models.protocol import Family, Fit, Learner, Model, Trial, TrialModel
from ransac_explorer.prepare.data import Data
from ransac_explorer.prepare.inputs import Encoding

_FOLDS = 5
_MAX_PRESET_ROWS = {"tree": 20_000, "svm": 1_500}  # an SVM's cost grows with the square of its rows


@dataclass(frozen=True, eq=False)
class Wrapped(Model):
    """`offset` + `scale` × a fitted regressor's prediction."""

    regressor: Any
    offset: float
    scale: float

    @property
    def description(self) -> str:
        return type(self.regressor).__name__

    def predict(self, x: Floats) -> Floats:
        if x.shape[1] == 0:
            return np.empty(0)
        parts = [np.ravel(self.regressor.predict(block.T)) for block in row_blocks(x)]
        return self.offset + self.scale * np.concatenate(parts)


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
        return Wrapped(self._untrained(*x.shape).fit(x.T, (y - offset) / scale), offset, scale)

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
class WrappedLearner(Learner):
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
class TrialRegressor(TrialModel):
    """A trial's "weights" are one fitted copy of the regressor."""

    blueprint: Blueprint
    name: str
    batch = 4
    most_trials = 60

    @property
    def n_weights(self) -> int:
        return 1

    def usual_subset_size(self, n_features: int) -> int:
        return n_features + 6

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

    def predict_trials(self, weights: NDArray[Any], prepared: Floats) -> Floats:
        return np.array([model.predict(prepared) for model in weights[:, 0]])


@dataclass(frozen=True, eq=False)
class WrappedFamily(Family):
    """`source` is the name of a preset, or the user's regressor."""

    name: str
    source: Any
    seed: int = 0
    guides = ("linear",)
    weighted = False
    tolerance = 40.0  # each step trains six copies, and their score is too rough to settle

    @classmethod
    def around(cls, regressor: Any) -> "WrappedFamily":
        return cls(type(regressor).__name__, regressor)

    def sized(self, data: Data, settings: Settings) -> "WrappedFamily":
        return replace(self, seed=settings.random_state)

    def encoding(self, data: Data) -> Encoding:
        return data.warped if isinstance(self.source, str) else data.unscaled

    def learner(self, data: Data, rows: Ints | slice, run: Run, plain: bool = False) -> Learner:
        x = data.features(self.encoding(data), rows)
        return WrappedLearner(x, self._blueprint(data), not plain, run.check)

    def trial(self, data: Data, settings: Settings) -> Trial:
        blueprint = self.sized(data, settings)._blueprint(data)
        return Trial(TrialRegressor(blueprint, self.name), self.encoding(data))

    def _blueprint(self, data: Data) -> Blueprint:
        return Blueprint(self.source, data.target_scale.centre, data.target_scale.scale, self.seed)


TREE, SVM = WrappedFamily("tree", "tree"), WrappedFamily("svm", "svm")
