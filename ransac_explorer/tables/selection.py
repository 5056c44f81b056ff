"""From a table and a choice of columns to the numbers that are fitted."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints
from ransac_explorer.core.problem import MAX_INPUTS, Problem, Variable
from ransac_explorer.tables.encoding import Encoded, encode_columns
from ransac_explorer.tables.options import NUMBER_ADVICE
from ransac_explorer.tables.roles import default_inputs, guess_target
from ransac_explorer.tables.stacking import series_column
from ransac_explorer.tables.table import Column, Table

MAX_CATEGORIES, MAX_GROUPS = 1000, 100_000


@dataclass(frozen=True)
class Selection:
    """Columns by name. `log` names those on a log₁₀ scale; `rows` is the first and last kept, from 1.

    With `classify`, the target's values are classes. `errors` names the targets' standard deviations.
    Each level of `group` gets a fit of its own. With `incomplete`, a row that lacks some inputs is kept.
    """

    target: str
    inputs: tuple[str, ...]
    log: tuple[str, ...] = ()
    rows: tuple[int, int] | None = None
    classify: bool = False
    errors: str | None = None
    group: str | None = None
    incomplete: bool = False

    @property
    def names(self) -> tuple[str, ...]:
        """Every column that is used."""
        return (*self.problem_inputs, self.target, *([self.errors] if self.errors else []))

    @property
    def problem_inputs(self) -> tuple[str, ...]:
        """The group is one of a problem's inputs: the last, unless `inputs` gives it a place."""
        return self.inputs if self.group is None or self.group in self.inputs else (*self.inputs, self.group)

    def describe(self) -> str:
        """For example "'y' against log₁₀ 'x', rows 5 to 90"."""
        names = [
            f"log₁₀ '{name}'" if name in self.log else f"'{name}'" for name in (self.target, *self.inputs)
        ]
        rows = f", rows {self.rows[0]:,} to {self.rows[1]:,}" if self.rows else ""
        group = f", for each '{self.group}'" if self.group else ""
        errors = f", with errors from '{self.errors}'" if self.errors else ""
        return f"{names[0]} against {', '.join(names[1:])}{group}{errors}{rows}"


@dataclass(frozen=True, eq=False)
class Selected(Encoded):
    """A selection applied to its table: `rows[i]` is the table row of the problem's row i."""

    selection: Selection
    problem: Problem

    def _respelt(self) -> str:
        return ""  # The categories are the table's own.


def choose(
    table: Table,
    target: str | int | None = None,
    inputs: Iterable[str | int] | None = None,
    log: Iterable[str | int] = (),
    rows: tuple[int, int] | None = None,
    classify: bool | None = False,
    errors: str | int | None = None,
    group: str | int | None = None,
) -> Selection:
    """Fill in what is not given. Columns are names or numbers from 1.

    With `classify=None`, a text target means classification.
    """
    known, levels = (None if key is None else table.column(key) for key in (errors, group))
    if levels is None and inputs is None and not classify:
        levels = series_column(table)
    given = (
        None if inputs is None else [c for c in dict.fromkeys(map(table.column, inputs)) if c is not levels]
    )
    others = without(table, [known, levels]) if known or levels else table
    if target is not None:
        target_column = table.column(target)
    else:
        target_column = guess_target(without(others, given) if given else others, classify)
    selection = Selection(
        target_column.name,
        tuple(column.name for column in (default_inputs(others, target_column) if given is None else given)),
        tuple(dict.fromkeys(table.column(key).name for key in log)),
        rows,
        target_column.kind == "text" if classify is None else classify,
        known.name if known else None,
        levels.name if levels else None,
    )
    return replace(selection, incomplete=has_gaps(table, selection))


def has_gaps(table: Table, selection: Selection) -> bool:
    """Whether some row lacks an input that its other inputs could make up for."""
    inputs = [table.column(name) for name in selection.inputs if name != selection.group]
    lacking = any(column.missing for column in inputs if column.kind != "date")
    return lacking and len(inputs) > 1 and not selection.classify


def without(table: Table, columns: Sequence[Column | None]) -> Table:
    return Table(
        tuple(column for column in table.columns if column not in columns), table.lines, options=table.options
    )


