"""Teaching: lessons and lectures, presentation mode, the first start, and the timeline as an animation."""

from functools import partial
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ransac_explorer.gui.window import Window


def install(window: "Window") -> None:
    """Fill the Lessons menu. Each part becomes a child of `window`, where `findChild` finds it."""
    from ransac_explorer.gui.lessons.animation import Animation
    from ransac_explorer.gui.lessons.authoring import Authoring
    from ransac_explorer.gui.lessons.clicker import click_through
    from ransac_explorer.gui.lessons.lessons import Lessons
    from ransac_explorer.gui.lessons.presentation import Presentation
    from ransac_explorer.gui.lessons.welcome import Welcome

    lessons = Lessons(window)
    window.steppers.append(partial(click_through, window, lessons, Presentation(window, lessons)))
    window.menus["Lessons"].addSeparator()
    Authoring(window, lessons)
    Animation(window)
    Welcome(window)
