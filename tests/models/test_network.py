"""The compiled network against a plain one."""

from itertools import pairwise

import numpy as np
import pytest
from scipy.optimize import least_squares

from ransac_explorer.models import network_kernels as kernels
from ransac_explorer.models.network import NetworkLearner, initial_weights, weight_count

SHAPES = [(1, 2), (1, 10), (3, 4), (14, 1)]


def plain_predict(weights, x):
    n_units = (len(weights) - 1) // (len(x) + 2)
    units = weights[: n_units * (len(x) + 1)].reshape(n_units, -1)
    return weights[-1 - n_units : -1] @ np.tanh(units[:, :-1] @ x + units[:, -1:]) + weights[-1]


def differences(weights, x):
    steps = 1e-6 * np.eye(len(weights))
    return (
        np.array([plain_predict(weights + step, x) - plain_predict(weights - step, x) for step in steps])
        / 2e-6
    )


def plain_step(weights, x, y, decay, damping):
    """Where one Levenberg-Marquardt step leads, and by how much it lowers the loss."""

    def loss(candidate):
        return ((y - plain_predict(candidate, x)) ** 2).sum() + decay * candidate @ candidate

    slopes = differences(weights, x)
    system = slopes @ slopes.T + (decay + damping) * np.eye(len(weights))
    moved = weights + np.linalg.solve(system, slopes @ (y - plain_predict(weights, x)) - decay * weights)
    return moved, loss(weights) - loss(moved)


def example(n_features, n_units, n_rows=700):
    random = np.random.default_rng(n_features + n_units)
    x = random.normal(size=(n_features, n_rows))
    y = np.sin(x[0]) + x[-1] ** 2 / 3 + 0.05 * random.normal(size=n_rows)
    return x, y, random.normal(size=weight_count(n_features, n_units))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("precision", [np.float32, np.float64])
def test_predictions_match(shape, precision):
    x, _, weights = example(*shape)
    predicted = kernels.predict(weights[None].astype(precision), x.astype(precision))
    assert predicted.dtype == precision
    assert predicted[0] == pytest.approx(plain_predict(weights, x), abs=1e-4)


@pytest.mark.parametrize("shape", SHAPES)
def test_jacobian_matches_finite_differences(shape):
    x, _, weights = example(*shape)
    assert kernels.jacobian(weights, x) == pytest.approx(differences(weights, x), abs=3e-4)


@pytest.mark.parametrize("shape", SHAPES)
def test_curvature_matches_finite_differences(shape):
    x, y, weights = example(*shape)
    root = np.linspace(0.5, 2, len(y))
    curvature = kernels.train(weights, x, y, root, np.ones(len(weights)), 0.0, 0, 0.0)[0]
    slopes, size = differences(weights, x) * root, len(weights)
    assert np.tril(curvature[:size, :size]) == pytest.approx(np.tril(slopes @ slopes.T), rel=1e-3, abs=0.05)


@pytest.mark.parametrize("shape", [(1, 3), (3, 2)])
def test_training_ends_where_scipy_cannot_improve(shape):
    x, y, _ = example(*shape)
    weights, root = initial_weights(*shape, 0).copy(), np.linspace(5, 15, len(y))
    decay = np.linspace(0.5, 2, len(weights))

    def errors(candidate):
        return np.concatenate([root * (y - plain_predict(candidate, x)), np.sqrt(decay) * candidate])

    assert kernels.train(weights, x, y, root, decay, 1e-2, 500, 1e-6)[2]
    assert (errors(weights) ** 2).sum() == pytest.approx(2 * least_squares(errors, weights).cost, rel=1e-4)


@pytest.mark.parametrize(("shape", "size"), [((1, 2), 7), ((1, 2), 12), ((14, 1), 17)])
def test_each_lane_trains_as_a_plain_network_would(shape, size):
    """Each step starts from the kernel's own weights, so rounding cannot build up or sway later steps."""
    x, y, _ = example(*shape)
    subsets = np.random.default_rng(0).integers(len(y), size=(2 * kernels.LANES, size))
    initial, outputs = initial_weights(*shape, 0), slice(-1 - shape[1], None)
    history = np.array(
        [kernels.train_subsets(x, y, subsets, initial, 3e-3, steps) for steps in range(5)], float
    )
    decisions = []
    for trial, rows in enumerate(subsets):
        inputs, targets, weights, damping = x[:, rows], y[rows], history[:, trial], 0.1
        weights[:, -1] -= targets.mean()
        weights[:, outputs] /= targets.std()
        assert weights[0] == pytest.approx(initial, abs=1e-5)
        for before, after in pairwise(weights):
            moved, gain = plain_step(
                before, inputs, (targets - targets.mean()) / targets.std(), 3e-3, damping
            )
            accepted = not np.array_equal(before, after)
            assert accepted == (gain > 0) or abs(gain) < 0.05  # a near tie may go either way
            if accepted:
                assert np.linalg.norm(after - moved) < 0.02 * np.linalg.norm(moved - before) + 1e-4
            damping *= 0.3 if accepted else 6
            decisions.append(accepted)
    assert any(decisions) and not all(decisions)


def test_the_evidence_switches_off_an_idle_input():
    x, y, _ = example(3, 4)
    family, model = NetworkLearner(x, 4), None
    for _ in range(8):
        model = family.fit(y, np.full(len(y), 400.0), model).model
    assert model.decay[1] > 10 * max(model.decay[0], model.decay[2])


def test_a_network_past_the_limit_is_refused():
    with pytest.raises(ValueError, match="hidden_units = 100 on 50 inputs"):
        NetworkLearner(np.zeros((50, 10)), 100)
