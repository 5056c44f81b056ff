"""The spectra in a JCAMP-DX file."""

import re
import warnings

import numpy as np
from nmrglue.fileio.jcampdx import getdataarray

from ransac_explorer.core.arrays import Floats
from ransac_explorer.tables.options import MAX_ROWS, require_within_limits
from ransac_explorer.tables.reading.series import block_column, blocks_note
from ransac_explorer.tables.table import Column

Block = dict[str, str]


def read_spectra(text: str) -> tuple[list[Column], list[str]]:
    """`x` and `y` in their real units, with `block` if there are several spectra, and notes."""
    blocks = _blocks(text)
    if any("NTUPLES" in block for block in blocks):
        raise ValueError("It is a JCAMP-DX file of NTUPLES, which is not read. Export one spectrum from it.")
    spectra = [block for block in blocks if block.keys() & {"XYDATA", "XYPOINTS"}]
    spectra = spectra or [block for block in blocks if "PEAKTABLE" in block]
    try:
        with np.errstate(all="ignore"):
            points = [_points(block) for block in spectra]
    except KeyError as error:
        raise ValueError(f"It is a JCAMP-DX file that lacks its ##{error.args[0]}.") from None
    except (ValueError, AttributeError, IndexError, TypeError) as error:
        raise ValueError(f"It is a JCAMP-DX file whose numbers cannot be unpacked ({error}).") from None
    require_within_limits(sum(len(x) for x, _ in points), 2)
    columns = []
    for name, values in zip("xy", zip(*points, strict=True), strict=True):
        units = {block.get(f"{name.upper()}UNITS", "") for block in spectra}
        numbers = np.nan_to_num(np.concatenate(values), nan=np.nan, posinf=np.nan, neginf=np.nan)
        columns.append(Column(name, "number", numbers, unit=units.pop() if len(units) == 1 else ""))
    if len(spectra) == 1:
        return columns, []
    titles = [" ".join(block.get("TITLE", "").split()) for block in spectra]
    sizes = np.array([len(x) for x, _ in points])
    return [*columns, block_column(titles, sizes)], [blocks_note(len(spectra))]


def _blocks(text: str) -> list[Block]:
    """The labelled records under each title. nmrglue's own splitter needs a path, and keeps one spectrum."""
    blocks: list[Block] = [{}]
    for record in re.split(r"(?m)^[ \t]*##", re.sub(r"\$\$.*|\r", "", text))[1:]:
        label, _, value = record.partition("=")
        label = re.sub(r"[\s/_-]", "", label).upper()
        if label == "TITLE":
            blocks.append({})
        blocks[-1][label] = re.sub(r"\s*\n\s*", "\n", value.strip())
    return blocks


def _points(block: Block) -> tuple[Floats, Floats]:
    def number(label: str) -> float:
        return float((block.get(label, "1") if label.endswith("FACTOR") else block[label]).replace(",", "."))

    table = block.get("XYDATA") or block.get("XYPOINTS") or block["PEAKTABLE"]
    form, _, body = table.partition("\n")
    if "++" in form:
        if re.search(rf"[S-Zs]\d{{{len(str(MAX_ROWS)) - 1}}}", body):
            raise ValueError("a value is repeated too often")
        with warnings.catch_warnings(action="ignore"):
            y = getdataarray({"XYDATA": [table]})
        if y is None:
            raise ValueError("a line holds something that is no number")
        x = np.linspace(number("FIRSTX"), number("LASTX"), len(y))
    else:
        cells = re.findall(r"[^\s,;]+", body.replace("?", "nan"))
        x, y = np.array(cells, float).reshape(-1, 3 if "XYW" in form else 2).T[:2]
        x = x * number("XFACTOR")
    if not len(y) or ("NPOINTS" in block and len(y) != number("NPOINTS")):
        raise ValueError(f"it holds {len(y):,} points, not {block.get('NPOINTS', 'any')}")
    return x, y * number("YFACTOR")
