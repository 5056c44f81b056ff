"""One run's data: rows to fit, with known outliers, and a way to score the fit."""

from dataclasses import dataclass, replace
from hashlib import sha256
from typing import Any, Protocol

import numpy as np

from ransac_explorer.core.arrays import Floats, Mask
from ransac_explorer.core.problem import Problem
from ransac_explorer.core.run import Run
from ransac_explorer.datasets import Recipe, inject_outliers
from ransac_explorer.study.methods import Method
from ransac_explorer.study.results import Measurement
from ransac_explorer.study.scoring import precision_and_recall, rms, trimmed_rmse

MEASURES = ("rmse", "seconds", "precision", "recall", "flagged_share")
HELD_OUT_SHARE, MOST_HELD_OUT = 0.25, 10_000
FEWEST_ROWS = 12


@dataclass(frozen=True, eq=False)
class Draw:
    """`trimmed` is for test rows that may hold outliers of their own.

    `scatter` is the RMS distance of the good rows from the truth, where that is known.
    """

    problem: Problem
    outliers: Mask
    test_inputs: Floats
    test_target: Floats
    trimmed: bool = False
    scatter: float = np.nan

    def error(self, model: Any) -> float:
        residuals = self.test_target - model.predict(self.test_inputs)
        if not np.isfinite(residuals).all():
            raise ValueError("The fit predicts values that are not finite.")
        return trimmed_rmse(residuals) if self.trimmed else rms(residuals)


class Population(Protocol):
    """Where a study's data comes from. Each is a frozen dataclass, and equal seeds give nested outliers."""

    @property
    def n_inputs(self) -> int: ...

    @property
    def outlier_share(self) -> float: ...

    @property
    def error_label(self) -> str: ...

    @property
    def about(self) -> str: ...

    def identity(self) -> dict[str, Any]: ...

    def changed(self, name: str, value: Any) -> "Population":
        """The same source with another `outlier_share`, or another value of a field of its recipe."""

    def draw(self, seed: int) -> Draw: ...


@dataclass(frozen=True)
class Generated:
    recipe: Recipe
    error_label = "RMSE against the truth"
    about = "Each run draws fresh data, and is scored against the true function at 1,000 points."

    @property
    def n_inputs(self) -> int:
        return self.recipe.input_count

    @property
    def outlier_share(self) -> float:
        return self.recipe.outlier_share

    def identity(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self.recipe).items() if name != "seed"}

    def changed(self, name: str, value: Any) -> "Generated":
        return Generated(replace(self.recipe, **{name: value}))

    def draw(self, seed: int) -> Draw:
        sample = replace(self.recipe, seed=seed).sample()
        good = ~sample.outlier_mask
        scatter = rms(sample.y[good] - sample.truth(sample.X[good])) if good.any() else np.nan
        return Draw(sample.problem, sample.outlier_mask, sample.X_test, sample.y_test, scatter=scatter)


@dataclass(frozen=True, eq=False)
class OwnData:
    """A user's rows. Those forced out by hand are left out, and none is forced in."""

    problem: Problem
    outlier_share: float = 0.0
    outlier_kind: str = "uniform"
    error_label = "Trimmed RMSE, held-out rows"
    about = (
        "Each run holds out a quarter of the rows and turns a share of the rest into outliers. It is scored "
        "on the held-out rows within 2.5 robust deviations of the fit, since some may be outliers already. "
        "Precision counts only injected outliers as right."
    )

    def __post_init__(self) -> None:
        if (rows := int((self.problem.forced >= 0).sum())) < FEWEST_ROWS:
            raise ValueError(f"A study holds rows out, so it needs at least {FEWEST_ROWS}; there are {rows}.")

    @property
    def n_inputs(self) -> int:
        return self.problem.n_inputs

    def identity(self) -> dict[str, Any]:
        return {
            "data": fingerprint(self.problem),
            "outlier_share": self.outlier_share,
            "outlier_kind": self.outlier_kind,
        }

    def changed(self, name: str, value: Any) -> "OwnData":
        return replace(self, **{name: value})

    def draw(self, seed: int) -> Draw:
        problem = replace(self.problem, forced=np.zeros_like(self.problem.forced))
        rows = np.random.default_rng([seed, 3]).permutation(np.flatnonzero(self.problem.forced >= 0))
        held_out, kept = np.split(rows, [min(round(HELD_OUT_SHARE * len(rows)), MOST_HELD_OUT)])
        spoiled, outliers = inject_outliers(
            problem.take(np.sort(kept)), self.outlier_share, self.outlier_kind, seed
        )
        return Draw(spoiled, outliers, problem.inputs[held_out], problem.target[held_out], trimmed=True)


def measure(source: Population, method: Method, seed: int, run: Run) -> Measurement:
    """The `MEASURES` of one method on one draw."""
    draw = source.draw(seed)
    outcome = method.fit(draw.problem, seed, run)
    return {
        "rmse": draw.error(outcome.model),
        "seconds": round(outcome.seconds, 6),
        **precision_and_recall(outcome.flagged, draw.outliers),
        "flagged_share": float(outcome.flagged.mean()),
    }


def fingerprint(*problems: Problem) -> str:
    """A short text that changes with any value in the data."""
    digest = sha256()
    for problem in problems:
        digest.update(repr([variable.kind for variable in problem.variables]).encode())
        for values in (problem.inputs, problem.target, problem.forced):
            digest.update(np.ascontiguousarray(values).data)
    return digest.hexdigest()[:16]
