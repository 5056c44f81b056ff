"""Which columns are measurements, and so which are the target and the inputs when nobody says."""

import re
from collections.abc import Callable, Sequence
from functools import partial, wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from ransac_explorer.core.arrays import Floats
from ransac_explorer.core.notes import listed
from ransac_explorer.tables.hints import Hint, could_group, hint_of
from ransac_explorer.tables.table import BLOCK, MOST_DEFAULT_CATEGORIES, TIME, Column, Table

_LABEL_NAME = re.compile(
    r"(?i:#|id|index|idx|row|rows|row[ ._]?(names?|labels?|id|no\.?|num|number)|unnamed: 0|no\.?|nr\.?|n[º°]"
    r"|rec|record|obs|observation|case|serial|seq|scan|.*[ ._-](id|no\.?|nr\.?|#))|.*[a-z]I[Dd]"
)
_QUANTITY_NAME = re.compile(
    r"(?i)[xyt]\d*|.*[(\[].*|(.*[ ._])?(time|second|sec|minute|hour|day|week|month|year|age|dose"
    r"|zeit|tag|jahr|temps|jour|tiempo|tempo|d[ií]a)s?([ ._].*)?"
)
# What an export adds to a table, each numbered if the table had the name already.
_RESULT_NAME = re.compile(
    r"(fit|residual|outlier_score|support|predicted|suggested|suspect_score|weight"
    r"|distance|structure|fit_\d+"
    r"|verdict|reason|edit|inverse|(?:fit|inverse)_(?:lower|upper)|extrapolated)(?: \d+)?"
)
_FIRST_RESULTS = (
    ["fit", "residual"],
    ["fit", "verdict"],
    ["fit", "fit"],
    ["predicted", "suggested"],
    ["fit", "fit_lower"],
    ["fit", "fit_1"],
    ["distance", "structure"],
    ["distance", "outlier_score"],
    ["inverse", "inverse_lower"],
)
_MOST_FILLED_CATEGORIES, _ROWS_IN_FILLED_CATEGORY = 200, 10
_LEAST_COVERAGE = 0.7  # the share of the target's rows that a column needs, to be a default input
_BESIDE_THE_POINT = {Hint.ERRORS: "it is named like an error", Hint.REPLICATE: "it numbers the replicates"}

Answer = TypeVar("Answer")


def _remembered(test: Callable[[Column], Answer]) -> Callable[[Column], Answer]:
    """Caches a test for each column, since the window asks again at each change and must not wait."""
    answers: WeakKeyDictionary[Column, Answer] = WeakKeyDictionary()

    @wraps(test)
    def answer(column: Column) -> Answer:
        if column not in answers:
            answers[column] = test(column)
        return answers[column]

    return answer


hint = _remembered(hint_of)


@_remembered
def could_be_classes(column: Column) -> bool:
    if column.kind == "text":
        return True
    return len(np.unique(column.values[:10_000])) <= min(MOST_DEFAULT_CATEGORIES, len(column) / 2)


@_remembered
def is_label(column: Column) -> bool:
    """Whether the column names or counts the rows instead of measuring something."""
    named_so = _LABEL_NAME.fullmatch(column.name) is not None
    present = len(column) - column.missing
    if column.kind == "text":
        few = min(MOST_DEFAULT_CATEGORIES, max(2, present / 2))
        well_filled = min(_MOST_FILLED_CATEGORIES, present / _ROWS_IN_FILLED_CATEGORY)
        return column.name != BLOCK and column.n_categories > max(few, well_filled)
    if column.kind == "date":
        return False
    if column.name.lower() in ("rownames", "row.names"):
        return True
    values = column.values[~np.isnan(column.values)]
    if present < 3 or (values[:100] % 1).any():
        return False
    is_padded = any(re.fullmatch(r"0\d\d+", column.text(row)) for row in range(min(len(column), 10)))
    if named_so or (is_padded and not _QUANTITY_NAME.fullmatch(column.name)):
        return len(np.unique(values)) > 0.9 * present
    if column.unit or _QUANTITY_NAME.fullmatch(column.name):
        return False
    return _counts(values)


def row_label(table: Table) -> Column | None:
    """The first column that gives each row a name, and not merely its number."""
    labels = (column for column in table.columns if is_label(column) and hint(column) is None)
    return next((column for column in labels if column.kind == "text" or not _counts(column.values)), None)


def _counts(values: Floats) -> bool:
    return values[0] in (0, 1) and bool((np.diff(values) == 1).all())


def result_columns_in(table: Table) -> list[Column]:
    """The columns that an export added: a run of its names that starts as one does, or a last `fit`."""
    names = [found[1] if (found := _RESULT_NAME.fullmatch(name)) else "" for name in table.names]
    results, inside = [], False
    for place, (name, column) in enumerate(zip(names, table.columns, strict=True)):
        starts = names[place : place + 2] in _FIRST_RESULTS or name.endswith("_score")
        starts |= name == "verdict" and bool({"inlier", "trusted"} & set(column.levels))
        if names[place:] == ["fit"] and place > 1:  # A classifier's predictions are another column's classes.
            others = (set(other.levels) for other in table.columns[:place] if not is_label(other))
            starts |= column.kind != "text" or any(set(column.levels) <= levels for levels in others)
        # The table's own `fit`, just before the added `fit 2`, is the user's.
        is_users = names[place : place + 3] == ["fit", "fit", "residual"] and place < 2
        inside = bool(name) and (inside or starts) and not is_users
        results += [column] if inside else []
    return results


