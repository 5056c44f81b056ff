"""What the table and the hover text say of a labelled row."""

import numpy as np

from ransac_explorer.core.arrays import Floats
from ransac_explorer.gui.document import Answer
from ransac_explorer.gui.panels.row_pages import Listing, TableColumn

SUSPECTS, RANK = "Suspect labels", "rank"


def listing(answer: Answer) -> Listing:
    outcome, levels = answer.result.outcome, answer.result.problem.target_variable.levels
    rank = np.full(len(outcome.labels), np.nan)
    rank[outcome.ranking] = np.arange(1, len(outcome.ranking) + 1)
    columns = [
        TableColumn(RANK, rank),
        TableColumn.of_verdicts(outcome),
        TableColumn("score", outcome.scores, "{:.3f}".format),
        TableColumn("weight", outcome.columns["weight"].values, "{:.2f}".format),
        TableColumn("suggested", outcome.expected, levels=levels),
    ]
    return Listing(columns, {SUSPECTS: outcome.flagged, "Trusted labels": ~outcome.flagged})


def describe_row(answer: Answer, weights: Floats | None, number: int) -> str:
    """`number` is the row's id."""
    rows, result = answer.rows, answer.result
    if rows is None or not len(found := rows.find(np.array([number]))):
        return ""
    row, levels = found[0], rows.problem.target_variable.levels
    lines = [f"{rows.name(row).capitalize()}, labelled {levels[int(rows.problem.target[row])]}"]
    if result is not None and weights is not None:
        lines.append(f"weight {weights[row]:.2f}; {result.score[row]:.0%} likely to be wrong")
        if result.suspect[row]:
            lines.append(f"suggested: {levels[result.suggested[row]]}")
    return "\n".join(lines)
