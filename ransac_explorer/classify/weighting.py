"""From a row's error to its weight."""

from dataclasses import dataclass
from functools import cache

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
    """A weight function at the scale s.

    With a `fade`, rows beyond their target lose weight too: half of it at that distance.
    """

    function: str
    scale: float = GUARDED_SCALE
    fade: float = 0.0

    @property
    def code(self) -> int:
        return kernels.FUNCTIONS.index(self.function)

    @property
    def reach(self) -> float:
        """k s: the error at which the function's argument is 1."""
        return TUNING[self.function] * self.scale

    def __call__(self, errors: ArrayLike) -> Floats:
        errors = np.asarray(errors, np.float64)
        if not self.fade:
            return kernels.weights(self.code, errors / self.reach)
        return kernels.weights(self.code, np.maximum(errors, 0) / self.reach) * faded(errors, self.fade)

    def loss(self, errors: Floats) -> Floats:
        """ρ(e), whose slope is e w(e), held level beyond an error of 4."""
        return np.interp(abs(errors), *_loss_table(self))


def faded(errors: Floats, fade: float) -> Floats:
    return 1 / (1 + (np.minimum(errors, 0) / fade) ** 2)


def textbook_scale(errors: Floats) -> float:
    """median |e| / 0.6745."""
    return max(float(np.median(abs(errors))) / _MAD_OF_GAUSSIAN, _LEAST_SCALE)


@cache
def _loss_table(weighting: Weighting) -> tuple[Floats, Floats]:
    edges, step = np.linspace(0, 4, 65, retstep=True)
    middles = edges[1:] - step / 2
    return edges, np.concatenate([[0], np.cumsum(middles * weighting(middles)) * step])
