"""A regressor as it is stored: one model, a scene or groups. Importing this module loads numba."""

import msgspec

from ransac_explorer.core.records import Json, Record, VariableRecord, as_json
from ransac_explorer.formats import regressor_record, scene_record
from ransac_explorer.formats.regressor_record import from_version_1
from ransac_explorer.formats.sheet_record import CoefficientRecord
from ransac_explorer.groups.predictor import GroupedPredictor
from ransac_explorer.mixture.predictor import Predictor
from ransac_explorer.structures.scene import Scene

__all__ = ["from_version_1", "restored", "stored"]


class GroupedRecord(Record, frozen=True):
    """`groups` has a `RegressorRecord` for each level of `group`, or null where there is no fit.

    Each takes the other inputs, among which the group's column stands at `place`.
    """

    group: VariableRecord
    place: int
    groups: tuple[Json | None, ...]
    shared: tuple[CoefficientRecord, ...] = ()


def stored(predictor: Predictor | GroupedPredictor) -> Json:
    if isinstance(predictor, Scene):
        return scene_record.stored(predictor)
    if isinstance(predictor, Predictor):
        return regressor_record.stored(predictor)
    members = tuple(regressor_record.stored(item) if item else None for item in predictor.members)
    shared = tuple(map(CoefficientRecord.of, predictor.shared))
    return as_json(
        GroupedRecord(VariableRecord.of(predictor.group_variable), predictor.group, members, shared)
    )


def restored(content: Json) -> Predictor | GroupedPredictor:
    if "structures" in content:
        return scene_record.restored(content)
    if "groups" not in content:
        return regressor_record.restored(content)
    record = msgspec.convert(content, GroupedRecord)
    members = tuple(None if item is None else regressor_record.restored(item) for item in record.groups)
    ((others, target),) = {(item.variables, item.target_variable) for item in members if item}
    if len(members) != len(record.group.levels) or not 0 <= record.place <= len(others):
        raise ValueError("its groups do not match their column")
    variables = (*others[: record.place], record.group.variable(), *others[record.place :])
    return GroupedPredictor(
        variables, target, record.place, members, tuple(item.coefficient() for item in record.shared)
    )
