"""What a fit chose and found. Every value is frozen, and importing this module loads no numba."""

from __future__ import annotations

import math
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints, Mask
from ransac_explorer.core.equation import Equation
from ransac_explorer.core.notes import Note, counted
from ransac_explorer.core.outcome import (
    BEST_SUPPORTED,
    FLAGGED,
    POINT_WISE_SET,
    Facts,
    Outcome,
    OutcomeColumn,
    Reasons,
    flagged_share,
)
from ransac_explorer.core.parameters import AUTO, parameters_of
from ransac_explorer.core.problem import Problem
from ransac_explorer.core.run import Run
from ransac_explorer.core.settings import POINT_WISE, Settings
from ransac_explorer.core.sheet import Sheet

if TYPE_CHECKING:
    from ransac_explorer.consensus.history import Plan, Round
    from ransac_explorer.consensus.votes import Votes
    from ransac_explorer.mixture.predictor import Predictor
    from ransac_explorer.mixture.verdict import Verdict
    from ransac_explorer.models.equation.ranking import Suggestion
    from ransac_explorer.models.protocol import Family
    from ransac_explorer.structures.scene import Structure


@dataclass(frozen=True, eq=False)
class Result:
    """The answer, and the run that produced it. Arrays over rows follow `problem`."""

    problem: Problem
    settings: Settings
    family: Family
    plan: Plan
    votes: Votes
    start: Mask
    start_name: str
    rounds: tuple[Round, ...]
    predictor: Predictor
    verdict: Verdict
    notes: tuple[Note, ...]
    seconds: float = 0.0
    from_trials: bool = True  # false if the start that won needs none, as least squares does
    saved: Outcome | None = None  # a project's, which stands in for this run's own

    @property
    def inlier_mask(self) -> Mask:
        return self.verdict.inliers

    @property
    def fitted(self) -> Floats:
        return self.verdict.fitted

    @cached_property
    def structures(self) -> tuple[Structure, ...]:
        """Largest first. One curve is one structure."""
        from ransac_explorer.structures.scene import structures_of

        return structures_of(self.predictor, self.n_inliers)

    @property
    def is_one_curve(self) -> bool:
        """Neither a shape nor several curves."""
        return self.verdict.nearest is None

    @property
    def typical_noise(self) -> float:
        """σ in the target's units. With known errors, `plan.noise` is only the factor on them."""
        return self.plan.noise * self.problem.typical_error

    @cached_property
    def sheet(self) -> Sheet:
        """It takes a fit to every row, so it is worked out only when it is asked for."""
        from ransac_explorer.mixture.results import results_sheet
        from ransac_explorer.prepare.data import Data

        if not self.is_one_curve:
            from ransac_explorer.structures.sheet import scene_sheet

            return scene_sheet(self.problem, self.predictor, self.verdict)
        data, dof = self.votes.trials.data, self.rounds[-1].dof
        if len(self.verdict.cells):  # the engine saw those rows as forced out
            data = Data(replace(data.problem, forced=self.problem.forced))
        return results_sheet(data, self.family, self.predictor, self.verdict, dof)

    def suggestions(self, run: Run) -> list[Suggestion]:
        """The library's equations, ranked on this fit's inliers."""
        from ransac_explorer.models.equation.ranking import ranked

        data = self.votes.trials.data
        return ranked(data, data.order[self.inlier_mask[data.order]], run)

    def members(self, round_index: int) -> Mask:
        """The rows that a round was trained on; beyond its sample, the rows within its t."""
        this = self.rounds[round_index]
        if round_index == 0:
            return self.start
        if this.rows is None:
            return this.trained
        members = np.zeros(self.problem.n_rows, bool)
        if self._is_sampled(this):
            gaps = abs(self.problem.target - this.curve.predict(self.problem.inputs))
            members = (gaps <= this.threshold) & self.votes.trials.data.usable
        members[this.rows] = this.trained
        return members

    def _is_sampled(self, this: Round) -> bool:
        return this.rows is not None and len(this.rows) < self.votes.trials.data.n_usable

    @cached_property
    def set_sizes(self) -> tuple[int, ...]:
        """How many `members` each round has; an estimate for one that worked on a sample."""
        return tuple(
            item.size if index and self._is_sampled(item) else int(np.count_nonzero(self.members(index)))
            for index, item in enumerate(self.rounds)
        )

    @cached_property
    def n_inliers(self) -> int:
        return int(np.count_nonzero(self.inlier_mask))

    @cached_property
    def traced_structure(self) -> int | None:
        """Among several structures, the one that the start and the rounds lead to."""
        if len(self.structures) < 2:
            return None
        own = self.verdict.labels[self.members(len(self.rounds) - 1) & self.inlier_mask]
        return int(np.bincount(own, minlength=1).argmax())

    @cached_property
    def outcome(self) -> Outcome:
        if self.saved is not None:
            return self.saved
        verdict, supports = self.verdict, self.votes.point_supports
        outcome = regression_outcome(
            self.problem, verdict, verdict.labels, supports, self.notes, _facts(self)
        )
        if self.is_one_curve:
            return outcome
        columns = outcome.columns | {"structure": OutcomeColumn(outcome.labels)}
        if self.settings.shape:
            del columns["fit"], columns["residual"]
            columns = {"distance": OutcomeColumn(abs(verdict.residuals))} | columns
        return replace(outcome, columns=columns)

    def with_verdicts(self, predictor: Predictor, labels: Ints, scores: Floats, expected: Floats) -> Result:
        verdict = predictor.restored_verdict(self.problem, labels != FLAGGED, scores, expected)
        if verdict.nearest is not None:
            verdict = replace(verdict, nearest=np.where(labels == FLAGGED, verdict.nearest, labels))
        return replace(self, predictor=predictor, verdict=verdict)

    def with_outcome(self, outcome: Outcome) -> Result:
        return replace(self, notes=outcome.notes, saved=outcome)


