"""The paper's experiment on four medical data sets (its section 5.3 and Table 2)."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from ransac_explorer.core.arrays import Floats
from ransac_explorer.core.problem import Problem
from ransac_explorer.core.run import Run
from ransac_explorer.core.settings import PAPER_SETTINGS
from ransac_explorer.study.base import Study, Task
from ransac_explorer.study.catalog import STUDIES, Options
from ransac_explorer.study.charts import INK, Axis, Chart, Series, Table, figure
from ransac_explorer.study.draws import fingerprint
from ransac_explorer.study.methods import AUTOMATIC, Method, all_methods, chosen_methods
from ransac_explorer.study.public_data import MEDICAL, read_sets
from ransac_explorer.study.results import Measurement, Results
from ransac_explorer.study.scoring import rms, trimmed_rmse

FOLDS, INNER_FOLDS = 10, 3
ALL_ROWS = "all"
HIDDEN_UNITS = {"liver": 6, "heart": 4, "thyroid": 2, "haberman": 1}
NOISES = (0.02, 0.05, 0.1, 0.2, 0.4)
# A trial's one-unit network has three more weights than inputs, and needs that many rows.
ROWS_BEYOND_INPUTS = (3, 5)
CONSTANT = Method("constant", "Commonest class", INK)


class Medical(Study):
    name, title = "medical", STUDIES["medical"].title
    about = (
        "Each set's class code is regressed on its other columns, under 10-fold cross-validation. The "
        "trimmed RMSE is the paper's score: it counts only the held-out rows within 2.5 robust deviations "
        "of the fit. The networks have the paper's sizes. RANSAC and PRANSAC take ε = 0.4, and choose s and "
        "σ by the same score on three inner folds of each training set. 'Commonest class' ignores the "
        "inputs, and shows what the score gives for nothing. Outliers are counted in one more fit, to all "
        "the rows."
    )
    keys = ("dataset", "method", "run", "fold")
    measures = ("trimmed_rmse", "rmse", "flagged", "flagged_minority", "subset_size", "noise", "seconds")

    def __init__(self, options: Options) -> None:
        self.problems = dict(zip(MEDICAL, read_sets(MEDICAL.values(), options.data), strict=True))
        self.runs, self.seed = options.runs or 1, options.seed
        usual = ("mse", "lmls", "ransac", "pransac", AUTOMATIC, CONSTANT.name)
        self.n_inputs = max(problem.n_inputs for problem in self.problems.values())
        self._methods = {}
        for name in self.problems:
            known = all_methods(replace(PAPER_SETTINGS, hidden_units=HIDDEN_UNITS[name], span="auto"))
            self.offered = known | {CONSTANT.name: CONSTANT}
            self._methods[name] = chosen_methods(options, self.offered, usual, self.n_inputs)
        self.methods = self._methods["liver"]

    def identity(self) -> dict[str, Any]:
        return {"seed": self.seed, "data": fingerprint(*self.problems.values())}

    def tasks(self) -> Iterator[Task]:
        for run, fold, name in product(range(self.runs), (*range(FOLDS), None), self.problems):
            for method in self._methods[name]:
                labels = {"dataset": name, "method": method.name, "run": run}
                work = partial(assess, self.problems[name], method, fold, self.seed + run)
                yield Task(labels | {"fold": ALL_ROWS if fold is None else fold}, work)

    def charts(self, results: Results) -> dict[str, Chart]:
        across = Axis("Data set", names=tuple(data.title for data in MEDICAL.values()))
        places, charts = np.arange(float(len(MEDICAL))), {}
        for measure, title, label in (
            ("trimmed_rmse", "The paper's score", "Trimmed RMSE, held-out rows"),
            ("rmse", "With no row left out", "RMSE, held-out rows"),
        ):
            series = []
            for method in self.methods:
                found = results.where(method=method.name).summary(measure, "dataset", list(MEDICAL))
                series.append(
                    Series(method.label, places, found.mean, found.low, found.high, method.tone, "marks")
                )
            caption = "Means; bars hold the middle 80% of the folds."
            charts[measure.replace("_", "-")] = Chart(title, across, Axis(label), series, caption)
        return charts

    def tables(self, results: Results) -> list[Table]:
        def table(title: str, cell: Any, methods: Sequence[Method] = self.methods) -> Table:
            rows = [
                (data.title, *(cell(results.where(dataset=name, method=method.name)) for method in methods))
                for name, data in MEDICAL.items()
            ]
            return Table(title, ("Data set", *(method.label for method in methods)), rows)

        tuned = tuple(filter(_is_tuned, self.methods))
        return [
            table("Trimmed RMSE, mean of the folds", lambda own: figure(round(own.mean("trimmed_rmse"), 6))),
            table("RMSE of all held-out rows", lambda own: figure(own.mean("rmse"))),
            table("Outliers flagged (of which outside the commonest class)", _flags),
            *([table("The commonest choice of s and σ (in how many fits)", _choice, tuned)] if tuned else []),
        ]


def assess(problem: Problem, method: Method, fold: int | None, seed: int, run: Run) -> Measurement:
    """One fold's scores or, with no `fold`, the outliers among all the rows."""
    held_out = _folds(problem.n_rows, FOLDS, seed) == fold if fold is not None else None
    training = problem if held_out is None else problem.take(~held_out)
    minority = training.target != _commonest(training.target)
    record: Measurement = {}
    if method == CONSTANT:
        fitted, flagged = np.full(problem.n_rows, _commonest(training.target)), minority
    else:
        if _is_tuned(method):
            record = choose_settings(training, method, seed, run)
            method = _with(method, record)
        outcome = method.fit(training, seed, run)
        fitted, flagged = outcome.model.predict(problem.inputs), outcome.flagged
        record["seconds"] = round(outcome.seconds, 6)
    if held_out is None:
        return record | {"flagged": int(flagged.sum()), "flagged_minority": int((flagged & minority).sum())}
    residuals = (problem.target - fitted)[held_out]
    return record | {"trimmed_rmse": trimmed_rmse(residuals), "rmse": rms(residuals)}


