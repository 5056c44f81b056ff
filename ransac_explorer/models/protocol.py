"""What consensus regression asks of a family of curves.

Everything here works on scaled values. Features `x` are float64 with the rows on the last axis.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ransac_explorer.core.arrays import Floats, Ints, Mask
from ransac_explorer.core.equation import Equation
from ransac_explorer.core.problem import Variable
from ransac_explorer.core.records import Record
from ransac_explorer.core.run import Run
from ransac_explorer.core.settings import Settings
from ransac_explorer.core.sheet import Coefficient
from ransac_explorer.prepare.data import Data
from ransac_explorer.prepare.inputs import Encoding
from ransac_explorer.prepare.targets import TargetScale

Term = tuple[int, ...]  # the features that are multiplied; () is the intercept


class ModelRecord(Record, frozen=True, tag_field="family"):
    """A model as it is stored: what predicting needs, and nothing of its training. Give each kind a `tag`."""

    def model(self, n_features: int) -> "Model":
        """Raises `ValueError` unless it takes `n_features` features."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Parts:
    """A prediction as a sum: its trend, each of its cycles, and the effect of the inputs other than time."""

    trend: Floats
    cycles: tuple[Floats, ...] = ()
    others: Floats | float = 0.0


class Model(ABC):
    """A trained curve. One that `extrapolates` has a formula that still holds far from the data."""

    extrapolates = False
    has_parameters = False

    @property
    @abstractmethod
    def description(self) -> str: ...

    @abstractmethod
    def predict(self, x: Floats) -> Floats: ...

    def variance(self, x: Floats) -> Floats:
        """The variance of each prediction: how little the training rows pin the curve down there."""
        return np.zeros(x.shape[1])

    def parts(self, x: Floats) -> Parts:
        return Parts(self.predict(x))

    @property
    def periods(self) -> tuple[tuple[int, float], ...]:
        """The feature and the period of each of its cycles."""
        return ()

    @property
    def jumps(self) -> tuple[tuple[int, float, float], ...]:
        """The feature, the place and the height of each of its steps."""
        return ()

    def record(self) -> ModelRecord:
        raise ValueError(
            f"This model ({self.description}) cannot be stored as JSON. "
            "Choose the network, linear, polynomial or spline model, or an equation."
        )

    @property
    def equation(self) -> Equation | None:
        """What it is a fit of, where that is an equation with named parameters."""
        return None

    def concluded(self, reach: float) -> "Model":
        """The final model, with any 95% intervals (`reach` standard errors) that need its training rows."""
        return self

    def parameters(
        self, encoding: Encoding, target: TargetScale, variables: tuple[Variable, ...], reach: float
    ) -> tuple[Coefficient, ...]:
        """In the user's units, if it `has_parameters`."""
        raise NotImplementedError

    def written(self, coefficients: tuple[Coefficient, ...], target: Variable) -> str:
        """Its formula with these values in place. By default, a constant plus each value times its name."""
        constant, *others = coefficients
        terms = (f" {'-' if item.value < 0 else '+'} {abs(item.value):.6g} × {item.name}" for item in others)
        total = f"{constant.value:.6g}{''.join(terms)}"
        name = f"log₁₀ {target.name}" if target.log else target.name
        return f"{name} = {total}"


@dataclass(frozen=True, eq=False)
class Fit:
    """A model with its predictions for the learner's rows, and their variances.

    `dof` counts the parameters that the data determine. `complexity` is their cost in nats (units of natural
    log likelihood): minus the log of the Occam factor. Log likelihood less complexity is the evidence, which
    compares models of any family and size.
    """

    model: Model
    fitted: Floats
    variance: Floats
    dof: float
    complexity: float


class Learner(ABC):
    """A family bound to the features of the rows that it will be trained on."""

    @abstractmethod
    def fit(self, y: Floats, precision: Floats, previous: Model | None) -> Fit:
        """Minimise Σ precision × residual², starting from `previous` if that is of this family."""

    def untrained(self, precision: Floats, dof: float) -> Model | None:
        """A model to start from, with about `dof` degrees of freedom, where the family can choose them."""
        return None


