"""The Fit view's plots for a command or another file, which have no place in the window."""

from collections.abc import Iterable

from ransac_explorer.groups.result import GroupedResult
from ransac_explorer.gui.document import Answer
from ransac_explorer.gui.exporting.figures import Panel, ensure_application, sheet_of
from ransac_explorer.gui.fit.document import Details
from ransac_explorer.gui.fit.groups_panel import coloured_lines
from ransac_explorer.gui.fit.scene import Director, Request
from ransac_explorer.gui.panels.parameter_pages import NOISE, parameter_picture, term_names
from ransac_explorer.gui.plots.picture import Picture
from ransac_explorer.gui.plots.plot import Plot
from ransac_explorer.gui.theme import Theme
from ransac_explorer.result import Result
from ransac_explorer.state.state import Rows, State

_MOST_PARAMETERS = 6


def fit_panels(state: State, rows: Rows, result: Result | GroupedResult) -> list[Panel]:
    """The data with its fit, then the four diagnostics or each parameter across the groups."""
    ensure_application()
    request = Request(start=False, results=isinstance(result, GroupedResult))
    pictures = Director().scene(Answer(state, rows, result, Details()), request).pictures
    if isinstance(result, Result):
        return sheet_of(hidden_plots(pictures.values()))
    lines = coloured_lines(result)
    names = term_names(lines)[:_MOST_PARAMETERS] or [NOISE]
    return sheet_of(hidden_plots([pictures["data"], *(parameter_picture(lines, name) for name in names)]))


def hidden_plots(pictures: Iterable[Picture]) -> list[Plot]:
    """They last until the event loop is next reached."""
    plots = []
    for picture in pictures:
        plots.append(plot := Plot(theme=Theme()))
        plot.show_picture(picture)
        plot.deleteLater()
    return plots
