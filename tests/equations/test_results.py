"""Known errors, the results sheet, reading off, and their way through files and commands."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from scipy.optimize import curve_fit

from ransac_explorer import Equation, PointWiseRANSAC, cli, load_model, save_model
from ransac_explorer.export.script import python_script
from ransac_explorer.formats.project import load_project
from tests.equations import assays

pytestmark = pytest.mark.filterwarnings("ignore:The model extrapolates")


def uneven_line(seed, n_rows=100):
    """A fifth of the rows are twenty times less precise."""
    random, x = np.random.default_rng(seed), np.linspace(0, 10, n_rows)
    errors = np.where(np.arange(n_rows) % 5 == 2, 1.0, 0.05)
    return x[:, None], 2 + 0.5 * x + errors * random.normal(size=n_rows), errors


@pytest.mark.parametrize("model", ["linear", "polynomial", "spline", "network", "y = a + b * x"])
def test_each_row_is_judged_by_its_own_error(model):
    x, y, errors = uneven_line(0)
    y[40] += 0.6
    fitted = PointWiseRANSAC(model=model).fit(x, y, errors=7 * errors)
    assert np.flatnonzero(~fitted.inlier_mask_).tolist() == [40]
    assert fitted.noise_ == pytest.approx(1 / 7, 0.2)


def test_the_papers_threshold_follows_the_errors():
    x, y, errors = uneven_line(0)
    fitted = PointWiseRANSAC(model="linear", refinement="threshold", noise=1).fit(x, y, errors=errors)
    np.testing.assert_array_equal(fitted.inlier_mask_, abs(y - fitted.predict(x)) <= 1.96 * errors)
    assert fitted.inlier_mask_[errors == 1].mean() > 0.8


@pytest.mark.parametrize("noise", ["auto", 1])
def test_errors_give_weighted_least_squares(noise):
    x, y, errors = uneven_line(1, 30)
    fitted = PointWiseRANSAC(model="linear", noise=noise).fit(x, y, errors=errors)
    best, covariance = curve_fit(lambda x, a, b: a + b * x, x[:, 0], y, None, errors, noise == 1)
    found = [(item.value, item.standard_error) for item in fitted.coefficients_]
    np.testing.assert_allclose(found, np.c_[best, np.sqrt(covariance.diagonal())], 1e-3)


@pytest.mark.parametrize("bad", [0, -1, np.nan])
def test_an_error_must_be_above_zero(bad):
    x, y, errors = uneven_line(0)
    errors[6] = bad
    with pytest.raises(ValueError, match="row 7"):
        PointWiseRANSAC().fit(x, y, errors=errors)
    with pytest.raises(TypeError):
        PointWiseRANSAC().fit(x, y, np.ones(len(y)))


@pytest.mark.parametrize("model", ["linear", "line"])
def test_a_lines_sheet_agrees_with_statsmodels(model):
    x = np.linspace(0, 10, 20)[:, None]
    y = 1 + 2 * x[:, 0] + np.random.default_rng(0).normal(0, 0.5, 20) + 15 * (np.arange(20) == 3)
    fitted, kept = PointWiseRANSAC(model=model, noise_model="constant").fit(x, y), np.arange(20) != 3
    clean, whole = (sm.OLS(y[rows], sm.add_constant(x[rows])).fit() for rows in (kept, slice(None)))
    for mine, theirs in ((fitted.sheet_.fit, clean), (fitted.sheet_.all_rows, whole)):
        found = [(item.value, item.standard_error, item.lower, item.upper) for item in mine.coefficients]
        np.testing.assert_allclose(found, np.c_[theirs.params, theirs.bse, theirs.conf_int()], 2e-3)
        count = theirs.nobs
        aicc = count * np.log(theirs.ssr / count) + 6 + 24 / (count - 4)
        expected = [theirs.rsquared, np.sqrt(theirs.ssr / count), count - 2, aicc]
        assert list(mine.statistics.values()) == pytest.approx(expected, 1e-4)
    frame = clean.get_prediction(sm.add_constant(x)).summary_frame(0.1)
    for kind, prefix in (("confidence", "mean"), ("prediction", "obs")):
        expected = frame[[f"{prefix}_ci_lower", f"{prefix}_ci_upper"]].T
        np.testing.assert_allclose(fitted.predict_interval(x, 0.9, kind), expected, atol=1e-3)
    assert "1 of 20 rows flagged: 1 off the curve" in fitted.summary()


def test_an_interval_ends_where_the_profile_reaches_the_f_test():
    x, y = assays.plate(3, 1)
    options = {"noise_model": "constant", "outlier_fraction": 0}

    def squares(**fixed):
        model = PointWiseRANSAC(model=Equation("dose-response", fixed=fixed), **options).fit(x, y)
        return np.sum((y - model.predict(x)) ** 2), model

    least, model = squares()
    for item in model.coefficients_:
        for end in (item.lower, item.upper):
            rise = (squares(**{item.name: end})[0] - least) / (least / 6)
            assert rise == pytest.approx(stats.f.ppf(0.95, 1, 6), 0.03)


@pytest.mark.parametrize(
    ("text", "names"),
    [("michaelis-menten", "vmax, km"), ("y = a * b * x", "a, b"), ("y = a*x + b*x + c", "a, b")],
)
def test_a_parameter_that_the_data_do_not_determine_is_named(text, names):
    x = np.arange(1.0, 13)[:, None]
    model = PointWiseRANSAC(model=text).fit(x, 3 * x[:, 0] + 0.4 * (-1) ** np.arange(12))
    assert f"do not determine {names}:" in model.summary()
    assert "undetermined-parameter" in [note.code for note in model.notes_]


@pytest.mark.parametrize("name", ["dose-response", "spline"])
def test_inverting_undoes_the_curve_and_its_band(name):
    model = PointWiseRANSAC(model=name).fit(*assays.plate(0))
    x, lower, upper = model.invert([40, 60])
    np.testing.assert_allclose(model.predict(x[:, None]), [40, 60])
    np.testing.assert_allclose(model.predict_interval(lower[:, None], kind="prediction")[1], [40, 60])
    np.testing.assert_allclose(model.predict_interval(upper[:, None], kind="prediction")[0], [40, 60])
    assert np.isnan(model.invert([500, -50])).all()


def test_a_value_that_is_reached_twice_has_no_inverse():
    x = np.linspace(-3, 3, 40)[:, None]
    y = np.exp(-(x[:, 0] ** 2)) + np.random.default_rng(0).normal(0, 0.01, 40)
    assert np.isnan(PointWiseRANSAC(model="gaussian").fit(x, y).invert(0.5)).all()


def test_intervals_cover_the_truth_among_bad_wells():
    models = (PointWiseRANSAC(model="dose-response").fit(*assays.plate(seed, 3, 0.1)) for seed in range(100))
    hits = sum(
        model.coefficients_[2].lower <= assays.EC50 <= model.coefficients_[2].upper for model in models
    )
    assert stats.binomtest(hits, 100, 0.95).pvalue > 0.01


def test_a_saved_model_keeps_its_equation_and_its_sheet(tmp_path):
    equation = Equation("dose-response", {"hill": 2}, {"top": (50, None)}, {"bottom": 5})
    model = PointWiseRANSAC(model=equation).fit(*assays.plate(0, 3, 0.1))
    save_model(model, tmp_path / "model.json")
    again = load_model(tmp_path / "model.json")
    assert (again.model, again.coefficients_, again.summary()) == (
        equation,
        model.coefficients_,
        model.summary(),
    )
    np.testing.assert_array_equal(again.invert([30, 70]), model.invert([30, 70]))


def test_from_standards_to_unknowns_by_command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    x, y, errors = uneven_line(1, 30)
    pd.DataFrame({"conc": x[:, 0], "signal": y, "sd": errors}).to_csv("standards.csv", index=False)
    pd.DataFrame({"signal": [3, 9]}).to_csv("unknowns.csv", index=False)
    files = "--parameters p.csv --save-model m.json --save-project s.ransac --json"
    assert not cli.main(
        ["fit", "standards.csv", "--model", "y = a + b * conc", "--errors", "sd", *files.split()]
    )
    printed, table = json.loads(capsys.readouterr().out), pd.read_csv("p.csv")
    assert list(table) == ["file", "group", "name", "value", "standard_error", "lower", "upper"]
    assert table.value.tolist() == pytest.approx([item["value"] for item in printed["coefficients"]])
    assert printed["statistics"]["dof"] == 28
    assert not cli.main(["predict", "m.json", "unknowns.csv", "--invert", "--output", "found.csv"])
    found = pd.read_csv("found.csv")
    assert found.inverse.tolist() == pytest.approx([2, 14], 0.05)
    assert found.extrapolated.tolist() == ["no", "yes"]
    names = {}
    exec(python_script(load_project("s.ransac").state), names)
    assert [item.value for item in names["model"].coefficients_] == pytest.approx(table.value.tolist())


def test_log_scales_leave_the_parameters_in_the_users_units(tmp_path, capsys):
    x = np.geomspace(1, 1000, 20)
    y = 3 * x**0.7 * np.random.default_rng(0).lognormal(0, 0.02, 20)
    pd.DataFrame({"x": x, "y": y}).to_csv(tmp_path / "power.csv", index=False)
    assert not cli.main(
        ["fit", str(tmp_path / "power.csv"), "--model", "power-law", "--log", "x,y", "--json"]
    )
    found = [item["value"] for item in json.loads(capsys.readouterr().out)["coefficients"]]
    assert found == pytest.approx([3, 0.7], 0.03)


def test_a_new_row_has_the_error_of_those_beside_it(tmp_path):
    x = np.geomspace(1, 100, 8)[:, None]
    errors = 0.02 * x[:, 0]
    y = x[:, 0] + errors * np.random.default_rng(0).normal(size=8)
    save_model(PointWiseRANSAC(model="linear", noise=1).fit(x, y, errors=errors), tmp_path / "model.json")
    lower, upper = load_model(tmp_path / "model.json").predict_interval(x, kind="prediction")
    assert ((upper - lower) / 2 / errors).tolist() == pytest.approx([2.3] * 8, abs=0.34)


def test_the_command_takes_bounds_and_fixed_values(tmp_path, capsys):
    dose, response = assays.plate(0)
    pd.DataFrame({"dose": dose[:, 0], "response": response}).to_csv(
        path := tmp_path / "plate.csv", index=False
    )
    known = ["--fixed", "bottom=0,hill=1", "--bounds", "top=:90"]
    assert not cli.main(["fit", str(path), "--model", "dose-response", *known, "--json"])
    found = {item["name"]: item["value"] for item in json.loads(capsys.readouterr().out)["coefficients"]}
    assert (found["bottom"], found["top"], found["hill"]) == (0, 90, 1)
    assert cli.main(["fit", str(path), *known]) == 1
    assert "needs an equation" in capsys.readouterr().err
