"""Cycles are found, named and fitted, so that clean series keep their rows."""

import numpy as np
import pandas as pd
import pytest

from ransac_explorer import PointWiseRANSAC
from ransac_explorer.core.problem import Problem, Variable
from ransac_explorer.core.settings import Settings
from ransac_explorer.fit import fit
from tests.consensus.cases import fitted, rms
from tests.series.signals import cyclic, office, wandering

CASES = [
    (200, 4, "sine", False),
    (200, 7, "square", False),
    (200, 7, "two humps", False),  # its second harmonic is the stronger, and falls between the rows
    (200, 40, "two humps", False),
    (1000, 9.3, "square", False),
    (1000, 200, "sine", False),
    (5000, 1000, "sine", False),
    (16_000, 72.03, "sine", False),
    (500, 12, "sine", True),
    (1000, 4.37, "sine", False),
    (1000, 100, "square", False),
    (2000, 24, "two humps", False),
    (2000, 61.3, "square", True),
    (20_000, 1000, "square", False),
    (100_000, 333.3, "two humps", False),
]


@pytest.mark.parametrize("draw", range(2))
@pytest.mark.parametrize(("n_rows", "period", "shape", "uneven"), CASES)
def test_a_clean_cycle_is_found_and_keeps_its_rows(n_rows, period, shape, uneven, draw):
    result = fitted(*cyclic(n_rows, period, draw, shape, uneven))
    assert result.predictor.curve.periods == pytest.approx((period,), rel=0.01)
    assert np.mean(~result.inlier_mask) < 0.005


@pytest.mark.parametrize("n_rows", [1500, 8760])
def test_office_hours_with_a_gap_are_daily_and_weekly(n_rows):
    hours, load = (np.delete(values, slice(400, 600)) for values in office(n_rows, 0))
    result = fit(Problem.from_arrays(1.7e9 + 3600 * hours, load, (Variable("time", "date"),)), Settings())
    assert result.predictor.curve.periods == (86_400, 604_800)
    assert "daily, weekly" in result.predictor.description
    assert np.mean(~result.inlier_mask) < 0.005


@pytest.mark.parametrize("draw", range(3))
def test_two_unrelated_cycles(draw):
    times, y = cyclic(3000, 24, draw)
    model = PointWiseRANSAC().fit(times[:, None], y + 4 * np.sin(2 * np.pi * times / 87.7))
    assert model.periods_ == pytest.approx((24, 87.7), rel=0.005)


@pytest.mark.parametrize("draw", range(3))
def test_an_amplitude_that_grows_with_the_level(draw):
    months = np.arange(240.0)
    truth = 50 * np.exp(months / 120) * (1 + 0.3 * np.sin(np.pi * months / 6))
    result = fitted(months, truth + np.random.default_rng(draw).normal(size=240))
    assert result.inlier_mask.all() and rms(result.fitted - truth) < 0.6


@pytest.mark.parametrize("draw", range(3))
def test_time_may_be_one_of_several_inputs(draw):
    times, y = cyclic(1000, 24, draw, "two humps")
    other = np.random.default_rng(draw).normal(size=1000)
    result = fitted(np.column_stack([other, times]), y + 6 * other)
    assert result.predictor.curve.periods == (24,) and result.plan.noise < 1.1


@pytest.mark.parametrize("draw", range(10))
def test_noise_has_no_cycle(draw):
    times, y = wandering(300, draw % 2, draw)
    assert fitted(times, y).predictor.curve.periods == ()


def test_a_given_period_is_obeyed():
    times, y = cyclic(600, 24, 0)
    periods = [
        PointWiseRANSAC(period=asked).fit(times[:, None], y).periods_ for asked in (None, 48, [24, 10])
    ]
    assert periods == [(), (48,), (10, 24)]


@pytest.mark.parametrize("period", [0, -1, (), (24, "x"), "daily", float("nan")])
def test_a_bad_period_is_refused(period):
    with pytest.raises(ValueError, match="period must be"):
        Settings(period=period)


def test_the_order_of_the_rows_plays_no_part():
    times, y = cyclic(500, 12, 0)
    order = np.random.default_rng(0).permutation(500)
    assert fitted(times[order], y[order]).fitted == pytest.approx(fitted(times, y).fitted[order])


@pytest.mark.parametrize("every", [3, 4, 5, 7, 10, 20])
@pytest.mark.parametrize("n_rows", [40, 100, 2000])
def test_punctual_outliers_make_no_cycle(n_rows, every):
    x, bad = np.linspace(0, 10, n_rows), np.arange(n_rows) % every == 0
    result = fitted(x, 2 * x + 10 * bad + np.random.default_rng(every).normal(0, 0.2, n_rows))
    assert not result.inlier_mask[bad].any() and result.inlier_mask[~bad].mean() > 0.95


@pytest.mark.parametrize(("every", "flagged"), [(7, 0), (10, 28)])
def test_spikes_that_keep_to_the_calendar_are_a_cycle(every, flagged):
    days = np.arange(280)
    y = 50 - 20 * (days % every == 3) + np.random.default_rng(0).normal(0, 1, 280)
    frame = pd.DataFrame({"day": np.datetime64("2024-01-01") + days})
    assert np.count_nonzero(~PointWiseRANSAC().fit(frame, y).inlier_mask_) == pytest.approx(flagged, abs=1)
