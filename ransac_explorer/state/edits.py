"""What the user did to the data by hand, kept apart from the data so that the source never changes."""

from dataclasses import dataclass, field, fields, replace

import numpy as np
from numpy.typing import ArrayLike

from ransac_explorer.core.arrays import Floats, Ints
from ransac_explorer.core.problem import FORCED_IN, FORCED_OUT, Problem


def _no_ids() -> Ints:
    return np.empty(0, np.int64)


def _ids(ids: ArrayLike) -> Ints:
    return np.atleast_1d(np.asarray(ids, np.int64))


@dataclass(frozen=True, eq=False)
class Edits:
    """Rows are named by id: a source's rows count from 0, and points drawn by hand are -1, -2, ...

    `values` holds the inputs and then the target of each row in `placed`, whether moved or drawn.
    """

    placed: Ints = field(default_factory=_no_ids)
    values: Floats = field(default_factory=lambda: np.empty((0, 0)))
    erased: Ints = field(default_factory=_no_ids)
    forced_in: Ints = field(default_factory=_no_ids)
    forced_out: Ints = field(default_factory=_no_ids)

    def __bool__(self) -> bool:
        return any(len(getattr(self, item.name)) for item in fields(self))

    def place(self, ids: ArrayLike, values: ArrayLike) -> "Edits":
        """Give the rows new values, one row of inputs and target for each id."""
        rows = np.asarray(values, np.float64).reshape(len(_ids(ids)), -1)
        if not np.isfinite(rows).all():
            raise ValueError("A point can only be placed at finite values.")
        kept = ~np.isin(self.placed, _ids(ids))
        return replace(
            self,
            placed=np.concatenate([self.placed[kept], _ids(ids)]),
            values=np.vstack([self.values[kept], rows]) if kept.any() else rows,
        )

    def add(self, values: ArrayLike) -> "Edits":
        """Draw new points, one row of inputs and target each."""
        rows = np.atleast_2d(np.asarray(values, np.float64))
        lowest = min(self.placed.min(initial=0), self.erased.min(initial=0))
        return self.place(lowest - 1 - np.arange(len(rows)), rows)

    def erase(self, ids: ArrayLike) -> "Edits":
        kept = ~np.isin(self.placed, _ids(ids))
        erased = _union(self.erased, ids)
        return replace(self.force(ids, 0), placed=self.placed[kept], values=self.values[kept], erased=erased)

    def force(self, ids: ArrayLike, mark: int) -> "Edits":
        """Force the rows in (`FORCED_IN`) or out (`FORCED_OUT`), or with 0 leave them to the fit."""
        inside, outside = (old[~np.isin(old, _ids(ids))] for old in (self.forced_in, self.forced_out))
        return replace(
            self,
            forced_in=_union(inside, ids) if mark == FORCED_IN else inside,
            forced_out=_union(outside, ids) if mark == FORCED_OUT else outside,
        )

    def for_other_columns(self) -> "Edits":
        """What still holds once the rows have other columns: which are erased or forced, but no values."""
        erased, inside, outside = (ids[ids >= 0] for ids in (self.erased, self.forced_in, self.forced_out))
        return Edits(erased=erased, forced_in=inside, forced_out=outside)

    def apply(self, problem: Problem, ids: Ints) -> tuple[Problem, Ints, Ints]:
        """The edited problem, the id of each of its rows, and where each was in `problem` (-1 if drawn).

        `ids` names the rows of `problem` in increasing order. Edits of rows that it lacks do nothing.
        """
        origin = np.arange(problem.n_rows)
        if not self:
            return problem, ids, origin
        inputs, target = problem.inputs, problem.target
        if len(self.placed):
            if not self._suit(problem):
                raise ValueError("The hand edits were made for other columns. Use Edit ▸ Discard hand edits.")
            drawn = np.flatnonzero(self.placed < 0)
            drawn = drawn[np.argsort(-self.placed[drawn])]
            inputs = np.vstack([inputs, self.values[drawn, :-1]])
            target = np.concatenate([target, self.values[drawn, -1]])
            moved = np.isin(self.placed, ids)
            at = np.searchsorted(ids, self.placed[moved])
            inputs[at], target[at] = self.values[moved, :-1], self.values[moved, -1]
            ids = np.concatenate([ids, self.placed[drawn]])
            origin = np.concatenate([origin, np.full(len(drawn), -1)])
        n_drawn = len(ids) - problem.n_rows
        forced = np.concatenate([problem.forced, np.zeros(n_drawn, np.int8)])
        for chosen, mark in ((self.forced_in, FORCED_IN), (self.forced_out, FORCED_OUT)):
            forced[np.isin(ids, chosen)] = mark
        errors = problem.errors
        if errors is not None:  # a drawn point is as precise as the typical row
            errors = np.append(errors, np.full(n_drawn, problem.typical_error))
        missing = problem.missing
        if missing is not None:  # a moved row still lacks the inputs that its move left alone
            missing = np.pad(missing & (inputs[: problem.n_rows] == problem.inputs), ((0, n_drawn), (0, 0)))
        edited = replace(problem, inputs=inputs, target=target, forced=forced, errors=errors, missing=missing)
        if not len(self.erased):
            return edited, ids, origin
        kept = ~np.isin(ids, self.erased)
        return edited.take(kept), ids[kept], origin[kept]

    def _suit(self, problem: Problem) -> bool:
        variables = *problem.variables, problem.target_variable
        return self.values.shape[1] == len(variables) and all(
            np.isin(values, range(len(variable.levels))).all()
            for variable, values in zip(variables, self.values.T, strict=True)
            if variable.kind == "category"
        )


def _union(old: Ints, new: ArrayLike) -> Ints:
    # Sorting is many times quicker than np.union1d, which hashes, on a lasso of a million rows.
    return np.sort(np.concatenate([old[~np.isin(old, _ids(new))], _ids(new)]))
