"""A study's folder. `results.csv` grows a line as each run ends, and `study.json` says whose it is."""

import csv
import io
import json
import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ransac_explorer import __version__
from ransac_explorer.core.atomic import write_text
from ransac_explorer.study.base import Study
from ransac_explorer.study.results import ERROR, Key, Measurement

FORMAT = 1
RESULTS, IDENTITY = "results.csv", "study.json"


class Journal:
    """Opens `folder`, making it if need be; `finished` holds the runs already there.

    A folder with another study's results is refused, and left as it is.
    """

    def __init__(self, folder: Path, study: Study) -> None:
        self.folder, self.study = folder, study
        self.columns = [*study.keys, *study.measures, ERROR]
        self.finished: dict[Key, Measurement] = {}
        self.begun_by: Any = __version__
        if folder.exists() and not folder.is_dir():
            raise ValueError(f"'{folder}' is a file. The output must be a folder.")
        folder.mkdir(parents=True, exist_ok=True)
        described = {"format": FORMAT, "study": study.name, "version": __version__, **study.identity()}
        identity = json.dumps(described, indent=2)
        if (folder / RESULTS).exists():
            self._require_same(json.loads(identity))
            self._read()
        else:
            write_text(folder / IDENTITY, identity + "\n")

    @contextmanager
    def appending(self) -> Iterator[Callable[[Measurement], None]]:
        """Yields a function that writes a record and flushes it, so that a killed process loses none."""
        self.rewrite()
        with (self.folder / RESULTS).open("a", encoding="utf-8", newline="") as file:

            def append(record: Measurement) -> None:
                file.write(_lines([self._cells(record)]))
                file.flush()

            yield append
        self.rewrite()

    def rewrite(self) -> None:
        """Write every finished run in a fixed order, whichever came first."""
        ordered = sorted(self.finished, key=lambda key: [_sortable(text) for text in key])
        rows = [self._cells(self.finished[key]) for key in ordered]
        write_text(self.folder / RESULTS, _lines([self.columns, *rows]))

    def _cells(self, record: Measurement) -> list[str]:
        values = (record.get(column) for column in self.columns)
        return ["" if value is None or value != value else str(value) for value in values]

    def _require_same(self, identity: dict[str, Any]) -> None:
        stored = None
        with suppress(FileNotFoundError, ValueError):
            stored = json.loads((self.folder / IDENTITY).read_text(encoding="utf-8"))
        if isinstance(stored, dict):
            # A later version may carry on: the version is reported, but need not match.
            self.begun_by = identity["version"] = stored.get("version")
        if stored == identity:
            return
        whose = f"a {RESULTS} with no readable {IDENTITY}"
        if isinstance(stored, dict):
            differs = next(
                name for name in identity | stored if stored.get(name, ...) != identity.get(name, ...)
            )
            whose = "another study's results" if differs == "study" else f"results that differ in '{differs}'"
        raise ValueError(f"'{self.folder}' holds {whose}. Choose another folder.")

    def _read(self) -> None:
        path = self.folder / RESULTS
        data = path.read_bytes()
        # A kill can cut the last line short; that run is not finished.
        whole = data[: data.rfind(b"\n") + 1].decode("utf-8-sig", errors="replace")
        reader = csv.reader(io.StringIO(whole, newline=""))
        try:
            if next(reader, None) != self.columns:
                raise ValueError
            for cells in filter(None, reader):
                record: Measurement = dict(zip(self.columns, cells, strict=True))
                record |= {name: _number(record[name]) for name in self.study.measures}
                self.finished[self.study.key(record)] = record
        except (ValueError, csv.Error):
            raise ValueError(
                f"Line {max(reader.line_num, 1)} of '{path}' is not as the study wrote it. "
                "Restore it, or choose another folder."
            ) from None


def _lines(rows: Iterable[list[str]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def _number(text: str) -> float:
    return int(text) if text.isdecimal() else float(text or math.nan)


def _sortable(text: str) -> tuple[float, str]:
    try:
        return float(text), text
    except ValueError:
        return math.inf, text
