"""A trained classifier that takes raw inputs. Using one needs no numba."""

from dataclasses import dataclass

import numpy as np

from ransac_explorer.classify.models import DecisionRule, KernelModel
from ransac_explorer.core.arrays import Floats, Ints
from ransac_explorer.core.problem import Variable
from ransac_explorer.prepare.inputs import Encoding

_BLOCK_ROWS = 4096


@dataclass(frozen=True, eq=False)
class ClassPredictor:
    """The model's class i is level `classes[i]` of the target; a level with no rows is never predicted."""

    variables: tuple[Variable, ...]
    target_variable: Variable
    classes: Ints
    encoding: Encoding
    model: DecisionRule

    @property
    def description(self) -> str:
        if isinstance(self.model, KernelModel):
            return (
                f"{'Gaussian' if self.model.width else 'linear'} kernel, {len(self.model.centres):,} centres"
            )
        return "linear" if len(self.classes) == 2 else f"linear, {len(self.model.coefficients)} outputs"

    def margins(self, inputs: Floats) -> Floats:
        """Classes × rows: how far each class leads its closest rival, where 1 is on target."""
        return self.model.margins(features_of(self.encoding, inputs))

    def predict(self, inputs: Floats) -> Ints:
        """Indices into the target's levels."""
        return self.classes[self.margins(inputs).argmax(axis=0)]


def features_of(encoding: Encoding, inputs: Floats) -> Floats:
    """Rows × standardised features. Blocks keep the two transpositions within the cache."""
    features = np.empty((len(inputs), len(encoding.sources)))
    for start in range(0, len(inputs), _BLOCK_ROWS):
        features[start : start + _BLOCK_ROWS] = encoding.features(inputs[start : start + _BLOCK_ROWS]).T
    return features


def model_classes(classes: Ints, labels: Floats) -> Ints:
    """Each label as an index into the sorted `classes`. Only a row forced out can have one outside them."""
    return classes.searchsorted(labels).clip(max=len(classes) - 1)
