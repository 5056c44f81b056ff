"""Which of the library's equations suit some rows."""

import math
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from ransac_explorer.core.arrays import Ints
from ransac_explorer.core.equation import Equation
from ransac_explorer.core.library import LIBRARY
from ransac_explorer.core.run import Run
from ransac_explorer.models.equation.family import BoundEquation
from ransac_explorer.models.equation.starts import search
from ransac_explorer.prepare.data import Data, random_rows

_RANKED_ROWS = 300
_ROWS_A_PARAMETER = 2  # with fewer, a large equation can pass through the noise
_FINEST = 1e-12  # a floor on the scaled mean square, so that exact equations tie and the smaller wins


@dataclass(frozen=True)
class Suggestion:
    """`behind` is how far its BIC exceeds the best one's. Under 2 is a tie, and over 10 is decisive."""

    name: str
    behind: float


@np.errstate(all="ignore")
def ranked(data: Data, rows: Ints, run: Run) -> list[Suggestion]:
    """The best first, each fitted to the same `rows` by least squares. Some may have no value."""
    if data.problem.n_inputs != 1 or data.problem.variables[0].kind == "category":
        raise ValueError("The library's equations take one input that is a number.")
    rows, scores = random_rows(rows, _RANKED_ROWS), {}
    precision, count = data.problem.relative_errors(rows) ** -2.0, len(rows)
    for name, entry in LIBRARY.items():
        run.check()
        if _ROWS_A_PARAMETER * (size := len(entry.parameters)) > count:
            continue
        with suppress(ValueError):
            bound = BoundEquation(Equation(name), data, 0)
            inputs = bound.units.inputs(data.features(bound.encoding, rows))
            weighted = bound.weighted(inputs, data.y[rows], precision)
            cost = bound.program.descend(weighted, search(bound.program, weighted, 0), 0)[1].min()
            # The last term is AICc's correction for few rows.
            price = size * math.log(count) + 2 * size * (size + 1) / max(count - size - 1, 1)
            scores[name] = count * math.log(cost / count + _FINEST) + price
    order = sorted((name for name in scores if scores[name] < math.inf), key=scores.__getitem__)
    return [Suggestion(name, scores[name] - scores[order[0]]) for name in order]
