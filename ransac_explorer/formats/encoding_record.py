"""How a stored regressor or classifier turns its inputs into features."""

from ransac_explorer.core.records import ArrayRecord, Record
from ransac_explorer.prepare.inputs import Encoding


class EncodingRecord(Record, frozen=True):
    """One entry a feature, which is (value − centre) / scale.

    The value is input number `sources`; or whether that equals `levels`, where not −1; or
    asinh((input − pivot) / knee), where the knee is not 0.
    """

    sources: ArrayRecord
    levels: ArrayRecord
    pivots: ArrayRecord
    knees: ArrayRecord
    centres: ArrayRecord
    scales: ArrayRecord

    @classmethod
    def of(cls, encoding: Encoding) -> "EncodingRecord":
        return cls(
            sources=ArrayRecord.of(encoding.sources),
            levels=ArrayRecord.of(encoding.levels),
            pivots=ArrayRecord.of(encoding.pivots),
            knees=ArrayRecord.of(encoding.knees),
            centres=ArrayRecord.of(encoding.centres),
            scales=ArrayRecord.of(encoding.scales),
        )

    def encoding(self) -> Encoding:
        if not all(self.scales.values):
            raise ValueError("an input has a scale of 0")
        return Encoding(
            sources=self.sources.ints(),
            levels=self.levels.ints(),
            pivots=self.pivots.floats(),
            knees=self.knees.floats(),
            centres=self.centres.floats(),
            scales=self.scales.floats(),
        )
