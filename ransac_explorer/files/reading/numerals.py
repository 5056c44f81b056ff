"""Numbers as people write them."""

from collections import Counter

import numpy as np
import polars as pl

from ransac_explorer.core.arrays import Floats

_CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₹])"
_EXPONENT = r"(?:[eEdD][-+−]?\d+)?"
_UNIT = r"(?:[%‰€£$°µμΩ]|[A-Za-z])(?:[A-Za-z%°µμΩ²³/^][A-Za-z%°µμΩ²³/^23]{0,6})?"


def _digits(decimal: str) -> str:
    """Unsigned, with optional groups of thousands (the Indian lakh too)."""
    group = "," if decimal == "." else "."
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{group}'’ \xa0\u202f\u2009]\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}}|\d+)"
    return rf"(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+){_EXPONENT}"


_MARGIN = r"\s?(?:±|\+/-)\s?[\d.,]+"
_SIGNED = rf"[-+−–(]?\s?{_CURRENCY}?\s?[-−]?(?:{_digits('.')}|{_digits(',')})"
NUMBER = rf"{_SIGNED}(?:\s?[%€])?[-)]?(?:{_MARGIN})?"
QUANTITY = rf"{_SIGNED}\s?{_UNIT}"


def read_numbers(cells: pl.Series) -> tuple[dict[str, Floats], str]:
    """The values under each decimal mark (NaN where a cell is no such number), and their common unit."""
    cells, unit = _without_unit(cells.str.replace(f"{_MARGIN}$", ""))
    if cells.str.contains(r"[-)]$|^[-+] |[dD]").any():
        cells = cells.str.replace(r"^\((.*)\)$", "-$1").str.replace(r"^(.*[\d.,])-$", "-$1")
        cells = cells.str.replace(r"^([-+]) ", "$1").str.replace(r"[dD]", "e")
    return {decimal: _with_decimal(cells, decimal) for decimal in ".,"}, unit


def plain_numbers(cells: pl.Series) -> Floats:
    """The values of cells in the form that programs write; NaN for the others and for infinities."""
    values = cells.cast(pl.Float64, strict=False).to_numpy(writable=True)
    values[np.isinf(values)] = np.nan
    return values


def _with_decimal(cells: pl.Series, decimal: str) -> Floats:
    group = "," if decimal == "." else "."
    marked = cells.str.contains(rf"[{group}'’ ]").to_numpy()
    values = plain_numbers(cells if decimal == "." else cells.str.replace(",", ".", literal=True))
    if marked.any():
        grouped = cells.filter(marked)
        well_formed = grouped.str.contains(rf"^[-+]?{_digits(decimal)}$").to_numpy()
        bare = grouped.str.replace_many([group, "'", "’", " ", decimal], ["", "", "", "", "."])
        values[marked] = np.where(well_formed, plain_numbers(bare), np.nan)
    return values


def _without_unit(cells: pl.Series) -> tuple[pl.Series, str]:
    """Take off a currency sign or a unit that most numbers share. One in any other unit stays a word."""
    sample = cells.filter(cells.str.contains(r"\d"))
    sample = sample.gather_every(1 + len(sample) // 200)
    signs = sample.str.extract(rf"^[-+(]?\s?({_CURRENCY})")
    if sign := _usual(signs):
        return cells.str.replace(sign, "", literal=True).str.replace(r"^([-+(]?)\s+", "$1"), sign
    if unit := _usual(sample.str.extract(rf"^{_SIGNED}\s?({_UNIT})$")):
        bare = cells.str.strip_suffix(unit).str.strip_chars_end()
        # Among percentages, 0.5 may be a half or half a percent.
        return (bare.zip_with(cells.str.ends_with(unit), cells + "?") if unit == "%" else bare), unit
    return cells, ""


def _usual(marks: pl.Series) -> str:
    counts = Counter(marks.drop_nulls().to_list()).most_common(1)
    return counts[0][0] if counts and counts[0][1] > 0.6 * len(marks) else ""
