"""A parameter is shown with as many digits as its error supports."""

import math

import numpy as np
import pytest

from ransac_explorer.gui.plots.axes import show_quoted


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        (212.6837, 6.947, "212.7"),
        (2.004, 2.004, "2.0"),
        (-0.06, 0.06, "−0.060"),
        (9.97, 5.0, "10"),
        (12345.6, 800, "12,346"),
        (3.2e-9, 4e-10, "3.20e−9"),
        (1.5, 0.0, "1.5"),
        (math.inf, 1.0, "∞"),
    ],
)
def test_examples(value, error, text):
    assert show_quoted(value, error) == text


def test_rounding_costs_a_small_part_of_the_error():
    random = np.random.default_rng(0)
    for value in random.normal(size=500) * 10.0 ** random.integers(-12, 12, 500):
        error = abs(value) * 10 ** random.uniform(-5, 1)
        shown = float(show_quoted(value, error).replace("−", "-").replace(",", ""))
        assert abs(shown - value) <= 0.051 * error
