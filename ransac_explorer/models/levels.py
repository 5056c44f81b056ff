"""A curve of its own for each level of a category, as for several sensors stacked in one table."""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from functools import partial
from operator import itemgetter
from typing import Any

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints, Mask
from ransac_explorer.core.problem import Problem, Variable
from ransac_explorer.core.run import Run
from ransac_explorer.core.settings import Settings
from ransac_explorer.core.sheet import Coefficient
from ransac_explorer.models.decomposition import DecompositionLearner, DecompositionRecord, Period
from ransac_explorer.models.least_squares import weighted_moments
from ransac_explorer.models.outline import outline_of
from ransac_explorer.models.polynomial import LINEAR, PolynomialLearner, PolynomialRecord
from ransac_explorer.models.protocol import Family, Fit, Learner, Model, ModelRecord, Trial, spare_rows
from ransac_explorer.models.spline import MAX_INTERVALS, Spline, SplineRecord, trend_learner, usual_intervals
from ransac_explorer.prepare.clock import FEWEST_TIMES
from ransac_explorer.prepare.data import Data
from ransac_explorer.prepare.inputs import Encoding
from ransac_explorer.prepare.levels import NO_FACTOR, Factor, FactorRecord
from ransac_explorer.prepare.targets import TargetScale

LINE, SPLINE, SERIES = "line", "spline", "series"
_MOST_LEVELS, _MOST_SERIES = 100, 16  # each level is a fit of its own, at every step
_ROWS_A_TERM, _ROWS_FOR_SPLINE = 3, 8  # in a typical level
_MOST_FACTORS, _FEWEST_DOF = 3, 3.0


@dataclass(frozen=True, eq=False)
class LevelCurves(Model):
    """Each of the `curves`, all of one `kind`, takes the features of the inputs other than the `factor`."""

    factor: Factor
    kind: str
    curves: tuple[Model, ...]

    @property
    def extrapolates(self) -> bool:  # type: ignore[override]
        return self.kind == LINE

    @property
    def has_parameters(self) -> bool:  # type: ignore[override]
        return self.kind == LINE

    @property
    def description(self) -> str:
        return f"a {self.kind} for each {self.factor.name}"

    def predict(self, x: Floats) -> Floats:
        return self._each(x, "predict")

    def variance(self, x: Floats) -> Floats:
        return self._each(x, "variance")

    def _each(self, x: Floats, method: str) -> Floats:
        out, others = np.empty(x.shape[1]), self.factor.others(x)
        for curve, rows in zip(self.curves, self.factor.rows(x), strict=True):
            out[rows] = getattr(curve, method)(others.take(rows, axis=1))
        return out

    def parameters(
        self, encoding: Encoding, target: TargetScale, variables: tuple[Variable, ...], reach: float
    ) -> tuple[Coefficient, ...]:
        own = Encoding(*(np.delete(values, self.factor.features) for values in astuple(encoding)))
        return tuple(
            replace(item, name=f"{label}: {item.name}")
            for label, curve in sorted(zip(self.factor.labels, self.curves, strict=True), key=itemgetter(0))
            for item in curve.parameters(own, target, variables, reach)
            if item.name != self.factor.name
        )

    def written(self, coefficients: tuple[Coefficient, ...], target: Variable) -> str:
        size, lines = len(coefficients) // len(self.curves), []
        for place, label in enumerate(sorted(self.factor.labels)):
            terms = coefficients[place * size : (place + 1) * size]
            plain = tuple(replace(item, name=item.name.removeprefix(f"{label}: ")) for item in terms)
            lines.append(f"{label}: {super().written(plain, target)}")
        return "; ".join(lines)

    def record(self) -> ModelRecord:
        curves: Any = tuple(curve.record() for curve in self.curves)
        return LevelCurvesRecord(self.factor.record(), self.kind, curves)


