"""The rows that refinements are run and compared on, and what is fixed about their mixture."""

from typing import Any

import numpy as np

from ransac_explorer.consensus.forms import Form, asked_family, chosen
from ransac_explorer.core.arrays import Floats, Ints
from ransac_explorer.core.parameters import AUTO
from ransac_explorer.core.problem import FORCED_IN, FORCED_OUT
from ransac_explorer.core.run import Run
from ransac_explorer.core.settings import Settings
from ransac_explorer.mixture.mixture_kernels import REMOTE, rows_in_features
from ransac_explorer.models.protocol import Family
from ransac_explorer.prepare.data import Data, random_rows
from ransac_explorer.prepare.targets import last_digit, piled_values, rounding_step, shells

_MOST_OUTLIERS = 0.92
_PILE_BLUR = 0.005  # of the targets' central range


class Sample:
    """At most `most_rows` rows, and every row that is forced in.

    `held` is the scaled noise variance if the user gave σ, and `least` the floor under an estimated one.
    `say` is each row's weight in the score. `order` sorts the rows along the input, where there is one
    input and the model can follow features along it.
    """

    def __init__(self, data: Data, settings: Settings, most_rows: int, run: Run) -> None:
        self.data, self.settings, self.run = data, settings, run
        self._families: dict[Any, Family] = {}
        rows = random_rows(data.usable.nonzero()[0], most_rows)
        if len(rows) < data.n_usable and data.problem.forced.any():
            rows = np.union1d(rows, (data.problem.forced == FORCED_IN).nonzero()[0])
        self.covers_all = len(rows) == data.n_usable
        values, counts = np.unique(data.y[random_rows(rows, 20_000)], return_counts=True)
        self.rounding = rounding_step(values, counts)
        repetitive = not self.rounding and counts.sum() == len(rows) and len(values) <= 0.75 * len(rows)
        self.rows = _without_copies(data, rows) if repetitive else rows
        self.y, self.warped = data.y[self.rows], data.features(data.warped).take(self.rows, axis=1)
        self.shells, widths = shells(self.y)
        self.widths = np.maximum(widths, 8 * self.rounding)  # a step or two away is no outlier
        self.most_outliers = min(float(chosen(settings.outlier_fraction, 1)), _MOST_OUTLIERS)
        self._bound_noise(mostly_constant=counts.max() >= 0.5 * counts.sum())
        self._silence_piles(values, counts)
        self._place_rows()

    def _bound_noise(self, mostly_constant: bool) -> None:
        """Targets are no more exact than their rounding, their last digit, or floating point allows."""
        target, inputs, given = self.data.target_scale, self.data.straight, self.settings.noise
        self.held = None if given == AUTO else max(target.scaled_length(given), 1e-12) ** 2
        coarsest = float((abs(inputs.centres) / inputs.scales).max())
        finest = 1e-7 + 1e-15 * (coarsest * self.widths[0] + abs(target.centre) / target.scale)
        digit = 0.0 if mostly_constant else last_digit(self.data.problem.target[self.rows[:1000]])
        self.least = max(max(self.rounding, min(digit / target.scale, 1.0)) ** 2 / 12, finest**2)

    def _silence_piles(self, values: Floats, counts: Ints) -> None:
        """A flat line through a pile of equal values would have an endless likelihood.

        So a pile that may be an error code or an idle state has no say, and any other has a blurred one.
        """
        piled, codes = (np.isin(self.y, found) for found in piled_values(values, counts))
        self.blur = (piled | codes) * (_PILE_BLUR * self.widths[0]) ** 2
        self.say = 1.0 - (codes & (codes.mean() < np.where(self.shells > 0, 0.75, 0.5)))
        self.has_piles = bool(codes.mean() > 0.03)

    def _place_rows(self) -> None:
        data, forced = self.data, self.data.problem.forced[self.rows]
        self.far = data.far_input[self.rows] >= 0
        distant = data.distance[self.rows] > 3.5 + 1.5 * len(data.domain.whitener) ** 0.5
        self.central = (self.say > 0) & ~self.far & ~distant
        standing = np.where((forced == 0) & ~self.central & (self.most_outliers > 0), REMOTE, forced)
        # A flexible model would bend to a far row and so hide it. Its rivals must do without the row too.
        supple = not Form(asked_family(self.settings)).rigid
        self.standing = np.where(self.far & (forced == 0) & supple, FORCED_OUT, standing).astype(np.int8)
        self.order = self.warped[0].argsort() if data.one_dimensional and supple else None

    @property
    def prior(self) -> tuple[Ints, Ints, Floats]:
        """What the kernels know of the rows before any curve is drawn."""
        return self.standing, self.shells, self.widths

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
