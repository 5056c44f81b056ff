"""The settings panel and the plots that answer it."""

from dataclasses import replace

import numpy as np
import pytest

from ransac_explorer import PointWiseRANSAC
from ransac_explorer.core.settings import PAPER_SETTINGS, Settings
from ransac_explorer.datasets import Recipe
from ransac_explorer.fit import fit
from ransac_explorer.gui.panels.controls import Span
from ransac_explorer.tables.memory import table_from
from tests.gui.driving import choose, click, count_colour, drag, press, settle, slide, type_into


def assert_is_the_fresh_fit(view):
    state, shown = view.document.state, view.scene.answer
    fresh = fit(state.rows().problem, state.settings)
    assert shown.state is state
    np.testing.assert_array_equal(shown.result.fitted, fresh.fitted)
    np.testing.assert_array_equal(shown.result.inlier_mask, fresh.inlier_mask)


def test_the_window_opens_on_a_fitted_example_with_five_drawn_plots(window):
    view, result = window.view, window.document.result
    assert "RANSAC Explorer" in window.windowTitle()
    assert result.settings.paper_mode and result.settings.noise == 0.12
    assert window.document.rows().sample.rmse(result.predictor) < 0.06
    assert f"{result.inlier_mask.sum()} inliers" in window.status.summary.text()
    colours = {
        "Data and fit": ("inlier", "outlier", "point-wise"),
        "Model supports": ("trial", "model-wise"),
        "Point supports": ("inlier", "outlier", "point-wise"),
        "Breakdown probability": ("point-wise", "model-wise"),
        "Refinement": ("point-wise", "start"),
    }
    assert list(view.plots()) == list(colours)
    for title, plot in view.plots().items():
        assert plot.picture.x.label and plot.picture.y.label
        assert all(count_colour(plot, colour) > 15 for colour in colours[title]), title
    x = np.array([[1.0]])
    assert count_colour(view.data_plot, "point-wise", near=(1, result.predictor.predict(x)[0])) > 15
    assert count_colour(view.data_plot, "point-wise", near=(1, -1)) == 0


def test_the_window_and_the_estimator_agree_exactly(window):
    click(window.view.method_panel.mode.buttons["automatic"])
    settle(window)
    problem, result = window.document.rows().problem, window.document.result
    estimator = PointWiseRANSAC(n_jobs=1).fit(problem.inputs, problem.target)
    np.testing.assert_array_equal(estimator.inlier_mask_, result.inlier_mask)
    np.testing.assert_array_equal(estimator.predict(problem.inputs), result.predictor.predict(problem.inputs))


@pytest.mark.parametrize("name", ["outlier_fraction", "subset_size", "noise", "min_support", "n_trials"])
def test_a_slider_refits_and_its_whole_drag_is_one_undo(window, name):
    view, document = window.view, window.document
    before = document.state
    slide(view.method_panel.form[name].slider, 0.35, 0.45, 0.3)
    settle(window)
    assert getattr(document.state.settings, name) != getattr(before.settings, name)
    assert_is_the_fresh_fit(view)
    after = document.state
    press(window, "Ctrl+Z")
    assert document.state is before
    press(window, "Ctrl+Shift+Z")
    assert document.state is after


def test_moving_sigma_or_h_retrains_no_trial_and_holds_the_axes(window):
    view, trained, ranges = window.view, window.document.cache.trained, []

    def look():
        settle(window)
        ranges.append([plot.box.viewRange() for plot in view.plots().values()][:4])

    look()
    for name in ("noise", "min_support"):
        slide(view.method_panel.form[name].slider, 0.5, 0.2, each=look)
    assert window.document.cache.trained == trained >= 169
    assert all(seen == ranges[0] for seen in ranges[:5])


def test_dragging_the_h_line_sets_the_minimum_support(window):
    view, before = window.view, window.document.result
    drag(view.supports_plot, (0, before.plan.min_support), (0, 70))
    settle(window)
    result = window.document.result
    assert abs(result.settings.min_support - 70) <= 2
    assert result.start.sum() < before.start.sum()
    assert view.method_panel.form["min_support"].field.text() == str(result.settings.min_support)


def test_auto_shows_the_value_chosen_and_unticking_keeps_it(window):
    control = window.view.method_panel.form["noise"]
    click(control.auto)
    settle(window)
    chosen = window.document.result.plan.noise
    assert window.document.state.settings.noise == "auto"
    assert float(control.field.placeholderText()) == pytest.approx(chosen, rel=1e-3)
    click(control.auto)
    assert window.document.state.settings.noise == pytest.approx(chosen, rel=1e-3)


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("noise", "0.07", 0.07),
        ("noise", "", "auto"),
        ("outlier_fraction", "25%", 0.25),
        ("outlier_fraction", "25", 0.25),
        ("outlier_fraction", "0.25", 0.25),
        ("min_support", "30%", 0.3),
        ("min_support", "30", 30),
    ],
)
def test_typed_values(window, name, text, value):
    type_into(window.view.method_panel.form[name].field, text)
    assert repr(getattr(window.document.state.settings, name)) == repr(value)


@pytest.mark.parametrize("text", ["-1", "nan", "much", "<b>", "0,1"])
def test_a_bad_typed_value_is_explained_in_place_and_changes_nothing(window, text):
    control, before = window.view.method_panel.form["noise"], window.document.state
    type_into(control.field, text)
    assert window.document.state is before
    assert control.message.isVisible() and "noise must be" in control.message.text()
    assert control.field.text() == "0.12"


