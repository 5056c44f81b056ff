"""A results sheet's parameters, and values read off a curve, as columns."""

from pathlib import Path
from typing import Any

import numpy as np

from ransac_explorer.core.arrays import Floats
from ransac_explorer.core.sheet import Sheet
from ransac_explorer.export.rows import decoded, text_column
from ransac_explorer.export.writer import Output
from ransac_explorer.tables.selection import Encoded
from ransac_explorer.tables.table import Column, Table, distinctly_named


def parameter_columns(sheet: Sheet, table: Table) -> Output:
    """One row for each parameter. An end that the data leave open is an empty cell."""
    terms = sheet.fit.coefficients
    if not terms:
        raise ValueError(
            f"This model ({sheet.model}) has no parameters. Choose a line, a polynomial or an equation."
        )
    file = Path(table.source).name if table.source else ""
    texts = {"file": [file] * len(terms), "group": [item.group or "" for item in terms]}
    texts["name"] = [item.name for item in terms]
    columns = [text_column(name, values, np.arange(len(terms))) for name, values in texts.items()]
    for name in ("value", "standard_error", "lower", "upper"):
        columns.append(Column(name, "number", _finite(np.array([getattr(item, name) for item in terms]))))
    return Output(tuple(columns), table)


def read_off_columns(encoded: Encoded, predictor: Any, kind: str, inverse: bool) -> Output:
    """A table's own columns, then `fit` or `inverse`, its 95% interval, and whether it extrapolates."""
    from ransac_explorer.mixture import reading_off  # loads numba

    given = np.ascontiguousarray(encoded.values)
    if inverse:
        name, variable, found = (
            "inverse",
            predictor.variables[0],
            reading_off.invert(predictor, given[:, 0], 0.95, kind),
        )
    else:
        name, variable = "fit", predictor.target_variable
        found = predictor.predict(given), *reading_off.interval(predictor, given, 0.95, kind)
    values, marks = np.full((3, encoded.table.n_rows), np.nan), np.zeros(encoded.table.n_rows, np.int64)
    values[:, encoded.rows] = found
    outside = reading_off.extrapolated(predictor, found[0][:, None] if inverse else given)
    marks[encoded.rows] = np.isfinite(found[0]) * (1 + outside)
    names = name, f"{name}_lower", f"{name}_upper"
    columns = [decoded(title, variable, _finite(row)) for title, row in zip(names, values, strict=True)]
    columns.append(text_column("extrapolated", ["", "no", "yes"], marks))
    return Output(distinctly_named([*encoded.table.columns, *columns]), encoded.table)


def _finite(values: Floats) -> Floats:
    return np.where(np.isfinite(values), values, np.nan)
