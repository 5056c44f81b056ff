"""Studies through the command and the window, and the squared-error baseline beside its peer."""

import os
import subprocess
import sys
import tempfile
import time
from itertools import pairwise

from sklearn.neural_network import MLPRegressor

from ransac_explorer import datasets
from ransac_explorer.baselines import NetworkRegressor
from ransac_explorer.study.catalog import Options, make_study
from ransac_explorer.study.running import run_study
from ransac_explorer.study.timing import PAPER_SECONDS
from tests.benchmarks.harness import Figure, seconds


def command_seconds(*words):
    """From the start of the process to its last figure."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "ransac_explorer", "study", *words, "--output", folder]
        return seconds(lambda: subprocess.run(command, check=True, capture_output=True), 1, warm_up=False)


def in_the_window():
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    from PySide6.QtCore import QSettings, QTimer

    from ransac_explorer.gui.assembly import build_window
    from ransac_explorer.gui.exporting.figures import ensure_application
    from tests.gui.driving import choose, click, press, settle, wait_until

    ensure_application()
    with tempfile.TemporaryDirectory() as folder:
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, folder)
        window = build_window()
        window.show()
        window.activateWindow()
        settle(window)

        def drawn(name):
            snapshot = window.view.live.snapshot
            return snapshot is not None and snapshot.study.name == name and snapshot.done

        started = time.perf_counter()
        click(window.switch.buttons["Study"])
        wait_until(lambda: drawn("sweep"))
        yield Figure(
            "Study view: from the click to the first points", time.perf_counter() - started, target="≤ 1 s"
        )
        started = time.perf_counter()
        choose(window.view.panel.study, "The paper's Case I")
        wait_until(lambda: drawn("case-1"))
        yield Figure("Study view: first points of case-1", time.perf_counter() - started, target="≤ 1 s")
        ticks, timer = [time.perf_counter()], QTimer(interval=1)
        timer.timeout.connect(lambda: ticks.append(time.perf_counter()))
        timer.start()
        wait_until(lambda: window.view.live.snapshot.done > 2000)
        timer.stop()
        stall = max(after - before for before, after in pairwise(ticks))
        yield Figure("Study view: longest stall while running", stall, target="≤ 0.1 s")
        started = time.perf_counter()
        press(window, "Esc")
        wait_until(lambda: not window.runner.busy)
        yield Figure("Study view: Esc", time.perf_counter() - started, target="≤ 0.2 s")
        window.close()


def measure():
    command_seconds("case-1", "--runs", "1")  # so that compiling is not timed
    yield Figure("study case-1: 3,300 fits and 5 figures", command_seconds("case-1"), target="≤ 45 s")
    consensus = command_seconds("case-1", "--methods", "ransac,pransac")
    yield Figure("study case-1: RANSAC and PRANSAC alone", consensus, target="≤ 5 s")
    timing = make_study("timing", Options(runs=2))
    results = run_study(timing)
    for method in timing.methods:
        for cores in timing.cores[: 2 if method.settings else 1]:
            paper = PAPER_SECONDS.get(method.name, ())[cores - 1 : cores]
            name = f"study timing: {method.label}, {cores} core{'s' * (cores > 1)}"
            name += f" (the paper: {paper[0]} s)" if paper else ""
            yield Figure(name, results.where(method=method.name, cores=cores).mean("seconds"))
    yield from in_the_window()
    for rows in (501, 20_000):
        X, y = datasets.case_1(0.1, n_rows=rows)
        peer = MLPRegressor(
            hidden_layer_sizes=(10,), activation="tanh", solver="lbfgs", max_iter=400, random_state=0
        )
        ours, theirs = (
            seconds(lambda m=model, X=X, y=y: m.fit(X, y), 3) for model in (NetworkRegressor(), peer)
        )
        yield Figure(f"NetworkRegressor, {rows:,} rows", ours, peer="MLPRegressor", peer_value=theirs)
