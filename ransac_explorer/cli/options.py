"""Flags made from a settings class, so that each default, limit and help text is written once."""

import argparse
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from ransac_explorer.core.parameters import Parameter, parameters_of
from ransac_explorer.core.settings import MODEL_WISE_ONLY, POINT_WISE, POINT_WISE_ONLY, Settings

AnySettings = TypeVar("AnySettings")


def flag_of(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def add_settings(parser: argparse.ArgumentParser, defaults: Any, leave_out: Collection[str] = ()) -> None:
    """Add a flag for each field of `defaults`, a settings class or instance."""
    group = parser.add_argument_group("settings")
    for name, parameter in parameters_of(defaults).items():
        if name in leave_out:
            continue
        typed = replace(parameter, takes_regressor=False)
        text = f"{typed.help} Takes {typed.expected}; the default is {getattr(defaults, name)}."
        text = f"{typed.help} Put commas between their names." if typed.takes_names else text
        switch: dict[str, Any] = {"nargs": "?", "const": True} if bool in typed.kinds else {}
        group.add_argument(
            flag_of(name),
            type=_converter(typed),
            default=argparse.SUPPRESS,
            metavar=typed.symbol or "VALUE",
            help=text.replace("%", "%%"),
            **switch,
        )


def given_settings(args: argparse.Namespace, defaults: Any) -> dict[str, Any]:
    """The settings that were typed, by name."""
    return {name: getattr(args, name) for name in parameters_of(defaults) if hasattr(args, name)}


def settings_from(args: argparse.Namespace, defaults: AnySettings) -> AnySettings:
    """The settings instance `defaults`, changed by the flags that were typed."""
    return replace(defaults, **given_settings(args, defaults))  # type: ignore[type-var]


def method_settings(args: argparse.Namespace, defaults: Settings) -> Settings:
    """As `settings_from`, refusing a flag that only the other consensus method uses."""
    settings = settings_from(args, defaults)
    for name in MODEL_WISE_ONLY if settings.method == POINT_WISE else POINT_WISE_ONLY:
        if name in given_settings(args, settings):
            raise ValueError(f"{flag_of(name)} has no effect with --method {settings.method}.")
    return settings


def add_jobs(parser: argparse.ArgumentParser) -> None:
    """Add `--n-jobs`, for `core.run.threaded_run`."""
    parser.add_argument(
        "--n-jobs",
        type=int,
        default=-1,
        metavar="COUNT",
        help="Cores to use; -1, the default, is all of them. The result does not depend on it.",
    )


def check_destinations(
    args: argparse.Namespace, tables: Collection[str], others: Collection[str], *sources: Any
) -> None:
    """Check the flags that name files to write, so that a mistake costs no waiting and leaves no file.

    Neither FILE nor any other of the `sources` may be written.
    """
    from ransac_explorer.core.atomic import check_destination
    from ransac_explorer.export.writer import check_table_destination

    seen: dict[Path, str] = {}
    for name in (*tables, *others):
        if path := getattr(args, name):
            (check_table_destination if name in tables else check_destination)(path, args.file, *sources)
            if (other := seen.setdefault(Path(path).resolve(), name)) != name:
                raise ValueError(f"{flag_of(other)} and {flag_of(name)} name the same file.")


def _converter(parameter: Parameter) -> Callable[[str], Any]:
    def convert(text: str) -> Any:
        value = parameter.parse(text)
        if not parameter.accepts(value):
            raise argparse.ArgumentTypeError(f"must be {parameter.expected}, not '{text}'")
        return value

    return convert
