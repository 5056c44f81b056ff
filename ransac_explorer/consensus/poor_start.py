"""What a run's own trials imply about its start, were it drawn again or the outliers more or fewer.

The trials are sorted by how many outliers their subsets held. At another outlier share those counts follow
another binomial law, so weighting the trials by that law gives the trials of such data, with no new fit.
"""

import math

import numpy as np

from ransac_explorer.consensus.votes import Votes
from ransac_explorer.consensus.voting import min_support
from ransac_explorer.core.arrays import Floats, Mask
from ransac_explorer.core.settings import MODEL_WISE, Settings

_MOST_TRIALS, _ROWS_OF_A_KIND, _REDRAWS = 512, 128, 24
_COVERED = 0.9  # of the subsets at a share must be of kinds that the run has drawn


def is_poor(good_held: Floats, outliers_held: Floats, share: float | Floats) -> Mask:
    """Whether a set holds under half of the good rows, or more outliers than good rows.

    The first two arguments are the shares of each kind of row that it holds.
    """
    return (good_held < 0.5) | (outliers_held * share > good_held * (1 - share))


def poor_start_chances(votes: Votes, settings: Settings, good: Mask, shares: Floats) -> Floats:
    """The chance of a poor start at each outlier share; NaN where these trials say too little.

    `good` marks the rows that count as good. Every trial must vote, and none may be local.
    """
    trials, count, random = votes.trials, min(votes.n_trials, _MOST_TRIALS), np.random.default_rng(0)
    usable = trials.data.usable
    kinds = [np.flatnonzero(kind & usable) for kind in (good, ~good)]
    kinds = [random.choice(rows, min(len(rows), _ROWS_OF_A_KIND), replace=False) for rows in kinds]
    if not all(map(len, kinds)):
        return np.full(len(shares), np.nan)
    view = trials.view_of(np.concatenate(kinds))
    predicted = trials.design.model.predict_trials(trials.weights(0, count), view.x)  # type: ignore[arg-type]
    agrees = (abs(predicted - view.y) <= votes.scaled_threshold).astype(np.float32)
    is_good = np.arange(len(view.y)) < len(kinds[0])
    n_outliers = (~good)[trials.subsets(count)].sum(axis=1)
    if n_outliers.min() > 0:  # no clean subset was drawn, so take the paper's word that one would be ideal
        agrees, n_outliers = np.vstack([agrees, is_good]), np.append(n_outliers, 0)
    weights = _weights(n_outliers, trials.design.subset_size, shares)
    covered = weights.sum(axis=1)
    chances, known = np.full(len(shares), np.nan), covered >= _COVERED
    weights = weights[known] / covered[known, None]
    if known.any() and settings.method == MODEL_WISE:
        chances[known] = _model_wise(agrees, is_good, weights, shares[known], votes.n_trials)
    elif known.any():
        chances[known] = _point_wise(agrees, is_good, weights, shares[known], votes, settings)
    return chances


def _weights(n_outliers: Floats, size: int, shares: Floats) -> Floats:
    """Shares × trials: the chance of a subset with so many outliers, split among the trials that had one."""
    counts, kind, alike = np.unique(n_outliers, return_inverse=True, return_counts=True)
    ways = [math.lgamma(size + 1) - math.lgamma(k + 1) - math.lgamma(size - k + 1) for k in counts]
    odds = np.clip(shares, 1e-9, 1 - 1e-9)[:, None]
    return (np.exp(ways + counts * np.log(odds) + (size - counts) * np.log1p(-odds)) / alike)[:, kind]


def _model_wise(agrees: Floats, is_good: Mask, weights: Floats, shares: Floats, n_trials: int) -> Floats:
    """Each trial's chance of being the best of `n_trials` comes from the law of a maximum."""
    good, bad, share = agrees[:, is_good].mean(axis=1), agrees[:, ~is_good].mean(axis=1), shares[:, None]
    order = (good * (1 - share) + bad * share).argsort(axis=1)
    none_better = np.minimum(np.take_along_axis(weights, order, axis=1).cumsum(axis=1), 1) ** n_trials
    return (np.diff(none_better, prepend=0) * is_poor(good[order], bad[order], share)).sum(axis=1)


def _point_wise(
    agrees: Floats, is_good: Mask, weights: Floats, shares: Floats, votes: Votes, settings: Settings
) -> Floats:
    """Repeats the vote among resampled trials. If too few rows reach H, the better half is the start."""
    random, chances = np.random.default_rng(0), []
    needed = min_support(settings, votes.point_supports, votes.n_trials)
    fewest = votes.trials.design.subset_size / votes.trials.data.n_usable
    for own, share in zip(weights, shares, strict=True):
        supports = random.multinomial(votes.n_trials, own, _REDRAWS).astype(np.float32) @ agrees
        mass = np.where(is_good, (1 - share) / is_good.sum(), share / (~is_good).sum())
        order = supports.argsort(axis=1)
        middle = order[np.arange(_REDRAWS), (mass[order].cumsum(axis=1) >= 0.5).argmax(axis=1)]
        held = supports >= np.maximum(supports[np.arange(_REDRAWS), middle], 1)[:, None]
        if not isinstance(settings.min_support, str):
            reaching = supports >= needed
            held = np.where((reaching @ mass >= fewest)[:, None], reaching, held)
        chances.append(is_poor(held[:, is_good].mean(axis=1), held[:, ~is_good].mean(axis=1), share).mean())
    return np.array(chances)
