"""The rows that refinements are run and compared on, and what is fixed about their mixture."""

from typing import Any

import numpy as np

from ransac_explorer.consensus.data import Data, random_rows
from ransac_explorer.consensus.forms import Form, asked_family, chosen
from ransac_explorer.consensus.mixture_kernels import REMOTE, rows_in_features
from ransac_explorer.consensus.settings import Settings
from ransac_explorer.consensus.targets import last_digit, piled_values, rounding_step, shells
from ransac_explorer.core.arrays import Floats, Ints
from ransac_explorer.core.parameters import AUTO
from ransac_explorer.core.problem import FORCED_IN, FORCED_OUT
from ransac_explorer.core.run import Run
from ransac_explorer.models.protocol import Family

_MOST_OUTLIERS = 0.92
_PILE_BLUR = 0.005  # of the targets' central range


class Sample:
    """`held` is the scaled noise variance if the user gave σ; `least` is the floor under an estimated one."""

    def __init__(self, data: Data, settings: Settings, most_rows: int, run: Run) -> None:
        self.data, self.settings, self.run = data, settings, run
        rows = random_rows(data.usable.nonzero()[0], most_rows)
        if len(rows) < data.n_usable and data.problem.forced.any():
            rows = np.union1d(rows, (data.problem.forced == FORCED_IN).nonzero()[0])
        glimpse = data.y[random_rows(rows, 20_000)]
        values, counts = np.unique(glimpse, return_counts=True)
        self.rounding = rounding_step(values, counts)
        self.covers_all = len(rows) == data.n_usable
        repetitive = not self.rounding and len(values) <= 0.75 * len(glimpse) and len(rows) == len(glimpse)
        self.rows = _without_copies(data, rows) if repetitive else rows
        self.y, self.forced = data.y[self.rows], data.problem.forced[self.rows]
        self.far = data.far_input[self.rows] >= 0
        self.warped = data.features(data.warped).take(self.rows, axis=1)
        self.shells, widths = shells(self.y)
        self.widths = np.maximum(widths, 8 * self.rounding)  # a step or two away is no outlier
        # A flat line through a pile of equal values has an endless likelihood. So a pile that may be an error
        # code or an idle state has no say in the score, and any other has a limited one.
        piled, codes = (np.isin(self.y, found) for found in piled_values(values, counts))
        self.blur = (piled | codes) * (_PILE_BLUR * self.widths[0]) ** 2
        silent = codes & (codes.mean() < np.where(self.shells > 0, 0.75, 0.5))
        self.has_piles = bool(codes.mean() > 0.03)
        self.say = 1.0 - silent
        self.most_outliers = min(float(chosen(settings.outlier_fraction, 1)), _MOST_OUTLIERS)
        scale = data.target_scale.scale
        self.held = (
            None
            if settings.noise == AUTO
            else max(data.target_scale.scaled_length(settings.noise), 1e-12) ** 2
        )
        # Targets are no more exact than their rounding, their last digit, or floating point allows.
        coarsest = float((abs(data.straight.centres) / data.straight.scales).max())
        finest = 1e-7 + 1e-15 * (coarsest * self.widths[0] + abs(data.target_scale.centre) / scale)
        digit = min(last_digit(data.problem.target[self.rows[:1000]]) / scale, 1.0)
        digit *= counts.max() < 0.5 * len(glimpse)  # a constant is exact, however short
        self.least = max(self.rounding**2 / 12, digit**2 / 12, finest**2)
        remote = silent | self.far | (data.distance[self.rows] > 3.5 + 1.5 * len(data.domain.whitener) ** 0.5)
        standing = np.where((self.forced == 0) & remote & (self.most_outliers > 0), REMOTE, self.forced)
        # A flexible model would bend to a far row and so hide it. Its rivals must do without the row too.
        supple = not Form(asked_family(settings)).rigid
        self.standing = np.where(self.far & (self.forced == 0) & supple, FORCED_OUT, standing).astype(np.int8)
        self.central = ~remote
        self.order = self.warped[0].argsort() if data.one_dimensional and supple else None
        self._families: dict[Any, Family] = {}

    def rows_in_features(self, weights: Floats, fitted: Floats) -> float:
        """How many rejected rows together trace a smooth feature along the one input."""
        return 0.0 if self.order is None else rows_in_features(weights, self.y, fitted, self.say, self.order)

    def family(self, form: Form) -> Family:
        key = (form.name, form.size, form.seed, form.reach, form.order, form.members)
        if key not in self._families:
            self._families[key] = form.family(self.data, self.rows, self.run)
        return self._families[key]


def _without_copies(data: Data, rows: Ints) -> Ints:
    """A copied row is no new evidence: it would vouch for its twin, and the noise would seem to be nil."""
    table = np.column_stack([data.problem.inputs[rows], data.y[rows], data.problem.forced[rows]])
    firsts = np.sort(np.unique(table, axis=0, return_index=True)[1])
    return rows[firsts] if data.n_features + 4 <= len(firsts) <= 0.75 * len(rows) else rows
