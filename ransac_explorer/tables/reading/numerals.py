"""Numbers as people write them."""

from collections import Counter

import numpy as np
import polars as pl

from ransac_explorer.core.arrays import Floats

_CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₹])"
_EXPONENT = r"(?:[eEdD][-+−]?\d+)?"
_UNIT = r"(?:[%‰€£$°µμΩ]|[A-Za-z])(?:[A-Za-z%°µμΩ²³/^][A-Za-z%°µμΩ²³/^23]{0,6})?"
_PREFIXES = {
    "p": 1e-12,
    "n": 1e-9,
    "u": 1e-6,
    "μ": 1e-6,
    "m": 1e-3,
    "c": 1e-2,
    "": 1.0,
    "k": 1e3,
    "M": 1e6,
    "G": 1e9,
}
_COUNTS = {"k": 1e3, "K": 1e3, "M": 1e6, "B": 1e9, "bn": 1e9}
_BASES = ("m", "g", "s", "l", "L", "V", "A", "W", "Wh", "Hz", "Pa", "N", "J", "F", "Ω", "Ohm", "bar")
# Units that convert into each other, with their sizes.
_FAMILIES = (
    *({prefix + base: size for prefix, size in _PREFIXES.items()} for base in _BASES),
    {"CR": 1.0, "DR": -1.0},
    {"Cr": 1.0, "Dr": -1.0},
    *({mark + plus: 1.0, mark + minus: -1.0} for mark in ("", "°") for plus, minus in ("NS", "EW")),
)


def _digits(decimal: str) -> str:
    """Unsigned, with optional groups of thousands (the Indian lakh too)."""
    group = "," if decimal == "." else "."
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{group}'’ \xa0\u202f\u2009]\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}}|\d+)"
    return rf"(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+){_EXPONENT}"


_REMARK = r"(?:\s?(?:±|\+/-)\s?[\d.,]+|[*#†‡]{1,3})"  # A margin of error, or a footnote's mark.
_SIGNED = rf"[-+−–(]?\s?{_CURRENCY}?\s?[-−]?(?:{_digits('.')}|{_digits(',')})"
NUMBER = rf"{_SIGNED}(?:\s?[%€])?[-)]?{_REMARK}?"
QUANTITY = rf"{_SIGNED}\s?{_UNIT}"


def read_numbers(cells: pl.Series) -> tuple[dict[str, Floats], str]:
    """The values under each decimal mark (NaN where a cell is no such number), and their common unit."""
    cells, unit, factors = _without_unit(cells.str.replace(f"{_REMARK}$", ""))
    if cells.str.contains(r"[-)]$|^[-+] |[dD]").any():
        cells = cells.str.replace(r"^\((.*)\)$", "-$1").str.replace(r"^(.*[\d.,])-$", "-$1")
        cells = cells.str.replace(r"^([-+]) ", "$1").str.replace(r"[dD]", "e")
    return {decimal: factors * _with_decimal(cells, decimal) for decimal in ".,"}, unit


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


def _without_unit(cells: pl.Series) -> tuple[pl.Series, str, Floats | float]:
    """Take off a currency sign or a unit that most numbers share, and give each cell's factor to that unit.

    A number in a unit that does not convert stays a word.
    """
    sample = cells.filter(cells.str.contains(r"\d"))
    sample = sample.gather_every(1 + len(sample) // 200)
    if sign := _usual(sample.str.extract(rf"^[-+(]?\s?({_CURRENCY})")):
        cells = cells.str.replace(sign, "", literal=True).str.replace(r"^([-+(]?)\s+", "$1")
    sampled = _units(sample)
    if (sampled == "").all():
        return cells, sign, 1.0
    units = _units(cells)
    unit, sizes = _sizes(sampled, set(units.unique()) - {""})
    if not sizes:
        return cells, sign, 1.0
    bare = cells.str.strip_suffix(units).str.strip_chars_end()
    # Among percentages, 0.5 may be a half or half a percent; and 950 beside 1.2K may be either, too.
    plain = np.nan if unit == "%" or unit in _COUNTS or (unit and len(sizes) > 1) else 1.0
    factors = units.replace_strict({"": plain, **sizes}, default=np.nan, return_dtype=pl.Float64)
    return bare, sign + unit, factors.to_numpy()


def _units(cells: pl.Series) -> pl.Series:
    """What follows each cell's number, if it could be a unit; else ""."""
    rest = cells.str.replace(rf"^[-+(]?\s?{_CURRENCY}?[-\d.,'’ ]*\d\.?{_EXPONENT}\s?", "")
    return rest.set((rest == cells) | ~rest.str.contains(f"^{_UNIT}$"), "")


def _sizes(sampled: pl.Series, units: set[str]) -> tuple[str, dict[str, float]]:
    """The column's unit, and the size in it of each unit that can be converted."""
    if units <= set(_COUNTS) and len({_COUNTS[unit] for unit in units}) > 1:
        return "", _COUNTS
    for family in _FAMILIES:
        related = units & set(family)
        if len(related) > 1 and sampled.is_in(list(related)).sum() > 0.6 * len(sampled):
            unit = max(sorted(related), key=lambda unit: (family[unit] > 0, (sampled == unit).sum()))
            # "Ml" among "ml" is more likely a typing error than a megalitre, so it is not converted.
            related -= {other for other in related if other != unit and other.lower() == unit.lower()}
            return unit, {other: family[other] / family[unit] for other in related}
    unit = _usual(sampled.replace("", None))
    return unit, {unit: 1.0} if unit else {}


def _usual(marks: pl.Series) -> str:
    counts = Counter(marks.drop_nulls().to_list()).most_common(1)
    return counts[0][0] if counts and counts[0][1] > 0.6 * len(marks) else ""
