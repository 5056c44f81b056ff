"""Inputs of the kinds that break robust fitters."""

import json

import numpy as np
import pytest

from ransac_explorer import datasets
from ransac_explorer.core.problem import Problem
from ransac_explorer.core.settings import Settings
from ransac_explorer.fit import fit
from ransac_explorer.formats import regressor_record
from tests.consensus.cases import fitted, flagged, rms

pytestmark = pytest.mark.filterwarnings("error")

_random = np.random.default_rng(0)
X = _random.random(400)
TRUTH = 2 * np.sin(6 * X)
NOISE = _random.normal(size=400).clip(-2.8, 2.8)  # so that no good row is an honest false discovery
Y = TRUTH + 0.1 * NOISE + 2 * (np.arange(400) < 3)
LARGEST = np.finfo(float).max


def assert_right(result, truth=TRUTH, outliers=(1, 2, 3), rows=slice(None)):
    assert flagged(result) == list(outliers)
    assert rms(result.fitted[rows] - truth[rows]) < 0.05


@pytest.mark.parametrize("value", [0, 7, -1e-9, 3e200])
def test_a_constant(value):
    result = fitted(np.arange(30), np.full(30, value))
    assert flagged(result) == []
    assert result.fitted == pytest.approx(value, rel=1e-12)
    assert result.plan.noise < 1e-6 * (abs(value) or 1)


def test_one_wild_row_after_an_exact_line():
    result = fitted(np.arange(16), [*range(15), 1000])
    assert flagged(result) == [16]
    assert result.fitted == pytest.approx(np.arange(16), abs=1e-6)


@pytest.mark.parametrize(("step", "slope", "origin"), [(1000, 3e-3, 1.7e12), (1, 2, 0), (3_600_000, 1e-9, 0)])
def test_an_exact_line_on_timestamps(step, slope, origin):
    x = 1.7e12 + step * np.arange(24)
    y = slope * (x - origin) + 5
    result = fitted(x, y)
    assert flagged(result) == []
    assert abs(result.fitted - y).max() <= 1e-6 * np.ptp(y)


@pytest.mark.parametrize(("step", "noise"), [(1, 0), (1, 0.1), (1, 0.3), (0.5, 0.3)])
def test_coarse_rounding_is_not_an_error(step, noise):
    y = np.round((TRUTH + noise * NOISE) / step) * step + 6 * (np.arange(400) < 5)
    assert flagged(fitted(X, y)) == [1, 2, 3, 4, 5]


def test_short_decimals_that_happen_to_line_up():
    assert flagged(fitted(np.arange(1, 11), [2.1, 3.9, 6, 8, 10, 12.2, 14, 15.8, 18.1, 20])) == []


@pytest.mark.parametrize("n_levels", [2, 4, 8])
def test_replicated_inputs(n_levels):
    x = np.arange(400) % n_levels
    assert_right(fitted(x, np.sin(1.5 * x) + Y - TRUTH), np.sin(1.5 * x))


@pytest.mark.parametrize("sentinels", [[LARGEST, -LARGEST, 9.9e37, -9999], [LARGEST] * 150, [-999] * 240])
def test_sentinel_targets_hide_no_other_outlier(sentinels):
    y = np.concatenate([Y[: -len(sentinels)], sentinels])
    result = fitted(X, y)
    assert {1, 2, 3, *range(401 - len(sentinels), 401)} <= set(flagged(result))
    assert len(flagged(result)) <= len(sentinels) + 5
    assert rms(result.fitted - TRUTH) < 0.05


@pytest.mark.parametrize("count", [1, 2, 3, 5])
def test_a_few_equal_sentinels_do_not_outvote_an_exact_line(count):
    y = np.arange(40.0)
    y[5 : 5 + 6 * count : 6] = LARGEST
    assert flagged(fitted(np.arange(40), y)) == list(range(6, 6 + 6 * count, 6))


def test_a_two_valued_target_is_fitted_by_its_mean():
    result = fitted(X, NOISE > 0.6)
    assert flagged(result) == []
    assert result.fitted.mean() == pytest.approx((NOISE > 0.6).mean(), abs=0.01)


def test_sentinel_inputs_are_named():
    result = fitted(np.concatenate([X[:-3], [LARGEST, -LARGEST, -9999]]), Y)
    assert_right(result, outliers=(1, 2, 3, 398, 399, 400), rows=slice(-3))
    assert list(result.verdict.reasons()[[0, 5, -1]]) == ["off the curve", "", "far out in x"]


@pytest.mark.parametrize("code", [-999, 0])
def test_a_stretch_of_error_codes_is_not_a_plateau(code):
    x = np.arange(2000.0)
    y = 20 + np.sin(x / 200) + 0.1 * np.random.default_rng(1).normal(size=2000)
    y[700:800] = code
    result = fitted(x, y)
    assert set(range(701, 801)) <= set(flagged(result)) and len(flagged(result)) <= 103
    assert "with x from 700 to 799 are flagged" in result.notes[0]


def test_a_machine_that_is_mostly_idle():
    truth = np.maximum(np.sin(7 * X) - 0.1, 0)
    assert_right(fitted(X, truth * (1 + 0.1 * NOISE)), truth, outliers=())


