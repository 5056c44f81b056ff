import threading
from dataclasses import replace

import numpy as np
import pytest
from sklearn.utils.estimator_checks import check_estimator

from ransac_explorer import baselines, datasets
from ransac_explorer.baselines import RIVALS, fit_rival
from ransac_explorer.baselines.annealing import anneal
from ransac_explorer.core.problem import FORCED_OUT, Problem, Variable
from ransac_explorer.core.run import Run, Stopped
from ransac_explorer.models.network import initial_weights

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

LOSSES = {
    "mse": lambda residuals: np.mean(residuals**2),
    "lmls": lambda residuals: np.mean(np.log1p(residuals**2 / 2)),
    "lmeds": lambda residuals: np.median(residuals**2),
}


@pytest.mark.parametrize("seed", range(3))
def test_each_network_is_the_best_of_the_three_by_its_own_loss(seed):
    X, y = datasets.case_1(0.3, seed)
    residuals = {loss: y - baselines.NetworkRegressor(loss).fit(X, y).predict(X) for loss in LOSSES}
    for loss, measure in LOSSES.items():
        assert min(residuals, key=lambda trained: measure(residuals[trained])) == loss


def test_lmls_works_in_the_units_of_the_target():
    sample = datasets.case_1(0.3)
    small, large, squared = (
        baselines.NetworkRegressor(loss).fit(sample.X, unit * sample.y).predict(sample.X_test) / unit
        for loss, unit in (("lmls", 1e-3), ("lmls", 10), ("mse", 1))
    )
    assert np.allclose(small, squared, atol=1e-3)
    assert np.abs(large - sample.y_test).mean() < 0.2 * np.abs(squared - sample.y_test).mean()


def test_annealing_keeps_the_weights_of_the_least_median_it_reports():
    random = np.random.default_rng(0)
    x = random.normal(size=(2, 201)).astype(np.float32)
    y = np.sin(x[0]) + x[1]
    weights = initial_weights(2, 3, 0).astype(np.float32)

    def median(w):
        units = w[:9].reshape(3, 3)
        return np.median((y - w[9:12] @ np.tanh(units[:, :2] @ x + units[:, 2:]) - w[12]) ** 2)

    before, best = median(weights), weights.copy()
    moves = 0.05 * random.standard_normal((2000, 5), np.float32)
    least, accepted = anneal(weights, best, np.inf, x, y, moves, random.random(2000) ** -0.02)
    assert median(best) == pytest.approx(least, rel=0.01)
    assert least < 0.1 * before and 0 < accepted < 2000


@pytest.mark.parametrize("loss", LOSSES)
def test_the_network_regressor_is_a_scikit_learn_estimator(loss):
    check_estimator(baselines.NetworkRegressor(loss, hidden_units=3), on_skip=None)


@pytest.mark.parametrize("bad", [{"loss": "huber"}, {"hidden_units": 0}, {"hidden_units": "auto"}])
def test_a_bad_parameter_is_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        baselines.NetworkRegressor(**bad).fit(*datasets.case_1())


@pytest.mark.parametrize("name", [name for name in RIVALS if name not in ("mse", "lmls")])
def test_a_robust_rival_follows_the_curve_in_any_units(name):
    sample = datasets.case_1(0.2, seed=1)
    curve = fit_rival(name, Problem.from_arrays(1e9 + 1e4 * sample.X, 5e3 * sample.y - 7))
    errors = (curve.predict(1e9 + 1e4 * sample.X_test) + 7) / 5e3 - sample.y_test
    assert np.sqrt(np.mean(errors**2)) < 0.08


@pytest.mark.parametrize("name", ["lowess", "svr", "huber"])
def test_a_rival_takes_more_freedom_when_the_data_need_it(name):
    x = np.linspace(0, 1, 400)
    truth = np.sin(14 * np.pi * x)
    problem = Problem.from_arrays(x, truth + np.random.default_rng(0).normal(0, 0.1, 400))
    assert np.std(fit_rival(name, problem).predict(problem.inputs) - truth) < 0.15


@pytest.mark.parametrize("name", ["mse", "huber", "svr"])
def test_a_rival_takes_categories_and_ignores_rows_forced_out(name):
    random = np.random.default_rng(0)
    inputs = np.column_stack([random.random(150), np.arange(150) % 3])
    truth = inputs[:, 0] + np.array([0, 2, -1])[np.arange(150) % 3]
    out = np.arange(150) >= 90
    variables = (Variable("x"), Variable("c", "category", ("a", "b", "c")))
    target = truth + 50 * out + random.normal(0, 0.02, 150)
    problem = Problem.from_arrays(inputs, target, variables, forced=FORCED_OUT * out)
    assert np.abs(fit_rival(name, problem).predict(inputs) - truth).mean() < 0.1


@pytest.mark.parametrize("name", RIVALS)
def test_a_rival_fits_data_with_no_noise(name):
    x = np.linspace(0, 1, 60)
    assert np.abs(fit_rival(name, Problem.from_arrays(x, 2 * x)).predict(x[:, None]) - 2 * x).mean() < 0.2


@pytest.mark.parametrize("name", RIVALS)
def test_a_rival_can_be_stopped(name):
    stop = threading.Event()
    stop.set()
    with pytest.raises(Stopped):
        fit_rival(name, datasets.case_1().problem, run=replace(Run(), stop=stop))


def test_lowess_refuses_several_inputs():
    with pytest.raises(ValueError, match="one input, and there are 5"):
        fit_rival("lowess", datasets.friedman().problem)
