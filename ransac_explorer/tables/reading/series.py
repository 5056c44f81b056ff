"""Columns that a file only implies: the series that each row is in, and a time from a start and a step."""

import math
import re
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints, Mask
from ransac_explorer.tables.reading.grid import Grid
from ransac_explorer.tables.reading.layout import Layout
from ransac_explorer.tables.reading.shapes import COMMENT_MARK, VALUE, kind_of
from ransac_explorer.tables.table import BLOCK, TIME, Column
from ransac_explorer.tables.written import CodedText

_LEAST_ROWS, _MOST_TITLES, _LONGEST_HEADING = 4, 1000, 60
_START = r"[xt]_?0|(?:[xt]_?)?start(?:_time)?|x_(?:origin|org|zero)|first_x"
_STEP = (
    r"delta_[xt]|d[xt]|(?:x_|time_)?(?:increment|step)"
    r"|x_incr?|t_inc|(?:sampl(?:e|ing)|time)_(?:interval|period)"
)
_RATE = r"sampl(?:e|ing)_(?:rate|frequency)"
_NUMBER = r"[-+]?(?:\d+[.,]?\d*|\.\d+)(?:e[-+]?\d+)?"
_SIZES = {"": 1.0, "s": 1.0, "sec": 1.0, "ms": 1e-3, "us": 1e-6, "µs": 1e-6, "ns": 1e-9, "min": 60.0}
_SIZES |= {"hz": 1.0, "khz": 1e3, "mhz": 1e6}

Lines = list[list[str]]


@dataclass(frozen=True, eq=False)
class Parts:
    """The runs of rows that comments, titles, gaps or headings lie between. `keep` marks rows of `grid`."""

    grid: Grid
    keep: Mask
    layout: Layout

    @cached_property
    def starts(self) -> Ints:
        """Each part's first row, counted among the rows kept."""
        if self.keep.all():
            return np.zeros(1, np.intp)
        return np.flatnonzero(np.diff(np.flatnonzero(self.keep), prepend=-2) > 1)

    def headings(self, starts: Ints) -> list[Lines]:
        """The cells of the lines over each of those parts, which include the first."""
        kept = np.flatnonzero(self.keep) if len(starts) > 1 else starts
        gaps = (np.arange(kept[start - 1] + 1, kept[start])[-_LONGEST_HEADING:] for start in starts[1:])
        return [[row.cells for row in self.layout.above], *map(self.grid.rows, gaps)]


def with_time(columns: list[Column], parts: Parts) -> tuple[list[Column], list[str]]:
    """Put a time first, if the heading gives its step and no column is an axis already."""
    above = parts.headings(parts.starts[:1])[0][-_LONGEST_HEADING:]
    start, step, rate = (_setting(above, key) for key in (_START, _STEP, _RATE))
    step = step or (1 / rate if rate else None)
    if not step or not math.isfinite(step):
        return columns, []
    holders = _pattern(f"{_START}|{_STEP}|x_value")
    own = [c for c in columns if c.missing < len(c) or not re.fullmatch(holders, c.name)]
    channels = [column for column in own if column.extent and not _is_counter(column)]
    # A rate alone is also noted over a load against a strain, where time is not wanted.
    are_channels = len(channels) == 1 or all(
        re.match(r"(?i)(ch(annel)?|ai)\W*\w\b", c.name) for c in channels
    )
    if any(map(_is_axis, channels)) or not (are_channels or start is not None):
        return columns, []
    values = (start or 0.0) + step * np.arange(len(columns[0]))
    starts = parts.starts[:_MOST_TITLES]
    for row, lines in zip(starts[1:], parts.headings(starts)[1:], strict=True):
        if (again := _setting(lines, _START)) is not None:
            values[row:] = again + (_setting(lines, _STEP) or step) * np.arange(len(values) - row)
    time = Column(TIME, "number", np.round(values, min(300, 9 - math.floor(math.log10(abs(step))))))
    note = (
        f"The heading gives a start of {start or 0:g} and a step of {step:g}, which make the column '{TIME}'."
    )
    return [time, *own], [note]


def with_blocks(columns: list[Column], parts: Parts) -> tuple[list[Column], list[str]]:
    """Add `block`, if the first column of values starts again in a later part, or each part has its title."""
    starts, n_rows = parts.starts, len(columns[0])
    if len(starts) < 2 or n_rows < _LEAST_ROWS * len(starts):
        return columns, []
    axes = [column.values for column in columns if column.kind != "text" and not _is_counter(column, (1,))]
    restarts = _restarts(axes[0], starts) if axes else starts[:1]
    starts = restarts if len(restarts) > 1 else starts
    titles, are_sure = _titles(parts, starts) if len(starts) <= _MOST_TITLES else ([], False)
    if not (len(restarts) > 1 or are_sure) or any(_tells_apart(column, starts) for column in columns):
        return columns, []
    block = block_column(titles, np.diff(starts, append=n_rows))
    return [*columns, block], [blocks_note(len(starts))]


