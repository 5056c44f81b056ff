"""The map, pins and seeds, driven by mouse and keys."""

import math
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtTest import QTest

from ransac_explorer.datasets import Recipe
from ransac_explorer.fit import fit
from ransac_explorer.gui.exporting.figures import Panel
from ransac_explorer.gui.tuning.panel import TunePanel
from ransac_explorer.gui.tuning.pins import LOOKS
from ransac_explorer.tables.memory import table_from
from tests.gui.driving import (
    LEFT,
    choose,
    click,
    count_colour,
    drag,
    hover,
    pixels,
    press,
    scroll,
    settle,
    slide,
    type_into,
    wait_until,
)


@pytest.fixture
def tune(window):
    panel = window.findChild(TunePanel)
    click(panel.button)
    settle(window)
    return panel


def control(window, name):
    return window.view.parts[name]


def enter(window, name, text):
    type_into(control(window, name).field, text)
    settle(window)


def centre(plane, cell):
    return plane.across.places[cell[1]], plane.up.places[cell[0]]


def colour_at(plot, cell):
    at = plot.position_of(*centre(plot.plane, cell))
    return pixels(plot)[at.y(), at.x()].astype(int)


def legend(plot):
    return {mark.label for mark in plot.marks if mark.label}


def open_own_data(window, rows=120):
    sample = Recipe(n_rows=rows).sample()
    window.open_table(*table_from(sample.X, sample.y))
    window.document.set(refinement="threshold", noise=0.12, n_trials=60)
    settle(window)


def test_the_map_fills_in_live_and_is_coloured_by_the_error(window):
    panel, counts = window.findChild(TunePanel), set()
    press(window, "Ctrl+M")
    wait_until(lambda: counts.add(panel.map.plane.done) or not window.runner.busy)
    plane, plot = panel.map.plane, panel.map.plot
    assert plane.done == 400 and any(0 < count < 400 for count in counts)
    sound = [cell for cell, score in plane.scores.items() if not score.starved and cell != plane.best]
    ranked = sorted(sound, key=lambda cell: plane.scores[cell].error)
    assert colour_at(plot, ranked[0]).sum() > colour_at(plot, ranked[-1]).sum() + 200
    assert {"you are here", "least error", "H too high"} == legend(plot)
    assert plot.here == (pytest.approx(math.log10(0.12)), window.document.result.plan.min_support)
    assert len(np.unique(pixels(panel.map.bar).reshape(-1, 3), axis=0)) > 80
    assert any("error, 0.0" in mark.label for mark in Panel.of(plot).marks)


def test_a_click_goes_to_the_cell_and_maps_nothing_again(window, tune):
    plane, cell, before = tune.map.plane, (2, 15), window.document.state
    hover(tune.map.plot, centre(plane, cell))
    assert any(
        f"{plane.scores[cell].flagged:.0%} flagged" in getattr(m, "text", "") for m in tune.map.plot.marks
    )
    assert tune.map.bar.marked == plane.scores[cell].error
    click(tune.map.plot, centre(plane, cell))
    settle(window)
    assert window.document.state.settings == replace(before.settings, **plane.settings_at(cell))
    assert window.document.rows().sample.rmse(window.document.result.predictor) == plane.scores[cell].error
    assert tune.map.plane is plane and tune.map.plot.cell_at(*tune.map.plot.here) == cell
    press(window, "Ctrl+Z")
    assert window.document.state is before


def test_another_setting_maps_again_once_the_hand_rests(window, tune):
    plane, slider = tune.map.plane, control(window, "data.outlier_share").slider
    slide(slider, 0.45, 0.2, each=lambda: settle(window), release=False)
    assert tune.map.plane is plane
    QTest.mouseRelease(slider, LEFT)
    settle(window)
    assert tune.map.plane.grid("flagged").mean() < plane.grid("flagged").mean() - 0.1