def varies(column: Column) -> bool:
    if column.kind == "text":
        return column.n_categories > 1
    return column.extent is not None and column.extent[0] < column.extent[1]


def candidates(table: Table) -> list[Column]:
    """The user's columns that vary, in file order, with a date and its time as one."""
    whole = {part: stamp for stamp, parts in table.joined.items() for part in parts}
    results = result_columns_in(table)
    columns = dict.fromkeys(whole.get(column, column) for column in table.columns if column not in results)
    return [column for column in columns if column.ambiguity or varies(column)]


def usable_columns(table: Table) -> list[Column]:
    """The columns that measure something: not labels, counters, constants or the odd remark."""
    columns = candidates(table)
    if len(columns) > 2 and columns[0].name == TIME and columns[1].name.lower() == "x":
        columns = [c for c in columns if c is not columns[1] or not _counts(c.values)]  # A sample's number.
    return [
        column
        for column in columns
        if column.missing <= table.n_rows * (0.5 if column.kind == "text" else 0.9) and not is_label(column)
    ]


def target_is_a_guess(table: Table, inputs: Sequence[Column] = ()) -> bool:
    """Whether there are too many usable columns for the target to be obvious."""
    open_columns = [
        c for c in usable_columns(table) if c not in inputs and (c.name, c.kind) != (BLOCK, "text")
    ]
    return len(open_columns) > (1 if inputs else 2) and not table.options.stack


def guess_target(table: Table, classify: bool | None = False) -> Column:
    """The last number column; for classification the last text column. None allows either."""
    usable = usable_columns(table)
    if classify or (classify is None and len(usable) == 2 and usable[1].kind == "text"):
        labels = [c for c in usable if c.kind == "text"] or [c for c in usable if c.kind == "number"]
        if labels:
            return labels[-1]
    if len(table.columns) == 2 and all(c.kind != "text" and c.extent for c in table.columns):
        second = table.columns[1]  # Even if it never varies.
        if second.kind == "number" and not varies(second):
            return second
    measures = [c for c in usable if hint(c) is None] if len(usable) > 2 else []
    for pool in (measures, usable, candidates(table), table.columns):
        numbers = [c for c in pool if c.kind == "number" and c.missing < table.n_rows]
        if [c.name.lower() for c in numbers] == ["y", "x"]:
            return numbers[0]
        if numbers:
            return ([c for c in numbers if c.missing <= table.n_rows / 2] or numbers)[-1]
    if classify is None and usable and usable[-1].kind == "text":
        return usable[-1]
    raise ValueError(f"No column holds numbers to fit. The columns are {table.listing()}.")


def default_inputs(table: Table, target: Column) -> Sequence[Column]:
    """Every other usable column that has most of the target's rows; else a counter, else the row number."""
    coverage = partial(_coverage, target)
    others = [c for c in usable_columns(table) if c is not target and target not in table.joined.get(c, ())]
    others = [column for column in others if hint(column) not in _BESIDE_THE_POINT] or others
    full = [column for column in others if coverage(column) >= _LEAST_COVERAGE]
    if table.reading.found.across and full and (np.diff(full[0].values) > 0).all():
        return full[:1]  # The heading is the axis of every series under it.
    counters = [c for c in candidates(table) if c is not target and c.kind == "number" and coverage(c) > 0]
    return full or [c for c in others if coverage(c) > 0] or counters[:1] or [table.row_number]


def _coverage(target: Column, column: Column) -> float:
    if not column.missing:
        return 1.0
    wanted = ~np.isnan(target.values)
    return 1 - np.isnan(column.values[wanted]).sum() / max(1, wanted.sum())


def left_out(table: Table, target: Column) -> dict[str, str]:
    """By name, why each of the other columns is not a default input."""
    inputs, results = default_inputs(table, target), result_columns_in(table)
    taken = {part for column in (*inputs, target) for part in table.joined.get(column, (column,))}
    return {
        column.name: "it comes from an export" if column in results else _objection(column, target)
        for column in table.columns
        if column not in taken
    }


def _objection(column: Column, target: Column) -> str:
    if column.missing == len(column):
        return "it is empty"
    if not varies(column):
        return "it has one value"
    if is_label(column):
        if column.kind == "text" and could_group(column):
            return f"it has {column.n_categories:,} categories"
        return "it names the rows" if column.kind == "text" else "it numbers the rows"
    if (found := hint(column)) in _BESIDE_THE_POINT:
        return _BESIDE_THE_POINT[found]
    if (share := _coverage(target, column)) < _LEAST_COVERAGE:
        return f"it is missing in {1 - share:.0%} of the rows"
    return "it is another series, or counts the samples"


def left_out_in_words(reasons: dict[str, str]) -> str:
    """For example "Left out: 'id' (it names the rows)."; empty if nothing is."""
    names: dict[str, list[str]] = {}
    for name, reason in reasons.items():
        names.setdefault(reason, []).append(name)
    parts = []
    for reason, some in names.items():
        wording = reason.replace("it ", "each ", 1) if len(some) > 1 else reason
        parts.append(f"{listed(some)} ({wording})")
    return f"Left out: {'; '.join(parts)}." if parts else ""
