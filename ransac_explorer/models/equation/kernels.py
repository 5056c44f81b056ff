"""One interpreter runs every equation, on blocks of rows, so that a new one needs no compiling.

A program has a row for each operation: its code, its two operands, and what it depends on.
Derivatives are carried backwards, which costs the same for any number of parameters.
"""

import math

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints, Mask
from ransac_explorer.core.kernel import inner, kernel

OPERATIONS = (
    "number", "input", "parameter", "+", "-", "*", "/", "^", "min", "max", "negative",
    "exp", "log", "log10", "sqrt", "abs", "sin", "cos", "tan", "atan", "tanh", "erf",
)  # fmt: skip
(
    NUMBER, INPUT, PARAMETER, ADD, SUBTRACT, MULTIPLY, DIVIDE, POWER, MIN, MAX, NEGATIVE,
    EXP, LOG, LOG10, SQRT, ABS, SIN, COS, TAN, ATAN, TANH, ERF,
) = range(len(OPERATIONS))  # fmt: skip
FIXED, FITTED, LINEAR = range(3)  # it depends on no parameter, on some, or on one that enters linearly
_BLOCK = 64  # rows, so that every operation's values stay in the L1 cache
_RIDGE = 1e-14  # share of each curvature: above its rounding, so that a redundant parameter is still solvable
_FIRST_DAMPING, _MOST_DAMPING = 1e-3, 1e8
_WORTH_SOLVING = 1e-3  # share of the sum of squares: a smaller gain from linear parameters can wait a step


@inner
def _function(code: int, a: float, b: float) -> float:
    if code == POWER:
        return a**b
    if code == MIN:
        return a if a < b or a != a else b
    if code == MAX:
        return a if a > b or a != a else b
    if code in (LOG, LOG10):
        return np.log(a) / (1.0 if code == LOG else math.log(10.0))
    if code == SQRT:
        return np.sqrt(a)
    if code == ABS:
        return abs(a)
    if code == SIN:
        return math.sin(a)
    if code == COS:
        return math.cos(a)
    if code == TAN:
        return math.tan(a)
    if code == ATAN:
        return math.atan(a)
    return math.tanh(a) if code == TANH else math.erf(a)


@inner
def _slopes(code: int, a: float, b: float, value: float) -> tuple[float, float]:
    """The derivatives of a function, whose result is `value`, with respect to each operand."""
    if code == POWER:
        return (b * value / a if a != 0 else 1.0 * (b == 1)), 0.0  # the exponent is never fitted
    if code in (MIN, MAX):
        return 1.0 * (value == a), 1.0 * (value != a)
    if code in (LOG, LOG10):
        return 1 / (a * (1.0 if code == LOG else math.log(10.0))), 0.0
    if code == SQRT:
        return 0.5 / value, 0.0
    if code == ABS:
        return (1.0 if a >= 0 else -1.0), 0.0
    if code == SIN:
        return math.cos(a), 0.0
    if code == COS:
        return -math.sin(a), 0.0
    if code == TAN:
        return 1 + value * value, 0.0
    if code == ATAN:
        return 1 / (1 + a * a), 0.0
    return (1 - value * value if code == TANH else 2 / math.sqrt(math.pi) * math.exp(-a * a)), 0.0


@inner
def _forward(
    program: Ints, numbers: Floats, parameters: Floats, x: Floats, rows: Ints, values: Floats, least: int
) -> None:
    """Fill in `values`. Operations whose level of dependence is below `least` keep those that they have."""
    count = len(rows)
    for place in range(len(program)):
        code, first, second = program[place, 0], np.uint64(program[place, 1]), np.uint64(program[place, 2])
        if program[place, 3] < least:
            continue
        if code in (NUMBER, PARAMETER):
            value = numbers[place] if code == NUMBER else parameters[first]
            for row in range(count):
                values[place, row] = value
        elif code == INPUT:
            for row in range(count):
                values[place, row] = x[first, rows[row]]
        elif code in (ADD, SUBTRACT):
            sign = 1.0 if code == ADD else -1.0
            for row in range(count):
                values[place, row] = values[first, row] + sign * values[second, row]
        elif code == MULTIPLY:
            for row in range(count):
                values[place, row] = values[first, row] * values[second, row]
        elif code == DIVIDE:
            for row in range(count):
                values[place, row] = values[first, row] / values[second, row]
        elif code == NEGATIVE:
            for row in range(count):
                values[place, row] = -values[first, row]
        elif code == EXP:
            for row in range(count):
                values[place, row] = math.exp(values[first, row])
        else:
            for row in range(count):
                values[place, row] = _function(code, values[first, row], values[second, row])


