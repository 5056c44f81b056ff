"""Many small jobs on all cores. A small fit holds the GIL, so other cores need processes of their own."""

import multiprocessing
import os
import signal
import statistics
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import psutil

from ransac_explorer.core.run import Run

Item = TypeVar("Item")
Done = TypeVar("Done")

_WORTH_STARTING, _WORTH_ASKING = 1.0, 0.1  # seconds of work left: a helper takes about one to start
_BATCH_SECONDS = 0.04  # long enough to hide the cost of sending it, and short enough to waste at the end
_TIMED = 3  # items: the first may have had to load the compiled code
_IDLE_SECONDS = 120
_BYTES_EACH = 500_000_000  # twice what a helper takes, which leaves half the free memory alone

_pools: dict[tuple[int, int], Any] = {}


def map_with_helpers(work: Callable[[Item, Run], Done], items: Sequence[Item], run: Run) -> Iterator[Done]:
    """Yield `work(item, run)` in order. `work`, the items and what comes of them should be picklable.

    This thread works from the front and helper processes from the back, until they meet. It never waits for
    them: what a helper has not finished or could not do is done here, so they can only save time.
    """
    helpers, serial = _Helpers(work, items, run.workers - 1), run.serial()
    times: list[float] = []
    try:
        for place, item in enumerate(items):
            run.check()
            if place in helpers.collect():
                yield helpers.done.pop(place)
                continue
            if len(times) >= _TIMED:
                helpers.hand_out(place + 1, statistics.median(times[-_TIMED:]))
            started = time.perf_counter()
            done = work(item, serial)
            times.append(time.perf_counter() - started)
            yield done
    finally:
        for future in helpers.pending:
            future.cancel()


def stop_helpers() -> None:
    """For a process that ends without Python's own cleaning up, which they would outlive."""
    while _pools:
        _pools.popitem()[1].shutdown(kill_workers=True)


class _Helpers:
    def __init__(self, work: Callable[[Any, Run], Any], items: Sequence[Any], count: int) -> None:
        self._work, self._items, self._end = partial(_batch, work), items, len(items)
        self._count = 0 if multiprocessing.current_process().daemon else count  # which may have no children
        self._key = count, os.getpid()  # a fork cannot use its parent's pool
        self.pending: dict[Future[list[Any]], int] = {}
        self.done: dict[int, Any] = {}

    def collect(self) -> dict[int, Any]:
        for future in [future for future in self.pending if future.done()]:
            first = self.pending.pop(future)
            if future.exception() is None:
                self.done.update(enumerate(future.result(), first))
            else:
                self._count = 0
        return self.done

    def hand_out(self, first: int, seconds_each: float) -> None:
        """Keep each helper a batch ahead, from the items after `first`."""
        least = _WORTH_ASKING if self._key in _pools else _WORTH_STARTING
        if self._end == len(self._items) and (self._end - first) * seconds_each < least:
            return
        while len(self.pending) < 2 * self._count:
            size = min(
                max(int(_BATCH_SECONDS / seconds_each), 1), (self._end - first) // (2 * self._count + 1)
            )
            if size < 1:
                return
            self._end -= size
            with suppress(BrokenExecutor, OSError, RuntimeError):
                batch = self._items[self._end : self._end + size]
                self.pending[self._pool().submit(self._work, batch)] = self._end
                continue
            self._count = 0
            _pools.pop(self._key, None)

    def _pool(self) -> Any:
        if self._key not in _pools:
            # Unlike the standard library's, its processes neither fork Qt nor run the user's script again.
            from joblib.externals.loky import ProcessPoolExecutor

            affordable = max(psutil.virtual_memory().available // _BYTES_EACH, 1)
            # A standalone application can start only the standard library's, and has no script to run again.
            context = multiprocessing.get_context("spawn") if getattr(sys, "frozen", False) else None
            _pools[self._key] = ProcessPoolExecutor(
                min(self._count, affordable),
                context=context,
                timeout=_IDLE_SECONDS,
                initializer=_ignore_interrupts,
            )
        return _pools[self._key]


def _ignore_interrupts() -> None:
    """Ctrl+C reaches every process of a terminal, and is for the main one to answer."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _batch(work: Callable[[Item, Run], Done], items: Sequence[Item]) -> list[Done]:
    return [work(item, Run()) for item in items]