def test_settings_that_cannot_be_fitted_are_explained_inline_and_undone(window):
    view = window.view
    type_into(view.method_panel.form["subset_size"].field, "900")
    settle(window)
    assert view.notice.isVisible() and "larger than the data" in view.notice.text.text()
    assert "last fit that worked" in view.notice.text.text() and view.status.startswith("The last fit")
    assert count_colour(view.data_plot, "point-wise") > 0 and view.supports_plot.picture.marks
    click(view.notice.action)
    settle(window)
    assert not view.notice.isVisible() and window.document.result is not None


def test_an_h_that_no_row_reaches_is_a_result_with_a_note(window):
    type_into(window.view.method_panel.form["min_support"].field, "169")
    settle(window)
    assert np.isfinite(window.document.result.fitted).all()
    assert window.view.notice.isVisible() and "H" in window.view.notice.text.text()


def test_a_setting_without_effect_is_disabled_and_says_why(window):
    panel = window.view.method_panel
    click(panel.method.buttons["model-wise"])
    control = panel.form["min_support"]
    assert not control.field.isEnabled() and "point-wise" in control.message.text()
    click(panel.method.buttons["both"])
    assert control.field.isEnabled() and not control.message.isVisible()


def test_each_mode_resumes_where_it_was_left_and_the_preset_is_the_papers(window):
    panel, opening = window.view.method_panel, window.document.state.settings
    click(panel.mode.buttons["automatic"])
    settle(window)
    assert window.document.state.settings == Settings()
    result = window.document.result
    assert f"best {result.votes.voters.sum()} of" in window.view.named_plots["model-supports"].picture.note
    assert window.view.supports_plot.picture.note in (
        f"start: {result.start_name}",
        f"{result.start.sum()} rows reach H = {result.plan.min_support}",
    )
    click(panel.mode.buttons["paper"])
    assert window.document.state.settings == opening
    click(panel.preset)
    assert window.document.state.settings == PAPER_SETTINGS


def test_both_methods_stand_side_by_side_on_the_same_trials(window):
    view = window.view
    click(view.method_panel.method.buttons["both"])
    settle(window)
    first, second = view.scene.answer.result, view.scene.answer.details.other
    np.testing.assert_array_equal(first.votes.model_supports, second.votes.model_supports)
    np.testing.assert_array_equal(second.start, first.votes.consensus(first.votes.best_trial))
    assert view.data_plot.geometry().right() < view.other_plot.geometry().left()
    assert count_colour(view.other_plot, "model-wise") > 200
    view.timeline.go(20)
    settle(window)
    assert count_colour(view.data_plot, "model-wise") == 0
    votes_shown = [
        any(getattr(mark, "shade", None) is not None for mark in plot.marks)
        for plot in (view.data_plot, view.other_plot)
    ]
    assert votes_shown == [True, False]
    drag(view.data_plot, (0, -1), (1, -1))
    assert view.other_plot.box.viewRange() == view.data_plot.box.viewRange()


@pytest.mark.parametrize("model", ["linear", "polynomial", "spline", "tree", "SVM"])
def test_every_model_family_is_offered(window, model):
    panel = window.view.method_panel
    window.document.set(n_trials=20)
    click(panel.more.button)
    choose(panel.form["model"].choice, model)
    settle(window)
    assert window.document.result.plan.model == model.lower()
    assert window.view.coefficients.isVisible() == (model in ("linear", "polynomial"))
    assert count_colour(window.view.data_plot, "point-wise") > 200


def test_opening_a_table_makes_every_setting_automatic_and_shows_coefficients(window):
    x = np.arange(40.0)
    window.open_table(*table_from({"<b>dose": x, "effect": 3 * x + 2 + 0.01 * np.sin(x * x)}, "effect"))
    settle(window)
    assert window.document.state.settings == Settings()
    terms = window.view.results.terms.text()
    assert window.view.results.isVisible() and "&lt;b&gt;dose" in terms
    assert window.view.data_plot.axes["bottom"].label.toPlainText().strip() == "<b>dose"


def test_the_data_sliders_move_the_same_points(window):
    before = window.document.rows()
    slide(window.view.data_panel.form["outlier_share"].slider, 0.5, 0.6)
    settle(window)
    after = window.document.rows()
    assert after.true_outliers.sum() > before.true_outliers.sum()
    kept = after.true_outliers == before.true_outliers
    np.testing.assert_array_equal(after.problem.target[kept], before.problem.target[kept])
    assert window.document.state.settings.outlier_fraction == 0.4
    assert_is_the_fresh_fit(window.view)


def test_an_example_keeps_the_settings_only_if_they_suit_it(window):
    settings = window.document.state.settings
    choose(window.view.data_panel.source, "Sine")
    assert window.document.state.source == replace(Recipe(), shape="sine")
    assert window.document.state.settings == settings
    choose(window.view.data_panel.source, "Friedman")
    settle(window)
    assert window.document.result.problem.n_inputs == 5


@pytest.mark.parametrize(
    "span", [Span(0, 0.9), Span(1, 30, 1), Span(0.005, 2, log=True), Span(1, 3e4, 1, log=True)]
)
def test_a_span_covers_its_range_in_order_and_finds_its_own_values(span):
    values = [span.value(position) for position in range(span.steps + 1)]
    assert values == sorted(values) and (values[0], values[-1]) == (span.low, span.high)
    assert all(
        span.value(span.position(value)) == pytest.approx(value, rel=0.1 * span.log) for value in values
    )
