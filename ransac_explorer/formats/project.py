"""The project file: a view's data, settings, hand edits and result, in one zip that needs no other file.

It holds `project.json`, numeric arrays as `.npy`, and a table as Parquet. Nothing in it is a pickle.
"""

import io
import zipfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from ransac_explorer.core.atomic import PathLike, atomic_file
from ransac_explorer.core.problem import Problem, Variable
from ransac_explorer.core.settings import MODEL_WISE, POINT_WISE, Settings
from ransac_explorer.formats.saved_answer import SavedAnswer
from ransac_explorer.formats.stored import Format
from ransac_explorer.state.edits import Edits
from ransac_explorer.state.state import Blank, State, TableSource
from ransac_explorer.tables.memory import table_from_problem
from ransac_explorer.tables.options import Reading, ReadOptions
from ransac_explorer.tables.selection import Selection
from ransac_explorer.tables.table import Ambiguity, Column, Table

FORMAT = Format("project", 1)
SUFFIX = ".ransac"
MAX_UNPACKED_BYTES = 8_000_000_000
_CONTENT, _TABLE, _ARRAY = "project.json", "table.parquet", "$array"
_RECIPES = {"curve": ("datasets.regression", "Recipe"), "classes": ("datasets.classes", "ClassRecipe")}


@dataclass(frozen=True, eq=False)
class Project:
    """`answer` is None if the project was saved with no result. `extras` is the saver's own."""

    state: State
    answer: SavedAnswer | None = None
    extras: dict[str, Any] = field(default_factory=dict)

    @property
    def classifies(self) -> bool:
        return not isinstance(self.state.settings, Settings)

    @property
    def settle(self) -> Callable[[Any], Any] | None:
        """What turns a fresh result for `state` into the saved one."""
        return None if self.answer is None else self.answer.settle


def is_project(path: PathLike) -> bool:
    """Whether `path` is meant as a project, be it sound or damaged."""
    if Path(path).suffix.lower() == SUFFIX:
        return True
    with suppress(OSError):
        if Path(path).is_file():
            with Path(path).open("rb") as file:
                start = file.read(30 + len(_CONTENT))
            return start.startswith(b"PK") and start.endswith(_CONTENT.encode())  # the first member's name
    return False


def project_title(path: PathLike) -> str:
    """The name of a project's data, without loading it; a stand-in if that cannot be read."""
    with suppress(ValueError), FORMAT.reading(path), zipfile.ZipFile(path) as archive:
        return str(FORMAT.loads(archive.read(_CONTENT), path)["source"]["title"])
    return "your data"


def source_path(state: State) -> Path | None:
    """The file that the data came from, which no export may overwrite."""
    return state.source.table.source if isinstance(state.source, TableSource) else None


def save_project(
    path: PathLike, state: State, result: Any = None, extras: dict[str, Any] | None = None
) -> None:
    """`result` must be that of `state`. `extras` may nest JSON values and numeric arrays."""
    members: dict[str, bytes] = {}
    content = {
        "source": _source_content(state.source, members),
        "settings": asdict(state.settings),
        "both": state.both,
        "edits": state.edits.to_dict(),
        "answer": None if result is None else SavedAnswer.of(result).to_dict(),
        "extras": extras or {},
    }
    text = FORMAT.dumps(_without_arrays(content, members))
    with atomic_file(path, source_path(state)) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(_CONTENT, text, zipfile.ZIP_DEFLATED)
        for name, data in members.items():  # floats hardly shrink, and Parquet is compressed already
            archive.writestr(name, data)


def load_project(path: PathLike) -> Project:
    """Raises `ValueError` for a file that is damaged, foreign or from a newer version."""
    with Path(path).open("rb") as file, FORMAT.reading(path):
        if file.read(2) != b"PK":
            raise FORMAT.foreign(path)
        with zipfile.ZipFile(file) as archive:
            if _CONTENT not in archive.namelist():
                raise FORMAT.foreign(path)
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise ValueError(f"it unpacks to more than {MAX_UNPACKED_BYTES // 10**9} GB")
            content = _with_arrays(FORMAT.loads(archive.read(_CONTENT), path), archive)
            source = _source_from(content["source"], archive)
        state = State(
            source,
            _settings_from(content["settings"]),
            Edits.from_dict(content["edits"]),
            bool(content["both"]),
        )
        project, answer = Project(state, extras=dict(content["extras"])), content["answer"]
        try:
            problem = state.rows().problem
        except ValueError:
            if answer is None:  # saved with columns that cannot be fitted; the window will say why
                return project
            raise
        if project.classifies != (problem.target_variable.kind == "category"):
            raise ValueError("its settings do not suit its target")
        if answer is None:
            return project
        return replace(project, answer=SavedAnswer.from_dict(answer, state.settings.method, problem))


def _settings_from(stored: dict[str, Any]) -> Any:
    if stored["method"] in (POINT_WISE, MODEL_WISE):
        return Settings(**stored)
    from ransac_explorer.classify.settings import ClassifierSettings

    return ClassifierSettings(**stored)


