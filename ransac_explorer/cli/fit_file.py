"""The work of `fit` and `shapes` on one file, which `args.file` names."""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ransac_explorer.batch import Analysis
from ransac_explorer.cli.console import note
from ransac_explorer.cli.options import check_destinations
from ransac_explorer.cli.project_options import kept_columns, write_project
from ransac_explorer.cli.table_options import announced, selected_from_arguments, table_from_arguments
from ransac_explorer.core.run import Run
from ransac_explorer.core.settings import Settings
from ransac_explorer.export.results import parameter_columns
from ransac_explorer.export.summary import plain_text, plain_values, sheet_values
from ransac_explorer.export.tables import table_of_result
from ransac_explorer.export.writer import write_columns
from ransac_explorer.formats.model import SavedModel, write_model
from ransac_explorer.groups.driver import fit_problem
from ransac_explorer.state.edits import Edits
from ransac_explorer.state.state import Rows, State, TableSource
from ransac_explorer.tables.selection import Selected

# The flags that name a file to write: the tables of rows, with their kinds, and the rest.
ROW_TABLES = {"output": "rows", "inliers": "inliers", "cleaned": "cleaned", "curve": "curve"}
OTHER_FILES = ("save_model", "save_project", "figure", "report")


@dataclass(frozen=True, eq=False)
class Fitted:
    """`keep` names the unused columns that go in a project."""

    state: State
    rows: Rows
    result: Any
    keep: tuple[str, ...]
    row_label: str


def check_figure(args: argparse.Namespace) -> None:
    if args.figure:
        from ransac_explorer.gui.exporting.figures import figure_format

        figure_format(args.figure)


def fit_file(
    args: argparse.Namespace,
    settings: Settings,
    analysis: Analysis | None,
    run: Run,
    select: Callable[[argparse.Namespace], Selected] = selected_from_arguments,
) -> Fitted:
    check_destinations(args, (*ROW_TABLES, "parameters"), OTHER_FILES, args.project)
    if analysis is None:
        selected = select(args)
    else:
        selected = announced(analysis.on_table(table_from_arguments(args, analysis.options)).source.sample())
    table = selected.table
    if args.wide and not table.options.stack:
        raise ValueError("--wide has no effect without --stack.")
    keep = kept_columns(args, table)
    row_label = table.column(args.row_label).name if args.row_label else ""
    result = fit_problem(selected.problem, settings, run)
    state = State(TableSource(table, selected.selection), settings)
    return Fitted(state, Rows.of(selected, Edits()), result, keep, row_label)


def write_outputs(args: argparse.Namespace, fitted: Fitted) -> None:
    state, rows, result = fitted.state, fitted.rows, fitted.result
    for text in result.notes:
        note(text)
    parameters = args.parameters and parameter_columns(
        {Path(args.file).name: result.sheet}, rows.sample.table
    )
    if args.save_model:  # first, since a wrapped regressor is refused
        write_model(args.save_model, SavedModel.of(result.predictor, state.settings, result.sheet), args.file)
    if parameters:
        write_columns(args.parameters, parameters, args.file)
    for flag, kind in ROW_TABLES.items():
        if path := getattr(args, flag):
            write_columns(path, table_of_result(kind, rows, result, args.wide), args.file)
    write_project(args, state, result, fitted.keep)
    if args.figure or args.report:
        _write_pictures(args, fitted)


def json_of(fitted: Fitted) -> dict[str, Any]:
    """Rows count from 1, as in the table."""
    rows, outcome = fitted.rows, fitted.result.outcome
    ids = rows.ids[outcome.flagged]
    flagged = {"outlier_rows": (ids + 1).tolist(), "outlier_lines": rows.sample.table.lines[ids].tolist()}
    values = plain_values(rows, outcome) | sheet_values(fitted.result.sheet) | flagged
    if fitted.state.settings.shape:
        values["columns"] = [*values.pop("inputs"), values.pop("target")]
    return values


def text_of(fitted: Fitted) -> str:
    outcome, problem = fitted.result.outcome, fitted.result.problem
    cells: dict[str, Callable[[int], str]] = {}
    if (place := problem.group) is not None:
        cells["group"] = lambda row: " ".join(
            problem.variables[place].levels[int(problem.inputs[row, place])].split()
        )
    cells |= {"score": lambda row: f"{outcome.scores[row]:.3g}", "reason": lambda row: outcome.reasons[row]}
    return plain_text(
        fitted.rows,
        outcome,
        list(cells),
        lambda row: [cell(row) for cell in cells.values()],
        fitted.result.sheet,
    )


def _write_pictures(args: argparse.Namespace, fitted: Fitted) -> None:
    from ransac_explorer.gui.exporting.figures import save_figure
    from ransac_explorer.gui.exporting.offscreen import fit_panels
    from ransac_explorer.gui.exporting.writing import Export

    subject = fitted.state, fitted.rows, fitted.result
    panels = fit_panels(*subject)
    if args.figure:
        save_figure(args.figure, panels[:1], args.file)
    if args.report:
        Export(*subject, args.report, (args.file,)).report(panels, fitted.row_label, Run())
