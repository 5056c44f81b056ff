"""From an answer and a place on the timeline to every picture of the Fit view. Runs on a worker thread."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ransac_explorer.core.arrays import Floats
from ransac_explorer.core.run import Run
from ransac_explorer.groups.result import Group, GroupedResult
from ransac_explorer.gui.document import Answer
from ransac_explorer.gui.fit import diagnostics
from ransac_explorer.gui.fit.breakdown import breakdown
from ransac_explorer.gui.fit.data_picture import Comparisons, bare_picture, data_marks, on_sheet
from ransac_explorer.gui.fit.document import Details
from ransac_explorer.gui.fit.group_pictures import GroupLayout, group_kinds, residuals_together, together
from ransac_explorer.gui.fit.projections import (
    CURVE,
    CURVES,
    LOG_CURVE,
    SPACE,
    SURFACE,
    Projection,
    kinds,
    project,
)
from ransac_explorer.gui.fit.replay import COUNT, TRIALS, Function, Moment, Place, Replay
from ransac_explorer.gui.fit.results_picture import (
    as_means,
    residuals_under,
    with_confidence,
    with_error_bars,
    with_input_faults,
)
from ransac_explorer.gui.fit.shape_pictures import POINTS, plain_marks, project_points, shape_kinds
from ransac_explorer.gui.fit.small_multiples import panels
from ransac_explorer.gui.fit.success_picture import success_picture
from ransac_explorer.gui.fit.summary import accuracy
from ransac_explorer.gui.fit.surfaces import project_surface
from ransac_explorer.gui.plots.marks import Text
from ransac_explorer.gui.plots.picture import Picture, Placed
from ransac_explorer.gui.plots.points import MOST_SYMBOLS, Points
from ransac_explorer.gui.plots.solid import Box, Camera, Solid, seen_by
from ransac_explorer.gui.plots.wording import Wording
from ransac_explorer.result import Result
from ransac_explorer.state.state import Blank, Rows

MOST_SQUARES = 2000
_TURNING = "Drag to turn, scroll to zoom, Ctrl and drag to pan."


@dataclass(frozen=True)
class Request:
    """What to show of an answer. `opened` tells one data set from the next, and `followed` holds row ids."""

    place: Place = None
    kind: str = ""
    start: bool = True
    plain: bool = True
    truth: bool = False
    followed: tuple[int, ...] = ()
    opened: int = 0
    results: bool = False  # whether the Results tab is on show, and not Consensus
    means: bool = False
    focus: str | None = None  # a group's name
    panels: tuple[str, ...] | None = None  # for small multiples: the groups' names in order, if that is known
    camera: Camera = Camera()
    squares: bool = False
    buckets: bool = False
    stepped: bool = False
    success: bool = False
    picked: tuple[int, ...] | None = None  # the ids of the rows of a trial by hand, while that is on show
    wording: Wording = field(default_factory=Wording)


@dataclass(frozen=True, eq=False)
class Scene:
    """`pictures` by plot name; "data" is the large one, and "other" stands beside it for the second method.

    Where the large plot shows curves, a model's is `curve_x` against its predictions at `curve_inputs`.
    `run` is the one fit whose steps are shown: the result itself, or that of one `group`, or None.
    `plane` is that of the large plot's `Projection`.
    """

    answer: Answer
    request: Request
    pictures: Mapping[str, Picture] = field(default_factory=dict)
    kind: str = CURVE
    caption: str = ""
    curve_inputs: Floats | None = None
    curve_x: Floats | None = None
    kinds: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    run: Result | None = None
    group: Group | None = None
    plane: Floats | None = None
    own_support: int | None = None  # of the trial by hand


class Director:
    """Makes scenes. It keeps the plain fit between them; an answer's `details` keep other costly parts."""

    def __init__(self) -> None:
        self._plain: dict[bool, tuple[Any, Function | None]] = {}

    def scene(
        self, answer: Answer, request: Request, before: Scene | None = None, run: Run | None = None
    ) -> Scene:
        scene, wording = self._scene(answer, request, before, run), request.wording
        pictures = {name: wording.picture(picture) for name, picture in scene.pictures.items()}
        return replace(scene, pictures=pictures, caption=wording.text(scene.caption))

    def _scene(self, answer: Answer, request: Request, before: Scene | None, run: Run | None) -> Scene:
        rows, result = answer.rows, answer.result
        if rows is None or result is None:
            return _unfitted(answer, request)
        if isinstance(result, GroupedResult):
            return (
                _all_groups(answer, rows, request)
                if request.results
                else self._one_group(answer, rows, request, run)
            )
        kept, shape = answer.details.kept, result.settings.shape
        offered = shape_kinds(result.problem) if shape else kinds(rows.problem)
        kind = request.kind if request.kind in offered else _usual_kind(result.predictor, offered)
        projection = kept(kind, lambda: _project(result, kind))
        replay, other = kept("replay", lambda: Replay(result)), answer.details.other
        moment = on_show = replay.at(request.place)
        if request.picked is not None and not result.votes.trials.local:
            on_show = replay.by_hand(rows.find(np.array(request.picked, np.int64)))
        squares = request.squares and kind == CURVE and len(rows.ids) <= MOST_SQUARES
        wants_plain = (request.plain or squares) and projection.grid is not None
        plain = self._plain_fit(result, answer.preview) if wants_plain else None
        truth = rows.truth if request.truth else None
        plain_shape = kept("plain", lambda: plain_marks(result)) if shape and request.plain else ()

        def large(name: str, shown: Moment, rival: Result | None) -> Picture:
            beside = None if rival is None else (rival.settings.method, rival.predictor.predict)
            comparisons = Comparisons(
                request.start and not request.results,
                plain,
                truth,
                beside,
                plain_shape,
                squares,
                request.buckets,
                kept((name, kind), dict),
            )
            scored = (
                accuracy(shown, rows)
                if request.truth and rows.true_outliers is not None and shown.phase == COUNT
                else ""
            )
            title = offered[kind][1] if rival is None else shown.result.settings.method.capitalize()
            picture = _large(shown, rows, projection, comparisons, kind)
            picture = with_input_faults(with_error_bars(picture, shown, projection), shown)
            if request.means and kind in CURVES:
                picture = as_means(picture, shown)
            if request.results:
                picture = with_confidence(picture, shown, projection)
            if rival is not None:
                picture = _with_half_the_legend(picture, points=name == "data")
            if projection.box is not None:
                solid = Solid(projection.box, picture.marks, picture.rows)
                picture = seen_by(request.camera, replace(picture, solid=solid, hint=_TURNING))
            if shown.stage == TRIALS and (request.stepped or shown.picked is not None):
                headline = Text(shown.headline, colour="ink", size=1.5, corner=True)
                picture = replace(picture, marks=[*picture.marks, headline])
            return replace(
                picture, title=title, note=scored or projection.note, key=_key(rows, request, kind)
            )

        pictures, caption = {"data": large("data", on_show, other)}, on_show.caption
        if other is not None:
            theirs = kept("other replay", lambda: Replay(other)).at(request.place)
            pictures["other"], caption = large("other", theirs, result), on_show.caption_beside(theirs)
        if answer.preview and kind == CURVE and before is not None and _same_points(before, answer, request):
            pictures = {
                name: _over_all_rows(new, before.pictures.get(name)) for name, new in pictures.items()
            }
        if (
            request.results
            and other is None
            and kind in CURVES
            and len(rows.ids) <= MOST_SYMBOLS
            and (answer.carried_on or not answer.preview)
        ):
            pictures["residuals"] = residuals_under(pictures["data"], on_show)

        if answer.carried_on and before is not None:  # it has no run of its own to show
            small = (*diagnostics.TITLES, "followed", "success")
            pictures |= {name: picture for name, picture in before.pictures.items() if name in small}
        else:
            pictures |= _small_pictures(answer, rows, request, replay, moment)
            if request.success:
                pictures["success"] = kept("success", lambda: success_picture(result, rows))
        return Scene(
            answer,
            request,
            pictures,
            kind,
            caption,
            projection.grid,
            projection.grid_x,
            offered,
            result,
            plane=_facing(projection.box, request.camera) if shape and projection.box else projection.plane,
            own_support=int(on_show.own.model_supports[0]) if on_show.own else None,
        )

    def _one_group(self, answer: Answer, rows: Rows, request: Request, run: Run | None) -> Scene:
        """The trials and votes of the group in focus, or else of the first."""
        from ransac_explorer.groups.driver import fit_alone

        result, memo = answer.result, answer.details.memo
        group = _focus(result, request) or result.fits[0][0]
        if memo.get("alone", [None])[0] is not group:  # only the latest is kept, since each has its trials
            try:
                alone = fit_alone(result, group, run)
            except ValueError as error:
                return replace(_all_groups(answer, rows, request), caption=f"It has no fit alone. {error}")
            own = Rows(alone.problem, rows.ids[group.rows], rows.origin[group.rows], rows.sample)
            memo["alone"] = group, Answer(answer.state, own, alone, Details())
        scene = self._scene(memo["alone"][1], replace(request, focus=group.name), None, None)
        title = f"{result.predictor.group_variable.name} = {group.name}"
        if result.shared:
            title += ", fitted alone"
        pictures = {**scene.pictures, "data": replace(scene.pictures["data"], title=title)}
        return replace(scene, answer=answer, pictures=pictures, curve_inputs=None, curve_x=None, group=group)

    def _plain_fit(self, result: Result, preview: bool) -> Function | None:
        """The least-squares fit to every row. Moving σ or H seldom changes it, so it is kept."""
        from ransac_explorer.consensus.plain import plain_fit, stiffness_guide

        key = result.problem, result.family, stiffness_guide(result.family, result.predictor.curve)
        known, predict = self._plain.get(preview, (None, None))
        if known != key:
            try:
                predict = plain_fit(*key).predict
            except ValueError:  # outliers that the robust fit survives can be too much for least squares
                predict = None
            self._plain[preview] = key, predict
        return predict


