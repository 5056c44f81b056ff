"""A result as columns: every row with its verdict, the inliers alone, the curve on a grid, or predictions.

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
from ransac_explorer.export.writer import Output
from ransac_explorer.result import Result
from ransac_explorer.state.state import Rows
from ransac_explorer.tables.selection import Encoded, Selected
from ransac_explorer.tables.table import Column, Table, distinctly_named
from ransac_explorer.tables.written import CellType, CodedText

LINE_POINTS, SURFACE_POINTS, SLICE_POINTS = 501, 51, 101


def result_columns(rows: Rows, result: Judged) -> Output:
    """Each row of the source in order, then any drawn by hand, with the result's outcome."""
    sheet, outcome = _Sheet(rows), result.outcome
    found = [sheet.column(name, column) for name, column in outcome.columns.items()]
    found += sheet.verdict_columns(outcome)
    return Output(distinctly_named([*sheet.own_columns(), *found, *sheet.edit_column()]), _table_of(rows))


def inlier_columns(rows: Rows, result: Judged) -> Output:
    """The source's own columns, for the rows that were accepted."""
    sheet = _Sheet(rows)
    kept = sheet.places[~result.outcome.flagged]
    return Output([column.take(kept) for column in sheet.own_columns()], _table_of(rows))


def cleaned_columns(rows: Rows, result: Result) -> Output:
    """Every row of the source, with the fit in place of each flagged target.

    `replaced` marks those rows, `original` keeps what they held, and `reason` says why.
    """
    sheet, outcome, variable = _Sheet(rows), result.outcome, result.problem.target_variable
    flagged, target = outcome.flagged, sheet.fitted_columns[-1]
    columns = sheet.own_columns()
    place = [column.name for column in columns].index(target.name)
    new = sheet.in_notation(target, variable, result.fitted[flagged])
    columns[place] = _patched(columns[place], sheet.size, sheet.places[flagged], new)
    columns += [
        text_column("replaced", ["no", "yes"], sheet.spread(flagged, 0, np.int8)),
        decoded("original", variable, sheet.spread(np.where(flagged, result.problem.target, np.nan))),
        sheet.verdict_columns(outcome)[1],
    ]
    return Output(distinctly_named(columns), _table_of(rows))


def sheet_places(rows: Rows) -> Ints:
    """Where each of the problem's rows is in `result_columns`."""
    return _Sheet(rows).places


def prediction_columns(encoded: Encoded, predictor: Any) -> Output:
    """A table's own columns, then `fit`, which is empty where an input is unusable."""
    fitted = np.full(encoded.table.n_rows, np.nan)
    if len(encoded.rows):
        fitted[encoded.rows] = predictor.predict(np.ascontiguousarray(encoded.values))
    columns = [*encoded.table.columns, decoded("fit", predictor.target_variable, fitted)]
    return Output(distinctly_named(columns), encoded.table)


