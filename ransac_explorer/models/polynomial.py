"""Linear and polynomial models: least squares on products of the inputs."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations_with_replacement, product
from math import comb, prod
from typing import ClassVar

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from ransac_explorer.core.arrays import Floats, Ints, require_shape
from ransac_explorer.models.protocol import Fit, Model, weighted_moments

MAX_TERMS = 1000
_ROW_BLOCK = 16_384

Term = tuple[int, ...]  # the features that are multiplied; () is the intercept


@lru_cache(maxsize=64)
def terms_of(curved: tuple[bool, ...], degree: int) -> tuple[Term, ...]:
    """Every feature, then the products up to `degree` of those marked `curved` (not two-valued ones)."""
    features = [index for index, flag in enumerate(curved) if flag]
    count = comb(len(features) + degree, degree) + len(curved) - len(features)
    if count > MAX_TERMS:
        raise ValueError(
            f"degree = {degree} on {len(curved)} inputs makes {count:,} terms; the limit is {MAX_TERMS}."
        )
    products = (
        term for power in range(2, degree + 1) for term in combinations_with_replacement(features, power)
    )
    return ((), *((index,) for index in range(len(curved))), *products)


def expand(x: Floats, terms: tuple[Term, ...]) -> Floats:
    """Terms × rows."""
    out = np.empty((len(terms), x.shape[1]))
    place = {term: index for index, term in enumerate(terms)}
    out[0] = 1
    for index, term in enumerate(terms[1:], 1):
        np.multiply(out[place[term[:-1]]], x[term[-1]], out=out[index])
    # High powers of a wild input must not overflow when squared.
    return out.clip(-1e60, 1e60, out=out) if len(terms[-1]) > 3 else out


@dataclass(frozen=True, eq=False)
class Polynomial:
    curved: tuple[bool, ...]
    degree: int
    coefficients: Floats
    covariance_root: Floats

    def __post_init__(self) -> None:
        require_shape(self.coefficients, (len(self.terms),))
        require_shape(self.covariance_root, (len(self.terms),) * 2)

    @property
    def n_features(self) -> int:
        return len(self.curved)

    @property
    def terms(self) -> tuple[Term, ...]:
        return terms_of(self.curved, self.degree)

    @property
    def description(self) -> str:
        return "linear" if self.degree == 1 else f"polynomial, degree {self.degree}"

    def predict(self, x: Floats) -> Floats:
        return np.concatenate(
            [combine(self.coefficients, expand(block, self.terms)) for block in row_blocks(x)]
        )

    def variance(self, x: Floats) -> Floats:
        parts = [variances(self.covariance_root, expand(block, self.terms)) for block in row_blocks(x)]
        return np.concatenate(parts)

    def unscaled(self, centres: Floats, scales: Floats) -> tuple[Floats, Floats]:
        """The coefficients and their standard errors, had the features not been centred and scaled."""
        place = {term: index for index, term in enumerate(self.terms)}
        change = np.zeros((len(place), len(place)))
        for term, column in place.items():
            powers = Counter(term)
            for kept in product(*(range(power + 1) for power in powers.values())):
                pairs = list(zip(powers.items(), kept, strict=True))
                lower = tuple(feature for (feature, _), times in pairs for _ in range(times))
                change[place[lower], column] = prod(
                    comb(power, times) * (-centres[f] / scales[f]) ** (power - times) / scales[f] ** times
                    for (f, power), times in pairs
                )
        return change @ self.coefficients, np.sqrt(variances(self.covariance_root, change.T))


class PolynomialFamily:
    def __init__(self, x: Floats, curved: tuple[bool, ...], degree: int) -> None:
        self.curved, self.degree = curved, degree
        self.basis = expand(x, terms_of(curved, degree))

    def fit(self, y: Floats, precision: Floats, previous: Model | None) -> Fit:
        mean, spread = weighted_moments(y, precision)
        # Centred on the rows that count, which may be a tiny corner of the inputs.
        centres = self.basis @ precision / precision.sum()
        centres[0] = 0
        basis = self.basis - centres[:, None]
        widths = np.square(basis) @ np.sign(precision) / np.count_nonzero(precision) + 1e-30
        # A prior too wide to bias anything keeps collinear inputs and empty categories solvable.
        prior = np.where(widths > 1e-28, widths, 1) / (1e4 * spread) ** 2
        coefficients, root, determined = solve_ridge(basis, y - mean, precision, prior)
        # A term's price is set by a realistic prior (Zellner's): the inputs together can span the targets.
        price = 0.5 * np.log1p(spread**2 * precision.sum() / len(self.curved)) + 0.5
        prices = price * (determined > 0.1)
        if self.degree == 1 and len(prices) > 2:
            # Rival families can switch an idle input off, so a line pays no more for one than it gains.
            gains = 0.5 * coefficients**2 / np.einsum("ij,ij->j", root, root)
            prices[1:] = np.minimum(prices, gains + 1)[1:]
        fitted, variance = mean + coefficients @ basis, variances(root, basis)
        coefficients[0] += mean - coefficients @ centres
        root[:, 0] -= root @ centres
        model = Polynomial(self.curved, self.degree, coefficients, root)
        return Fit(model, fitted, variance, determined.sum(), prices.sum())


@dataclass(frozen=True)
class TrialPolynomial:
    curved: tuple[bool, ...]
    degree: int
    batch: ClassVar[int] = 16

    @property
    def n_weights(self) -> int:
        return len(terms_of(self.curved, self.degree))

    def fit_subsets(self, x: Floats, y: Floats, subsets: Ints) -> Floats:
        basis = self.prepare(x[:, subsets.ravel()]).reshape(-1, *subsets.shape).transpose(1, 0, 2)
        products = basis @ basis.transpose(0, 2, 1)
        diagonal = np.einsum("ijj->ij", products)
        diagonal += 1e-11 * diagonal + 1e-100  # a subset may miss a category, or repeat an input
        return np.linalg.solve(products, basis @ y[subsets][:, :, None])[:, :, 0]

    def prepare(self, x: Floats) -> Floats:
        return expand(x, terms_of(self.curved, self.degree))

    def predict_trials(self, weights: Floats, prepared: Floats) -> Floats:
        return weights @ prepared


def solve_ridge(basis: Floats, y: Floats, precision: Floats, prior: Floats) -> tuple[Floats, Floats, Floats]:
    """Coefficients, a root R of their covariance RᵀR, and how far the data determine each, from 0 to 1."""
    weighted = basis * precision
    curvature = weighted @ basis.T
    diagonal = np.einsum("jj->j", curvature)
    ridge = prior + 1e-12 * diagonal
    diagonal += ridge
    root = dtrtri(dpotrf(curvature, lower=1)[0], lower=1)[0]
    coefficients = (root @ (weighted @ y)) @ root
    # One step of iterative refinement wins back the digits that the normal equations lose.
    coefficients += (root @ (weighted @ (y - coefficients @ basis) - prior * coefficients)) @ root
    return coefficients, root, 1 - ridge * np.einsum("ij,ij->j", root, root)


def combine(coefficients: Floats, basis: Floats) -> Floats:
    """Without BLAS, whose rounding of a row depends on the rows that come with it."""
    return (coefficients[:, None] * basis).sum(axis=0)


def variances(covariance_root: Floats, basis: Floats) -> Floats:
    # In one memory order, so that a model that was stored and loaded rounds as it did before.
    spread = np.ascontiguousarray(covariance_root) @ basis
    return np.einsum("ij,ij->j", spread, spread)


def row_blocks(x: Floats) -> list[Floats]:
    """`x` in pieces whose expansions stay small."""
    return [x[:, first : first + _ROW_BLOCK] for first in range(0, max(x.shape[1], 1), _ROW_BLOCK)]
