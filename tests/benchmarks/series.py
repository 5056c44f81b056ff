"""Series beside statsmodels' robust STL and MSTL, which are told the periods."""

import tracemalloc

import numpy as np

from tests.benchmarks.harness import Figure, seconds
from tests.consensus.cases import fitted
from tests.series.signals import cyclic, office, spoilt

_CUTOFFS = np.arange(3.0, 8.0, 0.5)  # robust deviations: the peer gets whichever suits it best


def _peer_residuals(y, periods):
    from statsmodels.tsa.seasonal import MSTL, STL

    if len(periods) == 1:
        return STL(y, period=periods[0], robust=True).fit().resid
    return MSTL(y, periods=periods, stl_kwargs={"robust": True}).fit().resid


def _beside_peer(name, peer, times, clean, periods):
    y, rows = spoilt(clean, 0)
    bad, found = np.any(list(rows.values()), axis=0), []
    theirs = seconds(lambda: found.append(_peer_residuals(y, periods)), 1, warm_up=False)
    scores = abs(found[0]) / (1.4826 * np.median(abs(found[0])))
    fewest = min(np.count_nonzero((scores > cutoff) != bad) for cutoff in _CUTOFFS)
    wrong = np.count_nonzero(fitted(times, y).inlier_mask == bad)
    yield Figure(f"{name}: missed and false flags, plus 1", wrong + 1, "rows", peer, fewest + 1, "2×")
    yield Figure(f"{name}: time", seconds(lambda: fitted(times, y), 3), "s", peer, theirs, "5×")


def measure():
    yield from _beside_peer("a year of hours, daily", "STL", *cyclic(8760, 24, 0, "two humps"), (24,))
    yield from _beside_peer("a year of office hours", "MSTL", *office(8760, 0), (24, 168))
    times, clean = cyclic(1_000_000, 1000, 0)
    y, _ = spoilt(clean, 0)
    yield Figure("a million rows: time", seconds(lambda: fitted(times, y), 1, warm_up=False), target="2 s")
    tracemalloc.start()
    fitted(times, y)
    yield Figure(
        "a million rows: memory allocated", tracemalloc.get_traced_memory()[1] / 1e6, "MB", target="1 GB"
    )
    tracemalloc.stop()
