"""A fitted model as versioned JSON. Reading one runs no code from the file and loads no scikit-learn."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from ransac_explorer.core.atomic import PathLike, write_text
from ransac_explorer.core.parameters import parameters_of
from ransac_explorer.core.problem import Variable
from ransac_explorer.core.settings import MODEL_WISE, POINT_WISE
from ransac_explorer.formats.stored import Format
from ransac_explorer.tables.table import Table

FORMAT = Format("model", 1)
MAX_BYTES = 500_000_000
ESTIMATOR_NAMES = {
    POINT_WISE: "PointWiseRANSAC",
    MODEL_WISE: "ModelWiseRANSAC",
    "olam": "OLAM",
    "adaline": "Adaline",
    "rolam": "ROLAM",
    "radaline": "Radaline",
    "kernel-lms": "KernelLMS",
}


@dataclass(frozen=True, eq=False)
class Model:
    """A regressor's or classifier's predictor, with the `settings` that it was fitted with.

    `named_inputs` is false when the names are only x1, x2, ... `classes` holds a classifier's labels where
    they are not the plain text of the target's levels.
    """

    method: str
    predictor: Any
    settings: dict[str, Any] = field(default_factory=dict)
    named_inputs: bool = True
    classes: list[Any] | None = None

    @classmethod
    def of(cls, predictor: Any, settings: Any) -> "Model":
        values = {name: getattr(settings, name) for name in parameters_of(settings)}
        return cls(values.pop("method"), predictor, values)

    @property
    def is_regressor(self) -> bool:
        return self.method in (POINT_WISE, MODEL_WISE)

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


def write_model(path: PathLike, model: Model, *sources: PathLike | None) -> None:
    """Raises `ValueError` for a wrapped scikit-learn regressor, which has no form but a pickle."""
    content = {
        "method": model.method,
        "predictor": model.predictor.to_dict(),
        "settings": model.settings,
        "named_inputs": model.named_inputs,
        "classes": model.classes,
    }
    write_text(path, FORMAT.dumps(content), *sources)


def read_model(path: PathLike) -> Model:
    if not Path(path).exists():
        raise ValueError(f"There is no file '{path}'.")
    with Path(path).open("rb") as file:
        data = file.read(MAX_BYTES)
    with FORMAT.reading(path):
        content = FORMAT.loads(data, path)
        method, classes = content["method"], content["classes"]
        if method not in ESTIMATOR_NAMES:
            raise ValueError("its method is unknown")
        predictor = predictor_from(method, content["predictor"])
        if classes is not None and np.shape(classes) != (len(predictor.target_variable.levels),):
            raise ValueError("its classes do not match its target")
        return Model(method, predictor, dict(content["settings"]), bool(content["named_inputs"]), classes)


def predictor_from(method: str, stored: dict[str, Any]) -> Any:
    """The predictor that a method's `to_dict` stood for."""
    if method in (POINT_WISE, MODEL_WISE):
        from ransac_explorer.mixture.predictor import Predictor

        return Predictor.from_dict(stored)
    from ransac_explorer.classify.predictor import ClassPredictor

    return ClassPredictor.from_dict(stored)
