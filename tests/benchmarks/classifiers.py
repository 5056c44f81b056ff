"""The classifiers beside scikit-learn and cleanlab: accuracy under flipped labels, speed and frame rate."""

import os
import pickle
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from cleanlab.classification import CleanLearning
from sklearn.datasets import load_digits, make_classification
from sklearn.linear_model import LogisticRegression, SGDClassifier

from ransac_explorer import ROLAM, Adaline, KernelLMS, Radaline
from ransac_explorer.datasets import ClassRecipe, labelled
from tests.benchmarks.harness import Figure, seconds
from tests.classify.trials import accuracy, balanced_error, bundled, vertebral

SPLITS = 50


def clean_learning():
    # One process is its quickest setting at every size here.
    return CleanLearning(LogisticRegression(), seed=0, find_label_issues_kwargs={"n_jobs": 1})


def measure():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield from speed()
        yield from errors()
    yield from frame_rates()


def errors():
    def error(make, sets, flipped, splits=SPLITS):
        return 100 * np.mean([balanced_error(make, *data, flipped, splits) for data in sets])

    three, name = bundled().values(), "ROLAM balanced error, iris, wine and breast cancer"
    ours = error(ROLAM, three, 0.3)
    yield Figure(
        f"{name}, 30% flipped",
        ours,
        "%",
        "LogisticRegression",
        error(LogisticRegression, three, 0.3),
        "≤ 0.5×",
    )
    yield Figure(
        f"{name}, 30% flipped", ours, "%", "CleanLearning", error(clean_learning, three, 0.3), "≤ 0.75×"
    )
    clean = [error(make, three, 0) for make in (ROLAM, LogisticRegression)]
    yield Figure(f"{name}, clean", clean[0], "%", "LogisticRegression", clean[1], "≤ 1.5 points more")

    made = partial(make_classification, flip_y=0, n_clusters_per_class=1, random_state=7)
    others = {
        "ten digits": (load_digits(return_X_y=True), 2),
        "six classes": (made(900, 12, n_informative=8, n_classes=6), 10),
        "85/15 classes that overlap": (made(1000, 8, n_informative=4, weights=[0.85], class_sep=0.7), 20),
        "100 inputs, 200 rows": (made(200, 100, n_informative=10, n_redundant=30, class_sep=1.5), 10),
        "40 rows": (made(40, 5, n_informative=3, class_sep=1.5), 30),
    }
    if folder := os.environ.get("RANSAC_EXPLORER_DATA"):
        others |= {f"vertebral, {k} classes": (vertebral(Path(folder), k), SPLITS) for k in (2, 3)}
    for name, (data, splits) in others.items():
        for flipped in (0, 0.3):
            ours, theirs = (error(make, [data], flipped, splits) for make in (ROLAM, clean_learning))
            yield Figure(
                f"ROLAM balanced error, {name}, {flipped:.0%} flipped", ours, "%", "CleanLearning", theirs
            )

    for shape in ("imbalanced", "far-cluster"):
        samples = [labelled(shape, seed=seed) for seed in range(SPLITS)]
        ours, theirs = (
            100 * np.mean([accuracy(make().fit(*s), s.held_out.inputs, s.held_out.target) for s in samples])
            for make in (ROLAM, LogisticRegression)
        )
        yield Figure(f"ROLAM balanced accuracy, {shape}", ours, "%", "LogisticRegression", theirs, "≥ 95%")


def speed():
    for n_rows, n_inputs, target in ((1000, 5, ""), (100_000, 20, "2× faster")):
        X, y = labelled(n_rows=n_rows, n_inputs=n_inputs, flipped_share=0.3)
        size, peer = f"{n_rows:,} × {n_inputs}", seconds(partial(clean_learning().fit, X, y), 3)
        for make in (ROLAM, Radaline, KernelLMS):
            ours = seconds(partial(make().fit, X, y), 3)
            yield Figure(
                f"{make.__name__} fit, {size}", ours, "s", "CleanLearning", peer, target * (make is ROLAM)
            )
        rival = SGDClassifier(
            loss="squared_error", penalty=None, learning_rate="constant", eta0=1e-3, max_iter=20, tol=None
        )
        ours, peer = (seconds(partial(model.fit, X, y), 3) / 20 for model in (Adaline(epochs=20), rival))
        yield Figure(
            f"Adaline, one epoch of a whole fit, {size}", ours, "s", "SGDClassifier", peer, "no slower"
        )
    X, y = labelled(n_rows=1_000_000, n_inputs=5, flipped_share=0.3)
    yield Figure("ROLAM fit, 1,000,000 × 5", seconds(partial(ROLAM().fit, X, y), 1))
    for n_rows in (10_000, 100_000):
        model = KernelLMS(radius=0).fit(X[:n_rows], y[:n_rows])
        yield Figure(
            f"KernelLMS model after {n_rows:,} rows",
            len(pickle.dumps(model.predictor_)) / 1e3,
            "kB",
            target="bounded",
        )


def frame_rates():
    """A hand moves the slider of flipped labels without pause; a frame is a new fit, painted in every plot."""
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    from PySide6.QtCore import QEventLoop, QTimer
    from PySide6.QtWidgets import QApplication

    from ransac_explorer.classify.settings import ClassifierSettings
    from ransac_explorer.files.state import State
    from ransac_explorer.gui.window import Window
    from tests.gui.driving import settle

    application = QApplication.instance() or QApplication([])
    window = Window()
    window.resize(1280, 720)
    window.show()
    view = window.show_view("Classify")
    slider, painted = view.data_panel.form["flipped_share"].slider, set()
    paint = view.data_plot.paintEvent

    def note_frame(event):
        paint(event)
        painted.add(view.scene and view.scene.request.answer)

    view.data_plot.paintEvent = note_frame
    hand, loop = QTimer(interval=8), QEventLoop(application)
    hand.timeout.connect(lambda: slider.setSliderPosition(abs(int(time.perf_counter() * 125) % 80 - 40)))
    for shape, method in (("blobs", "rolam"), ("blobs", "radaline"), ("moons", "kernel-lms")):
        view.document.open(State(ClassRecipe(shape, n_rows=1000), ClassifierSettings(method)))
        settle(window)
        painted.clear()
        slider.setSliderDown(True)
        hand.start()
        QTimer.singleShot(2000, loop.quit)
        loop.exec()
        hand.stop()
        slider.setSliderDown(False)
        yield Figure(
            f"Classify view, {method} following a slider at 1,000 rows",
            len(painted) / 2,
            "frames/s",
            target="≥ 30",
        )
    window.guards.clear()
    window.close()
