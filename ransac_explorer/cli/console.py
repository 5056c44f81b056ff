"""What a command shows beside its results: notes and a progress bar, both on standard error."""

import errno
import io
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

# A command that ends sooner shows no bar, and does not pay for importing one.
QUIET_SECONDS = 0.4


def prepare_streams() -> None:
    """Make printing safe: a program may have no console at all, or one that lacks σ and ε."""
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, Path(os.devnull).open("w", encoding="utf-8"))  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def is_closed_pipe(error: Exception) -> bool:
    """Windows reports one as an invalid argument. So it does a bad file name, but then it names the file."""
    if sys.platform == "win32" and isinstance(error, OSError) and error.errno == errno.EINVAL:
        return error.filename is None
    return isinstance(error, BrokenPipeError)


def note(text: str) -> None:
    print(f"Note: {text}", file=sys.stderr)


@contextmanager
def progress_bar() -> Iterator[Callable[[Any], None] | None]:
    """A callback for `Run.progress` that draws values with `stage`, `done` and `total`.

    It is None when standard error is no terminal, so that nobody prepares reports that would go unseen.
    """
    if not sys.stderr.isatty():
        yield None
        return
    started, bar, stage = time.monotonic(), None, None

    def show(progress: Any) -> None:
        nonlocal bar, stage
        if time.monotonic() - started < QUIET_SECONDS:
            return
        if bar is None or progress.stage != stage:
            from tqdm import tqdm

            if bar is not None:
                bar.close()
            stage = progress.stage
            bar = tqdm(desc=stage, total=progress.total, initial=progress.done, leave=False, unit="")
        bar.total = progress.total
        bar.update(progress.done - bar.n)

    try:
        yield show
    finally:
        if bar is not None:
            bar.close()