def choose_settings(training: Problem, method: Method, seed: int, run: Run) -> Measurement:
    """The s and σ with the lowest trimmed RMSE on inner folds. The outer fold's rows take no part."""
    from ransac_explorer.fit import TrialCache

    choices = [
        {"subset_size": training.n_inputs + more, "noise": noise}
        for more, noise in product(ROWS_BEYOND_INPUTS, NOISES)
    ]
    folds = _folds(training.n_rows, INNER_FOLDS, seed)
    errors = np.zeros(len(choices))
    for fold in range(INNER_FOLDS):
        inner, validation = training.take(folds != fold), training.take(folds == fold)
        trials = TrialCache()
        for index, choice in enumerate(choices):
            try:
                model = _with(method, choice).fit(inner, seed, run, trials).model
                errors[index] += trimmed_rmse(validation.target - model.predict(validation.inputs))
            except ValueError:
                errors[index] = np.inf
    # Scores within rounding of each other are a tie, which the first choice wins on any machine.
    return choices[int(np.argmin(errors.round(6)))]


def _with(method: Method, choice: Measurement) -> Method:
    return method.with_setting("subset_size", choice["subset_size"]).with_setting("noise", choice["noise"])


def _is_tuned(method: Method) -> bool:
    return method.settings is not None and method.settings.paper_mode


def _folds(n_rows: int, count: int, seed: int) -> Any:
    return np.random.default_rng([seed, count]).permutation(n_rows) % count


def _commonest(target: Floats) -> float:
    classes, counts = np.unique(target, return_counts=True)
    return float(classes[counts.argmax()])


def _flags(own: Results) -> str:
    flagged, minority = own.mean("flagged"), own.mean("flagged_minority")
    return figure(flagged) if np.isnan(flagged) else f"{flagged:.0f} ({minority:.0f})"


def _choice(own: Results) -> str:
    choices = Counter(zip(own.values("subset_size"), own.values("noise"), strict=True))
    if not choices:
        return figure(np.nan)
    (size, noise), count = choices.most_common(1)[0]
    return f"s = {size:.0f}, σ = {noise:g} ({count} of {choices.total()})"
