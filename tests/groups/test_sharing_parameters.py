"""Parameters that all the groups share, and the test of whether they may."""

import numpy as np
import pytest
from scipy import optimize, stats

from ransac_explorer import Equation, PointWiseRANSAC, load_model, save_model
from ransac_explorer.groups.moderation import moderated
from tests.groups.plates import lines, plates, terms


def shared_line(frame, shared="slope", **options):
    model = PointWiseRANSAC(model="linear", group="site", shared=shared, noise_model="constant", **options)
    return model.fit(frame[["site", "x"]], frame.y)


def shared_curve(frame, shared, model="dose-response"):
    model = PointWiseRANSAC(model=model, group="drug", shared=shared, noise_model="constant")
    return model.fit(frame[["drug", "dose"]], frame.response)


@pytest.mark.parametrize("origin", [0, 1.7e6])
def test_a_shared_slope_is_the_analysis_of_covariance(origin):
    frame = lines(seed=2)
    model = shared_line(frame.assign(x=frame.x + origin))
    sites = np.eye(3)[frame.index // 15]
    design = np.column_stack([frame.x, sites])
    values, (together,), *_ = np.linalg.lstsq(design, frame.y, rcond=None)
    apart = np.linalg.lstsq(np.hstack([sites, sites * frame.x.to_numpy()[:, None]]), frame.y, rcond=None)[1][
        0
    ]
    covariance = np.linalg.inv(design.T @ design) * together / 41
    slope = terms(model)[None, "x"]
    assert (slope.value, slope.standard_error) == pytest.approx(
        (values[0], covariance[0, 0] ** 0.5), rel=1e-3
    )
    assert model.result_.fitted == pytest.approx(design @ values, abs=1e-3)
    low, high = model.predict_interval(frame.assign(x=frame.x + origin)[["site", "x"]])
    widths = 2 * stats.t.ppf(0.975, 41) * np.einsum("ij,jk,ik->i", design, covariance, design) ** 0.5
    assert high - low == pytest.approx(widths, rel=1e-2)
    assert model.sharing_test_.p_value == pytest.approx(
        stats.f.sf((together - apart) / 2 / (apart / 39), 2, 39), rel=1e-2
    )


def test_a_shared_equation_is_least_squares_on_the_good_wells(tmp_path):
    frame = plates(4, seed=3)
    model = shared_curve(frame, ["top", "hill", "bottom"])
    good = frame[model.inlier_mask_]
    assert not good.bad.any() and len(good) >= 75 and model.sharing_test_.justified

    def curve(dose, bottom, top, hill, *ec50):
        return bottom + (top - bottom) / (1 + (dose / np.array(ec50)[good.index // 20]) ** -hill)

    values, covariance = optimize.curve_fit(
        curve, good.dose.to_numpy(), good.response, [5, 100, 1, 1, 1, 1, 1]
    )
    assert [item.value for item in model.coefficients_] == pytest.approx(values, rel=0.01, abs=0.05)
    assert [item.standard_error for item in model.coefficients_] == pytest.approx(
        covariance.diagonal() ** 0.5, rel=0.1
    )
    assert all(item.lower < item.value < item.upper for item in model.coefficients_)
    save_model(model, tmp_path / "model.json")
    loaded = load_model(tmp_path / "model.json")
    assert loaded.coefficients_ == model.coefficients_ and loaded.sharing_test_ == model.sharing_test_


def test_a_misfit_does_not_pass_as_outliers():
    model = shared_curve(plates(3, tops=np.array([100, 100, 70]), noise=1.0), ["top", "hill"])
    assert model.sharing_test_.p_value < 1e-4 and "sharing-rejected" in [note.code for note in model.notes_]


def test_a_noisy_group_has_little_say():
    slope = terms(shared_line(lines(noises=(0.01, 0.01, 5))))[None, "x"]
    assert slope.standard_error < 0.002 and abs(slope.value - 2) < 3 * slope.standard_error


def test_sharing_fits_a_group_that_is_too_small_alone():
    frame = plates(3, bad=False, noise=1.0)
    frame = frame[(frame.drug != "d0002") | frame.index.isin([46, 49, 51, 54])]
    assert shared_curve(frame, ()).groups_["d0002"].failure
    assert terms(shared_curve(frame, ["top", "bottom", "hill"]))["d0002", "ec50"].value == pytest.approx(
        2, rel=0.15
    )


def test_bounds_and_fixed_values_hold():
    model = shared_curve(
        plates(2), ["top", "hill"], Equation("dose-response", bounds={"top": (None, 90)}, fixed={"hill": 1})
    )
    assert terms(model)[None, "top"].value == terms(model)[None, "top"].upper == 90
    assert terms(model)["d0000", "hill"].value == 1


def test_intervals_cover_about_as_well_as_if_each_noise_were_known():
    noises, misses, known_misses, rejections = np.array([0.2, 0.5, 1.0]), 0, 0, 0
    for seed in range(100):
        frame = lines(seed, noises=noises)
        model, x, y = shared_line(frame), frame.x[:15] - 5, frame.y.to_numpy().reshape(3, 15)
        slope, error = np.average(y @ x / (x @ x), weights=noises**-2), ((x @ x) * (noises**-2).sum()) ** -0.5
        misses += not terms(model)[None, "x"].lower < 2 < terms(model)[None, "x"].upper
        known_misses += abs(slope - 2) > 1.96 * error
        rejections += not model.sharing_test_.justified
    assert misses <= known_misses + 4 and rejections <= 12


@pytest.mark.parametrize("seed", range(5))
def test_a_moderated_variance_lies_among_the_others_and_keeps_their_order(seed):
    variances = np.exp(np.random.default_rng(seed).normal(0, seed, 12))
    found, _ = moderated(variances, np.full(12, 8.0))
    assert (np.diff(found[variances.argsort()]) >= 0).all()
    assert found.max() / found.min() <= variances.max() / variances.min()
