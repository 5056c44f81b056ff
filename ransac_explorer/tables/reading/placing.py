"""Names that stand over space-aligned columns, matched to them by position."""

import re
from itertools import pairwise

from ransac_explorer.tables.reading.dialect import TOKEN
from ransac_explorer.tables.reading.header import Header, are_units, unit_text
from ransac_explorer.tables.reading.layout import Layout
from ransac_explorer.tables.reading.shapes import COMMENT_MARK, VALUE, Row

Span = tuple[int, int]


def placed_header(layout: Layout) -> Header | None:
    """The lines over the data as one heading, if their words line up with the columns."""
    spans, stack = column_spans(layout), list[Row]()
    for row in reversed([row for row in layout.above if row.raw.strip("#%!;/ ")][-3:]):
        cells = _placed(row.raw, spans) if spans and VALUE not in row.kinds else None
        if cells is None:
            break
        stack.insert(0, Row(row.line, cells, row.raw))
        written = row.cells
        if row.after_gap:
            break
    if not stack:
        return None
    units = stack[-1].cells if len(stack) > 1 and are_units(stack[-1]) else []
    parts = zip(*(row.cells for row in stack if row.cells is not units), strict=True)
    names = [" ".join(words).strip() for words in parts]
    if 2 * names.count("") > len(names):
        return None
    lower = tuple(row.line for row in stack[1:])
    return Header(stack[0].line, written, names, list(map(unit_text, units)), lower, True)


def column_spans(layout: Layout) -> list[Span]:
    """Where each column's cells lie; none unless the columns are aligned."""
    rows = [[word.span() for word in re.finditer(TOKEN, row.raw)] for row in layout.fitting[:200]]
    columns = zip(*(row for row in rows if len(row) == layout.pattern.width), strict=True)
    spans = [(min(cell[0] for cell in cells), max(cell[1] for cell in cells)) for cells in columns]
    has_tabs = any("\t" in row.raw for row in (*layout.above[-1:], *layout.fitting[:5]))
    return [] if has_tabs or any(left[1] >= right[0] for left, right in pairwise(spans)) else spans


def _placed(line: str, spans: list[Span]) -> list[str] | None:
    line = re.sub(COMMENT_MARK, lambda mark: " " * len(mark[0]), line)
    phrases, cells = list(re.finditer(r"\S+(?: \S+)*", line)), [""] * len(spans)
    if len(phrases) < 2 or phrases[-1].start() >= spans[-1][1]:
        return None
    for phrase in phrases:
        is_one_name = len(_under(phrase.span(), spans)) == 1
        taken = [bool(cell) for cell in cells]
        for word in [phrase] if is_one_name else re.compile(r"\S+").finditer(line, *phrase.span()):
            column, *others = _under(word.span(), spans)
            if others or taken[column]:
                return None
            cells[column] = f"{cells[column]} {word[0]}".lstrip()
    return cells


def _under(word: Span, spans: list[Span]) -> list[int]:
    """The columns that a word overlaps, or else the nearest."""
    gaps = [max(start - word[1], word[0] - end) for start, end in spans]
    return [column for column, gap in enumerate(gaps) if gap < 0] or [gaps.index(min(gaps))]
