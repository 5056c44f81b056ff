"""Writing a file whole or not at all."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

PathLike = str | os.PathLike[str]


def check_destination(path: PathLike, *sources: PathLike | None) -> None:
    """Raise if `path` is one of the `sources` under any name, or plainly cannot be written.

    Call it before long work, so that a mistyped name costs no waiting.
    """
    target = Path(path)
    if target.exists() and any(
        Path(source).exists() and target.samefile(source) for source in sources if source
    ):
        raise ValueError(f"'{path}' is a source file, which is never overwritten. Choose another name.")
    with _explained(path):
        if target.is_dir():
            raise OSError(errno.EISDIR, "it is a folder")
        if not target.absolute().parent.is_dir():
            raise OSError(errno.ENOENT, "its folder does not exist")
        # Renaming over a file ignores its permissions.
        if target.exists() and not os.access(target, os.W_OK):
            raise OSError(errno.EACCES, "it is read-only")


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
        draft = target.with_name(f".{target.name[:40]}.{secrets.token_hex(4)}.part")
        file = draft.open("xb")
        try:
            with file:
                if target.exists():
                    shutil.copymode(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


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
