"""What the targets alone tell: a safe scale, the step they were rounded to, and where outliers could lie."""

from dataclasses import dataclass

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints

_WILDEST = 1e30  # stays finite in float32, and when squared and weighted in float64
_SHELL_GROWTH = 6.0


@dataclass(frozen=True)
class TargetScale:
    """Centres the targets on their densest part, and measures them by its width."""

    centre: float
    scale: float

    @classmethod
    def of(cls, target: Floats) -> "TargetScale":
        # Distinct values, since a sentinel or a limit can repeat in any number of rows.
        ordered = np.sort(target).clip(-1e300, 1e300)
        distinct = ordered[np.concatenate([[True], ordered[1:] > ordered[:-1]])]
        if len(distinct) < 4:
            centre = ordered[len(ordered) // 2]
            nearest = abs(distinct[distinct != centre] - centre).min(initial=np.inf)
            return cls(float(centre), float(min(nearest, abs(centre) or 1.0)))
        reach = min(max(int(0.3 * len(distinct)), 4), len(distinct) // 2)
        widths = distinct[reach:] - distinct[:-reach]
        first = widths.argmin()
        return cls(float(distinct[first + reach // 2]), float(widths[first]))

    def scaled(self, target: Floats) -> Floats:
        with np.errstate(over="ignore"):
            out = (target - self.centre) / self.scale
        return np.minimum(np.maximum(out, -_WILDEST, out=out), _WILDEST, out=out)

    def unscaled(self, y: Floats) -> Floats:
        return self.centre + self.scale * y


def shells(y: Floats) -> tuple[Ints, Floats]:
    """Each scaled target's shell, and the width of the range that each shell's outliers spread over.

    Eq. 3 spreads outliers over one range, which a single wild value would make endless. Nested ranges,
    each with its own share, keep a near outlier as plausible as it would be without the far ones.
    """
    rings = np.ceil(np.log(np.maximum(abs(y), _SHELL_GROWTH)) / np.log(_SHELL_GROWTH) - 1e-9).astype(np.intp)
    present = np.bincount(rings).nonzero()[0]
    widths = np.array([np.ptp(y[rings <= ring]) for ring in present])
    return present.searchsorted(rings).astype(np.int32), np.maximum(widths, 1.0)


def rounding_step(y: Floats) -> float:
    """The step that most targets were rounded to, or 0 if ties on a grid do not show one."""
    values, counts = np.unique(y, return_counts=True)
    tied = counts > 1
    if np.count_nonzero(tied) < 2 or counts[tied].sum() < 0.3 * len(y):
        return 0.0
    gaps, backing = np.diff(values[tied]), np.minimum(counts[tied][1:], counts[tied][:-1])
    if len(gaps) < 3 and backing.sum() < 0.1 * len(y) and not _evenly_spaced(gaps):
        return 0.0  # a constant and a few repeats of an error code
    order = gaps.argsort()
    step = gaps[order][np.cumsum(backing[order]).searchsorted(0.25 * backing.sum())]
    on_grid = abs(gaps / step - np.round(gaps / step)) < 0.05
    return float(step) if backing[on_grid].sum() >= 0.8 * backing.sum() and step < 1e6 else 0.0


def _evenly_spaced(gaps: Floats) -> bool:
    return len(gaps) > 1 and bool(np.ptp(gaps) < 0.05 * gaps.min())
