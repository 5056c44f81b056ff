"""A lesson: a project to start from, some words about it, and the controls that it needs."""

from dataclasses import dataclass
from typing import Any, Literal

import msgspec

from ransac_explorer.classify.settings import ClassifierSettings
from ransac_explorer.core.atomic import PathLike
from ransac_explorer.core.records import Record, as_json
from ransac_explorer.core.settings import Settings
from ransac_explorer.datasets import ClassRecipe, Recipe
from ransac_explorer.formats.methods import ParameterValues
from ransac_explorer.formats.project import Project, save_project
from ransac_explorer.lessons import lesson_content
from ransac_explorer.state.edits import Edits
from ransac_explorer.state.state import State

_KINDS: dict[str, Any] = {"Fit": (Recipe, Settings), "Classify": (ClassRecipe, ClassifierSettings)}


class LessonRecord(Record, frozen=True):
    """What a lesson adds to a project file."""

    title: str
    text: str = ""
    task: str = ""
    show: tuple[str, ...] | None = None
    tuning: dict[str, str] | None = None


class PlacedRecord(Record, frozen=True, forbid_unknown_fields=True):
    """The rows that a built-in lesson moves, and the inputs and target of each."""

    placed: list[int]
    values: list[list[float]]


class BuiltInRecord(LessonRecord, frozen=True, forbid_unknown_fields=True):
    """A built-in lesson's TOML file."""

    view: Literal["Fit", "Classify"] = "Fit"
    data: ParameterValues = msgspec.field(default_factory=dict)
    settings: ParameterValues = msgspec.field(default_factory=dict)
    edits: PlacedRecord | None = None
    both: bool = False
    display: dict[str, Any] = msgspec.field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Lesson:
    """`show` names the parts of the view to keep (None for all), and `tuning` opens the map.

    Only a built-in lesson has a `name`.
    """

    project: Project
    title: str
    text: str = ""
    task: str = ""
    show: tuple[str, ...] | None = None
    tuning: dict[str, str] | None = None
    name: str = ""

    @classmethod
    def built_in(cls, name: str) -> "Lesson":
        record = msgspec.convert(lesson_content(name), BuiltInRecord)
        recipe, settings = _KINDS[record.view]
        edits = Edits() if record.edits is None else Edits().place(record.edits.placed, record.edits.values)
        state = State(recipe(**record.data), settings(**record.settings), edits, record.both)
        text, task = _unwrapped(record.text), _unwrapped(record.task)
        project = Project(state, display=record.display)
        return cls(project, record.title, text, task, record.show, record.tuning, name)

    @classmethod
    def saved_in(cls, project: Project) -> "Lesson | None":
        """None for a project that is no lesson, and `ValueError` for a damaged one."""
        if project.lesson is None:
            return None
        try:
            record = msgspec.convert(project.lesson, LessonRecord)
        except msgspec.ValidationError as error:
            raise ValueError("The lesson in this file is damaged, so only its data were opened.") from error
        return cls(project, record.title, record.text, record.task, record.show, record.tuning)

    def save(self, path: PathLike, result: Any, keep: tuple[str, ...] = ()) -> None:
        """Write a project that opens as this lesson. `result` is that of its state, or None."""
        record = as_json(LessonRecord(self.title, self.text, self.task, self.show, self.tuning))
        save_project(
            path, Project.of(self.project.state, result, display=self.project.display, lesson=record), keep
        )


def _unwrapped(text: str) -> str:
    """A paragraph on each line, for the window to wrap, though never within an equation."""
    paragraphs = (" ".join(paragraph.split()) for paragraph in text.strip().split("\n\n"))
    return "\n\n".join(paragraphs).replace(" = ", "\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}")
