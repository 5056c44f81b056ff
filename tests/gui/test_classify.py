import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication

from ransac_explorer import ROLAM
from ransac_explorer.classify.evaluation import balanced_accuracy
from ransac_explorer.classify.settings import ClassifierSettings
from ransac_explorer.datasets import CLASS_SETS, ClassRecipe, labelled
from ransac_explorer.gui.classify.plane import PROJECTIONS
from ransac_explorer.gui.plots.marks import Line
from ransac_explorer.state.state import State
from ransac_explorer.tables.memory import table_from
from tests.gui.answering import answering
from tests.gui.driving import (
    choose,
    click,
    count_colour,
    drag,
    hover,
    pixels,
    press,
    settle,
    slide,
    type_into,
)
from tests.gui.teaching import open_lesson
from tests.outputs.examples import judgement, script_judgement


@pytest.fixture
def view(window):
    click(window.switch.buttons["Classify"])
    settle(window)
    return window.view


def example(view, caption):
    choose(view.data_panel.source, caption)
    settle(view.main_window)


def boundary(view, label):
    line = next(mark for mark in view.data_plot.marks if isinstance(mark, Line) and mark.label == label)
    return np.column_stack([line.x, line.y])[~np.isnan(line.x)]


def place_of(view, row):
    placed = view.data_plot.picture.rows
    return placed.x[row], placed.y[row]


def lonely_row(view, among):
    """One whose point can be clicked with no doubt."""
    points = np.column_stack(place_of(view, slice(None)))
    gaps = np.sort(np.linalg.norm(points[:, None] - points, axis=2), axis=1)[:, 1]
    return int(np.argmax(gaps * among))


def open_trees(window, folder, **changes):
    X, y = labelled(n_rows=150, n_classes=3, n_inputs=3, flipped_share=0.1)
    columns = {"a": X[:, 0], "b": X[:, 1], "c": X[:, 2], "tree": np.array(["<b>oak", "ash", "elm"])[y]}
    frame = pd.DataFrame(columns | changes).dropna(axis=1, how="all")
    frame.to_csv(folder / "trees.csv", index=False)
    window.show_view("Classify")
    window.open_path(folder / "trees.csv")
    settle(window)
    return window.view


