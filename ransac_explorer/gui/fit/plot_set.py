"""The Fit view's plot widgets, under the names that a `Scene` gives its pictures."""

from ransac_explorer.gui.document import Document
from ransac_explorer.gui.fit import diagnostics, success_picture, summary
from ransac_explorer.gui.panels.widgets import tip
from ransac_explorer.gui.plots.plot import Plot
from ransac_explorer.gui.plots.row_plot import RowPlot


def make_plots(document: Document) -> dict[str, Plot]:
    """Those whose points are rows of the data are `RowPlot`s, and share the document's selection."""

    def describe(number: int) -> str:
        return summary.describe_row(document.answer, number)

    plots: dict[str, Plot] = {
        name: Plot(title, header_lines=3 if name == "breakdown" else 2)
        for name, title in diagnostics.TITLES.items()
        if name != "point-supports"
    }
    plots |= {
        "data": RowPlot(document, describe, "Data"),
        "other": RowPlot(document, describe, "Other"),
        "point-supports": RowPlot(document, describe, diagnostics.TITLES["point-supports"]),
        "residuals": RowPlot(document, describe, "Residuals", header_lines=0),
        "followed": Plot("Rows followed"),
        "success": Plot(success_picture.TITLE),
    }
    for plot in plots.values():
        if not isinstance(plot, RowPlot):  # which does this itself
            plot.hold_during(document)
    for name, text in {**diagnostics.ABOUT, "success": success_picture.ABOUT}.items():
        plots[name].about = tip(text)
    plots["data"].link(plots["other"])
    return plots
