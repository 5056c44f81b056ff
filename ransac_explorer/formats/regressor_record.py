"""A regressor's predictor as it is stored: what predicting and judging need, and nothing of its training.

Importing this module loads numba.
"""

import msgspec
import numpy as np

from ransac_explorer.core.catalog import FAMILIES
from ransac_explorer.core.records import (
    ArrayRecord,
    Json,
    Record,
    VariableRecord,
    as_json,
    record_among,
    variable_records,
    variables_of,
)
from ransac_explorer.formats.encoding_record import EncodingRecord
from ransac_explorer.formats.relations_record import RelationsRecord
from ransac_explorer.mixture.likelihoods.protocol import restored_likelihood
from ransac_explorer.mixture.predictor import Predictor
from ransac_explorer.models.curve import Curve
from ransac_explorer.models.shapes.family import ShapeFamily
from ransac_explorer.prepare.angles import Wrap
from ransac_explorer.prepare.inputs import Domain
from ransac_explorer.prepare.targets import TargetScale


class DomainRecord(Record, frozen=True):
    ranges: ArrayRecord
    fences: ArrayRecord
    encoding: EncodingRecord
    middle: ArrayRecord
    whitener: ArrayRecord

    @classmethod
    def of(cls, domain: Domain) -> "DomainRecord":
        return cls(
            ranges=ArrayRecord.of(domain.ranges),
            fences=ArrayRecord.of(domain.fences),
            encoding=EncodingRecord.of(domain.encoding),
            middle=ArrayRecord.of(domain.middle),
            whitener=ArrayRecord.of(domain.whitener),
        )

    def domain(self) -> Domain:
        return Domain(
            self.ranges.floats(),
            self.fences.floats(),
            self.encoding.encoding(),
            self.middle.floats(),
            self.whitener.floats(),
        )


class RegressorRecord(Record, frozen=True):
    """The model and the noise are in units of `target_scale`, from `target_centre`.

    Each is the record of its own family or noise model, which its `family` or `kind` names.
    """

    inputs: tuple[VariableRecord, ...]
    target: VariableRecord
    encoding: EncodingRecord
    model: Json
    target_centre: float
    target_scale: float
    domain: DomainRecord
    noise: Json
    threshold: float | None = None
    cutoff: float = 0.0
    rounding: float = 0.0
    tail_excuse: float | None = None
    residual_dof: float | None = None
    error_profile: ArrayRecord | None = None
    side: int = 0
    wrap: tuple[float, float] | None = None  # the lowest angle, and a full turn
    relations: RelationsRecord | None = None


def stored(predictor: Predictor) -> Json:
    """Raises `ValueError` for a wrapped scikit-learn regressor, which has no form but a pickle."""
    curve = predictor.curve
    record = RegressorRecord(
        inputs=variable_records(predictor.variables),
        target=VariableRecord.of(predictor.target_variable),
        encoding=EncodingRecord.of(curve.encoding),
        model=as_json(curve.model.record()),
        target_centre=curve.target.centre,
        target_scale=curve.target.scale,
        domain=DomainRecord.of(predictor.domain),
        noise=as_json(predictor.likelihood.record()),
        threshold=predictor.threshold,
        cutoff=predictor.cutoff,
        rounding=predictor.rounding,
        tail_excuse=predictor.tail_excuse if predictor.tail_excuse < np.inf else None,
        residual_dof=predictor.residual_dof,
        error_profile=None if predictor.error_profile is None else ArrayRecord.of(predictor.error_profile),
        side=predictor.side,
        wrap=(wrap.low, wrap.turn) if (wrap := curve.target.wrap) else None,
        relations=RelationsRecord.of(predictor.relations) if predictor.relations else None,
    )
    return as_json(record)


def restored(content: Json) -> Predictor:
    """The reverse of `stored`. It tries the predictor out, so that damage shows now and not in use."""
    record = msgspec.convert(content, RegressorRecord)
    scale = TargetScale(
        record.target_centre, record.target_scale, Wrap(*record.wrap) if record.wrap else None
    )
    encoding, domain = record.encoding.encoding(), record.domain.domain()
    kinds = [kind for family in (*FAMILIES.items(), ShapeFamily) for kind in family.records]
    model = record_among(kinds, record.model)
    predictor = Predictor(
        variables=variables_of(record.inputs),
        target_variable=record.target.variable(),
        curve=Curve(encoding, model.model(len(encoding.sources)), scale),
        domain=domain,
        likelihood=restored_likelihood(record.noise, len(domain.encoding.sources)),
        threshold=record.threshold,
        cutoff=record.cutoff,
        rounding=record.rounding,
        tail_excuse=record.tail_excuse or np.inf,
        residual_dof=record.residual_dof,
        error_profile=record.error_profile.floats().reshape(2, -1) if record.error_profile else None,
        side=record.side,
        relations=record.relations.relations() if record.relations else None,
    )
    lowest = domain.ranges[None, :, 0]  # an equation may have no value at 0
    probe = np.where(abs(lowest) < 1e300, lowest, 0.0) + np.zeros((1, len(predictor.variables)))
    with np.errstate(all="ignore"):
        fitted, band = predictor.judge(probe, probe[:, 0]).fitted, predictor.band(probe)
    if not np.isfinite(fitted).all() or np.isnan(band).any():
        raise ValueError("it gives no finite prediction")
    return predictor


def from_version_1(old: Json) -> Json:
    curve, domain = old["curve"], old["domain"]
    return {
        "inputs": old["variables"],
        "target": old["target_variable"],
        "encoding": curve["encoding"],
        "model": _model_from_version_1(curve["model"]),
        "target_centre": curve["target"]["centre"],
        "target_scale": curve["target"]["scale"],
        "domain": domain | {"ranges": domain["fences"]},  # version 1 had no ranges; its fences are nearest
        "noise": _noise_from_version_1(old["scatter"]),
        "threshold": old["threshold"],
        "cutoff": old["cutoff"],
        "rounding": old["rounding"],
    }


def _model_from_version_1(old: Json) -> Json:
    new = old | {"family": old["type"].lower()}
    if "dof" in old:
        new["degrees_of_freedom"] = old["dof"]
    if "knots" in old:
        new |= {"knot_places": old["knots"]["places"], "knot_positions": old["knots"]["positions"]}
    return new


def _noise_from_version_1(old: Json) -> Json:
    new = {"kind": "constant", "variance": old["variance"], "degrees_of_freedom": old["dof"]}
    if old["profile"] is None:
        return new
    # Its profile was the variance itself, and is now relative to the overall one.
    profile = _model_from_version_1(old["profile"])
    return new | {
        "kind": "varying",
        "variance": 1.0,
        "profile": profile,
        "along": old["along"],
        "floor": old["floor"],
    }
