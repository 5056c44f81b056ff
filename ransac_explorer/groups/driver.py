"""Fitting a problem that may have groups."""

import time
from dataclasses import replace

import numpy as np

from ransac_explorer.core.blas import one_blas_thread
from ransac_explorer.core.problem import Problem
from ransac_explorer.core.run import Run
from ransac_explorer.core.settings import Settings
from ransac_explorer.fit import TrialCache, fit
from ransac_explorer.groups.fits import GroupCache, GroupFit, fit_each
from ransac_explorer.groups.result import Group, GroupedResult
from ransac_explorer.groups.sharing import Shared, Sharing
from ransac_explorer.groups.splitting import rows_by_level, ungrouped
from ransac_explorer.result import Result


def fit_problem(
    problem: Problem,
    settings: Settings,
    run: Run | None = None,
    trials: TrialCache | None = None,
    fits: GroupCache | None = None,
) -> Result | GroupedResult:
    """A fit for each group, or the one fit if there are none. The caches change no result.

    Raises `ValueError` if nothing can be fitted. A group that fails stops no other.
    """
    if problem.group is None:
        if settings.shared:
            raise ValueError("shared has no effect without a group.")
        return fit(problem, settings, run, trials)
    if settings.shape or settings.n_structures != 1:
        raise ValueError("Groups cannot be combined with shapes or with several structures.")
    started, run, whole = time.perf_counter(), run or Run(), ungrouped(problem)
    members = dict(rows_by_level(problem.inputs[:, problem.group]))
    if not members:
        raise ValueError("There are no rows to fit.")
    parts = [whole.take(rows) for rows in members.values()]
    alone = replace(settings, shared=())
    sharing = Sharing(whole, parts, settings, run) if settings.shared else None
    with one_blas_thread():
        separate = fit_each([(part, alone) for part in parts], run, "Fitting the groups", fits)
        found = sharing.fit(separate) if sharing else Shared(separate)
    names = problem.variables[problem.group].levels
    groups = tuple(
        Group(level, names[level], rows, *((item, "") if isinstance(item, GroupFit) else (None, item)))
        for (level, rows), item in zip(members.items(), found.attempts, strict=True)
    )
    if not any(group.fit for group in groups):
        raise ValueError(f"No group can be fitted. For '{groups[0].name}': {groups[0].failure}")
    return GroupedResult(
        _completed(problem, groups),
        settings,
        groups,
        found.coefficients,
        found.test,
        time.perf_counter() - started,
    )


def _completed(problem: Problem, groups: tuple[Group, ...]) -> Problem:
    """With the gaps as each group's fit filled them."""
    if problem.missing is None or problem.group is None:
        return problem
    inputs = problem.inputs.copy()
    for group in groups:
        if group.fit:
            inputs[group.rows] = np.insert(group.fit.inputs, problem.group, group.level, axis=1)
    return replace(problem, inputs=inputs)


def fit_alone(result: GroupedResult, group: Group, run: Run | None = None) -> Result:
    """One group's fit with nothing shared, again, and this time with its trials."""
    return fit(ungrouped(result.problem.take(group.rows)), replace(result.settings, shared=()), run)
