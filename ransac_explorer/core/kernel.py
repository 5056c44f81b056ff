"""The one way a function is compiled."""

import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.serialize import dumps

Function = TypeVar("Function", bound=Callable[..., Any])

# Every fast-math flag but those that assume no NaN or infinity, which a diverging fit produces.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "fastmath": {"reassoc", "contract", "arcp", "nsz"},
    "error_model": "numpy",
    # Otherwise the process that compiles a kernel calls another copy of its callees than those that load the
    # cache, and the two round differently.
    "forceinline": True,
}


class _Checksummed(CompileResultCacheImpl):
    """Damaged machine code would crash the process, so it must be caught before it is loaded.

    The sum covers the source's stamp too: numba saves its index first, so after a kill that may lead to the
    code of an older source.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._source_sum = zlib.crc32(repr(self.locator.get_source_stamp()).encode())

    def reduce(self, compiled: Any) -> tuple[int, bytes]:
        data = dumps(super().reduce(compiled))
        return zlib.crc32(data, self._source_sum), data

    def rebuild(self, context: Any, stored: tuple[int, bytes]) -> Any:
        checksum, data = stored
        if zlib.crc32(data, self._source_sum) != checksum:
            raise ValueError("The cached kernel is damaged.")
        return super().rebuild(context, pickle.loads(data))


class _Cache(FunctionCache):
    """What cannot be loaded, as after a power cut, is compiled again."""

    _impl_class = _Checksummed

    def __init__(self, function: Any) -> None:
        # numba names the folder after this path. A standalone application's is relative, so it would compile
        # again in each folder that it is started from.
        function.__code__ = function.__code__.replace(co_filename=function.__globals__["__file__"])
        super().__init__(function)

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(Exception):  # unpickling damaged bytes can raise anything
            compiled = super().load_overload(signature, context)
            # Two processes that save at once may give one file's name to code for different types.
            if compiled is None or compiled.signature.args == tuple(signature):
                return compiled
        self.flush()
        return None


def cache_folder(function: Callable[..., Any]) -> Path | None:
    """Where kernels from the function's folder are cached; None if no folder is writable."""
    with suppress(RuntimeError):
        return Path(_Cache(function).cache_path)
    return None


def kernel(function: Function) -> Function:
    """Compile `function` as a serial kernel that releases the GIL.

    Keep a kernel in the same file as those it calls: the cache misses edits to any other file.
    """
    compiled: Any = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # no cache folder is writable
        compiled._cache = _Cache(function)
    return cast(Function, compiled)


def inner(function: Function) -> Function:
    """Compile a function that only kernels call; leaving out its Python entry point compiles faster."""
    options: dict[str, Any] = _OPTIONS | dict.fromkeys(("no_cpython_wrapper", "no_cfunc_wrapper"), True)
    return cast(Function, numba.njit(**options)(function))
