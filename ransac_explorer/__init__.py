"""Robust regression, outlier detection and classification under label noise.

The public names load on first use, so importing the package loads no Qt, scikit-learn or numba.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_MODULES = ("baselines", "datasets", "theory")
_HOMES = {
    "PointWiseRANSAC": "estimators.regressors",
    "ModelWiseRANSAC": "estimators.regressors",
    "ShapeRANSAC": "estimators.shapes",
    "Equation": "core.equation",
    "OLAM": "estimators.classifiers",
    "Adaline": "estimators.classifiers",
    "ROLAM": "estimators.classifiers",
    "Radaline": "estimators.classifiers",
    "KernelLMS": "estimators.classifiers",
    "save_model": "estimators.storage",
    "load_model": "estimators.storage",
    "ExtrapolationWarning": "estimators.regressors",
    "register_family": "models.registry",
    "read_table": "tables.reader",
    "explore": "gui.launch",
}
__all__ = [*_HOMES, *_MODULES]


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"{__name__}.{name}")
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted(__all__)
