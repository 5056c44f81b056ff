"""The small plots: model supports, point supports, refinement, and rows followed."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints
from ransac_explorer.core.notes import counted
from ransac_explorer.core.outcome import POINT_WISE_SET
from ransac_explorer.core.progress import Progress
from ransac_explorer.core.settings import MODEL_WISE, POINT_WISE
from ransac_explorer.gui.fit.data_picture import classed_points, marker_size
from ransac_explorer.gui.fit.projections import axis_for
from ransac_explorer.gui.fit.replay import RESULT, TRIALS, Moment
from ransac_explorer.gui.plots.axes import Axis, padded, round_up
from ransac_explorer.gui.plots.canvas import Mark
from ransac_explorer.gui.plots.marks import Line, Rule
from ransac_explorer.gui.plots.picture import Picture, Placed
from ransac_explorer.gui.plots.points import Points
from ransac_explorer.gui.plots.row_plot import followed_colour
from ransac_explorer.result import Result
from ransac_explorer.state.state import Rows

TITLES = {
    "model-supports": "Model supports",
    "point-supports": "Point supports",
    "breakdown": "Breakdown probability",
    "refinement": "Refinement",
}
ABOUT = {
    "model-supports": "How many rows agree with each trial. The model-wise method starts from the best one. "
    "The dashed line, β n, is what the paper expects of a trial whose model is exactly right. Real trials "
    "fall short of it, since a few noisy rows never give the exact model.",
    "point-supports": "How many trials agree with each row. The point-wise method starts from the rows that "
    "reach H: drag that line. The dashed one, β N′, is the mean that the paper expects if every trial's "
    "model were exactly right. Real rows get fewer votes, since most subsets hold an outlier.",
    "refinement": "The full model is fitted to the starting set, the set is chosen again from that fit, "
    "and so on until it settles. The last mark is the inliers: every row, judged by the final fit. The "
    "residual RMSE is the scatter of a round's set about that round's fit, and not an error from the truth.",
}
_TAB_ROOM = 0.2  # of the rows' range, kept clear at the right for the handle of H
_FOLLOWED_STEPS = 600


def _count_axis(label: str, most: float, least: float = 0) -> Axis:
    return Axis(label, padded(least, max(most, least + 1), 0.04), "count")


def _supports_picture(marks: Sequence[Mark], n_trials: int, n_rows: int, note: str) -> Picture:
    x, y = _count_axis("trial", n_trials, 1), _count_axis("rows", n_rows)
    return Picture(
        marks, x, y, TITLES["model-supports"], note, (n_trials, n_rows), hint="click one to see it"
    )


def model_supports(moment: Moment) -> Picture:
    result, votes, count = moment.result, moment.result.votes, moment.n_trials
    trial, sizes, voting = np.arange(1.0, count + 1), votes.model_supports[:count], votes.voters[:count]
    size = 7 if votes.n_trials <= 60 else 4 if votes.n_trials <= 600 else 3
    width, best = votes.trials.width, votes.best_among(count)
    all_vote = bool(votes.voters.all())
    marks: list[Mark] = [
        Points(trial[~voting], sizes[~voting], "unjudged", size=size, opacity=0.6),
        Points(trial[voting], sizes[voting], "trial", size=size, label="a trial" if all_vote else "a voter"),
        Points([best + 1], [sizes[best]], MODEL_WISE, "star", 13, label="best"),
        Rule(y=result.plan.inlier_support_share * width, style="dash", label="paper's ideal trial"),
    ]
    if result.plan.early_stop and result.settings.method == MODEL_WISE:
        marks.append(Rule(y=result.settings.stop_share * width, colour=MODEL_WISE, text="T"))
    if moment.stage == TRIALS:
        marks.append(Points([count], [sizes[-1]], "ink", size=11, hollow=True))
    note = f"stopped early, at {votes.n_trials:,}" if votes.stopped_early else ""
    if not all_vote:
        note = f"the best {votes.voters.sum():,} of {votes.n_trials:,} vote"
    return _supports_picture(marks, votes.n_trials, width, note)


def row_places(result: Result) -> tuple[Floats, Axis]:
    """Where the rows stand in the plot of their supports: along their one input, or else in order."""
    problem = result.problem
    if problem.n_inputs == 1:
        x = np.ascontiguousarray(problem.inputs[:, 0])
        return x, axis_for(problem.variables[0], x, result.inlier_mask)
    return np.arange(1.0, problem.n_rows + 1), _count_axis("rows in order", problem.n_rows, 1)


def most_votes(result: Result) -> int:
    """The top of the scale of point supports. A row meets only a few trials when they are local."""
    votes = result.votes
    return max(int(votes.point_supports.max()) + 2 if votes.trials.local else int(votes.voters.sum()), 1)


def point_supports(moment: Moment, rows: Rows, x: Floats, x_axis: Axis) -> Picture:
    result, supports = moment.result, moment.supports.astype(np.float32)
    marks = classed_points(x, supports, moment, marker_size(len(x)) - 1.8, named=False)
    most = most_votes(result)
    if not result.votes.trials.local:
        predicted = result.plan.inlier_support_share * result.votes.voters[: moment.n_trials].sum()
        marks.append(Rule(y=predicted, style="dash", label="if every trial were ideal"))
    note = "the model-wise method ignores them"
    if result.settings.method == POINT_WISE:
        needed = result.plan.min_support
        marks.append(replace(_needed_support(needed), text="H", handle=True, label="H"))
        reaching, x_axis = int((supports >= needed).sum()), _with_room_for_tab(x_axis)
        note = f"{counted(reaching, 'row')} {'reaches' if reaching == 1 else 'reach'} H = {needed:,}"
    if not result.settings.paper_mode and result.start_name != POINT_WISE_SET:
        note = f"start: {result.start_name}"
    y_axis = _count_axis("votes", most)
    key = x_axis.label, result.settings.method, len(x) // 1000, not result.votes.trials.local and most
    return Picture(marks, x_axis, y_axis, TITLES["point-supports"], note, key, Placed(rows.ids, x, supports))


def _with_room_for_tab(axis: Axis) -> Axis:
    def widened(ends: Any) -> Any:
        return ends and (ends[0], ends[1] + _TAB_ROOM * (ends[1] - ends[0]))

    return replace(axis, limits=widened(axis.limits), whole=widened(axis.whole), core=widened(axis.core))


def _needed_support(count: int) -> Rule:
    return Rule(y=count, colour=POINT_WISE, width=2, text=f"H = {count:,}")


def refinement(moment: Moment, other: Result | None) -> Picture:
    """Each round's set, and after the last of them the inliers."""
    result, done = moment.result, moment.stage == RESULT
    shown = 0 if moment.stage == TRIALS else moment.index + 1
    sizes, errors = np.array(result.set_sizes, float), np.array([item.rmse for item in result.rounds])
    if shown and not done:
        sizes[moment.index] = np.count_nonzero(moment.members)  # exact, where the round saw only a sample
    n_rows, worst = result.problem.n_rows, round_up(1.1 * float(np.nan_to_num(errors).max()) or 1.0)
    y_axis, step = _count_axis("rows", n_rows), np.arange(shown)
    rmse_axis = Axis("RMSE", (y_axis.limits[0] / n_rows * worst, y_axis.limits[1] / n_rows * worst))
    dot = 6 if len(sizes) <= 15 else 3
    kept = [_kept(result)] if done else []
    scaled, colour = errors[:shown] / worst * n_rows, result.settings.method
    marks: list[Mark] = [
        Line(np.arange(shown + len(kept)), np.r_[sizes[:shown], kept], colour, 1.8),
        Points(step, sizes[:shown], colour, size=dot, label=colour if other else "set size"),
        Points(step[:1], sizes[: min(shown, 1)], "start", size=8),
    ]
    last, ends = len(sizes), [(len(sizes), _kept(result))]
    if other is not None:
        theirs = (*other.set_sizes, _kept(other)) if done else other.set_sizes[:shown]
        method = other.settings.method
        marks.append(Line(np.arange(len(theirs)), theirs, method, 1.8, label=method))
        last, ends = max(last, len(other.rounds)), [*ends, (len(other.rounds), _kept(other))]
    x, y = np.array(ends, float)[: None if done else 0].T
    marks += [
        Line(step, scaled, "muted", 1.2, "dash"),
        Points(step, scaled, "muted", "diamond", dot - 1, label="residual RMSE"),
        Points(x, y, "inlier", size=8, label="" if other else "inliers"),
    ]
    if not shown:
        note = "begins after the trials"
    elif done:
        note = f"{sizes[0]:,.0f} rows → {counted(_kept(result), 'inlier')}"
        note = note if other is None else f"{_kept(result):,} and {counted(_kept(other), 'inlier')}"
    else:
        note = " → ".join(f"{sizes[index]:,.0f}" for index in sorted({0, shown - 1})) + " rows"
    if shown and result.traced_structure is not None:
        note = f"structure {result.traced_structure}: {note}"
    x_axis = _count_axis("round", round_up(max(last, 10)))
    return Picture(marks, x_axis, y_axis, TITLES["refinement"], note, n_rows // 1000, right=rmse_axis)


def _kept(result: Result) -> int:
    """The inliers that the rounds lead to."""
    traced = result.traced_structure
    return result.n_inliers if traced is None else result.structures[traced].size


def followed(moment: Moment, rows: Rows, indices: Ints, supports: Ints) -> Picture:
    """The paper's Fig. 2: a few rows' `supports` (rows × trials) as the trials go by."""
    result, count = moment.result, moment.n_trials
    trials = np.unique(np.linspace(0, count - 1, _FOLLOWED_STEPS).astype(int))
    marks: list[Mark] = [
        Line(
            np.r_[0, trials + 1],
            np.r_[0, supports[place, trials]],
            followed_colour(place),
            1.8,
            label=_short(rows, row),
        )
        for place, row in enumerate(indices)
    ]
    if result.settings.method == POINT_WISE:
        marks.insert(0, replace(_needed_support(result.plan.min_support), width=1))
    most = max(1.1 * result.votes.point_supports.max(), result.plan.min_support)
    x_axis, y_axis = _count_axis("trial", result.votes.n_trials), _count_axis("votes so far", most)
    return Picture(
        marks, x_axis, y_axis, "Rows followed", hint="Esc lets them go", key=("followed", x_axis.limits)
    )


def _short(rows: Rows, row: int) -> str:
    return rows.name(row).partition(" (")[0].replace(" point", "")


def in_progress(progress: Progress, before: Picture) -> dict[str, Picture]:
    """The supports of a long run so far. `before` is the last picture of the point supports."""
    sizes, supports = progress.model_supports, progress.point_supports
    if sizes is None or supports is None:
        return {}
    note = f"{len(sizes):,} trials so far…"
    trials = [Points(np.arange(1.0, len(sizes) + 1), sizes, "trial", size=3)]
    x, x_axis = np.arange(1.0, len(supports) + 1), _count_axis("rows in order", len(supports), 1)
    if before.rows is not None and len(before.rows.x) == len(supports):
        x, x_axis = before.rows.x, before.x
    total = max(progress.total, len(sizes))
    points = [Points(x, supports, "unjudged", size=3.5)]
    return {
        "model-supports": _supports_picture(trials, total, len(supports), note),
        "point-supports": Picture(
            points, x_axis, _count_axis("votes", total), before.title, note, ("running", total)
        ),
    }
