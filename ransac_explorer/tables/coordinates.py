"""Which columns are the coordinates of points."""

from collections.abc import Collection, Sequence

from ransac_explorer.tables.roles import usable_columns
from ransac_explorer.tables.selection import Selection
from ransac_explorer.tables.table import Table


def named_coordinates(table: Table) -> tuple[str, ...]:
    """The number columns x, y and z, up to the first that the table lacks."""
    numbers = {
        column.name.lower(): column.name for column in reversed(table.columns) if column.kind == "number"
    }
    count = next((place for place, letter in enumerate("xyz") if letter not in numbers), 3)
    return tuple(numbers[letter] for letter in "xyz"[:count])


def coordinates(table: Table, counts: Collection[int]) -> tuple[str, ...]:
    """The columns x, y and z, or else all the measurements, if their number is in `counts`; or none."""
    named = named_coordinates(table)
    if suitable := [count for count in counts if count <= len(named)]:
        return named[: max(suitable)]
    for columns in (table.columns, usable_columns(table)):
        if len(numbers := [column.name for column in columns if column.kind == "number"]) in counts:
            return tuple(numbers)
    return ()


def is_point_cloud(table: Table) -> bool:
    """Whether it comes from a scanner's file, which has no target to guess."""
    is_scan = table.source is not None and table.source.suffix.lower() == ".ply"
    return is_scan and len(named_coordinates(table)) == 3


def of_points(table: Table, names: Sequence[str], rows: tuple[int, int] | None = None) -> Selection:
    """The selection for a shape, whose coordinates are a selection's inputs and then its target."""
    if texts := [name for name in names if table.column(name).kind == "text"]:
        raise ValueError(f"A shape needs coordinates, and '{texts[0]}' holds text.")
    return Selection(names[-1], tuple(names[:-1]), rows=rows)
