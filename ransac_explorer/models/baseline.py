"""The peaks that stand on a baseline, as in a spectrum. A curve that is free to bend would follow them."""

import numpy as np

from ransac_explorer.core.arrays import Floats, Mask
from ransac_explorer.core.settings import Settings
from ransac_explorer.models import spline_kernels as kernels
from ransac_explorer.models.outline import outline_of
from ransac_explorer.models.spline import trend_learner
from ransac_explorer.prepare.data import Data, random_rows
from ransac_explorer.prepare.jumps import roughness
from ransac_explorer.theory import MEDIAN_TO_SIGMA

_STIFFNESSES = (3, 5, 8, 12, 18, 27)  # degrees of freedom; a baseline that needs more is not told from peaks
_KNOTS, _ROUNDS, _MOST_ROWS = 96, 25, 8000
_ON_IT = 2.0  # σ, within which a row lies on the baseline
_LEAST_SHARE = 0.4  # of the rows must lie on a baseline; a line along the troughs of a wave touches fewer
_LOOSEST = 1.15  # σ, by which the rows beneath a baseline may scatter
_WINDOW = 5  # rows in the running median that tells a peak from a spike
_FOOT, _TOP = 0.5, 4.0  # σ: a peak is a run of rows above the first that reaches the second


def peak_rows(data: Data, settings: Settings) -> Mask | None:
    """The rows in peaks on the side where outliers lie; None unless one side is asked for and has some."""
    if not settings.side or not data.one_dimensional or data.clock is None or not data.clock.strict:
        return None
    if (outline := outline_of(data, settings)) and outline.periods:
        return None  # peaks that repeat belong to the cycle
    clock = data.clock

    def find() -> Mask | None:
        excess = _excess(clock.times, settings.side * data.y[clock.rows].clip(-1e12, 1e12))
        if excess is None:
            return None
        windows = np.lib.stride_tricks.sliding_window_view(np.pad(excess, _WINDOW // 2, "edge"), _WINDOW)
        level = np.median(windows, axis=1)
        runs = np.cumsum(level <= _FOOT)
        rows = np.zeros(data.n_rows, bool)
        rows[clock.rows] = (level > _FOOT) & np.isin(runs, runs[level > _TOP])
        return rows

    return data.remember((peak_rows, settings.side), find)


def _excess(times: Floats, y: Floats) -> Floats | None:
    """Each row's height in σ above the stiffest curve that fits the lowest rows within noise."""
    some = random_rows(np.arange(len(y)), _MOST_ROWS)
    noise = roughness(np.diff(y), 0.5, 0.6745) / 6**0.5
    if not noise:
        return None
    learner, values = trend_learner(times[some], _KNOTS), y[some] / noise
    for dof in _STIFFNESSES:
        weights: Floats = np.ones(len(some))
        for _ in range(_ROUNDS):
            stiffness = learner.untrained(weights, dof).stiffness
            found = kernels.smooth(learner.positions, values, weights, 2, stiffness, 1e12, 1.0, 1)
            gaps = values - kernels.evaluate(learner.positions, found[0], found[1])[0]
            # Asymmetric reweighting: the rows beneath the curve say how far above it a row may lie.
            beneath = -MEDIAN_TO_SIGMA * float(np.median(gaps[gaps < 0])) if (gaps < 0).any() else 0.0
            weights = (gaps < _ON_IT * max(beneath / 2, 1)) * (gaps > -5 * max(beneath, 1)) + 1e-9
        if beneath < _LOOSEST and np.mean(abs(gaps) < _ON_IT) >= _LEAST_SHARE:
            return y / noise - kernels.evaluate(learner.knots.locate(times), found[0], found[1])[0]
    return None
