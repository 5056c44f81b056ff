import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression

from ransac_explorer import OLAM, ROLAM, KernelLMS, Radaline
from ransac_explorer.classify.settings import CONSTANT, TUNING
from ransac_explorer.datasets import flip_labels, labelled
from ransac_explorer.estimators.classifiers import ScaleCollapseWarning
from tests.classify.trials import accuracy, balanced_error, bundled, vertebral


def held_out_accuracy(model, sample):
    return accuracy(model.fit(*sample), sample.held_out.inputs, sample.held_out.target)


def mean_error(make, flipped):
    return np.mean([balanced_error(make, *data, flipped, splits=10) for data in bundled().values()])


def test_rolam_halves_the_error_of_logistic_regression_under_flips():
    assert mean_error(ROLAM, 0.3) <= 0.5 * mean_error(LogisticRegression, 0.3)


def test_rolam_costs_little_on_clean_labels():
    assert mean_error(ROLAM, 0) <= mean_error(LogisticRegression, 0) + 0.015


@pytest.mark.parametrize("n_classes", [2, 3])
def test_rolam_holds_up_where_classes_overlap(data_folder, n_classes):
    data = vertebral(data_folder, n_classes)
    assert balanced_error(ROLAM, *data, 0.3, 15) < balanced_error(LogisticRegression, *data, 0.3, 15)


def test_ten_classes_with_flips():
    X, y = load_digits(return_X_y=True)
    assert balanced_error(ROLAM, X[:700], y[:700], 0.3, splits=1) < 0.07


@pytest.mark.parametrize("make", [ROLAM, Radaline, KernelLMS])
def test_clean_imbalanced_classes_are_both_kept(make):
    assert np.mean([held_out_accuracy(make(), labelled("imbalanced", seed=seed)) for seed in range(5)]) > 0.95


@pytest.mark.parametrize("make", [ROLAM, Radaline])
def test_the_textbook_rule_says_when_it_collapses(make):
    with pytest.warns(ScaleCollapseWarning, match="every row of 'A'|every row of '1'"):
        assert held_out_accuracy(make(rule="textbook"), labelled("imbalanced")) < 0.6


@pytest.mark.parametrize("centre", [(-6, 0), (-8, 0), (-40, 0), (-8, 8)])
@pytest.mark.parametrize("n_inputs", [2, 10])
def test_a_far_cluster_of_a_fifth_of_the_rows_is_survived(centre, n_inputs):
    for seed in range(4):
        X, y = np.random.default_rng(seed).normal(size=(2500, n_inputs)), np.arange(2500) % 2
        X[100:, 0] += 4 * y[100:] - 2
        X[:100, :2] += centre
        y[:100] = 1
        model = ROLAM().fit(X[:500], y[:500])
        assert accuracy(model, X[500:], y[500:]) > 0.95
        assert model.suspect_mask_[:100].mean() > 0.95


@pytest.mark.parametrize("name", [name for name in TUNING if name != CONSTANT])
def test_every_weight_function_helps_against_one_sided_flips(name):
    sample = labelled(flipped_share=0.4, flip_kind="one-sided")
    assert held_out_accuracy(ROLAM(weight_function=name), sample) > held_out_accuracy(OLAM(), sample) + 0.03


@pytest.mark.parametrize("shape", ["moons", "rings"])
def test_kernel_lms_draws_curves_and_gains_from_its_weights(shape):
    sample = labelled(shape, flipped_share=0.3)
    plain = held_out_accuracy(KernelLMS(weight_function="constant"), sample)
    assert held_out_accuracy(KernelLMS(), sample) > max(plain, 0.95)


