"""Trials: each one's subset and weights are kept, never a trials × rows matrix."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ransac_explorer.consensus import trial_kernels as kernels
from ransac_explorer.core.arrays import Floats, Ints
from ransac_explorer.models.protocol import TrialModel
from ransac_explorer.models.spline_kernels import predict_lines
from ransac_explorer.prepare.data import Data, random_rows
from ransac_explorer.prepare.inputs import Encoding

LARGEST_CHUNK = 2048
_CELLS_PER_BLOCK = 2**18  # trials × rows predicted at once, which stays in cache
_TRIALS_PER_BLOCK = 128  # larger blocks go back to the system when freed, and cost page faults


@dataclass(frozen=True)
class Design:
    """All that trial i depends on, besides the data and i.

    `automatic` trials leave out rows with a far input or a repeated target, which would agree with a flat
    line better than any others do, and do not depend on the order of the rows.
    With `window_rows`, the trials are local: each fits a line within one of a row of overlapping windows.
    """

    model: TrialModel
    encoding: Encoding
    subset_size: int
    n_buckets: int
    min_distance: float
    seed: int
    automatic: bool
    window_rows: int | None = None


@dataclass(frozen=True, eq=False)
class View:
    """Rows to score trials on. Those of window w are the `width` from `starts[w]`.

    `x` is None for all the rows of data too large to hold as features.
    """

    x: Floats | None
    y: Floats
    starts: Ints
    width: int


class Trials:
    """The trials of one design, trained on first use. Safe to use from several threads."""

    def __init__(self, data: Data, design: Design) -> None:
        if design.subset_size > data.n_usable:  # drawing one would never end
            raise ValueError(
                f"subset_size = {design.subset_size} is larger than the data, "
                f"which have {data.n_usable} rows. Lower it."
            )
        self.data, self.design = data, design
        self.local = design.window_rows is not None
        self.n_trained = 0
        self._batches: dict[int, tuple[Ints, NDArray[Any]]] = {}
        self._views: dict[int, View] = {}
        self._lock = threading.Lock()
        self._pool: Ints
        self.bucket_edges: Floats | None = None
        eligible = data.usable & (data.far_input < 0) & ~data.repeated if design.automatic else data.usable
        if np.count_nonzero(eligible) < design.subset_size:
            eligible = data.usable
        self.y = (
            np.where(data.repeated, np.inf, data.y)
            if design.automatic and len(data.repeated_values)
            else data.y
        )
        self._lay_out(eligible)

    def __reduce__(self) -> tuple[Any, ...]:
        return Trials, (self.data, self.design)  # trial i is drawn and trained again when it is asked for

    def _lay_out(self, eligible: NDArray[np.bool_]) -> None:
        data, design = self.data, self.design
        self.starts, self.width = np.zeros(1, np.int64), data.n_rows
        if not data.one_dimensional:
            self._pool = data.in_order(eligible) if design.automatic else eligible.nonzero()[0]
            self._edges = np.array([[0, len(self._pool)]])
            if design.automatic:
                self._edges = data.neighbourhoods(len(self._pool), design.subset_size)
            return
        self._pool = data.in_order(eligible)
        if design.window_rows is None:
            values = data.problem.inputs[:, data.straight.sources[0]].take(self._pool)
            shares = np.arange(design.n_buckets + 1) / design.n_buckets
            self.bucket_edges = values[0] * (1 - shares) + values[-1] * shares
            self._edges = np.array([[0, *values.searchsorted(self.bucket_edges[1:-1]), len(values)]])
            return
        self.width = min(design.window_rows, data.n_rows)
        # Half overlaps, and the end windows twice, give every row about the same number of trials.
        steps = np.arange(-1, 2 * data.n_rows // self.width + 1) * self.width // 2
        self.starts = steps.clip(0, data.n_rows - self.width)
        ends = np.array([self.starts, self.starts + self.width])
        if len(self._pool) < data.n_rows:
            ends = np.flatnonzero(eligible[data.order]).searchsorted(ends)
        first = ends[0].clip(0, len(self._pool) - design.subset_size)
        last = np.maximum(ends[1], first + design.subset_size)
        self._edges = np.column_stack([first, (first + last) // 2, last])

    @property
    def n_windows(self) -> int:
        return len(self.starts)

    def weights(self, start: int, stop: int) -> NDArray[Any]:
        """The weights of trials `start` to `stop`, training those that are not stored."""
        size = self.design.model.batch
        wanted = range(start // size, -(-stop // size))
        missing = [batch for batch in wanted if batch not in self._batches]
        if missing:
            self._train(missing[0], missing[-1] + 1)
        stored = np.concatenate([self._batches[batch][1] for batch in wanted])
        return stored[start - wanted[0] * size : stop - wanted[0] * size]

    def subset(self, trial: int) -> Ints:
        self.weights(trial, trial + 1)
        batch, index = divmod(trial, self.design.model.batch)
        return self._batches[batch][0][index]

    def subsets(self, count: int) -> Ints:
        """Those of the first `count` trials."""
        self.weights(0, count)
        batches = range(-(-count // self.design.model.batch))
        return np.concatenate([self._batches[batch][0] for batch in batches])[:count]

    def draw(self, first: int, count: int) -> Ints:
        """The subsets of `count` trials from `first`, without training or storing them."""
        design = self.design
        return kernels.draw_subsets(
            self._pool,
            self._edges,
            self.data.problem.inputs,
            design.min_distance,
            design.subset_size,
            design.seed,
            first,
            count,
        )

    def _train(self, first: int, last: int) -> None:
        design, size = self.design, self.design.model.batch
        subsets = self.draw(first * size, (last - first) * size)
        rows = subsets.ravel()
        x, places = self.data.features(design.encoding, rows), np.arange(len(rows)).reshape(subsets.shape)
        weights = design.model.fit_subsets(x, self.data.y[rows], places)
        with self._lock:
            self.n_trained += len(subsets)
            for index in range(last - first):
                part = slice(index * size, (index + 1) * size)
                self._batches[first + index] = subsets[part], weights[part]

    def view(self, width: int | None = None) -> View:
        """All the rows, or a fixed random sample that leaves about `width` in each window."""
        width = min(width or self.width, self.width)
        if width not in self._views:
            rows: Any = self.data.order if self.local else slice(None)
            starts = self.starts
            if width < self.width:
                kept = random_rows(np.arange(self.data.n_rows), self.data.n_rows * width // self.width)
                rows = self.data.order[kept]
                starts = kept.searchsorted(starts).clip(0, len(kept) - width)
            held = self.data.compact or self.local or width < self.width
            x = self._prepared(rows if held else slice(1))
            self._views[width] = View(x if held else None, self.y[rows].astype(x.dtype), starts, width)
        return self._views[width]

    def view_of(self, rows: Ints) -> View:
        """For trials that are not local."""
        x = self._prepared(rows)
        return View(x, self.y[rows].astype(x.dtype), self.starts, len(rows))

    def _prepared(self, rows: Ints | slice) -> Floats:
        x = self.data.features(self.design.encoding, rows)
        return x if self.local else np.ascontiguousarray(self.design.model.prepare(x))

    def predictions(
        self, which: Ints, weights: NDArray[Any], view: View
    ) -> Iterator[tuple[slice, Floats, Ints]]:
        """Blocks of predictions: the part of `which` that each is for, and its trials' first rows."""
        for first in range(0, len(which), _TRIALS_PER_BLOCK):
            part = slice(first, first + _TRIALS_PER_BLOCK)
            starts = view.starts[which[part] % self.n_windows]
            columns = max(_CELLS_PER_BLOCK // max(len(starts), self.data.n_features), 512)
            for column in range(0, view.width, columns):
                count = min(columns, view.width - column)
                if view.x is None:
                    x = self._prepared(slice(column, column + count))
                    predicted = self.design.model.predict_trials(weights[part], x)
                elif self.local:
                    predicted = predict_lines(weights[part], view.x[0], starts + column, count)
                else:
                    x = np.ascontiguousarray(view.x[:, column : column + count])
                    predicted = self.design.model.predict_trials(weights[part], x)
                yield part, predicted, starts + column

    def count(
        self, which: Ints, weights: NDArray[Any], threshold: float, view: View | None = None
    ) -> tuple[Ints, Ints]:
        """The consensus size of each trial in `which`, and (on all rows) how many of them hold each row."""
        scored = view or self.view()
        sizes, votes = np.zeros(len(which), np.int32), np.zeros(len(scored.y), np.int32)
        for part, predicted, starts in self.predictions(which, weights, scored):
            kernels.tally(predicted, scored.y, starts, threshold, sizes[part], votes)
        if self.local and view is None:
            votes[self.data.order] = votes.copy()
        return sizes, votes

    def curve(self, trial: int, inputs: Floats) -> Floats:
        """One trial's scaled predictions; NaN outside a local trial's window."""
        model, x = self.design.model, self.design.encoding.features(inputs)
        values = model.predict_trials(self.weights(trial, trial + 1), model.prepare(x))[0].astype(float)
        if self.local:
            start = self.starts[trial % self.n_windows]
            low, high = self._prepared(self.data.order[[start, start + self.width - 1]])[0]
            values[(x[0] < low) | (x[0] > high)] = np.nan
        return values

    def chunks(self, n_trials: int, most: int = LARGEST_CHUNK) -> list[tuple[int, int]]:
        """Ranges of trials worth a few milliseconds each. They do not depend on the workers."""
        model = self.design.model
        if model.batch < 16:
            size = model.batch
        else:
            flops = self.width * model.n_weights + 10 * (self.design.subset_size + 10) * model.n_weights**2
            size = int(np.clip(2e8 // flops, model.batch, most)) // model.batch * model.batch
        return [(start, min(start + size, n_trials)) for start in range(0, n_trials, size)]
