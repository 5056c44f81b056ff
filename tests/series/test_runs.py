"""Faults that come in runs, steps that last, noise that wanders, one-sided outliers and angles."""

from itertools import product

import numpy as np
import pytest

from ransac_explorer import datasets
from ransac_explorer.core.problem import Problem
from ransac_explorer.core.settings import Settings
from ransac_explorer.export.stretches import stretches
from ransac_explorer.models.outline import outline_of
from ransac_explorer.prepare.data import Data
from tests.consensus.cases import fitted, rms
from tests.series.signals import SHAPES, cyclic, spoilt, wandering


def assert_finds(flagged, bad):
    """The false-discovery rate allows a few flags on good rows."""
    assert flagged[bad].all() and flagged[~bad].mean() < 0.005


@pytest.mark.parametrize("junk", [0, 0.2])
@pytest.mark.parametrize(
    ("n_rows", "period", "shape"),
    [
        (200, 4, "sine"),
        (1000, 7, "square"),
        (2000, 24, "two humps"),
        (8760, 168, "sine"),
        (30_000, 1000, "sine"),
    ],
)
def test_spikes_and_runs_are_found(n_rows, period, shape, junk):
    times, clean = cyclic(n_rows, period, 0, shape)
    y, rows = spoilt(clean, 0, junk)
    result = fitted(times, y)
    flagged, reasons = ~result.inlier_mask, result.verdict.reasons()
    assert flagged[rows["spike"]].mean() >= 0.95
    for kind in ("stuck", "shifted"):
        assert np.mean(reasons[rows[kind] & ~rows["junk"]] == kind) >= 0.9
    assert flagged[~np.any(list(rows.values()), axis=0)].mean() < 0.01
    assert [item.reason for item in stretches(result.outcome, times)] == ["stuck", "shifted"]


@pytest.mark.parametrize(
    ("n_rows", "period"), [(200, 4), (200, 7), (200, 12), (200, 24), (200, 40), (500, 24), (500, 100)]
)
def test_shifts_are_found_in_short_series_with_junk(n_rows, period):
    found = []
    for shape, draw in product(SHAPES, range(4)):
        times, clean = cyclic(n_rows, period, draw, shape)
        y, rows = spoilt(clean, draw, 0.2)
        found.append(np.mean(~fitted(times, y).inlier_mask[rows["shifted"]]))
    assert np.mean(found) >= 0.9


def test_a_good_start_is_not_taken_for_a_settled_one():
    times, clean = cyclic(2000, 24, 39, "two humps")
    y, rows = spoilt(clean, 39, 0.2)
    assert fitted(times, y).inlier_mask[rows["shifted"]].mean() < 0.1


@pytest.mark.parametrize("cycle", [0, 5])
@pytest.mark.parametrize("n_rows", [200, 3000])
def test_a_step_that_lasts_is_real(n_rows, cycle):
    times = np.arange(float(n_rows))
    y = 12 * (times >= 0.6 * n_rows) + cycle * np.sin(np.pi * times / 6)
    result = fitted(times, y + np.random.default_rng(n_rows).normal(size=n_rows))
    ((_, place, height),) = result.predictor.curve.steps
    assert (place, height) == pytest.approx((0.6 * n_rows - 0.5, 12), abs=1)
    assert result.inlier_mask.all() and "step" in [note.code for note in result.notes]


@pytest.mark.parametrize("draw", range(3))
def test_a_noisy_stretch(draw):
    times, y = cyclic(2000, 24, draw)
    errors = np.random.default_rng(draw).normal(0, 12, 2000) * (abs(times - 900) < 100)
    result = fitted(times, y + errors)
    assert np.mean(result.verdict.reasons(abs(errors) > 6) == "noisy stretch") > 0.9
    assert result.inlier_mask[errors == 0].mean() > 0.995


@pytest.mark.parametrize("step", [0.1, 1, 3])
def test_rounded_readings_are_not_stuck(step):
    times = np.arange(3000.0)
    y = 10 * np.sin(times / 300) + np.random.default_rng(0).normal(0, 0.3, 3000)
    assert "stuck" not in fitted(times, step * np.round(y / step)).verdict.reasons()


