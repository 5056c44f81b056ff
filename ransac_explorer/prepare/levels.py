"""The inputs that are categories, as the features that stand for their levels."""

from dataclasses import dataclass

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints
from ransac_explorer.core.problem import Problem
from ransac_explorer.core.records import Record
from ransac_explorer.prepare.inputs import Encoding


@dataclass(frozen=True)
class Factor:
    """One category. Each of its `features` marks a level; the commonest level, number 0, has none."""

    name: str
    features: tuple[int, ...]
    labels: tuple[str, ...]

    @property
    def n_levels(self) -> int:
        return len(self.labels)

    def levels(self, x: Floats) -> Ints:
        """Each row's level, from features × rows."""
        marks = x[list(self.features)]
        return np.where(marks.max(axis=0) > 0.5, marks.argmax(axis=0) + 1, 0)

    def rows(self, x: Floats) -> list[Ints]:
        """The rows of each level, in their order."""
        levels = self.levels(x)
        counts = np.bincount(levels, minlength=self.n_levels)
        return np.split(levels.argsort(kind="stable"), counts.cumsum()[:-1])

    def others(self, x: Floats) -> Floats:
        """The features of the other inputs."""
        return np.delete(x, self.features, axis=0)

    def record(self) -> "FactorRecord":
        return FactorRecord(self.name, self.features, self.labels)


NO_FACTOR = Factor("", (), ())


class FactorRecord(Record, frozen=True):
    name: str
    features: tuple[int, ...]
    labels: tuple[str, ...]

    def factor(self, n_features: int) -> Factor:
        known = {feature for feature in self.features if 0 <= feature < n_features}
        if not 1 <= len(known) == len(self.features) == len(self.labels) - 1:
            raise ValueError("its levels do not match its inputs")
        return Factor(self.name, self.features, self.labels)


def factors_of(problem: Problem, encoding: Encoding) -> list[Factor]:
    found = []
    for source, variable in enumerate(problem.variables):
        if variable.kind == "category" and len(features := np.flatnonzero(encoding.sources == source)):
            commonest = np.bincount(problem.inputs[:, source].astype(np.intp)).argmax()
            codes = [commonest, *encoding.levels[features]]
            labels = tuple(
                variable.levels[code] if code < len(variable.levels) else str(code) for code in codes
            )
            found.append(Factor(variable.name, tuple(features.tolist()), labels))
    return found
