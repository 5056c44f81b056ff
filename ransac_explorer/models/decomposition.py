"""A series as a sum: a trend, lasting steps, cycles that may grow with the level, and other inputs."""

from copy import copy
from dataclasses import dataclass, replace

import numpy as np

from ransac_explorer.core.arrays import Floats, require_shape
from ransac_explorer.core.notes import counted
from ransac_explorer.core.records import ArrayRecord
from ransac_explorer.models import spline_kernels as kernels
from ransac_explorer.models.additive import Additive, AdditiveLearner, AdditiveRecord
from ransac_explorer.models.cycle import Cycle, CycleRecord
from ransac_explorer.models.least_squares import weighted_moments
from ransac_explorer.models.protocol import Fit, Learner, Model, ModelRecord, Parts
from ransac_explorer.models.spline import Spline, SplineLearner, SplineRecord

_PRICE_OF_GROWTH = 4.0  # nats, for one more parameter that most series do without
_LEAST_GAIN = 0.02  # a cycle may fade with the level, but never changes sign
_FIRST_SWEEPS = 3  # backfitting sweeps, when there is no earlier fit to start from


@dataclass(frozen=True)
class Period:
    """A cycle to fit: its `length` in the scaled input, whether that is `free` to move, and its `words`.

    Unless it is `smooth`, its shape may have corners.
    """

    length: float
    origin: float
    n_knots: int
    free: bool
    words: str = ""
    smooth: bool = False


@dataclass(frozen=True, eq=False)
class Decomposition(Model):
    """Feature `time` has the trend, which rises by `heights` at `steps`, and the `cycles`.

    Those are multiplied by 1 + `growth` × (trend − `level`). The `others` take the remaining features.
    """

    time: int
    trend: Spline
    steps: Floats
    heights: Floats
    cycles: tuple[Cycle, ...]
    words: tuple[str, ...]
    growth: float = 0.0
    level: float = 0.0
    others: Additive | None = None

    def __post_init__(self) -> None:
        require_shape(self.heights, (len(self.steps),))
        require_shape(np.empty(len(self.words)), (len(self.cycles),))

    @property
    def description(self) -> str:
        parts = []
        if self.cycles:
            parts.append(f"{'a cycle' if len(self.cycles) == 1 else 'cycles'} ({', '.join(self.words)})")
        if len(self.steps):
            parts.append(counted(len(self.steps), "step"))
        if self.others:
            parts.append("other inputs")
        return f"trend with {' and '.join(parts)}" if parts else "trend"

    def stepped(self, times: Floats) -> Floats:
        return np.append(0.0, self.heights.cumsum())[self.steps.searchsorted(times)]

    def gain(self, trend: Floats) -> Floats | float:
        return np.maximum(1 + self.growth * (trend - self.level), _LEAST_GAIN) if self.growth else 1.0

    def parts(self, x: Floats) -> Parts:
        times = x[self.time]
        trend = self.trend.predict(times[None]) + (self.stepped(times) if len(self.steps) else 0.0)
        gain = self.gain(trend)
        cycles = tuple(gain * cycle.at(cycle.positions(times))[0] for cycle in self.cycles)
        others = self.others.predict(np.delete(x, self.time, axis=0)) if self.others else 0.0
        return Parts(trend, cycles, others)

    def predict(self, x: Floats) -> Floats:
        parts = self.parts(x)
        return sum(parts.cycles, parts.trend + parts.others)

    def variance(self, x: Floats) -> Floats:
        times = x[self.time]
        trend, total = self.trend.evaluate(times[None])
        squared_gain = self.gain(trend + self.stepped(times)) ** 2
        for cycle in self.cycles:
            total += squared_gain * cycle.at(cycle.positions(times))[1]
        return total + (self.others.variance(np.delete(x, self.time, axis=0)) if self.others else 0.0)

    @property
    def periods(self) -> tuple[tuple[int, float], ...]:
        return tuple((self.time, cycle.period) for cycle in self.cycles)

    @property
    def jumps(self) -> tuple[tuple[int, float, float], ...]:
        return tuple(
            (self.time, *pair) for pair in zip(self.steps.tolist(), self.heights.tolist(), strict=True)
        )

    def record(self) -> "DecompositionRecord":
        return DecompositionRecord(
            time=self.time,
            trend=self.trend.record(),
            steps=ArrayRecord.of(self.steps),
            heights=ArrayRecord.of(self.heights),
            cycles=tuple(cycle.record() for cycle in self.cycles),
            words=self.words,
            growth=self.growth,
            level=self.level,
            others=self.others.record() if self.others else None,
        )


