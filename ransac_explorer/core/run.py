"""How a computation is spread over threads, stopped and watched."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


class Stopped(Exception):
    """The stop flag was set before the computation ended."""


@dataclass(frozen=True)
class Run:
    """An executor with `workers` slots (None works in the calling thread), a stop flag and a callback.

    Whoever calls `map` waits for the executor, so must not occupy one of its slots: hand `serial()`
    to work that runs inside it. `progress` is called from the calling thread with plain values.
    """

    executor: Executor | None = None
    workers: int = 1
    stop: threading.Event = field(default_factory=threading.Event)
    progress: Callable[[Any], None] | None = None

    def check(self) -> None:
        if self.stop.is_set():
            raise Stopped

    def report(self, value: Any) -> None:
        if self.progress is not None:
            self.progress(value)

    def serial(self) -> "Run":
        """A silent run in the calling thread that shares this one's stop flag."""
        return replace(self, executor=None, workers=1, progress=None)

    def map(self, work: Callable[[Item], Outcome], items: Iterable[Item]) -> Iterator[Outcome]:
        """Yield `work(item)` in order. Few items run ahead, so leaving early wastes little."""
        if self.executor is None:
            for item in items:
                self.check()
                yield work(item)
            return
        pending: deque[Future[Outcome]] = deque()
        try:
            for item in items:
                self.check()
                pending.append(self.executor.submit(work, item))
                if len(pending) > 2 * self.workers:
                    yield pending.popleft().result()
            while pending:
                self.check()
                yield pending.popleft().result()
        finally:
            for future in pending:
                future.cancel()


def core_count() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def threaded_run(n_jobs: int | None = -1, progress: Callable[[Any], None] | None = None) -> Run:
    """A run on ordinary threads. `n_jobs` counts as in scikit-learn: -1 is all cores, -2 all but one."""
    if n_jobs == 0:
        raise ValueError("n_jobs must not be 0.")
    workers = n_jobs or 1
    if workers < 0:
        workers = max(1, core_count() + 1 + workers)
    return Run(_thread_pool(workers, os.getpid()) if workers > 1 else None, workers, progress=progress)


@cache
def _thread_pool(workers: int, _process: int) -> Executor:
    # Cached, since starting threads costs as much as a small fit. A fork loses them, hence the process id.
    pool, started = ThreadPoolExecutor(workers, "ransac-explorer"), threading.Event()

    def start_threads() -> None:
        with suppress(RuntimeError):  # the interpreter is shutting down
            for _ in range(workers):
                pool.submit(started.wait)
        started.set()

    # Ctrl+C reaches only the main thread. Landing while the pool starts a thread, it would leave one that
    # the pool does not know of, and the process would never exit.
    threading.Thread(target=start_threads).start()
    started.wait()
    return pool
