"""Rows whose numbers are the sums of other rows."""

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints, Mask
from ransac_explorer.tables.reading.grid import Cells, Grid
from ransac_explorer.tables.reading.header import Pattern
from ransac_explorer.tables.reading.numerals import read_numbers

TOTAL = r"(?:total[es]?|totaal|sum(?:me|a)?|somme|gesamt\w*|合计|合計|итого)"
TOTAL_LABEL = rf"(?i)^(?:(?:(?:grand|sub)[ -]?)?{TOTAL}\b.*|.* (?:sub)?totals?:?)$"
_ROUNDING = 0.005


def labelled_totals(grid: Grid, pattern: Pattern, rows: Mask) -> tuple[Mask, Mask]:
    """Among `rows`, those that are labelled as totals, and those of them that add up."""
    labels = [grid.columns[index] for index in pattern.used[:2] if index not in pattern.typed]
    labels = [cells for cells in labels if not cells.is_text]  # An export holds no totals.
    marks = [rows & cells.where(cells.open_text.str.contains(TOTAL_LABEL)) for cells in labels]
    labelled, totals = np.logical_or.reduce([*marks, rows & False]), np.zeros(len(rows), bool)
    if not labelled.any() or not pattern.typed:
        return totals, totals
    values = np.array([_numbers(grid.columns[index]) for index in pattern.typed]).T
    for cells, marked in zip(labels, marks, strict=True):
        if len(places := np.flatnonzero(marked)):
            adds_up = _add_up(values, rows & ~labelled, places)
            # Rows with one label are all totals or all of one category, whatever rounding or chance does.
            _, label = np.unique(cells.written.gather(places).to_numpy(), return_inverse=True)
            totals[places] |= (2 * np.bincount(label, adds_up) > np.bincount(label))[label]
    return labelled, totals


def ends_in_sums(grid: Grid, pattern: Pattern, kept: Ints) -> bool:
    """Whether the last row, though it has no label, holds nothing but the sums of its columns."""
    if len(kept) < 5 or len(pattern.used) < 2:
        return False
    sums = 0
    for cells in (grid.columns[index] for index in pattern.used):
        is_open = kept[-1] in cells.open_rows[-1000:]
        if is_open and len(cells.open_rows) > 100_000:  # Nobody sums that many by hand, and parsing is slow.
            return False
        if is_open or not np.isnan(cells.known[kept[-1]]):
            values = _numbers(cells) if is_open else cells.known
            with np.errstate(over="ignore", invalid="ignore"):
                above, last = values[kept[:-1]], values[kept[-1]]
                if not (abs(np.nansum(above) - last) <= 1e-6 * abs(last) and np.count_nonzero(above) > 2):
                    return False
            sums += last != 0
    return sums > 0


def _add_up(values: Floats, data: Mask, places: Ints) -> Mask:
    """Whether each of those rows sums the rows since the last, those up to the next, all above, or all.

    Its other cells may be rates or means, which lie among their column's values.
    """
    own, parts = values[places], np.where(data[:, None], values, np.nan)
    with np.errstate(over="ignore", invalid="ignore"):
        is_among = (own >= np.fmin.reduce(parts)) & (own <= np.fmax.reduce(parts))
        # Each row may have been rounded to the total's last digit.
        digit = np.max([(np.round(own, n) == own) * 10.0**-n for n in range(10)], axis=0)
        slack = np.clip(digit * np.sqrt(data.sum()), 1e-9 * np.abs(own), _ROUNDING * np.abs(own))
        adds_up = np.zeros(len(places), bool)
        for sums, terms in zip(_sums(parts, places), _sums(np.abs(parts) > 0, places), strict=True):
            agrees = np.abs(sums - own) < slack
            others = ~agrees & ~np.isnan(own)
            agrees &= (terms > 1) | ~others.any(1, keepdims=True)  # One repeated cell is no sum.
            adds_up |= agrees.any(1) & (~(others & ~is_among).any(1) | (agrees.sum(1) >= others.sum(1)))
    return adds_up


def _sums(parts: np.ndarray, places: Ints) -> tuple[np.ndarray, ...]:
    running = np.nancumsum(parts, axis=0)[[*places, -1]]
    between = np.diff(running, axis=0, prepend=0)
    return between[:-1], between[1:], running[:-1], running[-1]


def _numbers(cells: Cells) -> Floats:
    values = cells.known.copy()
    if len(cells.open_rows):
        readings = read_numbers(cells.open_text)[0].values()
        values[cells.open_rows] = min(readings, key=lambda numbers: np.isnan(numbers).sum())
    return values
