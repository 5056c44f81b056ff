"""From the text of each column to numbers, dates or categories, with one format to a column."""

import re
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import polars as pl

from ransac_explorer.core.arrays import Floats, Ints, Mask
from ransac_explorer.core.run import Run
from ransac_explorer.tables.categories import MISSING_WORDS, guess_aliases
from ransac_explorer.tables.options import DATE_ORDERS, DECIMALS, NUMBER_ADVICE, ReadOptions
from ransac_explorer.tables.reading import dates
from ransac_explorer.tables.reading.grid import Cells
from ransac_explorer.tables.reading.numerals import read_numbers
from ransac_explorer.tables.reading.shapes import ANY_VALUE, is_fault_word
from ransac_explorer.tables.shield import unshielded
from ransac_explorer.tables.table import MANY_LABELS, MOST_DEFAULT_CATEGORIES, Ambiguity, Column, Kind, Table
from ransac_explorer.tables.written import CellType

# Up to this share of cells in another format are typing errors. More make the column's format ambiguous.
_TYPO_SHARE = 0.05
_FEW_LEVELS = 12
_SERIAL_NAME = re.compile(r"(?i)(?<![a-z])(?<!julian.)(date|datum|fecha)(time)?(?![a-z])|^day$")
_MONTH_NAME = re.compile(r"(?i)date|datum|fecha|period[eo]?|(year.?)?month|monat|mois|mes|y+mm?")
_DATE_NAME = re.compile(r"(?i).*(date|dat[au]|fecha|day|time|stamp|ymd|yyyy).*")


@dataclass
class Conventions:
    """What the options and the file as a whole say about cells that can be read in two ways.

    `marks` holds what stands for a missing value in the columns of values.
    """

    options: ReadOptions = field(default_factory=ReadOptions)
    separator: str = ""
    seen: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)
    marks: set[str] = field(default_factory=set)

    def shown(self, among: dict[str, str]) -> str | None:
        """The only one of these formats that some column's own cells prove."""
        proven = [value for value in self.seen if value in among or value in among.values()]
        return proven[0] if len(proven) == 1 else None


@dataclass
class _Draft:
    """A column whose format is not settled yet.

    `text` holds the cells that still need interpreting, and `rows` their rows. `readings` has their values
    under each decimal mark or date order that they allow. `proves` is the format, if any, that these cells
    establish for the file. `mixed` says that they use several, and `marks` are their words for a missing
    value.
    """

    name: str
    cells: Cells
    kind: Kind
    rows: Ints
    text: pl.Series
    readings: dict[str, Floats] = field(default_factory=dict)
    unit: str = ""
    clock: bool = False
    proves: str | None = None
    mixed: bool = False
    marks: set[str] = field(default_factory=set)
    note: str = ""
    unlikely_ymd: Floats | None = None  # a year-first reading, used only if the user asks for that order


def parse_columns(cells: dict[str, Cells], lines: Ints, conventions: Conventions, run: Run) -> list[Column]:
    """Interpret each column; one that cannot tell its own format takes it from the options or the others."""
    stores_numbers = any(c.types is not None and CellType.NUMBER in c.types for c in cells.values())
    drafts = list(run.map(lambda name: _judged(name, cells[name], stores_numbers), cells))
    conventions.seen |= {draft.proves for draft in drafts if draft.proves}
    conventions.marks |= {mark for draft in drafts if draft.kind != "text" for mark in draft.marks}
    conventions.notes += [draft.note for draft in drafts if draft.note]
    return [replace(_settle(draft, lines, conventions), cell_types=draft.cells.types) for draft in drafts]


def as_values(column: Column, table: Table) -> Column:
    """A text column as numbers or dates, because the user or a model says so; as it is if it has none."""
    found = table.reading.found
    draft = _draft(column.name, Cells.from_text(column.cells))
    if not any(map(_count, draft.readings.values())):
        return column
    values = _settle(draft, table.lines, Conventions(found, found.separator or ","))
    return replace(values, cell_types=column.cell_types).without(table.misshapen)


def text_column(name: str, cells: pl.Series, conventions: Conventions) -> Column:
    """Untyped text as categories."""
    if (
        cells.head(4 * MANY_LABELS).n_unique() > MANY_LABELS
        or len(texts := cells.unique(maintain_order=True)) > MANY_LABELS
    ):
        short = cells.filter(cells.str.len_bytes() <= max(map(len, MISSING_WORDS)))
        marks = short.filter(short.str.strip_chars().str.to_lowercase().is_in(list(MISSING_WORDS)))
        return Column(name, "text", None, cells, aliases=dict.fromkeys(set(marks.unique()) - {""}, ""))
    aliases, notes = guess_aliases(
        name, dict(zip(texts, cells.unique_counts(), strict=True)), conventions.marks
    )
    conventions.notes += notes
    return Column(name, "text", None, cells, aliases=aliases)


