"""A first look at a series, before any contest: the cycles and jumps that it seems to have, and its junk.

It only proposes. Whether a cycle, a step or a shifted stretch is kept is for the evidence to say.
"""

from dataclasses import dataclass

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints, Mask
from ransac_explorer.core.settings import Settings
from ransac_explorer.models.decomposition import Period
from ransac_explorer.models.period_search import NEAR, PeriodSearch, RobustFit, robust_noise
from ransac_explorer.prepare.clock import FEWEST_TIMES, Clock
from ransac_explorer.prepare.data import Data
from ransac_explorer.prepare.jumps import Jump, find_jumps, paired

_MOST_STEPS = 8  # a series with more moves in steps by nature, and the trend must follow them
_MOST_SHIFTED = 0.35  # share of the rows: more are a second state of the process, and no fault
_PASSES = 2  # searches for jumps
_EDGE_ROWS = 14  # the rows on each side of a jump that are needed to judge it
_ROWS_FOR_OTHERS = 12_000  # enough to estimate the other inputs' effect


@dataclass(frozen=True)
class Shift:
    """A stretch from the row `first` to the row `last`, raised by `size`."""

    first: int
    last: int
    size: float


@dataclass(frozen=True, eq=False)
class Outline:
    """`near` marks the rows within a few `noise` of a robust fit with all these parts.

    The `edges` are the rows beside its jumps. A sample must hold them, to judge the jumps by.
    """

    periods: tuple[Period, ...]
    steps: tuple[float, ...]
    shifts: tuple[Shift, ...]
    edges: Ints
    near: Mask
    noise: float


@dataclass(frozen=True)
class _Jumps:
    pairs: list[tuple[Jump, Jump]]
    lasting: list[Jump]

    @property
    def places(self) -> list[int]:
        return [jump.after for jumps in (*self.pairs, self.lasting) for jump in jumps]

    def removed_from(self, y: Floats) -> Floats:
        y = y.copy()
        for away, back in self.pairs:
            y[away.after : back.before + 1] -= _size(away, back)
        for jump in self.lasting:
            y[jump.after :] -= jump.size
        return y


def outline_of(data: Data, settings: Settings) -> Outline | None:
    """None unless the data are a series with something that a plain curve would miss."""
    given = settings.periods
    clock = data.any_clock if given else data.clock
    if clock is None:
        return None
    return data.remember((Outline, given), lambda: _outline(data, clock, given))


def _outline(data: Data, clock: Clock, given: tuple[float, ...] | None) -> Outline | None:
    """Jumps hide cycles and cycles hide jumps, so each is sought again once the other is taken out."""
    rows, times = clock.rows, clock.times
    if (repeated := data.repeated[rows]).any() and np.count_nonzero(~repeated) >= FEWEST_TIMES:
        rows, times = rows[~repeated], times[~repeated]
    targets = data.y[rows].clip(-1e12, 1e12)
    search = PeriodSearch(data, clock, times)
    if data.n_features > 1:
        targets -= _effect_of(np.delete(data.features(data.straight, rows), clock.feature, axis=0), targets)

    def cycles_in(y: Floats) -> RobustFit | None:
        if given is None:
            return search.find(y)
        return search.given(given, y) if given else None

    y, jumps, cycles = targets, _Jumps([], []), cycles_in(targets)
    for _ in range(_PASSES if clock.strict else 0):
        if (again := _jumps(times, targets - search.swing(cycles), clock.step)).places == jumps.places:
            break
        jumps, y = again, again.removed_from(targets)
        earlier, cycles = cycles, cycles_in(y)
        if not (cycles or earlier):
            break
    if not (cycles or jumps.places):
        return None
    cycles = cycles or search.robust_fit((), y)
    cycles = cycles if given else search.without_harmonics(cycles, y)
    gaps = abs(y - cycles.model.predict(times[None]))
    noise = robust_noise(gaps[search.some])
    near = np.zeros(data.n_rows, bool)
    near[rows] = gaps <= NEAR * noise
    edges = np.add.outer(np.array(jumps.places, np.intp), np.arange(-_EDGE_ROWS, _EDGE_ROWS))
    return Outline(
        cycles.periods,
        tuple(_place(jump, times, targets) for jump in jumps.lasting),
        tuple(Shift(int(rows[a.after]), int(rows[b.before]), _size(a, b)) for a, b in jumps.pairs),
        rows[edges.ravel().clip(0, len(rows) - 1)],
        near,
        noise,
    )


def _jumps(times: Floats, level: Floats, step: float) -> _Jumps:
    pairs, lasting = paired(find_jumps(times, level, step), len(level))
    shifted = sum(back.before - away.before for away, back in pairs)
    return _Jumps(
        pairs if shifted <= _MOST_SHIFTED * len(level) else [], lasting if len(lasting) <= _MOST_STEPS else []
    )


def _size(away: Jump, back: Jump) -> float:
    return (away.size - back.size) / 2


def _place(jump: Jump, times: Floats, y: Floats) -> float:
    """The time of a jump. Rows that its detection skipped go to the side whose level is nearer."""
    between, middle = y[jump.before + 1 : jump.after], y[[jump.before, jump.after]].mean()
    last = jump.before + int(np.count_nonzero((between - middle) * jump.size < 0))
    return float(times[last : last + 2].mean())


def _effect_of(x: Floats, y: Floats) -> Floats:
    """The other inputs' linear effect, fitted to differences between neighbours, which cancel the trend."""
    dx, dy = np.diff(x[:, :_ROWS_FOR_OTHERS].clip(-10, 10)), np.diff(y[:_ROWS_FOR_OTHERS])
    slopes = np.zeros(len(x))
    for _ in range(3):
        gaps = abs(dy - slopes @ dx)
        weighted = dx / (1 + (gaps / (2 * robust_noise(gaps))) ** 2)
        curvature = weighted @ dx.T
        slopes = np.linalg.solve(curvature + 1e-9 * (1 + curvature.trace()) * np.eye(len(x)), weighted @ dy)
    return slopes @ x
