"""Trials that a run did not make: one on rows chosen by hand, and the draws of many more runs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ransac_explorer.consensus.trials import Trials
from ransac_explorer.consensus.votes import Votes
from ransac_explorer.core.arrays import Ints, Mask

_DRAWN_AT_ONCE = 4096
_MOST_COMPARISONS = 1e8  # of one coordinate of two rows, which is what drawing spends its time on


class _ChosenTrial(Trials):
    def __init__(self, like: Trials, rows: Ints) -> None:
        super().__init__(like.data, like.design)
        model, self._rows = self.design.model, rows
        places = np.tile(np.arange(len(rows)), (model.batch, 1))
        x = self.data.features(self.design.encoding, rows)
        self._weights = model.fit_subsets(x, self.data.y[rows], places)[:1]

    def weights(self, start: int, stop: int) -> NDArray[Any]:
        return self._weights

    def subset(self, trial: int) -> Ints:
        return self._rows


def chosen_trial(votes: Votes, rows: Ints) -> Votes:
    """A run of one trial on these rows, fitted and counted as those of `votes` were, which are not local."""
    trial = _ChosenTrial(votes.trials, rows)
    sizes, supports = trial.count(np.zeros(1, np.int64), trial.weights(0, 1), votes.scaled_threshold)
    return Votes(trial, votes.scaled_threshold, sizes, supports, np.ones(1, bool), False)


def waits_for_clean_subsets(votes: Votes, good: Mask, n_runs: int) -> Ints:
    """The trial at which each of several runs first draws only `good` rows.

    Each run takes up the draws where the one before ended. There are fewer where such subsets are very rare.
    """
    trials = votes.trials
    cost = trials.design.subset_size**2 * trials.data.problem.n_inputs + 100
    clean: list[int] = []
    for first in range(0, int(_MOST_COMPARISONS // cost) - _DRAWN_AT_ONCE, _DRAWN_AT_ONCE):
        clean += (first + np.flatnonzero(good[trials.draw(first, _DRAWN_AT_ONCE)].all(axis=1))).tolist()
        if len(clean) >= n_runs:
            break
    return np.ediff1d([-1, *clean[:n_runs]])
