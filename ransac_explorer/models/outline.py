"""A first look at a series, before any contest: the cycles and jumps that it seems to have, and its junk.

It only proposes. Whether a cycle, a step or a shifted stretch is kept is for the evidence to say.
"""

import math
from dataclasses import dataclass

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints, Mask
from ransac_explorer.core.periods import CALENDAR, period_in_words
from ransac_explorer.core.settings import Settings
from ransac_explorer.models.decomposition import Decomposition, DecompositionLearner, Period
from ransac_explorer.models.spline import SMOOTH, Knots, SplineLearner, usual_intervals
from ransac_explorer.prepare import periodogram
from ransac_explorer.prepare.clock import FEWEST_TIMES, Clock
from ransac_explorer.prepare.data import Data, random_rows
from ransac_explorer.prepare.jumps import Jump, find_jumps, paired
from ransac_explorer.theory import MEDIAN_TO_SIGMA

_MOST_ROWS = 12_000  # enough to find a cycle by, however long the series
_MOST_PERIODS, _MOST_LINES = 4, 6
_FEWEST_KNOTS, _MOST_KNOTS = 32, 1024
_ROUND = 0.15  # cycles over the whole series, by which a line may miss a round period
_ROUND_ONCE_FITTED = 0.01  # the same, for a period that a fit has refined
_LONGEST_MULTIPLE, _HARMONICS = 12, 4  # of a period: a multiple up to the second takes its place
_MOST_STEPS = 8  # more are the series' way of moving, which the trend must follow
_MOST_SHIFTED = 0.35  # of the rows: more are a second state of the process
_RAYLEIGH = 4.5  # the statistic that times at random exceed once in a hundred
_ROUNDS = 6  # of reweighting
_NEAR = 3.0  # σ


@dataclass(frozen=True)
class Shift:
    """A stretch from the row `first` to the row `last`, raised by `size`."""

    first: int
    last: int
    size: float


@dataclass(frozen=True, eq=False)
class Outline:
    """`near` marks the rows within a few `noise` of a robust fit with all these parts."""

    periods: tuple[Period, ...]
    steps: tuple[float, ...]
    shifts: tuple[Shift, ...]
    near: Mask
    noise: float


def outline_of(data: Data, settings: Settings) -> Outline | None:
    """None unless the data are a series with something that a plain curve would miss."""
    given = settings.periods
    clock = data.any_clock if given else data.clock
    if clock is None:
        return None
    return data.remember((Outline, given), lambda: _Survey(data, clock).outline(given))


def trend_learner(times: Floats, n_intervals: int, reach: float = SMOOTH, order: int = 2) -> SplineLearner:
    return SplineLearner(times[None], Knots.covering(times, n_intervals), reach, order)


