"""Which separator a text file uses, judged by how much of the file then reads as a table."""

import re
from dataclasses import dataclass, replace
from itertools import islice, pairwise

import numpy as np

from ransac_explorer.core.run import Run
from ransac_explorer.tables.options import ReadOptions, require_within_limits
from ransac_explorer.tables.reading.content import Content
from ransac_explorer.tables.reading.dialect import NO_SEPARATOR, Dialect
from ransac_explorer.tables.reading.layout import Layout, find_layout
from ransac_explorer.tables.reading.placing import column_spans, placed_header
from ransac_explorer.tables.reading.shapes import EMPTY, VALUE, WORD, Row, kind_of

SAMPLE_SIZES = (200, 2_000, 20_000)
_SAMPLE_BYTES_PER_ROW = 1_000
_SIGNS = {mark: re.compile(re.escape(mark.encode())) for mark in "\t;,|"} | {" ": re.compile(b" |\t\t")}


@dataclass(frozen=True)
class Sniffed:
    """`starts` maps each sampled line to its offset in the data."""

    dialect: Dialect
    layout: Layout
    starts: dict[int, int]
    reaches_end: bool


def sniff(data: Content, start: int, line: int, options: ReadOptions, run: Run) -> Sniffed | None:
    """Look at more and more of `data` from `start`, until the sample ends well inside the table."""
    best = None
    for size in SAMPLE_SIZES:
        stop = data.find(b"\n", start + size * _SAMPLE_BYTES_PER_ROW) + 1 or len(data)

        def attempt(dialect: Dialect, size: int = size, stop: int = stop) -> Sniffed | None:
            run.check()
            return _attempt(data, start, stop, line, size, dialect, options)

        if options.separator is None:
            marks = [mark for mark, sign in _SIGNS.items() if sign.search(data, start, stop)]
        else:
            marks = [options.separator]
        found = [sniffed for mark in marks if (sniffed := attempt(Dialect(mark)))]
        spaced = next((sniffed for sniffed in found if sniffed.dialect.aligned), None)
        cut = attempt(Dialect(" ", cuts)) if spaced and (cuts := _cuts(spaced.layout)) else None
        if spaced and cut and _score(cut) > _score(spaced):
            found[found.index(spaced)] = cut
        is_settled = options.separator or any(_is_wholly_table(sniffed.layout) for sniffed in found)
        best = _best(found, None if is_settled else attempt(Dialect(NO_SEPARATOR)), options)
        if best and (best.reaches_end or ends_in_table(best.layout)):
            break
    if best is None:
        return None
    layout = _with_every_name(best, options)
    return replace(best, layout=_with_placed_names(layout, options) if best.dialect.aligned else layout)


def ends_in_table(layout: Layout) -> bool:
    enough = len(layout.fitting) * len(layout.pattern.typed) >= 100 and len(layout.fitting) >= 20
    return enough and layout.fitting[-1] in layout.body[-20:]


def _is_wholly_table(layout: Layout) -> bool:
    """Names, and under them nothing but rows of several values: no single column could do better."""
    return layout.is_named and len(layout.pattern.typed) > 2 and len(layout.fitting) == len(layout.body)


def _attempt(
    data: Content, start: int, stop: int, line: int, size: int, dialect: Dialect, options: ReadOptions
) -> Sniffed | None:
    rows, starts, end = [], {}, start
    for number, begin, end, cells in islice(dialect.records(data, start, line), size):
        if number > (options.last_line or number):
            end = len(data)
            break
        if not dialect.aligned:
            require_within_limits(1, len(cells))
        rows.append(Row(number, cells, data[begin:end].decode().rstrip()))
        starts[number] = begin
        if end > stop and len(rows) > 30:
            break
    layout = find_layout(rows, options, dialect.aligned)
    return Sniffed(dialect, layout, starts, end >= len(data)) if layout else None


def _score(sniffed: Sniffed) -> float:
    return sniffed.layout.weight * (1 if sniffed.layout.is_named else 0.6)


