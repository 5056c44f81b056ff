"""A first look at a table: each column's histogram, and the pairs of columns that go together most."""

from dataclasses import dataclass

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints
from ransac_explorer.tables.hints import Hint
from ransac_explorer.tables.roles import hint, is_label, usable_columns
from ransac_explorer.tables.table import MOST_DEFAULT_CATEGORIES, Column, Table

_ROWS, _MOST_COLUMNS, _BARS = 2000, 200, 16
_MOST_BINS, _ROWS_IN_BIN, _FEWEST_ROWS = 12, 6, 4
_HISTOGRAM_ROWS = 50_000


@dataclass(frozen=True, eq=False)
class Pair:
    """`strength` runs from 0 to 1, as a correlation does, but a curve of any shape can reach 1."""

    x: Column
    y: Column
    strength: float


@dataclass(frozen=True, eq=False)
class Overview:
    """`rows` is the sample that the `pairs` were measured on. The strongest pair comes first."""

    table: Table
    rows: Ints
    pairs: list[Pair]
    histograms: dict[str, Ints]

    @classmethod
    def of(cls, table: Table) -> "Overview":
        count = min(table.n_rows, _ROWS)
        rows = np.sort(np.random.default_rng(0).choice(table.n_rows, count, replace=False, shuffle=False))
        columns = [
            column
            for column in usable_columns(table)
            if hint(column) not in (Hint.ERRORS, Hint.REPLICATE)
            and (column.kind != "text" or column.n_categories <= MOST_DEFAULT_CATEGORIES)
        ]
        histograms = {column.name: _histogram(column) for column in table.columns}
        return cls(table, rows, _pairs(columns[:_MOST_COLUMNS], rows), histograms)


def _histogram(column: Column) -> Ints:
    """The end bars take in the few furthest values, which would otherwise squeeze the rest into one."""
    if column.kind == "text" and is_label(column):
        return np.zeros(0, np.int64)
    values = column.values[:: len(column) // _HISTOGRAM_ROWS + 1]
    values = values[~np.isnan(values)].clip(-1e300, 1e300)
    if column.kind == "text" or not len(values):
        return np.bincount(values.astype(np.intp))[:MOST_DEFAULT_CATEGORIES]
    low, high = np.quantile(values, [0.002, 0.998], method="nearest")
    shares = (values.clip(low, high) - low) / ((high - low) or 1.0)
    return np.bincount(np.minimum(shares * _BARS, _BARS - 1).astype(np.intp), minlength=_BARS)


def _pairs(columns: list[Column], rows: Ints) -> list[Pair]:
    if len(columns) < 2:
        return []
    values = np.array([column.values[rows] for column in columns])
    ranks, n_distinct = map(np.array, zip(*map(_ranks, values), strict=True))
    known = ~np.isnan(values)
    n_bins = min(max(len(rows) // _ROWS_IN_BIN, 2), _MOST_BINS)
    explained = np.array(
        [
            _explained(own if column.kind == "text" else np.floor(rank * n_bins), ranks, known)
            for column, own, rank in zip(columns, values, np.where(known, ranks, np.nan), strict=True)
        ]
    )
    is_text = np.array([column.kind == "text" for column in columns])
    explained[:, is_text] = 0  # the codes of categories have no order to predict
    straight = np.where(is_text[:, None] | is_text, 0, _squared_correlations(ranks, known))
    strengths = np.sqrt(np.maximum(np.maximum(explained, explained.T), straight).clip(0, 1))
    pairs = []
    enough = 1.0 * known @ known.T >= _FEWEST_ROWS
    for first, second in zip(*np.nonzero(np.triu(enough, 1)), strict=True):
        # x is the one that seems controlled: not a number, or with few values. Otherwise it is the first.
        swapped = columns[first].kind == "number" and (
            columns[second].kind != "number" or 2 * n_distinct[second] <= n_distinct[first]
        )
        x, y = (columns[second], columns[first]) if swapped else (columns[first], columns[second])
        if y.kind == "number":
            pairs.append(Pair(x, y, float(strengths[first, second])))
    return sorted(pairs, key=lambda pair: -pair.strength)


def _ranks(values: Floats) -> tuple[Floats, int]:
    """Ranks from 0 to 1, with 0 where there is no value; and the count of distinct values."""
    known, ranks = ~np.isnan(values), np.zeros(len(values))
    _, places, counts = np.unique(values[known], return_inverse=True, return_counts=True)
    ranks[known] = ((counts.cumsum() - counts / 2) / max(counts.sum(), 1))[places]
    return ranks, len(counts)


@np.errstate(all="ignore")
def _explained(bins: Floats, ranks: Floats, known: np.ndarray) -> Floats:
    """The share of each column's variance that these bins account for, beyond what chance would."""
    members = 1.0 * (bins == np.unique(bins[~np.isnan(bins)])[:, None])
    counts, sums, squares = members @ known.T, members @ ranks.T, members.sum(axis=0) @ (ranks**2).T
    n_rows, n_bins = counts.sum(axis=0), (counts > 0).sum(axis=0)
    within = (squares - np.nansum(sums**2 / counts, axis=0)) / (n_rows - n_bins)
    total = (squares - sums.sum(axis=0) ** 2 / n_rows) / (n_rows - 1)
    return np.where((n_rows > n_bins) & (total > 1e-12), 1 - within / total, 0)


@np.errstate(all="ignore")
def _squared_correlations(ranks: Floats, known: np.ndarray) -> Floats:
    """The squared rank correlation of each pair of columns, over the rows that have both."""
    counts, sums, squares = 1.0 * known @ known.T, ranks @ known.T, ranks**2 @ known.T
    spreads = squares - sums**2 / counts
    products = spreads * spreads.T
    return np.where(products > 1e-12, (ranks @ ranks.T - sums * sums.T / counts) ** 2 / products, 0)
