"""Each setting that the program makes in its process, beside the same work without it."""

import gc
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import psutil
from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication

from ransac_explorer.core.settings import Settings
from ransac_explorer.datasets import Recipe
from ransac_explorer.gui.assembly import build_window
from ransac_explorer.gui.memory import release_freed_memory
from ransac_explorer.state.state import State
from ransac_explorer.tables.reading.content import load
from tests.benchmarks.harness import Figure, seconds
from tests.benchmarks.window import Watch
from tests.gui.driving import scroll

USUAL_SWITCH_SECONDS = sys.getswitchinterval()
COMMAND = """
import sys
from ransac_explorer import cli
if sys.argv.pop(1) == "without":
    cli._collect_seldom = lambda: None
sys.exit(cli.main())
"""


def alternately(first, second, repeats):
    """The medians of two measures, taken in turn so that the machine's moods touch both alike."""
    return map(statistics.median, zip(*((first(), second()) for _ in range(repeats)), strict=True))


def in_the_window():
    window = build_window()
    window.show()
    watch, ours = Watch(window), sys.getswitchinterval()
    watch.open(State(Recipe(n_rows=2000), Settings()))

    def hold_the_gil(run):
        while True:
            run.check()

    def zoom(interval):
        sys.setswitchinterval(interval)
        turns = (partial(scroll, watch.view.data_plot, turn) for turn in (120, -120))
        return statistics.mean(map(watch.latency, turns))

    job = window.runner.start(hold_the_gil)
    short, usual = alternately(partial(zoom, ours), partial(zoom, USUAL_SWITCH_SECONDS), 15)
    job.stop()
    yield Figure("Zoom while a worker runs Python", short, peer="the usual switch interval", peer_value=usual)
    watch.run_for(0.5)
    frozen = seconds(gc.collect)
    gc.unfreeze()
    yield Figure(
        "A full garbage collection", frozen, peer="imports not frozen", peer_value=seconds(gc.collect)
    )
    window.close()


def after_large_data():
    window = build_window()
    window.guards.clear()
    window.show()
    watch, megabytes = Watch(window), lambda: psutil.Process().memory_info().rss / 2**20
    for n_rows in (900_000, 800_000, 500, 400):
        watch.open(State(Recipe(n_rows=n_rows), Settings()))
    kept = megabytes()
    release_freed_memory()
    yield Figure("Memory once large data are closed", megabytes(), "MB", "freed memory kept", kept)
    window.close()


def in_a_command(folder):
    x = np.arange(500.0)
    np.savetxt(table := folder / "line.csv", np.c_[x, x + np.sin(x * x)], delimiter=",")

    def fit(way):
        command = [sys.executable, "-c", COMMAND, way, "fit", table]
        return seconds(partial(subprocess.run, command, capture_output=True, check=True), 1, warm_up=False)

    seldom, usual = alternately(partial(fit, "with"), partial(fit, "without"), 9)
    yield Figure("The fit command, 500 rows", seldom, peer="the usual collector", peer_value=usual)
    (large := folder / "large").write_bytes(bytes(100_000_000))
    huge, usual = seconds(partial(load, large)), seconds(large.read_bytes)
    yield Figure("100 MB from a file into huge pages", huge, peer="ordinary memory", peer_value=usual)


def measure():
    application = QApplication.instance() or QApplication([])
    with tempfile.TemporaryDirectory() as home:
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, home)
        yield from in_the_window()
        yield from after_large_data()
        yield from in_a_command(Path(home))
    application.quit()
