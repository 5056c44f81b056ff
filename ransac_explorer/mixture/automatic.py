"""The fit with nothing to set: consensus trials give the starts, and a mixture refines and judges them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ransac_explorer import theory
from ransac_explorer.consensus.cache import Workspace
from ransac_explorer.consensus.history import History, Round
from ransac_explorer.consensus.plan import UNKNOWN_OUTLIER_FRACTION, bounds, make_plan
from ransac_explorer.consensus.polls import HEAVY_CONTAMINATION, Poll, consensus_starts, take_polls
from ransac_explorer.consensus.starts import Start, needed_support, point_wise_start
from ransac_explorer.core.equation import Equation
from ransac_explorer.core.notes import Note
from ransac_explorer.core.parameters import AUTO, chosen
from ransac_explorer.core.progress import Progress
from ransac_explorer.core.run import Run
from ransac_explorer.core.settings import MODEL_WISE, Settings
from ransac_explorer.mixture.candidate import Candidate, Step
from ransac_explorer.mixture.conclusion import conclude
from ransac_explorer.mixture.predictor import Predictor
from ransac_explorer.mixture.sample import Sample
from ransac_explorer.mixture.search import Search
from ransac_explorer.mixture.verdict import Verdict
from ransac_explorer.models.curve import Curve
from ransac_explorer.prepare.neighbours import near_neighbours

_SEARCH_ROWS = 4000  # enough to choose a model by
_DETAILED_SEARCH_ROWS = 200_000  # enough to show a curve's fine detail
_DETAIL_FROM_ROWS = 30
_SECOND_LOOK = 10.0  # nats: a candidate this close to the winner might win with better trials
_NEARLY_AS_GOOD = 2.0  # nats


def fit_automatic(workspace: Workspace, settings: Settings, run: Run) -> tuple[History, Predictor, Verdict]:
    data = workspace.data
    if settings.method == MODEL_WISE or settings.min_support == AUTO:
        search, winner, poll, _ = _search(workspace, settings, run)
        needed = poll.automatic_support
    else:
        poll, detailed = _winning_poll(workspace, replace(settings, min_support=AUTO), run)
        needed = needed_support(settings, poll.votes, poll.planned)
        search = Search(Sample(data, settings, _DETAILED_SEARCH_ROWS if detailed else _SEARCH_ROWS, run))
        starts = [point_wise_start(poll.votes, needed)]
        winner = search.run(starts)
        winner = _widened(search.run_in_detail(starts, winner) if detailed else winner)
    votes = poll.votes
    run.report(Progress("Judging every row", 1, 2, votes.model_supports, votes.point_supports))
    final, predictor, verdict = conclude(winner)

    # A shifted run trains the curve, so its rows weigh as good ones.
    flagged = float(np.count_nonzero(~verdict.inliers & data.usable)) / data.n_usable
    found = chosen(settings.outlier_fraction, min(max(final.outlier_share, flagged), 0.99))
    noise = chosen(settings.noise, predictor.likelihood.variance**0.5 * data.target_scale.scale)
    plan = make_plan(
        data,
        final.family,
        votes.trials.design,
        noise_model=predictor.likelihood.name,
        n_trials=poll.planned,
        min_support=needed,
        early_stop=poll.early_stop,
        pretest=poll.pretest,
        **bounds(data, settings, votes.trials.design, found, float(noise), votes.threshold),
    )
    notes = (*winner.start.notes, *_on_rival(search.entries))
    rounds = tuple(map(_round, final.steps))
    evidence = winner.evidence / max(winner.sample.counted.sum(), 1)
    return History(final.family, plan, winner.start, rounds, notes, evidence), predictor, verdict


def _winning_poll(workspace: Workspace, settings: Settings, run: Run) -> tuple[Poll, bool]:
    """The poll that wins when H is automatic, and whether that search looked for fine detail.

    An H that the user gives is applied to this poll, so that changing H never changes which trials vote.
    """

    def find() -> tuple[Poll, bool]:
        return _search(workspace, settings, run)[2:]

    # The user's regressor can change unseen, so it cannot be part of a key.
    return workspace.remember(settings, find) if isinstance(settings.model, str | Equation) else find()


def _search(workspace: Workspace, settings: Settings, run: Run) -> tuple[Search, Candidate, Poll, bool]:
    """The search, its winner, the poll that the winner started from, and whether it sought fine detail."""
    data = workspace.data
    search = Search(Sample(data, settings, _SEARCH_ROWS, run))

    def polled(believed: float) -> list[Poll]:
        return take_polls(
            workspace, search.field.families, settings, chosen(settings.outlier_fraction, believed), run
        )

    def starts(polls: list[Poll], n_best: int) -> list[Start]:
        everything = Start("all rows", data.usable.copy(), polls[0].votes, plain=True)
        everything.rows[search.sample.rows[search.sample.remote]] = False
        found = list(consensus_starts(polls, settings, n_best))
        if data.repeated.any():
            distinct = everything.rows & ~data.repeated
            found.append(replace(everything, name="rows with no repeated value", rows=distinct))
        return [*found, everything]

    polls = polled(UNKNOWN_OUTLIER_FRACTION)
    run.report(Progress("Comparing fits", 0, 2, polls[0].votes.model_supports, polls[0].votes.point_supports))
    winner = search.run(starts(polls, 1))
    share = max(
        entry.outlier_share for entry in search.entries if entry.evidence > winner.evidence - _SECOND_LOOK
    )
    if share > HEAVY_CONTAMINATION + 0.05 and data.n_rows >= 50:
        # The trials were counted for fewer outliers than there seem to be, so look again, harder.
        polls += (more := polled(share))
        winner = search.run(starts(more, 4))
    winner = _widened(winner)
    detailed = bool(search.field.detailed) and data.n_usable >= _DETAIL_FROM_ROWS and _misses_detail(winner)
    if detailed:
        if not search.sample.covers_all:
            search = Search(Sample(data, settings, _DETAILED_SEARCH_ROWS, run))
            winner = _carried_to(winner, search.sample)
        winner = search.run_in_detail(
            [_start_from_neighbours(search.sample, polls[-1]), *starts(polls[-1:], 0)], winner
        )
    return search, winner, next(poll for poll in polls if poll.votes is winner.start.votes), detailed


def _start_from_neighbours(sample: Sample, poll: Poll) -> Start:
    rows = np.zeros(sample.data.n_rows, bool)
    rows[sample.rows], noise = near_neighbours(sample.y)
    return Start("rows near their neighbours", rows, poll.votes, plain=True, noise=noise)


def _widened(winner: Candidate) -> Candidate:
    """The winner of a search on a sample, trained further on as many rows as its family has time for."""
    sample = winner.sample
    most = winner.family.most_rows(sample.data, winner.fit.dof)
    if sample.covers_all or most <= len(sample.y):
        return winner
    return _carried_to(winner, Sample(sample.data, sample.settings, most, sample.run))


def _carried_to(winner: Candidate, wider: Sample) -> Candidate:
    carried = winner.with_sample(wider)
    for _ in range(3):
        if abs(carried.gain) > 1e-4 * len(wider.y):
            carried.step()
    return carried


def _misses_detail(winner: Candidate) -> bool:
    """Whether residuals along the one input are correlated, as they are where the curve misses a feature."""
    sample = winner.sample
    # A noise level that swells around a missed peak hides it, and so does rejecting its rows.
    raw = ((sample.y - winner.fit.fitted) / winner.expectation.misfit.typical).clip(-6, 6)
    good, continuous = winner.weights >= 0.5, ~sample.repeated & ~sample.in_peak
    for errors, rows in (
        (winner.expectation.standardised[0], good & continuous),
        (raw, continuous),
        (np.sign(raw - np.median(raw)), continuous),
    ):
        errors = errors[rows]
        apart = np.diff(sample.warped[0, rows]) > 0  # replicates may share an error, which shows no detail
        errors = errors - errors.sum() / max(len(errors), 1)
        if (errors[1:] * errors[:-1]) @ apart > max(0.1, 3 / (len(errors) + 1) ** 0.5) * (errors @ errors):
            return True
    return False


def _round(step: Step) -> Round:
    data, rows, trained = step.sample.data, step.sample.rows, step.weights >= 0.5
    residuals, scale = (step.sample.y - step.fitted)[trained], data.target_scale.scale
    return Round(
        Curve(step.family.encoding(data), step.model, data.target_scale),
        round(len(residuals) * data.n_usable / len(rows)),
        float(residuals @ residuals / max(len(residuals), 1)) ** 0.5 * scale,
        theory.distance_threshold(step.variance**0.5, step.sample.settings.inlier_probability) * scale,
        trained,
        rows,
        step.dof,
    )


def _on_rival(entries: list[Candidate]) -> Iterator[Note]:
    """A note if another candidate is nearly as likely, but clearly disagrees on a tenth of the rows."""
    winner, *others = sorted(entries, key=lambda entry: -entry.evidence)
    for rival in others:
        disputed = np.count_nonzero(abs(rival.weights - winner.weights) > 0.9)
        if rival.evidence > winner.evidence - _NEARLY_AS_GOOD and disputed >= max(2, len(rival.weights) / 10):
            yield Note(
                "close-rival",
                f"Another fit is nearly as good ({rival.fit.model.description}, {rival.outlier_share:.0%} "
                "outliers), and it doubts other rows. The data alone do not settle which is right: choose "
                "the model, or give σ.",
            )
            return
