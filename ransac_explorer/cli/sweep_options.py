"""The flags of `study sweep`, which runs on a user's file or on generated data."""

import argparse
from typing import TYPE_CHECKING

from ransac_explorer.cli.options import add_settings, flag_of, settings_from
from ransac_explorer.cli.table_options import (
    add_reading_flags,
    add_selection_arguments,
    selected_from_arguments,
)
from ransac_explorer.core.settings import Settings
from ransac_explorer.study.catalog import Options

if TYPE_CHECKING:
    from ransac_explorer.study.base import Study

# The flags that only generated data has, and the field of the recipe that each one sets.
_GENERATED = {"shape": "shape", "n_rows": "n_rows", "n_inputs": "n_inputs", "data_noise": "noise"}


def add_sweep_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group(
        "sweep (all flags from here on); with no --data, it generates data"
    ).add_argument
    add(
        "--vary",
        metavar="NAME",
        help="outlier-share (the default), data-noise, n-rows, n-inputs or a setting",
    )
    add("--values", metavar="A,B", help="the values to try, or 'A to B by C'; default: usual ones")
    add("--outlier-share", type=float, metavar="ξ", help="while something else varies: 0.4, or 0 with --data")
    add("--outlier-kind", metavar="KIND", help="uniform, far, clustered or far-input")
    add("--shape", help="case-1, case-2, line, sine, peak, step, sensor, surface or friedman")
    add("--n-rows", type=int, metavar="COUNT", help="the rows to generate")
    add("--n-inputs", type=int, metavar="COUNT", help="the inputs to generate")
    add("--data-noise", type=float, metavar="VALUE", help="the noise to generate")
    add_reading_flags(parser)
    add_selection_arguments(parser)
    add_settings(parser, Settings, leave_out=("method", "random_state", "shape", "n_structures"))


def given_flags(args: argparse.Namespace) -> list[str]:
    """Which of the sweep's flags were typed."""
    parser = argparse.ArgumentParser(add_help=False)
    add_sweep_arguments(parser)
    names = dict.fromkeys([*vars(parser.parse_args([])), *vars(Settings())])
    return [flag_of(name) for name in names if getattr(args, name, None) is not None]


def sweep_from(args: argparse.Namespace, options: Options) -> "Study":
    from ransac_explorer.datasets import Recipe
    from ransac_explorer.study.draws import Generated, OwnData, Population
    from ransac_explorer.study.quantities import OUTLIER_SHARE, quantity_named
    from ransac_explorer.study.sweep import UserSweep

    quantity = quantity_named((args.vary or OUTLIER_SHARE).replace("-", "_"))
    if getattr(args, quantity.name, None) is not None:
        raise ValueError(f"{flag_of(quantity.name)} is what the sweep varies: list its values with --values.")
    values = None if args.values is None else quantity.parse(args.values)
    fields = _GENERATED | {name: name for name in ("outlier_share", "outlier_kind")}
    given = {field: getattr(args, name) for name, field in fields.items() if getattr(args, name) is not None}
    source: Population
    recipe = Recipe(**given)
    if options.data is None:
        if args.target is not None or args.inputs is not None:
            raise ValueError("Name the table that holds those columns, with --data FILE.")
        title, source = recipe.title, Generated(recipe)
    else:
        for name in _GENERATED:
            if getattr(args, name) is not None:
                raise ValueError(f"{flag_of(name)} is for generated data, so it does not go with --data.")
        problem = selected_from_arguments(argparse.Namespace(file=options.data, **vars(args))).problem
        title, source = options.data.name, OwnData(problem, args.outlier_share or 0.0, recipe.kind)
    typed = argparse.Namespace(**vars(args) | {"shape": None})  # here it names the generator
    return UserSweep(title, source, settings_from(typed, Settings()), options, quantity.name, values)
