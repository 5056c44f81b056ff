"""What a fit for each group found. Importing this module loads no numba."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints, Mask
from ransac_explorer.core.notes import Note
from ransac_explorer.core.outcome import FLAGGED, UNJUDGED, Outcome, labels_of
from ransac_explorer.core.problem import Problem
from ransac_explorer.core.settings import Settings
from ransac_explorer.core.sheet import Coefficient, Estimates, GroupSummary, SharingTest, Sheet
from ransac_explorer.groups.splitting import ungrouped
from ransac_explorer.groups.wording import group_facts, group_notes
from ransac_explorer.result import regression_outcome

if TYPE_CHECKING:
    from ransac_explorer.groups.fits import GroupFit
    from ransac_explorer.groups.predictor import GroupedPredictor
    from ransac_explorer.mixture.verdict import Verdict


@dataclass(frozen=True, eq=False)
class Group:
    """The problem's `rows` that are at one `level` of the group's column. It has a `fit`, or a `failure`."""

    level: int
    name: str
    rows: Ints
    fit: GroupFit | None
    failure: str = ""


@dataclass(frozen=True, eq=False)
class GroupedResult:
    """Arrays over rows follow `problem`. A row whose group has no fit is no inlier, and its fit is NaN."""

    problem: Problem
    settings: Settings
    groups: tuple[Group, ...]
    shared: tuple[Coefficient, ...] = ()
    sharing_test: SharingTest | None = None
    seconds: float = 0.0
    saved: Outcome | None = None  # the outcome stored in a project, which replaces this run's own

    @cached_property
    def fits(self) -> list[tuple[Group, GroupFit]]:
        return [(group, group.fit) for group in self.groups if group.fit]

    @cached_property
    def predictor(self) -> GroupedPredictor:
        from ransac_explorer.groups.predictor import GroupedPredictor

        problem, found = self.problem, {group.level: fit.predictor for group, fit in self.fits}
        assert problem.group is not None
        members = tuple(map(found.get, range(len(problem.variables[problem.group].levels))))
        return GroupedPredictor(
            problem.variables, problem.target_variable, problem.group, members, self.shared
        )

    @cached_property
    def verdict(self) -> Verdict:
        return self.predictor.joined(
            [(group.rows, fit.verdict) for group, fit in self.fits], self.problem.n_rows
        )

    @property
    def inlier_mask(self) -> Mask:
        return self.verdict.inliers

    @property
    def fitted(self) -> Floats:
        return self.verdict.fitted

    @cached_property
    def labels(self) -> Ints:
        labels = np.full(self.problem.n_rows, UNJUDGED, np.int16)
        for group, fit in self.fits:
            labels[group.rows] = labels_of(~fit.verdict.inliers)
        return labels

    @cached_property
    def point_supports(self) -> Ints:
        supports = np.zeros(self.problem.n_rows, np.int64)
        for group, fit in self.fits:
            supports[group.rows] = fit.supports
        return supports

    @property
    def noise(self) -> float:
        """The middle group's σ."""
        return float(np.median([fit.noise for _, fit in self.fits]))

    @property
    def threshold(self) -> float:
        return float(np.median([fit.threshold for _, fit in self.fits]))

    @property
    def n_trials(self) -> int:
        return sum(fit.n_trials for _, fit in self.fits)

    @cached_property
    def notes(self) -> tuple[Note, ...]:
        if self.saved is not None:
            return self.saved.notes
        failures = {group.name: group.failure for group in self.groups if group.fit is None}
        return group_notes(failures, {group.name: fit.notes for group, fit in self.fits}, self.sharing_test)

    @cached_property
    def sheet(self) -> Sheet:
        from ransac_explorer.mixture.results import statistics

        verdict, kept = self.verdict, self.inlier_mask
        equations = {fit.predictor.curve.model.equation for _, fit in self.fits}
        equation = equations.pop() if len(equations) == 1 else None
        size = sum(fit.n_parameters for _, fit in self.fits)
        numbers = statistics(self.problem.target[kept], verdict.residuals[kept], verdict.noise[kept], size)
        return Sheet(
            model=self.predictor.description,
            equation=equation.written if equation else "",
            formula="",
            fit=Estimates(int(np.count_nonzero(kept)), self.predictor.coefficients or (), numbers),
            all_rows=None,
            reasons=verdict.reason_counts(self.labels == FLAGGED),
            warnings=tuple(str(note) for note in self.notes if note.code == "undetermined-parameter"),
            groups=tuple(map(self._summary, self.groups)),
            sharing=self.sharing_test,
        )

    def _summary(self, group: Group) -> GroupSummary:
        from ransac_explorer.mixture.results import statistics

        if (fit := group.fit) is None:
            return GroupSummary(group.name, len(group.rows), failure=group.failure)
        verdict, kept = fit.verdict, fit.verdict.inliers
        numbers = statistics(
            self.problem.target[group.rows][kept],
            verdict.residuals[kept],
            verdict.noise[kept],
            fit.n_parameters,
        )
        flagged = int(np.count_nonzero(~kept))
        return GroupSummary(
            group.name, len(kept), flagged, fit.predictor.description, fit.noise, numbers["r_squared"]
        )

    @cached_property
    def outcome(self) -> Outcome:
        if self.saved is not None:
            return self.saved
        facts = group_facts(
            self.sheet, self.settings, self.noise, self.threshold, self.n_trials, self.seconds
        )
        return regression_outcome(
            self.problem, self.verdict, self.labels, self.point_supports, self.notes, facts
        )

    def with_verdicts(
        self, predictor: GroupedPredictor, labels: Ints, scores: Floats, expected: Floats
    ) -> GroupedResult:
        """A group that only one of the two runs could fit is left with no fit."""

        def restored(group: Group) -> Group:
            member, rows = predictor.members[group.level], group.rows
            if group.fit is None or member is None:
                return replace(
                    group, fit=None, failure=group.failure or "The saved result has no fit for it."
                )
            part = ungrouped(self.problem.take(rows))
            verdict = member.restored_verdict(part, labels[rows] != FLAGGED, scores[rows], expected[rows])
            return replace(group, fit=replace(group.fit, predictor=member, verdict=verdict))

        return replace(self, groups=tuple(map(restored, self.groups)), shared=predictor.shared)

    def with_outcome(self, outcome: Outcome) -> GroupedResult:
        return replace(self, saved=outcome)
