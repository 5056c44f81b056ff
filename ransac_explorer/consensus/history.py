"""What a run chose and how it got there: the plan, the votes, the start and each round."""

from dataclasses import dataclass

from ransac_explorer.consensus.starts import Start
from ransac_explorer.core.arrays import Ints, Mask
from ransac_explorer.core.notes import Note
from ransac_explorer.models.curve import Curve
from ransac_explorer.models.protocol import Family


@dataclass(frozen=True)
class Plan:
    """The value in force for each setting that can be `"auto"`, under its name, and what follows from them.

    None marks what does not apply, or a bound that does not exist.
    """

    model: str
    noise_model: str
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
    threshold: float  # eq. 1 for this noise. Trials that ran before it was known have their own t, in `Votes`
    trial_outlier_fraction: float  # the rows that spoil a trial: ε, and those of any other structures
    model_wise_trials: int  # N, eq. 2
    point_wise_trials: int | None  # N′, the binomial bound
    inlier_support_share: float  # β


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
    dof: float = 0.0


@dataclass(frozen=True, eq=False)
class History:
    """The last round's curve is the answer. `evidence` is a mixture's, for each row."""

    family: Family
    plan: Plan
    start: Start
    rounds: tuple[Round, ...]
    notes: tuple[Note, ...]
    evidence: float = 0.0
