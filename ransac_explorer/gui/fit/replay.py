"""A finished fit as a sequence of moments: each trial, the starting set, each round, the result."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints, Mask
from ransac_explorer.core.notes import counted
from ransac_explorer.core.settings import MODEL_WISE
from ransac_explorer.gui.fit import captions
from ransac_explorer.gui.panels.timeline import Stage
from ransac_explorer.result import Result

if TYPE_CHECKING:
    from ransac_explorer.consensus.votes import Votes

TRIALS, START, REFINEMENT, RESULT = "Trials", "Start", "Refinement", "Result"
STEPPED = "Draw, fit, count"  # the timeline's name for the trials, while each takes a step for every phase
PHASES = DRAW, FIT, COUNT = "Draw", "Fit", "Count"
_FEW_TRIALS = 6

Place = tuple[str, int] | None
Function = Callable[[Floats], Floats]


@dataclass(frozen=True, eq=False)
class Moment:
    """One step. `members` are the rows that agree with a trial, that a round is trained on, or the inliers.

    `index` is that of the trial or the round, and `supports` are the votes of the first `n_trials`. `phase`
    says how far a trial has got. For a trial by hand, `picked` holds the rows that were clicked and, once
    there are enough, `own` holds that one trial.
    """

    result: Result
    stage: str
    index: int
    n_trials: int
    supports: Ints
    members: Mask
    predict: Function
    threshold: float
    phase: str = COUNT
    picked: Ints | None = None
    own: "Votes | None" = None

    @property
    def votes(self) -> "Votes":
        """The `Votes` that the trial on show belongs to."""
        return self.own or self.result.votes

    @property
    def drawn(self) -> Ints:
        return self.votes.subset(self.index) if self.picked is None else self.picked

    @property
    def best_trial(self) -> int | None:
        """The run's best among the trials that have been counted, if it is to be drawn beside this one."""
        if self.picked is not None:
            return self.result.votes.best_trial if self.own else None
        done = self.n_trials - (self.phase != COUNT)
        is_used = self.result.settings.method == MODEL_WISE
        return self.result.votes.best_among(done) if done and is_used else None

    @property
    def headline(self) -> str:
        """A trial's phase or count, in a few words for the plot itself."""
        size = int(np.count_nonzero(self.members))
        if self.picked is None:
            return f"Count: {size:,}" if self.phase == COUNT else self.phase
        if self.own is None:
            missing = self.result.plan.subset_size - len(self.picked)
            return f"Click {counted(missing, 'more point' if len(self.picked) else 'point')}"
        return f"You: {size:,}  ·  Machine: {self.result.votes.model_supports.max():,}"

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
        if self.picked is not None:
            rival = f"the best of {counted(votes.n_trials, 'trial')} has {votes.model_supports.max():,}"
            return (
                f"Your trial: {size:,} agree, and {rival}"
                if self.own
                else f"Your trial: {self.headline.lower()}"
            )
        if self.stage == TRIALS and self.phase != COUNT:
            done = f"{len(self.drawn)} rows drawn" if self.phase == DRAW else "fitted. How many will agree?"
            return f"Trial {self.n_trials:,} of {votes.n_trials:,}: {done}"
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


def place_of_trial(trial: int, stepped: bool) -> Place:
    """The timeline's place at which this trial has been counted."""
    return (STEPPED, len(PHASES) * (trial + 1) - 1) if stepped else (TRIALS, trial)


def trial_at(place: Place) -> int | None:
    stage, step = place or (RESULT, 0)
    return {TRIALS: step, STEPPED: step // len(PHASES)}.get(stage)


def stages(result: Result, stepped: bool = False) -> list[Stage]:
    parts = len(PHASES) if stepped else 1
    return [
        Stage(STEPPED if stepped else TRIALS, parts * result.votes.n_trials, parts=parts),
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
        if stage == STEPPED:
            trial, part = divmod(min(max(step, 0), len(PHASES) * votes.n_trials - 1), len(PHASES))
            moment = self.at((TRIALS, trial))
            if PHASES[part] == COUNT:
                return moment
            nobody = np.zeros_like(moment.members)
            return replace(moment, phase=PHASES[part], members=nobody, supports=self._supports_after(trial))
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

    def by_hand(self, rows: Ints) -> Moment:
        """The trial on these rows, which is only drawn until there are enough of them."""
        from ransac_explorer.consensus.what_if import chosen_trial  # loads numba

        final, size = self.at(None), self.result.plan.subset_size
        nobody = np.zeros_like(final.members)
        moment = replace(final, stage=TRIALS, index=0, members=nobody, phase=DRAW, picked=rows[:size])
        if len(rows) < size:
            return moment
        own = chosen_trial(self.result.votes, rows[:size])
        members, curve = own.point_supports > 0, partial(own.trial_curve, 0)
        return replace(moment, members=members, predict=curve, threshold=own.threshold, phase=COUNT, own=own)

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
