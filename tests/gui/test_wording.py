"""What the window and its report say of a run is true of that run."""

import numpy as np
import pandas as pd
import pytest

from ransac_explorer.consensus.plain import plain_fit, stiffness_guide
from ransac_explorer.core.parameters import in_form_words
from ransac_explorer.core.problem import Problem
from ransac_explorer.core.run import Run
from ransac_explorer.core.settings import Settings
from ransac_explorer.datasets import Recipe, SceneRecipe
from ransac_explorer.export.summary import methods_paragraph
from ransac_explorer.fit import fit
from ransac_explorer.gui.classify.scene import OFF_THE_CUT
from ransac_explorer.gui.fit.results_picture import OWN_LIMIT
from ransac_explorer.gui.plots.marks import Image, Rule
from ransac_explorer.gui.tuning.seeds import in_words
from ransac_explorer.state.state import State
from ransac_explorer.study.seeds import SeedSpread
from ransac_explorer.tables.reader import read_table
from ransac_explorer.tables.selection import choose
from tests.gui.driving import count_colour, settle, slide, type_into
from tests.gui.test_every_number import marks, numbers
from tests.outputs.examples import file_state, solve


def table_of(tmp_path, **columns):
    pd.DataFrame(columns).to_csv(tmp_path / "data.csv", index=False)
    return read_table(tmp_path / "data.csv")


def test_a_drag_is_compared_with_where_it_began_and_moves_no_plot(window):
    view, before = window.view, window.document.result
    sizes = set()

    def look():
        settle(window)
        sizes.add((view.data_plot.height(), view.changes.y()))

    look()
    assert view.changes.text() == ""
    slide(view.method_panel.form["min_support"].slider, 0.33, 0.42, each=look)
    look()
    after, lost = window.document.result, before.start & ~window.document.result.start
    back = (lost & after.inlier_mask).sum()
    assert view.changes.text().startswith(
        f"H median → {after.plan.min_support}: the start lost {lost.sum()} rows; "
        f"refinement won {'them' if back == lost.sum() else back} back; "
    )
    assert after.n_inliers in numbers(view.changes.text()) and len(sizes) == 1
    window.document.undo()
    look()
    assert f"the start gained {lost.sum()} rows" in view.changes.text()
    slide(view.parts["data.outlier_share"].slider, 0.45, 0.7)
    look()
    assert view.changes.text().startswith("ξ 40% → ")
    assert view.changes.text().endswith(f"{before.n_inliers} → {window.document.result.n_inliers} inliers.")
    view.open_example(Recipe("line"))
    settle(window)
    assert view.changes.text() == ""


def test_each_symbol_has_its_formula_with_the_present_numbers(window):
    panel = window.view.method_panel
    tips = {symbol: line.toolTip() for symbol, line in panel.derived.values.items()}
    assert "t = z × σ = 1.96 × 0.12 = 0.235" in tips["t"] and tips["t"] in panel.form["noise"].toolTip()
    assert "log(1 − 0.99) / log(1 − (1 − 0.4)^7) = 163" in tips["N"]
    assert "(1 − 0.4) × 0.95 + 0.4 × 2 × 0.235 / 1 = 0.76" in tips["β"]
    assert "Binomial(N′, 0.758) ≥ 0.56 × N′) ≥ 0.99" in tips["N′"] and "This run made 169" in tips["N′"]
    assert tips["N′"] in panel.form["n_trials"].toolTip() and panel.derived.values["N′"].text() == "N′ ≥ 30"
    window.document.set(method="model-wise", outlier_fraction=0.85)
    settle(window)
    assert panel.derived.values["N′"].text() == "" and not window.view.notice.isVisible()


def test_a_subset_too_small_keeps_the_picture_and_is_named_as_the_panel_names_it(window):
    view = window.view
    type_into(view.method_panel.form["subset_size"].field, "2")
    settle(window)
    assert view.notice.text.text().startswith("The subset size s = 2 is too small")
    assert "Raise it to 4" in view.notice.text.text() and count_colour(view.data_plot, "point-wise") > 0
    type_into(view.method_panel.form["min_support"].field, "2.5")
    assert view.method_panel.form["min_support"].message.text().startswith("The minimum support H must be")
    window.document.undo()
    settle(window)
    assert view.status.startswith(f"{window.document.result.n_inliers} inliers")


