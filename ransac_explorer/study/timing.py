"""The paper's timings (its Tables 3 and 4, and Fig. 14), on this machine."""

import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ransac_explorer.core.run import Run, core_count, threaded_run
from ransac_explorer.datasets import Recipe
from ransac_explorer.study.base import Study, Task
from ransac_explorer.study.catalog import STUDIES, Options
from ransac_explorer.study.charts import FAINT, Axis, Chart, Series, Table, figure
from ransac_explorer.study.draws import Generated
from ransac_explorer.study.methods import AUTOMATIC, PAPER_METHODS, Method, all_methods, chosen_methods
from ransac_explorer.study.quantities import PAPER_SHARES
from ransac_explorer.study.results import Measurement, Results

RUNS = 5
MANY_TRIALS = 30_000
MOST_CORES = 8
# Seconds in the paper: its Table 3, and its Table 4 for one to four cores.
PAPER_SECONDS = {
    "mse": (19.8,),
    "lmls": (30.0,),
    "lmeds": (481.4,),
    "ransac": (400.9, 249.8, 167.7, 135.5),
    "pransac": (403.5, 250.7, 169.4, 136.0),
}


class Timing(Study):
    name, title = "timing", STUDIES["timing"].title
    about = (
        "Wall time for one fit of Case I, as a mean over the paper's 11 outlier shares, with one fit running "
        "at a time. The paper's few trials now take too little time to share out, so PRANSAC is also timed "
        f"with {MANY_TRIALS:,}, at 40%. The paper's times are for Matlab on a 2.4 GHz processor."
    )
    keys = ("method", "cores", "outlier_share", "run")
    measures = ("rmse", "seconds")
    exclusive = True

    def __init__(self, options: Options) -> None:
        known = all_methods()
        long = known["pransac"].with_setting("n_trials", MANY_TRIALS)
        self._long = replace(
            long, name="pransac-long", label=f"PRANSAC, {MANY_TRIALS:,} trials", tone="series-6"
        )
        usual = (*PAPER_METHODS, AUTOMATIC, self._long.name)
        self.offered = known | {self._long.name: self._long}
        self.methods = chosen_methods(options, self.offered, usual)
        self.runs, self.seed = options.runs or RUNS, options.seed
        self.cores = range(1, min(core_count(), MOST_CORES) + 1)

    def identity(self) -> dict[str, Any]:
        return {"seed": self.seed}

    def tasks(self) -> Iterator[Task]:
        for run in range(self.runs):
            for method in self.methods:
                for share in (0.4,) if method is self._long else PAPER_SHARES:
                    for cores in self.cores if method.settings else (1,):
                        labels = {"method": method.name, "cores": cores, "outlier_share": share, "run": run}
                        yield Task(labels, partial(time_fit, method, cores, share, self.seed + run))

    def charts(self, results: Results) -> dict[str, Chart]:
        cores = np.array(self.cores, dtype=float)
        gains = [
            Series(method.label, cores, seconds[0] / seconds, tone=method.tone)
            for method in self._threaded
            for seconds in [self._seconds(results, method)]
        ]
        paper = np.array(PAPER_SECONDS["pransac"])
        most = max(len(paper), len(cores))
        gains += [
            Series("PRANSAC in the paper", np.arange(1.0, len(paper) + 1), paper[0] / paper, tone="plain"),
            Series("Ideal", np.array([1.0, most]), np.array([1.0, most]), tone=FAINT, style="dashed"),
        ]
        methods = [method for method in self.methods if method is not self._long]
        places = np.arange(float(len(methods)))
        here = np.array([self._seconds(results, method)[0] for method in methods])
        then = np.array([PAPER_SECONDS.get(method.name, (np.nan,))[0] for method in methods])
        return {
            "seconds": Chart(
                "Time for a fit, on one core",
                Axis("Method", names=tuple(method.label for method in methods)),
                Axis("Seconds", log=True),
                [
                    Series("Here", places, here, tone="accent", style="marks"),
                    Series("In the paper", places, then, tone="plain", style="marks"),
                ],
            ),
            "speed-gain": Chart(
                "Gain from more cores", Axis("Cores", whole=True), Axis("Speed, against one core"), gains
            ),
        }

    def tables(self, results: Results) -> list[Table]:
        one_core = []
        for method in self.methods:
            here, paper = self._seconds(results, method)[0], PAPER_SECONDS.get(method.name, (np.nan,))[0]
            one_core.append((method.label, figure(1000 * here), figure(paper), figure(paper / here)))
        by_cores = [
            (method.label, *(f"{figure(1000 * each)} ({figure(seconds[0] / each)}×)" for each in seconds))
            for method in self._threaded
            for seconds in [self._seconds(results, method)]
        ]
        return [
            Table("One core", ("Method", "Here (ms)", "In the paper (s)", "Times faster"), one_core),
            Table("Milliseconds by cores (gain)", ("Method", *map(str, self.cores)), by_cores),
        ]

    @property
    def _threaded(self) -> list[Method]:
        return [method for method in self.methods if method.settings]

    def _seconds(self, results: Results, method: Method) -> Any:
        return results.where(method=method.name).summary("seconds", "cores", self.cores).mean


def time_fit(method: Method, cores: int, share: float, seed: int, run: Run) -> Measurement:
    draw = Generated(Recipe("case-1", outlier_share=share)).draw(seed)
    threads = replace(threaded_run(cores), stop=run.stop)
    method.load()
    started = time.perf_counter()
    outcome = method.fit(draw.problem, seed, threads)
    return {"seconds": round(time.perf_counter() - started, 6), "rmse": draw.error(outcome.model)}
