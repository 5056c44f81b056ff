"""Fitting rows that lack some inputs. Each is as noisy as a whole row, plus what its gaps leave unknown."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ransac_explorer.core.arrays import Floats, Mask
from ransac_explorer.core.parameters import AUTO
from ransac_explorer.core.problem import Problem
from ransac_explorer.prepare.relations import Relations
from ransac_explorer.result import Result

_MOST_REFITS = 3
_SETTLED = 0.1  # the RMS change in the log widths below which no verdict is likely to change
_ROWS_LOOKED_AT = 5000
_NOISE_FACTORS = np.geomspace(1e-5, 4, 130)


def fit_incomplete(
    completed: Problem, missing: Mask, relations: Relations, fit: Callable[[Problem], Result]
) -> Result:
    """Refit until the curve and the rows' widths, which depend on each other, agree.

    A row's width is its noise over what that would be with every input known.
    """
    widths: Floats = np.ones(completed.n_rows)
    lacking = missing.any(axis=1)
    widened, result = completed, fit(completed)
    for _ in range(_MOST_REFITS):
        before, widths = widths, _widths(result, widths, missing, relations)
        if np.sqrt(np.mean(np.log(widths / before)[lacking] ** 2)) < _SETTLED:
            break
        widened = replace(completed, errors=widths * (1.0 if completed.errors is None else completed.errors))
        result = fit(widened)
    factor = completed.typical_error / widened.typical_error
    predictor = result.predictor.for_errors_times(factor)
    if completed.errors is None:
        predictor = replace(predictor, error_profile=None)
    return replace(
        result, predictor=predictor, plan=replace(result.plan, threshold=result.plan.threshold * factor)
    )


def _widths(result: Result, before: Floats, missing: Mask, relations: Relations) -> Floats:
    """Each row's width under this result, which was fitted with the widths `before`."""
    curve, inputs = result.predictor.curve, result.problem.inputs
    added = relations.added_variance(curve.scaled, inputs, missing)
    whole = (result.verdict.noise / curve.target.scale / before) ** 2
    if result.settings.noise == AUTO and result.inlier_mask.any():
        rows = result.votes.trials.data.sample(_ROWS_LOOKED_AT)
        rows = rows[result.inlier_mask[rows]]
        # The curve's own variance is what fitting took out of each residual, as in restricted likelihood.
        own = curve.model.variance(curve.encoding.features(inputs[rows]))
        squares = (result.verdict.residuals[rows] / curve.target.scale) ** 2 + own
        variances = _NOISE_FACTORS[:, None] * whole[rows] + added[rows]
        whole = whole * _NOISE_FACTORS[(np.log(variances) + squares / variances).sum(axis=1).argmin()]
    return np.sqrt(1 + added / whole)
