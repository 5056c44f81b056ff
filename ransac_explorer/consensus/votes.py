"""The supports that a run of trials gave, and the means to replay it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ransac_explorer.consensus.trials import Trials
from ransac_explorer.core.arrays import Floats, Ints, Mask


@dataclass(frozen=True, eq=False)
class Votes:
    """`model_supports` is an estimate for a trial that the pre-test cut short; no such trial is a voter."""

    trials: Trials
    scaled_threshold: float
    model_supports: Ints
    point_supports: Ints
    voters: Mask
    stopped_early: bool

    @property
    def n_trials(self) -> int:
        return len(self.model_supports)

    @property
    def threshold(self) -> float:
        """The t that the trials were counted with, in the target's units."""
        return self.scaled_threshold * self.trials.data.target_scale.scale

    @property
    def bucket_edges(self) -> Floats | None:
        return self.trials.bucket_edges

    @property
    def best_trial(self) -> int:
        return self.best_among(self.n_trials)

    def best_among(self, count: int) -> int:
        return int(self.model_supports[:count].argmax())

    def subset(self, trial: int) -> Ints:
        return self.trials.subset(trial)

    def trial_curve(self, trial: int, inputs: Floats) -> Floats:
        return self.trials.data.target_scale.unscaled(self.trials.curve(trial, inputs))

    def consensus(self, trial: int) -> Mask:
        return self._supports(np.array([trial])) > 0

    def ranked_consensus(self, rank: int) -> Mask:
        """The consensus set in place `rank` by size; with local trials, the union over the windows."""
        if not self.trials.local and rank == 0:
            return self.consensus(self.best_trial)
        ranked = rank_within_windows(self.model_supports, self.trials.n_windows) == rank
        return self._supports(ranked.nonzero()[0]) > 0

    def supports_after(self, count: int) -> Ints:
        """The point supports once the first `count` trials have voted."""
        if count >= self.n_trials:
            return self.point_supports
        return self._supports(self.voters[:count].nonzero()[0])

    def follow(self, rows: ArrayLike) -> Ints:
        """Rows × trials: each row's support so far."""
        trials, followed = self.trials, np.asarray(rows, dtype=np.intp)
        model, which = trials.design.model, self.voters.nonzero()[0]
        x = model.prepare(trials.data.features(trials.design.encoding, followed))
        predicted = model.predict_trials(trials.weights(0, self.n_trials)[which], x)
        agrees = abs(predicted - trials.y[followed].astype(x.dtype)) <= x.dtype.type(self.scaled_threshold)
        if trials.local:
            places = np.array([(trials.data.order == row).argmax() for row in followed], dtype=np.intp)
            offsets = places - trials.starts[which % trials.n_windows, None]
            agrees &= (offsets >= 0) & (offsets < trials.width)
        gained = np.zeros((len(followed), self.n_trials), np.int32)
        gained[:, which] = agrees.T
        return gained.cumsum(axis=1)

    def _supports(self, which: Ints) -> Ints:
        if len(which) == 0:
            return np.zeros_like(self.point_supports)
        weights = self.trials.weights(which[0], which[-1] + 1)[which - which[0]]
        return self.trials.count(which, weights, self.scaled_threshold)[1]


def rank_within_windows(merit: Floats | Ints, n_windows: int) -> Ints:
    """Each trial's place among those of its window: 0 for the highest merit; a tie goes to the earlier."""
    padded = np.full(-(-len(merit) // n_windows) * n_windows, np.inf)
    padded[: len(merit)] = -merit
    order = padded.reshape(-1, n_windows).argsort(axis=0, kind="stable")
    return order.argsort(axis=0).ravel()[: len(merit)]
