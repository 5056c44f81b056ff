"""The dialog in which a teacher words a lesson and picks its controls."""

from PySide6.QtWidgets import (
    QAbstractButton,
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QGridLayout,
    QLineEdit,
    QPlainTextEdit,
    QWidget,
)

from ransac_explorer.formats.project import Project
from ransac_explorer.gui.fit.view import FitView
from ransac_explorer.gui.panels.controls import Control
from ransac_explorer.gui.panels.widgets import Button, Fold, column, label, row
from ransac_explorer.gui.plots.plot import Plot
from ransac_explorer.gui.theme import themes
from ransac_explorer.gui.workspace import Workspace
from ransac_explorer.lessons.lesson import Lesson

_ALWAYS = ("timeline", "far-rows")
_CAPTIONS = {
    "data.source": "choice of data",
    "mode": "Paper or Automatic",
    "method": "choice of method",
    "preset": "the paper's values",
    "derived": "t, β, N and N′",
    "kind": "choice of plot",
    "show": "Show menu",
    "rows": "table of rows",
    "tune": "Tune panel",
}


def offered_parts(view: Workspace) -> dict[str, dict[str, str]]:
    """Under each heading, the parts that can be shown or hidden alone, with their captions."""
    wholes = [part for name, part in view.parts.items() if isinstance(part, Fold) or name in view.small]
    groups: dict[str, dict[str, str]] = {"Data": {}, "Method": {}, "Tools": {}, "Plots": {}}
    for name, part in view.parts.items():
        is_holder = part not in wholes and any(_inside(part, other) for other in view.parts.values())
        if name in (*_ALWAYS, "lesson") or is_holder or any(_inside(whole, part) for whole in wholes):
            continue
        if name.startswith("data."):
            group = "Data"
        else:
            group = "Plots" if name in view.small else "Method" if _inside(view.sidebar, part) else "Tools"
        groups[group][name] = _CAPTIONS.get(name) or _caption(name, part)
    if isinstance(view, FitView):
        groups["Plots"]["coefficients"] = "coefficients"
    return groups


def _inside(outer: QWidget, inner: QWidget) -> bool:
    return outer is not inner and outer.isAncestorOf(inner)


def _caption(name: str, part: QWidget) -> str:
    if isinstance(part, Control):
        return part.name.text()
    if isinstance(part, Fold):
        return "more settings"
    plot = part.findChild(Plot)
    words = plot.accessibleName() if plot else part.text() if isinstance(part, QAbstractButton) else ""
    return (words or name.replace("-", " ")).lower()


class LessonEditor(QDialog):
    """It starts from the words of `current`, and from the controls that are on show."""

    def __init__(self, view: Workspace, current: Lesson | None) -> None:
        super().__init__(view.main_window)
        self.setWindowTitle("Save as a lesson")
        self.title = QLineEdit(current.title if current else "", placeholderText="Title", maxLength=120)
        self.text = QPlainTextEdit(placeholderText="A few sentences on what is on the screen")
        self.task = QPlainTextEdit(placeholderText="Something for the student to try")
        for box, words, lines in ((self.text, "text", 6), (self.task, "task", 3)):
            box.setPlainText(getattr(current, words, ""))
            box.setTabChangesFocus(True)
            box.setAccessibleName(box.placeholderText())
            box.setMinimumHeight(round((16 * lines + 6) * themes.current.scale))
            box.setMaximumHeight(box.minimumHeight())
        self.ticks: dict[str, QCheckBox] = {}
        grid = QGridLayout()
        grid.setHorizontalSpacing(18)
        grid.setVerticalSpacing(3)
        for place, (heading, parts) in enumerate(offered_parts(view).items()):
            grid.addWidget(label(heading, "muted"), 0, place)
            for line, (name, caption) in enumerate(parts.items(), 1):
                self.ticks[name] = QCheckBox(caption)
                self.ticks[name].setChecked(view.shown_parts is None or name in view.shown_parts)
                grid.addWidget(self.ticks[name], line, place)
        self.all, self.none = Button("all", kind="link"), Button("none", kind="link")
        self.all.clicked.connect(lambda: self._tick_all(True))
        self.none.clicked.connect(lambda: self._tick_all(False))
        buttons = QDialogButtonBox()
        self.save_button = buttons.addButton("Save…", QDialogButtonBox.ButtonRole.AcceptRole)
        buttons.addButton("Cancel", QDialogButtonBox.ButtonRole.RejectRole)
        self.save_button.setDefault(True)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.title.textChanged.connect(self._require_title)
        self._require_title()
        opening = label(
            "The lesson opens on the data, settings, plot and step that are on show now.", "muted"
        )
        controls = row(label("Controls to show", "heading"), None, self.all, self.none)
        self.setLayout(column(opening, self.title, self.text, self.task, controls, grid, buttons, margin=12))

    def lesson(self, project: Project, tuning: dict[str, str] | None) -> Lesson:
        ticked = [name for name, tick in self.ticks.items() if tick.isChecked()]
        show = None if len(ticked) == len(self.ticks) else (*ticked, *_ALWAYS)
        words = (box.toPlainText().strip() for box in (self.text, self.task))
        return Lesson(project, self.title.text().strip(), next(words), next(words), show, tuning)

    def _tick_all(self, ticked: bool) -> None:
        for tick in self.ticks.values():
            tick.setChecked(ticked)

    def _require_title(self) -> None:
        self.save_button.setEnabled(bool(self.title.text().strip()))
