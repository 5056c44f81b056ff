"""Several methods, at several values of one quantity, several times."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ransac_explorer.core.settings import Settings
from ransac_explorer.study.base import Study, Task
from ransac_explorer.study.catalog import Options
from ransac_explorer.study.charts import Axis, Chart, Series, Table, figure, lowest_in_each_row, percent
from ransac_explorer.study.draws import MEASURES, OwnData, Population, measure
from ransac_explorer.study.methods import AUTOMATIC, Method, all_methods, chosen_methods, settings_identity
from ransac_explorer.study.quantities import OUTLIER_SHARE, quantity_named
from ransac_explorer.study.results import SPREAD_CAPTION, Results, Summary

USUAL_RUNS = 20


class Sweep(Study):
    """`values` of the quantity named `varied`. Run k of every method sees the same data."""

    name = "sweep"
    measures = MEASURES

    def __init__(
        self,
        title: str,
        source: Population,
        methods: Sequence[Method],
        varied: str = OUTLIER_SHARE,
        values: Sequence[Any] | None = None,
        runs: int = USUAL_RUNS,
        seed: int = 0,
    ) -> None:
        self.quantity = quantity = quantity_named(varied)
        if isinstance(source, OwnData) and quantity.of_data and varied != OUTLIER_SHARE:
            raise ValueError(f"Only generated data can vary in {quantity.label}.")
        self.title, self.source, self.methods = title, source, tuple(methods)
        self.about = f"{source.about} A rival flags the rows beyond 2.5 robust deviations of its own fit."
        self.runs, self.seed, self.n_inputs = runs, seed, source.n_inputs
        self.keys = ("method", varied, "run")
        if not any(map(self._varies, methods)):
            raise ValueError(f"None of the chosen methods has the setting '{quantity.label}'.")
        self.values = quantity.checked(self._usual_values() if values is None else values)
        # Made here, so that a value which does not suit the data is refused before any run.
        self._cases = [
            ({"method": method.name, varied: value}, *self._case(method, value))
            for value in self.values
            for method in methods
            if self._varies(method) or value is self.values[0]
        ]

    def identity(self) -> dict[str, Any]:
        return {"varied": self.quantity.name, "seed": self.seed, **self.source.identity()}

    def tasks(self) -> Iterator[Task]:
        for run in range(self.runs):
            for labels, source, method in self._cases:
                yield Task(labels | {"run": run}, partial(measure, source, method, self.seed + run))

    def charts(self, results: Results) -> dict[str, Chart]:
        share = {"percent": True, "limits": (0.0, 1.0)}
        described: dict[str, tuple[str, str, dict[str, Any]]] = {
            "rmse": (f"{self.title}: error", self.source.error_label, {"log": True}),
            "precision": ("Precision", "Flags right", share),
            "recall": ("Recall", "Outliers found", share),
            "seconds": ("Time", "Seconds a fit", {"log": True}),
        }
        across, places = self.quantity.axis(self.values)
        style: Any = "marks" if across.names else "joined"
        charts = {}
        for name, (title, label, scale) in described.items():
            series = []
            for method in self.methods:
                found = self.summary(results, method, name)
                line = Series(method.label, places, found.mean, found.low, found.high, method.tone, style)
                series.append(line if self._varies(method) else replace(line, low=None, style="dashed"))
            why = "No outliers were added." if scale is share and self._is_clean() else ""
            charts[name] = Chart(title, across, Axis(label, **scale), series, SPREAD_CAPTION, why)
        return charts

    def tables(self, results: Results) -> list[Table]:
        header = (self.quantity.axis(self.values)[0].label, *(method.label for method in self.methods))
        errors = [self.summary(results, method, "rmse") for method in self.methods]
        rows = [
            (self.quantity.show(value), *(_with_spread(error, index) for error in errors))
            for index, value in enumerate(self.values)
        ]
        best = lowest_in_each_row(np.column_stack([error.mean for error in errors]))
        overall = []
        for method in self.methods:
            own = results.where(method=method.name)
            shares = (percent(own.mean(name)) for name in ("precision", "recall"))
            counts = (f"{len(own):,}", f"{len(own.failures):,}")
            overall.append((method.label, *shares, figure(1000 * own.mean("seconds")), *counts))
        return [
            Table(f"{self.source.error_label}: mean ± standard deviation", header, rows, best),
            Table("Over all runs", ("Method", "Precision", "Recall", "ms a fit", "Runs", "Failed"), overall),
        ]

    def summary(self, results: Results, method: Method, name: str) -> Summary:
        """A measure at each value. A method that the quantity cannot change is run at the first only."""
        levels = self.values if self._varies(method) else [self.values[0]] * len(self.values)
        return results.where(method=method.name).summary(name, self.quantity.name, levels)

    def _is_clean(self) -> bool:
        return not any(source.outlier_share for _, source, _ in self._cases)

    def _varies(self, method: Method) -> bool:
        return self.quantity.of_data or method.has_setting(self.quantity.field)

    def _case(self, method: Method, value: Any) -> tuple[Population, Method]:
        if self.quantity.of_data:
            return self.source.changed(self.quantity.field, value), method
        return self.source, method.with_setting(self.quantity.field, value)

    def _usual_values(self) -> tuple[Any, ...]:
        if not self.quantity.scaled:
            return self.quantity.usual
        low, high = np.quantile(self.source.draw(self.seed).test_target, [0.16, 0.84])
        return self.quantity.usual_values(float(high - low))


class UserSweep(Sweep):
    """A sweep of a user's data, in which "point-wise" and "model-wise" run with the user's `settings`."""

    def __init__(
        self,
        title: str,
        source: Population,
        settings: Settings,
        options: Options,
        varied: str = OUTLIER_SHARE,
        values: Sequence[Any] | None = None,
    ) -> None:
        self.settings = settings
        usual = ["point-wise", "model-wise", "mse", "lmls"]
        if settings.paper_mode:
            usual.append(AUTOMATIC)
        self.offered = user_methods(settings)
        methods = chosen_methods(options, self.offered, usual, source.n_inputs)
        super().__init__(title, source, methods, varied, values, options.runs or USUAL_RUNS, options.seed)

    def identity(self) -> dict[str, Any]:
        return super().identity() | {"settings": settings_identity(self.settings)}


def user_methods(settings: Settings) -> dict[str, Method]:
    """The methods of a `UserSweep`. The paper's own settings suit only its data, so they are left out."""
    units = settings.hidden_units if isinstance(settings.hidden_units, int) else None
    methods = all_methods(given=settings, hidden_units=units)
    return {name: method for name, method in methods.items() if name not in ("ransac", "pransac")}


def _with_spread(summary: Summary, index: int) -> str:
    mean, deviation = summary.mean[index], summary.deviation[index]
    if np.isnan(deviation):
        return figure(mean)
    decimals = len(figure(mean).partition(".")[2])
    spread = figure(deviation) if "e" in figure(mean) else f"{deviation:,.{decimals}f}"
    return f"{figure(mean)} ± {spread}"
