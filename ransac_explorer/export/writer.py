"""Columns out, as CSV, TSV or xlsx. A cell comes out as it went in, and none becomes a formula on the way."""

from collections.abc import Sequence
from pathlib import Path

from ransac_explorer.core.atomic import PathLike, atomic_file, check_destination
from ransac_explorer.core.run import Run
from ransac_explorer.export.delimited import write_delimited
from ransac_explorer.tables.table import Column, Table

_OTHER_FORMATS = (".xls", ".xlsm", ".xlsb", ".ods", ".npy", ".json", ".parquet", ".ransac")


class Output(list[Column]):
    """Columns to write, with the separator and the decimal mark of the table that they came from."""

    def __init__(self, columns: Sequence[Column], source: Table | None = None) -> None:
        super().__init__(columns)
        self.separator, self.decimal = ",", "."
        if source is not None and source.reading.found.sheet is None:
            found = source.reading.found
            self.decimal = found.decimal or ("," if found.separator == ";" else ".")
            # A spreadsheet opens no .csv file of tabs or spaces, so those take what goes with their mark.
            usual = ";" if self.decimal == "," else ","
            self.separator = found.separator if found.separator in (",", ";", "|") else usual


def check_table_destination(path: PathLike, *sources: PathLike | None) -> None:
    """`check_destination`, and that the name does not promise a format that is not written."""
    check_destination(path, *sources)
    if (suffix := Path(path).suffix.lower()) in _OTHER_FORMATS:
        raise ValueError(f"Rows cannot be written as {suffix}. End the name in .csv, .tsv or .xlsx.")


def write_columns(
    path: PathLike, columns: Sequence[Column], *sources: PathLike | None, run: Run | None = None
) -> None:
    """Write a workbook if `path` ends in .xlsx, tab-separated text for .tsv, and otherwise CSV."""
    check_table_destination(path, *sources)
    suffix, run = Path(path).suffix.lower(), run or Run()
    output = columns if isinstance(columns, Output) else Output(columns)
    with atomic_file(path, *sources) as file:
        if suffix == ".xlsx":
            from ransac_explorer.export.workbook import write_workbook

            write_workbook(file, output, run)
        else:
            write_delimited(file, output, "\t" if suffix == ".tsv" else output.separator, output.decimal, run)
