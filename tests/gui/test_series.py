"""The Series panel, by way of its lesson, and the series' settings in the window."""

from ransac_explorer.core.problem import FORCED_OUT
from ransac_explorer.gui.exporting.exports import Exports
from tests.gui.answering import answering
from tests.gui.driving import press, settle, type_into, wait_until
from tests.gui.teaching import open_lesson
from tests.outputs.examples import read_rows


def opened(window):
    view = open_lesson(window, "sensor")
    wait_until(lambda: view.series.scene is not None)
    return view, view.series


def test_a_stretch_is_zoomed_to_and_accepted_whole(window):
    view, panel = opened(window)
    assert not view.data_plot.isVisible() and all(plot.isVisible() for plot in panel.stack)
    assert [item.reason for item in panel.scene.faults] == ["stuck", "shifted"]
    stretch = panel.scene.faults[1]
    panel.faults.setCurrentRow(1)
    for plot in panel.stack:
        left, right = plot.box.viewRange()[0]
        assert left < stretch.first < stretch.last < right < left + 15
    press(window, "A")
    settle(window)
    assert view.document.result.inlier_mask[stretch.rows].all()
    wait_until(lambda: panel.faults.count() == 1)


def test_a_rejected_stretch_is_forced_out_and_replaced_in_the_cleaned_series(window, tmp_path):
    view, panel = opened(window)
    stretch = panel.scene.faults[0]
    panel.faults.setCurrentRow(0)
    press(window, "X")
    settle(window)
    result = view.document.result
    assert (result.problem.forced[stretch.rows] == FORCED_OUT).all()
    with answering(window, tmp_path / "cleaned.csv"):
        window.findChild(Exports).actions["cleaned"].trigger()
    replaced = [row["replaced"] == "yes" for row in read_rows(tmp_path / "cleaned.csv")]
    assert replaced == (~result.inlier_mask).tolist()


def test_folding_lays_every_row_within_one_period(window):
    _, panel = opened(window)
    (name,) = panel.scene.folds
    panel.fold.chosen.emit(name)
    x = panel.folded.picture.rows.x
    assert panel.folded.isVisible() and len(x) == 1009 and 0 <= x.min() < x.max() <= 1.001


def test_periods_can_be_typed(window):
    view, _ = opened(window)
    view.show_only(None)
    for text, periods in (("1, 7", (1, 7)), ("none", ())):
        field = view.parts["period"].field
        type_into(field, text)
        settle(window)
        assert view.document.result.predictor.curve.periods == periods
        assert field.text().lower() == text