def test_any_two_settings_can_be_mapped(window, tune):
    choose(tune.map.across, "H")
    assert tune.map.display() | {"measure": ""} == {"across": "min_support", "up": "noise", "measure": ""}
    choose(tune.map.up, "N′")
    settle(window)
    click(tune.map.plot, centre(tune.map.plane, (8, 6)))
    settle(window)
    settings = window.document.state.settings
    assert (settings.n_trials, settings.min_support) == (70, 0.21)  # a share, since the trials vary
    choose(tune.map.up, "s")
    choose(tune.map.across, "ε")
    assert "ε changes nothing" in tune.map.note.text()


def test_the_share_flagged_needs_no_new_fits(window, tune):
    plane = tune.map.plane
    choose(tune.map.measure, "share flagged")
    assert tune.map.plane is plane and not window.runner.busy
    assert tune.map.bar.colouring.text(0).endswith("%")
    assert colour_at(tune.map.plot, (0, 0)).sum() < colour_at(tune.map.plot, (0, 19)).sum() - 200


def test_a_file_is_mapped_by_held_out_error(window, tune):
    open_own_data(window)
    assert tune.map.measure.currentText() == "held-out error" and tune.map.measure.count() == 2
    assert np.isfinite(tune.map.plane.grid("held-out")).all()
    open_own_data(window, rows=9)
    assert tune.map.plane is None and "at least 12 rows" in tune.map.plot.marks[0].text
    choose(tune.map.measure, "share flagged")
    settle(window)
    assert tune.map.plane.done == tune.map.plane.total


def test_zooming_maps_the_view_and_a_double_click_returns(window, tune):
    usual, plot = tune.map.plane.across, tune.map.plot
    scroll(plot, 360, plot.here)
    wait_until(lambda: tune.map.plane.across != usual)
    settle(window)
    zoomed = tune.map.plane.across.values
    assert usual.values[0] < zoomed[0] < 0.12 < zoomed[-1] < usual.values[-1]
    drag(plot, plot.here, (plot.here[0] - 0.2, plot.here[1]))
    wait_until(lambda: tune.map.plane.across.values[0] > zoomed[0])
    QTest.mouseDClick(plot.viewport(), LEFT, pos=plot.viewport().rect().center())
    settle(window)
    assert tune.map.plane.across == usual


def test_escape_stops_the_map_and_a_link_starts_it_again(window):
    panel = window.findChild(TunePanel)
    press(window, "Ctrl+M")
    press(window, "Esc")
    settle(window)
    assert panel.map.plane.done < 400 and "Stopped" in panel.map.note.text()
    click(panel.map.resume)
    settle(window)
    assert panel.map.plane.done == 400 and not panel.map.resume.isVisible()


def test_the_panel_replaces_the_small_plots_only_where_it_must(window, tune):
    small = window.view.parts["plots"]
    assert not small.isVisible() and tune.verticalScrollBar().maximum() == 0 and window.width() == 1280
    window.resize(1920, 1080)
    wait_until(lambda: small.isVisible() and small.width() > 300)
    window.resize(1280, 720)
    wait_until(small.isHidden)
    press(window, "Ctrl+M")
    wait_until(lambda: small.isVisible() and small.width() > 300 and not tune.isVisible())
    enter(window, "subset_size", "9")
    assert tune.map.plane.done == 400 and not window.runner.busy


def test_closing_with_the_panel_open_leaves_the_next_window_its_usual_layout(make_window):
    first = make_window()
    usual = first.view.parts["plots"].width()
    press(first, "Ctrl+M")
    first.close()
    first.preferences.remove("geometry")  # the test's screen may be smaller than the window
    assert make_window().view.parts["plots"].width() == usual


