"""A quick stand-in for the automatic fit, while a hand moves a few rows."""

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
    """The winner of an earlier contest, trained and judged again on rows that have moved since.

    The trials and the rounds are still the earlier ones. None where only a whole fit can stand in: in Paper
    mode, and with shapes, gaps, angles, or faults that were found for the rows as they were.
    """
    started, old, predictor = time.perf_counter(), before.verdict, before.predictor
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
    predictor, seconds = replace(fresh, relations=predictor.relations), time.perf_counter() - started
    return replace(before, problem=problem, predictor=predictor, verdict=verdict, seconds=seconds)
