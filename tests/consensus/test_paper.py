"""Algorithms 1 and 2."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy.stats import binomtest

from ransac_explorer import datasets
from ransac_explorer.consensus.plain import plain_fit
from ransac_explorer.consensus.voting import supports_are_clear
from ransac_explorer.core.settings import PAPER_SETTINGS
from ransac_explorer.datasets import Recipe
from ransac_explorer.fit import fit
from ransac_explorer.study.reruns import FreshData
from tests.consensus.cases import fitted, mean_rmse

SAMPLE = datasets.case_1(0.4)
SWAMPED = Recipe(outlier_share=0.95).sample()
METHODS = "point-wise", "model-wise"


def codes(result):
    return [note.code for note in result.notes]


def paper(problem=SAMPLE.problem, **changes):
    return fit(problem, replace(PAPER_SETTINGS, **changes))


@pytest.mark.parametrize(
    ("generate", "share", "method", "limit"),
    [
        (datasets.case_1, 0.4, "point-wise", 0.0864),
        (datasets.case_1, 0.4, "model-wise", 0.1266),
        (datasets.case_1, 0.5, "point-wise", 0.1),
        (datasets.case_2, 0.4, "point-wise", 0.1),
    ],
)
def test_accuracy_is_no_worse_than_published(generate, share, method, limit):
    assert mean_rmse(generate, share, replace(PAPER_SETTINGS, method=method)) <= limit


def test_the_plan_is_the_papers():
    plan = paper().plan
    assert (plan.n_trials, plan.trial_hidden_units, plan.hidden_units) == (169, 2, 10)
    assert paper(method="model-wise").plan.n_trials == 163


def test_point_wise_starts_from_the_rows_with_median_support():
    result = paper()
    supports = result.votes.point_supports
    assert np.array_equal(result.start, supports >= np.median(supports))


@pytest.mark.parametrize(("given", "count"), [(30, 30), (0.1, 17), (1, 1)])
def test_support_is_a_count_or_a_share(given, count):
    result = paper(min_support=given)
    assert result.plan.min_support == count
    assert np.array_equal(result.start, result.votes.point_supports >= count)


def test_model_wise_starts_from_the_largest_consensus_set():
    result = paper(method="model-wise")
    assert result.start.sum() == result.votes.model_supports.max() == result.rounds[0].size


def test_each_round_trains_on_the_rows_within_t_of_the_last():
    result = paper()
    assert len(result.rounds) > 2
    for index, before in enumerate(result.rounds[:-1], 1):
        within = abs(SAMPLE.y - before.curve.predict(SAMPLE.X)) <= result.plan.threshold
        assert np.array_equal(result.members(index), within)


def test_the_mask_is_the_rows_within_t_of_the_returned_curve():
    result = paper()
    assert np.array_equal(
        result.inlier_mask, abs(SAMPLE.y - result.predictor.predict(SAMPLE.X)) <= result.plan.threshold
    )


def test_model_wise_stops_at_the_first_trial_above_the_stop_share():
    clean, settings = datasets.case_1(0).problem, {"method": "model-wise", "noise": 0.12, "n_trials": 2000}
    whole, stopped = paper(clean, **settings).votes, paper(clean, **settings, early_stop=True).votes
    assert stopped.stopped_early and not whole.stopped_early
    assert stopped.n_trials == np.argmax(whole.model_supports > 0.85 * 501) + 1
    assert np.array_equal(stopped.point_supports, whole.supports_after(stopped.n_trials))


def test_point_wise_stops_once_the_supports_are_clear():
    result = paper(n_trials=50_000, early_stop=True)
    assert 64 < result.votes.n_trials < 50_000
    assert SAMPLE.rmse(result.predictor) < 0.1


@pytest.mark.parametrize("support", range(0, 65, 3))
def test_a_clear_support_is_one_whose_wilson_interval_excludes_h(support):
    low, high = binomtest(support, 64).proportion_ci(0.99, "wilson")
    assert supports_are_clear(np.array([support]), 20, 64, 0.99) == (not low <= 20 / 64 <= high)


def test_a_given_number_of_trials_all_run():
    assert not paper(n_trials=300, early_stop="auto").plan.early_stop
    assert paper(early_stop="auto").plan.early_stop


def test_an_unreachable_support_is_explained():
    result = paper(min_support=0.56)
    assert "No row reaches the minimum support H = 95" in result.notes[0]
    assert SAMPLE.rmse(result.predictor) < 0.1


def test_an_outlier_share_with_no_trial_count_is_explained_only_beside_a_lost_fit():
    result = paper(outlier_fraction=0.55)
    assert result.plan.point_wise_trials is None
    assert result.plan.n_trials == result.plan.model_wise_trials
    assert SAMPLE.rmse(result.predictor) < 0.1 and "no-trial-bound" not in codes(result)
    assert "no-trial-bound" in codes(fit(SWAMPED.problem, result.settings))


def test_a_capped_run_that_is_lost_reports_the_confidence_that_it_buys():
    settings = replace(PAPER_SETTINGS, subset_size=17, method="model-wise", trial_hidden_units=2)
    result = fit(SWAMPED.problem, settings)
    assert result.plan.n_trials == 10_000
    assert "probability 81.5%" in result.notes[0]


def test_too_few_trials_is_said_of_failed_fits_and_seldom_of_right_ones():
    noted = {True: [], False: []}
    few = replace(PAPER_SETTINGS, noise=0.12)
    for share, n_trials, method, seed in product((0.3, 0.5, 0.8), (3, 10, 60), METHODS, range(4)):
        case = FreshData(Recipe()).case(share, seed)
        result = fit(case.problem, replace(few, n_trials=n_trials, method=method, random_state=seed))
        noted[case.is_missed_by(result)].append("too-few-trials" in codes(result))
    assert min(map(len, noted.values())) > 15
    assert np.mean(noted[True]) > 0.75 and np.mean(noted[False]) < 0.1


def test_a_hopeless_noise_gives_a_finite_curve_and_says_why():
    result = paper(noise=1e-12)
    assert np.isfinite(result.fitted).all()
    assert any("Raise the noise" in note for note in result.notes)


@pytest.mark.parametrize(("size", "message"), [(502, "larger than the data"), (3, "needs at least")])
def test_an_impossible_subset_is_refused(size, message):
    with pytest.raises(ValueError, match=f"subset_size = {size}.*{message}"):
        paper(subset_size=size)


@pytest.mark.parametrize("model", ["auto", "polynomial", "spline", "tree", "svm"])
def test_every_family_beats_its_plain_fit(model):
    result = fitted(SAMPLE.X, SAMPLE.y, model=model, refinement="threshold", n_trials=100)
    assert result.plan.noise == pytest.approx(0.12, rel=0.2)
    assert SAMPLE.rmse(result.predictor) < SAMPLE.rmse(plain_fit(SAMPLE.problem, result.family)) * 0.7
