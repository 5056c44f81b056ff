"""The methods that a study compares, behind one way of fitting and timing them."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from ransac_explorer.baselines.catalog import NETWORK_LOSSES, RIVALS, fit_rival, load_rival, unsuited
from ransac_explorer.core.arrays import Mask
from ransac_explorer.core.problem import Problem
from ransac_explorer.core.run import Run
from ransac_explorer.core.settings import (
    MODEL_WISE,
    MODEL_WISE_ONLY,
    PAPER_SETTINGS,
    POINT_WISE,
    POINT_WISE_ONLY,
    Settings,
)
from ransac_explorer.datasets import case_1
from ransac_explorer.result import Result
from ransac_explorer.study.catalog import Options, unknown_name
from ransac_explorer.study.scoring import within_cut_off

PAPER_METHODS = (*NETWORK_LOSSES, "ransac", "pransac")
AUTOMATIC = "automatic"
_BLOCK_ROWS = 4000


@dataclass(frozen=True, eq=False)
class Outcome:
    """A fitted method. `seconds` is processor time, which other busy threads do not inflate."""

    model: Any  # has predict(inputs)
    flagged: Mask
    seconds: float
    result: Result | None = None


@dataclass(frozen=True)
class Method:
    """A consensus fit with `settings`; or, with none, the rival of that name.

    `tone` is the name of its colour, which is the same in every chart.
    """

    name: str
    label: str
    tone: str
    settings: Settings | None = None
    hidden_units: int = 10  # of a rival network

    def has_setting(self, name: str) -> bool:
        if self.settings is None:
            return name == "hidden_units" and self.name in NETWORK_LOSSES
        return name not in (MODEL_WISE_ONLY if self.settings.method == POINT_WISE else POINT_WISE_ONLY)

    def with_setting(self, name: str, value: Any) -> "Method":
        if not self.has_setting(name):
            return self
        if self.settings is None:
            return replace(self, hidden_units=value) if isinstance(value, int) else self
        return replace(self, settings=replace(self.settings, **{name: value}))

    def load(self) -> None:
        """Import and compile what a fit needs, so that no run's time includes that."""
        if self.settings is None:
            load_rival(self.name)
        else:
            _load_kernels(self.settings.refinement)

    def fit(self, problem: Problem, seed: int, run: Run, trials: Any = None) -> Outcome:
        """`trials` is a `TrialCache`. A rival flags the rows beyond 2.5 robust deviations of its fit."""
        self.load()
        if self.settings is None:
            started = time.thread_time()
            model = fit_rival(self.name, problem, seed, run, self.hidden_units)
            seconds = time.thread_time() - started
            # In blocks, so that a slow predictor can be stopped.
            blocks = np.array_split(problem.inputs, -(-problem.n_rows // _BLOCK_ROWS))
            fitted = np.concatenate(list(run.serial().map(model.predict, blocks)))
            return Outcome(model, ~within_cut_off(problem.target - fitted), seconds)

        from ransac_explorer.fit import fit

        settings = replace(self.settings, random_state=seed)
        started = time.thread_time()
        result = fit(problem, settings, run, trials)
        return Outcome(result.predictor, ~result.inlier_mask, time.thread_time() - started, result)


def all_methods(
    paper: Settings = PAPER_SETTINGS, given: Settings | None = None, hidden_units: int | None = None
) -> dict[str, Method]:
    """Every method by name. "ransac" and "pransac" run with `paper`, and the first two with `given`."""
    methods = []
    if given is not None:
        methods += [
            Method(POINT_WISE, "Point-wise", POINT_WISE, replace(given, method=POINT_WISE)),
            Method(MODEL_WISE, "Model-wise", MODEL_WISE, replace(given, method=MODEL_WISE)),
        ]
    methods += [
        Method(AUTOMATIC, "Automatic", "accent", Settings()),
        Method("pransac", "PRANSAC", POINT_WISE, replace(paper, method=POINT_WISE)),
        Method("ransac", "RANSAC", MODEL_WISE, replace(paper, method=MODEL_WISE)),
    ]
    units = hidden_units or paper.hidden_units
    methods += [Method(name, rival.label, rival.colour, None, units) for name, rival in RIVALS.items()]
    return {method.name: method for method in methods}


def methods_labelled(labels: Mapping[str, str]) -> Mapping[str, Method]:
    """Methods that are only a name, a label and a colour, for a study that fits them itself."""
    return {
        name: Method(name, label, f"series-{place}") for place, (name, label) in enumerate(labels.items())
    }


def chosen_methods(
    options: Options, known: Mapping[str, Method], usual: Iterable[str], n_inputs: int = 1
) -> tuple[Method, ...]:
    """The methods that `options` asks for, in the order of `known`; `ValueError` for one that cannot run."""
    names = list(usual if options.methods is None else options.methods)
    for name in names:
        if name not in known:
            raise unknown_name("method", name, list(known))
        if name in RIVALS and (reason := unsuited(name, n_inputs)):
            raise ValueError(reason)
    if options.rivals:
        names += [name for name in RIVALS if not unsuited(name, n_inputs)]
    if not names:
        raise ValueError("Choose at least one method.")
    return tuple(method for name, method in known.items() if name in names)


def settings_identity(settings: Settings) -> dict[str, str]:
    """Without the two settings that a study sets for itself."""
    return {
        name: str(value) for name, value in vars(settings).items() if name not in ("method", "random_state")
    }


@cache
def _load_kernels(refinement: str) -> None:
    from ransac_explorer.fit import fit

    fit(case_1().problem, PAPER_SETTINGS if refinement == "threshold" else Settings())
