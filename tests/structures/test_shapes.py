"""Shapes are found with nothing set, their parameters are right, and nothing is found where nothing is."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import least_squares

from ransac_explorer import ShapeRANSAC, datasets, load_model, read_table, save_model
from ransac_explorer.core.settings import Settings
from ransac_explorer.datasets.scenes import mislabelled
from ransac_explorer.fit import fit as fit_rows
from tests.structures.scenes import FIVE, drawn, found, told_the_labels

TURN = np.linalg.qr(np.random.default_rng(1).normal(size=(3, 3)))[0]
SINGLE = ("line", "ring", "ellipse", "plane", "sphere", "pipe")


def on_shape(name, u, v):
    """Points, and their parameters. Each is seen from one side only."""
    cos, sin = np.cos(4 * u), np.sin(4 * u)
    return {
        "line": (np.c_[3 * u, 4 * u], {"direction": [0.6, 0.8]}),
        "line in space": (np.outer(5 * u, TURN[0]), {"direction": TURN[0]}),
        "circle": (2 * np.c_[cos, sin] + [1, 2], {"centre": [1, 2], "radius": 2}),
        "ellipse": (
            np.c_[3 * cos, sin] @ [[0.8, 0.6], [-0.6, 0.8]],
            {"axes": [3, 1], "angle": np.arctan(0.75)},
        ),
        "plane": (np.c_[4 * u, 3 * v] @ TURN[:2], {"normal": TURN[2]}),
        "sphere": (
            2 * np.c_[cos * np.sqrt(1 - v**2), sin * np.sqrt(1 - v**2), v],
            {"centre": [0] * 3, "radius": 2},
        ),
        "cylinder": (np.c_[5 * v, cos, sin] @ TURN, {"direction": TURN[0], "radius": 1}),
    }[name]


NAMES = ("line", "line in space", "circle", "ellipse", "plane", "sphere", "cylinder")


@pytest.mark.parametrize("name", NAMES)
def test_parameters_are_right_to_their_standard_errors(name):
    errors = []
    for seed in range(12):
        random = np.random.default_rng(seed)
        points, truth = on_shape(name, *random.random((2, 150)))
        clutter = random.uniform(points.min(), points.max(), (60, points.shape[1]))
        fit = ShapeRANSAC(name.split()[0]).fit(
            np.vstack([points + random.normal(0, 0.01, points.shape), clutter])
        )
        (structure,) = fit.structures_
        assert structure.noise == pytest.approx(0.01, rel=0.25) and fit.inlier_mask_[:150].mean() > 0.95
        for key, value in truth.items():
            sign = np.sign(structure.parameters[key] @ value) if key in ("direction", "normal") else 1
            errors += list(
                np.ravel((sign * structure.parameters[key] - value) / structure.standard_errors[key])
            )
    assert 0.6 < np.sqrt(np.mean(np.square(errors))) < 1.5


def test_the_fit_is_geometric():
    random = np.random.default_rng(0)
    angles = random.uniform(0, 1.5, 80)
    points = np.c_[np.cos(angles), np.sin(angles)] + random.normal(0, 0.02, (80, 2))
    best = least_squares(lambda p: np.hypot(*(points - p[:2]).T) - p[2], [0, 0, 1]).x
    (circle,) = ShapeRANSAC("circle", outlier_fraction=0).fit(points).structures_
    assert [*circle.parameters["centre"], circle.parameters["radius"]] == pytest.approx(best, abs=1e-3)


def test_distances_from_an_ellipse_are_perpendicular():
    angles = np.linspace(0, 2 * np.pi, 20_000)
    ring, probes = np.c_[4 * np.cos(angles), np.sin(angles)], np.random.default_rng(0).uniform(-5, 5, (50, 2))
    nearest = np.linalg.norm(probes[:, None] - ring, axis=2).min(axis=1)
    assert ShapeRANSAC("ellipse").fit(ring[::500]).transform(probes)[:, 0] == pytest.approx(nearest, abs=2e-3)


@pytest.mark.parametrize(("name", "count", "share"), [*FIVE, ("ring", 1, 0.9)])
def test_the_count_and_the_labels_are_found(name, count, share):
    samples = [drawn(name, count, share, seed) for seed in range(12)]
    fits = list(map(found, samples))
    assert sum(len(fit.structures_) == count for fit in fits) >= 10
    excess = [
        sample.mislabelled(fit.labels_) - told_the_labels(sample)
        for sample, fit in zip(samples, fits, strict=True)
    ]
    assert np.mean(excess) < 0.02


@pytest.mark.parametrize("method", ["point-wise", "model-wise"])
@pytest.mark.parametrize("refinement", ["mixture", "threshold"])
@pytest.mark.parametrize("name", SINGLE)
def test_both_algorithms_in_both_modes(name, refinement, method):
    sample = datasets.scene(name, outlier_share=0.3, n_rows=400)
    fit = found(sample, n_structures=1, method=method, refinement=refinement)
    assert sample.mislabelled(fit.labels_) < 0.08
    assert len(fit.model_supports_) == fit.n_trials_ and len(fit.point_supports_) == 400


@pytest.mark.parametrize("name", ["star", "room"])
def test_the_papers_loop_takes_structures_in_turn(name):
    sample = datasets.scene(name, outlier_share=0.2, n_rows=800)
    fit = found(sample, method="model-wise", refinement="threshold")
    assert len(fit.structures_) == sample.recipe.structure_count and sample.mislabelled(fit.labels_) < 0.15


@pytest.mark.parametrize("name", NAMES)
def test_uniform_noise_holds_nothing(name):
    size, draws = on_shape(name, np.zeros(1), np.zeros(1))[0].shape[1], 2 if name == "cylinder" else 10
    clouds = (np.random.default_rng(seed).random((30 + 40 * seed, size)) for seed in range(draws))
    fits = [ShapeRANSAC(name.split()[0], n_structures="auto").fit(points) for points in clouds]
    empty = [fit for fit in fits if not fit.structures_]
    assert len(empty) >= draws - 1
    assert all((fit.labels_ == -1).all() and fit.notes_[0].code == "no-structure" for fit in empty)
    assert "no " in empty[0].summary() and (empty[0].predict(np.zeros((2, size))) == -1).all()


@pytest.mark.parametrize("refinement", ["mixture", "threshold"])
@pytest.mark.parametrize("noise", [0, 0.02])
@pytest.mark.parametrize(("shape", "size"), [("circle", 2), ("ellipse", 2), ("plane", 3), ("sphere", 3)])
def test_points_in_a_row_give_no_wild_shape(shape, size, noise, refinement):
    points = np.outer(np.linspace(0, 10, 30), [1, 2, 3][:size]) + np.random.default_rng(0).normal(
        0, noise, (30, size)
    )
    assert ShapeRANSAC(shape, refinement=refinement).fit(points).structures_ == ()


@pytest.mark.parametrize(
    ("shape", "points", "words"),
    [
        ("circle", np.ones((20, 2)), "all in one place"),
        ("circle", np.repeat(np.eye(3)[:, :2], 9, axis=0), "Too few points"),
        ("line", np.eye(2), "Too few points"),
        ("plane", np.arange(20.0).reshape(10, 2), "3 coordinates"),
        ("line", np.arange(20.0).reshape(5, 4), "2 or 3 coordinates"),
        ("line", [[0, 0], [1, np.nan], [2, 2], [3, 3]], "NaN in row 2"),
        ("line", pd.DataFrame({"x": range(5), "y": list("abcde")}), "holds categories"),
        ("triangle", np.eye(3), "shape must be"),
    ],
)
def test_bad_points_get_a_plain_message(shape, points, words):
    with pytest.raises(ValueError, match=words):
        ShapeRANSAC(shape).fit(points)


@pytest.mark.parametrize("n_jobs", ["all", 1.5, 0])
def test_a_bad_count_of_jobs_is_refused_by_name(n_jobs):
    with pytest.raises(ValueError, match="n_jobs"):
        ShapeRANSAC(n_jobs=n_jobs).fit(np.eye(3))


@pytest.mark.parametrize("name", SINGLE)
def test_survey_coordinates_lose_no_precision(name):
    sample = datasets.scene(name, noise=1e-4, n_rows=300)
    near, far = (ShapeRANSAC(sample.recipe.shape).fit(sample.points + offset) for offset in (0, 1e7))
    assert np.mean(near.labels_ == far.labels_) > 0.99 and far.noise_ == pytest.approx(near.noise_, rel=0.02)
    assert far.transform(sample.points + 1e7)[far.inlier_mask_] == pytest.approx(
        near.transform(sample.points)[far.inlier_mask_], abs=1e-5
    )


@pytest.mark.parametrize("seed", range(5))
def test_a_clean_line_keeps_its_sparse_end(seed):
    random = np.random.default_rng(seed)
    points = random.exponential(size=(300, 1)) * [1, 0] + random.normal(0, 0.02, (300, 2))
    fit = ShapeRANSAC("line", n_structures="auto").fit(points)
    assert len(fit.structures_) == 1 and fit.inlier_mask_.mean() > 0.99


def test_a_stout_line_keeps_its_points():
    x = np.linspace(0, 10, 40)
    clouds = (np.c_[x, x + np.random.default_rng(seed).normal(size=40)] for seed in range(20))
    assert np.mean([ShapeRANSAC().fit(points).inlier_mask_.mean() for points in clouds]) > 0.97


def test_layers_of_equal_depth_are_no_planes():
    points = datasets.scene("plane", outlier_share=0.1, n_rows=3000, noise=0.004).points.copy()
    points[:, 2] = points[:, 2].round(2)
    assert len(ShapeRANSAC("plane", n_structures="auto").fit(points).structures_) == 1


@pytest.mark.parametrize("n_rows", [400, 30_000])
def test_order_and_cores_play_no_part(n_rows):
    sample, order = datasets.scene("room", n_rows=n_rows), np.random.default_rng(0).permutation(n_rows)
    other = ShapeRANSAC("plane", n_structures="auto", n_jobs=1).fit(sample.points[order])
    assert np.array_equal(other.labels_, found(sample).labels_[order])
    assert sample.mislabelled(other.labels_[order.argsort()]) < 0.12


def test_a_count_is_obeyed_and_a_note_tells_of_the_rest():
    sample = datasets.scene("star", outlier_share=0.2)
    fits = {count: found(sample, n_structures=count) for count in (1, 3, 5, 7)}
    assert [len(fit.structures_) for fit in fits.values()] == [1, 3, 5, 5]
    notes = [[note.code for note in fit.notes_] for fit in fits.values()]
    assert notes == [["another-structure"], ["another-structure"], [], ["fewer-structures"]]
    sizes = [item.size for item in fits[5].structures_]
    assert sizes == sorted(sizes, reverse=True) == np.bincount(fits[5].labels_[fits[5].inlier_mask_]).tolist()


def test_given_settings_and_marks_are_obeyed():
    sample, forced = datasets.scene("ring"), np.zeros(500, int)
    forced[[0, 499]] = -1, 1
    fit = ShapeRANSAC("circle", noise=0.01, n_trials=77, subset_size=4, min_support=3).fit(
        sample.points, forced=forced
    )
    assert (fit.noise_, fit.n_trials_, fit.plan_.subset_size, fit.plan_.min_support) == (0.01, 77, 4, 3)
    assert fit.labels_[[0, 499]].tolist() == [-1, 0] and fit.reasons_[0] == "forced out"


@pytest.mark.parametrize("refinement", ["mixture", "threshold"])
@pytest.mark.parametrize("name", [*SINGLE, "star"])
def test_a_saved_model_labels_as_before(name, refinement, tmp_path):
    sample = datasets.scene(name, n_rows=300, outlier_share=0.2)
    fit = found(
        sample, n_structures=sample.recipe.structure_count, refinement=refinement, method="model-wise"
    )
    save_model(fit, tmp_path / "model.json")
    loaded = load_model(tmp_path / "model.json")
    assert loaded.get_params() == fit.get_params() and loaded.summary() == fit.summary()
    assert np.array_equal(loaded.predict(sample.points), fit.labels_)


def test_four_labelled_lines(data_folder):
    table = np.loadtxt(data_folder / "points" / "fourlines.csv", delimiter=",", skiprows=1)
    fit = ShapeRANSAC("line", n_structures="auto").fit(table[:, :2])
    assert mislabelled(fit.labels_, table[:, 2].astype(int)) <= 0.03


def test_a_scanned_box_has_three_faces(data_folder):
    points = np.asarray(read_table(data_folder / "points" / "box.ply")[["x", "y", "z"]])
    fit = ShapeRANSAC("plane", n_structures="auto").fit(points)
    normals = np.array([item.parameters["normal"] for item in fit.structures_])
    assert normals @ normals.T == pytest.approx(np.eye(3), abs=0.15) and fit.inlier_mask_.mean() > 0.9


@pytest.mark.parametrize("shape", ["line", None])
def test_the_search_ends_when_fewer_rows_are_left_than_a_subset_takes(shape):
    problem = datasets.scene("line", n_rows=100, outlier_share=0.1).problem
    paper = {"refinement": "threshold", "noise": 0.02, "subset_size": 25, "n_trials": 30, "model": "linear"}
    result = fit_rows(problem, Settings("model-wise", shape=shape, n_structures=8, **paper))
    assert len(result.structures) == 1 and "fewer-structures" in [note.code for note in result.notes]
