"""Every way a result leaves the window: projects, rows, models, scripts, figures and the report."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ransac_explorer.gui.window import Window


def install(window: "Window") -> None:
    """Fill the File menu. Each part becomes a child of `window`, where `findChild` finds it."""
    from ransac_explorer.gui.exporting.exports import Exports
    from ransac_explorer.gui.exporting.projects import Projects
    from ransac_explorer.gui.exporting.recent import RecentFiles
    from ransac_explorer.gui.exporting.recovery import Recovery

    projects = Projects(window, RecentFiles(window))
    Exports(window, projects)
    Recovery(window, projects)
