import numpy as np
import pytest

from ransac_explorer.core.parameters import parameters_of
from ransac_explorer.core.problem import Problem
from ransac_explorer.core.settings import Settings


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("outlier_fraction", 1),
        ("outlier_fraction", -0.1),
        ("noise", 0),
        ("noise", float("nan")),
        ("noise", float("inf")),
        ("subset_size", 2.5),
        ("subset_size", True),
        ("n_trials", 10**9),
        ("min_support", 1.5),
        ("min_support", "mean"),
        ("model", "forest"),
        ("model", object()),
        ("early_stop", 1),
        ("random_state", -1),
    ],
)
def test_a_bad_setting_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        Settings(**{name: value})


def test_numpy_scalars_are_values():
    assert Settings(n_trials=np.int64(5), noise=np.float32(0.5), early_stop=np.True_).n_trials == 5


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("min_support", "12", 12),
        ("min_support", "0.5", 0.5),
        ("min_support", " Median", "median"),
        ("early_stop", "No", False),
    ],
)
def test_typed_text_keeps_its_kind(name, text, value):
    parsed = parameters_of(Settings)[name].parse(text)
    assert (parsed, type(parsed)) == (value, type(value))


@pytest.mark.parametrize(("bad", "word"), [(np.nan, "NaN"), (np.inf, "infinity")])
def test_a_value_that_is_not_finite_is_located(bad, word):
    inputs = np.ones((5, 2))
    inputs[3, 1] = bad
    with pytest.raises(ValueError, match=f"'x2' holds {word} in row 4"):
        Problem.from_arrays(inputs, np.ones(5))
