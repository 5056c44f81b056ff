"""The breakdown plot: the paper's eqs. 4 and 5, what the run's own trials imply, and where theory fails."""

from dataclasses import dataclass, replace

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QFontMetricsF

from ransac_explorer import theory
from ransac_explorer.core.arrays import Floats
from ransac_explorer.core.outcome import BEST_SUPPORTED
from ransac_explorer.core.settings import MODEL_WISE, POINT_WISE
from ransac_explorer.gui.fit.diagnostics import TITLES
from ransac_explorer.gui.fit.document import Details
from ransac_explorer.gui.fit.formulas import real_support_share
from ransac_explorer.gui.fit.replay import TRIALS, Moment
from ransac_explorer.gui.plots.axes import Axis
from ransac_explorer.gui.plots.canvas import Canvas, Mark
from ransac_explorer.gui.plots.marks import Line, Rule
from ransac_explorer.gui.plots.picture import Picture
from ransac_explorer.gui.plots.points import Points
from ransac_explorer.result import Result
from ransac_explorer.state.state import Rows

PAPERS, POOR_START, OBSERVED = "paper's eqs.", "poor start", "observed"
_LOWEST_LOG = -8
_SHARES, _COARSE_SHARES = np.linspace(0, 0.99, 100), np.linspace(0, 0.9, 10)
_FAR_ABOVE = 1.5  # β over the real support share
_EQUATIONS = {MODEL_WISE: ("eq. 4", "square", 0.75), POINT_WISE: ("eq. 5", "dot", 0.45)}
_X = Axis("outlier share", (-0.03, 1.0), "percent")


@dataclass(frozen=True, eq=False)
class BreakdownPicture(Picture):
    """`logarithmic` has the paper's curves alone, and `explanation` gives their figures in sentences."""

    logarithmic: Picture = Picture()
    explanation: str = ""
    of_whole_run: bool = True  # or of the trials so far


@dataclass(frozen=True)
class Remark:
    """Words in the legend, with nothing drawn."""

    label: str

    def paint(self, canvas: Canvas) -> None:
        pass

    def swatch(self, canvas: Canvas, centre: QPointF) -> None:
        Points([], [], "outlier", "up", 7).swatch(canvas, centre)


@dataclass(frozen=True)
class Tag:
    """A curve's name, on a patch of the background so that no line runs through it."""

    text: str
    x: float
    y: float
    colour: str
    label: str = ""

    def paint(self, canvas: Canvas) -> None:
        painter, font = canvas.painter, canvas.theme.font(0.85)
        box = QFontMetricsF(font).boundingRect(self.text).adjusted(-2, 0, 2, 0)
        box.moveCenter(canvas.view.pixel(self.x, self.y))
        box.moveLeft(min(max(box.left(), 0), canvas.view.width - box.width()))
        painter.fillRect(box, canvas.theme.colour("paper", 0.9))
        painter.setFont(font)
        painter.setPen(canvas.theme.colour(self.colour))
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, self.text)

    def swatch(self, canvas: Canvas, centre: QPointF) -> None:
        pass


def present_share(result: Result, rows: Rows) -> float:
    """Where these data stand on the axis: at their true share of outliers, or else at the share flagged."""
    return float(np.mean(~result.inlier_mask if rows.true_outliers is None else rows.true_outliers))


def breakdown(moment: Moment, rows: Rows, details: Details) -> BreakdownPicture:
    result, epsilon = moment.result, moment.result.plan.outlier_fraction
    curves, needed = _papers_curves(moment)
    caveat = _caveat(result)
    here = Rule(x=details.kept("share", lambda: present_share(result, rows)), colour="muted", style="dot")
    plain: list[Mark] = [here, Line([], [], "muted", 1.3, "dash", label=PAPERS)]
    logged: list[Mark] = [here]
    tags: list[Mark] = []
    for method, (name, symbol, height) in _EQUATIONS.items():
        y, logs = curves[method], np.log10(np.maximum(curves[method], 1e-99))
        plain += [
            Line(_SHARES, y[:-1], method, 1.3, "dash"),
            Points([epsilon], y[-1:], method, symbol, 6, hollow=True),
        ]
        if len(rising := np.flatnonzero(y[:-1] >= height)):
            tags.append(Tag(name, _SHARES[rising[0]], height, method))
        # A figure is quoted only where the equation is true of the run.
        figure = "" if caveat and method == POINT_WISE else f": {_chance(y[-1])}"
        logged += [
            Line(_SHARES, logs[:-1], method, 1.8),
            Points([epsilon], logs[-1:], method, symbol, 8, edge=True, label=f"paper's {name}{figure}"),
        ]
    lines = _explanation(moment, curves, needed)
    if moment.stage != TRIALS:
        own = details.kept("poor start", lambda: own_trials_curve(result, rows))
        if np.isfinite(own).any():
            plain.append(Line(_COARSE_SHARES, own, "start", 3, label=POOR_START))
            lines.append(
                f"Poor start: the rough chance, by the run's own trials, that the {result.settings.method} "
                "start holds under half of the good rows or is mostly outliers. Refinement often mends that."
            )
        plain.append(Points([], [], result.settings.method, size=6, label=OBSERVED))
    remarks = [Remark(caveat)] if caveat else []
    note = f"after {moment.n_trials:,} of the trials" if moment.stage == TRIALS else ""
    base = Picture([*logged, *remarks], _X, title=TITLES["breakdown"], note=note or "the paper's model")
    return BreakdownPicture(
        [*plain, *tags, *remarks],
        _X,
        Axis("chance", (-0.08, 1.08), "percent"),
        base.title,
        note,
        "breakdown",
        logarithmic=replace(base, y=Axis("chance", (_LOWEST_LOG, 0.45), "log"), key="logarithmic"),
        explanation="\n".join(lines),
        of_whole_run=moment.stage != TRIALS,
    )


