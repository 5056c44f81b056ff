"""The one way in: every face asks for its fit here."""

import time
from dataclasses import dataclass, replace
from typing import Any
from weakref import WeakKeyDictionary

from ransac_explorer.consensus.cache import TrialCache, Workspace
from ransac_explorer.consensus.paper import run_paper
from ransac_explorer.core.blas import one_blas_thread
from ransac_explorer.core.parameters import AUTO, chosen
from ransac_explorer.core.problem import Problem
from ransac_explorer.core.run import Run
from ransac_explorer.core.settings import Settings
from ransac_explorer.incomplete import fit_incomplete
from ransac_explorer.mixture import notes
from ransac_explorer.mixture.automatic import fit_automatic
from ransac_explorer.mixture.conclusion import judged_by_threshold
from ransac_explorer.mixture.results import undetermined
from ransac_explorer.models.curve import Curve
from ransac_explorer.prepare.angles import Wrap, unwrapped
from ransac_explorer.prepare.screening import Screening, screened
from ransac_explorer.result import Result

__all__ = ["TrialCache", "fit"]


@dataclass(frozen=True, eq=False)
class _Prepared:
    """What a slider's refit must not wait for again. `problem` is None if the engine takes it as it is."""

    settings: Any
    problem: Problem | None
    wrap: Wrap | None
    screening: Screening


# An entry goes with its problem, so it must not refer to that problem itself.
_PREPARED: WeakKeyDictionary[Problem, _Prepared] = WeakKeyDictionary()


def fit(
    problem: Problem, settings: Settings, run: Run | None = None, cache: TrialCache | None = None
) -> Result:
    """Fit `problem`. The result depends on neither the run's workers nor what the cache holds.

    Raises `ValueError` for data or settings that cannot be fitted, and `Stopped` if the run is stopped.
    """
    started, run = time.perf_counter(), run or Run()
    with one_blas_thread():
        prepared = _prepared(problem, settings)
        laid_out, screening = prepared.problem or problem, prepared.screening
        if screening.relations is None or problem.missing is None:
            result = _fit_curve(laid_out, settings, run, cache)
        else:
            result = fit_incomplete(
                laid_out,
                problem.missing,
                screening.relations,
                lambda rows: _fit_curve(rows, settings, run, cache),
            )
    if screening.relations is not None:
        verdict = replace(result.verdict, forced=problem.forced).with_cells(screening.cells)
        problem, predictor = (
            replace(problem, inputs=screening.inputs),
            replace(result.predictor, relations=screening.relations),
        )
        remarks = (*result.notes, *notes.on_inputs(problem, verdict))
        result = replace(result, predictor=predictor, verdict=verdict, notes=remarks)
    result = _wrapped(result, prepared.wrap) if prepared.wrap else result
    return replace(result, problem=problem, seconds=time.perf_counter() - started)


def _prepared(problem: Problem, settings: Settings) -> _Prepared:
    # The paper's rule, a one-sided verdict and ε = 0 each say exactly which rows may be set aside.
    blames = not (settings.paper_mode or settings.side or settings.outlier_fraction == 0)
    known = _PREPARED.get(problem)
    if known is None or known.settings != (settings.wrap, blames):
        screening = screened(problem, blames)
        laid_out, wrap = unwrapped(screening.applied_to(problem), settings.wrap)
        known = _Prepared((settings.wrap, blames), None if laid_out is problem else laid_out, wrap, screening)
        _PREPARED[problem] = known
    return known


def _fit_curve(problem: Problem, asked: Settings, run: Run, cache: TrialCache | None) -> Result:
    settings = _for_typical_row(asked, problem)
    workspace = cache.workspace(problem) if cache else Workspace(problem)
    if settings.subset_size != AUTO and settings.subset_size > workspace.data.n_usable:
        raise ValueError(
            f"subset_size = {settings.subset_size} is larger than the data, "
            f"which have {workspace.data.n_usable} rows."
        )
    if settings.paper_mode:
        history = run_paper(workspace, settings, run, lambda: _noise(workspace, settings.random_state, run))
        predictor, verdict = judged_by_threshold(workspace.data, history, settings.side)
    else:
        history, predictor, verdict = fit_automatic(workspace, settings, run)
    remarks = (
        *history.notes,
        *(undetermined(predictor) if settings.model != AUTO else ()),
        *notes.on_verdict(workspace.data, history.plan, predictor, verdict, settings),
    )
    start, plan = history.start, history.plan
    if problem.errors is not None:
        plan = replace(plan, noise=chosen(asked.noise, plan.noise / problem.typical_error))
    return Result(
        problem, asked, history.family, plan, start.votes, start.rows, start.name, history.rounds,
        predictor, verdict, remarks,
    )  # fmt: skip


def _for_typical_row(settings: Settings, problem: Problem) -> Settings:
    """With known errors, σ is the factor on them. The engine takes the σ of a row of typical error."""
    if problem.errors is None or settings.noise == AUTO:
        return settings
    return replace(settings, noise=settings.noise * problem.typical_error)


def _wrapped(result: Result, wrap: Wrap) -> Result:
    def wrapped(curve: Curve) -> Curve:
        return replace(curve, target=replace(curve.target, wrap=wrap))

    return replace(
        result,
        rounds=tuple(replace(item, curve=wrapped(item.curve)) for item in result.rounds),
        predictor=replace(result.predictor, curve=wrapped(result.predictor.curve)),
        verdict=replace(result.verdict, fitted=wrap.within(result.verdict.fitted)),
    )


def _noise(workspace: Workspace, seed: int, run: Run) -> float:
    """The paper has no estimate of σ, so it borrows that of the automatic fit."""
    settings = Settings(random_state=seed)
    return workspace.remember(("noise", seed), lambda: fit_automatic(workspace, settings, run)[0].plan.noise)
