"""Each method against an independent statement of it."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import integrate, stats
from sklearn.linear_model import Ridge

from ransac_explorer import OLAM, ROLAM, Adaline, KernelLMS, Radaline
from ransac_explorer.classify.pair_kernels import fit_pairs
from ransac_explorer.classify.predictor import features_of
from ransac_explorer.classify.settings import CONSTANT, TUNING
from ransac_explorer.classify.weighting import Weighting
from ransac_explorer.datasets import labelled

ROBUST = [name for name in TUNING if name != CONSTANT]
IN_ORDER = {"learning_rate": 0.02, "epochs": 2, "shuffle": False}


@pytest.fixture(params=[2, 3], ids=["two classes", "three classes"])
def data(request):
    return tuple(labelled(n_rows=150, n_inputs=3, n_classes=request.param, flipped_share=0.15, spread=0.8))


def targets_of(y):
    signs = np.where(y[:, None] == np.unique(y), 1.0, -1.0)
    return signs[:, 1:] if signs.shape[1] == 2 else signs


def standardised(model, X):
    return features_of(model.predictor_.encoding, X)


def test_olam_is_least_squares(data):
    X, y = data
    expected = np.linalg.lstsq(sm.add_constant(X), targets_of(y))[0].T
    model = OLAM().fit(X, y)
    np.testing.assert_allclose(np.column_stack([model.intercept_, model.coef_]), expected, atol=1e-10)


@pytest.mark.parametrize("rule", ["guarded", "textbook"])
@pytest.mark.parametrize(("robust", "plain"), [(ROLAM, OLAM), (Radaline, Adaline)])
def test_constant_weights_give_the_plain_method(data, robust, plain, rule):
    constant = robust(rule=rule, weight_function="constant").fit(*data)
    np.testing.assert_array_equal(constant.coef_, plain().fit(*data).coef_)
    assert not np.allclose(robust(rule=rule).fit(*data).coef_, constant.coef_, atol=1e-3)


@pytest.mark.parametrize(("robust", "plain"), [(ROLAM, OLAM), (Radaline, Adaline)])
def test_the_reweighting_loop_is_the_plain_method_when_every_weight_is_one(data, robust, plain):
    trusting = robust(rule="textbook").fit(*data, forced=np.ones(150))
    np.testing.assert_allclose(trusting.coef_, plain().fit(*data).coef_, atol=1e-10)


@pytest.mark.parametrize(
    ("name", "norm"),
    [
        ("huber", sm.robust.norms.HuberT()),
        ("bisquare", sm.robust.norms.TukeyBiweight()),
        ("andrews", sm.robust.norms.AndrewWave()),
        ("talwar", sm.robust.norms.TrimmedMean(2.795)),
    ],
)
def test_the_textbook_rule_matches_statsmodels(data, name, norm):
    X, y = data
    model = ROLAM(rule="textbook", weight_function=name).fit(X, y)
    for output, target in enumerate(targets_of(y).T):
        expected = sm.RLM(target, sm.add_constant(X), M=norm).fit(conv="coefs", tol=1e-12, maxiter=200).params
        np.testing.assert_allclose([model.intercept_[output], *model.coef_[output]], expected, atol=1e-6)


@pytest.mark.parametrize("robust", [False, True])
def test_adaline_and_textbook_radaline_follow_the_lms_rule(data, robust):
    X, y = data
    model = (
        Radaline(rule="textbook", weight_function="cauchy", **IN_ORDER) if robust else Adaline(**IN_ORDER)
    ).fit(X, y)
    rows, targets = np.column_stack([standardised(model, X), np.ones(len(X))]), targets_of(y)
    b = np.zeros((targets.shape[1], 4))
    for _ in range(2):
        scale = np.median(abs(targets - rows @ b.T), axis=0) / stats.norm.ppf(0.75)
        for x, target in zip(rows, targets, strict=True):
            error = target - b @ x
            b += 0.02 * np.outer(error / (1 + robust * (error / (2.385 * scale)) ** 2), x)
    np.testing.assert_allclose(model.predictor_.model.coefficients, b, atol=1e-10)


@pytest.mark.parametrize("schedule", [{}, IN_ORDER])
def test_a_linear_kernel_is_adaline(data, schedule):
    schedule = {"epochs": 4, **schedule}
    kernel = KernelLMS(kernel="linear", weight_function="constant", **schedule).fit(*data)
    expected = Adaline(**schedule).fit(*data).decision_function(data[0])
    np.testing.assert_allclose(kernel.decision_function(data[0]), expected, atol=1e-9)


def test_radius_zero_is_plain_kernel_lms(data):
    X, y = data
    options = {**IN_ORDER, "learning_rate": 0.3, "weight_function": "constant", "kernel_width": 0.9}
    model = KernelLMS(radius=0, **options).fit(X, y)
    rows, targets = standardised(model, X), targets_of(y)
    centres, coefficients = np.empty((0, 3)), np.empty((0, targets.shape[1]))

    def output(x):
        return np.exp(-((centres - x) ** 2).sum(axis=1) / (2 * 0.9**2)) @ coefficients

    for x, target in [*zip(rows, targets, strict=True)] * 2:
        coefficients, centres = np.vstack([coefficients, 0.3 * (target - output(x))]), np.vstack([centres, x])
    np.testing.assert_allclose(model.predictor_.model.outputs(rows).T, [output(x) for x in rows], atol=1e-9)
    assert len(KernelLMS(radius=1, **options).fit(X, y).predictor_.model.centres) < len(X) / 3


@pytest.mark.parametrize("name", ROBUST)
def test_each_tuning_constant_gives_95_percent_efficiency(name):
    errors = np.linspace(-9, 9, 180_001)
    influence, density = errors * Weighting(name, scale=1)(errors), stats.norm.pdf(errors)
    # E[ψ′] = E[e ψ] for Gaussian e, which also holds for Talwar's jump.
    slope, spread = (
        integrate.trapezoid(influence * other * density, errors) for other in (errors, influence)
    )
    assert slope**2 / spread == pytest.approx(0.95, abs=5e-4)


def test_a_guarded_round_is_weighted_ridge_regression_with_leave_one_out_errors():
    generator = np.random.default_rng(0)
    X, weights, target = (
        generator.normal(size=(30, 4)),
        generator.random(30),
        np.repeat([-1.0, 1.0], [12, 18]),
    )
    coefficients, errors, _ = fit_pairs(X, np.array([0, 12, 30]), weights, 3.0, True)
    expected = Ridge(3.0).fit(X, target, weights)
    np.testing.assert_allclose(coefficients[0], [*expected.coef_, expected.intercept_], atol=1e-8)
    for row in (0, 20):
        without = Ridge(3.0).fit(X, target, weights * (np.arange(30) != row))
        assert errors[row] == pytest.approx(1 - target[row] * without.predict(X[[row]])[0], abs=1e-8)
