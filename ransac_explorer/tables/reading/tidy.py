"""Which rows under the header are data, and which are comments, headings, a footer or another table."""

import re
from dataclasses import dataclass

import numpy as np

from ransac_explorer.core.arrays import Ints, Mask
from ransac_explorer.core.run import Run
from ransac_explorer.tables.reading.grid import Cells, Grid
from ransac_explorer.tables.reading.layout import Layout
from ransac_explorer.tables.reading.shapes import (
    ANY_VALUE,
    COMMENT_MARK,
    LABEL_MARK,
    MISSING,
    SHEET_ERROR,
    VALUE,
    WORD,
    Row,
)
from ransac_explorer.tables.reading.totals import TOTAL, ends_in_sums, labelled_totals

_LONGEST_FOOTER = 200
_BATCH_ROWS = 5_000
_RUN_TOGETHER = re.compile(r"(?:-?\d*\.\d++(?:[EeDd][-+]\d\d)?){2,}")  # Fields of fixed width, filled up.
_ALSO_A_NAME = re.compile(rf"(?i)max|min|n|s[de]|cv|range|media|{TOTAL}\b[^:]*|(?!grand|sub).* totals?")
SUMMARY = re.compile(
    rf"(?i)(?:(?:(?:grand|sub)[ -]?)?{TOTAL}\b.*|.* totals?"
    r"|mean|average|avg|median|min(?:imum)?|max(?:imum)?|count|n|range|overall"
    r"|st(?:d|andard)?[. ]*(?:dev\w*|err\w*)?|sd|sem?|cv|rsd|var(?:iance)?"
    r"|mittelwert|moyenne|promedio|m[eé]dia)[.:]?|.*[:=]"
)


@dataclass(frozen=True)
class Tidied:
    """`larger_table` is the line where a table with more rows than this one starts, further down."""

    keep: Mask
    notes: list[str]
    larger_table: int | None = None


def tidy(grid: Grid, layout: Layout, run: Run, whole: bool, may_move: bool) -> Tidied:
    """With `whole`, the user said where the data ends, so no footer or later table is looked for."""
    typed = [grid.columns[column] for column in layout.pattern.typed]
    filled = np.zeros(len(grid.lines), bool)
    for cells in grid.columns:
        if not filled.all():
            filled |= cells.filled
    valued = np.zeros(len(filled), bool) if typed else filled.copy()
    for column in typed:
        if not (valued | ~filled).all():
            valued |= ~np.isnan(column.known) | column.where(column.open_text.str.contains(ANY_VALUE))
    comments, repeats = _comments(grid, layout, valued), _repeated_names(grid, layout)
    keep = filled & ~comments & ~repeats
    odd = _rows(grid, _worth_a_look(keep & ~valued, typed), run)
    ruled = [index for index, row in odd.items() if row.is_blank and len(row.kinds.strip()) < 2]
    keep[ruled] = filled[ruled] = False
    _extend_repeats(grid, repeats, odd, layout)
    keep &= ~repeats
    remarks = np.zeros(len(keep), bool)
    remarks[[index for index, row in odd.items() if keep[index] and _is_remark(row, layout)]] = True

    notes, end = [], len(keep)
    starts = [] if whole else _other_tables(odd, keep & valued, keep & ~remarks, layout)
    if starts:
        sizes = [int((keep & valued)[a:b].sum()) for a, b in zip([0, *starts], [*starts, end], strict=True)]
        if may_move and max(sizes) > 2 * sizes[0]:
            return Tidied(keep, [], int(grid.lines[starts[int(np.argmax(sizes)) - 1]]))
        end = starts[0]
        line = grid.lines[end]
        notes.append(f"Another table starts on line {line}; it is read if that is given as the header line.")
        keep[end:] = False
    labelled, totals = labelled_totals(grid, layout.pattern, keep & ~remarks)
    keep &= ~totals
    footer = end if whole else _footer_start(grid, keep, remarks, end, layout, run)
    left_out = (
        (np.flatnonzero(totals), "totals"),
        (np.flatnonzero(keep[footer:]) + footer, "a footer"),
        (np.flatnonzero((comments | remarks)[:footer]), "comments"),
        (np.flatnonzero((repeats & ~comments)[:footer]), "the heading again"),
    )
    notes += [f"Left out as {what}: {name_lines(grid.lines[rows])}." for rows, what in left_out if len(rows)]
    keep[footer:] = False
    if 0 < len(named := grid.lines[labelled & keep]) < 0.2 * keep.sum():
        notes.append(f"Labelled as a total, but kept, since the numbers do not add up: {name_lines(named)}.")
    return Tidied(keep & ~remarks, notes)


