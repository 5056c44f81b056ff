"""A table as it was read: each cell's own text beside the value that it stands for."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints
from ransac_explorer.tables.categories import MISSING_WORDS, in_order
from ransac_explorer.tables.options import Reading, ReadOptions
from ransac_explorer.tables.written import CodedText, DeferredText

if TYPE_CHECKING:
    import polars as pl

Kind = Literal["number", "date", "text"]
ROW_NUMBER = "row number"
BLOCK, TIME = "block", "time"
MOST_DEFAULT_CATEGORIES, MANY_LABELS = 30, 5_000


@dataclass(frozen=True)
class Ambiguity:
    """A column that can be read in several ways. `choices` pairs each value of `option` with its meaning."""

    option: Literal["decimal", "date_order"]
    cause: str
    choices: tuple[tuple[str, str], ...]

    @property
    def message(self) -> str:
        flag = "--" + self.option.replace("_", "-")
        ways = " or ".join(f"{flag} {value} ({meaning})" for value, meaning in self.choices)
        return f"{self.cause} Settle it with {ways}."


class AmbiguityError(ValueError):
    """A column that is about to be used can be read in several ways."""

    def __init__(self, ambiguity: Ambiguity) -> None:
        super().__init__(ambiguity.message)
        self.ambiguity = ambiguity


@dataclass(frozen=True, eq=False)
class Column:
    """One column. `parsed` is None for text, and `written` is None for numbers that never were text.

    `clock` marks a date column that holds only times of day. While there is an `ambiguity`, `parsed`
    holds its first choice and must not be fitted. Each text is a category of its own, unless `aliases`
    names another, or "" for missing. `cell_types` holds a `CellType` for each cell, if the source had any.
    """

    name: str
    kind: Kind
    parsed: Floats | None = field(repr=False)
    written: "pl.Series | DeferredText | CodedText | None" = field(default=None, repr=False)
    unit: str = ""
    clock: bool = False
    ambiguity: Ambiguity | None = None
    aliases: Mapping[str, str] = field(default_factory=dict, repr=False)
    cell_types: np.ndarray | None = field(default=None, repr=False)

    def __len__(self) -> int:
        if self.parsed is not None:
            return len(self.parsed)
        return 0 if self.written is None else len(self.written)

    @property
    def values(self) -> Floats:
        """float64: numbers, seconds since 1970, or indices into `levels`; NaN where there is no value."""
        return self._categories[0] if self.parsed is None else self.parsed

    @property
    def levels(self) -> tuple[str, ...]:
        """The distinct texts of a text column, in alphabetical order."""
        return self._categories[1] if self.parsed is None else ()

    @cached_property
    def _categories(self) -> tuple[Floats, tuple[str, ...]]:
        named = [self.aliases.get(text, text) for text in self.coded.texts]
        levels = in_order(set(named) - {""})
        codes = {level: code for code, level in enumerate(levels)}
        return np.array([codes.get(name, np.nan) for name in named], np.float64)[self.coded.codes], levels

    @cached_property
    def coded(self) -> CodedText:
        """The distinct texts of the cells, and which of them each cell holds."""
        if isinstance(self.written, CodedText):
            return self.written
        import polars as pl

        texts = self.cells.unique(maintain_order=True)
        return CodedText(tuple(texts), self.cells.cast(pl.Enum(texts)).to_physical().to_numpy())

    @cached_property
    def cells(self) -> "pl.Series":
        """Each cell's text as the file had it (`00042` stays so); "" for an empty one."""
        import polars as pl

        if self.written is not None:
            return (
                self.written
                if isinstance(self.written, pl.Series)
                else self.written.gather(np.arange(len(self)))
            )
        if self.kind == "date":
            return pl.Series([self.show(value) for value in self.values.tolist()], dtype=pl.String)
        return pl.Series(self.values, nan_to_null=True).cast(pl.String).str.strip_suffix(".0").fill_null("")

    def text(self, row: int) -> str:
        """One cell's text; rows count from 0."""
        return self.show(self.values[row]) if self.written is None else self.written[int(row)]

    def show(self, value: float) -> str:
        """A value of this column as text; dates in ISO 8601."""
        if np.isnan(value):
            return ""
        if self.kind == "text":
            return self.levels[int(value)]
        if self.kind == "number":
            return repr(float(value)).removesuffix(".0")
        moment = datetime(1970, 1, 1) + timedelta(seconds=float(value))
        if self.clock:
            return moment.time().isoformat()
        return moment.date().isoformat() if self._whole_days else moment.isoformat()

    @cached_property
    def _whole_days(self) -> bool:
        return not (self.values % 86400 > 0).any()

    @cached_property
    def missing(self) -> int:
        """How many rows have no value, stray words included."""
        if self.parsed is None and not isinstance(self.written, CodedText):
            return int(self.cells.is_in(["", *(text for text, to in self.aliases.items() if not to)]).sum())
        return int(np.isnan(self.values).sum())

    @cached_property
    def n_categories(self) -> int:
        """How many levels a text column has. Among thousands of labels, each spelling counts as one."""
        if isinstance(self.written, CodedText):
            return len(self.levels)
        spellings = self.cells.n_unique() - bool(self.missing)
        return spellings if spellings > MANY_LABELS else len(self.levels)

    @cached_property
    def strays(self) -> Ints:
        """The rows that hold neither a value nor a usual mark for a missing one."""
        if self.written is None or self.parsed is None or not self.missing:
            return np.zeros(0, np.intp)
        rows = np.flatnonzero(np.isnan(self.parsed))
        if isinstance(self.written, CodedText):
            return rows[[self.is_stray(row) for row in rows.tolist()]]
        words = self.written.gather(rows).str.strip_chars().str.to_lowercase()
        return rows[~words.is_in(list(MISSING_WORDS)).to_numpy()]

    def is_stray(self, row: int) -> bool:
        return bool(np.isnan(self.values[row])) and self.text(row).strip().lower() not in MISSING_WORDS

    @cached_property
    def extent(self) -> tuple[float, float] | None:
        """The least and the greatest value; None if there is none, or for text."""
        if self.parsed is None or self.missing == len(self):
            return None
        return float(np.nanmin(self.values)), float(np.nanmax(self.values))

    def without(self, rows: Ints) -> "Column":
        """The same text, but no value in those rows."""
        if self.parsed is None or not len(rows):
            return self
        values = self.parsed.copy()
        values[rows] = np.nan
        return replace(self, parsed=values)

    def take(self, rows: Ints) -> "Column":
        """Those rows alone."""
        written = self.written
        if isinstance(written, CodedText):
            written = CodedText(written.texts, written.codes[rows])
        elif written is not None:
            written = written.take(rows) if isinstance(written, DeferredText) else written.gather(rows)
        parsed, types = (None if part is None else part[rows] for part in (self.parsed, self.cell_types))
        return replace(self, parsed=parsed, written=written, cell_types=types)

    def require_settled(self) -> None:
        if self.ambiguity is not None:
            raise AmbiguityError(self.ambiguity)

    def to_numpy(self) -> np.ndarray:
        """float64 with NaN, datetime64 (timedelta64 for times of day) with NaT, or objects with None."""
        self.require_settled()
        if self.kind == "number":
            return self.values.copy()
        if self.kind == "date":
            ticks = np.rint(self.values * 1e6).astype("timedelta64[us]")
            return ticks if self.clock else np.datetime64(0, "us") + ticks
        return np.array([*self.levels, None], object)[np.nan_to_num(self.values, nan=-1).astype(int)]


