"""A problem made ready for fitting. Whatever does not depend on the settings is worked out here, once."""

from collections.abc import Callable, Hashable
from functools import cached_property, lru_cache
from typing import Any, TypeVar

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints, Mask
from ransac_explorer.core.problem import FORCED_IN, FORCED_OUT, Problem
from ransac_explorer.prepare.clock import Clock, Clocks
from ransac_explorer.prepare.inputs import Encoding
from ransac_explorer.prepare.levels import Factor, factors_of
from ransac_explorer.prepare.neighbours import near_neighbours
from ransac_explorer.prepare.stuck import stuck_runs
from ransac_explorer.prepare.survey import survey
from ransac_explorer.prepare.targets import TargetScale, repeated_values

Kept = TypeVar("Kept")

_MOST_KEPT = 32  # values that families have worked out: typing an equation makes a new one at each key
_UNKNOWN: Any = object()
_SURVEY_ROWS = 20_000
_FEWEST_NEIGHBOURS = 8
_RARE, _EXAMPLES = 0.002, 4  # a level with under this share of the rows gives each sample so many
MOST_KEPT_CELLS = 2**24  # of rows × features, 134 MB: the features of larger data are made when needed


class Data:
    """`y` is the scaled target, and `usable` marks the rows that are not forced out.

    The `straight` encoding only standardises each input, and the `warped` one also evens out very skewed
    ones. `n_levels` counts each feature's distinct values.
    It is safe to share between threads: at worst, two of them work out the same cached value.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.n_rows = problem.n_rows
        self.usable = problem.forced != FORCED_OUT
        n_usable = int(np.count_nonzero(self.usable))
        if n_usable < 3:
            raise ValueError(
                f"Too few rows: a fit needs at least 3, and there are {n_usable} samples to fit."
            )
        sample = self.sample(_SURVEY_ROWS)
        self._survey = found = survey(problem.inputs, problem.target, problem.variables, sample)
        self.straight, self.domain, self.n_levels = found.straight, found.domain, found.n_levels
        self.warped = self.domain.encoding
        self.n_features = len(self.n_levels)
        if n_usable < self.n_features + 2:
            raise ValueError(
                f"Too few rows: {self.n_features} inputs (each category counts as one) need at least "
                f"{self.n_features + 2}, and there are {n_usable} samples to fit. Use fewer inputs."
            )
        self.n_usable = n_usable
        self.target_scale = TargetScale.of(problem.target[sample])
        self.y = self.target_scale.scaled(problem.target)
        self.far_input = self.domain.far_input(problem.inputs)
        self._features: dict[Encoding, Floats] = {}
        self._kept: dict[Hashable, Any] = {}

    def with_rows(self, problem: Problem) -> "Data":
        """For the same rows with a few values changed. Its scales stay, so a model of these data suits it."""
        other = object.__new__(type(self))
        cached = [name for name, value in vars(Data).items() if isinstance(value, cached_property)]
        vars(other).update({name: value for name, value in vars(self).copy().items() if name not in cached})
        other.problem, other.y = problem, self.target_scale.scaled(problem.target)
        other.far_input = self.domain.far_input(problem.inputs)
        other._features, other._kept = {}, {}
        return other

    def remember(self, key: Hashable, work_out: Callable[[], Kept]) -> Kept:
        """`key` must hold all that the value depends on, besides the data."""
        if (value := self._kept.get(key, _UNKNOWN)) is _UNKNOWN:
            if len(self._kept) >= _MOST_KEPT:
                self._kept, self._features = {}, {}
            value = self._kept[key] = work_out()
        return value

    @property
    def compact(self) -> bool:
        """Whether every row's features may be held at once."""
        return self.n_rows * self.n_features <= MOST_KEPT_CELLS

    def features(self, encoding: Encoding, rows: Ints | slice = slice(None)) -> Floats:
        """Features × rows. The result may be shared: do not change it."""
        if not self.compact:
            return encoding.features(self.problem.inputs[rows])
        if (whole := self._features.get(encoding)) is None:
            whole = self._features[encoding] = encoding.features(self.problem.inputs)
        return np.ascontiguousarray(whole[:, rows]) if isinstance(rows, slice) else whole.take(rows, axis=1)

    @cached_property
    def order(self) -> Ints:
        """The rows by their first input that varies, then by all else: the file's order plays no part."""
        columns = self.problem.inputs.T
        first = next((values for values in columns if values.min() < values.max()), columns[0])
        errors = [] if self.problem.errors is None else [self.problem.errors]
        return sorted_rows([first, self.problem.target, *columns, self.problem.forced, *errors])

    @cached_property
    def repeated_values(self) -> Floats:
        """Scaled targets that look like a code or a limit."""
        return repeated_values(*np.unique(self.y[self.sample(_SURVEY_ROWS)], return_counts=True))

    @cached_property
    def repeated(self) -> Mask:
        """The rows that hold one of the `repeated_values` or are stuck, unless they are forced in."""
        repeated = np.isin(self.y, self.repeated_values)
        for rows in self.stuck:
            repeated[rows] = True
        return repeated & (self.problem.forced != FORCED_IN)

    @cached_property
    def stuck(self) -> list[Ints]:
        """The rows of each run in which the target stands still, in the order of time."""
        if self.clock is None or not self.clock.strict:
            return []
        return [self.clock.rows[places] for places in stuck_runs(self.y[self.clock.rows])]

    @cached_property
    def clock(self) -> Clock | None:
        """The time of a series: a date, the only input, or one that is evenly spaced. Otherwise None."""
        return self._clocks.evident(min(self.n_usable, _SURVEY_ROWS))

    @cached_property
    def any_clock(self) -> Clock | None:
        """The likeliest time, for when the user says that there is one."""
        return self.clock or self._clocks.likeliest()

    @cached_property
    def _clocks(self) -> Clocks:
        return Clocks(self.problem, self._survey, self.in_order(self.usable & (self.far_input < 0)))

    def sample(self, count: int) -> Ints:
        """At most `count` usable rows, in `order`."""
        return random_rows(self.in_order(self.usable), count)

    def neighbourhoods(self, n_rows: int, subset_size: int) -> Ints:
        """The runs, among so many rows in `order`, that the automatic fit's trials draw from in turn."""
        return np.array([[0, n_rows]])

    def in_order(self, wanted: Mask) -> Ints:
        """The `wanted` rows. The result may be shared: do not change it."""
        return self.order if wanted.all() else self.order[wanted[self.order]]

    @cached_property
    def unscaled(self) -> Encoding:
        """Every number in the user's own units and order, for the user's own regressor."""
        categories = self.straight.levels >= 0
        numbers = [index for index, item in enumerate(self.problem.variables) if item.kind != "category"]
        sources = np.concatenate([np.array(numbers, np.int64), self.straight.sources[categories]])
        levels = np.concatenate([np.full(len(numbers), -1), self.straight.levels[categories]])
        order, zeros = sources.argsort(kind="stable"), np.zeros(len(sources))
        return Encoding(sources[order], levels[order], zeros, zeros, zeros, zeros + 1)

    @cached_property
    def curved(self) -> tuple[bool, ...]:
        """Which features have enough values to bend along."""
        return tuple((self.n_levels > 2).tolist())

    @cached_property
    def factors(self) -> list[Factor]:
        return factors_of(self.problem, self.straight) if self.n_levels.max() > 1 else []

    def near_in_level(self, factor: Factor) -> tuple[Mask, Floats] | None:
        """With one other input: the rows near their neighbours in their level, and each level's noise."""

        def work_out() -> tuple[Mask, Floats]:
            rows = self.in_order(self.usable)
            x = self.features(self.straight, rows)
            by_input = factor.others(x)[0].argsort(kind="stable")
            near, noises = self.usable.copy(), np.zeros(factor.n_levels)
            for level, own in enumerate(factor.rows(x.take(by_input, axis=1))):
                if len(own := rows[by_input[own]]) >= _FEWEST_NEIGHBOURS:
                    near[own], noises[level] = near_neighbours(self.y[own])
            return near, noises

        alone = self.compact and np.delete(self.curved, factor.features).tolist() == [True]
        return self.remember((near_neighbours, factor), work_out) if alone else None

    @cached_property
    def level_examples(self) -> Ints:
        """A few usable rows of each level of each category, which a random sample could miss."""
        rows, found = self.in_order(self.usable), [np.arange(0)]
        for factor in self.factors:
            codes = self.problem.inputs[rows, self.straight.sources[factor.features[0]]].astype(np.int16)
            ordered, counts = rows[codes.argsort(kind="stable")], np.bincount(codes)
            places = counts.cumsum() - counts + np.linspace(0, counts - 1, _EXAMPLES).round().astype(np.intp)
            found.append(ordered[places[:, (counts > 0) & (counts < _RARE * len(rows))].ravel()])
        return np.concatenate(found)

    @property
    def one_dimensional(self) -> bool:
        return self.curved == (True,)

    @cached_property
    def distance(self) -> Floats:
        blocks = self.warped.blocks(self.n_rows)
        return np.concatenate([self.domain.distance(self.features(self.warped, rows)) for rows in blocks])

    @cached_property
    def span(self) -> float:
        target = self.problem.target[self.usable]
        return min(float(target.max()) - float(target.min()), 1e308) or self.target_scale.scale

    def describes(self, problem: Problem) -> bool:
        mine = self.problem
        pairs = ((mine.target, problem.target), (mine.forced, problem.forced), (mine.inputs, problem.inputs))
        errors: Any = mine.errors, problem.errors
        alike = (mine.variables, mine.target_variable.log) == (problem.variables, problem.target_variable.log)
        return alike and all(a is b or np.array_equal(a, b) for a, b in (*pairs, errors))


def random_rows(rows: Ints, count: int) -> Ints:
    """At most `count` of `rows`, in their order, and the same ones every time."""
    if len(rows) <= count:
        return rows
    return rows[_random_places(len(rows), count)]


@lru_cache(maxsize=16)
def _random_places(total: int, count: int) -> Ints:
    return np.sort(np.random.default_rng(0).choice(total, count, replace=False, shuffle=False))


def sorted_rows(keys: list[Any]) -> Ints:
    """As `numpy.lexsort` with the first key foremost, but a later key is read only for rows still tied."""
    order = keys[0].argsort()
    tied = np.append(False, keys[0][order[1:]] == keys[0][order[:-1]])  # with the row before
    for key in keys[1:]:
        places = (tied | np.append(tied[1:], False)).nonzero()[0]
        values = key[order[places]]
        if (tied[places[1:]] & (values[1:] != values[:-1])).any():
            ranks = np.cumsum(~tied[places]) * len(places) + np.unique(values, return_inverse=True)[1]
            within = ranks.argsort()
            order[places], ranks = order[places[within]], ranks[within]
            tied[places[1:]] = ranks[1:] == ranks[:-1]
    return order