@pytest.mark.parametrize(
    ("message", "words"),
    [
        ("degree = 9 makes too many terms", "The degree = 9 makes too many terms"),
        ("Lower n_trials, or the noise.", "Lower the trials N′, or the noise."),
        ("It's n_buckets, in 'n_trials'.", "It's the buckets b, in 'n_trials'."),
    ],
)
def test_only_the_settings_names_are_reworded(message, words):
    assert in_form_words(message, Settings) == words


def test_the_handle_of_h_covers_no_row(window):
    plot = window.view.supports_plot
    (rule,) = (mark for mark in plot.marks if isinstance(mark, Rule) and mark.handle)
    free = plot.view.width - plot.view.x_pixels(plot.picture.rows.x).max()
    assert free > plot.fontMetrics().horizontalAdvance(f"↕ {rule.text}") + 8


def test_the_error_from_the_truth_is_never_called_rmse(window):
    window.view.shown["truth"].setChecked(True)
    settle(window)
    note, legend = window.view.data_plot.picture.note, marks(window.view.named_plots["refinement"])
    assert note.startswith("true error") and "RMSE" not in note and "residual RMSE" in legend


def test_epsilon_of_several_structures_is_the_share_on_none_of_them():
    sample = SceneRecipe("star", outlier_share=0.4).sample()
    for refinement, share in (("mixture", "auto"), ("threshold", 0.4)):
        settings = Settings(shape="line", n_structures=5, refinement=refinement, outlier_fraction=share)
        plan = fit(sample.problem, settings).plan
        assert plan.outlier_fraction == pytest.approx(0.4, abs=0.08)
        assert plan.trial_outlier_fraction == pytest.approx(0.88, abs=0.04)


def test_seeds_are_called_alike_only_if_their_farthest_departure_is_small():
    fitted = np.zeros((20, 300))
    fitted[3, :5] = 0.07
    spread = SeedSpread((None,) * 20, np.zeros(300, int), np.arange(300), fitted)
    assert spread.spread < 0.01 and "7% of the noise" in in_words(spread, 1.0)
    assert "to within 1%" in in_words(spread, 10.0)


@pytest.mark.parametrize("seed", range(3))
def test_the_plain_fit_is_no_wilder_than_the_robust_one(seed):
    random = np.random.default_rng(seed)
    x = np.sort(random.exponential(1, 300))
    y = 3 * np.sin(x) + random.normal(size=300) * (0.1 + 0.5 * x**2)
    result = fit(problem := Problem.from_arrays(x[:, None], y), Settings(model="spline"), Run())
    plain = plain_fit(problem, result.family, stiffness_guide(result.family, result.predictor.curve))
    grid = np.linspace(x[0], x[-1], 1000)[:, None]
    ours, theirs = (abs(np.diff(curve.predict(grid))).sum() for curve in (result.predictor, plain))
    assert theirs < 3 * ours


def test_a_slice_keeps_each_row_on_its_side_of_the_band(window, tmp_path):
    random = np.random.default_rng(0)
    x, kind = random.uniform(0, 1, 400), random.integers(3, size=400)
    y = (10 + 5 * x) * 3.0**kind * (1 + 0.03 * random.normal(size=400) + 0.3 * (random.random(400) < 0.05))
    table = table_of(tmp_path, x=x, kind=np.array(list("abc"))[kind], y=y)
    window.open_table(table, choose(table, "y"))
    window.document.set(noise_model="proportional")
    window.view.set_tab("Consensus")
    for name in ("slice-0", "slice-1", "predicted"):
        window.view.set_kind(name)
        settle(window)
        shown, rows = marks(window.view.data_plot), window.view.data_plot.picture.rows
        low, high = (
            np.interp(rows.x, shown["band"].x, edge) for edge in (shown["band"].low, shown["band"].high)
        )
        against = ((rows.y >= low) & (rows.y <= high)) != window.document.result.inlier_mask
        marked = len(shown[OWN_LIMIT].x) if OWN_LIMIT in shown else 0
        assert against.sum() <= marked + 2 and (marked <= 2 or name == "predicted")