def _best(found: list[Sniffed], single: Sniffed | None, options: ReadOptions) -> Sniffed | None:
    tables = [sniffed for sniffed in found if sniffed.layout.pattern.width > 1]
    if (
        len(tables) > 1
        and tables[0].dialect.separator == "\t"
        and _is_padded(tables[0].layout, tables[-1].layout)
    ):
        del tables[0]
    if not tables:
        return single or next(iter(found), None)
    most_rows = max((len(sniffed.layout.fitting) for sniffed in tables if sniffed.layout.weight), default=0)
    # Spaces also occur inside cells, so they count only when no other separator gives a named table.
    named = [
        sniffed
        for sniffed in tables
        if not sniffed.dialect.aligned
        and sniffed.layout.is_named
        and sniffed.layout.weight
        and 2 * len(sniffed.layout.fitting) >= most_rows
        and (not _hides_columns(sniffed.layout) or _runs_together(tables[-1], sniffed.dialect.separator))
    ]
    best = max(named or tables, key=lambda sniffed: (_score(sniffed), not sniffed.dialect.aligned))
    return single if single and _is_one_column(single.layout, best, options) else best


def _hides_columns(layout: Layout) -> bool:
    """Whether most rows have a cell that is really several values with spaces between them."""
    hiding = sum(
        any(
            kind == WORD
            and sum(kind_of(part) == VALUE for part in cell.split()) > max(1, cell.count(" ") / 9)
            for cell, kind in zip(row.cells, row.kinds, strict=True)
        )
        for row in layout.fitting[:20]
    )
    return hiding > len(layout.fitting[:20]) / 2


def _runs_together(spaced: Sniffed, separator: str) -> bool:
    """Whether splitting at spaces leaves that separator inside a word, before a number, in most rows."""
    rows, joint = spaced.layout.fitting[:20], re.compile(rf"\S{re.escape(separator)}[-+]?\d")
    every = tuple(range(spaced.layout.width))
    count = sum(any(map(joint.search, row.words(every))) for row in rows)
    return spaced.dialect.aligned and count > len(rows) / 2


def _is_padded(tabbed: Layout, spaced: Layout) -> bool:
    """Whether every row has a cell for each name, but more or fewer tabs, to line them up."""
    forms = {row.kinds.rstrip() for row in tabbed.fitting}
    counts = {len(form.replace(EMPTY, "")) for form in forms}
    n_names = sum(map(bool, tabbed.header.names)) if tabbed.header else 0
    return len(set(map(len, forms))) > 1 and counts == {n_names} == {spaced.width}


def _is_one_column(single: Layout, rival: Sniffed, options: ReadOptions) -> bool:
    """Whether the rival's separator is really a mark inside each value, or only occurs in a title."""
    table = rival.layout
    if not single.weight or (table.is_named and 2 * len(table.fitting) > len(single.fitting)):
        return not table.weight and not table.is_named
    if len(single.fitting) != len(table.fitting):
        return len(single.fitting) > len(table.fitting)
    if rival.dialect.aligned:
        return single.header is not None or bool(re.search(r"[-:/A-Za-z]", single.fitting[0].raw))
    if options.decimal or any(re.search(r",0\d", row.raw) for row in single.fitting):
        return True
    if single.header is not None:
        row = single.fitting[0]
        raise ValueError(
            f"Line {single.header.line} has one name, but line {row.line} is {row.raw.strip()}: the comma "
            "may be a decimal mark or a separator. Settle it with --decimal comma or --separator comma."
        )
    return False


def _cuts(layout: Layout) -> tuple[int, ...]:
    """Where columns start, if rows differ in their count of words but leave common gutters."""
    rows = [row for row in layout.body if VALUE in row.kinds and not row.comment][:2000]
    if len({len(row.cells) for row in rows}) == 1 and (
        layout.is_named or not layout.header or column_spans(layout)
    ):
        return ()
    length = max((len(row.raw) for row in rows), default=0)
    if len(rows) < 3 or length > 2000 or any("\t" in row.raw for row in rows):
        return ()
    filled = np.array([[mark != " " for mark in row.raw.ljust(length + 1)] for row in rows])
    used = filled.sum(axis=0) > len(rows) // 50
    starts, ends = np.flatnonzero(used & ~np.roll(used, 1)), np.flatnonzero(~used & np.roll(used, 1))
    # After a right-aligned column the next one may grow leftwards; after a left-aligned one it may not.
    return tuple(
        int(end if (filled[:, end - 1] == filled[:, start:end].any(axis=1)).all() else following - 1)
        for start, end, following in zip(starts, ends, starts[1:], strict=False)
    )


