"""The flags that save a project, for `fit` and `classify`."""

import argparse
import sys
from typing import Any

from ransac_explorer.cli.table_options import split_columns


def add_project_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("a project for the window").add_argument
    add("--save-project", metavar="NAME.ransac", help="the columns used, the settings and the result")
    add("--keep-columns", metavar="COL,COL", help="unused columns to put in the project too")
    add("--keep-all-columns", action="store_true", help="put every column in the project")


def kept_columns(args: argparse.Namespace, table: Any) -> tuple[str, ...]:
    """Call it before the fit, so that a mistyped name costs no waiting."""
    if (args.keep_columns or args.keep_all_columns) and not args.save_project:
        raise ValueError("Columns can only be kept in a project. Add --save-project.")
    named = tuple(table.column(key).name for key in split_columns(table, args.keep_columns or ""))
    return table.names if args.keep_all_columns else named


def write_project(args: argparse.Namespace, state: Any, result: Any, keep: tuple[str, ...]) -> None:
    """Save the project if one was asked for, and say on standard error what it holds."""
    from ransac_explorer.formats.project import Project, save_project
    from ransac_explorer.state.sharing import contents

    if args.save_project:
        save_project(args.save_project, Project.of(state, result), keep)
        print(f"Saved {args.save_project}. {contents(state, keep)}", file=sys.stderr)
