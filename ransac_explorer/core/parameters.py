"""Each setting's default, limits and wording, defined once for the estimators, the flags and the forms.

This module imports no numpy, so that `--help` stays quick.
"""

import math
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any

from ransac_explorer.core.equation import is_equation

AUTO = "auto"


@dataclass(frozen=True)
class Parameter:
    """What one setting accepts: any of `words`, or a value of one of `kinds` between `low` and `high`."""

    label: str
    help: str
    symbol: str = ""
    words: Collection[str] = ()
    kinds: tuple[type, ...] = ()
    low: float = -math.inf
    high: float = math.inf
    low_open: bool = False
    high_open: bool = False
    takes_regressor: bool = False
    takes_equation: bool = False
    several: bool = False  # whether it takes a sequence of its numbers too
    takes_names: bool = False  # whether it takes any number of names, and nothing else
    family: str = ""  # the only family of curves that reads it

    def accepts(self, value: Any) -> bool:
        if self.takes_names:
            return isinstance(value, str | list | tuple) and all(isinstance(name, str) for name in value)
        if self.takes_equation and is_equation(value):
            return True
        if isinstance(value, str):
            return value in self.words
        if value is None:
            return type(None) in self.kinds
        if type(value).__name__ == "bool":  # numpy's too
            return bool in self.kinds
        if isinstance(value, Real):
            right_kind = float in self.kinds or (int in self.kinds and isinstance(value, Integral))
            return right_kind and self._within_limits(float(value))
        if self.several and (isinstance(value, list | tuple) or getattr(value, "ndim", 0) == 1):
            return len(value) > 0 and all(isinstance(item, Real) and self.accepts(item) for item in value)
        is_regressor = hasattr(value, "fit") and hasattr(value, "predict") and not isinstance(value, type)
        return self.takes_regressor and is_regressor

    def _within_limits(self, number: float) -> bool:
        above = number > self.low if self.low_open else number >= self.low
        below = number < self.high if self.high_open else number <= self.high
        return math.isfinite(number) and above and below

    @property
    def expected(self) -> str:
        """The accepted values, in words."""
        options = [f"'{word}'" for word in self.words]
        if bool in self.kinds:
            options += ["True", "False"]
        if float in self.kinds or int in self.kinds:
            limits = []
            if math.isfinite(self.low):
                limits.append(f"{'>' if self.low_open else '≥'} {self.low:,.12g}")
            if math.isfinite(self.high):
                limits.append(f"{'<' if self.high_open else '≤'} {self.high:,.12g}")
            noun = "a number" if float in self.kinds else "a whole number"
            options.append(f"{noun} {' and '.join(limits)}".strip())
        if self.several:
            options.append("several of those")
        if type(None) in self.kinds and self.words:
            options.append("None")
        if self.takes_names:
            options.append("a list of names")
        if self.takes_equation:
            options.append("an equation, by its library name or as text with '='")
        if self.takes_regressor:
            options.append("a scikit-learn regressor")
        return " or ".join(options)

    def parse(self, text: str) -> Any:
        """The value that typed `text` stands for; what is no value stays text, for `check` to refuse."""
        if self.takes_names:
            return tuple(filter(None, map(str.strip, text.split(","))))
        word = text.strip().lower()
        if bool in self.kinds and word in ("true", "yes", "on", "false", "no", "off"):
            return word in ("true", "yes", "on")
        if word == "none" and type(None) in self.kinds:
            return None
        if self.several and "," in word:
            with suppress(ValueError):
                return tuple(float(item) for item in word.split(","))
        for kind in (int, float):
            if kind in self.kinds:
                with suppress(ValueError):
                    return kind(word)
        return word if word in self.words else text


def setting(default: Any, label: str, help: str, **accepted: Any) -> Any:
    """A field of a frozen settings dataclass, with its `Parameter`."""
    return field(default=default, metadata={"parameter": Parameter(label, help, **accepted)})


def parameters_of(settings: Any) -> dict[str, Parameter]:
    """The `Parameter` of each field of a settings class or instance, in order."""
    return {item.name: item.metadata["parameter"] for item in fields(settings)}


def check(settings: Any) -> None:
    """Raise `ValueError`, naming the first setting whose value is not accepted."""
    for item in fields(settings):
        parameter, value = item.metadata["parameter"], getattr(settings, item.name)
        if not parameter.accepts(value):
            raise ValueError(f"{item.name} must be {parameter.expected}, not {value!r}.")


def in_form_words(message: str, settings: Any) -> str:
    """A message with each setting called what its form calls it. Quoted text is the user's, and stays."""
    if "_" not in message and " = " not in message:  # most have neither, and a table may hold thousands
        return message
    words = {
        name: f"the {item.label} {item.symbol}".strip() for name, item in parameters_of(settings).items()
    }
    # A name of one word is a setting only where it is given a value: "noise" is plain English too.
    names = "|".join(name if "_" in name else f"^{name}(?= = )" for name in words)

    def reworded(found: re.Match[str]) -> str:
        text = words.get(found[0], found[0])
        return text[0].upper() + text[1:] if found.start() == 0 else text

    return re.sub(rf"(?<!\w)'[^']*'|\b(?:{names})\b", reworded, message)


def chosen(value: Any, automatic: Any) -> Any:
    """A setting's value, or `automatic` where it is `"auto"`."""
    return automatic if isinstance(value, str) and value == AUTO else value
