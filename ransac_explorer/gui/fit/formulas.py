"""t, β, N and N′ of a run: each as the panel writes it, and as its formula with the numbers put in."""

import html
import math
from dataclasses import dataclass

from ransac_explorer import theory
from ransac_explorer.core.parameters import AUTO
from ransac_explorer.gui.plots.axes import show_number
from ransac_explorer.result import Result


@dataclass(frozen=True)
class Worded:
    """In the lines of the `explanation`, a sentence ends in a full stop and a formula does not."""

    text: str
    explanation: str

    @property
    def tooltip(self) -> str:
        """Each formula stands out, and stays on one line."""
        return "".join(
            f"<p>{line}</p>" if line.endswith(".") else f"<div style='white-space:pre'><b>{line}</b></div>"
            for line in map(html.escape, self.explanation.splitlines())
        )


def _short(value: float) -> str:
    return show_number(value, 3) if abs(value) < 1e6 else f"{value:.3g}"


def _count(trials: int) -> str:
    return f"{trials:,}" if trials < 1e9 else f"{trials:.1e}"


def _brief(trials: int) -> str:
    return f"{trials:,}" if trials < 1e5 else f"{trials:.1e}".replace("e+0", "e").replace("e+", "e")


def _follows_noise(result: Result) -> bool:
    """Whether the trials were counted with the t that eq. 1 gives for the σ on show."""
    given = theory.distance_threshold(result.typical_noise, result.settings.inlier_probability)
    return math.isclose(result.votes.threshold, given, rel_tol=1e-6)


def threshold(result: Result) -> Worded:
    alpha, noise, t = result.settings.inlier_probability, result.typical_noise, result.votes.threshold
    z = theory.distance_threshold(1.0, alpha)
    lines = [
        "A row agrees with a trial if it lies within t of the trial's model.",
        f"Eq. 1: t = z × σ = {_short(z)} × {_short(noise)} = {_short(z * noise)}",
        f"z is the distance, in σ, that holds α = {100 * alpha:.4g}% of the good rows.",
    ]
    if result.problem.errors is not None:
        lines.append("σ is here that of a row of typical error.")
    if not _follows_noise(result):
        lines[1:] = [
            f"These trials were counted with t = {_short(t)}, which was set before σ was known.",
            f"With the σ that was found, eq. 1 would give z × σ = {_short(z)} × {_short(noise)} = "
            f"{_short(z * noise)}. Set σ to count with that.",
        ]
    if not result.settings.paper_mode:
        lines.append("The final band is not t: it is where the test at the false-discovery rate Q flags.")
    return Worded(f"threshold t = {_short(t)}", "\n".join(lines))


def support_share(result: Result) -> Worded:
    plan, t = result.plan, result.votes.threshold
    epsilon, alpha = _short(plan.trial_outlier_fraction), result.settings.inlier_probability
    if not result.settings.paper_mode:
        alpha = theory.share_within(t, result.typical_noise)
    band = f"2 × {_short(t)} / {_short(plan.span)}" if 2 * t < plan.span else "1"
    lines = [
        "The share of the rows that would agree with an ideal trial, whose model is exactly right.",
        "β = (1 − ε) × α + ε × min(1, 2t / V)",
        f"= (1 − {epsilon}) × {_short(alpha)} + {epsilon} × {band} = {plan.inlier_support_share:.2f}",
        "α is the share of the good rows within t, and V the range that outliers spread over.",
        f"The real trials averaged {real_support_share(result):.2f}.",
    ]
    return Worded(f"β = {plan.inlier_support_share:.2f}", "\n".join([*lines, *_on_structures(result)]))


def real_support_share(result: Result) -> float:
    """What β predicts: the mean share of the rows that agree with a voting trial."""
    votes = result.votes
    return float(votes.model_supports[votes.voters].mean() / votes.trials.width)


def model_wise_trials(result: Result) -> Worded:
    plan, needed = result.plan, _count(result.plan.model_wise_trials)
    made = result.votes.n_trials
    clean = 1 - theory.model_wise_breakdown(plan.trial_outlier_fraction, plan.subset_size, made)
    confidence, epsilon = f"{result.settings.confidence:.6g}", _short(plan.trial_outlier_fraction)
    lines = [
        "The trials that it takes to draw one subset with no outlier in it, with confidence p.",
        "Eq. 2: N = log(1 − p) / log(1 − (1 − ε)^s), rounded up",
        f"= log(1 − {confidence}) / log(1 − (1 − {epsilon})^{plan.subset_size}) = {needed}",
        f"The {made:,} that this run made give one with probability {math.floor(1000 * clean) / 1000:.1%}. "
        "Fewer than N often do, since refinement mends a near miss.",
    ]
    return Worded(f"N ≥ {_brief(plan.model_wise_trials)}", "\n".join([*lines, *_on_structures(result)]))


def point_wise_trials(result: Result) -> Worded:
    plan, settings = result.plan, result.settings
    beta, share, needed = plan.inlier_support_share, f"{settings.support_share:.4g}", plan.point_wise_trials
    if needed is not None:
        ending = f"This holds for every N′ from {needed:,} on."
    else:
        ending = (
            f"No practical N′ meets this, since β is {'barely' if beta > settings.support_share else 'not'} "
            f"above {share}. That is a limit of the bound, and says nothing against the fit."
        )
    lines = [
        "The trials that it takes for a row to win the share H/N′ of the votes with confidence p, if every "
        "trial is ideal.",
        "P(Binomial(N′, β) ≥ H/N′ × N′) ≥ p",
        f"P(Binomial(N′, {beta:.3f}) ≥ {share} × N′) ≥ {settings.confidence:.6g}",
        ending,
        f"This run made {result.votes.n_trials:,}.",
    ]
    return Worded("none on N′" if needed is None else f"N′ ≥ {_brief(needed)}", "\n".join(lines))


def _on_structures(result: Result) -> list[str]:
    plan = result.plan
    words = (
        f"To one structure, the rows of the others are outliers too. So ε counts here as "
        f"{plan.trial_outlier_fraction:.0%}, and not as the {plan.outlier_fraction:.0%} on no structure."
    )
    return [words] if plan.trial_outlier_fraction != plan.outlier_fraction else []


def remarks(result: Result) -> list[Worded]:
    """On the values in the panel that would otherwise seem to contradict the plots."""
    found, data = [], result.votes.trials.data
    if not result.settings.paper_mode and result.settings.outlier_fraction == AUTO:
        whole = round(100 * result.plan.outlier_fraction)
        flagged = round(100 * (~result.inlier_mask & data.usable).sum() / data.n_usable)
        repeated = 100 * (result.inlier_mask & data.repeated).sum() / data.n_usable
        if whole > flagged and repeated > (whole - flagged) / 2:
            found.append(
                Worded(
                    f"ε = {flagged}% flagged + {whole - flagged}% repeated values",
                    "Many rows repeat one value. They are not flagged, but they are no draws from the "
                    "noise either, so ε counts them.",
                )
            )
        elif whole > flagged:
            found.append(
                Worded(
                    f"ε = {flagged}% flagged + {whole - flagged}% hidden in the band",
                    "Outliers that happen to fall near the fit cannot be told from good rows, so they are "
                    "not flagged. ε estimates all the outliers, those included.",
                )
            )
    if (traced := result.traced_structure) is not None:
        own = "σ, β and N" if result.settings.noise == AUTO and not result.settings.paper_mode else "β and N"
        found.append(
            Worded(
                f"{own} are for structure {traced} alone",
                "So are the starting set and the rounds. Results lists each structure with its own σ.",
            )
        )
    return found
