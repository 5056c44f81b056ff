"""The Fit view's plots for a command, which has no window and may have no display."""

from ransac_explorer.gui.document import Answer
from ransac_explorer.gui.exporting.figures import Panel, ensure_application, sheet_of
from ransac_explorer.gui.fit.document import Details
from ransac_explorer.gui.fit.scene import Director, Request
from ransac_explorer.gui.plots.plot import Plot
from ransac_explorer.gui.theme import Theme
from ransac_explorer.result import Result
from ransac_explorer.state.state import Rows, State


def fit_panels(state: State, rows: Rows, result: Result) -> list[Panel]:
    """The data with its fit, then the four diagnostics."""
    ensure_application()
    scene = Director().scene(Answer(state, rows, result, Details()), Request(start=False))
    plots = [Plot(theme=Theme()) for _ in scene.pictures]
    for plot, picture in zip(plots, scene.pictures.values(), strict=True):
        plot.show_picture(picture)
        plot.deleteLater()
    return sheet_of(plots)
