"""A map of fits over two settings, the others held as they are."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from ransac_explorer.core.arrays import Floats, Mask
from ransac_explorer.core.blas import one_blas_thread
from ransac_explorer.core.outcome import BEST_SUPPORTED
from ransac_explorer.core.parameters import AUTO, parameters_of
from ransac_explorer.core.problem import Problem
from ransac_explorer.core.run import Run
from ransac_explorer.core.settings import MAX_TRIALS, Settings
from ransac_explorer.result import Result
from ransac_explorer.state.state import Rows
from ransac_explorer.study.scoring import trimmed_rmse

AXES = ("outlier_fraction", "subset_size", "noise", "min_support", "n_trials")
TRUTH, HELD_OUT, FLAGGED = "truth", "held-out", "flagged"
SIDE = 20
_STRIDES = (8, 4, 2, 1)
_BATCH_SECONDS, _REPORT_SECONDS = 0.02, 0.04
_FEWEST_ROWS_TO_SPLIT = 12

Cell = tuple[int, int]  # its place up, then across


@dataclass(frozen=True)
class Scale:
    """The values of one setting along an axis. They lie evenly from `first` to `last`, as drawn.

    Places on a `log` scale are log₁₀ of the values. One that is neither that nor `whole` holds shares.
    """

    name: str
    first: float
    last: float
    count: int
    log: bool
    whole: bool

    @classmethod
    def usual(cls, name: str, result: Result, counted: bool) -> "Scale":
        """A range that suits these data and holds the result's own value. `counted` gives H as a count."""
        plan, voters = result.plan, int(result.votes.voters.sum())
        whole = name in ("subset_size", "n_trials") or (name == "min_support" and counted)
        reach = max(result.votes.point_supports.max(), plan.min_support) / voters
        step = (0.6 if reach < 0.6 else 1.0) / SIDE
        step = max(round(step * voters), 1) if whole else step
        support = plan.min_support if whole else plan.min_support / voters
        # From the nearer residuals, so that the range is the same whether σ is set well or badly.
        scatter = 2 * float(np.quantile(np.abs(result.verdict.residuals), 0.3))
        scatter = float(f"{scatter:.1g}") if 0.01 < scatter / plan.noise < 100 else plan.noise
        fewest = max(2, plan.subset_size - SIDE // 2)
        low, high = {
            "outlier_fraction": (0, max(0.76, plan.outlier_fraction)),
            "subset_size": (min(fewest, plan.subset_size), min(fewest + SIDE - 1, result.problem.n_rows)),
            "noise": (min(scatter / 5, plan.noise), max(scatter * 6, plan.noise)),
            "min_support": (min(step, support), max(SIDE * step, support)),
            "n_trials": (min(10, plan.n_trials), max(1000, plan.n_trials)),
        }[name]
        return cls.between(name, low, high, whole)

    @classmethod
    def between(cls, name: str, low: float, high: float, whole: bool) -> "Scale":
        """Up to `SIDE` round values from `low` to about `high`, as far as the setting allows."""
        parameter = parameters_of(Settings)[name]
        least, most = {
            "outlier_fraction": (0, 0.99),
            "noise": (1e-300, 1e300),
            "min_support": (0, MAX_TRIALS if whole else 1),
        }.get(name, (parameter.low, parameter.high))
        low, high = (min(max(edge, least), most) for edge in (low, high))
        if name in ("noise", "n_trials"):
            low = min(low, high / 1.5) if low >= 1.5 * least else low
            return cls(name, math.log10(low), math.log10(max(high, 1.5 * low)), SIDE, True, whole)
        unit = 1 if whole else 0.01
        first, last = min(round(low / unit), round(most / unit) - 1), round(high / unit)
        step = max(1, math.ceil((last - first) / (SIDE - 1)))
        count = max(math.ceil((last - first) / step), 1) + 1
        first = min(first, round(most / unit) - step * (count - 1))
        if first < 0:
            first, count = first + step, count - 1
        return cls(name, first * unit, (first + step * (count - 1)) * unit, count, False, whole)

    @cached_property
    def places(self) -> Floats:
        return np.linspace(self.first, self.last, self.count)

    @cached_property
    def values(self) -> tuple[Any, ...]:
        digits = 2 if self.last - self.first > 1 else 3
        values = [float(f"{10**place:.{digits}g}") if self.log else place for place in self.places.tolist()]
        return tuple(
            round(value) if self.whole else value if self.log else round(value, 2) for value in values
        )

    @property
    def edges(self) -> tuple[float, float]:
        half = (self.last - self.first) / (self.count - 1) / 2
        return self.first - half, self.last + half

    def index_at(self, place: float) -> int | None:
        low, high = self.edges
        return int((place - low) / (high - low) * self.count) if low <= place < high else None

    def place_of(self, result: Result) -> float:
        """Where the value that was in force lies."""
        value = getattr(result.plan, self.name)
        if self.name == "min_support" and not self.whole:
            asked = result.settings.min_support
            value = asked if isinstance(asked, float) else value / result.votes.voters.sum()
        return math.log10(value) if self.log else float(value)

    def zoomed(self, low: float, high: float) -> "Scale":
        """The same setting between two places."""
        if self.log:
            low, high = (10 ** min(max(place, -300), 300) for place in (low, high))
        return self.between(self.name, low, high, self.whole)


def counts_support(settings: Settings, names: tuple[str, str]) -> bool:
    """Whether every cell has the same number of voters, so that H can be a count rather than a share."""
    return settings.paper_mode and settings.n_trials != AUTO and "n_trials" not in names


@dataclass(frozen=True)
class Score:
    """One cell. `error` is NaN if there is nothing to measure it by; both are if the fit is refused."""

    error: float = math.nan
    flagged: float = math.nan
    starved: bool = False  # the starting set had too few rows, so the fit began from other ones
    refusal: str = ""


@dataclass(frozen=True, eq=False)
class Plane:
    """The cells that are scored so far."""

    across: Scale
    up: Scale
    scores: dict[Cell, Score]

    @property
    def done(self) -> int:
        return len(self.scores)

    @property
    def total(self) -> int:
        return self.across.count * self.up.count

    def settings_at(self, cell: Cell) -> dict[str, Any]:
        return {self.across.name: self.across.values[cell[1]], self.up.name: self.up.values[cell[0]]}

    def grid(self, measure: str) -> Floats:
        """Up × across. A cell that is still to come has the value of the nearest coarser one."""
        shape = self.up.count, self.across.count
        values, known = np.full(shape, np.nan), np.zeros(shape, bool)
        for cell, score in self.scores.items():
            values[cell], known[cell] = score.flagged if measure == FLAGGED else score.error, True
        for stride in _STRIDES[-2::-1]:
            coarser = np.ix_(*(np.arange(count) // stride * stride for count in shape))
            values, known = np.where(known, values, values[coarser]), known | known[coarser]
        return values

    @property
    def best(self) -> Cell | None:
        """The cell of least error, among those whose settings were obeyed."""
        errors = {cell: s.error for cell, s in self.scores.items() if s.error >= 0 and not s.starved}
        return min(errors, key=errors.__getitem__, default=None)


def map_plane(rows: Rows, settings: Settings, across: Scale, up: Scale, held_out: bool, run: Run) -> Plane:
    """Fit every cell, coarse to fine, reporting the `Plane` as it fills. Large data are thinned first.

    The error is against the truth or, with `held_out`, on a quarter of the rows that no fit sees.
    """
    from ransac_explorer.fit import TrialCache, fit

    rows = rows.thinned
    plane, cache, serial = Plane(across, up, {}), TrialCache(), run.serial()
    unseen = _held_out(rows.problem) if held_out else None
    problem = rows.problem if unseen is None else rows.problem.take(~unseen)
    test = None if unseen is None else rows.problem.take(unseen)
    cell_seconds = _BATCH_SECONDS

    def score(cell: Cell) -> Score:
        serial.check()
        try:
            result = fit(problem, replace(settings, **plane.settings_at(cell)), serial, cache)
        except ValueError as error:
            return Score(refusal=str(error))
        if test is None:
            error_size = true_error(result, rows)
        else:
            error_size = trimmed_rmse(test.target - result.predictor.predict(test.inputs))
        return Score(error_size, flagged_share(result), result.start_name == BEST_SUPPORTED)

    def score_all(cells: list[Cell]) -> dict[Cell, Score]:
        nonlocal cell_seconds
        started = time.perf_counter()
        scores = {cell: score(cell) for cell in cells}
        cell_seconds = (time.perf_counter() - started) / len(cells)
        return scores

    def batches() -> Iterator[list[Cell]]:
        """Long enough to be worth handing over, and short enough to let the window's own fit in."""
        waiting = coarse_to_fine(up.count, across.count)
        while waiting:
            size = max(1, int(_BATCH_SECONDS / max(cell_seconds, 1e-3)))
            yield waiting[:size]
            del waiting[:size]

    due = 0.0
    with one_blas_thread():
        for scores in run.map(score_all, batches()):
            plane.scores.update(scores)
            if time.perf_counter() >= due:
                run.report(replace(plane, scores=dict(plane.scores)))
                due = time.perf_counter() + _REPORT_SECONDS
    return plane


def coarse_to_fine(n_up: int, n_across: int) -> list[Cell]:
    """Every cell once: a sparse lattice first, then ever denser ones."""
    lattices = (product(range(0, n_across, stride), range(0, n_up, stride)) for stride in _STRIDES)
    return list(dict.fromkeys((up, across) for lattice in lattices for across, up in lattice))


def true_error(result: Result, rows: Rows) -> float:
    """The RMSE against the truth; NaN for data that have none."""
    return math.nan if rows.truth is None else rows.sample.rmse(result.predictor)


def flagged_share(result: Result) -> float:
    return 1 - np.count_nonzero(result.inlier_mask) / result.problem.n_rows


def _held_out(problem: Problem) -> Mask:
    """Every fourth row along the first input, so that they cover it. Forced rows stay with the fit."""
    free = np.flatnonzero(problem.forced == 0)
    if len(free) < _FEWEST_ROWS_TO_SPLIT:
        raise ValueError(
            f"A held-out error needs at least {_FEWEST_ROWS_TO_SPLIT} rows. Colour by the share flagged."
        )
    unseen = np.zeros(problem.n_rows, bool)
    unseen[free[np.argsort(problem.inputs[free, 0], kind="stable")][2:-1:4]] = True
    return unseen
