"""The first look, groups, stacking, the cell to blame and many files, as a user meets them."""

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QMimeData, QPoint, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QGuiApplication
from PySide6.QtWidgets import QApplication

from ransac_explorer.gui.exporting.exports import Exports
from ransac_explorer.gui.importing.columns import ColumnPanel
from ransac_explorer.gui.many_files.panel import FilesPanel
from ransac_explorer.gui.overview.first_look import FirstLook
from ransac_explorer.gui.plots.error_bars import ErrorBars
from ransac_explorer.gui.tuning.panel import TunePanel
from tests.groups.plates import plates
from tests.gui.answering import answering
from tests.gui.driving import LEFT, PLAIN, choose, click, count_colour, press, settle, wait_until
from tests.gui.legibility import cut_text
from tests.outputs.examples import judgement, read_rows, script_judgement
from tests.tables.stones import stones


def opened(window, folder, frame):
    frame.to_csv(folder / "data.csv", index=False)
    window.open_path(folder / "data.csv")
    settle(window)
    return window.findChild(FirstLook)


def click_entry(window, view, row, column=0):
    click(view, view.visualRect(view.model().index(row, column)).center())
    settle(window)


def take_offer(window, offers, caption):
    click(next(link for link in offers.links if link.isVisible() and link.text().startswith(caption)))
    settle(window)


@pytest.fixture
def view(window, tmp_path):
    """Four drugs and one with too few wells, reached from the first look."""
    frame = pd.concat([plates(4), plates(5).iloc[-2:]])[["drug", "dose", "response"]]
    look = opened(window, tmp_path, frame.replace({"drug": {"d0001": "<b>&b"}}))
    take_offer(window, look.offers, "Group by 'drug'")
    click_entry(window, look.pairs, 0)
    choose(window.view.model_panel.choice, "Dose response, 4 parameters")
    settle(window)
    return window.view


def test_a_wide_table_opens_on_its_pairs_and_a_click_fits_one(window, tmp_path):
    random = np.random.default_rng(0)
    x, idle = random.uniform(-2, 2, (2, 200))
    frame = pd.DataFrame(
        {"x": x, "idle": idle, "bowl": x**2 + random.normal(0, 0.1, 200), "sd": 0.1 + x**2 / 50}
    )
    look = opened(window, tmp_path, frame.assign(lab=3, idle=frame.idle.mask(frame.index < 7)))
    assert look.pairs.isVisible() and not window.view.data_plot.isVisible() and not cut_text(window)
    assert look.pairs.tiles[0].text.startswith("bowl against x")
    assert (
        "7 missing" in look.columns.tiles[1].text
        and "left out: it has one value" in look.columns.tiles[4].text
    )
    take_offer(window, look.offers, "Use 'sd' as errors")
    click_entry(window, look.columns, 1)
    assert len(look.pairs.tiles) == 2
    click_entry(window, look.columns, 1)
    click_entry(window, look.pairs, 0)
    selection = window.document.state.source.selection
    assert (selection.target, selection.inputs, selection.errors) == ("bowl", ("x",), "sd")
    assert window.view.results.isVisible() and count_colour(window.view.data_plot, "inlier")
    press(window, "Ctrl+L")
    assert look.pairs.isVisible()


def test_the_table_of_groups_is_linked_to_the_plots(window, view):
    browser, plot = view.groups.browser, view.data_plot
    assert all(count_colour(plot, f"series-{place}") for place in range(4)) and not cut_text(window)
    assert "Too few rows" in view.notice.messages[0] and view.groups.counts.text().startswith("4 of 80")
    titles = [item.title for item in browser.model.page.columns]
    browser.table.sortByColumn(titles.index("ec50"), Qt.SortOrder.DescendingOrder)
    assert browser.plot.picture.title == "ec50"
    assert browser.plot.picture.x.levels == ("d0003", "d0002", "<b>&b", "d0000", "d0004")
    click_entry(window, browser.table, 1)
    assert plot.picture.note == "drug = d0002" and view.groups.read_off.isVisible()
    click(browser.plot, (3, np.mean(browser.plot.view.y_range)))
    settle(window)
    assert window.document.focus == "d0000"
    click(view.groups.switch.buttons["Panels"])
    settle(window)
    rows = plot.picture.rows
    assert rows.ids[0] == 60 and rows.x[:20].max() < 1 < rows.x[20:40].min()
    click(plot, (rows.x[10], rows.y[10]))
    settle(window)
    assert window.document.focus == "d0003"
    click(view.tabs.buttons["Consensus"])
    settle(window)
    assert plot.picture.rows.ids.tolist() == list(range(60, 80)) and view.timeline.n_steps > 10


def test_every_kind_of_plot_and_panel_takes_groups(window, view):
    view.shown["means"].trigger()
    click(view.table_button)
    for layout in view.groups.switch.buttons.values():
        click(layout)
        for kind in list(view.scene.kinds):
            view.set_kind(kind)
            settle(window)
            assert view.scene.kind == kind and count_colour(view.data_plot, "series-2")
    for keys in ("Ctrl+M", "Ctrl+P", "Ctrl+R"):
        press(window, keys)
        settle(window)
    assert "one curve" in window.findChild(TunePanel).seeds.summary.text()