def _judged(name: str, cells: Cells, stores_numbers: bool) -> _Draft:
    """The column as values, unless the file or its cells show it to be text."""
    cells = _unshielded(cells)
    as_text = _Draft(name, cells, "text", cells.open_rows, cells.open_text)
    if cells.is_text:
        return as_text
    draft = _draft(name, cells)
    if draft.kind in ("text", cells.kind) or not len(draft.text):
        return draft
    if not _holds_values(draft, _count(cells.known)):
        return as_text
    if word := _level_among_numbers(draft):
        return replace(
            as_text, note=f"'{name}' has '{word}' among a few numbers, so it is read as categories."
        )
    if draft.kind != "number" or cells.types is None:
        return draft
    is_number = ~np.isnan(next(iter(draft.readings.values()), np.full(len(draft.text), np.nan)))
    typed = is_number & (cells.types[draft.rows] == CellType.TEXT)
    if not typed.any():
        return draft
    example = f"'{name}' holds text such as '{draft.text[int(typed.argmax())]}'"
    if not _count(cells.known) and _are_codes(draft, is_number, stores_numbers):
        return replace(as_text, note=f"{example}, which stays text. For numbers, {NUMBER_ADVICE}.")
    return replace(draft, note=f"{example}, which is read as a number." if stores_numbers else "")


def _unshielded(cells: Cells) -> Cells:
    """Without the apostrophes that an export put before formulas. A workbook needs none."""
    starts = cells.open_text.str.starts_with("'")
    if cells.types is not None or not starts.any():
        return cells
    if not cells.is_text and cells.open_text.filter(starts).str.contains("^'.*[^']'$").all():
        return cells  # These are single quotes.
    written = unshielded(cells.written.gather(np.arange(len(cells.known))))
    return replace(Cells.from_text(written, cells.known), kind=cells.kind)


def _are_codes(draft: _Draft, is_number: Mask, stores_numbers: bool) -> bool:
    """Whether digits stored as text are codes: a number would lose some, or they look like categories."""
    text = draft.text.filter(is_number)
    if text.str.contains(r"^(0\d+|\d+[eEdD]\d+|\d{16,})$").any():
        return True
    n_texts, values = text.n_unique(), next(iter(draft.readings.values()))[is_number]
    is_postal = text.str.contains(r"^\d{5,}$").all() and text.str.len_bytes().n_unique() == 1
    is_few = n_texts <= min(MOST_DEFAULT_CATEGORIES, len(text) / 2)
    return stores_numbers and (is_postal or is_few or len(np.unique(values)) < n_texts)


def _level_among_numbers(draft: _Draft) -> str:
    """A word, such as `placebo` among three doses, that fills about as many rows as each number does."""
    if draft.kind != "number" or not draft.readings:
        return ""
    values = next(iter(draft.readings.values()))
    words, least = draft.text.filter(np.isnan(values)), max(2, 0.1 * len(draft.cells.known))
    if len(words) < least:
        return ""
    word, numbers = words.mode().sort()[0], np.concatenate([values, draft.cells.known])
    is_level = (words == word).sum() >= least and not is_fault_word(word)
    return word if is_level and _count(np.unique(numbers)) <= min(_FEW_LEVELS, _count(numbers) / 2) else ""


