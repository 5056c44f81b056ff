"""A fitted equation. Its parameters are in the user's units, whatever the engine's scales."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ransac_explorer.core.arrays import Floats, require_shape
from ransac_explorer.core.equation import Equation
from ransac_explorer.core.formula import respelt
from ransac_explorer.core.problem import Variable
from ransac_explorer.core.records import ArrayRecord
from ransac_explorer.core.sheet import Coefficient
from ransac_explorer.models.equation.profile import profile_end
from ransac_explorer.models.equation.program import Program, WeightedRows, program_of
from ransac_explorer.models.least_squares import variances
from ransac_explorer.models.protocol import Model, ModelRecord
from ransac_explorer.prepare.inputs import Encoding
from ransac_explorer.prepare.targets import TargetScale

PROFILED_UP_TO = 2000  # rows: among more, the sum of squares is as good as quadratic
_REDUNDANT = 1e12  # the variance inflation from which other parameters can wholly replace a parameter


@dataclass(frozen=True)
class Units:
    """The way back from scaled features and targets. An input on a log scale enters as its plain value."""

    scales: tuple[float, ...]
    logs: tuple[bool, ...]
    target: TargetScale

    def inputs(self, x: Floats) -> Floats:
        out = np.ascontiguousarray(x * np.array(self.scales)[:, None])
        if any(self.logs):
            out[list(self.logs)] = 10.0 ** out[list(self.logs)]
        return out


@dataclass(frozen=True, eq=False)
class FittedEquation(Model):
    """It keeps its training `rows` until `concluded` has used them to find its `intervals`."""

    program: Program
    units: Units
    values: Floats
    covariance_root: Floats
    rows: WeightedRows | None = None
    intervals: Floats | None = None
    extrapolates = has_parameters = True

    @property
    def description(self) -> str:
        return self.program.equation.text

    @property
    def equation(self) -> Equation:
        return self.program.equation

    def predict(self, x: Floats) -> Floats:
        return self.units.target.scaled(self.program.values(self.values[None], self.units.inputs(x))[0])

    def variance(self, x: Floats) -> Floats:
        jacobian = self.program.linearised(self.values, self.units.inputs(x))[1]
        return variances(self.covariance_root, jacobian / self.units.target.scale)

    @np.errstate(all="ignore")
    def concluded(self, reach: float) -> "FittedEquation":
        program, rows, covariance = self.program, self.rows, self.covariance_root.T @ self.covariance_root
        ends = self.values + np.outer((-reach, reach), np.sqrt(covariance.diagonal()))
        if rows is not None and not program.linear.all() and rows.counted.size <= PROFILED_UP_TO:
            cost = float(program.descend(rows, self.values[None], 0)[1][0])
            for side, index in np.ndindex(ends.shape):
                signed = reach if side else -reach
                ends[side, index] = profile_end(program, rows, self.values, cost, covariance, index, signed)
        if rows is not None:
            curvatures = program.linearised(self.values, rows.x)[1] ** 2 @ rows.weights
            redundant = (curvatures == 0) | (curvatures * covariance.diagonal() > _REDUNDANT)
            ends[:, redundant] = [[-np.inf], [np.inf]]
        return replace(self, rows=None, intervals=ends.clip(*program.limits))

    def parameters(
        self, encoding: Encoding, target: TargetScale, variables: tuple[Variable, ...], reach: float
    ) -> tuple[Coefficient, ...]:
        ends = self.concluded(reach).intervals if self.intervals is None else self.intervals
        assert ends is not None
        table = np.vstack([self.values, np.hypot.reduce(self.covariance_root, axis=0, initial=0.0), ends])
        known: dict[str, list[Any]] = {
            name: [value, 0.0, value, value] for name, value in self.equation.fixed.items()
        }
        known |= dict(zip(self.program.parameters, table.T.tolist(), strict=True))
        return tuple(Coefficient(name, *known[name]) for name in self.equation.formula.names if name in known)

    def written(self, coefficients: tuple[Coefficient, ...], target: Variable) -> str:
        numbers = {
            item.name: f"{item.value:.6g}" if item.value >= 0 else f"({item.value:.6g})"
            for item in coefficients
        }
        return respelt(self.equation.written, numbers)

    def record(self) -> ModelRecord:
        equation, units = self.equation, self.units
        return EquationRecord(
            equation.text, dict(equation.bounds), dict(equation.fixed), self.program.inputs, units.scales,
            units.logs, self.program.log_target, units.target.centre, units.target.scale,
            ArrayRecord.of(self.values), ArrayRecord.of(self.covariance_root),
            None if self.intervals is None else ArrayRecord.of(self.intervals),
        )  # fmt: skip


class EquationRecord(ModelRecord, frozen=True, tag="equation"):
    text: str
    bounds: dict[str, tuple[float | None, float | None]]
    fixed: dict[str, float]
    inputs: tuple[str, ...]
    input_scales: tuple[float, ...]
    log_inputs: tuple[bool, ...]
    log_target: bool
    target_centre: float
    target_scale: float
    values: ArrayRecord
    covariance_root: ArrayRecord
    intervals: ArrayRecord | None = None

    def model(self, n_features: int) -> FittedEquation:
        program = program_of(Equation(self.text, {}, self.bounds, self.fixed), self.inputs, self.log_target)
        size, values, root = len(program.parameters), self.values.floats(), self.covariance_root.floats()
        for part in (self.inputs, self.input_scales, self.log_inputs):
            require_shape(np.array(part), (n_features,))
        require_shape(values, (size,))
        require_shape(root, (size, size))
        ends = None if self.intervals is None else self.intervals.floats()
        if ends is not None:
            require_shape(ends, (2, size))
            ends = np.where(abs(ends) == np.finfo(float).max, np.copysign(np.inf, ends), ends)
        units = Units(self.input_scales, self.log_inputs, TargetScale(self.target_centre, self.target_scale))
        return FittedEquation(program, units, values, root, None, ends)
