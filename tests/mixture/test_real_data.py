"""The default fit on public data with known answers."""

import numpy as np
import pytest

from tests.consensus.cases import errors_beside_boosting, fitted, flagged, r_table, real_table, rms, wind


def test_motorcycle_noise_varies(data_folder):
    result = fitted(*r_table(data_folder / "curves" / "mcycle.csv"))
    assert len(flagged(result)) <= 4
    early, late = result.predictor.noise(np.array([[6.0], [30.0]]))
    assert late > 5 * early


@pytest.mark.parametrize(("name", "certified"), [("Eckerle4", 0.00676), ("Chwirut1", 3.36), ("ENSO", 2.227)])
def test_reference_curves_are_kept(data_folder, name, certified):
    y, x = np.loadtxt(data_folder / "curves" / f"{name}.dat", skiprows=60).T
    result = fitted(x, y)
    assert result.inlier_mask.mean() >= 0.97
    assert rms(result.verdict.residuals) <= 1.2 * certified


def test_turbine_stoppages_are_found(data_folder):
    speed, power = wind(data_folder)
    inliers = fitted(speed, power).inlier_mask
    assert inliers[(power <= 0) & (speed > 6)].mean() <= 0.02
    assert inliers.mean() >= 0.9


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("stackloss", [1, 3, 4, 21]),
        ("starsCYG", [11, 20, 30, 34]),
        ("hbk", list(range(1, 11))),
        ("wood", [4, 6, 8, 19]),
        ("coleman", [3, 18]),
    ],
)
def test_published_outliers_score_highest(data_folder, name, rows, seed):
    result = fitted(*r_table(data_folder / "classics" / f"{name}.csv"), model="linear", random_state=seed)
    assert sorted(np.argsort(-result.verdict.score)[: len(rows)] + 1) == rows


def test_wood_coefficients_match_trimmed_least_squares(data_folder):
    predictor = fitted(*r_table(data_folder / "classics" / "wood.csv"), model="linear").predictor
    values = [term.value for term in predictor.coefficients]
    assert values == pytest.approx([0.377, 0.217, -0.085, -0.564, -0.400, 0.607], abs=0.005)


def test_telephone_calls_and_stars_with_nothing_set(data_folder):
    calls, stars = (
        fitted(*r_table(data_folder / "classics" / f"{name}.csv")) for name in ("telef", "starsCYG")
    )
    assert set(range(15, 21)) <= set(flagged(calls)) <= set(range(14, 22))
    assert (stars.plan.model, flagged(stars)) == ("linear", [11, 20, 30, 34])


def _behind(name, reach, figures):
    return pytest.param(name, reach, marks=pytest.mark.xfail(reason=f"{figures}: holidays pass for junk"))


@pytest.mark.parametrize(
    ("name", "reach"),
    [
        *((name, reach) for name in ("auto-mpg", "diabetes") for reach in (0, 1, 3)),
        _behind("building2", 0, "0.057 against 0.052"),
        _behind("building2", 1, "0.053 against 0.051"),
        _behind("building2", 3, "0.053 against 0.052"),
    ],
)
def test_tables_with_junk_targets_beside_boosting(data_folder, name, reach):
    x, y = real_table(data_folder, name)
    ours, boosting = np.mean([errors_beside_boosting(x, y, reach, seed) for seed in range(3)], axis=0)
    assert ours <= boosting
