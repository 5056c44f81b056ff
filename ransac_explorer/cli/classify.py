"""`ransac-explorer classify`: learn the classes in a table and list its suspect labels."""

import argparse
import json
from typing import Any

from ransac_explorer.classify.settings import ClassifierSettings
from ransac_explorer.cli.console import note, progress_bar
from ransac_explorer.cli.options import (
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


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("results (tables are .csv, .tsv or .xlsx)").add_argument
    add("--output", metavar="ROWS.csv", help="every row, with its suggested class, score and verdict")
    add("--inliers", metavar="ROWS.csv", help="the table without its suspect and skipped rows")
    add("--save-model", metavar="MODEL.json", help="the model, for predict or load_model")
    add("--json", action="store_true", help="print the result as JSON, with every suspect row")
    add_project_arguments(parser)
    add_selection_arguments(parser)
    add_reading_arguments(parser)
    add_settings(parser, ClassifierSettings)


def run(args: argparse.Namespace) -> int:
    from ransac_explorer.classify.driver import classify
    from ransac_explorer.core.run import Run
    from ransac_explorer.export.rows import inlier_columns, result_columns
    from ransac_explorer.export.writer import write_columns
    from ransac_explorer.formats.model import SavedModel, write_model
    from ransac_explorer.state.edits import Edits
    from ransac_explorer.state.state import Rows, State, TableSource

    settings = settings_from(args, ClassifierSettings())
    for name in given_settings(args, settings):
        if reason := settings.why_unused(name):
            raise ValueError(f"{flag_of(name)} has no effect here. {reason}")
    check_destinations(args, ("output", "inliers"), ("save_model", "save_project"))
    selected = selected_from_arguments(args, classify=True)
    keep = kept_columns(args, selected.table)
    with progress_bar() as progress:
        result = classify(selected.problem, settings, Run(progress=progress))
    for text in result.notes:
        note(text)
    rows = Rows.of(selected, Edits())
    for path, columns in ((args.output, result_columns), (args.inliers, inlier_columns)):
        if path:
            write_columns(path, columns(rows, result), args.file)
    write_project(args, State(TableSource(selected.table, selected.selection), settings), result, keep)
    if args.save_model:
        write_model(args.save_model, SavedModel.of(result.predictor, settings), args.file)
    print(_json(rows, result.outcome) if args.json else _text(rows, result.outcome))
    return 0


def _labels(rows: Any, outcome: Any, row: int) -> tuple[str, str]:
    """A row's given and suggested label."""
    levels = rows.problem.target_variable.levels
    return levels[int(rows.problem.target[row])], levels[outcome.expected[row]]


def _json(rows: Any, outcome: Any) -> str:
    """Rows count from 1, as in the table."""
    from ransac_explorer.export.summary import plain_values

    def suspect(row: int) -> dict[str, Any]:
        number = int(rows.ids[row])
        label, suggested = _labels(rows, outcome, row)
        line, score = int(rows.sample.table.lines[number]), float(outcome.scores[row])
        return {"row": number + 1, "line": line, "label": label, "suggested": suggested, "score": score}

    suspects = [suspect(row) for row in outcome.ranking.tolist()]
    return json.dumps(plain_values(rows, outcome) | {"suspects": suspects}, allow_nan=False)


def _text(rows: Any, outcome: Any) -> str:
    from ransac_explorer.export.summary import plain_text

    def cells(row: int) -> tuple[str, ...]:
        return *_labels(rows, outcome, row), f"{outcome.scores[row]:.3f}"

    return plain_text(rows, outcome, ("label", "suggested", "chance wrong"), cells)