def curve_columns(result: Result, rows: Rows | None = None) -> Output:
    """The fit and its band over the inliers' range, in the notation of the file that `rows` came from.

    One or two inputs get a full grid. With more, each input is varied in turn while the rest stay typical.
    """
    problem, predictor = result.problem, result.predictor
    seen = problem.inputs[result.inlier_mask] if result.inlier_mask.any() else problem.inputs
    count = {1: LINE_POINTS, 2: SURFACE_POINTS}.get(problem.n_inputs, SLICE_POINTS)
    pairs = list(zip(problem.variables, seen.T, strict=True))
    axes = [_steps(variable, values, count) for variable, values in pairs]
    columns = []
    if problem.n_inputs <= 2:
        grid = np.column_stack([axis.ravel() for axis in np.meshgrid(*axes, indexing="ij")])
    else:
        varied = np.repeat(np.arange(len(axes)), [len(axis) for axis in axes])
        grid = np.tile([_typical(variable, values) for variable, values in pairs], (len(varied), 1))
        grid[np.arange(len(varied)), varied] = np.concatenate(axes)
        columns.append(text_column("varied", [variable.name for variable in problem.variables], varied))
    columns += [
        decoded(item.name, item, values) for item, values in zip(problem.variables, grid.T, strict=True)
    ]
    centre, (below, above) = predictor.predict(grid), predictor.band(grid)
    curves = {"fit": centre, "lower": centre - below, "upper": centre + above}
    columns += [decoded(name, problem.target_variable, values) for name, values in curves.items()]
    return Output(distinctly_named(columns), _table_of(rows) if rows else None)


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

    def verdict_columns(self, outcome: Outcome) -> list[Column]:
        """`verdict` and `reason`."""
        texts = {text: code for code, text in enumerate(dict.fromkeys(outcome.reasons.texts))}
        known = np.array([texts[text] for text in outcome.reasons.texts], np.int32)
        why = self.spread(known[outcome.reasons.codes], 0, np.int32)
        if self.selected is not None and len(unused := np.flatnonzero(self.selected.faults != -1)):
            why[unused] = [texts.setdefault(text, len(texts)) for text in self.selected.reasons()[unused]]
        why[self.erased] = texts.setdefault("erased by hand", len(texts))
        verdicts = self.spread(outcome.flagged, 2, np.int8)
        return [
            text_column("verdict", [*outcome.verdicts, "skipped"], verdicts),
            text_column("reason", texts, why),
        ]

    def own_columns(self) -> list[Column]:
        """The source's columns. A cell that was moved by hand holds the value that was fitted."""
        columns = list(self.selected.table.columns if self.selected else self.fitted_columns)
        # The row number, or a date joined to its time, is no column of the file.
        columns += [column for column in self._changes if column not in columns]
        return [_patched(column, self.size, *self._changes.get(column, ())) for column in columns]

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
            Output((), _table_of(self.rows)).decimal == ","
            and new.kind == "number"
            and column.written is not None
        ):
            return replace(new, written=new.cells.str.replace(".", ",", literal=True))
        return new


def _table_of(rows: Rows) -> Table | None:
    return rows.sample.table if isinstance(rows.sample, Selected) else None


def _variables(problem: Problem) -> tuple[Variable, ...]:
    return (*problem.variables, problem.target_variable)


def _values(problem: Problem) -> tuple[Floats, ...]:
    return (*problem.inputs.T, problem.target)


def text_column(name: str, texts: Any, codes: Any) -> Column:
    return Column(name, "text", None, CodedText(tuple(texts), codes.astype(np.int32, copy=False)))


def decoded(name: str, variable: Variable, values: Floats) -> Column:
    """A problem's numbers as the user knows them; NaN becomes an empty cell."""
    if variable.kind == "category":
        return text_column(
            name, [*variable.levels, ""], np.nan_to_num(np.rint(values), nan=len(variable.levels))
        )
    if variable.kind == "date":  # the years 1 to 9999 are all that can be written
        values = np.where((values > -6.2e10) & (values < 2.5e11), values, np.nan)
    with np.errstate(over="ignore"):
        return Column(name, variable.kind, np.ascontiguousarray(10.0**values if variable.log else values))


def _patched(column: Column, size: int, places: Ints | None = None, new: Column | None = None) -> Column:
    """`column`, lengthened to `size` rows, with the `new` cells at `places`."""
    if new is None and size == len(column):
        return column
    cells = column.cells.clone().extend_constant("", size - len(column))
    values = None if column.parsed is None else np.append(column.parsed, np.full(size - len(column), np.nan))
    types = column.cell_types
    types = None if types is None else np.pad(types, (0, size - len(column)))
    if new is not None and places is not None:
        if types is not None:
            # A duration or a time of day stays one; other new cells are typed by what they hold.
            kept = [kind for kind in (CellType.DURATION, CellType.TIME) if kind in types]
            types[places] = kept[0] if kept and column.kind != "text" else CellType.UNTYPED
        cells.scatter(places, new.cells)
        if values is not None:
            values[places] = np.nan if new.parsed is None else new.parsed
    return replace(column, parsed=values, written=cells, cell_types=types)


def _steps(variable: Variable, values: Floats, count: int) -> Floats:
    if variable.kind == "category":
        return np.arange(len(variable.levels), dtype=np.float64)
    return np.unique(np.linspace(values.min(), values.max(), count))


def _typical(variable: Variable, values: Floats) -> float:
    return float(
        np.bincount(values.astype(int)).argmax() if variable.kind == "category" else np.median(values)
    )
