"""Several structures and the junk, fitted together by expectation-maximisation.

Each has an intensity at each row: its probability density there, times the number of rows that it holds.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ransac_explorer.consensus.starts import Start
from ransac_explorer.core.arrays import Floats
from ransac_explorer.core.kernel import kernel
from ransac_explorer.core.parameters import chosen
from ransac_explorer.models.protocol import Family, Fit, Model
from ransac_explorer.structures.extent import NO_EXTENT, Extent
from ransac_explorer.structures.space import Space

_NEGLIGIBLE = 1e-3  # a smaller membership probability becomes 0, so that a far row cannot pull a structure
_PRIOR_JUNK = 0.5  # a pseudo-count of junk rows
_PRICE = 3.0  # nats, for estimating a structure's noise and its share of the rows
_PRICE_OF_UNLIKE = 0.75  # nats, for each factor e between a structure's variance and the median one
_ERROR_OF_LOG = 4.0  # rows × the sampling variance of a log variance; twice the value for clean rows
_LEAST_SPREAD = 0.01  # the least true variance of the log variances among structures
_FIRST_DOF = 5.0  # the degrees of freedom that a flexible curve starts with
_SETTLED, _SETTLED_A_ROW = 0.2, 2e-4  # nats, in all and per row: a smaller change ends the iteration
# A structure duplicates another if this share of its rows lies within so many σ of the other.
_DUPLICATE_SHARE, _SAME_BAND = 0.8, 2.5


class Training(NamedTuple):
    """One round of a structure, on the rows of a `space`."""

    space: Space
    family: Family
    fit: Fit
    weights: Floats
    variance: float


@dataclass(frozen=True, eq=False)
class Component:
    """A structure while it is fitted. Its variance may not pass its `ceiling`.

    `squares` are the rows' standardised residuals, squared.
    """

    start: Start
    rounds: tuple[Training, ...]
    variance: float
    count: float
    extent: Extent
    squares: Floats
    intensity: Floats
    ceiling: float

    @property
    def family(self) -> Family:
        return self.rounds[-1].family

    @property
    def fit(self) -> Fit:
        return self.rounds[-1].fit

    @property
    def price(self) -> float:
        return self.family.price + self.fit.complexity + _PRICE + self.extent.price(self.count)

    @classmethod
    def begun(
        cls, space: Space, family: Family, start: Start, others: Floats, ceiling: float
    ) -> "Component | None":
        """A new structure on the rows of `start`. `others` is the intensity of everything else."""
        weights = 1.0 * start.rows[space.rows]
        variance = space.given_variance or max(start.noise, 1e-9) ** 2
        blank = cls(start, (), variance, 0.0, NO_EXTENT, weights, weights, ceiling)
        return blank._trained(space, family, weights, others, None)

    def updated(self, space: Space, others: Floats, family: Family | None = None) -> "Component | None":
        """After one EM step, optionally as another `family`. None if too few rows are left to it."""
        weights = self.intensity / (others + self.intensity)
        weights *= weights > _NEGLIGIBLE
        return self._trained(
            space, family or self.family, weights, others, None if family else self.fit.model
        )

    def _fitted(
        self, space: Space, family: Family, weights: Floats, model: Model | None
    ) -> tuple[Fit, Floats, float] | None:
        """The fit, the precisions that it was trained with, and the variance about it."""
        space.run.check()
        if (count := float(weights.sum())) < 2:
            return None
        learner, precision = space.learner(family), weights * (space.precision / self.variance)
        model = model or learner.untrained(precision, _FIRST_DOF)
        fit = learner.fit(space.y, precision if family.weighted else weights, model)
        if not (spare := space.across * count - fit.dof) >= 0.5:
            return None
        variance = min(self.variance * _misfit(space.y, fit.fitted, precision) / spare, self.ceiling)
        return fit, precision, space.given_variance or max(variance, space.least_variance(fit.model))

    def _trained(
        self, space: Space, family: Family, weights: Floats, others: Floats, model: Model | None
    ) -> "Component | None":
        if not (found := self._fitted(space, family, weights, model)):
            return None
        fit, precision, variance = found
        count = float(weights.sum())
        squares, densities = _squares_and_densities(
            space.y, fit.fitted, fit.variance, precision, space.precision, variance, space.across
        )
        along, spans = space.along(fit.model)
        extent = Extent.fitted(along, spans, weights, densities / others)
        rounds = (*self.rounds, Training(space, family, fit, weights, self.variance))
        intensity = _intensity(extent, along, densities, count)
        return Component(self.start, rounds, variance, count, extent, squares, intensity, self.ceiling)

    def intensity_in(self, space: Space) -> Floats:
        """Its intensity at the rows of another space, with its count of rows unchanged."""
        model, data = self.fit.model, space.data
        fitted = model.predict(data.features(self.family.encoding(data), space.rows))
        zeros = np.zeros(len(fitted))
        densities = _squares_and_densities(
            space.y, fitted, zeros, zeros, space.precision, self.variance, space.across
        )[1]
        return _intensity(self.extent, space.along(model)[0], densities, self.count)

    def retrained(self, space: Space, weights: Floats) -> "Component":
        """With its model and noise refitted on another space's rows, and all else unchanged."""
        if not (found := self._fitted(space, self.family, weights * (weights > _NEGLIGIBLE), self.fit.model)):
            return self
        last = self.rounds[-1]._replace(fit=replace(self.fit, model=found[0].model))
        return replace(self, rounds=(*self.rounds[:-1], last), variance=found[2])

    def lies_in(self, other: "Component") -> bool:
        weights = self.rounds[-1].weights
        return bool(weights @ (other.squares < _SAME_BAND**2) > _DUPLICATE_SHARE * weights.sum())


