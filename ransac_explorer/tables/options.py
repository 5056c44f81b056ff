"""What a user can say about how a file is read, what the reader settled on, and its limits."""

from dataclasses import asdict, dataclass
from typing import Any

MAX_BYTES = 2_000_000_000
MAX_ROWS = 10_000_000
MAX_COLUMNS = 5_000
MAX_UNPACKED_BYTES = 1_000_000_000
MAX_SHEET_CELLS = 50_000_000

TABLE_SUFFIXES = (
    ".csv",
    ".tsv",
    ".txt",
    ".dat",
    ".data",
    ".xlsx",
    ".xls",
    ".ods",
    ".npy",
    ".ply",
    ".jdx",
    ".dx",
    ".lvm",
)

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " "}
DECIMALS = {"point": ".", "comma": ","}
DATE_ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
NUMBER_ADVICE = "name it in --number-columns"
# An exported workbook lists a column under one of these custom properties if its cells alone would mislead.
KIND_PROPERTIES = {"text": "Text column", "number": "Number column"}


def require_within_limits(n_rows: int, n_columns: int) -> None:
    if n_rows > MAX_ROWS:
        raise ValueError(f"There are more than {MAX_ROWS:,} rows, which is the limit.")
    if n_columns > MAX_COLUMNS:
        raise ValueError(f"There are {n_columns:,} columns; the limit is {MAX_COLUMNS:,}.")


@dataclass(frozen=True)
class LoadProgress:
    """What the reader reports to `Run.progress`."""

    done: int
    total: int
    stage: str = "Reading"


@dataclass(frozen=True)
class ReadOptions:
    """Corrections to the reader's guesses; None leaves a guess to the reader.

    Lines count from 1. `header_line=0` says that there are no column names. `text_columns` names
    columns to be read as categories although they hold numbers, and `number_columns` the reverse.
    `across` says whether each series is a row. `stack` names columns of replicates or series, to be put
    one under another.
    """

    sheet: str | int | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    header_line: int | None = None
    first_line: int | None = None
    last_line: int | None = None
    text_columns: tuple[str, ...] = ()
    number_columns: tuple[str, ...] = ()
    across: bool | None = None
    stack: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.separator is not None:
            separator = SEPARATORS.get(self.separator, self.separator.replace("\\t", "\t"))
            if len(separator) != 1 or not separator.isascii() or separator in '"\r\n':
                raise ValueError(
                    f"separator must be one character or {', '.join(SEPARATORS)}, not {self.separator!r}."
                )
            object.__setattr__(self, "separator", separator)
        if self.decimal is not None:
            object.__setattr__(self, "decimal", DECIMALS.get(self.decimal, self.decimal))
            if self.decimal not in DECIMALS.values():
                raise ValueError(f"decimal must be point or comma, not {self.decimal!r}.")
        if self.date_order not in (None, *DATE_ORDERS):
            raise ValueError(f"date_order must be one of {', '.join(DATE_ORDERS)}, not {self.date_order!r}.")
        for name, least in (("header_line", 0), ("first_line", 1), ("last_line", 1)):
            line = getattr(self, name)
            if line is not None and (not isinstance(line, int) or line < least):
                raise ValueError(f"{name} must be a whole number ≥ {least}, not {line!r}.")
        if self.header_line and self.first_line and self.first_line <= self.header_line:
            raise ValueError("first_line must come after header_line.")
        for name in ("text_columns", "number_columns", "stack"):
            object.__setattr__(self, name, tuple(getattr(self, name)))

    def given(self) -> dict[str, Any]:
        """The options that were set, as JSON-safe keywords for `read_table` or this class."""
        return {name: value for name, value in asdict(self).items() if value not in (None, ())}


@dataclass(frozen=True)
class Reading:
    """How a file was read: `found` holds every option as settled, whether given or guessed.

    `notes` says in words what was left out or interpreted; a clean file has none.
    """

    format: str = "memory"
    found: ReadOptions = ReadOptions()
    sheets: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    first_lines: tuple[str, ...] = ()
    unit_lines: tuple[int, ...] = ()
