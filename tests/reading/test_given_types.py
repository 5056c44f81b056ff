"""A type that a workbook or a data frame gave stands."""

import subprocess
import sys
import zipfile
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from ransac_explorer import read_table
from ransac_explorer.core.problem import Variable
from ransac_explorer.tables.encoding import encode
from ransac_explorer.tables.memory import table_of

N_ROWS = 12


def beside_numbers(cells):
    return [["x", "v"], *([row + 0.5, cell] for row, cell in enumerate(cells))]


@pytest.mark.parametrize(
    "cells",
    [
        [f"{n}E{n}" for n in range(1, N_ROWS)],
        [f"1.{n}" for n in range(1, N_ROWS)],
        [f"{n:03}" for n in range(N_ROWS)],
        [f"{90210 + 7 * n}" for n in range(N_ROWS)],
        ["1", "2", "3"] * 4,
        ["5mg", "10mg"] * 6,
    ],
)
def test_a_workbooks_text_cells_are_text(book, cells):
    path = book(Data=beside_numbers(cells))
    table = read_table(path)
    assert table["v"].tolist() == cells and "--number-columns" in table.reading.notes[0]
    told = read_table(path, number_columns=["v"])
    assert told.column("v").kind == "number" and not told.reading.notes


def test_measurements_stored_as_text_are_numbers_with_a_note(book):
    values = [n * 1.25 + 0.01 for n in range(N_ROWS)]
    table = read_table(book(Data=beside_numbers(f"{value:.2f}" for value in values)))
    assert table["v"] == pytest.approx(values) and "is read as a number" in table.reading.notes[0]
    all_text = read_table(book(Data=[["x", "v"], *([str(n % 2), str(n)] for n in range(N_ROWS))]))
    assert [column.kind for column in all_text.columns] == ["number", "number"]


@pytest.mark.parametrize("hours", [range(0, 48, 3), range(30, 90, 5), [0, 1, 2, 24], range(0, 2400, 100)])
@pytest.mark.parametrize(("style", "from_1904"), [("hh:mm:ss", False), ("h:mm", False), ("[h]:mm", True)])
def test_times_past_24_hours_are_durations(tmp_path, hours, style, from_1904):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx", {"date_1904": from_1904}) as made:
        sheet = made.add_worksheet()
        sheet.write_row(0, 0, ["elapsed", "od"])
        sheet.write_column(1, 0, [hour / 24 for hour in hours], made.add_format({"num_format": style}))
        sheet.write_column(1, 1, [hour**0.5 for hour in hours])
    column = read_table(path).column("elapsed")
    assert (column.kind, column.unit) == ("number", "s")
    assert column.values.tolist() == [3600 * hour for hour in hours]


def test_dates_in_1900_stay_dates(book):
    table = read_table(book(Data=beside_numbers(date(1900, month, 1) for month in range(3, 13))))
    assert table["v"][0] == np.datetime64("1900-03-01")


