"""The methods that a user would otherwise pick, set up as a careful user would.

Each gets scaled inputs and targets, enough flexibility to follow a curve, and a few settings to choose from
by cross-validation. The first of each list is the one that did best on the paper's two cases.
"""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.exceptions import ConvergenceWarning, UndefinedMetricWarning
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import HuberRegressor, RANSACRegressor, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer
from sklearn.svm import SVR
from threadpoolctl import ThreadpoolController

from ransac_explorer.core.arrays import Floats
from ransac_explorer.core.overlap import while_any
from ransac_explorer.core.run import Run
from ransac_explorer.models.curve import Curve
from ransac_explorer.models.protocol import Model
from ransac_explorer.prepare.data import Data, random_rows

_FOLDS = 3
_TUNING_ROWS = 1500
# A library's fit cannot be stopped midway, so it is kept short. SVR's time grows with the square of the rows.
_MOST_ROWS = {"svr": 3000}
_USUAL_MOST_ROWS = 20_000
_USUAL_KNOTS, _MOST_KNOTS = 12, 250
_LEAST_THRESHOLD = 0.1  # scaled; on very clean data a trial's own bias would leave it no inliers
_WILDEST = 1e6
_POOLS = ThreadpoolController()


@dataclass(frozen=True, eq=False)
class Everyday(Model):
    """A fitted scikit-learn regressor as a `Model`."""

    estimator: Any
    name: str

    @property
    def description(self) -> str:
        return self.name

    def predict(self, x: Floats) -> Floats:
        with _one_thread():
            return self.estimator.predict(x.T)


def train_rival(name: str, data: Data, seed: int, run: Run) -> Curve:
    rows = random_rows(np.arange(data.n_rows), _MOST_ROWS.get(name, _USUAL_MOST_ROWS))
    x, y = data.features(data.warped).T[rows], data.y[rows].clip(-_WILDEST, _WILDEST)
    with _one_thread(), _without_harmless_warnings():
        if name == "sklearn-ransac":
            estimator = _ransac(x, y, data.curved, seed, run)
        else:
            estimator = _choose(_candidates(name, data.curved, seed), x, y, seed, run)()
        run.check()
        return Curve(data.warped, Everyday(estimator.fit(x, y), name), data.target_scale)


def _candidates(name: str, curved: tuple[bool, ...], seed: int) -> Sequence[Callable[[], Any]]:
    if name == "huber":
        affordable = (
            knots for knots in (_USUAL_KNOTS, 2, 5, 30) if knots == 2 or knots * sum(curved) <= _MOST_KNOTS
        )
        return [partial(_huber, curved, knots) for knots in affordable]
    if name == "svr":
        settings = ((3.0, 3.0), (3.0, 0.3), (30.0, 0.3), (3.0, 30.0))
        return [partial(SVR, C=cost, gamma=gamma / len(curved), epsilon=0.1) for cost, gamma in settings]
    if name == "boosting":
        trees = partial(
            HistGradientBoostingRegressor, loss="absolute_error", learning_rate=0.2, random_state=seed
        )
        sizes = ((40, 3, 20), (30, 2, 40), (80, 5, 5))
        return [partial(trees, max_iter=n, max_depth=deep, min_samples_leaf=leaf) for n, deep, leaf in sizes]
    return [partial(Lowess, share) for share in (0.12, 0.04, 0.4)]


def _choose(candidates: Sequence[Callable[[], Any]], x: Floats, y: Floats, seed: int, run: Run) -> Any:
    """The candidate with the least absolute error on held-out rows, if it beats the first beyond chance."""
    rows = np.random.default_rng(seed).permutation(len(y))[:_TUNING_ROWS]
    if len(rows) < 2 * _FOLDS:
        return candidates[0]
    x, y, folds = x[rows], y[rows], np.arange(len(rows)) % _FOLDS
    errors = np.empty((len(candidates), len(y)))
    for make, error in zip(candidates, errors, strict=True):
        for held_out in folds == np.arange(_FOLDS)[:, None]:
            run.check()
            error[held_out] = abs(y[held_out] - make().fit(x[~held_out], y[~held_out]).predict(x[held_out]))
    # Capped, or the outliers' errors would drown those of the good rows.
    errors = np.minimum(errors, 4 * np.quantile(errors, 0.4, axis=1).min())
    gains = errors[0] - errors
    clear = gains.mean(axis=1) > gains.std(axis=1) / np.sqrt(len(y))
    return candidates[int(np.argmax(gains.mean(axis=1) * clear))]


