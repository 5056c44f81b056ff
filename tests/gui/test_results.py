"""The Results layout: equations, sliders, reading off, errors and the figure."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QTimer
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication

from ransac_explorer import Equation
from ransac_explorer.core.run import Run
from ransac_explorer.formats.project import Project, load_project, save_project
from ransac_explorer.gui.exporting import exports
from ransac_explorer.gui.exporting.figure_style import FigureStyle
from ransac_explorer.gui.fit.results_picture import ErrorBars
from ransac_explorer.gui.importing.columns import ColumnPanel
from ransac_explorer.tables.memory import table_of
from ransac_explorer.tables.selection import Selection
from tests.equations import assays
from tests.gui.driving import choose, click, settle, slide, type_into, wait_until


@pytest.fixture
def view(window):
    dose, response = assays.plate(0)
    dose[:3], response[13] = 0, 120
    frame = pd.DataFrame({"dose": dose[:, 0], "response": response, "sd": 3 + np.arange(30) % 3})
    window.open_table(table_of(frame), Selection("response", ("dose",)))
    settle(window)
    choose(window.view.model_panel.choice, "Dose response, 4 parameters")
    settle(window)
    return window.view


def write(window, text):
    panel = window.view.model_panel
    type_into(panel.box, text)
    wait_until(lambda: not panel.findChild(QTimer).isActive())
    settle(window)


def test_a_table_opens_on_results_with_zero_doses_at_the_edge(window, view):
    assert view.results.isVisible() and not view.supports_plot.isVisible()
    assert view.results.counts.text().startswith("1 of 30 rows flagged: 1 off the curve  ·  constant noise")
    assert "no row removed" in view.results.terms.text()
    picture, axis = view.data_plot.picture, view.data_plot.axes["bottom"]
    assert picture.rows.x[:3].tolist() == [picture.x.zero] * 3 and picture.x.zero < picture.rows.x[3:].min()
    spacing, ticks = axis.tickValues(*axis.range, 500)[0]
    assert axis.tickStrings(ticks, 1, spacing) == ["0", "0.1", "1", "10", "100"]
    assert len(view.plots()) == 5
    click(view.tabs.buttons["Consensus"])
    settle(window)
    assert view.supports_plot.isVisible() and not view.residuals_plot.isVisible()


def test_a_mistake_is_marked_and_the_last_good_fit_stays(window, view):
    write(window, "y = c + a * dose / (k + dose)")
    good = view.scene.answer
    assert list(view.results.sliders.rows) == ["c", "a", "k"]
    write(window, "y = a * expo(dose)")
    assert view.model_panel.box.mistake == 8 and view.scene.answer is good
    write(window, "y = a * log(dose)")
    assert "no finite value" in window.document.answer.error and view.notice.isVisible()
    assert view.scene.answer is good and view.model_panel.box.mistake is None


def test_a_kept_equation_is_offered_in_the_next_window(window, view, make_window):
    write(window, "y = a * sqrt(x)")
    click(view.model_panel.keep)
    assert make_window().view.model_panel.choice.findText("y = a * sqrt(x)") > 0


def test_a_slider_locks_its_parameter_and_a_project_keeps_that(window, view, tmp_path):
    row = view.results.sliders.rows["ec50"]
    slide(row.slider, 0.5, 0.7)
    settle(window)
    model = window.document.state.settings.model
    assert row.lock.isChecked() and 2 < model.fixed["ec50"] == view.results.sheet.fit.coefficients[2].value
    save_project(tmp_path / "plate.ransac", Project(window.document.state))
    assert load_project(tmp_path / "plate.ransac").state.settings.model == Equation(
        model.text, fixed=model.fixed
    )
    click(row.lock)
    settle(window)
    assert window.document.state.settings.model == "dose-response"


def test_values_are_read_off_as_typed_or_from_a_file(window, view, tmp_path):
    reader = view.results.read_off
    type_into(reader.field, "52, 400")
    settle(window)
    assert float(reader.readings[0][1]) == pytest.approx(1, 0.2) and reader.readings[1][1] == ""
    type_into(reader.field, "1,5")
    settle(window)
    assert "decimal point" in reader.message.text()
    (tmp_path / "doses.csv").write_text("dose\n1\n5000\n")
    click(reader.direction.buttons["y from x"])
    reader.read_file(str(tmp_path / "doses.csv"))
    settle(window)
    assert [reading[-1] for reading in reader.readings] == ["", "extrapolated"]


def test_what_was_typed_for_one_table_goes_when_another_opens(window, view):
    reader, sliders = view.results.read_off, view.results.sliders
    type_into(reader.field, "52")
    view.document.set(false_discovery_rate=0.02)
    settle(window)
    assert reader.field.text() == "52" and reader.readings  # a refit of the same data keeps it
    sliders.fix("top", "high")
    assert sliders.message.isVisible()
    view.document.set(model="auto")
    write(window, "y = a *")
    assert view.model_panel.message.isVisible()

    frame = pd.DataFrame({"x": np.arange(20.0), "y": np.arange(20.0) + np.sin(np.arange(20.0))})
    window.open_table(table_of(frame), Selection("y", ("x",)))
    settle(window)
    assert reader.isVisible() and reader.field.text() == "" and not reader.readings
    assert view.model_panel.box.text() == "" and not view.model_panel.message.isVisible()
    assert not sliders.message.isVisible()


def test_a_suggestion_is_one_click_away(window, view):
    click(view.results.suggest)
    settle(window)
    best = window.document.result.suggestions(Run())
    click(view.results.suggestions[1])
    assert window.document.state.settings.model == best[1].name


def test_errors_are_a_role_and_are_drawn(window, view):
    choose(view.findChild(ColumnPanel).errors, "sd")
    settle(window)
    bars = next(mark for mark in view.data_plot.marks if isinstance(mark, ErrorBars))
    assert bars.errors.tolist() == window.document.result.problem.errors.tolist() == [3, 4, 5] * 10


def test_the_figure_is_saved_as_it_was_laid_out(window, view, tmp_path, monkeypatch):
    def lay_out():
        dialog = QApplication.activeModalWidget()
        dialog.ranges[0][0].setText("-5")
        dialog.refresh()
        refused.append(not dialog.save.isEnabled())
        dialog.ranges[0][0].setText("0.1")
        dialog.sizes[0].setValue(254)
        dialog.greyscale.setChecked(True)
        dialog.accept()

    refused = []
    monkeypatch.setattr(exports, "ask_destination", lambda *_: tmp_path / "figure.png")
    QTimer.singleShot(0, lay_out)
    click(view.results.figure)
    settle(window)
    image = QImage(str(tmp_path / "figure.png"))
    assert refused == [True] and image.width() == 3000 and image.allGray()
    assert FigureStyle.of(view.display()["figure"]).x_range == (0.1, None)


def test_a_bound_is_typed_and_a_bad_one_changes_nothing(window, view):
    sliders = view.results.sliders
    click(sliders.more.button)
    type_into(sliders.rows["top"].limits[2], "90")
    settle(window)
    assert view.results.sheet.fit.coefficients[1].value == 90 and "top" in view.results.warnings.text()
    type_into(sliders.rows["top"].limits[1], "95")
    assert "lower limit" in sliders.message.text()
    assert window.document.state.settings.model.bounds == {"top": (None, 90)}


def test_a_log_y_axis_changes_the_view_and_the_figure_but_not_the_fit(window, view):
    result, plot = window.document.result, view.data_plot
    choose(view.kind, "Log x and y")
    settle(window)
    assert window.document.result is result and plot.picture.y.kind == plot.picture.x.kind == "log"
    for shown in (plot.view, FigureStyle(y_range=(1, 1000)).panel(plot).view):
        assert np.diff(shown.y_pixels([1, 10, 100]), 2) == pytest.approx(0, abs=1e-9)
    click(plot, (plot.picture.rows.x[13], 120))
    assert window.document.selection.tolist() == [13]


def test_another_figure_style_is_unsaved_work(window, view, tmp_path):
    def lay_out(width):
        dialog = QApplication.activeModalWidget()
        dialog.sizes[0].setValue(width)
        dialog.reject()

    save_project(tmp_path / "plate.ransac", Project(window.document.state))
    window.open_path(tmp_path / "plate.ransac")
    settle(window)
    view.set_tab("Results")
    settle(window)
    for width, is_unsaved in ((FigureStyle.width, False), (90, True)):
        QTimer.singleShot(0, partial(lay_out, width))
        click(view.results.figure)
        assert ("•" in window.windowTitle()) == is_unsaved


@pytest.mark.parametrize(("side", "sign"), [("above", 1), ("below", -1)])
def test_the_limit_is_drawn_only_on_the_side_that_is_flagged(window, view, side, sign):
    window.document.set(outlier_side=side)
    settle(window)
    marks = {mark.label: mark for mark in view.data_plot.marks}
    assert (sign * (marks["flagged beyond here"].y[:-1] - marks["point-wise fit"].y) > 0).all()
