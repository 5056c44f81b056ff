"""Plain words for when a fit deserves doubt."""

from collections.abc import Iterator

import numpy as np

from ransac_explorer import theory
from ransac_explorer.core.arrays import Ints
from ransac_explorer.core.notes import Note
from ransac_explorer.core.parameters import AUTO
from ransac_explorer.core.problem import Variable
from ransac_explorer.core.settings import MODEL_WISE, Settings
from ransac_explorer.mixture.verdict import Verdict
from ransac_explorer.prepare.data import Data
from ransac_explorer.result import Plan


def on_paper_run(settings: Settings, plan: Plan, verdict: Verdict) -> Iterator[Note]:
    if settings.method != MODEL_WISE and plan.point_wise_trials is None and settings.n_trials == AUTO:
        yield Note(
            "no-trial-bound",
            f"No N′ exists for the outlier share ε = {plan.outlier_fraction:.3g}: a row can expect a support "
            f"share of β = {plan.inlier_support_share:.3f}, and H/N′ asks for {settings.support_share:.3g}. "
            f"The run planned {plan.n_trials:,} trials instead. Lower ε or H/N′, or set N′.",
        )
    yield from on_trial_count(settings, plan)
    yield from on_noise(plan, verdict)


def on_noise(plan: Plan, verdict: Verdict) -> Iterator[Note]:
    if np.count_nonzero(verdict.inliers) < max(0.05 * len(verdict.inliers), 2):
        yield Note(
            "no-inliers",
            f"Almost no row lies within t = {plan.threshold:.3g} of the curve. Raise the noise σ.",
        )


def on_trial_count(settings: Settings, plan: Plan) -> Iterator[Note]:
    if plan.n_trials < plan.model_wise_trials:
        reached = 1 - theory.model_wise_breakdown(plan.outlier_fraction, plan.subset_size, plan.n_trials)
        needed = f"{plan.model_wise_trials:,}" if plan.model_wise_trials < 1e9 else "over a billion"
        yield Note(
            "too-few-trials",
            f"Too few trials for the confidence asked: with {plan.outlier_fraction:.0%} outliers, "
            f"N = {plan.n_trials:,} gives a clean subset of {plan.subset_size} rows with probability "
            f"{np.floor(reached * 1000) / 1000:.1%}, and {settings.confidence:.1%} takes {needed}.",
        )


def on_rejections(data: Data, verdict: Verdict) -> Iterator[Note]:
    """A whole stretch of the input, or a whole category, that the fit threw away."""
    problem, rejected = data.problem, ~verdict.inliers & data.usable
    share = np.count_nonzero(rejected) / data.n_usable
    if not 0 < share < 1:
        return
    if data.one_dimensional:
        edges = np.diff(rejected[data.input_order], prepend=False, append=False).nonzero()[0].reshape(-1, 2)
        first, last = edges[(edges[:, 1] - edges[:, 0]).argmax()]
        if (
            last - first >= 4
            and data.n_rows * share ** (last - first) < 0.05
            and last - first >= data.n_rows / 200
        ):
            column = data.straight.sources[0]
            low, high = (
                _as_text(value, problem.variables[column])
                for value in problem.inputs[data.input_order[[first, last - 1]], column]
            )
            where = f"at {low}" if low == high else f"from {low} to {high}"
            yield Note(
                "flagged-stretch",
                f"All {last - first:,} rows with {problem.variables[column].label} {where} are flagged. "
                "If that stretch is a real feature, force some of its rows in.",
            )
    for column, variable in enumerate(problem.variables):
        if variable.kind == "category":
            codes = problem.inputs[:, column].astype(np.intp)
            counts, flagged = np.bincount(codes), np.bincount(codes, rejected)
            # A category's own term can always pass through one of its rows.
            for level in ((flagged >= 3) & (flagged >= counts - 1)).nonzero()[0][:3]:
                category = f"{variable.name} = {variable.levels[level]}"
                yield Note(
                    "flagged-category",
                    f"{flagged[level]:,.0f} of the {counts[level]:,} rows with {category} are flagged.",
                )


def on_correlation(data: Data, verdict: Verdict) -> Iterator[Note]:
    """Neighbouring residuals that move together, along the input or down the file."""
    orders: dict[str, Ints] = {"down the rows": np.arange(data.n_rows)}
    if data.one_dimensional:
        orders = {
            f"along {data.problem.variables[data.straight.sources[0]].name}": data.input_order,
            **orders,
        }
    for where, order in orders.items():
        rows = order[:100_000][verdict.inliers[order[:100_000]]]
        with np.errstate(over="ignore"):
            errors = (verdict.residuals[rows] / verdict.noise[rows]).clip(-5, 5)
        total = errors @ errors
        correlation = errors[1:] @ errors[:-1] / total if total > 0.01 * len(rows) else 0
        if correlation > max(0.3, 4 / max(len(rows), 1) ** 0.5):
            yield Note(
                "correlated-residuals",
                f"Neighbouring residuals move together {where} (correlation {correlation:.2f}). The model "
                "may miss a pattern, and the false-discovery rate and standard errors are only approximate.",
            )
            return


def _as_text(value: float, variable: Variable) -> str:
    if variable.kind == "date":
        return str(np.datetime64(round(value), "s")).replace("T", " ").removesuffix(" 00:00:00")
    return f"{value:.6g}"
