"""A result as columns: every row with its verdict, the inliers alone, the cleaned rows, or predictions.

Values leave in the user's own terms: dates as dates, categories by name, and a log scale undone.
"""

from collections import defaultdict
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints
from ransac_explorer.core.outcome import Judged, Outcome, OutcomeColumn
from ransac_explorer.core.problem import Problem, Variable
from ransac_explorer.export.columns import decoded, patched, text_column
from ransac_explorer.export.writer import Output
from ransac_explorer.groups.result import GroupedResult
from ransac_explorer.result import Result
from ransac_explorer.state.state import Rows
from ransac_explorer.tables.encoding import Encoded
from ransac_explorer.tables.selection import Selected
from ransac_explorer.tables.table import Column, Table, distinctly_named


def result_columns(rows: Rows, result: Judged) -> Output:
    """Each row of the source in order, then any drawn by hand, with the result's outcome."""
    sheet, outcome = _Sheet(rows), result.outcome
    found = [sheet.column(name, column) for name, column in outcome.columns.items()]
    found += sheet.verdict_columns(outcome)
    return Output(distinctly_named([*sheet.own_columns(), *found, *sheet.edit_column()]), source_table(rows))


def inlier_columns(rows: Rows, result: Judged) -> Output:
    """The source's own columns, for the rows that were accepted."""
    sheet = _Sheet(rows)
    kept = sheet.places[result.outcome.accepted]
    columns = [*sheet.own_columns(), *sheet.structure_column(result.outcome)]
    return Output(distinctly_named([column.take(kept) for column in columns]), source_table(rows))


def blanked_columns(rows: Rows, result: Judged) -> Output:
    """Every row of the source, with an empty target unless it was accepted."""
    sheet = _Sheet(rows)
    places = np.setdiff1d(np.arange(sheet.size), sheet.places[result.outcome.accepted])
    return Output(sheet.with_targets(places, np.full(len(places), np.nan)), source_table(rows))


def cleaned_columns(rows: Rows, result: Result | GroupedResult) -> Output:
    """Every row of the source, with the fit in place of each flagged target.

    `replaced` marks those rows, `original` keeps what they held, and `reason` says why.
    """
    if result.settings.shape:
        raise ValueError("A shape has no value to put in the place of a flagged point. Export the inliers.")
    sheet, outcome, variable = _Sheet(rows), result.outcome, result.problem.target_variable
    flagged = outcome.flagged
    columns = sheet.with_targets(sheet.places[flagged], result.fitted[flagged])
    columns += [
        text_column("replaced", ["no", "yes"], sheet.spread(flagged, 0, np.int8)),
        decoded("original", variable, sheet.spread(np.where(flagged, result.problem.target, np.nan))),
        sheet.verdict_columns(outcome)[1],
        *sheet.structure_column(outcome),
    ]
    return Output(distinctly_named(columns), source_table(rows))


def sheet_places(rows: Rows) -> Ints:
    """Where each of the problem's rows is in `result_columns`."""
    return _Sheet(rows).places


def prediction_columns(encoded: Encoded, predictor: Any) -> Output:
    """A table's own columns, then `fit`, which is empty for a row that was skipped."""
    fitted = np.full(encoded.table.n_rows, np.nan)
    if len(encoded.rows):
        inputs = np.ascontiguousarray(encoded.values)
        missing = np.isnan(inputs)
        fitted[encoded.rows] = predictor.predict(
            predictor.completed(inputs, missing) if missing.any() else inputs
        )
    columns = [*encoded.table.columns, decoded("fit", predictor.target_variable, fitted)]
    return Output(distinctly_named(columns), encoded.table)


