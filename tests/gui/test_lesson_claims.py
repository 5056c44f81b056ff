"""What each lesson says is what the window shows when a student does as it asks."""

import numpy as np
import pytest

from ransac_explorer import theory
from ransac_explorer.gui.plots.marks import Line
from ransac_explorer.gui.tuning.panel import TunePanel
from tests.gui.driving import click, drag, press, settle, type_into, wait_until
from tests.gui.teaching import open_lesson

NEAR, LOST = 0.07, 0.2  # RMSE of a curve that looks right, and of one that plainly is not


def enter(view, name, text):
    type_into(view.parts[name].field, text)
    settle(view.main_window)
    return view.document.result


def step(view, key="PgDown"):
    press(view.main_window, key)
    settle(view.main_window)


def mark(plot, label):
    return next(mark for mark in plot.marks if mark.label == label)


def miss(view, label="", plot=None):
    """How far a drawn curve is from the truth; with no label, the boldest of `plot`."""
    lines = [line for line in (plot or view.data_plot).marks if isinstance(line, Line)]
    line = mark(view.data_plot, label) if label else max(lines, key=lambda line: line.width)
    return np.sqrt(np.mean((line.y - view.document.rows().truth(line.x[:, None])) ** 2))


def spoiled_subsets(view):
    votes, outliers = view.document.result.votes, view.document.rows().true_outliers
    return np.array([outliers[votes.subset(trial)].any() for trial in range(votes.n_trials)])


def test_one_point(window):
    view = open_lesson(window, "one-point")
    plot = view.data_plot
    assert (len(mark(plot, "inlier").x), len(mark(plot, "outlier").x)) == (11, 1)
    assert mark(plot, "plain fit").style == "dash" and miss(view, "plain fit") > 0.4
    robust, plain = mark(plot, "model-wise fit").y, mark(plot, "plain fit").y
    assert miss(view, "model-wise fit") < NEAR
    drag(plot, (1.64, -2.2), (1.64, -0.5))
    settle(window)
    assert np.allclose(mark(plot, "model-wise fit").y, robust, atol=1e-3)
    assert mark(plot, "plain fit").y[-1] > plain[-1] + 0.3
    drag(plot, (1.64, -0.5), (1.64, 1.18))
    settle(window)
    assert view.document.result.inlier_mask.all() and miss(view, "plain fit") < NEAR


def test_one_trial(window):
    view = open_lesson(window, "one-trial")
    good, agreeing = np.count_nonzero(~view.document.rows().true_outliers), []
    for _ in range(3):
        assert len(mark(view.data_plot, "drawn").x) == 2
        agreeing.append(len(mark(view.data_plot, "agrees").x))
        step(view)
    assert max(agreeing[:2]) < good / 3 and agreeing[2] > 0.9 * good
    assert spoiled_subsets(view)[:3].tolist() == [True, True, False]
    step(view, "End")
    votes = view.document.result.votes
    click(view.named_plots["model-supports"], (votes.best_trial + 1, votes.model_supports.max()))
    assert view.timeline.step == votes.best_trial


def test_votes(window):
    view = open_lesson(window, "votes")
    rows, result = view.document.rows(), view.document.result
    good, bad = view.document.selection
    assert rows.true_outliers[[good, bad]].tolist() == [False, True]
    assert view.named_plots["followed"].isVisible() and view.timeline.step == 0
    supports = result.votes.point_supports
    assert supports[good] >= result.plan.min_support > 2 * supports[bad]
    assert spoiled_subsets(view).mean() > 0.9
    off = np.abs(rows.problem.target - rows.truth(rows.problem.inputs))
    assert off[result.start].max() < 0.5 and np.array_equal(result.start, supports >= result.plan.min_support)
    press(window, "Space")
    wait_until(lambda: view.timeline.step >= 2)


def test_two_algorithms(window):
    view = open_lesson(window, "two-algorithms")
    point_wise, model_wise = view.document.result, view.document.answer.details.other
    assert np.array_equal(point_wise.votes.model_supports, model_wise.votes.model_supports)
    assert np.count_nonzero(point_wise.start != model_wise.start) > 30
    for _ in range(view.timeline.n_steps - view.timeline.step - 1):
        step(view)
    assert all(miss(view, plot=plot) < NEAR for plot in view.large)
    enter(view, "n_trials", "4")
    assert spoiled_subsets(view).all()
    assert miss(view, plot=view.data_plot) < NEAR < LOST < miss(view, plot=view.other_plot)


