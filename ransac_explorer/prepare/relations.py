"""What the inputs say about one another: which cell of a row is wrong, and what a missing one may be."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints, Mask, require_shape
from ransac_explorer.core.cells import SuspectCells
from ransac_explorer.core.problem import Variable
from ransac_explorer.prepare.gaussian import DOUBTFUL, Gaussian, Scale

Predict = Callable[[Floats], Floats]

_RELATED = 0.5  # the largest residual σ, as a share of its own, of an input that the others can contradict
_LEAST_LIMIT = 10.0  # standard deviations; real tables have long tails, and a flag must be beyond doubt
_TAIL_SHARE, _TAIL_REACH = 0.99, 4.0  # with a long tail, the limit is so many times this quantile
_TAIL_DOF = 4.0  # of a multivariate t, under which a relation is looser in a row that is extreme all round
_ROWS_PER_VARIABLE = 10  # fewer cannot tell a relation from chance
_MOST_LEVELS = 30  # of one input: the commonest are enough to tell populations apart
_CELLS_PER_BLOCK = 2**20


@dataclass(frozen=True, eq=False)
class Reading:
    """The inputs on one set of `scales`. A measured one is contradicted beyond its entry in `limits`."""

    scales: tuple[Scale, ...]
    gaussian: Gaussian
    limits: Floats

    def __post_init__(self) -> None:
        require_shape(self.limits, self.gaussian.mean.shape)

    @classmethod
    def learnt(cls, scales: tuple[Scale, ...], cells: Floats, unknown: Mask) -> "Reading":
        scores, measured = _scores(scales, cells), np.arange(cells.shape[1]) < len(scales)
        gaussian, limits = Gaussian.learnt(scores, unknown, measured), np.full(len(measured), np.inf)
        related = measured & (gaussian.precision.diagonal() > _RELATED**-2)
        if related.any() and len(cells) >= _ROWS_PER_VARIABLE * len(measured):
            deviates = abs(gaussian.deviates(scores, unknown))
            for column in np.flatnonzero(related):
                known = deviates[~unknown[:, column], column]
                tail = np.quantile(np.append(known[known < _LEAST_LIMIT], 0), _TAIL_SHARE)
                limits[column] = max(_LEAST_LIMIT, _TAIL_REACH * tail)
        return cls(scales, gaussian, limits)

    def excess(self, scores: Floats, unknown: Mask) -> Floats:
        """Each cell's deviate as a share of its limit."""
        return abs(self.gaussian.deviates(scores, unknown)) / self.limits

    def contradicts(self, cells: Floats, unknown: Mask) -> Mask:
        return self.excess(_scores(self.scales, cells), unknown).max(axis=1) > 1

    def blamed(self, scores: Floats, unknown: Mask) -> tuple[Mask, Floats]:
        """A few cells without which each row is consistent, and their deviates from the rest of it.

        Several wrong cells can mask each other, as three zeros do, so extreme ones are set aside first.
        """
        rows = np.arange(len(scores))
        aside = ~unknown & (abs(scores) > DOUBTFUL) & np.isfinite(self.limits)
        while ((excess := self.excess(scores, unknown | aside)) > 1).any():
            aside[rows, excess.argmax(axis=1)] |= excess.max(axis=1) > 1
        while True:
            deviates = self._deviates_aside(scores, unknown | aside)
            excess = np.where(aside, deviates / self.limits, np.inf)
            if not (some := excess.min(axis=1) <= 1).any():
                return aside, deviates
            aside[rows[some], excess[some].argmin(axis=1)] = False

    def _deviates_aside(self, scores: Floats, aside: Mask) -> Floats:
        gaussian, expected = self.gaussian, self.gaussian.filled(scores, aside)
        centred = expected - gaussian.mean
        distances = np.einsum("ij,ij->i", centred @ gaussian.precision, centred)
        trusted = (~aside[:, : len(self.scales)]).sum(axis=1)
        looseness = np.sqrt(np.maximum((_TAIL_DOF + distances) / (_TAIL_DOF + trusted), 1))
        return abs(scores - expected) / gaussian.deviations(aside) / looseness[:, None]


def _scores(scales: tuple[Scale, ...], cells: Floats) -> Floats:
    """A level's indicator is scaled up to `DOUBTFUL`, or the ridge would hide a rare one."""
    measured = [scale.score(values) for scale, values in zip(scales, cells.T, strict=False)]
    return np.vstack([*measured, DOUBTFUL * cells.T[len(scales) :]]).T


