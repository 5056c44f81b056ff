"""Point-wise against model-wise consensus on shapes, as the outliers grow."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ransac_explorer.core.run import Run
from ransac_explorer.core.settings import MODEL_WISE, POINT_WISE, Settings
from ransac_explorer.datasets.scenes import SCENES, SceneRecipe
from ransac_explorer.study.base import Study, Task
from ransac_explorer.study.by_share import ByShare
from ransac_explorer.study.catalog import STUDIES, Options
from ransac_explorer.study.charts import Axis, Chart, Table
from ransac_explorer.study.methods import AUTOMATIC, chosen_methods, methods_labelled
from ransac_explorer.study.results import SPREAD_CAPTION, Measurement, Results

NAMES = ("line", "ring", "plane", "star")
SHARES = (0.2, 0.4, 0.5, 0.6, 0.7, 0.8)
RUNS, TRIALS, POINTS = 30, 300, 400
LABELS = {POINT_WISE: "Point-wise", MODEL_WISE: "Model-wise", AUTOMATIC: "Automatic"}
_OFFERED = methods_labelled(LABELS)
_MISLABELLED = ByShare("mislabelled", "outlier_share", SHARES)


class Shapes(Study):
    name = "shapes"
    offered = _OFFERED
    keys = ("scene", "method", "outlier_share", "run")
    measures = ("mislabelled", "start_purity", "seconds")

    def __init__(self, options: Options) -> None:
        self.methods = chosen_methods(replace(options, rivals=False), self.offered, LABELS)
        self.title, self.runs, self.seed = STUDIES[self.name].title, options.runs or RUNS, options.seed
        self.about = (
            f"Each run draws {POINTS} points, some on shapes and the others uniform, and is scored by the "
            f"share that it mislabels. The paper's two algorithms share {TRIALS} trials, and are told σ and "
            "the number of shapes. The automatic fit is told neither. A start's purity is the share of its "
            "points that lie on one and the same shape."
        )

    def identity(self) -> dict[str, Any]:
        return {"seed": self.seed}

    def tasks(self) -> Iterator[Task]:
        for index in range(self.runs):
            for scene in NAMES:
                for share in SHARES:
                    recipe = SceneRecipe(scene, POINTS, outlier_share=share, seed=self.seed + index)
                    for method in self.methods:
                        labels = {"scene": scene, "method": method.name, "outlier_share": share, "run": index}
                        yield Task(labels, partial(_one_run, recipe, method.name))

    def charts(self, results: Results) -> dict[str, Chart]:
        axes = Axis("outliers", percent=True), Axis("points mislabelled", percent=True)
        return {
            scene: Chart(
                SCENES[scene].label,
                *axes,
                _MISLABELLED.series(results.where(scene=scene), self.methods),
                SPREAD_CAPTION,
            )
            for scene in NAMES
        }

    def tables(self, results: Results) -> list[Table]:
        titles = {scene: f"Points mislabelled: {SCENES[scene].label.lower()}" for scene in NAMES}
        return [
            _MISLABELLED.table(title, "outliers", results.where(scene=scene), self.methods)
            for scene, title in titles.items()
        ]


def _one_run(recipe: SceneRecipe, method: str, run: Run) -> Measurement:
    from ransac_explorer.fit import fit

    sample = recipe.sample()
    settings = Settings(shape=recipe.shape, n_structures="auto", random_state=recipe.seed)
    if method != AUTOMATIC:
        told = {"noise": recipe.noise, "n_structures": recipe.structure_count, "n_trials": TRIALS}
        settings = replace(settings, method=method, refinement="threshold", **told)  # type: ignore[arg-type]
    result = fit(sample.problem, settings, run.serial())
    start = sample.labels[result.start]
    return {
        "mislabelled": sample.mislabelled(result.verdict.labels),
        "start_purity": np.bincount(start[start >= 0], minlength=1).max() / max(len(start), 1),
        "seconds": round(result.seconds, 6),
    }
