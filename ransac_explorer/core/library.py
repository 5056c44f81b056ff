"""The equations that have a name. Each is only data, with no code or starting values of its own."""

from dataclasses import dataclass
from itertools import pairwise


@dataclass(frozen=True)
class Relabelling:
    """Another set of parameter values that gives the same curve, so that results come in one order.

    If the parameter `lesser` exceeds `greater`, those two are exchanged, as is each `swapped` pair, and the
    `negated` ones change sign.
    """

    lesser: str
    greater: str
    swapped: tuple[tuple[str, str], ...] = ()
    negated: tuple[str, ...] = ()


@dataclass(frozen=True)
class Entry:
    """`parameters` maps each name to its meaning and to a value that shows the shape for x from 0 to 10."""

    title: str
    text: str
    parameters: dict[str, tuple[str, float]]
    positive: tuple[str, ...] = ()
    relabellings: tuple[Relabelling, ...] = ()
    log_x: bool = False  # whether it is usually drawn on a log axis


_OFFSET = {"offset": ("the baseline", 0.0)}
_PLATEAUS = {"bottom": ("the lower plateau", 0.0), "top": ("the upper plateau", 1.0)}
_DOSE = _PLATEAUS | {
    "ec50": ("the dose that gives half the response", 4.0),
    "hill": ("the steepness, negative for a falling curve", 4.0),
}
_VMAX = {"vmax": ("the greatest rate", 1.0), "km": ("the concentration at half that rate", 1.5)}
_BINDING = {"bmax": ("the greatest specific binding", 1.0), "kd": ("the dissociation constant", 1.0)}
_GROWTH = {
    "capacity": ("the final size", 1.0),
    "rate": ("the growth rate", 1.0),
    "midpoint": ("where growth is fastest", 4.0),
}
_WAVE = {
    "amplitude": ("the height of a crest", 1.0),
    "period": ("the length of a cycle", 3.0),
    "phase": ("the phase at x = 0, in radians", 0.0),
}
_PEAKS = {
    "gaussian": ("height{0} * exp(-((x - centre{0}) / width{0})^2 / 2)", "standard deviation"),
    "lorentzian": ("height{0} / (1 + ((x - centre{0}) / width{0})^2)", "half width at half height"),
}
_MOST_PEAKS = 5


def _peaks(shape: str, count: int) -> Entry:
    term, width = _PEAKS[shape]
    suffixes = [str(number + 1) for number in range(count)] if count > 1 else [""]
    parameters: dict[str, tuple[str, float]] = {}
    for place, suffix in enumerate(suffixes):
        parameters |= {
            f"height{suffix}": ("the peak's height above the baseline", 1 - 0.3 * (place % 2)),
            f"centre{suffix}": ("the peak's position", 10 * (place + 0.5) / count),
            f"width{suffix}": (f"the peak's {width}", 1.2 / count),
        }
    return Entry(
        f"{shape.capitalize()} peak" if count == 1 else f"{count} {shape.capitalize()} peaks",
        f"y = {' + '.join(map(term.format, suffixes))} + offset",
        parameters | _OFFSET,
        tuple(f"width{suffix}" for suffix in suffixes),
        tuple(
            Relabelling(
                f"centre{a}", f"centre{b}", tuple((part + a, part + b) for part in ("height", "width"))
            )
            for a, b in pairwise(suffixes)
        ),
    )


