"""The rows above the data that name the columns and give their units."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, takewhile

from ransac_explorer.tables.reading.shapes import (
    COMMENT_MARK,
    EMPTY,
    MISSING,
    QUANTITY_CELL,
    VALUE,
    WORD,
    Row,
    is_fault_word,
    kind_of,
    shape,
)

_MOST_HEADER_ROWS = 4
_MARKER = re.compile(r"(?i)[-<>=*]{3}.*|@.*|\[[^\]]*\]|(begin|start)( of)? data:?")
_BASE_UNIT = r"[kMGmµμunpcdh]?(?:m|s|g|V|A|W|Wh|Ah|Hz|Pa|N|J|K|[lL]|M|mol|bar|[oO]hms?|Ω|F|S|T|eV|B)[23²³]?"
_UNIT = re.compile(
    rf"[(\[{{].*[)\]}}]|-+|[°º%‰$€].*|[\w°µμ^.*·-]{{1,5}}/{_BASE_UNIT}(?:\^?-?\d)?|{_BASE_UNIT}(?:[/*·^.-].*)?"
    r"|(?i:deg.*|sec|seconds?|min|minutes?|h|hrs?|hours?|d|days?|years?|volts?|amps?|met(?:er|re)s?|celsius|C"
    r"|percent|pp[mbt]|rpm|psi|dbm?|rad|a\.?u\.?|counts?|units?|lbs?|lbf|in|ft|mph|kts?|eur|usd|utc|yyyy.*|hh:.*)"
)


@dataclass(frozen=True)
class Pattern:
    """What a row of data looks like: `typed` columns hold values, and `used` ones are seldom empty.

    `aligned` says that cells are split at spaces. `labels` pairs each column of text with the shapes of its
    cells. With `is_numbered`, the first column counts the rows, so # may be its name.
    """

    width: int
    typed: tuple[int, ...]
    used: tuple[int, ...]
    aligned: bool
    labels: frozenset[tuple[int, str]]
    usual_values: float = 0
    is_numbered: bool = False

    def fits(self, row: Row) -> bool:
        """Whether the row is plainly data."""
        if not self.typed:
            return len(row.cells) == self.width and not row.comment
        if row.comment or row.count(WORD, self.typed) or 2 * len(row.cells) <= self.width:
            return False
        return row.count(VALUE, self.typed) > 0

    def is_full(self, row: Row) -> bool:
        is_setting = row.cells[0].strip().endswith((":", "="))
        return row.count(VALUE, self.typed) >= 0.75 * self.usual_values and not is_setting

    def is_data_with_words(self, row: Row) -> bool:
        """Whether the row could be data with stray words or with no values."""
        if row.comment or (len(row.cells) != self.width and not self.fits(row)):
            return False
        if row.count(VALUE, self.typed):
            return True
        words = row.words(self.typed)
        if not words:
            marks = {cell.strip() for cell, kind in zip(row.cells, row.kinds, strict=True) if kind == MISSING}
            is_label = (
                row.kinds.rstrip() == WORD and re.fullmatch(r"[\w.-]+( [\w.-]+)?", row.cells[0]) is not None
            )
            return bool(marks - {"-", "--"}) or is_label or self.has_known_label(row)
        return all(map(is_fault_word, words)) or (len(words) == 1 and self.has_known_label(row))

    def has_known_label(self, row: Row) -> bool:
        labels = [(index, shape(cell).lower()) for index, cell in enumerate(row.cells) if cell.strip()]
        return any(label in self.labels for label in labels)

    def could_name(self, row: Row) -> bool:
        """Whether the row is made of names, with no value under a column of values."""
        named = self.respelled(row)
        if named is None or named.count(VALUE, self.typed) or self.is_data_with_words(row):
            return False
        if _MARKER.fullmatch(" ".join(row.cells).strip()) or (self.aligned and _is_setting(named)):
            return False
        columns = tuple(column for column in self.typed or self.used if column < len(named.cells))
        has_corner = named.kinds[:1] == EMPTY
        return named.count(WORD, columns) + has_corner > len(columns) / 2 and WORD in named.kinds

    def respelled(self, row: Row) -> Row | None:
        """The row as it would be split if it held names; None if it cannot be as wide as the table."""
        spellings = list(self._spellings(row))
        exact = next((cells for cells in spellings if len(cells) == self.width), None)
        if exact is not None:
            return _names_row(row, exact)
        cells = spellings[0]
        is_near = len(cells) == self.width - 1 > 1 if self.aligned else 2 * len(cells) >= self.width
        if row.comment and any(len(cell.split()) > 2 for cell in cells):
            return None
        return _names_row(row, cells) if is_near and len(cells) > 1 else None

    def _spellings(self, row: Row) -> Iterator[list[str]]:
        bare = re.sub(COMMENT_MARK, "", row.cells[0]).strip()
        is_marked = row.comment and not bare and self.aligned
        if is_marked:
            yield row.cells[1:]
        if self.is_numbered or not is_marked:
            yield (
                [bare, *row.cells[1:]]
                if bare and row.comment and not re.match("%|# of ", row.cells[0])
                else row.cells
            )
        if self.aligned:
            text = re.sub(rf"{COMMENT_MARK}|^\s*(\w+:|~\w+)\s", "", row.raw).strip()
            yield re.split(r"\s{2,}|\t", text)
            yield re.findall(r"\S+(?: [(\[][^)\]]*[)\]])?", text)
            yield re.split(r"\s*[,;|]\s*", text)


def _is_setting(row: Row) -> bool:
    """Such as `User: lab` or `A =`, split at its spaces."""
    return "=" in row.cells or (row.cells[0].endswith(":") and not row.cells[-1].endswith(":"))


def _names_row(row: Row, cells: list[str]) -> Row:
    named = Row(row.line, cells, row.raw, row.after_gap)
    named.kinds = named.kinds.replace(QUANTITY_CELL, WORD)
    return named


@dataclass(frozen=True)
class Header:
    """`cells` is the row of names as it was written, and `other_lines` the rest of the heading."""

    line: int
    cells: list[str]
    names: list[str]
    units: list[str]
    other_lines: tuple[int, ...]
    is_complete: bool


def find_header(
    rows: list[Row], first: int, pattern: Pattern, fixed_start: bool
) -> tuple[Header | None, int]:
    """The heading above `rows[first]`, and the index of the first row of data under it."""
    if not fixed_start and _is_numbered_heading(rows, first, pattern):
        return _header([rows[first]], pattern), first + 1
    start, passed, commented = first, 0, None
    for index in reversed(range(first)):
        row = rows[index]
        if pattern.could_name(row) and not row.comment:
            return _header(_stack(rows, index, pattern), pattern), start
        if row.comment:
            is_over_data = start == first or rows[start].kinds[0] == VALUE
            if commented is None and is_over_data and start - index <= 3 and pattern.could_name(row):
                commented = index
        elif pattern.is_data_with_words(row) and not passed and not fixed_start:
            start = index
            is_named_first = (
                row.kinds[0] == WORD and 0 in pattern.typed and row.count(WORD, pattern.used) == 1
            )
            if row.after_gap and is_named_first and _has_names_and_numbers(row, pattern):
                break
        elif (passed := passed + 1) > _MOST_HEADER_ROWS or commented is not None:
            break
    if commented is not None:
        return _header(_stack(rows, commented, pattern), pattern), start
    # With no other heading, words such as `error` or `<5` are names after all.
    top = rows[start]
    if start < first and set(top.kinds) <= {WORD, EMPTY} and _variety(top) == len(pattern.used):
        return _header([top], pattern), start + 1
    above = [row for row in rows[:first] if not row.comment][-2:]
    if above and _has_names_and_numbers(above[-1], pattern):
        is_listed = len(above) > 1 and not above[1].after_gap and _has_names_and_numbers(above[0], pattern)
        if not (is_listed and rows[first].after_gap):
            return _header(above[-1:], pattern), first
    return None, first if rows[first].after_gap or start else 0


def header_at(rows: list[Row], line: int, first: int, pattern: Pattern) -> tuple[Header, int]:
    """The heading whose names the user placed on `line`, and the index of the first row of data."""
    index = next((index for index, row in enumerate(rows) if row.line == line), None)
    if index is None:
        raise ValueError(f"Line {line} is empty, so it cannot hold the column names.")
    end = index + 1
    while end < first and not pattern.is_data_with_words(rows[end]) and not pattern.fits(rows[end]):
        end += 1
    units = [row for row in rows[index + 1 : end] if len(row.cells) == pattern.width and are_units(row)]
    return _header([rows[index], *units], pattern), end


def with_lower_rows(
    header: Header, rows: list[Row], first: int, pattern: Pattern, fixed_start: bool
) -> tuple[Header, int]:
    """Where names repeat, the rows under them are heading too, as long as the first column has no value."""
    if not _are_alike(header.cells, pattern):
        return header, first
    names, corner = header.names, pattern.used[0]

    def is_heading(row: Row) -> bool:
        kind = row.kinds[corner : corner + 1]
        is_label = kind == WORD and corner in pattern.typed and not is_fault_word(row.cells[corner])
        return (kind == EMPTY or is_label) and not row.comment

    top = sum(1 for _ in takewhile(is_heading, rows[first:]))
    is_axis = _are_alike(names, pattern) and names.count(names[corner]) == 1
    if is_axis and not fixed_start and top < min(_MOST_HEADER_ROWS, len(rows) - first):
        first += 0 if any(map(is_heading, rows[first + top : first + top + 10])) else top
    stack = [row for row in rows[:first] if row.line >= header.line][:_MOST_HEADER_ROWS]
    lower = [r for r in stack[1:] if r.line in header.other_lines or len(r.cells) == pattern.width]
    return _header([stack[0], *lower], pattern), first


def _are_alike(names: list[str], pattern: Pattern) -> bool:
    """Whether two columns have one name, or one is merged with the name before it."""
    used = [names[column].strip() for column in pattern.used if column < len(names)]
    return len(set(used)) < len(used) or "" in used[1:]


def _has_names_and_numbers(row: Row, pattern: Pattern) -> bool:
    """Such as `wavelength, 10, 20`."""
    named = pattern.respelled(row)
    if named is None or len(named.cells) != pattern.width or not named.count(VALUE, pattern.typed):
        return False
    words = named.words(pattern.typed)
    is_setting = row.cells[0].strip().endswith((":", "=")) or row.count(EMPTY, pattern.used) > 1
    return not is_setting and not all(map(is_fault_word, words))


def _is_numbered_heading(rows: list[Row], first: int, pattern: Pattern) -> bool:
    """Whether a top row of numbers names the columns: it has an empty corner, or counts in even steps."""
    top, rest = rows[first : first + 1], [row for row in rows[first + 1 :] if pattern.fits(row)]
    if len(rest) < 3 or any(
        pattern.could_name(row) for row in rows[max(0, first - _MOST_HEADER_ROWS) : first]
    ):
        return False
    kinds = top[0].kinds
    if 0 in pattern.used and kinds[0] == EMPTY and top[0].count(EMPTY, pattern.used) == 1:
        return all(row.kinds[0] != EMPTY for row in rest)
    # Two numbers show no even step, but a data frame's default names are written unlike its data.
    if top[0].cells == ["0", "1"]:
        return all(re.search(r"\.\d{3}", cell) for row in rest[:5] for cell in row.cells)
    steps = [_even_step(row, pattern) for row in (*top, *rest[:20])]
    if not steps[0] or sum(map(bool, steps[1:])) > len(steps) / 10:
        return False
    cells = [top[0].cells[column].strip() for column in pattern.typed]
    whole_rows = sum(all(cell.strip().isdigit() for cell in row.cells[pattern.typed[0] :]) for row in rest)
    return len(cells) > 3 or cells[0] == "0" or float(cells[0]) >= 200 or not whole_rows


def _even_step(row: Row, pattern: Pattern) -> float:
    cells = [row.cells[column].strip() for column in pattern.typed if column < len(row.cells)]
    if len(cells) < 3 or not all(re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", cell) for cell in cells):
        return 0
    steps = {round(float(high) - float(low), 6) for low, high in pairwise(cells)}
    return max(0, steps.pop()) if len(steps) == 1 else 0


def _stack(rows: list[Row], lowest: int, pattern: Pattern) -> list[Row]:
    """The row of names and the rows under it, given the lowest row that could be names."""
    stack = [rows[lowest]]
    top = 1
    for row in reversed(rows[max(0, lowest - _MOST_HEADER_ROWS + 1) : lowest]):
        named = pattern.respelled(row)
        if named is None or len(named.cells) < len(stack[0].cells) - 1 or row.comment != rows[lowest].comment:
            break
        if stack[0].after_gap and not are_units(stack[0]):
            break
        stack.insert(0, row)
        current = pattern.respelled(stack[-top]) or stack[-top]
        is_richer = _says_more(named, current)
        is_repeating = _variety(current) < len(current.kinds.replace(EMPTY, ""))
        # A group's name is merged or repeated over its columns.
        spans = 1 < _variety(named) < len(named.cells)
        names_groups = is_repeating and spans and top == len(stack) - 1
        if names_groups or (pattern.could_name(row) and (is_richer or are_units(current))):
            top = len(stack)
    return stack[-top:]


def _says_more(upper: Row, lower: Row) -> bool:
    """Whether the names are in the upper row, and the lower one holds codes, settings or repeats."""
    if VALUE in upper.kinds or _variety(upper) < _variety(lower):
        return False
    is_coded = all(cell.strip()[:1].isdigit() for cell in lower.cells)
    has_units = _count_units(lower) >= max(_count_units(upper) + 2, _variety(lower) / 4)
    return _variety(upper) > _variety(lower) or is_coded or has_units or VALUE in lower.kinds


def _variety(row: Row) -> int:
    """How many different texts the row holds."""
    return len({cell.strip() for cell in row.cells} - {""})


def are_units(row: Row) -> bool:
    return _count_units(row) >= max(1, 0.6 * len(row.kinds.replace(EMPTY, "")))


def _count_units(row: Row) -> int:
    return sum(_UNIT.fullmatch(cell.strip()) is not None for cell in row.cells)


def unit_text(cell: str) -> str:
    unit = re.sub(r"^[(\[{](.*)[)\]}]$", r"\1", cell.strip()).strip()
    return unit if unit.strip("-") else ""


def _joined(names: list[str], below: list[str], only_repeats: bool) -> list[str]:
    """Each name with the cell under it. An empty name is a merged cell, and continues the one before."""
    joined, group = list(names), ""
    for index, part in enumerate(cell.strip() for cell in below[: len(names)]):
        group = names[index] or group
        is_label = not index and VALUE in map(kind_of, below) and kind_of(part) == WORD and bool(group)
        if part and not is_label and not (only_repeats and names.count(group) == 1):
            joined[index] = f"{group} {part}".strip()
    return joined


def _header(stack: list[Row], pattern: Pattern) -> Header:
    top, *lower = (pattern.respelled(row) or row for row in stack)
    names = [re.sub("^'(.*)'$", r"\1", cell.strip()) for cell in top.cells]
    units_row = next((row for row in lower if are_units(row)), None)
    for row in lower:
        has_gaps = row is not units_row and "" in names[1 : pattern.width - 1]
        joined = _joined(names, row.cells, only_repeats=row is units_row)
        is_new = len(set(joined) - {""}) > len(set(names) - {""}) and (
            row is not units_row or "" not in names
        )
        names = joined if is_new or (has_gaps and row is lower[0] and VALUE not in row.kinds) else names
    units = [unit_text(cell) for cell in units_row.cells] if units_row else []
    return Header(
        top.line,
        stack[0].cells,
        names,
        units,
        tuple(row.line for row in lower),
        len(names) > max(pattern.used, default=0),
    )
