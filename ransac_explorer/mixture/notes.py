"""Plain words for when a verdict deserves a second look."""

from collections.abc import Iterator

import numpy as np

from ransac_explorer.consensus.history import Plan
from ransac_explorer.core.arrays import Floats, Ints, Mask
from ransac_explorer.core.notes import Note, counted
from ransac_explorer.core.periods import time_in_words
from ransac_explorer.core.problem import Problem, Variable
from ransac_explorer.core.settings import Settings
from ransac_explorer.mixture.predictor import Predictor
from ransac_explorer.mixture.verdict import Verdict, studentised_at
from ransac_explorer.prepare.data import Data

_MANY = 0.1  # of the rows
_MOST = 0.6  # of the flagged rows, for them to be said to have something in common
_UNMISTAKABLE = 15.0  # σ: a test that would pass an error this large is not worth the name
_ROWS_LOOKED_AT = 20_000
_ALMOST_NONE = 0.05  # of the rows
_TELLING = 4  # times commoner among the flagged rows than the others, for a range to be worth naming
_ONE_SIDED = 0.85
_SHORTEST_RUN, _LEAST_RUN_SHARE, _BY_CHANCE = 4, 0.005, 0.05  # a stretch is long, and unlikely to be luck
_FEWEST_IN_CATEGORY = _MOST_CATEGORIES = 3
_CORRELATED = 0.5  # below it, the standard errors are still within a factor of two


def on_verdict(
    data: Data, plan: Plan, predictor: Predictor, verdict: Verdict, settings: Settings
) -> Iterator[Note]:
    flagged = ~verdict.inliers & data.usable
    share = np.count_nonzero(flagged) / data.n_usable
    if np.count_nonzero(verdict.inliers) < max(_ALMOST_NONE * data.n_rows, 2):
        yield Note(
            "no-inliers",
            f"Almost no row lies within t = {plan.threshold:.3g} of the curve. Raise the noise σ.",
        )
    elif share > _MANY:
        yield Note(
            "many-flagged", f"{share:.0%} of the rows are flagged. {_in_common(data, verdict, flagged)}"
        )
    if settings.paper_mode:
        return
    if 0 < share < 1:
        yield from _on_stretch(data, flagged, share) if share <= _MANY else ()
        yield from _on_categories(data, flagged)
    if (
        not share
        and (reach := studentised_at(predictor.cutoff, predictor.likelihood.dof - 0.999)) > _UNMISTAKABLE
    ):
        size = "could hardly be" if reach > 1000 else f"would have to be {reach:.0f}σ off to be"
        yield Note(
            "too-few-rows",
            f"There are too few rows to find an outlier: among these {data.n_usable}, one {size} flagged. "
            "Add rows, or give σ.",
        )
    yield from _on_correlation(data, verdict)
    for column, place, height in predictor.curve.steps:
        variable = data.problem.variables[column]
        yield Note(
            "step",
            f"The level {'rises' if height > 0 else 'falls'} by {abs(height):.3g} at {variable.label} = "
            f"{time_in_words(place, variable)} and stays there. The step is taken as real.",
        )


def on_inputs(problem: Problem, verdict: Verdict) -> Iterator[Note]:
    if count := len(np.unique(verdict.cells.rows)):
        yield Note(
            "contradictory-inputs",
            f"In {counted(count, 'row')}, the inputs contradict one another. Such a row is flagged and left "
            "out of the fit, and its reason names the cell.",
        )
    if problem.missing is not None:
        yield Note(
            "incomplete-rows",
            f"An input is missing in {counted(int(problem.incomplete.sum()), 'row')}. Such a row is "
            "judged by its other inputs, with a wider band.",
        )


def _in_common(data: Data, verdict: Verdict, flagged: Mask) -> str:
    """The first thing that most of the flagged rows share and the others do not."""
    problem, rows = data.problem, data.sample(_ROWS_LOOKED_AT)
    rows, others = rows[flagged[rows]], rows[~flagged[rows]]

    def most(chosen: Mask) -> str:
        return "All" if chosen.all() else f"{min(chosen.mean(), 0.99):.0%}"

    values, counts = np.unique(problem.target[rows], return_counts=True)
    if counts.max() >= max(_MOST * len(rows), 2):
        value = values[counts.argmax()]
        text = _as_text(value, problem.target_variable)
        return f"{most(problem.target[rows] == value)} of them repeat the value {text}."
    if (far := verdict.far_input[rows] >= 0).mean() >= _MOST:
        names = [problem.variables[column].name for column in np.unique(verdict.far_input[rows][far])]
        return f"{most(far)} of them are far out in {' or '.join(names) if len(names) <= 2 else 'an input'}."
    for column, variable in enumerate(problem.variables):
        low, high = _shortest_range(problem.inputs[rows, column], variable)
        theirs, rest = (
            (problem.inputs[some, column] >= low) & (problem.inputs[some, column] <= high)
            for some in (rows, others)
        )
        if theirs.mean() >= _MOST and rest.mean() < theirs.mean() / _TELLING:
            return f"{most(theirs)} of them have {_between(variable, low, high)}."
    reasons = verdict.reasons(rows) if verdict.faults else np.empty(0)
    named = [reason for reason in dict(verdict.faults) if (reasons == reason).any()]
    if named and (claimed := np.isin(reasons, named)).mean() >= _MOST:
        noun = "one reason" if len(named) == 1 else "these reasons"
        return f"{most(claimed)} of them have {noun}: {', '.join(named)}."
    above = verdict.residuals[rows] > 0
    for side, chosen in (("above", above), ("below", ~above)):
        if chosen.mean() >= _ONE_SIDED:
            return f"{most(chosen)} of them lie {side} the curve, as a second population or an offset would."
    return "They scatter on both sides of the curve and throughout the inputs, as junk does."


