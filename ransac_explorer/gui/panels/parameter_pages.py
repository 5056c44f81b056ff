"""The parameters of many fits, as a page with a line for each and as a plot of one parameter."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ransac_explorer.core.parameters import in_form_words
from ransac_explorer.core.settings import Settings
from ransac_explorer.core.sheet import Coefficient, GroupSummary, Sheet
from ransac_explorer.gui.panels.row_pages import Page, TableColumn
from ransac_explorer.gui.plots.axes import Axis, framing, show_quoted
from ransac_explorer.gui.plots.canvas import Mark
from ransac_explorer.gui.plots.error_bars import ErrorBars
from ransac_explorer.gui.plots.picture import Picture
from ransac_explorer.gui.plots.points import Points

NOISE = "noise σ"
_MOST_TERMS = 40
_LETTERS_ACROSS = 30  # names so short all fit under the narrowest plot
_LOG_FROM = 30.0  # the ratio of the largest value to the least
_ABSENT = Coefficient("", math.nan, math.nan, math.nan, math.nan)


@dataclass(frozen=True, eq=False)
class FitLine:
    """One fit. `labels` name it under each heading, such as its file and its group."""

    labels: dict[str, str]
    summary: GroupSummary
    terms: dict[str, Coefficient] = field(default_factory=dict)
    colour: str = ""

    @property
    def title(self) -> str:
        return ", ".join(filter(None, self.labels.values()))


def group_lines(sheet: Sheet, heading: str, with_shared: bool = False) -> list[FitLine]:
    terms: dict[str | None, dict[str, Coefficient]] = {}
    for item in sheet.fit.coefficients:
        terms.setdefault(item.group, {})[item.name] = item
    shared = terms.get(None, {}) if with_shared else {}
    return [
        FitLine({heading: group.name}, group, {} if group.failure else shared | terms.get(group.name, {}))
        for group in sheet.groups
    ]


def term_names(lines: Sequence[FitLine]) -> list[str]:
    return list(dict.fromkeys(name for line in lines for name in line.terms))[:_MOST_TERMS]


def parameter_page(lines: Sequence[FitLine], narrow: bool = False) -> Page:
    """Labels sort in the order of the lines. On a `narrow` page, each error stands under its value."""
    ids, summaries, names = np.arange(len(lines)), [line.summary for line in lines], term_names(lines)
    swatches = [line.colour for line in lines if line.colour]
    failed = {place for place, item in enumerate(summaries) if item.failure}
    columns = [
        TableColumn(
            heading,
            ids,
            cells=[line.labels.get(heading, "") for line in lines],
            names_rows=True,
            marked=failed,
            swatches=swatches,
        )
        for heading in dict.fromkeys(heading for line in lines for heading in line.labels)
    ]
    if len({item.model for item in summaries if item.model}) > 1 or not names:  # it explains empty cells
        columns.append(TableColumn.of_words("model", [item.model.partition(",")[0] for item in summaries]))
    for name in names:
        terms = [line.terms.get(name, _ABSENT) for line in lines]
        cells = [_with_error(item, "\n" if narrow else " ") for item in terms]
        columns.append(TableColumn(name, np.array([item.value for item in terms]), cells=cells))
    numbers = {
        "flagged": [math.nan if item.failure else item.n_flagged for item in summaries],
        "rows": [item.n_rows or math.nan for item in summaries],
        NOISE: [item.noise for item in summaries],
        "R²": [item.r_squared for item in summaries],
    }
    columns += [TableColumn(title, np.array(values, float)) for title, values in numbers.items()]
    if failed:
        columns.append(
            TableColumn.of_words(
                "no fit because", [in_form_words(item.failure, Settings) for item in summaries]
            )
        )
    return Page(columns, ids, ids)


def _with_error(item: Coefficient, gap: str) -> str:
    error = item.standard_error
    return show_quoted(item.value, error) + (f"{gap}± {show_quoted(error, error)}" if error > 0 else "")


def most_telling(lines: Sequence[FitLine]) -> str:
    """The parameter that differs most between the fits, by its own errors."""

    @np.errstate(all="ignore")
    def difference(name: str) -> float:
        values, errors = np.array(
            [(item.value, item.standard_error) for line in lines if (item := line.terms.get(name))]
        ).T
        return float(
            np.nan_to_num(np.mean(np.minimum(abs(values - np.median(values)) / errors, 10)), posinf=0)
        )

    return max(term_names(lines), key=difference, default=NOISE)


def parameter_picture(lines: Sequence[FitLine], name: str, chosen: FitLine | None = None) -> Picture:
    """One parameter with its 95% intervals, or else the noise, along the lines in their order."""
    if name == NOISE:
        terms = [Coefficient(name, line.summary.noise, 0.0, math.nan, math.nan) for line in lines]
    else:
        terms = [line.terms.get(name, _ABSENT) for line in lines]
    x = np.arange(len(lines), dtype=float)
    values, lower, upper = np.array([(t.value, t.lower, t.upper) for t in terms]).reshape(-1, 3).T
    known, barred = np.isfinite(values), np.isfinite(values) & ~np.isnan(lower)
    logged = bool(
        known.any() and values[known].min() > 0 and values[known].max() > _LOG_FROM * values[known].min()
    )
    with np.errstate(all="ignore"):
        core, ends = (
            np.log10(part) if logged else part for part in (values[known], np.r_[values, lower, upper])
        )
    up = Axis(
        name,
        framing(ends[np.isfinite(ends)], core, 6.0)[0],
        "log" if logged else "number",
        plain_marks=logged,
    )
    size, colours = 7 if len(lines) <= 40 else 3.5, np.array([line.colour or "inlier" for line in lines])
    marks: list[Mark] = [
        ErrorBars(x[barred], values[barred], (values - lower)[barred], (upper - values)[barred], label="")
    ]
    marks += [
        Points(x[colours == colour], values[colours == colour], colour, size=size)
        for colour in dict.fromkeys(colours.tolist())
    ]
    if chosen in lines:
        at = [lines.index(chosen)]
        marks.append(Points(x[at], values[at], "selection", size=13, hollow=True))
    heading = ", ".join(dict.fromkeys(heading for line in lines for heading in line.labels))
    across = Axis(heading, (-0.5, max(len(lines), 1) - 0.5), "category", tuple(line.title for line in lines))
    if sum(len(name) + 1 for name in across.levels) <= _LETTERS_ACROSS:
        across = replace(across, ticks=tuple(enumerate(across.levels)))
    note = "with 95% intervals" if barred.any() else ""
    return Picture(marks, across, up, name, note, key=(name, across, logged))
