"""The automatic fit's runs of trials: which kinds, how many of each, and the starting sets that they give."""

from dataclasses import dataclass, replace

import numpy as np

from ransac_explorer import theory
from ransac_explorer.consensus.cache import Workspace
from ransac_explorer.consensus.designs import design_of, is_determined, undetermined
from ransac_explorer.consensus.starts import Start, model_wise_start, point_wise_start
from ransac_explorer.consensus.trials import Design
from ransac_explorer.consensus.votes import Votes
from ransac_explorer.consensus.voting import (
    PRETEST_FROM_ROWS,
    count_all,
    count_best,
    first_threshold,
    train_all,
)
from ransac_explorer.core.parameters import AUTO, chosen
from ransac_explorer.core.run import Run
from ransac_explorer.core.settings import MAX_AUTOMATIC_TRIALS, MODEL_WISE, Settings
from ransac_explorer.models.protocol import Family, Trial
from ransac_explorer.prepare.data import Data

_FEWEST_TRIALS = 200  # so that a tenth of them make a fair vote
_USUAL_MOST_TRIALS = 2000  # a few milliseconds
# A costlier trial, by the cube of its weights, runs fewer times, down to one batch. So large a subset is
# hardly ever clean, and ten times the trials would allow for only a few more outliers in a hundred rows.
_USUAL_COST, _BATCH = 10_000, 16
_TRIALS_A_WINDOW = 20, 100  # a local line needs few, and there are many windows
HEAVY_CONTAMINATION = 0.6  # clearly more than the half that the first trials are counted for


@dataclass(frozen=True, eq=False)
class Poll:
    """The votes of one kind of trial, and how its run was planned."""

    votes: Votes
    planned: int
    early_stop: bool
    pretest: bool

    @property
    def automatic_support(self) -> int:
        """The median support, or more where that admits more rows than the best trial holds."""
        supports = np.sort(self.votes.point_supports)[::-1]
        held = len(supports) if self.votes.trials.local else int(self.votes.model_supports.max())
        return max(int(supports[min(len(supports) // 2, held)]), 1)


def take_polls(
    workspace: Workspace, families: list[Family], settings: Settings, believed: float, run: Run
) -> list[Poll]:
    """Run each kind of trial that can start `families`, as many as `believed` outliers call for."""
    data, planned = workspace.data, []
    contaminated = believed > HEAVY_CONTAMINATION
    kinds = [trial for item in families[::-1] for trial in item.starting_trials(data, settings, contaminated)]
    for trial in sorted(dict.fromkeys(kinds), key=lambda trial: trial.model.local):
        n_trials = int(chosen(settings.n_trials, _enough_trials(data, settings, trial, believed)))
        planned.append((design_of(trial, data, settings, n_trials), n_trials))
    polls = [_poll(workspace, settings, *pair, run) for pair in planned if is_determined(pair[0], data)]
    if not polls:
        raise undetermined(planned[0][0])
    return polls


def consensus_starts(polls: list[Poll], settings: Settings, n_best: int) -> list[Start]:
    """Each poll's point-wise set and `n_best` largest consensus sets."""
    starts, model_wise = [], settings.method == MODEL_WISE
    for poll in polls:
        if not model_wise:
            starts.append(point_wise_start(poll.votes, poll.automatic_support))
        ranks = range(min(1 if poll.votes.trials.local else n_best + model_wise, poll.votes.n_trials))
        starts += [model_wise_start(poll.votes, rank) for rank in ranks]
    return [replace(start, notes=()) for start in starts]  # one small start among several needs no warning


def _enough_trials(data: Data, settings: Settings, trial: Trial, believed: float) -> int:
    """Eq. 2, within what is quick."""
    if trial.model.most_trials < np.inf:
        return int(trial.model.most_trials)
    design = design_of(trial, data, settings, MAX_AUTOMATIC_TRIALS)
    wanted = theory.model_wise_trials(believed, design.subset_size, settings.confidence)
    if design.window_rows:
        n_windows = 2 * data.n_rows // design.window_rows + 2
        return min(n_windows * int(np.clip(wanted, *_TRIALS_A_WINDOW)), MAX_AUTOMATIC_TRIALS)
    usual = settings.outlier_fraction == AUTO and believed <= HEAVY_CONTAMINATION
    most = _USUAL_MOST_TRIALS if usual else MAX_AUTOMATIC_TRIALS
    return max(
        min(max(wanted, _FEWEST_TRIALS), most, most * _USUAL_COST // design.model.n_weights**3), _BATCH
    )


def _poll(workspace: Workspace, settings: Settings, design: Design, n_trials: int, run: Run) -> Poll:
    trials = workspace.trials(design)
    # Stopping early saves little here and can cost the best trial, so it is never chosen unasked.
    stop = replace(settings, model=AUTO) if chosen(settings.early_stop, False) else None
    pretest = bool(chosen(settings.pretest, trials.width >= PRETEST_FROM_ROWS))

    def count() -> Poll:
        weights = train_all(trials, n_trials, run)
        if settings.noise == AUTO:
            threshold = first_threshold(trials, weights, run)
        else:
            given = theory.distance_threshold(settings.noise, settings.inlier_probability)
            threshold = trials.data.target_scale.scaled_length(given)
        if stop:
            weights = weights[: count_all(trials, n_trials, threshold, stop, run).n_trials]
        votes = replace(
            count_best(trials, weights, threshold, pretest, run), stopped_early=len(weights) < n_trials
        )
        return Poll(votes, n_trials, stop is not None, pretest)

    return workspace.remember(
        (design, n_trials, settings.noise, settings.inlier_probability, pretest, stop), count
    )
