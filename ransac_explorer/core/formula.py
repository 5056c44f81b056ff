"""From an equation's text to a flat list of operations. The text is parsed, and never run as code."""

import math
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NoReturn

from ransac_explorer.core.notes import counted

MAX_CHARACTERS, _MAX_DEPTH = 1000, 40
# Each function, and how many arguments it takes.
FUNCTIONS = dict.fromkeys(
    ("exp", "log", "log10", "sqrt", "abs", "sin", "cos", "tan", "atan", "tanh", "erf"), 1
)
FUNCTIONS |= {"min": 2, "max": 2}
_CLOSERS = {"(": ")", "[": "]"}
_SPELLINGS = {"**": "^", "−": "-", "×": "*", "·": "*"}
_TOKEN = re.compile(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|[^\W\d]\w*|\*\*|\S")
_MULTIPLIED_POWERS = (2, 3, 4)  # products are exact for a negative base, and far quicker

# ("number", value), ("name", text), or an operator or function with the places of its operands.
Operation = tuple[Any, ...]


class EquationError(ValueError):
    """A mistake in an equation's text, at the character `position`, from 0."""

    def __init__(self, message: str, position: int = 0) -> None:
        super().__init__(message)
        self.position = position


@dataclass(frozen=True)
class Formula:
    """Each of the `operations` uses only earlier ones, and the last gives the value of `target`."""

    target: str
    operations: tuple[Operation, ...]

    @property
    def names(self) -> tuple[str, ...]:
        """The inputs and parameters, in the order in which they first appear."""
        return tuple(operation[1] for operation in self.operations if operation[0] == "name")


@lru_cache(maxsize=256)
def parse(text: str) -> Formula:
    """Raises `EquationError`."""
    if len(text) > MAX_CHARACTERS:
        raise EquationError(
            f"The equation has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}.", MAX_CHARACTERS
        )
    return _Parser(text).formula()


def respelt(text: str, spellings: dict[str, str]) -> str:
    """`text` with some of its names replaced."""
    return _TOKEN.sub(lambda token: spellings.get(token[0], token[0]), text)


class _Parser:
    """Recursive descent. Each method returns the index of the operation that it has read."""

    def __init__(self, text: str) -> None:
        found = [(_SPELLINGS.get(token[0], token[0]), token.start()) for token in _TOKEN.finditer(text)]
        self._tokens = [("", len(text)), *found[::-1]]
        self._places: dict[Operation, int] = {}
        self._target, self._depth = "", 0

    def formula(self) -> Formula:
        self._target = self._take()[0] if self._next.isidentifier() else ""
        if not self._target or self._next != "=":
            self._refuse("An equation starts with one name and '=', as in y = a * x + b")
        self._take()
        self._sum()
        if self._next:
            self._refuse_next()
        return Formula(self._target, tuple(self._places))

    @property
    def _next(self) -> str:
        return self._tokens[-1][0]

    def _take(self) -> tuple[str, int]:
        return self._tokens.pop()

    def _add(self, *operation: Any) -> int:
        return self._places.setdefault(operation, len(self._places))

    def _refuse(self, message: str, position: int | None = None) -> NoReturn:
        position = self._tokens[-1][1] if position is None else position
        raise EquationError(f"{message} (character {position + 1} of the equation).", position)

    def _refuse_next(self) -> NoReturn:
        token = self._next[:30]
        if token in _CLOSERS.values():
            self._refuse(f"The bracket '{token}' closes nothing")
        if token[0].isalnum() or token in _CLOSERS:
            self._refuse(f"An operator, such as *, is missing before '{token}'")
        self._refuse(f"'{token}' has no meaning here")

    def _sum(self) -> int:
        left = self._product()
        while self._next in ("+", "-"):
            left = self._add(self._take()[0], left, self._product())
        return left

    def _product(self) -> int:
        left = self._signed()
        while self._next in ("*", "/"):
            left = self._add(self._take()[0], left, self._signed())
        return left

    def _signed(self) -> int:
        self._depth += 1
        if self._depth > _MAX_DEPTH:
            self._refuse(f"The equation is nested more than {_MAX_DEPTH} deep")
        if self._next in ("+", "-"):
            place = self._signed() if self._take()[0] == "+" else self._add("negative", self._signed())
        else:
            place = self._power()
        self._depth -= 1
        return place

    def _power(self) -> int:
        base = self._atom()
        if self._next != "^":
            return base
        self._take()
        if self._next in map(str, _MULTIPLIED_POWERS) and self._tokens[-2][0] != "^":
            place = base
            for _ in range(int(self._take()[0]) - 1):
                place = self._add("*", place, base)
            return place
        return self._add("^", base, self._signed())

    def _atom(self) -> int:
        token = self._next
        if token in _CLOSERS:
            return self._bracketed(1, "A bracket holds one value")[0]
        if re.match(r"\.?[0-9]", token):
            if not math.isfinite(float(token)):
                self._refuse("This number is too large")
            return self._add("number", float(self._take()[0]))
        if not token.isidentifier():
            self._refuse(
                f"A value is missing before '{token[:30]}'" if token else "A value is missing at the end"
            )
        position = self._take()[1]
        if token in FUNCTIONS and self._next in _CLOSERS:
            count = FUNCTIONS[token]
            return self._add(token, *self._bracketed(count, f"{token} takes {counted(count, 'value')}"))
        if token in FUNCTIONS:
            self._refuse(f"{token} is a function, so it needs brackets", position)
        if self._next in _CLOSERS:
            self._refuse(
                f"There is no function '{token[:30]}'. Write * to multiply, or use {', '.join(FUNCTIONS)}",
                position,
            )
        if token == self._target:
            self._refuse(f"'{token[:30]}' cannot be on both sides", position)
        return self._add("number", math.pi) if token == "pi" else self._add("name", token)

    def _bracketed(self, count: int, rule: str) -> list[int]:
        opener, position = self._take()
        places = [self._sum()]
        while self._next == ",":
            self._take()
            places.append(self._sum())
        if self._next != _CLOSERS[opener]:
            if self._next in ("", *_CLOSERS.values()):
                self._refuse(f"The bracket '{opener}' is never closed", position)
            self._refuse_next()
        if len(places) != count:
            self._refuse(rule, position)
        self._take()
        return places
