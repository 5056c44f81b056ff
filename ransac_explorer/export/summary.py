"""An outcome in words and in plain values, for the commands and the report."""

import math
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from ransac_explorer import __version__
from ransac_explorer.core.notes import counted
from ransac_explorer.core.outcome import UNJUDGED, Judged, Outcome
from ransac_explorer.core.problem import FORCED_IN, FORCED_OUT, Problem, Variable
from ransac_explorer.core.sheet import Sheet, aligned
from ransac_explorer.state.state import Rows
from ransac_explorer.tables.selection import Selected

LISTED_ROWS = 10


def plain_values(rows: Rows, outcome: Outcome) -> dict[str, Any]:
    """What `--json` prints, before its list of the flagged rows."""
    problem, table = rows.problem, rows.sample.table
    values = {
        "target": problem.target_variable.name,
        "inputs": [variable.name for variable in _inputs(problem)],
        **({} if problem.group is None else {"group": problem.variables[problem.group].name}),
        "rows": table.n_rows,
        "skipped": table.n_rows - int(np.count_nonzero(outcome.labels != UNJUDGED)),
        **outcome.facts.values,
        "notes": outcome.notes,
        "note_codes": [note.code for note in outcome.notes],
    }
    return json_safe(values)


def sheet_values(sheet: Sheet) -> dict[str, Any]:
    """What `--json` prints of a results sheet. An end that the data leave open is null."""
    plain = sheet.all_rows or sheet.fit
    values = {
        "equation": sheet.equation or None,
        "formula": sheet.formula or None,
        "statistics": sheet.fit.statistics,
        "reasons": sheet.reasons,
        "warnings": sheet.warnings,
        "no_row_removed": asdict(plain) if sheet.all_rows or not sheet.reasons else None,
    }
    return json_safe(values)


def plain_text(
    rows: Rows,
    outcome: Outcome,
    headings: Sequence[str],
    cells: Callable[[int], Sequence[str]],
    sheet: Sheet | None = None,
) -> str:
    """What a command prints. `cells` describes a flagged row, under `headings`."""
    facts, ranking = headline(rows, outcome), outcome.ranking
    width = max(10, max(map(len, facts)) + 2)
    lines = [f"{name:<{width}}{value}" for name, value in facts.items()]
    if sheet:
        lines += [*sheet.body(), "", sheet.counts]
    if listed := [(rows.name(row), *cells(row)) for row in ranking[:LISTED_ROWS]]:
        lines += ["", *aligned([(outcome.verdicts[1], *headings), *listed])]
    if len(ranking) > len(listed):
        lines.append(f"and {len(ranking) - len(listed):,} more; --output and --json give them all")
    return "\n".join(lines)


def headline(rows: Rows, outcome: Outcome) -> dict[str, str]:
    """The few figures that describe an outcome."""
    facts, skipped = outcome.facts.headline, _unused(rows) + np.count_nonzero(outcome.labels == UNJUDGED)
    return facts | {"rows": f"{facts['rows']}, {skipped:,} skipped"} if skipped else facts


def methods_paragraph(rows: Rows, result: Judged) -> str:
    """What was done, in enough detail for a paper."""
    problem = rows.problem
    inputs = ", ".join(f"“{variable.label}”" for variable in _inputs(problem))
    target, count = f"“{problem.target_variable.label}”", counted(problem.n_rows, "row")
    subject = f"{target} was modelled from {inputs} on {count}"
    if shape := getattr(result.settings, "shape", None):
        subject = (
            f"{shape.capitalize()}s were sought by perpendicular distance in {count} of {inputs}, {target}"
        )
    sentences = [f"{subject} with RANSAC Explorer {__version__} (seed {result.settings.random_state})."]
    if _unused(rows):
        sentences.append(f"Left out: {_why_unused(rows.sample)}.")
    return " ".join([*sentences, *_hand_edits(rows), *result.outcome.facts.method])


def _inputs(problem: Problem) -> list[Variable]:
    return [variable for place, variable in enumerate(problem.variables) if place != problem.group]


def _hand_edits(rows: Rows) -> list[str]:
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
    done = ", ".join(f"{counted(count, 'row')} {what}" for what, count in counts.items() if count)
    return [f"By hand: {done}."] if done else []


def _unused(rows: Rows) -> int:
    table = getattr(rows.sample, "table", None)
    return 0 if table is None else table.n_rows - rows.sample.problem.n_rows


def _why_unused(sample: Selected) -> str:
    """For example "3 rows with “dose” 0 or less, which has no logarithm"."""
    causes = {"outside the chosen range": np.count_nonzero(sample.faults == -2)}
    for place, column in enumerate(sample.columns):
        known = ~np.isnan(column.values[sample.faults == place])
        causes[f"with “{column.name}” missing or unreadable"] = np.count_nonzero(~known)
        why = "0 or less, which has no logarithm" if sample.variables[place].log else "out of range"
        causes[f"with “{column.name}” {why}"] = np.count_nonzero(known)
    return "; ".join(f"{counted(int(count), 'row')} {cause}" for cause, count in causes.items() if count)


def json_safe(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: json_safe(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [json_safe(item) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and not math.isfinite(value) else value
