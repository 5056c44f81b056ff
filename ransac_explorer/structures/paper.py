"""The paper's algorithms for shapes and several structures: one run after another, each on the rows left."""

from dataclasses import replace

import numpy as np

from ransac_explorer.consensus.cache import Workspace
from ransac_explorer.consensus.history import History, Round
from ransac_explorer.consensus.paper import MAX_ROUNDS, run_paper
from ransac_explorer.consensus.plain import least_squares
from ransac_explorer.core.arrays import Floats, Mask
from ransac_explorer.core.parameters import chosen
from ransac_explorer.core.problem import FORCED_IN
from ransac_explorer.core.run import Run
from ransac_explorer.core.settings import Settings
from ransac_explorer.mixture.conclusion import by_threshold
from ransac_explorer.models.curve import Curve
from ransac_explorer.models.protocol import Family, Fit
from ransac_explorer.models.shapes.family import Shape
from ransac_explorer.prepare.data import Data
from ransac_explorer.structures.automatic import Found
from ransac_explorer.structures.extent import Extent
from ransac_explorer.structures.scene import Scene, Structure

_OUTLIERS = 0.5  # the share of rows assumed to be on no structure, unless it is given


def run_in_turn(workspace: Workspace, settings: Settings, count: int, noise: float, run: Run) -> Found:
    """Find `count` structures. The history that is returned is that of the first run."""
    data, problem = workspace.data, workspace.data.problem
    left, histories, sets = data.usable.copy(), [], []
    junk = chosen(settings.outlier_fraction, _OUTLIERS)
    for done in range(count):
        believed = 1 - (1 - junk) / (count - done)
        asked = settings if count == 1 else replace(settings, outlier_fraction=believed)
        try:
            own = Workspace(problem.take(left), type(data)) if done else workspace
            histories.append(history := run_paper(own, asked, run, lambda: noise))
        except ValueError:  # too few rows are left, or all in one place
            if not done:
                raise
            break
        gaps = abs(problem.target - history.rounds[-1].curve.predict(problem.inputs))
        sets.append(left & (gaps <= history.plan.threshold * problem.relative_errors()))
        left &= ~sets[-1]
    first, families = histories[0], [history.family for history in histories]
    lasts = (
        first.rounds[-1:]
        if count == 1
        else _refined_together(data, families, sets, first.plan.threshold, run)
    )
    found = [_structure(data, replace(first, rounds=(last,)), settings.side) for last in lasts]
    sound = [item for item in found if not item.shape or item.shape.bends]
    errors = 1.0 if problem.errors is None else problem.relative_errors()
    lead = (sound or [_structure(data, first, settings.side)])[0].predictor
    scene, verdict = Scene.of(lead, sound).labelled(
        problem.inputs, problem.target, problem.forced, errors, settings.false_discovery_rate
    )
    plan = replace(first.plan, outlier_fraction=junk)
    rounds = (*first.rounds, *lasts[:1]) if count > 1 else first.rounds
    return replace(first, plan=plan, rounds=rounds), scene, verdict


def _refined_together(
    data: Data, families: list[Family], sets: list[Mask], threshold: float, run: Run
) -> tuple[Round, ...]:
    """Refit each, give every row to the nearest within t, and repeat until no row moves."""
    scale, errors = data.target_scale.scale, data.problem.relative_errors()
    learners = [family.learner(data, slice(None), run, plain=True) for family in families]
    trained: dict[int, tuple[Fit, float]] = {}
    members = dict(enumerate(sets))
    for _ in range(MAX_ROUNDS):
        run.check()
        members = {place: rows for place, rows in members.items() if np.count_nonzero(rows) > data.n_features}
        for place, rows in members.items():
            known = errors if families[place].weighted else None
            trained[place] = least_squares(learners[place], data.y, rows, trained.get(place), known)
        if not members:
            break
        gaps = np.array([abs(data.y - trained[place][0].fitted) / errors for place in members])
        near = ((gaps.min(axis=0) * scale <= threshold) | (data.problem.forced == FORCED_IN)) & data.usable
        before = members
        members = {place: near & (gaps.argmin(axis=0) == at) for at, place in enumerate(before)}
        if all(np.array_equal(rows, before[place]) for place, rows in members.items()):
            break
    rounds = []
    for place, rows in members.items():
        fit, rmse = trained[place]
        size = int(np.count_nonzero(rows))
        if fit.model.has_parameters and size > fit.dof:
            # Standard errors rest on the noise that the fit is given, so refit with the unbiased estimate.
            noise = rmse * (size / (size - fit.dof)) ** 0.5
            fit, rmse = least_squares(learners[place], data.y, rows, (fit, noise), errors)
        curve = Curve(families[place].encoding(data), fit.model, data.target_scale)
        rounds.append(Round(curve, size, rmse * scale, threshold, rows, dof=fit.dof))
    return tuple(rounds)


def _structure(data: Data, history: History, side: int) -> Structure:
    last, predictor = history.rounds[-1], by_threshold(data, history, side)
    if not isinstance(shape := last.curve.model, Shape) or not last.trained.any():
        return Structure(predictor, n_parameters=last.dof)
    along: Floats = shape.along(data.features(data.straight, last.trained.nonzero()[0]))
    extent = Extent(along.min(axis=1), along.max(axis=1), np.ptp(along, axis=1), 0.0)
    return Structure(predictor, extent, n_parameters=last.dof)
