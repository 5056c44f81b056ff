"""Accuracy against the share of training labels that are flipped."""

import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ransac_explorer.classify.evaluation import balanced_accuracy, confusion
from ransac_explorer.classify.settings import METHODS, ClassifierSettings
from ransac_explorer.core.arrays import Ints
from ransac_explorer.core.problem import Problem
from ransac_explorer.core.run import Run
from ransac_explorer.datasets.classes import CLASS_SETS, labelled
from ransac_explorer.study.base import Study, Task
from ransac_explorer.study.by_share import ByShare
from ransac_explorer.study.catalog import STUDIES, Options
from ransac_explorer.study.charts import Axis, Chart, Table
from ransac_explorer.study.methods import chosen_methods, methods_labelled
from ransac_explorer.study.results import SPREAD_CAPTION, Measurement, Results
from ransac_explorer.study.scoring import precision_and_recall

SETS = ("iris", "wine", "breast-cancer")
SHARES = (0.0, 0.1, 0.2, 0.3, 0.4)
RUNS = 20
LOGISTIC, TEXTBOOK_ROLAM = "logistic", "rolam-textbook"
LABELS = {**METHODS, TEXTBOOK_ROLAM: "ROLAM, textbook", LOGISTIC: "Logistic regression"}
_OFFERED = methods_labelled(LABELS)
_ACCURACY = ByShare("accuracy", "flipped_share", SHARES, higher_is_better=True)


class LabelNoise(Study):
    name = "label-noise"
    offered = _OFFERED
    keys = ("data", "method", "flipped_share", "run")
    measures = ("accuracy", "precision", "recall", "seconds")

    def __init__(self, options: Options) -> None:
        self.methods = chosen_methods(replace(options, rivals=False), self.offered, LABELS)
        self.title, self.runs, self.seed = STUDIES[self.name].title, options.runs or RUNS, options.seed
        self.about = (
            "Each run holds out 30% of each class, moves a share of the other labels to another class, "
            "and scores balanced accuracy on the held-out rows, whose labels are left true. Every method has "
            "its defaults and standardised inputs. Precision and recall are those of the suspect labels; "
            "logistic regression suspects each label that it disagrees with."
        )

    def identity(self) -> dict[str, Any]:
        return {"seed": self.seed}

    def tasks(self) -> Iterator[Task]:
        for index in range(self.runs):
            for data in SETS:
                for share in SHARES:
                    for method in self.methods:
                        labels = {"data": data, "method": method.name, "flipped_share": share, "run": index}
                        yield Task(labels, partial(_one_run, data, method.name, share, self.seed + index))

    def charts(self, results: Results) -> dict[str, Chart]:
        charts = {
            "accuracy": self._chart("All three sets", results, "Means over the sets and the runs.", False)
        }
        for data in SETS:
            charts[data] = self._chart(CLASS_SETS[data].label, results.where(data=data), SPREAD_CAPTION, True)
        return charts

    def tables(self, results: Results) -> list[Table]:
        parts = {
            "all three sets": results,
            **{CLASS_SETS[d].label.lower(): results.where(data=d) for d in SETS},
        }
        return [
            _ACCURACY.table(f"Balanced accuracy, {name}", "flipped", part, self.methods)
            for name, part in parts.items()
        ]

    def _chart(self, title: str, results: Results, caption: str, bars: bool) -> Chart:
        axes = Axis("training labels flipped", percent=True), Axis("balanced accuracy", percent=True)
        return Chart(title, *axes, _ACCURACY.series(results, self.methods, bars), caption)


def _one_run(data: str, method: str, share: float, seed: int, run: Run) -> Measurement:
    sample = labelled(data, flipped_share=share, seed=seed)
    assert sample.held_out is not None
    predict, suspect, seconds = (_logistic if method == LOGISTIC else _ours)(
        sample.problem, method, seed, run
    )
    truth = sample.held_out.target.astype(np.intp)
    counts = confusion(truth, predict(sample.held_out.inputs), len(sample.problem.target_variable.levels))
    return {
        "accuracy": balanced_accuracy(counts),
        **precision_and_recall(suspect, sample.outlier_mask),
        "seconds": seconds,
    }


def _ours(problem: Problem, method: str, seed: int, run: Run) -> tuple[Any, Any, float]:
    from ransac_explorer.classify.driver import classify

    settings = ClassifierSettings(rule="textbook") if method == TEXTBOOK_ROLAM else ClassifierSettings(method)
    result = classify(problem, replace(settings, random_state=seed), run.serial())
    return result.predictor.predict, result.suspect, result.seconds


def _logistic(problem: Problem, method: str, seed: int, run: Run) -> tuple[Any, Any, float]:
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    labels: Ints = problem.target.astype(np.intp)
    started = time.perf_counter()
    model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)).fit(problem.inputs, labels)
    return model.predict, model.predict(problem.inputs) != labels, time.perf_counter() - started
