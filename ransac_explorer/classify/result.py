"""What a classifier chose and found. Every value is frozen, and importing this module loads no numba."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ransac_explorer.classify.predictor import ClassPredictor
from ransac_explorer.classify.settings import ClassifierSettings, settings_of
from ransac_explorer.classify.training import Step
from ransac_explorer.core.arrays import Floats, Ints, Mask
from ransac_explorer.core.notes import Note
from ransac_explorer.core.outcome import (
    FLAGGED,
    Facts,
    Outcome,
    OutcomeColumn,
    Reasons,
    flagged_share,
    labels_of,
    ranked,
)
from ransac_explorer.core.parameters import AUTO, parameters_of
from ransac_explorer.core.problem import Problem

# The codes of the notes that something acts on.
COLLAPSED_SCALE = "collapsed-scale"
NOTHING_LEARNT = "nothing-learnt"
NO_STRAIGHT_BOUNDARY = "no-straight-boundary"
SUSPECTS_TOGETHER = "suspects-together"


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
    notes: tuple[Note, ...]
    seconds: float
    saved: Outcome | None = None  # the outcome stored in a project, which replaces this run's own

    def ranking(self) -> Ints:
        """The suspect rows, the surest first."""
        return ranked(self.suspect, self.score, self.margin)

    def predictor_at(self, step: int) -> ClassPredictor:
        return replace(self.predictor, model=self.steps[step].model)

    @cached_property
    def outcome(self) -> Outcome:
        if self.saved is not None:
            return self.saved
        target = self.problem.target_variable
        texts = ("", *(f"looks like {level}" for level in target.levels))
        return Outcome(
            labels=labels_of(self.suspect),
            scores=self.score,
            expected=self.suggested,
            reasons=Reasons(texts, np.where(self.suspect, self.suggested + 1, 0)),
            verdicts=("trusted", "suspect"),
            notes=self.notes,
            columns={
                "predicted": OutcomeColumn(self.predicted, target),
                "suggested": OutcomeColumn(self.suggested, target),
                "suspect_score": OutcomeColumn(self.score),
                "weight": OutcomeColumn(self.weights),
            },
            facts=self._facts(),
            tiebreak=self.margin,
        )

    def with_verdicts(
        self, predictor: ClassPredictor, labels: Ints, scores: Floats, expected: Floats
    ) -> "Classification":
        predicted, suggested = predictor.predict(self.problem.inputs), expected.astype(np.intp)
        verdicts: dict[str, Any] = {"suspect": labels == FLAGGED, "score": scores, "suggested": suggested}
        return replace(self, predictor=predictor, predicted=predicted, **verdicts)

    def with_outcome(self, outcome: Outcome) -> "Classification":
        return replace(self, notes=outcome.notes, saved=outcome)

    def _facts(self) -> Facts:
        settings, model = self.settings, f"{self.settings.title} ({self.predictor.description})"
        n_suspect, n_rows = int(np.count_nonzero(self.suspect)), self.problem.n_rows
        agreement = float(np.mean(self.predicted == self.problem.target))
        rule = "guarded" if settings.guarded else "textbook"
        weights = f" with {settings.weight_function} weights under the {rule} rule" if settings.robust else ""
        asked = {
            name: getattr(settings, name) for name in parameters_of(settings) if not settings.why_unused(name)
        }
        used = {name: self.chosen.get(name, value) for name, value in asked.items()}
        return Facts(
            headline={
                "model": model,
                "rows": f"{n_rows - n_suspect:,} trusted, {n_suspect:,} suspect ({n_suspect / n_rows:.1%})",
                "agreement": f"{agreement:.1%} of the given labels",
            },
            method=(
                f"The classifier was {model}{weights}.",
                "A label was suspect if it lay on the wrong side of the boundary and was more likely wrong "
                f"than right: {flagged_share(self.suspect)}.",
            ),
            used={name: value for name, value in used.items() if value not in (None, AUTO)},
            values={
                "classes": [self.problem.target_variable.levels[code] for code in self.predictor.classes],
                "method": settings.method,
                "model": self.predictor.description,
                "trusted": n_rows - n_suspect,
                "suspect": n_suspect,
                "agreement": agreement,
                "settings": {name: getattr(settings, name) for name in settings_of(settings.method)},
                "chosen": self.chosen,
                "seconds": self.seconds,
            },
        )
