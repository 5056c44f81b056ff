"""An equation as a setting: its text, and whatever the user knows of its parameters."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

from ransac_explorer.core.formula import Formula, parse
from ransac_explorer.core.library import LIBRARY, Entry

Bounds = tuple[float | None, float | None]


@dataclass(frozen=True, repr=False)
class Equation:
    """A model such as `Equation("y = a * x^b", bounds={"a": (0, None)})`. `text` may be a library name.

    No parameter needs a `start`; one that is given is tried beside those that are sampled. A parameter that
    is `fixed` is not fitted. Making one checks it, and raises `ValueError`.
    """

    text: str
    start: Mapping[str, float] = field(default_factory=dict)
    bounds: Mapping[str, Bounds] = field(default_factory=dict)
    fixed: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not isinstance(self.text, str):
            raise ValueError(f"An equation is text, not {type(self.text).__name__}.")
        names = self.formula.names
        for part, checked in (("start", _number), ("bounds", _bounds), ("fixed", _number)):
            given = getattr(self, part) or {}
            if not isinstance(given, Mapping):
                raise ValueError(f"{part} must be a dict, by the parameters' names.")
            if unknown := [name for name in given if name not in names]:
                raise ValueError(f"{part} names {unknown[0]!r}, which is not in the equation.")
            values = {name: checked(given[name], f"{part}['{name}']") for name in names if name in given}
            object.__setattr__(self, part, values)
        for name, value in (*self.start.items(), *self.fixed.items()):
            low, high = self.limits(name)
            if not low <= value <= high:
                raise ValueError(f"{name} = {value:g} is outside its bounds, {low:g} to {high:g}.")

    @property
    def entry(self) -> Entry | None:
        return LIBRARY.get(self.text)

    @property
    def written(self) -> str:
        """The text in full, for a library name too."""
        return self.entry.text if self.entry else self.text

    @property
    def formula(self) -> Formula:
        return parse(self.written)

    def limits(self, name: str) -> tuple[float, float]:
        """The bounds that were given, or else the library's."""
        usual = 0.0 if self.entry and name in self.entry.positive else None
        low, high = self.bounds.get(name, (usual, None))
        return -math.inf if low is None else low, math.inf if high is None else high

    @property
    def given(self) -> dict[str, Any]:
        """The arguments that would make it again."""
        return {name: value for name, value in vars(self).items() if value}

    def __hash__(self) -> int:
        return hash(self.text)

    def __repr__(self) -> str:
        more = [f", {name}={value!r}" for name, value in self.given.items() if name != "text"]
        return f"Equation({self.text!r}{''.join(more)})"


def is_equation(model: Any) -> bool:
    return isinstance(model, Equation) or (isinstance(model, str) and ("=" in model or model in LIBRARY))


def equation_of(model: Any) -> Equation | None:
    """The equation that a `model` setting stands for, if any. Raises `ValueError` for a mistake in it."""
    if not is_equation(model):
        return None
    return model if isinstance(model, Equation) else Equation(model)


def _number(value: Any, name: str) -> float:
    if not isinstance(value, Real) or not math.isfinite(value):
        raise ValueError(f"{name} must be a finite number, not {value!r}.")
    return float(value)


def _bounds(pair: Any, name: str) -> Bounds:
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        raise ValueError(f"{name} must be a pair (lower, upper), with None for no limit.")
    low, high = (
        None if value in (None, infinity) else _number(value, name)
        for value, infinity in zip(pair, (-math.inf, math.inf), strict=True)
    )
    if low is not None and high is not None and low >= high:
        raise ValueError(f"{name} must have its lower limit below its upper one.")
    return low, high
