"""What the automatic fit reports, and what each setting does to it."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.stats import false_discovery_control, norm, t
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor

from ransac_explorer import datasets
from ransac_explorer.core.problem import FORCED_IN, FORCED_OUT, Problem, Variable
from ransac_explorer.core.settings import Settings
from ransac_explorer.fit import fit
from ransac_explorer.formats import regressor_record
from ransac_explorer.mixture.verdict import discovery_cutoff, normal_score, studentised_at
from tests.consensus.cases import fitted, flagged

SAMPLE = datasets.case_1(0.4)


def automatic(**settings):
    return fit(SAMPLE.problem, Settings(**settings))


def plane(n_rows=200):
    random = np.random.default_rng(0)
    x = random.normal([50, -3], [10, 0.01], (n_rows, 2))
    return x, 4 + 0.3 * x[:, 0] - 200 * x[:, 1] + random.normal(size=n_rows).clip(-2.5, 2.5)


def test_the_plan_shows_what_was_found():
    result = automatic()
    assert result.plan.outlier_fraction == pytest.approx(0.4, abs=0.06)
    assert result.plan.noise == pytest.approx(0.12, abs=0.02)
    assert result.start_name == "point-wise set"
    assert np.array_equal(result.start, result.votes.point_supports >= result.plan.min_support)
    assert result.votes.voters.mean() == pytest.approx(0.1, abs=0.01)
    assert [note.code for note in result.notes] == ["many-flagged"]


def test_the_mask_and_the_band_belong_to_the_returned_model():
    result = automatic()
    assert np.array_equal(result.rounds[-1].curve.predict(SAMPLE.X), result.fitted)
    below, above = result.predictor.band(SAMPLE.X)
    outside = (SAMPLE.y < result.fitted - below) | (SAMPLE.y > result.fitted + above)
    assert np.array_equal(outside, ~result.predictor.judge(SAMPLE.X, SAMPLE.y).inliers)
    assert np.count_nonzero(outside == result.inlier_mask) <= 1


def test_new_rows_are_judged_alone():
    predictor = automatic().predictor
    x, y = np.array([[1.0], [1.0], [40.0]]), np.array([1.05, 3.0, 0.0])
    verdict = predictor.judge(x, y)
    assert list(verdict.reasons()) == ["", "off the curve", "far out in x"]
    assert predictor.judge(x[:1], y[:1]).score == pytest.approx(verdict.score[:1])


def test_a_given_noise_is_held():
    result = automatic(noise=0.3)
    assert result.plan.noise == 0.3
    assert result.predictor.noise(SAMPLE.X) == pytest.approx(0.3)
    assert len(flagged(result)) < len(flagged(automatic())) - 10


def test_a_given_outlier_share_caps_the_mixture():
    assert SAMPLE.rmse(automatic(outlier_fraction=0).predictor) > 0.3


@pytest.mark.parametrize(("size", "model"), [(2, "linear"), (3, "spline")])
def test_only_families_that_a_subset_determines_are_tried(size, model):
    plan = automatic(subset_size=size).plan
    assert (plan.subset_size, plan.model) == (size, model)


def test_a_given_support_picks_the_only_start():
    result = automatic(min_support=10)
    assert np.array_equal(result.start, result.votes.point_supports >= 10)
    assert result.rounds[0].size == result.start.sum()


def test_few_trials_all_run_and_a_right_fit_is_not_doubted():
    result = automatic(n_trials=4)
    assert result.votes.n_trials == 4
    assert SAMPLE.rmse(result.predictor) < 0.1 and not any("Too few trials" in note for note in result.notes)


def test_a_higher_false_discovery_rate_flags_more():
    assert set(flagged(automatic(false_discovery_rate=0.001))) < set(
        flagged(automatic(false_discovery_rate=0.2))
    )


@pytest.mark.parametrize(
    ("settings", "model", "limit"),
    [
        ({"hidden_units": 5}, "network", 0.05),
        ({"model": "polynomial"}, "polynomial", 0.09),
        ({"degree": 4}, "polynomial", 0.15),
        ({"model": "tree"}, "tree", 0.12),
        ({"model": "svm"}, "svm", 0.07),
    ],
)
def test_a_given_family_is_obeyed(settings, model, limit):
    result = automatic(**settings)
    assert result.plan.model == model
    assert all(getattr(result.plan, name) == value for name, value in settings.items())
    assert SAMPLE.rmse(result.predictor) < limit


def test_a_spline_on_several_inputs_is_a_sum():
    random = np.random.default_rng(0)
    x = random.uniform(-2, 2, (500, 3))
    truth = np.sin(2 * x[:, 0]) + x[:, 1] ** 2
    result = fitted(x, truth + 0.1 * random.normal(size=500) + 5 * (np.arange(500) < 50), model="spline")
    assert set(range(1, 51)) <= set(flagged(result))
    assert np.std(result.fitted - truth) < 0.04


def test_the_users_regressor_is_trained_in_the_users_units():
    x, y = plane()
    result = fitted(x, y + 50 * (np.arange(200) < 20), model=Ridge(alpha=1e-9))
    assert flagged(result) == list(range(1, 21))
    assert result.predictor.curve.model.regressor.coef_ == pytest.approx([0.3, -200], rel=0.1)
    with pytest.raises(ValueError, match="cannot be stored"):
        regressor_record.stored(result.predictor)


@pytest.mark.parametrize(
    ("degree", "names"), [(1, ["x1", "x2"]), (2, ["x1", "x2", "x1^2", "x1 × x2", "x2^2"])]
)
def test_coefficients_match_least_squares_on_the_good_rows(degree, names):
    x, y = plane()
    terms = fitted(x, y + 500 * (np.arange(200) < 20), degree=degree).predictor.coefficients
    a, b = x[20:].T
    exact = sm.OLS(y[20:], np.column_stack([a * 0 + 1, a, b, a * a, a * b, b * b][: len(terms)])).fit(
        method="qr"
    )
    assert [term.name for term in terms] == ["intercept", *names]
    assert [term.standard_error for term in terms] == pytest.approx(exact.bse, rel=0.02)
    assert (abs(np.array([term.value for term in terms]) - exact.params) < 0.02 * exact.bse).all()


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (IsotonicRegression(), "predicts NaN"),
        (KNeighborsRegressor(30), "subset_size = 7"),
        (Ridge, "model must be"),
    ],
)
def test_a_regressor_that_cannot_serve_is_explained(model, cause):
    with pytest.raises(ValueError, match=cause):
        automatic(model=model, n_trials=8)


def test_a_hopeless_noise_is_noted():
    assert any("Raise the noise" in note for note in automatic(model="linear", noise=1e-12).notes)


def test_forced_rows_are_obeyed_and_pull_the_curve():
    x, y = plane()
    y[0] += 500
    forced = np.zeros(200, np.int8)
    forced[:2] = FORCED_IN, FORCED_OUT
    result = fit(Problem.from_arrays(x, y, forced=forced), Settings(model="linear"))
    assert list(result.verdict.reasons()[:2]) == ["", "forced out"]
    assert result.plan.noise > 10


def test_a_category_is_an_input_and_one_that_is_all_junk_is_noted():
    random = np.random.default_rng(0)
    x, site = random.random(200), np.minimum(np.arange(200) // 64, 3)
    y = x + 2 * (site == 1) + 0.05 * random.normal(size=200)
    y[site == 3] = 1000 * np.arange(1, 9) ** 3
    variables = (Variable("x"), Variable("site", "category", ("a", "b", "c", "d")))
    problem = Problem.from_arrays(np.column_stack([x, site]), y, variables)
    result = fit(problem, Settings(model="linear"))
    assert {term.name: term.value for term in result.predictor.coefficients}["site = b"] == pytest.approx(
        2, abs=0.03
    )
    assert "7 of the 8 rows with site = d are flagged." in result.notes


def test_a_model_that_misses_a_pattern_is_noted():
    x = np.linspace(0, 1, 200)
    result = fitted(x, np.sin(20 * x) + 0.1 * np.random.default_rng(0).normal(size=200), model="linear")
    assert any("move together along x" in note for note in result.notes)


def test_two_equally_good_lines_are_noted():
    x, noise = (
        np.repeat(np.linspace(1, 2, 40), 2),
        np.repeat(np.random.default_rng(0).uniform(-0.03, 0.03, 40), 2),
    )
    result = fitted(x, np.tile([1, -1], 40) * (x + noise), model="linear", method="model-wise")
    assert len(flagged(result)) == 40
    assert any("Another fit is nearly as good" in note for note in result.notes)


@pytest.mark.parametrize("dof", [3, 10, 200])
def test_scores_are_as_rare_as_students_t(dof):
    studentised = np.linspace(0.5, 8, 16)
    scores = normal_score(studentised, dof)
    assert scores == pytest.approx(norm.isf(t.sf(studentised, dof)), rel=0.025)
    assert studentised_at(scores, dof) == pytest.approx(studentised)


@pytest.mark.parametrize("seed", range(10))
def test_the_cutoff_is_benjamini_and_hochbergs(seed):
    scores = abs(np.random.default_rng(seed).normal(size=300) + 3.5 * (np.arange(300) < 8 * seed))
    expected = false_discovery_control(2 * norm.sf(scores)) <= 0.05
    assert np.array_equal(scores > discovery_cutoff(scores, 0.05), expected)
