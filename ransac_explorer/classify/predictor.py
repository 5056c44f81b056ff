"""A trained classifier that takes raw inputs, and its stored form. Using one needs no numba."""

from dataclasses import asdict, dataclass, fields
from typing import Any

import numpy as np

from ransac_explorer.classify.models import KernelModel, LinearModel, Model
from ransac_explorer.core.arrays import Floats, Ints
from ransac_explorer.core.problem import Variable
from ransac_explorer.prepare.inputs import Encoding

_BLOCK_ROWS = 4096


@dataclass(frozen=True, eq=False)
class ClassPredictor:
    """The model's class i is level `classes[i]` of the target; a level with no rows is never predicted."""

    variables: tuple[Variable, ...]
    target_variable: Variable
    classes: Ints
    encoding: Encoding
    model: Model

    @property
    def description(self) -> str:
        if isinstance(self.model, KernelModel):
            return (
                f"{'Gaussian' if self.model.width else 'linear'} kernel, {len(self.model.centres):,} centres"
            )
        return "linear" if len(self.classes) == 2 else f"linear, {len(self.model.coefficients)} outputs"

    def margins(self, inputs: Floats) -> Floats:
        """Classes × rows: how far each class leads its closest rival, where 1 is on target."""
        return self.model.margins(features_of(self.encoding, inputs))

    def predict(self, inputs: Floats) -> Ints:
        """Indices into the target's levels."""
        return self.classes[self.margins(inputs).argmax(axis=0)]

    def to_dict(self) -> dict[str, Any]:
        return {
            "kind": "classifier",
            "variables": [asdict(variable) for variable in self.variables],
            "target_variable": asdict(self.target_variable),
            "classes": self.classes.tolist(),
            "encoding": _plain(self.encoding),
            "model": _plain(self.model),
        }

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "ClassPredictor":
        """The reverse of `to_dict`; `ValueError` if it is damaged."""
        try:
            *variables, target = (
                Variable(**{**item, "levels": tuple(item["levels"])})
                for item in (*stored["variables"], stored["target_variable"])
            )
            encoding = Encoding(**{name: _numbers(values) for name, values in stored["encoding"].items()})
            predictor = cls(
                tuple(variables), target, _numbers(stored["classes"]), encoding, _model(stored["model"])
            )
            predictor._check()
        except (KeyError, TypeError, IndexError, AttributeError) as error:
            raise ValueError("The stored classifier is incomplete.") from error
        return predictor

    def _check(self) -> None:
        fits = (
            self.classes.shape == (self.model.n_classes,)
            and np.isin(self.classes, np.arange(len(self.target_variable.levels))).all()
            and self.classes.dtype.kind == "i"
            and self.encoding.scales.all()
            and len(self.encoding.sources) == self.model.n_features
        )
        if not fits:
            raise ValueError("The parts of the stored classifier do not match.")
        self.predict(np.zeros((1, len(self.variables))))


def features_of(encoding: Encoding, inputs: Floats) -> Floats:
    """Rows × standardised features. Blocks keep the two transpositions within the cache."""
    features = np.empty((len(inputs), len(encoding.sources)))
    for start in range(0, len(inputs), _BLOCK_ROWS):
        features[start : start + _BLOCK_ROWS] = encoding.features(inputs[start : start + _BLOCK_ROWS]).T
    return features


def model_classes(classes: Ints, labels: Floats) -> Ints:
    """Each label as an index into the sorted `classes`. Only a row forced out can have one outside them."""
    return classes.searchsorted(labels).clip(max=len(classes) - 1)


def _plain(value: Any) -> dict[str, Any]:
    return {item.name: np.asarray(getattr(value, item.name)).tolist() for item in fields(value)}


def _numbers(stored: Any) -> Any:
    values = np.array(stored)
    if not np.isfinite(values).all():
        raise ValueError("The stored classifier holds a value that is not a number.")
    return values


def _model(stored: dict[str, Any]) -> Model:
    shared = (
        int(stored["n_classes"]),
        bool(stored["pairwise"]),
        _numbers(stored["coefficients"]).astype(float),
    )
    if "centres" not in stored:
        return LinearModel(*shared)
    return KernelModel(*shared, _numbers(stored["centres"]).astype(float), float(_numbers(stored["width"])))
