"""The default fit on generated data."""

import numpy as np
import pytest

from ransac_explorer import datasets
from ransac_explorer.core.settings import Settings
from tests.consensus.cases import fitted, flagged, friedman, gaussian_sets, mean_rmse, rms, spoilt_friedman


@pytest.mark.parametrize(
    ("generate", "share", "limit"),
    [
        (datasets.case_1, 0, 0.033),
        (datasets.case_1, 0.4, 0.04),
        (datasets.case_1, 0.5, 0.045),
        (datasets.case_1, 0.7, 0.06),
        (datasets.case_1, 0.8, 0.08),
        (datasets.case_2, 0.5, 0.04),
        (datasets.case_2, 0.6, 0.045),
    ],
)
def test_the_papers_cases(generate, share, limit):
    assert mean_rmse(generate, share, Settings()) <= limit


def test_model_wise_is_automatic_too():
    assert mean_rmse(datasets.case_1, 0.4, Settings(method="model-wise"), draws=20) <= 0.04


@pytest.mark.parametrize(("kind", "limit"), [("replaced", 0.35), ("raised", 0.35), ("far input", 0.55)])
@pytest.mark.parametrize("seed", range(5, 8))
def test_friedman(kind, limit, seed):
    x, y, test = spoilt_friedman(kind, seed)
    assert rms(fitted(x, y).predictor.predict(test) - friedman(test)) <= limit


def test_clean_data_are_left_alone_and_moved_rows_are_found():
    alarms, recalls = [], []
    for x, y, moved, rows in gaussian_sets(draws=4):
        alarms.append(not fitted(x, y).inlier_mask.all())
        recalls.append(1 - fitted(x, moved).inlier_mask[rows].mean())
    assert np.mean(alarms) <= 0.05
    assert np.mean(recalls) >= 0.95


@pytest.mark.parametrize(("degree", "model"), [(1, "linear"), (2, "polynomial"), (3, "polynomial")])
def test_a_simple_law_gets_its_own_family(degree, model):
    random = np.random.default_rng(degree)
    x = random.uniform(-2, 2, 200)
    y = x**degree + 0.2 * random.normal(size=200)
    y[:40] = random.uniform(-8, 8, 40)
    result = fitted(x, y)
    assert (result.plan.model, len(result.predictor.coefficients)) == (model, degree + 1)


def test_noise_that_grows_gets_a_band_that_grows():
    random = np.random.default_rng(0)
    x = random.random(1000)
    y = np.sin(4 * x) + (0.03 + 0.3 * x) * random.normal(size=1000)
    quiet = x.argsort()[30]
    y[quiet] += 0.4  # about 10σ there, and ordinary at the other end
    result = fitted(x, y)
    assert result.predictor.noise(np.array([[0.1], [0.9]])) == pytest.approx([0.06, 0.3], rel=0.2)
    assert flagged(result) == [quiet + 1]


@pytest.mark.parametrize("relative_noise", [False, True])
def test_a_steep_corner_keeps_its_tail(relative_noise):
    random = np.random.default_rng(1)
    x = random.random((1000, 4))
    truth = np.exp(3 * x[:, 0] * x[:, 1] + 2 * x[:, 2])
    result = fitted(x, truth + (0.05 * truth if relative_noise else 0.3) * random.normal(size=1000))
    tail = truth > np.quantile(truth, 0.97)
    assert result.inlier_mask[tail].mean() > 0.95
    assert rms(result.fitted[tail] / truth[tail] - 1) < 0.1


def test_thirty_cycles():
    random = np.random.default_rng(0)
    x = random.random(5000)
    y = np.sin(60 * np.pi * x) + 0.1 * random.normal(size=5000)
    y[:500] = random.uniform(-3, 3, 500)
    assert rms(fitted(x, y).fitted - np.sin(60 * np.pi * x)) <= 0.05


@pytest.mark.parametrize(("n_rows", "period"), [(3000, 24), (30_000, 144)])
def test_a_long_log_keeps_its_daily_cycle(n_rows, period):
    x = np.arange(float(n_rows))
    truth = np.sin(2 * np.pi * x / period)
    y = truth + 0.1 * np.random.default_rng(0).normal(size=n_rows)
    y[::50] += 1.5
    result = fitted(x, y)
    assert rms(result.fitted - truth) < 0.06
    assert result.inlier_mask[::50].mean() < 0.02


def test_narrow_peaks_stay_and_spikes_go():
    random, x = np.random.default_rng(0), np.arange(2000.0)
    truth = sum(
        height * np.exp(-(((x - place) / 6) ** 2)) for height, place in ((40, 330), (5, 850), (20, 1444))
    )
    y = truth + 0.1 * random.normal(size=2000).clip(-3, 3)
    y[::100] += 3
    assert flagged(fitted(x, y)) == list(range(1, 2000, 100))
