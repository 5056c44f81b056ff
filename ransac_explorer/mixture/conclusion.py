"""From the winning refinement to the returned model and its verdict on every row."""

from dataclasses import replace

import numpy as np

from ransac_explorer.core.arrays import Floats
from ransac_explorer.core.problem import FORCED_IN
from ransac_explorer.mixture.committee import averaged, precision_with_tail
from ransac_explorer.mixture.predictor import Curve, Predictor, excusable
from ransac_explorer.mixture.refinement import Refinement
from ransac_explorer.mixture.sample import Sample
from ransac_explorer.mixture.verdict import Verdict, discovery_cutoff, normal_score


def widened(winner: Refinement) -> Refinement:
    """The winner of a search on a sample, carried on with as many rows as its family can afford."""
    sample, most = winner.sample, _affordable_rows(winner)
    if sample.covers_all or most <= len(sample.y):
        return winner
    return carried_to(winner, Sample(sample.data, sample.settings, most, sample.run))


def carried_to(refinement: Refinement, wider: Sample) -> Refinement:
    """`refinement` after a few steps on more rows."""
    return refinement.moved_to(wider).advance(3, 1e-4 * len(wider.y))


def _affordable_rows(refinement: Refinement) -> int:
    if refinement.form.rigid:
        return int(2e6 / (1 + refinement.fit.dof))
    return 20_000 if refinement.sample.order is None else 50_000


def misses_detail(refinement: Refinement) -> bool:
    """Whether neighbours along the one input err together, as around features too fine for the curve."""
    sample = refinement.sample
    if sample.order is None:
        return False
    rows = sample.order[refinement.weights[sample.order] >= 0.5]
    apart = np.diff(sample.warped[0, rows]) > 0  # replicates tell of their batch, not of the curve
    residuals = (sample.y - refinement.fit.fitted)[rows]
    # A noise level that swells around a missed peak hides it, so the raw residuals are asked too.
    correlated = any(
        (errors[1:] * errors[:-1]) @ apart > max(least, 4 / (len(rows) + 1) ** 0.5) * (errors @ errors)
        for errors, least in ((residuals / np.sqrt(refinement.variances[rows]), 0.1), (residuals, 0.4))
    )
    return bool(correlated or sample.rows_in_features(refinement.weights, refinement.fit.fitted) >= 4)


def conclude(winner: Refinement) -> tuple[Refinement, Predictor, Verdict]:
    final, sample = winner.branch(), winner.sample
    data, rate = sample.data, sample.settings.false_discovery_rate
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
            (scores > discovery_cutoff(scores, rate))
            & (final.weights > 0)
            & (final.sample.standing != FORCED_IN)
        )
        if not leaving.any() or final.weights[~leaving].sum() < 2:
            return
        final.weights = np.where(leaving, 0, final.weights)
        final.step(reweigh=False)


def _held_out_scores(refinement: Refinement) -> Floats:
    """Each sampled row's score against the curve and the noise that the other rows give."""
    sample, noise, weights = refinement.sample, refinement.noise, refinement.noise_weights()
    variances, dof = noise.at(sample.warped, refinement.fit.fitted)
    if noise.profile is None and sample.held is None:
        own = weights * (refinement.noise_squares() - noise.variance) / np.maximum(weights.sum() - weights, 1)
        variances, dof = (
            np.maximum(variances - own, max(sample.least, 0.01 * variances)),
            np.maximum(dof - weights, 1),
        )
    doubts = excusable(refinement.doubts, refinement.fit.model, sample.far, variances)
    distances = np.maximum(np.sqrt(refinement.squares) - sample.rounding / 2, 0)
    return normal_score(distances / np.sqrt(variances + doubts), dof)