def test_choosing_sigma(window):
    view = open_lesson(window, "choosing-sigma")
    result, outliers = view.document.result, view.document.rows().true_outliers
    assert result.plan.threshold == pytest.approx(1.96 * result.plan.noise, rel=1e-3)
    assert miss(view, "point-wise fit") < NEAR and result.inlier_mask[~outliers].mean() < 0.5
    kept = enter(view, "noise", "0.12").inlier_mask
    assert 0.9 < kept[~outliers].mean() < 0.99 and kept[outliers].mean() < 0.15
    assert view.parts["noise"].span.high >= 1
    assert enter(view, "noise", "1").inlier_mask[outliers].mean() > 0.7
    assert miss(view, "point-wise fit") > LOST and mark(view.data_plot, "truth").style == "dot"


def test_subset_size(window):
    view = open_lesson(window, "subset-size")
    rows, plot = view.document.rows(), view.data_plot
    assert np.mean((rows.problem.target > plot.view.top) | (rows.problem.target < plot.view.bottom)) == 0.5
    high, needed = [], {}
    for size in (2, 3, 4, 5, 7):
        result = enter(view, "subset_size", str(size))
        marks = result.votes.model_supports > 40
        assert not marks[spoiled_subsets(view)].any() or size > 2
        high.append(marks.sum())
        needed[size] = result.plan.model_wise_trials
    assert 18 <= high[0] <= 32 and high == sorted(high, reverse=True)
    assert (needed[2], needed[7]) == (17, 588) and needed[5] / needed[4] == pytest.approx(2, abs=0.1)
    assert spoiled_subsets(view).all()
    assert miss(view, "model-wise fit") < NEAR < LOST < miss(view, "starting curve")


def test_choosing_h(window):
    view = open_lesson(window, "choosing-h")
    assert view.document.result.start.mean() > 0.98
    assert miss(view, "its curve") > 0.9 * miss(view, "plain fit") > LOST
    supports = view.named_plots["point-supports"]
    drag(supports, (0, 1), (0, 30))
    settle(window)
    assert abs(view.document.result.plan.min_support - 30) <= 1 and miss(view, "its curve") < NEAR
    enter(view, "min_support", "median")
    assert miss(view, "its curve") < NEAR
    enter(view, "min_support", "75")
    assert (
        miss(view, "its curve") > LOST and np.diff(np.sort(mark(view.data_plot, "starting set").x)).max() > 1
    )


def test_refinement(window):
    view = open_lesson(window, "refinement")
    start = view.document.result.start
    assert start.sum() < 50 and view.document.rows().true_outliers[start].mean() < 0.05
    assert miss(view, "its curve") > LOST
    sizes = []
    for _ in range(view.timeline.n_steps - view.timeline.step - 2):
        step(view)
        sizes.append(len(mark(view.data_plot, "in the set").x))
    assert len(sizes) >= 6 and sizes == sorted(sizes) and abs(sizes[-1] - 300) < 15
    assert miss(view, "this round") < NEAR
    result = enter(view, "min_support", "30")
    assert len(result.rounds) - 1 <= 2 and abs(result.inlier_mask.sum() - 300) < 15


def test_breakdown(window):
    view = open_lesson(window, "breakdown")
    enter(view, "data.outlier_share", "60")
    plan = enter(view, "outlier_fraction", "60").plan
    assert miss(view, "point-wise fit") < 0.1
    assert theory.model_wise_breakdown(0.6, plan.subset_size, plan.n_trials) > 0.5
    enter(view, "data.outlier_share", "85")
    assert miss(view, "point-wise fit") > LOST


def test_many_inputs(window):
    view = open_lesson(window, "many-inputs")
    result, good = view.document.result, ~view.document.rows().true_outliers

    def off_the_diagonal():
        placed = view.data_plot.picture.rows
        return np.std((placed.y - placed.x)[good])

    assert result.problem.n_inputs == 5 and off_the_diagonal() < 0.12
    step(view, "Home")
    assert off_the_diagonal() > 0.5
    for _ in range(result.votes.best_trial):
        step(view)
    assert off_the_diagonal() < 0.3
    plan = enter(view, "data.n_inputs", "15").plan
    assert plan.subset_size == 16 and plan.model_wise_trials > 15 * result.plan.model_wise_trials


def test_map(window):
    view, tune = open_lesson(window, "map"), window.findChild(TunePanel)
    plane = tune.map.plane
    working = [
        [cell[0] for cell, s in plane.scores.items() if cell[1] == k and not s.starved] for k in range(20)
    ]
    highest = [max(cells) for cells in working]
    assert highest == sorted(highest) and highest[-1] > 3 * highest[0]
    click(tune.pins.button)
    settle(window)
    worst = max(plane.scores, key=lambda cell: plane.scores[cell].error)
    click(tune.map.plot, (plane.across.places[worst[1]], plane.up.places[worst[0]]))
    settle(window)
    assert miss(view, "point-wise fit") > LOST > NEAR > miss(view, "pin A")
    click(tune.pins.rows["A"].back)
    click(tune.seeds.button)
    settle(window)
    assert tune.seeds.spread.spread < 0.2 * view.document.result.plan.noise