def test_a_pin_keeps_its_curve_and_tells_what_differs(window, tune):
    document, plot, pinned = window.document, window.view.data_plot, window.document.result
    click(tune.pins.button)
    settle(window)
    enter(window, "noise", "1")
    pin_row = tune.pins.rows["A"]
    assert count_colour(plot, LOOKS["A"][0], near=(0, pinned.predictor.predict(np.zeros((1, 1)))[0])) > 5
    assert pin_row.differences.text() == "σ 0.12"
    assert f"{(~pinned.inlier_mask).sum()} flagged" in pin_row.figures.text()
    click(pin_row.verdicts)
    assert np.array_equal(
        document.selection, np.flatnonzero(pinned.inlier_mask != document.result.inlier_mask)
    )
    click(pin_row.back)
    settle(window)
    assert document.state.settings == pinned.settings and pin_row.verdicts.text() == "same verdicts"
    click(pin_row.remove)
    assert "pin A" not in legend(plot) and not pin_row.isVisible()


@pytest.mark.parametrize("stepped", [False, True])
def test_pins_make_way_for_the_trials(window, tune, stepped):
    view = window.view
    press(window, "Ctrl+P")
    view.shown["stepped"].setChecked(stepped)
    settle(window)
    assert "pin A" in legend(view.data_plot)
    view.timeline.first()
    settle(window)
    assert "pin A" not in legend(view.data_plot)


def test_pins_follow_rows_by_identity_and_go_with_their_data(window, tune):
    document = window.document
    for noise in (0.12, 0.12, 0.05, 0.3, 0.5):
        document.set(noise=noise)
        press(window, "Ctrl+P")  # before the fit has arrived
        settle(window)
    assert [pin.state.settings.noise for pin in tune.pins.pins.values()] == [0.12, 0.05, 0.3]
    document.edit(document.state.edits.erase(np.arange(100)))
    settle(window)
    flagged = set(document.rows().ids[~document.result.inlier_mask])
    expected = flagged ^ set(np.flatnonzero(tune.pins.pins["A"].flagged)) - set(range(100))
    assert set(tune.pins.rows["A"].otherwise) == expected
    document.mark_saved()
    click(tune.button)
    choose(window.view.data_panel.source, "Sine")
    settle(window)
    assert not tune.pins.pins and "pin A" not in legend(window.view.data_plot)


def test_twenty_seeds_show_the_spread_and_the_rows_that_waver(window, tune):
    document, plot = window.document, window.view.data_plot
    click(tune.seeds.button)
    settle(window)
    problem, settings = document.rows().problem, document.state.settings
    masks = np.array([fit(problem, replace(settings, random_state=seed)).inlier_mask for seed in range(20)])
    wavering = np.flatnonzero(masks.any(axis=0) != masks.all(axis=0))
    assert f"{len(wavering)} rows change verdict" == tune.seeds.verdicts.text()
    assert sum(mark.label == "other seeds" for mark in plot.marks) == 19
    assert (
        count_colour(plot, "series-6", near=(problem.inputs[wavering[0], 0], problem.target[wavering[0]]))
        > 10
    )
    assert len(tune.seeds.plot.marks) == 20 and "Over 20 seeds" in tune.seeds.summary.text()
    click(tune.seeds.verdicts)
    assert np.array_equal(document.selection, wavering)
    press(window, "Home")
    settle(window)
    assert not {"other seeds", "changes verdict"} & legend(plot)
    press(window, "End")
    settle(window)
    assert {"other seeds", "changes verdict"} <= legend(plot)
    enter(window, "noise", "0.2")
    assert tune.seeds.spread is None and not {"other seeds", "changes verdict"} & legend(plot)


def test_with_no_fit_each_tool_says_so(window):
    choose(window.view.data_panel.source, "Draw")
    settle(window)
    press(window, "Ctrl+R")
    press(window, "Ctrl+P")
    panel = window.findChild(TunePanel)
    assert "no fit" in panel.map.plot.marks[0].text and "no fit" in panel.seeds.summary.text()
    assert "no fit" in window.statusBar().currentMessage() and not panel.pins.pins
