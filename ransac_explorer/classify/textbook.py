"""OLAM, and ROLAM by the textbook rule: one output for each class, and a scale estimated from the errors."""

import numpy as np

from ransac_explorer.classify.models import LinearModel, one_per_class
from ransac_explorer.classify.settings import CONSTANT, ClassifierSettings
from ransac_explorer.classify.training import Examples, Step, Training
from ransac_explorer.classify.weighting import Weighting, textbook_scale
from ransac_explorer.core.arrays import Floats
from ransac_explorer.core.parameters import AUTO
from ransac_explorer.core.progress import Progress
from ransac_explorer.core.run import Run

MAX_ROUNDS = 50
_SETTLED = 1e-8


def train_textbook(examples: Examples, settings: ClassifierSettings, run: Run) -> Training:
    """Least squares, then iteratively reweighted least squares if the settings are robust."""
    ridge = 0.0 if settings.ridge == AUTO else float(settings.ridge)
    function = settings.weight_function if settings.robust else CONSTANT
    design = np.column_stack([examples.features, np.ones(len(examples))])
    targets = one_per_class(examples.n_classes)[examples.classes].T
    coefficients = _least_squares(design, targets.T, np.ones(len(examples)), ridge).T
    steps: list[Step] = []
    for index in range(MAX_ROUNDS + 1):
        model = LinearModel(examples.n_classes, False, coefficients)
        caption = f"Round {index}: refitted with the weights" if index else "Least squares on every row"
        if not settings.robust:
            return Training([Step(model, (Weighting(CONSTANT),), caption)], {"ridge": ridge})
        errors = targets - coefficients @ design.T
        weightings = tuple(Weighting(function, textbook_scale(output)) for output in errors)
        steps.append(Step(model, weightings, caption))
        if index and abs(coefficients - steps[-2].model.coefficients).max() < _SETTLED:
            break
        run.report(Progress("Reweighting", index, MAX_ROUNDS))
        coefficients = np.empty_like(coefficients)
        for output, weighting in enumerate(weightings):
            run.check()
            weights = np.where(examples.trusted, 1.0, weighting(errors[output]))
            coefficients[output] = _least_squares(design, targets[output], weights, ridge)
    return Training(steps, {"ridge": ridge})


def _least_squares(design: Floats, targets: Floats, weights: Floats, ridge: float) -> Floats:
    """Where several answers fit equally, as with more inputs than rows, this gives one of small norm."""
    weighted = design.T * weights
    gram = weighted @ design
    gram[np.diag_indices(len(gram) - 1)] += ridge
    # One extreme cell must not make every other column look negligible.
    sizes = np.sqrt(np.maximum(np.diag(gram), 1.0))[:, None]
    inverse = np.linalg.pinv(gram / sizes / sizes.T, 1e-13, hermitian=True) / sizes / sizes.T
    return inverse @ (weighted @ targets)
