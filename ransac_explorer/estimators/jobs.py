"""From an estimator's `n_jobs` to the run that it fits on."""

from numbers import Integral
from typing import Any

from ransac_explorer.core.run import Run, threaded_run


def run_of(estimator: Any) -> Run:
    if not isinstance(estimator.n_jobs, Integral | None):
        raise ValueError(f"n_jobs must be a whole number or None, not {estimator.n_jobs!r}.")
    return threaded_run(None if estimator.n_jobs is None else int(estimator.n_jobs))