def _project(result: Result, kind: str) -> Projection:
    if result.settings.shape:
        return project_points(result, kind)
    return project_surface(result, kind) if kind in (SURFACE, SPACE) else project(result, kind)


def _facing(box: Box, camera: Camera) -> Floats:
    """The `Projection.plane` through the middle of a box."""
    return np.vstack([box.centre, camera.directions[:2] * box.scales])


def _small_pictures(
    answer: Answer, rows: Rows, request: Request, replay: Replay, moment: Moment
) -> dict[str, Picture]:
    """The four small plots. They show the trial before until this one is counted, so as not to spoil it."""
    if moment.phase != COUNT:
        before = _small_pictures(answer, rows, request, replay, replay.at((TRIALS, moment.index - 1)))
        return (
            before
            if moment.index
            else {name: replace(one, marks=(), note="") for name, one in before.items()}
        )
    result, kept, other = moment.result, answer.details.kept, answer.details.other
    pictures = {}
    pictures["model-supports"] = diagnostics.model_supports(moment)
    places = kept("places", lambda: diagnostics.row_places(result))
    supports = diagnostics.point_supports(moment, rows, *places)
    pictures["point-supports"] = replace(supports, key=(supports.key, request.opened, request.focus))
    if len(indices := rows.find(np.array(request.followed, np.int64))):
        running = result.votes.follow(indices)
        pictures["followed"] = diagnostics.followed(moment, rows, indices, running)
    else:
        pictures["breakdown"] = breakdown(moment, rows, answer.details)
    pictures["refinement"] = diagnostics.refinement(moment, other)
    return pictures


