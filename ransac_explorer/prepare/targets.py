"""What the targets alone tell: a safe scale, the step they were rounded to, and where outliers could lie."""

from dataclasses import dataclass

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints
from ransac_explorer.prepare.angles import Wrap

_LARGEST = 1e30  # a scaled target: it stays finite in float32, and when squared and weighted in float64
_FINEST = 1e-305
_DENSEST, _FEWEST_DISTINCT = 0.3, 4  # the share of the values that sets the scale; junk can be all the rest

_CORE_REACH = 20.0  # in widths of the densest part: about 15σ of Gaussian targets
_SHELL_GROWTH = 8.0  # few shells, each of which is still about flat
_UNSEEN_GAPS = 6  # a handful of values understate their range by about this many of their own gaps
_LONE_WIDTH = 30.0  # in core widths: the most that a lone value's shell spans, however extreme it is

_FEWEST_REPEATS, _LEAST_REPEATED_SHARE = 4, 0.005  # fewer rows change no fit
_FEWEST_OTHERS = 10  # distinct values, to draw a curve through
_NEIGHBOURS = 3  # values on each side that a repeated one is compared with
_COMMONER, _LONELIER = 4, 10  # times their count, or the usual gap, which chance hardly gives
_MOST_REPEATED = 3  # more such values come from people's habits of rounding, and are not codes

_MOST_DECIMALS, _DIGITS_LOOKED_AT = 6, 200
_MOSTLY = 0.9  # of the values: a few may have been typed with more digits
_TIED_SHARE = 0.3  # the share of the rows that must be tied, to show a grid
_PAIRED_SHARE = 0.1  # the share that must back it, where only two or three values are tied
_ON_GRID, _GRID_TOLERANCE = 0.8, 0.05  # the share of gaps that must be whole steps, and to what part of one
_STEP_QUANTILE = 0.25  # the step is a small gap, but not the smallest, which a stray value could make


