"""A project's result. Opening a project reruns its trials, to show them, and compares the outcome."""

import zipfile
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import msgspec
import numpy as np

from ransac_explorer.core.arrays import Floats, Ints
from ransac_explorer.core.notes import Note
from ransac_explorer.core.outcome import Facts, Judged, Outcome, Reasons, labels_of
from ransac_explorer.core.records import Json, Record
from ransac_explorer.formats.archive import ArrayMember, Members
from ransac_explorer.formats.methods import ParameterValues, predictor_form, stored_if_possible

AnyResult = TypeVar("AnyResult", bound=Judged)

KEPT = Note(
    "saved-result",
    "This is the saved result. Fitting again here gives a different one, as another processor or version "
    "may, and the plots of the run show that new fit.",
)
NOT_KEPT = Note(
    "saved-verdicts",
    "These verdicts are the saved ones. The curve could not be saved, and came out differently here.",
)


class NoteRecord(Record, frozen=True):
    code: str
    text: str


class ReasonsRecord(Record, frozen=True):
    texts: tuple[str, ...]
    codes: ArrayMember


class FactsRecord(Record, frozen=True):
    headline: dict[str, str]
    method: tuple[str, ...]
    used: ParameterValues


class AnswerRecord(Record, frozen=True):
    """An `Outcome`. Version 1 held only the first four, with `flagged` in place of `labels`.

    `predictor` is None for a wrapped regressor, which has no stored form. `columns` holds the exported
    columns that are neither `scores` nor `expected`.
    """

    scores: ArrayMember
    expected: ArrayMember
    labels: ArrayMember | None = None
    predictor: Json | None = None
    reasons: ReasonsRecord | None = None
    notes: tuple[NoteRecord, ...] = ()
    columns: dict[str, ArrayMember] = msgspec.field(default_factory=dict)
    facts: FactsRecord | None = None
    flagged: ArrayMember | None = None


@dataclass(frozen=True, eq=False)
class SavedAnswer:
    """What a project keeps of an `Outcome`, with its predictor. A part is None if the file lacks it."""

    method: str
    labels: Ints
    scores: Floats
    expected: Floats
    predictor: Any = None
    reasons: Reasons | None = None
    notes: tuple[Note, ...] = ()
    columns: dict[str, Floats] = field(default_factory=dict)
    facts: Facts | None = None

    @classmethod
    def of(cls, result: Judged) -> "SavedAnswer":
        outcome = result.outcome
        columns = {
            name: np.asarray(column.values, float)
            for name, column in outcome.columns.items()
            if column.values is not outcome.scores and column.values is not outcome.expected
        }
        # If only the verdicts were restored, the present curve is not the one that gave them.
        curve_is_lost = any(note.code == NOT_KEPT.code for note in outcome.notes)
        return cls(
            method=result.settings.method,
            labels=outcome.labels,
            scores=outcome.scores,
            expected=np.asarray(outcome.expected, float),
            predictor=None if curve_is_lost else result.predictor,
            reasons=outcome.reasons,
            notes=tuple(note for note in outcome.notes if note.code not in (KEPT.code, NOT_KEPT.code)),
            columns=columns,
            facts=outcome.facts,
        )

    def record(self, members: Members) -> AnswerRecord:
        reasons, facts = self.reasons, self.facts
        return AnswerRecord(
            scores=members.add(self.scores),
            expected=members.add(self.expected),
            labels=members.add(self.labels),
            predictor=stored_if_possible(self.method, self.predictor),
            reasons=None if reasons is None else ReasonsRecord(reasons.texts, members.add(reasons.codes)),
            notes=tuple(NoteRecord(note.code, str(note)) for note in self.notes),
            columns={name: members.add(values) for name, values in self.columns.items()},
            facts=None if facts is None else FactsRecord(facts.headline, facts.method, facts.used),
        )

    @classmethod
    def read(cls, record: AnswerRecord, archive: zipfile.ZipFile, method: str, n_rows: int) -> "SavedAnswer":
        def per_row(member: ArrayMember | None, dtype: type) -> Any:
            if member is None or (values := member.read(archive, dtype)).shape != (n_rows,):
                raise ValueError("its result does not match its rows")
            return values

        reasons, facts = None, record.facts
        if record.reasons is not None:
            reasons = Reasons(record.reasons.texts, per_row(record.reasons.codes, np.int32))
            if not 0 <= reasons.codes.min() <= reasons.codes.max() < len(reasons.texts):
                raise ValueError("a row has no known reason")
        return cls(
            method=method,
            labels=per_row(record.labels, np.int16)
            if record.labels
            else labels_of(per_row(record.flagged, bool)),
            scores=per_row(record.scores, float),
            expected=per_row(record.expected, float),
            predictor=None if record.predictor is None else predictor_form(method).restored(record.predictor),
            reasons=reasons,
            notes=tuple(Note(note.code, note.text) for note in record.notes),
            columns={name: per_row(member, float) for name, member in record.columns.items()},
            facts=None if facts is None else Facts(facts.headline, facts.method, facts.used),
        )

    def settle(self, fresh: AnyResult) -> AnyResult:
        """`fresh`, a new result for the saved state; with the saved answer in its place if the two differ."""
        other_problem = fresh.settings.method != self.method or fresh.problem.n_rows != len(self.labels)
        if other_problem or self._agrees_with(fresh.outcome):
            return fresh
        predictor = fresh.predictor if self.predictor is None else self.predictor
        shown = fresh.with_verdicts(predictor, self.labels, self.scores, self.expected)
        return shown.with_outcome(self._laid_over(shown.outcome))

    def _agrees_with(self, fresh: Outcome) -> bool:
        tolerance = 1e-9 * np.nanmedian(abs(self.expected - np.nanmedian(self.expected)))
        return (
            np.array_equal(fresh.labels, self.labels)
            and np.allclose(fresh.expected, self.expected, 1e-14, tolerance, equal_nan=True)
            and np.allclose(fresh.scores, self.scores, 1e-4, 1e-4, equal_nan=True)
            and (
                self.reasons is None
                or np.array_equal(fresh.reasons[fresh.flagged], self.reasons[fresh.flagged])
            )
        )

    def _laid_over(self, outcome: Outcome) -> Outcome:
        """The new fit's notes are dropped, since they speak of verdicts that are not on show."""
        facts = outcome.facts
        if self.facts is not None:
            headline = facts.headline | self.facts.headline
            facts = replace(facts, headline=headline, method=self.facts.method, used=self.facts.used)
        return replace(
            outcome,
            reasons=self.reasons or outcome.reasons,
            notes=(NOT_KEPT if self.predictor is None else KEPT, *self.notes),
            columns={
                name: replace(column, values=self.columns.get(name, column.values))
                for name, column in outcome.columns.items()
            },
            facts=facts,
        )
