"""Each kind of noise is recognised, left unflagged, and obeyed when it is asked for."""

import numpy as np
import pytest
from scipy import stats
from scipy.integrate import trapezoid

from ransac_explorer import PointWiseRANSAC, load_model, save_model
from ransac_explorer.core.catalog import NOISE_MODELS
from tests.consensus.cases import fitted, flagged
from tests.mixture import kinds

NAMES = [name for name in NOISE_MODELS if name != "auto"]
# With so few rows, a line with a bad top row, or even noise, is often as likely as the truth.
MISSES = {
    ("proportional", "growth", 8): "19% of sets",
}


def _cell(noise, trend, n_rows):
    figure = MISSES.get((noise, trend, n_rows))
    return pytest.param(noise, trend, n_rows, marks=[pytest.mark.xfail(reason=figure)] if figure else [])


@pytest.mark.parametrize(
    ("noise", "trend", "n_rows"),
    [
        _cell(noise, trend, n_rows)
        for noise in kinds.NOISES
        for trend in kinds.TRENDS
        for n_rows in kinds.SIZES
    ],
)
def test_clean_data_are_seldom_flagged(noise, trend, n_rows):
    count, first = 27 if n_rows < 100 else 9, list(kinds.TRENDS).index(trend)
    alarms = sum(
        bool(flagged(fitted(*kinds.clean_set(noise, n_rows, first + 3 * draw)))) for draw in range(count)
    )
    assert stats.binomtest(alarms, count, 0.05, "greater").pvalue > 0.05


@pytest.mark.parametrize("n_rows", [8, 12, 30])
def test_a_calibration_is_a_line_whose_interval_covers_its_slope(n_rows):
    terms = [fitted(*kinds.calibration(n_rows, draw)).predictor.coefficients for draw in range(80)]
    covered = sum(bool(found) and len(found) == 2 and found[1].lower < 3 < found[1].upper for found in terms)
    assert stats.binomtest(covered, 80, 0.9, "less").pvalue > 0.05


def _found_bad_standards(draws):
    sets = [kinds.one_bad_standard(draw) for draw in draws]
    return np.mean([not fitted(x, y).inlier_mask[row] for x, y, row in sets])


def test_one_bad_standard_among_the_lower_six_is_found():
    assert _found_bad_standards(draw for draw in range(120) if draw % 8 < 6) >= 0.75


@pytest.mark.xfail(reason="70%: an error in the second-highest standard passes for proportional noise")
def test_one_bad_standard_is_found_as_often_as_by_bonferronis_test():
    assert _found_bad_standards(range(120)) >= 0.77


def noisy(name, seed=0, n_rows=600):
    random = np.random.default_rng(seed)
    x = random.random(n_rows)
    mean = 2 + 40 * x
    return x, {
        "constant": mean + random.normal(size=n_rows),
        "proportional": mean * (1 + 0.05 * random.normal(size=n_rows)),
        "counts": random.poisson(mean) * 1.0,
        "varying": mean + (0.2 + 2 * np.sin(3 * x) ** 4) * random.normal(size=n_rows),
        "skewed": mean + 3 * (random.gamma(2, size=n_rows) - 2),
        "log-normal": mean * random.lognormal(-0.18, 0.6, n_rows),
    }[name]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", [*NAMES, "log-normal"])
def test_the_noise_is_recognised_and_the_curve_is_its_mean(name, seed):
    x, y = noisy(name, seed)
    y[:12] += 300
    result = fitted(x, y)
    assert result.predictor.likelihood.description == name
    assert set(range(1, 13)) <= set(flagged(result)) and len(flagged(result)) <= 14
    assert result.predictor.predict(np.array([[0.2], [0.8]])) == pytest.approx([10, 34], rel=0.1)


@pytest.mark.parametrize("truth", ["constant", "log-normal"])
@pytest.mark.parametrize("name", NAMES)
def test_a_noise_model_that_is_asked_for_is_used_and_stored(name, truth, tmp_path):
    x, y = noisy(truth, n_rows=200)
    model = PointWiseRANSAC(noise_model=name).fit(x[:, None], y)
    assert model.plan_.noise_model == name
    save_model(model, tmp_path / "model.json")
    assert np.array_equal(
        load_model(tmp_path / "model.json").predict_band(x[:, None]), model.predict_band(x[:, None])
    )


def test_a_given_level_is_held_under_any_noise_model():
    x, y = noisy("proportional")
    result = fitted(x, y, noise_model="proportional", noise=2.5)
    levels = result.predictor.noise(x[:, None])
    assert np.mean(levels**2) ** 0.5 == pytest.approx(2.5, rel=0.02)
    assert levels.max() > 5 * levels.min()


@pytest.mark.parametrize("name", [*NAMES, "log-normal"])
def test_each_likelihood_is_a_density_and_its_band_is_its_verdict(name):
    x, y = noisy(name)
    predictor = fitted(x, y).predictor
    noise, standardised = predictor.likelihood, np.linspace(-30, 60, 40_001)
    middle = np.full(len(standardised), predictor.curve.scaled(np.array([[0.5]]))[0])
    deviates, slopes = noise.deviates(standardised, middle)
    assert trapezoid(stats.norm.pdf(deviates) * slopes, standardised) == pytest.approx(1, abs=0.01)
    assert noise.residuals_at(deviates, middle) == pytest.approx(standardised, abs=1e-4)
    (below, above), inputs = predictor.band(x[:, None]), x[:, None]
    for reach in (-below, above):
        assert predictor.judge(inputs, predictor.predict(inputs) + 0.99 * reach).inliers.all()
        assert not predictor.judge(inputs, predictor.predict(inputs) + 1.01 * reach).inliers.any()
