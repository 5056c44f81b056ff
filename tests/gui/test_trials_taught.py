"""A trial by hand, a trial in three steps, the squares, and success against trials."""

import numpy as np
import pytest

from ransac_explorer.consensus.what_if import chosen_trial, waits_for_clean_subsets
from ransac_explorer.core.settings import PAPER_SETTINGS, Settings
from ransac_explorer.datasets import Recipe, SceneRecipe
from ransac_explorer.fit import fit
from ransac_explorer.gui.fit.success_picture import success_picture
from ransac_explorer.gui.lessons.lessons import Lessons
from ransac_explorer.gui.plots.marks import Text
from ransac_explorer.state.state import State
from tests.gui.driving import click, count_colour, settle
from tests.gui.teaching import click_row, mark, open_lesson, step

PAPER = {"refinement": "threshold", "n_trials": 12}


def headline(plot):
    return next(one.text for one in plot.marks if isinstance(one, Text))


@pytest.mark.parametrize(
    ("recipe", "settings"),
    [
        (Recipe(), PAPER_SETTINGS),
        (Recipe("line", n_inputs=3), Settings(model="linear", noise=0.1, **PAPER)),
        (SceneRecipe("ring"), Settings(shape="circle", noise=0.01, **PAPER)),
        (SceneRecipe("plane"), Settings(shape="plane", noise=0.01, **PAPER)),
    ],
)
def test_a_trial_on_the_rows_that_the_machine_drew_is_the_machines_trial(recipe, settings):
    votes = fit(recipe.sample().problem, settings).votes
    for trial in range(8):
        own = chosen_trial(votes, votes.subset(trial))
        assert np.mean(own.consensus(0) != votes.consensus(trial)) < 0.01
        assert own.model_supports[0] == own.consensus(0).sum()


def test_two_clicks_make_a_trial_whose_count_is_the_points_in_its_band(window):
    view, card = open_lesson(window, "two-points"), window.findChild(Lessons).card
    plot, result = view.data_plot, view.document.result
    click(card.onward)
    settle(window)
    assert headline(plot) == "Click 2 points" and mark(plot, "machine's best") is None
    click_row(plot, 3)
    assert headline(plot) == "Click 1 more point" and mark(plot, "your trial") is None
    click_row(plot, 11)
    points, (first, second) = result.problem.inputs, view.own_trial.picked
    across = (points[second] - points[first]) @ [[0, 1], [-1, 0]]
    inside = np.abs((points - points[first]) @ across) / np.hypot(*across) <= result.plan.threshold
    assert np.array_equal(mark(plot, "agrees").x, points[inside, 0]) and mark(plot, "band")
    assert headline(plot) == f"You: {inside.sum()}  ·  Machine: {result.votes.model_supports.max()}"
    assert card.question.verdict.text().startswith("Done")
    click_row(plot, 50)
    assert len(view.own_trial.picked) == 1 and not card.question.verdict.isVisible()
    click_row(plot, 50)
    assert headline(plot) == "Click 2 points"


def test_the_tool_works_outside_lessons_and_gives_way_to_the_timeline(window):
    view = window.view
    step(window, "6")
    for row in np.flatnonzero(view.document.result.inlier_mask)[::45][:7]:
        click_row(view.data_plot, row)
    assert view.own_support > 100 and view.timeline.caption.text().startswith("Your trial")
    step(window, "Home")
    assert view.own_support is None and mark(view.data_plot, "this trial")
    step(window, "End")
    view.document.edit(view.document.state.edits.erase(view.own_trial.picked[:1]))
    settle(window)
    assert headline(view.data_plot) == "Click 1 more point"
    step(window, "1")
    assert mark(view.data_plot, "outlier")


@pytest.mark.parametrize("picked", [[0, 1], [0, 1, 2]])
def test_points_that_fix_no_model_still_give_a_picture(window, picked):
    shape = "line" if len(picked) == 2 else "circle"
    state = State(SceneRecipe("ring", n_rows=30), Settings(shape=shape, noise=0.01, **PAPER))
    window.document.open(state)
    window.document.edit(state.edits.place([0, 1, 2], [[0.2, 0.2], [0.2, 0.2], [0.6, 0.6]]))
    window.view.set_display({"tool": "trial", "picked": picked})
    settle(window)
    assert headline(window.view.data_plot).startswith("You: ") and not window.banner.messages


def test_a_stepped_trial_gives_nothing_away_before_its_count(window):
    view = open_lesson(window, "one-trial")
    plot, supports, votes = view.data_plot, view.named_plots["model-supports"], view.document.result.votes
    for trial in range(2):
        for phase in range(3):
            shown = [mark(plot, label) is not None for label in ("drawn", "this trial", "band", "agrees")]
            assert shown == [True, phase > 0, phase > 1, phase > 1]
            assert np.array_equal(mark(plot, "drawn").x, plot.picture.rows.x[votes.subset(trial)])
            assert headline(plot) == ("Draw", "Fit", f"Count: {votes.model_supports[trial]}")[phase]
            counted = mark(supports, "a trial")
            assert (len(counted.x) if counted else 0) == trial + (phase == 2)
            step(window)
    view.shown["stepped"].setChecked(False)
    settle(window)
    assert view.timeline.place == ("Trials", 2) and mark(plot, "agrees")


def test_during_trials_every_row_can_be_seen_under_a_short_legend(window):
    view = window.view
    step(window, "Home")
    plot, votes = view.data_plot, view.document.result.votes
    assert len({one.label for one in plot.marks if one.label}) <= 5
    assert mark(plot, "buckets") is None
    view.shown["buckets"].setChecked(True)
    settle(window)
    assert [one.x for one in plot.marks if one.label == "buckets"] == votes.bucket_edges.tolist()
    lowest = np.where(votes.consensus(0), np.inf, np.abs(plot.picture.rows.y + 1.5)).argmin()
    assert (
        count_colour(plot, "unjudged", (plot.picture.rows.x[lowest], plot.picture.rows.y[lowest]), 3, 10) > 3
    )


def test_the_squares_stand_on_the_residuals_of_least_squares(window):
    squares = mark(open_lesson(window, "one-point").data_plot, "squares")
    line = np.polyval(np.polyfit(squares.x, squares.y, 1), squares.x)
    assert np.allclose(squares.fitted, line, atol=1e-3)
    assert float(squares.label.split()[-1]) == pytest.approx(np.sum((squares.y - line) ** 2), rel=0.01)
    assert count_colour(window.view.data_plot, "start", (1.0, -2.2), reach=4, tolerance=110) > 4


def test_success_is_observed_on_the_runs_own_draws():
    rows = State(Recipe(), PAPER_SETTINGS).rows()
    result, good = fit(rows.problem, PAPER_SETTINGS), ~rows.true_outliers
    clean = np.flatnonzero([good[result.votes.subset(trial)].all() for trial in range(160)])
    assert len(clean) > 1 and np.array_equal(
        waits_for_clean_subsets(result.votes, good, len(clean)).cumsum(), clean + 1
    )
    picture = success_picture(result, rows)
    predicted, observed = mark(picture, "predicted"), mark(picture, "observed")
    assert np.abs(np.interp(observed.x, predicted.x, predicted.y) - observed.y).max() < 0.1


def test_subsets_too_rare_to_observe_are_said_to_be():
    settings = Settings(model="linear", noise=0.1, subset_size=40, **PAPER)
    rows = State(Recipe("line"), settings).rows()
    picture = success_picture(fit(rows.problem, settings), rows)
    assert mark(picture, "observed") is None and "too rare" in headline(picture)