@pytest.mark.parametrize("memory", [0.7, 0.95, 1])
@pytest.mark.parametrize("n_rows", [200, 1000, 5000])
def test_noise_that_wanders_is_judged_against_its_neighbours(n_rows, memory):
    times, clean = wandering(n_rows, memory, 0)
    y, rows = spoilt(clean, 0, runs=False)
    assert np.mean(~fitted(times, clean).inlier_mask) < 0.002
    flagged = ~fitted(times, y).inlier_mask
    assert flagged[rows["spike"]].mean() >= 0.95 and flagged[~rows["spike"]].mean() < 0.002


@pytest.mark.parametrize("draw", range(4))
def test_a_random_walk_has_no_shifted_stretch(draw):
    times, y = wandering(5000, 1, draw)
    assert outline_of(Data(Problem.from_arrays(times, y)), Settings(period=None)) is None


@pytest.mark.parametrize("draw", range(6))
def test_a_sensor_may_stick_at_the_crest_of_its_cycle(draw):
    times = np.arange(900.0)
    y = 15 * np.cos(np.pi * times / 45) + np.random.default_rng(draw).normal(size=900)
    y[448:468] = np.sort(y[::90])[7]
    assert set(fitted(times, y).verdict.reasons(slice(448, 468))) == {"stuck"}


def test_a_shift_may_end_across_a_gap():
    times, y = cyclic(1000, 24, 0)
    y[400:440] += 12
    assert_finds(~fitted(times + 48 * (times >= 440), y).inlier_mask, (times >= 400) & (times < 440))


@pytest.mark.parametrize(("side", "sign"), [("above", 1), ("below", -1)])
def test_the_other_side_is_never_flagged_and_does_not_pull(side, sign):
    times = np.arange(600.0)
    truth, errors = np.sin(times / 90), np.random.default_rng(1).choice([0, 2, -3], 600, p=[0.94, 0.03, 0.03])
    y = truth + sign * errors + np.random.default_rng(0).normal(0, 0.1, 600)
    result = fitted(times, y, outlier_side=side)
    assert_finds(~result.inlier_mask, errors > 0)
    assert result.inlier_mask[errors < 0].all() and rms(result.fitted - truth) < 0.03


@pytest.mark.parametrize("draw", range(4))
def test_a_baseline_under_its_peaks(draw):
    random, x = np.random.default_rng(draw), np.linspace(0, 1, 1500)
    baseline = 5 + 3 * x + 2 * np.sin(3 * x)
    centres, heights, widths = random.uniform((0.1, 2, 0.004), (0.9, 20, 0.015), (6, 3)).T[:, :, None]
    peaks = (heights * np.exp(-0.5 * ((x - centres) / widths) ** 2)).sum(axis=0)
    result = fitted(x, baseline + peaks + random.normal(0, 0.1, 1500), outlier_side="above")
    assert rms(result.fitted - baseline) < 0.05 and not result.inlier_mask[peaks > 0.8].any()


@pytest.mark.parametrize(("low", "turn"), [(0, 360), (-180, 360), (0, 2 * np.pi)])
@pytest.mark.parametrize("turns", [0, 3])
def test_a_direction_that_crosses_its_seam(low, turn, turns):
    times = np.arange(600.0)
    bad = times % 100 == 50
    truth = 0.1 * np.sin(times / 50) + turns * times / 600
    y = low + turn * ((truth + np.random.default_rng(0).normal(0, 0.02, 600) + 0.4 * bad) % 1)
    result = fitted(times, y)
    assert_finds(~result.inlier_mask, bad)
    assert_finds(~result.predictor.judge(times[:, None], y).inliers, bad)
    assert low <= result.fitted.min() and result.fitted.max() <= low + turn
    assert fitted(times, y, wrap=None).predictor.curve.target.wrap is None


def test_dense_junk_seldom_fakes_a_jump():
    problems = (datasets.case_1(0.4, n_rows=10_000, seed=seed).problem for seed in range(20))
    assert sum(outline_of(Data(problem), Settings()) is not None for problem in problems) <= 3
