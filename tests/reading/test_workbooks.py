import zipfile
from datetime import date, time
from pathlib import Path

import numpy as np
import pytest

from ransac_explorer import read_table
from ransac_explorer.tables.reading import xlsx


def test_a_sheet_is_read_like_a_text_file_and_keeps_its_row_numbers(book):
    rows = [["Results"], [], ["code", "x", "y"], ["", "s", "mV"], ["00042", 1, 2.5], [], ["00043", 2, "oops"]]
    table = read_table(book((2, 1), Data=[*rows, ["00044", 3, 0.1 + 0.7], ["Total", 6, 3.3]]))
    assert table.names == ("code", "x", "y") and table.lines.tolist() == [7, 9, 10]
    assert table.column("code").text(0) == "00042" and table.column("y").unit == "mV"
    np.testing.assert_array_equal(table["y"], [2.5, np.nan, 0.1 + 0.7])


def test_stored_numbers_and_dates_are_never_ambiguous(book):
    rows = [
        [date(2024, 2, 1), time(6, 30), 1.234],
        [date(2024, 4, 3), time(7), "2,5"],
        [date(2024, 4, 4), time(0), 987],
    ]
    table = read_table(book(Data=[["day", "at", "v"], *rows]))
    assert table["v"].tolist() == [1.234, 2.5, 987]
    assert table["day + at"][0] == np.datetime64("2024-02-01T06:30")


def test_the_sheet_with_the_table_is_chosen_unless_one_is_named(book):
    data = [["x", "y"], *([n, n * n] for n in range(9))]
    path = book(About=[["Made by", "the lab"], ["Version", 2]], Empty=[], First=data, Second=data[:5])
    assert read_table(path).n_rows == 9 and "'First'" in read_table(path).reading.notes[0]
    assert read_table(path, sheet="second").n_rows == read_table(path, sheet=4).n_rows == 4
    with pytest.raises(ValueError, match=r"no sheet 'Third'.*'About'"):
        read_table(path, sheet="Third")
    with pytest.raises(ValueError, match="'Empty' has no rows"):
        read_table(path, sheet="Empty")


def test_xls():
    table = read_table(Path(__file__).parent / "samples" / "levels.xls")
    assert table["level"].tolist() == [1.234, 2.234, 3.234] and table["day"][2] == np.datetime64("2024-01-03")
    assert table.lines.tolist() == [3, 4, 5]


def test_ods(tmp_path):
    def cell(value):
        if isinstance(value, str):
            return f'<table:table-cell office:value-type="string"><text:p>{value}</text:p></table:table-cell>'
        return f'<table:table-cell office:value-type="float" office:value="{value}"/>'

    rows = "".join(
        f"<table:table-row>{cell(x)}{cell(y)}</table:table-row>" for x, y in [("x", "y"), (1, 2.5), (2, 7)]
    )
    with zipfile.ZipFile(path := tmp_path / "book.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        sheet = f'<table:table table:name="S">{rows}</table:table>'
        archive.writestr("content.xml", f"<office:spreadsheet>{sheet}</office:spreadsheet>")
    assert read_table(path).to_numpy().tolist() == [[1, 2.5], [2, 7]]


def test_a_sheet_that_spans_too_many_cells_is_refused(book, monkeypatch):
    monkeypatch.setattr(xlsx, "MAX_SHEET_CELLS", 1000)
    with pytest.raises(ValueError, match="spans 3,060 cells"):
        read_table(book(Data=[["x", "y"], [1, 2], *[[]] * 99, [*[None] * 29, "stray"]]))


def test_a_workbook_that_unpacks_to_too_much_is_refused(book, monkeypatch):
    monkeypatch.setattr(xlsx, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(ValueError, match="unpacks"):
        read_table(book(Data=[["x", "y"], [1, 2]]))


def test_a_damaged_workbook_is_read_or_refused(book):
    path = book(Data=[["x", "y"], *([n, n * n] for n in range(9))])
    random, refusals = np.random.default_rng(0), 0
    for whole in (path.read_bytes(), (Path(__file__).parent / "samples" / "levels.xls").read_bytes()):
        for cut in random.integers(8, len(whole), 40):
            path.write_bytes(whole[:cut])
            try:
                read_table(path)
            except ValueError as error:
                refusals += "Cannot read 'book.xlsx'" in str(error)
    assert refusals > 60


def test_arrays_are_read_but_pickles_are_not(tmp_path):
    np.save(path := tmp_path / "a.npy", np.arange(6).reshape(3, 2))
    assert read_table(path)["column 2"].tolist() == [1, 3, 5]
    np.save(path, np.array([(1.5, "a")], [("v", "f4"), ("tag", "U1")]))
    assert read_table(path).names == ("v", "tag")
    for array, cause in [
        (np.array([{}]), "pickle"),
        (np.zeros((2, 2, 2)), "shape"),
        (np.array([1j]), "complex"),
    ]:
        np.save(path, array)
        with pytest.raises(ValueError, match=cause):
            read_table(path)
