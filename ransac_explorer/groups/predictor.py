"""A fitted model for each group, with the interface of a single one."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints, Mask
from ransac_explorer.core.cells import SuspectCells
from ransac_explorer.core.problem import Variable
from ransac_explorer.core.sheet import Coefficient
from ransac_explorer.groups.splitting import rows_by_level
from ransac_explorer.mixture.predictor import Predictor, extrapolation_words
from ransac_explorer.mixture.verdict import Verdict

NO_FIT = "its group could not be fitted"


@dataclass(frozen=True, eq=False)
class GroupedPredictor:
    """`members` has a model for each level of the input at `group`, or None, whose rows get NaN."""

    variables: tuple[Variable, ...]
    target_variable: Variable
    group: int
    members: tuple[Predictor | None, ...]
    shared: tuple[Coefficient, ...] = ()

    @property
    def group_variable(self) -> Variable:
        return self.variables[self.group]

    @property
    def fitted_members(self) -> dict[str, Predictor]:
        return {
            name: item for name, item in zip(self.group_variable.levels, self.members, strict=True) if item
        }

    @cached_property
    def description(self) -> str:
        kinds = {item.description for item in self.members if item}
        sharing = f", sharing {', '.join(item.name for item in self.shared)}" if self.shared else ""
        return f"{kinds.pop() if len(kinds) == 1 else 'a model'} for each {self.group_variable.name}{sharing}"

    @cached_property
    def coefficients(self) -> tuple[Coefficient, ...] | None:
        """The shared parameters, then each group's own."""
        common = {item.name for item in self.shared}
        own = (
            replace(item, group=name)
            for name, member in self.fitted_members.items()
            for item in member.coefficients or ()
            if item.name not in common
        )
        return (*self.shared, *own) or None

    def parts(self, inputs: Floats) -> Iterator[tuple[Predictor, Ints, Floats]]:
        """Each model that has rows among `inputs`, those rows, and their other inputs."""
        others = np.delete(inputs, self.group, axis=1)
        for level, rows in rows_by_level(inputs[:, self.group]):
            if member := self.members[level]:
                yield member, rows, others[rows]

    def predict(self, inputs: Floats) -> Floats:
        return for_each_group(self, inputs, Predictor.predict)

    def noise(self, inputs: Floats) -> Floats:
        return for_each_group(self, inputs, Predictor.noise)

    def band(self, inputs: Floats) -> Floats:
        return for_each_group(self, inputs, Predictor.band, 2)

    def extrapolation(self, inputs: Floats) -> str:
        return extrapolation_words(for_each_group(self, inputs, Predictor.extrapolates_at) == 1)

    def contributions(self, inputs: Floats) -> Floats:
        """Each input's contribution within the row's own group. The group's column contributes 0."""
        count = len(self.variables) - 1
        found = for_each_group(self, inputs, lambda member, x: member.contributions(x).T, count)
        return np.insert(found.T, self.group, 0.0, axis=1)

    @property
    def fillable_inputs(self) -> list[int]:
        can_fill = all(item.fillable_inputs for item in self.members if item)
        return [place for place in range(len(self.variables)) if can_fill and place != self.group]

    def completed(self, inputs: Floats, missing: Mask | None) -> Floats:
        out, others = inputs.copy(), np.delete(np.arange(inputs.shape[1]), self.group)
        for member, rows, x in self.parts(inputs) if missing is not None else ():
            out[rows[:, None], others] = member.completed(x, self._own(missing, rows))
        return out

    def judge(self, inputs: Floats, target: Floats, missing: Mask | None = None) -> Verdict:
        parts = [
            (rows, member.judge(x, target[rows], self._own(missing, rows)))
            for member, rows, x in self.parts(inputs)
        ]
        return self.joined(parts, len(target))

    def joined(self, parts: Sequence[tuple[Ints, Verdict]], n_rows: int) -> Verdict:
        """One verdict from those on each group's rows. Any other row is no inlier, and has no score."""

        def whole(name: str, empty: Any) -> Any:
            values = np.full(n_rows, empty)
            for rows, verdict in parts:
                values[rows] = getattr(verdict, name)
            return values

        fitted, far = whole("fitted", np.nan), whole("far_input", -1)
        faults: dict[str, list[Ints]] = {NO_FIT: [np.flatnonzero(np.isnan(fitted))]}
        for rows, verdict in parts:
            for reason, claimed in verdict.faults:
                faults.setdefault(reason, []).append(rows[claimed])
        cells = SuspectCells.joined(
            [replace(item.cells, rows=rows[item.cells.rows]) for rows, item in parts if item.cells]
        )
        return Verdict(
            variables=self.variables,
            fitted=fitted,
            residuals=whole("residuals", np.nan),
            noise=whole("noise", np.nan),
            score=whole("score", np.nan),
            inliers=whole("inliers", False),
            distance=whole("distance", np.nan),
            far_input=far + (far >= self.group),
            forced=whole("forced", np.int8(0)),
            faults=tuple((reason, np.concatenate(rows)) for reason, rows in faults.items()),
            cells=replace(cells, columns=cells.columns + (cells.columns >= self.group)),
        )

    def _own(self, missing: Mask | None, rows: Ints) -> Mask | None:
        return (
            np.delete(missing[rows], self.group, axis=1)
            if missing is not None and missing[rows].any()
            else None
        )


def for_each_group(
    predictor: Predictor | GroupedPredictor,
    inputs: Floats,
    work_out: Callable[[Predictor, Floats], Any],
    count: int | None = None,
) -> Floats:
    """`work_out` for each row's own model. It gives a value for each row, or `count` lines of those.

    A model with no groups is its own only group.
    """
    if isinstance(predictor, Predictor):
        return np.asarray(work_out(predictor, inputs), float)
    out = np.full((len(inputs),) if count is None else (count, len(inputs)), np.nan)
    for member, rows, others in predictor.parts(inputs):
        out[..., rows] = work_out(member, others)
    return out
