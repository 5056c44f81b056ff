"""A classifier's predictor as it is stored."""

from typing import Any

import msgspec
import numpy as np

from ransac_explorer.classify.models import DecisionRule, KernelModel, LinearModel
from ransac_explorer.classify.predictor import ClassPredictor
from ransac_explorer.core.records import (
    ArrayRecord,
    Json,
    Record,
    VariableRecord,
    as_json,
    variable_records,
    variables_of,
)
from ransac_explorer.formats.encoding_record import EncodingRecord


class KernelRecord(Record, frozen=True):
    """A `width` of 0 is the linear kernel."""

    centres: ArrayRecord
    width: float


class ClassifierRecord(Record, frozen=True):
    """`classes` index the target's levels.

    `coefficients` has a row for each output, which is a pair of classes if `pairwise`. It has a column for
    each of a kernel's centres or, with no kernel, for each feature and then the intercept.
    """

    inputs: tuple[VariableRecord, ...]
    target: VariableRecord
    classes: tuple[int, ...]
    encoding: EncodingRecord
    pairwise: bool
    coefficients: ArrayRecord
    kernel: KernelRecord | None = None

    def rule(self) -> DecisionRule:
        shared = len(self.classes), self.pairwise, self.coefficients.floats()
        if self.kernel is None:
            return LinearModel(*shared)
        return KernelModel(*shared, self.kernel.centres.floats(), self.kernel.width)


def stored(predictor: ClassPredictor) -> Json:
    rule = predictor.model
    kernel = KernelRecord(ArrayRecord.of(rule.centres), rule.width) if isinstance(rule, KernelModel) else None
    record = ClassifierRecord(
        inputs=variable_records(predictor.variables),
        target=VariableRecord.of(predictor.target_variable),
        classes=tuple(predictor.classes.tolist()),
        encoding=EncodingRecord.of(predictor.encoding),
        pairwise=rule.pairwise,
        coefficients=ArrayRecord.of(rule.coefficients),
        kernel=kernel,
    )
    return as_json(record)


def restored(content: Json) -> ClassPredictor:
    """The reverse of `stored`. It tries the predictor out, so that damage shows now and not in use."""
    record = msgspec.convert(content, ClassifierRecord)
    encoding, rule = record.encoding.encoding(), record.rule()
    known = set(record.classes) <= set(range(len(record.target.levels)))
    if not known or len(encoding.sources) != rule.n_features:
        raise ValueError("the parts of its classifier do not match")
    predictor = ClassPredictor(
        variables_of(record.inputs), record.target.variable(), np.array(record.classes), encoding, rule
    )
    predictor.predict(np.zeros((1, len(record.inputs))))
    return predictor


def from_version_1(old: Json) -> Json:
    rule = old["model"]
    return {
        "inputs": old["variables"],
        "target": old["target_variable"],
        "classes": old["classes"],
        "encoding": {name: _flat(values) for name, values in old["encoding"].items()},
        "pairwise": rule["pairwise"],
        "coefficients": _flat(rule["coefficients"]),
        "kernel": {"centres": _flat(rule["centres"]), "width": rule["width"]} if "centres" in rule else None,
    }


def _flat(nested: list[Any]) -> Json:
    """Version 1 held an array as nested lists."""
    return {"shape": np.shape(nested), "values": np.ravel(nested).tolist()}
