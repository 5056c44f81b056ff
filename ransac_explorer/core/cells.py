"""Cells that the rest of their row contradicts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints
from ransac_explorer.core.periods import time_in_words
from ransac_explorer.core.problem import Variable

CONTRADICTORY = "with inputs that contradict one another"
_MOST_NAMED = 3


def _no_places() -> Ints:
    return np.empty(0, np.intp)


def _no_values() -> Floats:
    return np.empty(0)


@dataclass(frozen=True, eq=False)
class SuspectCells:
    """For each cell: its row and input, its value, the value expected, and their distance in deviations."""

    rows: Ints = field(default_factory=_no_places)
    columns: Ints = field(default_factory=_no_places)
    values: Floats = field(default_factory=_no_values)
    expected: Floats = field(default_factory=_no_values)
    scores: Floats = field(default_factory=_no_values)

    def __len__(self) -> int:
        return len(self.rows)

    @classmethod
    def joined(cls, parts: Sequence["SuspectCells"]) -> "SuspectCells":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in (cls(), *parts)), strict=True)))

    def reasons(self, variables: Sequence[Variable]) -> dict[int, str]:
        """For each row, such as "width 58.9; about 8.1 expected". The worst cell comes first."""
        named: dict[int, list[str]] = {}
        for cell in np.argsort(-self.scores, kind="stable"):
            words = _in_words(variables[self.columns[cell]], self.values[cell], self.expected[cell])
            named.setdefault(int(self.rows[cell]), []).append(words)
        return {row: ", and ".join(texts[:_MOST_NAMED]) for row, texts in named.items()}


@np.errstate(all="ignore")
def _in_words(variable: Variable, value: float, expected: float) -> str:
    if variable.kind == "date":
        given, wanted = (time_in_words(item, variable) for item in (value, expected))
    else:
        value, expected = np.power(10.0, [value, expected]) if variable.log else (value, expected)
        # Enough digits to show the difference, and no more.
        digits = 2 + math.floor(math.log10(np.fmin(np.fmax(abs(expected / (value - expected)), 1), 1e10)))
        given, wanted = f"{value:.{max(digits, 6)}g}", f"{float(f'{expected:.{digits}g}'):.12g}"
    return f"{variable.name} {given}; about {wanted} expected"
