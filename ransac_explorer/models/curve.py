"""A trained model in the user's own units."""

from dataclasses import dataclass

import numpy as np

from ransac_explorer.core.arrays import Floats
from ransac_explorer.models.protocol import Model
from ransac_explorer.prepare.inputs import Encoding
from ransac_explorer.prepare.targets import TargetScale


@dataclass(frozen=True, eq=False)
class Curve:
    """A model together with the scaling of its inputs and its target."""

    encoding: Encoding
    model: Model
    target: TargetScale

    def predict(self, inputs: Floats) -> Floats:
        return self.target.unscaled(self.scaled(inputs))

    def scaled(self, inputs: Floats) -> Floats:
        blocks = self.encoding.blocks(len(inputs))
        parts = [self.model.predict(self.encoding.features(inputs[rows])) for rows in blocks]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)
