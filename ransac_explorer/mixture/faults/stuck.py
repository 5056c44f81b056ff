"""A stuck sensor: one reading, repeated for longer than its noise allows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ransac_explorer.core.arrays import Floats
from ransac_explorer.mixture.faults.protocol import Fault, Misfit
from ransac_explorer.mixture.sample import Sample

_ODDS = 1e6  # within a run, nothing else is ever seen


@dataclass(frozen=True, eq=False)
class Stuck(Fault):
    """Each of `runs` has its first and last place along one `feature`, and its value."""

    feature: int
    runs: Floats
    reason = "stuck"
    has_rate = False
    essential = stands_apart = discrete = whole = True

    @classmethod
    def usual(cls, sample: Sample) -> Sequence[Self]:
        data = sample.data
        if not data.stuck or data.clock is None:
            return ()
        ends = np.array([rows[[0, -1]] for rows in data.stuck])
        places = data.features(data.warped, ends.ravel())[data.clock.feature].reshape(-1, 2)
        return [cls(data.clock.feature, np.column_stack([places, data.y[ends[:, 0]]]))]

    def odds(self, misfit: Misfit) -> Any:
        return _ODDS * self.density(misfit)

    def density(self, misfit: Misfit) -> Any:
        sample = misfit.sample
        return sample.remember(Stuck, lambda: self.claims(sample.y, sample.warped) & sample.repeated)

    def claims(self, y: Floats, features: Floats) -> Any:
        times = features[self.feature]
        first, last, value = self.runs[(self.runs[:, 0].searchsorted(times, "right") - 1).clip(0)].T
        return (times >= first) & (times <= last) & (y == value)
