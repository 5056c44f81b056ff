"""A joint Gaussian of cells that may be unknown or wrong, and the scales that it is taken on."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints, Mask, require_shape

_SCORES = np.linspace(-2, 2, 5)  # where the scale is pinned: further out, a quantile may itself be a fault
_SHARES = np.array([NormalDist().cdf(score) for score in _SCORES])
_LARGEST_SCORE = 1e6  # so that its square does not swamp the others in rounding
DOUBTFUL = 4.0  # standard deviations, from which a cell is not learnt from
_MOST_WARPED = 300.0  # beyond it a value would overflow
_ROUNDS = 6
_LEAST_VARIANCE = 1e-3  # keeps copies and sums of columns solvable, and forgives their rounding
_CELLS_PER_BLOCK = 2**21


@dataclass(frozen=True, eq=False)
class Scale:
    """A piecewise-linear map through the points (`values`, `scores`), which goes straight on past both ends.

    With a `knee`, it is linear in asinh(value / knee), so that a long positive tail is read as ratios.
    """

    values: Floats
    scores: Floats
    knee: float = 0.0

    def __post_init__(self) -> None:
        require_shape(self.scores, (max(len(self.values), 2),))

    @classmethod
    def of(cls, values: Floats) -> "Scale | None":
        """The one that makes `values` about Gaussian; None if nearly all of them are the same."""
        if not len(values):
            return None
        quantiles = np.sort(values)[np.rint(_SHARES * (len(values) - 1)).astype(np.intp)].clip(-1e150, 1e150)
        is_new = np.append(True, quantiles[1:] > quantiles[:-1])
        knots, places = quantiles[is_new], is_new.cumsum() - 1
        if len(knots) < 2:
            return None
        knee = knots[knots > 0][0] / 2 if knots[0] >= 0 else 0.0
        return cls(knots, np.bincount(places, _SCORES) / np.bincount(places), float(knee))

    def straightened(self) -> "Scale":
        return Scale(self.values[[0, -1]], self.scores[[0, -1]])

    def score(self, values: Floats) -> Floats:
        places, scores = self._extended
        return np.interp(self._warped(values), places, scores)

    @cached_property
    def _extended(self) -> tuple[Floats, Floats]:
        """The map's corners on the warped values, out to the largest score on each side."""
        places, ends = self._warped(self.values), np.array([-_LARGEST_SCORE, _LARGEST_SCORE])
        slopes = (places[[1, -1]] - places[[0, -2]]) / (self.scores[[1, -1]] - self.scores[[0, -2]])
        low, high = places[[0, -1]] + slopes * (ends - self.scores[[0, -1]])
        return np.concatenate([[low], places, [high]]), np.concatenate([ends[:1], self.scores, ends[1:]])

    def value(self, scores: Floats) -> Floats:
        warped = _broken_line(scores, self.scores, self._warped(self.values))
        return self.knee * np.sinh(warped.clip(-_MOST_WARPED, _MOST_WARPED)) if self.knee else warped

    @np.errstate(over="ignore")
    def _warped(self, values: Floats) -> Floats:
        return np.arcsinh(values / self.knee) if self.knee else values


@np.errstate(all="ignore")
def _broken_line(at: Floats, x: Floats, y: Floats) -> Floats:
    below, above = np.minimum(at - x[0], 0) / (x[1] - x[0]), np.maximum(at - x[-1], 0) / (x[-1] - x[-2])
    return np.nan_to_num(np.interp(at, x, y) + below * (y[1] - y[0]) + above * (y[-1] - y[-2]))


@dataclass(frozen=True, eq=False)
class Gaussian:
    """Its methods take rows × variables, with a mask of the cells that are `unknown`."""

    mean: Floats
    covariance: Floats

    def __post_init__(self) -> None:
        require_shape(self.covariance, (len(self.mean),) * 2)

    @cached_property
    def precision(self) -> Floats:
        return np.linalg.inv(self.covariance)

    @classmethod
    def learnt(cls, scores: Floats, unknown: Mask, fallible: Mask) -> "Gaussian":
        """By expectation-maximisation. Each row's most doubtful `fallible` cell counts as unknown too."""
        count, size = scores.shape
        ridge = (_LEAST_VARIANCE + (size / count) ** 2) * np.eye(size)  # few rows show false relations
        clipped = scores.clip(-DOUBTFUL, DOUBTFUL)
        filled, spread = np.where(unknown, 0, clipped), np.diag(unknown.sum(axis=0, dtype=float))
        before = unknown
        for _ in range(_ROUNDS):
            centred = filled - (mean := filled.mean(axis=0))
            model = cls(mean, (centred.T @ centred + spread) / count + ridge)
            deviates = abs(model.deviates(scores, unknown)) * fallible
            aside = unknown.copy()
            rows = np.unique((deviates >= DOUBTFUL).nonzero()[0])
            aside[rows] |= deviates[rows] >= deviates[rows].max(axis=1, keepdims=True)
            if not unknown.any() and np.array_equal(aside, before):
                break  # so few cells are set aside that another round would change nothing
            before, spread = aside, np.zeros((size, size))
            filled = model.filled(clipped, aside)
            for _, columns, covariances in model.conditionals(aside):
                np.add.at(spread, (columns[:, :, None], columns[:, None, :]), covariances)
        return model

    def conditionals(self, unknown: Mask) -> Iterator[tuple[Ints, Ints, Floats]]:
        """Batches of rows that lack equally many cells: the rows, those cells, and their covariances."""
        counts = unknown.sum(axis=1)
        for count in np.unique(counts[counts > 0]).tolist():
            alike = np.flatnonzero(counts == count)
            for rows in np.array_split(alike, 1 + len(alike) * count * len(self.mean) // _CELLS_PER_BLOCK):
                columns = unknown[rows].nonzero()[1].reshape(-1, count)
                yield rows, columns, np.linalg.inv(self.precision[columns[:, :, None], columns[:, None, :]])

    def filled(self, scores: Floats, unknown: Mask) -> Floats:
        """With each unknown cell at its conditional mean, given the rest of its row."""
        centred = np.where(unknown, 0, scores - self.mean)
        for rows, columns, covariances in self.conditionals(unknown):
            pulls = np.take_along_axis(centred[rows] @ self.precision, columns, axis=1)
            centred[rows[:, None], columns] = -np.einsum("ijk,ik->ij", covariances, pulls)
        return centred + self.mean

    def deviations(self, unknown: Mask) -> Floats:
        """The standard deviation of each unknown cell, given the known ones; 1 for those."""
        out = np.ones(unknown.shape)
        for rows, columns, covariances in self.conditionals(unknown):
            out[rows[:, None], columns] = np.sqrt(np.einsum("ijj->ij", covariances))
        return out

    def deviates(self, scores: Floats, unknown: Mask) -> Floats:
        """Each known cell's distance from its mean given the other known cells, in standard deviations."""
        if not unknown.any():
            return (scores - self.mean) @ (self.precision / np.sqrt(self.precision.diagonal()))
        pulls = (self.filled(scores, unknown) - self.mean) @ self.precision
        precisions = np.tile(self.precision.diagonal(), (len(scores), 1))
        for rows, columns, covariances in self.conditionals(unknown):
            links = self.precision[columns]
            precisions[rows] -= np.einsum("ijk,ijk->ik", links, covariances @ links)
        return np.where(unknown, 0, pulls / np.sqrt(np.maximum(precisions, 1e-12)))
