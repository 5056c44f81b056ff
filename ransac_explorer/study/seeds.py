"""How much of a fit is chance: the same data and settings, with other random draws."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints, Mask
from ransac_explorer.core.run import Run
from ransac_explorer.result import Result
from ransac_explorer.study.scoring import rms

if TYPE_CHECKING:
    from ransac_explorer.mixture.predictor import Predictor

SEEDS = 20
_PROBES = 300
_PARALLEL_UP_TO_ROWS = 50_000  # beyond this each fit uses every core itself, and several would fill memory


@dataclass(frozen=True, eq=False)
class SeedSpread:
    """The fits so far. `flags` counts, for each row, those that flag it.

    `fitted` is seeds × `probes`, which are some of the first fit's inliers.
    """

    predictors: tuple[Predictor, ...]
    flags: Ints
    probes: Ints
    fitted: Floats
    total: int = SEEDS

    @property
    def done(self) -> int:
        return len(self.predictors)

    @property
    def wavering(self) -> Mask:
        """The rows whose verdict depends on the seed."""
        return (self.flags > 0) & (self.flags < self.done)

    @property
    def departures(self) -> Floats:
        """Each seed's fit at the probes, less the median of them all."""
        return self.fitted - np.median(self.fitted, axis=0)

    @property
    def farthest(self) -> float:
        """The largest of the `departures`."""
        return float(abs(self.departures).max())

    @property
    def spread(self) -> float:
        """The typical standard deviation of the fit between seeds, in the target's units."""
        return rms(self.fitted.std(axis=0))


def try_seeds(result: Result, run: Run) -> SeedSpread:
    """Repeat `result` with the seeds that follow its own, reporting the `SeedSpread` after each."""
    from ransac_explorer.fit import fit

    problem, settings = result.problem, result.settings
    probes = np.flatnonzero(result.inlier_mask) if result.inlier_mask.any() else np.arange(problem.n_rows)
    probes = probes[np.argsort(problem.inputs[probes, 0], kind="stable")]
    probes = probes[np.linspace(0, len(probes) - 1, min(len(probes), _PROBES)).astype(int)]
    spread = SeedSpread(
        (result.predictor,), (~result.inlier_mask).astype(np.int32), probes, result.fitted[None, probes]
    )
    small = problem.n_rows <= _PARALLEL_UP_TO_ROWS
    outer, inner = (run, run.serial()) if small else (run.serial(), replace(run, progress=None))

    def refit(offset: int) -> Result:
        return fit(problem, replace(settings, random_state=(settings.random_state + offset) % 2**32), inner)

    for other in outer.map(refit, range(1, SEEDS)):
        spread = SeedSpread(
            (*spread.predictors, other.predictor),
            spread.flags + ~other.inlier_mask,
            probes,
            np.vstack([spread.fitted, other.fitted[probes]]),
        )
        run.report(spread)
    return spread