def regression_outcome(
    problem: Problem, verdict: Verdict, labels: Ints, supports: Ints, notes: tuple[Note, ...], facts: Facts
) -> Outcome:
    target, rejected = problem.target_variable, ~verdict.inliers
    with np.errstate(over="ignore"):
        residuals = 10.0**problem.target - 10.0**verdict.fitted if target.log else verdict.residuals
    return Outcome(
        labels=labels,
        scores=verdict.score,
        expected=verdict.fitted,
        reasons=Reasons.of(rejected, verdict.reasons(rejected).tolist()),
        verdicts=("inlier", "outlier"),
        notes=notes,
        columns={
            "fit": OutcomeColumn(verdict.fitted, target),
            "residual": OutcomeColumn(residuals),
            "outlier_score": OutcomeColumn(verdict.score),
            "support": OutcomeColumn(supports),
        },
        facts=facts,
    )


def asked_settings(settings: Settings) -> dict[str, Any]:
    asked = {name: getattr(settings, name) for name in parameters_of(settings)}
    return asked | {"model": repr(settings.model)} if isinstance(settings.model, Equation) else asked


def settings_in_force(settings: Settings, chosen: dict[str, Any]) -> dict[str, Any]:
    """The value of each setting that had an effect, where it was given or is among those `chosen`."""
    used = {
        name: chosen.get(name, value)
        for name, value in asked_settings(settings).items()
        if name not in settings.unused
    }
    return {
        name: value for name, value in used.items() if value is not None and str(value) not in (AUTO, "()")
    }


def flagging_rule(settings: Settings, threshold: str) -> str:
    if settings.paper_mode:
        return f"more than {threshold} from the {settings.shape or 'curve'}"
    rule = f"at a false-discovery rate of {100 * settings.false_discovery_rate:g}% (Benjamini-Hochberg)"
    if settings.shape or settings.n_structures != 1:
        return f"{rule}, or where junk was likelier than any structure"
    return rule


