"""A result in words and in table columns."""

from collections.abc import Iterable

import numpy as np

from ransac_explorer.core.notes import counted
from ransac_explorer.groups.result import GroupedResult
from ransac_explorer.gui.document import Answer
from ransac_explorer.gui.fit import captions
from ransac_explorer.gui.fit.replay import Moment
from ransac_explorer.gui.panels.row_pages import SKIPPED_WORD, Listing, TableColumn
from ransac_explorer.gui.plots.axes import show_number, show_value
from ransac_explorer.result import Result
from ransac_explorer.state.state import Rows

LAST_GOOD = "The plots show the last fit that worked."
_NAMED_INPUTS = 3
_DOT = "  ·  "


def noise_words(result: Result) -> str:
    """For example "proportional noise 0.31", or its range over several structures."""
    kind = "" if result.settings.paper_mode else f"{result.predictor.likelihood.description} "
    levels = [result.plan.noise]
    if len(result.structures) > 1:
        levels = sorted(item.noise / result.problem.typical_error for item in result.structures)
    ends = dict.fromkeys(show_number(level, 3) for level in (levels[0], levels[-1]))
    unit = "" if result.problem.errors is None else " × each row's error"
    return f"{kind}noise {' to '.join(ends)}{unit}"


def status_line(answer: Answer, workers: int, outdated: bool = False) -> str:
    result: Result | GroupedResult | None = answer.result
    if result is None:
        return "" if answer.rows is None else f"{counted(answer.rows.problem.n_rows, 'row')} · no fit"
    seconds = result.seconds
    took = f"{seconds:.1f} s" if seconds >= 1 else f"{1000 * seconds:.0f} ms"
    if isinstance(result, Result):
        fits = [result, *filter(None, [answer.details.other])]
        parts = [
            captions.of_both(*fits, between=_DOT) if len(fits) > 1 else captions.counts(result, _DOT),
            _each(map(noise_words, fits)),
            _each(item.predictor.description for item in fits),
        ]
        work = _each(map(_trials, fits))
    else:
        inliers, outliers = (int(mask.sum()) for mask in (result.inlier_mask, result.outcome.flagged))
        parts = [counted(inliers, "inlier"), counted(outliers, "outlier"), result.predictor.description]
        work = counted(len(result.fits), "group")
    lead = "The last fit that worked: " if outdated else ""
    if answer.preview:
        lead = "Provisional: " if answer.carried_on else "Provisional, on a sample: "
    return lead + _DOT.join([*parts, f"{work} in {took} on {counted(workers, 'core')}"])


def _each(texts: Iterable[str]) -> str:
    """Once if the two methods agree, and otherwise one after the other."""
    return " / ".join(dict.fromkeys(texts))


def _trials(result: Result) -> str:
    stopped = f"{result.votes.n_trials:,} of " if result.votes.stopped_early else ""
    return stopped + counted(result.plan.n_trials, "trial")


def accuracy(moment: Moment, rows: Rows) -> str:
    """How the moment's model and set compare with the truth of generated data."""
    spoiled = rows.true_outliers
    assert spoiled is not None
    flagged = ~moment.members
    hits = np.count_nonzero(flagged & spoiled)
    precision, recall = (f"{hits / mask.sum():.0%}" if mask.any() else "n/a" for mask in (flagged, spoiled))
    shares = f"precision {precision} · recall {recall}"
    if rows.truth is None or not moment.result.is_one_curve:
        return shares
    return f"true error {show_number(rows.sample.rmse(moment), 3) or 'n/a'} · {shares}"


def describe_row(answer: Answer | None, number: int) -> str:
    """The hover text for the row with this id."""
    rows = answer.rows if answer else None
    if answer is None or rows is None or not len(found := np.flatnonzero(rows.ids == number)):
        return f"row {number + 1:,}" if number >= 0 else f"drawn point {-number}"
    row, problem = int(found[0]), rows.problem
    named = dict.fromkeys(
        [*range(problem.n_inputs)[:_NAMED_INPUTS], *([] if problem.group is None else [problem.group])]
    )
    cells = [
        (problem.variables[k], np.nan if problem.gaps[row, k] else problem.inputs[row, k]) for k in named
    ]
    cells.append((problem.target_variable, problem.target[row]))
    lines = [
        rows.name(row),
        *(f"{item.label[:40]} = {show_value(item, value, 4)[:40] or 'missing'}" for item, value in cells),
    ]
    if answer.result is not None:
        outcome = answer.result.outcome
        verdict, reason = (*outcome.verdicts, SKIPPED_WORD)[outcome.verdict_codes[row]], outcome.reasons[row]
        if "structure" in outcome.columns and outcome.accepted[row]:
            verdict = f"structure {outcome.labels[row]}"
        lines[0] += f": {verdict}, {reason[:120]}" if reason else f": {verdict}"
        if verdict != SKIPPED_WORD:
            votes = outcome.columns["support"].values[row]
            lines.append(f"score {show_number(outcome.scores[row], 3)} · {counted(votes, 'vote')}")
    return "\n".join(lines)


def listing(answer: Answer) -> Listing:
    result: Result | GroupedResult = answer.result
    verdict, outcome, cells = result.verdict, result.outcome, result.verdict.cells
    columns = [
        TableColumn.of_verdicts(outcome),
        TableColumn("reason", outcome.reasons.codes, levels=outcome.reasons.texts),
        TableColumn("score", outcome.scores, lambda score: show_number(score, 3)),
        TableColumn("support", outcome.columns["support"].values),
        TableColumn(
            "fit", verdict.fitted, lambda value: show_value(result.problem.target_variable, value, 4)
        ),
        TableColumn("residual", verdict.residuals),
    ]
    groups = {"Outliers": outcome.flagged, "Inliers": outcome.accepted}
    if result.settings.shape:
        columns[-2:] = [TableColumn("distance", outcome.columns["distance"].values)]
    if isinstance(result, Result):
        groups["Starting set"] = result.start
        if not result.is_one_curve:
            columns.insert(1, TableColumn("structure", outcome.labels))
        if (count := len(result.structures)) > 1:
            groups |= {f"Structure {label}": outcome.labels == label for label in range(count)}
    if len(cells):
        groups["Contradictory"] = np.isin(np.arange(result.problem.n_rows), cells.rows)
    if result.problem.missing is not None:
        groups["Lacking an input"] = result.problem.incomplete
    return Listing(columns, groups, cells)