@dataclass(frozen=True, eq=False)
class Mixture:
    """Structures amid `n_junk` rows of junk. `junk_price` is the cost in nats of the junk's density."""

    space: Space
    components: tuple[Component, ...]
    n_junk: float
    junk_density: Floats | float
    junk_price: float

    @classmethod
    def of_junk(cls, space: Space) -> "Mixture":
        return cls(space, (), len(space.y), *space.junk(np.ones(len(space.y))))

    @cached_property
    def junk(self) -> Floats:
        return self.n_junk * self.junk_density * self.space.free + 1e-250

    @cached_property
    def total(self) -> Floats:
        return sum((item.intensity for item in self.components), self.junk)

    @cached_property
    def evidence(self) -> float:
        """In nats, as for one curve: the log likelihood, less the price of each part."""
        n_rows = sum(item.count for item in self.components) + self.n_junk
        price = self.junk_price
        price += sum(item.price for item in self.components) - math.lgamma(len(self.components) + 1)
        # One instrument usually gives them all, so their noises are expected to be alike.
        logs = sorted(math.log(item.variance) for item in self.components)
        price += sum(_PRICE_OF_UNLIKE * abs(value - logs[len(logs) // 2]) for value in logs)
        evidence = float(np.log(self.total).sum()) - len(self.total) * math.log(n_rows) - price
        return evidence if math.isfinite(evidence) else -math.inf

    @property
    def redundancy(self) -> float:
        """How many rows carry the information of one independent row.

        On a warped surface, neighbours err together. This is the design effect of blocks of consecutive
        rows, which are neighbours, discounted by what chance would add to it.
        """
        squares: list[float] = []
        for item in self.components if self.space.across == 1 else ():
            errors = (self.space.y - item.fit.fitted)[item.intensity > self.total / 2] / item.variance**0.5
            size = max(math.isqrt(len(errors)), 1)
            squares += (errors[: size * size].reshape(-1, size).sum(axis=1) ** 2 / size).tolist()
        count = max(len(squares), 1)
        return max(sum(squares) / count / (1 + 2 * math.sqrt(2 / count)), 1.0)

    def with_start(self, family: Family, start: Start, ceiling: float) -> "Mixture | None":
        new = Component.begun(self.space, family, start, self.total, ceiling)
        return self._with((*self.components, new)) if new else None

    def with_family(self, place: int, family: Family) -> "Mixture | None":
        """With the structure at `place` refitted as this family, and moved to the end."""
        rest = self.without(place)
        new = self.components[place].updated(self.space, rest.total, family)
        return rest._with((*rest.components, new)) if new else None

    def without(self, place: int) -> "Mixture":
        return replace(self, components=self.components[:place] + self.components[place + 1 :])

    def without_ceilings(self) -> "Mixture":
        return replace(self, components=tuple(replace(item, ceiling=math.inf) for item in self.components))

    def with_shrunk_noises(self, growth: float) -> "Mixture":
        """Shrink the log variances towards their mean, as far as chance explains their differences."""
        if len(self.components) < 3 or self.space.given_variance:
            return self
        logs = np.log([item.variance for item in self.components])
        errors = _ERROR_OF_LOG / growth / np.array([item.count for item in self.components])
        spread = max(float(logs.var(ddof=1) - errors.mean()), _LEAST_SPREAD)
        mean = np.average(logs, weights=1 / (errors + spread))
        variances = np.exp(mean + (logs - mean) * spread / (spread + errors)).tolist()
        pairs = zip(self.components, variances, strict=True)
        return replace(self, components=tuple(replace(item, variance=variance) for item, variance in pairs))

    def settled(self, most_steps: int, only_last: bool = False) -> "Mixture":
        """After EM has converged. A structure that runs out of rows is dropped."""
        mixture, enough = self, _SETTLED + _SETTLED_A_ROW * len(self.total)
        for _ in range(most_steps):
            before, mixture = mixture, mixture.stepped(only_last)
            if len(mixture.components) < len(before.components) and only_last:
                break
            if abs(mixture.evidence - before.evidence) < enough:
                break
        return mixture

    def stepped(self, only_last: bool = False) -> "Mixture":
        components = list(self.components)
        places = range(len(components))
        for place in reversed(places[-1:] if only_last else places):
            others = sum((item.intensity for item in components if item is not components[place]), self.junk)
            if updated := components[place].updated(self.space, others):
                components[place] = updated
            else:
                del components[place]
        return self._with(tuple(components))

    def with_junk_learnt(self) -> "Mixture":
        mixture = self._with(self.components)
        return Mixture(
            self.space, self.components, mixture.n_junk, *self.space.junk(mixture.junk / mixture.total)
        )

    def on_all_rows(self) -> tuple["Mixture", float]:
        """The mixture after one more fit to all the rows, and the ratio of those rows to the sample's."""
        if len(self.total) == self.space.data.n_usable or not self.components:
            return self.stepped().with_shrunk_noises(1.0), 1.0
        space, growth = self.space.widened([(item.fit.model, item.variance**0.5) for item in self.components])
        intensities = [item.intensity_in(space) for item in self.components]
        total = sum(intensities, self.n_junk / space.volume * space.free + 1e-250)
        trained = (
            item.retrained(space, own / total) for item, own in zip(self.components, intensities, strict=True)
        )
        return replace(self, components=tuple(trained)).with_shrunk_noises(growth), growth

    def _with(self, components: tuple[Component, ...]) -> "Mixture":
        total = sum((item.intensity for item in components), self.junk)
        most = chosen(self.space.settings.outlier_fraction, 1.0) * len(total)
        return replace(
            self, components=components, n_junk=min(float((self.junk / total).sum()), most) + _PRIOR_JUNK
        )


def _intensity(extent: Extent, along: Floats, densities: Floats, count: float) -> Floats:
    beyond, within = extent.densities
    return densities * np.where(extent.holds(along), count * within, count * beyond)


@kernel
def _misfit(y: Floats, fitted: Floats, precision: Floats) -> float:
    total = 0.0
    for row in range(len(y)):
        total += precision[row] * (y[row] - fitted[row]) ** 2 if precision[row] > 0 else 0.0
    return total


@kernel
def _squares_and_densities(
    y: Floats,
    fitted: Floats,
    uncertainty: Floats,
    precision: Floats,
    own: Floats,
    variance: float,
    across: int,
) -> tuple[Floats, Floats]:
    """Each row's squared standardised residual and its Gaussian density, both leave-one-out."""
    squares, densities = np.empty(len(y)), np.empty(len(y))
    for row in range(len(y)):
        stretch = 1 / max(1 - precision[row] * uncertainty[row], 1e-6)
        width = variance / own[row] + uncertainty[row] * stretch
        squares[row] = ((y[row] - fitted[row]) * stretch) ** 2 / width
        densities[row] = 1 / (np.sqrt(2 * np.pi * width) if across == 1 else 2 * np.pi * width)
    for row in range(len(y)):
        densities[row] = densities[row] * np.exp(-0.5 * squares[row]) if squares[row] < 100 else 1e-200
    return squares, densities