def _facts(result: Result) -> Facts:
    settings, plan, votes, inliers = result.settings, result.plan, result.votes, result.inlier_mask
    model, terms = result.predictor.description, result.predictor.coefficients
    n_inliers, n_outliers = int(np.count_nonzero(inliers)), int(np.count_nonzero(~inliers))
    residuals = result.verdict.residuals[inliers]
    rmse = float(np.hypot.reduce(residuals / math.sqrt(n_inliers))) if n_inliers else math.nan
    scale = " (log₁₀)" if result.problem.target_variable.log else ""
    chosen = asdict(plan)
    return Facts(
        headline={
            "model": model,
            "rows": f"{counted(n_inliers, 'inlier')}, {counted(n_outliers, 'outlier')} "
            f"({n_outliers / len(inliers):.1%})",
            "noise": f"{_noise_in_words(result)}; RMSE of the inliers {rmse:.4g}{scale}",
            "trials": f"{votes.n_trials:,} {settings.method}, of {plan.subset_size} rows each; "
            f"counted within {votes.threshold:.4g}; seed {settings.random_state}"
            + ("" if result.from_trials else f"; the start that won ({result.start_name}) needs none"),
        },
        method=_method(result),
        used=settings_in_force(settings, chosen),
        values={
            "method": settings.method,
            "model": model,
            "inliers": n_inliers,
            "outliers": n_outliers,
            "noise": plan.noise,
            "threshold": plan.threshold,
            "n_trials": votes.n_trials,
            "rmse": rmse,
            "periods": list(result.predictor.curve.periods),
            "steps": [{"at": at, "height": height} for _, at, height in result.predictor.curve.steps],
            "coefficients": terms and [asdict(term) for term in terms],
            "structures": [item.facts for item in result.structures],
            "settings": asked_settings(settings),
            "chosen": chosen,
            "seconds": result.seconds,
        },
    )


def _method(result: Result) -> tuple[str, ...]:
    settings, plan = result.settings, result.plan
    if settings.paper_mode:
        refined = "by refitting the rows within the threshold"
    else:
        refined = f"under a mixture of faults and {result.predictor.likelihood.description} noise"
    rule = flagging_rule(settings, f"{plan.threshold:.4g}")
    return (
        *_on_start(result),
        f"It was refined {refined}, for {counted(len(result.rounds) - 1, 'round')}.",
        f"The final model ({result.predictor.description}) had a noise level of {_noise_in_words(result)}.",
        *(str(note) for note in result.notes if note.code in ("incomplete-rows", "contradictory-inputs")),
        f"Rows were flagged {rule}: {flagged_share(~result.inlier_mask)}.",
    )


def _on_start(result: Result) -> tuple[str, ...]:
    """The credit goes to the start that won, whichever method was asked for."""
    plan, votes, traced = result.plan, result.votes, result.traced_structure
    trials = (
        f"{counted(votes.n_trials, 'trial')} on subsets of {plan.subset_size} rows, with a threshold of "
        f"{votes.threshold:.4g}"
    )
    whose = "" if traced is None else f" of structure {traced}"
    start = f"The starting set{whose} ({result.start_name}) held {counted(result.set_sizes[0], 'row')}."
    if not result.from_trials:
        return (
            f"Starting sets from RANSAC (El-Melegy 2014; {trials}) were tried, but one that needs no trials "
            "gave the likeliest fit.",
            start,
        )
    if (
        result.start_name.startswith((POINT_WISE_SET, BEST_SUPPORTED))
        and result.settings.method == POINT_WISE
    ):
        support = f"and a minimum support of {plan.min_support:,}"
        return f"Point-wise RANSAC (El-Melegy 2014) ran {trials} {support}.", start
    return f"Model-wise RANSAC (El-Melegy 2014) ran {trials}.", start


def _noise_in_words(result: Result) -> str:
    levels, kind = result.verdict.noise[result.inlier_mask], result.predictor.likelihood
    named = "" if kind.name == "constant" else f" ({kind.description})"
    if result.problem.errors is not None:
        return f"σ = {result.plan.noise:.4g} × each row's error{named}"
    if len(levels) and levels.max() > 1.001 * levels.min():
        return f"σ = {levels.min():.3g} to {levels.max():.3g}{named}"
    return f"σ = {levels[0] if len(levels) else result.plan.noise:.4g}{named}"
