"""Frozen dataclasses to and from JSON values, guided by their annotations.

Field names and model class names are therefore part of the stored formats.
"""

from dataclasses import fields, is_dataclass
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints

Stored = TypeVar("Stored")


def flatten(value: Any) -> Any:
    if is_dataclass(value):
        parts = {item.name: flatten(getattr(value, item.name)) for item in fields(value)}
        return {"type": type(value).__name__, **parts}
    if isinstance(value, tuple):
        return [flatten(item) for item in value]
    if isinstance(value, np.ndarray):
        # JSON has no infinity, and an empty list has no shape.
        finite = np.nan_to_num(value) if value.dtype.kind == "f" else value
        return {"shape": list(value.shape), "values": finite.ravel().tolist()}
    return value.item() if isinstance(value, np.generic) else value


def rebuild(stored: Any, kind: type[Stored], models: tuple[type, ...]) -> Stored:
    """`models` are the classes that may stand where an annotation names a protocol."""
    return _rebuild(stored, kind, {model.__name__: model for model in models})


def _rebuild(stored: Any, kind: Any, models: dict[str, type]) -> Any:
    origin, options = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        return None if stored is None and NoneType in options else _rebuild(stored, options[0], models)
    if kind in (Floats, Ints):
        values = np.array(stored["values"], np.float64 if kind == Floats else np.int64).reshape(
            stored["shape"]
        )
        if not np.isfinite(values).all():
            raise ValueError("an array holds a value that is not a number")
        return values
    if origin is tuple:
        return tuple(_rebuild(item, options[0], models) for item in stored)
    if kind in (float, int, bool, str) or origin is Literal:
        fits = stored in options if options else type(stored) is kind or (kind, type(stored)) == (float, int)
        if not fits:
            raise ValueError(f"{stored!r} is not a valid {getattr(kind, '__name__', 'value')}")
        return float(stored) if kind is float else stored
    built: Any = kind if is_dataclass(kind) else models[stored["type"]]
    hints = get_type_hints(built)
    return built(
        **{item.name: _rebuild(stored[item.name], hints[item.name], models) for item in fields(built)}
    )
