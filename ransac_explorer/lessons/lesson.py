"""A lesson: a project to start from, some words about it, and the controls that it needs."""

from dataclasses import dataclass, replace
from typing import Any

from ransac_explorer.classify.settings import ClassifierSettings
from ransac_explorer.core.atomic import PathLike
from ransac_explorer.core.settings import Settings
from ransac_explorer.datasets import ClassRecipe, Recipe
from ransac_explorer.formats.project import Project, save_project
from ransac_explorer.lessons import lesson_content
from ransac_explorer.state.edits import Edits
from ransac_explorer.state.state import State

_KINDS: dict[str, Any] = {"Fit": (Recipe, Settings), "Classify": (ClassRecipe, ClassifierSettings)}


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
        content = lesson_content(name)
        recipe, settings = _KINDS[content.get("view", "Fit")]
        state = State(
            recipe(**content.get("data", {})),
            settings(**content.get("settings", {})),
            Edits.from_dict(content.get("edits", {})),
            content.get("both", False),
        )
        lesson = cls._of(Project(state, extras={"display": content.get("display", {})}), content)
        return replace(lesson, text=_unwrapped(lesson.text), task=_unwrapped(lesson.task), name=name)

    @classmethod
    def saved_in(cls, project: Project) -> "Lesson | None":
        """None for a project that is no lesson, and `ValueError` for a damaged one."""
        if "lesson" not in project.extras:
            return None
        try:
            return cls._of(project, project.extras["lesson"])
        except (AttributeError, KeyError, TypeError) as error:
            raise ValueError("The lesson in this file is damaged, so only its data were opened.") from error

    @classmethod
    def _of(cls, project: Project, content: dict[str, Any]) -> "Lesson":
        show, tuning = content.get("show"), content.get("tuning")
        return cls(
            project,
            str(content["title"]),
            str(content.get("text", "")),
            str(content.get("task", "")),
            None if show is None else tuple(map(str, show)),
            None if tuning is None else {key: str(value) for key, value in tuning.items()},
        )

    def save(self, path: PathLike, result: Any) -> None:
        """Write a project that opens as this lesson. `result` is that of its state, or None."""
        content = {key: getattr(self, key) for key in ("title", "text", "task", "show", "tuning")}
        save_project(path, self.project.state, result, {**self.project.extras, "lesson": content})


def _unwrapped(text: str) -> str:
    """A paragraph on each line, for the window to wrap, though never within an equation."""
    paragraphs = (" ".join(paragraph.split()) for paragraph in text.strip().split("\n\n"))
    return "\n\n".join(paragraphs).replace(" = ", "\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}")
