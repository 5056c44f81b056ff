"""Least squares for one equation on many groups that share some of its parameters.

For given shared values the groups are independent, so each step costs a small fit for each of them.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from ransac_explorer.core.arrays import Floats, Mask
from ransac_explorer.core.run import Run
from ransac_explorer.models.equation.program import Program, WeightedRows
from ransac_explorer.models.least_squares import covariance_root

_OWN_STEPS, _SHARED_STEPS, _HALVINGS = 100, 60, 12
_SETTLED = 1e-9  # noise variances: no step is taken that promises a smaller gain
_WIDENINGS = 14  # doublings of the distance to an interval's end, before it counts as open
_NEAR_ENOUGH = 1e-3  # the relative precision of an end


@dataclass(frozen=True, eq=False)
class Joint:
    """`shared` marks some of the program's parameters, and `groups` holds each one's rows."""

    program: Program
    shared: Mask
    groups: Sequence[WeightedRows]
    run: Run

    def own_program(self, values: Floats) -> Program:
        """The program with the shared parameters fixed at `values`."""
        names = np.array(self.program.parameters)[self.shared].tolist()
        equation = self.program.equation
        fixed = dict(equation.fixed) | dict(zip(names, values.tolist(), strict=True))
        return Program(replace(equation, fixed=fixed), self.program.inputs, self.program.log_target)

    def at(self, shared: Floats, starts: Floats) -> "Point":
        """With each group's own parameters at their best for these shared values."""
        shared = shared.clip(*self.program.limits[:, self.shared])
        program, values, cost = self.own_program(shared), starts.copy(), 0.0
        values[:, self.shared] = shared
        for row, rows in zip(values, self.groups, strict=True):
            self.run.check()
            found, costs = program.descend(rows, row[None, ~self.shared], _OWN_STEPS)
            row[~self.shared], cost = found[0], cost + float(costs[0])
        return Point(self, values, cost)

    def solve(self, start: "Point", held: int | None = None) -> "Point":
        """Gauss-Newton on the shared parameters, of which one may be `held`."""
        point, (lowest, highest) = start, self.program.limits[:, self.shared]
        for _ in range(_SHARED_STEPS if math.isfinite(start.cost) else 0):
            jacobian, weights, pull = point.reduced
            shared = point.shared
            free = ~((shared <= lowest) & (pull < 0) | (shared >= highest) & (pull > 0))
            free &= np.arange(len(free)) != held
            root, step = _covariance_root(jacobian[free], weights), np.zeros(len(free))
            step[free] = root.T @ (root @ pull[free])
            if not _SETTLED < step @ pull < np.inf:
                break
            tried = (self.at(shared + step / 2**halving, point.values) for halving in range(_HALVINGS))
            if (better := next((item for item in tried if item.cost < point.cost), None)) is None:
                break
            point = better
        return point

    def interval_end(self, best: "Point", place: int, reach: float) -> float:
        """Where a shared parameter's profile has risen by `reach`²; a negative `reach` asks for the lower."""
        from scipy.optimize import brentq  # slow to import

        bound = float(self.program.limits[int(reach > 0), self.shared][place])
        step = reach * float(np.hypot.reduce(best.shared_root[:, place], initial=0.0))
        rise = partial(self._rise, best, place, reach)
        inner = centre = float(best.shared[place])
        for doubling in range(_WIDENINGS if math.isfinite(step) else 0):
            outer = centre + step * 2**doubling
            if (outer - bound) * reach >= 0:  # the equation may have no value at the bound itself
                outer = (inner + bound) / 2
            if rise(outer) >= 0:
                return float(brentq(rise, inner, outer, xtol=_NEAR_ENOUGH * abs(step), disp=False))
            inner = outer
        return bound

    def _rise(self, best: "Point", place: int, reach: float, value: float) -> float:
        shared = best.shared.copy()
        shared[place] = value
        cost = self.solve(self.at(shared, best.values), place).cost
        return math.sqrt(min(max(cost - best.cost, 0), 1e6)) - abs(reach)


@dataclass(frozen=True, eq=False)
class Point:
    """`values` has a row of all the parameters for each group, and `cost` is their sum of squares."""

    joint: Joint
    values: Floats
    cost: float

    @property
    def shared(self) -> Floats:
        return self.values[0, self.joint.shared]

    @cached_property
    def _linearised(self) -> Sequence[tuple[Floats, Floats, Floats, Floats]]:
        """Four arrays for each group, with its own parameters profiled out.

        They are a root of its own parameters' covariance, their derivatives by the shared ones, the shared
        ones' Jacobian after that adjustment, and its part of the shared ones' gradient.
        """
        joint, parts = self.joint, []
        for values, rows in zip(self.values, joint.groups, strict=True):
            fitted, jacobian = joint.program.linearised(values, rows.x)
            own, common = jacobian[~joint.shared], jacobian[joint.shared]
            root = _covariance_root(own, rows.weights)
            following = -root.T @ (root @ ((own * rows.weights) @ common.T))
            parts.append(
                (root, following, common + following.T @ own, common @ (rows.weights * (rows.y - fitted)))
            )
        return parts

    @cached_property
    def reduced(self) -> tuple[Floats, Floats, Floats]:
        """The Jacobian, weights and gradient of the problem in the shared parameters alone."""
        *_, jacobians, pulls = zip(*self._linearised, strict=True)
        return (
            np.hstack(jacobians),
            np.concatenate([rows.weights for rows in self.joint.groups]),
            np.sum(pulls, axis=0),
        )

    @cached_property
    def shared_root(self) -> Floats:
        return _covariance_root(*self.reduced[:2])

    def own_root(self, group: int) -> Floats:
        """A root of the covariance of a group's own parameters, as if the shared values were exact."""
        return self._linearised[group][0]

    def root(self, group: int) -> Floats:
        """A root of the covariance of all of a group's parameters. Its shared rows are their uncertainty."""
        shared, (own, following, *_) = self.joint.shared, self._linearised[group]
        out = np.zeros((len(shared),) * 2)
        out[np.ix_(~shared, ~shared)] = own
        out[np.ix_(shared, ~shared)] = self.shared_root @ following.T
        out[np.ix_(shared, shared)] = self.shared_root
        return out


def _covariance_root(jacobian: Floats, weights: Floats) -> Floats:
    return covariance_root(np.ascontiguousarray(np.nan_to_num(jacobian, posinf=0, neginf=0)), weights)