@dataclass(frozen=True)
class TargetScale:
    """Centres the targets on their densest part, and measures them by its width."""

    centre: float
    scale: float
    wrap: Wrap | None = None

    @classmethod
    def of(cls, target: Floats) -> "TargetScale":
        # Distinct values, since a sentinel or a limit can repeat in any number of rows.
        ordered = np.sort(target).clip(-1e300, 1e300)
        distinct = ordered[np.concatenate([[True], ordered[1:] > ordered[:-1]])]
        if len(distinct) < _FEWEST_DISTINCT:
            centre = ordered[len(ordered) // 2]
            nearest = abs(distinct[distinct != centre] - centre).min(initial=np.inf)
            return cls(float(centre), float(max(min(nearest, abs(centre) or 1.0), _FINEST)))
        reach = min(max(int(_DENSEST * len(distinct)), _FEWEST_DISTINCT), len(distinct) // 2)
        widths = distinct[reach:] - distinct[:-reach]
        first = widths.argmin()
        return cls(float(distinct[first + reach // 2]), float(max(widths[first], _FINEST)))

    def scaled(self, target: Floats) -> Floats:
        with np.errstate(over="ignore"):
            out = (target - self.centre) / self.scale
        return np.minimum(np.maximum(out, -_LARGEST, out=out), _LARGEST, out=out)

    def scaled_length(self, length: float) -> float:
        return min(max(float(length) / self.scale, 1 / _LARGEST), 10 * _LARGEST)

    def unscaled(self, y: Floats) -> Floats:
        if self.wrap:
            return self.wrap.within(self.centre + self.scale * y)
        if self.scale < 1e100:
            return self.centre + self.scale * y
        with np.errstate(over="ignore"):
            return np.nan_to_num(self.centre + self.scale * y)


def shells(y: Floats) -> tuple[Ints, Floats]:
    """Each scaled target's shell, and the width of the range that each shell's outliers spread over.

    Eq. 3 spreads outliers over one range, which a single extreme value would make endless. Nested ranges,
    each with its own share, keep a near outlier as plausible as it would be without the far ones.
    """
    outer = (abs(y) > _CORE_REACH).nonzero()[0]
    rings = np.zeros(len(y), np.int32)
    rings[outer] = 2 * np.ceil(np.log(abs(y[outer]) / _CORE_REACH) / np.log(_SHELL_GROWTH)) - (y[outer] < 0)
    present = np.union1d(0, rings[outer])
    core = y[rings == 0] if len(outer) else y
    widths = np.full(len(present), max(np.ptp(core) * (1 + _UNSEEN_GAPS / len(y)) if len(core) else 0, 1.0))
    for shell, ring in enumerate(present[1:], 1):
        values = y[outer][rings[outer] == ring]
        widths[shell] = max(
            widths[0], np.ptp(values) + min(abs(values).max() / len(values) ** 2, _LONE_WIDTH * widths[0])
        )
    rings[outer] = present.searchsorted(rings[outer])
    return rings, widths


def repeated_values(values: Floats, counts: Ints) -> Floats:
    """Of the distinct `values`, those that look like a code or a limit, the commonest first.

    Such a value is far commoner than those next to it, or is repeated far from any other. It can be told
    from the curve's own rows only where enough other values are left to draw a curve through.
    """
    repeated = (counts >= max(_FEWEST_REPEATS, int(_LEAST_REPEATED_SHARE * counts.sum()))).nonzero()[0]
    if len(repeated) == 0 or len(values) < _FEWEST_OTHERS:
        return values[:0]
    around = np.delete(np.arange(2 * _NEIGHBOURS + 1), _NEIGHBOURS)
    beside = np.pad(counts, _NEIGHBOURS)[repeated[:, None] + around].max(axis=1)
    gaps = np.diff(values, prepend=-np.inf, append=np.inf)
    lonely = np.minimum(gaps[repeated], gaps[repeated + 1]) > max(1.0, _LONELIER * np.median(gaps[1:-1]))
    found = repeated[(counts[repeated] > _COMMONER * beside) | lonely]
    found = found[np.argsort(-counts[found], kind="stable")]
    if len(found) > _MOST_REPEATED:
        found = found[counts[found] > _COMMONER * counts[found[_MOST_REPEATED]]]
    return values[found]


def last_digit(target: Floats) -> float:
    """The place value of the last decimal that most of the targets were written with, or 0."""
    distinct = np.unique(target[abs(target) < 1e9][:_DIGITS_LOOKED_AT])
    scaled = distinct[:, None] * 10.0 ** np.arange(_MOST_DECIMALS + 1)
    whole = (abs(scaled - scaled.round()) < 1e-6).sum(axis=0) >= _MOSTLY * max(len(scaled), 1)
    return float(10.0 ** -whole.argmax()) if whole.any() else 0.0


def rounding_step(values: Floats, counts: Ints) -> float:
    """The step that most targets were rounded to, or 0 if ties on a grid do not show one."""
    tied, n_rows = counts > 1, counts.sum()
    if np.count_nonzero(tied) < 2 or counts[tied].sum() < _TIED_SHARE * n_rows:
        return 0.0
    gaps, backing = np.diff(values[tied]), np.minimum(counts[tied][1:], counts[tied][:-1])
    if len(gaps) <= 2 and backing.sum() < _PAIRED_SHARE * n_rows and not _evenly_spaced(gaps):
        return 0.0  # a constant and a few repeats of an error code
    order = gaps.argsort()
    step = gaps[order][np.cumsum(backing[order]).searchsorted(_STEP_QUANTILE * backing.sum())]
    if not 1e-12 < step < 1e6:
        return 0.0
    on_grid = abs(gaps / step - np.round(gaps / step)) < _GRID_TOLERANCE
    return float(step) if backing[on_grid].sum() >= _ON_GRID * backing.sum() else 0.0


def _evenly_spaced(gaps: Floats) -> bool:
    return len(gaps) > 1 and bool(np.ptp(gaps) < _GRID_TOLERANCE * gaps.min())
