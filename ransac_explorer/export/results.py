"""A results sheet's parameters, and values read off a curve, as columns."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ransac_explorer.core.arrays import Floats
from ransac_explorer.core.problem import Variable
from ransac_explorer.core.sheet import Sheet
from ransac_explorer.export.columns import decoded, text_column
from ransac_explorer.export.writer import Output
from ransac_explorer.tables.encoding import Encoded
from ransac_explorer.tables.table import Column, Table, distinctly_named


def parameter_columns(sheets: Mapping[str, Sheet], table: Table | None = None) -> Output:
    """One row for each file, group and parameter, in the notation of `table`. `sheets` are by their files.

    A shared parameter has no group, and an end that the data leave open is an empty cell.
    """
    terms = [(file, item) for file, sheet in sheets.items() for item in sheet.fit.coefficients]
    if not terms:
        models = ", ".join(dict.fromkeys(sheet.model for sheet in sheets.values()))
        raise ValueError(
            f"This model ({models[:200]}) has no parameters. Choose a line, a polynomial or an equation."
        )
    texts = zip(*((file, item.group or "", item.name) for file, item in terms), strict=True)
    columns = [_words(name, words) for name, words in zip(("file", "group", "name"), texts, strict=True)]
    for name in ("value", "standard_error", "lower", "upper"):
        columns.append(Column(name, "number", _finite(np.array([getattr(item, name) for _, item in terms]))))
    return Output(tuple(columns), table)


def _words(name: str, words: Sequence[str]) -> Column:
    codes = {word: code for code, word in enumerate(dict.fromkeys(words))}
    return text_column(name, codes, np.array([codes[word] for word in words]))


def read_off_columns(encoded: Encoded, predictor: Any, kind: str, inverse: bool) -> Output:
    """A table's own columns, then `fit` or `inverse`, its 95% interval, and whether it extrapolates.

    For the `inverse`, `encoded` has the target in the place of the input.
    """
    from ransac_explorer.groups.predictor import for_each_group  # loads numba
    from ransac_explorer.mixture import reading_off

    def read(curve: Any, given: Floats) -> tuple[Any, ...]:
        if inverse:
            found = reading_off.invert(curve, given[:, 0], 0.95, kind)
        else:
            found = reading_off.fit_with_interval(curve, given, 0.95, kind)
        return *found, reading_off.extrapolated(curve, found[0][:, None] if inverse else given)

    *found, outside = for_each_group(predictor, np.ascontiguousarray(encoded.values), read, 4)
    name, variable = ("inverse", read_off_input(predictor)) if inverse else ("fit", predictor.target_variable)
    values, marks = np.full((3, encoded.table.n_rows), np.nan), np.zeros(encoded.table.n_rows, np.int64)
    values[:, encoded.rows] = found
    marks[encoded.rows] = np.isfinite(found[0]) * (1 + (outside == 1))
    names = name, f"{name}_lower", f"{name}_upper"
    columns = [decoded(title, variable, _finite(row)) for title, row in zip(names, values, strict=True)]
    columns.append(text_column("extrapolated", ["", "no", "yes"], marks))
    return Output(distinctly_named([*encoded.table.columns, *columns]), encoded.table)


def read_off_input(predictor: Any) -> Variable:
    """The first input that is not the group."""
    return next(
        item for item in predictor.variables if item is not getattr(predictor, "group_variable", None)
    )


def _finite(values: Floats) -> Floats:
    return np.where(np.isfinite(values), values, np.nan)
