"""Stepping through a fit."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint

from ransac_explorer.gui.fit.replay import Replay
from tests.gui.driving import choose, click, count_colour, drag, pixels, press, settle, slide, wait_until


def marks(plot):
    return {mark.label: mark for mark in plot.picture.marks}


def pictures(window):
    settle(window)
    return [pixels(plot) for plot in window.view.plots().values()]


def test_the_keys_reach_the_timeline_even_from_a_slider(window):
    timeline, state = window.view.timeline, window.document.state
    window.view.method_panel.form["noise"].slider.setFocus()
    last = timeline.n_steps - 1
    assert last == 169 + len(window.document.result.rounds)
    for key, step in (
        ("Home", 0),
        ("PgDown", 1),
        ("PgDown", 2),
        ("PgUp", 1),
        ("End", last),
        ("PgDown", last),
    ):
        press(window, key)
        assert timeline.step == step
    assert window.document.state is state


def test_a_trial_shows_its_subset_model_and_consensus_and_every_plot_follows(window):
    view, result = window.view, window.document.result
    click(view.timeline.buttons["first"])
    for _ in range(11):
        click(view.timeline.buttons["on"])
    settle(window)
    votes, shown, x = result.votes, marks(view.data_plot), result.problem.inputs[:, 0]
    assert view.timeline.caption.text().startswith(
        f"Trial 12 of 169: 7 rows drawn, {votes.model_supports[11]} agree"
    )
    assert {"within t", "this trial"} <= set(shown)
    np.testing.assert_array_equal(shown["drawn"].x, x[votes.subset(11)])
    np.testing.assert_array_equal(shown["agrees"].x, x[votes.consensus(11)])
    assert np.corrcoef(shown["votes so far"].shade, votes.supports_after(12))[0, 1] == pytest.approx(1)
    row = votes.subset(11)[0]
    assert count_colour(view.data_plot, "ink", near=(x[row], result.problem.target[row])) > 20
    assert len(marks(view.named_plots["model-supports"])["a trial"].x) == 12
    np.testing.assert_array_equal(view.supports_plot.picture.rows.y, votes.supports_after(12))
    assert len(marks(view.named_plots["refinement"])["set size"].x) == 0
    assert "each of 12 subsets of 7 rows holds an outlier: 0.71" in view.named_plots["breakdown"].about


def test_the_start_and_each_round_show_their_own_rows(window):
    view, result = window.view, window.document.result
    view.timeline.go(168)
    for index, name in ((0, "starting set"), (1, "in the set")):
        press(window, "PgDown")
        settle(window)
        np.testing.assert_array_equal(
            marks(view.data_plot)[name].y, result.problem.target[result.members(index)]
        )
        assert len(marks(view.named_plots["refinement"])["set size"].x) == index + 1


@pytest.mark.parametrize("step", [0, 40, 168, 169, 171])
def test_stepping_on_and_back_restores_the_same_picture(window, step):
    window.view.timeline.go(step)
    before = pictures(window)
    press(window, "PgDown")
    assert not np.array_equal(pictures(window)[0], before[0])
    press(window, "PgUp")
    for picture, earlier in zip(pictures(window), before, strict=True):
        np.testing.assert_array_equal(picture, earlier)


@pytest.mark.parametrize("refinement", ["threshold", "mixture"])
def test_votes_are_exact_after_any_walk(window, refinement):
    window.document.set(refinement=refinement)
    settle(window)
    votes, replay = window.document.result.votes, Replay(window.document.result)
    for trial in np.cumsum(np.random.default_rng(0).integers(-7, 12, 60)).clip(0, votes.n_trials - 1):
        np.testing.assert_array_equal(replay.at(("Trials", trial)).supports, votes.supports_after(trial + 1))


def test_space_plays_and_pauses_and_playing_ends_on_the_result(window):
    timeline = window.view.timeline
    choose(timeline.speed, "300/s")
    window.setFocus()
    press(window, "Space")
    wait_until(lambda: timeline.step > 5)
    press(window, "Space")
    assert not timeline.playing
    timeline.go(timeline.n_steps - 2)
    click(timeline.buttons["play"])
    wait_until(lambda: not timeline.playing)
    assert timeline.place is None


def test_space_presses_a_button_only_for_someone_who_tabs(window):
    control = window.view.method_panel.form["noise"]
    control.auto.setFocus()
    press(window, "Space")
    assert window.view.timeline.playing and not control.auto.isChecked()
    window.view.method_panel.form["subset_size"].slider.setFocus()
    press(window, "Tab")
    press(window, "Space")
    assert window.document.state.settings.noise == "auto"


def test_scrubbing_and_a_refit_keep_the_place(window):
    view, track = window.view, window.view.timeline.track
    drag(track, QPoint(10, 9), QPoint(round(track.place_of(100)), 9))
    place = view.timeline.place
    assert place[0] == "Trials" and abs(place[1] - 100) <= 1
    slide(view.method_panel.form["noise"].slider, 0.5, 0.6)
    settle(window)
    assert view.scene.request.place == place


def test_clicking_a_model_support_shows_that_trial(window):
    votes = window.document.result.votes
    click(window.view.named_plots["model-supports"], (votes.best_trial + 1, votes.model_supports.max()))
    settle(window)
    assert window.view.timeline.step == votes.best_trial
    assert "the best so far" in window.view.timeline.caption.text()


def test_up_to_four_clicked_rows_are_followed(window):
    view, result = window.view, window.document.result
    rows = np.argsort(result.problem.target)[:50:10]
    for row in rows:
        click(view.data_plot, (result.problem.inputs[row, 0], result.problem.target[row]))
    settle(window)
    assert window.document.selection.tolist() == rows[1:].tolist()
    lines = marks(view.plots()["Rows followed"])
    for row in rows[1:]:
        assert lines[f"row {row + 1}"].y[-1] == result.votes.point_supports[row]
    press(window, "Esc")
    settle(window)
    assert "Breakdown probability" in view.plots()
