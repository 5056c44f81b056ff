"""Algorithms 1 and 2 of El-Melegy (2014), as published."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from numbers import Integral

import numpy as np

from ransac_explorer import theory
from ransac_explorer.consensus.cache import Workspace
from ransac_explorer.consensus.designs import design_of, is_determined, undetermined
from ransac_explorer.consensus.history import History, Plan, Round
from ransac_explorer.consensus.plain import least_squares
from ransac_explorer.consensus.plan import UNKNOWN_OUTLIER_FRACTION, bounds, make_plan
from ransac_explorer.consensus.starts import (
    Start,
    model_wise_start,
    needed_support,
    obey_forced,
    point_wise_start,
)
from ransac_explorer.consensus.voting import count_all
from ransac_explorer.core.notes import Note
from ransac_explorer.core.parameters import AUTO, chosen
from ransac_explorer.core.progress import Progress
from ransac_explorer.core.run import Run
from ransac_explorer.core.settings import MAX_AUTOMATIC_TRIALS, MODEL_WISE, Settings
from ransac_explorer.models.curve import Curve
from ransac_explorer.models.protocol import Family
from ransac_explorer.models.registry import family_of
from ransac_explorer.models.shapes.family import ShapeFamily, geometry_of
from ransac_explorer.prepare.data import MOST_KEPT_CELLS, Data

_PAPERS_MODEL = "network"
MAX_ROUNDS = 25
_FEWEST_POINT_WISE_TRIALS = 100
_SETTLED_SHARE = 0.005
_LEAST_HELD = 0.8  # share of the good rows that ε predicts; below 1, since ε is only the user's guess
_DENSER = (
    5.0  # rows within t that are so many times denser than those a little way off are surely a structure
)
_ROWS_LOOKED_AT = 4000


def run_paper(
    workspace: Workspace, settings: Settings, run: Run, estimate_noise: Callable[[], float]
) -> History:
    data = workspace.data
    if settings.shape:
        family: Family = ShapeFamily(geometry_of(settings.shape, data.n_features))
    else:
        family = family_of(chosen(settings.asked_model, _PAPERS_MODEL)).sized(data, settings)
    trial = family.trial(data, settings)
    noise = estimate_noise() if settings.noise == AUTO else float(settings.noise)
    believed = chosen(settings.outlier_fraction, UNKNOWN_OUTLIER_FRACTION)
    numbers = bounds(data, settings, design_of(trial, data, settings, 1), believed, noise)
    wanted = numbers["model_wise_trials"]
    if settings.method != MODEL_WISE:
        wanted = max(wanted, numbers["point_wise_trials"] or 0, _FEWEST_POINT_WISE_TRIALS)
    elif trial.model.local:
        wanted = max(wanted, _FEWEST_POINT_WISE_TRIALS)  # local trials are shared out among windows
    n_trials = int(chosen(settings.n_trials, min(wanted, MAX_AUTOMATIC_TRIALS)))
    design = design_of(trial, data, settings, n_trials)
    if not is_determined(design, data):
        raise undetermined(design)

    # An H given as a count of trials would lose its meaning if the run could end at any time.
    counted = settings.method != MODEL_WISE and isinstance(settings.min_support, Integral)
    early_stop = bool(chosen(settings.early_stop, settings.n_trials == AUTO and not counted))
    threshold = data.target_scale.scaled_length(numbers["threshold"])
    stop = settings if early_stop else None
    votes = workspace.remember(
        (design, n_trials, threshold, stop and replace(stop, model=AUTO)),
        lambda: count_all(workspace.trials(design), n_trials, threshold, stop, run),
    )
    needed = needed_support(settings, votes, n_trials)
    start = model_wise_start(votes) if settings.method == MODEL_WISE else point_wise_start(votes, needed)
    rounds = _refine(data, family, start, threshold, run)
    plan = make_plan(
        data,
        family,
        design,
        noise_model="constant",
        n_trials=n_trials,
        min_support=needed,
        early_stop=early_stop,
        pretest=False,
        **numbers,
    )
    doubts = (*_on_trial_count(plan, settings), *_on_bound(plan, settings))
    if doubts and not _looks_lost(data, plan, rounds[-1].curve):
        doubts = ()
    return History(family, plan, start, rounds, (*start.notes, *doubts))


def _looks_lost(data: Data, plan: Plan, curve: Curve) -> bool:
    """Whether far fewer rows lie near the curve than ε predicts, and hardly more densely than around it.

    Otherwise too few trials are not worth a note, since refinement mends most starts.
    """
    rows = data.sample(_ROWS_LOOKED_AT)
    gaps = abs(data.y[rows] - curve.scaled(data.problem.inputs[rows])) / data.problem.relative_errors(rows)
    reach = data.target_scale.scaled_length(plan.threshold)
    within = {times: float(np.mean(gaps <= times * reach)) for times in (1, 2, 3, 6)}
    around = (within[6] - within[3]) / 3
    # Twice t, since a σ that is too small leaves good rows beyond t.
    return within[2] < _LEAST_HELD * (1 - plan.outlier_fraction) and within[1] <= _DENSER * around


def _on_trial_count(plan: Plan, settings: Settings) -> Iterator[Note]:
    if plan.n_trials < plan.model_wise_trials:
        reached = 1 - theory.model_wise_breakdown(plan.outlier_fraction, plan.subset_size, plan.n_trials)
        needed = f"{plan.model_wise_trials:,}" if plan.model_wise_trials < 1e9 else "over a billion"
        yield Note(
            "too-few-trials",
            f"The fit holds fewer rows than ε = {plan.outlier_fraction:.0%} leads one to expect. Too few "
            f"trials may be why: {plan.n_trials:,} give a clean subset of {plan.subset_size} rows with "
            f"probability {math.floor(reached * 1000) / 1000:.1%}, and {settings.confidence:.1%} takes "
            f"{needed}.",
        )


def _on_bound(plan: Plan, settings: Settings) -> Iterator[Note]:
    if settings.method != MODEL_WISE and plan.point_wise_trials is None and settings.n_trials == AUTO:
        yield Note(
            "no-trial-bound",
            f"No N′ exists for the outlier share ε = {plan.outlier_fraction:.0%}: a row can expect a support "
            f"share of β = {plan.inlier_support_share:.3f}, and H/N′ asks for {settings.support_share:.3g}. "
            f"The run planned {plan.n_trials:,} trials instead. Lower ε or H/N′, or set N′.",
        )


def _refine(data: Data, family: Family, start: Start, threshold: float, run: Run) -> tuple[Round, ...]:
    """Train on the set, take the rows within t as the new set, and repeat until its size settles."""
    used = slice(None) if data.compact else data.sample(MOST_KEPT_CELLS // data.n_features)
    learner, y = family.learner(data, used, run, plain=True), data.y[used]
    scale, rows, trained = data.target_scale.scale, start.rows, None
    errors = data.problem.relative_errors()
    known = errors[used] if family.weighted else None
    rounds: list[Round] = []
    seen: set[int] = set()
    size = int(np.count_nonzero(rows))
    while True:
        run.check()
        members = rows[used] if rows[used].any() else np.ones(len(y), bool)
        trained = fit, rmse = least_squares(learner, y, members, trained, known)
        if fit.model.has_parameters:  # their standard errors rest on the noise that it was given
            trained = fit, rmse = least_squares(
                learner, y, members, (fit, rmse * _bias_factor(size, fit.dof)), known
            )
        curve = Curve(family.encoding(data), fit.model, data.target_scale)
        rounds.append(Round(curve, size, rmse * scale, threshold * scale, rows, dof=fit.dof))
        if data.n_rows > 20_000:
            run.report(Progress("Refining", len(rounds), MAX_ROUNDS))
        seen.add(hash(rows.tobytes()))
        fitted = fit.fitted if data.compact else curve.scaled(data.problem.inputs)
        rows = obey_forced(abs(data.y - fitted) <= threshold * errors, start.votes)
        before, size = size, int(np.count_nonzero(rows))
        settled = len(rounds) > 1 and abs(size - before) <= _SETTLED_SHARE * before
        if settled or size < 2 or len(rounds) == MAX_ROUNDS or hash(rows.tobytes()) in seen:
            return tuple(rounds)


def _bias_factor(size: int, dof: float) -> float:
    """From the RMSE of `size` fitted rows to an unbiased estimate of σ."""
    return (size / max(size - dof, 1)) ** 0.5
