"""One measure of several methods against a share, as the lines of a chart or as a table."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ransac_explorer.study.charts import Series, Table, lowest_in_each_row, percent
from ransac_explorer.study.methods import Method
from ransac_explorer.study.results import Results, Summary


@dataclass(frozen=True)
class ByShare:
    """The `measure`, which is itself a share, at each of the `shares` in one `column` of the results."""

    measure: str
    column: str
    shares: tuple[float, ...]
    higher_is_better: bool = False

    def series(self, results: Results, methods: Sequence[Method], bars: bool = True) -> list[Series]:
        lines = []
        for method in methods:
            found = self._summary(results, method)
            low, high = (found.low, found.high) if bars else (None, None)
            lines.append(Series(method.label, np.array(self.shares), found.mean, low, high, method.tone))
        return lines

    def table(self, title: str, heading: str, results: Results, methods: Sequence[Method]) -> Table:
        means = np.column_stack([self._summary(results, method).mean for method in methods])
        rows = [(percent(share), *map(percent, row)) for share, row in zip(self.shares, means, strict=True)]
        best = lowest_in_each_row(-means if self.higher_is_better else means)
        return Table(title, (heading, *(method.label for method in methods)), rows, best)

    def _summary(self, results: Results, method: Method) -> Summary:
        return results.where(method=method.name).summary(self.measure, self.column, self.shares)
