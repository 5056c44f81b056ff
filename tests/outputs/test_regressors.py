import pickle
from dataclasses import asdict

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, check_estimator

from ransac_explorer import ModelWiseRANSAC, PointWiseRANSAC, datasets
from ransac_explorer.core.settings import MODEL_WISE_ONLY, POINT_WISE_ONLY, Settings
from ransac_explorer.fit import fit
from tests.outputs.examples import line, mixed_frame

both = pytest.mark.parametrize("kind", [PointWiseRANSAC, ModelWiseRANSAC])


@both
def test_passes_scikit_learns_checks(kind):
    outcomes = check_estimator(kind(), on_fail=None, on_skip=None)
    failed = {item["check_name"]: item["exception"] for item in outcomes if item["status"] == "failed"}
    assert len(outcomes) > 40 and not failed
    check_dataframe_column_names_consistency(kind.__name__, kind(model="linear"))


@pytest.mark.parametrize(
    ("kind", "absent"), [(PointWiseRANSAC, MODEL_WISE_ONLY), (ModelWiseRANSAC, POINT_WISE_ONLY)]
)
def test_parameters_are_the_settings(kind, absent):
    expected = {
        name: value for name, value in asdict(Settings()).items() if name not in ("method", "shape", *absent)
    }
    assert kind().get_params() == expected | {"n_jobs": -1, "group": None}
    assert all(f"{name} : " in kind.__doc__ for name in kind().get_params())


@both
def test_attributes_are_the_engines_result(kind):
    sample = datasets.case_1()
    model = kind(random_state=3).fit(*sample)
    result = fit(sample.problem, Settings(method=kind._method, random_state=3))
    assert np.array_equal(model.inlier_mask_, result.inlier_mask)
    assert np.array_equal(model.predict(sample.X), result.fitted)
    assert np.array_equal(model.outlier_score_, result.verdict.score)
    assert np.array_equal(model.point_supports_, result.votes.point_supports)
    assert len(model.model_supports_) == model.n_trials_ == result.votes.n_trials
    assert (model.noise_, model.threshold_) == (result.plan.noise, result.plan.threshold)
    assert [step.size for step in model.refinement_history_] == [step.size for step in result.rounds]
    assert (model.plan_, model.notes_) == (result.plan, result.notes)
    assert np.array_equal(model.reasons_ == "", model.inlier_mask_)


def test_a_line_has_coefficients_a_band_and_judges_new_rows():
    model = PointWiseRANSAC(model="linear").fit(*line())
    assert (model.intercept_, *model.coef_) == pytest.approx((1, 2), abs=0.1)
    assert 0 < model.coefficients_[1].standard_error < 0.01
    at = np.array([[2.0], [5.0]])
    lower, upper = model.predict_band(at)
    assert model.predict_noise(at) == pytest.approx(0.1, rel=0.3)
    assert model.judge(at, upper - 1e-6).inliers.all() and not model.judge(at, lower - 1e-6).inliers.any()
    assert not hasattr(PointWiseRANSAC(model="spline").fit(*line()), "coef_")


def test_forced_rows_keep_their_verdict():
    X, y = line()
    forced = np.zeros(len(y))
    forced[[0, 1]] = 1, -1
    assert PointWiseRANSAC().fit(X, y).inlier_mask_[:2].tolist() == [False, True]
    assert PointWiseRANSAC().fit(X, y, forced=forced).inlier_mask_[:2].tolist() == [True, False]
    for bad in (forced > 0, 2 * forced, forced[:5]):
        with pytest.raises(ValueError, match="forced"):
            PointWiseRANSAC().fit(X, y, forced=bad)


