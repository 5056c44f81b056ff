"""The first start after installing: the window with nothing compiled, and then the first fit of each kind."""

import json
import os
import subprocess
import sys
import tempfile
import time

from tests.benchmarks.harness import Figure


def states():
    from ransac_explorer.classify.settings import ClassifierSettings
    from ransac_explorer.core.settings import Settings
    from ransac_explorer.datasets import ClassRecipe, Recipe, SceneRecipe
    from ransac_explorer.state.state import State

    # Other data than the warm-up's own.
    yield "Automatic", "Fit", State(Recipe("sine", 800, seed=1), Settings())
    yield "an equation", "Fit", State(Recipe("peak", 200, outlier_share=0.1), Settings(model="gaussian"))
    yield "a series", "Fit", State(Recipe("sensor", 3000, outlier_share=0.05, seed=1), Settings())
    yield "a shape", "Fit", State(SceneRecipe("ellipse", 1000, seed=1), Settings(shape="ellipse"))
    yield "a classifier", "Classify", State(ClassRecipe("moons", seed=1), ClassifierSettings())


def session(started, waits):
    """Prints each figure by its name. If it `waits`, the user does nothing until all is compiled."""
    from ransac_explorer.gui import launch

    def visit(window):
        from PySide6.QtCore import QTimer

        from ransac_explorer.gui.idle_compiler import IdleCompiler
        from tests.benchmarks.window import Watch

        watch, compiler, figures = Watch(window), window.findChild(IdleCompiler), {}
        if not waits:
            compiler.stop()
        watch.run_until(lambda: window.document.result)
        figures["the first fit"] = time.time() - started
        if waits:
            watch.run_until(lambda: compiler.process)
            watch.stall = 0.0
            while compiler.process.poll() is None:
                watch.run_for(0.1)
            figures["every kernel compiled"] = time.time() - started
            figures["longest stall while they compile"] = watch.stall
        for name, view, state in states():
            begun, document = time.perf_counter(), window.show_view(view).document
            document.open(state)
            while window.runner.busy:
                watch.run_for(0.005)
            assert document.result, document.answer.error
            figures[f"then the first fit of {name}"] = time.perf_counter() - begun
        print(json.dumps(figures))
        QTimer.singleShot(0, window.close)

    launch._run(visit)


def measure():
    def run(way):
        with tempfile.TemporaryDirectory() as home:
            fresh = dict.fromkeys(("XDG_CONFIG_HOME", "NUMBA_CACHE_DIR"), home)
            environment = {"QT_QPA_PLATFORM": "offscreen", **os.environ, **fresh}
            command = [sys.executable, "-m", __name__, str(time.time()), way]
            return json.loads(subprocess.check_output(command, env=environment))

    idle, on_demand = run("waits"), run("hurries")
    for name, value in idle.items():
        peer = on_demand.get(name) if name.startswith("then") else None
        yield Figure(
            f"After installing: {name}", value, peer="compiled on demand" if peer else "", peer_value=peer
        )


if __name__ == "__main__":
    session(float(sys.argv[1]), waits=sys.argv[2] == "waits")
