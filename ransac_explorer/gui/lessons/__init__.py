"""Teaching: lessons, presentation mode, and the timeline as an animation."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ransac_explorer.gui.window import Window


def install(window: "Window") -> None:
    """Fill the Lessons menu. Each part becomes a child of `window`, where `findChild` finds it."""
    from ransac_explorer.gui.lessons.animation import Animation
    from ransac_explorer.gui.lessons.lessons import Lessons
    from ransac_explorer.gui.lessons.presentation import Presentation

    Presentation(window, Lessons(window))
    window.menus["Lessons"].addSeparator()
    Animation(window)
