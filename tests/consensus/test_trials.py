"""Drawing, storing, counting and replaying trials."""

from dataclasses import replace

import numpy as np
import pytest

from ransac_explorer import datasets
from ransac_explorer.core.problem import FORCED_OUT, Problem
from ransac_explorer.core.run import Stopped, threaded_run
from ransac_explorer.core.settings import PAPER_SETTINGS, Settings
from ransac_explorer.fit import TrialCache, fit

CASE = datasets.case_1(0.4).problem
LOCAL = Settings(model="spline", refinement="threshold", noise=0.1, n_trials=400)


def subsets_of(problem, **changes):
    votes = fit(problem, replace(PAPER_SETTINGS, **changes)).votes
    return np.array([votes.subset(trial) for trial in range(votes.n_trials)]), votes


def assert_same(one, other):
    assert one.plan == other.plan
    for pick in (lambda r: r.votes.model_supports, lambda r: r.votes.point_supports, lambda r: r.fitted):
        assert np.array_equal(pick(one), pick(other))
    assert np.array_equal(one.inlier_mask, other.inlier_mask)


def test_every_subset_covers_the_buckets_without_repeating_a_row():
    subsets, votes = subsets_of(CASE)
    buckets = np.digitize(CASE.inputs[subsets, 0], votes.bucket_edges[1:-1])
    assert all(len(set(row)) == 5 for row in buckets)
    assert all(len(set(row)) == 7 for row in subsets)


def test_rows_are_equally_likely_even_where_one_has_a_bucket_to_itself():
    x = np.append(np.linspace(0, 1, 49), 100)
    counts = np.bincount(subsets_of(Problem.from_arrays(x, np.sin(x)), n_trials=5000)[0].ravel())
    assert counts == pytest.approx(5000 * 7 / 50, rel=0.15)


def test_no_two_rows_of_a_subset_are_within_the_minimum_distance():
    problem = datasets.generate("surface").problem
    points = problem.inputs[subsets_of(problem, min_distance=0.4)[0]]
    distances = np.linalg.norm(points[:, :, None] - points[:, None], axis=-1)
    assert distances[:, ~np.eye(7, dtype=bool)].min() >= 0.4


def test_an_impossible_minimum_distance_still_ends_with_distinct_rows():
    subsets, _ = subsets_of(datasets.generate("surface").problem, min_distance=1e9)
    assert all(len(set(row)) == 7 for row in subsets)


def test_a_row_forced_out_is_never_drawn():
    forced = np.where(np.arange(CASE.n_rows) % 2, FORCED_OUT, 0).astype(np.int8)
    assert (subsets_of(replace(CASE, forced=forced))[0] % 2 == 0).all()


def test_more_trials_only_add_trials():
    few, many = (fit(CASE, replace(PAPER_SETTINGS, n_trials=count)).votes for count in (100, 3000))
    assert np.array_equal(few.model_supports, many.model_supports[:100])
    assert np.array_equal(few.point_supports, many.supports_after(100))


@pytest.mark.parametrize("settings", [PAPER_SETTINGS, LOCAL, Settings(), Settings(model="linear")])
def test_a_replay_gives_the_supports_that_were_counted(settings):
    votes = fit(CASE, settings).votes
    sets = np.array([votes.consensus(trial) for trial in range(votes.n_trials)])
    assert np.array_equal(sets.sum(axis=1), votes.model_supports)
    assert np.array_equal(sets[votes.voters].sum(axis=0), votes.point_supports)
    rows = [0, 250, 500]
    assert np.array_equal(votes.follow(rows), (sets * votes.voters[:, None]).cumsum(axis=0)[:, rows].T)
    distances = abs(votes.trial_curve(votes.best_trial, CASE.inputs) - CASE.target)
    assert np.array_equal(distances <= votes.threshold, sets[votes.best_trial])


@pytest.mark.parametrize(
    ("problem", "settings"),
    [
        (CASE, replace(PAPER_SETTINGS, n_trials=5000)),
        (CASE, replace(PAPER_SETTINGS, n_trials=5000, early_stop=True, noise=0.12)),
        (datasets.generate("case-1", n_rows=30_000).problem, Settings()),
        (datasets.generate("surface").problem, Settings()),
    ],
)
def test_the_result_does_not_depend_on_the_threads(problem, settings):
    assert_same(fit(problem, settings, threaded_run(1)), fit(problem, settings, threaded_run(3)))


@pytest.mark.parametrize("settings", [replace(PAPER_SETTINGS, n_trials=169), Settings()])
@pytest.mark.parametrize("change", [{"noise": 0.11}, {"min_support": 12}, {"method": "model-wise"}])
def test_moving_noise_or_support_retrains_nothing_and_equals_a_fresh_fit(settings, change):
    cache = TrialCache()
    fit(CASE, settings, cache=cache)
    trained = cache.trained
    reused = fit(CASE, replace(settings, **change), cache=cache)
    assert cache.trained == trained > 0
    assert_same(reused, fit(CASE, replace(settings, **change)))


def test_a_cache_is_not_fooled_by_changed_data():
    cache, moved = TrialCache(), replace(CASE, target=CASE.target + (np.arange(CASE.n_rows) == 3))
    fit(CASE, PAPER_SETTINGS, cache=cache)
    assert_same(fit(moved, PAPER_SETTINGS, cache=cache), fit(moved, PAPER_SETTINGS))


def test_a_long_run_reports_growing_supports_and_can_be_stopped():
    reports = []

    def watch(progress):
        reports.append(progress)
        if len(reports) == 3:
            run.stop.set()

    run = threaded_run(2, watch)
    with pytest.raises(Stopped):
        fit(CASE, replace(PAPER_SETTINGS, n_trials=100_000), run)
    assert [len(report.model_supports) for report in reports] == [report.done for report in reports]
    assert all(report.point_supports.sum() == report.model_supports.sum() for report in reports)
    assert reports[0].done < reports[2].done < 10_000


def test_the_pretest_changes_no_voter_and_no_verdict():
    problem = datasets.generate("case-1", n_rows=20_000).problem
    tested, full = fit(problem, Settings()), fit(problem, Settings(pretest=False))
    assert tested.plan.pretest and not full.plan.pretest
    assert not np.array_equal(tested.votes.model_supports, full.votes.model_supports)
    assert np.array_equal(tested.votes.voters, full.votes.voters)
    assert np.array_equal(tested.inlier_mask, full.inlier_mask)
