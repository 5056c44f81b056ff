"""Redraw the pictures in assets/ from the real window: `./run pictures [NAME ...]`."""

import argparse
import os
import tempfile
import time
from pathlib import Path

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

import numpy as np
from PIL import Image
from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication

from ransac_explorer.datasets import SceneRecipe
from ransac_explorer.gui.assembly import build_window
from ransac_explorer.gui.fit.model_panel import ModelPanel
from ransac_explorer.gui.fit.results_panel import ResultsPanel
from ransac_explorer.gui.fit.series_panel import SeriesPanel
from ransac_explorer.gui.lessons.animation import Animation
from ransac_explorer.gui.lessons.lessons import Lessons
from ransac_explorer.gui.theme import themes
from ransac_explorer.gui.tuning.panel import TunePanel
from ransac_explorer.tables.memory import table_of
from ransac_explorer.tables.selection import choose as choose_columns
from tests import guide_files
from tests.groups.plates import plates
from tests.gui.driving import choose, click, pixels, press, settle, type_into, wait_until
from tests.gui.teaching import click_row, open_lesson, present
from tests.tables.stones import stones

ASSETS = Path(__file__).parent.parent / "assets"
_PATIENCE_SECONDS = 900


def refit(window):
    """So that the status bar gives a fit's time, not that of loading the compiled code."""
    window.document.cache = None
    window.document.refit()
    settle(window)


def opening(window):
    """The Fit view as it opens."""


def tuning(window):
    tune = window.findChild(TunePanel)
    window.view.shown["start"].setChecked(False)
    window.document.set(noise=0.04, min_support=30)
    press(window, "Ctrl+P")
    settle(window)
    press(window, "Ctrl+Z")
    click(tune.seeds.button)


def lesson(window):
    open_lesson(window, "how-many-trials")


def presentation(window):
    themes.use(dark=True)
    present(window)
    open_lesson(window, "one-trial").timeline.go(14)
    window.statusBar().clearMessage()


def trial_by_hand(window):
    view = open_lesson(window, "three-points")
    click(window.findChild(Lessons).card.onward)
    settle(window)
    for row in (1, 2, 4):
        click_row(view.data_plot, row)


def classify(window):
    window.show_view("Classify")


def study(window):
    choose(window.show_view("Study").panel.study, "The paper's Case I")


def first_look(window):
    frame = stones().assign(mine=lambda frame: np.where(frame.polish + frame.length > 11, "north", "south"))
    frame.loc[::37, "polish"] = np.nan
    table = table_of(frame.assign(price=frame.price + 60 * (frame.mine == "north")))
    window.open_table(table, choose_columns(table, group="mine"), "Generated stones", is_guess=True)


def groups(window):
    table = table_of(plates(4, spread=8)[["drug", "dose", "response"]])
    window.open_table(table, choose_columns(table, group="drug"), "Generated plates")
    window.document.set(model="dose-response", shared=("bottom", "top"))


def planes(window):
    window.view.open_example(SceneRecipe("room", 2500, outlier_share=0.15))
    window.view.set_tab("Results")


def open_frame(window, frame, name):
    table = table_of(frame)
    window.open_table(table, choose_columns(table), name)
    settle(window, _PATIENCE_SECONDS)
    refit(window)


def sensor_log(window):
    open_frame(window, guide_files.sensor_log(), "Generated log")
    click(window.findChild(SeriesPanel).button)


def ec50(window):
    open_frame(window, guide_files.assay(), "Generated assay")
    choose(window.findChild(ModelPanel).choice, "Dose response, 4")


def calibration(window):
    open_frame(window, guide_files.standards(), "Generated standards")
    choose(window.findChild(ModelPanel).choice, "Straight line")
    settle(window, _PATIENCE_SECONDS)
    type_into(
        window.findChild(ResultsPanel).read_off.field, " ".join(map(str, guide_files.unknowns().absorbance))
    )


SCENES = {
    "timeline.gif": opening,
    "window.png": opening,
    "tuning.png": tuning,
    "lesson.png": lesson,
    "presentation.png": presentation,
    "trial-by-hand.png": trial_by_hand,
    "first-look.png": first_look,
    "groups.png": groups,
    "sensor-log.png": sensor_log,
    "ec50.png": ec50,
    "calibration.png": calibration,
    "planes.png": planes,
    "classify.png": classify,
    "study.png": study,
}


def draw(name, folder):
    """Each picture gets a window of its own, with no preferences."""
    with tempfile.TemporaryDirectory() as home:
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, home)
        window = build_window()
        themes.use(dark=False)
        window.show()
        window.activateWindow()
        settle(window)
        refit(window)
        SCENES[name](window)
        settle(window, _PATIENCE_SECONDS)
        idle = time.perf_counter() + 1  # the breakdown plot's reruns begin once the window rests
        wait_until(lambda: time.perf_counter() > idle)
        settle(window, _PATIENCE_SECONDS)
        wait_until(window.status.stopper.isHidden)
        if name.endswith(".gif"):
            window.findChild(Animation).export(folder / name)
            settle(window)
        else:
            Image.fromarray(pixels(window)).save(folder / name, optimize=True)
        assert not window.banner.messages, window.report or window.banner.messages
        window.close()
        window.deleteLater()


def main():
    parser = argparse.ArgumentParser(prog="./run pictures", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(SCENES)}; all if none")
    parser.add_argument("--folder", type=Path, default=ASSETS)
    args = parser.parse_args()
    if unknown := set(args.names) - set(SCENES):
        parser.error(f"there is no picture {min(unknown)}")
    application = QApplication([])
    for name in args.names or SCENES:
        draw(name, args.folder)
        print(f"{name}: {(args.folder / name).stat().st_size / 1000:.0f} kB", flush=True)
    application.quit()


if __name__ == "__main__":
    main()
