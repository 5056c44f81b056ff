"""Several curves in one table."""

import numpy as np
import pytest

from ransac_explorer import ModelWiseRANSAC, PointWiseRANSAC, datasets, load_model, save_model
from ransac_explorer.datasets.scenes import mislabelled

PAIRS = {
    "crossing lines": (lambda x: 2 * x, lambda x: 15 - x),
    "parallel lines": (lambda x: x, lambda x: x + 1.5),
    "a line and a parabola": (lambda x: x, lambda x: 0.3 * (x - 5) ** 2),
    "waves": (lambda x: np.sin(x), lambda x: 3 + np.cos(0.7 * x)),
    "decays": (lambda x: 5 * np.exp(-x / 2), lambda x: 9 * np.exp(-x / 5)),
}


def two_curves(name, seed=0):
    """Inputs, targets and labels: 55% on one curve, 30% on the other, and junk."""
    random = np.random.default_rng(seed)
    x, labels = random.uniform(0, 10, 400), random.choice([0, 1, -1], 400, p=[0.55, 0.3, 0.15])
    y = np.choose(labels % 2, [curve(x) for curve in PAIRS[name]]) + random.normal(0, 0.08, 400)
    return x[:, None], np.where(labels < 0, random.uniform(y.min(), y.max(), 400), y), labels


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("name", PAIRS)
def test_the_count_is_found(name, seed):
    x, y, labels = two_curves(name, seed)
    fit = PointWiseRANSAC(n_structures="auto").fit(x, y)
    assert [item.noise for item in fit.structures_] == pytest.approx([0.08, 0.08], rel=0.25)
    assert np.mean(fit.labels_ != labels) < 0.07 and np.array_equal(fit.inlier_mask_, fit.labels_ >= 0)
    assert np.median(abs(fit.predict(x) - PAIRS[name][0](x[:, 0]))) < 0.03


@pytest.mark.parametrize("estimator", [PointWiseRANSAC, ModelWiseRANSAC])
@pytest.mark.parametrize("model", ["linear", "polynomial", "spline", "network", "y = a + b * x"])
def test_every_family_takes_a_count(model, estimator, tmp_path):
    x, y, labels = two_curves("crossing lines")
    fit = estimator(model=model, n_structures=2).fit(x, y)
    assert mislabelled(fit.labels_, labels) < 0.05
    save_model(fit, tmp_path / "model.json")
    assert np.array_equal(load_model(tmp_path / "model.json").judge(x, y).labels, fit.labels_)


@pytest.mark.parametrize("refinement", ["mixture", "threshold"])
def test_each_line_has_its_parameters(refinement):
    x, y, _ = two_curves("crossing lines")
    fit = ModelWiseRANSAC(model="linear", n_structures="auto", refinement=refinement).fit(x, y)
    values = [list(item.parameters.values()) for item in fit.structures_]
    assert np.array(values) == pytest.approx(np.array([[0, 2], [15, -1]]), abs=0.05)
    assert fit.coef_ == pytest.approx([2], abs=0.01) and "structure 1: x" in fit.summary()
    assert np.array_equal(fit.result_.outcome.columns["structure"].values, fit.labels_)


def test_planes_over_two_inputs():
    random = np.random.default_rng(0)
    x, labels = random.random((600, 2)), (np.arange(600) % 3 == 0) * 1
    y = np.where(labels, 1 - x[:, 0], x @ [2, 1]) + random.normal(0, 0.01, 600)
    assert np.mean(PointWiseRANSAC(n_structures="auto").fit(x, y).labels_ != labels) < 0.02


@pytest.mark.parametrize("name", ["crossing lines", "parallel lines", "a line and a parabola"])
def test_the_default_is_one_curve_and_a_note(name):
    fit = PointWiseRANSAC().fit(*two_curves(name)[:2])
    assert [item.size for item in fit.structures_] == [fit.inlier_mask_.sum()] and fit.labels_.max() == 0
    assert fit.notes_[0].code == "another-structure"


@pytest.mark.parametrize("seed", range(4))
def test_junk_and_long_tails_are_no_second_curve(seed):
    x, random = np.linspace(0, 10, 300)[:, None], np.random.default_rng(seed)
    skewed, spreading = x[:, 0] + random.lognormal(0, 0.8, 300), x[:, 0] * random.normal(1, 0.2, 300)
    for inputs, y in (tuple(datasets.case_1(0.4, seed)), (x, skewed), (x, spreading)):
        one, found = (PointWiseRANSAC(n_structures=count).fit(inputs, y) for count in (1, "auto"))
        assert np.array_equal(one.labels_, found.labels_)
        assert "another-structure" not in [note.code for note in one.notes_]


def test_groups_take_one_structure():
    with pytest.raises(ValueError, match="cannot be combined"):
        PointWiseRANSAC(group=0, n_structures=2).fit(np.c_[np.arange(40) % 2, np.arange(40)], np.arange(40))
