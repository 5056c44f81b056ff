"""The project file: a view's data, settings, hand edits and result, in one zip that needs no other file.

It holds `project.json`, numeric arrays as `.npy`, and a table as Parquet. Nothing in it is a pickle.
"""

import zipfile
import zlib
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec

from ransac_explorer.core.atomic import PathLike, atomic_file
from ransac_explorer.core.records import Json, Record
from ransac_explorer.formats.archive import Members
from ransac_explorer.formats.methods import (
    ParameterValues,
    parameter_values,
    predictor_form,
    regresses,
    settings_from,
)
from ransac_explorer.formats.pin_record import PinRecord, SavedPin
from ransac_explorer.formats.saved_answer import AnswerRecord, SavedAnswer
from ransac_explorer.formats.state_record import EditsRecord, SourceRecord, source_record
from ransac_explorer.formats.stored import Format, unchanged
from ransac_explorer.state.sharing import narrowed
from ransac_explorer.state.state import State, TableSource

SUFFIX = ".ransac"
MAX_UNPACKED_BYTES = 8_000_000_000
_CONTENT = "project.json"


class ProjectRecord(Record, frozen=True):
    """`display` holds the view's switches by name. `lesson` is a `LessonRecord`, which is checked apart:
    damage to either is no reason to refuse the data.
    """

    source: SourceRecord
    edits: EditsRecord
    settings: ParameterValues = msgspec.field(default_factory=dict)
    both: bool = False
    answer: AnswerRecord | None = None
    display: Any = msgspec.field(default_factory=dict)
    lesson: Any = None
    pins: tuple[PinRecord, ...] = ()
    rivals: tuple[str, ...] = ()


def _from_version_1(old: Json) -> Json:
    answer, extras = old["answer"], old["extras"]
    if answer is not None:
        form, predictor = predictor_form(old["settings"]["method"]), answer["predictor"]
        answer = answer | {
            "scores": answer["score"],
            "expected": answer["fitted"],
            "predictor": predictor and form.from_version_1(predictor),
        }
    return old | {"answer": answer, "display": extras.get("display", {}), "lesson": extras.get("lesson")}


FORMAT = Format("project", ProjectRecord, (_from_version_1, unchanged))


@dataclass(frozen=True, eq=False)
class Project:
    """`answer` is None for a project with no result, and `lesson` for one that is no lesson.

    `rivals` names the rival curves on show. `stamp` stands for the content of the file that it was read from.
    """

    state: State
    answer: SavedAnswer | None = None
    display: dict[str, Any] = field(default_factory=dict)
    lesson: Any = None
    pins: tuple[SavedPin, ...] = ()
    rivals: tuple[str, ...] = ()
    stamp: int | None = None

    @classmethod
    def of(cls, state: State, result: Any = None, **parts: Any) -> "Project":
        """`result` must be that of `state`."""
        return cls(state, None if result is None else SavedAnswer.of(result), **parts)

    @property
    def classifies(self) -> bool:
        return not regresses(self.state.settings.method)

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
        return FORMAT.loads(archive.read(_CONTENT), path).source.title
    return "your data"


def source_path(state: State) -> Path | None:
    """The file that the data came from, which no export may overwrite."""
    return state.source.table.source if isinstance(state.source, TableSource) else None


def changed_on_disk(path: PathLike, stamp: int | None) -> bool:
    """Whether `path` now holds something else than when it had that `stamp`. A missing file holds nothing."""
    try:
        with zipfile.ZipFile(path) as archive:
            return _stamp(archive) != stamp
    except zipfile.BadZipFile:
        return True
    except OSError:  # saving will say what is wrong, if anything is
        return False


def _stamp(archive: zipfile.ZipFile) -> int:
    """From the checksums in the zip's index, so it is quick, and copying or touching the file leaves it."""
    return zlib.crc32(repr([(member.filename, member.CRC) for member in archive.infolist()]).encode())


def save_project(
    path: PathLike, project: Project, keep: Collection[str] = (), replacing: int | None = None
) -> int:
    """Write a project that is fit to share, and return its stamp.

    Of a table it holds the columns used and those in `keep`. If `replacing` is a stamp, a file at `path`
    that no longer has it is left alone, with a `ValueError`.
    """
    source = project.state.source
    shared = narrowed(source, keep) if isinstance(source, TableSource) else source
    return _write(path, project, shared, Path(path).resolve().parent, replacing)


def save_private_copy(path: PathLike, project: Project) -> None:
    """For recovery, which must lose nothing: every column, and the whole path of their file."""
    _write(path, project, project.state.source, None, None)


def _write(path: PathLike, project: Project, source: Any, folder: Path | None, replacing: int | None) -> int:
    state, answer, members = project.state, project.answer, Members()
    record = ProjectRecord(
        source=source_record(source, members, folder),
        edits=EditsRecord.of(state.edits, members),
        settings=parameter_values(state.settings),
        both=state.both,
        answer=None if answer is None else answer.record(members),
        display=project.display,
        lesson=project.lesson,
        pins=tuple(PinRecord.of(pin, state, members) for pin in project.pins),
        rivals=project.rivals,
    )
    text = FORMAT.dumps(record)
    with atomic_file(path, source_path(state)) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(_CONTENT, text, zipfile.ZIP_DEFLATED)
        for name, data in members.items():  # floats hardly shrink, and Parquet is compressed already
            archive.writestr(name, data)
        if replacing is not None and changed_on_disk(path, replacing):
            raise ValueError(f"'{path}' was changed by something else just now, so nothing was saved.")
        return _stamp(archive)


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
            return _project(FORMAT.loads(archive.read(_CONTENT), path), archive, Path(path).resolve().parent)


def _project(record: ProjectRecord, archive: zipfile.ZipFile, folder: Path) -> Project:
    settings = settings_from(record.settings)
    state = State(record.source.source(archive, folder), settings, record.edits.edits(archive), record.both)
    display = record.display if isinstance(record.display, dict) else {}
    pins = tuple(pin.pin(state, archive) for pin in record.pins)
    project = Project(state, None, display, record.lesson, pins, record.rivals, _stamp(archive))
    try:
        problem = state.rows().problem
    except ValueError:
        if record.answer is None:  # saved with columns that cannot be fitted; the window will say why
            return project
        raise
    if project.classifies != (problem.target_variable.kind == "category"):
        raise ValueError("its settings do not suit its target")
    if record.answer is None:
        return project
    return replace(project, answer=SavedAnswer.read(record.answer, archive, settings.method, problem.n_rows))
