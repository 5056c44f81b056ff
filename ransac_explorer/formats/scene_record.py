"""Shapes or several curves, as they are stored. Importing this module loads numba."""

import msgspec
import numpy as np

from ransac_explorer.core.arrays import require_shape
from ransac_explorer.core.records import ArrayRecord, Json, Record, as_json
from ransac_explorer.formats import regressor_record
from ransac_explorer.structures.extent import Extent
from ransac_explorer.structures.scene import Scene, Structure
from ransac_explorer.structures.space import Ranks


class StructureRecord(Record, frozen=True):
    """`predictor` is a `RegressorRecord`. `extent` has three rows: the low ends, the high ends, the spans."""

    predictor: Json
    extent: ArrayRecord
    leak: float
    rates: tuple[float, float]
    size: int
    n_parameters: float

    @classmethod
    def of(cls, item: Structure) -> "StructureRecord":
        extent = ArrayRecord.of(np.array([item.extent.low, item.extent.high, item.extent.spans]))
        predictor = regressor_record.stored(item.predictor)
        return cls(predictor, extent, item.extent.leak, item.rates, item.size, item.n_parameters)

    def structure(self) -> Structure:
        low, high, spans = self.extent.floats().reshape(3, -1)
        predictor, extent = regressor_record.restored(self.predictor), Extent(low, high, spans, self.leak)
        return Structure(predictor, extent, self.rates, self.size, self.n_parameters)


class SceneRecord(Record, frozen=True):
    """`lead` is the `RegressorRecord` of the largest structure, or of a stand-in where there is none."""

    lead: Json
    structures: tuple[StructureRecord, ...]
    junk: float
    ranked_inputs: tuple[int, ...] | None = None
    quantiles: ArrayRecord | None = None


def stored(scene: Scene) -> Json:
    structures = tuple(map(StructureRecord.of, scene.structures))
    columns = quantiles = None
    if scene.ranks:
        columns, quantiles = tuple(scene.ranks.columns.tolist()), ArrayRecord.of(scene.ranks.quantiles)
    return as_json(SceneRecord(regressor_record.stored(scene), structures, scene.junk, columns, quantiles))


def restored(content: Json) -> Scene:
    record = msgspec.convert(content, SceneRecord)
    lead = regressor_record.restored(record.lead)
    structures = [item.structure() for item in record.structures]
    ranks = None
    if record.ranked_inputs is not None and record.quantiles is not None:
        ranks = Ranks(np.array(record.ranked_inputs, np.int64), record.quantiles.floats())
        require_shape(ranks.quantiles, (len(ranks.columns), ranks.quantiles.shape[-1]))
    scene = Scene.of(lead, structures, record.junk, ranks)
    probe = np.zeros((1, len(lead.variables)))
    for item in structures:
        if item.predictor.variables != lead.variables or (item.shape is None) == scene.of_shapes:
            raise ValueError("its structures do not match one another")
        if any(item.rates):
            require_shape(item.extent.low, (len(scene.along(item, probe)),))
    return scene
