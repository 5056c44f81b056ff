"""What a lesson can ask: a choice, a number or a goal. Making one checks it, and raises `ValueError`."""

import math
import re
from fractions import Fraction

from ransac_explorer.core.records import Record
from ransac_explorer.lessons.changes import Change
from ransac_explorer.lessons.measures import MEASURES

MOST_OPTIONS = 6
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")


class _Question(Record, frozen=True, kw_only=True, tag_field="kind", omit_defaults=True):
    """`why` comes with the answer. The view shows `setup` while it is asked, and `solution` afterwards."""

    ask: str
    why: str = ""
    setup: Change | None = None
    solution: Change | None = None

    def __post_init__(self) -> None:
        if not self.ask.strip():
            raise ValueError("Write the question.")


class ChoiceQuestion(_Question, frozen=True, kw_only=True, tag="choice"):
    """`answer` is one of the `options`, word for word."""

    options: tuple[str, ...]
    answer: str

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 2 <= len(set(self.options)) == len(self.options) <= MOST_OPTIONS:
            raise ValueError(f"Give from 2 to {MOST_OPTIONS} different choices.")
        if self.answer not in self.options:
            raise ValueError("The right answer must be one of the choices.")

    @property
    def answer_text(self) -> str:
        return self.answer


class NumberQuestion(_Question, frozen=True, kw_only=True, tag="number"):
    """A reply is right if it lies `within` this much of the answer."""

    answer: float
    within: float = 0.0
    unit: str = ""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (math.isfinite(self.answer) and 0 <= self.within < math.inf):
            raise ValueError("The answer must be a number, and its margin 0 or more.")

    @property
    def answer_text(self) -> str:
        space = "" if self.unit in ("", "%") else " "
        return f"{self.answer:.12g}{space}{self.unit}"

    def miss(self, reply: str) -> int:
        """0 for a right reply, −1 for one too low and 1 for one too high. `ValueError` for no number."""
        reply = reply.strip().removesuffix(self.unit)
        is_share = self.unit == "%" and "/" in reply
        gap = number_in(reply) * (100 if is_share else 1) - self.answer
        return 0 if abs(gap) <= self.within + 1e-12 * abs(self.answer) else 1 if gap > 0 else -1


class Goal(_Question, frozen=True, kw_only=True, tag="goal"):
    """Met while one of `MEASURES` is at least `least` and at most `most`. A share runs from 0 to 1."""

    measure: str
    least: float | None = None
    most: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.measure not in MEASURES:
            raise ValueError(f"A goal measures one of: {', '.join(MEASURES)}.")
        limits = [limit for limit in (self.least, self.most) if limit is not None]
        if not limits or not all(map(math.isfinite, limits)) or limits != sorted(limits):
            raise ValueError("Give the goal a least value, a greatest, or both in that order.")

    @property
    def answer_text(self) -> str:
        return ""

    def is_met(self, value: float | None) -> bool:
        return (
            value is not None
            and (self.least is None or value >= self.least)
            and (self.most is None or value <= self.most)
        )


Question = ChoiceQuestion | NumberQuestion | Goal


def number_in(text: str) -> float:
    """Reads 0.25, 0,25, 1/4, 25% and 1,250 alike."""
    text = "".join(text.split()).replace("−", "-")
    digits, divisor = (text[:-1], 100) if text.endswith("%") else (text, 1)
    digits = digits.replace(",", "" if _THOUSANDS.fullmatch(digits) else ".")
    try:
        value = float(Fraction(digits) if "/" in digits else digits) / divisor
    except (ValueError, ArithmeticError):
        value = math.nan
    if not math.isfinite(value):
        raise ValueError("Type a number, such as 12, 0.25 or 1/4.")
    return value
