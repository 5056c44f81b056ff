"""Saving the study on show as the folder that the command writes."""

from functools import partial
from pathlib import Path

from ransac_explorer.core.run import Run
from ransac_explorer.gui.study.figures import panel_of, save_panel
from ransac_explorer.gui.study.live import Snapshot
from ransac_explorer.gui.window import Window
from ransac_explorer.study.charts import Chart
from ransac_explorer.study.journal import Journal
from ransac_explorer.study.report import write_report


def save_study(window: Window, snapshot: Snapshot, folder: Path) -> None:
    """In the background. Runs that the folder already holds of this study are kept."""
    start = partial(window.runner.start, label="Saving the study", essential=True)

    def save_figures(charts: dict[str, Chart]) -> None:
        # One at a time, since each is laid out on the GUI thread.
        if not charts:
            window.say(f"Saved {len(snapshot.results):,} runs, the figures and a report in '{folder}'.")
            return
        name = next(iter(charts))
        panel = panel_of(charts.pop(name))
        start(lambda _: save_panel(folder, name, panel), lambda _: save_figures(charts))

    start(partial(_save_results, snapshot, folder), save_figures)


def _save_results(snapshot: Snapshot, folder: Path, run: Run) -> dict[str, Chart]:
    study = snapshot.study
    journal = Journal(folder, study)
    journal.finished |= {study.key(record): record for record in snapshot.results}
    journal.rewrite()
    charts = snapshot.charts | study.illustrations(run)
    write_report(folder, study, snapshot.results, charts)
    return charts
