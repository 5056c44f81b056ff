"""The rows to list: their columns, and which of them a filter and a sorting leave, in what order."""

import operator
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints, Mask
from ransac_explorer.core.cells import SuspectCells
from ransac_explorer.core.outcome import Outcome
from ransac_explorer.core.problem import Variable
from ransac_explorer.gui.document import Answer
from ransac_explorer.gui.plots.axes import show_number, show_value
from ransac_explorer.tables.roles import row_label

ALL, SELECTED, BY_HAND, SKIPPED = "All rows", "Selected", "Changed by hand", "Skipped"
SKIPPED_WORD = "skipped"
_COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt, "=": operator.eq}
_CONDITION = re.compile(r"(.+?)\s*(>=|<=|>|<|=)\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)")


@dataclass(frozen=True, eq=False)
class TableColumn:
    """`values` are sorted on. With `levels` they are codes of those words, and `colours` may tint each.

    `cells` has each row's own text, if its value does not give it. `marked` rows are highlighted, and
    `swatches` has the colour that stands for each row in a plot.
    """

    title: str
    values: Any
    text: Callable[[float], str] = show_number
    levels: Sequence[str] = ()
    colours: Sequence[str] = ()
    cells: Sequence[str] = ()
    names_rows: bool = False
    marked: Collection[int] = ()
    swatches: Sequence[str] = ()

    @property
    def holds_words(self) -> bool:
        return bool(self.levels) or self.names_rows

    @classmethod
    def of(cls, variable: Variable, values: Floats) -> "TableColumn":
        """NaN is an empty cell."""
        if variable.levels:
            return cls(
                variable.label, np.nan_to_num(values, nan=len(variable.levels)), levels=(*variable.levels, "")
            )
        return cls(variable.label, values, lambda value: show_value(variable, value, 5))

    @classmethod
    def of_verdicts(cls, outcome: Outcome) -> "TableColumn":
        words = (*outcome.verdicts, SKIPPED_WORD)
        return cls("verdict", outcome.verdict_codes, levels=words, colours=("ink", "outlier", "muted"))

    @classmethod
    def of_words(cls, title: str, words: Sequence[str]) -> "TableColumn":
        codes: dict[str, int] = {}
        values = np.fromiter((codes.setdefault(word, len(codes)) for word in words), np.int64, len(words))
        return cls(title, values, levels=list(codes))

    def cell(self, index: int) -> str:
        if self.cells:
            return self.cells[index]
        return self.levels[int(self.values[index])] if self.levels else self.text(float(self.values[index]))


@dataclass(frozen=True, eq=False)
class Listing:
    """What a view adds to each row's values: its `columns`, `groups` to filter by, and `cells` to mark."""

    columns: Sequence[TableColumn] = ()
    groups: Mapping[str, Mask] = field(default_factory=dict)
    cells: SuspectCells = field(default_factory=SuspectCells)


@dataclass(frozen=True, eq=False)
class Page:
    columns: Sequence[TableColumn] = ()
    ids: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    order: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    groups: Mapping[str, Mask] = field(default_factory=dict)


def _numbering(answer: Answer, ids: Ints) -> list[TableColumn]:
    number = TableColumn("row", np.where(ids < 0, ids, ids + 1), lambda n: f"{n:,.0f}".replace("-", "drawn "))
    table = getattr(answer.rows and answer.rows.sample, "table", None)
    if table is None:
        return [number]
    columns = [number]
    if table.source:
        columns.append(TableColumn("line", np.where(ids < 0, np.nan, table.lines[np.maximum(ids, 0)])))
    if (names := row_label(table)) and names.name not in answer.state.source.selection.names:
        columns.append(
            TableColumn(
                names.name, ids, lambda row: names.text(int(row)) if row >= 0 else "", names_rows=True
            )
        )
    return columns


def whole_page(answer: Answer, listing: Listing) -> Page:
    assert answer.rows is not None
    problem, ids = answer.rows.problem, answer.rows.ids
    values = [TableColumn.of(problem.target_variable, problem.target)]
    for place, variable in enumerate(problem.variables):
        inputs = problem.inputs[:, place]
        column = TableColumn.of(
            variable,
            inputs if problem.missing is None else np.where(problem.missing[:, place], np.nan, inputs),
        )
        values.append(
            replace(column, marked=set(listing.cells.rows[listing.cells.columns == place].tolist()))
        )
    # A column with a marked cell stands in sight, between the verdict and the reason that names the cell.
    suspect, values = [item for item in values if item.marked], [item for item in values if not item.marked]
    by_hand = np.isin(ids, answer.state.edits.placed) | (problem.forced != 0)
    columns = [*_numbering(answer, ids), *listing.columns[:1], *suspect, *listing.columns[1:], *values]
    return Page(columns, ids, np.arange(len(ids)), {**listing.groups, BY_HAND: by_hand})


def skipped_page(answer: Answer) -> Page:
    assert answer.rows is not None
    ids = getattr(answer.rows.sample, "skipped", np.empty(0, np.int64))
    reasons = answer.rows.sample.reasons()[ids] if len(ids) else []
    return Page([*_numbering(answer, ids), TableColumn.of_words("reason", reasons)], ids, np.arange(len(ids)))


def _matching(page: Page, query: str) -> Mask:
    """Rows that meet a condition such as "score > 3", hold the words, or have that number."""
    if condition := _CONDITION.fullmatch(query):
        name, sign, number = condition.groups()
        named = [item for item in page.columns if item.title.casefold().startswith(name)]
        if named:
            return _COMPARISONS[sign](min(named, key=lambda item: len(item.title)).values, float(number))
    found = page.ids + 1 == float(query) if query.isdecimal() else np.zeros(len(page.ids), bool)
    for item in page.columns:
        if codes := [code for code, word in enumerate(item.levels) if query in word.casefold()]:
            found |= np.isin(item.values, codes)
    return found


def arranged(page: Page, kept: Mask, query: str, sorting: tuple[str, bool]) -> Page:
    order = np.flatnonzero(kept & _matching(page, query) if query else kept)
    key = next((item for item in page.columns if item.title == sorting[0]), None)
    if key is not None:
        values = key.values[order].astype(np.float64)
        if key.levels:
            values = np.argsort(np.argsort(key.levels))[values.astype(np.intp)]
        order = order[np.argsort(-values if sorting[1] else values, kind="stable")]
    return replace(page, order=order)
