"""The one way in: every face asks for its fit here."""

import time
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

from ransac_explorer.consensus.cache import TrialCache, Workspace
from ransac_explorer.consensus.paper import run_paper
from ransac_explorer.core.blas import one_blas_thread
from ransac_explorer.core.parameters import AUTO, chosen
from ransac_explorer.core.problem import Problem
from ransac_explorer.core.run import Run
from ransac_explorer.core.settings import Settings
from ransac_explorer.mixture import notes
from ransac_explorer.mixture.automatic import fit_automatic
from ransac_explorer.mixture.conclusion import judged_by_threshold
from ransac_explorer.mixture.results import undetermined
from ransac_explorer.models.curve import Curve
from ransac_explorer.prepare.angles import Wrap, unwrapped
from ransac_explorer.result import Result

__all__ = ["TrialCache", "fit"]

# An entry goes with its problem, so it must not refer to that problem itself.
_unwrappings: WeakKeyDictionary[Problem, tuple[Any, Problem | None, Wrap | None]] = WeakKeyDictionary()


def fit(
    problem: Problem, settings: Settings, run: Run | None = None, cache: TrialCache | None = None
) -> Result:
    """Fit `problem`. The result depends on neither the run's workers nor what the cache holds.

    Raises `ValueError` for data or settings that cannot be fitted, and `Stopped` if the run is stopped.
    """
    started, run = time.perf_counter(), run or Run()
    with one_blas_thread():
        asked, settings = settings, _for_typical_row(settings, problem)
        laid_out, wrap = _unwrapped(problem, settings.wrap)
        workspace = cache.workspace(laid_out) if cache else Workspace(laid_out)
        if settings.subset_size != AUTO and settings.subset_size > workspace.data.n_usable:
            raise ValueError(
                f"subset_size = {settings.subset_size} is larger than the data, "
                f"which have {workspace.data.n_usable} rows."
            )
        if settings.paper_mode:
            history = run_paper(
                workspace, settings, run, lambda: _noise(workspace, settings.random_state, run)
            )
            predictor, verdict = judged_by_threshold(workspace.data, history, settings.side)
        else:
            history, predictor, verdict = fit_automatic(workspace, settings, run)
        remarks = (
            *history.notes,
            *(undetermined(predictor) if settings.model != AUTO else ()),
            *notes.on_verdict(workspace.data, history.plan, predictor, verdict, settings),
        )
    if wrap:
        history = replace(
            history, rounds=tuple(replace(item, curve=_wrapped(item.curve, wrap)) for item in history.rounds)
        )
        predictor = replace(predictor, curve=_wrapped(predictor.curve, wrap))
        verdict = replace(verdict, fitted=wrap.within(verdict.fitted))
    start, plan = history.start, history.plan
    if problem.errors is not None:
        plan = replace(plan, noise=chosen(asked.noise, plan.noise / problem.typical_error))
    return Result(
        problem, asked, history.family, plan, start.votes, start.rows, start.name, history.rounds,
        predictor, verdict, remarks, time.perf_counter() - started,
    )  # fmt: skip


def _unwrapped(problem: Problem, asked: float | str | None) -> tuple[Problem, Wrap | None]:
    """Looking for an angle sorts the rows, which a slider's refit must not wait for."""
    known = _unwrappings.get(problem)
    if known is None or known[0] != asked:
        laid_out, wrap = unwrapped(problem, asked)
        known = _unwrappings[problem] = asked, laid_out if wrap else None, wrap
    return known[1] or problem, known[2]


def _for_typical_row(settings: Settings, problem: Problem) -> Settings:
    """With known errors, σ is the factor on them. The engine takes the σ of a row of typical error."""
    if problem.errors is None or settings.noise == AUTO:
        return settings
    return replace(settings, noise=settings.noise * problem.typical_error)


def _wrapped(curve: Curve, wrap: Wrap) -> Curve:
    return replace(curve, target=replace(curve.target, wrap=wrap))


def _noise(workspace: Workspace, seed: int, run: Run) -> float:
    """The paper has no estimate of σ, so it borrows that of the automatic fit."""
    settings = Settings(random_state=seed)
    return workspace.remember(("noise", seed), lambda: fit_automatic(workspace, settings, run)[0].plan.noise)
