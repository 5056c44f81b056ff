"""Whether numba is compiling, which takes seconds the first time a kernel is needed."""

import time
from contextlib import ExitStack
from functools import cache

_LINGER_SECONDS = 0.5  # bridges the gaps between kernels
_depth, _ended = 0, -_LINGER_SECONDS
_listening = ExitStack()


def is_compiling() -> bool:
    return _depth > 0 or time.monotonic() - _ended < _LINGER_SECONDS


@cache
def watch() -> None:
    """Start listening. This imports numba, so call it on a worker thread."""
    from numba.core import event

    class Listener(event.Listener):
        def on_start(self, event: object) -> None:
            global _depth
            _depth += 1

        def on_end(self, event: object) -> None:
            global _depth, _ended
            _depth, _ended = max(_depth - 1, 0), time.monotonic()

    _listening.enter_context(event.install_listener("numba:compile", Listener()))


def stop_watching() -> None:
    _listening.close()
    watch.cache_clear()
