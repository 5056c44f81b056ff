"""When two refinements tell different stories about the same rows."""

import numpy as np

from ransac_explorer.consensus.mixture import Refinement
from ransac_explorer.core.arrays import Mask

_NEARLY_AS_GOOD = 4.0  # nats


def alike(one: Refinement, other: Refinement) -> bool:
    """Whether two refinements are on their way to the same answer."""
    same_curve = np.count_nonzero(_disputed(one, other, 1)) <= len(one.weights) // 100
    return bool(same_curve) and 0.5 < one.noise.variance / other.noise.variance < 2


def close_rival(winner: Refinement, entries: list[Refinement]) -> Refinement | None:
    """The best entry that is nearly as likely, but sure of the opposite about one row in twenty."""
    close = [
        entry
        for entry in entries
        if entry.score > winner.score - _NEARLY_AS_GOOD
        and np.count_nonzero(abs(entry.weights - winner.weights) > 0.9) >= max(2, len(entry.weights) / 20)
    ]
    return max(close, key=lambda entry: entry.score, default=None)


def crowded_rows(entry: Refinement) -> Mask:
    """Rows where the one input is sampled much more densely than along most of its range."""
    order = entry.sample.order
    x, reach = entry.sample.warped[0, order], max(len(order) // 25, 5)
    places = np.arange(len(x))
    low, high = (places - reach).clip(0, len(x) - 1), (places + reach).clip(0, len(x) - 1)
    spacing = (x[high] - x[low]) / (high - low)
    crowded = np.empty(len(x), bool)
    crowded[order] = spacing < 0.6 * np.sort(spacing)[3 * len(x) // 4]
    return crowded


def without_detours(winner: Refinement, entries: list[Refinement]) -> Refinement:
    """A simpler curve in place of `winner`, if that leaves a well-supported path to visit clumps of outliers.

    The mixture takes outliers to be spread out, so it credits a curve for every row of a tight clump.
    """
    if winner.sample.order is None:
        return winner
    simpler = [
        entry
        for entry in entries
        if entry.fit.complexity < winner.fit.complexity - 5
        and 0.05 < entry.outlier_share < 0.6
        and entry.noise.variance < 2 * winner.noise.variance
        and _runs_on_beneath(entry, winner)
    ]
    return max(simpler, key=lambda entry: entry.score, default=winner)


def _runs_on_beneath(entry: Refinement, winner: Refinement) -> bool:
    """Whether `entry`'s rows lie as densely where the two curves part as where they agree."""
    order = entry.sample.order
    parted, kept = _disputed(entry, winner, 4)[order], entry.weights[order]
    lengths = np.gradient(entry.sample.warped[0, order])
    lengths = np.minimum(lengths, 20 * np.median(lengths[lengths > 0]))
    own, shared = kept @ parted, kept @ ~parted
    return bool(
        own >= 10 and shared >= own / 2 and own * (lengths @ ~parted) >= 0.7 * shared * (lengths @ parted)
    )


def _disputed(one: Refinement, other: Refinement, deviations: float) -> Mask:
    gaps = one.fit.fitted - other.fit.fitted
    return gaps * gaps > deviations**2 * min(one.noise.variance, other.noise.variance)
