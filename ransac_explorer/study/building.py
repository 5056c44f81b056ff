"""The paper's experiment on a building's electricity use (its section 5.2)."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ransac_explorer.core.problem import Problem
from ransac_explorer.core.settings import PAPER_SETTINGS
from ransac_explorer.datasets import inject_outliers
from ransac_explorer.study.catalog import STUDIES, Options
from ransac_explorer.study.draws import Draw, fingerprint
from ransac_explorer.study.methods import AUTOMATIC, all_methods, chosen_methods
from ransac_explorer.study.public_data import BUILDING, read_sets
from ransac_explorer.study.quantities import PAPER_SHARES
from ransac_explorer.study.sweep import Sweep

RUNS = 30
TRAINING_ROWS = 2104
FAR_VALUE = 10.0
SETTINGS = replace(
    PAPER_SETTINGS,
    hidden_units=6,
    subset_size=17,
    confidence=0.96,
    outlier_fraction=0.3,
    noise=0.01,
    min_distance=0.1,
)


@dataclass(frozen=True, eq=False)
class BuildingData:
    problem: Problem
    outlier_share: float = 0.0
    error_label = "RMSE on the clean test rows"
    about = (
        "PROBEN1's building2: hourly electricity use from 14 inputs. In a share of the first 2,104 rows one "
        "input, chosen at random, is set to 10; the other 2,104 rows are the test. The networks have 6 "
        "hidden units, and RANSAC and PRANSAC the paper's s = 17, ε = 0.3, σ = 0.01 and p = 0.96."
    )

    @property
    def n_inputs(self) -> int:
        return self.problem.n_inputs

    def identity(self) -> dict[str, Any]:
        return {"data": fingerprint(self.problem)}

    def changed(self, name: str, value: Any) -> "BuildingData":
        return replace(self, **{name: value})

    def draw(self, seed: int) -> Draw:
        clean = self.problem.take(np.arange(TRAINING_ROWS))
        moved, outliers = inject_outliers(clean, self.outlier_share, "far-input", seed)
        spoiled = replace(clean, inputs=np.where(moved.inputs == clean.inputs, clean.inputs, FAR_VALUE))
        return Draw(
            spoiled, outliers, self.problem.inputs[TRAINING_ROWS:], self.problem.target[TRAINING_ROWS:]
        )


class Building(Sweep):
    name = "building"

    def __init__(self, options: Options) -> None:
        source = BuildingData(read_sets([BUILDING], options.data)[0])
        usual = ("mse", "lmls", "ransac", "pransac", AUTOMATIC)
        self.offered = all_methods(SETTINGS)
        methods = chosen_methods(options, self.offered, usual, source.n_inputs)
        runs = options.runs or RUNS
        title = STUDIES[self.name].title
        super().__init__(title, source, methods, values=PAPER_SHARES[::2], runs=runs, seed=options.seed)