@pytest.mark.parametrize("make", [ROLAM, Radaline, KernelLMS])
def test_suspects_are_the_flipped_rows_with_their_true_class(make):
    sample = labelled(n_rows=600, n_classes=3, flipped_share=0.2)
    model, wrong = make().fit(*sample), sample.outlier_mask
    assert wrong[model.suspect_mask_].mean() > 0.9
    assert model.suspect_mask_[wrong].mean() > 0.85
    assert np.mean(model.suggested_labels_ == sample.true_labels) > 0.96
    assert (np.diff(model.suspect_score_[model.suspect_ranking_]) <= 0).all()
    assert model.weights_[wrong].mean() < 0.2 * model.weights_[~wrong].mean()


def test_overlap_is_not_mistaken_for_wrong_labels():
    X, y = labelled(n_rows=2000, spread=1.0)
    model = ROLAM().fit(X, y)
    assert np.mean(model.predict(X) != y) > 0.12
    assert model.suspect_mask_.mean() < 0.02


def test_one_wrong_label_among_many_is_found():
    X, y = labelled(spread=0.3)
    y[7] = 1 - y[7]
    assert ROLAM().fit(X, y).suspect_ranking_.tolist() == [7]


def test_random_labels_are_not_judged():
    X, y = labelled(n_rows=1000)
    model = ROLAM().fit(X, flip_labels(y, 0.5))
    assert not model.suspect_mask_.any()
    assert "no better than chance" in model.notes_[0]


def coin_flips(n_rows, seed):
    """Labels that owe nothing to inputs of a random number and kind."""
    random = np.random.default_rng([n_rows, seed])
    X = random.normal(size=(n_rows, random.choice([1, 3, 10, 40])))
    shares = np.array([[0.5, 0.5], [0.85, 0.15], [0.2] * 5][seed % 3] if n_rows > 50 else [0.5, 0.5])
    labels = np.repeat(np.arange(len(shares)), (shares * n_rows).round().astype(int))
    return [X, np.exp(X), X > 0][random.integers(3)].astype(float), random.permutation(labels)


@pytest.mark.parametrize("make", [ROLAM, Radaline, KernelLMS])
@pytest.mark.parametrize("n_rows", [20, 100, 600, 3000])
def test_nothing_is_learnt_from_coin_flips(make, n_rows):
    models = [make().fit(*coin_flips(n_rows, seed)) for seed in range(min(30, 12_000 // n_rows))]
    declined = [model for model in models if any("Nothing could be learnt" in note for note in model.notes_)]
    assert len(models) - len(declined) <= (3 if n_rows <= 100 else 0)
    assert not any(model.suspect_mask_.any() for model in declined)


@pytest.mark.parametrize(
    ("make", "shape", "n_rows", "flipped"),
    [
        (ROLAM, "blobs", 20, 0.1),
        (ROLAM, "blobs", 100, 0.3),
        (ROLAM, "far-cluster", 100, 0.1),
        (KernelLMS, "rings", 100, 0.2),
    ],
)
def test_few_and_noisy_labels_are_still_judged(make, shape, n_rows, flipped):
    for seed in range(5):
        assert (
            make().fit(*labelled(shape, n_rows=n_rows, flipped_share=flipped, seed=seed)).suspect_mask_.any()
        )


def test_a_straight_boundary_on_rings_says_so():
    assert "kernel LMS" in ROLAM().fit(*labelled("rings")).notes_[0]


@pytest.mark.parametrize("make", [ROLAM, Radaline, KernelLMS])
@pytest.mark.parametrize("wild", [-1e4, 1e12])
def test_a_wild_cell_costs_nothing(make, wild):
    sample = labelled(n_inputs=4, flipped_share=0.1)
    sample.X[:2, 0] = wild
    assert held_out_accuracy(make(), sample) > 0.95


def test_large_data_is_searched_on_a_sample_and_judged_whole():
    sample = labelled("far-cluster", n_rows=20_000, flipped_share=0.1)
    model = ROLAM()
    assert held_out_accuracy(model, sample) > 0.97
    assert np.mean(model.suspect_mask_ == sample.outlier_mask) > 0.98
