"""Settings of the whole process that several overlapping users need, and that must not outlast them."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import wraps
from typing import Any


def while_any(setting: Callable[[], Iterator[None]]) -> Callable[[], Any]:
    """Like `contextmanager`, but only the first to enter sets it up, and only the last to leave undoes it.

    They may come and go in any order, and on any threads.
    """
    lock, undo, users = threading.Lock(), ExitStack(), 0

    @contextmanager
    @wraps(setting)
    def use() -> Iterator[None]:
        nonlocal users
        with lock:
            if users == 0:
                undo.enter_context(contextmanager(setting)())
            users += 1
        try:
            yield
        finally:
            with lock:
                users -= 1
                if users == 0:
                    undo.close()

    return use
