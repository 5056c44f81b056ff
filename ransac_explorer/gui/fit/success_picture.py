"""The chance of having drawn a clean subset against the number of trials, predicted and observed."""

import math

import numpy as np

from ransac_explorer import theory
from ransac_explorer.gui.plots.axes import Axis
from ransac_explorer.gui.plots.canvas import Mark
from ransac_explorer.gui.plots.marks import Line, Rule, Text
from ransac_explorer.gui.plots.picture import Picture
from ransac_explorer.gui.plots.points import Points
from ransac_explorer.result import Result
from ransac_explorer.state.state import Rows

TITLE = "Success against trials"
ABOUT = (
    "The chance that at least one subset so far holds no outlier. The line is 1 − (1 − wˢ)ᴺ, where w is the "
    "share of inliers. The dots count how many real runs had drawn such a subset by then."
)
RUNS, _FEWEST_RUNS = 400, 30
_DECADES, _MOST_DECADES = 3, 9


def success_picture(result: Result, rows: Rows) -> Picture:
    """Its x is log₁₀ of the trials. Where the true outliers are not known, the flagged rows stand in."""
    from ransac_explorer.consensus.what_if import waits_for_clean_subsets  # loads numba

    good = result.inlier_mask if rows.true_outliers is None else ~rows.true_outliers
    if result.votes.trials.local or not good.any():
        reason = "These trials each see one stretch of the data" if good.any() else "There are no inliers"
        return Picture([Text(f"{reason}, so the formula does not apply.")], title=TITLE, key="none")
    share, size, confidence = float(good.mean()), result.plan.subset_size, result.settings.confidence
    needed = theory.model_wise_trials(1 - share, size, confidence)
    decades = min(max(math.ceil(math.log10(needed) + 0.1), _DECADES), _MOST_DECADES)
    x = np.linspace(0, decades, 200)
    with np.errstate(divide="ignore"):
        predicted = -np.expm1(10**x * np.log1p(-(share**size)))
    marks: list[Mark] = [
        Rule(y=confidence, style="dot"),
        Rule(x=math.log10(needed), style="dot"),
        Line(x, predicted, "model-wise", 2.6, label="predicted"),
    ]
    if len(waits := waits_for_clean_subsets(result.votes, good, RUNS)) >= _FEWEST_RUNS:
        counts = np.unique(np.logspace(0, decades, 25).round())
        observed = (waits <= counts[:, None]).mean(axis=1)
        marks.append(
            Points(np.log10(counts), observed, "ink", size=6, label=f"observed in {len(waits)} runs")
        )
    else:
        marks.append(Text("Clean subsets are too rare to observe."))
    written = f"{needed:,}" if needed < 1e9 else f"{needed:.1e}"
    marks.append(Text(f"N = {written}", decades / 2, 1.08, "ink", 1.5))
    note = f"w = {share:.2g}, s = {size}, p = {100 * confidence:g}%"
    ticks = tuple((quarter / 4, f"{25 * quarter}%") for quarter in range(5))
    across = Axis("trials", (-0.03 * decades, 1.05 * decades), "log")
    up = Axis("chance of a clean subset", (-0.03, 1.15), ticks=ticks)
    return Picture(marks, across, up, TITLE, note, key=decades)