@dataclass(frozen=True, eq=False)
class Relations:
    """Its variables are the `measured` inputs, and then whether input `sources[i]` is at `levels[i]`.

    `shares` has the share of the rows at each level. The inputs are read on their normal scores and, where
    any are related, on their plain scales too. A contradiction must hold in each of the `readings`, since
    either scale can bend a straight relation.
    """

    measured: Ints
    sources: Ints
    levels: Floats
    shares: Floats
    readings: tuple[Reading, ...]

    def __post_init__(self) -> None:
        for values in (self.levels, self.shares):
            require_shape(values, self.sources.shape)
        for reading in self.readings:
            require_shape(np.empty(len(reading.scales)), self.measured.shape)
            require_shape(reading.limits, (len(self.measured) + len(self.sources),))

    @classmethod
    def learnt(cls, inputs: Floats, missing: Mask, variables: tuple[Variable, ...]) -> "Relations":
        scales: dict[int, Scale] = {}
        levels: list[tuple[float, float, float]] = []
        for column, variable in enumerate(variables):
            values = inputs[~missing[:, column], column]
            has_three = len(values) and ((values > values.min()) & (values < values.max())).any()
            if variable.kind != "category" and has_three and (scale := Scale.of(values)):
                scales[column] = scale
            else:
                distinct, counts = np.unique(values, return_counts=True)
                commonest = np.argsort(-counts, kind="stable")[:_MOST_LEVELS]
                levels += [(column, distinct[at], counts[at] / len(values)) for at in commonest]
        sources, values, shares = np.array(levels).reshape(-1, 3).T
        relations = cls(np.array(list(scales), np.int64), sources.astype(np.int64), values, shares, ())
        cells, unknown = relations._cells(inputs, missing)
        readings = [Reading.learnt(tuple(scales.values()), cells, unknown)]
        if np.isfinite(readings[0].limits).any():
            readings.append(Reading.learnt(tuple(map(Scale.straightened, scales.values())), cells, unknown))
        return replace(relations, readings=tuple(readings))

    @property
    def can_contradict(self) -> bool:
        return all(np.isfinite(reading.limits).any() for reading in self.readings)

    def suspect_cells(self, inputs: Floats, missing: Mask, exempt: Mask) -> SuspectCells:
        """The cells to blame, in each row whose inputs contradict one another and that is not `exempt`."""
        found, first, candidates = [], self.readings[0], np.flatnonzero(~exempt & self.can_contradict)
        for rows in self._blocks(candidates):
            for reading in reversed(self.readings):
                rows = rows[reading.contradicts(*self._cells(inputs[rows], missing[rows]))]
            cells, unknown = self._cells(inputs[rows], missing[rows])
            blamed, deviates = first.blamed(_scores(first.scales, cells), unknown)
            expected = self._expected(cells, unknown | blamed)
            at, column = blamed.nonzero()
            values = (part[at, column] for part in (cells, expected, deviates))
            found.append(SuspectCells(rows[at], self.measured[column], *values))
        return SuspectCells.joined(found)

    def completed(self, inputs: Floats, missing: Mask) -> Floats:
        """With each missing number as the rest of its row suggests, and a missing level at the commonest."""
        out = inputs.copy()
        for rows in self._blocks(np.flatnonzero(missing.any(axis=1))):
            guesses = inputs[rows]
            guesses[:, self.measured] = self._expected(*self._cells(inputs[rows], missing[rows]))
            sources, commonest = np.unique(self.sources, return_index=True)
            guesses[:, sources] = self.levels[commonest]
            out[rows] = np.where(missing[rows], guesses, inputs[rows])
        return out

    def added_variance(self, predict: Predict, completed: Floats, missing: Mask) -> Floats:
        """The mean square by which each row's prediction may err, for want of its missing inputs."""
        out = np.zeros(len(completed))
        for rows in self._blocks(np.flatnonzero(missing.any(axis=1))):
            inputs, lacking = completed[rows], missing[rows]
            out[rows] = self._from_numbers(predict, inputs, lacking)
            centre = predict(inputs)
            for source, level, share in zip(self.sources, self.levels, self.shares, strict=True):
                if (some := lacking[:, source]).any():
                    moves = predict(_with(inputs[some], source, level)) - centre[some]
                    out[rows[some]] += share * moves**2
        return np.nan_to_num(out)

    def _from_numbers(self, predict: Predict, inputs: Floats, missing: Mask) -> Floats:
        """To second order, by secants over one standard deviation of each missing number."""
        cells, unknown = self._cells(inputs, missing)
        reading = self.readings[0]
        scores, deviations = _scores(reading.scales, cells), reading.gaussian.deviations(unknown)
        centre, slopes, out = predict(inputs), np.zeros(cells.shape), np.zeros(len(cells))
        for place, (column, scale) in enumerate(zip(self.measured, reading.scales, strict=True)):
            if (some := unknown[:, place]).any():
                middle, step = scores[some, place], deviations[some, place]
                low, high = (
                    predict(_with(inputs[some], column, scale.value(middle + way))) for way in (-step, step)
                )
                slopes[some, place] = (high - low) / (2 * step)
                out[some] += 3 * ((high + low) / 2 - centre[some]) ** 2  # a Gaussian's fourth moment is 3
        for rows, columns, covariances in reading.gaussian.conditionals(unknown):
            own = np.take_along_axis(slopes[rows], columns, axis=1)
            out[rows] += np.einsum("ij,ijk,ik->i", own, covariances, own)
        return out

    def _expected(self, cells: Floats, unknown: Mask) -> Floats:
        """The measured inputs in their own units, with each unknown cell at its conditional mean."""
        reading = self.readings[0]
        scores = reading.gaussian.filled(_scores(reading.scales, cells), unknown)
        values = [scale.value(column) for scale, column in zip(reading.scales, scores.T, strict=False)]
        return np.array(values).reshape(len(values), len(cells)).T

    def _cells(self, inputs: Floats, missing: Mask) -> tuple[Floats, Mask]:
        cells = np.column_stack([inputs[:, self.measured], inputs[:, self.sources] == self.levels])
        return cells, missing[:, np.append(self.measured, self.sources)]

    def _blocks(self, rows: Ints) -> list[Ints]:
        size = max(_CELLS_PER_BLOCK // (len(self.measured) + len(self.sources)), 1)
        return [rows[first : first + size] for first in range(0, len(rows), size)]


def _with(inputs: Floats, column: int, values: Floats | float) -> Floats:
    changed = inputs.copy()
    changed[:, column] = values
    return changed