class TrialModel(ABC):
    """A small model that is trained on many subsets at once. Equal values must train alike.

    Subsets come in whole batches of `batch`. A `local` model is fitted and scored within a window of the one
    input. `most_trials` bounds the automatic count where trials are slow.
    """

    name: str
    batch = 16
    local = False
    most_trials = np.inf

    @property
    @abstractmethod
    def n_weights(self) -> int:
        """The fewest rows that determine it."""

    @abstractmethod
    def fit_subsets(self, x: Floats, y: Floats, subsets: Ints) -> NDArray[Any]:
        """One row of weights for each row of `subsets`."""

    @abstractmethod
    def predict_trials(self, weights: NDArray[Any], prepared: Floats) -> Floats:
        """Trials × rows."""

    def prepare(self, x: Floats) -> Floats:
        """`x` in the form that `predict_trials` takes, still with the rows last."""
        return x

    def usual_subset_size(self, n_features: int) -> int:
        return self.n_weights

    @property
    def sizes(self) -> dict[str, int]:
        """The value in force for each setting that sizes it."""
        return {}


@dataclass(frozen=True)
class Trial:
    """A kind of trial: its model, and how the inputs become that model's features."""

    model: TrialModel
    encoding: Encoding


class Family(ABC):
    """A kind of curve in one size. Subclass it as a frozen dataclass, with a `name`, `learner` and `trial`.

    Everything else has a default, which suits a family that is fitted only when it is asked for.
    """

    name: str
    records: tuple[type[ModelRecord], ...] = ()  # the stored forms of its models
    automatic = False  # whether it competes when no model is named
    guides: tuple[str, ...] = ()  # the quicker families whose best fits it starts from
    races = True  # whether it is quick enough to be fitted from every start too, not only from its guides
    from_trials = True  # false if no trial can follow it, so that it starts from a series' outline
    extrapolates = False  # whether its formula holds far from the data, so that far rows may train it
    weighted = True  # whether its learner takes precisions, or only each row's chance of being good
    smooth = True  # false if it can turn within a few rows, and so must be drawn finely
    price = 0.0  # minus the log of its prior odds against a line
    tolerance = 1.0  # scales the gain in evidence at which its refinement ends
    growth = 0.0  # the most evidence that its successors may add, in nats for each of its degrees of freedom

    @abstractmethod
    def learner(self, data: Data, rows: Ints | slice, run: Run, plain: bool = False) -> Learner:
        """The family on some rows. A `plain` one is for least squares alone, and may skip its variances."""

    @abstractmethod
    def trial(self, data: Data, settings: Settings) -> Trial:
        """The trials of the paper's algorithms."""

    def starting_trials(self, data: Data, settings: Settings, contaminated: bool) -> list[Trial]:
        """The trials that give the automatic fit its starts; `contaminated` if most rows seem to be junk."""
        return [self.trial(data, settings)]

    def trimmed_fit(self, data: Data) -> tuple[Mask, float] | None:
        """For a family with no starting trials of its own: the rows that it fits best, and their noise."""
        return None

    def encoding(self, data: Data) -> Encoding:
        return data.straight if self.extrapolates else data.warped

    def sized(self, data: Data, settings: Settings) -> "Family":
        """The one size that the paper's algorithms use."""
        return self

    def candidates(self, data: Data, settings: Settings, n_inliers: float) -> list["Family"]:
        """The sizes that enter the contest; none where these data or settings rule the family out."""
        return [self.sized(data, settings)]

    def successors(self, fit: Fit, data: Data, settings: Settings, n_inliers: float) -> list["Family"]:
        """The sizes worth trying once this one has given `fit`. No chain of them may lead back."""
        return []

    def detailed(self, data: Data, n_rows: int) -> "Family | None":
        """A size that can follow features a few rows wide, if there is one."""
        return None

    def ensemble(self, fit: Fit, x: Floats, precision: Floats) -> "Family | None":
        """The winner's next form, if averaging several fits would improve on `fit`."""
        return None

    def most_rows(self, data: Data, dof: float) -> int:
        """How many rows the winner is trained on, at most."""
        return 20_000

    @property
    def sizes(self) -> dict[str, int]:
        """The value in force for each setting that sizes it."""
        return {}


def spare_rows(data: Data, settings: Settings) -> float:
    """How many more rows a subset has than there are features. A family competes only if s determines it."""
    if data.n_levels.max() <= 1:
        return 0
    return np.inf if isinstance(settings.subset_size, str) else settings.subset_size - data.n_features
