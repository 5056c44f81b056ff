"""Weighted least squares on a basis of terms × rows."""

import numpy as np

from ransac_explorer.core.arrays import Floats, Mask
from ransac_explorer.core.kernel import inner, kernel

MAX_TERMS = 1000
UNDEFINED = 1e30  # scaled: stands for no value, where the engine needs a number
_UNCHECKED = 0.03  # of 1 − leverage, below which a curve passes through a row wherever that lies
_ROW_BLOCK = 16_384


@kernel
def weighted_moments(y: Floats, precision: Floats) -> tuple[float, float]:
    """The weighted mean of the rows being fitted, and their spread about it, which is at least their noise.

    Every such row counts alike in the spread: a model must be able to reach the noisy ones too.
    """
    total = weighted = count = squares = 0.0
    for row in range(len(y)):
        total, weighted = total + precision[row], weighted + precision[row] * y[row]
        count += precision[row] > 0
    for row in range(len(y)):
        squares += (y[row] - weighted / total) ** 2 if precision[row] > 0 else 0.0
    return weighted / total, np.sqrt(squares / count + count / total)


@inner
def _centred(basis: Floats, precision: Floats) -> tuple[Floats, Floats, Floats]:
    """Each term but the first less its weighted mean; those means; and its mean square in the rows fitted."""
    out, centres, widths = np.empty(basis.shape), np.zeros(len(basis)), np.empty(len(basis))
    total, count = precision.sum(), (precision > 0).sum()
    for term in range(len(basis)):
        weighted = squares = 0.0
        for row in range(len(precision)):
            weighted += basis[term, row] * precision[row]
        centres[term] = centre = weighted / total if term else 0.0
        for row in range(len(precision)):
            out[term, row] = value = basis[term, row] - centre
            squares += value * value if precision[row] > 0 else 0.0
        widths[term] = squares / count if squares > 1e-28 * count else 1.0
    return out, centres, widths


@inner
def _inverse_root(matrix: Floats, least: Floats) -> Floats:
    """The inverse of the lower Cholesky factor, whose squared pivots are held at or above `least`."""
    size = len(matrix)
    lower, root = np.zeros((size, size)), np.zeros((size, size))
    for i in range(size):
        root[i, i] = 1.0
        for j in range(i + 1):
            rest = matrix[i, j]
            for k in range(np.uint64(j)):
                rest -= lower[i, k] * lower[j, k]
            lower[i, j] = rest / lower[j, j] if j < i else np.sqrt(max(rest, least[i]))
        for j in range(i):
            for k in range(np.uint64(j + 1)):
                root[i, k] -= lower[i, j] * root[j, k]
        for k in range(i + 1):
            root[i, k] /= lower[i, i]
    return root


@kernel
def solve_ridge(
    basis: Floats, y: Floats, precision: Floats, prior: Floats
) -> tuple[Floats, Floats, Floats, Floats, Floats]:
    """Coefficients; a root R of their covariance RᵀR; how far the data determine each, from 0 to 1;
    the fitted values; and their variances.
    """
    n_terms, n_rows = basis.shape
    weighted, ridge = np.empty((n_terms, n_rows)), np.empty(n_terms)
    for term in range(n_terms):
        for row in range(n_rows):
            weighted[term, row] = basis[term, row] * precision[row]
    curvature = weighted @ basis.T
    for term in range(n_terms):
        ridge[term] = prior[term] + 1e-12 * curvature[term, term]
        curvature[term, term] += ridge[term]
    root, coefficients, residuals = _inverse_root(curvature, ridge), np.zeros(n_terms), y.copy()
    # The second pass wins back the digits that the normal equations lose.
    for _ in range(2):
        coefficients += (root @ (weighted @ residuals - prior * coefficients)) @ root
        fitted = coefficients @ basis
        for row in range(n_rows):
            residuals[row] = y[row] - fitted[row]
    spread, own, variance = np.dot(root, basis, weighted), np.zeros(n_terms), np.zeros(n_rows)
    for term in range(n_terms):
        for row in range(n_rows):
            variance[row] += spread[term, row] ** 2
        for other in range(n_terms):
            own[other] += root[term, other] ** 2
    return coefficients, root, 1 - own * ridge, fitted, variance


