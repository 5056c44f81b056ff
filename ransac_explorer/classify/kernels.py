"""The weight functions, and the row-by-row learners that call them."""

import math

import numpy as np

from ransac_explorer.classify.settings import TUNING
from ransac_explorer.core.arrays import Floats, Ints, Mask
from ransac_explorer.core.kernel import inner, kernel

FUNCTIONS = tuple(TUNING)
_ANDREWS, _BISQUARE, _CAUCHY, _FAIR, _HUBER, _LOGISTIC, _TALWAR, _WELSCH, _CONSTANT = range(len(FUNCTIONS))


@inner
def _weight(function: int, reduced: float) -> float:
    """`reduced` is the error over k s."""
    r = abs(reduced)
    if function == _CONSTANT or r < 1e-12:
        return 1.0
    if function == _BISQUARE:
        return (1 - r * r) ** 2 if r < 1 else 0.0
    if function == _ANDREWS:
        return math.sin(r) / r if r < math.pi else 0.0
    if function == _CAUCHY:
        return 1 / (1 + r * r)
    if function == _FAIR:
        return 1 / (1 + r)
    if function == _HUBER:
        return 1 / max(1.0, r)
    if function == _LOGISTIC:
        return math.tanh(r) / r
    if function == _TALWAR:
        return 1.0 if r < 1 else 0.0
    return math.exp(-r * r)


@inner
def _decay(power: float) -> float:
    """exp(−power) to 1e-13, as (e^(−power/64))⁶⁴ by a series, which vectorises where `math.exp` does not."""
    x, value = -min(power, 40.0) / 64, 1.0
    for order in (8, 7, 6, 5, 4, 3, 2, 1):
        value = 1 + value * x * (1 / order)
    for _ in range(6):
        value *= value
    return value


@kernel
def weights(function: int, reduced: Floats) -> Floats:
    out = np.empty(len(reduced))
    for row in range(len(reduced)):
        out[row] = _weight(function, reduced[row])
    return out


@kernel
def linear_steps(
    order: Ints,
    features: Floats,
    classes: Ints,
    trusted: Mask,
    targets: Floats,
    balance: Floats,
    rate: float,
    gain_cap: float,
    function: int,
    reach: Floats,
    coefficients: Floats,
    shared: bool,
) -> None:
    """b += η w(e) e x for each row in `order`, in place, on the outputs that have a target for its class.

    `reach` is k s for each output. A `shared` weight comes from the row's worst output.
    """
    n_outputs, n_features = len(coefficients), features.shape[1]
    errors = np.empty(n_outputs)
    for row in order:
        label = classes[row]
        length, worst = 1.0, -np.inf
        for column in range(n_features):
            length += features[row, column] ** 2
        for output in range(n_outputs):
            if targets[label, output]:
                value = coefficients[output, n_features]
                for column in range(n_features):
                    value += coefficients[output, column] * features[row, column]
                errors[output] = targets[label, output] - value
                worst = max(worst, errors[output] * targets[label, output])
        gain = min(rate * balance[label], gain_cap / length)
        for output in range(n_outputs):
            if targets[label, output]:
                step = gain * errors[output]
                if not trusted[row]:
                    step *= _weight(function, (worst if shared else errors[output]) / reach[output])
                for column in range(n_features):
                    coefficients[output, column] += step * features[row, column]
                coefficients[output, n_features] += step


@kernel
def kernel_steps(
    order: Ints,
    features: Floats,
    classes: Ints,
    trusted: Mask,
    targets: Floats,
    balance: Floats,
    rate: float,
    gain_cap: float,
    function: int,
    reach: float,
    coefficients: Floats,
    centres: Floats,
    used: Ints,
    width: float,
    radius: float,
) -> None:
    """Each row in `order` becomes a centre with coefficient η w(e) e, or adds that to the nearest one.

    `centres` is features × capacity, and `used[0]` counts those in use. Both change in place.
    """
    (n_outputs, capacity), count = coefficients.shape, used[0]
    squares, near, values = np.empty(capacity), np.empty(capacity), np.empty(n_outputs)
    for row in order:
        label, length = classes[row], 1.0
        squares[:count] = 0.0
        near[:count] = 1.0
        for column in range(features.shape[1]):
            value = features[row, column]
            for centre in range(count):
                squares[centre] += (centres[column, centre] - value) ** 2
            if not width:
                length += value * value
                for centre in range(count):
                    near[centre] += centres[column, centre] * value
        nearest, least = 0, np.inf
        for centre in range(count):
            if squares[centre] < least:
                nearest, least = centre, squares[centre]
        for centre in range(count if width else 0):
            near[centre] = _decay(squares[centre] / (2 * width * width))
        rival = -np.inf
        for output in range(n_outputs):
            value = 0.0
            for centre in range(count):
                value += coefficients[output, centre] * near[centre]
            values[output] = value
            if output != label:
                rival = max(rival, value)
        margin = values[0] * targets[label, 0] if n_outputs == 1 else (values[label] - rival) / 2
        gain = min(rate * balance[label], gain_cap / length)
        if not trusted[row]:
            gain *= _weight(function, (1 - margin) / reach)
        if not gain:
            continue
        if least > radius * radius and count < capacity:
            nearest, count = count, count + 1
            for column in range(features.shape[1]):
                centres[column, nearest] = features[row, column]
        for output in range(n_outputs):
            coefficients[output, nearest] += gain * (targets[label, output] - values[output])
    used[0] = count
