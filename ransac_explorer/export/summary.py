"""A result in words and in plain values, for the `fit` command and the report."""

import math
from dataclasses import asdict
from typing import Any

import numpy as np

from ransac_explorer import __version__
from ransac_explorer.core.arrays import Ints, Mask
from ransac_explorer.core.problem import FORCED_IN, FORCED_OUT
from ransac_explorer.core.settings import POINT_WISE
from ransac_explorer.result import Result
from ransac_explorer.state.state import Rows

LISTED_ROWS = 10


def worst_first(result: Any) -> Ints:
    """The flagged rows of a `Result` or a `Classification`, the most suspect first."""
    if not isinstance(result, Result):
        return result.ranking()
    flagged = np.flatnonzero(~result.inlier_mask)
    return flagged[np.argsort(-result.verdict.score[flagged], kind="stable")]


def fit_facts(rows: Rows, result: Result) -> dict[str, Any]:
    """What `fit --json` prints. Rows count from 1, as in the table."""
    problem, coefficients = result.problem, result.predictor.coefficients
    flagged = np.flatnonzero(~result.inlier_mask)
    facts = {
        "target": problem.target_variable.name,
        "inputs": [variable.name for variable in problem.variables],
        "method": result.settings.method,
        "model": result.predictor.description,
        "rows": rows.sample.table.n_rows,
        "inliers": problem.n_rows - len(flagged),
        "outliers": len(flagged),
        "skipped": rows.sample.table.n_rows - problem.n_rows,
        "noise": result.plan.noise,
        "threshold": result.plan.threshold,
        "n_trials": result.votes.n_trials,
        "rmse": inlier_rmse(result),
        "coefficients": coefficients and [asdict(term) for term in coefficients],
        "settings": asdict(result.settings),
        "chosen": {name: value for name, value in vars(result.plan).items() if name != "regressor"},
        "notes": result.notes,
        "seconds": result.seconds,
    }
    lines = rows.sample.table.lines[rows.ids[flagged]]
    return json_safe(facts) | {
        "outlier_rows": (rows.ids[flagged] + 1).tolist(),
        "outlier_lines": lines.tolist(),
    }


def fit_text(rows: Rows, result: Result) -> str:
    """What `fit` prints."""
    lines = [f"{name:<10}{value}" for name, value in headline(rows, result).items()]
    if terms := coefficient_table(result):
        lines += ["", *aligned(terms)]
    if len(worst := worst_first(result)):
        shown = worst[:LISTED_ROWS]
        table = [("outlier", "score", "reason")]
        table += [
            (rows.name(row), f"{result.verdict.score[row]:.3g}", result.verdict.reason(row)) for row in shown
        ]
        lines += ["", *aligned(table)]
        if len(worst) > len(shown):
            lines.append(f"and {len(worst) - len(shown):,} more; --output writes every row")
    return "\n".join(lines)


def headline(rows: Rows, result: Any) -> dict[str, str]:
    """The few figures that describe a `Result` or a `Classification`."""
    total, flagged = rows.problem.n_rows, len(worst_first(result))
    rest = f"({flagged / total:.1%})" + (f", {_unused(rows):,} skipped" if _unused(rows) else "")
    if not isinstance(result, Result):
        return {
            "model": f"{result.settings.title} ({result.predictor.description})",
            "rows": f"{total - flagged:,} trusted, {flagged:,} suspect {rest}",
            "agreement": f"{np.mean(result.predicted == rows.problem.target):.1%} of the given labels",
        }
    plan, scale = result.plan, " (log₁₀)" * result.problem.target_variable.log
    return {
        "model": result.predictor.description,
        "rows": f"{_count(total - flagged, 'inlier')}, {_count(flagged, 'outlier')} {rest}",
        "noise": f"{_noise_in_words(result)}; RMSE of the inliers {inlier_rmse(result):.4g}{scale}",
        "trials": f"{result.votes.n_trials:,} {result.settings.method}, of {plan.subset_size} rows each; "
        f"counted within {result.votes.threshold:.4g}; seed {result.settings.random_state}",
    }


def coefficient_table(result: Any) -> list[tuple[str, ...]]:
    """A header and a row for each term; empty if the model has no coefficients."""
    terms = getattr(result.predictor, "coefficients", None) or ()
    body = [(term.name, f"{term.value:.10g}", f"{term.standard_error:.3g}") for term in terms]
    return [("term", "coefficient", "standard error"), *body] if body else []


