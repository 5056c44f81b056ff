"""How a line of UTF-8 text is split into cells."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from ransac_explorer.tables.reading.content import Content, count_lines

NO_SEPARATOR = "\x1f"
TOKEN = r'"[^"]*"|\d\d?:[\d:.]+ [AaPp][Mm]\b|[^ \t\r]+'


@dataclass(frozen=True)
class Dialect:
    """A separator of " " means any run of blanks, or with `cuts`, columns that start at fixed places."""

    separator: str
    cuts: tuple[int, ...] = ()

    @property
    def aligned(self) -> bool:
        return self.separator == " "

    @cached_property
    def _field(self) -> re.Pattern[bytes]:
        # A quote that does not close a cell, such as the one in 5" or Z"/ohm, is only a character.
        # So is a ditto mark: a quote alone in its cell, with the next one in the same place in its line.
        mark = re.escape(self.separator)
        ditto = rf'(?<![^\n])"{mark}[^"]*\n"|(?<={mark})"{mark}[^"\n]*\n[^"]*{mark}"'
        quoted = rf' *(?!{ditto})"((?:[^"]++|"")*+)" *\r?'
        return re.compile(rf"(?:{quoted}|([^{mark}\n]*))({mark}|\n|\Z)".encode())

    def record(self, data: Content, start: int) -> tuple[list[str], int]:
        """The cells of the record at `start`, and where the next one starts."""
        end = data.find(b"\n", start) + 1 or len(data)
        text = data[start:end].decode().rstrip("\r\n")
        if self.cuts:
            return [text[a:b].strip().strip('"') for a, b in pairwise((0, *self.cuts, None))], end
        if self.aligned:
            return [token.strip('"') for token in re.findall(TOKEN, text)], end
        if '"' not in text:
            return text.split(self.separator), end
        cells = []
        while match := self._field.match(data, start):
            cell = match[2].rstrip(b"\r") if match[1] is None else match[1].replace(b'""', b'"')
            cells.append(cell.decode())
            start = match.end()
            if match[3] != self.separator.encode():
                break
        return cells, start

    def quoted(self, line: str) -> list[bool]:
        """Whether each cell of a record is in quotes."""
        return [match[1] is not None for match in self._field.finditer(line.encode())]

    def records(self, data: Content, start: int, line: int) -> Iterator[tuple[int, int, int, list[str]]]:
        """Each record's line, start, end and cells."""
        while start < len(data):
            cells, end = self.record(data, start)
            yield line, start, end, cells
            line, start = line + count_lines(data, start, end), end
