"""What a lesson's goal can measure in a fit."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ransac_explorer.result import Result
from ransac_explorer.state.state import Rows


@dataclass(frozen=True, eq=False)
class Attempt:
    """A student's current data and fit. `own_support` is that of the trial that they picked by hand."""

    rows: Rows
    result: Any
    own_support: int | None = None

    @property
    def has_truth(self) -> bool:
        """A shape cannot be compared with a true curve."""
        return self.rows.truth is not None and not (self.run and self.run.settings.shape)

    @property
    def run(self) -> Result | None:
        return self.result if isinstance(self.result, Result) else None


@dataclass(frozen=True)
class Measure:
    """`of` gives None where it does not apply."""

    caption: str
    of: Callable[[Attempt], float | None]
    form: str = ",.0f"

    def written(self, value: float | None) -> str:
        return f"{self.caption}: {'none yet' if value is None else format(value, self.form)}"


def _true_error(attempt: Attempt) -> float | None:
    return attempt.rows.sample.rmse(attempt.run.predictor) if attempt.run and attempt.has_truth else None


def _starting_error(attempt: Attempt) -> float | None:
    run = attempt.run
    return attempt.rows.sample.rmse(run.rounds[0].curve) if run and attempt.has_truth else None


def _judged_rightly(attempt: Attempt) -> float | None:
    spoiled = attempt.rows.true_outliers
    return None if spoiled is None else float(np.mean(attempt.result.outcome.flagged == spoiled))


def _best_support(attempt: Attempt) -> float | None:
    return int(attempt.run.votes.model_supports.max()) if attempt.run else None


def _own_lead(attempt: Attempt) -> float | None:
    best = _best_support(attempt)
    return None if best is None or attempt.own_support is None else attempt.own_support - best


def _accuracy(attempt: Attempt) -> float | None:
    from ransac_explorer.classify.evaluation import balanced_accuracy, confusions

    held_out = getattr(attempt.rows.sample, "held_out", None)
    return (
        None if held_out is None else balanced_accuracy(confusions([attempt.result.predictor], held_out)[0])
    )


MEASURES = {
    "true-error": Measure("True error", _true_error, ".3f"),
    "starting-error": Measure("True error at the start", _starting_error, ".3f"),
    "judged-rightly": Measure("Judged rightly", _judged_rightly, ".1%"),
    "outliers": Measure("Outliers", lambda attempt: int(np.count_nonzero(attempt.result.outcome.flagged))),
    "best-support": Measure("Best support", _best_support),
    "own-lead": Measure("Your lead", _own_lead, "+,.0f"),
    "accuracy": Measure("Accuracy", _accuracy, ".1%"),
}
