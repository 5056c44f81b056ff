"""Keeping numpy's linear algebra on one thread, so that it neither fights our pool nor varies with it."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

from ransac_explorer.core.overlap import while_any


@cache
def _libraries() -> list[Any]:
    import scipy.linalg  # noqa: F401  (it brings a second BLAS, which must be loaded to be found)

    return ThreadpoolController().select(user_api="blas").lib_controllers


def _set_threads(counts: list[int]) -> None:
    for library, count in zip(_libraries(), counts, strict=True):
        library.set_num_threads(count)
        # From 3.8, OpenBLAS heeds only the thread that set a limit, and the last fit may end on another.
        if hasattr(library, "clear_controlling_thread"):
            library.clear_controlling_thread()


@while_any
def one_blas_thread() -> Iterator[None]:
    """The limit is the whole process's, so it lasts until the last of several overlapping fits ends."""
    original = [library.num_threads for library in _libraries()]
    _set_threads([1] * len(original))
    yield
    _set_threads(original)