def test_it_opens_with_both_boundaries_where_the_classifiers_change_their_minds(view):
    result, (plain,) = view.document.result, view.document.answer.details.plain
    for label, predictor in (("ROLAM", result.predictor), ("OLAM", plain)):
        assert abs(predictor.margins(boundary(view, label))).max() < 1e-6
    on_line = boundary(view, "ROLAM")[len(boundary(view, "ROLAM")) // 2]
    assert count_colour(view.data_plot, "ink", near=on_line) > 10
    assert min(count_colour(view.data_plot, name) for name in ("series-0", "series-1")) > 500
    assert result.suspect.tolist() == ROLAM().fit(*view.document.rows().sample).suspect_mask_.tolist()
    assert f"{result.suspect.sum()} suspect" in view.status


def test_the_boundary_follows_the_slider_and_one_undo_returns(window, view):
    before, frame, seen = pixels(view.data_plot), view.data_plot.view, []

    def look():
        settle(window)
        seen.append(boundary(view, "OLAM")[0, 0])
        assert view.data_plot.view == frame

    slide(view.data_panel.form["flipped_share"].slider, 0.5, 0.0, each=look)
    assert len(set(seen)) == 4 and view.document.state.source.flipped_share == 0
    press(window, "Ctrl+Z")
    settle(window)
    assert np.array_equal(pixels(view.data_plot), before)


def test_a_click_flips_a_label_and_it_is_found(window, view):
    result = view.document.result
    row = lonely_row(view, result.margin > 1)
    click(view.toolbar.buttons["flip"])
    click(view.data_plot, place_of(view, row))
    settle(window)
    flipped = view.document.result
    assert np.flatnonzero(flipped.problem.target != result.problem.target).tolist() == [row]
    assert flipped.weights[row] < 0.1
    hover(view.data_plot, place_of(view, row))
    assert f"Row {row + 1}, labelled" in view.data_plot.marks[-1].text


def test_painting_a_data_set_from_nothing(window, view):
    example(view, "Draw your own")
    assert "Spray points" in view.notice.messages[0]
    drag(view.data_plot, (-3, -2), (-3, 2))
    choose(view.brush, "B")
    drag(view.data_plot, (3, -2), (3, 2))
    settle(window)
    assert view.document.result.predictor.predict(np.array([[-2.0, 0], [2, 0]])).tolist() == [0, 1]
    click(view.toolbar.buttons["erase"])
    count = view.document.result.problem.n_rows
    drag(view.data_plot, (3, 1), (3, 2))
    settle(window)
    assert view.document.result.problem.n_rows < count


@pytest.mark.parametrize("method", ["ROLAM", "Radaline", "Kernel LMS"])
def test_stepping_back_and_on_restores_the_picture(window, view, method):
    choose(view.method_panel.form["method"].choice, method)
    settle(window)
    plots = view.data_plot, view.weight_plot, view.learning_plot
    final = [pixels(plot) for plot in plots]
    assert view.timeline.n_steps == len(view.document.result.steps)
    press(window, "Home")
    settle(window)
    assert view.timeline.caption.text().startswith("Start")
    assert not any(np.array_equal(pixels(plot), shown) for plot, shown in zip(plots, final, strict=True))
    press(window, "End")
    settle(window)
    assert all(np.array_equal(pixels(plot), shown) for plot, shown in zip(plots, final, strict=True))


def test_every_example_opens_with_a_method_that_suits_it(view):
    for shape, kind in CLASS_SETS.items():
        if shape != "blank":
            example(view, kind.label)
            counts = view.document.answer.details.confusions[-1]
            assert counts.trace() / counts.sum() > 0.9, shape


def test_many_inputs_are_projected_and_a_dragged_point_lands_under_the_hand(window, view):
    example(view, "Wine")
    click(view.toolbar.buttons["drag"])
    for caption in PROJECTIONS.values():
        choose(view.picker.projection, caption)
        settle(window)
        row, frame = lonely_row(view, 1), view.data_plot.view
        middle = (frame.left + frame.right) / 2, (frame.bottom + frame.top) / 2
        drag(view.data_plot, place_of(view, row), middle)
        settle(window)
        assert (frame.pixel(*place_of(view, row)) - frame.pixel(*middle)).manhattanLength() < 4
    choose(view.picker.columns[0], "malic_acid")
    settle(window)
    assert (view.data_plot.picture.x.label, view.data_plot.picture.y.label) == ("malic_acid", "alcohol")


def test_the_boundary_is_traced_again_after_a_pan(window, view):
    top = boundary(view, "ROLAM")[:, 1].max()
    drag(view.data_plot, (-2, 1.8), (-2, -1.5))
    settle(window)
    assert boundary(view, "ROLAM")[:, 1].max() > top + 1


def test_suspects_are_listed_surest_first_and_can_be_corrected(window, view):
    result, truth = view.document.result, view.document.rows().sample.true_labels
    click(view.suspect_panel.lister)
    settle(window)
    model = view.table.model
    listed = [int(model.index(at, 0).data(Qt.ItemDataRole.DisplayRole)) - 1 for at in range(model.rowCount())]
    assert listed == result.ranking().tolist()
    click(view.suspect_panel.corrector)
    settle(window)
    assert np.mean(view.document.result.problem.target == truth) > 0.98


def test_the_collapse_of_the_textbook_rule_is_told_with_its_cure(window, view):
    example(view, "Imbalanced")
    choose(view.method_panel.form["rule"].choice, "textbook")
    settle(window)
    assert "collapsed" in view.notice.messages[0]
    click(view.notice.action)
    settle(window)
    assert view.document.state.settings.rule == "guarded" and not view.notice.messages


def test_a_diverging_rate_is_told_and_the_points_stay(window, view):
    choose(view.method_panel.form["method"].choice, "Adaline")
    assert not view.method_panel.form["ridge"].isVisible()
    type_into(view.method_panel.form["learning_rate"].field, "9")
    settle(window)
    assert "diverged" in view.notice.messages[0]
    assert count_colour(view.data_plot, "series-0") > 500


def test_flips_on_a_table_are_edits_that_the_script_and_a_project_keep(window, make_window, tmp_path):
    view = open_trees(window, tmp_path)
    assert view.name == "Classify"
    given, tested = (
        view.document.result.problem.target,
        view.document.answer.details.confusions[-1].sum(axis=1),
    )
    slider = view.flip_panel.form["flipped_share"].slider
    slide(slider, 0.1, 1.0, 0.5, each=lambda: settle(window))
    settle(window)
    assert np.mean(view.document.result.problem.target != given) == pytest.approx(0.3, abs=0.02)
    assert view.document.answer.details.confusions[-1].sum(axis=1).tolist() == tested.tolist()
    press(window, "Ctrl+Shift+C")
    settle(window)
    assert script_judgement(QGuiApplication.clipboard().text()) == judgement(view.document.result)
    with answering(window, tmp_path / "work.ransac"):
        press(window, "Ctrl+S")
    saved = judgement(view.document.result)
    slide(slider, 0.5, 0.0)
    settle(window)
    assert not view.document.state.edits
    second = make_window()
    second.open_path(tmp_path / "work.ransac")
    settle(second)
    assert judgement(second.document.result) == saved


@pytest.mark.parametrize(
    "changes",
    [
        {"b": None, "c": None},
        {"b": np.tile(["north", "south"], 75), "c": None},
        {"c": np.tile(["north", "south"], 75)},
        {"c": pd.date_range("2020", periods=150)},
        {"tree": ["rare"] * 2 + ["ash", "elm"] * 74},
    ],
    ids=["one input", "a category across", "a category among three", "a date", "a class of two"],
)
def test_awkward_tables_are_drawn(window, tmp_path, changes):
    view = open_trees(window, tmp_path, **changes)
    assert view.scene.request.answer.result is not None
    assert count_colour(view.data_plot, "series-1") > 100
    assert len(boundary(view, "ROLAM")) > 10


def test_a_text_target_opens_here_and_one_class_is_explained(window):
    window.open_table(*table_from(pd.DataFrame({"a": [1.0, 2, 4, 8], "tree": "oak"}), "tree"))
    settle(window)
    assert window.view.name == "Classify"
    assert "one class" in window.view.notice.messages[0]


def test_far_rows_alone_are_left_out_of_the_frame(window, view):
    view.document.open(State(ClassRecipe("rings", n_rows=20_000, n_classes=4), ClassifierSettings()))
    settle(window)
    assert view.data_plot.view.right > view.document.rows().problem.inputs[:, 0].max()


def held_out_accuracy(matrices):
    return [balanced_accuracy(counts) for counts in matrices]


def test_the_lesson_on_wrong_labels_shows_the_boundary_swing(window):
    view = open_lesson(window, "wrong-labels")
    wrong, slants, weights = view.document.rows().true_outliers, [], []
    for key in ("Home", "End"):
        press(window, key)
        settle(window)
        slants.append(np.arctan2(*np.ptp(boundary(view, "ROLAM"), axis=0)[::-1]))
        weights.append(view.scene.weights[wrong].mean())
    assert slants[1] - slants[0] > np.radians(40) and weights[0] > 0.2 > 0.05 > weights[1]
