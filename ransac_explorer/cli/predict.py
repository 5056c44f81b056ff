"""`ransac-explorer predict`: apply a saved model to the rows of a table."""

import argparse
import sys

from ransac_explorer.cli.table_options import add_reading_arguments, table_from_arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s MODEL.json FILE --output ROWS.csv [options]"
    parser.add_argument("model", metavar="MODEL.json", help="a saved regressor or classifier")
    add_reading_arguments(parser)
    parser.add_argument(
        "--output", metavar="ROWS.csv", required=True, help="every row, with its fit (.csv, .tsv or .xlsx)"
    )


def run(args: argparse.Namespace) -> int:
    from ransac_explorer.export.rows import prediction_columns
    from ransac_explorer.export.writer import check_table_destination, write_columns
    from ransac_explorer.formats.methods import regresses
    from ransac_explorer.formats.model import read_model
    from ransac_explorer.tables.selection import encode

    check_table_destination(args.output, args.file, args.model)
    model = read_model(args.model)
    table = table_from_arguments(args)
    encoded = encode(table, model.variables_in(table))
    if not len(encoded.rows):
        raise ValueError(f"No row has every input that the model needs: {encoded.summary(1)}")
    if len(encoded.skipped):
        print(encoded.summary(), file=sys.stderr)
    if regresses(model.method) and (words := model.predictor.extrapolation(encoded.values)):
        print(words, file=sys.stderr)
    write_columns(args.output, prediction_columns(encoded, model.predictor), args.file, args.model)
    target = model.predictor.target_variable.name
    print(f"Predicted '{target}' for {len(encoded.rows):,} of {table.n_rows:,} rows.")
    return 0
