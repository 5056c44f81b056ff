"""Text that the reader would take for something else, so that an export must mark it as text."""

import polars as pl

from ransac_explorer.tables.categories import MISSING_WORDS, guess_aliases
from ransac_explorer.tables.reading.shapes import ANY_VALUE, COMMENT_MARK
from ransac_explorer.tables.reading.tidy import SUMMARY
from ransac_explorer.tables.reading.totals import TOTAL_LABEL
from ransac_explorer.tables.table import MANY_LABELS, Column
from ransac_explorer.tables.written import CodedText


def could_be_misread(column: Column) -> bool:
    if column.kind != "text" or not len(column):
        return False
    is_coded = isinstance(column.written, CodedText)
    texts = pl.Series(column.coded.texts, dtype=pl.String) if is_coded else column.cells.unique()
    if texts.str.strip_chars_start("'=\"").str.strip_chars_end("'\"").str.contains(ANY_VALUE).any():
        return True
    if column.aliases:  # The reader guessed them, and will again.
        return False
    last = column.text(len(column) - 1).strip()
    if texts.str.contains(f"{COMMENT_MARK}|{TOTAL_LABEL}").any() or SUMMARY.fullmatch(last):
        return True
    if texts.filter(texts != "").str.strip_chars().str.to_lowercase().is_in(list(MISSING_WORDS)).any():
        return True
    # Counting each text once is the worst case: any variant spelling then passes for a typing error.
    return len(texts) <= MANY_LABELS and bool(guess_aliases("", dict.fromkeys(texts, 1), ())[0])
