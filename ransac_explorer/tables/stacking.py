"""Replicates or series that stand side by side, put one under another."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ransac_explorer.tables.options import require_within_limits
from ransac_explorer.tables.roles import candidates, hint, usable_columns
from ransac_explorer.tables.table import Column, Table, distinctly_named
from ransac_explorer.tables.written import CodedText

SERIES, REPLICATE, VALUE, POSITION = "series", "replicate", "value", "position"
_NUMBERED = re.compile(
    r"(?i)(?P<stem>.*?)[\s._:#-]*(?P<word>(?<![a-z])(?:replicate|repeat|rep|trial|y)[\s._#-]*)?(?P<number>\d+)?"
    r"(?P<unit>\s*[(\[].*[)\]])?"
)


@dataclass(frozen=True)
class Layout:
    """The columns that stacking adds: the `value`, and `labels` with a text for each stacked column."""

    value: str
    labels: dict[str, tuple[str, ...]]

    @classmethod
    def of(cls, names: Sequence[str]) -> "Layout":
        """From the names alone, such as "Rep1, Rep2", "north, south" or "drug 1, drug 2, placebo 1, …"."""
        parts = [found for name in names if (found := _NUMBERED.fullmatch(name))]
        stems = Counter(part["stem"] for part in parts)
        if len(parts) == len(names) and len(stems) == 1 and all(part["word"] for part in parts):
            return cls(f"{parts[0]['stem'] or VALUE}{parts[0]['unit'] or ''}", {REPLICATE: tuple(names)})
        if len(parts) == len(names) and len(stems) > 1 and min(stems.values()) > 1 and all(stems):
            numbers = tuple(part["number"] or "1" for part in parts)
            return cls(VALUE, {SERIES: tuple(part["stem"] for part in parts), REPLICATE: numbers})
        return cls(VALUE, {SERIES: tuple(names)})

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.labels, self.value)


def stacked(table: Table, keys: Iterable[str | int]) -> Table:
    """Each row becomes one row for each of these columns, with the other columns' cells repeated."""
    chosen = list(dict.fromkeys(map(table.column, keys)))
    _check(table, chosen)
    names, count = tuple(column.name for column in chosen), len(chosen)
    layout = Layout.of(names)
    rows, places = np.divmod(np.arange(table.n_rows * count), count)
    own = [column.take(rows) for column in table.columns if column not in chosen]
    if all(column.kind == "text" for column in own):
        own.insert(0, Column(POSITION, "number", rows + 1.0))
    added = [Column(name, "text", None, _coded(texts, places)) for name, texts in layout.labels.items()]
    added.append(_interleaved(layout.value, chosen))
    # The added columns get their names first, so that the layout always finds them.
    columns = distinctly_named([*added, *own])
    return replace(
        table,
        columns=(*columns[len(added) :], *columns[: len(added)]),
        lines=table.lines[rows],
        options=replace(table.options, stack=names),
        misshapen=np.flatnonzero(np.isin(rows, table.misshapen)),
    )


def series_column(table: Table) -> Column | None:
    """The column that tells a stacked table's series apart, if it has several."""
    has_series = table.options.stack and SERIES in Layout.of(table.options.stack).labels
    return table.find(SERIES) if has_series else None


def stackable(table: Table) -> tuple[str, ...]:
    """The columns that look like replicates, or like series of one quantity beside their axis; or none."""
    numbers = (
        [] if table.options.stack else [column for column in candidates(table) if column.kind == "number"]
    )
    named = tuple(
        c.name
        for c in numbers
        if (found := _NUMBERED.fullmatch(c.name)) and found["word"] and found["number"]
    )
    if len(named) > 1:
        return named
    usable = [column for column in usable_columns(table) if column.kind != "text"]
    if len(usable) < 3 or any(map(hint, usable)):
        return ()
    axis, *series = usable
    if any(column not in numbers or column.unit != series[0].unit for column in series):
        return ()
    steps = np.diff(axis.values)
    lows, highs = np.array([column.extent or (np.nan, np.nan) for column in series]).T
    # They are one quantity if they could share an axis: each spans a tenth of the whole range, or all the
    # values are within a factor of two.
    alike = (highs - lows).min() > 0.1 * (highs.max() - lows.min()) or highs.max() < 2 * lows.min()
    return (
        tuple(column.name for column in series)
        if alike and ((steps >= 0).all() or (steps <= 0).all())
        else ()
    )


def _check(table: Table, chosen: list[Column]) -> None:
    if table.options.stack:
        raise ValueError("This table is stacked already.")
    if len(chosen) < 2:
        raise ValueError("Stacking takes at least two columns.")
    for column in chosen:
        if column.kind != "number" or column not in table.columns:
            raise ValueError(
                f"Only the table's columns of numbers can be stacked, and '{column.name}' is not one."
            )
    if len(units := {column.unit for column in chosen} - {""}) > 1:
        raise ValueError(f"Columns in different units ({', '.join(sorted(units))}) cannot be stacked.")
    require_within_limits(table.n_rows * len(chosen), len(table.columns))


def _coded(texts: tuple[str, ...], places: np.ndarray) -> CodedText:
    distinct = tuple(dict.fromkeys(texts))
    return CodedText(distinct, np.array([distinct.index(text) for text in texts], np.int32)[places])


def _interleaved(name: str, columns: list[Column]) -> Column:
    import polars as pl

    order = np.arange(len(columns) * len(columns[0])).reshape(len(columns), -1).T.ravel()
    types = [column.cell_types for column in columns if column.cell_types is not None]
    has_text = any(column.written is not None for column in columns)
    return Column(
        name,
        "number",
        np.concatenate([column.values for column in columns])[order],
        pl.concat([column.cells for column in columns]).gather(order) if has_text else None,
        unit=max(column.unit for column in columns),
        ambiguity=next((column.ambiguity for column in columns if column.ambiguity), None),
        cell_types=np.concatenate(types)[order] if len(types) == len(columns) else None,
    )