def inlier_rmse(result: Result) -> float:
    residuals = result.verdict.residuals[result.inlier_mask]
    return float(np.hypot.reduce(residuals / math.sqrt(len(residuals)))) if len(residuals) else math.nan


def methods_paragraph(rows: Rows, result: Any) -> str:
    """What was done, in enough detail for a paper."""
    problem = rows.problem
    inputs = ", ".join(f"“{variable.label}”" for variable in problem.variables)
    subject = (
        f"“{problem.target_variable.label}” was modelled from {inputs} on {_count(problem.n_rows, 'row')}"
    )
    sentences = [f"{subject} with RANSAC Explorer {__version__} (seed {result.settings.random_state})."]
    if _unused(rows):
        sentences.append(f"Left out for a missing value or by range: {_count(_unused(rows), 'row')}.")
    sentences += _hand_work(rows)
    sentences += _consensus_method(result) if isinstance(result, Result) else _classifier_method(result)
    return " ".join(sentences)


def _consensus_method(result: Result) -> list[str]:
    settings, plan, votes = result.settings, result.plan, result.votes
    support = f" and a minimum support of {plan.min_support:,}" if settings.method == POINT_WISE else ""
    if settings.paper_mode:
        refined = "by refitting the rows within the threshold"
        rule = f"more than {plan.threshold:.4g} from the curve"
    else:
        refined = "under a mixture of Gaussian inliers and uniform outliers"
        rule = f"at a false-discovery rate of {100 * settings.false_discovery_rate:g}% (Benjamini-Hochberg)"
    return [
        f"{settings.method.capitalize()} RANSAC (El-Melegy 2014) ran {_count(votes.n_trials, 'trial')} on "
        f"subsets of {plan.subset_size} rows, with a threshold of {votes.threshold:.4g}{support}.",
        f"The starting set ({result.start_name}) held {_count(np.count_nonzero(result.start), 'row')}.",
        f"It was refined {refined}, for {_count(len(result.rounds), 'round')}.",
        f"The final model ({result.predictor.description}) had a noise level of {_noise_in_words(result)}.",
        f"Rows were flagged {rule}: {_share(~result.inlier_mask)}.",
    ]


def _classifier_method(result: Any) -> list[str]:
    settings = result.settings
    rule = "guarded" if settings.guarded else "textbook"
    weights = f" with {settings.weight_function} weights under the {rule} rule" if settings.robust else ""
    return [
        f"The classifier was {settings.title} ({result.predictor.description}){weights}.",
        "A label was suspect if it lay on the wrong side of the boundary and was more likely wrong than "
        f"right: {_share(result.suspect)}.",
    ]


def _share(mask: Mask) -> str:
    return f"{np.count_nonzero(mask):,} of {len(mask):,} ({mask.mean():.1%})"


def _hand_work(rows: Rows) -> list[str]:
    problem, source, kept = rows.problem, rows.sample.problem, rows.origin >= 0
    if problem is source:
        return []
    origin = rows.origin[kept]
    moved = (problem.inputs[kept] != source.inputs[origin]).any(axis=1) | (
        problem.target[kept] != source.target[origin]
    )
    counts = {
        "changed": np.count_nonzero(moved),
        "added": np.count_nonzero(~kept),
        "erased": source.n_rows - len(origin),
        "forced in": np.count_nonzero(problem.forced == FORCED_IN),
        "forced out": np.count_nonzero(problem.forced == FORCED_OUT),
    }
    done = ", ".join(f"{_count(count, 'row')} {what}" for what, count in counts.items() if count)
    return [f"By hand: {done}."] if done else []


def _noise_in_words(result: Result) -> str:
    levels = result.verdict.noise[result.inlier_mask]
    if len(levels) and levels.max() > 1.001 * levels.min():
        return f"σ = {levels.min():.3g} to {levels.max():.3g}"
    return f"σ = {result.plan.noise:.4g}"


def _unused(rows: Rows) -> int:
    table = getattr(rows.sample, "table", None)
    return 0 if table is None else table.n_rows - rows.sample.problem.n_rows


def _count(number: Any, noun: str) -> str:
    return f"{number:,} {noun}{'s' * int(number != 1)}"


def aligned(table: list[Any]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in table]


def json_safe(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: json_safe(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [json_safe(item) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value
