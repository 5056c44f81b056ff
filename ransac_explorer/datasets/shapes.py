"""The true functions behind generated regression data."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ransac_explorer.core.arrays import Floats


@dataclass(frozen=True)
class Shape:
    """A function of at least `n_inputs` inputs, each within `domain`; uniform outliers fill `target_range`.

    The paper's shapes (`from_paper`) have noise on the input as well as on the target.
    """

    label: str
    function: Callable[[Floats], Floats]
    n_inputs: int = 1
    domain: tuple[float, float] = (-2.0, 2.0)
    target_range: tuple[float, float] = (-2.0, 2.0)
    outlier_kind: str = "uniform"
    from_paper: bool = False
    runs: bool = False  # whether its first outliers are a stuck and a shifted stretch


def _cusp(x: Floats) -> Floats:
    return np.abs(x[:, 0]) ** (2 / 3)


def _line(x: Floats) -> Floats:
    return 0.6 * x.sum(axis=1) / np.sqrt(x.shape[1]) + 0.2


def _sine(x: Floats) -> Floats:
    return np.sin(np.pi * x[:, 0])


def _peak(x: Floats) -> Floats:
    return 2 * np.exp(-0.5 * (x[:, 0] / 0.3) ** 2) - 0.75


def _step(x: Floats) -> Floats:
    return np.where(x[:, 0] < 0, -0.75, 0.75)


def _surface(x: Floats) -> Floats:
    return 3 * x[:, 0] * np.exp(-(x[:, 0] ** 2) - x[:, 1] ** 2)


def _friedman(x: Floats) -> Floats:
    return 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2 + 10 * x[:, 3] + 5 * x[:, 4]


def _sensor(x: Floats) -> Floats:
    """Days: a slow drift under a daily cycle."""
    turns = 2 * np.pi * x[:, 0]
    return 0.4 * np.sin(x[:, 0] / 9) + 0.8 * np.sin(turns) + 0.25 * np.cos(2 * turns)


SHAPES = {
    "case-1": Shape("The paper's Case I", _cusp, from_paper=True),
    "case-2": Shape("The paper's Case II", _cusp, outlier_kind="far", from_paper=True),
    "line": Shape("Line", _line),
    "sine": Shape("Sine", _sine),
    "peak": Shape("Peak", _peak),
    "step": Shape("Step", _step),
    "sensor": Shape("Sensor series", _sensor, domain=(0.0, 42.0), target_range=(-3.0, 3.0), runs=True),
    "surface": Shape("Surface (2 inputs)", _surface, n_inputs=2),
    "friedman": Shape("Friedman #1 (5 inputs)", _friedman, 5, (0.0, 1.0), (-10.0, 40.0)),
}
