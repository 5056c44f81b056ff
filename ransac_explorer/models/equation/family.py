"""Equations in the contest: their trials, their learner, and those that compete unasked."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints, Mask
from ransac_explorer.core.equation import Equation
from ransac_explorer.core.run import Run
from ransac_explorer.core.settings import Settings
from ransac_explorer.models.equation.model import EquationRecord, FittedEquation, Units
from ransac_explorer.models.equation.program import WeightedRows, input_columns, program_of
from ransac_explorer.models.equation.starts import kept_count, search
from ransac_explorer.models.least_squares import UNDEFINED, assess
from ransac_explorer.models.protocol import Family, Fit, Learner, Model, Trial, TrialModel, spare_rows
from ransac_explorer.prepare.data import Data
from ransac_explorer.prepare.inputs import Encoding

_SEARCHED_ROWS = 2000
_TRIAL_STEPS, _TRIAL_TOLERANCE, _STEPS = 5, 1e-3, 200
_EXTREME = 20.0  # a scaled target this far out would decide a least-squares fit by itself
_POOR_FIT = 1.0  # the mean weighted squared residual above which other starts are sought
_MOST_SEARCHES, _OTHER_ROWS = 4, 0.05  # a learner searches afresh when this share of its rows is new
_GUIDED_FROM = 5  # parameters: subsets of so many rows are seldom clean and well spread
_TRIMMED_REACH = 6.0  # the inliers' limit, in σ of the best-fitted rows, which is about half the true noise
_UNASKED_ROWS = range(6, 41)  # fewer cannot check a curve, and with more a spline does as well
_UNASKED_PLACES = 20  # distinct inputs: a spline can follow detail between more of them
_SCALES = 1e-120, 1e120  # of the targets: beyond them a weight may overflow
_UNASKED_SCALES = 1e-50, 1e50  # beyond them a squared slope may overflow


class BoundEquation:
    """An equation on one set of data, with the starting values that were sampled for it."""

    def __init__(self, equation: Equation, data: Data, seed: int) -> None:
        problem, self.seed = data.problem, seed
        columns = input_columns(equation, problem.variables)
        self.program = program_of(equation, tuple(columns), problem.target_variable.log)
        if (size := len(self.program.parameters)) >= data.n_usable:
            raise ValueError(
                f"Too few rows: the equation has {size} parameters, so it needs more than the "
                f"{data.n_usable} rows that there are."
            )
        if not _SCALES[0] < data.target_scale.scale < _SCALES[1]:
            raise ValueError(
                "The targets are too large or too small for an equation. Give them in other units."
            )
        rows, sources = data.sample(_SEARCHED_ROWS), np.array(list(columns.values()))
        # Powers of two, so that the inputs come back exactly.
        scales = np.ldexp(0.5, np.frexp(abs(problem.inputs[rows][:, sources]).max(axis=0))[1])
        zeros = np.zeros(len(sources))
        self.encoding = Encoding(sources, np.full(len(sources), -1), zeros, zeros, zeros, scales)
        logs = tuple(problem.variables[source].log for source in sources)
        self.units = Units(tuple(scales.tolist()), logs, data.target_scale)
        self._rows = self.weighted(self.units.inputs(data.features(self.encoding, rows)), data.y[rows], 1.0)
        self._moderate = abs(data.y[rows]) < _EXTREME

    def weighted(self, inputs: Floats, y: Floats, precision: Floats | float) -> WeightedRows:
        target = self.units.target
        weights = np.full(len(y), target.scale**-2) * precision
        return WeightedRows(inputs, target.unscaled(y), weights)

    @cached_property
    def starts(self) -> Floats:
        program, rows = self.program, self._rows
        found = search(program, rows, self.seed, trimmed=True)
        if len(program.parameters) < np.count_nonzero(self._moderate) < len(self._moderate):
            found = np.vstack(
                [found, search(program, rows.take(self._moderate.nonzero()[0]), self.seed, True)]
            )
        if not len(found):
            raise self._undefined()
        return found

    def _undefined(self) -> ValueError:
        program, x = self.program, self._rows.x
        tried = np.outer((1.0, -1.0, 1e-3, 1e3), np.ones(len(program.parameters))).clip(*program.limits)
        lacking = ~np.isfinite(program.values(tried, x)).any(axis=0)
        if lacking.all() or not lacking.any():
            return ValueError(
                "The equation has no finite value on these rows, for any parameters that were tried."
            )
        place = zip(program.inputs, x[:, lacking.argmax()], strict=True)
        where = ", ".join(f"{name} = {value:g}" for name, value in place)
        return ValueError(f"The equation has no finite value at {where}. Change it, or leave out such rows.")


class EquationLearner(Learner):
    def __init__(self, bound: BoundEquation, x: Floats) -> None:
        self.bound, self.inputs, self.starts = bound, bound.units.inputs(x), bound.starts
        self._between = ((x > x.min(axis=1)[:, None]) & (x < x.max(axis=1)[:, None])).all(axis=0)
        self._searched: list[Mask] = [np.ones(x.shape[1], bool)]

    @np.errstate(all="ignore")
    def fit(self, y: Floats, precision: Floats, previous: Model | None) -> Fit:
        program, units = self.bound.program, self.bound.units
        rows = self.bound.weighted(self.inputs, y, precision)
        if isinstance(previous, FittedEquation) and previous.program.equation == program.equation:
            # Other rows may have led it into a poor minimum, so the sampled starts are compared again.
            found, costs = program.descend(rows, np.concatenate([previous.values[None], self.starts]), 0)
        else:
            found, costs = program.descend(rows, self.starts, _TRIAL_STEPS, None, _TRIAL_TOLERANCE)
            if costs.min() > _POOR_FIT * rows.counted.size and self._search_if_new(rows):
                found, costs = program.descend(rows, self.starts, _TRIAL_STEPS, None, _TRIAL_TOLERANCE)
        values = program.canonical(program.descend(rows, found[costs.argmin()][None], _STEPS)[0][0])
        fitted, jacobian = program.linearised(values, self.inputs)
        assessed = assess(
            jacobian, fitted, units.target.centre, units.target.scale, y, precision, self._between
        )
        return Fit(FittedEquation(program, units, values, assessed[0], rows), *assessed[1:])

    def _search_if_new(self, rows: WeightedRows) -> bool:
        """Junk can hide the true minimum from a search on all the rows."""
        members = rows.weights > 0.1 * np.median(rows.weights[rows.counted[0]])
        if (
            not self.bound.program.linear.all()
            and len(self._searched) <= _MOST_SEARCHES
            and all(np.mean(members != earlier) > _OTHER_ROWS for earlier in self._searched)
        ):
            self._searched.append(members)
            found = search(self.bound.program, rows, self.bound.seed + len(self._searched))
            self.starts = np.vstack([self.starts, found])
            return True
        return False


@dataclass(frozen=True)
class TrialEquation(TrialModel):
    """Each trial takes a few steps on its subset, from one of the sampled starts."""

    bound: BoundEquation
    name = "equation"

    @property
    def n_weights(self) -> int:
        return max(len(self.bound.program.parameters), 1)

    def fit_subsets(self, x: Floats, y: Floats, subsets: Ints) -> Floats:
        bound = self.bound
        starts = bound.starts[np.arange(len(subsets)) % self.batch % len(bound.starts)]
        rows = bound.weighted(self.prepare(x), y, 1.0)
        return bound.program.descend(rows, starts, _TRIAL_STEPS, subsets, _TRIAL_TOLERANCE)[0]

    def prepare(self, x: Floats) -> Floats:
        return self.bound.units.inputs(x)

    def predict_trials(self, weights: Floats, prepared: Floats) -> Floats:
        values = self.bound.program.values(weights, prepared)
        return np.fmin(self.bound.units.target.scaled(values), UNDEFINED)


@dataclass(frozen=True)
class EquationFamily(Family):
    equation: Equation
    seed: int = 0
    name = "equation"
    records = (EquationRecord,)
    extrapolates = True
    smooth = False

    @property
    def guides(self) -> tuple[str, ...]:  # type: ignore[override]
        """A spline finds the good rows for an equation that is too large to find them itself."""
        return ("spline",) if len(self.equation.formula.names) > _GUIDED_FROM else ()

    def _bound(self, data: Data) -> BoundEquation:
        return data.remember(
            (self.equation, self.seed), lambda: BoundEquation(self.equation, data, self.seed)
        )

    def sized(self, data: Data, settings: Settings) -> "EquationFamily":
        sized = replace(self, seed=int(settings.random_state))
        sized._bound(data)  # refuses data that it does not suit, before any work
        return sized

    def encoding(self, data: Data) -> Encoding:
        return self._bound(data).encoding

    def learner(self, data: Data, rows: Ints | slice, run: Run, plain: bool = False) -> Learner:
        return EquationLearner(self._bound(data), data.features(self.encoding(data), rows))

    def trial(self, data: Data, settings: Settings) -> Trial:
        bound = self.sized(data, settings)._bound(data)
        return Trial(TrialEquation(bound), bound.encoding)

    def most_rows(self, data: Data, dof: float) -> int:
        return 100_000


@dataclass(frozen=True)
class SimpleEquations(EquationFamily):
    """The exponential and the sigmoid. They compete unasked on rows that are too few for a spline."""

    equation: Equation = Equation("exponential")
    automatic = smooth = True
    guides = ("linear", "spline")
    price = 2.0  # so that a line wins a tie
    growth = 2.0  # its guide may have kept a bad row, which it has yet to reject

    def starting_trials(self, data: Data, settings: Settings, contaminated: bool) -> list[Trial]:
        return []

    @np.errstate(all="ignore")
    def trimmed_fit(self, data: Data) -> tuple[Mask, float] | None:
        bound = self._bound(data)
        inputs = bound.units.inputs(data.features(bound.encoding))
        gaps = abs(data.y - data.target_scale.scaled(bound.program.values(bound.starts, inputs)))
        size = len(bound.program.parameters)
        kept = kept_count(data.n_usable, size)
        squares = (np.sort(gaps[:, data.usable], axis=1)[:, :kept] ** 2).sum(axis=1)
        noise = float(squares.min() / max(kept - size, 1)) ** 0.5
        return data.usable & (gaps[squares.argmin()] <= _TRIMMED_REACH * noise), noise

    def candidates(self, data: Data, settings: Settings, n_inliers: float) -> list[Family]:
        problem, variable = data.problem, data.problem.variables[0]
        least, most = _UNASKED_SCALES
        scales = data.target_scale.scale, data.straight.scales[0]
        suits = (
            data.n_usable in _UNASKED_ROWS
            and problem.n_inputs == 1
            and data.n_levels[0] <= _UNASKED_PLACES
            and variable.kind == "number"
            and not (variable.log or problem.target_variable.log)
            and all(least < scale < most for scale in scales)
        )
        if not suits and settings.asked_model != self.name:
            return []
        low, high = data.domain.ranges[0]
        # Measured from an origin far outside the data, an amplitude would overflow.
        shifted = Equation(
            "y = amplitude * exp(-(x - origin) / tau) + offset", fixed={"origin": np.nan_to_num(low)}
        )
        doses = data.warped is not data.straight and problem.inputs[:, 0].min() >= 0  # they crowd towards 0
        sigmoid = Equation("dose-response" if doses else "sigmoid")
        equations = self.equation if abs(low) <= high - low else shifted, sigmoid
        most_parameters = min(data.n_levels[0] - 2, data.n_usable - 3, spare_rows(data, settings))
        sizes = [
            replace(self, equation=item)
            for item, size in zip(equations, (3, 4), strict=True)
            if size <= most_parameters
        ]
        if not sizes and settings.asked_model == self.name:
            sizes = [self]
        return [size.sized(data, settings) for size in sizes]


SIMPLE_EQUATIONS = SimpleEquations()
