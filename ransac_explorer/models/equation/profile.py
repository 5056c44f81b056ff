"""Profile-likelihood intervals, which follow the asymmetry of the sum of squares."""

import math

from ransac_explorer.core.arrays import Floats
from ransac_explorer.models.equation.program import Program, WeightedRows

_MOST_POINTS, _STEPS = 30, 30
_NEAR_ENOUGH = 2e-3  # the relative precision of an end, which is not quoted more finely
_MOST_GROWTH = 4.0  # the factor by which the distance from the estimate may grow between points
_ENDLESS = 1e4  # times the symmetric interval's half width: an end further out counts as open
_TOLERANCE = 1e-3  # noise variances, to which each sum of squares is minimised


def profile_end(
    program: Program,
    rows: WeightedRows,
    best: Floats,
    cost: float,
    covariance: Floats,
    index: int,
    reach: float,
) -> float:
    """Where the weighted sum of squares, least over the other parameters, has risen from `cost` by `reach`².

    A negative `reach` asks for the lower end. It is the parameter's bound if the data never rule that out.
    """
    error, bound = math.sqrt(covariance[index, index]), float(program.limits[int(reach > 0), index])
    if not 0 < error < math.inf:
        return bound
    side, target, room = math.copysign(1, reach), abs(reach), abs(bound - best[index])
    inside, inside_rise, outside, outside_rise = 0.0, 0.0, math.inf, math.inf
    point, trend, distance = best, covariance[index] * (side / error**2), target * error
    for _ in range(_MOST_POINTS):
        distance = min(distance, (inside + (_MOST_GROWTH - 1) * room) / _MOST_GROWTH)
        # The others are started both along their trend and where they were.
        starts = (point + trend * [[distance - inside], [0.0]]).clip(*program.limits)
        starts[:, index] = best[index] + side * distance
        found, costs = program.descend(rows, starts, _STEPS, None, _TOLERANCE / (cost + target**2), index)
        rise = math.sqrt(max(costs.min() - cost, 0))
        if abs(rise - target) < _NEAR_ENOUGH * target:
            break
        if rise < target:
            if distance > _ENDLESS * target * error or distance >= room * (1 - 1 / _ENDLESS):
                return bound
            trend = (found[costs.argmin()] - point) / (distance - inside)
            slope = (rise - inside_rise) / (distance - inside)
            point, inside, inside_rise = found[costs.argmin()], distance, rise
        else:
            outside, outside_rise = distance, rise
        if outside == math.inf:
            distance = min(distance + (target - rise) / max(slope, 1e-300), _MOST_GROWTH * distance)
        else:
            share = (target - inside_rise) / (outside_rise - inside_rise)
            distance = inside + (outside - inside) * min(max(share, 0.1), 0.98)
            if outside - inside < _NEAR_ENOUGH * outside:
                break
    else:
        return bound if outside == math.inf else float(best[index] + side * outside)
    return float(best[index] + side * distance)
