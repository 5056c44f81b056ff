"""The one way a function is compiled."""

import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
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
    """Damaged machine code would crash the process, so it must be caught before it is loaded."""

    def reduce(self, compiled: Any) -> tuple[int, bytes]:
        data = dumps(super().reduce(compiled))
        return zlib.crc32(data), data

    def rebuild(self, context: Any, stored: tuple[int, bytes]) -> Any:
        checksum, data = stored
        if zlib.crc32(data) != checksum:
            raise ValueError("The cached kernel is damaged.")
        return super().rebuild(context, pickle.loads(data))


class _Cache(FunctionCache):
    """What cannot be loaded, as after a power cut, is compiled again."""

    _impl_class = _Checksummed

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # unpickling damaged bytes can raise anything
            self.flush()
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
