"""A QThreadPool behind the `concurrent.futures` interface that the engine takes."""

import queue
import threading
from collections.abc import Callable
from concurrent.futures import Executor, Future
from typing import Any

from PySide6.QtCore import QRunnable, QThreadPool

_STACK_BYTES = 8 << 20  # macOS gives a thread 512 KB, which OpenBLAS overflows


class _Worker(QRunnable):
    """Runs task after task, until it is given None.

    Python drops a Qt thread's state when `run` returns, but a pybind11 library that was imported on that
    thread (parts of scipy, contourpy) would go on using it, and crash. So a thread has only one `run`.
    """

    def __init__(self, tasks: "queue.SimpleQueue[Any]", idle: threading.Semaphore) -> None:
        super().__init__()
        self._tasks, self._idle = tasks, idle

    def run(self) -> None:
        while (task := self._tasks.get()) is not None:
            task()
            del task  # or its data would stay in memory until the next one
            self._idle.release()
        self._tasks.put(None)  # for the next worker


class PoolExecutor(Executor):
    """Starts its threads as they are needed. They last until `finish`, which must be called."""

    def __init__(self, workers: int) -> None:
        self._pool = QThreadPool()
        self._pool.setMaxThreadCount(workers)
        self._pool.setStackSize(_STACK_BYTES)
        self._tasks: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self._idle, self._unstarted = threading.Semaphore(0), threading.Semaphore(workers)

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()

        def call() -> None:
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(function(*args, **kwargs))
                except BaseException as error:  # one that escaped run() would reach nobody
                    future.set_exception(error)

        self._tasks.put(call)
        if not self._idle.acquire(blocking=False) and self._unstarted.acquire(blocking=False):
            self._pool.start(_Worker(self._tasks, self._idle))
        return future

    def finish(self, seconds: float) -> bool:
        """End the threads after the tasks given so far, and say whether they ended in time."""
        self._tasks.put(None)
        return self._pool.waitForDone(round(1000 * seconds))