def _shortest_range(values: Floats, variable: Variable) -> tuple[float, float]:
    """The commonest category, or the narrowest range that holds nine values in ten."""
    if variable.kind == "category":
        return (float(np.bincount(values.astype(np.intp)).argmax()),) * 2
    ordered, spare = np.sort(values) / 2, len(values) // 10  # halved, so that no width overflows
    first = (ordered[len(values) - 1 - spare :] - ordered[: spare + 1]).argmin()
    return 2 * float(ordered[first]), 2 * float(ordered[first + len(values) - 1 - spare])


def _on_stretch(data: Data, flagged: Mask, share: float) -> Iterator[Note]:
    """A run along the one input that is too long for chance."""
    if not data.one_dimensional:
        return
    column = data.straight.sources[0]
    values = data.problem.inputs[data.order, column]
    starts = np.flatnonzero(np.append(True, values[1:] != values[:-1]))
    whole = np.logical_and.reduceat(flagged[data.order], starts)  # every replicate, and not only the highest
    edges = np.append(starts, len(values))[np.diff(whole, prepend=False, append=False)].reshape(-1, 2)
    if not len(edges):
        return
    first, last = edges[(edges[:, 1] - edges[:, 0]).argmax()]
    if (
        last - first >= max(_SHORTEST_RUN, _LEAST_RUN_SHARE * data.n_rows)
        and data.n_rows * share ** (last - first) < _BY_CHANCE
    ):
        where = _between(
            data.problem.variables[column], *data.problem.inputs[data.order[[first, last - 1]], column]
        )
        yield Note(
            "flagged-stretch",
            f"All {last - first:,} rows with {where} are flagged. "
            "If that stretch is a real feature, force some of its rows in.",
        )


def _on_categories(data: Data, flagged: Mask) -> Iterator[Note]:
    for column, variable in enumerate(data.problem.variables):
        if variable.kind == "category":
            codes = data.problem.inputs[:, column].astype(np.intp)
            counts, lost = np.bincount(codes), np.bincount(codes, flagged)
            # A category's own term can always pass through one of its rows.
            levels = np.flatnonzero((lost >= _FEWEST_IN_CATEGORY) & (lost >= counts - 1))
            for level in levels[:_MOST_CATEGORIES]:
                rows = f"{counts[level]:,} rows with {_between(variable, level, level)}"
                yield Note("flagged-category", f"{lost[level]:,.0f} of the {rows} are flagged.")


def _on_correlation(data: Data, verdict: Verdict) -> Iterator[Note]:
    """Neighbouring residuals that move together, along the input or down the file."""
    orders: dict[str, Ints] = {"down the rows": np.arange(min(data.n_rows, _ROWS_LOOKED_AT))}
    if data.one_dimensional:
        column, order = data.straight.sources[0], data.order[:_ROWS_LOOKED_AT]
        # Rows with the same input are in the order of their targets, so only the file's first is used.
        values = data.problem.inputs[order, column]
        order = np.minimum.reduceat(order, np.flatnonzero(np.append(True, values[1:] != values[:-1])))
        orders = {f"along {data.problem.variables[column].name}": order, **orders}
    for where, order in orders.items():
        rows = order[verdict.inliers[order]]
        with np.errstate(over="ignore"):
            errors = (verdict.residuals[rows] / verdict.noise[rows]).clip(-5, 5)
        total = errors @ errors
        correlation = errors[1:] @ errors[:-1] / total if total > 0.01 * len(rows) else 0
        if correlation > max(_CORRELATED, 4 / max(len(rows), 1) ** 0.5):
            yield Note(
                "correlated-residuals",
                f"Neighbouring residuals move together {where} (correlation {correlation:.2f}). The model "
                "may miss a pattern, and the false-discovery rate and standard errors are only approximate.",
            )
            return


def _between(variable: Variable, low: float, high: float) -> str:
    first, last = _as_text(low, variable), _as_text(high, variable)
    return f"{variable.label} = {first}" if first == last else f"{variable.label} from {first} to {last}"


def _as_text(value: float, variable: Variable) -> str:
    if variable.kind == "category":
        return variable.levels[int(value)]
    return time_in_words(value, variable)
