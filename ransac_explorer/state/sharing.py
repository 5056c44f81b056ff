"""Which of a table's columns go into a project or a report: those used, and those asked for by name."""

from collections.abc import Collection
from dataclasses import replace

from ransac_explorer.core.notes import listed
from ransac_explorer.state.state import State, TableSource
from ransac_explorer.tables.table import Table


def used_columns(source: TableSource) -> tuple[str, ...]:
    """The file's own columns behind the selection, in their order. A timestamp may come from two."""
    table = source.table
    chosen = filter(None, map(table.find, source.selection.names))
    parts = {part for column in chosen if column for part in table.joined.get(column, (column,))}
    return tuple(column.name for column in table.columns if column in parts)


def unused_columns(state: State) -> tuple[str, ...]:
    if not isinstance(state.source, TableSource):
        return ()
    used = set(used_columns(state.source))
    return tuple(name for name in state.source.table.names if name not in used)


def narrowed(source: TableSource, keep: Collection[str] = ()) -> TableSource:
    """`source` with only the columns that it uses and those in `keep`, and no mention of any other."""
    table, wanted = source.table, {*used_columns(source), *keep}
    if wanted >= set(table.names):
        return source
    narrow = Table(tuple(column for column in table.columns if column.name in wanted), table.lines)
    # The row number and a joined timestamp follow from the other columns, and may not be on offer now.
    offered = {column.name for column in narrow.choices}
    chosen = set(source.selection.names)
    lost = (column for column in table.choices if column.name in chosen - offered)
    options, found = (
        replace(
            given,
            text_columns=tuple(name for name in given.text_columns if name in wanted),
            number_columns=tuple(name for name in given.number_columns if name in wanted),
        )
        for given in (table.options, table.reading.found)
    )
    reading = replace(table.reading, found=found, notes=())
    return replace(
        source, table=replace(table, columns=(*narrow.columns, *lost), options=options, reading=reading)
    )


def contents(state: State, keep: Collection[str] = ()) -> str:
    """What a project holds of the user's table, in a sentence or two; empty if there is no table."""
    if not isinstance(state.source, TableSource):
        return ""
    table = state.source.table
    left_out = [name for name in unused_columns(state) if name not in keep]
    held = [name for name in table.names if name not in left_out]
    file = ", and the name of their file" if table.source else ""
    rest = f" It leaves out {listed(left_out)}." if left_out else ""
    return f"It holds all {table.n_rows:,} rows of {listed(held)}{file}.{rest}"
