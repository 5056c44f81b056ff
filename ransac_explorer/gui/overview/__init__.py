"""The first look at a table: a gallery of scatter plots, and the list of its columns."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ransac_explorer.gui.window import Window


def install(window: "Window") -> None:
    """The first look becomes a child of `window`, where `findChild` finds it."""
    from ransac_explorer.gui.overview.first_look import FirstLook

    FirstLook(window)
