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

    @property
    def periods(self) -> tuple[float, ...]:
        """Its cycles' periods in the input's units, rounded to remove the error that scaling adds."""
        lengths = (length * self.encoding.scales[feature] for feature, length in self.model.periods)
        return tuple(float(f"{length:.10g}") for length in lengths)

    @property
    def steps(self) -> tuple[tuple[int, float, float], ...]:
        """The input, the place along it, and the height of each lasting step."""
        sources, centres, scales = self.encoding.sources, self.encoding.centres, self.encoding.scales
        return tuple(
            (
                int(sources[feature]),
                float(centres[feature] + place * scales[feature]),
                height * self.target.scale,
            )
            for feature, place, height in self.model.jumps
        )

    def scaled(self, inputs: Floats) -> Floats:
        blocks = self.encoding.blocks(len(inputs))
        parts = [self.model.predict(self.encoding.features(inputs[rows])) for rows in blocks]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)
