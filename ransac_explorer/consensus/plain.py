"""Ordinary least squares with any model: each round of the paper's loop, and the fit to compare with."""

import numpy as np

from ransac_explorer.core.arrays import Floats, Mask
from ransac_explorer.core.problem import Problem
from ransac_explorer.core.run import Run
from ransac_explorer.models.curve import Curve
from ransac_explorer.models.protocol import Family, Fit, Learner
from ransac_explorer.prepare.data import MOST_KEPT_CELLS, Data

_PLAIN_ROWS = 50_000


def least_squares(
    learner: Learner, y: Floats, rows: Mask, before: tuple[Fit, float] | None, errors: Floats | None = None
) -> tuple[Fit, float]:
    """Train on `rows`, going on from the fit `before`. Returns the fit and its RMSE for a typical row.

    The last RMSE stands for the noise, which weighs the data against a model's smoothness.
    """
    targets = y[rows]
    noise = before[1] if before else 0.15 * float(targets.std())
    errors = np.ones(len(y)) if errors is None else errors
    fit = learner.fit(y, rows / (max(noise, 1e-9) * errors) ** 2, before[0].model if before else None)
    residuals = (targets - fit.fitted[rows]) / errors[rows]
    return fit, float(residuals @ residuals / len(targets)) ** 0.5


def stiffness_guide(family: Family, robust: Curve) -> Curve | None:
    """The `like` for a plain fit: the robust curve, if it is of a kind that learns its own stiffness."""
    return None if family.smooth or robust.model.has_parameters else robust


def plain_fit(problem: Problem, family: Family, like: Curve | None = None) -> Curve:
    """`family`, fitted to every row as if there were no outliers.

    A curve that learns its own stiffness goes on from that of `like`, the robust fit. Left to itself it
    would bend through the outliers, or swing where the noise is larger, and be another model altogether.
    """
    data = Data(problem)
    rows = data.sample(min(_PLAIN_ROWS, MOST_KEPT_CELLS // data.n_features))
    learner, y = family.learner(data, rows, Run(), plain=like is None), data.y[rows]
    errors = problem.relative_errors(rows) if family.weighted else None
    if like is not None:
        known = np.ones(len(y)) if errors is None else errors
        residuals = (y - data.target_scale.scaled(like.predict(problem.inputs[rows]))) / known
        noise = max(float(np.mean(residuals**2)) ** 0.5, 1e-9)
        fit = learner.fit(y, (noise * known) ** -2, like.model)
    else:
        everything = np.ones(len(rows), bool)
        trained = least_squares(learner, y, everything, None, errors)
        # Its smoothness depends on the noise, which was only guessed at first.
        for _ in range(2 if family.weighted else 0):
            trained = least_squares(learner, y, everything, trained, errors)
        fit = trained[0]
    return Curve(family.encoding(data), fit.model, data.target_scale)
