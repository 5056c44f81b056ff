"""Writing a file whole or not at all."""

import errno
import os
import platform
import re
import secrets
import shutil
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import psutil

PathLike = str | os.PathLike[str]

# A draft's name says which computer and process writes it; those of version 0.1.0 do not.
_DRAFT = re.compile(r"\..+\.(?:(?P<host>[0-9a-f]{8})-(?P<process>\d{1,9})-)?[0-9a-f]{8}\.part")
_HOST = f"{zlib.crc32(platform.node().encode()):08x}"
_ABANDONED_SECONDS = 24 * 3600
_SHARING_VIOLATION = 32


def check_destination(path: PathLike, *sources: PathLike | None) -> None:
    """Raise if `path` is one of the `sources` under any name, or plainly cannot be written.

    Call it before long work, so that a mistyped name costs no waiting.
    """
    target = Path(path)
    if target.exists() and any(_is_source(target, Path(source)) for source in sources if source):
        raise ValueError(f"'{path}' is a source file, which is never overwritten. Choose another name.")
    with _explained(path):
        if target.is_dir():
            raise OSError(errno.EISDIR, "it is a folder")
        if not target.absolute().parent.is_dir():
            raise OSError(errno.ENOENT, "its folder does not exist")
        # Renaming over a file ignores its permissions.
        if target.exists() and not os.access(target, os.W_OK):
            raise OSError(errno.EACCES, "it is read-only")
        _require_closed(target)


def _require_closed(target: Path) -> None:
    """Windows replaces no file that a program holds open, as Excel does. Nor will it rename one to itself."""
    if sys.platform == "win32" and target.is_file():
        try:
            target.rename(target)
        except PermissionError as error:
            if error.winerror != _SHARING_VIOLATION:
                raise
            raise PermissionError(errno.EACCES, "it is open in another program. Close it there") from error


def _is_source(target: Path, source: Path) -> bool:
    """A source that has moved, or that a project knows by name alone, may be any file of that name."""
    return target.samefile(source) if source.exists() else target.name == source.name


@contextmanager
def atomic_file(path: PathLike, *sources: PathLike | None) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` only once the block has ended well.

    `sources` are the files that the data came from. A failure raises `OSError` with a plain sentence.
    """
    check_destination(path, *sources)
    with _explained(path):
        if Path(path).exists() and not Path(path).is_file():  # a pipe or a device must stay one
            with Path(path).open("wb") as stream:
                yield stream
            return
        target = Path(path).resolve()
        _remove_abandoned_drafts(target.parent)
        draft = target.with_name(f".{target.name[:40]}.{_HOST}-{os.getpid()}-{secrets.token_hex(4)}.part")
        file = draft.open("xb")
        try:
            with file:
                if target.exists():
                    shutil.copymode(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            _require_closed(target)  # it may have been opened during the writing
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def _remove_abandoned_drafts(folder: Path) -> None:
    """Those whose process has ended or, where that cannot be known, that have not changed for a day."""
    for draft in folder.glob(".*.part"):
        if name := _DRAFT.fullmatch(draft.name):
            with suppress(OSError):  # another user's, or just finished
                ended = name["host"] == _HOST and not psutil.pid_exists(int(name["process"]))
                if ended or time.time() - draft.stat().st_mtime > _ABANDONED_SECONDS:
                    draft.unlink()


def write_bytes(path: PathLike, data: bytes, *sources: PathLike | None) -> None:
    with atomic_file(path, *sources) as file:
        file.write(data)


def write_text(path: PathLike, text: str, *sources: PathLike | None) -> None:
    write_bytes(path, text.encode(), *sources)


@contextmanager
def _explained(path: PathLike) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        cause = error.strerror or str(error)
        raise type(error)(f"Could not write '{path}': {cause[:1].lower()}{cause[1:]}.") from error
