"""A study's charts as PNG files, drawn by the same plots as in the window."""

from pathlib import Path

from ransac_explorer.gui.exporting.figures import Panel, ensure_application, save_figure
from ransac_explorer.gui.plots.plot import Plot
from ransac_explorer.gui.study.pictures import picture_of
from ransac_explorer.gui.theme import Theme
from ransac_explorer.study.charts import Chart


def panel_of(chart: Chart) -> Panel:
    """Call it on the GUI thread."""
    plot = Plot(theme=Theme())
    plot.show_picture(picture_of(chart))
    panel = Panel.of(plot)
    plot.deleteLater()
    return panel


def save_panel(folder: Path, name: str, panel: Panel) -> None:
    save_figure(folder / f"{name}.png", [panel])


def save_charts(folder: Path, charts: dict[str, Chart]) -> None:
    """For a command: it needs no window, and no display."""
    ensure_application()
    for name, chart in charts.items():
        save_panel(folder, name, panel_of(chart))
