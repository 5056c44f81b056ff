import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from ransac_explorer import OLAM, ROLAM, Adaline, KernelLMS, Radaline, load_model, save_model
from ransac_explorer.classify.settings import settings_of
from ransac_explorer.datasets import labelled

ONLINE = [Adaline, Radaline, KernelLMS]
each_classifier = pytest.mark.parametrize("make", [OLAM, ROLAM, *ONLINE])
each_online = pytest.mark.parametrize("make", ONLINE)
SAMPLE = labelled(n_rows=150, n_classes=3, flipped_share=0.1)
X, Y = SAMPLE
NAMES = np.array(["oak", "ash", "elm"])


@each_classifier
def test_scikit_learns_own_checks(make):
    check_estimator(make(), on_skip=None)


@each_classifier
def test_parameters_are_the_settings_that_the_method_reads(make):
    assert {*make().get_params(), "random_state"} == set(settings_of(make._method))
    assert all(f"{name} :" in make.__doc__ for name in make().get_params())


@each_classifier
def test_in_a_pipeline_and_a_search_on_a_frame(make):
    frame = pd.DataFrame(X, columns=["a", "b"])
    grid = {"ridge": ["auto", 1.0]} if make in (OLAM, ROLAM) else {"epochs": [3, 6]}
    search = GridSearchCV(make(), grid, cv=2, error_score="raise")
    pipeline = clone(make_pipeline(StandardScaler().set_output(transform="pandas"), search)).fit(
        frame, NAMES[Y]
    )
    assert pickle.loads(pickle.dumps(pipeline)).score(frame, NAMES[SAMPLE.true_labels]) > 0.93


@each_classifier
def test_a_saved_model_predicts_the_same(make, tmp_path):
    frame = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "site": np.where(np.arange(150) % 2, "north", "south")})
    model = make().fit(frame, NAMES[Y])
    save_model(model, tmp_path / "model.json")
    loaded = load_model(tmp_path / "model.json")
    np.testing.assert_array_equal(
        loaded.decision_function(frame[["site", "b", "a"]]), model.decision_function(frame)
    )
    assert loaded.predict(frame).tolist() == model.predict(frame).tolist()


@pytest.mark.parametrize(
    "labels",
    [
        np.array([-5, 0, 70])[Y],
        np.array([1.0, 2.0, 3.0])[Y],
        np.array(["a", "b", "c"])[Y].tolist(),
        np.array(["a", "nan", "z"], object)[Y],
        pd.Series(np.array(["a", "b", "c"])[Y], dtype="category"),
        pd.Series(Y, dtype="Int64"),
        np.array(["2020-01", "2021-01", "2022-01"], "M8[M]")[Y],
    ],
    ids=["ints", "floats", "list", "objects", "categorical", "nullable", "dates"],
)
def test_any_type_of_label(labels):
    model = ROLAM().fit(X, labels)
    np.testing.assert_array_equal(
        model.predict(X), np.unique(np.asarray(labels))[ROLAM().fit(X, Y).predict(X)]
    )
    assert (model.suggested_labels_ != np.asarray(labels)).tolist() == model.suspect_mask_.tolist()


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (np.zeros(150), "only one class"),
        (X[:, 0], "continuous"),
        (np.arange(150), "150 different values in 150 rows"),
        (np.r_[Y[:4], np.nan, Y[5:]], "no label in row 5"),
        (["a", None, *NAMES[Y[2:]]], "no label in row 2"),
        (["a", "b", float("nan"), *NAMES[Y[3:]]], "no label in row 3"),
        (pd.Series([pd.NA, *NAMES[Y[1:]]], dtype="string"), "no label in row 1"),
        ([1, *NAMES[Y[1:]]], "mixes text"),
    ],
)
def test_bad_labels_are_named(labels, message):
    with pytest.raises(ValueError, match=message):
        ROLAM().fit(X, labels)


def test_bad_settings_are_named():
    with pytest.raises(ValueError, match="weight_function must be"):
        ROLAM(weight_function="tukey").fit(X, Y)
    with pytest.raises(ValueError, match="lower learning_rate"):
        Adaline(learning_rate=5).fit(X, Y)


