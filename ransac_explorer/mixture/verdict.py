"""Which rows are outliers, how surely, and why."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ransac_explorer.core.arrays import Floats, Ints, Mask
from ransac_explorer.core.cells import CONTRADICTORY, SuspectCells
from ransac_explorer.core.outcome import FLAGGED
from ransac_explorer.core.problem import FORCED_OUT, Variable

OFF_THE_CURVE = "off the curve"  # the reason of a flagged row that no fault claims


@dataclass(frozen=True, eq=False)
class Verdict:
    """One entry a row, in the target's units.

    `score` is in standard deviations. `distance` is the robust distance among the inputs, and
    `far_input` the input that a row is far out in, or −1. `faults` pairs a reason with the rows it is for.
    `cells` are those that the rest of their row contradicts.
    """

    variables: tuple[Variable, ...]
    fitted: Floats
    residuals: Floats
    noise: Floats
    score: Floats
    inliers: Mask
    distance: Floats
    far_input: Ints
    forced: Ints
    faults: tuple[tuple[str, Ints], ...] = ()
    cells: SuspectCells = field(default_factory=SuspectCells)
    nearest: Ints | None = None  # each row's structure, among shapes or several curves

    @property
    def labels(self) -> Ints:
        """Each row's structure from 0, or `FLAGGED`."""
        return np.where(
            self.inliers, np.int16(0) if self.nearest is None else self.nearest, np.int16(FLAGGED)
        )

    def with_cells(self, cells: SuspectCells) -> "Verdict":
        """Their rows are flagged, wherever the target lies."""
        inliers, score = self.inliers.copy(), self.score.copy()
        inliers[cells.rows] = False
        np.maximum.at(score, cells.rows, cells.scores)
        return replace(self, inliers=inliers, score=score, cells=cells)

    def reasons(self, rows: Any = slice(None), naming_cells: bool = True) -> NDArray[np.object_]:
        """Why each row is an outlier; empty for an inlier."""
        off = OFF_THE_CURVE if self.nearest is None else "on no structure"
        texts = ["", "forced out", off, *(f"far out in {item.name}" for item in self.variables)]
        codes = 3 + self.far_input.astype(np.int32)
        for reason, claimed in reversed(self.faults):
            codes[claimed] = len(texts)
            texts.append(reason)
        for row, reason in self.cells.reasons(self.variables).items():
            codes[row] = len(texts)
            texts.append(reason if naming_cells else CONTRADICTORY)
        codes = np.where(self.forced[rows] == FORCED_OUT, 1, codes[rows])
        return np.array(texts, dtype=object)[np.where(self.inliers[rows], 0, codes)]

    def reason_counts(self, rows: Mask) -> dict[str, int]:
        """How many of these rows have each reason, the commonest first."""
        return dict(Counter(self.reasons(rows, naming_cells=False).tolist()).most_common())

    def reason(self, row: int) -> str:
        return str(self.reasons([row])[0])


def normal_score(studentised: Floats, dof: Any) -> Floats:
    """The Gaussian deviate with the tail probability of a t with `dof` degrees of freedom (Wallace, 1959)."""
    return _wallace(dof) * np.sqrt(dof * np.log1p(studentised * studentised / dof))


def studentised_at(score: float, dof: Any) -> Floats:
    """The inverse of `normal_score`."""
    return np.sqrt(dof * np.expm1(np.minimum((score / _wallace(dof)) ** 2 / dof, 100)))


def _wallace(dof: Any) -> Any:
    return (8 * dof + 1) / (8 * dof + 3)


def discovery_cutoff(scores: Floats, rate: float) -> float:
    """The score above which rows are flagged at a false-discovery rate (Benjamini and Hochberg)."""
    from scipy.special import ndtr, ndtri  # slow to import, and only a fit needs it

    # Those that pass even as the first discovery need only be counted.
    certain = scores > -ndtri(rate / len(scores) / 2)
    suspects = np.sort(scores[(scores > -ndtri(rate / 2)) & ~certain])[::-1]
    count = np.count_nonzero(certain)
    passing = (
        2 * ndtr(-suspects) < rate * (count + np.arange(1, len(suspects) + 1)) / len(scores)
    ).nonzero()[0]
    found = max(int(count + (passing[-1] + 1 if len(passing) else 0)), 1)
    return float(-ndtri(rate * found / len(scores) / 2))
