"""`ransac-explorer classify`: learn the classes in a table and list its suspect labels."""

import argparse
import json
from typing import Any

from ransac_explorer.classify.settings import ClassifierSettings, settings_of
from ransac_explorer.cli.console import note, progress_bar
from ransac_explorer.cli.options import (
    add_settings,
    check_destinations,
    flag_of,
    given_settings,
    settings_from,
)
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
    add("--save-project", metavar="NAME.ransac", help="the data, settings and result, for the window")
    add("--json", action="store_true", help="print the result as JSON, with every suspect row")
    add_selection_arguments(parser)
    add_reading_arguments(parser)
    add_settings(parser, ClassifierSettings)


def run(args: argparse.Namespace) -> int:
    from ransac_explorer.classify.driver import classify
    from ransac_explorer.core.run import Run
    from ransac_explorer.export.rows import inlier_columns, result_columns
    from ransac_explorer.export.writer import write_columns
    from ransac_explorer.formats.model import SavedModel, write_model
    from ransac_explorer.formats.project import Project, save_project
    from ransac_explorer.state.edits import Edits
    from ransac_explorer.state.state import Rows, State, TableSource

    settings = settings_from(args, ClassifierSettings())
    for name in given_settings(args, settings):
        if reason := settings.why_unused(name):
            raise ValueError(f"{flag_of(name)} has no effect here. {reason}")
    check_destinations(args, ("output", "inliers"), ("save_model", "save_project"))
    selected = selected_from_arguments(args, classify=True)
    with progress_bar() as progress:
        result = classify(selected.problem, settings, Run(progress=progress))
    for text in result.notes:
        note(text)
    rows = Rows.of(selected, Edits())
    for path, columns in ((args.output, result_columns), (args.inliers, inlier_columns)):
        if path:
            write_columns(path, columns(rows, result), args.file)
    if args.save_project:
        save_project(
            args.save_project,
            Project.of(State(TableSource(selected.table, selected.selection), settings), result),
        )
    if args.save_model:
        write_model(args.save_model, SavedModel.of(result.predictor, settings), args.file)
    print(json.dumps(_facts(rows, result), allow_nan=False) if args.json else _text(rows, result))
    return 0


def _facts(rows: Any, result: Any) -> dict[str, Any]:
    """Rows count from 1, as in the table."""
    problem, table, ranked = rows.problem, rows.sample.table, result.ranking()
    levels = problem.target_variable.levels
    columns = (
        (rows.ids[ranked] + 1).tolist(),
        table.lines[rows.ids[ranked]].tolist(),
        [levels[int(code)] for code in problem.target[ranked].tolist()],
        [levels[code] for code in result.suggested[ranked].tolist()],
        result.score[ranked].tolist(),
    )
    keys = "row", "line", "label", "suggested", "score"
    return {
        "target": problem.target_variable.name,
        "inputs": [variable.name for variable in problem.variables],
        "classes": [levels[code] for code in result.predictor.classes],
        "method": result.settings.method,
        "model": result.predictor.description,
        "rows": table.n_rows,
        "trusted": problem.n_rows - len(ranked),
        "suspect": len(ranked),
        "skipped": table.n_rows - problem.n_rows,
        "agreement": float((result.predicted == problem.target).mean()),
        "settings": {name: getattr(result.settings, name) for name in settings_of(result.settings.method)},
        "chosen": result.chosen,
        "notes": result.notes,
        "seconds": result.seconds,
        "suspects": [dict(zip(keys, values, strict=True)) for values in zip(*columns, strict=True)],
    }


def _text(rows: Any, result: Any) -> str:
    from ransac_explorer.export.summary import LISTED_ROWS, aligned, headline

    lines = [f"{name:<11}{value}" for name, value in headline(rows, result).items()]
    levels, ranked = rows.problem.target_variable.levels, result.ranking()
    listed = [
        (
            rows.name(row),
            levels[int(rows.problem.target[row])],
            levels[result.suggested[row]],
            f"{result.score[row]:.3f}",
        )
        for row in ranked[:LISTED_ROWS]
    ]
    if listed:
        lines += ["", *aligned([("suspect", "label", "suggested", "chance wrong"), *listed])]
    if len(ranked) > len(listed):
        lines.append(f"and {len(ranked) - len(listed):,} more; --output and --json give them all")
    return "\n".join(lines)