@pytest.mark.parametrize("make", [ROLAM, Radaline, KernelLMS])
def test_a_class_of_two_rows_is_learned(make):
    inputs, labels = labelled(n_rows=100)
    inputs[:2], labels[:2] = [[0, 4], [0.2, 4.3]], 2
    model = make().fit(inputs, labels)
    assert model.predict([[0.1, 4.1]]) == [2]
    assert model.score(inputs, labels) > 0.93
    assert "too few" in model.notes_[0]


@each_classifier
def test_units_and_constant_columns_do_not_matter(make):
    moved = np.column_stack([X * [1e-9, 1e7] + [0, 1.7e9], np.full(150, 4.0)])
    np.testing.assert_allclose(
        make().fit(moved, Y).decision_function(moved), make().fit(X, Y).decision_function(X), atol=1e-6
    )


@each_classifier
def test_awkward_data_gives_finite_answers(make):
    generator = np.random.default_rng(0)
    for _ in range(40):
        n_rows, n_inputs, n_classes = generator.integers([2, 1, 2], [40, 30, 6])
        inputs = generator.standard_cauchy((n_rows, n_inputs)).round(generator.integers(-1, 2))
        inputs[:, 1::2] = inputs[:, :1] * generator.choice([0, 1e-8, 1, 1e8])
        model = make().fit(inputs, np.r_[0, 1, generator.integers(n_classes, size=n_rows - 2)])
        assert np.isfinite(model.decision_function(inputs)).all()
        assert ((model.suspect_score_ >= 0) & (model.suspect_score_ <= 1)).all()


def test_forced_rows_are_obeyed():
    forced = np.zeros(150)
    suspect = ROLAM().fit(X, Y).suspect_ranking_[0]
    forced[suspect], forced[100:110] = 1, -1
    model = ROLAM().fit(X, Y, forced=forced)
    assert not model.suspect_mask_[suspect] and model.weights_[suspect] == 1
    assert model.suspect_mask_[100:110].all()
    kept = forced >= 0
    np.testing.assert_allclose(model.coef_, ROLAM().fit(X[kept], Y[kept], forced=forced[kept]).coef_)


@each_online
@pytest.mark.parametrize("batch", [1, 100])
def test_partial_fit_learns_from_a_stream(make, batch):
    sample = labelled(n_rows=1500 if batch > 1 else 300, n_classes=3, flipped_share=0.2)
    model, inputs = make(), 1000 + 50 * sample.X
    for start in range(0, len(inputs), batch):
        model.partial_fit(
            inputs[start : start + batch], NAMES[sample.y[start : start + batch]], classes=NAMES
        )
    assert model.score(1000 + 50 * sample.held_out.inputs, NAMES[sample.held_out.target.astype(int)]) > 0.92


def test_partial_fit_carries_on_from_fit():
    inputs, labels = labelled(n_rows=300)
    options = {"learning_rate": 0.01, "shuffle": False}
    resumed = Adaline(epochs=1, **options).fit(inputs, labels).partial_fit(inputs, labels)
    np.testing.assert_allclose(resumed.coef_, Adaline(epochs=2, **options).fit(inputs, labels).coef_)
    assert not hasattr(resumed, "suspect_mask_")


def test_partial_fit_names_what_it_lacks():
    with pytest.raises(ValueError, match="needs classes"):
        Radaline().partial_fit(X, Y)
    with pytest.raises(ValueError, match="label 2, which is not among"):
        Radaline().partial_fit(X, Y, classes=[0, 1])


def test_kernel_lms_has_bounded_memory():
    model, sizes = KernelLMS(radius=0, max_centres=60), []
    for seed in range(8):
        sample = labelled("rings", n_rows=500, flipped_share=0.1, seed=seed)
        sizes.append(len(pickle.dumps(model.partial_fit(*sample, classes=[0, 1]))))
    assert len(model.predictor_.model.centres) == 60
    assert max(sizes) - min(sizes) < 20
    assert model.score(sample.held_out.inputs, sample.held_out.target) > 0.95
