"""From the last curve of a run to the returned model and its verdict on every row."""

from dataclasses import replace

import numpy as np

from ransac_explorer.consensus.history import History
from ransac_explorer.core.arrays import Floats, Mask
from ransac_explorer.core.parameters import AUTO
from ransac_explorer.mixture.candidate import Candidate
from ransac_explorer.mixture.expectation import FITTED, HELD_OUT
from ransac_explorer.mixture.likelihoods.constant import Constant
from ransac_explorer.mixture.likelihoods.protocol import KNOWN
from ransac_explorer.mixture.predictor import Predictor, bounded_uncertainty, excusable
from ransac_explorer.mixture.sample import Sample
from ransac_explorer.mixture.verdict import Verdict, discovery_cutoff
from ransac_explorer.models.curve import Curve
from ransac_explorer.prepare.data import Data

_MOST_RETRAININGS = 3
_ERROR_STRETCHES = 8  # one for each standard of a usual calibration
_RUN_SCORE = 2.0  # times the cut-off: the least score of a row in a faulty run, even one on the curve
_NEGLIGIBLE = 1e-4  # of the rows' weight, which cannot move the curve
_CLOSE_ENOUGH = 2e-4  # of a variance, which leaves a standard error right to four digits
_FEWEST_IN_TAIL = 1.5  # the surplus of faulty over good rows at which a long tail is put down to faults


def by_threshold(data: Data, history: History, side: int) -> Predictor:
    """The paper's rule: a row beyond t is an outlier."""
    problem, plan = data.problem, history.plan
    return Predictor(
        problem.variables,
        problem.target_variable,
        history.rounds[-1].curve,
        data.domain,
        Constant(data.target_scale.scaled_length(plan.noise) ** 2, KNOWN),
        plan.threshold,
        side=side,
        residual_dof=max(history.rounds[-1].size - history.rounds[-1].dof, 1.0),
    )


def judged_by_threshold(data: Data, history: History, side: int) -> tuple[Predictor, Verdict]:
    problem, predictor = data.problem, by_threshold(data, history, side).concluded()
    errors = problem.relative_errors()
    rows = predictor.assess(problem.inputs, problem.target, errors)
    predictor = replace(predictor, error_profile=_error_profile(data, rows.fitted))
    return predictor, predictor.verdict(problem.target, rows, problem.forced, errors)


def conclude(winner: Candidate) -> tuple[Candidate, Predictor, Verdict]:
    """The final form of the winner, the model that it gives, and the test of every row."""
    sample, data, problem = winner.sample, winner.sample.data, winner.sample.data.problem
    excuse = _tail_excuse(winner)
    final = _with_exact_errors(_averaged(_with_whole_rows(_without_flagged(winner, excuse))))

    predictor = _predictor(final, excuse).concluded()
    others = len(sample.copies) < data.n_rows
    rows = predictor.assess(problem.inputs, problem.target, problem.relative_errors(), scored=others)
    rows.scores[sample.copies] = _held_out_scores(final, excuse)[sample.originals]
    runs = _in_runs(final)
    # Rows on the side that is never flagged must not count as discoveries, which would lower the cut-off.
    eligible = rows.scores * (predictor.side * (data.y - rows.fitted) >= 0) if predictor.side else rows.scores
    predictor = replace(predictor, cutoff=_cutoff(eligible, data.usable & ~data.repeated & ~runs, sample))
    rows.scores[runs] = np.maximum(rows.scores[runs], _RUN_SCORE * predictor.cutoff)
    predictor = replace(predictor, error_profile=_error_profile(data, rows.fitted))
    verdict = predictor.verdict(problem.target, rows, problem.forced)
    named = [fault for fault in final.faults if fault.reason and not fault.benign]
    flagged = np.flatnonzero(~verdict.inliers) if named else np.arange(0)
    y, warped = data.y[flagged], data.features(data.warped, flagged)
    faults = tuple((fault.reason, flagged[fault.claims(y, warped)]) for fault in named)
    return final, predictor, replace(verdict, faults=faults)


def _error_profile(data: Data, fitted: Floats) -> Floats | None:
    """The mean fit and the root-mean-square relative error, in each of a few stretches of the fit."""
    if data.problem.errors is None:
        return None
    errors, rows = data.problem.relative_errors(), data.in_order(data.usable)
    parts = np.array_split(rows[np.argsort(fitted[rows], kind="stable")], min(_ERROR_STRETCHES, len(rows)))
    return np.array([(fitted[part].mean(), np.mean(errors[part] ** 2) ** 0.5) for part in parts]).T


def _in_runs(final: Candidate) -> Mask:
    """The rows of faults that are judged as a whole."""
    data, runs = final.sample.data, np.zeros(final.sample.data.n_rows, bool)
    whole = [fault for fault in final.faults if fault.whole]
    for rows in data.warped.blocks(data.n_rows) if whole else ():
        x = data.features(data.warped, rows)
        runs[rows] = np.any([fault.claims(data.y[rows], x) for fault in whole], axis=0)
    return runs


def _cutoff(scores: Floats, tested: Mask, sample: Sample) -> float:
    """The cut-off for the false-discovery rate, from the rows that are `tested`.

    Callers leave repeated values out: so many easy discoveries would let false ones through among the rest.
    """
    return discovery_cutoff(scores[tested] if tested.any() else scores, sample.settings.false_discovery_rate)