def _focus(result: GroupedResult, request: Request) -> Group | None:
    return next((group for group in result.groups if group.name == request.focus), None)


def _all_groups(answer: Answer, rows: Rows, request: Request) -> Scene:
    result, offered = answer.result, group_kinds(answer.result)
    kind = request.kind if request.kind in offered else _usual_kind(result.fits[0][1].predictor, offered)
    layout = answer.details.kept(kind, lambda: GroupLayout(result, rows.ids, kind))
    focus = _focus(result, request)
    pictures = _blank_diagnostics()
    key = _key(rows, replace(request, focus=None), kind)
    if request.panels is None:
        large = together(layout, focus, request.means)
        if kind in CURVES and len(rows.ids) <= MOST_SYMBOLS:
            pictures["residuals"] = replace(residuals_together(layout, focus), key=key)
    else:
        places = {name: place for place, name in enumerate(request.panels)}
        order = sorted(result.groups, key=lambda group: places.get(group.name, len(places)))
        large = panels(layout, order, focus, request.means and kind in CURVES)
        key = key, large.x.limits, large.y.limits
    title = f"{offered[kind][1]} by {result.predictor.group_variable.name[:40]}"
    pictures["data"] = replace(large, title=title, key=key)
    return Scene(answer, request, pictures, kind, kinds=offered, group=focus)


