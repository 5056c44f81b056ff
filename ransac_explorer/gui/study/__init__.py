"""The Study view, and what studies add to the Fit view: rival curves and observed breakdown."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ransac_explorer.gui.window import Window


def install(window: "Window") -> None:
    from ransac_explorer.gui.study.observed import ObservedBreakdown
    from ransac_explorer.gui.study.rivals import RivalCurves

    view = window.view_named("Fit")
    RivalCurves(view)
    ObservedBreakdown(view)