@inner
def _finite(value: float) -> float:
    """A slope through an infinite value, as at a dose of 0, is that of a flat asymptote."""
    return value if abs(value) < np.inf else 0.0


@inner
def _backward(
    program: Ints, count: int, values: Floats, adjoints: Floats, jacobian: Floats, least: int
) -> None:
    for place in range(len(program)):
        for row in range(count):
            adjoints[place, row] = 1.0 if place == len(program) - 1 else 0.0
    for place in range(len(program) - 1, -1, -1):
        code, first, second = program[place, 0], np.uint64(program[place, 1]), np.uint64(program[place, 2])
        own = np.uint64(place)
        if program[place, 3] < least:
            continue
        if code == PARAMETER:
            for row in range(count):
                jacobian[first, row] = adjoints[own, row]
        elif code in (ADD, SUBTRACT):
            sign = 1.0 if code == ADD else -1.0
            for row in range(count):
                adjoints[first, row] += adjoints[own, row]
                adjoints[second, row] += sign * adjoints[own, row]
        elif code == NEGATIVE:
            for row in range(count):
                adjoints[first, row] -= adjoints[own, row]
        elif code == MULTIPLY:
            for row in range(count):
                adjoints[first, row] += _finite(adjoints[own, row] * values[second, row])
                adjoints[second, row] += _finite(adjoints[own, row] * values[first, row])
        elif code == EXP:
            for row in range(count):
                adjoints[first, row] += _finite(adjoints[own, row] * values[own, row])
        elif code == DIVIDE:
            for row in range(count):
                share = _finite(adjoints[own, row] / values[second, row])
                adjoints[first, row] += share
                adjoints[second, row] -= _finite(share * values[own, row])
        else:
            for row in range(count):
                by_first, by_second = _slopes(code, values[first, row], values[second, row], values[own, row])
                adjoints[first, row] += _finite(adjoints[own, row] * by_first)
                adjoints[second, row] += _finite(adjoints[own, row] * by_second)


@kernel
def evaluate(
    program: Ints, numbers: Floats, parameters: Floats, x: Floats, slopes: bool
) -> tuple[Floats, Floats]:
    """The values for each row of `parameters`; with `slopes`, the last one's Jacobian too."""
    n_rows, size = x.shape[1], parameters.shape[1]
    out, whole = np.empty((len(parameters), n_rows)), np.empty((size, n_rows if slopes else 0))
    values, adjoints = np.empty((len(program), _BLOCK)), np.empty((len(program), _BLOCK))
    jacobian, rows = np.zeros((size, _BLOCK)), np.arange(n_rows)
    for index in range(len(parameters)):
        for first in range(0, n_rows, _BLOCK):
            count = min(_BLOCK, n_rows - first)
            _forward(program, numbers, parameters[index], x, rows[first : first + count], values, FIXED)
            for row in range(count):
                out[index, first + row] = values[len(program) - 1, row]
            if slopes:
                _backward(program, count, values, adjoints, jacobian, FITTED)
                for parameter in range(size):
                    for row in range(count):
                        whole[parameter, first + row] = jacobian[parameter, row]
    return out, whole


