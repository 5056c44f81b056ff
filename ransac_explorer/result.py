"""What a fit chose and found. Every value is frozen, and importing this module loads no numba."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ransac_explorer.core.arrays import Floats, Ints, Mask
from ransac_explorer.core.problem import Problem
from ransac_explorer.core.settings import Settings

if TYPE_CHECKING:
    from ransac_explorer.consensus.votes import Votes
    from ransac_explorer.mixture.predictor import Curve, Predictor
    from ransac_explorer.mixture.verdict import Verdict


@dataclass(frozen=True)
class Plan:
    """The value in force for each setting that can be `"auto"`, under its name, and what follows from them.

    None marks what does not apply, or a bound that does not exist.
    """

    model: str
    hidden_units: int | None
    trial_hidden_units: int | None
    degree: int | None
    outlier_fraction: float
    subset_size: int
    noise: float
    n_trials: int  # planned; an early stop runs fewer
    min_support: int
    early_stop: bool
    span: float
    min_distance: float | None
    pretest: bool
    threshold: float  # t
    model_wise_trials: int  # N, eq. 2
    point_wise_trials: int | None  # N′, the binomial bound
    inlier_support_share: float  # β
    regressor: Any = None  # the user's own, where `model` is its class name


@dataclass(frozen=True, eq=False)
class Round:
    """One round of refinement: the curve trained on `size` rows, and its RMSE over them.

    Round 0 is trained on the starting set. `threshold` is the round's t. `trained` marks its rows among
    `rows`, the sample that it worked on, or among all rows where that is None.
    """

    curve: Curve
    size: int
    rmse: float
    threshold: float
    trained: Mask
    rows: Ints | None = None


@dataclass(frozen=True, eq=False)
class Result:
    """The answer, and the run that produced it. Arrays over rows follow `problem`."""

    problem: Problem
    settings: Settings
    plan: Plan
    votes: Votes
    start: Mask
    start_name: str
    rounds: tuple[Round, ...]
    predictor: Predictor
    verdict: Verdict
    notes: tuple[str, ...]
    seconds: float = 0.0

    @property
    def inlier_mask(self) -> Mask:
        return self.verdict.inliers

    @property
    def fitted(self) -> Floats:
        return self.verdict.fitted

    def members(self, round_index: int) -> Mask:
        """The rows that a round was trained on; beyond its sample, the rows within its t."""
        this = self.rounds[round_index]
        if round_index == 0:
            return self.start
        if this.rows is None:
            return this.trained
        members = abs(self.problem.target - this.curve.predict(self.problem.inputs)) <= this.threshold
        members[this.rows] = this.trained
        return members
