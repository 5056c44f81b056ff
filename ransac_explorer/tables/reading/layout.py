"""Where the table starts among a file's first rows, and which of its columns hold values."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from statistics import median

from ransac_explorer.tables.options import ReadOptions
from ransac_explorer.tables.reading.header import Header, Pattern, find_header, header_at, with_lower_rows
from ransac_explorer.tables.reading.shapes import (
    EMPTY,
    LABEL_MARK,
    MISSING,
    QUANTITY_CELL,
    VALUE,
    WORD,
    Row,
    shape,
)

# Fewer full rows than this above an interruption may be settings that only look like data.
_CONVINCING_ROWS = 3


@dataclass(frozen=True)
class Layout:
    """`body` is the sample's rows from the first row of data on, and `fitting` those that hold values.

    `above` is the rows before them that are not blank.
    """

    pattern: Pattern
    header: Header | None
    body: list[Row] = field(repr=False)
    fitting: list[Row] = field(repr=False)
    above: list[Row] = field(repr=False)

    @property
    def first_line(self) -> int:
        return self.body[0].line

    @property
    def width(self) -> int:
        return max(self.pattern.width, len(self.header.names) if self.header else 0)

    @property
    def is_named(self) -> bool:
        """Whether there is a name for every column."""
        return self.header is not None and self.header.is_complete

    @cached_property
    def weight(self) -> int:
        """How many characters this layout explains as values."""
        values = [
            row.cells[column]
            for row in self.fitting
            for column in self.pattern.typed
            if row.kinds[column : column + 1] == VALUE
        ]
        return len("".join("".join(values).split()))


def find_layout(sample: list[Row], options: ReadOptions, aligned: bool = False) -> Layout | None:
    """None if the sample has no row of data. `aligned` says that cells were split at spaces."""
    rows = _without_blanks(sample)
    least = options.first_line or (options.header_line or 0) + 1
    start = next((index for index, row in enumerate(rows) if row.line >= least), len(rows))
    anchor = _likeliest_run(rows[start:])
    if not anchor:
        return None
    pattern = _pattern(anchor, aligned)
    _mark_placeholders(anchor, pattern)
    if pattern.typed and 0 not in pattern.typed:
        for row in rows:
            row.comment &= not (re.match(LABEL_MARK, row.cells[0]) and row.count(VALUE, pattern.typed))
    first = rows.index(next((row for row in anchor[len(anchor) // 2 :] if pattern.fits(row)), anchor[0]))
    first = start if options.first_line else _top_of_data(rows, first, start, pattern)
    if first == len(rows):
        return None
    header = None
    if options.header_line:
        header, first = header_at(rows, options.header_line, first, pattern)
    elif options.header_line is None:
        header, first = find_header(rows, first, pattern, fixed_start=options.first_line is not None)
    else:
        while first > start and pattern.is_data_with_words(rows[first - 1]):
            first -= 1
    first = start if options.first_line else first
    if header is not None:
        header, first = with_lower_rows(header, rows, first, pattern, options.first_line is not None)
    body = rows[first:]
    if not body:
        return None
    return Layout(pattern, header, body, [row for row in body if pattern.fits(row)], rows[:first])


def _without_blanks(sample: list[Row]) -> list[Row]:
    rows, after_gap = [], False
    for row in sample:
        row.after_gap, after_gap = after_gap, row.is_blank
        if not after_gap:
            rows.append(row)
    # `12 kg` is a value where most rows have one, and otherwise a name such as `450 nm`.
    as_values = sum(QUANTITY_CELL in row.kinds for row in rows) > max(1, len(rows) / 2)
    valued = [row for row in rows if VALUE in row.kinds]
    are_labels = sum(row.comment for row in valued) > 0.98 * len(valued) > 0
    for row in rows:
        row.kinds = row.kinds.replace(QUANTITY_CELL, VALUE if as_values else WORD)
        row.comment &= not are_labels
    return rows


def _likeliest_run(rows: list[Row]) -> list[Row]:
    """The unbroken run of rows with values that is most likely the table; failing that, of any rows."""
    rows = [row for row in rows if not row.comment]
    runs = [list(run) for valued, run in groupby(rows, lambda row: VALUE in row.kinds) if valued]
    if not runs:
        return rows

    def weight(run: list[Row]) -> float:
        numeric = [row.kinds.count(VALUE) for row in run]
        share = sum(numeric) / sum(len(row.kinds.replace(EMPTY, "")) for row in run)
        return sum(count**0.5 for count in numeric) * share**0.5 * (2 if run is runs[-1] else 1)

    return max(runs, key=weight)


def _pattern(anchor: list[Row], aligned: bool) -> Pattern:
    # An instrument's settings may run straight into the data, so the later rows are more reliable.
    later = anchor[len(anchor) // 3 :]
    widths = Counter(len(row.cells) for row in later)
    width = max(widths, key=lambda count: (widths[count], count))
    rows = [row for row in later if len(row.cells) == width]
    columns = [Counter(kinds) for kinds in zip(*(row.kinds for row in rows), strict=True)]
    used = tuple(index for index, kinds in enumerate(columns) if kinds[EMPTY] <= 0.7 * len(rows))
    typed = tuple(index for index in used if columns[index][VALUE] >= max(1, columns[index][WORD]))
    labels = {
        (index, shape(row.cells[index]).lower()) for row in rows for index in used if index not in typed
    }
    pattern = Pattern(width, typed, used, aligned, frozenset(labels))
    firsts = [
        int(first) for row in rows[:5] if (first := row.cells[0].strip()).isdecimal() and len(first) < 9
    ]
    is_numbered = len(firsts) > 1 and firsts[0] <= len(anchor) and firsts[-1] - firsts[0] == len(firsts) - 1
    return replace(
        pattern, usual_values=median(row.count(VALUE, typed) for row in rows), is_numbered=is_numbered
    )


def _mark_placeholders(anchor: list[Row], pattern: Pattern) -> None:
    """A word that stands for a value in different rows, far down the data, is no name in the top row."""
    places = defaultdict(list)
    for row in anchor:
        if WORD in row.kinds and len(row.cells) == pattern.width:
            for column in pattern.typed[1:]:
                if row.kinds[column] == WORD:
                    places[column, row.cells[column].strip()].append(row)
    for (column, _), rows in places.items():
        if rows[-1].line >= anchor[len(anchor) // 3].line and rows[0].cells != rows[-1].cells:
            for row in rows:
                row.kinds = row.kinds[:column] + MISSING + row.kinds[column + 1 :]


def _top_of_data(rows: list[Row], first: int, start: int, pattern: Pattern) -> int:
    """Go up from a row of data, across interruptions, to the top row that is plainly data too."""
    if not pattern.typed:
        return next(i for i in range(start, len(rows)) if len(rows[i].cells) == pattern.width) + 1
    above = [index for index in reversed(range(start, first)) if not rows[index].comment]
    groups = [list(group) for _, group in groupby(above, lambda index: pattern.fits(rows[index]))]
    if groups and pattern.fits(rows[groups[0][0]]):
        first = groups.pop(0)[-1]
    stretches = [[rows[index] for index in group] for group in groups]
    for place in range(0, len(groups) - 1, 2):
        between, run = stretches[place : place + 2]
        higher = [row for stretch in stretches[place + 2 :: 2] for row in stretch]
        if not _continues(between, run, higher, pattern):
            break
        first = groups[place + 1][-1]
    return first


def _continues(between: list[Row], run: list[Row], higher: list[Row], pattern: Pattern) -> bool:
    """Whether `run` belongs to the table under the rows `between`. All lists go upwards."""
    names = [row for row in between if pattern.could_name(row)]
    named_higher = [row for row in higher if pattern.could_name(row)]
    full = sum(pattern.is_full(row) for row in run)
    if not names:
        only_strays = all(pattern.is_data_with_words(row) for row in between)
        return (
            full >= _CONVINCING_ROWS
            or bool(named_higher and (full or only_strays))
            or (only_strays and not higher)
        )
    if any(row.cells == other.cells for row in names for other in named_higher):
        return True
    if len(between) > 1 or between[0].after_gap:
        return False
    if full >= _CONVINCING_ROWS:
        return bool(named_higher) or len(pattern.typed) == 1
    # Names, a row or two, and then words: those are strays, unless the labels show the rows to be settings.
    is_coded = any(re.search(r"\d", label) for _, label in pattern.labels)
    are_rows = full == len(run) and (not is_coded or all(map(pattern.has_known_label, run)))
    return are_rows and len(named_higher) == 1 and higher[0] is named_higher[0] and not run[-1].after_gap
