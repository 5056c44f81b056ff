"""Algorithms 1 and 2 of El-Melegy (2014), as published."""

from collections.abc import Callable
from dataclasses import replace
from numbers import Integral

import numpy as np

from ransac_explorer.consensus.cache import Workspace
from ransac_explorer.consensus.forms import Form, asked_family, chosen, is_determined, undetermined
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
from ransac_explorer.core.parameters import AUTO
from ransac_explorer.core.progress import Progress
from ransac_explorer.core.run import Run
from ransac_explorer.core.settings import MAX_AUTOMATIC_TRIALS, MODEL_WISE, Settings
from ransac_explorer.mixture import notes
from ransac_explorer.mixture.noise import Noise
from ransac_explorer.mixture.predictor import Curve, Predictor
from ransac_explorer.models.polynomial import Polynomial
from ransac_explorer.prepare.data import Data
from ransac_explorer.result import Result, Round

MAX_ROUNDS = 25
_FEWEST_POINT_WISE_TRIALS = 100
_SETTLED_SHARE = 0.005


def fit_paper(
    workspace: Workspace, settings: Settings, run: Run, estimate_noise: Callable[[], float]
) -> Result:
    data = workspace.data
    form = _form(data, settings)
    noise = estimate_noise() if settings.noise == AUTO else float(settings.noise)
    believed = chosen(settings.outlier_fraction, UNKNOWN_OUTLIER_FRACTION)
    numbers = bounds(data, settings, form.design(data, settings, 1), believed, noise)
    wanted = numbers["model_wise_trials"]
    if settings.method != MODEL_WISE:
        wanted = max(wanted, numbers["point_wise_trials"] or 0, _FEWEST_POINT_WISE_TRIALS)
    elif form.model == "spline":
        wanted = max(wanted, _FEWEST_POINT_WISE_TRIALS)  # local trials are shared out among windows
    n_trials = int(chosen(settings.n_trials, min(wanted, MAX_AUTOMATIC_TRIALS)))
    design = form.design(data, settings, n_trials)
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
    rounds = _refine(data, form, start, threshold, run)
    fitted = rounds[-1].curve.model.predict(data.features(form.encoding(data)))

    plan = make_plan(
        data,
        form,
        design,
        n_trials=n_trials,
        min_support=needed,
        early_stop=early_stop,
        pretest=False,
        **numbers,
    )
    problem, scatter = data.problem, Noise(data.target_scale.scaled_length(noise) ** 2, 1e12)
    predictor = Predictor(
        problem.variables, problem.target_variable, rounds[-1].curve, data.domain, scatter, plan.threshold
    )
    verdict = predictor.verdict(
        problem.target,
        fitted,
        None,
        data.features(data.warped),
        data.distance,
        data.far_input,
        problem.forced,
    )
    remarks = (*start.notes, *notes.on_paper_run(settings, plan, verdict))
    return Result(problem, settings, plan, votes, start.rows, start.name, rounds, predictor, verdict, remarks)


def _form(data: Data, settings: Settings) -> Form:
    model = chosen(asked_family(settings), "network")
    if model == "network":
        # About three rows a weight, should half of them be outliers.
        affordable = int(np.clip(data.n_usable // (6 * (data.n_features + 2)), 1, 10))
        return Form(model, chosen(settings.hidden_units, affordable), settings.random_state)
    degree = chosen(settings.degree, 3 if data.n_features == 1 else 2)
    return Form(model, degree if model == "polynomial" else 0, settings.random_state)


def _refine(data: Data, form: Form, start: Start, threshold: float, run: Run) -> tuple[Round, ...]:
    """Train on the set, take the rows within t as the new set, and repeat until its size settles."""
    family, encoding = form.family(data, slice(None), run, plain=True), form.encoding(data)
    scale, rows, trained = data.target_scale.scale, start.rows, None
    rounds: list[Round] = []
    seen: set[int] = set()
    size = int(np.count_nonzero(rows))
    while True:
        run.check()
        trained = fit, rmse = least_squares(family, data.y, rows, trained)
        if isinstance(fit.model, Polynomial):  # its standard errors rest on the noise that it was given
            trained = fit, rmse = least_squares(family, data.y, rows, (fit, rmse * _freedom(size, fit.dof)))
        curve = Curve(encoding, fit.model, data.target_scale)
        rounds.append(Round(curve, size, rmse * scale, threshold * scale, rows))
        if data.n_rows > 20_000:
            run.report(Progress("Refining", len(rounds), MAX_ROUNDS))
        seen.add(hash(rows.tobytes()))
        rows = obey_forced(abs(data.y - fit.fitted) <= threshold, start.votes)
        before, size = size, int(np.count_nonzero(rows))
        settled = len(rounds) > 1 and abs(size - before) <= _SETTLED_SHARE * before
        if settled or size < 2 or len(rounds) == MAX_ROUNDS or hash(rows.tobytes()) in seen:
            return tuple(rounds)


def _freedom(size: int, dof: float) -> float:
    return (size / max(size - dof, 1)) ** 0.5