@pytest.mark.parametrize(
    ("stored", "is_noted"), [("<v></v>", True), ("<v/>", True), ("", True), (0, True), (7, False)]
)
def test_a_formula_with_no_stored_result_is_noted(tmp_path, stored, is_noted):
    with xlsxwriter.Workbook(tmp_path / "made.xlsx") as made:
        made.add_worksheet("About").write(0, 0, "Nothing here")
        sheet = made.add_worksheet("Data")
        sheet.write_row(0, 0, ["x", "y", "twice", "remark"])
        for row in range(1, N_ROWS):
            sheet.write_row(row, 0, [row, row * row])
            sheet.write_formula(row, 2, f"=2*B{row + 1}", None, stored if isinstance(stored, int) else -1)
    with zipfile.ZipFile(tmp_path / "made.xlsx") as old, zipfile.ZipFile(tmp_path / "a.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"<v>-1</v>", str(stored).encode()))
    notes = " ".join(read_table(tmp_path / "a.xlsx").reading.notes)
    assert ("11 cells from C2 on hold a formula with no stored result" in notes) == is_noted


@pytest.mark.parametrize(
    "make",
    [
        lambda cells: pd.DataFrame({"g": cells}),
        lambda cells: pd.DataFrame({"g": pd.Series(cells, dtype=object)}),
        lambda cells: pd.DataFrame({"g": pd.Categorical(cells)}),
        lambda cells: pl.DataFrame({"g": cells}),
        lambda cells: pl.DataFrame({"g": pl.Series(cells, dtype=pl.Categorical)}),
        lambda cells: {"g": cells},
    ],
)
@pytest.mark.parametrize(
    "cells",
    [
        ["02134", "90210", "10001"],
        ["5mg", "10mg", "placebo"],
        ["NA", "EU", "-", "?", "nan"],
        ["North", "north", "NORTH"],
        ["1.2.10", "1.2.11", "2024-01"],
    ],
)
def test_a_frames_text_is_text(make, cells):
    column = table_of(make([*cells, None, *cells])).column("g")
    assert column.to_numpy().tolist() == [*cells, None, *cells] and column.missing == 1


@pytest.mark.parametrize(
    ("cells", "kind", "values"),
    [
        ([1, 2.5, Decimal("3.25"), np.float32(4), None], "number", [1, 2.5, 3.25, 4, np.nan]),
        ([1.5, "<LOD", 2.5, pd.NA], "number", [1.5, np.nan, 2.5, np.nan]),
        ([timedelta(hours=25), pd.NaT], "number", [90000, np.nan]),
        (
            [date(1970, 1, 2), datetime(1970, 1, 1, 1), pd.Timestamp(0, tz="Etc/GMT-1")],
            "date",
            [86400, 3600, 0],
        ),
        ([time(1, 30)], "date", [5400]),
        (["1970-01-02", "1970-01-01T02:00+01:00", None], "date", [86400, 3600, np.nan]),
        (["13/01/1970", "2/1/1970 1:00 PM"], "date", [12 * 86400, 86400 + 13 * 3600]),
        (["2 Jan 1970", "January 3, 1970"], "date", [86400, 2 * 86400]),
        ([True, False, True], "text", [1, 0, 1]),
    ],
)
def test_a_frames_objects_have_their_own_types(cells, kind, values):
    column = table_of(pd.DataFrame({"v": pd.Series(cells, dtype=object)})).column("v")
    assert (column.kind, column.ambiguity) == (kind, None)
    np.testing.assert_array_equal(column.values, values)


def test_a_frames_text_dates_are_never_guessed_and_its_categories_never_dates():
    assert table_of({"v": ["01/02/2024", "03/04/2024"]}).column("v").ambiguity is not None
    assert table_of(pd.DataFrame({"v": pd.Categorical(["2024-01-02"])})).column("v").kind == "text"


def test_a_model_that_was_fitted_on_numbers_still_reads_them_from_text():
    table = table_of(pd.DataFrame({"zip": ["02134", "90210"], "dose": ["5mg", "10mg"]}))
    encoded = encode(table, [Variable("zip"), Variable("dose", unit="mg")])
    assert encoded.values.tolist() == [[2134, 5], [90210, 10]]


FORKED = """
import multiprocessing, sys
import numpy as np, pandas as pd, polars as pl
from ransac_explorer import PointWiseRANSAC

x = np.arange(60.0)
days = [f"{13 + n % 9}/{1 + n % 12}/2024" for n in range(60)]
cells = {"x": x, "site": ["north", "south", "007"] * 20, "day": days}
frames = [pd.DataFrame(cells), pd.DataFrame(cells).astype({"site": "category"}), pl.DataFrame(cells)]

def predicted(index):
    model = PointWiseRANSAC(model="linear").fit(frames[index], 2 * x + np.sin(x * x))
    return model.predict(frames[index]).tolist()

expected = predicted(0)
pl.DataFrame({"a": ["b"] * 9}).select(pl.col("a").str.to_uppercase().unique())  # This starts its threads.
with multiprocessing.get_context("fork").Pool(1) as pool:
    sys.exit(pool.map_async(predicted, range(3)).get(120) != [expected] * 3)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely")
def test_a_frame_with_text_is_fitted_after_a_fork():
    subprocess.run([sys.executable, "-c", FORKED], check=True)
