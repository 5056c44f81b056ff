"""A lecture: lessons in order, in one zip that holds `lecture.json` and each lesson's own project file."""

import zipfile
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from ransac_explorer.core.atomic import PathLike, atomic_file
from ransac_explorer.core.records import Record
from ransac_explorer.formats.project import MAX_UNPACKED_BYTES, SUFFIX, load_project, source_path
from ransac_explorer.formats.stored import Format, FormatError
from ransac_explorer.lessons import COURSE_TITLE, lesson_files
from ransac_explorer.lessons.lesson import Lesson

_CONTENT = "lecture.json"


class LectureRecord(Record, frozen=True):
    """`lessons` names members of the zip, in teaching order."""

    title: str
    lessons: tuple[str, ...]


FORMAT = Format("lecture", LectureRecord, ())


@dataclass(frozen=True, eq=False)
class Lecture:
    title: str
    lessons: tuple[Lesson, ...]

    @property
    def sources(self) -> list[Path | None]:
        """The files that its data came from, which must not be overwritten."""
        return [source_path(lesson.project.state) for lesson in self.lessons]


@cache
def course() -> Lecture:
    """Every built-in lesson."""
    return Lecture(COURSE_TITLE, tuple(map(Lesson.built_in, lesson_files())))


def is_lecture(path: PathLike) -> bool:
    """Whether `path` is meant as a lecture, be it sound or damaged."""
    with suppress(OSError):
        if Path(path).is_file():
            with Path(path).open("rb") as file:
                start = file.read(30 + len(_CONTENT))
            if start.startswith(b"PK") and start.endswith(_CONTENT.encode()):  # the first member's name
                return True
            with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
                return _CONTENT in archive.namelist()
    return False


def save_lecture(path: PathLike, lecture: Lecture) -> None:
    names = tuple(f"lessons/{number}{SUFFIX}" for number in range(1, len(lecture.lessons) + 1))
    with (
        TemporaryDirectory() as folder,
        atomic_file(path, *lecture.sources) as file,
        zipfile.ZipFile(file, "w") as archive,
    ):
        archive.writestr(_CONTENT, FORMAT.dumps(LectureRecord(lecture.title, names)))
        for name, lesson in zip(names, lecture.lessons, strict=True):
            lesson.save(single := Path(folder, Path(name).name))
            archive.write(single, name)


def load_lecture(path: PathLike) -> Lecture:
    """A saved lesson is a lecture of one. Raises `ValueError` for any other file, or a damaged one."""
    if not is_lecture(path):
        lesson = _lesson_in(path)
        return Lecture(lesson.title, (lesson,))
    with FORMAT.reading(path), zipfile.ZipFile(path) as archive, TemporaryDirectory() as folder:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise ValueError(f"it unpacks to more than {MAX_UNPACKED_BYTES // 10**9} GB")
        record = FORMAT.loads(archive.read(_CONTENT), path)
        single = Path(folder, "lesson")  # each lesson in turn is unpacked to this file
        lessons = []
        for number, name in enumerate(record.lessons, 1):
            single.write_bytes(archive.read(name))
            try:
                lessons.append(_lesson_in(single))
            except ValueError as error:
                cause = str(error).replace(f"'{single}'", "It")
                raise FormatError(f"Lesson {number} of '{path}' cannot be opened. {cause}") from error
        if not lessons:
            raise ValueError("it has no lessons")
        return Lecture(record.title, tuple(lessons))


def _lesson_in(path: PathLike) -> Lesson:
    project = load_project(path)
    try:
        lesson = Lesson.saved_in(project)
    except ValueError as error:
        raise FormatError(f"'{path}' holds a damaged lesson.") from error
    if lesson is None:
        raise FormatError(f"'{path}' is a project with no lesson. Open it, and save it as a lesson first.")
    return lesson
