"""An equation bound to a problem's columns, in the form that the kernels run."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints, Mask
from ransac_explorer.core.equation import Equation
from ransac_explorer.core.formula import Operation
from ransac_explorer.core.library import LIBRARY, Relabelling
from ransac_explorer.core.problem import Variable
from ransac_explorer.models.equation import kernels

MAX_PARAMETERS = 40
_MISLABELLED = 1e6  # multiplies the cost of a fit that evades a bound by relabelling, so it is a last resort
_CONVERGED = 1e-13  # share of the sum of squares: a smaller gain is lost in rounding


@dataclass(frozen=True, eq=False)
class Program:
    """`inputs` name the rows of `x`. With `log_target`, it gives log₁₀ of the value."""

    equation: Equation
    inputs: tuple[str, ...]
    log_target: bool

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        """Those that are fitted."""
        known = (*self.inputs, *self.equation.fixed)
        return tuple(name for name in self.equation.formula.names if name not in known)

    @cached_property
    def operations(self) -> tuple[Operation, ...]:
        """Those of the formula, with each name made an input, a parameter or a number."""
        meanings: dict[str, Operation] = {
            name: ("number", value) for name, value in self.equation.fixed.items()
        }
        meanings |= {name: ("input", place) for place, name in enumerate(self.inputs)}
        meanings |= {name: ("parameter", place) for place, name in enumerate(self.parameters)}
        return tuple(
            meanings[item[1]] if item[0] == "name" else item for item in self.equation.formula.operations
        )

    @cached_property
    def _code(self) -> tuple[Ints, Floats]:
        code: list[tuple[int, int, int, int]] = []
        numbers: dict[int, float] = {}

        def emit(kind: str, first: int, second: int | None = None, depends: int | None = None) -> int:
            second = first if second is None else second
            depends = max(code[first][3], code[second][3]) if depends is None else depends
            code.append((kernels.OPERATIONS.index(kind), first, second, depends))
            return len(code) - 1

        places: list[int] = []
        for kind, *operands in self.operations:
            if kind == "number":
                numbers[len(code)] = operands[0]
                emit(kind, 0, depends=kernels.FIXED)
            elif kind == "input":
                emit(kind, operands[0], depends=kernels.FIXED)
            elif kind == "parameter":
                emit(
                    kind, operands[0], depends=kernels.LINEAR if self.linear[operands[0]] else kernels.FITTED
                )
            # A general power costs as much as twenty products, and its slope needs a logarithm as well.
            elif kind == "^" and (power := numbers.get(places[operands[1]])) in (2, 3):
                square = emit("*", base := places[operands[0]])
                if power == 3:
                    emit("*", square, base)
            elif kind == "^" and code[places[operands[1]]][3] != kernels.FIXED:
                emit("exp", emit("*", emit("log", places[operands[0]]), places[operands[1]]))
            else:
                emit(kind, places[operands[0]], places[operands[-1]])
            places.append(len(code) - 1)
        if self.log_target:
            emit("log10", places[-1])
        return np.array(code), np.array([numbers.get(place, 0.0) for place in range(len(code))], float)

    @cached_property
    def limits(self) -> Floats:
        """The lower bounds, and the upper."""
        return np.array([self.equation.limits(name) for name in self.parameters]).reshape(-1, 2).T.copy()

    @cached_property
    def linear(self) -> Mask:
        """Unbounded parameters in which, taken together, the equation is linear."""
        chosen = np.zeros(len(self.parameters), bool)
        for place in np.flatnonzero(np.isinf(self.limits).all(axis=0) & (not self.log_target)):
            chosen[place] = True
            chosen[place] = self._degree(chosen) <= 1
        return chosen

    def _degree(self, chosen: Mask) -> int:
        degrees: list[int] = []
        for kind, *operands in self.operations:
            if kind in ("number", "input", "parameter"):
                degrees.append(int(kind == "parameter" and chosen[operands[0]]))
                continue
            first, last = degrees[operands[0]], degrees[operands[-1]]
            rules = dict.fromkeys(("+", "-", "negative"), max(first, last)) | {
                "*": first + last,
                "/": first + 2 * last,
            }
            degrees.append(min(rules.get(kind, 2 * (first + last)), 2))
        return degrees[-1]

    def values(self, parameters: Floats, x: Floats) -> Floats:
        """A row for each row of `parameters`."""
        return kernels.evaluate(*self._code, np.ascontiguousarray(parameters), x, False)[0]

    def linearised(self, parameters: Floats, x: Floats) -> tuple[Floats, Floats]:
        """The values, and the Jacobian as parameters × rows."""
        values, jacobian = kernels.evaluate(*self._code, parameters[None].copy(), x, True)
        return values[0], jacobian

    def descend(
        self,
        rows: "WeightedRows",
        starts: Floats,
        steps: int,
        subsets: Ints | None = None,
        tolerance: float = _CONVERGED,
        held: int | None = None,
    ) -> tuple[Floats, Floats]:
        """Where least squares leads from each start, and its sum of squares; infinite if it has no value.

        One parameter may be `held` at its value in the first start.
        """
        linear, limits = self.linear, self.limits
        if held is not None:
            linear, limits = linear.copy(), limits.copy()
            linear[held], limits[:, held] = False, starts[0, held]
        subsets = rows.counted if subsets is None else np.ascontiguousarray(subsets, np.int64)
        found, costs = kernels.descend(
            *self._code, rows.x, rows.y, rows.weights, subsets, np.ascontiguousarray(starts), linear, limits,
            steps, tolerance,
        )  # fmt: skip
        for rule in self._enforced:
            values: dict[str, Any] = dict(zip(self.parameters, found.T, strict=True))
            values |= self.equation.fixed
            costs = np.where(values[rule.lesser] > values[rule.greater], _MISLABELLED * costs, costs)
        return found, costs

    @cached_property
    def _enforced(self) -> list[Relabelling]:
        """Orders to enforce, so that a fit cannot evade a bound on the top by swapping top and bottom."""
        entry, known = self.equation.entry, {*self.equation.fixed, *self.equation.bounds}
        return [
            rule
            for rule in (entry.relabellings if entry else ())
            if rule.negated and known.isdisjoint(rule.negated) and known & {rule.lesser, rule.greater}
        ]

    def canonical(self, parameters: Floats) -> Floats:
        """The same curve under the library's labels: peaks from left to right, the top above the bottom."""
        values = dict(zip(self.parameters, parameters.tolist(), strict=True))
        for rule in self._relabellings * len(self._relabellings):
            if values[rule.lesser] > values[rule.greater]:
                values |= {name: -values[name] for name in rule.negated}
                for one, other in ((rule.lesser, rule.greater), *rule.swapped):
                    values[one], values[other] = values[other], values[one]
        return np.array(list(values.values()))

    @cached_property
    def _relabellings(self) -> list[Relabelling]:
        """The relabellings that touch no fixed or bounded parameter."""
        entry, known = self.equation.entry, {*self.equation.fixed, *self.equation.bounds}
        return [
            rule
            for rule in (entry.relabellings if entry else ())
            if known.isdisjoint((rule.lesser, rule.greater, *rule.negated, *chain(*rule.swapped)))
        ]


