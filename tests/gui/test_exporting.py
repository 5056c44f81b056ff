import threading
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QComboBox, QMenu

from ransac_explorer import ModelWiseRANSAC, PointWiseRANSAC, cli, load_model
from ransac_explorer.core.settings import Settings
from ransac_explorer.export import writer
from ransac_explorer.gui.exporting.exports import Exports
from ransac_explorer.state.sharing import unused_columns
from tests.gui.answering import answering, go_on
from tests.gui.driving import choose, press, settle, wait_until
from tests.outputs.examples import STATES, judgement, line, line_file, read_rows, script_judgement


def show(window, state):
    view = window.show_view("Fit" if isinstance(state.settings, Settings) else "Classify")
    view.document.open(state)
    settle(window)
    return view.document


def export(window, name, path):
    with answering(window, path) as asked:
        window.findChild(Exports).actions[name].trigger()
    return asked[0]


@pytest.mark.parametrize(
    ("kind", "method"), [(PointWiseRANSAC, "point-wise"), (ModelWiseRANSAC, "model-wise")]
)
@pytest.mark.parametrize("refinement", ["mixture", "threshold"])
def test_the_window_the_estimator_and_the_command_agree(window, tmp_path, kind, method, refinement):
    path, (X, y) = line_file(tmp_path), line()
    window.open_path(path)
    settle(window)
    window.document.set(method=method, refinement=refinement, random_state=11)
    export(window, "rows", tmp_path / "window.csv")
    flags = ["--method", method, "--refinement", refinement, "--random-state", "11", "--n-jobs", "3"]
    assert cli.main(["fit", str(path), *flags, "--output", str(tmp_path / "command.csv")]) == 0
    assert (tmp_path / "window.csv").read_bytes() == (tmp_path / "command.csv").read_bytes()
    model, shown = kind(refinement=refinement, random_state=11, n_jobs=1).fit(X, y), window.document.result
    assert ((~model.inlier_mask_).tolist(), model.predict(X).tolist()) == judgement(shown)
    assert np.array_equal(model.model_supports_, shown.votes.model_supports)
    assert model.outlier_score_.tolist() == [
        float(row["outlier_score"]) for row in read_rows(tmp_path / "window.csv")
    ]


@pytest.mark.parametrize("name", ["mixed file", "generated", "labels"])
def test_the_script_the_model_and_the_rows_give_the_result_on_screen(window, tmp_path, name):
    document = show(window, STATES[name](tmp_path))
    flagged, predictions = judgement(document.result)
    press(window, "Ctrl+Shift+C")
    settle(window)
    assert script_judgement(QGuiApplication.clipboard().text()) == (flagged, predictions)
    export(window, "script", tmp_path / "again")
    assert (tmp_path / "again.py").read_text("utf-8") == QGuiApplication.clipboard().text()
    export(window, "model", tmp_path / "model.json")
    assert (
        load_model(tmp_path / "model.json").predictor_.predict(document.result.problem.inputs).tolist()
        == predictions
    )
    export(window, "inliers", tmp_path / "kept.csv")
    assert len(read_rows(tmp_path / "kept.csv")) == flagged.count(False)
    with answering(window, *[go_on] * bool(unused_columns(document.state)), tmp_path / "report.html"):
        window.findChild(Exports).actions["report"].trigger()
    assert (tmp_path / "report.html").read_text("utf-8").count("<img") == len(window.view.plots())


@pytest.mark.parametrize("label", ["", "id"])
def test_the_report_names_its_rows_only_by_a_column_that_was_chosen(window, tmp_path, label):
    def pick(dialog):
        if label:
            choose(dialog.findChild(QComboBox), label)
        go_on(dialog)

    show(window, STATES["mixed file"](tmp_path))
    with answering(window, pick, tmp_path / "report.html"):
        window.findChild(Exports).actions["report"].trigger()
    assert ("<td>00015" in (tmp_path / "report.html").read_text("utf-8")) == bool(label)


def test_an_export_waits_for_the_fit_of_the_present_settings(window, tmp_path, monkeypatch):
    document, gate = show(window, STATES["file"](tmp_path)), threading.Event()
    solve = document.solve
    monkeypatch.setattr(document, "solve", lambda *arguments: gate.wait(30) and solve(*arguments))
    document.set(model="polynomial", degree=9)
    with answering(window, tmp_path / "rows.csv") as asked:
        press(window, "Ctrl+E")
        assert not (tmp_path / "rows.csv").exists()
        gate.set()
    assert asked == ["line-rows.csv"]
    assert [float(row["fit"]) for row in read_rows(tmp_path / "rows.csv")] == document.result.fitted.tolist()


def test_a_figure_waits_for_the_picture_of_the_present_data(window, tmp_path, monkeypatch):
    document, gate = window.document, threading.Event()
    solve = document.solve
    monkeypatch.setattr(document, "solve", lambda *arguments: gate.wait(30) and solve(*arguments))
    document.open(STATES["pasted"](tmp_path))
    with answering(window, tmp_path / "all.svg"):
        window.findChild(Exports).all_plots.trigger()
        gate.set()
    assert "predicted level" in (tmp_path / "all.svg").read_text("utf-8")


def test_failures_are_told_in_the_window(window, tmp_path):
    state = STATES["file"](tmp_path)
    document, before = show(window, state), (tmp_path / "line.csv").read_bytes()
    export(window, "curve", tmp_path / "line.csv")
    assert "never overwritten" in window.banner.messages[0] and (tmp_path / "line.csv").read_bytes() == before
    document.set(model="tree", n_trials=5)
    export(window, "model", tmp_path / "model.json")
    assert "cannot be stored" in window.banner.messages[0]
    show(window, replace(state, settings=Settings(subset_size=500)))
    with answering(window):
        press(window, "Ctrl+E")
    assert "no result to export" in window.banner.messages[0]


@pytest.mark.parametrize("closing", [False, True])
def test_esc_stops_an_export_and_closing_lets_it_finish(window, tmp_path, monkeypatch, closing):
    write, threads = writer.write_columns, []

    def slowly(*arguments, run):
        threads.append(threading.current_thread())
        run.stop.wait(0.3 if closing else 30)
        write(*arguments, run=run)

    monkeypatch.setattr(writer, "write_columns", slowly)
    with answering(window, tmp_path / "rows.csv"):
        press(window, "Ctrl+E")
        wait_until(lambda: threads, 10)
        window.close() if closing else window.stop()
    assert (tmp_path / "rows.csv").exists() == closing and threads[0] is not threading.main_thread()


def test_any_plot_or_all_of_them(window, tmp_path):
    exports = window.findChild(Exports)
    exports.plot_menu.aboutToShow.emit()
    assert len(exports.plot_menu.actions()) == 5
    with answering(window, tmp_path / "one.svg", tmp_path / "all.pdf"):
        exports.plot_menu.actions()[2].trigger()
        exports.all_plots.trigger()
    assert f"<title>{list(window.view.plots())[2]}</title>" in (tmp_path / "one.svg").read_text("utf-8")
    assert (tmp_path / "all.pdf").read_bytes().startswith(b"%PDF")
    menu = QMenu(window)
    for build in next(iter(window.view.plots().values())).menu_builders:
        build(menu)
    next(action for action in menu.actions() if action.text() == "Copy as an image").trigger()
    settle(window)
    assert QGuiApplication.clipboard().image().width() == 2100
    QGuiApplication.clipboard().clear()
