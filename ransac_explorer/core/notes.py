"""A note: a sentence for people, with a code for programs."""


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
    return f"{number:,} {noun}{'s' * int(number != 1)}"
