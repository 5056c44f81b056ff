"""The relations among a regressor's inputs, as they are stored."""

import numpy as np

from ransac_explorer.core.records import ArrayRecord, Record
from ransac_explorer.prepare.gaussian import Gaussian, Scale
from ransac_explorer.prepare.relations import Reading, Relations


class ReadingRecord(Record, frozen=True):
    """A scale is its values, their scores and its knee. What cannot be contradicted has no limit."""

    scales: tuple[tuple[tuple[float, ...], tuple[float, ...], float], ...]
    mean: ArrayRecord
    covariance: ArrayRecord
    limits: tuple[float | None, ...]

    @classmethod
    def of(cls, reading: Reading) -> "ReadingRecord":
        return cls(
            tuple(
                (tuple(item.values.tolist()), tuple(item.scores.tolist()), item.knee)
                for item in reading.scales
            ),
            ArrayRecord.of(reading.gaussian.mean),
            ArrayRecord.of(reading.gaussian.covariance),
            tuple(limit if limit < np.inf else None for limit in reading.limits.tolist()),
        )

    def reading(self) -> Reading:
        return Reading(
            tuple(Scale(np.array(values), np.array(scores), knee) for values, scores, knee in self.scales),
            Gaussian(self.mean.floats(), self.covariance.floats()),
            np.array([limit or np.inf for limit in self.limits]),
        )


class RelationsRecord(Record, frozen=True):
    measured: ArrayRecord
    sources: ArrayRecord
    levels: ArrayRecord
    shares: ArrayRecord
    readings: tuple[ReadingRecord, ...]

    @classmethod
    def of(cls, item: Relations) -> "RelationsRecord":
        measured, sources, levels, shares = map(
            ArrayRecord.of, (item.measured, item.sources, item.levels, item.shares)
        )
        return cls(measured, sources, levels, shares, tuple(map(ReadingRecord.of, item.readings)))

    def relations(self) -> Relations:
        readings = tuple(item.reading() for item in self.readings)
        return Relations(
            self.measured.ints(), self.sources.ints(), self.levels.floats(), self.shares.floats(), readings
        )
