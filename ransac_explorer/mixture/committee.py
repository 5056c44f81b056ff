"""A winning network's last steps: several are trained and averaged, on skewed noise with its whole tail."""

from dataclasses import replace

import numpy as np

from ransac_explorer.core.arrays import Floats
from ransac_explorer.core.problem import FORCED_IN
from ransac_explorer.mixture.refinement import Refinement
from ransac_explorer.models.network import Network

_MOST_MEMBERS = 10
_TOLERATED_DISAGREEMENT = 0.01  # of the noise variance, in the members' mean
_LARGEST_TAIL = 0.15


def averaged(network: Refinement, precision: Floats | None) -> Refinement:
    """The mean of as many networks as it takes for their differences to be lost in the noise."""
    if precision is not None:
        # Afresh: the network so far has learnt to ignore the tail.
        network = network.branch(replace(network.form, seed=network.form.seed + _MOST_MEMBERS))
        network.step(precision=precision)
        network.step(precision=precision)
    pair = network.branch(replace(network.form, members=2))
    pair.step(precision=precision)
    assert isinstance(pair.fit.model, Network)
    gaps = pair.fit.model.disagreement(pair.sample.warped) / pair.variances
    wanted = min(
        round(float(gaps @ pair.weights / pair.weights.sum()) / _TOLERATED_DISAGREEMENT), _MOST_MEMBERS
    )
    if wanted <= 2:
        return pair
    committee = pair.branch(replace(network.form, members=wanted))
    committee.step(precision=precision)
    return committee


def precision_with_tail(network: Refinement) -> Floats | None:
    """Training weights that include the tail of skewed noise, or None if the residuals show no such tail.

    Trimming one long tail would pull the curve from the mean towards the mode. A second Gaussian is let
    loose on the residuals; it is a tail if it leans to one side, overlaps the first, and is only a few
    times as wide. Outliers that stand apart from the noise, or scatter to both sides, fail that test.
    """
    sample = network.sample
    if sample.held or network.trusting:
        return None
    residuals, noise = (sample.y - network.fit.fitted).clip(-1e6, 1e6), network.noise.variance
    variances, free = network.variances + network.doubts, sample.standing >= 0
    core = free * np.exp(-0.5 * network.squares / variances) / np.sqrt(2 * np.pi * variances)
    flat, lost = 1 / sample.widths[sample.shells], network.outlier_share + 1e-6
    without = np.log((1 - lost) * core + lost * flat).sum()
    share, centre, spread = 0.05, 0.0, 25 * noise
    for _ in range(40):
        local = np.minimum(share * variances / variances[free].mean(), 0.5)  # a tail grows with the noise
        tail = free * local * np.exp(-0.5 * (residuals - centre) ** 2 / spread) / np.sqrt(2 * np.pi * spread)
        total = np.maximum(1 - local - lost, 0.01) * core + tail + lost * flat
        tail /= total
        share, lost = tail.mean() + 1e-12, (lost * flat / total).mean() + 1e-12
        centre = tail @ residuals / (share * len(tail))
        spread = max(tail @ (residuals - centre) ** 2 / (share * len(tail)), 9 * noise)
    is_tail = (
        0.3 < abs(centre) / spread**0.5 < 1.6 and spread < 36 * noise and share < _LARGEST_TAIL * (1 - lost)
    )
    if not is_tail or np.log(total).sum() < without + 4:
        return None
    weights = np.maximum(1 - lost * flat / total, sample.standing == FORCED_IN).clip(0, 1) * free
    return weights * (weights.sum() / (weights @ network.squares))