def test_inputs_over_twelve_decades():
    x = 10 ** (12 * X - 6)
    assert_right(fitted(x, Y))
    assert_right(fitted(x, 3 * x + Y - TRUTH), 3 * x)
    proportional = fitted(x, 3 * x * (1 + 0.05 * NOISE))
    assert flagged(proportional) == []
    assert proportional.fitted == pytest.approx(3 * x, rel=0.05)


def test_two_distant_ranges_of_the_input_are_both_data():
    assert_right(fitted(np.where(X < 0.7, X, X + 1000), Y))


@pytest.mark.parametrize("others", [[np.ones(400)], [X], [np.zeros(400), X, 2 * X + 1]])
def test_constant_and_copied_columns(others):
    assert_right(fitted(np.column_stack([X, *others]), Y))


def test_copied_rows():
    result = fitted(np.tile(X[:60], 4), np.tile(Y[:60], 4))
    assert np.array_equal(result.inlier_mask, np.arange(240) % 60 >= 3)
    assert result.plan.noise == pytest.approx(0.1, rel=0.3)


@pytest.mark.parametrize("shape", [(5, 10), (2, 1)])
def test_too_few_rows_are_refused(shape):
    with pytest.raises(ValueError, match="Too few rows"):
        fitted(np.random.default_rng(0).random(shape), np.arange(shape[0]))


@pytest.mark.parametrize("seed", range(12))
def test_shifting_or_rescaling_a_column_changes_no_clear_verdict(seed):
    random = np.random.default_rng(seed)
    table = random.random((150, 2 + seed % 3))
    table[:, -1] = np.sin(4 * table[:, 0]) + table[:, -2] + 0.05 * random.normal(size=150)
    table[:15, -1] += random.uniform(1, 3, 15)
    scales = random.choice([-1, 1], table.shape[1]) * 10.0 ** random.uniform(-9, 9, table.shape[1])
    changed = (table + 10.0 ** random.uniform(0, 6, table.shape[1])) * scales
    before, after = (fitted(values[:, :-1], values[:, -1]) for values in (table, changed))
    clear = abs(before.verdict.score - before.predictor.cutoff) > 1
    assert clear.mean() > 0.9
    assert np.array_equal(before.inlier_mask[clear], after.inlier_mask[clear])


@pytest.mark.parametrize("seed", range(80, 90))
def test_data_that_are_nearly_all_junk_still_give_a_curve(seed):
    result = fit(datasets.case_1(0.9, seed=seed).problem, Settings(random_state=seed))
    assert np.isfinite(result.fitted).all() and np.isfinite(result.verdict.score).all()


def awkward_column(random, n_rows):
    makers = (
        lambda: random.normal(size=n_rows),
        lambda: np.arange(float(n_rows)),
        lambda: random.integers(3, size=n_rows) * 1.0,
        lambda: np.ones(n_rows),
        lambda: 10 ** random.uniform(-8, 8, n_rows),
        lambda: 1.7e12 + random.integers(10**6, size=n_rows),
        lambda: random.standard_cauchy(n_rows),
        lambda: random.random(n_rows) * 10.0 ** random.choice([-300, 300]),
    )
    values = makers[random.integers(len(makers))]()
    if random.random() < 0.2:
        values[random.integers(n_rows, size=2)] = random.choice([LARGEST, -LARGEST, -9999, 5e-324])
    return values


CHOICES = {
    "method": ["model-wise"],
    "refinement": ["threshold"],
    "model": ["network", "linear", "polynomial", "spline"],
    "outlier_fraction": [0, 0.5, 0.99],
    "subset_size": [1, 3, 7, 20],
    "noise": [1e-300, 0.1, 1e300],
    "n_trials": [1, 50],
    "min_support": [0, "median", 1000, 1.0],
    "early_stop": [True],
}


@pytest.mark.parametrize("seed", range(150))
def test_any_data_and_settings_give_a_finite_storable_fit_or_a_clear_refusal(seed):
    random = np.random.default_rng(seed)
    n_rows = random.choice([3, 6, 25, 120])
    *inputs, target = (awkward_column(random, n_rows) for _ in range(random.choice([2, 2, 4])))
    forced = random.choice([0, 1, -1], n_rows, p=[0.9, 0.05, 0.05]) * (random.random() < 0.3)
    problem = Problem.from_arrays(np.column_stack(inputs), target, forced=forced)
    given = {
        name: values[random.integers(len(values))]
        for name, values in CHOICES.items()
        if random.random() < 0.25
    }
    try:
        result = fit(problem, Settings(**given))
    except ValueError as error:
        assert str(error).startswith(("Too few rows", "subset_size"))
        return
    assert np.isfinite(result.fitted).all() and np.isfinite(result.verdict.score).all()
    assert np.array_equal(result.inlier_mask[forced != 0], forced[forced != 0] > 0)
    stored = json.loads(json.dumps(regressor_record.stored(result.predictor), allow_nan=False))
    assert np.array_equal(regressor_record.restored(stored).predict(problem.inputs), result.fitted)
