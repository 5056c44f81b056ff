"""Charts and tables as plain values. The window and the PNG files draw the same ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ransac_explorer.core.arrays import Floats

# A tone is the name of one of the theme's colours. These two are for series that belong to no method.
INK, FAINT = "ink", "faint"


@dataclass(frozen=True, eq=False)
class Series:
    """Points, with bars from `low` to `high`. NaN leaves a gap; an empty label stays out of the legend."""

    label: str
    x: Floats
    y: Floats
    low: Floats | None = None
    high: Floats | None = None
    tone: str = INK
    style: Literal["joined", "marks", "line", "dashed", "dots"] = "joined"


@dataclass(frozen=True)
class Axis:
    """With `names`, position i is called `names[i]`. `limits` fixes the range; `whole` counts things."""

    label: str
    log: bool = False
    percent: bool = False
    names: tuple[str, ...] = ()
    limits: tuple[float, float] | None = None
    whole: bool = False


@dataclass(frozen=True, eq=False)
class Chart:
    title: str
    x: Axis
    y: Axis
    series: Sequence[Series]
    caption: str = ""
    if_empty: str = ""  # why there is no point to draw


@dataclass(frozen=True)
class Table:
    """Cells of plain text. `best` holds the (row, column) of the cells to stress."""

    title: str
    header: tuple[str, ...]
    rows: Sequence[tuple[str, ...]]
    best: frozenset[tuple[int, int]] = frozenset()


def figure(value: float) -> str:
    """A measure to three significant digits; a dash where there is none."""
    if not np.isfinite(value):
        return "–"
    return f"{value:,.0f}" if value == 0 or 99.95 <= abs(value) < 1e7 else f"{value:#.3g}".rstrip(".")


def percent(share: float) -> str:
    return f"{100 * share:.3g}%" if np.isfinite(share) else "–"


def lowest_in_each_row(values: Floats, first_column: int = 1) -> frozenset[tuple[int, int]]:
    """For `Table.best`, where `values` fills the table from `first_column` on. Equal figures tie."""
    return frozenset(
        (index, first_column + column)
        for index, row in enumerate(values)
        if np.isfinite(row).sum() > 1
        for column, value in enumerate(row)
        if figure(value) == figure(np.nanmin(row))
    )
