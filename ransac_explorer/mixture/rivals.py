"""When two refinements tell different stories about the same rows."""

import numpy as np

from ransac_explorer.core.arrays import Ints, Mask
from ransac_explorer.mixture.refinement import Refinement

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
        if entry.sample is winner.sample
        and entry.score > winner.score - _NEARLY_AS_GOOD
        and np.count_nonzero(abs(entry.weights - winner.weights) > 0.9) >= max(2, len(entry.weights) / 20)
    ]
    return max(close, key=lambda entry: entry.score, default=None)


def detour_rows(entry: Refinement, order: Ints) -> Mask:
    """The rows of stretches that the curve jumps into, to rows denser than usual, leaving others behind."""
    x, fitted, kept = entry.sample.warped[0, order], entry.fit.fitted[order], entry.weights[order]
    jumping = abs(fitted[4:] - fitted[:-4]) > 4 * entry.noise.variance**0.5
    firsts = np.concatenate([[0], 3 + (jumping[1:] & ~jumping[:-1]).nonzero()[0]])
    sizes = np.diff(firsts, append=len(x))
    lengths, counts = x[firsts + sizes - 1] - x[firsts] + 1e-12, np.add.reduceat(kept, firsts)
    ranked = (counts / lengths).argsort()
    usual = (counts / lengths)[ranked[np.cumsum(lengths[ranked]).searchsorted(lengths.sum() / 2)]]
    detours = np.empty(len(x), bool)
    detours[order] = np.repeat(
        (counts > 1.2 * usual * lengths) & (sizes - counts >= 0.5 * usual * lengths + 4), sizes
    )
    return detours


def without_detours(winner: Refinement, entries: list[Refinement]) -> Refinement:
    """A simpler curve in place of `winner`, if that leaves a well-supported path to visit clumps of outliers.

    The mixture takes outliers to be spread out, so it credits a curve for every row of a tight clump.
    """
    order = winner.sample.order
    if order is None:
        return winner
    simpler = [
        entry
        for entry in entries
        if entry.fit.complexity < winner.fit.complexity - 5
        and 0.05 < entry.outlier_share < 0.6
        and entry.noise.variance < 2 * winner.noise.variance
        and _runs_on_beneath(entry, winner, order)
    ]
    return max(simpler, key=lambda entry: entry.score, default=winner)


def _runs_on_beneath(entry: Refinement, winner: Refinement, order: Ints) -> bool:
    """Whether `entry`'s rows lie as densely where the two curves part as where they agree."""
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
