"""The breakdown plot: whose each curve is, what is measured while the window is idle, and its calibration."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from ransac_explorer import theory
from ransac_explorer.core.settings import MODEL_WISE, POINT_WISE, Settings
from ransac_explorer.datasets import Recipe, SceneRecipe
from ransac_explorer.gui.fit.breakdown import Remark
from ransac_explorer.gui.plots.marks import Line
from ransac_explorer.gui.study import observed
from ransac_explorer.gui.study.pictures import Estimates
from ransac_explorer.gui.theme import PRESENTATION_SCALE, themes
from ransac_explorer.state.state import State
from tests.gui import calibration as c
from tests.gui.driving import click, count_colour, settle, slide, wait_until

LINE = Recipe("line", 80)


@pytest.fixture
def idle(window, monkeypatch):
    """Shows a state, and lets the window be idle until a few reruns are done. Gives the plot."""
    monkeypatch.setattr(observed, "RUNS_HERE", 10)
    monkeypatch.setattr(observed, "RUNS_A_SHARE", 2)
    watcher = window.view.findChild(observed.ObservedBreakdown)

    def measured():
        known = watcher.observation
        return known is not None and known.answer is window.document.answer and not known.due()

    def show(source, settings, both=False):
        monkeypatch.setattr(observed, "IDLE_MILLISECONDS", 1)
        window.document.open(State(source, settings, both=both))
        wait_until(lambda: window.document.is_settled and measured())
        monkeypatch.setattr(observed, "IDLE_MILLISECONDS", 10**8)
        return window.view.named_plots["breakdown"]

    return show


def remark(plot):
    return next((mark.label for mark in plot.marks if isinstance(mark, Remark)), "")


def measured_curves(plot):
    return [mark for mark in plot.marks if isinstance(mark, Estimates)]


def test_the_equations_are_the_papers_and_a_line_says_where_they_fail(window):
    plot, result = window.view.named_plots["breakdown"], window.document.result
    curves = {m.colour: m for m in plot.marks if isinstance(m, Line) and m.style == "dash" and len(m.x)}
    assert np.allclose(curves[MODEL_WISE].y, theory.model_wise_breakdown(curves[MODEL_WISE].x, 7, 169))
    fifth = theory.point_wise_breakdown(curves[POINT_WISE].x, result.plan.min_support, 169, 0.12, 1)
    assert np.allclose(curves[POINT_WISE].y, fifth)
    assert {"paper's eqs.", "poor start"} <= {mark.label for mark in plot.marks}
    assert remark(plot).endswith(
        f"β = 0.76; these trials give {result.votes.point_supports.mean() / 169:.2f}"
    )
    assert f"H = {result.plan.min_support}" in plot.about and "H follows the median" in plot.about

    window.document.set(min_support=160)
    settle(window)
    assert remark(plot) == "Eq. 5 ignores that no row reaches H"
    click(window.view.parts["observed"])
    labels = [mark.label for mark in plot.marks]
    assert plot.picture.y.kind == "log" and {"paper's eq. 4: 0.0082", "paper's eq. 5"} <= set(labels)

    window.document.open(State(replace(LINE, outlier_share=0.05), replace(c.LINE, outlier_fraction=0.2)))
    settle(window)
    assert remark(plot) == ""


def test_an_automatic_fit_that_fails_says_so_and_quotes_no_tiny_chance(idle):
    plot = idle(Recipe(n_rows=100, outlier_share=0.95), Settings())
    (curve,) = measured_curves(plot)
    assert plot.picture.note.startswith("failed, as do") and int(plot.picture.note.split()[3]) >= 8
    assert curve.y[0] == 0 and curve.y[-1] > 0 and "automatic" in remark(plot)
    assert not any("10⁻⁸" in mark.label for mark in plot.marks) and "A fit has failed if" in plot.about


def test_what_was_measured_goes_with_the_settings_and_the_curve_outlives_a_change_of_share(window, idle):
    plot = idle(LINE, replace(c.LINE, n_trials=200), both=True)
    assert plot.picture.note == "0 and 0 of 10 fail" and len(measured_curves(plot)) == 2
    assert count_colour(plot, MODEL_WISE, near=(0.2, 0), reach=5) > 10
    watcher, slider = (
        window.view.findChild(observed.ObservedBreakdown),
        window.view.parts["data.outlier_share"].slider,
    )
    slide(slider, 0.45, 0.6, release=False)
    settle(window)
    watcher.measure()
    assert not window.runner.busy and not measured_curves(plot) and not plot.picture.note
    window.document.end_gesture()
    watcher.measure()
    settle(window)
    assert len(measured_curves(plot)[0].x) == 10
    window.document.set(n_trials=2)
    settle(window)
    assert not measured_curves(plot)


@pytest.mark.parametrize(
    ("source", "settings", "note"),
    [
        (c.as_table(LINE), c.LINE, "0 of 10 seeds differ"),
        (SceneRecipe("ring", 100), replace(c.CIRCLE, n_trials=300), "0 of 10 reruns fail"),
        (SceneRecipe("star", 150, 3), Settings(shape="line", n_structures=3), "0 of 10 reruns fail"),
    ],
)
def test_own_data_shapes_and_several_structures_are_measured_too(idle, source, settings, note):
    plot = idle(source, settings)
    assert plot.picture.note == note and measured_curves(plot)[0].y[1] == 0 < measured_curves(plot)[0].y[-1]


@pytest.mark.parametrize("scale", [1.0, PRESENTATION_SCALE])
def test_it_is_readable_on_a_small_screen(window, idle, scale):
    plot = idle(Recipe(n_rows=150, outlier_share=0.9), c.NETWORK)
    watcher = window.view.findChild(observed.ObservedBreakdown)
    watcher.observation.outcomes[POINT_WISE, None] *= 20  # the longest note
    window.view.redraw()
    try:
        if scale > 1:
            window.view.show_only(["point-supports", "breakdown", "timeline"])
            themes.use(scale=scale)
        settle(window)
        assert plot.picture.note and remark(plot) and not plot._header.cut and plot.box.height() > 90 * scale
    finally:
        themes.use(scale=1.0)


def quick_grid():
    for share, method in product((0.3, 0.6, 0.8), (POINT_WISE, MODEL_WISE)):
        for count in (6, 30):
            yield replace(LINE, outlier_share=share), replace(c.LINE, n_trials=count, method=method)
        yield SceneRecipe("ring", 100, outlier_share=share), replace(c.CIRCLE, n_trials=30, method=method)
    for share, needed in product((0.4, 0.7), ("median", 60)):
        yield Recipe(n_rows=100, outlier_share=share), replace(c.NETWORK, n_trials=64, min_support=needed)


def test_the_chance_of_failure_lies_within_the_interval_of_the_observed_rate():
    """tests/benchmarks/calibration.py has the full grid."""
    own = [
        (c.as_table(replace(LINE, outlier_share=share)), replace(c.LINE, n_trials=4)) for share in (0.3, 0.6)
    ]
    automatic = [(Recipe("line", 40, outlier_share=0.8), Settings(model="linear"))]
    pairs = [
        (c.quoted_failure(*cell), c.observed_failure(*cell, c.RUNS))
        for cell in (*quick_grid(), *own, *automatic)
    ]
    assert sum(0.1 < rate < 0.9 for _, rate in pairs) >= 6, "the grid must not be all certainties"
    assert np.mean([c.is_within(*pair, c.RUNS) for pair in pairs]) >= 0.9


def test_the_own_trials_curve_follows_the_rate_of_poor_starts_at_another_share():
    gaps = []
    for share, method in product((0.3, 0.5, 0.7), (POINT_WISE, MODEL_WISE)):
        recipe, settings = Recipe(n_rows=200), replace(c.NETWORK, n_trials=100, method=method)
        rate = c.observed_poor_start(replace(recipe, outlier_share=share), settings, 30)
        gaps.append(c.drawn_poor_start(replace(recipe, outlier_share=0.5), settings, share) - rate)
    assert np.mean(np.abs(gaps)) < 0.15
    assert c.drawn_poor_start(Recipe(), replace(c.NETWORK, min_support=75), 0.4) > 0.9
