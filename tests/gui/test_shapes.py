"""Shapes and several structures in the Fit view, flat and in space."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint

from ransac_explorer.core.settings import Settings
from ransac_explorer.datasets import SCENES, SceneRecipe
from ransac_explorer.export.script import python_script
from ransac_explorer.formats.project import Project, load_project, save_project
from ransac_explorer.gui.exporting.figures import Panel, save_figure
from ransac_explorer.gui.fit.data_picture import structure_colour
from ransac_explorer.gui.fit.replay import REFINEMENT, START, TRIALS
from ransac_explorer.gui.plots.area import Area
from ransac_explorer.gui.plots.colour_bar import ColourBar
from ransac_explorer.gui.plots.marks import Line
from ransac_explorer.gui.plots.solid import Camera
from ransac_explorer.lessons.measures import MEASURES, Attempt
from tests.gui.driving import choose, click, count_colour, drag, press, settle


def example(window, title):
    choose(window.view.data_panel.source, title)
    settle(window)
    return window.view


def opened(window, path, columns):
    np.savetxt(
        path, np.column_stack(list(columns.values())), delimiter=",", header=",".join(columns), comments=""
    )
    window.open_path(path)
    settle(window)
    return window.view


def marks(view, kind, label=None):
    return [m for m in view.data_plot.picture.marks if isinstance(m, kind) and label in (None, m.label)]


def units_a_pixel(plot):
    seen = plot.view
    return (seen.right - seen.left) / seen.width, (seen.top - seen.bottom) / seen.height


def test_every_scene_is_found_and_can_be_stepped_through(window):
    for name, kind in SCENES.items():
        view = example(window, kind.label)
        result, sample = window.document.result, window.document.rows().sample
        assert len(result.structures) == kind.n_structures, name
        assert sample.mislabelled(result.outcome.labels) < 0.2, name
        assert np.divide(*units_a_pixel(view.data_plot)) == pytest.approx(1, rel=0.01)
        for place in ((TRIALS, 3), (START, 0), (REFINEMENT, 0)):
            view.timeline.set_place(place)
            settle(window)
            assert marks(view, Line | Area)


@pytest.mark.parametrize(("title", "size"), [("A line of points", 2), ("A ring", 3)])
def test_the_textbook_trial_passes_through_its_points_and_its_band_holds_those_that_agree(
    window, title, size
):
    view = example(window, title)
    result = window.document.result
    assert result.settings.paper_mode and result.plan.subset_size == size
    view.timeline.set_place((TRIALS, trial := result.votes.best_trial))
    settle(window)
    (band,), points = marks(view, Area), result.problem.inputs
    inside = encloses(band, points)
    assert inside[result.votes.subset(trial)].all()
    assert np.count_nonzero(inside != result.votes.consensus(trial)) <= 2  # a polygon only nears a circle


def encloses(area, points):
    corners = (np.asarray(area.x[0]) + 1j * np.asarray(area.y[0]))[:, None] - points @ [1, 1j]
    return abs(np.angle(np.roll(corners, 1, axis=0) / corners).sum(axis=0)) > 3


def test_the_automatic_band_agrees_with_the_verdicts(window):
    view = example(window, "An ellipse")
    result, (band,) = window.document.result, marks(view, Area, "band")
    assert np.count_nonzero(encloses(band, result.problem.inputs) != result.inlier_mask) <= 2


def test_each_structure_has_its_colour_and_its_rows(window):
    view = example(window, "A star")
    result = window.document.result
    for label, item in enumerate(result.structures):
        assert count_colour(view.data_plot, structure_colour(label), tuple(item.parameters["point"]), 25) > 10
    view.set_tab("Results")
    settle(window)
    assert view.results.terms.text().count("structure ") == 5 and view.results.read_off.isHidden()


def test_one_click_fits_the_curve_that_was_flagged(window, tmp_path):
    random = np.random.default_rng(0)
    x = random.uniform(0, 10, 300)
    y = np.where(np.arange(300) < 170, 1 + 2 * x, 18 - 1.2 * x) + random.normal(0, 0.3, 300)
    view = opened(window, tmp_path / "two.csv", {"x": x, "y": y})
    assert "another curve" in view.notice.text.text()
    click(view.notice.action)
    settle(window)
    assert len(window.document.result.structures) == 2 and len(marks(view, Line, "")) == 2
    assert len([mark for mark in view.data_plot.picture.marks if mark.label == "95% confidence"]) == 2
    press(window, "Ctrl+Z")
    settle(window)
    assert window.document.result.is_one_curve


def test_a_table_becomes_points_and_a_curve_again(window, tmp_path):
    x, y = (SceneRecipe("ring").sample().points * 100 + 1e7).T
    view = opened(window, tmp_path / "ring.csv", {"east": x, "north": y})
    choose(view.model_panel.findChildren(type(view.kind))[-1], "circle")
    settle(window)
    assert [item.description for item in window.document.result.structures] == ["circle"]
    assert (view.data_plot.picture.x.label, view.data_plot.picture.y.label) == ("east", "north")
    window.document.set(shape="plane")
    settle(window)
    assert "needs points with 3 coordinates" in view.notice.text.text()
    window.document.set(shape=None)
    settle(window)
    assert window.document.result.is_one_curve and not view.data_plot.picture.equal


@pytest.mark.parametrize("title", ["A ring", "A plane"])
def test_a_point_follows_the_hand_and_others_are_sprayed_and_erased(window, title):
    view = example(window, title)
    plot, rows = view.data_plot, view.data_plot.picture.rows
    view.toolbar.pick("drag")
    start = plot.position_of(rows.x[-1], rows.y[-1])
    moved = plot.nearest(plot.box.mapFromScene(plot.mapToScene(start)))
    drag(plot, start, end := start + QPoint(25, -15))
    settle(window)
    rows = plot.picture.rows
    assert (plot.position_of(rows.x[moved], rows.y[moved]) - end).manhattanLength() <= 3
    view.toolbar.pick("spray")
    click(plot, at := plot.viewport().rect().center())
    settle(window)
    rows = plot.picture.rows
    assert len(rows.ids) == 501 and (plot.position_of(rows.x[-1], rows.y[-1]) - at).manhattanLength() <= 2
    view.toolbar.pick("erase")
    click(plot, at)
    settle(window)
    assert window.document.result.problem.n_rows <= 500


def test_a_drag_turns_the_view_and_a_click_picks_a_point(window, tmp_path):
    view = example(window, "A room")
    plot, result = view.data_plot, window.document.result
    before, frame = plot.picture.rows, plot.box.viewRange()
    drag(plot, QPoint(200, 200), QPoint(280, 220))
    settle(window)
    rows = plot.picture.rows
    assert window.document.result is result and np.allclose(plot.box.viewRange(), frame)
    assert not np.allclose(rows.x, before.x, atol=0.01) and view.turning.camera.elevation > Camera().elevation
    click(plot, (rows.x[7], rows.y[7]))
    (chosen,) = window.document.selection
    assert np.hypot(rows.x[chosen] - rows.x[7], rows.y[chosen] - rows.y[7]) < 0.01
    turned = view.turning.camera
    press(window, "Alt+Left")
    assert view.turning.camera != turned
    display = view.display()
    view.set_display({})
    view.set_display(display)
    assert view.turning.display() == display["camera"]
    save_figure(tmp_path / "room.svg", [Panel.of(plot)])
    assert "structure 3" in (tmp_path / "room.svg").read_text()


def test_a_camera_keeps_lengths():
    random = np.random.default_rng(0)
    for azimuth, elevation in random.uniform(-1.5, 1.5, (20, 2)):
        camera, (x, y, z) = Camera(azimuth, elevation), random.normal(size=(3, 9))
        seen = np.array([*camera.project(x + 1j * y, z), camera.depth(x + 1j * y, z)])
        assert np.allclose(seen, camera.directions @ [x, y, z])
        assert np.allclose(camera.directions @ camera.directions.T, np.eye(3))


def test_a_scan_opens_as_planes(window, tmp_path):
    points = SceneRecipe("room", 900, outlier_share=0.1).sample().points
    properties = "".join(f"property float {name}\n" for name in ("x", "y", "z", "intensity"))
    header = f"ply\nformat ascii 1.0\nelement vertex 900\n{properties}end_header"
    np.savetxt(tmp_path / "scan.ply", np.c_[points, points[::-1, 0]], "%.5f", header=header, comments="")
    window.open_path(tmp_path / "scan.ply")
    settle(window)
    assert not window.view.covered and window.view.data_plot.picture.solid is not None
    click(window.view.notice.action)
    settle(window)
    assert window.document.result.predictor.description == "4 planes"


def test_a_surface_is_seen_in_space_and_as_an_image_with_its_scale(window):
    view = example(window, "Surface")
    choose(view.kind, "3-D")
    settle(window)
    assert view.data_plot.picture.solid is not None and count_colour(view.data_plot, "outlier") > 50
    choose(view.kind, "Surface")
    settle(window)
    (bar,), result = marks(view, ColourBar), window.document.result
    assert bar.image.limits[1] == result.fitted[result.inlier_mask].max()


def test_shapes_survive_a_project_and_a_script(window, tmp_path):
    example(window, "Overlapping circles")
    document = window.document
    document.edit(document.state.edits.add([[0.5, 0.5]]).erase([3]))
    settle(window)
    labels, names = document.result.outcome.labels, {}
    exec(python_script(document.state), names)
    assert np.array_equal(names["labels"], labels)
    save_project(tmp_path / "rings.ransac", Project.of(document.state, document.result))
    assert load_project(tmp_path / "rings.ransac").state.source == SceneRecipe("circles")
    window.guards.clear()
    window.open_path(tmp_path / "rings.ransac")
    settle(window)
    assert np.array_equal(window.document.result.outcome.labels, labels) and not window.document.result.saved


def test_a_shape_on_a_generated_curve_has_no_true_error(window):
    window.document.change(settings=Settings(shape="line"))
    settle(window)
    attempt = Attempt(window.document.rows(), window.document.result)
    values = [measure.of(attempt) for measure in MEASURES.values()]
    assert not attempt.has_truth and any(value is not None for value in values)


@pytest.mark.parametrize("settings", [{}, {"refinement": "mixture"}, {"shape": "line"}])
def test_a_vanishing_inlier_probability_still_gives_a_picture(window, settings):
    window.document.set(inlier_probability=1e-300, **settings)
    settle(window)
    assert window.view.scene.answer is window.document.answer
