"""A target that is an angle: recognising one, and unwrapping it so that a curve can follow it."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ransac_explorer.core.arrays import Floats, Mask
from ransac_explorer.core.parameters import AUTO
from ransac_explorer.core.problem import Problem
from ransac_explorer.prepare.clock import FEWEST_TIMES

_USUAL_TURNS = (2 * math.pi, 360.0)
_EDGE = 0.03  # share of a turn: an angle that wraps round comes this near both ends of its range
_FEWEST_CROSSINGS = 3
_STRAYS = 0.02  # the share of rows that may hold a code outside the range
_NEIGHBOURS = 7  # rows on each side; a row is unwrapped towards their mean direction
_STEADY = 0.5  # the least mean cosine of the turn from one row to the next, for there to be a direction


@dataclass(frozen=True)
class Wrap:
    """Angles are given from `low` to `low` + `turn`."""

    low: float
    turn: float

    def within(self, angles: Floats) -> Floats:
        return (angles - self.low) % self.turn + self.low

    def shortest(self, differences: Floats) -> Floats:
        return shortest(differences, self.turn)


def shortest(differences: Floats, turn: float) -> Floats:
    return differences - turn * np.round(differences / turn)


def unwrapped(problem: Problem, asked: float | str | None) -> tuple[Problem, Wrap | None]:
    """The problem with whole turns added to its targets, so that neighbours along a series lie together."""
    y = problem.target
    turns = [] if asked is None else _turns_filled(y) if asked == AUTO else [float(asked)]
    if not turns:
        return problem, None
    dates = [column for column, variable in enumerate(problem.variables) if variable.kind == "date"]
    in_series = bool(dates) or problem.n_inputs == 1
    order = np.lexsort((y, problem.inputs[:, dates[0] if dates else 0]))
    if asked == AUTO and not (in_series and _crosses(y[order], turns[0])):
        return problem, None
    wrap = Wrap(_low(y, turns[0]), turns[0])
    arrows = np.exp(2j * np.pi * (y[order] % wrap.turn) / wrap.turn)
    if in_series and len(y) >= FEWEST_TIMES:
        means = np.convolve(arrows, np.ones(2 * _NEIGHBOURS + 1), "same")
    else:
        means = np.full(len(y), arrows.sum())
    centres, target = np.unwrap(np.angle(means)) * wrap.turn / (2 * np.pi), y.copy()
    # A code such as 999 is no direction, and stays far from the curve.
    beyond = np.where(_is_angle(y[order], wrap), 0, np.sign(y[order] - wrap.low))
    target[order] = np.where(beyond, centres + y[order], centres + wrap.shortest(y[order] - centres))
    return replace(problem, target=target), wrap


def _low(y: Floats, turn: float) -> float:
    return -turn / 2 if np.mean((y < 0) & (y >= -turn / 2)) > np.mean((y > turn / 2) & (y <= turn)) else 0.0


def _is_angle(y: Floats, wrap: Wrap) -> Mask:
    return abs(y - wrap.low - wrap.turn / 2) <= (0.5 + _EDGE) * wrap.turn


def _turns_filled(y: Floats) -> list[float]:
    """The usual turn whose range the targets keep to, and reach both ends of."""
    if len(y) < FEWEST_TIMES:
        return []
    some, width = y[:: len(y) // 20_000 + 1], float(y.max()) - float(y.min())
    for turn in (turn for turn in _USUAL_TURNS if width >= (1 - 2 * _EDGE) * turn):
        inside = some[(some >= (low := _low(some, turn)) - 1e-3) & (some <= low + turn + 1e-3)]
        if len(inside) >= (1 - _STRAYS) * len(some) and np.ptp(inside) >= (1 - 2 * _EDGE) * turn:
            return [turn]
    return []


def _crosses(y: Floats, turn: float) -> bool:
    """Whether neighbours jump by nearly a whole turn more often than by half a turn, which junk does not."""
    leaps = abs(np.diff(y.clip(-2 * turn, 2 * turn))) / turn
    whole, half = (np.count_nonzero(abs(leaps - middle) <= 0.05) for middle in (0.95, 0.5))
    return bool(whole >= _FEWEST_CROSSINGS + half and np.cos(2 * np.pi * leaps).mean() > _STEADY)
