"""A note: a sentence for people, with a code for programs."""

from collections.abc import Sequence

ANOTHER_STRUCTURE = "another-structure"
_MOST_LISTED = 6


class Note(str):
    """Logic reads `code` and never the wording. Codes are stored in projects, so they do not change."""

    code: str

    def __new__(cls, code: str, text: str) -> "Note":
        note = super().__new__(cls, text)
        note.code = code
        return note

    def __reduce__(self) -> tuple[type["Note"], tuple[str, str]]:
        return type(self), (self.code, str(self))


def counted(number: int, noun: str) -> str:
    """For example "1 row" or "1,200 rows"."""
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def listed(names: Sequence[str]) -> str:
    """For example "'a', 'b' and 4 more"."""
    *first, last = [f"'{name[:40]}'" for name in names[:_MOST_LISTED]] or ["no column"]
    if len(names) > _MOST_LISTED:
        first, last = [*first, last], f"{len(names) - _MOST_LISTED:,} more"
    return f"{', '.join(first)} and {last}" if first else last
