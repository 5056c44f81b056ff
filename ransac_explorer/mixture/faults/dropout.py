"""A dropout: a run of one repeated value along the only input, entered and left by a jump."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ransac_explorer.core.arrays import Mask
from ransac_explorer.mixture.faults.protocol import Misfit
from ransac_explorer.mixture.faults.repeated import RepeatedValue
from ransac_explorer.mixture.sample import Sample

_ODDS = 1e6  # within a run, nothing else is ever seen
_FEWEST_ROWS = 3
_JUMP = 10.0  # times the usual step between neighbours; a curve that comes to rest at the value makes none


@dataclass(frozen=True, eq=False)
class Dropout(RepeatedValue):
    """The `rows` of the runs. Priced one by one they would cost so much that a curve would dive to them."""

    rows: Mask
    has_rate = False

    @classmethod
    def usual(cls, sample: Sample) -> Sequence[Self]:
        if not sample.data.one_dimensional or not len(sample.repeated_values):
            return ()
        others = sample.y[~sample.repeated]
        step = np.median(abs(np.diff(others))) if len(others) > 1 else np.inf
        found = []
        for value in sample.repeated_values:
            edges = np.flatnonzero(np.diff(sample.y == value, prepend=False, append=False)).reshape(-1, 2)
            beside = np.pad(abs(sample.y - value), 1, constant_values=np.inf)[edges + np.array([0, 1])]
            rows = np.zeros(len(sample.y), bool)
            runs = edges[(beside.min(axis=1) > _JUMP * step) & (np.diff(edges)[:, 0] >= _FEWEST_ROWS)]
            for first, end in runs:
                rows[first:end] = True
            if len(runs):
                found.append(cls(float(value), rows))
        return found

    def odds(self, misfit: Misfit) -> Any:
        return _ODDS * self.rows
