"""The classifiers beside scikit-learn and cleanlab: accuracy under flipped labels, speed and frame rate."""

import os
import pickle
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from cleanlab.classification import CleanLearning
from PySide6.QtCore import QPoint, QSettings
from PySide6.QtWidgets import QApplication
from sklearn.datasets import load_digits, make_classification
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.preprocessing import scale

from ransac_explorer import ROLAM, Adaline, KernelLMS, Radaline
from ransac_explorer.classify.settings import METHODS, ClassifierSettings
from ransac_explorer.datasets import ClassRecipe, labelled
from ransac_explorer.gui.assembly import build_window
from ransac_explorer.state.state import State
from tests.benchmarks.harness import Figure, seconds
from tests.benchmarks.window import Watch, dragging_rate
from tests.classify.trials import accuracy, balanced_error, bundled, vertebral

SPLITS = 40


def clean_learning():
    # One process is its quickest setting at every size here.
    return CleanLearning(LogisticRegression(), seed=0, find_label_issues_kwargs={"n_jobs": 1})


def adaline(epochs):
    return Adaline(epochs=epochs)


def sgd(epochs):
    """The same rule."""
    return SGDClassifier(
        "squared_error", penalty=None, learning_rate="constant", eta0=1e-3, max_iter=epochs, tol=None
    )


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
        "≥ 2×",
    )
    yield Figure(
        f"{name}, 30% flipped", ours, "%", "CleanLearning", error(clean_learning, three, 0.3), "≥ 1.33×"
    )
    clean = [error(make, three, 0) for make in (ROLAM, LogisticRegression)]
    yield Figure(f"{name}, clean", clean[0], "%", "LogisticRegression", clean[1], "≤ 1.5 points more")

    made = partial(make_classification, flip_y=0, n_clusters_per_class=1, random_state=7)
    others = {
        "ten digits": (load_digits(return_X_y=True), 2),
        "six classes": (made(900, 12, n_informative=8, n_classes=6), 5),
        "85/15 classes that overlap": (made(1000, 8, n_informative=6, weights=[0.85], class_sep=0.4), 10),
        "100 inputs, 200 rows": (made(200, 100, n_informative=10, n_redundant=30, class_sep=1.5), 10),
        "40 rows": (made(40, 6, n_informative=4, class_sep=0.5), 20),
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
    for n_rows, n_inputs, target in ((1000, 5, ""), (100_000, 20, "≥ 2×")):
        X, y = labelled(n_rows=n_rows, n_inputs=n_inputs, flipped_share=0.3)
        size, peer = f"{n_rows:,} × {n_inputs}", seconds(partial(clean_learning().fit, X, y), 3)
        for make in (ROLAM, Radaline, KernelLMS):
            ours = seconds(partial(make().fit, X, y), 3)
            yield Figure(
                f"{make.__name__} fit, {size}", ours, "s", "CleanLearning", peer, target * (make is ROLAM)
            )
        fits = [[partial(make(epochs).fit, X, y) for epochs in (10, 50)] for make in (adaline, sgd)]
        # In turns, and often: a difference of two times is noisy.
        turns = [[[seconds(fit, 1, warm_up=False) for fit in pair] for pair in fits] for _ in range(11)]
        ours, peer = np.median(turns, axis=0)
        each = [(long - short) / 40 for short, long in (ours, peer)]
        yield Figure(f"Adaline, each epoch, {size}", each[0], "s", "SGDClassifier", each[1], "≥ 1×")
        yield Figure(
            f"Adaline, 10 epochs and judging every label, {size}", ours[0], "s", "SGDClassifier", peer[0]
        )
    for name, (X, y) in {
        "ten digits, 1,797 × 64": load_digits(return_X_y=True),
        "2,000 × 200": make_classification(2000, 200, n_informative=20, flip_y=0.2, random_state=0),
    }.items():
        ours, peer = (seconds(partial(make().fit, scale(X), y), 1) for make in (ROLAM, clean_learning))
        yield Figure(f"ROLAM fit, {name}", ours, "s", "CleanLearning", peer)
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
    """The pointer drags the slider of flipped labels; a frame is a new fit, painted in the whole window."""
    application = QApplication.instance() or QApplication([])
    with tempfile.TemporaryDirectory() as folder:
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, folder)
        window = build_window()
        window.show()
        slider = window.show_view("Classify").data_panel.form["flipped_share"].slider
        watch = Watch(window)
        for shape, method in (("blobs", "rolam"), ("blobs", "radaline"), ("moons", "kernel-lms")):
            watch.open(State(ClassRecipe(shape, n_rows=1000), ClassifierSettings(method)))
            rate = dragging_rate(watch, slider, QPoint(10, 8), QPoint(170, 0))
            yield Figure(
                f"New {METHODS[method]} boundaries while a slider is dragged, 1,000 rows",
                rate,
                "a second",
                target="≥ 30",
            )
        window.close()
        application.processEvents()
