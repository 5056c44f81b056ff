"""Text as categories."""

import unicodedata
from collections import defaultdict

import numpy as np
import polars as pl

from ransac_explorer.core.arrays import Floats
from ransac_explorer.tables.table import MISSING_WORDS


def category_key(text: str) -> str:
    """What two spellings of one category share.

    `Male`, `male` and `MALE` are one word. In short codes and mixed case (`Aa`, `aa`, `mM`) the case
    is the meaning, so it is kept.
    """
    text = " ".join(unicodedata.normalize("NFKC", text).split())
    text = text.removesuffix(".") if text[:-1].isalpha() else text
    is_word = len(text) > 2 or text.lower() in ("no", "on", "ok")
    if is_word and text in (text.lower(), text.upper(), text.title(), text.capitalize()):
        return text.lower()
    return text


def categorise(cells: pl.Series) -> tuple[Floats, tuple[str, ...]]:
    """Each cell's index into the sorted categories (NaN for a missing one), and the categories."""
    spellings = defaultdict(list)
    for text in cells.unique(maintain_order=True).to_list():
        if text.strip().lower() not in MISSING_WORDS:
            spellings[category_key(text)].append(text)
    groups = [spellings[key] for key in sorted(spellings, key=lambda key: (key.lower(), key))]
    codes = {text: float(code) for code, group in enumerate(groups) for text in group}
    if not codes:
        return np.full(len(cells), np.nan), ()
    values = cells.replace_strict(codes, default=np.nan, return_dtype=pl.Float64).to_numpy()
    return values, tuple(group[0].strip() for group in groups)
