"""The flags of every command that reads a table."""

import argparse
import re
import sys
from dataclasses import fields, replace
from typing import TYPE_CHECKING

from ransac_explorer.tables.options import DATE_ORDERS, MAX_ROWS, SEPARATORS, ReadOptions

if TYPE_CHECKING:
    from ransac_explorer.tables.selection import Selected
    from ransac_explorer.tables.table import Table


def add_reading_arguments(parser: argparse.ArgumentParser) -> None:
    """FILE, and the flags that correct how it is read."""
    parser.add_argument(
        "file", metavar="FILE", help="a text table, a workbook, or a .npy, PLY or JCAMP-DX file"
    )
    add_reading_flags(parser)


def add_reading_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reading the file (each is guessed unless given)").add_argument
    add("--sheet", metavar="NAME", help="the workbook's sheet, by name or by number from 1")
    add("--separator", metavar="SEP", help=f"{', '.join(SEPARATORS)} or one character")
    add("--decimal", metavar="{point,comma}", help="the decimal mark; settles what 1,234 means")
    add("--date-order", choices=DATE_ORDERS, help="settles what 01/02/2024 means")
    add("--header-line", type=int, metavar="N", help="the line of column names; 0 if there is none")
    add("--first-line", type=int, metavar="N", help="the first line of data")
    add("--last-line", type=int, metavar="N", help="the last line of data")
    add("--encoding", metavar="NAME", help="for text that is not UTF-8, UTF-16 or Windows-1252")
    add("--text-columns", metavar="COL,COL", help="number columns to treat as categories")
    add("--number-columns", metavar="COL,COL", help="text columns to treat as numbers")
    add("--across", action=argparse.BooleanOptionalAction, help="whether each series is a row")
    add("--stack", metavar="COL,COL", help="columns of replicates or series, to be put one under another")


def add_selection_arguments(parser: argparse.ArgumentParser) -> None:
    """The flags that choose columns and rows."""
    add = parser.add_argument_group("columns and rows (COL is a name, or a number from 1)").add_argument
    add("--target", metavar="COL", help="the column to predict; needed with more than two usable columns")
    add("--inputs", metavar="COL,COL", help="default: the other columns, less row labels and counters")
    add("--log", metavar="COL,COL", help="columns to put on a log scale")
    add(
        "--rows",
        metavar="FIRST:LAST",
        help="use only these rows, counting from 1; either end may be left out",
    )


def table_from_arguments(args: argparse.Namespace, base: ReadOptions | None = None) -> "Table":
    """Read FILE, and say on standard error what was left out of it."""
    table = read_quietly(args, base)
    for note in table.reading.notes:
        print(note, file=sys.stderr)
    return table


def read_quietly(args: argparse.Namespace, base: ReadOptions | None = None) -> "Table":
    """The flags that were typed take the place of the options in `base`."""
    from ransac_explorer.tables.reader import read_table
    from ransac_explorer.tables.stacking import stacked

    options = {item.name: getattr(args, item.name) for item in fields(ReadOptions)}
    for name in ("text_columns", "number_columns"):
        options[name] = options[name].split(",") if options[name] else ()
    options["stack"] = ()  # its columns can be named only once they are read
    base = base or ReadOptions()
    kept = replace(base, stack=()) if args.stack else base
    table = read_table(args.file, **kept.given() | ReadOptions(**options).given())
    return stacked(table, split_columns(table, args.stack)) if args.stack else table


def selected_from_arguments(args: argparse.Namespace, classify: bool = False) -> "Selected":
    """Read FILE and apply the flags. The columns chosen and the rows skipped go to standard error."""
    from ransac_explorer.tables.roles import left_out, left_out_in_words, target_is_a_guess
    from ransac_explorer.tables.selection import choose, select, without
    from ransac_explorer.tables.stacking import stackable

    table = table_from_arguments(args)
    inputs = None if args.inputs is None else split_columns(table, args.inputs)
    errors, group = getattr(args, "errors", None), getattr(args, "group", None)
    roles = [table.column(key) for key in (errors, group) if key is not None]
    others = without(table, roles) if roles else table
    if args.target is None and target_is_a_guess(others, [table.column(key) for key in inputs or ()]):
        places = ",".join(str(table.names.index(name) + 1) for name in stackable(table))
        advice = ""
        if places and not classify:
            advice = f" If columns {places} are replicates or series, give --stack {places}."
        raise ValueError(
            f"Choose the column to predict with --target. The columns are {table.listing()}.{advice}"
        )
    log = split_columns(table, args.log) if args.log else ()
    selection = choose(
        table, args.target, inputs, log, row_range(args.rows, table.n_rows), classify, errors, group
    )
    if getattr(args, "complete_rows", False):
        selection = replace(selection, incomplete=False)
    selected = announced(select(table, selection))
    reasons = left_out(others, table.column(selection.target)) if inputs is None else {}
    if words := left_out_in_words(
        {name: why for name, why in reasons.items() if name not in selection.names}
    ):
        print(words, file=sys.stderr)
    return selected


def announced(selected: "Selected") -> "Selected":
    print(f"Using {selected.selection.describe()}. {selected.summary()}".rstrip(), file=sys.stderr)
    return selected


def split_columns(table: "Table", text: str) -> list[str]:
    """Split at commas, except those inside a column's name. `3-6` stands for columns 3 to 6."""
    pieces, keys = text.split(","), []
    while pieces:
        count = next((n for n in range(len(pieces), 1, -1) if ",".join(pieces[:n]).strip() in table.names), 1)
        key, pieces = ",".join(pieces[:count]).strip(), pieces[count:]
        span = re.fullmatch(r"(\d{1,4})[-:](\d{1,4})", key)
        if span and key not in table.names and int(span[1]) <= int(span[2]):
            keys += [table.column(number).name for number in range(int(span[1]), int(span[2]) + 1)]
        elif key:
            keys.append(key)
    return keys


def row_range(text: str | None, n_rows: int) -> tuple[int, int] | None:
    if text is None:
        return None
    ends = re.fullmatch(r"\s*(\d*)\s*[-:]\s*(\d*)\s*", text)
    if ends is None:
        raise ValueError(f"--rows must be FIRST:LAST, such as 1:200, not '{text}'.")
    first, last = int(ends[1] or 1), int(ends[2] or MAX_ROWS)
    return first, min(last, n_rows) if first <= n_rows else last
