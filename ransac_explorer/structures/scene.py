"""Fitted structures: all that is needed to label rows, and nothing of the run behind them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints, Mask
from ransac_explorer.core.notes import counted
from ransac_explorer.core.problem import FORCED_IN, FORCED_OUT
from ransac_explorer.core.sheet import Coefficient
from ransac_explorer.mixture.predictor import Predictor
from ransac_explorer.mixture.verdict import Verdict, discovery_cutoff, normal_score, studentised_at
from ransac_explorer.models.shapes.family import Shape
from ransac_explorer.structures.extent import NO_EXTENT, Extent
from ransac_explorer.structures.space import Ranks

BEYOND = "beyond the structure's ends"
_IN_LINE = 2.0  # the score up to which a flagged row lies in line with a structure
_UNSURE_END = 0.15  # share of a length: where two structures meet, the rows hardly show where each one ends
_FAR = 9.0  # σ, beyond which a structure's intensity is taken as 0


@dataclass(frozen=True, eq=False)
class Structure:
    """One shape or curve, with the `size` rows that are labelled as its own.

    `rates` are its rows per unit of length or area: beyond its `extent`, and within it.
    """

    predictor: Predictor
    extent: Extent = NO_EXTENT
    rates: tuple[float, float] = (0.0, 0.0)
    size: int = 0
    n_parameters: float = 0.0

    @property
    def noise(self) -> float:
        """σ across it, in the units of the coordinates or the target."""
        return float(self.predictor.likelihood.variance**0.5 * self.predictor.curve.target.scale)

    @property
    def description(self) -> str:
        return self.predictor.description

    @property
    def shape(self) -> Shape | None:
        model = self.predictor.curve.model
        return model if isinstance(model, Shape) else None

    @cached_property
    def parameters(self) -> dict[str, Any]:
        """By name; empty for a curve with no formula."""
        if self.shape:
            return self.shape.named(self.predictor.curve.encoding)
        return {item.name: item.value for item in self.predictor.coefficients or ()}

    @cached_property
    def standard_errors(self) -> dict[str, Any]:
        if self.shape:
            return self.shape.standard_errors(self.predictor.curve.encoding)
        return {item.name: item.standard_error for item in self.predictor.coefficients or ()}

    @property
    def facts(self) -> dict[str, Any]:
        """Its description and estimates, as values that JSON can hold."""
        return {
            "model": self.description,
            "size": self.size,
            "noise": self.noise,
            "parameters": {name: np.asarray(value).tolist() for name, value in self.parameters.items()},
            "standard_errors": {
                name: np.asarray(value).tolist() for name, value in self.standard_errors.items()
            },
        }

    def predict(self, inputs: Any) -> Floats:
        """A curve's values, or each point's distance from a shape."""
        return self.predictor.predict(np.asarray(inputs, float).reshape(-1, len(self.predictor.variables)))

    def concluded(self, cutoff: float, size: int) -> "Structure":
        return replace(self, predictor=replace(self.predictor, cutoff=cutoff).concluded(), size=size)

    def __repr__(self) -> str:
        return f"Structure({self.description}, size={self.size}, noise={self.noise:.3g}, {self.parameters})"


@dataclass(frozen=True, eq=False)
class Scene(Predictor):
    """The `structures`, largest first, amid `junk` of this intensity. Curves place their rows by `ranks`.

    As a predictor it is its largest structure or, if it has none, the first that was tried.
    A row belongs to whichever is likeliest, the junk included, and is flagged too if its score is above the
    cut-off. Under the paper's threshold, it belongs to the nearest structure within t.
    """

    structures: tuple[Structure, ...] = ()
    junk: float = 0.0
    ranks: Ranks | None = None

    @classmethod
    def of(
        cls, lead: Predictor, structures: Sequence[Structure], junk: float = 0.0, ranks: Ranks | None = None
    ) -> "Scene":
        own = {item.name: getattr(lead, item.name) for item in fields(Predictor)}
        return cls(**own, structures=tuple(structures), junk=junk, ranks=ranks)

    @property
    def of_shapes(self) -> bool:
        return isinstance(self.curve.model, Shape)

    @property
    def description(self) -> str:
        if self.of_shapes:
            name, count = super().description, len(self.structures)
            return name if count == 1 else counted(count, name) if count else f"no {name}"
        kinds = "; ".join(dict.fromkeys(item.description for item in self.structures))
        return f"{counted(len(self.structures), 'curve')} ({kinds})"

    @property
    def coefficients(self) -> tuple[Coefficient, ...] | None:
        """Where there are several structures, each name begins with its structure's label."""
        found = tuple(
            replace(term, name=structure_prefix(label, len(self.structures)) + term.name)
            for label, item in enumerate(self.structures)
            for term in item.predictor.coefficients or ()
        )
        return found or None

    def limit(self, structure: Structure) -> float:
        """The largest distance at which a row of typical error, within the ends, belongs to a structure."""
        if self.threshold is not None:
            return self.threshold
        ratio = float(studentised_at(self.cutoff, structure.predictor.likelihood.dof))
        if self.junk > 0:
            width = structure.noise * math.sqrt(2 * math.pi) / self.curve.target.scale
            peak = structure.rates[1] / width ** (structure.shape.geometry.across if structure.shape else 1)
            ratio = min(ratio, math.sqrt(2 * math.log(max(peak / self.junk, 1))))
        return ratio * structure.noise

    def band(self, inputs: Floats) -> Floats:
        return np.full((2, len(inputs)), self.limit(self.structures[0]) if self.structures else 0.0)

    def judge(self, inputs: Floats, target: Floats, missing: Mask | None = None) -> Verdict:
        return self.labelled(self.completed(inputs, missing), target, np.zeros(len(target), np.int8))[1]

    def labelled(
        self, inputs: Floats, target: Floats, forced: Ints, errors: Any = 1.0, rate: float | None = None
    ) -> tuple["Scene", Verdict]:
        """With a false-discovery `rate`, these rows set the cut-off, and the structures' sizes and order."""
        nearest = np.zeros(len(target), np.int16)
        unknown = np.full(len(target), -1, np.int16)
        own = self._view((self.structures or [Structure(self)])[0], inputs, target, errors)
        total, cutoff = own.intensity, self.cutoff
        for place, structure in enumerate(self.structures[1:], 1):
            view = self._view(structure, inputs, target, errors)
            better = np.where(view.claim == own.claim, view.scores < own.scores, view.claim > own.claim)
            own = _View(*(np.where(better, new, old) for new, old in zip(view, own, strict=True)))
            total = total + view.intensity
            nearest[better] = place
        if self.threshold is not None:
            inliers = abs(own.residuals) <= self.threshold * errors
        else:
            if rate is not None:
                cutoff = discovery_cutoff(
                    own.scores[forced != FORCED_OUT] if forced.any() else own.scores, rate
                )
            inliers = (own.scores <= cutoff) & (total > self.junk)
        beyond = np.flatnonzero(own.beyond & ~inliers & (own.scores < _IN_LINE))
        if self.side:
            inliers |= self.side * own.residuals < 0
        if forced.any():
            inliers = np.where(forced == 0, inliers, forced == FORCED_IN)
        scene, inliers = self, inliers & bool(self.structures)
        if rate is not None and self.structures:
            sizes = np.bincount(nearest[inliers], minlength=len(self.structures)).tolist()
            order = sorted(range(len(sizes)), key=lambda place: -sizes[place])
            nearest = np.argsort(order).astype(np.int16)[nearest] if len(order) > 1 else nearest
            ordered = [self.structures[place].concluded(cutoff, sizes[place]) for place in order]
            scene = Scene.of(ordered[0].predictor, ordered, self.junk, self.ranks)
        return scene, Verdict(
            self.variables, target - own.residuals, own.residuals, own.noise, own.scores, inliers,
            np.zeros(len(target)), unknown, forced, ((BEYOND, beyond),), nearest=nearest,
        )  # fmt: skip

    def along(self, structure: Structure, inputs: Floats) -> Floats:
        """Where along a structure each row lies."""
        if structure.shape:
            return structure.shape.along(structure.predictor.curve.encoding.features(inputs))
        if self.ranks is None:
            raise ValueError("its curves have no ranks")
        return self.ranks.of(inputs)

    def _view(self, structure: Structure, inputs: Floats, target: Floats, errors: Any) -> "_View":
        predictor, shape = structure.predictor, structure.shape
        curve, noise = predictor.curve, np.broadcast_to(structure.noise * errors, len(target))
        x, across = curve.encoding.features(inputs), shape.geometry.across if shape else 1
        residuals = target - curve.target.unscaled(curve.model.predict(x))
        ratios = np.fmin(abs(residuals) / noise, 1e100)
        scores = normal_score(ratios if across == 1 else _as_one_direction(ratios), predictor.likelihood.dof)
        intensity, claim, beyond = np.zeros(len(target)), np.zeros(len(target)), np.zeros(len(target), bool)
        if any(structure.rates):
            near = np.flatnonzero(ratios < _FAR)
            along = shape.along(x.take(near, axis=1)) if shape else self.along(structure, inputs[near])
            beyond[near] = outside = ~structure.extent.holds(along)
            peak = (noise[near] * (math.sqrt(2 * math.pi) / curve.target.scale)) ** -across
            densities = peak * np.exp(-0.5 * ratios[near] ** 2)
            intensity[near] = np.where(outside, *structure.rates) * densities
            if len(self.structures) > 1:
                claim[near] = (
                    np.where(~structure.extent.lengthened(_UNSURE_END).holds(along), *structure.rates)
                    * densities
                )
        return _View(residuals, noise, scores, intensity, claim, beyond)


class _View(NamedTuple):
    """The rows measured against one structure.

    Rows go to the structure with the largest `claim`, which is its intensity with its ends moved out.
    """

    residuals: Floats
    noise: Floats
    scores: Floats
    intensity: Floats
    claim: Floats
    beyond: Mask


def _as_one_direction(ratios: Floats) -> Floats:
    """For each distance in two dimensions, the one-dimensional Gaussian deviate of equal tail probability."""
    from scipy.special import ndtri_exp  # slow to import

    return -ndtri_exp(-0.5 * ratios**2 - np.log(2))


def structures_of(predictor: Predictor, size: int = 0) -> tuple[Structure, ...]:
    """A scene's structures. Any other predictor counts as one structure, of this `size`."""
    return predictor.structures if isinstance(predictor, Scene) else (Structure(predictor, size=size),)


def structure_prefix(label: int, count: int) -> str:
    """What goes before text about one of `count` structures."""
    return f"structure {label}: " if count > 1 else ""
