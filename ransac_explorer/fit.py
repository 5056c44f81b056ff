"""The entry point of a fit, which the window, the command line and the estimators all call."""

import time
from dataclasses import dataclass, replace
from typing import Any
from weakref import WeakKeyDictionary

from ransac_explorer.consensus.cache import TrialCache, Workspace
from ransac_explorer.consensus.history import History
from ransac_explorer.consensus.paper import run_paper
from ransac_explorer.core.blas import one_blas_thread
from ransac_explorer.core.parameters import AUTO, chosen
from ransac_explorer.core.problem import Problem
from ransac_explorer.core.run import Run
from ransac_explorer.core.settings import CURVE_ONLY, Settings
from ransac_explorer.incomplete import fit_incomplete
from ransac_explorer.mixture import notes
from ransac_explorer.mixture.automatic import fit_automatic
from ransac_explorer.mixture.conclusion import judged_by_threshold
from ransac_explorer.mixture.predictor import Predictor
from ransac_explorer.mixture.results import undetermined
from ransac_explorer.mixture.verdict import Verdict
from ransac_explorer.models.curve import Curve
from ransac_explorer.prepare.angles import Wrap, unwrapped
from ransac_explorer.prepare.cloud import Cloud
from ransac_explorer.prepare.data import Data
from ransac_explorer.prepare.screening import Screening, screened
from ransac_explorer.result import Result
from ransac_explorer.structures.automatic import find_curves, find_shapes
from ransac_explorer.structures.notes import on_structures
from ransac_explorer.structures.paper import run_in_turn
from ransac_explorer.structures.scene import Scene, structures_of

__all__ = ["TrialCache", "fit"]


@dataclass(frozen=True, eq=False)
class _Prepared:
    """The screening of a problem's inputs and the unwrapping of its angles, kept so that a refit is quick.

    `settings` are the values that this work depended on. `problem` is None if it left the problem unchanged.
    """

    settings: Any
    problem: Problem | None
    wrap: Wrap | None
    screening: Screening


# An entry lives as long as its problem. If it referred to that problem, neither would ever be freed.
_PREPARED: WeakKeyDictionary[Problem, _Prepared] = WeakKeyDictionary()


def fit(
    problem: Problem, settings: Settings, run: Run | None = None, cache: TrialCache | None = None
) -> Result:
    """Fit `problem`. The result depends on neither the run's workers nor what the cache holds.

    Raises `ValueError` for data or settings that cannot be fitted, and `Stopped` if the run is stopped.
    """
    started, run = time.perf_counter(), run or Run()
    with one_blas_thread():
        if settings.shape:
            unused = {name: getattr(Settings, name) for name in CURVE_ONLY}
            found = _fit_rows(problem.as_points, replace(settings, **unused), run, cache)
            return replace(found, settings=settings, seconds=time.perf_counter() - started)
        prepared = _prepared(problem, settings)
        ready, screening = prepared.problem or problem, prepared.screening
        if screening.relations is None or problem.missing is None:
            result = _fit_rows(ready, settings, run, cache)
        else:
            result = fit_incomplete(
                ready,
                problem.missing,
                screening.relations,
                lambda rows: _fit_rows(rows, settings, run, cache),
            )
    if screening.relations is not None:
        verdict = replace(result.verdict, forced=problem.forced).with_cells(screening.cells)
        problem = replace(problem, inputs=screening.inputs)
        predictor = replace(result.predictor, relations=screening.relations)
        remarks = (*result.notes, *notes.on_inputs(problem, verdict))
        result = replace(result, predictor=predictor, verdict=verdict, notes=remarks)
    result = _wrapped(result, prepared.wrap) if prepared.wrap else result
    return replace(result, problem=problem, seconds=time.perf_counter() - started)


def _prepared(problem: Problem, settings: Settings) -> _Prepared:
    # The paper's rule, a one-sided verdict and ε = 0 each say exactly which rows may be set aside.
    may_flag_cells = not (settings.paper_mode or settings.side or settings.outlier_fraction == 0)
    turn = settings.wrap if settings.n_structures == 1 else None
    known = _PREPARED.get(problem)
    if known is None or known.settings != (turn, may_flag_cells):
        screening = screened(problem, may_flag_cells)
        ready, wrap = unwrapped(screening.applied_to(problem), turn)
        known = _Prepared((turn, may_flag_cells), None if ready is problem else ready, wrap, screening)
        _PREPARED[problem] = known
    return known


def _fit_rows(problem: Problem, asked: Settings, run: Run, cache: TrialCache | None) -> Result:
    settings = asked.for_typical_error(problem.typical_error)
    kind = Cloud if asked.shape else Data
    workspace = cache.workspace(problem, kind) if cache else Workspace(problem, kind)
    method = _by_paper if settings.paper_mode else _by_mixture
    history, predictor, verdict = method(workspace, settings, run)
    remarks = (*history.notes, *on_structures(workspace, history, predictor, verdict, settings, run))
    if not isinstance(predictor, Scene):
        remarks += (
            *(undetermined(predictor) if settings.model != AUTO else ()),
            *notes.on_verdict(workspace.data, history.plan, predictor, verdict, settings),
        )
    start, plan = history.start, history.plan
    if problem.errors is not None:
        plan = replace(plan, noise=chosen(asked.noise, plan.noise / problem.typical_error))
    return Result(
        problem, asked, history.family, plan, start.votes, start.rows, start.name, history.rounds,
        predictor, verdict, remarks, from_trials=not start.plain,
    )  # fmt: skip


def _wrapped(result: Result, wrap: Wrap) -> Result:
    def wrapped(curve: Curve) -> Curve:
        return replace(curve, target=replace(curve.target, wrap=wrap))

    return replace(
        result,
        rounds=tuple(replace(item, curve=wrapped(item.curve)) for item in result.rounds),
        predictor=replace(result.predictor, curve=wrapped(result.predictor.curve)),
        verdict=replace(result.verdict, fitted=wrap.within(result.verdict.fitted)),
    )


def _by_mixture(workspace: Workspace, settings: Settings, run: Run) -> tuple[History, Predictor, Verdict]:
    if settings.shape:
        return find_shapes(workspace, settings, run)
    single = fit_automatic(workspace, settings, run)
    if settings.n_structures == 1:
        return single
    return find_curves(workspace, settings, run, single[0]) or single


def _by_paper(workspace: Workspace, settings: Settings, run: Run) -> tuple[History, Predictor, Verdict]:
    """The paper has no estimate of σ or of the number of structures, so it borrows the automatic fit's."""

    def automatic() -> tuple[float, int]:
        own = Settings(
            shape=settings.shape, n_structures=settings.n_structures, random_state=settings.random_state
        )

        def find() -> tuple[float, int]:
            history, predictor, _ = _by_mixture(workspace, own, run)
            return history.plan.noise, len(structures_of(predictor))

        return workspace.remember(("noise", own), find)

    count = automatic()[1] if settings.n_structures == AUTO else settings.n_structures
    if settings.shape or count > 1:
        if not count or (settings.noise == AUTO and not automatic()[1]):
            return find_shapes(workspace, replace(settings, refinement="mixture"), run)
        return run_in_turn(
            workspace, settings, count, automatic()[0] if settings.noise == AUTO else settings.noise, run
        )
    history = run_paper(workspace, settings, run, lambda: automatic()[0])
    return history, *judged_by_threshold(workspace.data, history, settings.side)
