"""The built-in lessons: one TOML file each, named `<place>-<name>.toml`. This module imports no numpy."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any


@cache
def lesson_files() -> dict[str, Path]:
    """By name, in teaching order."""
    return {path.stem.partition("-")[2]: path for path in sorted(Path(__file__).parent.glob("*.toml"))}


def lesson_content(name: str) -> dict[str, Any]:
    """Raises `ValueError`, listing the names, if there is no such lesson."""
    if name not in lesson_files():
        raise ValueError(f"There is no lesson '{name}'. Choose from: {', '.join(lesson_files())}.")
    return tomllib.loads(lesson_files()[name].read_text("utf-8"))
