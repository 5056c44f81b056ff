"""What saved shapes, or several saved curves, make of a table's rows, as columns."""

from typing import TYPE_CHECKING

import numpy as np

from ransac_explorer.core.arrays import Floats, Ints
from ransac_explorer.core.problem import Variable
from ransac_explorer.export.columns import decoded
from ransac_explorer.export.writer import Output
from ransac_explorer.tables.encoding import Encoded, encode
from ransac_explorer.tables.table import Column, distinctly_named

if TYPE_CHECKING:
    from ransac_explorer.structures.scene import Scene


def structure_columns(encoded: Encoded, scene: "Scene") -> Output:
    """The table's own columns, then each point's `distance` and `structure`.

    For curves, `fit` is that of the largest and `fit_1`, ... those of the others. A row gets its `structure`
    if the table has its target.
    """
    table, target, inputs = encoded.table, scene.target_variable, np.ascontiguousarray(encoded.values)

    def column(name: str, rows: Ints, values: Floats | Ints, variable: Variable | None = None) -> Column:
        whole = np.full(table.n_rows, np.nan)
        whole[rows] = values
        return decoded(name, variable or Variable(name), whole)

    if scene.of_shapes:
        verdict = scene.judge(inputs, np.zeros(len(inputs)))
        found = [
            column("distance", encoded.rows, abs(verdict.residuals)),
            column("structure", encoded.rows, verdict.labels),
        ]
    else:
        found = [
            column(f"fit_{label}" if label else "fit", encoded.rows, item.predict(inputs), target)
            for label, item in enumerate(scene.structures)
        ]
        if target.name in table and len((whole := encode(table, (*encoded.variables, target))).rows):
            verdict = scene.judge(np.ascontiguousarray(whole.values[:, :-1]), whole.values[:, -1])
            found.append(column("structure", whole.rows, verdict.labels))
    return Output(distinctly_named([*table.columns, *found]), table)
