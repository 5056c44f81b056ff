"""The `fit` command on several files: each has outputs of its own, and all share one table of parameters."""

import argparse
import io
import json
import sys
from contextlib import redirect_stderr
from dataclasses import dataclass, replace
from typing import Any

from ransac_explorer.batch import Analysis, DataFile, Report, data_files, each_file
from ransac_explorer.cli.console import note, progress_bar
from ransac_explorer.cli.fit_file import OTHER_FILES, ROW_TABLES, fit_file, json_of, write_outputs
from ransac_explorer.cli.options import check_destinations
from ransac_explorer.core.notes import counted, listed
from ransac_explorer.core.progress import Progress
from ransac_explorer.core.run import Run, threaded_run
from ransac_explorer.core.settings import Settings
from ransac_explorer.core.sheet import ALL_GROUPS, Sheet, aligned, spread
from ransac_explorer.export.results import parameter_columns
from ransac_explorer.export.writer import write_columns
from ransac_explorer.tables.table import Table


@dataclass(frozen=True, eq=False)
class _Summary:
    """All that is kept of a file. `notation` is its table without the rows."""

    sheet: Sheet
    values: dict[str, Any]
    notation: Table


def fit_files(args: argparse.Namespace, settings: Settings, analysis: Analysis | None) -> int:
    """The status is 1 if any file failed."""
    files, run = data_files(args.files), threaded_run(args.n_jobs)
    sources = [args.project, *(file.path for file in files)]
    for file in files:
        check_destinations(_arguments_for(args, file), (*ROW_TABLES, "parameters"), OTHER_FILES, *sources)

    def work(file: DataFile) -> _Summary:
        own, remarks = _arguments_for(args, file), io.StringIO()
        own.parameters = None
        try:
            with redirect_stderr(remarks):
                fitted = fit_file(own, settings, analysis, run)
                write_outputs(own, fitted)
        finally:
            sys.stderr.writelines(f"{file.name}: {line}\n" for line in remarks.getvalue().splitlines())
        table = fitted.rows.sample.table
        return _Summary(
            fitted.result.sheet,
            json_of(fitted) if args.json else {},
            replace(table, columns=(), lines=table.lines[:0].copy()),
        )

    reports: list[Report[_Summary]] = []
    with progress_bar() as progress:
        for report in each_file(files, work, run):
            reports.append(report)
            if report.failure:
                print(f"{report.file.name}: {report.failure}", file=sys.stderr)
            Run(progress=progress).report(Progress("Fitting the files", len(reports), len(files)))
    print(_json(reports) if args.json else _text(reports))
    done = {report.file.name: report.found for report in reports if report.found}
    if args.parameters and done:
        _write_parameters(args.parameters, done, sources)
    return int(len(done) < len(files))


def _arguments_for(args: argparse.Namespace, file: DataFile) -> argparse.Namespace:
    paths = {
        flag: file.destination(path) for flag in (*ROW_TABLES, *OTHER_FILES) if (path := getattr(args, flag))
    }
    return argparse.Namespace(**vars(args) | paths | {"file": file.path})


def _write_parameters(path: str, done: dict[str, _Summary], sources: list[Any]) -> None:
    sheets = {name: item.sheet for name, item in done.items()}
    write_columns(path, parameter_columns(sheets, next(iter(done.values())).notation), *sources)
    if lacking := [name for name, sheet in sheets.items() if not sheet.fit.coefficients]:
        note(f"The model that was chosen for {listed(lacking)} has no parameters. Name one with --model.")


def _json(reports: list[Report[_Summary]]) -> str:
    files = [
        {"file": item.file.name} | (item.found.values if item.found else {"error": item.failure})
        for item in reports
    ]
    return json.dumps({"files": files}, allow_nan=False)


def _text(reports: list[Report[_Summary]]) -> str:
    outcomes = [("file", "result")]
    terms = [("file", "group", "term", "coefficient", "standard error", "95% interval")]
    for report in reports:
        name, sheet = report.file.name, report.found and report.found.sheet
        outcomes.append((name, f"{sheet.model}; {sheet.counts}" if sheet else f"failed: {report.failure}"))
        for item in sheet.fit.coefficients if sheet else ():
            group = item.group or (ALL_GROUPS if sheet and sheet.groups else "")
            terms.append((name, group, item.name, f"{item.value:.10g}", *spread(item)))
    has_groups = any(line[1] for line in terms[1:])
    table = aligned([line if has_groups else (line[0], *line[2:]) for line in terms]) if terms[1:] else []
    n_fitted = sum(report.found is not None for report in reports)
    if table:
        table.append("")
    return "\n".join(
        [*table, *aligned(outcomes), "", f"Fitted {n_fitted:,} of {counted(len(reports), 'file')}."]
    )
