"""The window, through its real event loop: from an input event to the repainted result."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import replace

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

import numpy as np
from PySide6.QtCore import QEvent, QEventLoop, QObject, QPoint, QSettings, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from ransac_explorer.core.settings import PAPER_SETTINGS, Settings
from ransac_explorer.datasets import Recipe, SceneRecipe
from ransac_explorer.gui.assembly import build_window
from ransac_explorer.gui.fit.document import opening_state, scene_settings
from ransac_explorer.gui.runner import Runner
from ransac_explorer.state.state import State
from tests.benchmarks.harness import Figure, seconds
from tests.gui.driving import LEFT, PLAIN, click, press, scroll

# Prints when the window is first painted, when its first fit is, and the longest gap in the event loop.
START_UP = """
import sys, time
from ransac_explorer.gui import launch
def watch(window):
    from PySide6.QtCore import QEvent, QObject, QTimer
    seen = {"stall": 0.0}
    class Painted(QObject):
        def eventFilter(self, watched, event):
            if event.type() == QEvent.Type.Paint:
                seen.setdefault("window", time.time())
                if window.view.scene and window.view.scene.answer.result and "fit" not in seen:
                    seen["fit"] = time.time()
                    print(seen["window"], seen["fit"], seen["stall"], flush=True)
                    QTimer.singleShot(0, window.close)
            return False
    def tick():
        now = time.time()
        seen["stall"] = max(seen["stall"], now - seen.get("tick", now)) if "window" in seen else 0.0
        seen["tick"] = now
    window.view.data_plot.viewport().installEventFilter(Painted(window))
    QTimer(window, interval=5, timeout=tick).start()
launch._run(watch)
"""


class Watch(QObject):
    """Times each painting of the large plot with the scene that it showed, and the event loop's stalls."""

    def __init__(self, window):
        super().__init__(window)
        self.window, self.view, self.paints, self.stall = window, window.view, [], 0.0
        self.view.data_plot.viewport().installEventFilter(self)
        self.ticked, self.pictures, self.painted = time.perf_counter(), 0, None
        QTimer(self, interval=4, timerType=Qt.TimerType.PreciseTimer, timeout=self.tick).start()

    def eventFilter(self, watched, event):
        if event.type() == QEvent.Type.Paint:
            # The timer fires once the whole window has been painted.
            scene, picture = self.view.scene, self.view.data_plot.picture
            QTimer.singleShot(0, self, lambda: self.paints.append((time.perf_counter(), scene)))
            self.pictures += picture is not self.painted
            self.painted = picture
        return False

    def tick(self):
        now = time.perf_counter()
        self.stall, self.ticked = max(self.stall, now - self.ticked), now

    def run_until(self, condition):
        deadline = time.perf_counter() + 60
        while not condition():
            assert time.perf_counter() < deadline, "waited in vain"
            QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)

    def run_for(self, duration):
        end = time.perf_counter() + duration
        self.run_until(lambda: time.perf_counter() >= end)

    def settle(self):
        self.run_until(lambda: not self.window.runner.busy)
        self.run_for(0.02)

    def open(self, state):
        self.view.document.open(state)
        self.settle()

    def latency(self, act, shows=None):
        """Seconds from `act` to the painting of the state that it made."""
        self.run_for(0.03)  # a painting that is still due must not pass for the answer
        self.paints.clear()
        start, document = time.perf_counter(), self.view.document
        act()
        shows = shows or (lambda scene: scene.answer.state is document.state)
        self.run_until(lambda: self.paints and shows(self.paints[-1][1]))
        return self.paints[-1][0] - start

    def rate(self, duration, move=None):
        """New pictures painted a second, while `move(k)` is called 125 times a second like a mouse."""
        self.paints.clear()
        self.pictures = 0
        start, moves = time.perf_counter(), iter(range(1, 10**9))
        timer = QTimer(self, interval=8, timerType=Qt.TimerType.PreciseTimer)
        if move is not None:
            timer.timeout.connect(lambda: move(next(moves)))
        timer.start()
        self.run_for(duration)
        timer.stop()
        return self.pictures / (time.perf_counter() - start)


def slider_latency(watch, name, moves, settle=False):
    slider, times = watch.view.method_panel.form[name].slider, []
    slider.setFocus()
    for move in range(moves):
        before = watch.view.document.state
        key = Qt.Key.Key_Right if move < moves // 2 else Qt.Key.Key_Left

        def act(before=before, key=key):
            while watch.view.document.state is before:  # a step on a log scale may round to the same value
                QTest.keyClick(slider, key)

        times.append(watch.latency(act))
        watch.settle() if settle else watch.run_for(0.005)
    return statistics.median(times)


def dragging_rate(watch, widget, start, reach):
    QTest.mousePress(widget, LEFT, PLAIN, start)
    rate = watch.rate(2, lambda k: QTest.mouseMove(widget, start + reach * (abs(k % 80 - 40) / 40)))
    QTest.mouseRelease(widget, LEFT, PLAIN, start)
    watch.settle()
    return rate