def test_a_class_that_a_category_gives_away_is_drawn_on_its_own_side(window, tmp_path):
    random = np.random.default_rng(0)
    label = random.choice(3, 300, p=(0.5, 0.2, 0.3))
    sizes = {f"size{k}": random.normal(size=300) + 4 * (label == k) * (k > 0) for k in range(3)}
    island = np.where(label == 1, "north", "south")
    table = table_of(tmp_path, **sizes, island=island, kind=np.array(list("abc"))[label])
    window.open_table(table, choose(table, "kind", classify=True))
    settle(window)
    result, picture = window.document.result, window.view.data_plot.picture
    (regions,) = (mark for mark in picture.marks if isinstance(mark, Image))
    (left, right, bottom, top), (n_up, n_across) = regions.extent, regions.values.shape
    across, up = (picture.rows.x - left) / (right - left), (picture.rows.y - bottom) / (top - bottom)
    drawn = regions.values[(up * n_up).astype(int), (across * n_across).astype(int)]
    against, marked = (
        np.sum(drawn != result.predictor.predict(result.problem.inputs)),
        marks(window.view.data_plot),
    )
    assert against <= len(marked[OFF_THE_CUT].x) + 3 and len(marked[OFF_THE_CUT].x) < 15


def test_the_methods_paragraph_credits_the_start_that_won():
    credited = set()
    for recipe, settings in (
        (Recipe(outlier_share=0.6), Settings(min_support=5)),
        (Recipe(outlier_share=0.6), Settings("model-wise", refinement="threshold")),
        (SceneRecipe("star"), Settings(shape="line", n_structures="auto")),
        *((Recipe("sensor", outlier_share=0.1, seed=seed), Settings()) for seed in range(2)),
    ):
        rows = State(recipe, settings).rows()
        result = fit(rows.problem, settings)
        text = methods_paragraph(rows, result)
        winner = (
            "Point-wise"
            if "point-wise" in result.start_name
            else "Model-wise" * ("consensus" in result.start_name)
        )
        assert [name for name in ("Point-wise", "Model-wise") if f"{name} RANSAC" in text] == [winner] * bool(
            winner
        )
        assert ("needs no trials" in text) == (not winner) and f"for {len(result.rounds) - 1} round" in text
        credited.add(winner)
    assert len(credited) == 3


def test_a_zero_on_a_log_scale_is_not_called_missing(tmp_path):
    dose = np.r_[0, 0, np.nan, np.geomspace(1, 100, 20)]
    table_of(tmp_path, dose=dose, y=np.arange(23) + np.random.default_rng(0).normal(size=23))
    text = methods_paragraph(*solve(file_state(tmp_path / "data.csv", log=["dose"])))
    assert (
        "1 row with “dose” missing or unreadable; 2 rows with “dose” 0 or less, which has no logarithm"
        in text
    )


def test_dry_hours_are_not_called_hidden_outliers(window, tmp_path):
    random = np.random.default_rng(0)
    rain = np.where(random.random(800) < 0.8, 0, random.exponential(2, 800).round(2))
    table = table_of(tmp_path, hour=np.arange(800), rain=rain)
    window.open_table(table, choose(table, "rain"))
    settle(window)
    assert window.view.method_panel.derived.remarks[0].text().endswith("repeated values")


def test_an_angle_across_north_is_in_the_band(window, tmp_path):
    random, hour = np.random.default_rng(0), np.arange(300)
    table = table_of(tmp_path, hour=hour, wind=(20 * np.sin(hour / 40) + random.normal(0, 5, 300)) % 360)
    window.open_table(table, choose(table, "wind"))
    window.document.set(wrap=360.0)
    settle(window)
    shown = marks(window.view.data_plot)
    assert window.document.result.n_inliers > 295 and (OWN_LIMIT not in shown or len(shown[OWN_LIMIT].x) < 6)
