"""Whole tables: a thousand groups beside a loop of lmfit, how the cost grows, and the window meanwhile."""

import os
import tempfile
import time
import tracemalloc
from pathlib import Path

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

import numpy as np
import pandas as pd
from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication

from ransac_explorer import PointWiseRANSAC
from ransac_explorer.gui.assembly import build_window
from ransac_explorer.gui.overview.first_look import FirstLook
from ransac_explorer.tables.memory import table_of
from ransac_explorer.tables.selection import choose
from tests.benchmarks.harness import Figure, seconds
from tests.benchmarks.window import Watch
from tests.groups.plates import DOSES, plates

SHARED = ("bottom", "top")


def fitted(frame, **options):
    model = PointWiseRANSAC(model="dose-response", group="drug", **options)
    return model.fit(frame[["drug", "dose"]], frame.response).coefficients_


def lmfit_loop(frame):
    """Plain least squares from the true values, with standard errors but no profile intervals."""
    import lmfit

    model = lmfit.Model(
        lambda x, bottom, top, ec50, hill: bottom + (top - bottom) / (1 + (x / ec50) ** -hill)
    )
    start = model.make_params(bottom=5, top=100, ec50={"value": 1, "min": 0}, hill=1)
    for response, ec50 in zip(
        frame.response.to_numpy().reshape(-1, len(DOSES)), frame.ec50[:: len(DOSES)], strict=True
    ):
        start["ec50"].value = ec50
        model.fit(response, start, x=DOSES)


def allocated(frame, **options):
    tracemalloc.start()
    fitted(frame, n_jobs=1, **options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def thousand_groups():
    many, few = plates(1000), plates(100)
    for frame in (few[:100], few[:200]):
        fitted(frame, n_jobs=1, shared=SHARED)
        lmfit_loop(frame)
    theirs = seconds(lambda: lmfit_loop(many), 1, warm_up=False)
    for name, n_jobs in (
        ("on one core", 1),
        ("the first time, which starts the helpers", -1),
        ("after that", -1),
    ):
        ours = seconds(lambda n_jobs=n_jobs: fitted(many, n_jobs=n_jobs), 1, warm_up=False)
        yield Figure(
            f"1,000 dose responses of 20 rows, {name}",
            ours,
            "s",
            "a loop of lmfit",
            theirs,
            "4×" * (n_jobs < 0),
        )
    for name, shared in (("separate", ()), ("two shared parameters", SHARED)):
        small, large = (
            seconds(lambda f=frame, s=shared: fitted(f, shared=s), count, warm_up=False)
            for frame, count in ((few, 3), (many, 1))
        )
        yield Figure(f"1,000 groups against 100, {name}: time", large / small, "×", target="≤ 10×")
        ratio = allocated(many[: 200 * len(DOSES)], shared=shared) / allocated(
            many[: 20 * len(DOSES)], shared=shared
        )
        yield Figure(f"200 groups against 20, {name}: memory allocated", ratio, "×", target="≤ 10×")


def in_the_window(folder):
    window = build_window()
    window.guards.clear()
    window.show()
    watch, look, random = Watch(window), window.findChild(FirstLook), np.random.default_rng(0)
    watch.settle()
    values = random.normal(size=(50_000, 5)) @ random.normal(size=(5, 30)) + random.normal(size=(50_000, 30))
    pd.DataFrame(values.round(4)).add_prefix("v").to_csv(folder / "wide.csv", index=False)
    started = time.perf_counter()
    window.open_path(folder / "wide.csv")
    watch.run_until(lambda: look.pairs.tiles)
    look.pairs.viewport().repaint()
    yield Figure(
        "From opening a file of 50,000 × 30 to its gallery", time.perf_counter() - started, target="≤ 1 s"
    )

    table = table_of(plates(1000)[["drug", "dose", "response"]])
    window.open_table(table, choose(table, group="drug"))
    window.document.set(model="dose-response")
    watch.run_for(0.3)
    watch.stall = 0.0
    watch.settle()
    yield Figure(
        "Longest stall of the window while 1,000 groups are fitted and drawn", watch.stall, target="≤ 100 ms"
    )
    started = time.perf_counter()
    window.document.set_focus("d0500")
    watch.run_until(lambda: watch.paints[-1][1].group is not None)
    yield Figure("From choosing one of them to the repainted plot", time.perf_counter() - started)
    window.close()


def measure():
    yield from thousand_groups()
    application = QApplication.instance() or QApplication([])
    with tempfile.TemporaryDirectory() as home:
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, home)
        yield from in_the_window(Path(home))
    application.quit()
