"""A known format is read by a library made for it, or refused by name."""

import gzip
import io
import pickle
import sqlite3
import zipfile

import numpy as np
import polars as pl
import pytest
from PIL import Image
from scipy.io import savemat

POINTS = np.random.default_rng(0).normal(size=(9, 3))


def ply(form, faces=False):
    head = f"ply\nformat {form} 1.0\ncomment made up\nelement vertex 9\n"
    head += "".join(f"property double {name}\n" for name in "xyz") + "property uchar intensity\n"
    head += "element face 1\nproperty list uchar int vertex_indices\n" * faces + "end_header\n"
    if form == "ascii":
        lines = [f"{x!r} {y!r} {z!r} {n}\n" for n, (x, y, z) in enumerate(POINTS.tolist())]
        return (head + "".join(lines) + "3 0 1 2\n" * faces).encode()
    order = ">" if "big" in form else "<"
    body = b"".join(point.astype(f"{order}f8").tobytes() + bytes([n]) for n, point in enumerate(POINTS))
    return head.encode() + body + (b"\3" + np.arange(3, dtype=f"{order}i4").tobytes()) * faces


@pytest.mark.parametrize("form", ["ascii", "binary_little_endian", "binary_big_endian"])
@pytest.mark.parametrize("faces", [False, True])
def test_ply(read, form, faces):
    table = read(ply(form, faces))
    assert table.names == ("x", "y", "z", "intensity") and table["intensity"].tolist() == list(range(9))
    assert table[["x", "y", "z"]].tolist() == POINTS.tolist() and len(table.reading.notes) == faces


@pytest.mark.parametrize("form", ["ascii", "binary_little_endian"])
def test_a_ply_file_that_is_cut_short_is_refused(read, form):
    whole = ply(form)
    for cut in range(40, len(whole) - 8, 11):
        with pytest.raises(ValueError, match="PLY"):
            read(whole[:cut])


COUNTS = [10, 10, 25, 40, 55, -7, -7, 120]


def spectrum(table, title="first", n_points=8):
    return (
        f"##TITLE={title}\n##JCAMP-DX=4.24 $$ made up\n##XUNITS=1/CM\n##YUNITS=ABSORBANCE\n##XFACTOR=2\n"
        f"##YFACTOR=0.5\n##FIRSTX=614\n##LASTX=600\n##NPOINTS={n_points}\n{table}\n##END=\n"
    )


PLAIN = "##XYDATA=(X++(Y..Y))\n307 10 10 25 40\n303 55 -7 -7 120"


@pytest.mark.parametrize(
    "table",
    [
        PLAIN,
        "##XYDATA= (X++(Y..Y))\r\n307+10+10+25+40 $$ packed\r\n303+55-7-7+120",
        "##XYDATA=(X++(Y..Y))\n307A0A0B5D0\n303E5ggA20",
        "##XYDATA=(X++(Y..Y))\n307A0TJ5U\n303E5o2%J27\n300A20",
        "##XYPOINTS=(XY..XY)\n" + "; ".join(f"{307 - n}, {y}" for n, y in enumerate(COUNTS)),
        "##PEAK TABLE=(XY..XY)\n" + "\n".join(f"{307 - n},{y}" for n, y in enumerate(COUNTS)),
    ],
)
def test_jcamp_dx(read, table):
    found = read(spectrum(table))
    assert [(column.name, column.unit) for column in found.columns] == [("x", "1/CM"), ("y", "ABSORBANCE")]
    assert found["x"].tolist() == list(range(614, 598, -2)) and found["y"].tolist() == [y / 2 for y in COUNTS]


@pytest.mark.parametrize("link", ["", "##TITLE=set\n##DATA TYPE=LINK\n##BLOCKS=2\n"])
def test_jcamp_dx_blocks_stay_apart(read, link):
    table = read(link + spectrum(PLAIN, "dark") + spectrum(PLAIN, "sample") + "##END=\n")
    assert table["block"].tolist() == ["dark"] * 8 + ["sample"] * 8


@pytest.mark.parametrize(
    "text",
    [
        spectrum(PLAIN, n_points=9),
        spectrum("##XYDATA=(X++(Y..Y))\n307A0A0!B5"),
        spectrum(PLAIN).replace("##FIRSTX=614\n", ""),
        spectrum("##XYDATA=(X++(Y..Y))"),
        spectrum("##XYDATA=(X++(Y..Y))\n307A0s99999999999"),
        spectrum("##NTUPLES=NMR SPECTRUM"),
    ],
)
def test_a_jcamp_dx_file_that_cannot_be_unpacked_is_refused_by_name(read, text):
    with pytest.raises(ValueError, match="JCAMP-DX"):
        read(text)


def saved(write):
    write(buffer := io.BytesIO())
    return buffer.getvalue()


def zipped(name):
    def write(buffer):
        with zipfile.ZipFile(buffer, "w") as archive:
            archive.writestr(name, "x,y\n1,2\n")

    return saved(write)


def database():
    connection = sqlite3.connect(":memory:")
    connection.execute("create table t (x)")
    data = connection.serialize()
    connection.close()
    return data


OTHERS = {
    "gzip": lambda: gzip.compress(b"x,y\n1,2\n"),
    "zip archive": lambda: zipped("data.csv"),
    "Word": lambda: zipped("word/document.xml"),
    "npz": lambda: saved(lambda buffer: np.savez(buffer, POINTS)),
    "Parquet": lambda: saved(pl.DataFrame(POINTS).write_parquet),
    "Arrow": lambda: saved(pl.DataFrame(POINTS).write_ipc),
    "MATLAB": lambda: saved(lambda buffer: savemat(buffer, {"a": POINTS})),
    "pickle": lambda: pickle.dumps(POINTS),
    "SQLite": database,
    "image": lambda: saved(lambda buffer: Image.new("L", (4, 4)).save(buffer, "PNG")),
    "HDF5": lambda: b"\x89HDF\r\n\x1a\n" + bytes(99),
    "FITS": lambda: b"SIMPLE  =                    T".ljust(2880),
    "PCD": lambda: b"# .PCD v0.7\nFIELDS x y z\nPOINTS 9\nDATA binary\n" + POINTS.tobytes(),
    "STL": lambda: b"solid cube\n facet normal 0 0 1\n  outer loop\n   vertex 0 0 0\n",
    "JSON": lambda: '[{"x": 1}]'.encode("utf-16"),
}


@pytest.mark.parametrize("name", OTHERS)
def test_another_known_format_is_refused_by_name(read, name):
    with pytest.raises(ValueError, match=f"It is [^.]*.?{name}"):
        read(OTHERS[name]())


@pytest.mark.parametrize("name", ["ply", "PAR1", "CDF", "solid", "LASF", "ID"])
def test_a_first_name_like_a_signature_is_only_a_name(read, name):
    assert read(f"{name};P\n1.5;2\n2.5;4\n").names == (name, "P")
