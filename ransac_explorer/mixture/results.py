"""Working out a fit's results sheet."""

import math
from dataclasses import replace

import numpy as np

from ransac_explorer.core.arrays import Floats
from ransac_explorer.core.notes import Note
from ransac_explorer.core.run import Run
from ransac_explorer.core.sheet import Estimates, Sheet
from ransac_explorer.mixture.predictor import Predictor
from ransac_explorer.mixture.verdict import Verdict
from ransac_explorer.models.curve import Curve
from ransac_explorer.models.protocol import Family
from ransac_explorer.prepare.data import Data

_ROUNDS = 3  # of the fit to every row, whose smoothness and errors rest on the noise of the round before


def results_sheet(data: Data, family: Family, predictor: Predictor, verdict: Verdict, dof: float) -> Sheet:
    """`dof` counts the parameters of the model that gave `verdict`."""
    kept, model, terms = verdict.inliers, predictor.curve.model, predictor.coefficients or ()
    numbers = statistics(data.problem.target[kept], verdict.residuals[kept], verdict.noise[kept], dof)
    return Sheet(
        model=predictor.description,
        equation=model.equation.written if model.equation else "",
        formula=model.written(terms, predictor.target_variable) if terms else "",
        fit=Estimates(int(np.count_nonzero(kept)), terms, numbers),
        all_rows=None if kept[data.usable].all() else _on_all_rows(data, family, predictor, verdict.noise),
        reasons=verdict.reason_counts(~kept),
        warnings=tuple(map(str, undetermined(predictor))),
    )


@np.errstate(all="ignore")
def statistics(target: Floats, residuals: Floats, noise: Floats, n_parameters: float) -> dict[str, float]:
    """AICc counts the noise level as a parameter, and weighs each row by its `noise`."""
    count, size = len(target), round(n_parameters, 2)  # a faint prior leaves a line 1.9999 parameters
    if not count:
        return dict.fromkeys(("r_squared", "rmse", "dof", "aicc"), math.nan)
    length, spare = np.hypot.reduce(residuals, initial=0.0), count - size - 2
    weighted = np.hypot.reduce(residuals / noise, initial=0.0)
    spread = np.hypot.reduce(target - target.mean(), initial=0.0)
    deviance = count * (2 * np.log(weighted) - math.log(count)) + 2 * np.log(noise).sum()
    return {
        "r_squared": float(1 - (length / spread) ** 2) if spread else math.nan,
        "rmse": float(length / math.sqrt(count)),
        "dof": max(count - (int(size) if size == int(size) else size), 0),
        "aicc": float(deviance + 2 * (size + 1) * count / spare) if spare > 0 and weighted else math.nan,
    }


@np.errstate(all="ignore")
def _on_all_rows(data: Data, family: Family, predictor: Predictor, noise: Floats) -> Estimates | None:
    """Least squares with the same relative weights. Rows that the user forced out stay out."""
    rows, scale = data.sample(family.most_rows(data, 1.0)), data.target_scale.scale
    y, sigmas, model = data.y[rows], noise[rows] / scale, None
    try:
        learner = family.learner(data, rows, Run())
        for _ in range(_ROUNDS):
            fit = learner.fit(y, sigmas**-2 if family.weighted else np.ones(len(y)), model)
            model, spare = fit.model, max(len(y) - fit.dof, 1.0)
            sigmas = sigmas * max(np.hypot.reduce((y - fit.fitted) / sigmas) / math.sqrt(spare), 1e-3)
    except ValueError:  # outliers that the robust fit survives can be too much for least squares
        return None
    plain = replace(
        predictor, curve=Curve(family.encoding(data), fit.model, data.target_scale), residual_dof=spare
    )
    numbers = statistics(data.problem.target[rows], (y - fit.fitted) * scale, noise[rows], fit.dof)
    return Estimates(len(rows), plain.concluded().coefficients or (), numbers)


def undetermined(predictor: Predictor) -> list[Note]:
    """A note on an equation's parameters whose intervals are open, or run into a bound."""
    equation = predictor.curve.model.equation
    if equation is None:
        return []
    names = [
        item.name
        for item in predictor.coefficients or ()
        if item.name not in equation.fixed
        and not equation.limits(item.name)[0] < item.lower <= item.upper < equation.limits(item.name)[1]
    ]
    text = (
        f"The data do not determine {', '.join(names)}: the 95% interval is open, or reaches a bound. "
        "Fix a parameter, choose a simpler equation, or measure over a wider range."
    )
    return [Note("undetermined-parameter", text)] if names else []
