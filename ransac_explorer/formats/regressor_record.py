"""A regressor's predictor as it is stored: what predicting and judging need, and nothing of its training.

Importing this module loads numba.
"""

import msgspec
import numpy as np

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
from ransac_explorer.mixture.noise import Noise
from ransac_explorer.mixture.predictor import Curve, Predictor
from ransac_explorer.models.additive import Additive
from ransac_explorer.models.network import Network
from ransac_explorer.models.polynomial import Polynomial
from ransac_explorer.models.spline import Knots, Spline
from ransac_explorer.prepare.inputs import Domain
from ransac_explorer.prepare.targets import TargetScale

_NOT_STORED = np.empty(0)  # what only further training would read


class NetworkRecord(Record, frozen=True, tag_field="family", tag="network"):
    n_features: int
    weights: ArrayRecord
    offset: float
    scale: float
    covariance_root: ArrayRecord | None = None

    @classmethod
    def of(cls, model: Network) -> "NetworkRecord":
        root = None if model.covariance_root is None else ArrayRecord.of(model.covariance_root)
        return cls(model.n_features, ArrayRecord.of(model.weights), model.offset, model.scale, root)

    def model(self) -> Network:
        root = None if self.covariance_root is None else self.covariance_root.floats()
        return Network(
            self.n_features, self.weights.floats(), self.offset, self.scale, _NOT_STORED, covariance_root=root
        )


class PolynomialRecord(Record, frozen=True, tag_field="family", tag="polynomial"):
    curved: tuple[bool, ...]
    degree: int
    coefficients: ArrayRecord
    covariance_root: ArrayRecord

    @classmethod
    def of(cls, model: Polynomial) -> "PolynomialRecord":
        coefficients, root = ArrayRecord.of(model.coefficients), ArrayRecord.of(model.covariance_root)
        return cls(model.curved, model.degree, coefficients, root)

    def model(self) -> Polynomial:
        return Polynomial(self.curved, self.degree, self.coefficients.floats(), self.covariance_root.floats())


class SplineRecord(Record, frozen=True, tag_field="family", tag="spline"):
    knot_places: ArrayRecord
    knot_positions: ArrayRecord
    coefficients: ArrayRecord
    covariance: ArrayRecord
    degrees_of_freedom: float

    @classmethod
    def of(cls, model: Spline) -> "SplineRecord":
        return cls(
            knot_places=ArrayRecord.of(model.knots.places),
            knot_positions=ArrayRecord.of(model.knots.positions),
            coefficients=ArrayRecord.of(model.coefficients),
            covariance=ArrayRecord.of(model.covariance),
            degrees_of_freedom=model.dof,
        )

    def model(self) -> Spline:
        return Spline(
            knots=Knots(self.knot_places.floats(), self.knot_positions.floats()),
            coefficients=self.coefficients.floats(),
            covariance=self.covariance.floats(),
            stiffness=_NOT_STORED,
            dof=self.degrees_of_freedom,
            tightest=0.0,
        )


class AdditiveRecord(Record, frozen=True, tag_field="family", tag="additive"):
    ranges: ArrayRecord
    n_waves: ArrayRecord
    coefficients: ArrayRecord
    covariance_root: ArrayRecord
    degrees_of_freedom: float

    @classmethod
    def of(cls, model: Additive) -> "AdditiveRecord":
        return cls(
            ranges=ArrayRecord.of(model.ranges),
            n_waves=ArrayRecord.of(model.n_waves),
            coefficients=ArrayRecord.of(model.coefficients),
            covariance_root=ArrayRecord.of(model.covariance_root),
            degrees_of_freedom=model.dof,
        )

    def model(self) -> Additive:
        return Additive(
            ranges=self.ranges.floats(),
            n_waves=self.n_waves.ints(),
            coefficients=self.coefficients.floats(),
            covariance_root=self.covariance_root.floats(),
            prior=_NOT_STORED,
            dof=self.degrees_of_freedom,
        )


class DomainRecord(Record, frozen=True):
    fences: ArrayRecord
    encoding: EncodingRecord
    middle: ArrayRecord
    whitener: ArrayRecord

    @classmethod
    def of(cls, domain: Domain) -> "DomainRecord":
        return cls(
            fences=ArrayRecord.of(domain.fences),
            encoding=EncodingRecord.of(domain.encoding),
            middle=ArrayRecord.of(domain.middle),
            whitener=ArrayRecord.of(domain.whitener),
        )

    def domain(self) -> Domain:
        return Domain(
            self.fences.floats(), self.encoding.encoding(), self.middle.floats(), self.whitener.floats()
        )


