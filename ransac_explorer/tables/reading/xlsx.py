"""What calamine does not tell about an xlsx file: its size before it is loaded, and its formulas."""

import io
import re
import zipfile
import zlib
from xml.etree import ElementTree

from ransac_explorer.core.run import Run
from ransac_explorer.tables.options import MAX_SHEET_CELLS, MAX_UNPACKED_BYTES
from ransac_explorer.tables.reading.signatures import require_workbook

DAMAGED = "It is not a workbook that can be read; it may be damaged or have a password"
_FORMULA = re.compile(rb'<c r="([A-Z]+\d+)"([^>]*)><f\b(?:[^>]*/>|[^<]*</f>)(?:<v>([^<]*)</v>)?')


def uncalculated(data: bytes, sheet: str, run: Run) -> list[str]:
    """The cells of that sheet with a formula and no result, as a program that cannot calculate leaves them.

    Some such programs store 0 for every result instead.
    """
    cells: list[tuple[bytes, bytes, bytes]] = []
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive, archive.open(_member(archive, sheet)) as member:
            rest = b""
            while part := member.read(1 << 22):
                run.check()
                whole, _, rest = (rest + part).rpartition(b"</row>")
                cells += _FORMULA.findall(whole) if b"<f" in whole else []
    except (zipfile.BadZipFile, ElementTree.ParseError, KeyError):
        return []  # An xls, xlsb or ods file keeps its formulas in another form.
    all_zero = len(cells) > 2 and all(value == b"0" for _, _, value in cells)
    # A formula that gives "" is stored as an empty string.
    return [cell.decode() for cell, kind, value in cells if all_zero or not (value or b't="str"' in kind)]


def _member(archive: zipfile.ZipFile, sheet: str) -> str:
    book, links = (
        ElementTree.fromstring(archive.read(name))
        for name in ("xl/workbook.xml", "xl/_rels/workbook.xml.rels")
    )
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    entry = {entry.get("name"): entry.attrib for entry in book.iterfind("{*}sheets/*")}[sheet]
    target = targets[next((value for key, value in entry.items() if key.endswith("}id")), None)]
    return target[1:] if target.startswith("/") else f"xl/{target}"


def require_bounded(data: bytes, run: Run) -> None:
    """Refuse what would unpack to too much, or span more cells than memory holds (a sheet is kept dense)."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            require_workbook(archive.namelist())
            unpacked = sum(member.file_size for member in archive.infolist())
            if unpacked > MAX_UNPACKED_BYTES:
                raise ValueError(
                    f"It unpacks to {unpacked / 1e9:.1f} GB; the limit for a workbook is "
                    f"{MAX_UNPACKED_BYTES / 1e9:g} GB. Save the sheet as CSV."
                )
            for name in archive.namelist():
                if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                    _require_compact(archive, name, run)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError) as error:
        raise ValueError(f"{DAMAGED} ({error}).") from None


def _require_compact(archive: zipfile.ZipFile, name: str, run: Run) -> None:
    with archive.open(name) as sheet:
        part = sheet.read(1 << 16)
        declared = re.search(rb'<dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"', part)
        if declared and _area([declared.groups()]) <= MAX_SHEET_CELLS:
            return
        corners: list[tuple[bytes, ...]] = []
        while part:  # The declared size counts cells that are only formatted, so look at the real ones.
            run.check()
            cells = re.findall(rb'<c r="([A-Z]+)(\d+)"[^>/]*>', part)
            corners += [max(cells, key=lambda cell: (len(cell[0]), cell[0])), cells[-1]] if cells else []
            part = sheet.read(1 << 22)
    if _area(corners) > MAX_SHEET_CELLS:
        raise ValueError(
            f"A sheet spans {_area(corners):,} cells; the limit is {MAX_SHEET_CELLS:,}. "
            "Delete any stray cell far from the table, or save the sheet as CSV."
        )


def _area(cells: list[tuple[bytes, ...]]) -> int:
    widths = [sum((mark - 64) * 26**place for place, mark in enumerate(cell[0][::-1])) for cell in cells]
    return max(widths, default=0) * max((int(cell[1]) for cell in cells), default=0)
