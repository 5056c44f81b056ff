"""What a classifier chose and found. Every value is frozen, and importing this module loads no numba."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ransac_explorer.classify.predictor import ClassPredictor
from ransac_explorer.classify.settings import ClassifierSettings
from ransac_explorer.classify.training import Step
from ransac_explorer.core.arrays import Floats, Ints, Mask
from ransac_explorer.core.problem import Problem


@dataclass(frozen=True, eq=False)
class Classification:
    """Arrays over rows follow `problem`, and a class is an index into its target's levels.

    `score` is the estimated chance that a row's label is wrong. `suggested` is the likeliest class of a
    `suspect` row, and the given one of any other. `margin` is for the given class: below 0 is the wrong side.
    `chosen` holds the value taken for each "auto" that the method reads.
    """

    problem: Problem
    settings: ClassifierSettings
    chosen: dict[str, Any]
    steps: tuple[Step, ...]
    predictor: ClassPredictor
    predicted: Ints
    suggested: Ints
    score: Floats
    suspect: Mask
    margin: Floats
    weights: Floats
    notes: tuple[str, ...]
    seconds: float

    def ranking(self) -> Ints:
        """The suspect rows, the surest first."""
        rows = self.suspect.nonzero()[0]
        return rows[np.lexsort((self.margin[rows], -self.score[rows]))]

    def predictor_at(self, step: int) -> ClassPredictor:
        return replace(self.predictor, model=self.steps[step].model)
