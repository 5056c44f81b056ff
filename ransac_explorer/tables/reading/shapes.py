"""What a cell or a row looks like, before anything is known about its column."""

import re
import unicodedata
from dataclasses import dataclass, field
from functools import lru_cache

from ransac_explorer.tables.categories import MISSING_WORDS
from ransac_explorer.tables.reading.dates import MOMENT
from ransac_explorer.tables.reading.numerals import NUMBER, QUANTITY

VALUE, QUANTITY_CELL, WORD, MISSING, EMPTY = "v", "q", "w", "m", " "
ANY_VALUE = rf"^\s*(?:{NUMBER}|{QUANTITY}|{MOMENT})\s*$"
COMMENT_MARK = r"^\s*(?:#+|//+|%+|!+|;+|\*\s)"
LABEL_MARK = r"^\s*(?:[%!;*]|#[0-9A-Fa-f]+$|# of )"  # How labels too may start: %RH, #12, #ff0000.
SHEET_ERROR = r"^\s*#(?:[A-ZÉ¡¿/0]+[!?]|N/?[ABDV]|#*)\s*$"

_VALUE = re.compile(f"{NUMBER}|{MOMENT}")
_QUANTITY = re.compile(QUANTITY)
_FAULT = re.compile(
    r"(?i)(?![<>]{3})[<>≤≥#].*|[-+]?inf(inity)?|err(or)?\b.*|fail(ed|ure)?|fault|missing|none|invalid|bad|unknown|pending"
    r"|n\.?d\.?|b[dl][lq]|lo[dq]|ov(e?r|er ?(flow|load|range))|timeout|off(line)?|no data|skipped|lost|tbd"
)
_RULER = re.compile(r"---|===|___|~~~|\*\*\*")
_ALIKE_DIGITS = bytes.maketrans(b"023456789", b"111111111")  # Bytes translate several times faster than text.


def shape(cell: str) -> str:
    """The cell with all its digits alike."""
    return cell.strip().encode().translate(_ALIKE_DIGITS).decode()


def kind_of(cell: str) -> str:
    return _kind_of_shape(shape(cell))


@lru_cache(maxsize=4096)
def _kind_of_shape(text: str) -> str:
    if not text:
        return EMPTY
    if text.lower() in MISSING_WORDS:
        return MISSING
    if len(text) > 60 or not any(map(str.isdigit, text)):
        return WORD
    text = shape(unicodedata.normalize("NFKC", text))
    return VALUE if _VALUE.fullmatch(text) else QUANTITY_CELL if _QUANTITY.fullmatch(text) else WORD


def is_fault_word(cell: str) -> bool:
    """Whether instruments or people write this in place of a value."""
    return _FAULT.fullmatch(cell.strip()) is not None and re.match(r"#(\s|$|[a-z])", cell) is None


@dataclass(eq=False)
class Row:
    """A record near the top of a file. `kinds` has one letter for each cell; `raw` is the unsplit text."""

    line: int
    cells: list[str]
    raw: str = ""
    after_gap: bool = False
    comment: bool = False
    kinds: str = field(init=False)

    def __post_init__(self) -> None:
        self.kinds = "".join(map(kind_of, self.cells))
        if "=" in self.cells[1:-1]:  # A setting, split at its spaces.
            self.kinds = self.kinds.replace(VALUE, WORD)
        first = self.cells[0] if self.cells else ""
        self.comment = bool(re.match(COMMENT_MARK, first)) and not re.match(SHEET_ERROR, first)
        self.comment &= not (
            (self.raw.startswith('"') or first.startswith("# of ")) and self.kinds[1:].strip()
        )
        # A lone # starts a comment among spaces, but among commas it names a counter.
        self.comment |= first.strip() == "#" and (
            re.match(r"\s*# ", self.raw) is not None or self.kinds == WORD
        )

    @property
    def is_blank(self) -> bool:
        return is_blank(self.cells)

    def count(self, kind: str, columns: tuple[int, ...]) -> int:
        return _count(self.kinds, kind, columns)

    def words(self, columns: tuple[int, ...]) -> list[str]:
        return [self.cells[column].strip() for column in columns if self.kinds[column : column + 1] == WORD]


@lru_cache(maxsize=256)  # Most rows are alike.
def _count(kinds: str, kind: str, columns: tuple[int, ...]) -> int:
    return sum(kinds[column : column + 1] == kind for column in columns)


def is_blank(cells: list[str]) -> bool:
    """Whether a row is empty or only a ruled line."""
    text = " ".join(cells).strip()
    return not text or (not text.strip("-=_~*+|:# ") and _RULER.search(text) is not None)
