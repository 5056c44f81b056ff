"""Reading y off a curve at x, and x at y, with intervals. Values are in the problem's own encoding."""

from collections.abc import Callable
from numbers import Real

import numpy as np

from ransac_explorer.core.arrays import Floats, Mask
from ransac_explorer.mixture.predictor import Predictor

KINDS = CONFIDENCE, PREDICTION = "confidence", "prediction"
_GRID = 1024
_NEAREST, _FURTHEST = 1e-9, 1e6  # in widths of the input's range, from either end of it
_BISECTIONS, _AT_ONCE = 50, 2048


@np.errstate(all="ignore")
def interval(predictor: Predictor, inputs: Floats, level: float, kind: str) -> tuple[Floats, Floats]:
    """Where the true curve lies (confidence), or a new good row will (prediction)."""
    if not isinstance(level, Real) or not 0 < level < 1:
        raise ValueError(f"level must be a number between 0 and 1, not {level!r}.")
    if kind not in KINDS:
        raise ValueError(f"kind must be 'confidence' or 'prediction', not {kind!r}.")
    curve, likelihood = predictor.curve, predictor.likelihood
    x = curve.encoding.features(inputs)
    fitted, reach = curve.model.predict(x), np.full(len(inputs), predictor.reach(level))
    noise = likelihood.at(predictor.domain.encoding.features(inputs), fitted)[0]
    own = curve.model.variance(x)
    if kind == CONFIDENCE and not curve.model.has_parameters and len(own) and not own.any():
        raise ValueError(f"This model ({predictor.description}) does not know how uncertain its curve is.")
    if not curve.model.extrapolates:
        own = predictor.uncertainty(own, inputs, noise)
    below = above = reach * np.sqrt(own)
    if kind == PREDICTION:
        noise = noise * predictor.usual_errors(fitted) ** 2
        below = np.hypot(below, likelihood.residuals_at(-reach, fitted) * np.sqrt(noise))
        above = np.hypot(above, likelihood.residuals_at(reach, fitted) * np.sqrt(noise))
    return curve.target.unscaled(fitted - below), curve.target.unscaled(fitted + above)


def fit_with_interval(
    predictor: Predictor, given: Floats, level: float, kind: str
) -> tuple[Floats, Floats, Floats]:
    """A NaN is a missing input: it is filled in from the rest of its row, and widens the interval."""
    missing = np.isnan(given)
    inputs = predictor.completed(given, missing)
    fitted = predictor.predict(inputs)
    lower, upper = interval(predictor, inputs, level, kind)
    added = predictor.reach(level) * predictor.added_noise(inputs, missing)
    lower, upper = (
        np.where(added > 0, fitted + way * np.hypot(end - fitted, added), end)
        for way, end in ((-1, lower), (1, upper))
    )
    return fitted, lower, upper


def extrapolated(predictor: Predictor, inputs: Floats) -> Mask:
    return predictor.domain.beyond(inputs) > 0


@np.errstate(all="ignore")
def invert(predictor: Predictor, y: Floats, level: float, kind: str) -> tuple[Floats, Floats, Floats]:
    """The input at which the curve is `y`, and the stretch around it over which the band holds `y`.

    All are NaN where the curve does not reach `y`, or does so more than once within the data.
    """
    grid, inside = _grid(predictor)

    def band(x: Floats) -> tuple[Floats, Floats]:
        return interval(predictor, x[:, None], level, kind)

    curve = predictor.predict(grid[:, None])
    low, high = band(grid)
    out, places = np.full((3, len(y)), np.nan), np.arange(len(grid))
    for first in range(0, len(y), _AT_ONCE):
        wanted = y[first : first + _AT_ONCE, None]
        signs = np.sign(curve - wanted)
        crossings = (signs[:, :-1] * signs[:, 1:] < 0) | (signs[:, :-1] == 0)
        crossings &= inside[:-1] | ~(crossings & inside[:-1]).any(axis=1, keepdims=True)
        rows = np.flatnonzero(crossings.sum(axis=1) == 1)
        if len(rows):
            wanted, place = wanted[rows], crossings[rows].argmax(axis=1)
            beyond, target, side = (wanted < low) | (wanted > high), wanted[:, 0], signs[rows, place]
            x = _bisected(_on_side(predictor, target, side), grid[place], grid[place + 1])
            before = np.where(beyond & (places <= place[:, None]), places, -1).max(axis=1)
            after = np.where(beyond & (places > place[:, None]), places, len(grid)).min(axis=1)
            held = _held_by(band, target)
            lower = _bisected(held, np.minimum(grid.take(before + 1, mode="clip"), x), grid[before])
            upper = _bisected(held, np.maximum(grid[after - 1], x), grid.take(after, mode="clip"))
            out[:, first + rows] = (
                x,
                np.where(before < 0, -np.inf, lower),
                np.where(after == len(grid), np.inf, upper),
            )
    return out[0], out[1], out[2]


def _on_side(predictor: Predictor, y: Floats, side: Floats) -> Callable[[Floats], Mask]:
    return lambda x: (predictor.predict(x[:, None]) - y) * side > 0


def _held_by(band: Callable[[Floats], tuple[Floats, Floats]], y: Floats) -> Callable[[Floats], Mask]:
    def holds(x: Floats) -> Mask:
        low, high = band(x)
        return (low <= y) & (y <= high)

    return holds


def _bisected(holds: Callable[[Floats], Mask], inner: Floats, outer: Floats) -> Floats:
    """The last places on the way from `inner` to `outer` at which a test holds."""
    for _ in range(_BISECTIONS):
        middle = inner / 2 + outer / 2
        passed = holds(middle)
        inner, outer = np.where(passed, middle, inner), np.where(passed, outer, middle)
    return inner


def _grid(predictor: Predictor) -> tuple[Floats, Mask]:
    """Places along the input, and which lie within the data. A formula is followed on while monotonic."""
    low, high = predictor.domain.ranges[0]
    if len(predictor.variables) != 1 or predictor.variables[0].kind == "category":
        raise ValueError("x can be read from y only for a model of one input that is a number.")
    if not 0 < (width := high - low) < np.inf:
        raise ValueError(
            "x cannot be read from y: the input never varied, or an older version saved the model."
        )
    steps = width * np.geomspace(_NEAREST, _FURTHEST, _GRID // 4)
    parts = [np.linspace(low, high, _GRID), low + steps[steps < width]]  # doses crowd the low end
    for edge, outwards in ((low, -steps), (high, steps)) if predictor.curve.model.extrapolates else ():
        moves = np.diff(predictor.predict(edge + outwards[:, None]))
        direction = np.sign(moves[moves != 0][:1].sum())
        parts.append(edge + outwards[1:][np.logical_and.accumulate(moves * direction >= 0) & (moves != 0)])
    grid = np.unique(np.concatenate(parts))
    return grid, (low <= grid) & (grid <= high)
