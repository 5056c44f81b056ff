"""A project's result. Opening a project reruns its trials, to show them, and compares the outcome."""

import zipfile
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ransac_explorer.core.arrays import Floats, Mask
from ransac_explorer.core.problem import Problem
from ransac_explorer.core.records import Json, Record
from ransac_explorer.formats.archive import ArrayMember, Members
from ransac_explorer.formats.methods import predictor_form
from ransac_explorer.result import Result

KEPT = (
    "This is the saved result. Fitting again here gives a slightly different one, as another processor or "
    "version may, and the plots of the run show that new fit."
)
NOT_KEPT = "These verdicts are the saved ones. The curve could not be saved, and came out differently here."


class AnswerRecord(Record, frozen=True):
    """One entry a row. For a classifier, `fitted` holds the suggested classes.

    `predictor` is None for a wrapped regressor, which has no stored form.
    """

    flagged: ArrayMember
    scores: ArrayMember
    fitted: ArrayMember
    predictor: Json | None = None


@dataclass(frozen=True, eq=False)
class SavedAnswer:
    method: str
    flagged: Mask
    score: Floats
    fitted: Floats
    predictor: Any

    @classmethod
    def of(cls, result: Any) -> "SavedAnswer":
        return cls(result.settings.method, *_judgement(result), result.predictor)

    def record(self, members: Members) -> AnswerRecord:
        predictor = None
        if self.predictor is not None:
            with suppress(ValueError):
                predictor = predictor_form(self.method).stored(self.predictor)
        return AnswerRecord(
            members.add(self.flagged), members.add(self.score), members.add(self.fitted), predictor
        )

    @classmethod
    def read(
        cls, record: AnswerRecord, archive: zipfile.ZipFile, method: str, problem: Problem
    ) -> "SavedAnswer":
        flagged = record.flagged.read(archive, bool)
        score, fitted = record.scores.read(archive, float), record.fitted.read(archive, float)
        if not flagged.shape == score.shape == fitted.shape == (problem.n_rows,):
            raise ValueError("its result does not match its rows")
        predictor = None if record.predictor is None else predictor_form(method).restored(record.predictor)
        return cls(method, flagged, score, fitted, predictor)

    def settle(self, fresh: Any) -> Any:
        """`fresh`, a new result for the saved state, holding the saved answer wherever the two differ."""
        flagged, _, fitted = _judgement(fresh)
        if fresh.settings.method != self.method or len(flagged) != len(self.flagged):
            return fresh
        tolerance = 1e-9 * np.median(abs(self.fitted - np.median(self.fitted)))
        if np.array_equal(flagged, self.flagged) and np.allclose(fitted, self.fitted, 1e-14, tolerance):
            return fresh
        inputs, target = fresh.problem.inputs, fresh.problem.target
        predictor = fresh.predictor if self.predictor is None else self.predictor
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
