"""A category whose levels need curves, or noise, of their own."""

import numpy as np
import pandas as pd
import pytest

from ransac_explorer import PointWiseRANSAC, load_model, save_model
from tests.consensus.cases import rms

CURVES = {
    "line": lambda t, level: (level - 1) * t / 10,
    "spline": lambda t, level: 8 * np.sin(t / (20 + 9 * level) + level),
    "series": lambda t, level: 8 * np.sin(np.pi * t / 6 + level),
}


def stacked(kind, share, seed, noises=(0.1, 3.0, 0.01), n_rows=240):
    """Sensors on different scales: the inputs, the target, the truth, each row's σ, and the spiked rows."""
    random, t = np.random.default_rng(seed), np.tile(np.arange(float(n_rows)), len(noises))
    level = np.repeat(np.arange(len(noises)), n_rows)
    noise, bad = np.array(noises)[level], random.random(len(t)) < share
    truth = random.normal(0, 50, len(noises))[level] + noise * CURVES[kind](t, level)
    errors = random.normal(size=len(t)) + bad * random.uniform(9, 20, len(t)) * random.choice([-1, 1], len(t))
    return (
        pd.DataFrame({"t": t, "sensor": [f"s{item}" for item in level]}),
        truth + noise * errors,
        truth,
        noise,
        bad,
    )


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("share", [0.02, 0.2])
@pytest.mark.parametrize("kind", CURVES)
def test_stacked_sensors_each_get_a_curve_and_a_noise(kind, share, seed):
    x, y, truth, noise, bad = stacked(kind, share, seed)
    model = PointWiseRANSAC().fit(x, y)
    assert model.predictor_.description == f"a {kind} for each sensor"
    assert model.inlier_mask_[bad].mean() <= 0.1 and model.inlier_mask_[~bad].mean() >= 0.99
    assert rms((model.predict(x) - truth) / noise) < 0.5
    assert model.predict_noise(x) == pytest.approx(noise, rel=0.2)


@pytest.mark.parametrize("kind", CURVES)
def test_the_model_is_saved_and_ignores_the_order_of_rows_and_columns(kind, tmp_path):
    x, y, *_ = stacked(kind, 0.02, 0)
    model, order = PointWiseRANSAC().fit(x, y), np.random.default_rng(0).permutation(len(y))
    save_model(model, tmp_path / "model.json")
    assert np.array_equal(load_model(tmp_path / "model.json").predict_band(x), model.predict_band(x))
    other = PointWiseRANSAC().fit(x.iloc[order, ::-1], y[order])
    assert np.array_equal(other.inlier_mask_, model.inlier_mask_[order])


def test_each_line_has_its_coefficients():
    x, y, _, noise, _ = stacked("line", 0, 0)
    terms = {item.name: item for item in PointWiseRANSAC().fit(x, y).coefficients_}
    assert list(terms) == [f"s{level}: {name}" for level in range(3) for name in ("intercept", "t")]
    for level, slope in enumerate((-0.01, 0, 0.001)):
        assert (
            abs(terms[f"s{level}: t"].value - slope)
            < 4 * terms[f"s{level}: t"].standard_error
            < noise[240 * level] / 100
        )


def test_many_levels_that_differ_by_an_offset_share_one_line():
    random = np.random.default_rng(0)
    shop, x, bad = random.integers(40, size=1200), random.uniform(-5, 5, 1200), np.arange(1200) % 100 == 0
    y = x + random.normal(0, 10, 40)[shop] + random.normal(0, 0.5, 1200) + 6 * bad
    model = PointWiseRANSAC().fit(pd.DataFrame({"shop": [f"s{item}" for item in shop], "x": x}), y)
    assert (model.predictor_.description, model.plan_.noise_model) == ("linear", "constant")
    assert not model.inlier_mask_[bad].any() and model.inlier_mask_[~bad].mean() > 0.995


@pytest.mark.parametrize("refinement", ["mixture", "threshold"])
def test_a_level_may_be_tiny_or_forced_out(refinement):
    x, y, truth, *_ = stacked("spline", 0, 0, (1.0, 1.0, 1.0), 2000)
    x.loc[5, "sensor"], kept = "rare", (x["sensor"] != "s2").to_numpy()
    model = PointWiseRANSAC(model="levels", refinement=refinement).fit(x, y, forced=kept - 1)
    assert np.isfinite(model.predict(x)).all()
    if refinement == "mixture":
        assert np.median(abs(model.predict(x) - truth)[kept]) < 0.3


def test_levels_need_a_category():
    with pytest.raises(ValueError, match="needs an input with categories"):
        PointWiseRANSAC(model="levels").fit(np.arange(50.0)[:, None], np.arange(50.0))
