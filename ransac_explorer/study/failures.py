"""Observed breakdown: how often a fit really fails as outliers are added."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from ransac_explorer.core.run import Run
from ransac_explorer.core.settings import POINT_WISE
from ransac_explorer.study.base import Study, Task
from ransac_explorer.study.charts import Axis, Chart, Series, Table, percent
from ransac_explorer.study.draws import Draw, Population
from ransac_explorer.study.methods import Method
from ransac_explorer.study.results import Measurement, Results, wilson_interval
from ransac_explorer.study.scoring import FAILURE

SHARES = tuple(step / 10 for step in range(10))
SHARE_AXIS = Axis("True outlier share ξ", percent=True)
RATE_AXIS = Axis("Fits that fail", percent=True, limits=(0, 1))


def failure_limit(draw: Draw) -> float:
    """The error beyond which a fit has failed, as `FAILURE` words it."""
    return float(np.fmax(2 * draw.scatter, draw.test_target.std() / 4))


def observe(source: Population, method: Method, seed: int, run: Run) -> Measurement:
    """Whether the fit failed, and how far the event that its equation describes came about.

    For eq. 4 that is 1 when no subset was free of outliers. For eq. 5 it is the share of the outliers whose
    support reached H.
    """
    draw = source.draw(seed)
    outcome = method.fit(draw.problem, seed, run)
    assert outcome.result is not None
    result, error = outcome.result, draw.error(outcome.model)
    votes, outliers = result.votes, draw.outliers
    if result.settings.method == POINT_WISE:
        admitted = votes.point_supports[outliers] >= result.plan.min_support
        event = float(admitted.mean()) if outliers.any() else np.nan
    else:
        event = float(all(outliers[votes.subset(trial)].any() for trial in range(votes.n_trials)))
    return {
        "rmse": error,
        "failed": int(error > failure_limit(draw)),
        "event": event,
        "seconds": round(outcome.seconds, 6),
    }


class Failures(Study):
    """The failure rate of consensus methods at each outlier share."""

    name, title = "failures", "Observed breakdown"
    keys = ("method", "outlier_share", "run")
    measures = ("rmse", "failed", "event", "seconds")

    def __init__(self, source: Population, methods: Sequence[Method], runs: int, seed: int = 0) -> None:
        self.source, self.methods, self.runs, self.seed = source, tuple(methods), runs, seed
        self.about = f"{source.about} {FAILURE}"

    def identity(self) -> dict[str, Any]:
        return {"seed": self.seed, **self.source.identity()}

    def tasks(self) -> Iterator[Task]:
        sources = {share: self.source.changed("outlier_share", share) for share in SHARES}
        for run in range(self.runs):
            for share, source in sources.items():
                for method in self.methods:
                    labels = {"method": method.name, "outlier_share": share, "run": run}
                    yield Task(labels, partial(observe, source, method, self.seed + run))

    def rates(self, results: Results, method: Method) -> Series:
        """The failure rate at each share, with its 95% interval."""
        own = results.where(method=method.name)
        cells = [own.where(outlier_share=share) for share in SHARES]
        count = np.array([len(cell) or np.nan for cell in cells])
        rate = np.array([cell.values("failed").sum() + len(cell.failures) for cell in cells]) / count
        return Series(method.label, np.array(SHARES), rate, *wilson_interval(rate, count), method.tone)

    def charts(self, results: Results) -> dict[str, Chart]:
        series = [self.rates(results, method) for method in self.methods]
        return {"failures": Chart(self.title, SHARE_AXIS, RATE_AXIS, series, "Bars are 95% intervals.")}

    def tables(self, results: Results) -> list[Table]:
        rates = [self.rates(results, method) for method in self.methods]
        rows = [
            (percent(share), *(percent(rate.y[index]) for rate in rates))
            for index, share in enumerate(SHARES)
        ]
        return [Table(RATE_AXIS.label, (SHARE_AXIS.label, *(rate.label for rate in rates)), rows)]
