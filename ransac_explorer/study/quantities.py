"""What a sweep can vary: a property of the data, or any one setting of the fit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ransac_explorer.core.arrays import Floats
from ransac_explorer.core.parameters import AUTO, Parameter, parameters_of
from ransac_explorer.core.settings import Settings
from ransac_explorer.datasets import Recipe
from ransac_explorer.study.catalog import unknown_name
from ransac_explorer.study.charts import Axis

OUTLIER_SHARE = "outlier_share"
PAPER_SHARES = tuple(step / 20 for step in range(11))
MOST_VALUES = 100


@dataclass(frozen=True)
class Quantity:
    """`name` heads its column, and `field` is its name in a recipe (`of_data`) or in the settings.

    The `usual` values of one that is `scaled` are multiples of the target's spread.
    """

    name: str
    field: str
    parameter: Parameter
    of_data: bool
    usual: tuple[Any, ...]
    scaled: bool = False
    percent: bool = False

    @property
    def label(self) -> str:
        return f"{self.parameter.label} {self.parameter.symbol}".strip()

    def usual_values(self, spread: float) -> tuple[Any, ...]:
        if not self.scaled:
            return self.usual
        unit = 10.0 ** round(np.log10(spread or 1))
        return tuple(float(f"{value * unit:.3g}") for value in self.usual)

    def parse(self, text: str) -> tuple[Any, ...]:
        """Values between commas or spaces, or "A to B by C". A share may be typed as a percentage."""
        words = text.replace(",", " ").split()
        if len(words) != 5 or words[1::2] != ["to", "by"]:
            return self.checked([self._value(word) for word in words])
        first, last, step = values = [self._value(word) for word in words[::2]]
        if not (_numeric(values) and step > 0 and 0 <= (last - first) / step < MOST_VALUES):
            raise ValueError(
                f"A range of {self.name} must rise in under {MOST_VALUES} steps, as '{text}' does not."
            )
        count = int((last - first) / step + 1e-9) + 1
        return self.checked([round(first + index * step, 12) for index in range(count)])

    def text(self, values: Sequence[Any]) -> str:
        """The reverse of `parse`."""
        if len(values) > 5 and _numeric(values) and np.ptp(np.diff(values)) < 1e-12 * values[-1]:
            step = round(values[1] - values[0], 12)
            return f"{self.show(values[0])} to {self.show(values[-1])} by {self.show(step)}"
        return ", ".join(map(self.show, values))

    def _value(self, word: str) -> Any:
        in_percent = self.percent and word.endswith("%")
        value = self.parameter.parse(word.removesuffix("%") if in_percent else word)
        return round(value / 100, 12) if in_percent and not isinstance(value, str) else value

    def checked(self, values: Sequence[Any]) -> tuple[Any, ...]:
        """The distinct values, in rising order if they are numbers; `ValueError` for a bad one."""
        if not 1 <= len(values) <= MOST_VALUES:
            raise ValueError(f"Give from 1 to {MOST_VALUES} values of {self.name}, not {len(values)}.")
        for value in values:
            if not self.parameter.accepts(value):
                raise ValueError(f"{self.name} must be {self.parameter.expected}, not {value!r}.")
        if self.parameter.kinds == (float,):
            values = [value if isinstance(value, str) else float(value) for value in values]
        distinct = list({str(value): value for value in values}.values())
        return tuple(sorted(distinct) if _numeric(distinct) else distinct)

    def show(self, value: Any) -> str:
        if isinstance(value, float):
            return f"{100 * value:.10g}%" if self.percent else repr(value)
        return str(value)

    def axis(self, values: Sequence[Any]) -> tuple[Axis, Floats]:
        """The axis for these values, and where each one lies on it."""
        label = self.label[0].upper() + self.label[1:]
        if not _numeric(values):
            return Axis(label, names=tuple(map(self.show, values))), np.arange(float(len(values)))
        log = not self.percent and min(values) > 0 and max(values) >= 20 * min(values)
        whole = all(isinstance(value, int) for value in values)
        return Axis(label, log, self.percent, whole=whole), np.array(values, dtype=float)


def _numeric(values: Sequence[Any]) -> bool:
    return not any(isinstance(value, str | bool) for value in values)


_RECIPE, _SETTINGS = parameters_of(Recipe), parameters_of(Settings)
_STEPS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5)


def _of_data(name: str, field: str, label: str, usual: tuple[Any, ...], **more: bool) -> Quantity:
    return Quantity(name, field, replace(_RECIPE[field], label=label), True, usual, **more)


def _setting(name: str, *usual: Any, label: str = "", **more: bool) -> Quantity:
    parameter = replace(_SETTINGS[name], label=label or _SETTINGS[name].label, takes_regressor=False)
    switch = (False, True) if bool in parameter.kinds else ()
    return Quantity(name, name, parameter, False, usual or switch or tuple(parameter.words), **more)


_LISTED = (
    _of_data(OUTLIER_SHARE, OUTLIER_SHARE, "true outlier share", PAPER_SHARES, percent=True),
    _of_data("data_noise", "noise", "true noise", _STEPS, scaled=True),
    _of_data("n_rows", "n_rows", "rows", (50, 100, 200, 500, 1000, 2000, 5000)),
    _of_data("n_inputs", "n_inputs", "inputs", (5, 7, 10, 15)),
    _setting("outlier_fraction", 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, label="believed outlier share", percent=True),
    _setting("subset_size", 4, 5, 7, 10, 14, 20),
    _setting("noise", *_STEPS, label="believed noise", scaled=True),
    _setting("min_support", 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4),
    _setting("n_trials", 10, 20, 50, 100, 200, 500, 1000),
    _setting("model", AUTO, "network", "linear", "polynomial", "spline"),
    _setting("hidden_units", 1, 2, 3, 5, 10, 20),
    _setting("trial_hidden_units", 1, 2, 3),
    _setting("degree", 1, 2, 3, 4, 6, 8),
    _setting("stop_share", 0.3, 0.5, 0.7, 0.85, 1.0, percent=True),
    _setting("span", 1.0, 2.0, 5.0, 10.0, 20.0, scaled=True),
    _setting("support_share", 0.3, 0.4, 0.5, 0.56, 0.6, percent=True),
    _setting("n_buckets", 1, 2, 3, 5, 7),
    _setting("min_distance", 0.0, 0.05, 0.1, 0.2, 0.5),
    _setting("confidence", 0.5, 0.8, 0.9, 0.99, percent=True),
    _setting("inlier_probability", 0.8, 0.9, 0.95, 0.99, percent=True),
    _setting("false_discovery_rate", 0.001, 0.003, 0.01, 0.03, 0.1),
)
QUANTITIES = {quantity.name: quantity for quantity in _LISTED}
# The method is a line of the chart, the seed changes with each run, and the others are facts of the data.
_NOT_VARIED = ("method", "random_state", "period", "wrap", "shared", "shape", "n_structures")
QUANTITIES |= {name: _setting(name) for name in _SETTINGS if name not in (*QUANTITIES, *_NOT_VARIED)}


def quantity_named(name: str) -> Quantity:
    if name not in QUANTITIES:
        raise unknown_name("quantity to vary", name, list(QUANTITIES))
    return QUANTITIES[name]
