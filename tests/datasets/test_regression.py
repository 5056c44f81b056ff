import json
from dataclasses import asdict, replace

import numpy as np
import pytest

from ransac_explorer import datasets
from ransac_explorer.core.problem import Problem, Variable
from ransac_explorer.datasets import OUTLIER_KINDS, SHAPES, Recipe, inject_outliers


def test_case_1_is_the_papers():
    exact = datasets.case_1(0, noise=0)
    assert np.array_equal(exact.X[:, 0], np.linspace(-2, 2, 501))
    assert np.allclose(exact.y, np.abs(exact.X[:, 0]) ** (2 / 3))
    noisy = datasets.case_1(0)
    assert np.std(noisy.X - exact.X) == pytest.approx(0.1, rel=0.1)
    assert np.std(noisy.y - exact.y) == pytest.approx(0.1, rel=0.1)
    sample = datasets.case_1(0.4)
    assert sample.outlier_mask.sum() == 200
    for values in (sample.X[sample.outlier_mask], sample.y[sample.outlier_mask]):
        assert -2 <= values.min() < -1.8 and 1.8 < values.max() <= 2


def test_case_2_replaces_only_the_target_from_four_normals():
    clean, sample = datasets.case_2(0, n_rows=40_000), datasets.case_2(0.5, n_rows=40_000)
    far = sample.y[sample.outlier_mask]
    assert np.array_equal(clean.X, sample.X)
    for values, mean, spread in [
        (far[(far > 0) & (far < 23.5)], 15, 2),
        (far[far >= 23.5], 30, 1.5),
        (far[far < 0], -22.5, np.hypot(3, 2.5)),
    ]:
        assert (values.mean(), values.std()) == pytest.approx((mean, spread), rel=0.03)


@pytest.mark.parametrize("kind", OUTLIER_KINDS)
@pytest.mark.parametrize("shape", SHAPES)
def test_a_larger_share_only_adds_outliers(shape, kind):
    recipe = Recipe(shape, outlier_share=0.2, outlier_kind=kind, seed=3)
    few, many = recipe.sample(), replace(recipe, outlier_share=0.5).sample()
    same = few.outlier_mask == many.outlier_mask
    assert many.outlier_mask[few.outlier_mask].all() and (~same).sum() == 150
    assert np.array_equal(few.X[same], many.X[same]) and np.array_equal(few.y[same], many.y[same])
    assert ((few.X != many.X).any(axis=1) | (few.y != many.y))[~same].all()


@pytest.mark.parametrize("shape", SHAPES)
def test_more_noise_moves_each_point_further_the_same_way(shape):
    none, some, more = (datasets.generate(shape, noise=noise) for noise in (0, 0.1, 0.3))
    assert np.allclose(more.y - none.y, 3 * (some.y - none.y))
    assert np.allclose(more.X - none.X, 3 * (some.X - none.X))
    good = ~none.outlier_mask
    assert np.allclose(none.y[good], none.truth(none.X[good]))


def test_a_recipe_survives_json():
    recipe = Recipe("friedman", n_inputs=8, outlier_kind="clustered")
    assert Recipe(**json.loads(json.dumps(asdict(recipe)))) == recipe
    X, y = recipe.sample()
    assert X.shape == (501, 8) and y.shape == (501,)


@pytest.mark.parametrize(
    "bad", [{"shape": "cube"}, {"outlier_share": 1.0}, {"n_rows": 2}, {"shape": "surface", "n_inputs": 1}]
)
def test_a_bad_recipe_names_the_field(bad):
    with pytest.raises(ValueError, match=list(bad)[-1]):
        Recipe(**bad)


@pytest.mark.parametrize("kind", OUTLIER_KINDS)
def test_injection_keeps_categories_valid_and_good_rows_untouched(kind):
    x = np.column_stack([np.linspace(0, 1, 100), np.arange(100) % 3])
    problem = Problem.from_arrays(x, x[:, 0], (Variable("x"), Variable("c", "category", ("a", "b", "c"))))
    spoiled, mask = inject_outliers(problem, 0.3, kind)
    assert mask.sum() == 30 and set(spoiled.inputs[:, 1]) == {0, 1, 2}
    assert np.array_equal(spoiled.target[~mask], problem.target[~mask])
    assert np.array_equal(spoiled.inputs[~mask], x[~mask])
