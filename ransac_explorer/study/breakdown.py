"""The paper's Fig. 3, with what really happens drawn over it."""

from dataclasses import replace

import numpy as np

from ransac_explorer import theory
from ransac_explorer.core.arrays import Floats
from ransac_explorer.core.settings import MODEL_WISE, PAPER_SETTINGS, POINT_WISE, Settings
from ransac_explorer.datasets import Recipe
from ransac_explorer.study.catalog import STUDIES, Options
from ransac_explorer.study.charts import Chart, Series, Table, percent
from ransac_explorer.study.draws import Generated
from ransac_explorer.study.failures import RATE_AXIS, SHARE_AXIS, SHARES, Failures
from ransac_explorer.study.methods import AUTOMATIC, Method, all_methods, chosen_methods
from ransac_explorer.study.results import Results, wilson_interval
from ransac_explorer.study.scoring import FAILURE

RUNS = 100
_FINE_SHARES = np.linspace(0, SHARES[-1], 91)


def _model_wise(n_trials: int, subset_size: int, tone: str) -> Method:
    settings = replace(PAPER_SETTINGS, method=MODEL_WISE, n_trials=n_trials, subset_size=subset_size)
    return Method(
        f"ransac-N{n_trials}-s{subset_size}", f"RANSAC, N = {n_trials}, s = {subset_size}", tone, settings
    )


def _point_wise(n_trials: int, min_support: int, tone: str) -> Method:
    settings = replace(PAPER_SETTINGS, n_trials=n_trials, min_support=min_support)
    return Method(f"pransac-N{n_trials}-H{min_support}", f"PRANSAC, H = {min_support}", tone, settings)


# The settings for which the paper's text quotes a probability, and one with larger subsets.
_PREDICTED = (
    _model_wise(163, 7, MODEL_WISE),
    _model_wise(500, 7, "series-4"),
    _model_wise(163, 10, "series-1"),
    _point_wise(169, 16, POINT_WISE),
    _point_wise(169, 29, "series-5"),
)


class Breakdown(Failures):
    name, title = "breakdown", STUDIES["breakdown"].title

    def __init__(self, options: Options) -> None:
        if options.rivals:
            raise ValueError(
                "The breakdown study has no rivals: the theory is of the consensus methods alone."
            )
        self.offered = {method.name: method for method in (*_PREDICTED, all_methods()[AUTOMATIC])}
        methods = chosen_methods(options, self.offered, self.offered)
        super().__init__(Generated(Recipe("case-1")), methods, options.runs or RUNS, options.seed)
        self.about = (
            f"Case I, with the paper's σ = 0.05, V = 1 and, for PRANSAC, N′ = 169. {FAILURE} Eq. 4 is the "
            "chance that no subset is free of outliers, and eq. 5 the chance that a given outlier's support "
            "reaches H. Each is shown beside the failures, and beside its own event."
        )

    def charts(self, results: Results) -> dict[str, Chart]:
        automatic = [self.rates(results, method) for method in self.methods if method.name == AUTOMATIC]
        failures, events = {}, {}
        for kind, name, equation, event, bars in (
            (MODEL_WISE, "RANSAC", "eq. 4", "No clean subset", "95% intervals"),
            (POINT_WISE, "PRANSAC", "eq. 5", "Outliers at H", "the middle 80% of the runs"),
        ):
            methods = [method for method in self._predicted if _settings(method).method == kind]
            lines = [
                Series("", _FINE_SHARES, _predict(method, _FINE_SHARES), tone=method.tone, style="dashed")
                for method in methods
            ]
            failures[kind] = Chart(
                f"{name}: failures and {equation}",
                SHARE_AXIS,
                RATE_AXIS,
                [*lines, *(self.rates(results, method) for method in methods), *automatic],
                f"Dashed: {equation}. Marks: observed, with 95% intervals.",
            )
            events[f"{kind}-event"] = Chart(
                f"{name}: the event of {equation}",
                SHARE_AXIS,
                replace(RATE_AXIS, label=event),
                [*lines, *(self._events(results, method) for method in methods)],
                f"Dashed: {equation}. Marks: observed, with {bars}.",
            )
        return failures | events

    def tables(self, results: Results) -> list[Table]:
        columns = [
            (_predict(method, np.array(SHARES)), self._events(results, method).y)
            for method in self._predicted
        ]
        rows = [
            (
                percent(share),
                *(f"{percent(round(said[at], 3))} / {percent(round(seen[at], 3))}" for said, seen in columns),
            )
            for at, share in enumerate(SHARES)
        ]
        header = (SHARE_AXIS.label, *(method.label for method in self._predicted))
        return [
            *super().tables(results),
            Table("Each equation's own event: predicted / observed", header, rows),
        ]

    @property
    def _predicted(self) -> list[Method]:
        return [method for method in self.methods if method.name != AUTOMATIC]

    def _events(self, results: Results, method: Method) -> Series:
        seen = results.where(method=method.name).summary("event", "outlier_share", SHARES)
        is_rate = _settings(method).method == MODEL_WISE
        low, high = wilson_interval(seen.mean, seen.count) if is_rate else (seen.low, seen.high)
        return Series(method.label, np.array(SHARES), seen.mean, low, high, method.tone)


def _settings(method: Method) -> Settings:
    assert method.settings is not None
    return method.settings


def _predict(method: Method, shares: Floats) -> Floats:
    given = _settings(method)
    if given.method == MODEL_WISE:
        return np.asarray(theory.model_wise_breakdown(shares, given.subset_size, given.n_trials))
    return np.asarray(
        theory.point_wise_breakdown(shares, given.min_support, given.n_trials, given.noise, given.span)
    )
