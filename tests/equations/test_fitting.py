"""Equations are fitted with no starting values."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import curve_fit

from ransac_explorer import Equation, ModelWiseRANSAC, PointWiseRANSAC
from ransac_explorer.core.library import LIBRARY
from ransac_explorer.models.equation.program import example_curve
from tests.equations import assays, nist

LEAST_SQUARES = {"noise_model": "constant", "outlier_fraction": 0}


def values(model):
    return {item.name: item.value for item in model.coefficients_}


def rms(errors):
    return np.sqrt(np.mean(np.square(errors)))


@pytest.mark.parametrize("name", nist.FILES)
def test_nist_problems_reach_their_certified_values(name, data_folder):
    problem = nist.certified(data_folder, name)
    assert nist.reaches(
        PointWiseRANSAC(model=problem.text, **LEAST_SQUARES).fit(problem.x, problem.y), problem
    )


@pytest.mark.parametrize("name", LIBRARY)
def test_each_of_the_library_is_found_among_outliers_in_other_units(name):
    random, truth = np.random.default_rng(1), 300 * example_curve(name, 120)
    x, noise = np.linspace(0, 0.02, 120)[:, None], 0.01 * np.ptp(truth)
    y, bad = truth + random.normal(0, noise, 120), np.arange(120) % 12 == 5
    model = PointWiseRANSAC(model=name).fit(x, y + 25 * noise * bad)
    assert rms(model.predict(x) - truth) < 0.7 * noise
    assert not model.inlier_mask_[bad].any()
    assert set(values(model)) == set(LIBRARY[name].parameters)


INVENTED = {
    "rational": (
        "y = (a + b*x + c*x^2 + d*x^3) / (1 + e*x + f*x^2 + g*x^3)",
        np.linspace(15, 850, 200),
        lambda x: (1 - 0.12 * x + 4e-3 * x**2 - 1e-6 * x**3) / (1 - 6e-3 * x + 2.5e-4 * x**2 - 1e-7 * x**3),
    ),
    "overlapping peaks": (
        "y = a*exp(-k*x) + b*exp(-(x-c)^2/d^2) + e*exp(-(x-f)^2/g^2)",
        np.arange(1.0, 201),
        lambda x: (
            90 * np.exp(-x / 70)
            + 80 * np.exp(-(((x - 90) / 20) ** 2))
            + 50 * np.exp(-(((x - 122) / 15) ** 2))
        ),
    ),
    "three exponentials": (
        "y = a*exp(-b*x) + c*exp(-d*x) + e*exp(-f*x)",
        np.linspace(0, 3000, 40),
        lambda x: 0.2 * np.exp(-x / 2000) + np.exp(-x / 400) + 2 * np.exp(-x / 100),
    ),
    "shifted power": ("y = a * (b + x)^(-1/c)", np.linspace(7, 13, 100), lambda x: -900 * (20 + x) ** -1.2),
    "ratio of quadratics": (
        "y = a * (x^2 + x*b) / (x^2 + x*c + d)",
        np.geomspace(0.05, 4, 14),
        lambda x: 0.3 * (x * x + 0.25 * x) / (x * x + 0.1 * x + 0.2),
    ),
}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("name", INVENTED)
def test_hard_equations_fit_at_least_as_well_as_the_truth(name, seed):
    text, x, truth = INVENTED[name]
    noise = np.random.default_rng(seed).normal(0, 1e-3 * np.ptp(truth(x)), len(x))
    model = PointWiseRANSAC(model=text, random_state=seed, **LEAST_SQUARES).fit(x[:, None], truth(x) + noise)
    assert rms(model.predict(x[:, None]) - truth(x) - noise) <= rms(noise)


def test_published_assays(data_folder):
    enzyme = pd.read_csv(data_folder / "lab/Puromycin.csv").query("state == 'treated'")
    model = PointWiseRANSAC(model="michaelis-menten", noise_model="constant").fit(
        enzyme[["conc"]], enzyme["rate"]
    )
    found = [(item.value, item.standard_error) for item in model.coefficients_]
    np.testing.assert_allclose(found, [(212.68, 6.95), (0.06412, 0.00828)], 1e-3)
    grass = pd.read_csv(data_folder / "lab/ryegrass.csv")
    model = PointWiseRANSAC(model="dose-response", noise_model="constant").fit(
        grass[["conc"]], grass["rootl"]
    )
    assert values(model) == pytest.approx(
        {"bottom": 0.4814, "top": 7.793, "ec50": 3.058, "hill": -2.982}, 1e-3
    )


@pytest.mark.parametrize("refinement", ["mixture", "threshold"])
@pytest.mark.parametrize("estimator", [PointWiseRANSAC, ModelWiseRANSAC])
def test_named_inputs_in_each_method_and_mode(estimator, refinement):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"time": random.uniform(0, 9, 200), "load": random.uniform(1, 4, 200)})
    y = 5 * frame.load * np.exp(-frame.time / 3) + random.normal(0, 0.1, 200)
    y[:60] = random.uniform(0, 20, 60)
    model = estimator(model="y = a * load * exp(-time / tau)", refinement=refinement).fit(frame, y)
    assert values(model) == pytest.approx({"a": 5, "tau": 3}, 0.02)


def test_bounds_and_fixed_values_are_obeyed():
    x, y = assays.plate(0)
    equation = Equation("dose-response", bounds={"top": (None, 95)}, fixed={"bottom": 0})
    model = PointWiseRANSAC(model=equation, **LEAST_SQUARES).fit(x, y)
    expected = curve_fit(lambda x, ec50, hill: 95 / (1 + (ec50 / x) ** hill), x[:, 0], y, (1, 1))[0]
    assert list(values(model).values()) == pytest.approx([0, 95, *expected], 1e-3)
    assert model.statistics_["dof"] == len(y) - 3


def test_a_start_finds_what_sampling_would_not():
    x = np.arange(60.0)[:, None]
    y = np.sin(9.1 * x[:, 0]) + np.random.default_rng(0).normal(0, 0.01, 60)
    model = PointWiseRANSAC(model=Equation("y = sin(w * x)", {"w": 9.09}, {"w": (8, 12)})).fit(x, y)
    assert values(model)["w"] == pytest.approx(9.1, 1e-4)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("y = a + b*x + c*x^2 + d*x^3 + e*x^4 + f*x^5", "6 parameters"),
        ("y = a * sqrt(-1 - x^2)", "no finite value on these rows"),
        ("y = a * log(x)", "no finite value at x = 0"),
        ("y = a * dose", "does not use the input"),
    ],
)
def test_an_equation_that_does_not_suit_the_data_is_refused(text, words):
    with pytest.raises(ValueError, match=words):
        PointWiseRANSAC(model=text).fit(np.arange(5.0)[:, None], [1, 3, 4, 8, 9])


@pytest.mark.parametrize(
    ("model", "log", "share"), [("dose-response", False, 0.85), ("auto", False, 0.6), ("auto", True, 0.6)]
)
def test_one_bad_well_in_ten_is_found(model, log, share):
    found = [
        not PointWiseRANSAC(model=model).fit(np.log10(x) if log else x, y).inlier_mask_[well]
        for x, y, well in map(assays.one_bad_well, range(40))
    ]
    assert np.mean(found) >= share


def test_suggest_ranks_the_true_equation_with_the_best():
    x = np.linspace(0, 10, 24)[:, None]
    for name in ("michaelis-menten", "gaussian", "broken-line"):
        y = example_curve(name, 24) + np.random.default_rng(0).normal(0, 0.01, 24)
        ranked = PointWiseRANSAC().fit(x, y).suggest()
        assert name in [item.name for item in ranked[:3]] and ranked[-1].behind > 10


@pytest.mark.parametrize("seed", range(6))
def test_no_pole_is_tuned_to_catch_a_junk_row(seed):
    random, x = np.random.default_rng(seed), np.linspace(-3, 2, 40)
    truth = (130 + 150 * x + 58 * x**2 + 7.5 * x**3) / (1 + 0.97 * x + 0.4 * x**2 + 0.05 * x**3)
    y = truth + random.normal(size=40)
    y[3:-3:4] = random.uniform(0, 150, 9)
    text = "y = (a + b*x + c*x^2 + d*x^3) / (1 + e*x + f*x^2 + g*x^3)"
    assert abs(PointWiseRANSAC(model=text).fit(x[:, None], y).predict(x[:, None]) - truth).max() < 6


@pytest.mark.parametrize("seed", range(20))
def test_least_squares_owes_nothing_to_the_start(seed):
    x = np.linspace(10, 370, 150)
    y = (1.7 - 0.14 * x + 2.6e-3 * x**2) / (1 - 1.7e-3 * x + 2.2e-5 * x**2)
    y += np.random.default_rng(seed).normal(0, 0.16, 150)
    text = "y = (a + b*x + c*x^2) / (1 + d*x + e*x^2)"
    model = PointWiseRANSAC(model=text, noise_model="constant", outlier_fraction=0).fit(x[:, None], y)
    assert model.noise_ == pytest.approx(np.linalg.norm(y - model.predict(x[:, None])) / 145**0.5, rel=1e-3)