def _source_content(source: Any, members: dict[str, bytes]) -> dict[str, Any]:
    if isinstance(source, Blank):
        return {"kind": "blank", "title": source.title}
    if isinstance(source, TableSource):
        table = _table_content(source.table, members)
        return {"kind": "table", "title": source.title, "selection": source.selection.to_dict(), **table}
    # The rows go in beside the recipe, since another version of numpy may draw different ones from it.
    problem = source.sample().problem
    return {
        "kind": next(kind for kind, (_, name) in _RECIPES.items() if type(source).__name__ == name),
        "title": source.title,
        "recipe": asdict(source),
        "variables": [asdict(variable) for variable in (*problem.variables, problem.target_variable)],
        "inputs": problem.inputs,
        "target": problem.target,
    }


def _source_from(stored: dict[str, Any], archive: zipfile.ZipFile) -> Any:
    if stored["kind"] == "blank":
        return Blank()
    title = str(stored["title"])
    if stored["kind"] == "table":
        return TableSource(_table_from(stored, archive), Selection.from_dict(stored["selection"]), title)
    *variables, target = (
        Variable(**item | {"levels": tuple(item["levels"])}) for item in stored["variables"]
    )
    saved = Problem.from_arrays(stored["inputs"], stored["target"], tuple(variables), target)
    module, name = _RECIPES[stored["kind"]]
    recipe = getattr(import_module(f"ransac_explorer.{module}"), name)(**stored["recipe"])
    drawn = recipe.sample().problem
    pairs = (drawn.inputs, saved.inputs), (drawn.target, saved.target)
    if all(a.shape == b.shape and np.allclose(a, b, rtol=1e-12, atol=1e-12) for a, b in pairs):
        return recipe
    return TableSource(*table_from_problem(saved), title)


def _table_content(table: Table, members: dict[str, bytes]) -> dict[str, Any]:
    """Each cell's value goes in beside its text, so that no later reader's guesses can change it."""
    import polars as pl

    parts: dict[str, Any] = {"line": table.lines}
    for index, column in enumerate(table.columns):
        text = None if column.written is None else column.cells
        parts |= {f"value {index}": column.parsed, f"text {index}": text}
    buffer = io.BytesIO()
    frame = pl.DataFrame({name: part for name, part in parts.items() if part is not None})
    frame.write_parquet(buffer, compression="lz4", statistics=False)
    members[_TABLE] = buffer.getvalue()
    return {
        "path": table.source and str(table.source.absolute()),
        "options": table.options.given(),
        "found": table.reading.found.given(),
        "notes": table.reading.notes,
        "misshapen": table.misshapen,
        "columns": [
            {"name": c.name, "kind": c.kind, "unit": c.unit, "clock": c.clock}
            | {"ambiguity": c.ambiguity and asdict(c.ambiguity)}
            for c in table.columns
        ],
    }


def _table_from(stored: dict[str, Any], archive: zipfile.ZipFile) -> Table:
    import polars as pl

    frame, columns = pl.read_parquet(io.BytesIO(archive.read(_TABLE))), []
    for index, item in enumerate(stored["columns"]):
        kind, doubt = item["kind"], item["ambiguity"]
        if kind not in ("number", "date", "text"):
            raise ValueError("a column is of no known kind")
        parsed = None if kind == "text" else frame[f"value {index}"].cast(pl.Float64).to_numpy()
        has_text = kind == "text" or f"text {index}" in frame
        written = frame[f"text {index}"].cast(pl.String).fill_null("") if has_text else None
        doubt = doubt and Ambiguity(doubt["option"], doubt["cause"], tuple(map(tuple, doubt["choices"])))
        columns.append(
            Column(str(item["name"]), kind, parsed, written, str(item["unit"]), bool(item["clock"]), doubt)
        )
    path = Path(stored["path"]) if stored["path"] else None
    reading = Reading(found=ReadOptions(**stored["found"]), notes=tuple(map(str, stored["notes"])))
    lines, options = frame["line"].cast(pl.Int64).to_numpy(), ReadOptions(**stored["options"])
    return Table(tuple(columns), lines, path, options, reading, np.asarray(stored["misshapen"], np.intp))


def _without_arrays(value: Any, members: dict[str, bytes]) -> Any:
    if isinstance(value, np.ndarray):
        name, buffer = f"arrays/{len(members)}.npy", io.BytesIO()
        np.save(buffer, value, allow_pickle=False)
        members[name] = buffer.getvalue()
        return {_ARRAY: name}
    if isinstance(value, dict):
        return {key: _without_arrays(item, members) for key, item in value.items()}
    return [_without_arrays(item, members) for item in value] if isinstance(value, list | tuple) else value


def _with_arrays(value: Any, archive: zipfile.ZipFile) -> Any:
    if isinstance(value, dict):
        if _ARRAY in value:
            return np.load(io.BytesIO(archive.read(value[_ARRAY])), allow_pickle=False)
        return {key: _with_arrays(item, archive) for key, item in value.items()}
    return [_with_arrays(item, archive) for item in value] if isinstance(value, list) else value
