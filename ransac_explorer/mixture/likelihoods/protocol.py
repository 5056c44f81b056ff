"""What the mixture asks of a noise model. Everything here is in the scaled target's units."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from ransac_explorer.core.arrays import Floats
from ransac_explorer.core.catalog import NOISE_MODELS
from ransac_explorer.core.kernel import kernel
from ransac_explorer.core.records import Json, Record, record_among
from ransac_explorer.mixture.sample import Sample

KNOWN = 1e12  # the degrees of freedom of a variance that was given


class Residuals(NamedTuple):
    """What a curve leaves unexplained, on a sample's rows.

    `values` are held-out residuals, shrunk by the part that the curve's own variance explains, and
    `variances` are those that the curve was trained with. `weights`, which sum to `total`, are each row's
    probability of being a draw from the noise. `good` adds its probability of lying on a floor.
    """

    sample: Sample
    fitted: Floats
    values: Floats
    variances: Floats
    weights: Floats
    total: float
    good: Floats
    dof: float

    def level(self, variance: float) -> tuple[float, float]:
        """An estimate of the overall variance and its degrees of freedom; or the variance that was given."""
        return (
            (self.sample.given_variance, KNOWN)
            if self.sample.given_variance
            else (max(variance, self.sample.least), self.dof)
        )


class NoiseRecord(Record, frozen=True, tag_field="kind"):
    """A likelihood as it is stored. Give each kind a `tag`."""

    variance: float
    degrees_of_freedom: float

    def likelihood(self, n_features: int) -> "Likelihood":
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Likelihood:
    """Noise whose mean is the curve. Its overall `variance` is known to `dof` degrees of freedom.

    `price` is what its other parameters cost the evidence, in nats. Unless a subclass says otherwise, the
    noise is `gaussian` and the same in every row. One that `wraps` takes its variance from another model,
    and gives the noise a shape.
    """

    name: ClassVar[str]
    record_type: ClassVar[type[NoiseRecord]]
    gaussian: ClassVar[bool] = True
    wraps: ClassVar[bool] = False
    variance: float = 1.0
    dof: float = 1.0
    price: float = 0.0

    @property
    def description(self) -> str:
        return self.name

    @classmethod
    def first(cls, sample: Sample) -> Self | None:
        """A guess from the targets alone, for noise too uneven to be found from a constant-noise fit."""
        return None

    @classmethod
    def measured(cls, sample: Sample) -> Self | None:
        """A guess from the scatter between neighbours, where that is plainly uneven."""
        return None

    @classmethod
    def proposals(cls, residuals: Residuals, present: "Likelihood", asked: bool) -> Sequence["Likelihood"]:
        """Those of this kind to try in place of the `present` one. Unless `asked`, only if they may help."""
        return [] if type(present) is cls else [cls().learnt(residuals)]

    def learnt(self, residuals: Residuals) -> Self:
        """The maximisation step."""
        return type(self)(
            *residuals.level(_weighted_squares(residuals.values, residuals.weights) / residuals.total)
        )

    def record(self) -> NoiseRecord:
        return self.record_type(self.variance, self.dof)

    def relative(self, features: Floats, fitted: Floats) -> Any:
        """Each row's variance over the overall one; a plain number if they are all the same."""
        return 1.0

    def units(self, features: Floats) -> Floats | None:
        """Where rows come from instruments of different scales, each row's scale. Faults keep to it too."""
        return None

    def at(self, features: Floats, fitted: Floats) -> tuple[Any, Any]:
        """Each row's variance, and the degrees of freedom that it is known to."""
        return self.variance * self.relative(features, fitted), self.dof

    def deviates(self, standardised: Floats, fitted: Floats) -> tuple[Floats, Any]:
        """The Gaussian deviates with the same tail probability as these residuals over σ, and the slopes."""
        return standardised, 1.0

    def working(self, y: Floats, fitted: Floats, variances: Floats) -> tuple[Floats, Floats]:
        """The targets and variances with which least squares takes a step towards the likelihood's peak."""
        return y, variances

    def log_likelihood(self, residuals: Residuals) -> float:
        """The log likelihood of the weighted residuals, less the price."""
        variances = self.at(residuals.sample.warped, residuals.fitted)[0]
        deviations = np.sqrt(variances)
        deviates, slopes = self.deviates(residuals.values / deviations, residuals.fitted)
        logarithms = np.log(deviations / slopes)
        spread = residuals.weights @ logarithms if logarithms.ndim else residuals.total * logarithms
        return -_weighted_squares(deviates, residuals.weights) / 2 - float(spread) - self.price

    def residuals_at(self, deviates: Any, fitted: Floats) -> Any:
        """The inverse of `deviates`."""
        return deviates


def restored_likelihood(content: Json, n_features: int) -> Likelihood:
    kinds = [kind.record_type for group in NOISE_MODELS.items() for kind in group]
    return record_among(kinds, content).likelihood(n_features)


@kernel
def averaged_over(log_likelihoods: Floats, log_prior: Floats) -> tuple[int, float]:
    """The best point of a grid of parameters, and by how many nats it exceeds the average over the grid."""
    joint = log_likelihoods + log_prior
    best = int(joint.argmax())
    return best, float(log_likelihoods[best] - joint[best] - np.log(np.exp(joint - joint[best]).sum()))


@kernel
def _weighted_squares(values: Floats, weights: Floats) -> float:
    total = 0.0
    for row in range(len(values)):
        total += weights[row] * values[row] * values[row]
    return total