def small_data(watch):
    view, target = watch.view, "≤ 33 ms"
    for name, symbol in (("noise", "σ"), ("min_support", "H"), ("subset_size", "s")):
        watch.open(State(Recipe(), PAPER_SETTINGS))
        latency = slider_latency(watch, name, 8 if symbol == "s" else 30)
        yield Figure(f"A move of {symbol} to the repainted result, paper's example", latency, target=target)
    watch.open(opening_state())
    for form, name, caption in (
        (view.method_panel.form, "noise", "σ"),
        (view.data_panel.form, "outlier_share", "ξ"),
    ):
        rate = dragging_rate(watch, form[name].slider, QPoint(90, 8), QPoint(60, 0))
        yield Figure(f"New curves while {caption} is dragged", rate, "a second", target="≥ 30")
    for settings, caption, target in (
        (opening_state().settings, "", "≥ 30"),
        (Settings(), ", Automatic", "≥ 60"),
    ):
        watch.open(State(Recipe(), settings))
        click(view.toolbar.buttons["drag"])
        rows = view.data_plot.picture.rows
        start = view.data_plot.position_of(rows.x[250], rows.y[250])
        rate = dragging_rate(watch, view.data_plot.viewport(), start, QPoint(60, -80))
        yield Figure(f"New curves while a point is dragged{caption}", rate, "a second", target=target)
    watch.open(opening_state())
    for speed, caption in (
        (60, "Playback at 60 steps a second, 501 rows"),
        (300, "Playback flat out, 501 rows"),
    ):
        watch.open(
            replace(opening_state(), settings=replace(opening_state().settings, n_trials=169 * speed // 60))
        )
        view.timeline.speed.show_value(speed)
        view.timeline.first()
        view.timeline.toggle()
        yield Figure(caption, watch.rate(2.5), "frames a second", target="60")
        view.timeline.last()


def shapes(watch):
    view, plot, ring = watch.view, watch.view.data_plot, SceneRecipe("ring")
    for settings, caption in ((scene_settings(ring), "Paper"), (Settings(shape="circle"), "Automatic")):
        watch.open(State(ring, settings))
        click(view.toolbar.buttons["drag"])
        start = plot.position_of(plot.picture.rows.x[25], plot.picture.rows.y[25])
        rate = dragging_rate(watch, plot.viewport(), start, QPoint(30, -40))
        yield Figure(
            f"New circles while one of 500 points is dragged, {caption}", rate, "a second", target="≥ 60"
        )
    click(view.toolbar.buttons["pan"])
    watch.open(State(SceneRecipe("room", 1_000_000), Settings(shape="plane", n_structures="auto")))
    rate = dragging_rate(watch, plot.viewport(), QPoint(200, 200), QPoint(200, 40))
    yield Figure("Turning a million points", rate, "frames a second", target="≥ 30")


def large_data(watch):
    view, plot, target = watch.view, watch.view.data_plot, "≤ 100 ms"
    watch.stall = 0.0
    click(view.toolbar.buttons["pan"])
    watch.open(State(Recipe(n_rows=1_000_000), opening_state().settings))
    middle = plot.viewport().rect().center()

    zooms = [
        watch.latency(lambda turn=turn: scroll(plot, turn)) for turn in (120, 120, 120, -120, -120, -120)
    ]
    yield Figure("Zoom, a million rows", statistics.median(zooms), target=target)
    QTest.mousePress(plot.viewport(), LEFT, PLAIN, middle)
    pans = [
        watch.latency(lambda k=k: QTest.mouseMove(plot.viewport(), middle + QPoint(9 * k, 0)))
        for k in range(1, 8)
    ]
    QTest.mouseRelease(plot.viewport(), LEFT, PLAIN, middle)
    yield Figure("Pan, a million rows", statistics.median(pans), target=target)
    for name, symbol in (("noise", "σ"), ("min_support", "H")):
        latency = slider_latency(watch, name, 6)
        yield Figure(f"A move of {symbol} to a provisional curve, a million rows", latency, target=target)
        watch.settle()
    settled = watch.latency(
        lambda: view.document.set(noise=0.13),
        lambda scene: scene.answer.state is view.document.state and not scene.answer.preview,
    )
    fresh = seconds(lambda: fit_afresh(view.document.rows().problem, view.document.state.settings), 1, False)
    watch.ticked = time.perf_counter()
    yield Figure(
        "A move of σ to the settled result, a million rows", settled, peer="one fresh fit", peer_value=fresh
    )
    watch.settle()
    start = time.perf_counter()
    press(watch.window, "Ctrl+T")
    watch.run_until(lambda: view.table.model.rowCount() == 1_000_000)
    yield Figure("The table of a million rows", time.perf_counter() - start)
    view.table.view.horizontalHeader().setSortIndicator(3, Qt.SortOrder.DescendingOrder)
    watch.settle()
    view.document.select(np.arange(0, 1_000_000, 3))
    watch.settle()
    view.timeline.go(80)
    watch.settle()
    press(watch.window, "Ctrl+T")
    view.timeline.last()
    yield Figure("Longest stall of the GUI thread in all of that", watch.stall, target=target)


def fit_afresh(problem, settings):
    from ransac_explorer.core.run import threaded_run
    from ransac_explorer.fit import fit

    return fit(problem, settings, threaded_run())


def switching(watch):
    for keys, caption in (
        ("Ctrl+2", "the Classify view"),
        ("Ctrl+3", "the Study view"),
        ("Ctrl+D", "a theme"),
    ):
        watch.run_for(0.05)
        watch.stall = 0.0
        press(watch.window, keys)
        watch.run_for(1)
        yield Figure(f"Longest stall on first switching to {caption}", watch.stall, target="≤ 50 ms")
        press(watch.window, "Esc")
        press(watch.window, "Ctrl+1")
        watch.settle()


def stopping(watch):
    runs = {
        "a million trials": State(Recipe(), replace(PAPER_SETTINGS, n_trials=1_000_000)),
        "a million rows, Paper": State(Recipe(n_rows=1_000_000), PAPER_SETTINGS),
        "a million rows, Automatic": State(Recipe(n_rows=1_000_000), Settings()),
        "Friedman #1, Automatic": State(Recipe("friedman", 5000, 10), Settings()),
    }
    for name, state in runs.items():
        times = []
        whole = seconds(lambda state=state: watch.open(state), 1, warm_up=False)
        for seed, share in enumerate((0.1, 0.25, 0.4, 0.55, 0.7), 1):
            watch.view.document.open(replace(state, source=replace(state.source, seed=seed)))
            watch.run_for(share * whole)
            start = time.perf_counter()
            press(watch.window, "Esc")
            watch.run_until(lambda: not any(job.label for job in watch.window.runner.jobs))
            times.append(time.perf_counter() - start)
            watch.settle()
        yield Figure(f"Esc until the threads rest, worst of five: {name}", max(times), target="≤ 200 ms")
    watch.view.document.open(runs["a million trials"])
    watch.run_for(0.3)
    start = time.perf_counter()
    watch.window.close()
    assert watch.window.runner.close(patience=30)
    yield Figure("Closing during a run", time.perf_counter() - start, target="≤ 1 s")


def pool_scaling():
    from ransac_explorer.fit import fit

    problem, settings = Recipe().sample().problem, replace(PAPER_SETTINGS, n_trials=30_000)
    runners, times, results = {workers: Runner(workers=workers) for workers in (1, 2)}, {1: [], 2: []}, {}
    for _ in range(41):
        for workers, runner in runners.items():
            start = time.perf_counter()
            runner.start(lambda run: fit(problem, settings, run), lambda r, k=workers: results.update({k: r}))
            while runner.busy:
                QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
            times[workers].append(time.perf_counter() - start)
    for runner in reversed(runners.values()):
        runner.close()
    assert np.array_equal(results[1].votes.point_supports, results[2].votes.point_supports)
    assert np.array_equal(results[1].fitted, results[2].fitted)
    two, one = (statistics.median(times[workers]) for workers in (2, 1))
    yield Figure("30,000 trials on a QThreadPool of two", two, peer="of one", peer_value=one, target="≥ 1.8×")


def start_up(home):
    def once(**environment):
        start, environment = time.time(), {**os.environ, "XDG_CONFIG_HOME": home, **environment}
        lines = subprocess.run(
            [sys.executable, "-c", START_UP], env=environment, capture_output=True, text=True
        )
        window, fit, stall = map(float, lines.stdout.split())
        return window - start, fit - start, stall

    usual = np.median([once() for _ in range(3)], axis=0)
    first = once(NUMBA_CACHE_DIR=f"{home}/numba")
    for run, figures, fit_target in (("Start-up", usual, "≤ 3 s"), ("The very first run", first, "≤ 20 s")):
        names, targets = ("the window", "the first fit", "longest stall"), ("≤ 1.5 s", fit_target, "≤ 100 ms")
        for name, value, target in zip(names, figures, targets, strict=True):
            yield Figure(f"{run}: {name}", float(value), target=target)


def measure():
    application = QApplication.instance() or QApplication([])
    with tempfile.TemporaryDirectory() as home:
        os.environ["XDG_DATA_HOME"] = os.environ["XDG_STATE_HOME"] = home
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, home)
        window = build_window()
        window.guards.clear()
        window.show()
        window.activateWindow()
        watch = Watch(window)
        watch.settle()
        yield from small_data(watch)
        yield from shapes(watch)
        yield from large_data(watch)
        yield from switching(watch)
        yield from stopping(watch)
        yield from pool_scaling()
        yield from start_up(home)
    application.quit()
