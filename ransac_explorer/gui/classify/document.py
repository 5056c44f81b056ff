"""The Classify view's document: the robust classifier, its plain form, and both on held-out rows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ransac_explorer.classify.evaluation import confusions
from ransac_explorer.classify.predictor import ClassPredictor
from ransac_explorer.classify.result import Classification
from ransac_explorer.core.arrays import Ints
from ransac_explorer.core.problem import Problem
from ransac_explorer.core.run import Run
from ransac_explorer.datasets.classes import held_out_rows
from ransac_explorer.gui.document import Answer, Document
from ransac_explorer.state.state import Rows, State

_MOST_TRAINED, _MOST_HELD_OUT = 30_000, 3000


@dataclass(frozen=True, eq=False)
class Details:
    """`plain` is the plain method after each of its steps; it is empty if the method is plain already.

    `confusions` and `plain_confusions` follow the steps of a training that never saw the held-out rows. They
    are empty if there are too few rows to hold any out.
    """

    plain: list[ClassPredictor]
    confusions: list[Ints]
    plain_confusions: list[Ints]
    labels_are_true: bool


class ClassifyDocument(Document):
    label = "Classifying"
    of_the_model = ("method", "kernel")

    def solve(self, state: State, rows: Rows, run: Run) -> Classification:
        from ransac_explorer.classify.driver import classify

        if not np.ptp(rows.problem.target if rows.problem.n_rows else [0]) and not rows.sample.problem.n_rows:
            raise ValueError("Spray points of two classes or more. Choose the class beside the tools.")
        return classify(rows.problem, state.settings, run)

    def describe(self, answer: Answer, run: Run) -> Details:
        assert answer.rows is not None
        result, settings, run = answer.result, answer.state.settings, run.serial()
        plain = _history(result.problem, settings.plain(), run) if settings.robust else []
        held_out = getattr(answer.rows.sample, "held_out", None)
        known = held_out is not None
        if known:
            histories = [result.predictor_at(step) for step in range(len(result.steps))], plain
        else:
            training, held_out = _split(answer.rows)
            scored = held_out.n_rows > 0
            histories = (
                _history(training, settings, run) if scored else [],
                _history(training, settings.plain(), run) if scored and plain else [],
            )
        assert held_out is not None
        robust, unweighted = (confusions(history, held_out) if history else [] for history in histories)
        return Details(plain, robust, unweighted, known)


def matching_step(step: int, n_steps: int, n_others: int) -> int:
    """The step of another training to show beside this one: the same, or its last beside the last."""
    return n_others - 1 if step == n_steps - 1 else min(step, n_others - 1)


def _history(problem: Problem, settings: Any, run: Run) -> list[ClassPredictor]:
    from ransac_explorer.classify.driver import train

    try:
        return train(problem, settings, run)
    except ValueError:  # a comparison that diverges, or has too few rows, must not cost the result
        return []


def _split(rows: Rows) -> tuple[Problem, Problem]:
    """Held-out rows keep the labels of the source, so that flipping labels never changes the test."""
    labels, own = rows.problem.target.copy(), rows.origin >= 0
    labels[own] = rows.sample.problem.target[rows.origin[own]]
    held = held_out_rows(labels.astype(np.intp))
    order = np.random.default_rng(0).permutation(len(held))
    training, test = np.sort(order[~held[order]][:_MOST_TRAINED]), order[held[order]][:_MOST_HELD_OUT]
    return rows.problem.take(training), replace(rows.problem, target=labels).take(test)
