"""How often a fit fails when it is run again: on data like these, and with more or fewer outliers."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Protocol

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints
from ransac_explorer.core.outcome import FLAGGED
from ransac_explorer.core.parameters import chosen
from ransac_explorer.core.problem import Problem
from ransac_explorer.core.run import Run
from ransac_explorer.core.settings import Settings
from ransac_explorer.datasets import Recipe, SceneRecipe, inject_outliers
from ransac_explorer.result import Result
from ransac_explorer.state.state import State
from ransac_explorer.study.draws import Draw, Generated
from ransac_explorer.study.failures import failure_limit
from ransac_explorer.study.scoring import rms

if TYPE_CHECKING:
    from ransac_explorer.prepare.angles import Wrap

MOST_ROWS = 2000
STRUCTURE_FAILURE = (
    "A fit of shapes or of several curves has failed if it ends in an error, or if it misses a structure "
    "that it was to find by more than twice the scatter of that structure's rows."
)
_FIRST_SEED = 1000  # so that no rerun is the run on show, or one of a study's
_FINEST = 0.005  # of the points' spread: a miss that no eye could see, on data with no noise


class Case(Protocol):
    """Rows to fit, and the right answer."""

    @property
    def problem(self) -> Problem: ...

    def is_missed_by(self, result: Result) -> bool: ...


@dataclass(frozen=True, eq=False)
class CurveCase:
    """`wrap` is that of a target that is an angle."""

    draw: Draw
    wrap: "Wrap | None" = None

    @property
    def problem(self) -> Problem:
        return self.draw.problem

    def is_missed_by(self, result: Result) -> bool:
        """Of several curves, any one may be the right one."""
        draw = self.draw
        gaps = (draw.test_target - item.predict(draw.test_inputs) for item in result.structures)
        return not any(
            rms(self.wrap.shortest(own) if self.wrap else own) <= failure_limit(draw) for own in gaps
        )


@dataclass(frozen=True, eq=False)
class StructuresCase:
    """`labels` gives each row's true structure, and `scatters` the RMS distance of each one's rows."""

    problem: Problem
    labels: Ints
    scatters: Floats

    def is_missed_by(self, result: Result) -> bool:
        problem, present = result.problem, np.unique(self.labels[self.labels >= 0])
        gaps = [problem.target - item.predict(problem.inputs) for item in result.structures]
        # The rows' own scatter and the fit's error add as squares.
        limits = np.maximum(5**0.5 * self.scatters, _FINEST * self.problem.target.std())
        found = sum(any(rms(own[self.labels == k]) <= limits[k] for own in gaps) for k in present)
        return found < min(chosen(result.settings.n_structures, len(present)), len(present))


class Reruns(Protocol):
    """`is_generated` says whether the truth is known, or the present fit only stands for it."""

    @property
    def is_generated(self) -> bool: ...

    def present(self) -> Case:
        """The data on show."""

    def case(self, share: float | None, seed: int) -> Case:
        """With this share of outliers; with None, data like those on show."""


@dataclass(frozen=True)
class FreshData:
    recipe: Recipe | SceneRecipe
    is_generated = True

    def present(self) -> Case:
        return self._of(self.recipe)

    def case(self, share: float | None, seed: int) -> Case:
        share = self.recipe.outlier_share if share is None else share
        rows = min(self.recipe.n_rows, MOST_ROWS)
        return self._of(replace(self.recipe, outlier_share=share, n_rows=rows, seed=seed))

    @staticmethod
    def _of(recipe: Recipe | SceneRecipe) -> Case:
        if isinstance(recipe, Recipe):
            return CurveCase(Generated(recipe).draw(recipe.seed))
        sample = recipe.sample()
        return StructuresCase(sample.problem, sample.labels, np.full(recipe.structure_count, recipe.noise))


class AroundFit:
    """Data with no known truth: the inliers of a fit stand for the good rows, and the fit for the truth."""

    is_generated = False

    def __init__(self, problem: Problem, result: Result) -> None:
        self._result = result
        order = np.random.default_rng(0).permutation(problem.n_rows)
        self._rows = np.sort(order[:MOST_ROWS])
        self._good = np.sort(order[result.inlier_mask[order]][:MOST_ROWS])
        self._sample, good = problem.take(self._rows), problem.take(self._good)
        self._clean = replace(good, forced=np.zeros_like(good.forced))

    def present(self) -> Case:
        return self._case(self._sample, self._result.verdict.labels[self._rows])

    def case(self, share: float | None, seed: int) -> Case:
        if share is None:
            return self.present()
        spoiled, outliers = inject_outliers(self._clean, share, seed=seed)
        return self._case(spoiled, np.where(outliers, FLAGGED, self._result.verdict.labels[self._good]))

    def _case(self, problem: Problem, labels: Ints) -> Case:
        result, good = self._result, self._good
        residuals, own = result.verdict.residuals[good], result.verdict.labels[good]
        if result.is_one_curve:
            inputs, fitted = result.problem.inputs[good], result.fitted[good]
            draw = Draw(problem, labels == FLAGGED, inputs, fitted, scatter=rms(residuals))
            return CurveCase(draw, result.predictor.curve.target.wrap)
        squares = np.bincount(own, residuals**2, len(result.structures))
        sizes = np.bincount(own, minlength=len(squares))
        return StructuresCase(problem, labels, np.sqrt(squares / np.maximum(sizes, 1)))


def reruns_of(state: State, problem: Problem, result: Result) -> Reruns | None:
    """Fresh data can be drawn only for an untouched example, fitted as what it is. None with no inliers."""
    source, shape = state.source, state.settings.shape
    as_made = (
        shape == source.shape if isinstance(source, SceneRecipe) else isinstance(source, Recipe) and not shape
    )
    if as_made and not state.edits:
        return FreshData(source)
    return AroundFit(problem, result) if result.n_inliers > 2 else None


def rerun_fails(reruns: Reruns, settings: Settings, share: float | None, index: int, run: Run) -> bool:
    from ransac_explorer.fit import fit

    seed = _FIRST_SEED + index
    try:
        case = reruns.case(share, seed)
        return bool(case.is_missed_by(fit(case.problem, replace(settings, random_state=seed), run)))
    except ValueError:
        return True
