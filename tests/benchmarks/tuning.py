"""The map, seeds, lessons and the GIF, through the window's real event loop."""

import statistics
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from tests.benchmarks.window import Watch  # isort: skip  (it chooses Qt's platform)

from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication

from ransac_explorer.core.settings import PAPER_SETTINGS, Settings
from ransac_explorer.datasets import Recipe
from ransac_explorer.gui.assembly import build_window
from ransac_explorer.gui.fit.document import opening_state
from ransac_explorer.gui.lessons.animation import Animation
from ransac_explorer.gui.lessons.lessons import Lessons
from ransac_explorer.gui.tuning.panel import TunePanel
from ransac_explorer.lessons import lesson_files
from ransac_explorer.state.edits import Edits
from ransac_explorer.state.state import State
from tests.benchmarks.harness import Figure
from tests.gui.driving import press


def until_done(watch, act, done=None):
    """Seconds from `act` until its work has ended and the window is painted."""
    start = time.perf_counter()
    act()
    watch.run_until(done or (lambda: not watch.window.runner.busy))
    QApplication.processEvents()
    return time.perf_counter() - start


def map_seconds(watch, tune, state, cells=400):
    """From Ctrl+M, with no trial trained for the map beforehand, until this many cells are drawn."""
    tune.button.setChecked(False)
    watch.open(replace(state, edits=Edits()))  # a state that has not been mapped
    before = tune.map.plane
    took = until_done(
        watch,
        lambda: press(watch.window, "Ctrl+M"),
        lambda: tune.map.plane is not before and tune.map.plane.done >= cells,
    )
    assert tune.map.plane.total == 400
    tune.button.setChecked(False)
    return took


def tuning(watch, tune):
    paper, automatic = State(Recipe(), PAPER_SETTINGS), State(Recipe(), Settings())
    large = State(Recipe(n_rows=1_000_000), opening_state().settings)
    took = statistics.median(map_seconds(watch, tune, paper) for _ in range(5))
    yield Figure("A 20 × 20 map of σ against H, paper's example and settings", took, target="≤ 1 s")
    yield Figure("That map in Automatic mode, first coarse picture", map_seconds(watch, tune, automatic, 9))
    watch.stall = 0.0
    yield Figure("That map in Automatic mode, all cells", map_seconds(watch, tune, automatic))
    yield Figure("Longest stall while mapping", watch.stall, target="≤ 100 ms")
    yield Figure("That map on a million rows (a sample of 2,000)", map_seconds(watch, tune, large))
    for state, caption in (
        (paper, "paper's example"),
        (automatic, "Automatic"),
        (State(Recipe(n_rows=100_000), large.settings), "100,000 rows"),
    ):
        watch.open(state)
        watch.stall = 0.0
        yield Figure(f"Twenty seeds, {caption}", until_done(watch, tune.seeds.start))
    yield Figure("Longest stall while trying seeds, 100,000 rows", watch.stall, target="≤ 100 ms")


def teaching(watch, folder):
    window = watch.window
    watch.open(opening_state())
    watch.stall = 0.0
    took = until_done(watch, lambda: window.findChild(Animation).export(folder / "timeline.gif"))
    yield Figure("The timeline as a GIF, paper's example", took)
    yield Figure("Longest stall while making the GIF", watch.stall, target="≤ 100 ms")
    lessons = window.findChild(Lessons)
    times = [until_done(watch, lambda name=name: lessons.open_named(name)) for name in lesson_files()]
    yield Figure("Opening a lesson, median of all", statistics.median(times))


def measure():
    application = QApplication.instance() or QApplication([])
    with tempfile.TemporaryDirectory() as home:
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, home)
        window = build_window()
        window.show()
        window.activateWindow()
        watch = Watch(window)
        watch.settle()
        yield from tuning(watch, window.findChild(TunePanel))
        yield from teaching(watch, Path(home))
        window.guards.clear()
        window.close()
    application.quit()
