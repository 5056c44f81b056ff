"""`ransac-explorer shapes`: find lines, circles, planes and the like among points."""

import argparse
import json
import sys
from typing import TYPE_CHECKING

from ransac_explorer.cli.console import progress_bar
from ransac_explorer.cli.options import add_jobs, add_settings, method_settings
from ransac_explorer.cli.project_options import add_project_arguments
from ransac_explorer.cli.table_options import (
    add_reading_arguments,
    row_range,
    split_columns,
    table_from_arguments,
)
from ransac_explorer.core.catalog import SHAPES
from ransac_explorer.core.settings import CURVE_ONLY, Settings

if TYPE_CHECKING:
    from ransac_explorer.tables.selection import Selected


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE --shape NAME [options]"
    add_reading_arguments(parser)
    add = parser.add_argument
    add("--shape", required=True, choices=SHAPES.names, metavar="NAME", help=", ".join(SHAPES.names))
    add("--columns", metavar="COL,COL", help="the coordinates; default: those named x, y and z")
    add("--rows", metavar="FIRST:LAST", help="use only these rows, counting from 1")
    add = parser.add_argument_group("results (tables are .csv, .tsv or .xlsx)").add_argument
    add("--output", metavar="ROWS.csv", help="every point, with its structure, distance and verdict")
    add("--inliers", metavar="ROWS.csv", help="the points that lie on a structure")
    add("--curve", metavar="GRID.csv", help="the outline of each structure, as points")
    add("--parameters", metavar="TABLE.csv", help="each parameter, with its standard error and 95%% interval")
    add("--figure", metavar="PLOT.pdf", help="the points with their shapes, as .png, .svg or .pdf")
    add("--report", metavar="REPORT.html", help="one page with the plots, the flagged rows and the method")
    add("--save-model", metavar="MODEL.json", help="the shapes, for predict or load_model")
    add("--json", action="store_true", help="print the result as JSON")
    add_project_arguments(parser)
    add_settings(parser, Settings, leave_out=("shape", *CURVE_ONLY))
    add_jobs(parser)
    parser.set_defaults(cleaned=None, project=None, row_label=None, wide=False)


def run(args: argparse.Namespace) -> int:
    from ransac_explorer.cli.fit_file import check_figure, fit_file, json_of, text_of, write_outputs
    from ransac_explorer.core.run import threaded_run

    settings = method_settings(args, Settings())
    check_figure(args)
    with progress_bar() as progress:
        fitted = fit_file(args, settings, None, threaded_run(args.n_jobs, progress), _points)
    write_outputs(args, fitted)
    print(json.dumps(json_of(fitted), allow_nan=False) if args.json else text_of(fitted))
    return 0


def _points(args: argparse.Namespace) -> "Selected":
    from ransac_explorer.core.notes import listed
    from ransac_explorer.tables.coordinates import coordinates, of_points
    from ransac_explorer.tables.selection import select

    table = table_from_arguments(args)
    counts = [item.n_coordinates for item in SHAPES[args.shape]]
    wanted = " or ".join(map(str, counts))
    if args.columns is not None:
        names = tuple(dict.fromkeys(table.column(key).name for key in split_columns(table, args.columns)))
        if len(names) not in counts:
            raise ValueError(f"A {args.shape} needs {wanted} columns, and --columns names {len(names)}.")
    elif not (names := coordinates(table, counts)):
        raise ValueError(f"Choose {wanted} coordinates with --columns. The columns are {table.listing()}.")
    selected = select(table, of_points(table, names, row_range(args.rows, table.n_rows)))
    print(f"Using {listed(names)} as coordinates. {selected.summary()}".rstrip(), file=sys.stderr)
    return selected