def block_column(titles: list[str], sizes: Ints) -> Column:
    """Series are numbered unless each has a title of its own."""
    if len(set(titles) - {""}) < len(sizes):
        titles = [f"{BLOCK} {number + 1:0{len(str(len(sizes)))}}" for number in range(len(sizes))]
    return Column(BLOCK, "text", None, CodedText(tuple(titles), np.repeat(np.arange(len(sizes)), sizes)))


def blocks_note(count: int) -> str:
    return f"The file holds {count:,} series; the added column '{BLOCK}' tells them apart."


def _pattern(keys: str) -> str:
    """An underscore in `keys` stands for any joint between two words, or none."""
    return "(?i:" + keys.replace("_?", "_").replace("_", r"[\s_.-]*") + ")"


def _setting(lines: Lines, keys: str) -> float | None:
    """The number after one of those names, or under it, in seconds or hertz if it has a unit."""
    texts = ["\t".join(cells) for cells in lines]
    for upper, lower in pairwise(lines):
        texts += [f"{name}\t{value}" for name, value in zip(upper, lower, strict=False)][:50]
    named = rf"(?:^\W*|[\t,;]\s*){_pattern(keys)}\s*(?:[(\[](\w*)[)\]])?[\s:=,;]+"
    for text in texts:
        if found := re.search(rf"(?i){named}({_NUMBER})(?:\s?([a-zµ]+))?\s*(?:$|[\t,;])", text):
            size = _SIZES.get((found[1] or found[3] or "").lower())
            return None if size is None else float(found[2].replace(",", ".")) * size
    return None


def _is_counter(column: Column, starts: tuple[int, ...] = (0, 1)) -> bool:
    """Whether the column only numbers the rows, from one of `starts`."""
    return column.values[0] in starts and bool((np.diff(column.values) == 1).all())


def _is_axis(column: Column) -> bool:
    """Dates, or values that nearly always move one way in even steps."""
    steps = np.diff(column.values[~np.isnan(column.values)][:1000])
    usual = float(np.median(steps)) if len(steps) else 0.0
    is_even = usual != 0 and np.mean(np.abs(steps - usual) <= 0.5 * abs(usual)) > 0.8
    return column.kind == "date" or bool(is_even) or re.match(r"(?i)time\b", column.name) is not None


def _restarts(values: Floats, starts: Ints) -> Ints:
    """The parts that do not carry on from the one before, if the values move one way within each."""
    steps = np.sign(np.nan_to_num(np.diff(values, append=values[-1])))
    jumps = steps[starts[1:] - 1].copy()
    steps[starts[1:] - 1] = 0
    rises, falls = np.maximum.reduceat(steps, starts) > 0, np.minimum.reduceat(steps, starts) < 0
    if (rises & falls).any() or not (rises | falls).any():
        return starts[:1]
    ways = rises.astype(int) - falls
    turns = (ways[:-1] * ways[1:] < 0) | (jumps * np.sign(ways[:-1] + ways[1:]) < 0)
    restarts = starts[np.append(True, turns)]
    return restarts if np.diff(restarts, append=len(values)).min() >= _LEAST_ROWS - 1 else starts[:1]


def _titles(parts: Parts, starts: Ints) -> tuple[list[str], bool]:
    """A line that differs over each part, and whether those lines are surely titles.

    They are if they begin with the same word, or each stands in the same place beside the names.
    """
    header, headings = parts.layout.header, [list(map(_words, lines)) for lines in parts.headings(starts)]
    names = _words(header.cells) if header else ""
    texts = [[text for text in lines if text != names and re.search(r"\w", text)] for lines in headings]
    lowest_first = zip(*map(reversed, texts), strict=False)
    titles = [list(t) for t in lowest_first if len(set(t)) == len(t) and VALUE not in map(kind_of, t)]
    alike = [t for t in titles if len({re.split(r"[\W\d_]", title)[0] or title for title in t}) == 1]
    if alike or not titles:
        return alike[-1] if alike else [], bool(alike)
    is_under_names = titles[0][0] == headings[0][-1] and not (header and header.other_lines)
    return titles[0], bool(names) and (is_under_names or all(names in lines for lines in headings))


def _words(cells: list[str]) -> str:
    return " ".join(re.sub(COMMENT_MARK, "", " ".join(cells)).split())[:60]


def _tells_apart(column: Column, starts: Ints) -> bool:
    """Whether the column changes exactly where a part starts, and so names the series already."""
    if column.kind == "text" and column.n_categories > len(starts):
        return False
    return np.array_equal(np.flatnonzero(np.diff(column.values)) + 1, starts[1:])