def _blank_diagnostics() -> dict[str, Picture]:
    return {name: Picture(title=title) for name, title in diagnostics.TITLES.items()}


def _usual_kind(predictor: Any, offered: Mapping[str, Any]) -> str:
    equation = predictor.curve.model.equation
    logged = equation and equation.entry and equation.entry.log_x and LOG_CURVE in offered
    return LOG_CURVE if logged else next(iter(offered))


def _key(rows: Rows, request: Request, kind: str) -> Any:
    return request.opened, request.focus, kind, rows.problem.variables, rows.problem.target_variable


def _large(moment: Moment, rows: Rows, projection: Projection, shown: Comparisons, kind: str) -> Picture:
    marks, x, y = data_marks(moment, projection, shown)
    axes = (
        on_sheet(rows, projection.x, projection.y)
        if kind in (CURVE, POINTS)
        else (projection.x, projection.y)
    )
    return Picture(marks, *axes, rows=Placed(rows.ids, x, y), equal=projection.equal)


def _with_half_the_legend(picture: Picture, points: bool) -> Picture:
    """Two plots side by side share one legend: the first explains the points, the second the curves."""
    marks: list[Any] = list(picture.marks)
    return replace(
        picture, marks=[m if isinstance(m, Points) == points else replace(m, label="") for m in marks]
    )


def is_being_drawn(answer: Answer) -> bool:
    """Whether a drawing has only begun, so that having no fit yet is no fault."""
    return answer.rows is not None and isinstance(answer.rows.sample, Blank) and len(answer.rows.ids) < 5


def _unfitted(answer: Answer, request: Request) -> Scene:
    rows = answer.rows
    empty = rows is not None and rows.problem.n_rows == 0
    message = "Drag here to spray points, or click to add one." if empty and is_being_drawn(answer) else ""
    # A drawing keeps its view when the first fit arrives; other data are framed afresh.
    kind = POINTS if (equal := bool(answer.state.settings.shape)) else CURVE
    key = _key(rows, request, kind if isinstance(rows.sample, Blank) else "") if rows is not None else None
    pictures = _blank_diagnostics()
    pictures["data"] = replace(bare_picture(rows, message, key), title="Data", equal=equal)
    return Scene(
        answer,
        request,
        pictures,
        caption="There is no fit to step through yet.",
        kinds=kinds(rows.problem) if rows else {},
    )


def _same_points(before: Scene, answer: Answer, request: Request) -> bool:
    same_data = before.answer.state.source is answer.state.source and before.answer.result is not None
    return same_data and before.kind == CURVE and before.request.place == request.place


def _over_all_rows(preview: Picture, before: Picture | None) -> Picture:
    """A sample's curves over the last picture of every row, so that no row vanishes meanwhile."""
    if (
        before is None
        or before.rows is None
        or preview.rows is None
        or len(before.rows.x) <= len(preview.rows.x)
    ):
        return preview
    points = iter([mark for mark in before.marks if isinstance(mark, Points)])
    marks = [next(points, mark) if isinstance(mark, Points) else mark for mark in preview.marks]
    return replace(preview, marks=marks, x=before.x, y=before.y, rows=before.rows)
