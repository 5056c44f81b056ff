"""Editing, selecting and looking at rows."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtWidgets import QApplication

from ransac_explorer.core.settings import Settings
from ransac_explorer.datasets import Recipe
from ransac_explorer.fit import fit
from ransac_explorer.gui.fit.projections import kinds
from ransac_explorer.state.state import State
from ransac_explorer.tables.memory import table_from
from tests.gui.driving import choose, click, count_colour, drag, hover, press, scroll, settle, type_into


def point(window, row):
    placed = window.view.data_plot.picture.rows
    return placed.x[row], placed.y[row]


def lowest(window):
    return int(window.document.rows().problem.target.argmin())


def curve(window, label):
    return next(mark.y for mark in window.view.data_plot.picture.marks if mark.label == label)


def column(table, title):
    model = table.model
    place = [item.title for item in model.page.columns].index(title)
    return [model.index(row, place).data() for row in range(model.rowCount())]


def test_a_dragged_point_moves_both_fits_while_it_moves_and_can_be_undone(window):
    view, document, row = window.view, window.document, lowest(window)
    before, source = document.result, document.rows().sample.problem.target.copy()
    plain, seen = curve(window, "plain fit"), set()
    click(view.toolbar.buttons["drag"])
    drag(view.data_plot, point(window, row), (1, 1), each=lambda: (settle(window), seen.add(view.scene)))
    settle(window)
    after = document.result
    assert len(seen) == 4
    assert (after.problem.inputs[row, 0], after.problem.target[row]) == pytest.approx((1, 1), abs=0.02)
    assert after.inlier_mask[row] and not before.inlier_mask[row]
    assert not np.array_equal(curve(window, "plain fit"), plain)
    np.testing.assert_array_equal(document.rows().sample.problem.target, source)
    assert document.modified
    press(window, "Ctrl+Z")
    settle(window)
    np.testing.assert_array_equal(document.result.fitted, before.fitted)
    assert not document.modified


def test_the_pan_tool_moves_the_view_and_never_a_point(window):
    plot = window.view.data_plot
    framed, (x, y) = plot.box.viewRange(), point(window, lowest(window))
    drag(plot, (x, y), (x, y + 1))
    assert plot.box.viewRange()[1][0] == pytest.approx(framed[1][0] - 1, abs=0.02)
    scroll(plot, 240)
    zoomed = plot.box.viewRange()
    assert np.ptp(zoomed[0]) < np.ptp(framed[0]) and not window.document.state.edits
    window.document.set(noise=0.2)
    settle(window)
    assert plot.box.viewRange() == zoomed
    press(window, "Ctrl+0")
    np.testing.assert_allclose(plot.box.viewRange(), framed)


def test_spraying_adds_rows_and_erasing_removes_them(window):
    view = window.view
    press(window, "3")
    drag(view.data_plot, (-1, -1), (1, -1))
    settle(window)
    rows = window.document.result.problem
    assert rows.n_rows > 530 and abs(np.median(rows.target[501:]) + 1) < 0.05
    press(window, "4")
    drag(view.data_plot, (-1.2, -1), (1.2, -1))
    settle(window)
    left = window.document.result.problem
    assert not ((abs(left.target + 1) < 0.08) & (abs(left.inputs[:, 0]) < 1.1)).any()
    press(window, "Ctrl+Z")
    assert window.document.rows().problem.n_rows == rows.n_rows


def test_a_data_set_can_be_drawn_from_nothing(window):
    view = window.view
    choose(view.data_panel.source, "Draw your own")
    settle(window)
    sheet = view.data_plot.box.viewRange()
    assert not view.notice.isVisible()
    drag(view.data_plot, (1, 2), (9, 8), steps=8, each=lambda: settle(window))
    click(view.data_plot, (2, 9))
    settle(window)
    result = window.document.result
    assert result.predictor.predict(np.array([[5.0]]))[0] == pytest.approx(5, abs=0.2)
    assert not result.inlier_mask[-1]
    assert view.data_plot.box.viewRange() == sheet == [[0, 10], [0, 10]]


def test_forced_rows_survive_refits(window):
    view, document, row = window.view, window.document, lowest(window)
    click(view.data_plot, point(window, row))
    press(window, "I")
    click(view.method_panel.mode.buttons["automatic"])
    settle(window)
    assert document.result.inlier_mask[row]
    press(window, "O")
    settle(window)
    assert document.result.verdict.reason(row) == "forced out"
    press(window, "U")
    assert not document.state.edits
    press(window, "Del")
    assert row not in document.rows().ids


def test_a_lasso_shows_in_every_plot_and_in_the_table(window):
    view, problem = window.view, window.document.result.problem
    press(window, "Ctrl+T")
    settle(window)
    rings = count_colour(view.supports_plot, "selection", tolerance=70)
    click(view.toolbar.buttons["select"])
    drag(view.data_plot, (-1, -0.5), (1, -0.5), (1, -1.5), (-1, -1.5))
    settle(window)
    x, y, chosen = abs(problem.inputs[:, 0]), abs(problem.target + 1), window.document.selection
    assert (
        set(np.flatnonzero((x < 0.97) & (y < 0.47)))
        <= set(chosen)
        <= set(np.flatnonzero((x < 1.03) & (y < 0.53)))
    )
    assert count_colour(view.supports_plot, "selection", tolerance=70) > rings + 100
    choose(view.table.group, "Selected")
    settle(window)
    assert column(view.table, "row") == [str(row + 1) for row in chosen]


def test_the_table_opens_at_the_selected_row(window):
    window.document.select([300])
    press(window, "Ctrl+T")
    settle(window)
    rows = window.view.table.view
    assert 0 <= rows.rowViewportPosition(300) < rows.viewport().height()


def test_the_table_sorts_filters_and_selects(window):
    view, result = window.view, window.document.result
    click(view.table_button)
    settle(window)
    table, header = view.table, view.table.view.horizontalHeader()
    place = [item.title for item in table.model.page.columns].index("score")
    for _ in range(2):
        click(header, QPoint(header.sectionViewportPosition(place) + 20, 8))
    settle(window)
    worst = int(result.verdict.score.argmax())
    assert [column(table, name)[0] for name in ("row", "verdict", "reason", "support")] == [
        str(worst + 1),
        "outlier",
        "off the curve",
        str(result.votes.point_supports[worst]),
    ]
    click(table.view, QPoint(20, 8))
    assert window.document.selection.tolist() == [worst]
    assert count_colour(view.data_plot, "selection", near=point(window, worst), tolerance=70) > 8
    expected = {
        "score > 5": (result.verdict.score > 5).sum(),
        "OFF THE": (~result.inlier_mask).sum(),
        "17": 1,
        "(": 0,
    }
    for query, count in expected.items():
        type_into(table.search, query)
        settle(window)
        assert table.model.rowCount() == count


def test_skipped_rows_are_counted_and_listed(window):
    x = np.arange(30.0)
    window.open_table(*table_from(x, np.where(x == 4, np.nan, 2 * x + np.sin(x * x))))
    click(window.view.table_button)
    settle(window)
    assert any("1 row skipped" in text for text in window.view.notice.messages)
    choose(window.view.table.group, "Skipped")
    settle(window)
    assert column(window.view.table, "row") == ["5"]


def test_hovering_names_the_row(window):
    plot, row = window.view.data_plot, lowest(window)
    hover(plot, (0, -1))
    hover(plot, point(window, row))
    assert plot.marks[-1].text.startswith(f"row {row + 1}: outlier, off the curve\nx = ")


def test_the_context_menu_is_our_own(window):
    plot, at = window.view.data_plot, QPoint(200, 200)
    event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, at, plot.viewport().mapToGlobal(at))
    QApplication.sendEvent(plot.viewport(), event)
    menu = QApplication.activePopupWidget()
    assert {"Reset the view", "Force the selected rows &in"} <= {action.text() for action in menu.actions()}
    menu.close()


def test_the_truth_comes_with_its_scores(window):
    view, rows, result = window.view, window.document.rows(), window.document.result
    view.show_menu.popup(QPoint())
    click(view.show_menu, view.show_menu.actionGeometry(view.shown["truth"]).center())
    settle(window)
    flagged = ~result.inlier_mask
    hits = (flagged & rows.true_outliers).sum()
    assert view.data_plot.picture.note == (
        f"true error {rows.sample.rmse(result.predictor):.3g} · precision {hits / flagged.sum():.0%} · "
        f"recall {hits / rows.true_outliers.sum():.0%}"
    )
    np.testing.assert_allclose(curve(window, "truth"), abs(view.scene.curve_x) ** (2 / 3))


def test_far_outliers_are_marked_at_the_edge_until_all_are_asked_for(window):
    view, plot = window.view, window.view.data_plot
    choose(view.data_panel.source, "The paper's Case II")
    settle(window)
    low, high = plot.box.viewRange()[1]
    assert high - low < 4 and count_colour(plot, "outlier", near=(0, high), reach=20, tolerance=60) > 10
    placed = plot.picture.rows
    row = int(placed.y.argmax())
    click(plot, plot.position_of(placed.x[row], high) + QPoint(0, 3))
    assert placed.y[window.document.selection[0]] > high
    click(view.far_rows)
    assert np.ptp(plot.box.viewRange()[1]) > 50


@pytest.mark.parametrize("shape", ["case-1", "surface"])
def test_every_kind_of_plot_draws_every_stage(window, shape):
    view = window.view
    window.document.open(State(Recipe(shape, 200), Settings()))
    settle(window)
    result = window.document.result
    places = {
        "predicted": (result.fitted, result.problem.target),
        "residuals": (result.fitted, result.verdict.residuals),
        "outlier-map": (result.verdict.distance, result.verdict.residuals / result.verdict.noise),
        "surface": result.problem.inputs.T,
    }
    for kind, (short, title) in kinds(result.problem).items():
        choose(view.kind, short)
        for place, colour in ((("Trials", 3), "trial"), (("Start", 0), "start"), (None, "inlier")):
            view.timeline.set_place(place)
            settle(window)
            assert view.data_plot.picture.title == title and count_colour(view.data_plot, colour) > 30
        if kind in places:
            np.testing.assert_allclose(
                (view.data_plot.picture.rows.x, view.data_plot.picture.rows.y), places[kind]
            )


def test_with_several_inputs_a_drag_changes_only_the_target(window):
    view = window.view
    window.document.open(State(Recipe("surface", 100), Settings()))
    settle(window)
    before, row = window.document.rows().problem, int(window.document.result.verdict.score.argmin())
    assert not view.toolbar.buttons["spray"].isEnabled()
    click(view.toolbar.buttons["drag"])
    x, y = point(window, row)
    drag(view.data_plot, (x, y), (x + 0.2, y + 0.5))
    after = window.document.rows().problem
    np.testing.assert_array_equal(after.inputs, before.inputs)
    assert after.target[row] == pytest.approx(y + 0.5, abs=0.03)


AWKWARD = {
    "dates": lambda x, y: ({"when": np.datetime64("2024-01-01") + x.astype("timedelta64[D]"), "y": y}),
    "categories": lambda x, y: {"site": np.array(list("abc"))[x.astype(int) % 3], "y": y},
    "category and number": lambda x, y: {
        "site": np.array(list("ab"))[x.astype(int) % 2],
        "t": x**1.1,
        "y": y,
    },
    "sentinels": lambda x, y: {"t": np.where(x == 9, -1.7e308, x), "y": np.where(x == 5, 1.7e308, y)},
    "constant target": lambda x, y: {"t": x, "y": 0 * y + 3},
    "large offset": lambda x, y: {"t": 1.7e12 + x, "y": 1e-9 * y},
}


@pytest.mark.filterwarnings("error::RuntimeWarning:ransac_explorer.gui")
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_data_are_drawn_in_every_kind_of_plot(window, name):
    view, x = window.view, np.arange(60.0)
    window.open_table(*table_from(AWKWARD[name](x, x / 9 + np.sin(x * x) / 9), "y"))
    press(window, "Ctrl+T")
    settle(window)
    for kind in kinds(window.document.result.problem):
        view.set_kind(kind)
        for show_all in (True, False):
            view.show_all.setChecked(show_all)
            settle(window)
            assert count_colour(view.data_plot, "inlier") > 5, kind
    assert not window.banner.isVisible()


def test_a_dragged_point_gets_provisional_curves_and_then_the_whole_fit(window):
    view, document, answers = window.view, window.document, []
    document.change(settings=Settings())
    settle(window)
    document.answered.connect(lambda: answers.append(document.answer))
    view.toolbar.pick("drag")
    rows = view.data_plot.picture.rows
    start = view.data_plot.position_of(rows.x[250], rows.y[250])
    drag(view.data_plot, start, start + QPoint(30, -60), each=lambda: settle(window))
    settle(window)
    assert any(answer.carried_on for answer in answers) and document.is_settled
    assert np.array_equal(document.result.fitted, fit(document.rows().problem, Settings()).fitted)


def test_undo_lets_go_of_old_tables_once_they_are_too_large(window, monkeypatch):
    monkeypatch.setattr("ransac_explorer.gui.document.UNDO_CELLS", 100)
    for name in "abcde":
        window.open_table(*table_from(np.arange(40.0), np.arange(40.0) ** 2), name)
    names = []
    while window.document.can_undo:
        window.document.undo()
        names.append(window.document.state.source.title)
    assert names == ["d", "c"]


def test_the_sensor_example_opens_as_a_series(window):
    choose(window.view.data_panel.source, "Sensor")
    settle(window)
    assert window.document.result.predictor.curve.periods and not window.view.series.button.isHidden()