def _draft(name: str, cells: Cells) -> _Draft:
    text, n_known = cells.open_text, _count(cells.known) if len(cells.open_text) else 0
    if not len(text):
        return _Draft(name, cells, "number", cells.open_rows, text)
    if not n_known and text[0].lower() not in MISSING_WORDS and not text.str.contains(r"\d").any():
        return _Draft(name, cells, "text", cells.open_rows, text)
    if text.str.contains(r"[^ -~]").any():
        text = text.str.normalize("NFKC").str.replace_many(["−", "–", "\u200b", "\u200e"], ["-", "-", "", ""])
    if text.str.contains(r"""^['=]""").any():  # '007 and ="007" stop a spreadsheet's conversion.
        text = text.str.replace(r"""^(?:'(.*?)'?|="(.*)")$""", "$1$2")
    worded = ~text.str.contains(r"\d").to_numpy()
    present = np.ones(len(text), bool)
    present[worded] = ~text.filter(worded).str.to_lowercase().is_in(list(MISSING_WORDS)).to_numpy()
    draft = _Draft(name, cells, "number", cells.open_rows[present], text.filter(present))
    draft.marks = set(text.filter(~present).unique())
    if not len(draft.text):
        return draft
    sample = draft.text.gather_every(1 + len(draft.text) // 1000)
    dated = sample.str.contains(f"^{dates.MOMENT}$").sum() / len(sample) * len(draft.text)
    if dated > n_known + (len(draft.text) - dated) / 2:
        _draft_dates(draft)
    elif sample.str.contains(ANY_VALUE).any() or n_known:
        _draft_numbers(draft)
    return draft


def _holds_values(draft: _Draft, n_known: int) -> bool:
    """Whether the words are strays: a minority, or a few remarks such as `<LOD` among many values."""
    values = next(iter(draft.readings.values()), np.full(len(draft.text), np.nan))
    n_words = len(values) - _count(values)
    if n_words <= n_known + _count(values):
        return True
    if not n_known + _count(values):
        return False
    distinct = np.unique(np.concatenate([values, draft.cells.known]))
    return _count(distinct) >= max(4, 2 * draft.text.filter(np.isnan(values)).n_unique())


def _draft_numbers(draft: _Draft) -> None:
    readings, draft.unit = read_numbers(draft.text)
    if draft.unit and _count(draft.cells.known) > len(draft.text):
        readings, draft.unit = {".": np.full(len(draft.text), np.nan)}, ""  # `5 mg` among bare numbers.
    _narrow(draft, readings)
    for mark, values in draft.readings.items():  # `2,5` typed among points still has one meaning.
        draft.readings[mark] = np.where(np.isnan(values), np.fmax.reduce(list(readings.values())), values)


def _draft_dates(draft: _Draft) -> None:
    readings = dates.read_dates(draft.text)
    if any(_count(values) for values in readings.values()):
        draft.kind = "date"
        # Few write the year first in two digits: believe it only if it keeps the dates closer together.
        rivals = [readings[order] for order in ("dmy", "mdy") if _count(readings[order])]
        if any(_count(r) >= _count(readings["ymd"]) and _span(r) <= _span(readings["ymd"]) for r in rivals):
            unlikely = readings.pop("ymd")
            _narrow(draft, readings)
            if len(draft.readings) > 1 or (
                draft.proves and draft.text.str.contains(r"^\d\d\D\d\d\D\d\d\b").all()
            ):
                draft.unlikely_ymd = unlikely
        else:
            _narrow(draft, readings)
        _doubt_half_converted(draft)
        return
    clock, durations = dates.read_clock(draft.text), dates.read_durations(draft.text)
    is_typed = draft.cells.types is not None and CellType.DURATION in draft.cells.types
    if is_typed or _count(durations) > _count(clock) + 1:
        draft.readings, draft.unit = {"": durations}, "s"
    else:
        draft.kind, draft.clock, draft.readings = "date", True, {"": clock}


def _doubt_half_converted(draft: _Draft) -> None:
    """Mark a column as ambiguous if a spreadsheet seems to have swapped day and month in part of it.

    One that expects the other order converts the dates that it can, wrongly, and leaves the rest as text.
    """
    if draft.proves not in ("dmy", "mdy"):
        return
    converted = draft.text.str.contains(r"^\d{4}-").to_numpy()
    if not converted.any():
        return
    values = draft.readings[draft.proves]
    swapped = dates.swap_day_and_month(values)
    if np.isfinite(swapped[converted]).all() and np.isnan(swapped[~converted]).all():
        other = "mdy" if draft.proves == "dmy" else "dmy"
        _narrow(draft, {draft.proves: np.where(converted, swapped, values), other: values})
        draft.proves = draft.unlikely_ymd = None
        draft.mixed = True


def _narrow(draft: _Draft, readings: dict[str, Floats]) -> None:
    """Keep the reading that fits most cells, and each rival that is about as good and disagrees with it."""
    best = max(readings, key=lambda key: _count(readings[key]))
    draft.readings = {best: readings[best]}
    fits = np.isfinite(readings[best])
    for key, values in readings.items():
        wins, losses = (fits & np.isnan(values)).sum(), (~fits & np.isfinite(values)).sum()
        if wins and losses <= _TYPO_SHARE * wins:
            draft.proves = best
        elif _differ(readings[best], values).any():
            draft.readings[key] = values
            draft.mixed |= bool(losses)
    if len(draft.readings) > 1 or any(_agree(readings[best], v) for k, v in readings.items() if k != best):
        draft.proves = None


def _settle(draft: _Draft, lines: Ints, conventions: Conventions) -> Column:
    """Choose among the draft's readings and make the column, which records any ambiguity that remains."""
    written = draft.cells.written
    if draft.kind == "text":
        text = written if isinstance(written, pl.Series) else written.gather(np.arange(len(lines)))
        if draft.cells.is_text:
            return Column(draft.name, "text", None, text)
        return text_column(draft.name, text, conventions)
    unlikely = draft.unlikely_ymd
    if unlikely is not None and conventions.options.date_order == "ymd" and _count(unlikely):
        draft.readings = {"ymd": unlikely}
    choice, ambiguity = next(iter(draft.readings), None), None
    if len(draft.readings) > 1:
        settled = _tie_break(draft, conventions)
        choice, ambiguity = settled or choice, None if settled else _ambiguity(draft, lines)
    values = draft.cells.known
    if choice is not None:
        values = values.copy() if draft.kind == "number" else np.full(len(values), np.nan)
        values[draft.rows] = draft.readings[choice]
    if draft.kind == "number" and not ambiguity:
        stamps = dates.compact_dates(values)
        if stamps is not None and (_DATE_NAME.fullmatch(draft.name) or _looks_like_calendar(values)):
            return Column(draft.name, "date", stamps, written)
        if _MONTH_NAME.fullmatch(draft.name) and (stamps := dates.compact_months(values)) is not None:
            return Column(draft.name, "date", stamps, written)
        if _SERIAL_NAME.search(draft.name) and (stamps := dates.serial_dates(values)) is not None:
            conventions.notes.append(f"The numbers in '{draft.name}' are read as a spreadsheet's dates.")
            return Column(draft.name, "date", stamps, written)
    return Column(draft.name, draft.kind, values, written, draft.unit, draft.clock, ambiguity)


def _looks_like_calendar(numbers: Floats) -> bool:
    """Eight-digit measurements would hardly all be valid dates, in more than one month."""
    months = np.unique(numbers[np.isfinite(numbers)] // 10 ** (int(np.log10(np.nanmax(numbers))) - 5))
    return len(months) > 1 and len(np.unique(numbers)) >= 5 and bool((numbers % 1000 > 0).any())


def _tie_break(draft: _Draft, conventions: Conventions) -> str | None:
    is_date = draft.kind == "date"
    given = conventions.options.date_order if is_date else conventions.options.decimal
    if given in draft.readings:
        return given
    if draft.mixed:
        return None
    row = _first_difference(draft)
    example = draft.text[row]
    choice = conventions.shown(DATE_ORDERS if is_date else DECIMALS)
    if is_date and choice is None and re.match(r"\d+\.", example) and "ymd" not in draft.readings:
        choice = "dmy"
    if not is_date and choice is None and "," not in example and not _point_is_doubtful(draft, conventions):
        choice = "."
    if choice not in draft.readings:
        return None
    if is_date or choice not in example:
        conventions.notes.append(f"In '{draft.name}', {example} is read as {_shown(draft, choice, row)}.")
    return choice


def _point_is_doubtful(draft: _Draft, conventions: Conventions) -> bool:
    """Whether 1.234 may be a thousand: semicolons mark a decimal-comma country, and so does 987 beside it."""
    if conventions.separator in (",", ";"):
        return conventions.separator == ";"
    return bool(draft.text.str.contains(r"^-?\d{3}$").any())


def _ambiguity(draft: _Draft, lines: Ints) -> Ambiguity:
    row = _first_difference(draft)
    option: Literal["decimal", "date_order"] = "date_order" if draft.kind == "date" else "decimal"
    words = {mark: word for word, mark in DECIMALS.items()}
    place = f"Column '{draft.name}' has {draft.text[row]} on line {lines[draft.rows[row]]}"
    if draft.mixed:
        doubt = (
            f"its other cells mix {'orders of day and month' if draft.kind == 'date' else 'decimal marks'}"
        )
    elif draft.kind == "date":
        doubt = "nothing shows which part is the day and which the month"
    else:
        doubt = "nothing shows whether the mark is a decimal one or separates thousands"
    choices = [(words.get(key, key), _shown(draft, key, row)) for key in draft.readings]
    return Ambiguity(option, f"{place}, and {doubt}.", tuple(choice for choice in choices if choice[1]))


def _first_difference(draft: _Draft) -> int:
    first, second, *_ = draft.readings.values()
    return int(_differ(first, second).argmax())


def _shown(draft: _Draft, choice: str, row: int) -> str:
    value = draft.readings[choice][row]
    if np.isnan(value):
        return ""
    if draft.kind == "number":
        return f"{value:.15g}"
    day = np.datetime64(int(value // dates.DAY), "D").item()
    return f"{day.day} {day:%B %Y}"


def _differ(first: Floats, second: Floats) -> Mask:
    return np.abs(first - second) > 0


def _agree(first: Floats, second: Floats) -> bool:
    return np.array_equal(first, second, equal_nan=True)


def _count(values: Floats) -> int:
    return len(values) - int(np.count_nonzero(np.isnan(values)))


def _span(values: Floats) -> float:
    return float(np.nanmax(values) - np.nanmin(values)) if _count(values) else np.inf
