"""Weighted least squares on a basis of terms × rows."""

import numpy as np

from ransac_explorer.core.arrays import Floats, Mask
from ransac_explorer.core.kernel import inner, kernel

MAX_TERMS = 1000
UNDEFINED = 1e30  # in scaled units: replaces an undefined value, since the engine needs a number
_UNCHECKED = 0.03  # of 1 − leverage, below which a curve passes through a row wherever that lies
_ROW_BLOCK = 16_384
_CACHED_CELLS, _FEWEST_IN_BLOCK = 8192, 512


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
def _moments(basis: Floats, precision: Floats) -> tuple[Floats, Floats]:
    """The weighted mean of each term but the first, and its mean square about that in the rows fitted."""
    centres, widths = np.zeros(len(basis)), np.empty(len(basis))
    total, count = precision.sum(), (precision > 0).sum()
    for term in range(len(basis)):
        weighted = squares = 0.0
        for row in range(len(precision)):
            weighted += basis[term, row] * precision[row]
        centres[term] = centre = weighted / total if term else 0.0
        for row in range(len(precision)):
            squares += (basis[term, row] - centre) ** 2 * (precision[row] > 0)
        widths[term] = squares / count if squares > 1e-28 * count else 1.0
    return centres, widths


@inner
def _take_block(basis: Floats, centres: Floats, first: int, block: Floats) -> int:
    """Copy rows from `first` into `block`, less the centres, and give their number. Zeros fill the rest."""
    count = min(block.shape[1], basis.shape[1] - first)
    for term in range(len(basis)):
        own, into, centre = basis[term, first:], block[term], centres[term]
        for row in range(count):
            into[row] = own[row] - centre
        into[count:] = 0.0
    return count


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
    basis: Floats, centres: Floats, y: Floats, precision: Floats, prior: Floats
) -> tuple[Floats, Floats, Floats, Floats, Floats, Floats]:
    """For the `basis` less its `centres`: coefficients; a root R of their covariance RᵀR; how far the data
    determine each, from 0 to 1; the information on each alone; the fitted values; and their variances.

    It works on blocks of rows that stay in the processor's cache.
    """
    n_terms, n_rows = basis.shape
    n_blocks = -(-n_rows // max(_CACHED_CELLS // n_terms, _FEWEST_IN_BLOCK))
    size = -(-n_rows // n_blocks)
    block, scratch, pulls = np.empty((n_terms, size)), np.zeros((n_terms, size)), np.zeros(size)
    curvature, gradient = np.zeros((n_terms, n_terms)), np.zeros(n_terms)
    for first in range(0, n_rows, size):
        count, weights, targets = _take_block(basis, centres, first, block), precision[first:], y[first:]
        for term in range(n_terms):
            pull = 0.0
            for row in range(count):
                scratch[term, row] = weighted = block[term, row] * weights[row]
                pull += weighted * targets[row]
            gradient[term] += pull
        curvature += scratch @ block.T
    information, ridge = np.empty(n_terms), np.empty(n_terms)
    for term in range(n_terms):
        information[term] = curvature[term, term]
        ridge[term] = prior[term] + 1e-12 * information[term]
        curvature[term, term] += ridge[term]
    root = _inverse_root(curvature, ridge)
    coefficients, variance = (root @ gradient) @ root, np.zeros(n_rows)
    # A second step wins back the digits that the normal equations lose.
    gradient = -prior * coefficients
    for first in range(0, n_rows, size):
        count = _take_block(basis, centres, first, block) if n_blocks > 1 else n_rows
        values, weights, targets, own = coefficients @ block, precision[first:], y[first:], variance[first:]
        for row in range(count):
            pulls[row] = weights[row] * (targets[row] - values[row])
        gradient += block @ pulls
        np.dot(root, block, scratch)
        for term in range(n_terms):
            for row in range(count):
                own[row] += scratch[term, row] ** 2
    coefficients += (root @ gradient) @ root
    fitted, unknown = np.zeros(n_rows), np.zeros(n_terms)
    for term in range(n_terms):
        coefficient, centre = coefficients[term], centres[term]
        for row in range(n_rows):
            fitted[row] += coefficient * (basis[term, row] - centre)
        for other in range(n_terms):
            unknown[other] += root[term, other] ** 2
    return coefficients, root, 1 - unknown * ridge, information, fitted, variance


@kernel
def regress(
    terms: Floats, y: Floats, precision: Floats, n_inputs: int, switched: bool
) -> tuple[Floats, Floats, Floats, Floats, float, float]:
    """Least squares on `terms`, of which the first is 1: the coefficients, a root of their covariance, and
    the other fields of a `Fit`. With `switched`, a term's complexity is capped by what it explains.
    """
    mean, spread = weighted_moments(y, precision)
    # Centred on the rows that count, which may be a tiny corner of the inputs.
    centres, widths = _moments(terms, precision)
    # A prior too wide to bias anything keeps collinear inputs and empty categories solvable.
    prior = widths / (1e4 * spread) ** 2
    found = solve_ridge(terms, centres, y - mean, precision, prior)
    coefficients, root, determined, information, fitted, variance = found
    complexity = shift = 0.0
    for term in range(len(terms)):
        own = 0.0
        for other in range(len(terms)):
            own += root[other, term] ** 2
        # A term's complexity comes from a realistic prior: the inputs together can span the targets.
        penalty = 0.5 * np.log1p(information[term] / widths[term] * spread**2 / n_inputs) + 0.5
        if switched and term:
            penalty = min(penalty, 0.5 * coefficients[term] ** 2 / own + 1)
        complexity += penalty * (determined[term] > 0.1)
        shift += coefficients[term] * centres[term]
    coefficients[0] += mean - shift
    for line in range(len(terms)):
        for term in range(1, len(terms)):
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
        # A pole or a sharp turn can be tuned to hit any row `between` others, so that adds complexity.
        checked = 1 - precision[row] * variance[row]
        if between[row] and checked < _UNCHECKED:
            complexity -= 0.5 * np.log(max(checked / _UNCHECKED, 1e-6))
    return root, fitted, variance, float(size), complexity


def combine(coefficients: Floats, basis: Floats) -> Floats:
    """`coefficients @ basis` without BLAS, whose rounding of one row depends on the other rows."""
    total = coefficients[0] * basis[0]
    for coefficient, term in zip(coefficients[1:], basis[1:], strict=True):
        total += coefficient * term
    return total


def variances(covariance_root: Floats, basis: Floats) -> Floats:
    # In one memory order, so that a model that was stored and loaded rounds as it did before.
    spread = np.ascontiguousarray(covariance_root) @ basis
    return np.einsum("ij,ij->j", spread, spread)


def row_blocks(x: Floats) -> list[Floats]:
    """`x` in pieces whose expansions stay small."""
    return [x[:, first : first + _ROW_BLOCK] for first in range(0, max(x.shape[1], 1), _ROW_BLOCK)]