LIBRARY: dict[str, Entry] = {
    "line": Entry(
        "Straight line",
        "y = intercept + slope * x",
        {"intercept": ("the value at x = 0", 3.0), "slope": ("the rise for each unit of x", 1.0)},
    ),
    "line-through-origin": Entry(
        "Line through the origin", "y = slope * x", {"slope": ("the rise for each unit of x", 1.0)}
    ),
    "broken-line": Entry(
        "Broken line",
        "y = level + slope1 * min(x - knot, 0) + slope2 * max(x - knot, 0)",
        {
            "level": ("the value at the break", 1.0),
            "slope1": ("the slope before the break", 1.0),
            "knot": ("where the line breaks", 5.0),
            "slope2": ("the slope after the break", 0.1),
        },
    ),
    "dose-response": Entry(
        "Dose response, 4 parameters",
        "y = bottom + (top - bottom) / (1 + (x / ec50)^-hill)",
        _DOSE,
        ("ec50",),
        (Relabelling("bottom", "top", negated=("hill",)),),
        log_x=True,
    ),
    "dose-response-5": Entry(
        "Dose response, 5 parameters",
        "y = bottom + (top - bottom) / (1 + (x / ec50)^-hill * (2^(1 / asymmetry) - 1))^asymmetry",
        _DOSE | {"asymmetry": ("1 for a symmetric curve", 0.4)},
        ("ec50", "asymmetry"),
        log_x=True,
    ),
    "sigmoid": Entry(
        "Sigmoid, or response to a log dose",
        "y = bottom + (top - bottom) / (1 + exp(-(x - midpoint) / width))",
        _PLATEAUS
        | {"midpoint": ("where the curve is half way", 5.0), "width": ("negative for a falling curve", 0.8)},
        relabellings=(Relabelling("bottom", "top", negated=("width",)),),
    ),
    "michaelis-menten": Entry("Michaelis-Menten", "y = vmax * x / (km + x)", _VMAX, ("km",)),
    "substrate-inhibition": Entry(
        "Substrate inhibition",
        "y = vmax * x / (km + x * (1 + x / ki))",
        _VMAX | {"ki": ("the inhibition constant", 3.0)},
        ("km", "ki"),
    ),
    "hill": Entry(
        "Hill binding",
        "y = bmax / (1 + (x / kd)^-hill)",
        _BINDING | {"kd": ("the concentration at half binding", 3.0), "hill": ("the cooperativity", 2.5)},
        ("kd",),
    ),
    "total-binding": Entry(
        "One site and nonspecific binding",
        "y = bmax * x / (kd + x) + nonspecific * x",
        _BINDING | {"nonspecific": ("the slope of the nonspecific binding", 0.08)},
        ("kd",),
    ),
    "two-site-binding": Entry(
        "Two-site binding",
        "y = bmax1 * x / (kd1 + x) + bmax2 * x / (kd2 + x)",
        {
            "bmax1": ("the capacity of the tighter site", 1.0),
            "kd1": ("its dissociation constant", 0.1),
            "bmax2": ("the capacity of the weaker site", 2.0),
            "kd2": ("its dissociation constant", 9.0),
        },
        ("kd1", "kd2"),
        (Relabelling("kd1", "kd2", (("bmax1", "bmax2"),)),),
    ),
    "exponential": Entry(
        "Exponential",
        "y = amplitude * exp(-x / tau) + offset",
        {"amplitude": ("the height at x = 0", 1.0), "tau": ("the time constant, negative for growth", 2.5)}
        | _OFFSET,
    ),
    "two-exponentials": Entry(
        "Two-phase decay",
        "y = amplitude1 * exp(-x / tau1) + amplitude2 * exp(-x / tau2) + offset",
        {
            "amplitude1": ("the size of the fast phase", 1.0),
            "tau1": ("its time constant", 0.4),
            "amplitude2": ("the size of the slow phase", 1.0),
            "tau2": ("its time constant", 8.0),
        }
        | _OFFSET,
        ("tau1", "tau2"),
        (Relabelling("tau1", "tau2", (("amplitude1", "amplitude2"),)),),
    ),
    "stretched-exponential": Entry(
        "Stretched exponential",
        "y = amplitude * exp(-(x / tau)^beta) + offset",
        {"amplitude": ("the height at x = 0", 1.0), "tau": ("the time constant", 2.0)}
        | {"beta": ("the stretching exponent", 0.6)}
        | _OFFSET,
        ("tau", "beta"),
    ),
    "association": Entry(
        "Rise to a plateau",
        "y = plateau * (1 - exp(-rate * x))",
        {"plateau": ("the final value", 1.0), "rate": ("the rate constant", 0.5)},
    ),
    "exponential-growth": Entry(
        "Exponential growth",
        "y = initial * exp(rate * x)",
        {"initial": ("the size at x = 0", 1.0), "rate": ("the growth rate", 0.35)},
    ),
    "logistic-growth": Entry("Logistic growth", "y = capacity / (1 + exp(-rate * (x - midpoint)))", _GROWTH),
    "gompertz": Entry("Gompertz growth", "y = capacity * exp(-exp(-rate * (x - midpoint)))", _GROWTH),
    "power-law": Entry(
        "Power law",
        "y = factor * x^exponent",
        {"factor": ("the value at x = 1", 1.0), "exponent": ("the slope on log axes", 0.5)},
    ),
    "sine": Entry(
        "Sine", "y = amplitude * sin(2 * pi * x / period + phase) + offset", _WAVE | _OFFSET, ("period",)
    ),
    "damped-sine": Entry(
        "Damped sine",
        "y = amplitude * exp(-x / tau) * sin(2 * pi * x / period + phase) + offset",
        _WAVE | {"tau": ("the time constant of the damping", 4.0)} | _OFFSET,
        ("period", "tau"),
    ),
    **{
        shape if count == 1 else f"{shape}-{count}": _peaks(shape, count)
        for shape in _PEAKS
        for count in range(1, _MOST_PEAKS + 1)
    },
}
