"""The rows that candidates are fitted and compared on, and what is known of them before any curve is."""

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints, Mask, stable_order
from ransac_explorer.core.parameters import AUTO, chosen
from ransac_explorer.core.problem import FORCED_IN
from ransac_explorer.core.run import Run
from ransac_explorer.core.settings import Settings
from ransac_explorer.models.baseline import peak_rows
from ransac_explorer.models.outline import outline_of
from ransac_explorer.models.protocol import Family, Learner
from ransac_explorer.models.registry import family_of
from ransac_explorer.prepare.data import Data, random_rows
from ransac_explorer.prepare.survey import REGIME_SHARE
from ransac_explorer.prepare.targets import last_digit, rounding_step, shells

Kept = TypeVar("Kept")

_MOST_OUTLIERS = 0.92  # beyond this share the trials find no curve
_RESOLUTION = 0.005  # of the targets' central range: how exactly a repeated value places the curve
_COPIED = 0.75  # fewer distinct rows than this share, and the table has been pasted in twice
_CONTINUOUS_FROM = 24  # distinct values of an input


class Sample:
    """At most `most_rows` rows, in the data's own order.

    To them are added the rows that are forced in, those beside a jump, and a few of each rare level.

    `given_variance` is that of the user's σ, scaled, and `least` the floor under an estimated one.
    Known `errors` are relative to the typical row's.
    A `remote` row lies far from the others among the inputs. It is not `counted` in the evidence, since any
    extra term could fit it and no other row could refute that. Only `trainable` rows can be on the curve.
    """

    def __init__(self, data: Data, settings: Settings, most_rows: int, run: Run) -> None:
        self.data, self.settings, self.run = data, settings, run
        self._kept: dict[Hashable, Any] = {}
        rows = data.sample(most_rows)
        run.check()
        self.outline = outline_of(data, settings)
        run.check()
        if len(rows) < data.n_usable and (self.outline or data.factors or data.problem.forced.any()):
            wanted = data.problem.forced == FORCED_IN
            wanted[rows] = wanted[data.level_examples] = True
            wanted[self.outline.edges if self.outline else []] = True
            rows = data.in_order(wanted)
        self.covers_all = len(rows) == data.n_usable
        values, counts = np.unique(data.y[random_rows(rows, 20_000)], return_counts=True)
        self.rounding = rounding_step(values, counts)
        repetitive = not self.rounding and counts.sum() == len(rows) and len(values) <= _COPIED * len(rows)
        self.copies = rows
        self.originals = _originals(data, rows) if repetitive else np.arange(len(rows))
        self.rows = rows[np.diff(self.originals, prepend=-1) > 0]
        self.y, self.warped = data.y[self.rows], data.features(data.warped, self.rows)
        self.errors = None if data.problem.errors is None else data.problem.relative_errors(self.rows)
        self.shells, widths = shells(self.y)
        self.widths = np.maximum(widths, 8 * self.rounding)  # a step or two away is no outlier
        self.most_outliers = min(float(chosen(settings.outlier_fraction, 1)), _MOST_OUTLIERS)
        self.repeated_values, self.repeated = data.repeated_values, data.repeated[self.rows]
        self.unrepeated = 1.0 - self.repeated
        self.has_repeated = bool(self.repeated.any())
        self.resolution = _RESOLUTION * float(self.widths[0])
        self._bound_noise(constant=len(values) == 1)
        self._place_rows()

    def _bound_noise(self, constant: bool) -> None:
        """Targets are no more exact than their rounding, their last digit, or floating point allows."""
        target, inputs, given = self.data.target_scale, self.data.straight, self.settings.noise
        self.given_variance = None if given == AUTO else max(target.scaled_length(given), 1e-12) ** 2
        coarsest = float((abs(inputs.centres) / inputs.scales).max())
        finest = 1e-7 + 1e-15 * (coarsest * self.widths[0] + abs(target.centre) / target.scale)
        digit = last_digit(self.data.problem.target[random_rows(self.rows, 200)])
        self.whole_numbers = digit == 1
        digit = 0.0 if constant else digit
        self.least = max(max(self.rounding, min(digit / target.scale, 1.0)) ** 2 / 12, finest**2)
        self.least_variances = np.full(len(self.y), min(self.least, self.given_variance or np.inf))

    def _place_rows(self) -> None:
        data, asked = self.data, self.settings.asked_model
        self.free = data.problem.forced[self.rows] != FORCED_IN
        self.far = data.far_input[self.rows] >= 0
        distant = data.domain.distance(self.warped) > 3.5 + 1.5 * len(data.domain.whitener) ** 0.5
        self.remote = (self.far | distant) & self.free & (self.most_outliers > 0)
        # A flexible model would bend to a far row and so hide it. Its rivals must do without the row too.
        self.trainable = ~(self.far & self.free) | (asked != AUTO and family_of(asked).extrapolates)
        peaks = peak_rows(data, self.settings)
        self.in_peak = np.zeros(len(self.y), bool) if peaks is None else peaks[self.rows] & self.free
        self.trainable &= ~self.in_peak
        strays = self.remote & self.trainable
        self.counted = 1.0 * (self.trainable & ~(strays & (strays.mean() < REGIME_SHARE)))
        self.constrained = not (self.free.all() and self.trainable.all()) or bool(self.remote.any())

    @cached_property
    def orders(self) -> Ints:
        """Features × rows: the rows by each feature."""
        return np.array([stable_order(values) for values in self.warped])

    @cached_property
    def continuous(self) -> Mask:
        return self.data.n_levels >= _CONTINUOUS_FROM

    @cached_property
    def zero(self) -> float:
        """The scaled value of a target of 0."""
        return float(self.data.target_scale.scaled(np.zeros(1))[0])

    @cached_property
    def _sizes(self) -> Floats:
        """The targets' distances from 0, in order, where they are not 0."""
        sizes = np.sort(abs(self.y - self.zero))
        return sizes[sizes > 1e-12 * abs(self.zero) + 1e-30]

    @cached_property
    def smallest(self) -> float:
        return float(self._sizes[0]) if len(self._sizes) else 1.0

    @cached_property
    def side(self) -> float:
        """The sign of most targets."""
        return 1.0 if 2 * np.count_nonzero(self.y >= self.zero) >= len(self.y) else -1.0

    @cached_property
    def on_ratio_scale(self) -> bool:
        """Whether the targets keep to one side of 0, and vary enough in size for relative noise to show."""
        sizes, y = self._sizes, self.y
        one_sided = min(np.count_nonzero(y < self.zero), np.count_nonzero(y > self.zero)) <= 0.1 * len(y)
        return bool(
            one_sided and len(sizes) > 3 and sizes[-1 - len(sizes) // 20] > 1.5 * sizes[len(sizes) // 20]
        )

    def remember(self, key: Hashable, work_out: Callable[[], Kept]) -> Kept:
        if key not in self._kept:
            self._kept[key] = work_out()
        return self._kept[key]

    def learner(self, family: Family) -> Learner:
        return self.remember(family, lambda: family.learner(self.data, self.rows, self.run))


def _originals(data: Data, rows: Ints) -> Ints:
    """Each row's place among the distinct ones. Copies would predict each other, and hide the noise."""
    table = np.column_stack([data.problem.inputs[rows], data.y[rows], data.problem.forced[rows]])
    places = np.append(0, np.cumsum((table[1:] != table[:-1]).any(axis=1) | data.repeated[rows[1:]]))
    return places if data.n_features + 4 <= places[-1] + 1 <= _COPIED * len(rows) else np.arange(len(rows))
