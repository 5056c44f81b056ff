"""A file's bytes in memory."""

import mmap
from contextlib import suppress
from pathlib import Path

from ransac_explorer.tables.options import MAX_BYTES

# Both can be searched and sliced, and a slice of either is `bytes`.
Content = bytes | mmap.mmap


def load(path: Path) -> Content:
    """A private copy of the file, if it is within the limit."""
    if path.is_dir():
        raise ValueError(f"'{path}' is a folder, not a file.")
    if not path.exists():
        raise ValueError(f"There is no file '{path}'.")
    size = path.stat().st_size
    if size <= MAX_BYTES:
        with path.open("rb") as file:
            data = _blank(size) if size else file.read(MAX_BYTES + 1)  # A pipe has no size.
            if isinstance(data, mmap.mmap) and (count := file.readinto(data)) < size:
                data = data[:count]
        if len(data) <= MAX_BYTES:
            return data
    raise ValueError(f"'{path.name}' is larger than the limit of {MAX_BYTES / 1e9:g} GB.")


def count_lines(data: Content, start: int, end: int) -> int:
    step = 1 << 24
    return sum(data[first : min(first + step, end)].count(b"\n") for first in range(start, end, step))


def _blank(size: int) -> mmap.mmap:
    """Memory in huge pages where there are any: filling ordinary ones costs half as much as parsing."""
    memory = mmap.mmap(-1, size, access=mmap.ACCESS_COPY)
    with suppress(AttributeError, OSError):
        memory.madvise(mmap.MADV_HUGEPAGE)
    return memory
