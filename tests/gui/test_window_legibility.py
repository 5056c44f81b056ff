"""No text is cut short or too faint, in either theme and at any size of type."""

from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPoint
from PySide6.QtGui import QHelpEvent
from PySide6.QtWidgets import QApplication, QToolTip

from ransac_explorer.gui.importing.columns import ColumnPanel
from ransac_explorer.gui.importing.importer import Importer
from ransac_explorer.gui.panels.widgets import Fold
from ransac_explorer.gui.theme import themes
from ransac_explorer.gui.tuning.panel import TunePanel
from ransac_explorer.tables.memory import table_from
from tests.gui.driving import click, hover, pixels, press, settle, type_into, wait_until
from tests.gui.legibility import cut_cells, cut_text, drawn_contrast
from tests.gui.teaching import present


def open_rows(window, x, y):
    window.open_table(*table_from(x, y))
    window.document.set(model="linear")
    click(window.view.table_button)
    settle(window)
    return window.view.table.view


@pytest.mark.parametrize("dark", [False, True])
def test_a_row_can_be_read_selected_or_not(window, dark):
    themes.use(dark=dark)
    x = np.arange(40.0)
    rows = open_rows(window, x, np.where(x == 2, 500, x + np.sin(x * x)))
    verdict = [item.title for item in rows.model().page.columns].index("verdict")

    def cell(row):
        box = rows.visualRect(rows.model().index(row, verdict))
        return pixels(rows.viewport())[box.top() : box.bottom(), box.left() : box.right()]

    assert rows.model().index(2, verdict).data() == "outlier"
    for row in (1, 2):
        plain = cell(row)
        click(rows, rows.visualRect(rows.model().index(row, 0)).center())
        assert window.document.selection.tolist() == [row]
        clicked = cell(row)
        assert min(drawn_contrast(plain), drawn_contrast(clicked)) >= 4.5
        assert np.abs(plain[1, 1].astype(int) - clicked[1, 1]).max() > 30
        window.document.select([])
        window.document.select([row])  # as a plot does
        np.testing.assert_array_equal(cell(row)[1, 1], clicked[1, 1])


def test_no_number_in_the_rows_is_cut_after_scrolling_sorting_or_enlarging(window):
    x = np.arange(12_000.0)
    y = 1e-4 * x + np.random.default_rng(0).normal(0, 3e-5, len(x))
    y[10_003] = -123456789012.0
    rows = open_rows(window, x, y)
    steps = (
        lambda: rows.verticalScrollBar().setValue(10_000),
        lambda: rows.horizontalScrollBar().setValue(10_000),
        lambda: window.document.set(noise=1e-9),
        lambda: rows.horizontalHeader().setSortIndicator(3, rows.horizontalHeader().sortIndicatorOrder()),
        lambda: themes.use(scale=1.4),
    )
    for step in steps:
        step()
        settle(window)
        assert not cut_cells(rows)
    assert rows.rowHeight(0) > rows.fontMetrics().height()


def test_no_number_in_the_import_preview_is_cut_far_down_the_file(window, tmp_path):
    (path := tmp_path / "late.csv").write_text(
        "x,y\n" + "".join(f"{k},{k % 3}\n" for k in range(400)) + "7,-1234567.891\n"
    )
    window.open_path(path)
    settle(window)
    click(window.findChild(ColumnPanel).review)
    cells = window.findChild(Importer).preview.cells
    settle(window)
    cells.scrollToBottom()
    settle(window)
    assert not cut_cells(cells)


def test_a_value_is_shown_whole_and_can_be_typed_back(window):
    x = np.arange(200.0)
    open_rows(window, x, 1e-4 * x + np.random.default_rng(0).normal(0, 2.9e-5, len(x)))
    panel = window.view.method_panel
    field = panel.form["noise"].field
    assert float(field.placeholderText()) == pytest.approx(window.document.result.plan.noise, rel=1e-3)
    assert not cut_text(window)
    panel.more.set_open(True)
    type_into(panel.form["random_state"].field, "4294967295")
    for typed, shown in (("0.00002887", "2.887e-5"), ("123456.7", "123457"), ("1.2345e12", "1.234e12")):
        type_into(field, typed)
        settle(window)
        assert field.text() == shown and not cut_text(window)


@pytest.mark.parametrize("name", ["Fit", "Classify", "Study"])
def test_no_caption_is_cut_in_a_small_window_or_when_presenting(window, name):
    view = window.show_view(name)
    if name == "Study":
        wait_until(view.large.isVisible)
    elif name == "Fit":
        settle(window)
        click(window.findChild(TunePanel).button)
    for enlarge in (lambda window: None, present):
        if name != "Classify":
            wait_until(lambda: window.runner.stop_all() or not window.runner.busy)
        enlarge(window)
        for fold in view.findChildren(Fold):
            fold.set_open(True)
        settle(window)
        assert not cut_text(window)
    press(window, "F5")


def test_a_long_name_is_given_whole_in_a_tooltip(window):
    name = "<b>the readings of the north wing's second sensor, before it was moved"
    window.open_table(*table_from(np.arange(9.0), np.arange(9.0) % 4), name)
    settle(window)
    source = window.view.data_panel.source
    assert cut_text(window) == [name]
    QApplication.sendEvent(
        source, QHelpEvent(QEvent.Type.ToolTip, QPoint(9, 9), source.mapToGlobal(QPoint()))
    )
    assert "&lt;b&gt;the readings" in QToolTip.text() and "before it was moved" in QToolTip.text()
    QToolTip.hideText()

    window.view.set_tab("Consensus")
    settle(window)
    plot = window.view.supports_plot
    plot.show_picture(replace(plot.picture, note=name))
    hover(plot, QPoint(40, 8))
    assert "before it was moved" in plot.toolTip()
