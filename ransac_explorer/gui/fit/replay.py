"""A finished fit as a sequence of moments: each trial, the starting set, each round, the result."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints, Mask
from ransac_explorer.gui.fit import captions
from ransac_explorer.gui.panels.timeline import Stage
from ransac_explorer.result import Result

TRIALS, START, REFINEMENT, RESULT = "Trials", "Start", "Refinement", "Result"
_FEW_TRIALS = 6

Place = tuple[str, int] | None
Function = Callable[[Floats], Floats]


@dataclass(frozen=True, eq=False)
class Moment:
    """One step. `members` are the rows that agree with a trial, that a round is trained on, or the inliers.

    `index` is that of the trial or the round, and `supports` are the votes of the first `n_trials`.
    """

    result: Result
    stage: str
    index: int
    n_trials: int
    supports: Ints
    members: Mask
    predict: Function
    threshold: float

    @cached_property
    def fitted(self) -> Floats:
        return self.result.fitted if self.stage == RESULT else self.predict(self.result.problem.inputs)

    @property
    def flagged_sides(self) -> Mask:
        """Whether rows are flagged below the curve, and above it."""
        return np.array([-1, 1]) * self.result.predictor.side >= 0

    def band(self, inputs: Floats) -> Floats:
        """How far it reaches below and above the curve, as two rows; 0 on a side where no row is flagged."""
        if self.stage == RESULT:
            return self.result.predictor.band(inputs) * self.flagged_sides[:, None]
        return np.full((2, len(inputs)), self.threshold)

    @property
    def band_name(self) -> str:
        """An automatic fit counts only its trials with t. Each round has a σ of its own."""
        if self.stage == RESULT:
            return "band"
        return "within t" if self.stage == TRIALS or self.result.settings.paper_mode else "its noise band"

    @property
    def caption(self) -> str:
        result, votes, size = self.result, self.result.votes, int(self.members.sum())
        if self.stage == TRIALS:
            best = votes.best_among(self.n_trials)
            ending = (
                "the best so far" if best == self.index else f"best so far {votes.model_supports[best]:,}"
            )
            silent = "" if votes.voters[self.index] else "; too few to vote"
            drawn = len(votes.subset(self.index))
            return (
                f"Trial {self.n_trials:,} of {votes.n_trials:,}: {drawn} rows drawn, {size:,} agree{silent} "
                f"({ending})"
            )
        if self.stage == START:
            return captions.of_start(result)
        if self.stage == REFINEMENT:
            return captions.of_round(result, self.index, size)
        return captions.of_result(result)

    def caption_beside(self, other: "Moment") -> str:
        """With the second method at the same place. The trials are the same for both."""
        if self.stage == TRIALS:
            return self.caption
        if self.stage == RESULT:
            return f"Result. {captions.of_both(self.result, other.result)}."
        step = "Starting sets" if self.stage == START else f"Round {self.index}"
        sizes = (f"{item.result.settings.method} {item.members.sum():,} rows" for item in (self, other))
        return f"{step}: {', '.join(sizes)}"


def stages(result: Result) -> list[Stage]:
    return [
        Stage(TRIALS, result.votes.n_trials),
        Stage(START, slow=True),
        Stage(REFINEMENT, len(result.rounds) - 1, slow=True),
        Stage(RESULT),
    ]


class Replay:
    """Gives any moment of one result. Stepping reuses the last count of the votes."""

    def __init__(self, result: Result) -> None:
        self.result = result
        self._counted = result.votes.n_trials, result.votes.point_supports

    def at(self, place: Place) -> Moment:
        result, votes = self.result, self.result.votes
        stage, step = place or (RESULT, 0)
        if stage == TRIALS:
            trial = min(max(step, 0), votes.n_trials - 1)
            supports, curve = self._supports_after(trial + 1), partial(votes.trial_curve, trial)
            return Moment(
                result, stage, trial, trial + 1, supports, votes.consensus(trial), curve, votes.threshold
            )
        last = len(result.rounds) - 1
        if stage == START or (stage == REFINEMENT and last):
            index = 0 if stage == START else min(max(step, 0) + 1, last)
            members, predict = result.members(index), result.rounds[index].curve.predict
        else:
            stage, index, members, predict = RESULT, last, result.inlier_mask, result.predictor.predict
        threshold = result.rounds[index].threshold
        return Moment(result, stage, index, votes.n_trials, votes.point_supports, members, predict, threshold)

    def _supports_after(self, count: int) -> Ints:
        votes, (before, supports) = self.result.votes, self._counted
        if abs(count - before) > _FEW_TRIALS:
            supports = votes.supports_after(count)
        else:
            for trial in range(min(count, before), max(count, before)):
                if votes.voters[trial]:
                    supports = supports + (1 if count > before else -1) * votes.consensus(trial)
        self._counted = count, supports
        return supports