@kernel
def regress(
    terms: Floats, y: Floats, precision: Floats, n_inputs: int, switched: bool
) -> tuple[Floats, Floats, Floats, Floats, float, float]:
    """Least squares on `terms`, of which the first is 1: the coefficients, a root of their covariance, and
    the other fields of a `Fit`. Terms that may be `switched` off cost no more than they gain.
    """
    mean, spread = weighted_moments(y, precision)
    # Centred on the rows that count, which may be a tiny corner of the inputs.
    basis, centres, widths = _centred(terms, precision)
    # A prior too wide to bias anything keeps collinear inputs and empty categories solvable.
    prior = widths / (1e4 * spread) ** 2
    coefficients, root, determined, fitted, variance = solve_ridge(basis, y - mean, precision, prior)
    complexity = shift = 0.0
    for term in range(len(basis)):
        information = own = 0.0
        for row in range(len(y)):
            information += basis[term, row] ** 2 * precision[row]
        for other in range(len(basis)):
            own += root[other, term] ** 2
        # A term's price is set by a realistic prior: the inputs together can span the targets.
        price = 0.5 * np.log1p(information / widths[term] * spread**2 / n_inputs) + 0.5
        if switched and term:
            price = min(price, 0.5 * coefficients[term] ** 2 / own + 1)
        complexity += price * (determined[term] > 0.1)
        shift += coefficients[term] * centres[term]
    coefficients[0] += mean - shift
    for line in range(len(basis)):
        for term in range(1, len(basis)):
            root[line, 0] -= root[line, term] * centres[term]
    for row in range(len(y)):
        fitted[row] += mean
    return coefficients, root, fitted, variance, determined.sum(), complexity


@kernel
def covariance_root(jacobian: Floats, precision: Floats) -> Floats:
    """A root R of the covariance RᵀR. A parameter that the rows do not determine gets a vast variance.

    By Gram-Schmidt, since the normal equations lose all their digits where two terms nearly cancel.
    """
    size, n_rows = jacobian.shape
    root, columns = np.eye(size), np.empty((size, n_rows))
    for i in range(size):
        whole = left = 0.0
        for row in range(n_rows):
            columns[i, row] = jacobian[i, row] * np.sqrt(precision[row]) if precision[row] > 0 else 0.0
            whole += columns[i, row] ** 2
        for j in range(i):
            shared = 0.0
            for row in range(n_rows):
                shared += columns[i, row] * columns[j, row]
            for row in range(n_rows):
                columns[i, row] -= shared * columns[j, row]
            for k in range(j + 1):
                root[i, k] -= shared * root[j, k]
        for row in range(n_rows):
            left += columns[i, row] ** 2
        scale = 1 / np.sqrt(left + 1e-20 * whole + 1e-200)
        for row in range(n_rows):
            columns[i, row] *= scale
        for k in range(i + 1):
            root[i, k] *= scale
    return root


@kernel
def assess(
    jacobian: Floats, values: Floats, centre: float, scale: float, y: Floats, precision: Floats, between: Mask
) -> tuple[Floats, Floats, Floats, float, float]:
    """For a curve with these `values` and slopes, in units of its own: a root of its parameters' covariance,
    and the other fields of a `Fit`.
    """
    size, jacobian = len(jacobian), jacobian / scale
    root, fitted, variance = covariance_root(jacobian, precision), np.empty(len(y)), np.zeros(len(y))
    spread = np.empty(len(y))
    for i in range(size):
        spread[:] = 0.0
        for k in range(i + 1):
            for row in range(len(y)):
                spread[row] += root[i, k] * jacobian[k, row]
        for row in range(len(y)):
            variance[row] += spread[row] ** 2
    # As for a polynomial's terms, the prior lets the parameters together span the targets.
    information = precision.sum() * weighted_moments(y, precision)[1] ** 2
    complexity = size * (0.5 * np.log1p(information / max(size, 1)) + 0.5)
    for row in range(len(y)):
        value = (values[row] - centre) / scale
        fitted[row] = max(value, -UNDEFINED) if value < UNDEFINED else UNDEFINED
        variance[row] = variance[row] if variance[row] < UNDEFINED else UNDEFINED
        # A pole or a sharp turn can be tuned to catch any row `between` others, and must pay for that tuning.
        checked = 1 - precision[row] * variance[row]
        if between[row] and checked < _UNCHECKED:
            complexity -= 0.5 * np.log(max(checked / _UNCHECKED, 1e-6))
    return root, fitted, variance, float(size), complexity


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
