"""From a row's error to its weight."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ransac_explorer.classify import kernels
from ransac_explorer.classify.settings import TUNING
from ransac_explorer.core.arrays import Floats

# With this scale bisquare reaches 0 at an error of 2, the gap between the two targets.
GUARDED_SCALE = 2 / TUNING["bisquare"]
_MAD_OF_GAUSSIAN = 0.6744897501960817
_LEAST_SCALE = 1e-9


@dataclass(frozen=True)
class Weighting:
    """A weight function at the scale s. If `one_sided`, a row beyond its own target keeps full weight."""

    function: str
    scale: float = GUARDED_SCALE
    one_sided: bool = False

    @property
    def code(self) -> int:
        return kernels.FUNCTIONS.index(self.function)

    @property
    def reach(self) -> float:
        """k s: the error at which the function's argument is 1."""
        return TUNING[self.function] * self.scale

    def __call__(self, errors: ArrayLike) -> Floats:
        errors = np.asarray(errors, np.float64)
        return kernels.weights(self.code, (np.maximum(errors, 0) if self.one_sided else errors) / self.reach)


def textbook_scale(errors: Floats) -> float:
    """median |e| / 0.6745."""
    return max(float(np.median(abs(errors))) / _MAD_OF_GAUSSIAN, _LEAST_SCALE)
