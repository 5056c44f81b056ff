"""The one way a function is compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Every fast-math flag but those that assume no NaN or infinity, which a diverging fit produces.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "fastmath": {"reassoc", "contract", "arcp", "nsz"},
    "error_model": "numpy",
}


def kernel(function: Function) -> Function:
    """Compile `function` as a serial kernel that releases the GIL.

    Keep a kernel in the same file as those it calls: the cache misses edits to any other file.
    """
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # no cache folder is writable
        return cast(Function, numba.njit(**_OPTIONS)(function))


def inner(function: Function) -> Function:
    """Compile a function that only kernels call; leaving out its Python entry point compiles faster.

    It is always inlined. Otherwise the process that compiles a kernel calls another copy of it than those
    that load the cache, and the two round differently.
    """
    options: dict[str, Any] = _OPTIONS | dict.fromkeys(
        ("forceinline", "no_cpython_wrapper", "no_cfunc_wrapper"), True
    )
    return cast(Function, numba.njit(**options)(function))
