"""The part of opening a table that runs on a worker thread."""

from dataclasses import dataclass, replace
from pathlib import Path

from ransac_explorer.core.run import Run
from ransac_explorer.tables.coordinates import is_point_cloud, named_coordinates, of_points
from ransac_explorer.tables.options import ReadOptions
from ransac_explorer.tables.roles import could_be_classes, guess_target, target_is_a_guess
from ransac_explorer.tables.selection import Selection, choose
from ransac_explorer.tables.table import Ambiguity, Table


@dataclass(frozen=True, eq=False)
class Origin:
    """What can be read again with other options: a file, pasted text, or the cells of a stored table."""

    content: Path | bytes | Table
    name: str = ""

    @property
    def title(self) -> str:
        return self.content.name if isinstance(self.content, Path) else self.name

    def read(self, options: ReadOptions, run: Run) -> Table:
        from ransac_explorer.tables import reader

        if isinstance(self.content, Table):
            return reader.settle(self.content, options)
        if isinstance(self.content, Path):
            return reader.read_table(self.content, run=run, **options.given())
        return reader.read_bytes(self.content, options, run, "the pasted text")

    def first_lines(self, options: ReadOptions) -> tuple[str, ...]:
        from ransac_explorer.tables import reader

        return () if isinstance(self.content, Table) else reader.first_lines(self.content, options)


@dataclass(frozen=True, eq=False)
class Loaded:
    """What came of reading `origin`: a `table` with its `selection`, or an `error` in words.

    A table that has nothing to fit comes with an error and no selection.
    """

    origin: Origin
    options: ReadOptions
    lines: tuple[str, ...]
    table: Table | None = None
    selection: Selection | None = None
    is_guess: bool = False
    error: str = ""

    @property
    def question(self) -> Ambiguity | None:
        """What must be settled before the selection can be fitted."""
        return ambiguity_in(self.table, self.selection) if self.table and self.selection else None


def ambiguity_in(table: Table, selection: Selection) -> Ambiguity | None:
    columns = (table.column(name) for name in selection.names)
    return next((column.ambiguity for column in columns if column.ambiguity), None)


def load(
    origin: Origin, options: ReadOptions, wanted: Selection | None, for_classes: bool, run: Run
) -> Loaded:
    """Keep the `wanted` selection if it still applies; `for_classes` prefers a target of classes."""
    try:
        table = origin.read(options, run)
    except ValueError as error:
        return Loaded(origin, options, origin.first_lines(options), error=str(error))
    loaded = Loaded(origin, options, table.reading.first_lines, table)
    is_guess = target_is_a_guess(table)
    if wanted is not None and _applies(table, wanted):
        return replace(loaded, selection=wanted)
    if is_point_cloud(table) and not for_classes:
        return replace(loaded, selection=of_points(table, named_coordinates(table)))
    try:
        classify = True if for_classes and could_be_classes(guess_target(table, classify=True)) else None
        return replace(loaded, selection=choose(table, classify=classify), is_guess=is_guess)
    except ValueError as error:
        return replace(loaded, error=str(error))


def _applies(table: Table, selection: Selection) -> bool:
    kinds = {column.name: column.kind for column in table.choices}
    return (
        all(name in kinds for name in selection.names)
        and all(kinds.get(name) == "number" for name in selection.log)
        and (selection.classify or kinds[selection.target] != "text")
        and (selection.rows is None or selection.rows[1] <= table.n_rows)
    )
