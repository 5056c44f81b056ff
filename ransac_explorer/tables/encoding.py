"""Columns as the numbers that a model takes, and why each other row is skipped."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints, Mask
from ransac_explorer.core.notes import counted
from ransac_explorer.core.problem import Variable
from ransac_explorer.tables.categories import match_levels, plain
from ransac_explorer.tables.table import Column, Table

OUTSIDE_RANGE = "outside the chosen rows"


@dataclass(frozen=True, eq=False)
class Encoded:
    """The usable rows of some columns as numbers; `rows[i]` is the table row of `values[i]`.

    `faults` holds, for each table row, the index of the first column that made it skipped, -1 for a
    row that is used, or -2 for one outside the chosen range.
    """

    table: Table
    columns: tuple[Column, ...]
    variables: tuple[Variable, ...]
    values: Floats
    rows: Ints
    faults: Ints

    @cached_property
    def skipped(self) -> Ints:
        """The table rows that were skipped for a missing or unusable value."""
        return np.flatnonzero(self.faults >= 0)

    def reason(self, row: int) -> str:
        """Why that table row is not used; "" if it is."""
        fault = self.faults[row]
        if fault < 0:
            return "" if fault == -1 else OUTSIDE_RANGE
        if row in self.table.misshapen:
            return "the line has too many or too few cells"
        column, variable = self.columns[fault], self.variables[fault]
        if np.isnan(column.values[row]):
            if not column.is_stray(row):
                return f"'{column.name}' is missing"
            fault_text = f"is not a {column.kind}"
        elif variable.kind == "category":
            fault_text = "is not a category that the model knows"
        else:
            fault_text = "has no logarithm" if variable.log else f"is not a {variable.kind}"
        return f"'{column.text(row).strip()[:40]}' in '{column.name}' {fault_text}"

    def reasons(self) -> np.ndarray:
        """`reason` for every table row, as an array of str objects."""
        reasons = np.full(self.table.n_rows, "", object)
        reasons[self.faults == -2] = OUTSIDE_RANGE
        for fault in np.unique(self.faults[self.skipped]):
            column, rows = self.columns[fault], np.flatnonzero(self.faults == fault)
            reasons[rows] = f"'{column.name}' is missing"
            for row in rows[
                ~np.isnan(column.values[rows]) | np.isin(rows, [*column.strays, *self.table.misshapen])
            ]:
                reasons[row] = self.reason(row)
        return reasons

    def summary(self, most: int = 3) -> str:
        """The skipped rows counted, and the first few named by line (stray words first); "" if none.

        It also names a spelling that was taken for one of a model's categories.
        """
        respelt = self._respelt()
        if not len(self.skipped):
            return respelt
        stray = np.isin(self.skipped, np.concatenate([column.strays for column in self.columns]))
        named = np.sort(np.concatenate([self.skipped[stray][:most], self.skipped[~stray][:most]])[:most])
        details = "; ".join(f"line {self.table.lines[row]}: {self.reason(row)}" for row in named)
        count, more = len(self.skipped), len(self.skipped) - len(named)
        if more:
            details += f"; {more:,} more"
        skipped = f"{counted(count, 'row')} skipped ({details})."
        return f"{skipped} {respelt}".rstrip()

    def _respelt(self) -> str:
        for column, variable in zip(self.columns, self.variables, strict=True):
            for text, code in match_levels(column.levels, variable.levels).items():
                if plain(text) != plain(level := variable.levels[code]):
                    return f"In '{column.name}', '{text}' is taken as the model's '{level}'."
        return ""


def encode(
    table: Table,
    variables: Sequence[Variable],
    rows: tuple[int, int] | None = None,
    optional: Sequence[int] = (),
) -> Encoded:
    """The columns named by a fitted model's `variables`, in that model's own encoding.

    A row may lack some of the `optional` ones, but not all of them. Its `values` are NaN there.
    """
    columns = []
    for variable in variables:
        column = table.find(variable.name)
        if column is None:
            raise ValueError(
                f"The model needs a column '{variable.name}'. The columns are {table.listing()}."
            )
        if variable.kind != "category" and column.kind == "text":
            from ransac_explorer.tables.reading.cells import as_values

            column = as_values(column, table)
        is_seconds = column.clock or column.unit == "s"  # A short duration looks like a time of day.
        fits = variable.kind in ("category", column.kind) or (is_seconds and variable.unit in ("", "s"))
        if not fits and column.missing < table.n_rows:
            raise ValueError(
                f"The model needs a {variable.kind} in '{column.name}', which holds {column.kind}."
            )
        if variable.unit and column.unit not in ("", variable.unit):
            raise ValueError(f"The model needs '{column.name}' in {variable.unit}, not in {column.unit}.")
        columns.append(column)
    return encode_columns(table, tuple(columns), tuple(variables), rows, optional)


def encode_columns(
    table: Table,
    columns: tuple[Column, ...],
    variables: tuple[Variable, ...],
    rows: tuple[int, int] | None,
    optional: Sequence[int] = (),
) -> Encoded:
    first, last = rows or (1, table.n_rows)
    if rows and not (1 <= first <= last and first <= table.n_rows):
        raise ValueError(f"Rows {first} to {last} are not a range within the table's {table.n_rows:,} rows.")
    faults = np.full(table.n_rows, -1, np.int16)
    numbers = [_numbers(column, variable) for column, variable in zip(columns, variables, strict=True)]
    rescued = np.any([np.isfinite(numbers[index]) for index in optional], axis=0)
    for index in reversed(range(len(columns))):
        unusable = ~np.isfinite(numbers[index])
        if index in optional:
            unusable &= ~(rescued & _is_gap(columns[index]))
        faults[unusable] = index
    faults[table.misshapen] = 0
    faults[: first - 1] = faults[last:] = -2
    used = np.flatnonzero(faults == -1)
    values = np.empty((len(columns), len(used)))
    for index, column_values in enumerate(numbers):
        np.take(column_values, used, out=values[index], mode="clip")
    return Encoded(table, columns, variables, values.T, used, faults)


def _is_gap(column: Column) -> Mask:
    """The empty cells that may be filled in. A stray word such as "<0.1" is not one, nor is any date."""
    gaps = np.isnan(column.values) & (column.kind != "date")
    gaps[column.strays] = False
    return gaps


def _numbers(column: Column, variable: Variable) -> Floats:
    column.require_settled()
    if variable.kind == "category":
        return _category_codes(column, variable.levels)
    with np.errstate(all="ignore"):
        return np.log10(column.values) if variable.log else column.values


def _category_codes(column: Column, levels: tuple[str, ...]) -> Floats:
    if column.kind == "text":
        texts, codes = column.coded.texts, column.coded.codes
        names = [column.aliases.get(text, text) for text in texts]
    elif column.written is None:
        distinct, codes = np.unique(column.values, return_inverse=True)
        names = [column.show(value) for value in distinct.tolist()]
        texts = tuple(names)
    else:  # Codes such as 007 were text when the model was fitted, and may be numbers in this table.
        texts, codes = column.coded.texts, column.coded.codes
        values = np.full(len(texts), np.nan)
        values[codes] = column.values
        names = [column.show(value) for value in values.tolist()]
    exact = {level: code for code, level in enumerate(levels)}
    loose = match_levels({*texts, *names}, levels)
    known = [
        exact.get(text, loose.get(name, loose.get(text, np.nan) if column.kind != "text" else np.nan))
        for text, name in zip(texts, names, strict=True)
    ]
    return np.array(known, np.float64)[codes]
