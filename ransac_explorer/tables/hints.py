"""What a column's name and values suggest that it holds, other than a measurement."""

import re
from enum import Enum

import numpy as np

from ransac_explorer.tables.table import MOST_DEFAULT_CATEGORIES, Column

_ERROR_NAME = re.compile(
    r"(?i)(.*[ ._-])?(s\.?d\.?|s\.?e\.?m?\.?|std|st[d ._]*(dev|err)\w*|err(or)?s?|sigma|σ|unc(ertainty)?"
    r"|standard[ ._](deviation|error))|[xy]err|(sd|se|sem|std|err|sigma|σ)[ ._-].+|.*(±|\+/-).*"
)
_REPLICATE_NAME = re.compile(
    r"(?i)(\w+[ ._])?(rep|repl|replicate|repeat)s?([ ._]?(no\.?|nr\.?|id|#|num|number))?"
)
_GROUP_NAME = re.compile(
    r"(?i:(.*[ ._-])?(id|group|run|plate|batch|lot|block|subject|patient|animal|sensor|station|site|channel"
    r"|series|curve|experiment|condition|treatment|year))|.*[a-z]I[Dd]"
)
_UNIT = re.compile(r"\s*[(\[].*[)\]]$")
_FEWEST_IN_GROUP, _ROWS_LOOKED_AT = 4, 100_000


class Hint(Enum):
    ERRORS = "errors"
    REPLICATE = "replicate"
    GROUP = "group"


def hint_of(column: Column) -> Hint | None:
    name = _UNIT.sub("", column.name)
    if column.kind == "number" and _ERROR_NAME.fullmatch(name) and column.extent and column.extent[0] >= 0:
        return Hint.ERRORS
    if _REPLICATE_NAME.fullmatch(name) and 1 < level_count(column) <= MOST_DEFAULT_CATEGORIES:
        return Hint.REPLICATE
    if (column.kind == "text" or _GROUP_NAME.fullmatch(name)) and could_group(column):
        return Hint.GROUP
    return None


def could_group(column: Column) -> bool:
    """Whether it has several levels, and enough rows at the usual one to fit something."""
    present = len(column) - column.missing
    looked_at = present if column.kind == "text" else min(present, _ROWS_LOOKED_AT)
    return 1 < level_count(column) <= looked_at / _FEWEST_IN_GROUP


def level_count(column: Column) -> int:
    """The number of distinct values. In a long column of numbers, only the first rows are counted."""
    if column.kind == "text":
        return column.n_categories
    values = column.values[~np.isnan(column.values)][:_ROWS_LOOKED_AT]
    return len(np.unique(values))
