"""The results sheet of shapes, or of several curves."""

import math

import numpy as np

from ransac_explorer.core.problem import Problem
from ransac_explorer.core.sheet import Estimates, Sheet
from ransac_explorer.mixture.predictor import Predictor
from ransac_explorer.mixture.results import statistics, undetermined
from ransac_explorer.mixture.verdict import Verdict
from ransac_explorer.structures.scene import Structure, structure_prefix, structures_of


def scene_sheet(problem: Problem, scene: Predictor, verdict: Verdict) -> Sheet:
    """It has no least-squares fit to all the rows, since that would describe none of the structures."""
    kept, structures = verdict.inliers, structures_of(scene)
    dof = sum(item.n_parameters for item in structures)
    numbers = statistics(problem.target[kept], verdict.residuals[kept], verdict.noise[kept], dof)
    if any(item.shape for item in structures):
        numbers["r_squared"] = math.nan
    equation = scene.curve.model.equation
    return Sheet(
        model=scene.description,
        equation=equation.written if equation else "",
        formula="\n".join(
            structure_prefix(label, len(structures)) + _written(item) for label, item in enumerate(structures)
        ),
        fit=Estimates(int(np.count_nonzero(kept)), scene.coefficients or (), numbers),
        all_rows=None,
        reasons=verdict.reason_counts(~kept),
        warnings=tuple(
            dict.fromkeys(str(note) for item in structures for note in undetermined(item.predictor))
        ),
    )


def _written(structure: Structure) -> str:
    predictor, terms = structure.predictor, structure.predictor.coefficients
    text = predictor.curve.model.written(terms, predictor.target_variable) if terms else structure.description
    return f"{text}; {structure.size:,} rows, σ = {structure.noise:.3g}"
