"""A one-file HTML report: the plots, the flagged rows and a methods paragraph. It loads nothing else."""

from collections.abc import Iterable, Sequence
from html import escape

import numpy as np

from ransac_explorer.core.outcome import Judged
from ransac_explorer.core.parameters import parameters_of
from ransac_explorer.export.rows import result_columns, sheet_places
from ransac_explorer.export.summary import headline, methods_paragraph
from ransac_explorer.formats.web_page import page_opening, png_address
from ransac_explorer.state.sharing import used_columns
from ransac_explorer.state.state import Rows, TableSource
from ransac_explorer.tables.selection import Selected
from ransac_explorer.tables.table import Column

MOST_ROWS = 2000

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c2230; }
body { max-width: 62em; margin: 2em auto; padding: 0 1em; }
h1 { font-size: 1.6em; overflow-wrap: anywhere; }
h2 { font-size: 1.15em; margin-top: 2em; }
dt { float: left; }
dt, th, small { color: #5f6878; }
dd { margin-left: 6.5em; }
.note { background: #fdf4dc; padding: 0.5em 0.8em; border-radius: 4px; }
img { width: 49%; margin-top: 1em; }
img:first-child { width: 100%; }
.wide { overflow-x: auto; }
table { border-collapse: collapse; font-size: 0.9em; font-variant-numeric: tabular-nums; }
th, td { text-align: left; padding: 0.2em 1.4em 0.2em 0; white-space: nowrap; }
tr { border-bottom: 1px solid #e7eaf0; }
@media print { table { font-size: 6pt; } th, td { padding-right: 0.6em; } }
"""


def report_html(
    title: str, rows: Rows, result: Judged, plots: Sequence[tuple[str, bytes]] = (), row_label: str = ""
) -> str:
    """`plots` pairs each title with a PNG. Of the table, only the columns used and `row_label` appear."""
    outcome = result.outcome
    facts = (f"<dt>{name}<dd>{escape(value)}" for name, value in headline(rows, outcome).items())
    images = (f'<img alt="{escape(name)}" src="{png_address(png)}">' for name, png in plots)
    parts = [page_opening(title, _STYLE), "<dl>", *facts, "</dl>"]
    parts += [f'<p class="note">{escape(note)}</p>' for note in outcome.notes]
    parts += ["<div>", *images, "</div>"]
    if sheet := getattr(result, "sheet", None):
        parts += [
            "<h2>Results</h2>",
            *(f"<p>{escape(text)}</p>" for text in (sheet.equation, sheet.formula) if text),
        ]
        parts += map(_table, sheet.tables())
        parts += [f"<p>{escape(sheet.sharing.text)}</p>"] if sheet.sharing else []
        parts += [
            f"<p>{escape(text)}</p>" for text in (sheet.counts, *sheet.warnings) if text not in outcome.notes
        ]
    parts += [
        "<h2>Methods</h2>",
        f"<p>{escape(methods_paragraph(rows, result))}</p>",
        _table(_settings(result)),
    ]
    parts += ["<h2>Flagged rows</h2>", *_flagged(rows, result, row_label), "</html>"]
    return "\n".join(parts) + "\n"


def _settings(result: Judged) -> Iterable[Sequence[str]]:
    settings, in_force = result.settings, result.outcome.facts.used
    yield "setting", "asked", "used"
    for name, parameter in parameters_of(settings).items():
        if (used := in_force.get(name)) is not None:
            label = f"{parameter.label} {parameter.symbol}".strip()
            yield (
                label,
                _in_words(getattr(settings, name)),
                f"{used:.6g}" if isinstance(used, float) else _in_words(used),
            )


def _in_words(value: object) -> str:
    return ", ".join(map(str, value)) if isinstance(value, tuple) else str(value)


def _flagged(rows: Rows, result: Judged, row_label: str) -> list[str]:
    worst = result.outcome.ranking
    if not len(worst):
        return ["<p>None.</p>"]
    shown, columns = worst[:MOST_ROWS], list(result_columns(rows, result))
    if isinstance(rows.sample, Selected):
        table = rows.sample.table
        withheld = set(table.names) - {*used_columns(TableSource(table, rows.sample.selection)), row_label}
        columns = sorted((c for c in columns if c.name not in withheld), key=lambda c: c.name != row_label)
    places = sheet_places(rows)[shown]
    body = zip(map(rows.name, shown), *(_cells(column, places) for column in columns), strict=True)
    extent = ""
    if len(worst) > len(shown):
        extent = f"The first {len(shown):,} of {len(worst):,}; exporting the rows gives them all. "
    return [
        f"<p><small>{extent}The most suspect come first.</small></p>",
        _table([("", *(c.name for c in columns)), *body]),
    ]


def _cells(column: Column, places: np.ndarray) -> list[str]:
    if column.written is not None:
        return [text[:200] for text in column.written.gather(places)]
    return [
        f"{value:.6g}" if column.kind == "number" else column.show(value) for value in column.values[places]
    ]


def _table(table: Iterable[Sequence[str]]) -> str:
    header, *body = table
    lines = [
        "<tr><th>" + "<th>".join(map(escape, header)),
        *("<tr><td>" + "<td>".join(map(escape, row)) for row in body),
    ]
    return '<div class="wide"><table>\n' + "\n".join(lines) + "\n</table></div>"