def test_sharing_survives_a_project_a_script_and_a_report(window, view, tmp_path):
    click(view.groups.ticks["top"])
    settle(window)
    assert "consistent with sharing top" in view.groups.test.text()
    before, actions = window.document.result, window.findChild(Exports).actions
    actions["copy"].trigger()
    settle(window)
    flagged, predictions = script_judgement(QGuiApplication.clipboard().text())
    assert flagged == judgement(before)[0] and np.array_equal(predictions, before.fitted, equal_nan=True)
    with answering(window, tmp_path / "report.html"):
        actions["report"].trigger()
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "consistent with sharing top" in page and "&lt;b&gt;&amp;b" in page and "<b>" not in page
    with answering(window, tmp_path / "plates.ransac"):
        press(window, "Ctrl+S")
    window.open_path(tmp_path / "plates.ransac")
    settle(window)
    assert window.document.result is not before and window.document.result.sheet.text() == before.sheet.text()
    choose(view.findChild(ColumnPanel).group, "none")
    settle(window)
    assert window.document.state.settings.shared == () and view.results.isVisible()


def test_replicates_are_stacked_shown_as_means_and_exported_side_by_side(window, tmp_path):
    wells = (
        plates(3, bad=False)
        .pivot_table("response", "dose", "drug")
        .set_axis(["Rep1", "Rep2", "Rep3"], axis=1)
    )
    take_offer(window, opened(window, tmp_path, wells.reset_index()).offers, "Stack 3 columns of replicates")
    window.view.shown["means"].trigger()
    settle(window)
    bars = next(mark for mark in window.view.data_plot.marks if isinstance(mark, ErrorBars))
    assert bars.y == pytest.approx(wells.mean(axis=1)) and bars.errors == pytest.approx(wells.std(axis=1))
    with answering(window, tmp_path / "inliers.csv"):
        window.findChild(Exports).actions["inliers"].trigger()
    assert read_rows(tmp_path / "inliers.csv") == read_rows(tmp_path / "data.csv")


def test_the_cell_to_blame_is_marked_and_a_row_is_accounted_for(window, tmp_path):
    frame = stones(150)
    frame.loc[0, "width"], frame.loc[1, "polish"], frame.loc[2, "polish"] = 58.9, np.nan, 8
    look, view = opened(window, tmp_path, frame), window.view
    click_entry(window, look.columns, 4)
    click(look.from_all)
    click(view.table_button)
    settle(window)
    columns = {item.title: item for item in view.table.model.page.columns}
    assert set(columns["width"].marked) == {0} and not columns["length"].marked
    assert (columns["polish"].cell(1), columns["verdict"].cell(1)) == ("", "inlier")
    click_entry(window, view.table.view, 2)
    assert view.results.account.reason.text() == "off the curve"
    assert dict(view.results.account.parts)["polish 8"] == pytest.approx(20 * (8 - 5), rel=0.1)


def test_dropped_files_follow_the_analysis_and_are_exported(window, tmp_path):
    (folder := tmp_path / "plates").mkdir()
    for seed in range(3):
        plates(1, seed, tops=80 + 10 * seed)[["dose", "response"]].to_csv(
            folder / f"p{seed}.csv", index=False
        )
    (folder / "a broken one.csv").touch()
    data, panel = QMimeData(), window.findChild(FilesPanel)
    data.setUrls([QUrl.fromLocalFile(str(path)) for path in sorted(folder.iterdir())])
    for event in (QDragEnterEvent, QDropEvent):
        QApplication.sendEvent(
            window.windowHandle(), event(QPoint(600, 300), Qt.DropAction.CopyAction, data, LEFT, PLAIN)
        )
    wait_until(lambda: panel.listing is not None and not window.runner.busy)
    before = panel.listing
    window.document.set(model="y = bottom + (top - bottom) * x / (ec50 + x)")
    wait_until(lambda: panel.listing not in (None, before) and not window.runner.busy)
    assert [line.terms["top"].value for line in panel.listing.lines[1:]] == pytest.approx(
        [80, 90, 100], abs=4
    )
    assert (
        panel.count.text() == "3 of 4 fitted, 1 with no fit"
        and "a broken one.csv: Cannot read" in panel.failures.text()
    )
    click_entry(window, panel.browser.table, 3)
    assert "p2.csv" in window.windowTitle() and window.document.result.predictor.coefficients == tuple(
        panel.listing.lines[3].terms.values()
    )
    with answering(window, tmp_path / "all.csv"):
        click(panel.export)
    assert {row["file"] for row in read_rows(tmp_path / "all.csv")} == {"p0.csv", "p1.csv", "p2.csv"}
    assert sorted(path.name for path in (tmp_path / "all-files").iterdir())[:2] == [
        "p0-figure.png",
        "p0-rows.csv",
    ]
    assert "Nothing came of 'a broken one.csv'" in window.banner.text.text()
    opened(window, tmp_path, stones(30)[["length", "price"]])
    assert not panel.isVisible()


def test_a_project_that_comes_with_files_is_applied_to_them(window, view, tmp_path):
    with answering(window, tmp_path / "plates.ransac"):
        press(window, "Ctrl+S")
    opened(window, tmp_path, stones(30)[["length", "price"]])
    plates(2).to_csv(tmp_path / "new.csv", index=False)
    panel = window.findChild(FilesPanel)
    window.open_paths([tmp_path / "new.csv", tmp_path / "plates.ransac"])
    wait_until(lambda: panel.listing is not None and not window.runner.busy)
    assert [line.title for line in panel.listing.lines] == ["new.csv, d0000", "new.csv, d0001"]
    assert panel.listing.lines[1].terms["ec50"].value == pytest.approx(2, rel=0.3)
