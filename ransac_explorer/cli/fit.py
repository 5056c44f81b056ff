"""`ransac-explorer fit`: fit a curve to a table and flag its outliers."""

import argparse
import json
from typing import Any

from ransac_explorer.cli.console import note, progress_bar
from ransac_explorer.cli.equation_options import add_equation_arguments, with_equation_arguments
from ransac_explorer.cli.options import (
    add_jobs,
    add_settings,
    check_destinations,
    flag_of,
    given_settings,
    settings_from,
)
from ransac_explorer.cli.project_options import add_project_arguments, kept_columns, write_project
from ransac_explorer.cli.table_options import (
    add_reading_arguments,
    add_selection_arguments,
    selected_from_arguments,
)
from ransac_explorer.core.settings import MODEL_WISE_ONLY, POINT_WISE, POINT_WISE_ONLY, Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE [options]"
    add = parser.add_argument_group("results (tables are .csv, .tsv or .xlsx)").add_argument
    add("--output", metavar="ROWS.csv", help="every row, with its fit, score and verdict")
    add("--inliers", metavar="ROWS.csv", help="the table without its outliers and skipped rows")
    add("--cleaned", metavar="ROWS.csv", help="every row, with the fit in place of each flagged value")
    add("--curve", metavar="GRID.csv", help="the fit and its band on a grid")
    add("--parameters", metavar="TABLE.csv", help="each parameter, with its standard error and 95%% interval")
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
    add_reading_arguments(parser)
    add_settings(parser, Settings)
    add_equation_arguments(parser)
    add_jobs(parser)


def run(args: argparse.Namespace) -> int:
    from ransac_explorer.core.run import threaded_run
    from ransac_explorer.export import rows as columns
    from ransac_explorer.export.results import parameter_columns
    from ransac_explorer.export.writer import write_columns
    from ransac_explorer.fit import fit
    from ransac_explorer.formats.model import SavedModel, write_model
    from ransac_explorer.state.edits import Edits
    from ransac_explorer.state.state import Rows, State, TableSource

    settings = _settings(args)
    check_destinations(
        args,
        ("output", "inliers", "cleaned", "curve", "parameters"),
        ("save_model", "save_project", "figure", "report"),
    )
    if args.row_label and not args.report:
        raise ValueError("--row-label has no effect without --report.")
    if args.figure:
        from ransac_explorer.gui.exporting.figures import figure_format

        figure_format(args.figure)
    selected = selected_from_arguments(args)
    keep = kept_columns(args, selected.table)
    row_label = selected.table.column(args.row_label).name if args.row_label else ""
    with progress_bar() as progress:
        result = fit(selected.problem, settings, threaded_run(args.n_jobs, progress))
    for text in result.notes:
        note(text)
    rows, state = Rows.of(selected, Edits()), State(TableSource(selected.table, selected.selection), settings)
    parameters = parameter_columns(result.sheet, selected.table) if args.parameters else None
    if args.save_model:  # first, since a wrapped regressor is refused
        write_model(args.save_model, SavedModel.of(result.predictor, settings, result.sheet), args.file)
    if parameters:
        write_columns(args.parameters, parameters, args.file)
    if args.output:
        write_columns(args.output, columns.result_columns(rows, result), args.file)
    if args.inliers:
        write_columns(args.inliers, columns.inlier_columns(rows, result), args.file)
    if args.cleaned:
        write_columns(args.cleaned, columns.cleaned_columns(rows, result), args.file)
    if args.curve:
        write_columns(args.curve, columns.curve_columns(result, rows), args.file)
    write_project(args, state, result, keep)
    if args.figure or args.report:
        _write_pictures(args, state, rows, result, row_label)
    print((_json if args.json else _text)(rows, result.outcome, result.sheet))
    return 0


def _json(rows: Any, outcome: Any, sheet: Any) -> str:
    """Rows count from 1, as in the table."""
    from ransac_explorer.export.summary import plain_values, sheet_values

    ids = rows.ids[outcome.flagged]
    flagged = {"outlier_rows": (ids + 1).tolist(), "outlier_lines": rows.sample.table.lines[ids].tolist()}
    return json.dumps(plain_values(rows, outcome) | sheet_values(sheet) | flagged, allow_nan=False)


def _text(rows: Any, outcome: Any, sheet: Any) -> str:
    from ransac_explorer.export.summary import plain_text

    return plain_text(
        rows,
        outcome,
        ("score", "reason"),
        lambda row: (f"{outcome.scores[row]:.3g}", outcome.reasons[row]),
        sheet,
    )


def _write_pictures(args: argparse.Namespace, state: Any, rows: Any, result: Any, row_label: str) -> None:
    from ransac_explorer.core.run import Run
    from ransac_explorer.gui.exporting.figures import save_figure
    from ransac_explorer.gui.exporting.offscreen import fit_panels
    from ransac_explorer.gui.exporting.writing import Export

    panels = fit_panels(state, rows, result)
    if args.figure:
        save_figure(args.figure, panels[:1], args.file)
    if args.report:
        Export(state, rows, result, args.report, (args.file,)).report(panels, row_label, Run())


def _settings(args: argparse.Namespace) -> Settings:
    settings = settings_from(args, Settings())
    for name in MODEL_WISE_ONLY if settings.method == POINT_WISE else POINT_WISE_ONLY:
        if name in given_settings(args, settings):
            raise ValueError(f"{flag_of(name)} has no effect with --method {settings.method}.")
    return with_equation_arguments(args, settings)
