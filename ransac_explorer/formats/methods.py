"""What a file's `method` stands for: an estimator, a class of settings and a stored form of predictor."""

from collections.abc import Mapping
from typing import Any, Protocol

from ransac_explorer.classify.settings import ClassifierSettings
from ransac_explorer.core.equation import Equation
from ransac_explorer.core.parameters import parameters_of
from ransac_explorer.core.records import Json
from ransac_explorer.core.settings import MODEL_WISE, POINT_WISE, Settings
from ransac_explorer.formats import classifier_record

ESTIMATOR_NAMES = {
    POINT_WISE: "PointWiseRANSAC",
    MODEL_WISE: "ModelWiseRANSAC",
    "olam": "OLAM",
    "adaline": "Adaline",
    "rolam": "ROLAM",
    "radaline": "Radaline",
    "kernel-lms": "KernelLMS",
}

# Settings are stored under their documented names, which are those of the estimators' parameters.
# An `Equation` is stored as a dict of its arguments.
ParameterValues = dict[str, bool | int | float | str | dict[str, Any] | tuple[float | str, ...] | None]


class PredictorForm(Protocol):
    """A module that defines a predictor's record."""

    def stored(self, predictor: Any) -> Json: ...

    def restored(self, content: Json) -> Any: ...

    def from_version_1(self, old: Json) -> Json: ...


def regresses(method: str) -> bool:
    if method not in ESTIMATOR_NAMES:
        raise ValueError("its method is unknown")
    return method in (POINT_WISE, MODEL_WISE)


def predictor_form(method: str) -> PredictorForm:
    if not regresses(method):
        return classifier_record
    from ransac_explorer.formats import grouped_record  # only now, since it loads numba

    return grouped_record


def stored_if_possible(method: str, predictor: Any) -> Json | None:
    """None for no predictor, and for a wrapped regressor, which has no stored form."""
    try:
        return None if predictor is None else predictor_form(method).stored(predictor)
    except ValueError:
        return None


def parameter_values(settings: Any) -> ParameterValues:
    """The values of some settings, or of a generator's recipe."""
    return stored_values({name: getattr(settings, name) for name in parameters_of(settings)})


def stored_values(values: Mapping[str, Any]) -> ParameterValues:
    return {name: value.given if isinstance(value, Equation) else value for name, value in values.items()}


def restored_values(values: Mapping[str, Any]) -> dict[str, Any]:
    if not isinstance(model := values.get("model"), dict):
        return dict(values)
    parts = (model.get(part, {}) for part in ("start", "bounds", "fixed"))
    return {**values, "model": Equation(model.get("text", ""), *parts)}


def with_parameters(settings_class: Any, values: Mapping[str, Any]) -> Any:
    """A parameter that `values` lacks takes its default, and one that is not known is passed over."""
    values = restored_values(values)
    return settings_class(**{name: values[name] for name in parameters_of(settings_class) if name in values})


def settings_from(values: Mapping[str, Any]) -> Settings | ClassifierSettings:
    return with_parameters(
        Settings if regresses(values.get("method", POINT_WISE)) else ClassifierSettings, values
    )
