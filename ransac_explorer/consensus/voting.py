"""Running trials and counting their votes: all of them, as in the paper, or only the best."""

from collections.abc import Callable, Iterator
from numbers import Integral
from statistics import NormalDist
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ransac_explorer import theory
from ransac_explorer.consensus import trial_kernels as kernels
from ransac_explorer.consensus.trials import LARGEST_CHUNK, Trials
from ransac_explorer.consensus.votes import Votes, rank_within_windows
from ransac_explorer.core.arrays import Ints
from ransac_explorer.core.progress import Progress
from ransac_explorer.core.run import Run
from ransac_explorer.core.settings import MODEL_WISE, Settings

Value = TypeVar("Value")

VOTING_SHARE = 0.1
PRETEST_FROM_ROWS = 2048  # below this, scoring every row is as quick
_STOP_CHECK_EVERY = 64
_PILOT_ROWS = 512
_NO_SPREAD = 1e38  # marks a window with too few rows that can agree with any trial


def count_all(trials: Trials, n_trials: int, threshold: float, stop: Settings | None, run: Run) -> Votes:
    """Every trial votes. Results are folded in trial order, with the early stop of `stop` if one is given."""

    def count(start: int, end: int) -> tuple[Ints, Ints]:
        return trials.count(np.arange(start, end), trials.weights(start, end), threshold)

    chunks = trials.chunks(n_trials, _STOP_CHECK_EVERY if stop else LARGEST_CHUNK)
    sizes, votes, done = np.empty(n_trials, np.int32), np.zeros(trials.data.n_rows, np.int32), 0
    for (start, done), (chunk_sizes, chunk_votes) in zip(
        chunks, _map_chunks(run, count, chunks), strict=True
    ):
        sizes[start:done] = chunk_sizes
        if stop and stop.method == MODEL_WISE and not trials.local:
            large = (chunk_sizes > stop.stop_share * trials.width).nonzero()[0]
            if len(large):
                done = start + int(large[0]) + 1
                votes += count(start, done)[1]
                break
        votes += chunk_votes
        if done < n_trials:
            if stop and stop.method != MODEL_WISE and done % _STOP_CHECK_EVERY == 0:
                needed = min_support(stop, votes, done, n_trials)
                if supports_are_clear(votes, needed, done, stop.confidence):
                    break
            if run.progress is not None:
                run.report(Progress("Running trials", done, n_trials, sizes[:done], votes.copy()))
    return Votes(trials, threshold, sizes[:done], votes, np.ones(done, bool), done < n_trials)


def min_support(settings: Settings, supports: Ints, n_voters: int, planned: int | None = None) -> int:
    """H as a count. One that was given for `planned` trials shrinks with a run that stops early."""
    given = settings.min_support
    if isinstance(given, str):
        middle = (len(supports) - 1) // 2, len(supports) // 2
        low, high = np.partition(supports, middle)[list(middle)]
        return max(int(low + high + 1) // 2, 1)
    if isinstance(given, Integral):
        return -(-int(given) * n_voters // (planned or n_voters))
    return int(theory.support_count(given, n_voters))


def supports_are_clear(supports: Ints, needed: int, n_trials: int, confidence: float) -> bool:
    """Whether, for nine rows in ten, the Wilson interval of the support share lies on one side of H."""
    # The interval excludes a share exactly when the score test rejects it.
    share, z = min(needed / n_trials, 1.0), NormalDist().inv_cdf((1 + confidence) / 2)
    clear = abs(supports - needed) > z * np.sqrt(n_trials * share * (1 - share))
    return bool(np.count_nonzero(clear) >= 0.9 * len(supports))


def train_all(trials: Trials, n_trials: int, run: Run) -> NDArray[Any]:
    chunks, parts = trials.chunks(n_trials), []
    for (_, done), weights in zip(chunks, _map_chunks(run, trials.weights, chunks), strict=True):
        parts.append(weights)
        if done < n_trials:
            run.report(Progress("Running trials", done, n_trials))
    return np.concatenate(parts)


def first_threshold(trials: Trials, weights: NDArray[Any], run: Run) -> float:
    """A t that needs no σ: a multiple of the distance at which the best trial holds a fifth of the rows."""
    view, size = trials.view(_PILOT_ROWS), trials.design.subset_size
    # A trial passes through its own rows, and by luck through a few more.
    fitted = min(size, trials.design.model.n_weights if trials.design.model.n_weights > 1 else size)
    width = max(round(view.width * np.isfinite(view.y).mean()), 1)
    rank = min(fitted + max(round(0.2 * (width - fitted)), min(width // 3, 10), 1), width)
    spreads = np.empty(len(weights))
    for part, predicted, starts in trials.predictions(np.arange(len(weights)), weights, view):
        run.check()
        spreads[part] = kernels.spreads(predicted, view.y, starts, rank)
    best = spreads[rank_within_windows(-spreads, trials.n_windows) == 0]
    best = best[best < _NO_SPREAD] if best.min() < _NO_SPREAD else np.ones(1)
    return max(3.0 * float(np.sort(best)[len(best) // 2]), 1e-6)


def count_best(trials: Trials, weights: NDArray[Any], threshold: float, pretest: bool, run: Run) -> Votes:
    """Only the tenth of the trials with the largest consensus sets vote.

    The pre-test scores growing samples of the rows, and drops a trial once it clearly cannot be a voter.
    """
    n_trials, n_windows = len(weights), trials.n_windows
    quota = -(-round(VOTING_SHARE * n_trials) // n_windows) or 1
    sizes, alive = np.zeros(n_trials, np.int32), np.arange(n_trials)

    def count(which: Ints, width: int | None = None) -> tuple[Ints, Ints]:
        def part(start: int, end: int) -> tuple[Ints, Ints]:
            return trials.count(which[start:end], weights[which[start:end]], threshold, view)

        view = None if width is None else trials.view(width)
        parts, votes = [], 0
        for part_sizes, part_votes in _map_chunks(run, part, trials.chunks(len(which))):
            parts.append(part_sizes)
            votes += part_votes  # type: ignore[assignment]
        return np.concatenate(parts), np.asarray(votes)

    width = 256
    while pretest and width <= trials.width // 4:
        merit = np.full(n_trials, -1.0)
        merit[alive] = count(alive, width)[0]
        sizes[alive] = merit[alive] * (trials.width / width)
        last_voter = rank_within_windows(merit, n_windows) == quota - 1
        bar = np.zeros(n_windows)
        bar[last_voter.nonzero()[0] % n_windows] = merit[last_voter]
        # The square root of a count has a standard deviation of at most a half.
        alive = alive[np.sqrt(merit[alive]) >= np.sqrt(bar[alive % n_windows]) - 2.0]
        width *= 8
    sizes[alive] = count(alive)[0]
    merit = np.full(n_trials, -1.0)
    merit[alive] = sizes[alive]
    voters = rank_within_windows(merit, n_windows) < quota
    return Votes(trials, threshold, sizes, count(voters.nonzero()[0])[1], voters, False)


def _map_chunks(
    run: Run, work: Callable[[int, int], Value], chunks: list[tuple[int, int]]
) -> Iterator[Value]:
    """A lone chunk runs on this thread, since handing it over would cost more than it saves."""
    return (run if len(chunks) > 1 else run.serial()).map(lambda chunk: work(*chunk), chunks)
