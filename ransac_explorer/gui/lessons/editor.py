"""The dialog in which a teacher words a lesson, picks its controls and sets its questions."""

from msgspec.structs import replace
from PySide6.QtWidgets import (
    QAbstractButton,
    QCheckBox,
    QDialog,
    QGridLayout,
    QLineEdit,
    QPlainTextEdit,
    QStackedWidget,
    QWidget,
)

from ransac_explorer.datasets import SceneRecipe
from ransac_explorer.gui.exporting.dialogs import accept_or_cancel
from ransac_explorer.gui.fit.view import FitView
from ransac_explorer.gui.lessons.question_form import QuestionForm
from ransac_explorer.gui.panels.controls import Control
from ransac_explorer.gui.panels.widgets import Button, Fold, Switch, column, holder, label, row
from ransac_explorer.gui.plots.plot import Plot
from ransac_explorer.gui.theme import themes
from ransac_explorer.gui.workspace import Workspace
from ransac_explorer.lessons.lesson import Lesson, Script
from ransac_explorer.lessons.measures import MEASURES, Attempt

_ALWAYS = ("timeline", "far-rows")
_CAPTIONS = {
    "data.source": "choice of data",
    "mode": "Paper or Automatic",
    "method": "choice of method",
    "preset": "the paper's values",
    "derived": "t, β, N and N′",
    "kind": "choice of plot",
    "show": "Show menu",
    "changes": "what changed",
    "rows": "table of rows",
    "tune": "Tune panel",
}


def offered_parts(view: Workspace) -> dict[str, dict[str, str]]:
    """Under each heading, the parts that can be shown or hidden alone, with their captions."""
    wholes = [part for name, part in view.parts.items() if isinstance(part, Fold) or name in view.small]
    groups: dict[str, dict[str, str]] = {"Data": {}, "Method": {}, "Tools": {}, "Plots": {}}
    for name, part in view.parts.items():
        is_holder = part not in wholes and any(_inside(part, other) for other in view.parts.values())
        if (
            name in (*_ALWAYS, "lesson", "more.structures")
            or is_holder
            or any(_inside(whole, part) for whole in wholes)
        ):
            continue
        if name.startswith(("data.", "scene.")):
            group = "Data"
        else:
            group = "Plots" if name in view.small else "Method" if _inside(view.sidebar, part) else "Tools"
        groups[group][name] = _CAPTIONS.get(name) or _caption(name, part)
    if isinstance(view, FitView):
        # Generated scenes and curves have controls of the same names, and only one kind applies.
        unused = "data." if isinstance(view.document.state.source, SceneRecipe) else "scene."
        groups["Data"] = {
            name: caption
            for name, caption in groups["Data"].items()
            if name == "data.source" or not name.startswith(unused)
        }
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


def _usable_measures(view: Workspace) -> list[str]:
    if view.document.result is None:
        return []
    attempt = Attempt(view.document.rows(), view.document.result, own_support=0)
    return [name for name, measure in MEASURES.items() if measure.of(attempt) is not None]


def _carried_over(current: Lesson | None, view: Workspace) -> Script:
    """The script to start from. Its steps are relative to the lesson's opening, so go if that has changed."""
    if current is None:
        return Script("")
    script = current.script
    if current.project.state.same_as(view.document.state):
        return script
    questions = tuple(replace(question, setup=None, solution=None) for question in script.questions)
    return replace(script, demonstration=(), questions=questions)


class LessonEditor(QDialog):
    """It starts from the words and questions of `current`, and from the controls that are on show."""

    def __init__(self, view: Workspace, current: Lesson | None) -> None:
        super().__init__(view.main_window)
        self.setWindowTitle("Save as a lesson")
        self._script = _carried_over(current, view)
        self.title = QLineEdit(self._script.title, placeholderText="Title", maxLength=120)
        self.text = QPlainTextEdit(placeholderText="A few sentences on what is on the screen")
        self.task = QPlainTextEdit(placeholderText="Something for the student to try")
        for box, words, lines in ((self.text, "text", 6), (self.task, "task", 3)):
            box.setPlainText(getattr(self._script, words))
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
        self.save_button, buttons = accept_or_cancel(self, "Save…")
        self.questions = QuestionForm(self._script.questions, _usable_measures(view))
        self.problem, self._pages = label(kind="problem", wrap=True), QStackedWidget()
        self.tabs = Switch({0: ("Controls to show", ""), 1: ("Questions", "")})
        self._pages.addWidget(holder(column(row(None, self.all, self.none), grid, None, spacing=0)))
        self._pages.addWidget(self.questions)
        self.tabs.show_value(0)
        self.tabs.chosen.connect(self._pages.setCurrentIndex)
        self.title.textChanged.connect(self._check)
        self.questions.changed.connect(self._check)
        self._check()
        opening = label(
            "The lesson opens on the data, settings, plot and step that are on show now.", "muted"
        )
        above = opening, self.title, self.text, self.task, self.tabs, self._pages
        footer = row(self.problem, buttons)
        footer.setStretch(0, 1)
        self.setLayout(column(*above, footer, margin=12))

    def script(self, tuning: dict[str, str] | None) -> Script:
        ticked = [name for name, tick in self.ticks.items() if tick.isChecked()]
        return replace(
            self._script,
            title=self.title.text().strip(),
            text=self.text.toPlainText().strip(),
            task=self.task.toPlainText().strip(),
            show=None if len(ticked) == len(self.ticks) else (*ticked, *_ALWAYS),
            tuning=tuning,
            questions=self.questions.questions(),
        )

    def _tick_all(self, ticked: bool) -> None:
        for tick in self.ticks.values():
            tick.setChecked(ticked)

    def _check(self) -> None:
        try:
            self.questions.questions()
        except ValueError as error:
            self.problem.setText(str(error))
        else:
            self.problem.clear()
        self.save_button.setEnabled(bool(self.title.text().strip()) and not self.problem.text())