@inner
def _solve(system: Floats, moving: Mask, linear: Mask, damping: float, lower: Floats, step: Floats) -> float:
    """The damped Gauss-Newton step of the `moving` parameters, and the gain that it promises.

    `system` has the lower triangle of the curvature, and then the gradient as its last row.
    """
    size, gain = len(step), 0.0
    for i in range(size + 1):
        for j in range(min(i + 1, size)):
            rest = system[i, j]
            for k in range(j):
                rest -= lower[i, k] * lower[j, k]
            if not (moving[j] and system[j, j] > 0) or (i < size and not (moving[i] and system[i, i] > 0)):
                lower[i, j] = 1.0 * (i == j)
            elif i == j:
                lower[i, j] = np.sqrt(
                    max(rest, 0.0) + system[i, i] * (_RIDGE + (0.0 if linear[i] else damping))
                )
            else:
                lower[i, j] = rest / lower[j, j]
    for i in range(size - 1, -1, -1):
        rest = lower[size, i]
        gain += rest * rest
        for k in range(i + 1, size):
            rest -= lower[k, i] * step[k]
        step[i] = rest / lower[i, i]
    return gain


@kernel
def descend(
    program: Ints,
    numbers: Floats,
    x: Floats,
    y: Floats,
    weights: Floats,
    subsets: Ints,
    starts: Floats,
    linear: Mask,
    limits: Floats,
    steps: int,
    tolerance: float,
) -> tuple[Floats, Floats]:
    """Levenberg-Marquardt from each start, on its subset of the rows: the parameters and sums of squares.

    The `linear` parameters are solved for at every point, which straightens narrow valleys (variable
    projection). With no steps, that is all. A parameter whose two `limits` are equal is held.
    """
    size = starts.shape[1]
    found, costs = starts.copy(), np.full(len(starts), np.inf)
    values, adjoints = np.empty((len(program), _BLOCK)), np.empty((len(program), _BLOCK))
    jacobian, weighted = np.zeros((size + 1, _BLOCK)), np.empty(_BLOCK)
    system, kept = np.zeros((size + 1, size + 1)), np.zeros((size + 1, size + 1))
    lower, step, trial = np.zeros((size + 1, size)), np.zeros(size), np.zeros(size)
    moving = linear.copy()
    for index in range(len(starts)):
        rows, best = subsets[index % len(subsets)], found[index]
        for i in range(size):
            trial[i] = best[i]
        damping, done, stale = _FIRST_DAMPING, 0, FIXED
        while True:
            system.fill(0.0)
            for first in range(0, len(rows), _BLOCK):
                block = rows[first : first + _BLOCK]
                _forward(program, numbers, trial, x, block, values, stale if len(rows) <= _BLOCK else FIXED)
                _backward(program, len(block), values, adjoints, jacobian, FITTED if steps else LINEAR)
                for row in range(len(block)):
                    jacobian[size, row] = y[block[row]] - values[len(program) - 1, row]
                    weighted[row] = weights[block[row]]
                for i in range(size + 1):
                    for j in range(i + 1):
                        total = 0.0
                        for row in range(len(block)):
                            total += jacobian[i, row] * weighted[row] * jacobian[j, row]
                        system[i, j] += total
            cost = system[size, size]
            if stale != LINEAR and cost < np.inf:
                gain = _solve(system, linear, linear, 0.0, lower, step)
                if gain > _WORTH_SOLVING * cost:
                    for i in range(size):
                        trial[i] += step[i]
                    # Where nearly all of the sum cancels, what is left has to be measured.
                    if steps or not gain < (1 - 1e-9) * cost:
                        stale = LINEAR
                        continue
                    cost -= gain
            if cost < costs[index]:
                costs[index], damping = cost, damping / 8
                system, kept = kept, system
                for i in range(size):
                    best[i] = trial[i]
            else:
                damping = max(damping * 6, 1e-10)
            if done == steps or damping > _MOST_DAMPING or costs[index] == np.inf:
                break
            for i in range(size):
                pull = kept[size, i]
                moving[i] = (pull > 0 and best[i] < limits[1, i]) or (pull <= 0 and best[i] > limits[0, i])
            if not _solve(kept, moving, linear, 0.0, lower, step) > tolerance * costs[index]:
                break
            _solve(kept, moving, linear, damping, lower, step)
            for i in range(size):
                trial[i] = min(max(best[i] + step[i], limits[0, i]), limits[1, i])
            done, stale = done + 1, FITTED
    return found, costs