@dataclass(frozen=True, eq=False)
class WeightedRows:
    """Inputs × rows and targets in the user's units, and the weight of each squared residual."""

    x: Floats
    y: Floats
    weights: Floats

    @cached_property
    def counted(self) -> Ints:
        """The rows that have weight, as one subset."""
        return self.weights.nonzero()[0][None]

    def take(self, rows: Ints) -> "WeightedRows":
        return WeightedRows(self.x.take(rows, axis=1), self.y[rows], self.weights[rows])


@lru_cache(maxsize=128)
def program_of(equation: Equation, inputs: tuple[str, ...], log_target: bool) -> Program:
    program = Program(equation, inputs, log_target)
    if (count := len(program.parameters)) > MAX_PARAMETERS:
        raise ValueError(f"The equation has {count} parameters; the limit is {MAX_PARAMETERS}.")
    return program


def input_columns(equation: Equation, variables: tuple[Variable, ...]) -> dict[str, int]:
    """The column that each of the equation's inputs stands for."""
    known = {f"x{place + 1}": place for place in range(len(variables))}
    if len(variables) == 1:
        known = {"x": 0} if "x" in equation.formula.names else known
    if not equation.entry:  # or a column called "width" would take a parameter's place
        known |= {variable.name: place for place, variable in enumerate(variables)}
    found = {name: known[name] for name in equation.formula.names if name in known}
    if not found or ("x" in equation.formula.names and "x" not in found):
        names = ", ".join(f"'{variable.name}'" for variable in variables[:8])
        if len(variables) == 1:
            raise ValueError(f"The equation does not use the input. Write it as x, or by its name, {names}.")
        raise ValueError(
            f"There are {len(variables)} inputs ({names}). Choose one, or write an equation that calls them "
            "x1, x2 and so on, or by their names."
        )
    for name, place in found.items():
        if variables[place].kind == "category":
            raise ValueError(f"The equation needs numbers, and '{variables[place].name}' holds categories.")
        if name in {*equation.start, *equation.bounds, *equation.fixed}:
            raise ValueError(f"'{name}' is an input, so it cannot have a start, bounds or a fixed value.")
    return found


def example_curve(name: str, n_points: int = 80) -> Floats:
    """A library equation's typical shape, for x from 0 to 10."""
    program, examples = program_of(Equation(name), ("x",), False), LIBRARY[name].parameters
    values = np.array([[examples[parameter][1] for parameter in program.parameters]])
    return program.values(values, np.linspace(0, 10, n_points)[None])[0]
