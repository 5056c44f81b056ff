"""The inputs as models see them, and which rows lie far outside the rest."""

from dataclasses import dataclass

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints, require_shape
from ransac_explorer.core.problem import Variable

_CELLS_PER_BLOCK = 2**21  # 16 MB
_LARGEST = 1e15  # standard deviations: features are clipped here, so that nothing overflows


@dataclass(frozen=True, eq=False)
class Encoding:
    """Turns inputs into features, one for each varying number and each category but the commonest.

    A feature is (value − centre) / scale. Its value is column `sources`, or whether that equals `levels`
    (where not −1), or asinh((column − pivot) / knee) where `knees` is not 0.
    """

    sources: Ints
    levels: Ints
    pivots: Floats
    knees: Floats
    centres: Floats
    scales: Floats

    def __post_init__(self) -> None:
        for values in (self.levels, self.pivots, self.knees, self.centres, self.scales):
            require_shape(values, (len(self.sources),))

    def blocks(self, n_rows: int) -> list[slice]:
        """Ranges of rows whose features are small enough to hold at once."""
        size = _CELLS_PER_BLOCK // len(self.sources)
        return [slice(first, first + size) for first in range(0, max(n_rows, 1), size)]

    def features(self, inputs: Floats) -> Floats:
        """Features × rows."""
        out = np.ascontiguousarray(inputs.T[self.sources], dtype=np.float64)
        with np.errstate(over="ignore"):
            for index in ((self.levels >= 0) | (self.knees > 0)).nonzero()[0]:
                if self.levels[index] >= 0:
                    out[index] = out[index] == self.levels[index]
                else:
                    out[index] = np.arcsinh((out[index] - self.pivots[index]) / self.knees[index])
            out -= self.centres[:, None]
            out /= self.scales[:, None]
        return np.minimum(np.maximum(out, -_LARGEST, out=out), _LARGEST, out=out)


@dataclass(frozen=True, eq=False)
class Domain:
    """Where the data lie. A value outside its input's `fences` is cut off from its `ranges` by a wide gap."""

    ranges: Floats
    fences: Floats
    encoding: Encoding
    middle: Floats
    whitener: Floats

    def __post_init__(self) -> None:
        require_shape(self.fences, (len(self.fences), 2))
        require_shape(self.ranges, self.fences.shape)
        require_shape(self.middle, self.encoding.sources.shape)
        require_shape(self.whitener, (len(self.whitener), len(self.middle)))

    def far_input(self, inputs: Floats) -> Ints:
        """For each row, the first input that lies outside its fences, or −1."""
        far = np.full(len(inputs), -1, np.int16)
        for column, (low, high) in reversed(list(enumerate(self.fences.tolist()))):
            far[(inputs[:, column] < low) | (inputs[:, column] > high)] = column
        return far

    def beyond(self, inputs: Floats) -> Floats:
        """For each row, the furthest that any input lies outside its range, in widths of that range."""
        low, high = self.ranges.T
        with np.errstate(over="ignore", invalid="ignore"):
            widths = np.maximum(low - inputs, inputs - high) / (high - low)
        return np.fmax(widths, 0).max(axis=1).clip(max=_LARGEST)

    def typical_row(self, variables: tuple[Variable, ...]) -> Floats:
        """The centre of each number, NaN if it never varied, and the commonest of each category."""
        encoding, row = self.encoding, np.full(len(variables), np.nan)
        numbers, values = encoding.levels < 0, encoding.centres
        warped = encoding.pivots + encoding.knees * np.sinh(values * (encoding.knees > 0))
        row[encoding.sources[numbers]] = np.where(encoding.knees > 0, warped, values)[numbers]
        for column, variable in enumerate(variables):
            if variable.kind == "category":  # the commonest has no feature of its own
                others = encoding.levels[encoding.sources == column]
                row[column] = np.setdiff1d(np.arange(len(others) + 1), others)[0]
        return row

    def distance(self, features: Floats) -> Floats:
        """Robust Mahalanobis distance, from `encoding`'s features."""
        white = self.whitener @ features
        white -= (self.whitener @ self.middle)[:, None]
        return np.sqrt(np.einsum("ij,ij->j", white, white))
