"""Junk: targets that are uniform and have nothing to do with the curve, as in the paper's eq. 3."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints
from ransac_explorer.core.kernel import kernel
from ransac_explorer.mixture.faults.protocol import Fault, Misfit
from ransac_explorer.mixture.sample import Sample

_NARROWEST = 6.0  # in σ: rows that spread no wider than the noise are not junk
_PRIOR_ROWS = 0.1  # a pseudo-count in each range, so that none is ever ruled out


@dataclass(frozen=True, eq=False)
class Junk(Fault):
    """`shares` says how it divides among the sample's nested ranges of the target."""

    shares: Floats

    @classmethod
    def usual(cls, sample: Sample) -> Sequence[Self]:
        return [cls(np.full(len(sample.widths), 1 / len(sample.widths)))]

    def density(self, misfit: Misfit) -> Any:
        return _densities(self.shares, misfit.sample.shells, misfit.sample.widths, misfit.sigmas)

    def learnt(self, misfit: Misfit, posterior: Floats, good: Floats) -> Self:
        if len(misfit.sample.widths) == len(self.shares) == 1:
            return self
        counts = np.bincount(misfit.sample.shells, posterior, len(misfit.sample.widths)) + _PRIOR_ROWS
        return type(self)(counts / counts.sum())


@dataclass(frozen=True, eq=False)
class RemoteJunk(Junk):
    """Junk among rows far out in the inputs. The bulk's rate says nothing of them, so the odds are even."""

    has_rate, essential = False, True

    @classmethod
    def usual(cls, sample: Sample) -> Sequence[Self]:
        return super().usual(sample) if sample.remote.any() else ()

    def odds(self, misfit: Misfit) -> Any:
        return misfit.sample.remote

    def price(self, sample: Sample, count: float) -> float:
        return 0.0


@kernel
def _densities(shares: Floats, shells: Ints, widths: Floats, sigmas: Floats) -> Floats:
    out = np.empty(len(sigmas))
    for row in range(len(out)):
        shell = shells[row] if len(shares) > 1 else 0
        out[row] = shares[shell] / max(widths[shell], _NARROWEST * sigmas[row])
    return out
