"""Tuning by eye: a map over two settings, pinned fits, and other seeds."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ransac_explorer.gui.window import Window


def install(window: "Window") -> None:
    """Fill the Tune menu. The panel becomes a child of `window`, where `findChild` finds it."""
    from ransac_explorer.gui.tuning.panel import TunePanel

    TunePanel(window)
