"""What carries over, and what must not, when another file is opened or other columns are chosen."""

import threading

import numpy as np
import pytest

from ransac_explorer.classify.settings import KERNEL_LMS
from ransac_explorer.gui.fit.document import FitDocument
from ransac_explorer.gui.importing.columns import ColumnPanel
from tests.gui.driving import choose, click, press, settle, type_into, wait_until


@pytest.fixture
def open_file(window, tmp_path):
    def open_columns(name, **columns):
        lines = [columns, *zip(*columns.values(), strict=True)]
        (tmp_path / name).write_text("\n".join(",".join(map(str, line)) for line in lines))
        window.open_path(tmp_path / name)
        settle(window)
        assert window.document.state.source.title == name
        return window.view.findChild(ColumnPanel)

    return open_columns


def readings(seed, n_rows=60):
    """Row 6 of `a` and row 10 of `b` are far off."""
    x, noise = np.linspace(1, 9, n_rows), np.random.default_rng(seed).normal(0, 0.05, (2, n_rows))
    a, b = 2 * x + noise[0], 30 - x + noise[1]
    a[5], b[9] = 400, 900
    return {"x": x, "a": a, "b": b}


def listed(table, title):
    """A column of the table of rows, or None if it has no such column."""
    page = table.model.page
    found = [item for item in page.columns if item.title == title]
    return [found[0].cell(at) for at in page.order[:12]] if found else None


@pytest.fixture
def whole_fit_allowed(window, monkeypatch):
    """While this event is clear, a large table gets no further than its provisional fit."""
    allowed, solve = threading.Event(), FitDocument.solve

    def gated(document, state, rows, run):
        while len(rows.ids) > 20_000 and not allowed.wait(0.005):
            run.check()
        return solve(document, state, rows, run)

    monkeypatch.setattr(FitDocument, "solve", gated)
    allowed.set()
    yield allowed
    allowed.set()


def test_a_file_with_the_same_columns_keeps_their_roles_their_scales_and_the_model(window, open_file):
    panel = open_file("monday.csv", **readings(0))
    choose(panel.target, "a")
    panel.inputs.picked.emit(("x",), ("x",))
    click(panel.target_log)
    type_into(panel.last, "50")
    window.document.set(model="polynomial", degree=2, noise=0.3, n_trials=40)
    open_file("tuesday.csv", **dict(reversed(readings(1).items())))
    selection, settings = window.document.state.source.selection, window.document.state.settings
    assert (selection.target, selection.inputs, set(selection.log)) == ("a", ("x",), {"a", "x"})
    assert selection.rows is None and not panel.guess.isVisible() and panel.target_log.isChecked()
    assert (settings.model, settings.degree) == ("polynomial", 2)
    assert (settings.noise, settings.n_trials) == ("auto", "auto")

    open_file("wider.csv", **readings(2), c=np.arange(60) % 7 / 3)
    assert window.document.state.source.selection.log == () and window.document.state.settings.model == "auto"
    assert panel.guess.isVisible()


def test_a_second_file_of_classes_keeps_the_classifier(window, open_file):
    def classes(seed):
        a, b = np.random.default_rng(seed).normal(size=(2, 60))
        return {"a": a, "b": b, "kind": np.where(a > b, "high", "low")}

    choose(open_file("first.csv", **classes(0)).target, "kind")
    window.document.set(method=KERNEL_LMS, epochs=2)
    open_file("second.csv", **classes(1))
    assert (window.document.state.settings.method, window.document.state.settings.epochs) == (
        KERNEL_LMS,
        "auto",
    )


@pytest.mark.parametrize("then", ["file", "example"])
def test_other_data_open_in_their_usual_plot_with_every_row_listed(window, open_file, then):
    columns, view = readings(0), window.view
    open_file("first.csv", x=columns["x"], a=columns["a"])
    choose(view.kind, "Residuals")
    click(view.table_button)
    settle(window)
    choose(view.table.group, "Outliers")
    type_into(view.table.search, "6")
    view.show_all.setChecked(True)
    settle(window)
    assert view.scene.kind == "residuals" and listed(view.table, "row") == ["6"]
    if then == "file":
        open_file("second.csv", x=columns["x"], a=columns["b"])
    else:
        choose(view.data_panel.source, "The paper's Case I")
        settle(window)
    assert view.scene.kind == "curve" and view.kind.currentText() == "Curve" and not view.data_plot.show_all
    assert view.table.model.rowCount() == window.document.answer.rows.problem.n_rows


def test_a_setting_in_a_columns_units_does_not_outlive_the_column(window, open_file):
    panel, document = open_file("table.csv", **readings(0)), window.document
    document.set(model="linear", noise=0.05, min_distance=0.1)
    panel.inputs.picked.emit(("x",), ())
    assert (document.state.settings.noise, document.state.settings.min_distance) == (0.05, "auto")
    for change in (lambda: click(panel.target_log), lambda: choose(panel.target, "a")):
        change()
        assert (document.state.settings.noise, document.state.settings.model) == ("auto", "linear")
        document.undo()
        assert document.state.settings.noise == 0.05


def test_the_rows_never_show_another_targets_verdicts_nor_old_ones_unmarked(
    window, open_file, whole_fit_allowed
):
    panel, document, table = open_file("large.csv", **readings(0, 21_000)), window.document, window.view.table
    document.set(model="linear")
    panel.inputs.picked.emit(("x",), ())
    click(window.view.table_button)
    settle(window)
    assert [listed(table, "verdict")[row] for row in (5, 9)] == ["inlier", "outlier"]

    whole_fit_allowed.clear()
    choose(panel.target, "a")
    assert listed(table, "verdict") is None
    wait_until(lambda: document.answer.state is document.state and listed(table, "a"))
    assert document.answer.preview and listed(table, "verdict") is None and table.model.rowCount() == 21_000
    whole_fit_allowed.set()
    settle(window)
    assert [listed(table, "verdict")[row] for row in (5, 9)] == ["outlier", "inlier"]

    whole_fit_allowed.clear()
    document.set(noise=500.0)
    wait_until(lambda: table.count.text() == "out of date")
    press(window, "Esc")
    settle(window)
    assert table.count.text() == "out of date"
    whole_fit_allowed.set()
    click(window.view.notice.action)
    settle(window)
    assert table.count.text() == "21,000 of 21,000" and listed(table, "verdict")[5] == "inlier"


def test_the_rows_keep_their_place_when_the_target_changes(window, open_file):
    panel, bar = open_file("table.csv", **readings(0)), window.view.table.view.verticalScrollBar()
    click(window.view.table_button)
    settle(window)
    bar.setValue(30)
    choose(panel.target, "a")
    settle(window)
    assert bar.value() == 30
