"""Which cycles a series seems to have: fit its strongest spectral line, and search again in the residuals."""

import math
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from ransac_explorer.core.arrays import Floats, Mask
from ransac_explorer.core.periods import CALENDAR, period_in_words
from ransac_explorer.models.cycle import Cycle
from ransac_explorer.models.decomposition import Decomposition, DecompositionLearner, Period
from ransac_explorer.models.protocol import Fit
from ransac_explorer.models.spline import trend_learner, usual_intervals
from ransac_explorer.prepare import periodogram
from ransac_explorer.prepare.clock import Clock
from ransac_explorer.prepare.data import Data, random_rows
from ransac_explorer.theory import MEDIAN_TO_SIGMA

NEAR = 3.0  # σ, within which a row is near a fit
_MOST_ROWS = 12_000  # enough to find a cycle by, however long the series
_MOST_PERIODS, _MOST_LINES = 4, 6
_FEWEST_KNOTS, _MOST_KNOTS = 32, 1024
_ROWS_A_KNOT, _CORNER_KNOTS = 6, 400
_SMOOTH_KNOTS = 12, 48  # fewer leave nothing to smooth, and more nothing to gain
_ROUND = 0.15  # a line is given a round period if they differ by fewer cycles than this over the series
_ROUND_ONCE_FITTED = 0.01  # the same, for a period that a fit has refined
_LONGEST_MULTIPLE = 12  # the longest multiple of a known period that is tried
_HARMONICS = 4  # a multiple up to this one replaces the period
_SAME_PERIOD = 0.03  # relative difference
_RAYLEIGH = 4.5  # the 1% critical value of Rayleigh's test for phases that cluster
_ROUNDS = 6  # of reweighting


@dataclass(frozen=True, eq=False)
class RobustFit:
    """A trend with `periods`, and the `precision` that each sampled row was given."""

    periods: tuple[Period, ...]
    fit: Fit
    precision: Floats

    @property
    def model(self) -> Decomposition:
        return cast(Decomposition, self.fit.model)


