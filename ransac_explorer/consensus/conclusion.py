"""From the winning refinement to the returned model and its verdict on every row."""

from dataclasses import replace

import numpy as np

from ransac_explorer.consensus.committee import averaged, precision_with_tail
from ransac_explorer.consensus.mixture import Refinement
from ransac_explorer.consensus.predictor import Curve, Predictor
from ransac_explorer.consensus.sample import Sample
from ransac_explorer.consensus.verdict import Verdict, discovery_cutoff, normal_score
from ransac_explorer.core.arrays import Floats
from ransac_explorer.core.problem import FORCED_IN


def conclude(winner: Refinement) -> tuple[Refinement, Predictor, Verdict]:
    final = winner.branch()
    sample = final.sample
    data, rate = sample.data, sample.settings.false_discovery_rate
    if not sample.covers_all and (most := _most_rows(final)) > len(sample.y):
        sample = Sample(data, sample.settings, most, sample.run)
        final = final.moved_to(sample).advance(4, 1e-4 * len(sample.y))
    tail = precision_with_tail(final) if final.form.model == "network" else None
    if tail is None:
        _drop_flagged(final, rate)
    if final.form.model == "network":
        final = averaged(final, tail)

    problem = data.problem
    curve = Curve(final.form.encoding(data), final.fit.model, data.target_scale)
    predictor = Predictor(
        problem.variables,
        problem.target_variable,
        curve,
        data.domain,
        final.noise,
        None,
        rounding=sample.rounding,
    )
    x, warped = data.features(curve.encoding), data.features(data.warped)
    fitted = curve.model.predict(x)
    scores = _held_out_scores(final)
    if len(scores) < data.n_rows:
        trained, scores = scores, predictor.scores(x, warped, data.y, fitted, data.far_input)
        scores[sample.rows] = trained
    predictor = replace(predictor, cutoff=discovery_cutoff(scores[data.usable], rate))
    verdict = predictor.verdict(
        problem.target, fitted, scores, warped, data.distance, data.far_input, problem.forced
    )
    return final, predictor, verdict


def _drop_flagged(final: Refinement, rate: float) -> None:
    """Train again without the flagged rows, so that the curve owes them nothing."""
    for _ in range(3):
        scores = _held_out_scores(final)
        leaving = (
            (scores > discovery_cutoff(scores, rate)) & (final.weights > 0) & (final.standing != FORCED_IN)
        )
        if not leaving.any() or final.weights[~leaving].sum() < 2:
            return
        final.weights = np.where(leaving, 0, final.weights)
        final.step(reweigh=False)


def _most_rows(refinement: Refinement) -> int:
    """How many rows the last steps can afford."""
    if refinement.form.rigid or (
        refinement.form.model == "spline" and refinement.sample.data.one_dimensional
    ):
        return int(2e7 / (1 + refinement.fit.dof if refinement.form.rigid else 20))
    return 20_000


def _held_out_scores(refinement: Refinement) -> Floats:
    """Each sampled row's score against the curve and the noise that the other rows give."""
    sample, noise, weights = refinement.sample, refinement.noise, refinement.weights
    variances, dof = noise.at(sample.warped, refinement.fit.fitted)
    if noise.profile is None and sample.held is None:
        own = weights * (refinement.noise_squares() - noise.variance) / np.maximum(weights.sum() - weights, 1)
        variances, dof = (
            np.maximum(variances - own, max(sample.least, 0.01 * variances)),
            np.maximum(dof - weights, 1),
        )
    doubts = refinement.doubts if refinement.form.rigid else np.where(sample.far, 0, refinement.doubts)
    distances = np.maximum(np.sqrt(refinement.squares) - sample.rounding / 2, 0)
    return normal_score(distances / np.sqrt(variances + doubts), dof)