@dataclass(frozen=True, eq=False)
class Table:
    """Columns with distinct names, in file order. `lines` holds each row's line in the file, from 1.

    `misshapen` lists the rows with too many or too few cells to be matched to the columns.
    `table["name"]` gives a column as a numpy array, and `table[["a", "b"]]` a matrix.
    """

    columns: tuple[Column, ...]
    lines: Ints
    source: Path | None = None
    options: ReadOptions = ReadOptions()
    reading: Reading = Reading()
    misshapen: Ints = field(default_factory=lambda: np.zeros(0, np.intp))

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def n_rows(self) -> int:
        return len(self.lines)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @cached_property
    def joined(self) -> dict[Column, tuple[Column, Column]]:
        """A timestamp for each date column that has a column of times beside it, with those two parts."""
        stamps: dict[Column, tuple[Column, Column]] = {}
        for first, second in zip(self.columns, self.columns[1:], strict=False):
            if first.kind == second.kind == "date" and first.clock != second.clock:
                day, time = (second, first) if first.clock else (first, second)
                taken = [part for parts in stamps.values() for part in parts]
                if day._whole_days and first not in taken:
                    name, seconds = f"{day.name} + {time.name}", day.values + time.values
                    stamps[Column(name, "date", seconds, ambiguity=day.ambiguity)] = (day, time)
        return stamps

    @cached_property
    def row_number(self) -> Column:
        name = distinct_names([*self.names, ROW_NUMBER])[-1]
        return Column(name, "number", np.arange(1.0, self.n_rows + 1))

    @property
    def choices(self) -> tuple[Column, ...]:
        """All that can be chosen: the file's columns, joined dates and times, and the row number."""
        return (*self.columns, *self.joined, self.row_number)

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {column.name: column for column in reversed(self.choices)}

    def find(self, name: str) -> Column | None:
        """The column of that name, or else the only one that matches but for case, spacing or a unit."""
        if name in self._by_name:
            return self._by_name[name]
        for own_form, form in ((_loose, _loose), (_bare, _loose), (_loose, _bare)):
            wanted = form(name)
            matches = [column for column in self.choices if own_form(column.name) == wanted]
            if len(matches) == 1:
                return matches[0]
        return None

    def column(self, key: str | int) -> Column:
        """The column with that name, or that number counting from 1."""
        found = self.find(key) if isinstance(key, str) else None
        if found is None and str(key).strip().isdecimal() and 1 <= int(key) <= len(self.columns):
            found = self.columns[int(key) - 1]
        if found is None:
            raise ValueError(f"There is no column '{key}'. The columns are {self.listing()}.")
        return found

    def strays(self, column: Column) -> Ints:
        """The rows where a word stands in place of this column's value."""
        return np.setdiff1d(column.strays, self.misshapen, assume_unique=True)

    def listing(self, most: int = 30) -> str:
        """The numbered column names, for a message."""
        shown = ", ".join(f"{number} '{name}'" for number, name in enumerate(self.names[:most], 1))
        return shown + (f" and {len(self.columns) - most} more" if len(self.columns) > most else "")

    def __contains__(self, name: str) -> bool:
        return self.find(name) is not None

    def __iter__(self) -> Any:
        return iter(self.names)

    def __getitem__(self, key: str | Sequence[str]) -> np.ndarray:
        if isinstance(key, str):
            return self.column(key).to_numpy()
        if not isinstance(key, Sequence):
            raise ValueError(f"Index a table with a column's name or a list of names, not {key!r}.")
        return self.to_numpy(key)

    def to_numpy(self, names: Iterable[str | int] | None = None) -> Floats:
        """A float64 matrix of `Column.values`: dates as seconds since 1970, text as category codes."""
        columns = self.columns if names is None else [self.column(name) for name in names]
        for column in columns:
            column.require_settled()
        return np.column_stack([column.values for column in columns])

    def to_pandas(self) -> Any:
        """A pandas data frame. A column that is still ambiguous keeps its text."""
        import pandas as pd

        return pd.DataFrame(
            {c.name: c.cells.to_list() if c.ambiguity else c.to_numpy() for c in self.columns}
        )

    def __repr__(self) -> str:
        columns = ", ".join(f"{column.name}: {column.kind}" for column in self.columns[:20])
        return f"<Table of {self.n_rows:,} rows; {columns}{', …' if len(self.columns) > 20 else ''}>"


def writable_dates(seconds: Floats) -> Floats:
    """With NaN for any time too near the ends of the years 1 to 9999, which are all that can be written."""
    return np.where((seconds > -6.2e10) & (seconds < 2.5e11), seconds, np.nan)


def distinct_names(names: Iterable[str]) -> list[str]:
    """Name each blank by its position, and number the repeats."""
    wanted = [" ".join(name.split()) or f"column {number}" for number, name in enumerate(names, 1)]
    reserved, given = set(wanted), {}
    for name in wanted:
        candidate, copy = name, 1
        while candidate in given or (copy > 1 and candidate in reserved):
            copy += 1
            candidate = f"{name} {copy}"
        given[candidate] = True
    return list(given)


def distinctly_named(columns: Sequence[Column]) -> list[Column]:
    names = distinct_names(column.name for column in columns)
    return [c if c.name == name else replace(c, name=name) for c, name in zip(columns, names, strict=True)]


def _loose(name: str) -> str:
    return "".join(name.casefold().replace("_", "").split())


def _bare(name: str) -> str:
    return _loose(name.replace("[", "(").partition("(")[0]) or name
