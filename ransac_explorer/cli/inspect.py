"""Show how a file is read: its rows, its columns, and each guess."""

import argparse
import json
from typing import TYPE_CHECKING, Any

from ransac_explorer.cli.table_options import add_reading_arguments, read_quietly
from ransac_explorer.tables.options import SEPARATORS

if TYPE_CHECKING:
    from ransac_explorer.tables.table import Column, Table

_MOST_STRAYS = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_reading_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(args: argparse.Namespace) -> int:
    table = read_quietly(args)
    report = describe(table)
    print(json.dumps(report, indent=2) if args.json else _as_text(report))
    return 0


def describe(table: "Table") -> dict[str, Any]:
    from ransac_explorer.tables.selection import choose

    try:
        selection = choose(table, classify=None)
        guess = {"target": selection.target, "inputs": list(selection.inputs)}
    except ValueError:
        guess = None
    return {
        "rows": table.n_rows,
        "columns": [_describe_column(table, column) for column in table.columns],
        "joined": [_describe_column(table, column) for column in table.joined],
        "guess": guess,
        "format": table.reading.format,
        "options": table.reading.found.given(),
        "sheets": list(table.reading.sheets),
        "notes": list(table.reading.notes),
    }


def _describe_column(table: "Table", column: "Column") -> dict[str, Any]:
    low, high = column.extent or (None, None)
    facts: dict[str, Any] = {"name": column.name, "kind": column.kind, "missing": column.missing}
    if column.kind == "text":
        facts |= {"min": None, "max": None, "categories": column.n_categories}
    elif column.ambiguity:
        facts |= {"min": None, "max": None, "ambiguous": column.ambiguity.message}
    elif column.kind == "date" and low is not None and high is not None:
        facts |= {"min": column.show(low), "max": column.show(high)}
    else:
        facts |= {"min": low, "max": high}
    if column.unit:
        facts["unit"] = column.unit
    if strays := table.strays(column)[:_MOST_STRAYS].tolist():
        facts["strays"] = [{"line": int(table.lines[row]), "text": column.text(row)} for row in strays]
    return facts


def _as_text(report: dict[str, Any]) -> str:
    from ransac_explorer.core.sheet import aligned

    words = {mark: word for word, mark in SEPARATORS.items()} | {".": "point"}
    options = [
        f"{name.replace('_', ' ')} {words.get(value, value)}".removesuffix(" True")
        for name, value in report["options"].items()
    ]
    numbered = [*enumerate(report["columns"], 1), *(("", column) for column in report["joined"])]
    rows = [("", "name", "kind", "missing", "values")]
    remarks = list(report["notes"])
    for number, column in numbered:
        name = column["name"] + (f" ({column['unit']})" if "unit" in column else "")
        rows.append((str(number), name, column["kind"], f"{column['missing']:,}", _values(column)))
        remarks += [column["ambiguous"]] if "ambiguous" in column and number else []
        if "strays" in column:
            strays = ", ".join(
                f"{stray['text'][:40]!r} on line {stray['line']}" for stray in column["strays"]
            )
            remarks.append(f"Not a {column['kind']} in '{column['name']}': {strays}.")
    if report["guess"]:
        inputs = ", ".join(map(repr, report["guess"]["inputs"]))
        remarks.append(f"The likely target is {report['guess']['target']!r}, against {inputs}.")
    lines = aligned(rows)
    title = f"{report['rows']:,} rows, {len(report['columns']):,} columns"
    return "\n".join([title + (f" ({', '.join(options)})" if options else ""), "", *lines, "", *remarks])


def _values(column: dict[str, Any]) -> str:
    if column["kind"] == "text":
        return f"{column['categories']:,} different"
    if column["min"] is None:
        return "ambiguous" if "ambiguous" in column else "none"
    return " to ".join(str(column[end]).removesuffix(".0") for end in ("min", "max"))
