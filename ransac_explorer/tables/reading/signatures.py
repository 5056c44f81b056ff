"""Which format a file is in, by how it starts."""

import re

from ransac_explorer.tables.reading.content import Content

_UNPACK, _EXPORT = "Unpack it first.", "Save the table as CSV or xlsx."
_READ = {
    "array": rb"\x93NUMPY",
    "workbook": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "ply": rb"ply\s*\nformat ",
}
_PACKED = {
    "gzip": rb"\x1f\x8b",
    "bzip2": rb"BZh\d1AY",
    "xz": rb"\xfd7zXZ",
    "Zstandard": rb"\x28\xb5\x2f\xfd",
    "7z": rb"7z\xbc\xaf",
    "RAR": rb"Rar!\x1a",
    "tar": rb"(?s:.{257})ustar[\0 ]",
}
_NOT_READ = {
    "a Parquet file": rb"PAR1[\x00-\x1f]",
    "an Arrow or Feather file": rb"ARROW1\0|FEA1\0",
    "an HDF5 file": rb"\x89HDF",
    "a NetCDF file": rb"CDF[\x01\x02\x05]",
    "a MATLAB file": rb"MATLAB \d\.\d MAT-file",
    "an SQLite database": rb"SQLite format 3",
    "an SPSS file": rb"\$FL[23]@",
    "a Stata file": rb"<stata_dta>|[\x71-\x73][\x01\x02]\x01\0",
    "a SAS file": rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}",
    "an R data file": rb"RD[XA][23]\n|X\n\0\0\0",
    "a Python pickle": rb"\x80[\x04\x05]\x95|\x80[\x02\x03][c\]}(]",
    "a FITS file": rb"SIMPLE  = {10}",
    "a LabVIEW TDMS file": rb"TDSm[\x00-\xff]\0\0\0",
    "an Origin project": rb"CPYU?A \d",
    "a flow cytometry (FCS) file": rb"FCS\d\.\d    ",
    "a LAS point cloud": rb"LASF[\x00-\xff]{0,20}\0",
    "an E57 point cloud": rb"ASTM-E57",
    "a binary PCD point cloud": rb"(?s:.*)\nPOINTS \d+\s+DATA binary",
    "an STL mesh": rb"solid\b.*\s+facet normal",
    "a VTK file": rb"# vtk DataFile",
    "a SYLK file": rb"ID;P.*\s+[A-Z];",
    "an image": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*",
    "a WAV recording": rb"RIFF(?s:....)WAVE",
    "a PDF document": rb"\s*%PDF",
    "an RTF document": rb"\{\\rtf",
}
_MARKUP = {
    "a web page": rb"(?i)\s*(<!doctype|<html|<table)",
    "an XML file": rb"\s*<\?xml",
    "a JSON file": rb'\s*(\{\s*"|\[\s*[\[{])',
}
_JCAMP = rb"(?i)(\s*\$\$.*)*\s*##\s*(TITLE|JCAMP)"
_JCAMP_TABLE = rb"(?im)^\s*##\s*(XY ?DATA|XY ?POINTS|PEAK ?TABLE|NTUPLES)\s*="
_ZIPPED = {"word/": "a Word document", "ppt/": "a presentation", "Index/": "a Numbers document"}


def format_of(head: bytes) -> str:
    """One of "array", "workbook", "ply" and "text". Raises `ValueError` naming any other known format."""
    if name := _first(_PACKED, head):
        raise ValueError(f"It is a {name} archive. {_UNPACK}")
    _refuse(_first(_NOT_READ, head))
    return _first(_READ, head) or "text"


def require_plain_text(head: bytes) -> None:
    """`head` is UTF-8."""
    if len(re.findall(rb"[\x01-\x08\x0e-\x19]", head)) > 0.02 * len(head):
        raise ValueError("It is not text, a workbook or another format that is read.")
    _refuse(_first(_MARKUP, head))


def is_jcamp(text: Content) -> bool:
    return bool(re.match(_JCAMP, text[:4096]) and re.search(_JCAMP_TABLE, text))


def require_workbook(members: list[str]) -> None:
    """Refuse, by its members' names, a zip that holds no workbook."""
    if any(name == "content.xml" or name.lower().startswith("xl/") for name in members):
        return
    _refuse(next((what for start, what in _ZIPPED.items() for name in members if name.startswith(start)), ""))
    if members and all(name.endswith(".npy") for name in members):
        raise ValueError("It is a NumPy .npz archive. Save one array with numpy.save.")
    raise ValueError(f"It is a zip archive. {_UNPACK}")


def _first(signatures: dict[str, bytes], head: bytes) -> str:
    return next((name for name, start in signatures.items() if re.match(start, head)), "")


def _refuse(name: str) -> None:
    if name:
        raise ValueError(f"It is {name}, which is not read. {_EXPORT}")
