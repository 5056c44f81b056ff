"""The family of a trend with cycles and steps, for data that have a time among their inputs."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints
from ransac_explorer.core.run import Run
from ransac_explorer.core.settings import Settings
from ransac_explorer.models.additive import AdditiveLearner
from ransac_explorer.models.decomposition import (
    Decomposition,
    DecompositionLearner,
    DecompositionRecord,
    Period,
)
from ransac_explorer.models.outline import outline_of
from ransac_explorer.models.polynomial import LINEAR
from ransac_explorer.models.protocol import Family, Fit, Learner, Trial, spare_rows
from ransac_explorer.models.spline import (
    EVEN,
    MAX_INTERVALS,
    SMOOTH,
    finest_doublings,
    near_features,
    trend_learner,
    usual_intervals,
)
from ransac_explorer.prepare.data import Data
from ransac_explorer.prepare.inputs import Encoding

_PRICE_OF_DIGITS = 3.0  # nats: a free period is known to about a twentieth of its spectral line's width
_BENDS = 6.0  # the trend's degrees of freedom, from which an even stiffness is tried too


@dataclass(frozen=True)
class SeriesFamily(Family):
    """The `periods` were `given` or found. The trend's knots are doubled `doublings` times."""

    periods: tuple[Period, ...] = ()
    steps: tuple[float, ...] = ()
    given: bool = False
    doublings: int = 0
    reach: float = SMOOTH
    name = "series"
    records = (DecompositionRecord,)
    automatic = True
    from_trials = False
    smooth = False
    price = 2.5  # the same as a spline's, since without cycles and steps it is one
    growth = 1.0

    def encoding(self, data: Data) -> Encoding:
        return data.straight

    def sized(self, data: Data, settings: Settings) -> "SeriesFamily":
        if data.any_clock is None:
            raise ValueError("A series needs an input for its time, with four values or more.")
        outline = outline_of(data, settings)
        return SeriesFamily(outline.periods, outline.steps, bool(settings.periods)) if outline else self

    def candidates(self, data: Data, settings: Settings, n_inliers: float) -> list[Family]:
        if settings.asked_model == self.name:
            return [self.sized(data, settings)]
        outline = outline_of(data, settings) if spare_rows(data, settings) >= 2 else None
        return [self.sized(data, settings)] if outline and (outline.periods or outline.steps) else []

    def learner(self, data: Data, rows: Ints | slice, run: Run, plain: bool = False) -> Learner:
        clock, x = data.any_clock, data.features(data.straight, rows)
        assert clock is not None
        near, time, n_rows = near_features(data, x, rows), clock.feature, x.shape[1]
        n_intervals = min(data.n_levels[time] + 4, usual_intervals(n_rows)) << self.doublings
        trend = trend_learner(near[time], min(n_intervals, MAX_INTERVALS), self.reach)
        trend.positions = trend.knots.locate(x[time])
        # Each period was picked from as many lines as there are rows, and each step from as many places.
        n_picked = len(self.steps) + (0 if self.given else len(self.periods))
        price = math.log(n_rows) * n_picked
        price += _PRICE_OF_DIGITS * sum(period.free for period in self.periods)
        others = _others(data, x, near, time) if len(x) > 1 else None
        return DecompositionLearner(x, time, trend, self.periods, self.steps, others, price)

    def trial(self, data: Data, settings: Settings) -> Trial:
        return LINEAR.trial(data, settings)

    def starting_trials(self, data: Data, settings: Settings, contaminated: bool) -> list[Trial]:
        return LINEAR.starting_trials(data, settings, contaminated)

    def successors(self, fit: Fit, data: Data, settings: Settings, n_inliers: float) -> list[Family]:
        model, found = fit.model, []
        assert isinstance(model, Decomposition)
        for place, (period, cycle) in enumerate(zip(self.periods, model.cycles, strict=True)):
            before, after = self.periods[:place], self.periods[place + 1 :]
            if not self.given and cycle.disputed:
                found.append(replace(self, periods=(*before, replace(period, free=True), *after)))
            # A week can hold its days' cycle too, but they are better told apart.
            nested = any(abs((other.length / period.length + 0.5) % 1 - 0.5) < 1e-6 for other in after)
            if not (self.given or nested) and (before or after or self.steps):
                found.append(replace(self, periods=before + after))
        if self.steps and self.periods:
            found.append(replace(self, steps=()))
        if model.trend.dof > _BENDS and self.reach == SMOOTH:
            found.append(replace(self, reach=EVEN))
        if model.trend.needs_knots(data.n_levels[model.time]):
            found.append(replace(self, doublings=self.doublings + 2))
        return list(found)

    def detailed(self, data: Data, n_rows: int) -> Family | None:
        return replace(self, doublings=finest_doublings(n_rows))

    def most_rows(self, data: Data, dof: float) -> int:
        return 50_000 if data.one_dimensional else super().most_rows(data, dof)


def _others(data: Data, x: Floats, near: Floats, time: int) -> AdditiveLearner:
    """The learner of every feature but the time."""
    x, near = np.delete(x, time, axis=0), np.delete(near, time, axis=0)
    return AdditiveLearner(x, near, np.delete(data.n_levels, time))


SERIES = SeriesFamily()