def test_frames_with_text_and_dates():
    frame = mixed_frame()
    X, y = frame[["when", "site", "dose"]], frame["level"]
    model = PointWiseRANSAC(model="linear").fit(X, y)
    assert np.flatnonzero(~model.inlier_mask_).tolist() == list(range(0, len(y), 15))
    assert np.array_equal(model.predict(X[X.site == "south"]), model.result_.fitted[X.site == "south"])
    same = pl.DataFrame({"when": X.when.to_numpy(), "site": X.site.tolist(), "dose": X.dose.to_numpy()})
    assert np.array_equal(clone(model).fit(same, y).predict(same), model.predict(X))
    with pytest.raises(ValueError, match=r"Row 1 .*'moon' in 'site'"):
        model.predict(X.assign(site="moon"))
    with pytest.raises(ValueError, match=r"Row 4 .*'dose' is missing"):
        model.fit(X.assign(dose=X.dose.mask(X.index == 3)), y)


def test_dates_mean_the_same_in_any_unit():
    days = np.arange("2024-01-01", "2024-02-01", dtype="datetime64[D]")[:, None]
    model = PointWiseRANSAC(model="linear").fit(days, np.arange(31.0))
    assert model.predict(days.astype("datetime64[ns]")) == pytest.approx(np.arange(31.0), abs=1e-6)


def test_a_frames_index_is_no_input():
    X, y = line()
    frame = pd.DataFrame({"x": X[:, 0]}, index=pd.date_range("2024-01-01", periods=len(y)))
    assert np.array_equal(
        PointWiseRANSAC().fit(frame, y).predict(frame), PointWiseRANSAC().fit(X, y).predict(X)
    )


@both
def test_pipeline_search_and_pickle(kind):
    X, y = line()
    steps = make_pipeline(StandardScaler(), kind(model="polynomial"))
    grid = {f"{kind.__name__.lower()}__degree": np.array([1, 2])}
    search = GridSearchCV(steps, grid, cv=KFold(2, shuffle=True, random_state=0), error_score="raise").fit(
        X, y
    )
    assert search.predict([[5.0]]) == pytest.approx(11, abs=0.1)
    copy = pickle.loads(pickle.dumps(search.best_estimator_))
    assert np.array_equal(copy.predict(X), search.predict(X))
    assert np.array_equal(copy[-1].reasons_, search.best_estimator_[-1].reasons_)


def test_a_wrapped_regressor_is_tunable_and_left_unfitted():
    neighbours = KNeighborsRegressor()
    model = PointWiseRANSAC(model=neighbours, n_trials=20).set_params(model__n_neighbors=3).fit(*line())
    assert model.predict([[5.0]]) == pytest.approx(11, abs=0.5)
    assert neighbours.n_neighbors == 3 and not hasattr(neighbours, "n_features_in_")


def test_any_scikit_learn_random_state():
    X, y = line()
    first, second = (PointWiseRANSAC(random_state=np.random.RandomState(1)).fit(X, y) for _ in range(2))
    assert np.array_equal(first.model_supports_, second.model_supports_)
    assert PointWiseRANSAC(random_state=None, n_jobs=None).fit(X, y).inlier_mask_.any()


@pytest.mark.parametrize(
    "bad", [{"noise": -1}, {"n_jobs": "all"}, {"n_jobs": 0}, {"subset_size": 5000}, {"model": "cubic"}]
)
def test_a_bad_parameter_is_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        PointWiseRANSAC(**bad).fit(*line())


def test_bad_data_is_named():
    X, y = line()
    with pytest.raises(NotFittedError):
        PointWiseRANSAC().predict(X)
    y[6] = np.inf
    with pytest.raises(ValueError, match="'y' holds infinity in row 7"):
        PointWiseRANSAC().fit(X, y)


def test_a_word_or_a_masked_cell_is_refused_by_its_place():
    X, y = np.arange(20.0).reshape(10, 2), np.arange(10.0)
    worded = X.astype(object)
    worded[4, 1] = "oops"
    with pytest.raises(ValueError, match="X holds 'oops' in row 5, column 2"):
        PointWiseRANSAC().fit(worded.tolist(), y)
    with pytest.raises(ValueError, match="y holds 'oops' in row 5,"):
        PointWiseRANSAC().fit(X, worded[:, 1])
    with pytest.raises(ValueError, match="'y' holds NaN in row 4"):
        PointWiseRANSAC().fit(X, np.ma.masked_equal(y, 3))
