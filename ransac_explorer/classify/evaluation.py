"""How well a classifier does on rows that it has not seen."""

from collections.abc import Iterator, Sequence

import numpy as np

from ransac_explorer.classify.models import DecisionRule, KernelModel
from ransac_explorer.classify.predictor import ClassPredictor, features_of
from ransac_explorer.core.arrays import Floats, Ints
from ransac_explorer.core.problem import Problem


def confusion(truth: Ints, predicted: Ints, n_levels: int) -> Ints:
    """Counts, with a row for each true class and a column for each predicted one."""
    return np.bincount(truth * n_levels + predicted, minlength=n_levels**2).reshape(n_levels, n_levels)


def balanced_accuracy(counts: Ints) -> float:
    """The mean, over the classes that occur in a confusion matrix, of the share predicted rightly."""
    totals = counts.sum(axis=1)
    return float(np.mean(counts.diagonal()[totals > 0] / totals[totals > 0]))


def confusions(history: Sequence[ClassPredictor], held_out: Problem) -> list[Ints]:
    """The confusion matrix after each step of one training."""
    last, truth = history[-1], held_out.target.astype(np.intp)
    outputs = _outputs([step.model for step in history], features_of(last.encoding, held_out.inputs))
    predictions = (last.classes[last.model.lead(step).argmax(axis=0)] for step in outputs)
    return [confusion(truth, predicted, len(last.target_variable.levels)) for predicted in predictions]


def _outputs(models: list[DecisionRule], features: Floats) -> Iterator[Floats]:
    if not isinstance(models[-1], KernelModel):
        return (model.outputs(features) for model in models)
    nearness = models[-1].nearness(features)  # training only ever adds centres, so this serves every step
    return (model.coefficients @ nearness[: model.coefficients.shape[1]] for model in models)
