"""Presentation mode: the whole screen, large type and thick lines, and only what a room can read."""

from PySide6.QtCore import QEvent, QObject, QSize, Qt, QTimer

from ransac_explorer.gui.fit.method_panel import MAIN
from ransac_explorer.gui.lessons.lessons import Lessons
from ransac_explorer.gui.theme import PRESENTATION_SCALE, themes
from ransac_explorer.gui.window import Window
from ransac_explorer.gui.workspace import Workspace

# What fits a projector of 1280×720 at the larger size.
PRESENTED: dict[str, tuple[str, ...]] = {
    "Fit": (
        *("data.source", "data.noise", "data.outlier_share", "scene.noise", "scene.outlier_share"),
        *("structures", "mode", "method", *MAIN, "derived"),
        *("tools", "options", "timeline", "far-rows", "changes", "model-supports", "point-supports"),
    ),
}
_SMALL_PLOTS_SHARE = 0.25


def presentation_scale(size: QSize) -> float:
    """Type grows with the screen's pixels, since the back row is no nearer to a sharper projector."""
    fineness = min(size.width() / 1280, size.height() / 720)
    return max(1.0, round(PRESENTATION_SCALE * (fineness if fineness < 1 else max(1, 0.9 * fineness)), 1))


class Presentation(QObject):
    def __init__(self, window: Window, lessons: Lessons) -> None:
        super().__init__(window)
        self._window, self._lessons = window, lessons
        self.active = False
        self._state = Qt.WindowState.WindowNoState
        self._sizes: dict[Workspace, list[int]] = {}
        self._resized = QTimer(self, singleShot=True, interval=0)
        self._resized.timeout.connect(self._rescale)
        self._action = window.add_action("View", "Prese&ntation", self.toggle, "F5")
        self._action.setCheckable(True)
        window.escaped.connect(self._leave)
        window.view_built.connect(self._arrange)
        lessons.changed.connect(lambda: self._arrange(lessons.view))

    def toggle(self) -> None:
        window = self._window
        self.active = not self.active
        self._action.setChecked(self.active)
        self._lessons.usual_parts = PRESENTED if self.active else {}
        if self.active:
            self._state = window.windowState()
            self._sizes = {view: view.splitters["columns"].sizes() for view in self._workspaces()}
            window.installEventFilter(self)
        else:
            window.removeEventFilter(self)
        for view in self._workspaces():
            self._lessons.arrange(view)
        self._rescale()
        window.setWindowState(self._state | Qt.WindowState.WindowFullScreen if self.active else self._state)
        if self.active:
            window.say("Page Down goes on, and Page Up goes back. F5 or Esc ends the presentation.")
        else:
            window.status.clearMessage()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._resized.start()
        return False

    def _workspaces(self) -> list[Workspace]:
        return [view for view in self._window.views.values() if isinstance(view, Workspace)]

    def _leave(self) -> None:
        if self.active:
            self.toggle()

    def _rescale(self) -> None:
        themes.use(scale=presentation_scale(self._window.size()) if self.active else 1.0)
        for view in self._workspaces():
            self._share_width(view)

    def _arrange(self, view: object) -> None:
        if self.active and isinstance(view, Workspace):
            self._share_width(view)

    def _share_width(self, view: Workspace) -> None:
        columns, width = view.splitters["columns"], self._window.width()
        before = [] if self.active else self._sizes.pop(view, [])
        # Earlier widths suit only the same columns, and a hidden one's is given as 0.
        if all(before[:3]) and [*map(bool, before)] == [*map(bool, columns.sizes())]:
            columns.setSizes(before)
        else:
            sidebar, others = view.sidebar.minimumWidth(), round(_SMALL_PLOTS_SHARE * width)
            columns.setSizes([sidebar, width - sidebar - others, *[others] * (columns.count() - 2)])
