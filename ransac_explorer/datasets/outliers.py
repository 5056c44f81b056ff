"""Turning good rows into outliers, in generated data and in a user's own."""

from dataclasses import dataclass, replace

import numpy as np

from ransac_explorer.core.arrays import Floats, Mask
from ransac_explorer.core.problem import Problem

OUTLIER_KINDS = {
    "uniform": "Uniform",
    "far": "Far from the curve",
    "clustered": "Clustered",
    "far-input": "Far in one input",
}

# The four normal distributions of the paper's Case II, whose target range is 4.
_FAR_MEANS = np.array([15.0, -20.0, 30.0, -25.0]) / 4
_FAR_SPREADS = np.array([2.0, 3.0, 1.5, 3.0]) / 4
_CLUSTERS = 3
_CLUSTER_WIDTH = 0.03


@dataclass(frozen=True, eq=False)
class Frame:
    """The box that outliers are placed by. Only `movable` inputs are ever changed.

    A uniform outlier keeps its inputs unless `scatters_inputs` is set, as in the paper's Case I.
    """

    input_low: Floats
    input_high: Floats
    target_low: float
    target_high: float
    movable: Mask
    scatters_inputs: bool = False

    @classmethod
    def around(cls, problem: Problem) -> "Frame":
        """The bulk of the data, with room above and below; outliers already there do not stretch it."""
        low, high = np.quantile(problem.target, [0.05, 0.95])
        room = 0.5 * (high - low) or 0.5 * np.ptp(problem.target) or 1.0
        input_low, input_high = problem.inputs.min(axis=0), problem.inputs.max(axis=0)
        numbers = np.array([variable.kind != "category" for variable in problem.variables])
        return cls(input_low, input_high, low - room, high + room, numbers & (input_high > input_low))


def inject_outliers(
    problem: Problem, outlier_share: float, kind: str = "uniform", seed: int = 0, frame: Frame | None = None
) -> tuple[Problem, Mask]:
    """Replace a share of the rows with outliers; return the new problem and the mask of those rows.

    Every row's replacement is drawn whatever the share, so a larger share only adds outliers.
    """
    if not 0 <= outlier_share < 1:
        raise ValueError(f"outlier_share must be a number ≥ 0 and < 1, not {outlier_share!r}.")
    if kind not in OUTLIER_KINDS:
        raise ValueError(f"kind must be one of {', '.join(OUTLIER_KINDS)}, not {kind!r}.")
    generator = np.random.default_rng([seed, 1])
    chosen = generator.permutation(problem.n_rows) < round(outlier_share * problem.n_rows)
    inputs, target = _replacements(problem, kind, frame or Frame.around(problem), generator)
    spoiled = replace(
        problem,
        inputs=np.where(chosen[:, None], inputs, problem.inputs),
        target=np.where(chosen, target, problem.target),
    )
    return spoiled, chosen


def _replacements(
    problem: Problem, kind: str, frame: Frame, generator: np.random.Generator
) -> tuple[Floats, Floats]:
    rows, inputs = problem.n_rows, problem.inputs
    widths, height = frame.input_high - frame.input_low, frame.target_high - frame.target_low
    if kind == "uniform":
        target = frame.target_low + height * generator.random(rows)
        if frame.scatters_inputs:
            inputs = frame.input_low + widths * generator.random(inputs.shape)
        return inputs, target
    if kind == "far":
        source = generator.integers(len(_FAR_MEANS), size=rows)
        middle = frame.target_low + height / 2
        return inputs, middle + height * generator.normal(_FAR_MEANS[source], _FAR_SPREADS[source])
    if kind == "clustered":
        # Each cluster sits over a real row, pushed well towards the farther edge of the frame.
        places = (np.arange(_CLUSTERS) + generator.uniform(0.2, 0.8, _CLUSTERS)) / _CLUSTERS
        anchors = (places * rows).astype(int)[generator.integers(_CLUSTERS, size=rows)]
        upwards = problem.target[anchors] < frame.target_low + height / 2
        target = problem.target[anchors] + np.where(upwards, 0.4, -0.4) * height
        blur = _CLUSTER_WIDTH * widths * frame.movable * generator.normal(size=inputs.shape)
        return inputs[anchors] + blur, target + _CLUSTER_WIDTH * height * generator.normal(size=rows)
    if not frame.movable.any():
        raise ValueError("Outliers that are far in one input need an input that is a number.")
    column = generator.choice(np.flatnonzero(frame.movable), size=rows)
    beyond = widths[column] * generator.uniform(1, 3, rows)
    moved = inputs.copy()
    moved[np.arange(rows), column] = np.where(
        generator.random(rows) < 0.5, frame.input_low[column] - beyond, frame.input_high[column] + beyond
    )
    return moved, problem.target