class LevelCurvesRecord(ModelRecord, frozen=True, tag="levels"):
    factor: FactorRecord
    kind: str
    curves: tuple[PolynomialRecord | SplineRecord | DecompositionRecord, ...]

    def model(self, n_features: int) -> LevelCurves:
        factor = self.factor.factor(n_features)
        if len(self.curves) != factor.n_levels:
            raise ValueError("its curves do not match its levels")
        n_others = n_features - len(factor.features)
        return LevelCurves(factor, self.kind, tuple(curve.model(n_others) for curve in self.curves))


class LevelLearner(Learner):
    """`parts` has the rows and the learner of each level that has any. The others borrow a curve."""

    def __init__(self, factor: Factor, kind: str, parts: dict[int, tuple[Ints, Learner]]) -> None:
        self.factor, self.kind, self.parts = factor, kind, parts

    def untrained(self, precision: Floats, dof: float) -> Model | None:
        share, curves = max(dof / len(self.parts) ** 0.5, _FEWEST_DOF), {}
        for level, (rows, learner) in self.parts.items():
            if not (curve := learner.untrained(precision[rows] + 1e-9 * precision.max(), share)):
                return None
            curves[level] = curve
        return self._model(curves)

    def fit(self, y: Floats, precision: Floats, previous: Model | None) -> Fit:
        earlier: Sequence[Model | None] = [None] * self.factor.n_levels
        if isinstance(previous, LevelCurves) and (previous.factor, previous.kind) == (self.factor, self.kind):
            earlier = previous.curves
        fitted, variance, spread = np.empty(len(y)), np.empty(len(y)), weighted_moments(y, precision)[1]
        curves, dof, complexity = {}, 0.0, 0.0
        for level, (rows, learner) in self.parts.items():
            targets, weights = y[rows], precision[rows]
            if np.count_nonzero(weights) < 2:
                # A level that has lost its rows keeps a weakly weighted fit to them, so they can return.
                gaps = abs(targets - np.median(targets))
                weights = weights + 1 / (len(rows) * ((np.median(gaps) + 1e-3 * spread) ** 2 + gaps**2))
            fit = learner.fit(targets, weights, earlier[level])
            curves[level], fitted[rows], variance[rows] = fit.model, fit.fitted, fit.variance
            # Its prior is centred on its own targets, which could have lain anywhere among the others.
            placing = math.log1p((spread / weighted_moments(targets, weights)[1]) ** 2) / 2
            dof, complexity = dof + fit.dof, complexity + fit.complexity + placing
        return Fit(self._model(curves), fitted, variance, dof, complexity)

    def _model(self, curves: dict[int, Model]) -> LevelCurves:
        first, levels = next(iter(curves.values())), range(self.factor.n_levels)
        return LevelCurves(self.factor, self.kind, tuple(curves.get(level, first) for level in levels))


