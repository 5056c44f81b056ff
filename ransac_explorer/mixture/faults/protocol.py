"""What the mixture asks of a component other than the curve. Everything here is in scaled units."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple, Self

from ransac_explorer.core.arrays import Floats
from ransac_explorer.mixture.likelihoods.protocol import Likelihood
from ransac_explorer.mixture.sample import Sample


class Misfit(NamedTuple):
    """A curve's held-out residuals on a sample's rows, and the noise's σ: in each row, and `typical`."""

    sample: Sample
    residuals: Floats
    sigmas: Floats
    fitted: Floats
    noise: Likelihood
    typical: float
    units: Floats | None


class Fault(ABC):
    """Subclass it as a frozen dataclass. Its prior odds against the curve, in a row, are a rate × `odds`."""

    reason: ClassVar[str] = ""  # for the rows that it `claims`; with none, they are "off the curve"
    has_rate: ClassVar[bool] = True  # whether the rate is learnt, up to `most_rate`, or is 1
    most_rate: ClassVar[float] = math.inf
    benign: ClassVar[bool] = False  # whether its rows are good rows too
    essential: ClassVar[bool] = False  # whether even a candidate with no outlier component keeps it
    stands_apart: ClassVar[bool] = False  # whether it could never pass for a tail of the noise
    discrete: ClassVar[bool] = False  # whether `density` gives probabilities of exact values
    whole: ClassVar[bool] = False  # whether every row that it `claims` is flagged, however near the curve

    @classmethod
    def usual(cls, sample: Sample) -> Sequence[Self]:
        """Those that every candidate starts with."""
        return ()

    @classmethod
    def suspected(cls, sample: Sample) -> Sequence[Self]:
        """Those that are evident with no curve. One candidate starts with them, and without their rows."""
        return ()

    @classmethod
    def outlined(cls, sample: Sample) -> Sequence[Self]:
        """Those that a series' outline shows. Each family starts once with them, and once without."""
        return ()

    @classmethod
    def proposals(
        cls, misfit: Misfit, densities: Floats, good: Floats, present: Sequence["Fault"]
    ) -> Sequence[Self]:
        """Those worth adding to a candidate with these `densities`, `good` weights and `present` faults."""
        return ()

    def offsets(self, sample: Sample) -> Any:
        """What it adds to rows that otherwise follow the curve; None if it does not work that way."""
        return None

    def odds(self, misfit: Misfit) -> Any:
        return 1.0

    @abstractmethod
    def density(self, misfit: Misfit) -> Any:
        """The density of each row's target, given that the row has this fault."""

    def learnt(self, misfit: Misfit, posterior: Floats, good: Floats) -> Self:
        """The maximisation step, given each row's probability of having this fault, and of being good."""
        return self

    def price(self, sample: Sample, count: float) -> float:
        """What its parameters cost the evidence, in nats, when it holds about `count` rows."""
        return min(count, 1) * 0.5 * math.log(len(sample.y))

    def claims(self, y: Floats, features: Floats) -> Any:
        """Which of these rows, if flagged, are given its `reason`."""
        return False
