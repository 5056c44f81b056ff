"""A study's short report, in Markdown."""

import re
from collections import Counter
from pathlib import Path

from ransac_explorer.core.atomic import write_text
from ransac_explorer.study.base import Study
from ransac_explorer.study.charts import Chart, Table
from ransac_explorer.study.results import ERROR, Results

REPORT = "report.md"
_FAILURES_LISTED = 5


def write_report(folder: Path, study: Study, results: Results, figures: dict[str, Chart]) -> None:
    """What was run, its tables, any failures, and the `figures` that are written beside it."""
    total = sum(1 for _ in study.tasks())
    count = f"{total:,} runs" if len(results) == total else f"{len(results):,} of {total:,} runs are finished"
    parts = [
        f"# {_escaped(study.title)}",
        _escaped(study.about),
        f"{count}; each is a line of `results.csv`.",
    ]
    if results.failures:
        parts += ["## Failed runs", "\n".join(f"- {_escaped(line)}" for line in failure_lines(results))]
    for table in study.tables(results):
        parts += [f"## {_escaped(table.title)}", markdown_table(table)]
    if figures:
        parts += [
            "## Figures",
            *(f"![{_escaped(chart.title)}]({name}.png)" for name, chart in figures.items()),
        ]
    write_text(folder / REPORT, "\n\n".join(parts) + "\n")


def failure_lines(results: Results) -> list[str]:
    """The commonest causes of failure, each with its method and count."""
    causes = Counter((record.get("method", ""), record[ERROR]) for record in results.failures)
    return [
        f"{method}, {count} run{'s' * (count > 1)}. {error}"
        for (method, error), count in causes.most_common(_FAILURES_LISTED)
    ]


def markdown_table(table: Table) -> str:
    """Padded, so that it also reads well on a terminal."""
    rows = [[_escaped(cell) for cell in row] for row in (table.header, *table.rows)]
    for row, column in table.best:
        rows[row + 1][column] = f"**{rows[row + 1][column]}**"
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)


def _escaped(text: str) -> str:
    """Column and file names stay text."""
    return re.sub(r"([\\`*_\[\]<>|&])", r"\\\1", " ".join(text.split()))
