"""A fitted model as versioned JSON. Reading one runs no code from the file and loads no scikit-learn."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec

from ransac_explorer.core.atomic import PathLike, write_text
from ransac_explorer.core.problem import Variable
from ransac_explorer.core.records import Json, Record
from ransac_explorer.core.sheet import Sheet
from ransac_explorer.formats.methods import (
    ParameterValues,
    parameter_values,
    predictor_form,
    restored_values,
    stored_values,
)
from ransac_explorer.formats.sheet_record import SheetRecord
from ransac_explorer.formats.stored import Format, unchanged
from ransac_explorer.tables.table import Table

MAX_BYTES = 500_000_000


class ModelRecord(Record, frozen=True):
    """`predictor` is a `RegressorRecord` or a `ClassifierRecord`, as `method` says."""

    method: str
    predictor: Json
    settings: ParameterValues = msgspec.field(default_factory=dict)
    named_inputs: bool = True
    classes: list[bool | int | float | str] | None = None
    results: SheetRecord | None = None


def _from_version_1(old: Json) -> Json:
    return old | {"predictor": predictor_form(old["method"]).from_version_1(old["predictor"])}


FORMAT = Format("model", ModelRecord, (_from_version_1, unchanged))


@dataclass(frozen=True, eq=False)
class SavedModel:
    """A regressor's or classifier's predictor, with the `settings` that it was fitted with.

    `named_inputs` is false when the names are only x1, x2, ... `classes` holds a classifier's labels where
    they are not the plain text of the target's levels.
    """

    method: str
    predictor: Any
    settings: dict[str, Any] = field(default_factory=dict)
    named_inputs: bool = True
    classes: list[Any] | None = None
    sheet: Sheet | None = None

    @classmethod
    def of(cls, predictor: Any, settings: Any, sheet: Sheet | None = None) -> "SavedModel":
        values = parameter_values(settings)
        del values["method"]
        if group := getattr(predictor, "group_variable", None):
            values["group"] = group.name
        return cls(settings.method, predictor, values, sheet=sheet)

    def variables_in(self, table: Table) -> tuple[Variable, ...]:
        """The inputs as `table` names them. Unnamed ones match a table of exactly that many columns."""
        variables = self.predictor.variables
        if (
            self.named_inputs
            or len(table.columns) != len(variables)
            or any(v.name in table for v in variables)
        ):
            return variables
        return tuple(replace(item, name=name) for item, name in zip(variables, table.names, strict=True))


def write_model(path: PathLike, model: SavedModel, *sources: PathLike | None) -> None:
    """Raises `ValueError` for a wrapped scikit-learn regressor, which has no form but a pickle."""
    predictor = predictor_form(model.method).stored(model.predictor)
    results = SheetRecord.of(model.sheet) if model.sheet else None
    record = ModelRecord(
        model.method, predictor, stored_values(model.settings), model.named_inputs, model.classes, results
    )
    write_text(path, FORMAT.dumps(record), *sources)


def read_model(path: PathLike) -> SavedModel:
    if not Path(path).exists():
        raise ValueError(f"There is no file '{path}'.")
    with Path(path).open("rb") as file:
        data = file.read(MAX_BYTES)
    with FORMAT.reading(path):
        record = FORMAT.loads(data, path)
        predictor = predictor_form(record.method).restored(record.predictor)
        if record.classes is not None and len(record.classes) != len(predictor.target_variable.levels):
            raise ValueError("its classes do not match its target")
        settings, sheet = restored_values(record.settings), record.results.sheet() if record.results else None
        return SavedModel(record.method, predictor, settings, record.named_inputs, record.classes, sheet)
