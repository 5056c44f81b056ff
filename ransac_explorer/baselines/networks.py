"""The paper's baselines: its network, trained on all rows under three losses."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ransac_explorer.baselines.annealing import anneal
from ransac_explorer.core.arrays import Floats
from ransac_explorer.core.run import Run
from ransac_explorer.models.curve import Curve
from ransac_explorer.models.network import Network, NetworkFamily, NetworkLearner
from ransac_explorer.prepare.data import Data, random_rows

_ROUNDS = 25
_SETTLED = 1e-2
_LEAST_VARIANCE = 1e-12
_ANNEALED_ROWS = 4000
_TEMPERATURES = np.geomspace(0.02, 0.001, 20)
_MOVES_PER_TEMPERATURE = 500


def train_network(loss: str, data: Data, hidden_units: int, seed: int, run: Run) -> Curve:
    # The very family that the paper's refinement loop trains, so that only the loss differs.
    learner = NetworkFamily(hidden_units, seed).learner(data, slice(None), run, plain=True)
    if loss == "mse":
        network = _reweighted(learner, data.y, np.ones_like)
    elif loss == "lmls":
        # In the target's own units, as published: the loss has no scale of its own.
        scale = min(data.target_scale.scale, 1e100)
        network = _reweighted(learner, data.y, lambda residuals: 1 / (1 + (scale * residuals) ** 2 / 2))
    else:
        network = _least_median(learner, data.y, seed, run)
    return Curve(data.warped, network, data.target_scale)


def _reweighted(learner: NetworkLearner, y: Floats, weigh: Callable[[Floats], Floats]) -> Network:
    """Iteratively reweighted least squares, from a flat line through the densest targets."""
    residuals, network = y, None
    for _ in range(_ROUNDS):
        weights = weigh(residuals)
        variance = max(weights @ residuals**2 / weights.sum(), _LEAST_VARIANCE)
        fit = learner.fit(y, weights / variance, network)
        moved = y - fit.fitted - residuals
        residuals, network = residuals + moved, fit.model
        if weights @ moved**2 / weights.sum() < _SETTLED**2 * variance:
            break
    assert isinstance(network, Network)
    return network


def _least_median(learner: NetworkLearner, y: Floats, seed: int, run: Run) -> Network:
    # No settings are published, so annealing gets a good start: a Cauchy fit at the scale of the closest
    # residuals. From random weights, the same moves end with about twice the error.
    start = _reweighted(learner, y, lambda r: 1 / (1 + (r / (4 * np.quantile(abs(r), 0.25) + 1e-9)) ** 2))
    rows = random_rows(np.arange(len(y)), _ANNEALED_ROWS)
    x = np.ascontiguousarray(learner.x[:, rows], np.float32)
    targets = ((y[rows] - start.offset) / start.scale).clip(-1e15, 1e15).astype(np.float32)
    weights, random = start.weights[0].astype(np.float32), np.random.default_rng(seed)
    best, least, step = weights.copy(), np.inf, 0.05
    for temperature in _TEMPERATURES:
        run.check()
        moves = step * random.standard_normal((_MOVES_PER_TEMPERATURE, len(x) + 3), np.float32)
        # Metropolis' rule on the logarithm of the median, so that a temperature needs no units.
        slack = random.random(_MOVES_PER_TEMPERATURE) ** -temperature
        least, accepted = anneal(weights, best, least, x, targets, moves, slack)
        step *= 1.5 if accepted > 0.25 * _MOVES_PER_TEMPERATURE else 1 / 1.5
    return replace(start, weights=best[None].astype(np.float64))
