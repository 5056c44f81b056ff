"""A quick approximation of the automatic fit, shown while the user drags a few rows."""

import time
from dataclasses import replace

import numpy as np

from ransac_explorer.consensus.starts import Start
from ransac_explorer.core.blas import one_blas_thread
from ransac_explorer.core.problem import Problem
from ransac_explorer.core.run import Run
from ransac_explorer.mixture.candidate import Candidate
from ransac_explorer.mixture.conclusion import conclude
from ransac_explorer.mixture.sample import Sample
from ransac_explorer.result import Result

_STEPS = 2


def carried_on(before: Result, problem: Problem, run: Run) -> Result | None:
    """The model that `before` chose, trained and judged again now that some rows have moved.

    The trials and the rounds are still the earlier ones. Returns None where a full fit is needed: in Paper
    mode, for a saved result, and with shapes, missing inputs, angles, or faults that were found in the old
    rows.
    """
    started = time.perf_counter()
    old, predictor = before.verdict, before.predictor
    is_plain = before.is_one_curve and not (old.faults or len(old.cells) or predictor.curve.target.wrap)
    if before.settings.paper_mode or before.saved or problem.missing is not None or not is_plain:
        return None
    with one_blas_thread():
        data = before.votes.trials.data.with_rows(problem)
        sample = Sample(data, before.settings.for_typical_error(problem.typical_error), data.n_rows, run)
        moved = (problem.target != before.problem.target) | (problem.inputs != before.problem.inputs).any(1)
        start = Start(before.start_name, old.inliers & ~moved, before.votes)
        final = Candidate(sample, before.family, start, predictor.likelihood, predictor.curve.model)
        for _ in range(_STEPS):
            final.step()
        _, fresh, verdict = conclude(final)
    if not np.isfinite(verdict.fitted).all():
        return None
    predictor = replace(fresh, relations=predictor.relations)
    seconds = time.perf_counter() - started
    return replace(before, problem=problem, predictor=predictor, verdict=verdict, seconds=seconds)
