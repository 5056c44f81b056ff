"""One analysis on many files. A file that cannot be read or fitted is reported, and stops no other."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Generic, TypeVar

from ransac_explorer.core.run import Run
from ransac_explorer.core.settings import Settings
from ransac_explorer.state.state import State, TableSource
from ransac_explorer.tables.options import TABLE_SUFFIXES, ReadOptions
from ransac_explorer.tables.selection import Selection, choose, has_gaps
from ransac_explorer.tables.table import Table, distinct_names

Found = TypeVar("Found")

NAME_MARK = "{name}"


@dataclass(frozen=True)
class Analysis:
    """The parts of a state that apply to another file: not its range of rows, last line or hand edits."""

    options: ReadOptions
    selection: Selection
    settings: Settings

    @classmethod
    def of(cls, state: State) -> "Analysis":
        """Raises `ValueError` unless the state fits a curve to a table."""
        source = state.source
        if not isinstance(source, TableSource) or source.selection.classify:
            raise ValueError("Only a curve that was fitted to a table can be applied to other files.")
        # Rows with gaps stay out only if the user left such rows out.
        incomplete = source.selection.incomplete or not has_gaps(source.table, source.selection)
        selection = replace(source.selection, rows=None, incomplete=incomplete and not state.settings.shape)
        return cls(replace(source.table.options, last_line=None), selection, state.settings)

    def on_file(self, path: Path, run: Run | None = None) -> State:
        from ransac_explorer.tables.reader import read_table

        return self.on_table(read_table(path, run=run, **self.options.given()))

    def on_table(self, table: Table) -> State:
        asked = self.selection
        # A name that is all digits must not be taken for a column's number.
        if lacking := [name for name in asked.names if name not in table]:
            raise ValueError(f"There is no column '{lacking[0]}'. The columns are {table.listing()}.")
        selection = choose(
            table, asked.target, asked.inputs, asked.log, errors=asked.errors, group=asked.group
        )
        return State(
            TableSource(table, replace(selection, incomplete=selection.incomplete and asked.incomplete)),
            self.settings,
        )


@dataclass(frozen=True)
class DataFile:
    """`name` tells it from the other files in a table, and `stem` in the names of its exports."""

    path: Path
    name: str
    stem: str

    def destination(self, pattern: str | Path) -> Path:
        """`pattern` with the stem in place of "{name}", or else in front of its own name."""
        if NAME_MARK in str(pattern):
            return Path(str(pattern).replace(NAME_MARK, self.stem))
        return Path(pattern).with_name(f"{self.stem}-{Path(pattern).name}")


def data_files(paths: Iterable[str | Path]) -> list[DataFile]:
    """Each file once. A folder stands for the tables in it, by name."""
    found: dict[Path, Path] = {}
    for path in map(Path, paths):
        inside = sorted(filter(_is_table, path.iterdir())) if path.is_dir() else [path]
        if not inside:
            raise ValueError(f"There is no table in the folder '{path}'.")
        found |= {file.resolve(): file for file in inside if file.resolve() not in found}
    files, names = list(found.values()), Counter(path.name for path in found.values())
    # Some file systems take A and a for one name.
    stems = Counter(path.stem.casefold() for path in files)
    wanted = (
        path.stem if stems[path.stem.casefold()] == 1 else f"{path.stem}-{place}"
        for place, path in enumerate(files, 1)
    )
    return [
        DataFile(path, path.name if names[path.name] == 1 else str(path), stem)
        for path, stem in zip(files, distinct_names(wanted), strict=True)
    ]


def _is_table(path: Path) -> bool:
    """Neither a hidden file nor the lock of an open workbook is one."""
    return path.is_file() and path.suffix.lower() in TABLE_SUFFIXES and not path.name.startswith((".", "~$"))


@dataclass(frozen=True, eq=False)
class Report(Generic[Found]):
    """What was `found` in a file, or the `failure` that says why nothing was."""

    file: DataFile
    found: Found | None
    failure: str = ""


def each_file(
    files: Iterable[DataFile], work: Callable[[DataFile], Found], run: Run
) -> Iterator[Report[Found]]:
    for file in files:
        run.check()
        try:
            yield Report(file, work(file))
        except (ValueError, OSError) as error:
            yield Report(file, None, str(error))
        except MemoryError:
            yield Report(file, None, "There is not enough memory for it.")