class DecompositionRecord(ModelRecord, frozen=True, tag="series"):
    time: int
    trend: SplineRecord
    steps: ArrayRecord
    heights: ArrayRecord
    cycles: tuple[CycleRecord, ...]
    words: tuple[str, ...]
    growth: float
    level: float
    others: AdditiveRecord | None

    def model(self, n_features: int) -> Decomposition:
        if not 0 <= self.time < n_features or (self.others is None) != (n_features == 1):
            raise ValueError("its parts do not match its inputs")
        return Decomposition(
            self.time,
            self.trend.model(1),
            self.steps.floats(),
            self.heights.floats(),
            tuple(cycle.cycle() for cycle in self.cycles),
            self.words,
            self.growth,
            self.level,
            self.others.model(n_features - 1) if self.others else None,
        )


class DecompositionLearner(Learner):
    """Backfitting: each part in turn is fitted to the others' residuals, and adds its own complexity.

    `price` is the cost in nats of having chosen the periods and the steps' places from the data.
    """

    def __init__(
        self,
        x: Floats,
        time: int,
        trend: SplineLearner,
        periods: tuple[Period, ...],
        steps: tuple[float, ...] = (),
        others: AdditiveLearner | None = None,
        price: float = 0.0,
    ) -> None:
        self.x, self.time, self.times = x, time, x[time]
        self.trend, self.periods, self.others, self.price = trend, periods, others, price
        self.steps = np.array(steps, float)
        self._stairs = 1.0 * (self.times > self.steps[:, None])

    def untrained(self, precision: Floats, dof: float) -> Decomposition:
        """The trend starts too stiff to follow the slowest cycle."""
        turns = np.ptp(self.times) / max((period.length for period in self.periods), default=1e-300)
        return Decomposition(
            self.time,
            self.trend.untrained(precision, min(dof, max(float(turns) / 2, 2.0))),
            self.steps,
            np.zeros(len(self.steps)),
            tuple(Cycle.flat(period.length, period.origin, period.n_knots) for period in self.periods),
            tuple(period.words for period in self.periods),
        )

    def fit(self, y: Floats, precision: Floats, previous: Model | None) -> Fit:
        model = self._carried(previous, precision)
        if not all(len(cycle.stiffness) for cycle in model.cycles) or (self.others and not model.others):
            model = self._started(model, y, precision)
        return self._sweep(model, y, precision)

    def _carried(self, previous: Model | None, precision: Floats) -> Decomposition:
        """`previous`, with this learner's periods and steps."""
        if not isinstance(previous, Decomposition):
            return self.untrained(precision, self.trend.knots.n_intervals / 4)
        cycles = []
        for period in self.periods:
            same = (cycle for cycle in previous.cycles if abs(cycle.period / period.length - 1) < 0.05)
            cycle = next(same, None) or Cycle.flat(period.length, period.origin, period.n_knots)
            cycle = cycle.with_knots(period.n_knots)
            cycles.append(
                cycle if period.free else replace(cycle, period=period.length, origin=period.origin)
            )
        heights = previous.heights if len(previous.steps) == len(self.steps) else np.zeros(len(self.steps))
        words = tuple(period.words for period in self.periods)
        return replace(previous, cycles=tuple(cycles), words=words, steps=self.steps, heights=heights)

    def _started(self, model: Decomposition, y: Floats, precision: Floats) -> Decomposition:
        """The first sweeps keep the trend's stiffness fixed, or the trend would absorb the other parts."""
        unlearning = copy(self)
        unlearning.trend = copy(self.trend)
        unlearning.trend.passes = 1
        stiffness = self.trend.carried(model.trend, precision)
        for _ in range(_FIRST_SWEEPS - 1):
            fitted = unlearning._sweep(model, y, precision).model
            assert isinstance(fitted, Decomposition)
            model = replace(fitted, trend=replace(fitted.trend, stiffness=stiffness))
        return model

    def _sweep(self, model: Decomposition, y: Floats, precision: Floats) -> Fit:
        positions = [cycle.positions(self.times) for cycle in model.cycles]
        shapes = [cycle.at(places)[0] for cycle, places in zip(model.cycles, positions, strict=True)]
        swing = sum(shapes, np.zeros(len(y)))
        spread = weighted_moments(y, precision)[1]
        others = model.others.predict(np.delete(self.x, self.time, axis=0)) if model.others else 0.0

        # Where the cycles grow with the trend, a row tells more of the trend at their crest.
        lever = np.maximum(1 + model.growth * swing, 0.1) if model.growth else 1.0
        rest = (y - others - swing * (1 - model.growth * model.level)) / lever
        fit, heights = self._trend(model, rest, precision * lever**2, spread)
        assert isinstance(fit.model, Spline)
        trend, variance, dof, complexity = fit.fitted, fit.variance * lever**2, fit.dof, fit.complexity
        level = float(trend @ precision / precision.sum())
        growth = _growth(swing, trend - level, y - others - trend, precision)
        model = replace(model, trend=fit.model, heights=heights, growth=growth, level=level)
        gain, cycles = model.gain(trend), []
        residuals, weights = (y - others - trend) / gain - swing, precision * gain**2

        for period, cycle, places, shape in zip(self.periods, model.cycles, positions, shapes, strict=True):
            if len(cycle.stiffness):
                cycle = cycle.retimed(self.times, places, residuals, weights, period.free)
                places = cycle.positions(self.times) if period.free else places
            refitted = cycle.refitted(places, residuals + shape, weights, spread, period.smooth)
            cycle = replace(refitted, slip=cycle.slip)
            values, own = cycle.at(places)
            residuals += shape - values
            variance = _joined(variance, own * gain**2, precision)
            dof, complexity = dof + cycle.dof + period.free, complexity + cycle.complexity
            cycles.append(cycle)
        residuals = residuals * gain
        model = replace(model, cycles=tuple(cycles))

        if self.others:
            fit = self.others.fit(residuals + others, precision, model.others)
            assert isinstance(fit.model, Additive)
            residuals += others - fit.fitted
            variance = _joined(variance, fit.variance, precision)
            model = replace(model, others=fit.model)
            dof, complexity = dof + fit.dof - 1, complexity + fit.complexity
        complexity += self.price + _PRICE_OF_GROWTH * bool(growth)
        return Fit(model, y - residuals, variance, dof + bool(growth), complexity)

    def _trend(self, model: Decomposition, y: Floats, precision: Floats, spread: float) -> tuple[Fit, Floats]:
        """The spline and the steps are solved together: fitted in turn, each would absorb the other."""
        if not len(self.steps):
            return self.trend.fit(y, precision, model.trend), model.heights
        trend, stiffness = self.trend, self.trend.carried(model.trend, precision)

        def unexplained(values: Floats) -> Floats:
            found = kernels.smooth(trend.positions, values, precision, trend.order, stiffness, 1e3, 1.0, 1)
            return values - kernels.evaluate(trend.positions, found[0], found[1])[0]

        sharp = np.array([unexplained(stair) for stair in self._stairs])
        information = (sharp * precision) @ self._stairs.T
        values, vectors = np.linalg.eigh((information + information.T) / 2)
        values = np.maximum(values, 0) + 1 / (2 * spread) ** 2
        root = vectors.T / np.sqrt(values)[:, None]
        heights = root.T @ (root @ ((sharp * precision) @ (y - y @ precision / precision.sum())))
        stairs = heights @ self._stairs
        fit = trend.fit(y - stairs, precision, model.trend)
        variance = fit.variance + np.square(root @ sharp).sum(axis=0)
        complexity = fit.complexity + float(np.log(values * (2 * spread) ** 2).sum() + len(heights)) / 2
        return Fit(fit.model, fit.fitted + stairs, variance, fit.dof + len(heights), complexity), heights


def _joined(variance: Floats, added: Floats, precision: Floats) -> Floats:
    """Add a part's variance. It can only fit what earlier parts leave of a row, so leverages stay below 1."""
    return variance + added * np.maximum(1 - precision * variance, 0) / np.maximum(precision * added, 1)


def _growth(swing: Floats, rise: Floats, y: Floats, precision: Floats) -> float:
    """By what share the cycles grow for each unit of the trend; 0 unless that gains more than its price."""
    weighted = precision * swing
    plain, mixed, grown = weighted @ swing, weighted @ (swing * rise), weighted @ (swing * rise * rise)
    if plain <= 0 or (information := grown - mixed * mixed / plain) <= 0:
        return 0.0
    slope = (weighted @ (y * rise) - mixed / plain * (weighted @ y)) / information
    size = (weighted @ y - slope * mixed) / plain
    return float(slope / size) if size > 0 and slope * slope * information > 2 * _PRICE_OF_GROWTH else 0.0