def own_trials_curve(result: Result, rows: Rows, shares: Floats = _COARSE_SHARES) -> Floats:
    """The chance of a poor start at each share; NaN unless the fit depends on one start from all trials.

    That is so only in Paper mode, with one structure and trials that are not local.
    """
    from ransac_explorer.consensus.poor_start import poor_start_chances  # loads numba

    if not result.settings.paper_mode or result.votes.trials.local or result.settings.n_structures != 1:
        return np.full(len(shares), np.nan)
    good = result.inlier_mask if rows.true_outliers is None else ~rows.true_outliers
    if (labels := getattr(rows.sample, "labels", None)) is not None and labels.max() > 0:
        return np.full(len(shares), np.nan)
    return poor_start_chances(result.votes, result.settings, good, shares)


def _papers_curves(moment: Moment) -> tuple[dict[str, Floats], int]:
    """For the trials so far, at each of `_SHARES` and then at ε; and the H that goes with those trials."""
    result, plan, votes = moment.result, moment.result.plan, moment.result.votes
    # One structure has only its part of the rows that are no outliers.
    part = min((1 - plan.trial_outlier_fraction) / (1 - plan.outlier_fraction), 1.0)
    shares = 1 - (1 - np.append(_SHARES, plan.outlier_fraction)) * part
    voted, alpha = max(int(votes.voters[: moment.n_trials].sum()), 1), result.settings.inlier_probability
    needed = int(np.ceil(plan.min_support * voted / max(votes.voters.sum(), 1)))
    noise = max(votes.threshold / theory.distance_threshold(1.0, alpha), 1e-300)
    return {
        MODEL_WISE: theory.model_wise_breakdown(shares, plan.subset_size, moment.n_trials),
        POINT_WISE: theory.point_wise_breakdown(shares, needed, voted, noise, plan.span, alpha),
    }, needed


def _caveat(result: Result) -> str:
    """The assumption of the theory that this run breaks most plainly."""
    plan = result.plan
    if not result.settings.paper_mode:
        return "Eqs. 4 and 5 do not model the automatic fit"
    if result.settings.method == POINT_WISE and result.start_name == BEST_SUPPORTED:
        reaching = np.count_nonzero(result.votes.point_supports >= plan.min_support)
        return f"Eq. 5 ignores that {'too few rows reach' if reaching else 'no row reaches'} H"
    if plan.inlier_support_share > _FAR_ABOVE * (real := real_support_share(result)):
        return f"Eq. 5 assumes β = {plan.inlier_support_share:.2f}; these trials give {real:.2f}"
    return ""


def _explanation(moment: Moment, curves: dict[str, Floats], needed: int) -> list[str]:
    result, plan = moment.result, moment.result.plan
    lines = [
        "Will this run work? The dotted line is at these data's share of outliers.",
        f"The paper's eq. 4 is the chance that each of {moment.n_trials:,} subsets of {plan.subset_size} "
        f"rows holds an outlier: {_chance(curves[MODEL_WISE][-1])} at ε = {plan.outlier_fraction:.0%}.",
        f"Its eq. 5 is the chance that a given outlier reaches H = {needed:,} if every trial is ideal: "
        f"{_chance(curves[POINT_WISE][-1])}. Neither is the chance that the fit fails.",
    ]
    if isinstance(result.settings.min_support, str):
        lines.append("H follows the median support here, so eq. 5 moves with the data, even at the same ε.")
    return lines


def _chance(probability: float) -> str:
    return "< 10⁻⁸" if probability < 1e-8 else f"{probability:.2g}".replace("e-0", "e−")
