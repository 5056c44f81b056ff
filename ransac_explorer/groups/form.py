"""The model whose parameters are shared, as an equation. A line is written as one, then read back."""

from dataclasses import dataclass, replace

import numpy as np

from ransac_explorer.core.arrays import Floats
from ransac_explorer.core.equation import Equation, equation_of
from ransac_explorer.core.problem import Problem, Variable
from ransac_explorer.core.settings import Settings
from ransac_explorer.mixture.predictor import Predictor
from ransac_explorer.models.equation.model import FittedEquation
from ransac_explorer.models.equation.program import Program, input_columns
from ransac_explorer.models.polynomial import Polynomial


@dataclass(frozen=True, eq=False)
class Form:
    """`names` are what the user calls the program's parameters, and `columns` the inputs that it reads."""

    program: Program
    names: tuple[str, ...]
    columns: tuple[int, ...]
    variables: tuple[Variable, ...]
    target_variable: Variable
    is_line: bool

    @classmethod
    def of(cls, settings: Settings, variables: tuple[Variable, ...], target: Variable) -> "Form":
        """Raises `ValueError` for a model that has no parameters to share."""
        if equation := equation_of(settings.model):
            columns = input_columns(equation, variables)
            program = Program(equation, tuple(columns), target.log)
            return cls(program, program.parameters, tuple(columns.values()), variables, target, False)
        if settings.asked_model != "linear":
            raise ValueError("Only an equation or a line can share parameters. Choose one as the model.")
        if words := [item.name for item in variables if item.kind == "category"]:
            raise ValueError(
                f"A line can share parameters only if its inputs are numbers, and '{words[0]}' is not."
            )
        places = range(1, len(variables) + 1)
        line = Equation(f"y = b0{''.join(f' + b{place} * x{place}' for place in places)}")
        names = ("intercept", *(f"log₁₀ {item.name}" if item.log else item.name for item in variables))
        program = Program(line, tuple(f"x{place}" for place in places), False)
        return cls(program, names, tuple(range(len(variables))), variables, target, True)

    def places(self, wanted: tuple[str, ...]) -> list[int]:
        """The `wanted` parameters' indices, without fixed ones. "slope" names a line's only slope."""
        known = {"slope": 1} if self.is_line and len(self.names) == 2 else {}
        known |= {name: place for place, name in enumerate(self.names)}
        if unknown := [
            name for name in wanted if name not in known and name not in self.program.equation.fixed
        ]:
            raise ValueError(f"shared names '{unknown[0]}', but the parameters are {', '.join(self.names)}.")
        return [known[name] for name in wanted if name in known]

    def posed(self, problem: Problem) -> Problem:
        """The problem for a line's equation: no log scale is undone, and no input's name is a parameter's."""
        if not self.is_line:
            return problem
        plain = tuple(Variable(f"'{item.label}'") for item in self.variables)
        return replace(problem, variables=plain, target_variable=replace(self.target_variable, log=False))

    def x(self, inputs: Floats) -> Floats:
        """The program's inputs × rows."""
        logs = [self.variables[column].log and not self.is_line for column in self.columns]
        x = np.ascontiguousarray(inputs.T[list(self.columns)])
        x[logs] = 10.0 ** x[logs]
        return x

    def values(self, predictor: Predictor, posed: bool) -> Floats:
        """The program's parameters in a fit to one group, which was `posed` or is of the user's own model."""
        terms = {item.name: item.value for item in predictor.coefficients or ()}
        return np.array([terms[name] for name in (self.program.parameters if posed else self.names)])

    def predictor(self, before: Predictor, model: FittedEquation, dof: float) -> Predictor:
        """`before`, with this model of all the parameters in place of its own."""
        curve = replace(before.curve, model=model)
        if self.is_line:
            target, scales = curve.target, np.append(1, curve.encoding.scales) / curve.target.scale
            values = (model.values - target.centre * np.eye(len(scales))[0]) * scales
            line = Polynomial((False,) * len(self.columns), 1, values, model.covariance_root * scales)
            curve = replace(curve, model=line)
        return replace(
            before,
            curve=curve,
            variables=self.variables,
            target_variable=self.target_variable,
            residual_dof=dof,
        )
