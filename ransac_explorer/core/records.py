"""The parts that stored files are made of.

A record's field names are a file's keys, so they outlive any renaming of the class that it stands for.
A field may be added at any time if it has a default. Any other change needs a new version and a migration.
"""

import operator
from collections.abc import Sequence
from functools import reduce
from typing import Any, Literal, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from ransac_explorer.core.arrays import Floats, Ints
from ransac_explorer.core.problem import Variable

Json = dict[str, Any]
Tagged = TypeVar("Tagged")


class Record(msgspec.Struct, frozen=True):
    """Reading one checks every field's type, and passes over keys that it does not know."""


class ArrayRecord(Record, frozen=True):
    """An array's `values` in row-major order. JSON has no infinity, so the largest float stands for it."""

    shape: tuple[int, ...]
    values: list[int | float]

    @classmethod
    def of(cls, array: NDArray[Any]) -> "ArrayRecord":
        return cls(array.shape, np.nan_to_num(array).ravel().tolist())

    def floats(self) -> Floats:
        return np.array(self.values, np.float64).reshape(self.shape)

    def ints(self) -> Ints:
        return np.array(msgspec.convert(self.values, list[int]), np.int64).reshape(self.shape)


class VariableRecord(Record, frozen=True):
    name: str
    kind: Literal["number", "date", "category"] = "number"
    levels: tuple[str, ...] = ()
    log: bool = False
    unit: str = ""

    @classmethod
    def of(cls, variable: Variable) -> "VariableRecord":
        return cls(variable.name, variable.kind, variable.levels, variable.log, variable.unit)

    def variable(self) -> Variable:
        return Variable(name=self.name, kind=self.kind, levels=self.levels, log=self.log, unit=self.unit)


def variable_records(variables: Sequence[Variable]) -> tuple[VariableRecord, ...]:
    return tuple(map(VariableRecord.of, variables))


def variables_of(records: Sequence[VariableRecord]) -> tuple[Variable, ...]:
    return tuple(record.variable() for record in records)


def record_among(kinds: Sequence[type[Tagged]], content: Json) -> Tagged:
    """`content` as whichever of these tagged records it says that it is."""
    return msgspec.convert(content, reduce(operator.or_, dict.fromkeys(kinds)))


def as_json(record: Record) -> Json:
    """The record as plain values. `msgspec.convert` is the way back."""
    return msgspec.to_builtins(record, enc_hook=_plain)


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    raise ValueError(f"A {type(value).__name__} cannot be saved in a file.")
