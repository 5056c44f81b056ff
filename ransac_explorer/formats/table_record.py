"""The user's table in a project, and the choice of columns that was made in it."""

import io
import zipfile
from dataclasses import fields
from pathlib import Path, PureWindowsPath
from typing import Any, Literal

import msgspec
import numpy as np

from ransac_explorer.core.records import Record
from ransac_explorer.formats.archive import ArrayMember, Members
from ransac_explorer.state.state import TableSource
from ransac_explorer.tables.categories import version_1_aliases
from ransac_explorer.tables.options import Reading, ReadOptions
from ransac_explorer.tables.selection import Selection
from ransac_explorer.tables.table import Ambiguity, Column, Table

_CELLS = "table.parquet"


class SelectionRecord(Record, frozen=True):
    target: str
    inputs: tuple[str, ...]
    log: tuple[str, ...] = ()
    rows: tuple[int, int] | None = None
    classify: bool = False
    errors: str | None = None
    group: str | None = None
    incomplete: bool = False

    @classmethod
    def of(cls, selection: Selection) -> "SelectionRecord":
        return cls(
            selection.target,
            selection.inputs,
            selection.log,
            selection.rows,
            selection.classify,
            selection.errors,
            selection.group,
            selection.incomplete,
        )

    def selection(self) -> Selection:
        return Selection(
            target=self.target,
            inputs=self.inputs,
            log=self.log,
            rows=self.rows,
            classify=self.classify,
            errors=self.errors,
            group=self.group,
            incomplete=self.incomplete,
        )


class AmbiguityRecord(Record, frozen=True):
    option: Literal["decimal", "date_order"]
    cause: str
    choices: tuple[tuple[str, str], ...]


class ColumnRecord(Record, frozen=True):
    """Column i has its cells in the Parquet member, as `value i`, `text i` and `type i`.

    The values go in beside the text, so that no later reader's guesses can change them. So do the
    `aliases` of a text column, which version 1 left to a rule.
    """

    name: str
    kind: Literal["number", "date", "text"]
    unit: str = ""
    clock: bool = False
    ambiguity: AmbiguityRecord | None = None
    aliases: dict[str, str] | None = None

    @classmethod
    def of(cls, column: Column) -> "ColumnRecord":
        doubt = column.ambiguity
        ambiguity = None if doubt is None else AmbiguityRecord(doubt.option, doubt.cause, doubt.choices)
        return cls(column.name, column.kind, column.unit, column.clock, ambiguity, dict(column.aliases))

    def column(self, cells: Any, index: int) -> Column:
        import polars as pl

        is_text, doubt = self.kind == "text", self.ambiguity
        has_text = is_text or f"text {index}" in cells
        written = cells[f"text {index}"].cast(pl.String).fill_null("") if has_text else None
        aliases = self.aliases or {}
        if self.aliases is None and is_text and written is not None:
            aliases = version_1_aliases(written.unique(maintain_order=True))
        return Column(
            name=self.name,
            kind=self.kind,
            parsed=None if is_text else cells[f"value {index}"].cast(pl.Float64).to_numpy(),
            written=written,
            unit=self.unit,
            clock=self.clock,
            ambiguity=None if doubt is None else Ambiguity(doubt.option, doubt.cause, doubt.choices),
            aliases=aliases,
            cell_types=cells[f"type {index}"].cast(pl.UInt8).to_numpy() if f"type {index}" in cells else None,
        )


class TableRecord(Record, frozen=True, tag_field="kind", tag="table"):
    """`options` holds the keywords of `read_table` that the user gave, and `found` those it settled on.

    `path` leads to the source file from the project's folder, or is only its name.
    """

    title: str
    selection: SelectionRecord
    columns: tuple[ColumnRecord, ...]
    misshapen: ArrayMember
    path: str | None = None
    options: dict[str, Any] = msgspec.field(default_factory=dict)
    found: dict[str, Any] = msgspec.field(default_factory=dict)
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, source: TableSource, members: Members, folder: Path | None) -> "TableRecord":
        table = source.table
        members[_CELLS] = _parquet(table)
        return cls(
            title=source.title,
            selection=SelectionRecord.of(source.selection),
            columns=tuple(map(ColumnRecord.of, table.columns)),
            misshapen=members.add(table.misshapen),
            path=None if table.source is None else _path_from(folder, table.source),
            options=table.options.given(),
            found=table.reading.found.given(),
            notes=tuple(map(str, table.reading.notes)),
        )

    def source(self, archive: zipfile.ZipFile, folder: Path) -> TableSource:
        import polars as pl

        cells = pl.read_parquet(io.BytesIO(archive.read(_CELLS)))
        table = Table(
            columns=tuple(record.column(cells, index) for index, record in enumerate(self.columns)),
            lines=cells["line"].cast(pl.Int64).to_numpy(),
            source=folder / self.path if self.path else None,
            options=_read_options(self.options),
            reading=Reading(found=_read_options(self.found), notes=self.notes),
            misshapen=self.misshapen.read(archive, np.intp),
        )
        return TableSource(table, self.selection.selection(), self.title)


def _path_from(folder: Path | None, source: Path) -> str:
    """The source's path within the project's `folder`, or else only its name. With no folder, all of it."""
    # A whole path that version 1 stored on Windows looks like one name anywhere else.
    source = source.parent.resolve() / PureWindowsPath(source.name).name
    if folder is None:
        return str(source)
    return source.relative_to(folder).as_posix() if source.is_relative_to(folder) else source.name


def _parquet(table: Table) -> bytes:
    import polars as pl

    parts: dict[str, Any] = {"line": table.lines}
    for index, column in enumerate(table.columns):
        text = None if column.written is None else column.cells
        parts |= {f"value {index}": column.parsed, f"text {index}": text, f"type {index}": column.cell_types}
    buffer = io.BytesIO()
    frame = pl.DataFrame({name: part for name, part in parts.items() if part is not None})
    frame.write_parquet(buffer, compression="lz4", statistics=False)
    return buffer.getvalue()


def _read_options(given: dict[str, Any]) -> ReadOptions:
    return ReadOptions(**{item.name: given[item.name] for item in fields(ReadOptions) if item.name in given})
