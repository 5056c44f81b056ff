"""A lesson: a project to start from, some words about it, the controls that it needs, and its questions."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import msgspec

from ransac_explorer.classify.settings import ClassifierSettings
from ransac_explorer.core.atomic import PathLike
from ransac_explorer.core.records import Record, as_json
from ransac_explorer.core.settings import Settings
from ransac_explorer.datasets import ClassRecipe, Recipe
from ransac_explorer.datasets.scenes import SceneRecipe
from ransac_explorer.formats.methods import ParameterValues
from ransac_explorer.formats.project import Project, save_project
from ransac_explorer.lessons import lesson_content
from ransac_explorer.lessons.changes import Change, PlacedRecord
from ransac_explorer.lessons.questions import Goal, Question
from ransac_explorer.state.state import State, TableSource

_PROSE = ("text", "task", "caption", "ask", "why")


class Script(Record, frozen=True):
    """What a lesson adds to a project file.

    `show` names the parts of the view to keep (None for all), and `tuning` opens the map. `words` renames
    what the plots say, and `hide` leaves out the marks with these labels. `demonstration` holds the steps
    that do the task in front of a class. If `walked` is true, the clicker first steps through the timeline.
    """

    title: str
    text: str = ""
    task: str = ""
    show: tuple[str, ...] | None = None
    tuning: dict[str, str] | None = None
    chapter: str = ""
    terms: dict[str, str] = msgspec.field(default_factory=dict)
    words: dict[str, str] = msgspec.field(default_factory=dict)
    hide: tuple[str, ...] = ()
    notes: bool = True
    walked: bool = True
    demonstration: tuple[Change, ...] = ()
    questions: tuple[Question, ...] = ()


class _Opening(Record, frozen=True, forbid_unknown_fields=True):
    """The rest of a built-in lesson's TOML file."""

    view: Literal["Fit", "Classify"] = "Fit"
    data: ParameterValues = msgspec.field(default_factory=dict)
    settings: ParameterValues = msgspec.field(default_factory=dict)
    edits: PlacedRecord | None = None
    both: bool = False
    display: dict[str, Any] = msgspec.field(default_factory=dict)

    def project(self) -> Project:
        recipe: Any = SceneRecipe if "scene" in self.data else Recipe
        source: Any = ClassRecipe if self.view == "Classify" else recipe
        settings: Any = ClassifierSettings if self.view == "Classify" else Settings
        state = State(source(**self.data), settings(**self.settings), both=self.both)
        return Project(Change(edits=self.edits).applied_to(state), display=self.display)


@dataclass(frozen=True)
class Page:
    """One thing on the lesson's card. With no `change`, the view stays as it is."""

    change: Change | None = None
    question: Question | None = None
    answered: bool = False


@dataclass(frozen=True, eq=False)
class Lesson:
    """Only a built-in lesson has a `name`. Saving keeps the unused columns in `keep`."""

    project: Project
    script: Script
    name: str = ""
    keep: tuple[str, ...] = ()

    @classmethod
    def built_in(cls, name: str) -> "Lesson":
        content = _unwrapped(lesson_content(name))
        script = {key: content.pop(key) for key in Script.__struct_fields__ if key in content}
        return cls(msgspec.convert(content, _Opening).project(), msgspec.convert(script, Script), name)

    @classmethod
    def saved_in(cls, project: Project) -> "Lesson | None":
        """None for a project that is no lesson, and `ValueError` for a damaged one."""
        if project.lesson is None:
            return None
        try:
            script = msgspec.convert(project.lesson, Script)
        except msgspec.ValidationError as error:
            raise ValueError("The lesson in this file is damaged, so only its data were opened.") from error
        source = project.state.source
        return cls(project, script, keep=source.table.names if isinstance(source, TableSource) else ())

    @property
    def title(self) -> str:
        return self.script.title

    @property
    def view_name(self) -> str:
        return "Classify" if self.project.classifies else "Fit"

    @cached_property
    def pages(self) -> tuple[Page, ...]:
        """The opening, each step of the demonstration, and each question before and after its answer."""
        pages = [Page(Change()), *map(Page, self.script.demonstration)]
        for question in self.script.questions:
            # A goal starts from the lesson's opening, since an earlier page may have met it already.
            setup = question.setup or (Change() if isinstance(question, Goal) else None)
            pages += [Page(setup, question), Page(question.solution, question, answered=True)]
        return tuple(pages)

    def save(self, path: PathLike) -> None:
        """Write a project that opens as this lesson."""
        save_project(path, replace(self.project, lesson=as_json(self.script)), self.keep)


def _unwrapped(content: Any, key: str = "") -> Any:
    """Put each paragraph of prose on one line, for the window to wrap, and keep "a = b" from breaking."""
    if isinstance(content, dict):
        return {name: _unwrapped(value, name) for name, value in content.items()}
    if isinstance(content, list):
        return list(map(_unwrapped, content))
    if key not in _PROSE:
        return content
    paragraphs = (" ".join(paragraph.split()) for paragraph in content.strip().split("\n\n"))
    return "\n\n".join(paragraphs).replace(" = ", "\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}")
