"""Every export, small and large, beside pandas; the estimators' own cost; and the commands' wall times."""

import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from ransac_explorer import PointWiseRANSAC, datasets, load_model, read_table, save_model
from ransac_explorer.core.run import threaded_run
from ransac_explorer.core.settings import PAPER_SETTINGS, Settings
from ransac_explorer.export.curves import curve_columns
from ransac_explorer.export.report import report_html
from ransac_explorer.export.rows import inlier_columns, result_columns
from ransac_explorer.export.script import python_script
from ransac_explorer.export.writer import write_columns
from ransac_explorer.fit import fit
from ransac_explorer.formats.project import Project, load_project, save_project
from ransac_explorer.state.state import State, TableSource
from ransac_explorer.tables.selection import choose
from tests.benchmarks.harness import Figure, seconds

SMALL, WORKBOOK, LARGE = 501, 30_000, 1_000_000


def measure():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        yield from estimator(folder)
        for n_rows in (SMALL, WORKBOOK, LARGE):
            yield from exports(folder, n_rows)
        yield from commands(folder)
        yield from figures(folder)


def estimator(folder):
    sample, names = datasets.case_1(), PointWiseRANSAC().get_params()
    paper = PointWiseRANSAC(**{name: value for name, value in vars(PAPER_SETTINGS).items() if name in names})
    engine = seconds(lambda: fit(sample.problem, PAPER_SETTINGS, threaded_run()), 200)
    yield Figure(
        "paper fit, estimator", seconds(lambda: paper.fit(*sample), 200), "s", "the engine alone", engine
    )
    model, path = PointWiseRANSAC().fit(*sample), folder / "model.json"
    yield Figure("predict 501 rows", seconds(lambda: model.predict(sample.X), 200))
    yield Figure("save a model", seconds(lambda: save_model(model, path)))
    yield Figure("load a model", seconds(lambda: load_model(path)))


def exports(folder, n_rows):
    path = folder / f"{n_rows}.csv"
    X, y = datasets.case_1(n_rows=n_rows)
    sites = np.random.default_rng(0).choice(["north", "south"], n_rows)
    pd.DataFrame({"site": sites, "x": X[:, 0].round(6), "y": y.round(6)}).to_csv(path, index=False)
    table = read_table(path)
    state = State(TableSource(table, choose(table, "y", ["x"])), Settings())
    rows = state.rows()
    result = fit(rows.problem, state.settings, threaded_run())
    write_columns(folder / "rows.csv", result_columns(rows, result))
    frame, size = pd.read_csv(folder / "rows.csv"), f"{n_rows:,} rows"

    def timed(work):
        return seconds(work, 9) if n_rows == SMALL else seconds(work, 1, warm_up=False)

    def beside(name, ours, peer, theirs):
        return Figure(f"{name}, {size}", timed(ours), "s", peer, timed(theirs))

    def write(columns, name):
        return lambda: write_columns(folder / name, columns(rows, result))

    if n_rows < LARGE:
        yield beside(
            "rows as xlsx",
            write(result_columns, "a.xlsx"),
            "pandas to_excel",
            lambda: frame.to_excel(folder / "b.xlsx", index=False),
        )
    if n_rows == WORKBOOK:
        return
    yield beside(
        "rows as CSV",
        write(result_columns, "a.csv"),
        "pandas to_csv",
        lambda: frame.to_csv(folder / "b.csv", index=False),
    )
    yield beside(
        "inliers as CSV",
        write(inlier_columns, "a.csv"),
        "pandas to_csv",
        lambda: frame.loc[result.inlier_mask, ["site", "x", "y"]].to_csv(folder / "b.csv", index=False),
    )
    project = folder / "a.ransac"
    yield Figure(
        f"curve on a grid, {size}", timed(lambda: write_columns(folder / "a.csv", curve_columns(result)))
    )
    yield Figure(f"save a project, {size}", timed(lambda: save_project(project, Project.of(state, result))))
    yield Figure(f"load a project, {size}", timed(lambda: load_project(project)))
    yield Figure(f"Copy as Python, {size}", timed(lambda: python_script(state, rows)))
    yield Figure(f"report without plots, {size}", timed(lambda: report_html("", rows, result)))


def commands(folder):
    def wall(words, repeats):
        command = [sys.executable, "-m", "ransac_explorer", *words.split()]
        return seconds(
            lambda: subprocess.run(command, cwd=folder, check=True, capture_output=True), repeats, False
        )

    yield Figure("--help", wall("--help", 5), target="< 0.3 s")
    yield Figure("fit --help", wall("fit --help", 5), target="< 0.3 s")
    for n_rows, repeats in ((SMALL, 3), (LARGE, 1)):
        fitting = f"fit {n_rows}.csv --target y --inputs x --output a.csv --save-model m.json"
        yield Figure(f"fit command with --output, {n_rows:,} rows", wall(fitting, repeats))
        yield Figure(
            f"predict command, {n_rows:,} rows", wall(f"predict m.json {n_rows}.csv --output a.csv", repeats)
        )


def figures(folder):
    from PySide6.QtCore import QSettings

    from ransac_explorer.gui.assembly import build_window
    from ransac_explorer.gui.exporting.figures import FORMATS, ensure_application, save_figure, sheet_of
    from tests.gui.driving import settle, wait_until

    ensure_application()
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(folder))
    window = build_window()
    window.show()

    def longest_stall(work):
        settle(window)
        job, beats = window.runner.start(work), [time.perf_counter()]
        wait_until(lambda: beats.append(time.perf_counter()) or not job.running)
        return np.diff(beats).max()

    for n_rows in (SMALL, LARGE):
        table = read_table(folder / f"{n_rows}.csv")
        window.open_table(table, choose(table, "y", ["x"]))
        settle(window)
        plots, answer, size = list(window.view.plots().values()), window.document.answer, f"{n_rows:,} rows"
        yield Figure(
            f"take all plots, on the GUI thread, {size}",
            seconds(partial(sheet_of, plots), 3),
            target="< 100 ms",
        )
        panels = sheet_of(plots)
        for kind in FORMATS:
            yield Figure(
                f"all plots as {kind.upper()}, {size}",
                seconds(partial(save_figure, folder / f"a.{kind}", panels), 3),
            )
    works = {
        "PNG": lambda run: save_figure(folder / "a.png", panels),
        "rows": lambda run: write_columns(folder / "a.csv", result_columns(answer.rows, answer.result)),
        "project": lambda run: save_project(folder / "a.ransac", Project.of(answer.state, answer.result)),
    }
    for name, work in works.items():
        yield Figure(
            f"longest stall while writing the {name}, {size}", longest_stall(work), target="< 100 ms"
        )
    window.close()