def name_lines(lines: Ints | list[int]) -> str:
    """For example "lines 1 to 4, 9"."""
    runs = np.split(np.asarray(lines), np.flatnonzero(np.diff(lines) != 1)[:4] + 1)
    named = [f"{run[0]} to {run[-1]}" if len(run) > 1 else str(run[0]) for run in runs[:4]]
    more = f" and {len(runs[4]):,} more" if len(runs) > 4 else ""
    noun = "lines" if len(lines) > 1 else "line"
    return f"{noun} {', '.join(named)}{more}"


def _worth_a_look(valueless: Mask, typed: list[Cells]) -> Ints:
    """The rows with no value that could be headings or remarks.

    If there are thousands, they are gaps in the record, and only those with a word that occurs once are kept.
    """
    if valueless.sum() > _BATCH_ROWS:
        rare = [column.where(column.open_text.is_unique()) for column in typed]
        valueless = valueless & np.logical_or.reduce(rare)
    return np.flatnonzero(valueless)


def _rows(grid: Grid, indices: Ints, run: Run) -> dict[int, Row]:
    rows: dict[int, Row] = {}
    for batch in np.array_split(indices, 1 + len(indices) // _BATCH_ROWS):
        run.check()
        for index, cells in zip(batch.tolist(), grid.rows(batch), strict=True):
            rows[index] = Row(int(grid.lines[index]), cells)
    return rows


def _comments(grid: Grid, layout: Layout, valued: Mask) -> Mask:
    first, text = grid.columns[0], grid.columns[0].open_text
    marked = text.str.contains(COMMENT_MARK) & ~text.str.contains(f"{SHEET_ERROR}|\\n")
    comments = first.where(marked | (text == "#"))
    if not comments.any() or (0 in layout.pattern.typed and not first.is_text):
        return comments
    # Nobody comments out a row of stored numbers.
    are_labels = first.is_text or first.types is not None or comments[valued].sum() > 0.98 * valued.sum()
    return comments & ~(valued & (are_labels | first.where(text.str.contains(LABEL_MARK))))


def _repeated_names(grid: Grid, layout: Layout) -> Mask:
    same = np.zeros(len(grid.lines), bool)
    if layout.header is not None:
        written = [cell.strip() for cell in layout.header.cells]
        kinds = Row(0, written).kinds
        words = [index for index in layout.pattern.typed if kinds[index : index + 1] == WORD][:2]
        tests = [grid.columns[i].where(grid.columns[i].open_text == written[i]) for i in words]
        same |= np.logical_and.reduce(tests) if tests else False
        for index in (index for index in layout.pattern.typed if kinds[index : index + 1] == VALUE):
            rows = np.flatnonzero(same)
            same[rows] = (
                grid.columns[index].written.gather(rows).str.strip_chars() == written[index]
            ).to_numpy()
    return same


def _extend_repeats(grid: Grid, repeats: Mask, odd: dict[int, Row], layout: Layout) -> None:
    """Add the units rows under each repeat of the names, and the titles and settings over it."""
    if not repeats.any():
        return
    first = grid.columns[0]
    keys = [row.cells[0].strip() for row in layout.above if row.kinds[0] == WORD]
    settings = first.where(first.open_text.is_in(keys)) & (
        0 in layout.pattern.typed or 0 not in layout.pattern.used
    )
    n_lower = len(layout.header.other_lines) if layout.header else 0
    for index in np.flatnonzero(repeats).tolist():
        for below in range(index + 1, index + 1 + n_lower):
            if below in odd:
                repeats[below] = True
        while (index := index - 1) >= 0 and (
            settings[index] or (index in odd and odd[index].words(layout.pattern.typed))
        ):
            repeats[index] = True


def _is_remark(row: Row, layout: Layout) -> bool:
    """A lone piece of text where a row would have several cells."""
    pattern = layout.pattern
    if pattern.aligned:
        if _RUN_TOGETHER.fullmatch(row.cells[0]):
            return False
        return len(row.kinds.strip()) != pattern.width and WORD in row.kinds and VALUE not in row.kinds
    if row.kinds.strip() != WORD or len(pattern.used) < 2 or pattern.is_data_with_words(row):
        return False
    text = next(cell for cell in row.cells if cell.strip())
    return bool(row.words(pattern.typed[:1])) or re.search(r"[:=\[`]|(\S+ ){2}", text) is not None


def _other_tables(odd: dict[int, Row], data: Mask, rows: Mask, layout: Layout) -> list[int]:
    """The rows of different names, after a gap or a title, that have data under them."""
    starts = []
    for index, row in odd.items():
        words = {cell.strip() for cell, kind in zip(row.cells, row.kinds, strict=True) if kind == WORD}
        is_named = len(words) > 1 and row.words(layout.pattern.typed) and rows[index]
        if is_named and not layout.pattern.is_data_with_words(row) and data[index + 1 : index + 5].any():
            after_gap = index and not rows[index - 1]
            renames_all = len(set(row.words(layout.pattern.typed))) == len(layout.pattern.typed) > 2
            if after_gap or (index and renames_all):
                starts.append(index)
    return starts


def _footer_start(grid: Grid, keep: Mask, remarks: Mask, end: int, layout: Layout, run: Run) -> int:
    kept = np.flatnonzero(keep[:end])
    pattern, footer = layout.pattern, end
    for index in reversed(kept[1:][-_LONGEST_FOOTER:].tolist()):
        row = _rows(grid, np.array([index]), run)[index]
        summary = _is_summary(grid, row, layout) or (index == kept[-1] and ends_in_sums(grid, pattern, kept))
        is_mostly_values = (
            row.kinds[0] == VALUE and 2 * row.count(VALUE, pattern.typed) > len(pattern.typed) > 1
        )
        if not summary and (pattern.fits(row) or is_mostly_values) and not grid.misshapen[index]:
            break
        has_words = bool(row.words(pattern.typed))
        is_prose = has_words and not pattern.is_data_with_words(row) and len(pattern.used) > 1
        is_prose &= row.count(WORD, pattern.used) < len(pattern.used) or any(
            " " in cell for cell in row.cells
        )
        is_wordy = has_words or not {VALUE, MISSING} & set(row.kinds)
        stands_apart = not keep[index - 1] and is_wordy and not row.kinds.lstrip().startswith(VALUE)
        if summary and keep[index - 1] and _may_be_a_name(row, layout):
            continue
        if summary or remarks[index] or is_prose or stands_apart:
            footer = index
    return footer


def _is_summary(grid: Grid, row: Row, layout: Layout) -> bool:
    """Whether the row is labelled as a total or a statistic, in a way that the rows of data are not."""
    column = row.kinds.find(WORD)
    if column < 0 or VALUE in row.kinds[:column] or not SUMMARY.fullmatch(row.cells[column].strip()):
        return False
    if grid.columns[column].is_text:
        return False
    if column in layout.pattern.typed:
        return len(layout.pattern.used) > 1
    labels = grid.columns[column].open_text
    alike = labels.str.contains(f"^(?:{SUMMARY.pattern})$").sum()
    return (labels == row.cells[column].strip()).sum() == 1 and alike <= len(labels) / 2


def _may_be_a_name(row: Row, layout: Layout) -> bool:
    """Max is also a person and Total a firm, so such a row needs a gap or a plainer statistic above it."""
    column = row.kinds.find(WORD)
    is_label = column >= 0 and column not in layout.pattern.typed
    return is_label and _ALSO_A_NAME.fullmatch(row.cells[column].strip()) is not None
