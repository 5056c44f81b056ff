from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ransac_explorer.core.problem import FORCED_IN
from ransac_explorer.core.run import Run, Stopped, threaded_run
from ransac_explorer.core.settings import PAPER_SETTINGS, Settings
from ransac_explorer.datasets import Recipe
from ransac_explorer.fit import fit
from ransac_explorer.state.edits import Edits
from ransac_explorer.state.state import State
from ransac_explorer.study import plane as planes
from ransac_explorer.study.plane import AXES, FLAGGED, TRUTH, Plane, Scale, Score, coarse_to_fine, map_plane
from ransac_explorer.study.seeds import SEEDS, try_seeds

SETTINGS = replace(PAPER_SETTINGS, noise=0.12, n_trials=60)
ROWS = State(Recipe(n_rows=200), SETTINGS).rows()
NOISE = replace(Scale.between("noise", 0.03, 0.5, False), count=4)
SUPPORT = Scale.between("min_support", 10, 14, True)


def test_every_cell_is_the_fresh_fit_on_any_number_of_threads():
    plane = map_plane(ROWS, SETTINGS, NOISE, SUPPORT, False, threaded_run(2))
    assert plane.done == plane.total == 20
    for cell, score in plane.scores.items():
        fresh = fit(ROWS.problem, replace(SETTINGS, **plane.settings_at(cell)))
        assert score.error == ROWS.sample.rmse(fresh.predictor)
        assert score.flagged == pytest.approx(np.mean(~fresh.inlier_mask))
        assert score.starved == any(note.code == "support-not-reached" for note in fresh.notes)
    assert {score.starved for score in plane.scores.values()} == {True, False}
    assert not plane.scores[plane.best].starved


def test_the_held_out_error_finds_good_settings_without_the_truth():
    rows, noise = State(Recipe(), SETTINGS).rows(), replace(Scale.between("noise", 0.1, 1.5, False), count=4)
    true, held_out = (map_plane(rows, SETTINGS, noise, SUPPORT, held, Run()) for held in (False, True))
    errors = true.grid(TRUTH)
    assert errors[held_out.best] < 2 * errors.min() < errors.max() / 2


def test_held_out_rows_reach_no_fit_and_forced_rows_always_do():
    rows = State(Recipe(n_rows=200), SETTINGS, Edits().force(np.arange(0, 200, 3), FORCED_IN)).rows()
    unseen = planes._held_out(rows.problem)
    assert 30 <= unseen.sum() <= 34 and not rows.problem.forced[unseen].any()
    spoiled = replace(rows, problem=replace(rows.problem, target=rows.problem.target + 100 * unseen))
    before, after = (map_plane(data, SETTINGS, NOISE, SUPPORT, True, Run()) for data in (rows, spoiled))
    assert np.array_equal(before.grid(FLAGGED), after.grid(FLAGGED))
    assert after.grid(TRUTH).min() > 90


def test_large_data_are_mapped_on_a_sample():
    rows = State(Recipe(n_rows=30_000), SETTINGS).rows()
    plane = map_plane(rows, SETTINGS, NOISE, SUPPORT, False, Run())
    fresh = fit(rows.thinned.problem, replace(SETTINGS, **plane.settings_at((2, 2))))
    assert plane.scores[2, 2].error == rows.sample.rmse(fresh.predictor) < 0.1


@pytest.mark.parametrize("noise", [0.02, 0.12, 0.7])
def test_the_range_of_the_noise_surrounds_the_real_scatter_however_it_is_set(noise):
    values = Scale.usual("noise", fit(ROWS.problem, replace(SETTINGS, noise=noise)), False).values
    assert values[0] < 0.07 and values[-1] > 0.4


def test_too_few_rows_to_hold_any_out_is_a_plain_message():
    with pytest.raises(ValueError, match="at least 12 rows"):
        map_plane(State(Recipe(n_rows=9), SETTINGS).rows(), SETTINGS, NOISE, SUPPORT, True, Run())


def test_a_cell_that_cannot_be_fitted_says_why():
    plane = map_plane(ROWS, SETTINGS, Scale.between("subset_size", 200, 201, True), NOISE, False, Run())
    assert "larger than the data" in plane.scores[0, 1].refusal
    assert np.isnan(plane.grid(TRUTH)[:, 1]).all() and np.isfinite(plane.grid(TRUTH)[:, 0]).all()


def test_a_map_stops_when_asked():
    run = Run(progress=lambda plane: run.stop.set())
    with pytest.raises(Stopped):
        map_plane(ROWS, SETTINGS, NOISE, SUPPORT, False, run)


def test_nine_cells_cover_the_whole_map_and_later_ones_refine_it():
    scale, order = Scale.between("noise", 0.01, 1, False), coarse_to_fine(20, 20)
    assert sorted(order) == [(up, across) for up in range(20) for across in range(20)]
    scores = [(cell, Score(100 * cell[0] + cell[1])) for cell in order]
    coarse, finer = (Plane(scale, scale, dict(scores[:count])).grid(TRUTH) for count in (9, 25))
    assert (coarse[15, 7], finer[15, 7]) == (800, 1204)
    assert np.isfinite(coarse).all()


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.sampled_from(AXES), st.floats(-2, 3), st.floats(0, 3), st.sampled_from([1, 100, 1e7]), st.booleans()
)
def test_any_range_gives_values_that_the_setting_accepts(name, low, width, size, counted):
    whole = name in ("subset_size", "n_trials") or (name == "min_support" and counted)
    scale = Scale.between(name, size * low, size * (low + width), whole)
    assert 2 <= scale.count <= 20 and list(scale.values) == sorted(scale.values)
    for index, value in enumerate(scale.values):
        Settings(**{name: value})
        assert isinstance(value, int) == whole
        assert scale.index_at(scale.places[index]) == index


@pytest.mark.parametrize(
    "asked", [PAPER_SETTINGS, replace(SETTINGS, min_support=0), Settings(subset_size=30)]
)
@pytest.mark.parametrize("counted", [False, True])
def test_the_usual_ranges_hold_the_fit(asked, counted):
    result = fit(ROWS.problem, asked)
    for name in AXES:
        scale = Scale.usual(name, result, counted)
        assert scale.index_at(scale.place_of(result)) is not None, name


def test_seeds_are_the_fresh_fits_with_the_seeds_that_follow():
    first = replace(SETTINGS, random_state=2**32 - 3)
    spread = try_seeds(fit(ROWS.problem, first), threaded_run(2))
    fresh = [fit(ROWS.problem, replace(first, random_state=seed % 2**32)) for seed in range(-3, SEEDS - 3)]
    masks = np.array([result.inlier_mask for result in fresh])
    assert np.array_equal(spread.wavering, masks.any(axis=0) & ~masks.all(axis=0)) and spread.wavering.any()
    assert np.array_equal(spread.fitted, [result.fitted[spread.probes] for result in fresh])


def test_fewer_trials_leave_more_to_chance():
    few, many = (try_seeds(fit(ROWS.problem, replace(SETTINGS, n_trials=n)), Run()) for n in (3, 500))
    assert few.spread > 3 * many.spread and few.wavering.sum() > many.wavering.sum()