class PeriodSearch:
    """For targets at some `times` of a clock. Of a long series it samples `some` rows."""

    def __init__(self, data: Data, clock: Clock, times: Floats) -> None:
        self.clock, self.times = clock, times
        self.some = random_rows(np.arange(len(times)), _MOST_ROWS)
        self.unit = float(data.straight.scales[clock.feature])
        self.variable = data.problem.variables[data.straight.sources[clock.feature]]
        self.calendar = [seconds / self.unit for seconds in CALENDAR.values() if self.variable.kind == "date"]

    def swing(self, found: RobustFit | None) -> Floats | float:
        return sum(found.model.parts(self.times[None]).cycles, 0.0) if found else 0.0

    def given(self, lengths: tuple[float, ...], y: Floats) -> RobustFit:
        return self.robust_fit(tuple(self._period(length / self.unit) for length in lengths), y)

    def find(self, targets: Floats) -> RobustFit | None:
        clock, y = self.clock, periodogram.without_spikes(targets)
        periods = self._calendar_of(self.times[y != targets]) if self.calendar else ()
        found = self.robust_fit(periods, targets) if periods else None
        highest = clock.span / clock.step / 2 if clock.regular else len(self.times) / 2
        shares, left = (self.times[self.some] - clock.times[0]) / clock.span, targets
        for _ in range(_MOST_LINES):
            if found:
                periods, left = found.periods, targets - self.swing(found)
                y = periodogram.without_spikes(left)
            bands = periodogram.bands(shares, y[self.some], highest, clock.regular)
            line = periodogram.strongest(bands, shares, [clock.span / period.length for period in periods])
            if line is None or len(periods) == _MOST_PERIODS:
                break
            more = self.robust_fit(_in_order([*periods, self._period_of(line, periods, bands)]), targets)
            if (freed := tuple(map(self._freed, more.periods, more.model.cycles))) != more.periods:
                more = self.robust_fit(freed, targets)
            # A cycle must show in other rows than the spikes, which a sharp shape could otherwise hold.
            fewer = self._refitted(more, periods, targets)
            if self._gain(more, fewer, targets, (y == left)[self.some]) < math.log(len(self.some)):
                break
            found = more
        return found

    def without_harmonics(self, found: RobustFit, y: Floats) -> RobustFit:
        """Half a day is part of the day's shape. A day is told apart from its week."""

        def is_harmonic(short: Period, long: Period) -> bool:
            ratio = long.length / short.length
            return 2 <= round(ratio) <= _HARMONICS and abs(ratio / round(ratio) - 1) < _SAME_PERIOD

        periods = found.periods
        whole = tuple(short for short in periods if not any(is_harmonic(short, long) for long in periods))
        return found if whole == periods else self.robust_fit(whole, y)

    def robust_fit(self, periods: tuple[Period, ...], targets: Floats) -> RobustFit:
        """A fit reweighted with Cauchy weights, from a start that keeps all but extreme values.

        Every cycle starts sharp, since a smooth one would take corners for junk. Then each is tried smooth.
        """
        periods = tuple(self._period(period.length, period.free) for period in periods)
        learner, y = self._learner(periods), targets[self.some]
        gaps = abs(y - np.median(y))
        noise, model = max(float(np.quantile(gaps, 0.8)), 1e-9), None
        for _ in range(_ROUNDS):
            precision = 1 / (noise**2 + gaps**2 / 4) / (1 + (gaps / (4 * noise)) ** 4)
            fit = learner.fit(y, precision, model or learner.untrained(precision, math.sqrt(len(y))))
            model, gaps = fit.model, abs(y - fit.fitted) / np.maximum(1 - precision * fit.variance, 0.3)
            noise = robust_noise(gaps)
        found = RobustFit(periods, fit, precision)
        found = replace(found, periods=tuple(map(self._as_fitted, periods, found.model.cycles)))
        for place, period in enumerate(found.periods):
            if period.n_knots >= _SMOOTH_KNOTS[0]:
                smooth = replace(period, n_knots=min(period.n_knots, _SMOOTH_KNOTS[1]), smooth=True)
                tried = (*found.periods[:place], smooth, *found.periods[place + 1 :])
                rival = self._refitted(found, tried, targets)
                found = rival if self._gain(rival, found, targets) > 0 else found
        return found

    def _learner(self, periods: tuple[Period, ...]) -> DecompositionLearner:
        times = self.times[self.some]
        trend = trend_learner(times, min(usual_intervals(len(times)), len(times) + 4))
        return DecompositionLearner(times[None], 0, trend, periods)

    def _refitted(self, found: RobustFit, periods: tuple[Period, ...], y: Floats) -> RobustFit:
        fit = self._learner(periods).fit(y[self.some], found.precision, found.model)
        return RobustFit(periods, fit, found.precision)

    def _gain(self, one: RobustFit, other: RobustFit, y: Floats, counted: Mask | bool = True) -> float:
        """How many nats better `one` is than `other`, which has the same precisions."""
        y = y[self.some]
        squares = (y - other.fit.fitted) ** 2 - (y - one.fit.fitted) ** 2
        return float((one.precision * counted) @ squares) / 2 + other.fit.complexity - one.fit.complexity

    def _calendar_of(self, spikes: Floats) -> tuple[Period, ...]:
        """Spikes alone make a cycle only if their times keep to the calendar, as Sundays and Decembers do."""
        found, clock = [], self.clock
        for length in self.calendar:
            punctual, turns = abs(np.exp(2j * np.pi * spikes / length).sum()), clock.span / length
            usual = length > 2 * clock.step and periodogram.FEWEST_CYCLES <= turns < 2 * punctual
            if usual and punctual**2 > _RAYLEIGH * len(spikes):
                found.append(self._period(length))
        return _in_order(found)

    def _period_of(
        self, frequency: float, known: tuple[Period, ...], bands: list[periodogram.Band]
    ) -> Period:
        """The period for a spectral line: a new one, or a multiple of a known one if that explains it."""
        span = self.clock.span
        for multiple in range(2, _LONGEST_MULTIPLE + 1):
            for period in known:
                longer = period.length * multiple
                harmonic = round(frequency / (base := span / longer))
                if base < periodogram.FEWEST_CYCLES or not harmonic or abs(frequency - harmonic * base) > 0.3:
                    continue
                comb = (base * k for k in range(1, 3 * multiple) if k % multiple and k % harmonic)
                if harmonic == 1 or any(periodogram.stands_out(bands, line) for line in comb):
                    return self._rounded(longer) if period.free else self._period(longer)
        period = self._rounded(span / frequency)
        # A harmonic that falls between the rows would hold its fundamental too, as an alias.
        for harmonic in range(2, _HARMONICS + 1) if period.free else ():
            whole = self._rounded(period.length * harmonic)
            if not whole.free and periodogram.stands_out(bands, frequency / harmonic, named=False):
                return whole
        return period

    def _freed(self, period: Period, cycle: Cycle) -> Period:
        """Let a disputed period move: one that is slightly wrong would leave false lines beside its own."""
        return replace(period, free=True) if cycle.disputed and period.length not in self.calendar else period

    def _as_fitted(self, period: Period, cycle: Cycle) -> Period:
        return self._rounded(cycle.period, _ROUND_ONCE_FITTED) if period.free else period

    def _rounded(self, length: float, within: float = _ROUND) -> Period:
        """A period of the calendar, or of a whole number of rows, where the line allows it."""
        clock, rounds = self.clock, list(self.calendar)
        # A line cannot tell a long period from one that is a row longer.
        if clock.regular and clock.span * clock.step / length**2 > 2 * within:
            rounds.append(max(round(length / clock.step), 2) * clock.step)
        for candidate in rounds:
            if abs(clock.span / candidate - clock.span / length) < within:
                return self._period(candidate)
        return self._period(length, free=True)

    def _period(self, length: float, free: bool = False) -> Period:
        rows, n_rows = length / self.clock.step, len(self.times)
        whole = self.clock.regular and not free and abs(rows - round(rows)) < 0.01
        # Rows that fall between the knots show a corner as finely as there are rows to show it.
        finest = max(min(2 * rows, n_rows / 4), min(n_rows / _ROWS_A_KNOT, _CORNER_KNOTS))
        n_knots = max(round(rows), 2) if whole else max(round(finest), _FEWEST_KNOTS)
        words = period_in_words(length * self.unit, self.variable)
        return Period(length, float(self.times[n_rows // 2]), min(n_knots, _MOST_KNOTS), free, words)


def robust_noise(gaps: Floats) -> float:
    """σ from absolute residuals: their median, taken again without those beyond 3σ."""
    ordered = np.sort(gaps)
    near = ordered.searchsorted(NEAR * MEDIAN_TO_SIGMA * ordered[len(ordered) // 2], "right")
    return max(MEDIAN_TO_SIGMA * float(ordered[near // 2]), 1e-9)


def _in_order(periods: list[Period]) -> tuple[Period, ...]:
    return tuple(sorted(periods, key=lambda period: period.length))
