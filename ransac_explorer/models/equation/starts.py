"""Starting values are sampled: many draws, a few steps for the best, more for the best of those."""

import numpy as np

from ransac_explorer.core.arrays import Floats
from ransac_explorer.models.equation.draws import draw, periodic_parameters
from ransac_explorer.models.equation.program import Program, WeightedRows
from ransac_explorer.prepare.data import random_rows

_HARD_FROM = 3  # nonlinear parameters: then one draw seldom has them all near their values
_DRAWS = (1, 48, 192, 768, 1536)  # by the count of nonlinear parameters
_ROWS_A_PARAMETER = 96  # for each nonlinear one: enough to show a narrow peak
_SURVIVING, _FINALISTS = 16, 4  # one draw in so many takes steps, and so many go on to the end
_FIRST_STEPS, _LAST_STEPS = 12, 100
_ROUGH = 1e-6  # of the sum of squares: a gain too small to change the ranking
_REDRAWS, _MOST_SWEEPS = 96, 6
_PERIODIC_REDRAWS = 512  # the sum of squares has a minimum for about every second row, along a period
_BETTER = 0.999  # a sum of squares below this share of another is another minimum
_KEPT_SHARE, _CONCENTRATIONS = 0.6, 4  # least trimmed squares: the rows kept, and how often they are chosen


def is_hard(program: Program) -> bool:
    """A period is as hard to hit as two other parameters."""
    periods = np.count_nonzero(~program.linear[list(periodic_parameters(program))])
    return bool(np.count_nonzero(~program.linear) + periods >= _HARD_FROM)


def kept_count(n_rows: int, n_parameters: int) -> int:
    """How many rows a trimmed fit keeps."""
    return n_rows - int((1 - _KEPT_SHARE) * max(n_rows - n_parameters, 0))


def search(program: Program, rows: WeightedRows, seed: int, trimmed: bool = False) -> Floats:
    """The best parameters under least squares; if `trimmed`, also some that suit only most of the rows.

    There are none if the equation has no finite value on these rows.
    """
    size, random = int(np.count_nonzero(~program.linear)), np.random.default_rng(seed)
    rows = rows.take(random_rows(rows.counted[0], _ROWS_A_PARAMETER * (size + 1)))
    draws = draw(program, rows, _DRAWS[min(size, len(_DRAWS) - 1)], random)
    for index, name in enumerate(program.parameters):
        if name in program.equation.start:
            draws[::2, index] = program.equation.start[name]
    promising = _best(*program.descend(rows, draws, 0), max(len(draws) // _SURVIVING, _FINALISTS))
    if not len(promising):
        return promising
    given = draws[:1] if program.equation.start else draws[:0]
    finalists = _best(
        *program.descend(rows, np.vstack([given, promising]), _FIRST_STEPS, None, _ROUGH), _FINALISTS
    )
    best = _best(*program.descend(rows, finalists, _LAST_STEPS, None, _ROUGH), 1)
    if is_hard(program):
        best = _redrawn(program, rows, best, random)
    if not trimmed:
        return best
    return np.vstack(
        [best, _concentrated(program, rows, np.vstack([best, promising[:_SURVIVING]])), promising[:1]]
    )


def _best(found: Floats, costs: Floats, count: int) -> Floats:
    """The `count` parameter sets of lowest cost, with only one from each minimum."""
    order = np.argsort(costs, kind="stable")[: np.count_nonzero(costs < np.inf)]
    distinct = np.append(True, costs[order[1:]] > costs[order[:-1]] * (1 + _ROUGH))
    return found[order[distinct[: len(order)]][:count]]


def _redrawn(program: Program, rows: WeightedRows, best: Floats, random: np.random.Generator) -> Floats:
    """Draw one or two parameters again and keep the rest, which moves a misplaced peak or period."""
    nonlinear, cost = np.flatnonzero(~program.linear), program.descend(rows, best, 0)[1][0]
    count = _PERIODIC_REDRAWS if periodic_parameters(program) else _REDRAWS
    for _ in range(_MOST_SWEEPS):
        before, fresh = cost, draw(program, rows, count, random)
        for index, following in zip(nonlinear, np.roll(nonlinear, -1), strict=True):
            draws = np.repeat(best * ~program.linear, count, axis=0)
            draws[:, index], draws[::2, following] = fresh[:, index], fresh[::2, following]
            # The best draws tend to return to the same minimum, so a few others take steps too.
            tried = np.vstack([_best(*program.descend(rows, draws, 0), _FINALISTS), draws[:_FINALISTS]])
            found = _best(*program.descend(rows, tried, _FIRST_STEPS, None, _ROUGH), 1)
            found, costs = program.descend(rows, found, _LAST_STEPS, None, _ROUGH)
            if len(costs) and costs[0] < cost:
                best, cost = found, costs[0]
        if cost >= _BETTER * before:
            break
    return best


@np.errstate(all="ignore")
def _concentrated(program: Program, rows: WeightedRows, starts: Floats) -> Floats:
    """Least trimmed squares (Rousseeuw and Van Driessen): refit each start to its nearest rows."""
    kept = kept_count(len(rows.y), starts.shape[1])
    for _ in range(_CONCENTRATIONS):
        squares = rows.weights * (rows.y - program.values(starts, rows.x)) ** 2
        starts, costs = program.descend(
            rows, starts, _FIRST_STEPS // 3, squares.argsort(axis=1)[:, :kept], _ROUGH
        )
    return _best(starts, costs, 2)
