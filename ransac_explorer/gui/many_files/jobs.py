"""The work on many files that runs on a worker thread."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ransac_explorer.batch import Analysis, DataFile, Report, data_files, each_file
from ransac_explorer.core.run import Run
from ransac_explorer.core.sheet import GroupSummary
from ransac_explorer.formats.project import source_path
from ransac_explorer.gui.document import Answer
from ransac_explorer.gui.fit.document import Details
from ransac_explorer.gui.panels.parameter_pages import FitLine, group_lines, parameter_page
from ransac_explorer.gui.panels.row_pages import Page
from ransac_explorer.state.state import State
from ransac_explorer.tables.selection import choose

FILE = "file"
_REPORT_SECONDS = 0.2


@dataclass(frozen=True, eq=False)
class Batch:
    """Some files, and the `state` on show. Its own file keeps its range of rows and its hand edits."""

    files: Sequence[DataFile]
    state: State

    def state_of(self, file: DataFile, run: Run) -> State:
        return self.state if is_from(self.state, file) else Analysis.of(self.state).on_file(file.path, run)

    def answer(self, file: DataFile, run: Run) -> Answer:
        from ransac_explorer.groups.driver import fit_problem  # loads numba

        quiet = replace(run, progress=None)
        rows = (state := self.state_of(file, quiet)).rows()
        return Answer(state, rows, fit_problem(rows.problem, state.settings, quiet), Details())


def is_from(state: State, file: DataFile) -> bool:
    return (path := source_path(state)) is not None and path.resolve() == file.path.resolve()


@dataclass(frozen=True, eq=False)
class Listing:
    """The lines of the first `done` files, of which `failed` have no fit."""

    lines: list[FitLine]
    page: Page
    done: int
    failed: int
    total: int


def list_parameters(batch: Batch, run: Run) -> Listing:
    """It reports the listing so far a few times a second."""
    lines: list[FitLine] = []
    failed, due = 0, time.perf_counter() + _REPORT_SECONDS
    for done, report in enumerate(each_file(batch.files, lambda file: batch.answer(file, run), run), 1):
        lines += _lines(report)
        failed += report.found is None
        if time.perf_counter() > due:
            run.report(Listing(lines.copy(), parameter_page(lines), done, failed, len(batch.files)))
            due = time.perf_counter() + _REPORT_SECONDS
    return Listing(lines, parameter_page(lines), len(batch.files), failed, len(batch.files))


def _lines(report: Report[Answer]) -> list[FitLine]:
    labels = {FILE: report.file.name}
    if report.found is None:
        return [FitLine(labels, GroupSummary("", 0, failure=report.failure))]
    result = report.found.result
    sheet = result.sheet
    if sheet.groups:
        return [
            replace(line, labels=labels | line.labels)
            for line in group_lines(sheet, "group", with_shared=True)
        ]
    flagged, r_squared = sum(sheet.reasons.values()), sheet.fit.statistics["r_squared"]
    summary = GroupSummary("", result.problem.n_rows, flagged, sheet.model, result.plan.noise, r_squared)
    return [FitLine(labels, summary, {item.name: item for item in sheet.fit.coefficients})]


def first_to_open(paths: Sequence[Path], state: State, run: Run) -> tuple[list[DataFile], DataFile | None]:
    """The files, and the first that can be read. That is None if the current analysis suits any file."""
    from ransac_explorer.tables.reader import read_table

    files = data_files(paths)
    if any(
        report.found
        for report in each_file(files, lambda file: Analysis.of(state).on_file(file.path, run), run)
    ):
        return files, None
    reports = each_file(files, lambda file: choose(read_table(file.path, run=run)), run)
    return files, next((report.file for report in reports if report.found), files[0])
