"""What every benchmark shares: how to time, and what to report."""

import statistics
import time
from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    """One row of the table. A peer is timed in the same run, on the same data."""

    name: str
    value: float
    unit: str = "s"
    peer: str = ""
    peer_value: float | None = None
    target: str = ""


def seconds(work, repeats=5, warm_up=True):
    """The median wall time of `work()`."""
    if warm_up:
        work()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)
