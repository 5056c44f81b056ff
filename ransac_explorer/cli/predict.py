"""`ransac-explorer predict`: apply a saved model to the rows of a table."""

import argparse
import sys
from dataclasses import replace
from typing import Any

from ransac_explorer.cli.table_options import add_reading_arguments, table_from_arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s MODEL.json FILE --output ROWS.csv [options]"
    parser.add_argument("model", metavar="MODEL.json", help="a saved regressor, classifier or set of shapes")
    add_reading_arguments(parser)
    parser.add_argument(
        "--output", metavar="ROWS.csv", required=True, help="every row, with its fit (.csv, .tsv or .xlsx)"
    )
    parser.add_argument(
        "--invert", action="store_true", help="read the input off the target's column instead"
    )
    parser.add_argument("--complete-rows", action="store_true", help="skip each row that lacks an input")
    parser.add_argument(
        "--interval",
        choices=("confidence", "prediction"),
        help="add 95%% intervals, for the curve or for one measurement (as --invert does)",
    )


def run(args: argparse.Namespace) -> int:
    import numpy as np

    from ransac_explorer.core.notes import counted
    from ransac_explorer.export.results import read_off_columns
    from ransac_explorer.export.rows import prediction_columns
    from ransac_explorer.export.writer import check_table_destination, write_columns
    from ransac_explorer.formats.methods import regresses
    from ransac_explorer.formats.model import read_model
    from ransac_explorer.tables.encoding import encode

    check_table_destination(args.output, args.file, args.model)
    model = read_model(args.model)
    table = table_from_arguments(args)
    if (args.invert or args.interval) and not regresses(model.method):
        raise ValueError("--invert and --interval need a fitted curve, and this model is a classifier.")
    if hasattr(model.predictor, "structures"):
        return _label(args, model, table)
    if args.invert:
        return _invert(args, model, table)
    fills = regresses(model.method) and not args.complete_rows
    encoded = encode(table, model.variables_in(table), None, model.predictor.fillable_inputs if fills else ())
    _report_skipped(encoded, "No row has every input that the model needs")
    if lacking := int(np.isnan(encoded.values).any(axis=1).sum()):
        print(
            f"An input is missing in {counted(lacking, 'row')}, whose fit rests on the others.",
            file=sys.stderr,
        )
    if regresses(model.method) and (words := model.predictor.extrapolation(encoded.values)):
        print(words, file=sys.stderr)
    columns = (
        read_off_columns(encoded, model.predictor, args.interval, inverse=False)
        if args.interval
        else prediction_columns(encoded, model.predictor)
    )
    write_columns(args.output, columns, args.file, args.model)
    target = model.predictor.target_variable.name
    found = table.n_rows - columns[len(table.columns)].missing
    print(f"Predicted '{target}' for {found:,} of {table.n_rows:,} rows.")
    return 0


def _report_skipped(encoded: Any, if_none_left: str) -> None:
    """Say which rows were skipped; raise `ValueError` if they all were."""
    if not len(encoded.rows):
        raise ValueError(f"{if_none_left}: {encoded.summary(1)}")
    if len(encoded.skipped):
        print(encoded.summary(), file=sys.stderr)


def _label(args: argparse.Namespace, model: Any, table: Any) -> int:
    """For shapes, and for several curves."""
    from ransac_explorer.export.structures import structure_columns
    from ransac_explorer.export.writer import write_columns
    from ransac_explorer.tables.encoding import encode

    scene = model.predictor
    if args.invert or args.interval:
        raise ValueError(f"--invert and --interval need one curve, and this model has {scene.description}.")
    encoded = encode(table, model.variables_in(table))
    _report_skipped(encoded, "No row has every value that the model needs")
    write_columns(args.output, structure_columns(encoded, scene), args.file, args.model)
    print(f"Applied {scene.description} to {len(encoded.rows):,} of {table.n_rows:,} rows.")
    return 0


def _invert(args: argparse.Namespace, model: Any, table: Any) -> int:
    from ransac_explorer.export.results import read_off_columns, read_off_input
    from ransac_explorer.export.writer import write_columns
    from ransac_explorer.tables.encoding import encode

    predictor, target = model.predictor, model.predictor.target_variable
    if len(table.columns) == 1 and not model.named_inputs:
        target = replace(target, name=table.names[0])
    answer, group = read_off_input(predictor), getattr(predictor, "group_variable", None)
    encoded = encode(
        table, [target if item is answer else item for item in predictor.variables if item in (answer, group)]
    )
    _report_skipped(encoded, "No row has a value to read off")
    columns = read_off_columns(encoded, predictor, args.interval or "prediction", inverse=True)
    write_columns(args.output, columns, args.file, args.model)
    found = table.n_rows - columns[len(table.columns)].missing
    if found < len(encoded.rows):
        print("A value that the curve never reaches, or reaches twice, is left empty.", file=sys.stderr)
    print(f"Read off '{answer.name}' for {found:,} of {table.n_rows:,} rows.")
    return 0
