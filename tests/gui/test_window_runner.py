"""Background work: who runs what, stopping, failing and closing."""

import threading
import time
import weakref
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtGui import QGuiApplication

from ransac_explorer.core.settings import PAPER_SETTINGS
from ransac_explorer.datasets import Recipe
from ransac_explorer.groups import driver
from ransac_explorer.gui.plots.points import Points
from ransac_explorer.gui.pool import PoolExecutor
from ransac_explorer.gui.runner import Lane
from ransac_explorer.state.state import State
from tests.gui.driving import click, count_colour, press, settle, wait_until

ENDLESS = replace(PAPER_SETTINGS, n_trials=1_000_000)


def until_stopped(run):
    run.stop.wait()
    run.check()


def test_the_gui_thread_never_fits(window, monkeypatch):
    threads, fit = [], driver.fit
    monkeypatch.setattr(driver, "fit", lambda *given: threads.append(threading.get_ident()) or fit(*given))
    window.document.set(noise=0.2)
    settle(window)
    assert threads and threading.get_ident() not in threads


def test_the_pool_really_runs_tasks_together_and_its_size_changes_nothing(make_window):
    results = []
    for workers in (1, 2):
        window, meeting, met = make_window(workers=workers), threading.Barrier(workers, timeout=20), []
        window.runner.start(
            lambda run, m=meeting: list(run.map(lambda _: m.wait(), range(m.parties))), met.extend
        )
        window.document.set(n_trials=3000)
        settle(window)
        assert sorted(met) == list(range(workers))
        results.append(window.document.result)
    np.testing.assert_array_equal(results[0].votes.point_supports, results[1].votes.point_supports)
    np.testing.assert_array_equal(results[0].fitted, results[1].fitted)


def test_a_pool_thread_keeps_its_python_state_between_tasks(qapp):
    executor, local = PoolExecutor(1), threading.local()
    executor.submit(setattr, local, "mark", 7).result()
    assert executor.submit(getattr, local, "mark", None).result() == 7
    assert executor.finish(5)


def test_an_idle_worker_keeps_none_of_its_last_task(window):
    rows = np.zeros(3)
    kept = weakref.ref(rows)
    window.runner.start(lambda run, rows=rows: list(run.map(len, [rows] * 4)))
    del rows
    settle(window)
    wait_until(lambda: kept() is None, 5)


def test_a_stream_of_requests_never_starves_a_lane_and_the_last_one_wins(window):
    lane, done, sent = Lane(window.runner), [], []

    def work(run, number):
        run.stop.wait(0.02)
        run.check()
        return number

    def keep_asking():
        sent.append(len(sent))
        lane.submit(lambda run, number=sent[-1]: work(run, number), done.append)
        return len(done) >= 3

    wait_until(keep_asking, 20)
    settle(window)
    assert done == sorted(done) and done[-1] == sent[-1] and len(done) < len(sent)


def test_an_outdated_job_is_stopped_once_the_requests_pause(window):
    lane, done = Lane(window.runner), []
    lane.submit(until_stopped, done.append)
    lane.submit(lambda run: "newest", done.append)
    settle(window, 20)
    assert done == ["newest"]


def test_a_long_run_fills_in_its_plots_and_esc_stops_it(window):
    view, before = window.view, window.document.result
    window.document.change(settings=ENDLESS)
    supports = view.named_plots["model-supports"]
    wait_until(lambda: "so far" in supports.picture.note and window.status.bar.isVisible())
    assert 0 < len(supports.picture.marks[0].x) < 1_000_000
    press(window, "Esc")
    settle(window)
    assert window.document.result is None and view.scene.answer.result is before
    assert "Stopped" in view.notice.text.text()
    click(view.notice.action)
    assert window.document.fitting


def test_closing_stops_a_run_but_waits_for_a_write(window):
    written = []
    window.document.change(settings=ENDLESS)
    window.runner.start(until_stopped)
    window.runner.start(
        lambda run: time.sleep(0.05) or run.check(), lambda _: written.append(1), essential=True
    )
    press(window, "Ctrl+Q")
    assert written and not window.isVisible()
    assert window.runner.close(patience=10)
    assert window.document.result is None


def test_a_crash_in_a_worker_leaves_the_work_intact_and_gives_a_report(window, monkeypatch):
    document = window.document
    with monkeypatch.context() as patch:
        patch.setattr(driver, "fit", lambda *_: 1 / 0)
        document.edit(document.state.edits.erase([3]))
        settle(window)
    click(window.banner.action)
    report = QGuiApplication.clipboard().text()
    assert "ZeroDivisionError" in report and "Traceback" in report and "RANSAC Explorer" in report
    window.report = ""
    document.set(noise=0.1)
    settle(window)
    assert document.result.problem.n_rows == 500


@pytest.mark.parametrize("error", [ValueError("Row 3 is bad."), OSError("The disk is full.")])
def test_bad_input_in_a_job_is_a_plain_message(window, error):
    def work(run):
        raise error

    window.runner.start(work)
    settle(window)
    assert window.banner.text.text() == str(error) and not window.banner.action.isVisible()


def test_large_data_get_a_provisional_curve_first_and_lose_no_flagged_row(window):
    view, scenes = window.view, []
    window.document.open(State(Recipe(n_rows=40_000, outlier_share=0.2), replace(PAPER_SETTINGS, noise=0.15)))
    settle(window)
    view.drawn.connect(lambda: scenes.append((view.scene, view.status)))
    window.document.set(noise=0.16)
    settle(window)
    (preview, status), result = scenes[0], window.document.result
    assert preview.answer.preview and status.startswith("Provisional")
    assert len(preview.pictures["data"].rows.x) == result.problem.n_rows == 40_000
    np.testing.assert_array_equal(result.fitted, driver.fit(result.problem, result.settings).fitted)

    plot = view.data_plot
    flagged = next(m for m in plot.picture.marks if isinstance(m, Points) and m.label == "outlier")
    density = flagged.lay_out(plot.view).density
    cells = (plot.view.y_pixels(flagged.y) // 2).astype(int), (plot.view.x_pixels(flagged.x) // 2).astype(int)
    assert len(flagged.x) == (~result.inlier_mask).sum() and (density[cells] >= 0.4).all()
    row = int(flagged.y.argmin())
    assert count_colour(plot, "outlier", near=(flagged.x[row], flagged.y[row]), reach=2, tolerance=170) > 0