def _splines(curved: tuple[bool, ...], knots: int) -> Any:
    """With two knots, a straight line."""
    spline = SplineTransformer(knots, degree=1 if knots == 2 else 3, extrapolation="linear")
    if all(curved):
        return spline
    return ColumnTransformer([("curved", spline, np.array(curved))], remainder="passthrough")


def _huber(curved: tuple[bool, ...], knots: int) -> Any:
    return make_pipeline(_splines(curved, knots), HuberRegressor(epsilon=1.1, alpha=0.1, max_iter=200))


def _ransac(x: Floats, y: Floats, curved: tuple[bool, ...], seed: int, run: Run) -> Any:
    """RANSAC is too slow to cross-validate, so a Huber fit chooses its basis and its threshold."""
    pilot = _choose(_candidates("huber", curved, seed), x, y, seed, run)().fit(x, y)
    # The lower quartile of |r| is 0.32 σ on clean data, and less swollen by outliers than the median.
    noise = np.quantile(abs(y - pilot.predict(x)), 0.25) / 0.3186
    basis, weights = pilot[0], len(pilot[-1].coef_)
    subset_size = round(1.2 * weights) + 1
    if curved == (True,) and 2 < basis.n_knots <= _USUAL_KNOTS:
        # Few subsets of a spline's size are clean. Seven rows are enough for a smooth Gaussian basis.
        basis, subset_size = Nystroem(gamma=1.0, n_components=min(len(y), 40), random_state=seed), 7
    ransac = RANSACRegressor(
        Ridge(0.01),
        min_samples=min(len(y), subset_size),
        residual_threshold=max(2 * noise, _LEAST_THRESHOLD),
        is_data_valid=_Unstopped(run),
        max_trials=100,
        stop_probability=1.0,
        random_state=seed,
    )
    return make_pipeline(basis, ransac)


class _Unstopped:
    """Accepts every subset; it is RANSAC's one hook between trials."""

    def __init__(self, run: Run) -> None:
        self._run = run

    def __call__(self, *subset: Floats) -> bool:
        self._run.check()
        return True


@dataclass
class Lowess:
    """statsmodels' smoother as a regressor. Twelve robust passes: its usual three fail far sooner."""

    share: float

    def fit(self, x: Floats, y: Floats) -> "Lowess":
        from statsmodels.nonparametric.smoothers_lowess import lowess

        if x.shape[1] > 1:
            raise ValueError("LOWESS needs an input that is a number.")
        share = min(1.0, max(self.share, 5 / len(y)))
        with np.errstate(all="ignore"):  # it divides by zero where many inputs are equal
            curve = lowess(y, x[:, 0], frac=share, it=12, delta=0.08 * share * np.ptp(x))
        self._curve = curve[np.isfinite(curve[:, 1])].T
        return self

    def predict(self, x: Floats) -> Floats:
        return np.interp(x[:, 0], *self._curve)


def _one_thread() -> Any:
    """Fits already run side by side, and OpenMP's limit holds for the calling thread alone."""
    return _POOLS.limit(limits=1, user_api="openmp")


@while_any
def _without_harmless_warnings() -> Iterator[None]:
    """Huber's early end shows in its score, and R² is undefined only for a trial that one row agrees with."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"R\^2 score is not well-defined", UndefinedMetricWarning)
        warnings.filterwarnings("ignore", "", ConvergenceWarning, r"sklearn\.linear_model\._huber")
        yield
