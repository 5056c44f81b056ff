"""A look at the inputs alone, before any curve: gaps are filled, and contradictory rows are set aside."""

from dataclasses import dataclass, field, replace

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints
from ransac_explorer.core.cells import SuspectCells
from ransac_explorer.core.problem import FORCED_IN, FORCED_OUT, Problem
from ransac_explorer.prepare.data import random_rows, sorted_rows
from ransac_explorer.prepare.relations import Relations

_ROWS_LEARNT_FROM, _MOST_CELLS = 4000, 200_000


@dataclass(frozen=True, eq=False)
class Screening:
    """`relations` are those among the `inputs`, whose gaps are filled."""

    inputs: Floats
    relations: Relations | None = None
    cells: SuspectCells = field(default_factory=SuspectCells)

    def applied_to(self, problem: Problem) -> Problem:
        """What the curve is fitted to."""
        if problem.missing is None and not len(self.cells):
            return problem
        forced = problem.forced.copy()
        forced[self.cells.rows] = FORCED_OUT
        return replace(problem, inputs=self.inputs, forced=forced, missing=None)


def screened(problem: Problem, blames: bool) -> Screening:
    """With `blames`, it also finds contradictory cells. Otherwise it only fills gaps."""
    inputs, missing = problem.inputs, problem.gaps
    blames = blames and problem.n_inputs > 1
    rows: Ints = np.flatnonzero(problem.forced != FORCED_OUT)
    if not (blames or problem.missing is not None) or not len(rows):
        return Screening(inputs)
    order = sorted_rows([problem.target, *inputs.T])  # the file's order plays no part
    rows = order if len(rows) == len(order) else order[problem.forced[order] != FORCED_OUT]
    rows = random_rows(rows, min(_ROWS_LEARNT_FROM, max(_MOST_CELLS // problem.n_inputs, 1000)))
    relations = Relations.learnt(inputs[rows], missing[rows], problem.variables)
    if not blames:
        first = relations.readings[0]
        relations = replace(relations, readings=(replace(first, limits=first.limits + np.inf),))
    cells = relations.suspect_cells(inputs, missing, problem.forced == FORCED_IN)
    return Screening(
        inputs if problem.missing is None else relations.completed(inputs, missing), relations, cells
    )
