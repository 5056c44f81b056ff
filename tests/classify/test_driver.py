import json
from dataclasses import replace

import numpy as np
import pytest

from ransac_explorer.classify.driver import classify
from ransac_explorer.classify.evaluation import confusion, confusions
from ransac_explorer.classify.settings import METHODS, ClassifierSettings
from ransac_explorer.core.problem import Problem, Variable
from ransac_explorer.core.run import Run, Stopped
from ransac_explorer.datasets import CLASS_SETS, flip_labels, labelled
from ransac_explorer.formats import classifier_record

SAMPLE = labelled(n_rows=120, n_classes=3, flipped_share=0.2)


@pytest.mark.parametrize("method", ["rolam", "radaline", "kernel-lms"])
def test_a_run_reports_progress_and_stops(method):
    run = Run(progress=lambda progress: run.stop.set())
    with pytest.raises(Stopped):
        classify(SAMPLE.problem, ClassifierSettings(method), run)


@pytest.mark.parametrize("method", METHODS)
def test_each_step_is_scored_as_its_own_model(method):
    result = classify(SAMPLE.problem, ClassifierSettings(method))
    history, test = [result.predictor_at(step) for step in range(len(result.steps))], SAMPLE.held_out
    expected = [confusion(test.target.astype(int), step.predict(test.inputs), 3) for step in history]
    np.testing.assert_array_equal(confusions(history, test), expected)
    np.testing.assert_array_equal(history[-1].predict(SAMPLE.X), result.predicted)


def test_a_level_with_no_rows_is_never_predicted():
    problem = SAMPLE.problem.take(SAMPLE.y != 1)
    result = classify(problem)
    assert set(result.predicted) == set(result.suggested) == {0, 2}


def test_a_target_of_measurements_is_refused():
    with pytest.raises(ValueError, match="holds numbers, not classes"):
        classify(Problem.from_arrays(SAMPLE.X, SAMPLE.y))
    heights = Variable("height", "category", tuple(f"{1.5 + step / 100:.2f}" for step in range(20)))
    with pytest.raises(ValueError, match="'height' has 20 different values in 120 rows"):
        classify(replace(SAMPLE.problem, target=np.arange(120.0) % 20, target_variable=heights))


@pytest.mark.parametrize("method", ["rolam", "kernel-lms"])
def test_a_damaged_predictor_is_refused(method):
    predictor = classify(SAMPLE.problem, ClassifierSettings(method)).predictor
    stored = json.dumps(classifier_record.stored(predictor))
    for part, name in [
        (None, "classes"),
        ("encoding", "scales"),
        ("encoding", "sources"),
        (None, "coefficients"),
    ]:
        for damage in (None, [], [9, 9, 9], "text", {"shape": [1, 1], "values": [1.0]}):
            copy = json.loads(stored)
            (copy[part] if part else copy)[name] = damage
            with pytest.raises(ValueError):
                classifier_record.restored(copy)


@pytest.mark.parametrize("shape", [shape for shape in CLASS_SETS if shape != "blank"])
def test_more_flips_change_more_of_the_same_points(shape):
    few, many = (labelled(shape, flipped_share=share) for share in (0.1, 0.3))
    np.testing.assert_array_equal(few.X, many.X)
    np.testing.assert_array_equal(few.held_out.target, many.held_out.target)
    np.testing.assert_array_equal(few.y[few.outlier_mask], many.y[few.outlier_mask])
    if shape != "far-cluster":
        assert many.outlier_mask.mean() == pytest.approx(0.3, abs=0.01)


def test_one_sided_flips_take_only_from_the_first_class():
    labels = np.array(["a", "b", "c"] * 100)
    flipped = flip_labels(labels, 0.4, "one-sided")
    assert labels[flipped != labels].tolist() == ["a"] * 40
    with pytest.raises(ValueError, match="flipped_share"):
        flip_labels(labels, 30)