def select(table: Table, selection: Selection) -> Selected:
    """The problem that `selection` poses. Raises `AmbiguityError` or another `ValueError`."""
    columns = tuple(table.column(name) for name in (*selection.problem_inputs, selection.target))
    _check(table, selection, columns)
    group = None if selection.group is None else selection.problem_inputs.index(selection.group)
    variables = [
        _classes(column, MAX_GROUPS) if place == group else _variable(column, column.name in selection.log)
        for place, column in enumerate(columns)
    ]
    if selection.classify:
        variables[-1] = _classes(columns[-1])
    inputs = [place for place in range(len(columns) - 1) if place != group]
    optional = inputs if selection.incomplete and not selection.classify else []
    encoded = encode_columns(table, columns, tuple(variables), selection.rows, optional)
    if not len(encoded.rows):
        raise ValueError(f"No row has a value in every chosen column: {encoded.summary(1)}")
    values = encoded.values
    for index, variable in enumerate(variables):
        if variable.kind == "category":  # A category seen only in skipped rows cannot be fitted.
            known = ~np.isnan(values[:, index])
            present, values[known, index] = np.unique(values[known, index], return_inverse=True)
            levels = tuple(variable.levels[int(code)] for code in present)
            variables[index] = Variable(variable.name, "category", levels)
    errors = _errors(table, selection, encoded.rows)
    missing = np.isnan(values[:, :-1]) if optional else None
    if missing is not None and (empty := missing.all(axis=0)).any():
        raise ValueError(
            f"The input '{columns[empty.argmax()].name}' has no value in the rows that are used."
        )
    problem = Problem.from_arrays(
        values[:, :-1], values[:, -1], tuple(variables[:-1]), variables[-1], None, errors, missing, group
    )
    return Selected(
        table, columns, tuple(variables), values, encoded.rows, encoded.faults, selection, problem
    )


def _errors(table: Table, selection: Selection, rows: Ints) -> Floats | None:
    """The errors of the rows that are used, on the target's own scale."""
    if selection.errors is None or selection.classify:
        return None
    column = table.column(selection.errors)
    if column.kind != "number" or column.name in (selection.target, *selection.problem_inputs):
        raise ValueError(f"The errors need a number column of their own, which '{column.name}' is not.")
    column.require_settled()
    errors = column.values[rows]
    if (bad := ~((errors > 0) & (errors < np.inf))).any():
        row = rows[bad.argmax()]
        found = column.text(row).strip()[:40]
        raise ValueError(
            f"Each error must be a number above 0, but '{column.name}' has "
            f"{repr(found) if found else 'none'} on line {table.lines[row]}."
        )
    if selection.target in selection.log:
        return errors / table.column(selection.target).values[rows] / np.log(10)
    return errors


def _check(table: Table, selection: Selection, columns: tuple[Column, ...]) -> None:
    *inputs, target = columns
    if selection.group is not None:
        if selection.classify or selection.group in (selection.target, *selection.log):
            raise ValueError(
                f"'{selection.group}' cannot be the group: that takes a curve to fit, and a column that is "
                "neither the target nor on a log scale."
            )
        inputs.remove(table.column(selection.group))
    if not 1 <= len(inputs) <= MAX_INPUTS:
        raise ValueError(f"{len(inputs)} inputs are chosen; a fit takes from 1 to {MAX_INPUTS}.")
    if target in inputs:
        raise ValueError(f"Column '{target.name}' is the target, so it cannot be an input too.")
    if target.kind == "text" and not selection.classify:
        raise ValueError(
            f"The target '{target.name}' holds text, not numbers. Choose another target, use classify, "
            f"or {NUMBER_ADVICE}."
        )
    for name in selection.log:
        column = table.column(name)
        if column not in columns:
            raise ValueError(f"A log scale is asked for '{name}', which is neither the target nor an input.")
        if column.kind != "number" or (column is target and selection.classify):
            raise ValueError(f"Column '{name}' holds no quantity, so it cannot have a log scale.")


def _variable(column: Column, log: bool) -> Variable:
    if column.kind == "text":
        return _classes(column)
    return Variable(column.name, column.kind, log=log, unit=column.unit)


def _classes(column: Column, most: int = MAX_CATEGORIES) -> Variable:
    is_text = column.kind == "text"
    distinct = (
        np.arange(column.n_categories) if is_text else np.unique(column.values[~np.isnan(column.values)])
    )
    if len(distinct) > most:
        raise ValueError(
            f"Column '{column.name}' has {len(distinct):,} different values; "
            f"a column of categories can have {most:,}."
        )
    return Variable(column.name, "category", tuple(column.show(value) for value in distinct.tolist()))
