"""Starting sets: the rows that a refinement begins from."""

from dataclasses import dataclass

import numpy as np

from ransac_explorer.consensus.votes import Votes
from ransac_explorer.consensus.voting import min_support
from ransac_explorer.core.arrays import Mask
from ransac_explorer.core.notes import Note
from ransac_explorer.core.outcome import BEST_SUPPORTED, POINT_WISE_SET
from ransac_explorer.core.problem import FORCED_IN
from ransac_explorer.core.settings import Settings

_PLACES = ("", "second-", "third-", "fourth-", "fifth-")


@dataclass(frozen=True, eq=False)
class Start:
    """A mixture first takes each row outside the set to be good with the chance `benefit_of_doubt`.

    A `plain` start was not chosen by its `votes`: all the rows, for example, as in least squares.
    """

    name: str
    rows: Mask
    votes: Votes
    notes: tuple[Note, ...] = ()
    plain: bool = False
    benefit_of_doubt: float = 0.0
    noise: float = 0.0


def needed_support(settings: Settings, votes: Votes, planned: int) -> int:
    n_voters = int(np.count_nonzero(votes.voters))
    return min_support(settings, votes.point_supports, n_voters, planned if votes.stopped_early else None)


def point_wise_start(votes: Votes, needed: int) -> Start:
    """The rows with a support of at least H or, where too few have that, the best-supported ones."""
    supports, fewest = votes.point_supports, _fewest_rows(votes)
    rows = obey_forced(supports >= needed, votes)
    count = np.count_nonzero(rows)
    if count >= fewest:
        return Start(POINT_WISE_SET, rows, votes, benefit_of_doubt=0.3)
    reaching = "No row reaches" if count == 0 else f"Too few rows ({count}) reach"
    note = Note(
        "support-not-reached",
        f"{reaching} the minimum support H = {needed:,}: the highest support is {supports.max()} of "
        f"{np.count_nonzero(votes.voters)}. The fit starts from the best-supported half of the rows instead. "
        "Lower H, or raise σ.",
    )
    return Start(BEST_SUPPORTED, _best_supported(votes, len(supports) // 2), votes, (note,))


def model_wise_start(votes: Votes, rank: int = 0) -> Start:
    rows = obey_forced(votes.ranked_consensus(rank), votes)
    if np.count_nonzero(rows) >= _fewest_rows(votes):
        return Start(f"{_PLACES[rank]}largest consensus set", rows, votes)
    note = Note(
        "no-consensus",
        f"No trial has more than {votes.model_supports.max()} rows within t = {votes.threshold:.3g}, so the "
        "noise σ is too small for these data. The fit starts from the best-supported half instead.",
    )
    return Start(BEST_SUPPORTED, _best_supported(votes, len(rows) // 2), votes, (note,))


def obey_forced(rows: Mask, votes: Votes) -> Mask:
    forced = votes.trials.data.problem.forced
    return np.where(forced == 0, rows, forced == FORCED_IN) if forced.any() else rows


def _fewest_rows(votes: Votes) -> int:
    return min(votes.trials.design.subset_size, max(votes.trials.data.n_usable // 2, 2))


def _best_supported(votes: Votes, count: int) -> Mask:
    data = votes.trials.data
    # Ties fall at random, so that they do not favour one end of the data.
    merit = votes.point_supports.astype(float)
    merit[data.order] += np.random.default_rng(0).random(data.n_rows)
    merit[~data.usable] = -1
    return obey_forced(merit >= np.sort(merit)[-min(max(count, 3), data.n_usable)], votes)
