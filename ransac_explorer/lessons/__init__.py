"""The built-in course: `course.toml` lists its chapters, and `course/` has a file for each lesson.

This module imports no numpy.
"""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

COURSE_TITLE = "RANSAC, from a line to a network"
_FOLDER = Path(__file__).parent


@cache
def _chapters() -> dict[str, dict[str, Any]]:
    """Each lesson's chapter, by the lesson's name."""
    course = tomllib.loads((_FOLDER / "course.toml").read_text("utf-8"))
    return {name: chapter for chapter in course["chapters"] for name in chapter["lessons"]}


def lesson_files() -> dict[str, Path]:
    """By name, in teaching order."""
    return {name: _FOLDER / "course" / f"{name}.toml" for name in _chapters()}


def lesson_content(name: str) -> dict[str, Any]:
    """A lesson's file, over its chapter's defaults. Raises `ValueError` if there is no such lesson."""
    if name not in _chapters():
        raise ValueError(f"There is no lesson '{name}'. Choose from: {', '.join(_chapters())}.")
    chapter, own = _chapters()[name], tomllib.loads(lesson_files()[name].read_text("utf-8"))
    defaults = chapter.get("defaults", {})
    tables = {key: value | own.get(key, {}) for key, value in defaults.items() if isinstance(value, dict)}
    return defaults | own | tables | {"chapter": chapter["title"]}


def course_terms() -> dict[str, str]:
    """Each term that the course explains, with its meaning, in the order in which they come up."""
    return {
        term: meaning
        for name in _chapters()
        for term, meaning in lesson_content(name).get("terms", {}).items()
    }
