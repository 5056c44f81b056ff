"""`ransac-explorer fit`: fit a curve to a table and flag its outliers."""

import argparse
import json
from pathlib import Path
from typing import Any

from ransac_explorer.cli.console import progress_bar
from ransac_explorer.cli.equation_options import add_equation_arguments, with_equation_arguments
from ransac_explorer.cli.options import (
    add_jobs,
    add_settings,
    flag_of,
    method_settings,
)
from ransac_explorer.cli.project_options import add_project_arguments
from ransac_explorer.cli.table_options import (
    add_reading_flags,
    add_selection_arguments,
)
from ransac_explorer.core.settings import Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE... [options]"
    parser.add_argument(
        "files",
        nargs="+",
        metavar="FILE",
        help="a table; or several, or a folder of them, to fit each in turn",
    )
    parser.add_argument(
        "--project", metavar="NAME.ransac", help="take the columns and the settings from a saved project"
    )
    add = parser.add_argument_group(
        "results (tables are .csv, .tsv or .xlsx)",
        "With several files, --parameters is one table for all of them. Each other name gets the file's "
        "own in place of {name}, or else in front.",
    ).add_argument
    add("--output", metavar="ROWS.csv", help="every row, with its fit, score and verdict")
    add("--inliers", metavar="ROWS.csv", help="the table without its outliers and skipped rows")
    add("--cleaned", metavar="ROWS.csv", help="every row, with the fit in place of each flagged value")
    add("--curve", metavar="GRID.csv", help="the fit and its band on a grid")
    add("--parameters", metavar="TABLE.csv", help="each parameter, with its standard error and 95%% interval")
    add("--wide", action="store_true", help="after --stack, write the rows in the file's own shape")
    add("--figure", metavar="PLOT.pdf", help="the data with its fit, as .png, .svg or .pdf")
    add("--report", metavar="REPORT.html", help="one page with the plots, the flagged rows and the method")
    add("--row-label", metavar="COL", help="an unused column that names the rows in the report")
    add("--save-model", metavar="MODEL.json", help="the model, for predict or load_model")
    add("--json", action="store_true", help="print the result as JSON")
    add_project_arguments(parser)
    add_selection_arguments(parser)
    parser.add_argument(
        "--errors", metavar="COL", help="each target's standard deviation; with --noise 1, absolute"
    )
    parser.add_argument("--group", metavar="COL", help="fit each level of this column on its own")
    parser.add_argument("--complete-rows", action="store_true", help="skip each row that lacks an input")
    add_reading_flags(parser)
    add_settings(parser, Settings, leave_out=("shape",))
    add_equation_arguments(parser)
    add_jobs(parser)


def run(args: argparse.Namespace) -> int:
    from ransac_explorer.cli.fit_file import check_figure, fit_file, json_of, text_of, write_outputs
    from ransac_explorer.cli.fit_files import fit_files
    from ransac_explorer.core.run import threaded_run

    analysis = _analysis(args)
    settings = with_equation_arguments(
        args, method_settings(args, analysis.settings if analysis else Settings())
    )
    if args.row_label and not args.report:
        raise ValueError("--row-label has no effect without --report.")
    check_figure(args)
    if len(args.files) > 1 or Path(args.files[0]).is_dir():
        return fit_files(args, settings, analysis)
    args.file = args.files[0]
    with progress_bar() as progress:
        fitted = fit_file(args, settings, analysis, threaded_run(args.n_jobs, progress))
    write_outputs(args, fitted)
    print(json.dumps(json_of(fitted), allow_nan=False) if args.json else text_of(fitted))
    return 0


def _analysis(args: argparse.Namespace) -> Any:
    """The analysis saved in --project, or None."""
    if args.project is None:
        return None
    from ransac_explorer.batch import Analysis
    from ransac_explorer.formats.project import load_project

    for name in ("target", "inputs", "log", "rows", "errors", "group", "complete_rows"):
        if getattr(args, name):
            raise ValueError(f"{flag_of(name)} cannot be given with --project, which chooses the columns.")
    return Analysis.of(load_project(args.project).state)
