"""The analysis on show, applied to many files."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ransac_explorer.gui.window import Window


def install(window: "Window") -> None:
    """The panel becomes a child of `window`, where `findChild` finds it."""
    from ransac_explorer.gui.many_files.panel import FilesPanel

    FilesPanel(window)