class _Survey:
    def __init__(self, data: Data, clock: Clock) -> None:
        self.data, self.clock = data, clock
        self.rows, self.times = clock.rows, clock.times
        if (repeated := data.repeated[clock.rows]).any() and np.count_nonzero(~repeated) >= FEWEST_TIMES:
            self.rows, self.times = self.rows[~repeated], self.times[~repeated]
        self.some = random_rows(np.arange(len(self.rows)), _MOST_ROWS)
        self.y = data.y[self.rows].clip(-1e12, 1e12)
        if data.n_features > 1:
            self.y = self.y - self._effect_of_others()
        self.unit = float(data.straight.scales[clock.feature])
        self.variable = data.problem.variables[data.straight.sources[clock.feature]]
        self.shares = (self.times[self.some] - clock.times[0]) / clock.span

    def outline(self, given: tuple[float, ...] | None) -> Outline | None:
        if given is None:
            periods, model = self._find_periods()
        else:
            periods = tuple(self._period(length / self.unit, free=False) for length in given)
            model = self._robust_fit(periods, self.y) if periods else None
        level = self.y - self._swing(model, slice(None))
        jumps = find_jumps(self.times, level, self.clock.step) if self.clock.strict else []
        pairs, lasting = paired(jumps, len(level))
        if sum(back.before - away.before for away, back in pairs) > _MOST_SHIFTED * len(level):
            pairs = []
        lasting = lasting if len(lasting) <= _MOST_STEPS else []
        if not (periods or pairs or lasting):
            return None
        y, shifts = self.y.copy(), []
        for away, back in pairs:
            size = (away.size - back.size) / 2
            y[away.after : back.before + 1] -= size
            shifts.append(Shift(int(self.rows[away.after]), int(self.rows[back.before]), size))
        for jump in lasting:
            y[jump.after :] -= jump.size
        if model is None or pairs or lasting:
            model = self._robust_fit(periods, y)
            periods = self._as_fitted(periods, model)
        gaps = abs(y - model.predict(self.times[None]))
        noise = _noise(gaps[self.some])
        near = np.zeros(self.data.n_rows, bool)
        near[self.rows] = gaps <= _NEAR * noise
        return Outline(periods, tuple(map(self._place, lasting)), tuple(shifts), near, noise)

    def _place(self, jump: Jump) -> float:
        """Rows that were passed over lie on the side whose level is nearer."""
        between, middle = self.y[jump.before + 1 : jump.after], self.y[[jump.before, jump.after]].mean()
        last = jump.before + int(np.count_nonzero((between - middle) * jump.size < 0))
        return float(self.times[last : last + 2].mean())

    def _effect_of_others(self) -> Floats:
        """A plane through the differences between neighbours, which the trend hardly touches."""
        x = np.delete(self.data.features(self.data.straight, self.rows), self.clock.feature, axis=0)
        dx, dy = np.diff(x[:, :_MOST_ROWS].clip(-10, 10)), np.diff(self.y[:_MOST_ROWS])
        slopes = np.zeros(len(x))
        for _ in range(3):
            gaps = abs(dy - slopes @ dx)
            weighted = dx / (1 + (gaps / (2 * _noise(gaps))) ** 2)
            curvature = weighted @ dx.T
            slopes = np.linalg.solve(
                curvature + 1e-9 * (1 + curvature.trace()) * np.eye(len(x)), weighted @ dy
            )
        return slopes @ x

    def _calendar_of(self, spikes: Floats) -> tuple[Period, ...]:
        """Spikes alone make a cycle only if their times keep to the calendar, as Sundays and Decembers do."""
        found, clock = [], self.clock
        for length in (seconds / self.unit for seconds in CALENDAR.values()):
            punctual, turns = abs(np.exp(2j * np.pi * spikes / length).sum()), clock.span / length
            usual = length > 2 * clock.step and periodogram.FEWEST_CYCLES <= turns < 2 * punctual
            if usual and punctual**2 > _RAYLEIGH * len(spikes):
                found.append(self._period(length))
        return _in_order(found)

    def _find_periods(self) -> tuple[tuple[Period, ...], Decomposition | None]:
        """Take the strongest line, fit its cycle, and look again in what is left."""
        clock, y = self.clock, periodogram.without_spikes(self.y)
        periods = self._calendar_of(self.times[y != self.y]) if self.variable.kind == "date" else ()
        model = self._robust_fit(periods, self.y) if periods else None
        highest = clock.span / clock.step / 2 if clock.regular else len(self.rows) / 2
        for _ in range(_MOST_LINES):
            if model:
                y = periodogram.without_spikes(self.y - self._swing(model, slice(None)))
            bands = periodogram.bands(self.shares, y[self.some], highest, clock.regular)
            known = [clock.span / period.length for period in periods]
            if (line := periodogram.strongest(bands, self.shares, known)) is None:
                break
            more = self._with_line(periods, line, bands)
            if more == periods or len(more) > _MOST_PERIODS:
                break
            model = self._robust_fit(more, self.y)
            periods = self._as_fitted(more, model)
        return periods, model

    def _with_line(
        self, periods: tuple[Period, ...], frequency: float, bands: list[periodogram.Band]
    ) -> tuple[Period, ...]:
        """A line is a new cycle, or shows that a known one repeats exactly only every few turns."""
        span = self.clock.span
        for multiple in range(2, _LONGEST_MULTIPLE + 1):
            for known in periods:
                base = span / known.length / multiple
                harmonic = round(frequency / base)
                if base < periodogram.FEWEST_CYCLES or not harmonic or abs(frequency - harmonic * base) > 0.3:
                    continue
                comb = (base * k for k in range(1, 3 * multiple) if k % multiple and k % harmonic)
                if harmonic == 1 or any(periodogram.stands_out(bands, line) for line in comb):
                    kept = [item for item in periods if item is not known or multiple > _HARMONICS]
                    longer = known.length * multiple
                    return _in_order([*kept, self._rounded(longer) if known.free else self._period(longer)])
        return _in_order([*periods, self._rounded(span / frequency)])

    def _rounded(self, length: float, within: float = _ROUND) -> Period:
        """A period of the calendar, or of a whole number of rows, where the line allows it."""
        clock, rounds = self.clock, []
        if self.variable.kind == "date":
            rounds += [seconds / self.unit for seconds in CALENDAR.values()]
        # A line cannot tell a long period from one that is a row longer.
        if clock.regular and clock.span * clock.step / length**2 > 2 * within:
            rounds.append(max(round(length / clock.step), 2) * clock.step)
        for candidate in rounds:
            if abs(clock.span / candidate - clock.span / length) < within:
                return self._period(candidate)
        return self._period(length, free=True)

    def _period(self, length: float, free: bool = False) -> Period:
        rows = length / self.clock.step
        whole = self.clock.regular and not free and abs(rows - round(rows)) < 0.01
        n_knots = (
            max(round(rows), 2) if whole else max(round(min(2 * rows, len(self.rows) / 4)), _FEWEST_KNOTS)
        )
        words = period_in_words(length * self.unit, self.variable)
        return Period(length, float(self.times[len(self.times) // 2]), min(n_knots, _MOST_KNOTS), free, words)

    def _as_fitted(self, periods: tuple[Period, ...], model: Decomposition) -> tuple[Period, ...]:
        return tuple(
            self._rounded(cycle.period, _ROUND_ONCE_FITTED) if period.free else period
            for period, cycle in zip(periods, model.cycles, strict=True)
        )

    def _swing(self, model: Decomposition | None, places: Ints | slice) -> Floats | float:
        return sum(model.parts(self.times[None, places]).cycles, 0.0) if model else 0.0

    def _robust_fit(self, periods: tuple[Period, ...], y: Floats) -> Decomposition:
        """Reweighted by Cauchy's rule, from a start that keeps all but wild values."""
        times, y = self.times[self.some], y[self.some]
        trend = trend_learner(times, min(usual_intervals(len(y)), len(y) + 4))
        learner = DecompositionLearner(times[None], 0, trend, periods)
        gaps = abs(y - np.median(y))
        noise, model = max(float(np.quantile(gaps, 0.8)), 1e-9), None
        for _ in range(_ROUNDS):
            precision = 1 / (noise**2 + gaps**2 / 4) / (1 + (gaps / (4 * noise)) ** 4)
            fit = learner.fit(y, precision, model or learner.untrained(precision, math.sqrt(len(y))))
            model, gaps = fit.model, abs(y - fit.fitted) / np.maximum(1 - precision * fit.variance, 0.3)
            noise = _noise(gaps)
        assert isinstance(model, Decomposition)
        return model


def _noise(gaps: Floats) -> float:
    """σ from distances, with those of junk left out."""
    first = MEDIAN_TO_SIGMA * float(np.median(gaps))
    return max(MEDIAN_TO_SIGMA * float(np.median(gaps[gaps <= _NEAR * first])), 1e-9)


def _in_order(periods: list[Period]) -> tuple[Period, ...]:
    return tuple(sorted(periods, key=lambda period: period.length))
