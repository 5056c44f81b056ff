"""The flags that say what is known of an equation's parameters."""

import argparse
from dataclasses import replace
from typing import Any

from ransac_explorer.core.equation import equation_of
from ransac_explorer.core.settings import Settings

_PARTS = ("start", "bounds", "fixed")


def add_equation_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("an equation's parameters (none needs any of these)").add_argument
    add("--start", type=_values, metavar="a=1,b=2", help="values to try beside the sampled ones")
    add("--bounds", type=_bounds, metavar="a=0:,b=1:5", help="lower:upper; either may be left out")
    add("--fixed", type=_values, metavar="a=1,b=2", help="values that are not fitted")


def with_equation_arguments(args: argparse.Namespace, settings: Settings) -> Settings:
    given = {part: getattr(args, part) for part in _PARTS if getattr(args, part)}
    if not given:
        return settings
    if (equation := equation_of(settings.model)) is None:
        raise ValueError(f"--{next(iter(given))} needs an equation as the --model.")
    return replace(settings, model=replace(equation, **given))


def _pairs(text: str) -> dict[str, str]:
    return {name.strip(): value for name, _, value in (item.partition("=") for item in text.split(","))}


def _values(text: str) -> dict[str, float]:
    try:
        return {name: float(value) for name, value in _pairs(text).items()}
    except ValueError:
        raise argparse.ArgumentTypeError(f"must be like a=1,b=2, not '{text}'") from None


def _bounds(text: str) -> dict[str, Any]:
    try:
        return {
            name: [float(end) if end.strip() else None for end in pair.split(":")]
            for name, pair in _pairs(text).items()
        }
    except ValueError:
        raise argparse.ArgumentTypeError(f"must be like a=0:,b=1:5, not '{text}'") from None
