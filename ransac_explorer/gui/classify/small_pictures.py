"""The weight function with the errors on it, the learning curve, and the confusion matrix."""

import numpy as np

from ransac_explorer.classify.evaluation import balanced_accuracy
from ransac_explorer.classify.result import Classification
from ransac_explorer.classify.settings import CONSTANT
from ransac_explorer.classify.training import Step, some_rows
from ransac_explorer.core.arrays import Floats, Ints, Mask
from ransac_explorer.gui.classify.data_picture import class_points
from ransac_explorer.gui.classify.document import Details, matching_step
from ransac_explorer.gui.plots.axes import Axis
from ransac_explorer.gui.plots.canvas import Mark
from ransac_explorer.gui.plots.marks import Band, Image, Line, Rule, Text
from ransac_explorer.gui.plots.picture import Picture, Placed
from ransac_explorer.gui.plots.points import Points
from ransac_explorer.gui.theme import series

WEIGHTS, LEARNING, CONFUSION = "Weight function", "Learning curve", "Confusion matrix"
ROBUST, PLAIN = "ink", "plain"
_ERRORS = np.linspace(-1.5, 3.5, 201)
_MOST_WRITTEN_CLASSES = 6
_TOO_FEW = "Too few rows to hold any out."


def weight_picture(
    result: Classification, step: Step, ids: Ints, errors: Floats, weights: Floats, suspect: Mask | None
) -> Picture:
    first, several = step.weightings[0], len(step.weightings) > 1
    colours = map(series, result.predictor.classes) if several else ["faint"]
    curves = [
        Line(_ERRORS, item(_ERRORS), colour, 1.5)
        for item, colour in zip(step.weightings, colours, strict=True)
    ]
    labels, levels = result.problem.target.astype(np.intp), result.problem.target_variable.levels
    marks: list[Mark] = [
        _histogram(errors),
        Rule(x=1, colour="faint", style="dot"),
        Text("wrong side →", 1.9, 1.13, size=0.84),
        *curves,
        *class_points(errors, weights, labels, levels, suspect=suspect, size=4.5, named=False),
    ]
    scale = min(item.scale for item in step.weightings)
    note = (
        "constant"
        if first.function == CONSTANT
        else f"{first.function}, s {'≥' if several else '='} {scale:.2g}"
    )
    x, y = Axis("error e (0 is on target)", (-1.5, 3.5)), Axis("weight", (-0.1, 1.24))
    return Picture(marks, x, y, WEIGHTS, note, rows=Placed(ids, errors, weights))


def _histogram(errors: Floats) -> Band:
    """Points on a curve hide each other, so this shows how many lie where."""
    counts, edges = np.histogram(errors[some_rows(len(errors), 50_000)], 40, (_ERRORS[0], _ERRORS[-1]))
    return Band(
        np.repeat(edges, 2)[1:-1], 0, np.repeat(0.7 * counts / max(counts.max(), 1), 2), "muted", 0.2, "rows"
    )


def learning_picture(result: Classification, details: Details, step: int) -> Picture:
    if not details.confusions:
        return Picture([Text(_TOO_FEW)], title=LEARNING)
    settings, count = result.settings, len(result.steps)

    def curve(matrices: list[Ints]) -> Floats:
        scores = [balanced_accuracy(counts) for counts in matrices]
        return np.array([scores[matching_step(index, count, len(scores))] for index in range(count)])

    steps, scores = np.arange(count), curve(details.confusions)
    marks: list[Mark] = [Line(steps, scores, ROBUST, label=f"{settings.title} {scores[step]:.1%}")]
    lowest = scores.min()
    if details.plain_confusions:
        plain = curve(details.plain_confusions)
        name = "plain" if settings.plain().method == settings.method else settings.plain().title
        marks.append(Line(steps, plain, PLAIN, 1.6, "dash", label=f"{name} {plain[step]:.1%}"))
        lowest = min(lowest, plain.min())
    marks.append(Points([step], [scores[step]], "accent", size=8))
    x = Axis("epoch" if settings.online else "round", (-0.03 * count - 0.1, 1.03 * count - 0.9), "count")
    bottom = min(np.floor(10 * lowest) / 10, 0.8)
    y = Axis("accuracy", (bottom - 0.02, 1.02), "percent")
    return Picture(marks, x, y, LEARNING, "balanced, on held-out rows", key=settings.method)


def confusion_picture(result: Classification, details: Details, step: int) -> Picture:
    if not details.confusions:
        return Picture([Text(_TOO_FEW)], title=CONFUSION)
    counts = details.confusions[matching_step(step, len(result.steps), len(details.confusions))]
    present = np.flatnonzero(counts.any(axis=0) | counts.any(axis=1))
    counts = counts[np.ix_(present, present)][::-1]  # the first class goes on top
    names = tuple(result.problem.target_variable.levels[level] for level in present)
    shares, edges = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1), (-0.5, len(names) - 0.5)
    # The root lets a few mistakes show.
    marks: list[Mark] = [Image(np.sqrt(shares), (*edges, *edges), ("paper", "accent"), (0, 1))]
    if len(names) <= _MOST_WRITTEN_CLASSES:
        for (row, column), count in np.ndenumerate(counts):
            colour = "on-accent" if shares[row, column] > 0.5 else "ink" if count else "faint"
            marks.append(Text(f"{count:,}", column, row, colour, 0.95))
    x = Axis("predicted", edges, "category", names)
    y = Axis("true class" if details.labels_are_true else "label", edges, "category", names[::-1])
    return Picture(marks, x, y, CONFUSION, f"{counts.sum():,} held-out rows", key=names)
