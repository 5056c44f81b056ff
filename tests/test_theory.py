import math

import numpy as np
import pytest
from scipy.stats import binom

from ransac_explorer import theory


def test_threshold():
    assert theory.distance_threshold(0.05) == pytest.approx(0.0979982, abs=1e-7)


@pytest.mark.parametrize(
    ("arguments", "trials"),
    [((0.4, 7, 0.99), 163), ((0.3, 17, 0.96), 1383), ((0.4, 17, 0.99), 27_205), ((0, 7, 0.99), 1)],
)
def test_model_wise_trials(arguments, trials):
    assert theory.model_wise_trials(*arguments) == trials


def test_a_huge_subset_gives_a_huge_count_and_no_error():
    assert theory.model_wise_trials(0.9, 2000, 0.99) > 1e100


def test_beta():
    assert theory.inlier_support_share(0.4, 0.05, 1) == pytest.approx(0.6483986, abs=1e-7)


@pytest.mark.parametrize(("share", "span", "trials"), [(0.4, 1, 169), (0.4, 4, 1528), (0.5, 1, 7910)])
def test_point_wise_trials(share, span, trials):
    assert theory.point_wise_trials(share, 0.05, span, 0.56, 0.99) == trials


def test_no_point_wise_count_exists_where_beta_is_too_low():
    with pytest.raises(ValueError, match=r"No N′ exists.*outlier_fraction = 0\.55"):
        theory.point_wise_trials(0.55, 0.05, 1, 0.56, 0.99)


@pytest.mark.parametrize("seed", range(20))
def test_point_wise_count_is_the_first_from_which_the_bound_always_holds(seed):
    random = np.random.default_rng(seed)
    share, confidence = random.uniform(0, 0.6), random.uniform(0.6, 0.999)
    beta = theory.inlier_support_share(share, 0.05, 1)
    asked = beta - random.uniform(0.02, 0.3)
    counts = np.arange(1, 20_000)
    failing = counts[binom.sf(np.ceil(asked * counts) - 1, counts, beta) < confidence]
    assert theory.point_wise_trials(share, 0.05, 1, asked, confidence) == failing.max(initial=0) + 1


@pytest.mark.parametrize(("trials", "chance"), [(163, 0.278472), (500, 0.019810)])
def test_model_wise_breakdown(trials, chance):
    assert theory.model_wise_breakdown(0.5, 7, trials) == pytest.approx(chance, abs=1e-6)


@pytest.mark.parametrize(
    ("support", "chance"), [(16, 0.852912), (17, 0.786739), (29, 0.023927), (0, 1), (170, 0)]
)
def test_point_wise_breakdown(support, chance):
    assert theory.point_wise_breakdown(0.6, support, 169, 0.05, 1) == pytest.approx(chance, abs=1e-6)


def test_breakdown_curves_take_arrays_and_rise():
    shares = np.linspace(0, 1, 11)
    for curve in (
        theory.model_wise_breakdown(shares, 7, 163),
        theory.point_wise_breakdown(shares, 20, 169, 1, 1),
    ):
        assert (curve[0], curve[-1]) == (0, 1)
        assert (np.diff(curve) >= 0).all()


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda: theory.distance_threshold(0), "noise"),
        (lambda: theory.distance_threshold(math.nan), "noise"),
        (lambda: theory.distance_threshold("a"), "noise"),
        (lambda: theory.model_wise_trials(0.4, 2.5, 0.99), "subset_size"),
        (lambda: theory.model_wise_trials(1, 7, 0.99), "outlier_fraction"),
        (lambda: theory.model_wise_trials(0.4, 0, 0.99), "subset_size"),
        (lambda: theory.point_wise_trials(0.4, 0.05, 0, 0.56, 0.99), "span"),
        (lambda: theory.model_wise_breakdown(1.2, 7, 10), "outlier_fraction"),
    ],
)
def test_bad_arguments_are_named(call, name):
    with pytest.raises(ValueError, match=name):
        call()
