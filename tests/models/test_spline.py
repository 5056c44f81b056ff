"""The banded spline against dense algebra."""

import numpy as np
import pytest
from scipy.interpolate import BSpline
from scipy.stats import multivariate_normal

from ransac_explorer.models import spline_kernels as kernels
from ransac_explorer.models.spline import EVEN, Knots

INTERVALS = 12


def example(order):
    random = np.random.default_rng(order)
    positions = random.uniform(0, INTERVALS, 80)
    basis = BSpline.design_matrix(positions, np.arange(-3.0, INTERVALS + 4), 3).toarray()
    y = np.sin(positions) + 0.1 * random.normal(size=80)
    return positions, basis, y, random.uniform(50, 150, 80), random.uniform(1, 5, INTERVALS + 3 - order)


@pytest.mark.parametrize("order", [2, 3])
def test_fit_variance_and_freedom_match(order):
    positions, basis, y, precision, stiffness = example(order)
    bends = np.diff(np.eye(INTERVALS + 3), order, axis=0)
    covariance = np.linalg.inv((basis.T * precision) @ basis + (bends.T * stiffness) @ bends)
    expected = np.einsum("ij,jk,ik->i", basis, covariance, basis)

    coefficients, band, _, shares, _ = kernels.smooth(positions, y, precision, order, stiffness, 1.0, EVEN, 1)
    fitted, variances = kernels.evaluate(positions, coefficients, band)
    assert fitted == pytest.approx(basis @ covariance @ (basis.T @ (precision * y)), abs=1e-6)
    assert variances == pytest.approx(expected, rel=1e-5)
    assert shares.sum() + order == pytest.approx(expected @ precision, rel=1e-5)


@pytest.mark.parametrize("order", [2, 3])
def test_likelihood_less_complexity_ranks_stiffness_as_the_marginal_likelihood_does(order):
    positions, basis, y, precision, stiffness = example(order)
    bends, gaps = np.diff(np.eye(INTERVALS + 3), order, axis=0), []
    for factor in (0.1, 1, 30):
        coefficients, *_, complexity = kernels.smooth(
            positions, y, precision, order, factor * stiffness, 1.0, EVEN, 1
        )
        prior = np.linalg.inv((bends.T * factor * stiffness) @ bends + 1e-5 * np.eye(INTERVALS + 3))
        exact = multivariate_normal.logpdf(y, cov=basis @ prior @ basis.T + np.diag(1 / precision))
        gaps.append(-0.5 * precision @ (y - basis @ coefficients) ** 2 - complexity - exact)
    assert np.ptp(gaps) < 0.05


def test_a_spline_goes_on_straight_beyond_its_knots():
    coefficients = np.random.default_rng(0).normal(size=INTERVALS + 3)
    for edge, outwards in ((0.0, -1), (INTERVALS, 1)):
        places = edge + outwards * np.array([-1e-6, 0, 1, 2])
        inside, at, one, two = kernels.evaluate(places, coefficients, np.zeros((INTERVALS + 3, 4)))[0]
        assert (one - at, two - one) == pytest.approx(((at - inside) / 1e-6,) * 2, abs=1e-4)


def test_a_wide_gap_gets_few_knots():
    values = np.concatenate([np.linspace(0, 1, 200), np.linspace(1000, 1001, 200)])
    positions = Knots.covering(values, 100).locate(values)
    assert (positions[0], positions[-1]) == pytest.approx((0, 100))
    assert positions[200] - positions[199] < 10
