"""The fit with nothing to set: consensus trials give the starts, and a mixture refines and judges them."""

from collections.abc import Iterator
from dataclasses import replace

from ransac_explorer.consensus.cache import Workspace
from ransac_explorer.consensus.forms import chosen
from ransac_explorer.consensus.plan import UNKNOWN_OUTLIER_FRACTION, bounds, make_plan
from ransac_explorer.consensus.starts import Start, needed_support, point_wise_start
from ransac_explorer.core.notes import Note
from ransac_explorer.core.parameters import AUTO
from ransac_explorer.core.progress import Progress
from ransac_explorer.core.run import Run
from ransac_explorer.core.settings import MODEL_WISE, Settings
from ransac_explorer.mixture import notes
from ransac_explorer.mixture.conclusion import carried_to, conclude, misses_detail, widened
from ransac_explorer.mixture.polls import Poll, starting_sets, take_polls
from ransac_explorer.mixture.refinement import Refinement
from ransac_explorer.mixture.rivals import close_rival, without_detours
from ransac_explorer.mixture.sample import Sample
from ransac_explorer.mixture.search import Search, best_of
from ransac_explorer.result import Result

_SEARCH_ROWS, _DETAILED_SEARCH_ROWS = 4000, 200_000
_FINE_FROM_ROWS = 200
_HEAVY_CONTAMINATION = 0.65


def fit_automatic(workspace: Workspace, settings: Settings, run: Run) -> Result:
    data = workspace.data
    entries: list[Refinement] = []
    if settings.method == MODEL_WISE or settings.min_support == AUTO:
        winner, poll, _ = _contest(workspace, settings, entries, run)
        needed = poll.automatic_support
    else:
        poll, fine = _winning_poll(workspace, replace(settings, min_support=AUTO), run)
        needed = needed_support(settings, poll.votes, poll.planned)
        sample = Sample(data, settings, _DETAILED_SEARCH_ROWS if fine else _SEARCH_ROWS, run)
        winner = widened(Search(sample, [point_wise_start(poll.votes, needed)], entries, fine).run())
    votes = poll.votes
    run.report(Progress("Judging every row", 1, 2, votes.model_supports, votes.point_supports))
    final, predictor, verdict = conclude(winner)

    design, start = votes.trials.design, winner.start
    found = chosen(settings.outlier_fraction, min(max(final.outlier_share, 0.0), 0.99))
    noise = chosen(settings.noise, final.noise.variance**0.5 * data.target_scale.scale)
    plan = make_plan(
        data,
        final.form,
        design,
        n_trials=poll.planned,
        min_support=needed,
        early_stop=poll.early_stop,
        pretest=poll.pretest,
        **bounds(data, settings, design, found, float(noise)),
    )
    remarks = (
        *start.notes,
        *notes.on_noise(plan, verdict),
        *notes.on_rejections(data, verdict),
        *notes.on_correlation(data, verdict),
        *_on_rival(winner, entries),
        *notes.on_trial_count(settings, plan),
    )
    return Result(
        data.problem,
        settings,
        plan,
        votes,
        start.rows,
        start.name,
        final.rounds(),
        predictor,
        verdict,
        remarks,
    )


def _winning_poll(workspace: Workspace, settings: Settings, run: Run) -> tuple[Poll, bool]:
    """A given H counts the votes of the trials that win with no H, so that moving it never swaps them."""

    def find() -> tuple[Poll, bool]:
        return _contest(workspace, settings, [], run)[1:]

    # The user's regressor can change unseen, so it cannot be part of a key.
    return workspace.remember(settings, find) if isinstance(settings.model, str) else find()


def _contest(
    workspace: Workspace, settings: Settings, entries: list[Refinement], run: Run
) -> tuple[Refinement, Poll, bool]:
    """The winner, the poll that it started from, and whether the search had to be a fine one."""
    data = workspace.data
    sample = Sample(data, settings, _SEARCH_ROWS, run)

    def search(starts: list[Start], fine: bool = False) -> Refinement:
        return Search(sample, starts, entries, fine).run()

    polls = take_polls(workspace, settings, chosen(settings.outlier_fraction, UNKNOWN_OUTLIER_FRACTION), run)
    run.report(Progress("Comparing fits", 0, 2, polls[0].votes.model_supports, polls[0].votes.point_supports))
    winner = search(starting_sets(sample, polls, n_best=1))
    if winner.outlier_share > _HEAVY_CONTAMINATION and data.n_rows >= 50:
        # The trials were counted for fewer outliers than there seem to be, so look again, harder.
        more = take_polls(workspace, settings, chosen(settings.outlier_fraction, winner.outlier_share), run)
        polls, winner = polls + more, best_of([search(starting_sets(sample, more, n_best=4)), winner])
    plainest = without_detours(winner, entries)
    # A curve that was preferred for its plainness must not lose again to a suppler one.
    may_be_finer, winner = plainest is winner and len(sample.y) >= _FINE_FROM_ROWS, widened(plainest)
    if fine := may_be_finer and misses_detail(winner):
        if not sample.covers_all:
            sample = Sample(data, settings, _DETAILED_SEARCH_ROWS, run)
            winner = carried_to(winner, sample)
        winner = best_of([winner, search(starting_sets(sample, polls[-1:], n_best=0), fine)])
    return winner, next(poll for poll in polls if poll.votes is winner.start.votes), fine


def _on_rival(winner: Refinement, entries: list[Refinement]) -> Iterator[Note]:
    if rival := close_rival(winner, entries):
        yield Note(
            "close-rival",
            f"Another fit is nearly as good ({rival.fit.model.description}, {rival.outlier_share:.0%} "
            "outliers), and it doubts other rows. The data alone do not settle which is right: choose the "
            "model, or give σ.",
        )
