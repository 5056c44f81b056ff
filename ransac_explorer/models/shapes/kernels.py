"""The distances of points from many trial shapes at once, and their places in one shape's frame."""

import numpy as np

from ransac_explorer.core.arrays import Floats
from ransac_explorer.core.kernel import kernel

_AXIS = 5  # numbers for each axis of a trial: its three components, its offset, and its squared stretch


def packed(origin: Floats, axes: Floats, radius: Floats, stretches: Floats) -> Floats:
    """A row for each trial: its radius, and then each axis."""
    out = np.zeros((*axes.shape[:2], _AXIS))
    out[..., : axes.shape[2]] = stretched = axes * stretches[..., None]
    out[..., 3], out[..., 4] = (stretched @ origin[..., None])[..., 0], stretches**2
    return np.column_stack([radius, out.reshape(len(out), -1)]).clip(-1e15, 1e15).astype(np.float32)


@kernel
def distances(trials: Floats, x: Floats) -> Floats:
    """Trials × rows: the length along a trial's axes, less its radius. `x` has three coordinates.

    With one axis it is signed. Where the axes are stretched, it is right to first order (Sampson).
    """
    n_axes, n_rows = trials.shape[1] // _AXIS, x.shape[1]
    out, first, second, third = np.empty((len(trials), n_rows), np.float32), x[0], x[1], x[2]
    for trial in range(len(trials)):
        own, found = trials[trial], out[trial]
        radius, a1, a2, a3, a0, a = own[0], own[1], own[2], own[3], own[4], own[5]
        if n_axes == 1:
            for row in range(n_rows):
                found[row] = a1 * first[row] + a2 * second[row] + a3 * third[row] - a0
            continue
        b1, b2, b3, b0, b = own[6], own[7], own[8], own[9], own[10]
        c1 = c2 = c3 = c0 = np.float32(0)
        if n_axes == 3:
            c1, c2, c3, c0 = own[11], own[12], own[13], own[14]
        for row in range(n_rows):
            u = a1 * first[row] + a2 * second[row] + a3 * third[row] - a0
            v = b1 * first[row] + b2 * second[row] + b3 * third[row] - b0
            w = c1 * first[row] + c2 * second[row] + c3 * third[row] - c0
            length = np.sqrt(u * u + v * v + w * w)
            found[row] = (
                length - radius if a == b else (length - radius) * length / np.sqrt(a * u * u + b * v * v)
            )
    return out


@kernel
def local(origin: Floats, frame: Floats, x: Floats) -> Floats:
    """Points in a frame's own coordinates."""
    out, last = np.empty(x.shape), len(x) - 1
    for axis in range(len(x)):
        a, b, c = frame[axis, 0], frame[axis, 1], frame[axis, last] * (last == 2)
        u, v, w, found = origin[0], origin[1], origin[last], out[axis]
        for row in range(len(found)):
            found[row] = a * (x[0, row] - u) + b * (x[1, row] - v) + c * (x[last, row] - w)
    return out
