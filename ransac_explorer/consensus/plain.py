"""Ordinary least squares with any model: each round of the paper's loop, and the fit to compare with."""

import numpy as np

from ransac_explorer.consensus.forms import Form
from ransac_explorer.core.arrays import Floats, Mask
from ransac_explorer.core.problem import Problem
from ransac_explorer.core.run import Run
from ransac_explorer.mixture.predictor import Curve
from ransac_explorer.models.protocol import Family, Fit
from ransac_explorer.prepare.data import Data, random_rows
from ransac_explorer.result import Plan

_PLAIN_ROWS = 50_000


def least_squares(
    family: Family, y: Floats, rows: Mask, before: tuple[Fit, float] | None
) -> tuple[Fit, float]:
    """Train on `rows`, going on from the fit `before`. Returns the fit and its RMSE over those rows.

    The last RMSE stands for the noise, which weighs the data against a model's smoothness.
    """
    targets = y[rows]
    noise = before[1] if before else 0.15 * float(targets.std())
    fit = family.fit(y, rows / max(noise, 1e-9) ** 2, before[0].model if before else None)
    residuals = targets - fit.fitted[rows]
    return fit, float(residuals @ residuals / len(targets)) ** 0.5


def plain_fit(problem: Problem, plan: Plan) -> Curve:
    """The plan's model, fitted to every row as if there were no outliers."""
    data = Data(problem)
    form = Form(
        plan.model if plan.regressor is None else plan.regressor, plan.hidden_units or plan.degree or 0
    )
    rows = random_rows(data.usable.nonzero()[0], _PLAIN_ROWS)
    family, y, everything = form.family(data, rows, Run(), plain=True), data.y[rows], np.ones(len(rows), bool)
    trained = least_squares(family, y, everything, None)
    for _ in range(2 if form.model in ("network", "spline") else 0):
        trained = least_squares(family, y, everything, trained)
    return Curve(form.encoding(data), trained[0].model, data.target_scale)
