"""Random values for an equation's parameters, at the sizes that its form and the data suggest."""

from functools import lru_cache
from typing import Any

import numpy as np

from ransac_explorer.core.arrays import Floats
from ransac_explorer.models.equation.program import Program, WeightedRows

_DECADES = 0.7  # the standard deviation of a draw's log₁₀ about that of its expected size
_NARROWEST, _WIDEST = -2.2, 0.5  # log₁₀ of the share of an input's range that a feature of the curve may span
_NEGATIVE = 0.3  # the share of negative draws: most equations are written for positive parameters
_PLACED = 0.75  # for a parameter that is subtracted from an input, the share of draws placed among the rows


@lru_cache(maxsize=128)
def dimensions(program: Program) -> Floats:
    """Each parameter's unit, as powers of the inputs' units and then the target's.

    Terms that are added share a unit, a function's argument has none, and the whole has the target's.
    """
    size, n_inputs = len(program.parameters), len(program.inputs)
    basis = np.eye(size + n_inputs + 1)
    units: list[Any] = []
    rules = []
    for kind, *operands in program.operations:
        if kind in ("number", "input", "parameter"):
            units.append(0 * basis[0] if kind == "number" else basis[operands[0] + size * (kind == "input")])
            continue
        first, last = units[operands[0]], units[operands[-1]]
        if kind in ("+", "-", "min", "max"):
            # 0 has any unit.
            if ("number", 0.0) not in (program.operations[place] for place in operands):
                rules.append(first - last)
            units.append(first if first.any() else last)
        elif kind == "^":
            exponent = program.operations[operands[1]]
            rules.append(last)
            units.append(first * (np.clip(exponent[1], -9, 9) if exponent[0] == "number" else 1.0))
        elif kind in ("*", "/", "negative", "abs", "sqrt"):
            units.append({"*": first + last, "/": first - last, "sqrt": first / 2}.get(kind, first))
        else:
            rules.append(first)
            units.append(0 * first)
    system = np.array([*rules, units[-1] - basis[-1]])
    return np.linalg.lstsq(system[:, :size], -system[:, size:], rcond=None)[0].round(6)


def _places(program: Program) -> dict[int, int]:
    """The parameters that mark a place along an input, each with that input."""
    pairs: Any = (
        dict(program.operations[place][:2] for place in operands)
        for kind, *operands in program.operations
        if kind == "-"
    )
    return {pair["parameter"]: pair["input"] for pair in pairs if pair.keys() == {"parameter", "input"}}


def periodic_parameters(program: Program) -> set[int]:
    """The parameters within a sine or a cosine."""
    within: list[set[int]] = []
    found: set[int] = set()
    for kind, *operands in program.operations:
        if kind in ("number", "input", "parameter"):
            within.append(set(operands) if kind == "parameter" else set())
        else:
            within.append(within[operands[0]] | within[operands[-1]])
            found |= within[-1] if kind in ("sin", "cos") else set()
    return found


def _frequencies(program: Program, x: Floats, chance: Floats) -> Floats:
    """Up to half the rate of sampling: a faster wave would fit evenly spaced rows exactly as well."""
    distinct = np.unique(x)
    gaps = np.diff(distinct) if len(distinct) > 1 else np.ones(1)
    lowest, highest = 0.25 / gaps.sum(), 0.5 / np.median(gaps)
    cycles = np.where(chance[1] < 0.5, lowest * (highest / lowest) ** chance[0], highest * chance[0])
    return cycles if ("number", np.pi) in program.operations else 2 * np.pi * cycles


@np.errstate(all="ignore")
def draw(program: Program, rows: WeightedRows, count: int, random: np.random.Generator) -> Floats:
    """`count` × parameters. Those that enter linearly are 0, since they are solved for."""
    columns = np.vstack([rows.x, 10.0**rows.y if program.log_target else rows.y])[:, rows.counted[0]]
    ranges, places = np.ptp(columns, axis=1)[:, None], _places(program)
    out, periodic = np.zeros((count, len(program.parameters))), periodic_parameters(program)
    for index in np.flatnonzero(~program.linear).tolist():
        powers, chance = dimensions(program)[index], random.random((4, count))
        seen = columns[:, random.integers(columns.shape[1], size=count)]
        # The expected size comes from a random row's values, or from a random share of the ranges.
        sizes = powers @ np.log10(np.where(seen != 0, abs(seen), ranges + (ranges == 0)))
        sizes += _DECADES * random.standard_normal(count)
        if powers[:-1].any():
            stretch = _NARROWEST + (_WIDEST - _NARROWEST) * chance[0]
            widths = powers @ np.log10(ranges + (ranges == 0)) + np.sign(powers[:-1].sum()) * stretch
            sizes = np.where(chance[1] < 0.5, widths, sizes)
        values = np.where(chance[2] < _NEGATIVE, -1, 1) * 10.0**sizes
        if index in periodic - set(places) and abs(powers).sum() == abs(powers[:-1]).max() == 1:
            source = abs(powers).argmax()
            values = _frequencies(program, columns[source], chance) ** -powers[source]
        if index in places:
            along = seen[places[index]]
            between = along + (np.roll(along, 1) - along) * chance[0] ** 4
            values = np.where(chance[3] < _PLACED, between, values)
        out[:, index] = _within(values, program.limits[0, index], program.limits[1, index], chance[3])
    return np.nan_to_num(out)


def _within(values: Floats, low: float, high: float, chance: Floats) -> Floats:
    if np.isfinite(low) and np.isfinite(high):
        others = low + (high - low) * chance
    else:
        others = low + abs(values) if np.isfinite(low) else high - abs(values)
    return np.where((low <= values) & (values <= high), values, others)