def _with_every_name(sniffed: Sniffed, options: ReadOptions) -> Layout:
    """Account for rows with more cells than there are names, or refuse them if the comma has two jobs."""
    layout, header = sniffed.layout, sniffed.layout.header
    if header is None:
        return layout
    count = len(header.names)
    valued = [row for row in layout.body if VALUE in row.kinds and not row.comment]
    # A separator after the last cell is harmless, unless 05 or an empty last column shows that cells moved.
    has_fractions = any(re.search(r"\d,0\d+,", row.raw) for row in valued)
    longer = [
        row
        for row in valued
        if len(row.cells) > count
        and (row.kinds[count:].strip() or row.kinds[count - 1] == EMPTY or has_fractions)
    ]
    if sniffed.dialect.separator == "," and len(longer) > max(1, len(valued) / 10):
        _refuse_split_numbers(longer, valued, header.line, count)
    if count != layout.pattern.width - 1 or layout.is_named:
        return layout
    row, place = layout.fitting[0] if layout.fitting else layout.body[0], None
    clocks = [index for index, cell in enumerate(row.cells) if index and re.match(r"\d\d?:\d\d", cell)]
    labels = [row.cells[0].strip() for row in layout.fitting]
    if sniffed.dialect.aligned and clocks:
        place, name = clocks[0], "time of day"
    elif len(set(labels)) == len(labels) and (labels[:2] == ["1", "2"] or row.raw.lstrip().startswith('"')):
        place, name = 0, "rownames"  # R leaves its row labels without a name.
    elif sniffed.dialect.aligned:
        place, name = (0, "") if labels[:2] == ["0", "1"] or row.kinds[0] == WORD else (None, "")
        if place is None and not options.header_line:
            return replace(layout, header=None)
    if place is None:
        return layout
    names = [*header.names[:place], name, *header.names[place:]]
    units = [*header.units[:place], "", *header.units[place:]]
    return replace(layout, header=replace(header, names=names, units=units, is_complete=True))


def _with_placed_names(layout: Layout, options: ReadOptions) -> Layout:
    """Counting words misleads where a column has no name, so then their positions decide."""
    header, placed = layout.header, placed_header(layout)
    if placed and options.header_line in (None, placed.line):
        pairs = zip(placed.names, header.names if header else [], strict=False)
        agrees = all(name == counted or (not name and counted != "rownames") for name, counted in pairs)
        if not layout.is_named or ("" in placed.names and not agrees):
            return replace(layout, header=placed)
    return layout


def _refuse_split_numbers(longer: list[Row], valued: list[Row], header_line: int, count: int) -> None:
    has_points = any(re.fullmatch(r"\s*[-+]?\d*\.\d+\s*", cell) for row in valued for cell in row.cells)
    left, right = (
        (r"\s*-?[1-9]\d{0,2}", r"\d{3}(\.\d+)?") if has_points else (r"\s*[-+]?\d*", r"\d+([eE].*)?")
    )

    def has_halves(row: Row) -> bool:
        return any(re.fullmatch(left, a) and re.fullmatch(right, b) for a, b in pairwise(row.cells))

    if sum(map(has_halves, longer)) >= 0.8 * len(longer) and not re.match(r'"\d+",', longer[0].raw):
        job = "separates thousands" if has_points else "is the decimal mark"
        raise ValueError(
            f"The comma separates the cells and also {job}: line {longer[0].line} has {len(longer[0].cells)} "
            f"cells under the {count} names of line {header_line}, so the numbers cannot be told apart. "
            "Export the file again with semicolons or tabs between the cells, or with plain decimal points."
        )
