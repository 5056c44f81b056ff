import csv

import numpy as np
import pytest
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFileDialog

from ransac_explorer import datasets
from ransac_explorer.cli import main
from ransac_explorer.study.catalog import Options, make_study
from ransac_explorer.study.running import run_study
from ransac_explorer.tables.memory import table_from
from tests.gui.driving import choose, click, count_colour, press, settle, type_into, wait_until


def open_study(window, runs="1"):
    click(window.switch.buttons["Study"])
    view = window.view
    wait_until(lambda: view.live.snapshot)
    type_into(view.panel.runs.field, runs)
    wait_until(lambda: view.live.snapshot.study.runs == int(runs))
    return view


def keep_only(view, *names):
    for name, box in sorted(view.panel.boxes.items(), key=lambda entry: entry[0] not in names):
        if box.isChecked() != (name in names):
            click(box)
    wait_until(
        lambda: view.live.snapshot and {m.name for m in view.live.snapshot.study.methods} == set(names)
    )


@pytest.fixture
def view(window):
    view = open_study(window)
    settle(window)
    return view


def test_it_opens_on_a_sweep_of_the_fit_view_and_draws_every_measure(window, view):
    snapshot = view.live.snapshot
    assert snapshot.complete and snapshot.total == 11 * 5 and "finished" in view.status
    assert view.panel.values.text() == "0% to 50% by 5%"
    (record,) = snapshot.results.where(method="point-wise", outlier_share=0.4)
    assert record["rmse"] == datasets.case_1().rmse(window.views["Fit"].document.result.predictor)
    assert count_colour(view.large, "point-wise", near=(0.4, np.log10(record["rmse"]))) > 10
    assert [plot.picture.title for plot in view.small] == ["Precision", "Recall", "Time"]
    assert all(count_colour(plot, "series-1") > 20 for plot in view.small)
    click(view.tables.copy)
    assert f"\n40%\t{record['rmse']:#.3g}\t" in QGuiApplication.clipboard().text()


def test_a_click_on_a_small_chart_shows_it_large(view):
    click(view.small[1])
    assert view.large.picture.title == "Recall" and view.small[1].picture.title.endswith("error")


def test_a_named_study_gives_the_commands_results(window, view):
    choose(view.panel.study, "The paper's Case II")
    wait_until(lambda: view.live.snapshot.study.name == "case-2")
    type_into(view.panel.runs.field, "2")
    keep_only(view, "pransac", "lmls")
    settle(window)
    expected = run_study(make_study("case-2", Options(2, ("pransac", "lmls"))))
    assert view.live.snapshot.results.values("rmse").tolist() == expected.values("rmse").tolist()


def test_escape_stops_and_resume_repeats_no_run(window):
    view = open_study(window, "60")
    keep_only(view, "point-wise")
    wait_until(lambda: 0 < view.live.snapshot.done < 660)
    press(window, "Esc")
    settle(window)
    stopped = view.live.snapshot
    assert not stopped.complete and view.stopper.text() == "Resume" and count_colour(view.large, "point-wise")
    click(view.stopper)
    settle(window)
    assert view.live.snapshot.complete and view.stopper.isHidden()
    assert {id(record) for record in stopped.results} <= {id(record) for record in view.live.snapshot.results}


def test_it_pauses_behind_the_fit_view_and_then_follows_its_settings(window):
    view = open_study(window, "500")
    click(window.switch.buttons["Fit"])
    settle(window, 10)
    assert not view.live.snapshot.complete
    click(window.switch.buttons["Study"])
    assert view.live.running
    click(window.switch.buttons["Fit"])
    window.document.set(noise=0.3)
    click(window.switch.buttons["Study"])
    wait_until(lambda: view.live.snapshot.study.settings.noise == 0.3)


def test_a_setting_is_swept_and_a_failed_run_is_told(window, view):
    choose(view.panel.varied, "subset size")
    type_into(view.panel.values, "7, x")
    assert "not 'x'" in view.panel.complaint.text() and view.panel.complaint.isVisible()
    type_into(view.panel.values, "7, 900")
    settle(window)
    assert view.panel.complaint.isHidden() and view.large.picture.x.label == "Subset size s"
    assert "larger than the data" in view.notice.text.text() and "3 failed" in view.status


def test_a_users_table_gets_outliers_injected(window):
    window.open_table(*table_from(*datasets.generate("surface", outlier_share=0, n_rows=120)), "<b>mine</b>")
    settle(window)
    view = open_study(window)
    type_into(view.panel.values, "0, 30%")
    keep_only(view, "point-wise")
    choose(view.panel.kind.choice, "Far from")
    settle(window)
    assert (
        view.large.picture.y.label.startswith("Trimmed RMSE") and not view.panel.boxes["lowess"].isEnabled()
    )
    assert view.live.snapshot.results.values("recall").tolist() == [1]


def test_a_study_of_real_data_says_where_to_get_it(window, view, tmp_path, monkeypatch):
    choose(view.panel.study, "Building")
    settle(window)
    assert view.message.isVisible() and "PROBEN1" in view.message.text() and not view.saver.isEnabled()
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path))
    click(view.panel.folder_button)
    settle(window)
    assert "lacks building2.dt" in view.message.text()


def test_what_is_saved_is_a_folder_that_the_command_resumes(window, view, tmp_path, monkeypatch, capsys):
    choose(view.panel.study, "The paper's Case I")
    wait_until(lambda: view.live.snapshot.study.name == "case-1")
    type_into(view.panel.runs.field, "1")
    keep_only(view, "ransac")
    settle(window)
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path / "out"))
    click(view.saver)
    settle(window)
    assert len(list((tmp_path / "out").glob("*.png"))) == 5 and (tmp_path / "out" / "report.md").exists()
    flags = ["--runs", "2", "--methods", "ransac", "--no-figures", "--output", str(tmp_path / "out")]
    assert main(["study", "case-1", *flags]) == 0
    assert "Keeping the 11 finished" in capsys.readouterr().err
    choose(view.panel.study, "The Fit view")
    settle(window)
    click(view.saver)
    settle(window)
    assert "another study" in window.banner.text.text()
    assert len(list(csv.DictReader((tmp_path / "out" / "results.csv").read_text().splitlines()))) == 22
