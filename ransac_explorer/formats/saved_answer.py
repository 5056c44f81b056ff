"""A project's result. Opening a project reruns its trials, to show them, and compares the outcome."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ransac_explorer.core.arrays import Floats, Mask
from ransac_explorer.core.problem import Problem
from ransac_explorer.formats.model import predictor_from
from ransac_explorer.result import Result

KEPT = (
    "This is the saved result. Fitting again here gives a slightly different one, as another processor or "
    "version may, and the plots of the run show that new fit."
)
NOT_KEPT = "These verdicts are the saved ones. The curve could not be saved, and came out differently here."


@dataclass(frozen=True, eq=False)
class SavedAnswer:
    """One entry a row. For a classifier, `fitted` holds the suggested classes.

    `predictor` is the stored form of the model, or None for a wrapped regressor, which has none.
    """

    method: str
    flagged: Mask
    score: Floats
    fitted: Floats
    predictor: dict[str, Any] | None

    @classmethod
    def of(cls, result: Any) -> "SavedAnswer":
        try:
            predictor = result.predictor.to_dict()
        except ValueError:
            predictor = None
        return cls(result.settings.method, *_judgement(result), predictor)

    def to_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("flagged", "score", "fitted", "predictor")}

    @classmethod
    def from_dict(cls, stored: dict[str, Any], method: str, problem: Problem) -> "SavedAnswer":
        flagged, score, fitted = (np.asarray(stored[name], float) for name in ("flagged", "score", "fitted"))
        if not flagged.shape == score.shape == fitted.shape == (problem.n_rows,):
            raise ValueError("its result does not match its rows")
        return cls(method, flagged > 0, score, fitted, stored["predictor"])

    def settle(self, fresh: Any) -> Any:
        """`fresh`, a new result for the saved state, holding the saved answer wherever the two differ."""
        flagged, _, fitted = _judgement(fresh)
        if fresh.settings.method != self.method or len(flagged) != len(self.flagged):
            return fresh
        tolerance = 1e-9 * np.median(abs(self.fitted - np.median(self.fitted)))
        if np.array_equal(flagged, self.flagged) and np.allclose(fitted, self.fitted, 1e-14, tolerance):
            return fresh
        inputs, target = fresh.problem.inputs, fresh.problem.target
        predictor = fresh.predictor if self.predictor is None else predictor_from(self.method, self.predictor)
        fresh = replace(
            fresh, predictor=predictor, notes=(KEPT if self.predictor else NOT_KEPT, *fresh.notes)
        )
        if not isinstance(fresh, Result):
            saved = {"suspect": self.flagged, "score": self.score, "suggested": self.fitted.astype(np.intp)}
            return replace(fresh, predicted=predictor.predict(inputs), **saved)
        saved = {"inliers": ~self.flagged, "score": self.score, "fitted": self.fitted}
        verdict = replace(predictor.judge(inputs, target), forced=fresh.problem.forced, **saved)
        return replace(fresh, verdict=replace(verdict, residuals=target - self.fitted))


def _judgement(result: Any) -> tuple[Mask, Floats, Floats]:
    if isinstance(result, Result):
        return ~result.inlier_mask, result.verdict.score, result.fitted
    return result.suspect, result.score, result.suggested
