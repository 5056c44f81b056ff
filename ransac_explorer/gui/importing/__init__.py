"""Every way a table gets into the window, and the choice of its columns."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ransac_explorer.gui.window import Window


def install(window: "Window") -> None:
    """The importer becomes a child of `window`, where `findChild` finds it."""
    from ransac_explorer.gui.importing.columns import ColumnPanel
    from ransac_explorer.gui.importing.importer import Importer

    importer = Importer(window)
    window.column_panel = lambda document: ColumnPanel(document, importer)
