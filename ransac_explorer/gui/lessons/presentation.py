"""Presentation mode: the whole screen, large type and thick lines, and only what a room can read."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt

from ransac_explorer.gui.fit.method_panel import MAIN
from ransac_explorer.gui.lessons.lessons import Lessons
from ransac_explorer.gui.theme import PRESENTATION_SCALE, themes
from ransac_explorer.gui.workspace import Workspace

if TYPE_CHECKING:
    from ransac_explorer.gui.window import Window

_STAGE = ("tools", "options", "timeline", "far-rows")
# What fits a projector of 1280×720 at the larger size.
PRESENTED: dict[str, tuple[str, ...]] = {
    "Fit": (
        *(*_STAGE, "data.source", "data.noise", "data.outlier_share", "mode", "method", *MAIN, "derived"),
        *("model-supports", "point-supports"),
    ),
}


class Presentation(QObject):
    def __init__(self, window: "Window", lessons: Lessons) -> None:
        super().__init__(window)
        self._window, self._lessons = window, lessons
        self.active = False
        self._state = Qt.WindowState.WindowNoState
        self._sizes: dict[Workspace, list[int]] = {}
        self._action = window.add_action("View", "Prese&ntation", self.toggle, "F5")
        self._action.setCheckable(True)
        window.escaped.connect(self._leave)
        window.view_built.connect(self._arrange)

    def toggle(self) -> None:
        window = self._window
        self.active = not self.active
        self._action.setChecked(self.active)
        self._lessons.usual_parts = PRESENTED if self.active else {}
        if self.active:
            self._state = window.windowState()
        # A projector with more pixels has no more room: the back row is as far away.
        screen = window.screen().size()
        fineness = max(1.0, 0.9 * min(screen.width() / 1280, screen.height() / 720))
        themes.use(scale=round(PRESENTATION_SCALE * fineness, 1) if self.active else 1.0)
        for view in window.views.values():
            self._arrange(view)
        window.setWindowState(self._state | Qt.WindowState.WindowFullScreen if self.active else self._state)
        if self.active:
            window.say("Page Down and Page Up step through the timeline. F5 or Esc ends the presentation.")

    def _leave(self) -> None:
        if self.active:
            self.toggle()

    def _arrange(self, view: object) -> None:
        if not isinstance(view, Workspace):
            return
        columns = view.splitters["columns"]
        if self.active:
            self._sizes[view] = columns.sizes()
        self._lessons.arrange(view)
        if not self.active and view in self._sizes:
            columns.setSizes(self._sizes.pop(view))