class NoiseRecord(Record, frozen=True):
    """A `profile` gives the log variance `along` a feature (−1 for the fit), above a `floor`."""

    variance: float
    degrees_of_freedom: float
    profile: SplineRecord | None = None
    along: int = -1
    floor: float = 0.0

    @classmethod
    def of(cls, noise: Noise) -> "NoiseRecord":
        profile = None if noise.profile is None else SplineRecord.of(noise.profile)
        return cls(noise.variance, noise.dof, profile, noise.along, noise.floor)

    def noise(self) -> Noise:
        profile = None if self.profile is None else self.profile.model()
        return Noise(self.variance, self.degrees_of_freedom, profile, self.along, self.floor)


class RegressorRecord(Record, frozen=True):
    """The model and the noise are in units of `target_scale`, from `target_centre`."""

    inputs: tuple[VariableRecord, ...]
    target: VariableRecord
    encoding: EncodingRecord
    model: NetworkRecord | PolynomialRecord | SplineRecord | AdditiveRecord
    target_centre: float
    target_scale: float
    domain: DomainRecord
    noise: NoiseRecord
    threshold: float | None = None
    cutoff: float = 0.0
    rounding: float = 0.0


def stored(predictor: Predictor) -> Json:
    """Raises `ValueError` for a wrapped scikit-learn regressor, which has no form but a pickle."""
    curve = predictor.curve
    record = RegressorRecord(
        inputs=variable_records(predictor.variables),
        target=VariableRecord.of(predictor.target_variable),
        encoding=EncodingRecord.of(curve.encoding),
        model=_model_record(curve),
        target_centre=curve.target.centre,
        target_scale=curve.target.scale,
        domain=DomainRecord.of(predictor.domain),
        noise=NoiseRecord.of(predictor.scatter),
        threshold=predictor.threshold,
        cutoff=predictor.cutoff,
        rounding=predictor.rounding,
    )
    return as_json(record)


def _model_record(curve: Curve) -> NetworkRecord | PolynomialRecord | SplineRecord | AdditiveRecord:
    match curve.model:
        case Network() as network:
            return NetworkRecord.of(network)
        case Polynomial() as polynomial:
            return PolynomialRecord.of(polynomial)
        case Spline() as spline:
            return SplineRecord.of(spline)
        case Additive() as additive:
            return AdditiveRecord.of(additive)
    raise ValueError(
        f"A scikit-learn regressor ({curve.model.description}) cannot be stored as JSON. "
        "Choose the network, linear, polynomial or spline model."
    )


def restored(content: Json) -> Predictor:
    """The reverse of `stored`. It tries the predictor out, so that damage shows now and not in use."""
    record = msgspec.convert(content, RegressorRecord)
    scale = TargetScale(record.target_centre, record.target_scale)
    predictor = Predictor(
        variables=variables_of(record.inputs),
        target_variable=record.target.variable(),
        curve=Curve(record.encoding.encoding(), record.model.model(), scale),
        domain=record.domain.domain(),
        scatter=record.noise.noise(),
        threshold=record.threshold,
        cutoff=record.cutoff,
        rounding=record.rounding,
    )
    probe = np.zeros((1, len(predictor.variables)))
    with np.errstate(all="ignore"):
        fitted, band = predictor.judge(probe, probe[:, 0]).fitted, predictor.band(probe)
    if not np.isfinite(fitted).all() or np.isnan(band).any():
        raise ValueError("it gives no finite prediction")
    return predictor


def from_version_1(old: Json) -> Json:
    curve, noise = old["curve"], old["scatter"]
    profile = noise["profile"] and _model_from_version_1(noise["profile"])
    return {
        "inputs": old["variables"],
        "target": old["target_variable"],
        "encoding": curve["encoding"],
        "model": _model_from_version_1(curve["model"]),
        "target_centre": curve["target"]["centre"],
        "target_scale": curve["target"]["scale"],
        "domain": old["domain"],
        "noise": noise | {"degrees_of_freedom": noise["dof"], "profile": profile},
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
