"""A quick approximation of the automatic fit, shown while the user drags a few rows."""

import time
from dataclasses import replace

import numpy as np

from ransac_explorer.consensus.starts import Start
from ransac_explorer.core.blas import one_blas_thread
from ransac_explorer.core.problem import Problem
from ransac_explorer.core.run import Run
from ransac_explorer.core.settings import Settings
from ransac_explorer.mixture.candidate import Candidate
from ransac_explorer.mixture.conclusion import conclude
from ransac_explorer.mixture.predictor import Predictor
from ransac_explorer.mixture.sample import Sample
from ransac_explorer.mixture.verdict import Verdict
from ransac_explorer.models.shapes.family import ShapeLearner
from ransac_explorer.result import Result
from ransac_explorer.structures.scene import Scene


def carried_on(before: Result, problem: Problem, run: Run) -> Result | None:
    """The model that `before` chose, trained and judged again now that some rows have moved.

    The trials and the rounds are still the earlier ones. Returns None where a full fit is needed: for the
    paper's curves, several curves or a saved result, and with missing inputs, angles, or faults that were
    found in the old rows.
    """
    started, settings = time.perf_counter(), before.settings
    if before.saved or problem.missing is not None:
        return None
    found: tuple[Predictor, Verdict] | None
    with one_blas_thread():
        if isinstance(before.predictor, Scene):
            problem = problem.as_points
            found = _shapes(before.predictor, problem, settings) if settings.shape else None
        else:
            found = _curve(before, problem, run)
    if found is None or not np.isfinite(found[1].fitted).all():
        return None
    seconds = time.perf_counter() - started
    return replace(before, problem=problem, predictor=found[0], verdict=found[1], seconds=seconds)


def _curve(before: Result, problem: Problem, run: Run) -> tuple[Predictor, Verdict] | None:
    old, predictor = before.verdict, before.predictor
    if before.settings.paper_mode or old.faults or len(old.cells) or predictor.curve.target.wrap:
        return None
    data = before.votes.trials.data.with_rows(problem)
    sample = Sample(data, before.settings.for_typical_error(problem.typical_error), data.n_rows, run)
    moved = (problem.target != before.problem.target) | (problem.inputs != before.problem.inputs).any(1)
    start = Start(before.start_name, old.inliers & ~moved, before.votes)
    final = Candidate(sample, before.family, start, predictor.likelihood, predictor.curve.model)
    final.step()
    _, fresh, verdict = conclude(final)
    return replace(fresh, relations=predictor.relations), verdict


def _shapes(scene: Scene, points: Problem, settings: Settings) -> tuple[Scene, Verdict] | None:
    """Each shape is fitted again to the points that it now holds, keeping its noise and its ends."""
    labels = scene.labelled(points.inputs, points.target, points.forced)[1].labels
    structures = []
    for label, item in enumerate(scene.structures):
        curve, own = item.predictor.curve, points.inputs[labels == label]
        if item.shape is None or len(own) <= item.shape.geometry.minimal:
            return None
        learner = ShapeLearner(item.shape.geometry, curve.encoding.features(own), anchors=False)
        precision = np.full(len(own), 1 / item.predictor.likelihood.variance)
        shape = learner.fit(np.zeros(len(own)), precision, item.shape).model
        structures.append(replace(item, predictor=replace(item.predictor, curve=replace(curve, model=shape))))
    if not structures:
        return None
    moved = Scene.of(structures[0].predictor, structures, scene.junk)
    return moved.labelled(points.inputs, points.target, points.forced, rate=settings.false_discovery_rate)
