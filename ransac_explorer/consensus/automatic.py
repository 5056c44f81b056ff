"""The fit with nothing to set: consensus trials give the starts, and a mixture refines and judges them."""

from dataclasses import replace

import numpy as np

from ransac_explorer import theory
from ransac_explorer.consensus import notes
from ransac_explorer.consensus.cache import Workspace
from ransac_explorer.consensus.conclusion import conclude
from ransac_explorer.consensus.data import Data
from ransac_explorer.consensus.forms import BUILT_IN, Form, asked_family, chosen, is_determined, undetermined
from ransac_explorer.consensus.mixture import Sample
from ransac_explorer.consensus.plan import UNKNOWN_OUTLIER_FRACTION, bounds, make_plan
from ransac_explorer.consensus.result import Progress, Result
from ransac_explorer.consensus.search import Search
from ransac_explorer.consensus.settings import MAX_AUTOMATIC_TRIALS, MODEL_WISE, Settings
from ransac_explorer.consensus.starts import Start, model_wise_start, needed_support, point_wise_start
from ransac_explorer.consensus.trials import Design
from ransac_explorer.consensus.votes import Votes
from ransac_explorer.consensus.voting import (
    PRETEST_FROM_ROWS,
    count_all,
    count_best,
    first_threshold,
    train_all,
)
from ransac_explorer.core.parameters import AUTO
from ransac_explorer.core.run import Run

_SEARCH_ROWS = 5000


def fit_automatic(workspace: Workspace, settings: Settings, run: Run) -> Result:
    data = workspace.data
    runs = _trial_runs(data, settings)
    polls = [_poll(workspace, settings, design, n_trials, run) for design, n_trials in runs]
    run.report(Progress("Comparing fits", 0, 2, polls[0].model_supports, polls[0].point_supports))
    sample, families = Sample(data, settings, _SEARCH_ROWS, run), _families(data, settings)
    search = Search(sample, _starts(settings, polls), families)
    winner = search.run()
    votes = winner.start.votes
    planned = runs[polls.index(votes)][1]
    needed = needed_support(settings, votes, planned)
    if settings.method != MODEL_WISE and settings.min_support != AUTO:
        # H counts the votes of the trials that won with no H, so that moving it never swaps the trials.
        search = Search(sample, [point_wise_start(votes, needed)], families)
        winner = search.run()
    run.report(Progress("Judging every row", 1, 2, votes.model_supports, votes.point_supports))
    final, predictor, verdict = conclude(winner)

    design, scale = votes.trials.design, data.target_scale.scale
    believed = chosen(settings.outlier_fraction, min(final.outlier_share, 0.99))
    noise = chosen(settings.noise, final.noise.variance**0.5 * scale)
    plan = make_plan(
        data,
        final.form,
        design,
        n_trials=planned,
        min_support=needed,
        early_stop=settings.early_stop != AUTO and bool(settings.early_stop),
        pretest=_pretests(settings, votes.trials.width),
        **bounds(data, settings, design, believed, float(noise)),
    )
    remarks = (
        winner.start.note,
        *notes.on_rejections(data, verdict),
        *notes.on_correlation(data, verdict),
        *notes.on_trial_count(settings, plan),
    )
    start = winner.start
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
        tuple(filter(None, remarks)),
        0,
    )


def _families(data: Data, settings: Settings) -> set[str]:
    """The families that may win: the one asked for, or all that s rows determine."""
    asked = asked_family(settings)
    if asked != AUTO:
        return {Form(asked).name}
    size = chosen(settings.subset_size, np.inf)
    fewest = {
        "linear": 0,
        "polynomial": data.n_features + 2,
        "spline": data.n_features + 2,
        "network": data.n_features + 3,
    }
    return {
        name
        for name, rows in fewest.items()
        if size >= rows and (name == "linear" or data.n_levels.max() > 1)
    }


def _trial_runs(data: Data, settings: Settings) -> list[tuple[Design, int]]:
    """Each kind of trial that can start the families in play, and how many to run."""
    families, asked = _families(data, settings), asked_family(settings)
    forms = [Form("linear")]
    if (
        asked == "network"
        or settings.trial_hidden_units != AUTO
        or (data.one_dimensional and families & {"network", "spline"})
    ):
        forms.insert(0, Form("network"))
    if asked == "polynomial":
        forms.insert(0, Form("polynomial", chosen(settings.degree, 3 if data.one_dimensional else 2)))
    if asked != AUTO and asked not in BUILT_IN:
        forms.insert(0, Form(asked, 0, settings.random_state))
    if data.one_dimensional and families != {"linear"}:
        forms.append(Form("spline"))
    runs = []
    for form in forms:
        n_trials = int(chosen(settings.n_trials, _enough_trials(data, settings, form)))
        runs.append((form.design(data, settings, n_trials), n_trials))
    if not any(is_determined(design, data) for design, _ in runs):
        raise undetermined(runs[0][0])
    return [(design, n_trials) for design, n_trials in runs if is_determined(design, data)]


def _enough_trials(data: Data, settings: Settings, form: Form) -> int:
    """Eq. 2, with enough more that a tenth make a fair vote, and no more than are quick."""
    if form.model not in BUILT_IN:
        return 60
    design = form.design(data, settings, MAX_AUTOMATIC_TRIALS)
    believed = chosen(settings.outlier_fraction, UNKNOWN_OUTLIER_FRACTION)
    wanted = theory.model_wise_trials(believed, design.subset_size, settings.confidence)
    if design.window_rows:
        return min(
            (2 * data.n_rows // design.window_rows + 2) * max(min(wanted, 100), 20), MAX_AUTOMATIC_TRIALS
        )
    affordable = min(
        2e8 // design.model.n_weights**3, 2000 if settings.outlier_fraction == AUTO else MAX_AUTOMATIC_TRIALS
    )
    return int(max(min(max(wanted, 200), affordable), 16))


def _pretests(settings: Settings, n_rows: int) -> bool:
    return bool(chosen(settings.pretest, n_rows >= PRETEST_FROM_ROWS))


def _poll(workspace: Workspace, settings: Settings, design: Design, n_trials: int, run: Run) -> Votes:
    trials = workspace.trials(design)
    stop = replace(settings, model=AUTO) if settings.early_stop != AUTO and settings.early_stop else None
    pretest = _pretests(settings, trials.width)

    def count() -> Votes:
        weights = train_all(trials, n_trials, run)
        if settings.noise == AUTO:
            threshold = first_threshold(trials, weights, run)
        else:
            given = theory.distance_threshold(settings.noise, settings.inlier_probability)
            threshold = min(given / trials.data.target_scale.scale, 1e31)
        if stop:
            weights = weights[: count_all(trials, n_trials, threshold, stop, run).n_trials]
        return replace(
            count_best(trials, weights, threshold, pretest, run), stopped_early=len(weights) < n_trials
        )

    return workspace.remember(
        (design, n_trials, settings.noise, settings.inlier_probability, pretest, stop), count
    )


def _starts(settings: Settings, polls: list[Votes]) -> list[Start]:
    starts = []
    for votes in polls:
        if settings.method == MODEL_WISE:
            starts += [model_wise_start(votes, rank) for rank in range(min(2, votes.n_trials))]
        else:
            median = needed_support(replace(settings, min_support=AUTO), votes, votes.n_trials)
            starts += [point_wise_start(votes, median), model_wise_start(votes)]
    return [*starts, Start("all rows", polls[0].trials.data.usable, polls[0])]