def _tail_excuse(winner: Candidate) -> float:
    """The largest factor by which a long tail may lower a row's score.

    The far part of a tail is a guess. So beyond the distance at which faulty rows outnumber good ones, a row
    is flagged whatever the tail says.
    """
    if winner.expectation.training.noise.gaussian:
        return np.inf
    plain = _held_out_scores(winner, 1.0)
    cutoff = _cutoff(plain, ~winner.sample.repeated, winner.sample)
    rows = np.flatnonzero(plain > cutoff)
    rows = rows[np.argsort(-plain[rows], kind="stable")]
    surplus = np.cumsum(1 - 2 * winner.weights[rows])
    if not len(rows) or surplus.max() < _FEWEST_IN_TAIL:
        return np.inf
    last = int(surplus.argmax())
    beyond = plain[rows[last + 1]] if last + 1 < len(rows) else cutoff
    return float((plain[rows[last]] + beyond) / 2 / cutoff)


def _without_flagged(final: Candidate, excuse: float) -> Candidate:
    """Train again without the flagged rows, so that they have no effect on the curve, unless ε is 0."""
    for _ in range(_MOST_RETRAININGS if final.sample.most_outliers else 0):
        scores = _held_out_scores(final, excuse)
        leaving = (
            (scores > _cutoff(scores, ~final.sample.repeated, final.sample))
            & (final.weights > 0)
            & final.sample.free
        )
        if final.weights @ leaving <= _NEGLIGIBLE * len(scores) or final.weights[~leaving].sum() < 2:
            break
        final = final.with_weights(final.weights * ~leaving)
        final.step(reweigh=False)
    return final


def _with_whole_rows(final: Candidate) -> Candidate:
    """Where no row is in doubt, a model that was asked for is least squares on the good rows, exactly."""
    weights = final.steps[-1].weights
    whole = weights > 0.5
    if (
        final.fit.model.has_parameters
        and final.sample.settings.asked_model != AUTO
        and weights[~whole].sum() <= _NEGLIGIBLE * len(weights) < (whole - weights).sum()
    ):
        final = final.with_weights(1.0 * whole)
        final.step(reweigh=False)
    return final


def _averaged(final: Candidate) -> Candidate:
    data = final.sample.data
    x = data.features(final.family.encoding(data), final.sample.rows)
    while family := final.family.ensemble(final.fit, x, final.expectation.training.precision):
        final = final.with_family(family)
        final.step(reweigh=False, to_mean=True)
    return final


def _with_exact_errors(final: Candidate) -> Candidate:
    """Standard errors rest on the noise that the curve is trained with, so that must be the final one."""
    noise = final.expectation.training.noise
    total, dof = _sum_of_squares(final)
    if (
        final.fit.model.has_parameters
        and not final.sample.given_variance
        and abs(total / dof - 1) > _CLOSE_ENOUGH
    ):
        variance = max(noise.variance * total / dof, final.sample.least)
        final = final.with_noise(replace(noise, variance=variance, dof=dof), reweigh=False)
        final.step(reweigh=False)
    return final


def _predictor(final: Candidate, excuse: float) -> Predictor:
    sample, data, noise = final.sample, final.sample.data, final.expectation.training.noise
    curve = Curve(final.family.encoding(data), final.fit.model, data.target_scale)
    variables, target = data.problem.variables, data.problem.target_variable
    return Predictor(
        variables,
        target,
        curve,
        data.domain,
        noise,
        None,
        rounding=sample.rounding,
        tail_excuse=excuse,
        side=sample.settings.side,
    )


def _sum_of_squares(final: Candidate) -> tuple[float, float]:
    """The weighted sum of the squared deviates of the training rows, and its degrees of freedom."""
    weights = final.steps[-1].weights
    noise_weights = weights * ~final.sample.repeated
    dof = float(noise_weights.sum()) * (1 - final.fit.dof / float(weights.sum()))
    return float(noise_weights @ final.expectation.deviates[FITTED] ** 2), max(dof, 1.0)


def _held_out_scores(final: Candidate, excuse: float) -> Floats:
    """Each sampled row's score against the curve and the noise that the other rows give."""
    sample, expectation, fitted = final.sample, final.expectation, final.fit.fitted
    noise, variances = expectation.training.noise, expectation.training.variances
    uncertainty = bounded_uncertainty(
        np.maximum(expectation.deviations[HELD_OUT] ** 2 - variances, 0), variances
    )
    variances = variances + excusable(uncertainty, final.fit.model, sample.far)
    dof, spread = noise.at(sample.warped, fitted)[1], 1.0
    if not sample.given_variance:
        weights, (total, whole) = final.steps[-1].weights * ~sample.repeated, _sum_of_squares(final)
        others = np.maximum(whole - weights, 1)
        own = expectation.deviates[FITTED] * (
            expectation.deviations[HELD_OUT] / expectation.deviations[FITTED]
        )
        ratios = (total - weights * own**2) / others
        spread = np.sqrt(np.maximum(ratios, max(sample.least / noise.variance, 1e-4)))
        dof = others if np.isscalar(dof) else np.minimum(dof, others)
    return _predictor(final, excuse).scores(
        expectation.misfit.residuals, fitted, np.sqrt(variances), dof, spread
    )
