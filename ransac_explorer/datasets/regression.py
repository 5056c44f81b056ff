"""Generated regression data: a recipe, and the sample that it always gives."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ransac_explorer.core.arrays import Floats, Mask
from ransac_explorer.core.parameters import AUTO, check, setting
from ransac_explorer.core.problem import Problem
from ransac_explorer.datasets.outliers import OUTLIER_KINDS, Frame, inject_outliers
from ransac_explorer.datasets.shapes import SHAPES

TEST_POINTS = 1000
_STUCK, _SHIFTED = (0.25, 0.29), (0.62, 0.68)  # where a sensor's runs lie, as shares of its time
_SHIFT = 1.2


@dataclass(frozen=True)
class Recipe:
    """Everything that decides a sample. `Recipe(**dataclasses.asdict(recipe))` survives JSON."""

    shape: str = setting("case-1", "shape", "The true function.", words=tuple(SHAPES))
    n_rows: int = setting(501, "rows", "How many points to make.", kinds=(int,), low=5, high=2_000_000)
    n_inputs: Any = setting(
        AUTO,
        "inputs",
        "How many inputs to make. A line uses them all; other shapes ignore those they do not need.",
        words=(AUTO,),
        kinds=(int,),
        low=1,
        high=50,
    )
    noise: float = setting(
        0.1, "noise", "The standard deviation of the noise on good rows.", kinds=(float,), low=0, high=1e6
    )
    outlier_share: float = setting(
        0.4,
        "outliers",
        "The share of the rows that really are outliers.",
        symbol="ξ",
        kinds=(float,),
        low=0,
        high=1,
        high_open=True,
    )
    outlier_kind: str = setting(
        AUTO,
        "outlier kind",
        "Where the outliers lie. Automatic: far for Case II, uniform for every other shape.",
        words=(AUTO, *OUTLIER_KINDS),
    )
    seed: int = setting(0, "seed", "Another seed draws another sample.", kinds=(int,), low=0, high=2**32 - 1)

    def __post_init__(self) -> None:
        check(self)
        needed = SHAPES[self.shape].n_inputs
        if self.input_count < needed:
            raise ValueError(f"n_inputs must be at least {needed} for '{self.shape}', not {self.n_inputs}.")

    @property
    def title(self) -> str:
        return SHAPES[self.shape].label

    @property
    def input_count(self) -> int:
        """`n_inputs`, with "auto" resolved."""
        return SHAPES[self.shape].n_inputs if self.n_inputs == AUTO else self.n_inputs

    @property
    def kind(self) -> str:
        """`outlier_kind`, with "auto" resolved."""
        return SHAPES[self.shape].outlier_kind if self.outlier_kind == AUTO else self.outlier_kind

    def sample(self) -> "Sample":
        """Draw the data. Changing only `noise` or `outlier_share` moves the same points."""
        shape = SHAPES[self.shape]
        generator = np.random.default_rng([self.seed, 0])
        inputs = self.spread_inputs(self.n_rows, generator)
        target = shape.function(inputs) + self.noise * generator.normal(size=self.n_rows)
        if shape.from_paper:
            inputs = inputs + self.noise * generator.normal(size=inputs.shape)
        low, high = (np.full(self.input_count, edge) for edge in shape.domain)
        frame = Frame(low, high, *shape.target_range, high > low, scatters_inputs=shape.from_paper)
        clean = Problem.from_arrays(inputs, target)
        if shape.runs:
            return self._with_runs(clean, frame)
        return Sample(self, *inject_outliers(clean, self.outlier_share, self.kind, self.seed, frame))

    def _with_runs(self, clean: Problem, frame: Frame) -> "Sample":
        """The first outliers are a stuck and a shifted stretch, and the others are of the kind asked for."""
        inputs, target = clean.inputs.copy(), clean.target.copy()
        low, high = SHAPES[self.shape].domain
        along = (inputs[:, 0] - low) / (high - low)
        stuck, shifted = ((along >= first) & (along < last) for first, last in (_STUCK, _SHIFTED))
        others = ~(stuck | shifted)
        count = round(self.outlier_share * self.n_rows)
        outliers = ~others & (np.cumsum(~others) <= count)
        target[outliers] = np.where(stuck, target[stuck.argmax()], target + _SHIFT)[outliers]
        share = min((count - outliers.sum()) / others.sum(), self.outlier_share)
        rest, outliers[others] = inject_outliers(clean.take(others), share, self.kind, self.seed, frame)
        inputs[others], target[others] = rest.inputs, rest.target
        return Sample(self, Problem.from_arrays(inputs, target), outliers)

    def spread_inputs(self, count: int, generator: np.random.Generator) -> Floats:
        """Points that cover the domain: evenly spaced for one input, random for several."""
        low, high = SHAPES[self.shape].domain
        if self.input_count == 1:
            return np.linspace(low, high, count)[:, None]
        return generator.uniform(low, high, (count, self.input_count))


@dataclass(frozen=True, eq=False)
class Sample:
    """Generated data with its truth. `X, y = sample` unpacks it."""

    recipe: Recipe
    problem: Problem
    outlier_mask: Mask

    @property
    def X(self) -> Floats:
        return self.problem.inputs

    @property
    def y(self) -> Floats:
        return self.problem.target

    def __iter__(self) -> Any:
        return iter((self.X, self.y))

    def truth(self, inputs: ArrayLike) -> Floats:
        """The true function at `inputs` (rows × inputs)."""
        points = np.asarray(inputs, dtype=np.float64).reshape(-1, self.recipe.input_count)
        return SHAPES[self.recipe.shape].function(points)

    @cached_property
    def X_test(self) -> Floats:
        """1,000 points that cover the domain; the same for every seed."""
        return self.recipe.spread_inputs(TEST_POINTS, np.random.default_rng([0, 2]))

    @cached_property
    def y_test(self) -> Floats:
        return self.truth(self.X_test)

    def rmse(self, model: Any) -> float:
        """The RMSE against the truth, at the test points, of anything with a `predict` method."""
        return float(np.sqrt(np.mean((model.predict(self.X_test) - self.y_test) ** 2)))


def generate(shape: str = "case-1", **recipe: Any) -> Sample:
    """A sample of any shape in `SHAPES`; the keywords are the fields of `Recipe`."""
    return Recipe(shape, **recipe).sample()


def case_1(outlier_share: float = 0.4, seed: int = 0, **recipe: Any) -> Sample:
    """The paper's Case I: y = |x|^(2/3), with outliers spread evenly over [−2, 2]²."""
    return generate("case-1", outlier_share=outlier_share, seed=seed, **recipe)


def case_2(outlier_share: float = 0.4, seed: int = 0, **recipe: Any) -> Sample:
    """The paper's Case II: the same curve, with outliers far above and below it."""
    return generate("case-2", outlier_share=outlier_share, seed=seed, **recipe)


def friedman(outlier_share: float = 0.4, seed: int = 0, **recipe: Any) -> Sample:
    """Friedman's first benchmark function (1991), of five inputs."""
    return generate("friedman", outlier_share=outlier_share, seed=seed, **recipe)