@dataclass(frozen=True)
class LevelFamily(Family):
    """A `kind` of curve for each level of the `factor`. A spline's knots are doubled `doublings` times."""

    factor: Factor = NO_FACTOR
    kind: str = LINE
    doublings: int = 0
    cycles: "_Cycles | None" = None
    name = "levels"
    records = (LevelCurvesRecord,)
    guides = ("linear",)
    automatic = True
    smooth = False
    price = 2.0  # so that one curve with an offset for each level wins a tie
    growth = 1.0

    def encoding(self, data: Data) -> Encoding:
        return data.warped if self.kind == SPLINE else data.straight

    def sized(self, data: Data, settings: Settings) -> Family:
        if not (sizes := self._sizes(data, settings)):
            raise ValueError(
                "A curve for each level needs an input with categories, another input, and a few rows in "
                f"each of at most {_MOST_LEVELS} levels."
            )
        return sizes[-1]

    def candidates(self, data: Data, settings: Settings, n_inliers: float) -> list[Family]:
        if settings.asked_model == self.name:
            return self._sizes(data, settings) or [self.sized(data, settings)]
        return self._sizes(data, settings) if data.factors and spare_rows(data, settings) >= 2 else []

    def _sizes(self, data: Data, settings: Settings) -> list[Family]:
        sizes: list[Family] = []
        for factor in sorted(data.factors, key=lambda factor: factor.n_levels)[:_MOST_FACTORS]:
            curved, n_rows = np.delete(data.curved, factor.features), data.n_usable / factor.n_levels
            if factor.n_levels > _MOST_LEVELS or not len(curved) or n_rows < _ROWS_A_TERM * (len(curved) + 1):
                continue
            sizes.append(LevelFamily(factor))
            if curved.tolist() == [True] and n_rows >= _ROWS_FOR_SPLINE:
                sizes.append(LevelFamily(factor, SPLINE))
                cycles = data.remember((factor, settings.periods), partial(_cycles, data, factor, settings))
                if cycles:
                    sizes.append(LevelFamily(factor, SERIES, cycles=cycles))
        return sizes

    def learner(self, data: Data, rows: Ints | slice, run: Run, plain: bool = False) -> Learner:
        x = data.features(self.encoding(data), rows)
        others, near = self.factor.others(x), ((data.far_input < 0) & data.usable)[rows]
        parts = {
            level: (own, self._level_learner(data, level, others.take(own, axis=1), near[own]))
            for level, own in enumerate(self.factor.rows(x))
            if len(own)
        }
        return LevelLearner(self.factor, self.kind, parts)

    def _level_learner(self, data: Data, level: int, x: Floats, near: Mask) -> Learner:
        if self.kind == LINE or x.shape[1] < 2:
            return PolynomialLearner(x, tuple(np.delete(data.curved, self.factor.features).tolist()), 1)
        values = x[0, near] if near.any() else x[0]
        n_intervals = min(len(np.unique(values)) + 4, usual_intervals(len(values))) << self.doublings
        trend = trend_learner(values, min(n_intervals, MAX_INTERVALS))
        trend.positions = trend.knots.locate(x[0])
        if not self.cycles or not (periods := self.cycles.periods[level]):
            return trend
        return DecompositionLearner(x, 0, trend, periods, price=len(periods) * math.log(len(values)))

    def successors(self, fit: Fit, data: Data, settings: Settings, n_inliers: float) -> list[Family]:
        assert isinstance(fit.model, LevelCurves)
        most = data.n_usable // self.factor.n_levels
        tight = any(isinstance(curve, Spline) and curve.needs_knots(most) for curve in fit.model.curves)
        return [replace(self, doublings=self.doublings + 2)] if tight else []

    def trimmed_fit(self, data: Data) -> tuple[Mask, float] | None:
        found = data.near_in_level(self.factor)
        return found and (self.cycles.near if self.cycles else found[0], float(np.median(found[1])))

    def trial(self, data: Data, settings: Settings) -> Trial:
        return LINEAR.trial(data, settings)

    def most_rows(self, data: Data, dof: float) -> int:
        return 50_000


@dataclass(frozen=True, eq=False)
class _Cycles:
    """Each level's `periods`, in the whole table's scaled time, and the rows `near` its own outline."""

    periods: tuple[tuple[Period, ...], ...]
    near: Mask


def _cycles(data: Data, factor: Factor, settings: Settings) -> _Cycles | None:
    """Each level is taken as a series of its own. None if none has a cycle."""
    if factor.n_levels > _MOST_SERIES or not (neighbourly := data.near_in_level(factor)):
        return None
    problem, whole = data.problem, data.straight
    near, found = neighbourly[0].copy(), []
    feature = int(np.delete(np.arange(data.n_features), factor.features)[0])
    source, centre, scale = int(whole.sources[feature]), whole.centres[feature], whole.scales[feature]
    for rows in factor.rows(data.features(whole)):
        rows, periods = rows[data.usable[rows]], []
        if len(rows) >= FEWEST_TIMES:
            times, variable = problem.inputs[rows, source], problem.variables[source]
            own = Data(Problem.from_arrays(times, problem.target[rows], (variable,)))
            if (outline := outline_of(own, settings)) and outline.periods:
                near[rows] = outline.near
                unit, shift = own.straight.scales[0], own.straight.centres[0] - centre
                periods = [
                    replace(
                        item, length=item.length * unit / scale, origin=(item.origin * unit + shift) / scale
                    )
                    for item in outline.periods
                ]
        found.append(tuple(periods))
    return _Cycles(tuple(found), near) if any(found) else None


LEVELS = LevelFamily()
