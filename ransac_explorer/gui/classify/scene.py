"""All that the view draws for one answer at one step. It is made on a worker thread."""

from dataclasses import dataclass, replace

import numpy as np

from ransac_explorer.classify.predictor import ClassPredictor, features_of, model_classes
from ransac_explorer.classify.result import Classification
from ransac_explorer.classify.training import some_rows
from ransac_explorer.core.arrays import Floats, Mask
from ransac_explorer.core.notes import counted
from ransac_explorer.gui.classify import small_pictures as small
from ransac_explorer.gui.classify.data_picture import Extent, Field, class_points
from ransac_explorer.gui.classify.document import matching_step
from ransac_explorer.gui.classify.plane import Plane, PlaneChoice, plane_of
from ransac_explorer.gui.document import Answer
from ransac_explorer.gui.plots.axes import Axis, framing
from ransac_explorer.gui.plots.canvas import Mark, Viewport
from ransac_explorer.gui.plots.picture import Picture, Placed
from ransac_explorer.gui.plots.points import MOST_SYMBOLS, Points, lay_out_crowds

TITLE = "Classes"
OFF_THE_CUT = "other inputs put it across"
_SURVEYED_ROWS = 3000
_BLANK = (-5.0, 5.0)


@dataclass(frozen=True, eq=False)
class Request:
    """`views` are the data and weight plots' viewports, and `framed` the key of the picture now shown."""

    answer: Answer
    step: int
    choice: PlaneChoice
    show_plain: bool
    opened: int
    framed: object
    views: tuple[Viewport, Viewport]


@dataclass(frozen=True, eq=False)
class Scene:
    """The boundaries were traced within `extent`. `weights` follow the answer's rows."""

    request: Request
    data: Picture
    weight_function: Picture = Picture(title=small.WEIGHTS)
    learning: Picture = Picture(title=small.LEARNING)
    confusion: Picture = Picture(title=small.CONFUSION)
    plane: Plane | None = None
    extent: Extent | None = None
    weights: Floats | None = None
    caption: str = ""


def draw(request: Request) -> Scene:
    answer = request.answer
    if answer.rows is None:
        return Scene(request, Picture(title=TITLE))
    problem, ids, result = answer.rows.problem, answer.rows.ids, answer.result
    plane = plane_of(answer.rows, request.choice)
    x, y = plane.place(problem.inputs, ids)
    blank = not answer.rows.sample.problem.n_rows
    axes = [
        Axis.of(name, *((_BLANK,) if blank else _framing(at)))
        for name, at in zip(plane.axes, (x, y), strict=True)
    ]
    key = request.opened, plane.choice, plane.axes
    picture = Picture((), axes[0], axes[1], TITLE, key=key, rows=Placed(ids, x, y))
    labels, levels = problem.target.astype(np.intp), problem.target_variable.levels
    size = float(np.interp(problem.n_rows, (500, 3000, 30_000), (6.5, 4.0, 2.5)).round(1))
    if result is None:
        return Scene(
            request, replace(picture, marks=class_points(x, y, labels, levels, size=size)), plane=plane
        )

    step = min(request.step, len(result.steps) - 1)
    final = step == len(result.steps) - 1
    errors, weights = _errors_and_weights(result, step)
    suspect = result.suspect if final else None
    view = request.views[0]
    shown = (view.left, view.right, view.bottom, view.top)
    extent = _widened(shown if key == request.framed else (*axes[0].limits, *axes[1].limits))
    usual = some_rows(len(x), _SURVEYED_ROWS)
    usual = usual[_within(x[usual], axes[0]) & _within(y[usual], axes[1])]
    field = Field(plane, extent, problem.inputs[usual], x[usual], y[usual])
    predictor = result.predictor if final else result.predictor_at(step)
    under, over = _boundaries(request, field, predictor, step)
    if problem.n_inputs > 2 and len(x) <= MOST_SYMBOLS:
        drawn = predictor.classes[field.margins_at(predictor, x, y).argmax(axis=0)]
        apart = drawn != predictor.predict(problem.inputs)
        over.append(
            Points(x[apart], y[apart], "ink", "diamond", size + 6, 0.6, hollow=True, label=OFF_THE_CUT)
        )
    points = class_points(x, y, labels, levels, weights, suspect, size)
    note = "paler points have less weight" if result.settings.robust else ""
    if problem.n_inputs > 2:
        cut = f"a cut through {problem.n_inputs} inputs"
        note = f"{cut}; {note}" if note else cut
    scene = Scene(
        request,
        replace(picture, marks=[*under, *points, *over], note=note),
        small.weight_picture(result, result.steps[step], ids, errors, weights, suspect),
        small.learning_picture(result, answer.details, step),
        small.confusion_picture(result, answer.details, step),
        plane,
        extent,
        weights,
        _caption(result, step, errors, weights),
    )
    for crowded, viewport in zip((scene.data, scene.weight_function), request.views, strict=True):
        lay_out_crowds(crowded.marks, viewport)
    return scene


def _framing(values: Floats) -> tuple[tuple[float, float], ...]:
    ordered = np.sort(values[some_rows(len(values), 5000)])
    trim = -(-len(ordered) // 100) if len(ordered) > 20 else 0
    return framing(values, ordered[trim : len(ordered) - trim])


def _within(values: Floats, axis: Axis) -> Mask:
    return (values >= axis.limits[0]) & (values <= axis.limits[1])


def _widened(extent: Extent) -> Extent:
    left, right, bottom, top = extent
    across, up = 0.04 * (right - left), 0.04 * (top - bottom)
    return left - across, right + across, bottom - up, top + up


def _errors_and_weights(result: Classification, index: int) -> tuple[Floats, Floats]:
    step, problem = result.steps[index], result.problem
    if index == len(result.steps) - 1 and len(step.weightings) == 1:
        return 1 - result.margin, result.weights
    classes = model_classes(result.predictor.classes, problem.target)
    errors = step.errors(features_of(result.predictor.encoding, problem.inputs), classes)
    return errors, np.where(problem.forced == 0, step.weights(errors, classes), problem.forced > 0)


def _boundaries(
    request: Request, field: Field, predictor: ClassPredictor, step: int
) -> tuple[list[Mark], list[Mark]]:
    """The marks to go under the points, and those over them."""
    result, plain = request.answer.result, request.answer.details.plain
    margins = field.margins(predictor)
    lines: list[Mark] = [field.boundary(margins, colour=small.ROBUST, width=2.2, label=result.settings.title)]
    if plain and request.show_plain:
        other = field.margins(plain[matching_step(step, len(result.steps), len(plain))])
        name = result.settings.plain().title
        lines.append(field.boundary(other, colour=small.PLAIN, width=1.8, style="dash", label=name))
    return [field.regions(margins, result.predictor.classes)], lines


def _caption(result: Classification, step: int, errors: Floats, weights: Floats) -> str:
    caption = result.steps[step].caption
    count = np.count_nonzero(weights < 0.1 if result.settings.robust else errors > 1)
    rows = counted(int(count), "row")
    outcome = (
        f"Its errors give {rows} a weight under 0.1"
        if result.settings.robust
        else f"On the wrong side: {rows}"
    )
    return f"{caption}. {outcome}."