class _Sheet:
    """The rows that are written. `places[i]` is where the problem's row i goes."""

    def __init__(self, rows: Rows) -> None:
        self.rows, sample = rows, rows.sample
        self.selected = sample if isinstance(sample, Selected) else None
        self.n_source = self.selected.table.n_rows if self.selected else sample.problem.n_rows
        drawn = rows.ids < 0
        self.size = self.n_source + int(drawn.sum())
        self.places: Ints = np.where(drawn, self.n_source + drawn.cumsum() - 1, rows.ids)
        self.edited = rows.problem is not sample.problem
        self.erased = np.zeros(self.size, bool)
        self.erased[self.selected.rows if self.selected else slice(None)] = True
        self.erased[self.places] = False

    def spread(self, values: Any, empty: float = np.nan, dtype: Any = np.float64) -> Any:
        """Values for the problem's rows, laid out over all of them."""
        if len(self.places) == self.size and not self.edited:
            return np.asarray(values, dtype)
        whole = np.full(self.size, empty, dtype)
        whole[self.places] = values
        return whole

    def column(self, name: str, column: OutcomeColumn) -> Column:
        return decoded(name, column.variable or Variable(name), self.spread(column.values))

    def structure_column(self, outcome: Outcome) -> list[Column]:
        """There is one for shapes, and for several curves."""
        return [self.column(name, column) for name, column in outcome.columns.items() if name == "structure"]

    def verdict_columns(self, outcome: Outcome) -> list[Column]:
        """`verdict` and `reason`."""
        texts = {text: code for code, text in enumerate(dict.fromkeys(outcome.reasons.texts))}
        known = np.array([texts[text] for text in outcome.reasons.texts], np.int32)
        why = self.spread(known[outcome.reasons.codes], 0, np.int32)
        if self.selected is not None and len(unused := np.flatnonzero(self.selected.faults != -1)):
            why[unused] = [texts.setdefault(text, len(texts)) for text in self.selected.reasons()[unused]]
        why[self.erased] = texts.setdefault("erased by hand", len(texts))
        verdicts = self.spread(outcome.verdict_codes, 2, np.int8)
        return [
            text_column("verdict", [*outcome.verdicts, "skipped"], verdicts),
            text_column("reason", texts, why),
        ]

    def own_columns(self) -> list[Column]:
        """The source's columns. A cell that was moved by hand holds the value that was fitted."""
        columns = list(self.selected.table.columns if self.selected else self.fitted_columns)
        # The row number, or a date joined to its time, is no column of the file.
        columns += [column for column in self._changes if column not in columns]
        return [patched(column, self.size, *self._changes.get(column, ())) for column in columns]

    def with_targets(self, places: Ints, values: Floats) -> list[Column]:
        """`own_columns`, with these values in the target's."""
        target = self.fitted_columns[-1]
        new = self.in_notation(target, self.rows.problem.target_variable, values)
        return [
            patched(item, self.size, places, new) if item.name == target.name else item
            for item in self.own_columns()
        ]

    def edit_column(self) -> list[Column]:
        """What was done to each row by hand, with the text that a moved cell had."""
        if not self.edited:
            return []
        was = defaultdict(list)
        for column, (places, _) in self._changes.items():
            moved = places[places < self.n_source]
            for place, text in zip(moved.tolist(), column.cells.gather(moved), strict=True):
                was[place].append(f"{column.name} was {text}")
        states = ["", "forced in", "forced out", "drawn", "drawn; forced in", "drawn; forced out", "erased"]
        codes = self.spread(self.rows.problem.forced % 3 + 3 * (self.rows.origin < 0), 0)
        cells = text_column("", states, np.where(self.erased, 6, codes)).cells
        texts = ["; ".join(filter(None, ["moved", *parts, cells[place]])) for place, parts in was.items()]
        return [Column("edit", "text", None, cells.scatter(list(was), texts) if was else cells)]

    @cached_property
    def fitted_columns(self) -> tuple[Column, ...]:
        if self.selected is not None:
            return self.selected.columns
        source = self.rows.sample.problem
        pairs = zip(_variables(source), _values(source), strict=True)
        return tuple(decoded(variable.name, variable, values) for variable, values in pairs)

    @cached_property
    def _changes(self) -> dict[Column, tuple[Ints, Column]]:
        """For each column that differs from the source: where, and the cells that it has there now."""
        if not self.edited:
            return {}
        problem, changes = self.rows.problem, {}
        old_values = _values(self.rows.sample.problem)
        for column, variable, now, old in zip(
            self.fitted_columns, _variables(problem), _values(problem), old_values, strict=True
        ):
            if len(changed := np.flatnonzero(now != np.append(old, np.nan)[self.rows.origin])):
                changes[column] = self.places[changed], self.in_notation(column, variable, now[changed])
        return changes

    def in_notation(self, column: Column, variable: Variable, values: Floats) -> Column:
        """New cells for `column`, written as the source writes its own."""
        new = replace(decoded("", variable, values), clock=column.clock)
        if (
            Output((), source_table(self.rows)).decimal == ","
            and new.kind == "number"
            and column.written is not None
        ):
            return replace(new, written=new.cells.str.replace(".", ",", literal=True))
        return new


def source_table(rows: Rows) -> Table | None:
    return rows.sample.table if isinstance(rows.sample, Selected) else None


def _variables(problem: Problem) -> tuple[Variable, ...]:
    return (*problem.variables, problem.target_variable)


def _values(problem: Problem) -> tuple[Floats, ...]:
    return (*problem.inputs.T, problem.target)
