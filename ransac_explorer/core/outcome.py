"""What any method found, in the one form that exports, reports, projects and tables read."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol, Self

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints, Mask
from ransac_explorer.core.notes import Note
from ransac_explorer.core.problem import Problem, Variable

FLAGGED, UNJUDGED = -1, -2
POINT_WISE_SET, BEST_SUPPORTED = "point-wise set", "best-supported half"  # the starts that votes choose


@dataclass(frozen=True, eq=False)
class Reasons:
    """Why a row is not accepted, as `codes` into `texts`. Code 0 is the empty text of any other row."""

    texts: tuple[str, ...]
    codes: Ints

    @classmethod
    def of(cls, flagged: Mask, reasons: Iterable[str]) -> "Reasons":
        """`reasons` has one entry for each flagged row."""
        known, codes = {"": 0}, np.zeros(len(flagged), np.int32)
        codes[flagged] = [known.setdefault(reason, len(known)) for reason in reasons]
        return cls(tuple(known), codes)

    def __getitem__(self, rows: Any) -> Any:
        """One row's text, or an array of those of several."""
        return np.array(self.texts, object)[self.codes[rows]]


@dataclass(frozen=True, eq=False)
class OutcomeColumn:
    """A value for each row. With a `variable`, they are encoded as it says, and an export decodes them."""

    values: Floats | Ints
    variable: Variable | None = None


@dataclass(frozen=True)
class Facts:
    """What there is to report.

    `headline` has a line of text under each heading, starting with "model" and "rows". `method` holds the
    sentences of a methods paragraph. `used` gives the value in force for each setting that had an effect.
    `values` is what `--json` prints.
    """

    headline: dict[str, str]
    method: tuple[str, ...]
    used: dict[str, Any]
    values: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Outcome:
    """Arrays have one entry for each of the problem's rows.

    A row's label is its structure, from 0, or `FLAGGED`, or `UNJUDGED` if its group has no fit.
    A higher score is more suspect and, among equal scores, so is a lower `tiebreak`.
    `expected` is what the target should have been: the fit, or the
    suggested class. `verdicts` are the words for an accepted and for a flagged row. `columns` are exported
    by name and in order, before the verdict and its reason.
    """

    labels: Ints
    scores: Floats
    expected: Floats | Ints
    reasons: Reasons
    verdicts: tuple[str, str]
    notes: tuple[Note, ...]
    columns: dict[str, OutcomeColumn]
    facts: Facts
    tiebreak: Floats | None = None

    @cached_property
    def flagged(self) -> Mask:
        return self.labels == FLAGGED

    @cached_property
    def accepted(self) -> Mask:
        return self.labels >= 0

    @cached_property
    def verdict_codes(self) -> Ints:
        """0 for an accepted row, 1 for a flagged one and 2 for one that was not judged."""
        return np.maximum(-self.labels, 0).astype(np.int8)

    @cached_property
    def ranking(self) -> Ints:
        return ranked(self.flagged, self.scores, self.tiebreak)


class Judged(Protocol):
    """A method's result, be it a fit or a classification."""

    @property
    def problem(self) -> Problem: ...

    @property
    def settings(self) -> Any: ...

    @property
    def predictor(self) -> Any: ...

    @property
    def outcome(self) -> Outcome: ...

    def with_verdicts(self, predictor: Any, labels: Ints, scores: Floats, expected: Floats) -> Self:
        """The same run with another answer, such as the one that a project holds."""

    def with_outcome(self, outcome: Outcome) -> Self:
        """The same result, giving this outcome and its notes in place of its own."""


def labels_of(flagged: Mask) -> Ints:
    """The rows' labels when there is only one structure."""
    return np.where(flagged, np.int16(FLAGGED), np.int16(0))


def ranked(flagged: Mask, scores: Floats, tiebreak: Floats | None = None) -> Ints:
    """The flagged rows, the most suspect first."""
    rows = flagged.nonzero()[0]
    keys = (-scores[rows],) if tiebreak is None else (tiebreak[rows], -scores[rows])
    return rows[np.lexsort(keys)]


def flagged_share(flagged: Mask) -> str:
    """For example "6 of 60 (10.0%)"."""
    return f"{np.count_nonzero(flagged):,} of {len(flagged):,} ({flagged.mean():.1%})"
