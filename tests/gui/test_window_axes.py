"""When a plot's frame moves, and when it holds still."""

from dataclasses import replace

import numpy as np
import pytest

from ransac_explorer.tables.memory import table_from
from tests.gui.driving import settle


def drag_through(window, **values):
    window.document.begin_gesture()
    window.document.set(**values)
    settle(window)
    window.document.end_gesture()
    settle(window)


@pytest.mark.parametrize("kind", ["curve", "predicted", "residuals"])
def test_letting_go_of_sigma_leaves_the_axes_where_they_are(window, kind):
    view = window.view
    view.set_kind(kind)
    settle(window)
    frames, limits = [plot.box.viewRange() for plot in view.plots().values()], view.data_plot.picture.y.limits
    drag_through(window, noise=0.065)
    assert view.data_plot.picture.y.limits != limits, "these inliers alone would be framed as before"
    assert [plot.box.viewRange() for plot in view.plots().values()] == frames
    assert view.far_rows.isVisible() == (kind == "residuals")


def test_a_tight_frame_stays_too_and_offers_the_rows_beyond_it(window):
    plot = window.view.data_plot
    drag_through(window, noise=0.065)
    plot.reframe(force=True)
    tight = plot.box.viewRange()
    drag_through(window, noise=0.12)
    assert plot.box.viewRange() == tight and tight[1][0] > -1 and window.view.far_rows.isVisible()
    window.view.far_rows.click()
    assert plot.box.viewRange()[1][0] < -2


def test_the_frame_follows_inliers_that_leave_it_or_are_squashed_in_it(window):
    x = np.arange(60.0)
    window.open_table(*table_from(x, np.where(x == 30, 3000, x + np.sin(x * x))))
    window.document.set(model="linear", refinement="threshold", noise=1.0)
    settle(window)
    for noise, is_framed in ((5000.0, True), (1.0, False)):
        drag_through(window, noise=noise)
        assert (window.view.data_plot.view.top > 3000) == is_framed


def test_the_frame_grows_for_new_outliers(window):
    document, plot = window.document, window.view.data_plot
    recipe = document.state.source
    document.open(replace(document.state, source=replace(recipe, outlier_share=0.0)))
    settle(window)
    assert plot.view.bottom > -1
    document.change(source=recipe)
    settle(window)
    assert plot.view.bottom < -2
